package planner

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/cmdline"
	"github.com/capiflags/capiflags/internal/translate"
)

// report gives findings on an object their final severity, and lists each once.
// plan says which release was checked.
func (p *planner) report(object Ref, plan translate.Plan, findings ...translate.Finding) {
	for _, f := range findings {
		if f.CRDDefault && p.in.Policy.Live {
			continue
		}
		f.Subject = cmp.Or(f.Subject, object.Subject)
		relaxed := f.Severity == translate.Error && p.warnOnly(object) && f.Relaxable() &&
			f.Code != translate.CodeNotApplied && !refusedByOperator(f)
		f.Incomplete = f.Severity == translate.Warning && (f.Incomplete || isUnjudged(f, plan))
		if relaxed {
			f.Severity = translate.Warning
		}
		key := Finding{Finding: f, Object: object}
		if f.Schema && f.Subject == translate.SubjectResource {
			// Both the operator's schema and the reading of its arguments may refuse a field.
			key.Finding = translate.Finding{Field: f.Field, Schema: true}
		}
		if !p.reported[key] {
			p.reported[key] = true
			p.result.Findings = append(p.result.Findings, Finding{f, object, plan.Provider, plan.Version, relaxed})
		}
	}
}

// isUnjudged reports whether a warning is about a setting that could be judged only if the release were known.
func isUnjudged(f translate.Finding, plan translate.Plan) bool {
	switch f.Code {
	case translate.CodeUnknownRelease, translate.CodeAssumedRelease:
		return true
	case translate.CodeUnknownFlag, translate.CodeUnknownGate, translate.CodeUnknownKind, translate.CodeNoEquivalent:
		return plan.Confidence == translate.Assumed
	default:
		return f.DependsOnRelease
	}
}

// warnOnly reports whether an object's errors become warnings. That never applies to a privilege rule, or to a value
// that the API server's schema refuses.
func (p *planner) warnOnly(object Ref) bool {
	var annotations map[string]string
	switch object.Subject {
	case translate.SubjectResource:
		return p.in.Policy.WarnOnly || p.in.Resources[object.Index].WarnOnly
	case translate.SubjectTuning:
		annotations = p.in.Tunings[object.Index].Annotations
	case translate.SubjectDefaults:
		annotations = p.in.Defaults[object.Index].Annotations
	case translate.SubjectFlagSet:
		annotations = p.in.FlagSets[object.Index].Annotations
	}
	return p.in.Policy.WarnOnly || annotations[v1alpha1.ValidationAnnotation] == v1alpha1.ValidationWarn
}

// refusedByOperator reports whether the operator's CRD refuses the field before any webhook is asked.
func refusedByOperator(f translate.Finding) bool {
	return f.Subject == translate.SubjectResource && f.Code == translate.CodeInvalidField && f.Field != "spec.version"
}

// NeedsTranslation reports whether a finding is about a flag that the release lacks, so that the provider would crash
// without capiflags.
func NeedsTranslation(f translate.Finding) bool {
	return f.Code == translate.CodeTranslated || f.Code == translate.CodeDroppedFlag
}

// seenByWebhook reports whether anything shows that the webhook renders a stored Deployment.
func (d *deployment) seenByWebhook() bool {
	return d.Workload.Label != "" && (d.Recorded || d.tuning != nil || d.defaulted)
}

// crashSeverity is an error only when the release's flags are certain.
func crashSeverity(plan translate.Plan) translate.Severity {
	if plan.Confidence == translate.Verified {
		return translate.Error
	}
	return translate.Warning
}

// findingsOf returns a target's findings. Without a manager, a setting that needs translation is an error.
func (p *planner) findingsOf(target *Target) translate.Findings {
	if p.hasManager {
		return target.Plan.Findings
	}
	return p.findingsIfUntranslated(translate.Error, target)
}

// findingsIfUntranslated returns a target's findings as they are when its
// arguments reach the provider untranslated.
func (p *planner) findingsIfUntranslated(severity translate.Severity, target *Target) translate.Findings {
	findings := slices.Clone(target.Plan.Findings)
	_, upgrading := p.in.To[target.Plan.Provider]
	for i, f := range findings {
		if NeedsTranslation(f) && (!upgrading || !isShipped(target, f)) {
			findings[i] = p.untranslated(f, target.Plan)
			findings[i].Severity = severity
		}
	}
	return findings
}

// untranslated rewords a finding for a flag that reaches the provider unchanged. The original message, which describes
// the translation, becomes the detail.
func (p *planner) untranslated(f translate.Finding, plan translate.Plan) translate.Finding {
	if f.Forced {
		if !p.hasManager && p.in.Policy.Manager == ManagerUnknown {
			f.Message += declareManager
		}
		return f
	}
	fix := "run `capiflags expand`"
	if f.Subject != translate.SubjectResource {
		fix = "use its own flags" // expand rewrites only operator resources.
	}
	if !p.hasManager {
		fix += declareManager
	} else if f.Subject != translate.SubjectResource {
		fix += ", or capiflags"
	}
	f.Detail = strings.TrimSuffix(f.Message+". "+f.Detail, ". ")
	f.Message = fmt.Sprintf("%s has no --%s, so a stock operator would crash it; %s",
		strings.TrimSpace(plan.Provider+" "+plan.Release), f.Flag, fix)
	return f
}

// isShipped reports whether a finding is about an argument that came with the
// current release's manifest, which an upgrade replaces.
func isShipped(target *Target, f translate.Finding) bool {
	release, _ := target.Registry.Resolve(target.Request)
	if release == nil || f.Subject != translate.SubjectDeployment || !f.InArgs {
		return false
	}
	arg := managerArgs(target.Request)[f.ArgIndex]
	_, value, hasValue := strings.Cut(arg, "=")
	shipped, ok := release.Shipped(cmdline.FlagName(arg))
	return ok && (!hasValue || value == shipped)
}

// Translate plans one request at its own release. If the request names no version, an error that some known
// release would accept becomes a warning.
func Translate(registry *translate.Registry, req translate.Request) translate.Plan {
	plan := registry.Translate(req)
	for i := range plan.Findings {
		if f := &plan.Findings[i]; f.DependsOnRelease {
			f.Severity = translate.Warning
			f.Message += " (or pin spec.version)"
		}
	}
	return plan
}

// Upgrade plans one request as if its provider ran another release. The new release's manifest replaces the
// arguments that came with the current manifest, so those arguments cause no error.
func Upgrade(registry *translate.Registry, req translate.Request, to string) translate.Plan {
	plan := registry.Upgrade(req, to)
	for i := range plan.Findings {
		switch f := &plan.Findings[i]; {
		case f.Code == translate.CodeUnknownRelease:
			f.Severity = translate.Error // A check that checks nothing must not pass.
		case f.Shipped:
			f.Severity, f.Detail, f.Message = translate.Note, f.Message, fmt.Sprintf(
				"%s does not suit %s, but came with the current manifest, which the upgrade replaces",
				f.SettingName(), plan.Release)
		}
	}
	return plan
}

// translate plans a request at its own release, or at the release that [Input.To] gives for its provider.
func (p *planner) translate(registry *translate.Registry, req translate.Request) translate.Plan {
	plan := Translate(registry, req)
	if to, ok := p.in.To[plan.Provider]; ok {
		return Upgrade(registry, req, to)
	}
	return plan
}

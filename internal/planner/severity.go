package planner

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/cmdline"
	"github.com/capiflags/capiflags/providerflags"
)

// report gives findings on an object their final severity, and lists each once.
// plan says what was being judged.
func (p *planner) report(object Ref, plan providerflags.Plan, findings ...providerflags.Finding) {
	for _, f := range findings {
		f.Subject = cmp.Or(f.Subject, object.Subject)
		relaxed := f.Severity == providerflags.Error && p.warnOnly(object) && f.Relaxable() && f.Code != providerflags.CodeNotApplied && !refusedByOperator(f)
		if relaxed {
			f.Severity = providerflags.Warning
		}
		if key := (Finding{Finding: f, Object: object}); !p.reported[key] {
			p.reported[key] = true
			p.result.Findings = append(p.result.Findings, Finding{f, object, plan.Provider, plan.Version, relaxed})
		}
	}
}

// warnOnly reports whether an object's errors are to be warnings. That never
// lifts a privilege rule, nor what the API server refuses by its schema.
func (p *planner) warnOnly(object Ref) bool {
	var annotations map[string]string
	switch object.Subject {
	case providerflags.SubjectResource:
		return p.in.Policy.WarnOnly || p.in.Resources[object.Index].WarnOnly
	case providerflags.SubjectTuning:
		annotations = p.in.Tunings[object.Index].Annotations
	case providerflags.SubjectDefaults:
		annotations = p.in.Defaults[object.Index].Annotations
	case providerflags.SubjectFlagSet:
		annotations = p.in.FlagSets[object.Index].Annotations
	}
	return p.in.Policy.WarnOnly || annotations[v1alpha1.ValidationAnnotation] == v1alpha1.ValidationWarn
}

// refusedByOperator reports whether the operator's CRD refuses the field before any webhook is asked.
func refusedByOperator(f providerflags.Finding) bool {
	return f.Subject == providerflags.SubjectResource && f.Code == providerflags.CodeInvalidField && f.Field != "spec.version"
}

// NeedsTranslation reports whether a finding is about a flag that the release
// lacks, and that only capiflags keeps from crashing it.
func NeedsTranslation(f providerflags.Finding) bool {
	return f.Code == providerflags.CodeTranslated || f.Code == providerflags.CodeDroppedFlag
}

// untranslatedSeverity says how bad it is that a Deployment needs translation.
// It is empty when the webhook is there to translate.
func (p *planner) untranslatedSeverity(d *deployment, plan providerflags.Plan) providerflags.Severity {
	if d.Stored != nil && !d.seenByWebhook() {
		return crashSeverity(plan)
	}
	return p.in.Policy.StockOperator
}

// seenByWebhook reports whether anything shows that the webhook renders a stored Deployment.
func (d *deployment) seenByWebhook() bool {
	return d.Workload.Label != "" && (d.Recorded || d.tuning != nil || d.defaulted)
}

// crashSeverity is an error only when the release's flags are certain.
func crashSeverity(plan providerflags.Plan) providerflags.Severity {
	if plan.Confidence == providerflags.Verified {
		return providerflags.Error
	}
	return providerflags.Warning
}

// findingsIfUntranslated returns a target's findings as they are when its
// arguments reach the provider untranslated. An empty severity changes nothing.
func (p *planner) findingsIfUntranslated(severity providerflags.Severity, target *Target) providerflags.Findings {
	findings := slices.Clone(target.Plan.Findings)
	if severity == "" || severity == providerflags.Note {
		return findings
	}
	_, upgrading := p.in.To[target.Plan.Provider]
	for i, f := range findings {
		if NeedsTranslation(f) && (!upgrading || !isShipped(target, f)) {
			findings[i] = untranslated(f, target.Plan)
			findings[i].Severity = severity
		}
	}
	return findings
}

// untranslated rewords a finding for a flag that reaches the provider as it is.
// What capiflags would have made of the flag becomes the detail.
func untranslated(f providerflags.Finding, plan providerflags.Plan) providerflags.Finding {
	if IsForced(f) {
		return f
	}
	// expand rewrites only operator resources.
	fix := "run `capiflags expand`"
	if f.Subject != providerflags.SubjectResource {
		fix = "use its own flags, or capiflags"
	}
	f.Detail = strings.TrimSuffix(f.Message+". "+f.Detail, ". ")
	f.Message = fmt.Sprintf("%s %s has no --%s, so a stock operator would crash it; %s", plan.Provider, plan.Release, f.Flag, fix)
	return f
}

// isShipped reports whether a finding is about an argument that came with the
// current release's manifest, which an upgrade replaces.
func isShipped(target *Target, f providerflags.Finding) bool {
	release, _ := target.Registry.Resolve(target.Request)
	if release == nil || f.Subject != providerflags.SubjectDeployment {
		return false
	}
	manager := target.Request.Manager
	container := manager.Workload.Containers[manager.Container]
	for i, arg := range container.Args {
		if f.Field == fmt.Sprintf("%s.args[%d]", providerflags.Field("spec.template.spec.containers", container.Name), i) {
			_, value, hasValue := strings.Cut(arg, "=")
			shipped, ok := release.Shipped(cmdline.FlagName(arg))
			return ok && (!hasValue || value == shipped)
		}
	}
	return false
}

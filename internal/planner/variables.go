package planner

import (
	"fmt"
	"maps"
	"slices"

	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/translate"
)

// translateWithResource fills in the variables of an operator resource's arguments and plans the target. A broken rule
// is only a warning if a variable in an unavailable Secret could satisfy it.
func (p *planner) translateWithResource(r *operator.Resource, target *Target) {
	unfilled, others := target.Request, operator.KeepOthers
	if unfilled.Alone {
		others = operator.DefaultOthers
	}
	target.Request = r.Fill(unfilled, others)
	target.Plan = p.translate(target.Registry, target.Request)
	findings := target.Plan.Findings
	if !slices.ContainsFunc(findings, breaksRule) {
		return
	}
	certain := p.translate(target.Registry, r.Fill(unfilled, operator.HideOthers)).Findings
	for i, f := range findings {
		if breaksRule(f) && !slices.ContainsFunc(certain, func(other translate.Finding) bool {
			return breaksRule(other) && other.Subject == f.Subject && other.Field == f.Field
		}) {
			findings[i].Severity = translate.Warning
			findings[i].Message += " (unless the configSecret does)"
		}
	}
}

func breaksRule(f translate.Finding) bool {
	return f.Code == translate.CodeBrokenRule && f.Severity == translate.Error
}

// unfilledArguments returns the arguments to write for a target. They keep the manifest's variables, so they contain
// no value from a Secret.
func (p *planner) unfilledArguments(req translate.Request, target *Target) []string {
	// A value that a variable sets is the user's choice, so no default may replace it.
	filled := target.Request
	req.Origins = translate.Origins{Args: maps.Clone(filled.Origins.Args), Gates: filled.Origins.Gates}
	for i, arg := range managerArgs(filled) {
		if field, ok := filled.Origins.Args[arg]; ok {
			req.Origins.Args[managerArgs(req)[i]] = field
		}
	}
	plan := p.translate(target.Registry, req)
	if slices.ContainsFunc(plan.Findings, breaksRule) && !slices.ContainsFunc(target.Plan.Findings, breaksRule) {
		// The rule breaks only at the variables' defaults, which must not withdraw a tuning's setting.
		req.IgnoreVariableDefaults = true
		plan = p.translate(target.Registry, req)
	}
	return plan.Args
}

// attributeForcedFlag moves the finding on a flag that the operator adds by itself to the block that causes it.
func (p *planner) attributeForcedFlag(forced *operator.Argument, plan *translate.Plan) {
	for i, f := range plan.Findings {
		if forced != nil && f.Subject == translate.SubjectDeployment && "--"+f.Flag == forced.Flag &&
			f.Code != translate.CodeTranslated {
			f.Subject, f.Field, f.Forced = translate.SubjectResource, forced.Field, NeedsTranslation(f)
			f.Message = fmt.Sprintf(
				"the operator %s adds %s, which this release lacks; move this block to deployment.containers[].args",
				p.in.Operator, forced.Flag)
			plan.Findings[i] = f
		}
	}
}

// checkVersionVariables reports the resources in files whose version is a variable without a value. The check is
// incomplete only if such a resource has settings.
func (p *planner) checkVersionVariables() {
	for _, r := range p.resources.all {
		if p.in.Policy.Live || r.Spec.Version == r.PinnedVersion() {
			continue
		}
		f := finding(translate.Note, translate.CodeNotInRepository, "spec.version",
			"is encrypted or a variable with no value here, so the settings are not checked against that release; "+
				"write the version, or give the variable a value")
		if len(UserSetFlags(p.in.Registry, r.Resource.Resource)) > 0 {
			f.Severity, f.Incomplete = translate.Warning, true
		}
		p.reportOn(r, f)
	}
}

package planner

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/providerflags"
)

// translateWithResource plans a target whose arguments an operator resource leaves,
// with the variables filled in. A rule that a variable out of sight could
// satisfy only warns.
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
		if breaksRule(f) && !slices.ContainsFunc(certain, func(other providerflags.Finding) bool {
			return breaksRule(other) && other.Subject == f.Subject && other.Field == f.Field
		}) {
			findings[i].Severity = providerflags.Warning
			findings[i].Message += " (unless the configSecret does)"
		}
	}
}

func breaksRule(f providerflags.Finding) bool {
	return f.Code == providerflags.CodeBrokenRule && f.Severity == providerflags.Error
}

// unfilledArguments returns the arguments to write for a target, which keep the
// manifest's variables and so hold no value of a Secret.
func (p *planner) unfilledArguments(req providerflags.Request, target *Target) []string {
	// A value that a variable sets is a person's, so no default may replace it.
	filled := target.Request
	req.Origins = providerflags.Origins{Args: maps.Clone(filled.Origins.Args), Gates: filled.Origins.Gates}
	req.Manager.Workload.Containers = slices.Clone(req.Manager.Workload.Containers)
	args := &req.Manager.Workload.Containers[req.Manager.Container].Args
	for i, arg := range filled.Manager.Workload.Containers[req.Manager.Container].Args {
		if field, ok := filled.Origins.Args[arg]; ok {
			req.Origins.Args[(*args)[i]] = field
		}
	}
	plan := p.translate(target.Registry, req)
	if !slices.ContainsFunc(plan.Findings, breaksRule) || slices.ContainsFunc(target.Plan.Findings, breaksRule) {
		return plan.Args
	}
	// The rule breaks only at the variables' defaults, and that would withdraw a
	// tuning's setting. A value with the kubelet's $() in it counts as unknown,
	// so add that for the translation and take it out again.
	const variable, masked = "${", "$()${"
	*args = replaceEach(*args, variable, masked)
	return replaceEach(p.translate(target.Registry, req).Args, masked, variable)
}

func replaceEach(args []string, old, replacement string) []string {
	replaced := make([]string, len(args))
	for i, arg := range args {
		replaced[i] = strings.ReplaceAll(arg, old, replacement)
	}
	return replaced
}

// attributeForcedFlag moves the finding on a flag that the operator adds unasked to the field that causes it.
func (p *planner) attributeForcedFlag(forced *operator.Argument, plan *providerflags.Plan) {
	for i, f := range plan.Findings {
		if forced != nil && f.Subject == providerflags.SubjectDeployment && "--"+f.Flag == forced.Flag && f.Code != providerflags.CodeTranslated {
			f.Subject, f.Field = providerflags.SubjectResource, forced.Field
			f.Message = fmt.Sprintf("the operator %s adds %s, which this release lacks; move this block to deployment.containers[].args",
				p.in.Operator, forced.Flag)
			plan.Findings[i] = f
		}
	}
}

// IsForced reports whether a finding is about a flag that the operator adds
// unasked. Only those are put on a manager block as a whole.
func IsForced(f providerflags.Finding) bool {
	return NeedsTranslation(f) && strings.HasSuffix(f.Field, ".manager")
}

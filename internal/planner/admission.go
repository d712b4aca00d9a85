package planner

import (
	"slices"

	"github.com/capiflags/capiflags/providerflags"
)

// Edit is a request to store one object, which comes first in its list of the input.
type Edit struct {
	Subject providerflags.Subject
	After   Input
	// Before has the stored object in its place. It is nil for a new one.
	Before *Input
}

// Admit returns the findings on an edit. Only what the edit brings into the
// object itself is an error, since its author may be unable to mend the rest.
func Admit(e Edit) providerflags.Findings {
	result := Plan(e.After)
	if e.Before != nil && len(result.Rejections(e.Subject, 0)) > 0 {
		result.Findings = DowngradeExisting(Plan(*e.Before), result)
	}
	var deployments []Ref
	for _, t := range result.Targets {
		if e.Subject == providerflags.SubjectTuning && t.Tuning == 0 && t.HasDeployment() {
			deployments = append(deployments, t.Object)
		}
	}
	var findings providerflags.Findings
	for _, f := range result.Findings {
		own := f.Object.Is(e.Subject, 0)
		if f.Severity == providerflags.Error && !own {
			f.Severity = providerflags.Warning
		}
		if own || slices.Contains(deployments, f.Object) {
			findings = append(findings, f.Finding)
		}
	}
	return findings
}

// Rejections returns the errors on an object, with those that warn-only validation made warnings.
func (r *Result) Rejections(subject providerflags.Subject, index int) providerflags.Findings {
	var findings providerflags.Findings
	for _, f := range r.Findings {
		if f.Object.Is(subject, index) && (f.Severity == providerflags.Error || f.Relaxed) {
			findings = append(findings, f.Finding)
		}
	}
	return findings
}

// Pairing is what one Deployment runs, and which tuning governs it.
type Pairing struct {
	// Registry has the flag sets of the Deployment's namespace.
	Registry *providerflags.Registry
	// Manager is nil when the Deployment runs no provider's manager.
	Manager *providerflags.Manager
	// Tuning is an index into the input, or -1.
	Tuning int
}

// Pair does only the pairing of [Plan], for the first Deployment of the input.
func Pair(in Input) Pairing {
	p, namespace := newPlanner(in), in.Deployments[0].Namespace
	p.pairTunings(namespace, p.deployments[namespace])
	d := p.deployments[namespace][0]
	pairing := Pairing{Registry: p.registries.In(namespace), Manager: d.manager, Tuning: -1}
	if d.tuning != nil {
		pairing.Tuning = d.tuning.ref.Index
	}
	return pairing
}

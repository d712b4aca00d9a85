package planner

import (
	"slices"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/providerflags"
)

// Edit is a request to store one object, which comes first in its list of the input.
type Edit struct {
	Subject providerflags.Subject
	After   Input
	// Before has the stored object in its place. It is nil for a new one.
	Before *Input
	// Preview says that a GitOps tool only tries the edit. It tries a whole commit
	// before it stores any of it, so what the edit needs may be in that commit.
	Preview bool
	// Admits says which releases may take a setting for it to be stored. A GitOps
	// tool stops at a denial, and so would never reach an upgrade later in its commit.
	Admits Releases
}

// Releases says which of a provider's releases a setting is judged against.
type Releases int

const (
	// RunningRelease is the one that is installed.
	RunningRelease Releases = iota
	// KnownReleases are those of the catalog and of the flag sets.
	KnownReleases
	// FutureReleases are the known ones and those to come, which may have any name but a typo.
	FutureReleases
)

// Admit returns the findings on an edit. Only what the edit brings into the
// object itself is an error, since its author may be unable to fix the rest.
func Admit(e Edit) providerflags.Findings {
	e.After.Policy.WarnOnly = e.After.Policy.WarnOnly || e.Preview
	result := Plan(e.After)
	if e.Admits != RunningRelease && len(result.Rejections(e.Subject, 0)) > 0 {
		downgradeFixable(e, result)
	}
	if e.Before != nil && len(result.Rejections(e.Subject, 0)) > 0 {
		before := Plan(*e.Before)
		// An error counts as there before even if an annotation had made it a warning.
		for i, f := range before.Findings {
			if f.Relaxed {
				before.Findings[i].Severity = providerflags.Error
			}
		}
		result.Findings = DowngradeExisting(before, result)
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

// downgradeFixable makes warnings of the errors that another of the admitted
// releases, or other arguments, could fix.
func downgradeFixable(e Edit, result Result) {
	in, unfixable := e.After, result.Rejections(e.Subject, 0)
	if e.Subject == providerflags.SubjectTuning {
		t := in.Tunings[0]
		t.Spec.Version = ""
		alone := Plan(Input{Registry: in.Registry, FlagSets: in.FlagSets, Tunings: []v1alpha1.ProviderTuning{t}, Policy: in.Policy})
		unfixable = alone.Rejections(e.Subject, 0)
	}
	if e.Admits == FutureReleases {
		unfixable = slices.DeleteFunc(unfixable, mayBeNew)
	}
	for i, f := range result.Findings {
		stays := f.Code != providerflags.CodeBrokenRule && (f.Field == "spec.version" || slices.ContainsFunc(unfixable, func(h providerflags.Finding) bool { return h.Field == f.Field }))
		if f.Severity == providerflags.Error && f.Relaxable() && !stays {
			result.Findings[i].Severity = providerflags.Warning
		}
	}
}

// mayBeNew reports whether a finding is about something that a later release may add.
func mayBeNew(f providerflags.Finding) bool {
	return !f.Typo && slices.Contains([]providerflags.Code{
		providerflags.CodeUnknownFlag, providerflags.CodeUnknownGate, providerflags.CodeUnknownKind, providerflags.CodeNoEquivalent,
	}, f.Code)
}

package planner

import (
	"slices"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/cmdline"
	"github.com/capiflags/capiflags/internal/translate"
)

// Edit is a request to store one object, which comes first in its list of the input.
type Edit struct {
	Subject translate.Subject
	After   Input
	// Before has the stored object in place of the edited object. It is nil on a create.
	Before *Input

	Writer Writer
	DryRun bool
	// Upgraders says what upgrades each Deployment that an edited tuning may select. It matters only for [GitOps].
	Upgraders []Upgrader
}

// Writer says who sends an edit. A person fixes an edit that is denied, but a program retries it forever. The
// writer only decides between a denial and a warning, and never lifts a privilege rule, so it does no harm that a
// client can pose as another.
type Writer int

const (
	// Person is anyone who is not known to be a program.
	Person Writer = iota
	// GitOps is a tool that syncs commits, such as Flux or Argo CD.
	GitOps
	// Installer is the operator or Turtles, updating its own resource.
	Installer
)

// Upgrader says what upgrades a Deployment, from the point of view of a GitOps tool's edit.
type Upgrader int

const (
	// SameSync is the sync that sends the edit. It stores a commit's Deployments before the edit.
	SameSync Upgrader = iota
	// OtherResource is a Kustomization, HelmRelease or operator resource, which the same commit may change.
	OtherResource
	// Manual means that a person upgrades the Deployment.
	Manual
)

// mayPrecedeUpgrade reports whether an edit may be meant for a release that is not running yet. A GitOps tool stops
// at a denial, so it would never reach an upgrade or a flag set that comes later in its commit.
func (e *Edit) mayPrecedeUpgrade() bool {
	isTuning := e.Subject == translate.SubjectTuning || e.Subject == translate.SubjectDefaults
	return e.Writer == GitOps && isTuning && !slices.Contains(e.Upgraders, SameSync)
}

// Admit returns the findings on an edit. Only a problem that the edit introduces into the object itself is an
// error, because the edit's author may be unable to fix the others.
func Admit(e Edit) translate.Findings {
	// A GitOps tool tries a whole commit before it stores any of it, so the commit may hold what the edit needs.
	if e.Writer == Installer || e.Writer == GitOps && e.DryRun {
		e.After.Policy.WarnOnly = true
	}
	e.After.Policy.JudgeVersions = e.Subject == translate.SubjectResource
	p := newPlanner(e.After)
	p.admitting = true
	result := p.plan()
	if e.mayPrecedeUpgrade() && len(result.Rejections(e.Subject, 0)) > 0 {
		downgradeFixable(e, result)
	}
	if e.Before != nil && len(result.Rejections(e.Subject, 0)) > 0 {
		before := Plan(*e.Before)
		// An error existed before even if an annotation had made it a warning.
		for i, f := range before.Findings {
			if f.Relaxed {
				before.Findings[i].Severity = translate.Error
			}
		}
		// Denying an existing error would keep the owner from fixing the object step by step.
		existed := existedIn(before, result)
		for i, f := range result.Findings {
			if f.Severity == translate.Error && existed(f) {
				result.Findings[i].Severity = translate.Warning
			}
		}
	}
	tuned := map[Ref]*Target{}
	for i, t := range result.Targets {
		if e.Subject == translate.SubjectTuning && t.Tuning == 0 && t.HasDeployment() {
			tuned[t.Object] = &result.Targets[i]
		}
	}
	var findings translate.Findings
	for _, f := range result.Findings {
		own := f.Object.Is(e.Subject, 0)
		if f.Severity == translate.Error && !own {
			f.Severity = translate.Warning
		}
		if own {
			findings = append(findings, f.Finding)
		} else if target := tuned[f.Object]; target != nil {
			f.Field = placeInDeployment(target, f.Finding)
			findings = append(findings, f.Finding)
		}
	}
	return findings
}

// placeInDeployment names the place of a finding on a Deployment, for someone who is looking at another object.
func placeInDeployment(target *Target, f translate.Finding) string {
	place := target.Object.String()
	if f.InArgs {
		if name := cmdline.FlagName(managerArgs(target.Request)[f.ArgIndex]); translate.ValidName(name) {
			return "--" + name + " of " + place
		}
	}
	if f.Field == "" {
		return place
	}
	return f.Field + " of " + place
}

// downgradeFixable turns into warnings the errors that another release, or other arguments, could fix.
func downgradeFixable(e Edit, result Result) {
	in, unfixable := e.After, result.Rejections(e.Subject, 0)
	if e.Subject == translate.SubjectTuning {
		tunings := []v1alpha1.ProviderTuning{in.Tunings[0]}
		tunings[0].Spec.Version = ""
		anyRelease := Plan(Input{Registry: in.Registry, FlagSets: in.FlagSets, Tunings: tunings, Policy: in.Policy})
		unfixable = anyRelease.Rejections(e.Subject, 0)
	}
	// A commit may upgrade to an unpublished release, whose flags may have any name that is not a typo. For a manual
	// upgrade only known releases count, because `capiflags check` saw the tuning without its Deployment.
	if !slices.Contains(e.Upgraders, Manual) {
		unfixable = slices.DeleteFunc(unfixable, mayBeNew)
	}
	unfixableFields := map[string]bool{"spec.version": true}
	for _, f := range unfixable {
		unfixableFields[f.Field] = true
	}
	for i, f := range result.Findings {
		fixable := f.Code == translate.CodeBrokenRule || !unfixableFields[f.Field]
		if f.Severity == translate.Error && f.Relaxable() && fixable {
			result.Findings[i].Severity = translate.Warning
		}
	}
}

// mayBeNew reports whether a finding is about something that a later release may add.
func mayBeNew(f translate.Finding) bool {
	return !f.Typo && slices.Contains([]translate.Code{
		translate.CodeUnknownFlag, translate.CodeUnknownGate, translate.CodeUnknownKind, translate.CodeNoEquivalent,
	}, f.Code)
}

package planner

import (
	"regexp"
	"slices"

	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/providerflags"
)

// Result is all that there is to say about an [Input].
type Result struct {
	// Targets are the managers, and then what was judged without a Deployment.
	Targets []Target
	// Findings have their final severity, and each is listed once.
	Findings []Finding
	// Workloads holds each of the providers' Deployments, by its index in the
	// input, as it should be stored.
	Workloads map[int]providerflags.Workload
	// Refusals says, by a tuning's index, why it governs no Deployment.
	Refusals map[int]providerflags.Finding
}

// Ref points at an object of the input.
type Ref struct {
	// Subject says which list of the input holds the object, and Index where.
	Subject providerflags.Subject
	Index   int

	Kind, Namespace, Name string
}

// String returns the object's kind and name, for a message.
func (r Ref) String() string {
	if r.Namespace == "" {
		return r.Kind + " " + r.Name
	}
	return r.Kind + " " + r.Namespace + "/" + r.Name
}

// Is reports whether r points at this index of the input's list for a subject.
func (r Ref) Is(subject providerflags.Subject, index int) bool {
	return r.Subject == subject && r.Index == index
}

// Finding is a finding and the object that it is about.
type Finding struct {
	providerflags.Finding

	Object Ref
	// Provider and Version name what was being judged, if anything was.
	Provider, Version string
	// Relaxed says that it is an error which warn-only validation made a warning.
	Relaxed bool
}

// Target is a provider's manager and its plan.
type Target struct {
	// Object is the Deployment, or else the resource or tuning that was judged alone.
	Object Ref
	// Tuning and Resource are indexes into the input, or -1.
	Tuning, Resource int
	// Container is the manager's container. It is empty without a Deployment.
	Container string
	// Settings are those that were laid over the installer's arguments, if any.
	// A paused tuning holds the ones that were last applied.
	Settings *Settings
	// Defaults are those of the input that select the provider, if any do and none are held.
	Defaults *Defaults
	// Ambiguity says that the tuning fits other Deployments too, if it does.
	Ambiguity *providerflags.Finding
	// Arguments are the flags that a resource sets when it is judged alone.
	Arguments []operator.Argument

	// Plan is what Registry made of Request. Its findings are not final; use [Result.About].
	Registry *providerflags.Registry
	Request  providerflags.Request
	Plan     providerflags.Plan
}

// HasDeployment reports whether the target was planned from a Deployment.
func (t *Target) HasDeployment() bool { return t.Object.Subject == providerflags.SubjectDeployment }

// Manager returns the target for the Deployment at an index of the input, or
// nil when that runs no provider's manager.
func (r *Result) Manager(deployment int) *Target {
	for i := range r.Targets {
		if t := &r.Targets[i]; t.HasDeployment() && t.Object.Index == deployment {
			return t
		}
	}
	return nil
}

// About returns the findings on a target's Deployment, tuning and resource.
func (r *Result) About(t *Target) providerflags.Findings {
	var findings providerflags.Findings
	for _, f := range r.Findings {
		if f.Object == t.Object || f.Object.Is(providerflags.SubjectTuning, t.Tuning) || f.Object.Is(providerflags.SubjectResource, t.Resource) {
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

// On returns the findings on one object.
func (r *Result) On(subject providerflags.Subject, index int) providerflags.Findings {
	var findings providerflags.Findings
	for _, f := range r.Findings {
		if f.Object.Is(subject, index) {
			findings = append(findings, f.Finding)
		}
	}
	return findings
}

// Introduced returns the findings of after that before did not have.
func Introduced(before, after Result) []Finding {
	return slices.DeleteFunc(slices.Clone(after.Findings), existedIn(before))
}

// DowngradeExisting returns the findings of after, with warnings in place of
// the errors that before had too. Admission must not deny those: that would
// keep a resource's owner from fixing it step by step.
func DowngradeExisting(before, after Result) []Finding {
	findings, existed := slices.Clone(after.Findings), existedIn(before)
	for i, f := range findings {
		if f.Severity == providerflags.Error && existed(f) {
			findings[i].Severity = providerflags.Warning
		}
	}
	return findings
}

var listIndex = regexp.MustCompile(`\[\d+\]`)

// existedIn returns a test for whether a result has a finding. A message holds
// the value and the release, so it tells a new bad value from the old one
// unless the release has changed too.
func existedIn(result Result) func(Finding) bool {
	type key struct {
		object                   Ref
		severity                 providerflags.Severity
		code                     providerflags.Code
		provider, field, message string
	}
	place := func(f Finding) key {
		f.Object.Index = 0
		return key{object: f.Object, severity: f.Severity, code: f.Code, provider: f.Provider, field: f.Field}
	}
	statement := func(f Finding) key {
		k := place(f)
		// Taking one item out of a list renumbers the rest.
		k.field, k.message = listIndex.ReplaceAllString(f.Field, "[]"), f.Message
		return k
	}
	versions, stated := map[key]string{}, map[key]bool{}
	for _, f := range result.Findings {
		versions[place(f)], stated[statement(f)] = f.Version, true
	}
	return func(f Finding) bool {
		version, samePlace := versions[place(f)]
		return stated[statement(f)] || samePlace && version != f.Version
	}
}

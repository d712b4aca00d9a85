package planner

import (
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/translate"
)

// Result holds every decision on an [Input].
type Result struct {
	// Targets are the managers, and then the resources and tunings that were checked without a Deployment.
	Targets []Target
	// Findings have their final severity, and each is listed once.
	Findings []Finding
	// Workloads holds each of the providers' Deployments, by its index in the
	// input, as it should be stored.
	Workloads map[int]translate.Workload
	// Refusals says, by a tuning's index, why it governs no Deployment.
	Refusals map[int]translate.Finding
	// Versions has a member for each installation, at the version that [Input.To] gives it, if any.
	Versions Versions
}

// Ref points at an object of the input.
type Ref struct {
	// Subject says which list of the input holds the object, and Index where.
	Subject translate.Subject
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
func (r Ref) Is(subject translate.Subject, index int) bool {
	return r.Subject == subject && r.Index == index
}

// Finding is a finding and the object that it is about.
type Finding struct {
	translate.Finding

	Object Ref
	// Provider and Version name the release that was checked, if any.
	Provider, Version string
	// Relaxed says that it is an error which warn-only validation made a warning.
	Relaxed bool
}

// Target is a provider's manager and its plan.
type Target struct {
	// Object is the Deployment, or else the resource or tuning that was checked without a Deployment.
	Object Ref
	// Tuning and Resource are indexes into the input, or -1.
	Tuning, Resource int
	// Container is the manager's container. It is empty without a Deployment.
	Container string
	// Settings override the installer's arguments, and may be nil. A paused tuning keeps the last applied settings.
	Settings *Settings
	// Defaults are those of the input that select the provider, if any do and none are held.
	Defaults *Defaults
	// Ambiguity says that the tuning fits other Deployments too, if it does.
	Ambiguity *translate.Finding
	// Arguments are the flags that a resource sets when it is checked without a Deployment.
	Arguments []operator.Argument

	// Plan is the translation of Request by Registry. Its findings are not final; use [Result.About].
	Registry *translate.Registry
	Request  translate.Request
	Plan     translate.Plan
}

// HasDeployment reports whether the target was planned from a Deployment.
func (t *Target) HasDeployment() bool { return t.Object.Subject == translate.SubjectDeployment }

// Departures returns the plan's settings and, for a Deployment, the other arguments that differ from the release's.
func (t *Target) Departures() []translate.Setting {
	if !t.HasDeployment() {
		return t.Plan.Settings
	}
	return t.Registry.Departures(t.Request, t.Plan)
}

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
func (r *Result) About(t *Target) translate.Findings {
	return r.where(func(f Finding) bool {
		return f.Object == t.Object ||
			f.Object.Is(translate.SubjectTuning, t.Tuning) || f.Object.Is(translate.SubjectResource, t.Resource)
	})
}

// Rejections returns the errors on an object, including those that warn-only validation downgraded.
func (r *Result) Rejections(subject translate.Subject, index int) translate.Findings {
	return r.where(func(f Finding) bool {
		return f.Object.Is(subject, index) && (f.Severity == translate.Error || f.Relaxed)
	})
}

// On returns the findings on one object.
func (r *Result) On(subject translate.Subject, index int) translate.Findings {
	return r.where(func(f Finding) bool { return f.Object.Is(subject, index) })
}

func (r *Result) where(matches func(Finding) bool) (findings translate.Findings) {
	for _, f := range r.Findings {
		if matches(f) {
			findings = append(findings, f.Finding)
		}
	}
	return findings
}

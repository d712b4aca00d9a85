// Package render decides what a provider's Deployment is stored as. It recovers
// the installer's arguments from a write, has the planner lay the settings over
// them, and keeps both in the Deployment's record.
//
// It makes no request. The webhook acts on its outcome, and the controller
// compares that with its cache.
package render

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/render/record"
	"github.com/capiflags/capiflags/internal/workload"
	"github.com/capiflags/capiflags/providerflags"
)

// Input is what surrounds the Deployment that is written.
type Input struct {
	// Its Deployments are only the others that may compete for a tuning.
	planner.Input

	// TakeDefaults says that the Deployment's turn has come for the input's
	// DefaultTunings. Until then it keeps the defaults in its record.
	TakeDefaults bool
	// Stale says that the API server could not be read, so that the rest may be old.
	Stale bool
	// OwnerVersion returns the version in the operator's resource, Owner that
	// resource if it can be read, and PastLines the command lines in the Deployment's
	// ReplicaSets. Each costs a request and is rarely needed. Each may be nil.
	OwnerVersion func() string
	Owner        func() *operator.Resource
	PastLines    func(container string) []record.Line
}

// Outcome is what a write should store.
type Outcome struct {
	// Workload has each container's command line.
	Workload providerflags.Workload
	// Annotation is the record's text. It is empty when none is needed.
	Annotation string
	// Held is the reason for keeping the stored render in place of the planned
	// one, if there is any. Outdated says that it has other settings than are wanted.
	Held     string
	Outdated bool

	// Record is the planned render, even if it needs no annotation. It and the
	// rest are zero when the Deployment runs no provider's manager.
	Record record.Record
	Target planner.Target
	// Tuning is the one that governs the Deployment, if any.
	Tuning *v1alpha1.ProviderTuning
	// Findings are about the Deployment and its tuning. Rejections are those
	// for which a setting of the tuning is left out.
	Findings, Rejections providerflags.Findings
}

// Restarts reports whether storing the outcome would change the command line of d's pods.
func (o *Outcome) Restarts(d *appsv1.Deployment) bool {
	return !slices.EqualFunc(o.Workload.Containers, d.Spec.Template.Spec.Containers, func(a providerflags.Container, b corev1.Container) bool {
		return slices.Equal(a.Command, b.Command) && slices.Equal(a.Args, b.Args)
	})
}

// ChangesRecord reports whether storing the outcome would change d's annotation.
func (o *Outcome) ChangesRecord(d *appsv1.Deployment) bool {
	return o.Annotation != d.Annotations[record.Annotation] || o.Annotation == "" && HasRecord(d)
}

// Changes reports whether the outcome differs from d at all.
func (o *Outcome) Changes(d *appsv1.Deployment) bool { return o.Restarts(d) || o.ChangesRecord(d) }

// renderer is the work on one write.
type renderer struct {
	Input
	Write
	history

	// manager is nil when the Deployment runs none, and tuning when none governs it.
	manager *providerflags.Manager
	tuning  *v1alpha1.ProviderTuning
}

// Render returns what to store for a write.
func Render(w Write, in Input) Outcome {
	r := &renderer{Input: in, Write: w}
	out := Outcome{Workload: workload.Of(w.Incoming)}
	if r.labelled() {
		r.pair(out.Workload)
	}
	r.readHistory()
	lost := r.restore(&out)
	if r.manager != nil {
		r.plan(&out)
		out.Record.Lost = lost
	}
	if out.Held = r.holdReason(&out); out.Held != "" {
		r.keepStored(&out)
	} else if r.manager != nil {
		out.Workload = withLine(out.Workload, out.Record.Container, out.Record.Output)
		out.Annotation = r.annotation(&out.Record)
	}
	return out
}

func (r *renderer) pair(w providerflags.Workload) {
	pairing := planner.Pair(r.inputWith(planner.Deployment{Namespace: r.Incoming.Namespace, Workload: w}))
	r.Registry, r.FlagSets, r.manager = pairing.Registry, nil, pairing.Manager
	if pairing.Tuning >= 0 {
		r.tuning = &r.Tunings[pairing.Tuning]
	}
}

func (r *renderer) inputWith(d planner.Deployment) planner.Input {
	in := r.Input.Input
	in.Deployments = append([]planner.Deployment{d}, in.Deployments...)
	return in
}

// container returns the name of the manager's container, if there is a manager.
func (r *renderer) container() string {
	if r.manager == nil {
		return ""
	}
	return r.manager.Workload.Containers[r.manager.Container].Name
}

// plan fills in the outcome's target and record, from the installer's arguments in its workload.
func (r *renderer) plan(out *Outcome) {
	c := out.Workload.Containers[r.manager.Container]
	rec := record.Record{Format: record.Format, Container: c.Name, Catalog: r.Registry.Revision(), Base: record.Line{Command: c.Command, Args: c.Args}}
	d := planner.Deployment{Namespace: r.Incoming.Namespace, HoldDefaults: !r.TakeDefaults}
	if stored := r.storedRecord; stored != nil {
		d.Applied, d.AppliedDefaults, d.Explicit = stored.Tuning, stored.Defaults, stored.Explicit
	}
	r.distrustOlderTuning(d.Applied)
	plan := func() {
		d.Workload, d.FallbackVersion = withLine(out.Workload, c.Name, rec.Base), rec.Version
		result := planner.Plan(r.inputWith(d))
		if target := result.Manager(0); target != nil {
			out.Target, out.Findings = *target, result.About(target)
			out.Rejections = result.Rejections(providerflags.SubjectTuning, target.Tuning)
		} else {
			// Only the tuning made a manager of it, and a stale input may have lost that.
			out.Target.Request.Manager = *r.manager
			out.Target.Plan.Command, out.Target.Plan.Args = rec.Base.Command, rec.Base.Args
		}
	}
	plan()
	if rec.Version = r.fallbackVersion(c.Image, out.Target.Settings); rec.Version != "" {
		rec.Image = c.Image
		plan()
	}
	if out.Target.Request.Defaults != nil && r.Owner != nil {
		if owner := r.Owner(); owner != nil {
			// The copy is never nil, which Explicit would take for no Deployment.
			d.Explicit = planner.Explicit(r.Registry, owner, append([]string{}, rec.Base.Args...))
			plan()
		}
	}
	// The operator ranges over maps, and a new order alone would restart the pods.
	if previous := r.previousBase(); rec.Base.Reorders(previous) && r.equivalent(out.Target.Request, rec.Base, previous) {
		rec.Base = previous
		plan()
	}
	rec.Tuning, rec.Output = recordedSettings(&out.Target), lineOfPlan(out.Target.Plan)
	rec.Defaults, rec.Explicit = out.Target.Request.Defaults, out.Target.Request.Explicit
	out.Record, out.Tuning = r.keepRunningLine(rec, out.Target.Request), r.tuning
}

// distrustOlderTuning puts the recorded settings in the place of a stale
// input's tunings, unless those have caught up with the record.
func (r *renderer) distrustOlderTuning(recorded *planner.Settings) {
	if !r.Stale || recorded == nil || r.tuning != nil && r.tuning.UID == recorded.UID && r.tuning.Generation >= recorded.Generation {
		return
	}
	t := v1alpha1.ProviderTuning{Spec: recorded.Spec, Status: v1alpha1.ProviderTuningStatus{Deployment: r.Incoming.Name}}
	t.Namespace, t.Name, t.UID, t.Generation = r.Incoming.Namespace, recorded.Name, recorded.UID, recorded.Generation
	r.Tunings = []v1alpha1.ProviderTuning{t}
}

// keepRunningLine keeps the stored command line if the output means the same, so
// that no pod restarts, unless the record would then be unsafe to restore.
func (r *renderer) keepRunningLine(rec record.Record, req providerflags.Request) record.Record {
	if r.Stored == nil {
		return rec
	}
	kept := rec
	kept.Output = LineOf(r.Stored, rec.Container)
	switch {
	case rec.Output.Equal(kept.Output) || !r.equivalent(req, rec.Output, kept.Output):
		return rec
	case !rec.Output.Equal(rec.Base):
		if r.safeToRestore(&kept, r.Incoming) {
			return kept
		}
	case rec.Output.Reorders(kept.Output):
		// We change nothing, so the installer's spelling counts and only its order does not.
		kept.Base = kept.Output
		return kept
	}
	return rec
}

// equivalent reports whether two lines mean the same to the request's release.
func (r *renderer) equivalent(req providerflags.Request, a, b record.Line) bool {
	m := &req.Manager
	m.Workload = withLine(m.Workload, m.Workload.Containers[m.Container].Name, a)
	return r.Registry.Equivalent(req, providerflags.Container{Command: b.Command, Args: b.Args})
}

// fallbackVersion returns the version of an image whose tag gives none. During
// an upgrade the owner already names the next version, so a recorded one wins.
func (r *renderer) fallbackVersion(image string, settings *planner.Settings) string {
	if _, tagged := providerflags.ImageVersion(image); tagged {
		return ""
	}
	for _, rec := range slices.Backward(r.records) {
		if rec.Image == image && rec.Version != "" {
			return rec.Version
		}
	}
	switch {
	case settings != nil && settings.Spec.Version != "":
		return ""
	case r.FirstVersion != "":
		return r.FirstVersion
	case r.OwnerVersion != nil:
		return r.OwnerVersion()
	}
	return ""
}

func lineOfPlan(plan providerflags.Plan) record.Line {
	return record.Line{Command: plan.Command, Args: plan.Args}
}

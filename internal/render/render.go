// Package render works out how a provider's Deployment is stored. It recovers the installer's arguments from a
// write, has the planner apply the settings to them, and keeps both command lines in the Deployment's record.
//
// It takes values and returns values. The webhook patches a write with the outcome, and the controllers compare
// the outcome with their cache.
package render

import (
	"reflect"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/imageref"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/render/record"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/workload"
)

// Input holds the objects around the Deployment that is written.
type Input struct {
	// Its Deployments are only the other Deployments that may compete for a tuning.
	planner.Input

	// TakeDefaults applies the input's DefaultTunings. Otherwise the Deployment keeps the defaults in its record.
	TakeDefaults bool
	// Stale is true if the API server could not be read, so the input may be out of date.
	Stale bool

	// The remaining fields are optional, and [NeedsOf] says which of them a write depends on.

	// OwnerVersion is the version that the operator's resource pins.
	OwnerVersion string
	// Owner is the operator's resource. If it is nil, the record says which flags that resource sets.
	Owner *operator.Resource
	// PastLines are the command lines in the Deployment's ReplicaSets, from which a damaged record is rebuilt.
	PastLines []record.Line
}

// Outcome is what a write should store.
type Outcome struct {
	// Workload has each container's command line.
	Workload translate.Workload
	// Annotation is the record's text. It is empty when no record is needed.
	Annotation string
	// Held is the reason for keeping the stored render instead of the planned render, if any.
	Held string
	// Outdated is true if the held render has other settings than the tuning asks for.
	Outdated bool

	// Record is the planned render, even if it needs no annotation. Record and the fields below it are zero when
	// the Deployment runs no provider's manager.
	Record record.Record
	Target planner.Target
	// Tuning is the tuning that governs the Deployment, if any.
	Tuning *v1alpha1.ProviderTuning
	// Findings are about the Deployment and its tuning. Rejections are the findings that cause a setting of the
	// tuning to be left out.
	Findings, Rejections translate.Findings
}

// Restarts reports whether storing the outcome would change the command line of d's pods.
func (o *Outcome) Restarts(d *appsv1.Deployment) bool {
	sameLine := func(a translate.Container, b corev1.Container) bool {
		return slices.Equal(a.Command, b.Command) && slices.Equal(a.Args, b.Args)
	}
	return !slices.EqualFunc(o.Workload.Containers, d.Spec.Template.Spec.Containers, sameLine)
}

// ChangesRecord reports whether storing the outcome would change d's annotation.
func (o *Outcome) ChangesRecord(d *appsv1.Deployment) bool {
	return o.Annotation != d.Annotations[record.Annotation] || o.Annotation == "" && HasRecord(d)
}

// Changes reports whether the outcome differs from d at all.
func (o *Outcome) Changes(d *appsv1.Deployment) bool { return o.Restarts(d) || o.ChangesRecord(d) }

// Render returns what to store for a write.
func Render(w Write, in Input) Outcome {
	r := newRenderer(w, in)
	out := Outcome{Workload: workload.Of(w.Incoming)}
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

// renderer holds what is known about one write before it is planned.
type renderer struct {
	Input
	Write
	history

	// manager is nil if the Deployment runs no provider's manager, and tuning is nil if no tuning governs it.
	manager *translate.Manager
	tuning  *v1alpha1.ProviderTuning
	// settings are what the planner will apply to the installer's arguments, if anything.
	settings *planner.Settings
}

func newRenderer(w Write, in Input) *renderer {
	r := &renderer{Input: in, Write: w}
	// A write that removes the provider label also removes the render.
	if IsLabelled(w.Incoming) {
		d := planner.Deployment{Namespace: w.Incoming.Namespace, Workload: workload.Of(w.Incoming)}
		pairing := planner.Pair(r.inputWith(d))
		r.Registry, r.FlagSets, r.manager = pairing.Registry, nil, pairing.Manager
		if pairing.Tuning >= 0 {
			r.tuning = &r.Tunings[pairing.Tuning]
		}
	}
	r.readHistory()
	r.chooseSettings()
	return r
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

// chooseSettings sets r.settings. If the input is stale and its tuning is older than the record, the recorded
// settings replace the input's tunings.
func (r *renderer) chooseSettings() {
	var recorded *planner.Settings
	if r.storedRecord != nil {
		recorded = r.storedRecord.Tuning
	}
	t := r.tuning
	if r.Stale && recorded != nil && (t == nil || t.UID != recorded.UID || t.Generation < recorded.Generation) {
		t = &v1alpha1.ProviderTuning{Spec: recorded.Spec}
		t.Namespace, t.Name, t.UID = r.Incoming.Namespace, recorded.Name, recorded.UID
		t.Generation, t.Status.Deployment = recorded.Generation, r.Incoming.Name
		r.Tunings = []v1alpha1.ProviderTuning{*t}
	}
	if t != nil {
		r.settings = planner.SettingsOf(t, recorded)
	}
}

// plan fills in the outcome's target and record, from the installer's arguments in the outcome's workload.
func (r *renderer) plan(out *Outcome) {
	rec := r.newRecord(out.Workload.Containers[r.manager.Container])
	d := planner.Deployment{
		Namespace: r.Incoming.Namespace, Workload: withLine(out.Workload, rec.Container, rec.Base),
		FallbackVersion: rec.Version, HoldDefaults: !r.TakeDefaults,
	}
	if stored := r.storedRecord; stored != nil {
		d.Applied, d.AppliedDefaults, d.UserSetFlags = stored.Tuning, stored.Defaults, stored.Explicit
	}
	if r.Owner != nil {
		// The copy is never nil, because nil would mean that no Deployment is installed.
		d.UserSetFlags = planner.InstalledUserSetFlags(r.Registry, r.Owner, rec.Base.Args)
	}

	result := planner.Plan(r.inputWith(d))
	if target := result.Manager(0); target != nil {
		out.Target, out.Findings = *target, result.About(target)
		out.Rejections = result.Rejections(translate.SubjectTuning, target.Tuning)
	} else {
		// A stale input lacks the tuning that selected this container.
		out.Target.Request.Manager = *r.manager
		out.Target.Plan.Command, out.Target.Plan.Args = rec.Base.Command, rec.Base.Args
	}

	rec.Output = record.Line{Command: out.Target.Plan.Command, Args: out.Target.Plan.Args}
	rec.Tuning = recordedSettings(&out.Target)
	rec.Defaults, rec.Explicit = out.Target.Request.Defaults, out.Target.Request.Explicit
	out.Record, out.Tuning = r.keepRunningLine(rec), r.tuning
	losesDefaults := rec.Defaults == nil && d.AppliedDefaults != nil
	if losesDefaults && !r.Installs() && !out.Record.Output.Equal(LineOf(r.Stored, rec.Container)) {
		out.Record.Defaults = &v1alpha1.DefaultSettings{} // See MarksRestore.
	}
}

// newRecord returns the part of the record that is known before planning. c has the installer's arguments.
func (r *renderer) newRecord(c translate.Container) record.Record {
	rec := record.Record{
		Format: record.Format, Container: c.Name, Catalog: r.Registry.Revision(),
		Base: record.Line{Command: c.Command, Args: c.Args}, Tuning: r.settings,
	}
	if rec.Version, _ = r.fallbackVersion(); rec.Version != "" {
		rec.Image = c.Image
	}
	// The operator builds arguments from maps, so their order varies. A new order must not restart the pods.
	if previous := r.previousBase(); rec.Base.Reorders(previous) {
		if replay, _ := r.replay(&rec, r.Incoming); equivalent(replay, rec.Base, previous) {
			rec.Base = previous
		}
	}
	return rec
}

// fallbackVersion returns the version of the manager's image if its tag is not a version, and whether that version
// comes from the owner. A recorded version wins, because during an upgrade the owner already names the next version.
func (r *renderer) fallbackVersion() (version string, fromOwner bool) {
	image := r.manager.Workload.Containers[r.manager.Container].Image
	if _, tagged := imageref.TagVersion(image); tagged {
		return "", false
	}
	for _, rec := range slices.Backward(r.records) {
		if rec.Image == image && rec.Version != "" {
			return rec.Version, false
		}
	}
	switch {
	case r.settings != nil && r.settings.Spec.Version != "":
		return "", false
	case r.FirstVersion != "":
		return r.FirstVersion, false
	}
	return r.OwnerVersion, true
}

// keepRunningLine keeps the stored command line if the output means the same, so that no pod restarts. It does not
// if the record would then be unsafe to restore.
func (r *renderer) keepRunningLine(rec record.Record) record.Record {
	if r.Stored == nil {
		return rec
	}
	kept := rec
	kept.Output = LineOf(r.Stored, rec.Container)
	switch replay, _ := r.replay(&rec, r.Incoming); {
	case rec.Output.Equal(kept.Output) || !equivalent(replay, rec.Output, kept.Output):
		return rec
	case !rec.Output.Equal(rec.Base):
		if r.safeToRestore(&kept, r.Incoming) {
			return kept
		}
	case rec.Output.Reorders(kept.Output):
		// capiflags changes nothing here, so a new spelling by the installer is stored, and a new order is not.
		kept.Base = kept.Output
		return kept
	}
	return rec
}

// MarksRestore reports whether a record's defaults are present but empty. The write that removes a provider's
// defaults leaves this mark if it restarts the pods, and the next write with TakeDefaults removes the mark. In
// between, a new leader can tell from the record that the other providers must wait.
func MarksRestore(recorded *v1alpha1.DefaultSettings) bool {
	return recorded != nil && reflect.ValueOf(*recorded).IsZero()
}

package render

import (
	"encoding/json"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/capiflags/capiflags/internal/render/record"
	"github.com/capiflags/capiflags/internal/translate"
)

// revisionAnnotation is set by the Deployment's controller, so no manifest has it.
const revisionAnnotation = "deployment.kubernetes.io/revision"

// FluxHelmManager is the field manager with which Flux installs a HelmRelease.
const FluxHelmManager = "helm-controller"

// handEditors are the field managers that change a live object in place.
var handEditors = []string{"kubectl-edit", "kubectl-patch"}

// Write is one request to store a Deployment.
type Write struct {
	// Stored is nil on a create.
	Incoming, Stored *appsv1.Deployment
	// Reinvoked says that Incoming has been through the webhook already.
	// FirstVersion is the version that the first call gave the image.
	Reinvoked    bool
	FirstVersion string

	// applier is the field manager of a server-side apply.
	applier string
	// manifest is what a client-side installer applies, if the write shows it.
	manifest *appsv1.Deployment
	// byHand says that a tool for editing the live object changes a command line.
	byHand bool
}

// NewWrite works out what kind of write a field manager sends. stored may be nil.
func NewWrite(incoming, stored *appsv1.Deployment, fieldManager string) Write {
	w := Write{Incoming: incoming, Stored: stored}
	apply := isApply(fieldManager, incoming, stored)
	// An apply that has our record in it is a copy of the live object, not an installer's manifest.
	copied := apply && ownsRecord(applyEntry(incoming, fieldManager))
	if apply && !copied {
		w.applier = fieldManager
		return w
	}
	if !copied && w.sendsManifest(fieldManager) {
		w.manifest = incoming
		return w
	}
	w.byHand = (copied || slices.Contains(handEditors, fieldManager)) && w.setsLine()
	w.manifest = w.lastAppliedManifest()
	return w
}

// sendsManifest reports whether a write other than a server-side apply takes its command lines from a manifest,
// and not from the live object.
func (w Write) sendsManifest(fieldManager string) bool {
	if w.Stored == nil || fieldManager == "kubectl-edit" {
		return false
	}
	dropped := func(annotation string) bool {
		return w.Stored.Annotations[annotation] != "" && w.Incoming.Annotations[annotation] == ""
	}
	if dropped(record.Annotation) && (fieldManager == "kubectl-replace" || dropped(revisionAnnotation)) {
		return true // It replaces the whole object.
	}
	if w.bringsOtherRecord() {
		return false
	}
	// Helm's patch always results in the chart's lists. Any other owner of the arguments writes them unchanged
	// only if its manifest has them.
	restates := w.upgradesChart(fieldManager) ||
		!strings.HasPrefix(fieldManager, "kubectl") && Unchanged(w.Incoming, w.Stored)
	return slices.ContainsFunc(w.Incoming.Spec.Template.Spec.Containers, func(c corev1.Container) bool {
		return LineOf(w.Incoming, c.Name).Reorders(LineOf(w.Stored, c.Name)) ||
			restates && ownedLists(updateEntry(w.Incoming, fieldManager), c.Name).Args
	})
}

// upgradesChart reports whether Helm sends the write. Flux's Helm controller also
// patches single fields that have drifted, so only a new chart counts for it.
func (w Write) upgradesChart(fieldManager string) bool {
	const chartLabel = "helm.sh/chart"
	if fieldManager == FluxHelmManager {
		return w.Stored.Labels[chartLabel] != "" && w.Incoming.Labels[chartLabel] != w.Stored.Labels[chartLabel]
	}
	return strings.HasPrefix(fieldManager, "helm")
}

// bringsOtherRecord reports whether the write changes our annotation, as a rollback does.
func (w Write) bringsOtherRecord() bool {
	return w.Stored != nil && w.Incoming.Annotations[record.Annotation] != w.Stored.Annotations[record.Annotation]
}

// NoOp returns the write that changes nothing in d.
func NoOp(d *appsv1.Deployment) Write { return Write{Incoming: d, Stored: d} }

// lastAppliedManifest returns the manifest if the write may be a client-side `kubectl apply`. A manifest that has
// the record is a copy of the live object, so it does not count.
func (w Write) lastAppliedManifest() *appsv1.Deployment {
	text := w.Incoming.Annotations[corev1.LastAppliedConfigAnnotation]
	if text == "" || !w.setsLine() && text == w.Stored.Annotations[corev1.LastAppliedConfigAnnotation] {
		return nil
	}
	var manifest appsv1.Deployment
	if err := json.Unmarshal([]byte(text), &manifest); err != nil || HasRecord(&manifest) {
		return nil
	}
	return &manifest
}

// applied says whether the installer's manifest sets a container's command, and its args.
func (w Write) applied(container string) record.Applied {
	line := LineOf(w.Incoming, container)
	switch {
	case w.Reinvoked || w.applier == "" && w.manifest == nil:
		return record.Applied{}
	case w.applier == "":
		stated := LineOf(w.manifest, container)
		return record.Applied{
			Command: len(line.Command) > 0 && slices.Equal(stated.Command, line.Command),
			Args:    len(line.Args) > 0 && slices.Equal(stated.Args, line.Args),
		}
	}
	now := ownedLists(applyEntry(w.Incoming, w.applier), container)
	if now.Args && len(line.Command) == 0 {
		return now
	}
	// An apply that stops owning a list sets it too, to empty.
	before := ownedLists(applyEntry(w.Stored, w.applier), container)
	return record.Applied{
		Command: now.Command || before.Command && len(line.Command) == 0,
		Args:    now.Args || before.Args && len(line.Args) == 0,
	}
}

// setsLine reports whether the write changes or applies any container's command line.
func (w Write) setsLine() bool {
	return w.anyContainer(func(next, old corev1.Container) bool {
		return !slices.Equal(next.Command, old.Command) || !slices.Equal(next.Args, old.Args) ||
			w.applied(next.Name) != record.Applied{}
	})
}

// anyContainer reports whether the write creates the Deployment, changes the number of containers, or has a
// container that differs from the stored container at its position.
func (w Write) anyContainer(differs func(next, old corev1.Container) bool) bool {
	same := func(next, old corev1.Container) bool { return !differs(next, old) }
	return w.Stored == nil ||
		!slices.EqualFunc(w.Incoming.Spec.Template.Spec.Containers, w.Stored.Spec.Template.Spec.Containers, same)
}

// onlyRemovesRecord reports whether the write removes our annotation and sets
// no command line, which is how a user accepts a lost record or a downgrade.
func (w Write) onlyRemovesRecord() bool {
	return w.Stored != nil && HasRecord(w.Stored) && !HasRecord(w.Incoming) && !w.setsLine()
}

// OverruledBy reports whether the write manually edits or rolls back a flag that the outcome's tuning sets.
func (w Write) OverruledBy(out *Outcome) bool {
	incoming := LineOf(w.Incoming, out.Record.Container)
	rollback := w.applier == "" && w.manifest == nil && w.bringsOtherRecord()
	takesEffect := incoming.Equal(out.Record.Output) || incoming.Reorders(out.Record.Output)
	if !w.byHand && !rollback || w.Stored == nil || takesEffect {
		return false
	}
	edited, _ := incoming.ChangedFlags(LineOf(w.Stored, out.Record.Container))
	return slices.ContainsFunc(out.Target.Plan.Settings, func(s translate.Setting) bool {
		return s.Subject == translate.SubjectTuning && slices.Contains(edited, s.Flag)
	})
}

// RecordedTuning returns the name of the tuning in the stored record, if any.
func (w Write) RecordedTuning() string {
	if w.Stored != nil {
		if rec, _ := record.Parse(w.Stored.Annotations[record.Annotation]); rec != nil && rec.Tuning != nil {
			return rec.Tuning.Name
		}
	}
	return ""
}

// Repeats reports whether the write has the stored images, and for each container the stored command line or the
// record's base, in any order. It is a cheap way to recognize an installer's resync.
func (w Write) Repeats() bool {
	if w.Installs() {
		return false
	}
	rec, _ := record.Parse(w.Stored.Annotations[record.Annotation])
	return !w.anyContainer(func(next, old corev1.Container) bool {
		line := record.Line{Command: next.Command, Args: next.Args}
		repeats := func(earlier record.Line) bool { return line.Equal(earlier) || line.Reorders(earlier) }
		return !repeats(LineOf(w.Stored, old.Name)) && (rec == nil || !repeats(rec.Base))
	})
}

// Installs reports whether the write creates the Deployment or gives it another image.
func (w Write) Installs() bool {
	return w.anyContainer(func(next, old corev1.Container) bool { return next.Image != old.Image })
}

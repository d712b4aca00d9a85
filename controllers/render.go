package controllers

import (
	"bytes"
	"encoding/json"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/validation"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/record"
	"github.com/capiflags/capiflags/internal/workload"
	"github.com/capiflags/capiflags/providerflags"
)

// renderer decides what a Deployment should be stored as. The webhook acts on
// its verdict, and the controller compares it with the cache.
type renderer struct {
	options providerflags.Options
}

// outcome is what a write should store.
type outcome struct {
	// workload has each container's command line.
	workload providerflags.Workload
	// annotation is the record's text. It is empty when none is needed.
	annotation string

	// record is the render in force, also when it needs no annotation. It and
	// the rest are zero when the Deployment runs no manager.
	record  record.Record
	request providerflags.Request
	plan    providerflags.Plan
	// held is the reason for keeping the stored render in place of plan, if any.
	held string
	// behind says that the held render has other settings than are wanted.
	behind bool
}

// changesLines reports whether storing the outcome would restart d's pods.
func (o outcome) changesLines(d *appsv1.Deployment) bool {
	return !slices.EqualFunc(o.workload.Containers, podOf(d).Containers, func(a providerflags.Container, b corev1.Container) bool {
		return slices.Equal(a.Command, b.Command) && slices.Equal(a.Args, b.Args)
	})
}

func (o outcome) changesRecord(d *appsv1.Deployment) bool {
	return o.annotation != d.Annotations[record.Annotation] || o.annotation == "" && hasRecord(d)
}

func (o outcome) changes(d *appsv1.Deployment) bool { return o.changesLines(d) || o.changesRecord(d) }

func (r renderer) render(w write, in inputs) outcome {
	h := r.recall(w, in)
	out := outcome{workload: workload.Of(w.incoming)}
	lost := restore(out.workload, w, h)
	if in.manager != nil {
		r.translate(&out, w, in, h)
		out.record.Lost = lost
	}
	if out.held = r.hold(out, w, in, h); out.held != "" {
		return keepStored(out, w, h)
	}
	if in.manager != nil {
		setLine(out.workload, out.record.Container, out.record.Output)
		out.annotation = annotate(&out.record, w, in, h)
	}
	return out
}

// restore puts the installer's command line into target. It returns the damage
// that makes that a guess, if any.
func restore(target providerflags.Workload, w write, h history) record.Damage {
	var from *record.Record
	if len(h.records) > 0 {
		name := h.records[0].Container
		var base record.Line
		base, from = record.Recover(lineOf(podOf(w.incoming), name), w.evidence(name), h.records...)
		setLine(target, name, base)
	}
	switch {
	case w.dismisses():
		return ""
	case from != nil:
		return from.Lost
	case !w.untouched():
		return ""
	case h.stored != nil:
		return h.stored.Lost
	default:
		return h.damage
	}
}

// translate fills in the outcome's request, plan and record.
func (r renderer) translate(out *outcome, w write, in inputs, h history) {
	manager := *in.manager
	manager.Workload = out.workload
	manager.Workload.Containers = slices.Clone(out.workload.Containers)
	container := &manager.Workload.Containers[manager.Container]

	rec := record.Record{Format: record.Format, Container: container.Name, Catalog: in.registry.Revision(), Tuning: settings(in, h.stored)}
	if rec.Version = standIn(container.Image, rec.Tuning, w, in, h); rec.Version != "" {
		rec.Image = container.Image
	}
	req := providerflags.Request{Manager: manager, Version: rec.Version, Options: r.options}
	if rec.Tuning != nil {
		req.Tuning = &rec.Tuning.Spec
	}

	rec.Base = record.Line{Command: container.Command, Args: container.Args}
	// The operator ranges over maps, and a new order alone would restart the pods.
	if previous := previousBase(container.Name, w, h); onlyReorders(in.registry, req, rec.Base, previous) {
		rec.Base, container.Command, container.Args = previous, previous.Command, previous.Args
	}
	out.request, out.plan = req, in.registry.Translate(req)
	rec.Output = lineOfPlan(out.plan)
	// So would a flag that passes between the installer and the tuning. With
	// nothing left to change, the installer's order is restored all the same,
	// as it is where the record would not be believed later.
	if w.stored != nil && !rec.Output.Equal(rec.Base) {
		kept := rec
		kept.Output = lineOf(podOf(w.stored), container.Name)
		if onlyReorders(in.registry, req, rec.Output, kept.Output) && r.harmless(&kept, w.incoming, in) {
			rec = kept
		}
	}
	out.record = rec
}

// onlyReorders reports whether two lines differ in their order and not in what
// they mean to the request's release.
func onlyReorders(registry *providerflags.Registry, req providerflags.Request, a, b record.Line) bool {
	if !a.Reorders(b) {
		return false
	}
	containers := slices.Clone(req.Manager.Workload.Containers)
	req.Manager.Workload.Containers = containers
	containers[req.Manager.Container].Command, containers[req.Manager.Container].Args = a.Command, a.Args
	return registry.Equivalent(req, providerflags.Container{Command: b.Command, Args: b.Args})
}

// previousBase returns the installer's command line behind the stored one.
func previousBase(container string, w write, h history) record.Line {
	if w.stored == nil {
		return record.Line{}
	}
	line := lineOf(podOf(w.stored), container)
	if h.stored != nil && h.stored.Container == container {
		line, _ = record.Recover(line, record.Evidence{}, h.stored)
	}
	return line
}

// settings returns what to lay over the installer's arguments, if anything.
func settings(in inputs, stored *record.Record) *record.Tuning {
	var recorded *record.Tuning
	if stored != nil {
		recorded = stored.Tuning
	}
	t := in.tuning
	if in.stale && recorded != nil && (t == nil || t.UID != recorded.UID || t.Generation < recorded.Generation) {
		return recorded
	}
	if t == nil {
		return nil
	}
	if !t.Spec.Paused {
		return &record.Tuning{Name: t.Name, UID: t.UID, Generation: t.Generation, Spec: t.Spec}
	}
	// The record is ahead of the status just after a write, and the status is
	// all there is on a new Deployment.
	var held *record.Tuning
	if applied := t.Status.Applied; applied != nil {
		held = &record.Tuning{Name: t.Name, UID: t.UID, Generation: applied.Generation, Spec: applied.Spec}
	}
	if recorded != nil && recorded.UID == t.UID && recorded.Generation < t.Generation &&
		(held == nil || recorded.Generation > held.Generation) {
		return recorded
	}
	return held
}

// sameSettings reports whether two specs, either of which may be absent, ask for the same.
func sameSettings(a, b *record.Tuning) bool {
	encode := func(t *record.Tuning) []byte {
		var spec v1alpha1.ProviderTuningSpec
		if t != nil {
			spec = t.Spec
		}
		spec.Provider, spec.Target, spec.Paused = "", nil, false
		text, _ := json.Marshal(spec) // It was decoded from JSON.
		return text
	}
	return bytes.Equal(encode(a), encode(b))
}

// standIn returns the version of an image whose tag gives none. In mid-upgrade
// the owner's version is right only for the new image, so a recorded one wins.
func standIn(image string, tuning *record.Tuning, w write, in inputs, h history) string {
	if _, tagged := providerflags.ImageVersion(image); tagged {
		return ""
	}
	for _, rec := range slices.Backward(h.records) {
		if rec.Image == image && rec.Version != "" {
			return rec.Version
		}
	}
	switch {
	case tuning != nil && tuning.Spec.Version != "":
		return ""
	case w.firstVersion != "":
		return w.firstVersion
	case in.ownerVersion != nil:
		return in.ownerVersion()
	}
	return ""
}

// annotate returns the text to store for rec, which is none when it tells nothing.
func annotate(rec *record.Record, w write, in inputs, h history) string {
	stored := h.stored
	if stored != nil && stored.Stub() && rec.Lost != "" {
		return h.text
	}
	if rec.Base.Equal(rec.Output) && rec.Lost == "" {
		rec.Overrules = overruled(rec, stored)
		// When the installer takes over our output, a missing record would
		// look deleted until the status catches up.
		seen := witnessed(in)
		adopted := seen != nil && w.stored != nil && seen.OutputDigest == rec.Output.Digest(w.stored.UID)
		if rec.Overrules == 0 && !adopted {
			return ""
		}
	}
	if stored != nil && h.text != "" && h.damage == "" && stored.SameRender(rec) {
		return h.text
	}
	// An annotation too many would make the API server refuse the installer's
	// write, or the ReplicaSet, which gets a copy and some of its own.
	const headroom = 1024
	room := validation.TotalAnnotationSizeLimitB - headroom
	for key, value := range w.incoming.Annotations {
		if key != record.Annotation {
			room -= len(key) + len(value)
		}
	}
	return rec.Encode(room)
}

// overruled returns the revision of an older catalog that changes arguments
// which rec leaves alone, or 0.
func overruled(rec, stored *record.Record) int {
	switch {
	case stored == nil || stored.Container != rec.Container || !stored.Base.Equal(rec.Base):
		return 0
	case stored.Output.Equal(rec.Output):
		return stored.Overrules
	case stored.Catalog < rec.Catalog && sameSettings(stored.Tuning, rec.Tuning):
		return stored.Catalog
	}
	return 0
}

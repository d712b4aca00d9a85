package controllers

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/record"
	"github.com/capiflags/capiflags/internal/workload"
	"github.com/capiflags/capiflags/providerflags"
)

// history is what can be believed of a Deployment's earlier renders.
//
// Whoever can set an annotation can write a record, and its base becomes the
// provider's arguments. So a record counts only as far as a tuning could have
// brought about the same change.
type history struct {
	// text is the stored annotation, and stored its record if that can be used.
	text   string
	stored *record.Record
	// damage is what is wrong with the stored annotation.
	damage record.Damage
	// records are those to recover the installer's arguments from, all for
	// one container, the incoming one first.
	records []*record.Record
}

func (r renderer) recall(w write, in inputs) history {
	var h history
	if w.stored != nil {
		h = r.recallStored(w.stored, in)
	}
	if text, ok := w.incoming.Annotations[record.Annotation]; ok && text != h.text {
		incoming, damage := record.Parse(text)
		if damage == "" && (w.reinvoked || r.plausible(incoming, w.incoming, in, h.stored)) {
			h.records = append(h.records, incoming)
		}
	}
	if h.stored != nil && (len(h.records) == 0 || h.records[0].Container == h.stored.Container) {
		h.records = append(h.records, h.stored)
	}
	return h
}

func (r renderer) recallStored(d *appsv1.Deployment, in inputs) history {
	var h history
	text, present := d.Annotations[record.Annotation]
	seen := witnessed(in)
	switch {
	case present:
		h.text = text
		h.stored, h.damage = record.Parse(text)
	case seen != nil && seen.OutputDigest == lineOf(podOf(d), containerOf(in.manager)).Digest(d.UID):
		h.damage = record.Deleted
	}
	if h.stored != nil && !vouches(seen, h.stored, d) && !r.harmless(h.stored, d, in) {
		h.stored = nil
		if h.damage == "" {
			h.damage = record.Untrusted
		}
	}
	if h.stored == nil && h.damage != "" && h.damage != record.NewerFormat {
		if h.stored = rebuild(d, in); h.stored != nil {
			h.text, h.damage = "", ""
		}
	}
	return h
}

// witnessed returns what the controller last saw applied, if it changed anything.
func witnessed(in inputs) *v1alpha1.AppliedSettings {
	if in.tuning == nil || in.tuning.Status.Applied == nil || in.tuning.Status.Applied.OutputDigest == "" {
		return nil
	}
	return in.tuning.Status.Applied
}

func vouches(seen *v1alpha1.AppliedSettings, rec *record.Record, d *appsv1.Deployment) bool {
	return seen != nil && seen.BaseDigest == rec.Base.Digest(d.UID) && seen.OutputDigest == rec.Output.Digest(d.UID)
}

// rebuild replaces a damaged record, when the tuning's status identifies the
// installer's arguments among those that the ReplicaSets remember.
func rebuild(d *appsv1.Deployment, in inputs) *record.Record {
	seen, container := witnessed(in), containerOf(in.manager)
	live := lineOf(podOf(d), container)
	if seen == nil || in.pastLines == nil || seen.OutputDigest != live.Digest(d.UID) {
		return nil
	}
	for _, line := range in.pastLines(container) {
		if line.Digest(d.UID) == seen.BaseDigest {
			return &record.Record{Format: record.Format, Container: container, Base: line, Output: live}
		}
	}
	return nil
}

// harmless reports whether going back from the record's output to its base
// changes nothing but flags that a tuning may change.
func (r renderer) harmless(rec *record.Record, d *appsv1.Deployment, in inputs) bool {
	req, ok := r.requestOf(rec, d, in)
	if !ok || rec.Base.Equal(rec.Output) {
		return true // There is nothing to restore.
	}
	// What follows judges by the release, but without the record's settings.
	bare := v1alpha1.ProviderTuningSpec{Provider: req.Manager.Provider}
	if req.Tuning != nil {
		bare.Version = req.Tuning.Version
	}
	req.Tuning = &bare
	// Translation itself renames and drops some protected flags.
	return tunable(in.registry, req, rec.Base, rec.Output) ||
		tunable(in.registry, req, lineOfPlan(in.registry.Translate(req)), rec.Output)
}

// tunable reports whether two lines differ only in flags that the request's tuning may remove.
func tunable(registry *providerflags.Registry, req providerflags.Request, a, b record.Line) bool {
	names, onlyFlags := a.ChangedFlags(b)
	probe := *req.Tuning
	req.Tuning = &probe
	// A list that is too long for a tuning would not be looked at.
	for probe.RemoveFlags = range slices.Chunk(names, 256) {
		if slices.ContainsFunc(registry.Translate(req).Findings, providerflags.Finding.Privileged) {
			return false
		}
	}
	return onlyFlags
}

// plausible vets a record that a request brings along, as a rollback or a
// restored backup does.
func (r renderer) plausible(rec *record.Record, d *appsv1.Deployment, in inputs, stored *record.Record) bool {
	if stored != nil && stored.Container == rec.Container && stored.Base.Equal(rec.Base) {
		return r.harmless(rec, d, in)
	}
	return r.replays(rec, d, in) && !rec.Base.Expands(rec.Output) && r.harmless(rec, d, in)
}

// replays reports whether this registry renders the record's output from its base and tuning.
func (r renderer) replays(rec *record.Record, d *appsv1.Deployment, in inputs) bool {
	req, ok := r.requestOf(rec, d, in)
	if !ok {
		return false
	}
	output := lineOfPlan(in.registry.Translate(req))
	return output.Equal(rec.Output) || onlyReorders(in.registry, req, output, rec.Output)
}

// requestOf returns the request that the record tells of. It reports false
// when d has no such container.
func (r renderer) requestOf(rec *record.Record, d *appsv1.Deployment, in inputs) (providerflags.Request, bool) {
	w := workload.Of(d)
	manager := providerflags.Manager{Provider: w.Label}
	if in.manager != nil {
		manager = *in.manager
	}
	manager.Workload, manager.Container = w, setLine(w, rec.Container, rec.Base)
	req := providerflags.Request{Manager: manager, Version: rec.Version, Options: r.options}
	if rec.Tuning != nil {
		req.Tuning = &rec.Tuning.Spec
	}
	return req, manager.Container >= 0
}

func podOf(d *appsv1.Deployment) *corev1.PodSpec { return &d.Spec.Template.Spec }

func containerOf(m *providerflags.Manager) string {
	if m == nil {
		return ""
	}
	return m.Workload.Containers[m.Container].Name
}

func lineOf(pod *corev1.PodSpec, container string) record.Line {
	c := workload.Container(pod, container)
	return record.Line{Command: c.Command, Args: c.Args}
}

func lineOfPlan(plan providerflags.Plan) record.Line {
	return record.Line{Command: plan.Command, Args: plan.Args}
}

// setLine returns the container's index, or -1 when w has none of that name.
func setLine(w providerflags.Workload, container string, line record.Line) int {
	i := slices.IndexFunc(w.Containers, func(c providerflags.Container) bool { return c.Name == container })
	if i >= 0 {
		w.Containers[i].Command, w.Containers[i].Args = line.Command, line.Args
	}
	return i
}

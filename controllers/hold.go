package controllers

import (
	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/record"
	"github.com/capiflags/capiflags/internal/workload"
	"github.com/capiflags/capiflags/providerflags"
)

// hold returns the reason for keeping the stored render, if there is one: this
// replica knows less than the one that made it, and the installer's arguments
// and the image are still the same.
func (r renderer) hold(out outcome, w write, in inputs, h history) string {
	_, labelled := w.incoming.Labels[providerflags.ProviderLabel]
	if w.stored == nil || !labelled || w.dismisses() {
		return ""
	}
	rec := h.stored
	if rec == nil {
		if h.damage == record.NewerFormat && w.untouched() {
			return v1alpha1.ReasonRecordNewerFormat
		}
		return ""
	}
	base := out.record.Base
	if out.record.Container != rec.Container {
		base, _ = record.Recover(lineOf(podOf(w.incoming), rec.Container), w.evidence(rec.Container), h.records...)
	}
	switch {
	case h.text == "" || !base.Equal(rec.Base) || !lineOf(podOf(w.stored), rec.Container).Equal(rec.Output),
		workload.Container(podOf(w.incoming), rec.Container).Image != workload.Container(podOf(w.stored), rec.Container).Image:
		return ""
	case h.damage == record.NewerFormat:
		return v1alpha1.ReasonRecordNewerFormat
	case out.record.Container == rec.Container && out.record.Output.Equal(rec.Output):
		return ""
	case in.stale:
		return v1alpha1.ReasonReadFailed
	case in.manager != nil && in.tuning == nil && rec.Tuning != nil:
		return "" // Deleting a tuning always works.
	case rec.Catalog > in.registry.Revision() && (in.manager == nil || !r.replays(rec, w.stored, in)):
		return v1alpha1.ReasonCatalogSkew
	}
	return ""
}

func keepStored(out outcome, w write, h history) outcome {
	out.workload, out.annotation = workload.Of(w.incoming), h.text
	if h.stored != nil {
		setLine(out.workload, h.stored.Container, h.stored.Output)
		out.behind = out.held == v1alpha1.ReasonCatalogSkew && out.record.Container != "" &&
			!sameSettings(out.record.Tuning, h.stored.Tuning)
	}
	if h.damage == record.NewerFormat {
		out.record.Lost = h.damage
	}
	return out
}

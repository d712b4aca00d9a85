package render

import (
	appsv1 "k8s.io/api/apps/v1"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/render/record"
	"github.com/capiflags/capiflags/internal/workload"
)

// holdReason returns the reason for keeping the stored render, if any. A render is kept when this replica knows
// less than the replica that made it, and the installer's arguments and the image have not changed.
func (r *renderer) holdReason(out *Outcome) string {
	rec := r.storedRecord
	switch {
	case r.Stored == nil || !IsLabelled(r.Incoming) || r.onlyRemovesRecord():
		return ""
	case r.damage == record.NewerFormat && (rec == nil && !r.setsLine() || rec != nil && r.stillFits(rec, out)):
		return v1alpha1.ReasonRecordNewerFormat
	case rec == nil || !r.stillFits(rec, out):
		return ""
	case out.Record.Container == rec.Container && out.Record.Output.Equal(rec.Output):
		return ""
	case r.Stale:
		return v1alpha1.ReasonReadFailed
	case r.manager != nil && r.tuning == nil && rec.Tuning != nil:
		return "" // Deleting a tuning always works.
	case rec.Catalog > r.Registry.Revision() && (r.manager == nil || !r.reproduces(rec, r.Stored)):
		return v1alpha1.ReasonCatalogSkew
	}
	return ""
}

// stillFits reports whether the stored record is in force, and the write has its base and its image.
func (r *renderer) stillFits(rec *record.Record, out *Outcome) bool {
	base := out.Record.Base
	if out.Record.Container != rec.Container {
		base, _ = r.recoverBase(rec.Container)
	}
	image := func(d *appsv1.Deployment) string {
		return workload.Container(&d.Spec.Template.Spec, rec.Container).Image
	}
	inForce := r.storedText != "" && LineOf(r.Stored, rec.Container).Equal(rec.Output)
	return inForce && base.Equal(rec.Base) && image(r.Incoming) == image(r.Stored)
}

func (r *renderer) keepStored(out *Outcome) {
	out.Workload, out.Annotation = workload.Of(r.Incoming), r.storedText
	if rec := r.storedRecord; rec != nil {
		out.Workload = withLine(out.Workload, rec.Container, rec.Output)
		out.Outdated = out.Held == v1alpha1.ReasonCatalogSkew && r.manager != nil &&
			!SameSettings(out.Record.Tuning, rec.Tuning)
	}
	if r.damage == record.NewerFormat {
		out.Record.Lost = r.damage
	}
}

package render

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/render/record"
	"github.com/capiflags/capiflags/internal/workload"
	"github.com/capiflags/capiflags/providerflags"
)

// Whoever can set an annotation can write a record, and its base becomes the
// provider's arguments. So a record is trusted only as far as a tuning could
// have made the same change.

// maxRemoveFlags is the CRD's limit on spec.removeFlags. A longer list is not judged.
const maxRemoveFlags = 256

// safeToRestore reports whether going back from the record's output to its base
// changes nothing but flags that a tuning may change.
func (r *renderer) safeToRestore(rec *record.Record, d *appsv1.Deployment) bool {
	req, ok := r.requestOf(rec, d)
	if !ok || rec.Base.Equal(rec.Output) {
		return ok
	}
	// The output may have kept an earlier order, which is no change if it means the same.
	output := rec.Output
	if ordered := output.OrderedLike(rec.Base); !ordered.Equal(output) && r.equivalent(req, output, ordered) {
		output = ordered
	}
	// The record's settings are not trusted either, so keep only its version.
	bare := v1alpha1.ProviderTuningSpec{Provider: req.Manager.Provider}
	if req.Tuning != nil {
		bare.Version = req.Tuning.Version
	}
	req.Tuning, req.Defaults = &bare, nil
	// Translation itself renames and drops some protected flags.
	return r.onlyTunablesDiffer(req, rec.Base, output) || r.onlyTunablesDiffer(req, lineOfPlan(r.Registry.Translate(req)), output)
}

// onlyTunablesDiffer reports whether two lines differ only in flags that a tuning may remove.
func (r *renderer) onlyTunablesDiffer(req providerflags.Request, a, b record.Line) bool {
	names, onlyFlags := a.ChangedFlags(b)
	req.Tuning = new(*req.Tuning)
	for req.Tuning.RemoveFlags = range slices.Chunk(names, maxRemoveFlags) {
		if slices.ContainsFunc(r.Registry.Translate(req).Findings, providerflags.Finding.Privileged) {
			return false
		}
	}
	return onlyFlags
}

// plausible checks a record that the write brings along, as a rollback or a restored backup does.
func (r *renderer) plausible(rec *record.Record) bool {
	known := r.storedRecord != nil && r.storedRecord.Container == rec.Container && r.storedRecord.Base.Equal(rec.Base)
	return (known || r.reproduces(rec, r.Incoming) && !rec.Base.Expands(rec.Output)) && r.safeToRestore(rec, r.Incoming)
}

// reproduces reports whether this registry makes the record's output of its base and settings.
func (r *renderer) reproduces(rec *record.Record, d *appsv1.Deployment) bool {
	req, ok := r.requestOf(rec, d)
	if !ok {
		return false
	}
	output := lineOfPlan(r.Registry.Translate(req))
	return output.Equal(rec.Output) || r.equivalent(req, output, rec.Output)
}

// requestOf returns the request that led to a record. It reports false when d has no such container.
func (r *renderer) requestOf(rec *record.Record, d *appsv1.Deployment) (providerflags.Request, bool) {
	w := workload.Of(d)
	req := providerflags.Request{Manager: providerflags.Manager{Provider: w.Label}, Version: rec.Version, Options: r.Policy.Options}
	if r.manager != nil {
		req.Manager = *r.manager
	}
	req.Manager.Workload, req.Manager.Container = withLine(w, rec.Container, rec.Base), containerIndex(w, rec.Container)
	if req.Defaults, req.Explicit = rec.Defaults, rec.Explicit; rec.Tuning != nil {
		req.Tuning = &rec.Tuning.Spec
	}
	return req, req.Manager.Container >= 0
}

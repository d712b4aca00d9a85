package render

import (
	"bytes"
	"encoding/json"

	"k8s.io/apimachinery/pkg/api/validation"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/render/record"
)

// annotationHeadroom is left for the annotations that a ReplicaSet gets beside
// its copy of the Deployment's.
const annotationHeadroom = 1024

// annotation returns the text to store for rec, which is empty when it would say nothing.
func (r *renderer) annotation(rec *record.Record) string {
	stored := r.storedRecord
	if stored != nil && stored.Stub() && rec.Lost != "" {
		return r.storedText
	}
	if rec.Base.Equal(rec.Output) && rec.Lost == "" {
		// If the installer now writes our output itself, keep the annotation until
		// status.applied drops its digests, or we would report RecordDeleted.
		if rec.Overrules = overruledCatalog(rec, stored); rec.Overrules == 0 && !r.isLastApplied(rec.Output) {
			return ""
		}
	}
	if stored != nil && r.storedText != "" && r.damage == "" && stored.SameRender(rec) {
		return r.storedText
	}
	// Annotations past the limit would make the API server refuse the installer's write.
	room := validation.TotalAnnotationSizeLimitB - annotationHeadroom
	for key, value := range r.Incoming.Annotations {
		if key != record.Annotation {
			room -= len(key) + len(value)
		}
	}
	return rec.Encode(room)
}

// overruledCatalog returns the revision of an older catalog that would change
// arguments which rec leaves alone, or 0.
func overruledCatalog(rec, stored *record.Record) int {
	switch {
	case stored == nil || stored.Container != rec.Container || !stored.Base.Equal(rec.Base):
		return 0
	case stored.Output.Equal(rec.Output):
		return stored.Overrules
	case stored.Catalog < rec.Catalog && SameSettings(stored.Tuning, rec.Tuning):
		return stored.Catalog
	}
	return 0
}

// SameSettings reports whether two specs, either of which may be absent, ask for the same.
func SameSettings(a, b *planner.Settings) bool {
	encode := func(s *planner.Settings) []byte {
		var spec v1alpha1.ProviderTuningSpec
		if s != nil {
			spec = s.Spec
		}
		spec.Provider, spec.Target, spec.Paused = "", nil, false
		text, _ := json.Marshal(spec) // It was decoded from JSON.
		return text
	}
	return bytes.Equal(encode(a), encode(b))
}

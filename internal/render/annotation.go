package render

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/api/validation"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/render/record"
	"github.com/capiflags/capiflags/providerflags"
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
		if rec.Overrules = overruledCatalog(rec, stored); rec.Overrules == 0 && rec.Defaults == nil && !r.isLastApplied(rec.Output) {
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

// recordedSettings returns a target's settings as the record and the tuning's
// status repeat them. Of a huge spec that is only what took effect, or neither could be stored.
func recordedSettings(target *planner.Target) *planner.Settings {
	if text, _ := json.Marshal(target.Settings); len(text) <= record.MaxSize/2 {
		return target.Settings
	}
	unused := func(field, key string) bool {
		source := providerflags.Field(field, key)
		return !slices.ContainsFunc(target.Plan.Settings, func(s providerflags.Setting) bool { return s.Source == source })
	}
	settings := *target.Settings
	settings.Spec = *settings.Spec.DeepCopy()
	maps.DeleteFunc(settings.Spec.Flags, func(key string, _ v1alpha1.FlagValue) bool { return unused("spec.flags", key) })
	maps.DeleteFunc(settings.Spec.FeatureGates, func(key string, _ bool) bool { return unused("spec.featureGates", key) })
	maps.DeleteFunc(settings.Spec.Concurrency, func(key string, _ int32) bool { return unused("spec.concurrency", key) })
	return &settings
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

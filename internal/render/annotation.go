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
	"github.com/capiflags/capiflags/internal/translate"
)

// annotationHeadroom is left free for the annotations that a ReplicaSet adds to its copy of the Deployment's.
const annotationHeadroom = 1024

// annotation returns the text to store for rec, or "" if no record is needed.
func (r *renderer) annotation(rec *record.Record) string {
	// Annotations past the limit would make the API server refuse the installer's write.
	room := validation.TotalAnnotationSizeLimitB - annotationHeadroom
	for key, value := range r.Incoming.Annotations {
		if key != record.Annotation {
			room -= len(key) + len(value)
		}
	}
	stored, storedFits := r.storedRecord, len(r.storedText) <= room
	if stored != nil && storedFits && stored.Stub() && rec.Lost != "" {
		return r.storedText
	}
	if rec.Base.Equal(rec.Output) && rec.Lost == "" {
		// If the installer now writes our output itself, keep the annotation until status.applied drops its
		// digests. Otherwise the controller would report RecordDeleted.
		rec.Overrules = overruledCatalog(rec, stored)
		if rec.Overrules == 0 && rec.Defaults == nil && !r.isLastApplied(rec.Output) {
			return ""
		}
	}
	if stored != nil && storedFits && r.storedText != "" && r.damage == "" && stored.SameRender(rec) {
		return r.storedText
	}
	return rec.Encode(room)
}

// recordedSettings returns a target's settings for the record and the tuning's status. A spec that is too large to
// store there is reduced to the settings that took effect.
func recordedSettings(target *planner.Target) *planner.Settings {
	if text, _ := json.Marshal(target.Settings); len(text) <= record.MaxSize/2 {
		return target.Settings
	}
	settings := *target.Settings
	settings.Spec = *settings.Spec.DeepCopy()
	dropUnused(settings.Spec.Flags, "spec.flags", target.Plan.Settings)
	dropUnused(settings.Spec.FeatureGates, "spec.featureGates", target.Plan.Settings)
	dropUnused(settings.Spec.Concurrency, "spec.concurrency", target.Plan.Settings)
	return &settings
}

func dropUnused[V any](entries map[string]V, field string, used []translate.Setting) {
	maps.DeleteFunc(entries, func(key string, _ V) bool {
		source := translate.Field(field, key)
		return !slices.ContainsFunc(used, func(s translate.Setting) bool { return s.Source == source })
	})
}

// overruledCatalog returns the revision of an older catalog that would change the arguments which rec leaves
// unchanged, or 0.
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

// SameSettings reports whether two specs have the same settings. Either may be nil.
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

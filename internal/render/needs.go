package render

import (
	"slices"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/planner"
)

// Needs says which optional fields of an [Input] a write depends on. Each field costs a request to the API server,
// and most writes need none.
type Needs struct {
	OwnerVersion, Owner bool
	// PastLinesOf is the container whose past command lines are needed, if any.
	PastLinesOf string
}

// NeedsOf returns what the caller should add to the input before it calls [Render].
func NeedsOf(w Write, in Input) (needs Needs) {
	r := newRenderer(w, in)
	if r.manager == nil {
		return needs
	}
	if r.canRebuild {
		needs.PastLinesOf = r.container()
	}
	if _, owner := operator.OwnerOf(w.Incoming); owner != "" {
		_, needs.OwnerVersion = r.fallbackVersion()
		needs.Owner = r.getsDefaults()
	}
	return needs
}

func (r *renderer) getsDefaults() bool {
	if !r.TakeDefaults {
		return r.storedRecord != nil && r.storedRecord.Defaults != nil
	}
	return slices.ContainsFunc(r.Defaults, func(t v1alpha1.DefaultTuning) bool {
		return planner.Selects(&t, r.manager.Provider, r.manager.Workload.Label)
	})
}

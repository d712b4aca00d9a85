package syncer

import (
	"slices"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/render"
	"github.com/capiflags/capiflags/internal/translate"
)

// deploymentState is what the sync controller remembers about one Deployment. Losing it costs at most one early
// rollout and a repeated Event.
type deploymentState struct {
	uid     types.UID
	patches patchState
	rollout rolloutWatch
	// attempted identifies the render that the last failed patch should have produced.
	attempted string
	// untunedAt is when the Deployment was first seen to have lost its tuning.
	untunedAt time.Time
	cacheWait time.Duration

	// written is the tuning after the last status write. The cache may still be behind it.
	written *v1alpha1.ProviderTuning
	// unwritten is a status.applied that could not be stored, and unwrittenFor identifies its tuning.
	unwritten    *v1alpha1.AppliedSettings
	unwrittenFor types.UID

	// confidence and events are what the metrics and the Events last reported.
	confidence translate.Confidence
	events     []event
}

// catchUp replaces a cached tuning that is older than the last status write.
func (s *deploymentState) catchUp(tunings []v1alpha1.ProviderTuning) {
	for i, t := range tunings {
		if s.written == nil || t.UID != s.written.UID {
			continue
		}
		order, err := resourceversion.CompareResourceVersion(t.ResourceVersion, s.written.ResourceVersion)
		if err == nil && order < 0 {
			tunings[i] = *s.written
			return
		}
	}
	s.written = nil
}

// withUnwritten returns the input as it would be if the last status write had succeeded.
func (s *deploymentState) withUnwritten(in planner.Input) render.Input {
	in.Tunings = slices.Clone(in.Tunings)
	for i := range in.Tunings {
		if t := &in.Tunings[i]; s.unwritten != nil && t.UID == s.unwrittenFor {
			t.Status.Applied = s.unwritten
		}
	}
	return render.Input{Input: in}
}

// deploymentStates maps a client.ObjectKey to its *deploymentState. A state needs no lock, because only one worker at
// a time handles a key.
type deploymentStates struct{ byKey sync.Map }

func (m *deploymentStates) get(d *appsv1.Deployment) *deploymentState {
	key := client.ObjectKeyFromObject(d)
	if s, ok := m.byKey.Load(key); ok && s.(*deploymentState).uid == d.UID {
		return s.(*deploymentState)
	}
	m.forget(key)
	s := &deploymentState{uid: d.UID}
	m.byKey.Store(key, s)
	return s
}

func (m *deploymentStates) forget(key client.ObjectKey) {
	if s, ok := m.byKey.LoadAndDelete(key); ok {
		s.(*deploymentState).setGauges(key, "", "")
	}
}

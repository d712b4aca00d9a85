package deployment

import (
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/providerflags"
)

// state is what the reconciler remembers of one Deployment. Losing it costs at
// most one early rollout and a repeated Event.
type state struct {
	uid types.UID
	// generation is that of our last patch, and tuning the reply to our last
	// status write. The cache may not have either yet.
	generation int64
	tuning     *v1alpha1.ProviderTuning
	// unwritten is a status.applied that could not be stored yet, and unwrittenFor its tuning.
	unwritten    *v1alpha1.AppliedSettings
	unwrittenFor types.UID

	// rolledAt is when a patch of ours last changed the pods.
	rolledAt time.Time
	// untunedAt is when the Deployment was first seen to have lost its tuning.
	untunedAt time.Time
	// failedRender identifies the render that the last patch failed to bring
	// about. Another patch for the same one waits until retryAt.
	failedRender string
	retryAt      time.Time
	obstacle     *metav1.Condition

	rollout    RolloutWatch
	confidence providerflags.Confidence
	// events holds the note of the last Event for each reason.
	events map[string]string
}

// catchUp replaces a cached tuning that is older than the reply to our last status write.
func (s *state) catchUp(tunings []v1alpha1.ProviderTuning) {
	for i := range tunings {
		if s.tuning == nil || tunings[i].UID != s.tuning.UID {
			continue
		}
		if order, err := resourceversion.CompareResourceVersion(tunings[i].ResourceVersion, s.tuning.ResourceVersion); err == nil && order < 0 {
			tunings[i] = *s.tuning
			return
		}
	}
	s.tuning = nil
}

// stateOf needs no lock on its result, as a Deployment has one worker at a time.
func (r *Reconciler) stateOf(d *appsv1.Deployment) *state {
	key := client.ObjectKeyFromObject(d)
	r.mu.Lock()
	s := r.states[key]
	r.mu.Unlock()
	if s != nil && s.uid == d.UID {
		return s
	}
	r.forget(key)
	r.mu.Lock()
	defer r.mu.Unlock()
	r.states[key] = &state{uid: d.UID}
	return r.states[key]
}

func (r *Reconciler) forget(key client.ObjectKey) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if s := r.states[key]; s != nil {
		s.countConfidence("")
		rolloutFailed.DeleteLabelValues(key.Namespace, key.Name)
		r.patchBackoff.Forget(s.uid)
		r.cacheBackoff.Forget(s.uid)
		delete(r.states, key)
	}
}

package syncer

import (
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capiflags/capiflags/api/v1alpha1"
)

// blockingReasons are the reasons of Ready that no retry fixes, but that a change to another object may. A commit's
// objects arrive one by one, so even a correct commit passes through them.
var blockingReasons = []string{
	v1alpha1.ReasonInvalidSettings, v1alpha1.ReasonUnknownRelease, v1alpha1.ReasonConflict,
	v1alpha1.ReasonAmbiguousTarget, v1alpha1.ReasonRolloutFailed, v1alpha1.ReasonRenderOverruled,
}

// stallTimer decides between Reconciling and Stalled. Flux takes Stalled as final, so a blocked tuning is Reconciling
// for the duration wait. The wait starts at the lastTransitionTime of Reconciling, so it survives a restart.
type stallTimer struct {
	now  time.Time
	wait time.Duration
	// learning is true while a probe may yet make the release known. The probe has a timeout of its own.
	learning bool
}

func (s *Syncer) stallTimer() stallTimer { return stallTimer{now: time.Now(), wait: s.StallAfter} }

// mark adds Reconciling or Stalled to the next conditions, if Ready calls for either. It returns how long until
// Reconciling turns into Stalled, or 0 if time alone changes nothing.
func (t stallTimer) mark(stored []metav1.Condition, next *[]metav1.Condition) (left time.Duration) {
	ready := *meta.FindStatusCondition(*next, v1alpha1.ConditionReady)
	c, since := isReconciling(ready.Reason, ready.Message), t.now
	switch {
	case ready.Status == metav1.ConditionTrue,
		ready.Reason == v1alpha1.ReasonPaused, ready.Reason == v1alpha1.ReasonScaledToZero:
		return 0
	case ready.Reason == v1alpha1.ReasonNamespaceExcluded: // No other object can fix this.
		c = isStalled(ready.Reason, ready.Message)
	case slices.Contains(blockingReasons, ready.Reason):
		since = t.blockedSince(stored, ready.ObservedGeneration)
		left = max(since.Add(t.wait).Sub(t.now), 0)
		if left > 0 || t.learning && ready.Reason == v1alpha1.ReasonUnknownRelease {
			c = isReconciling(ready.Reason,
				fmt.Sprintf("waiting up to %s for a change that resolves this: %s", t.wait, ready.Message))
		} else {
			c, since = isStalled(ready.Reason, ready.Message), t.now
		}
	}
	// Keep the stored time, unless this is the start of a wait.
	if old := meta.FindStatusCondition(stored, c.Type); old != nil && left == 0 {
		since = old.LastTransitionTime.Time
	}
	c.ObservedGeneration, c.LastTransitionTime = ready.ObservedGeneration, metav1.NewTime(since)
	*next = append(*next, c)
	return left
}

// storedOverruled returns the stored condition of a type, if it reports RenderOverruled for this generation.
//
// Only failed patches show that reason, so a new leader must repeat it until its own patches are answered. Otherwise
// the wait for Stalled would begin again. A manager that has just started may not get webhook calls yet, so
// WebhookUnreachable is no answer.
func storedOverruled(stored []metav1.Condition, kind string, generation int64) *metav1.Condition {
	c := meta.FindStatusCondition(stored, kind)
	if c == nil || c.Reason != v1alpha1.ReasonRenderOverruled || c.ObservedGeneration != generation {
		return nil
	}
	return c
}

// blockedSince returns when the wait began. A new spec starts a new wait, and so does any progress in between.
func (t stallTimer) blockedSince(stored []metav1.Condition, generation int64) time.Time {
	for _, c := range stored {
		switch {
		case c.ObservedGeneration != generation || !slices.Contains(blockingReasons, c.Reason):
		case c.Type == v1alpha1.ConditionReconciling:
			return c.LastTransitionTime.Time
		case c.Type == v1alpha1.ConditionStalled:
			return t.now.Add(-t.wait)
		}
	}
	return t.now
}

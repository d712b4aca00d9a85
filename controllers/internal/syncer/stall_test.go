package syncer

import (
	"cmp"
	"reflect"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capiflags/capiflags/api/v1alpha1"
)

// Each step gets a new timer and only the stored conditions, as it would after a restart.
func TestStalledComesOnlyAfterTheWait(t *testing.T) {
	const (
		wait                 = 100
		reconciling, stalled = v1alpha1.ConditionReconciling, v1alpha1.ConditionStalled
		invalid, unknown     = v1alpha1.ReasonInvalidSettings, v1alpha1.ReasonUnknownRelease
		rolling, failed      = v1alpha1.ReasonRollingOut, v1alpha1.ReasonRolloutFailed
	)
	seconds := func(n int) time.Duration { return time.Duration(n) * time.Second }
	// Times are in seconds.
	type step struct {
		at, left     int
		reason, want string
		generation   int64
		learning     bool
	}
	for name, steps := range map[string][]step{
		"a version bump with a new flag": {
			{at: 0, reason: invalid, want: reconciling, left: wait},
			{at: 20, reason: v1alpha1.ReasonNoDeployment, want: reconciling},
			{at: 500, reason: rolling, want: reconciling},
			{at: 600, reason: v1alpha1.ReasonReady},
		},
		"a renamed tuning": {
			{at: 0, reason: v1alpha1.ReasonConflict, want: reconciling, left: wait},
			{at: 1, reason: v1alpha1.ReasonReady},
		},
		"a flag that never arrives": {
			{at: 0, reason: invalid, want: reconciling, left: wait},
			{at: 99, reason: invalid, want: reconciling, left: 1},
			{at: 100, reason: invalid, want: stalled},
			{at: 900, reason: invalid, want: stalled},
		},
		"an edit starts a new wait": {
			{at: 0, reason: invalid, want: reconciling, left: wait},
			{at: 90, reason: invalid, generation: 2, want: reconciling, left: wait},
			{at: 190, reason: invalid, generation: 2, want: stalled},
			{at: 200, reason: invalid, generation: 3, want: reconciling, left: wait},
		},
		"a slow rollout does not use up the wait": {
			{at: 0, reason: rolling, want: reconciling},
			{at: 500, reason: failed, want: reconciling, left: wait},
			{at: 600, reason: failed, want: stalled},
			{at: 700, reason: rolling, want: reconciling},
		},
		"another problem does not extend the wait": {
			{at: 0, reason: invalid, want: reconciling, left: wait},
			{at: 60, reason: failed, want: reconciling, left: 40},
			{at: 100, reason: invalid, want: stalled},
			{at: 110, reason: failed, want: stalled},
		},
		"a probe holds Stalled back only while it runs": {
			{at: 0, reason: unknown, learning: true, want: reconciling, left: wait},
			{at: 150, reason: unknown, learning: true, want: reconciling},
			{at: 160, reason: unknown, want: stalled},
			{at: 170, reason: unknown, learning: true, want: reconciling},
			{at: 180, reason: unknown, want: stalled},
		},
		"the manager's namespace": {{reason: v1alpha1.ReasonNamespaceExcluded, want: stalled}},
		"a paused edit":           {{reason: v1alpha1.ReasonPaused}},
		"no replicas":             {{reason: v1alpha1.ReasonScaledToZero}},
	} {
		t.Run(name, func(t *testing.T) {
			var stored []metav1.Condition
			for _, s := range steps {
				ready := notReady(s.reason, "because")
				if s.reason == v1alpha1.ReasonReady {
					ready.Status = metav1.ConditionTrue
				}
				reconcile := func(at time.Duration) ([]metav1.Condition, time.Duration) {
					timer := stallTimer{now: time.Unix(1e9, 0).Add(at), wait: wait * time.Second, learning: s.learning}
					next := mergeConditions(stored, cmp.Or(s.generation, 1), ready)
					left := timer.mark(stored, &next)
					return next, left
				}
				var left time.Duration
				stored, left = reconcile(seconds(s.at))
				got := ""
				for _, c := range stored[1:] {
					got += c.Type
				}
				if got != s.want || left != seconds(s.left) {
					t.Fatalf("at %d: got %q with %s left, want %q with %ds", s.at, got, left, s.want, s.left)
				}
				if again, _ := reconcile(seconds(s.at) + time.Millisecond); !reflect.DeepEqual(again, stored) {
					t.Fatalf("at %d: nothing happened, but %+v became %+v", s.at, stored, again)
				}
			}
		})
	}
}

package bench

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/test/framework"
)

// BenchmarkClusterDefaults measures the manager's CPU time, including
// its webhook's, for one edit of a DefaultTuning that restarts every provider.
func BenchmarkClusterDefaults(b *testing.B) {
	for _, size := range []int{12, 24, 100} {
		b.Run(fmt.Sprintf("providers=%d", size), func(b *testing.B) {
			f := newFleet(b, size, vSphere)
			m := f.start(b, slices.Concat(unthrottled, []string{"--write-interval=0s"})...)
			f.converge(b)
			f.rollOutDefaults(b, 20*time.Minute)
			awaitLull(b, m)

			before := managerMetric(b, m, cpuSeconds)
			f.rollOutDefaults(b, 30*time.Minute)
			awaitLull(b, m)
			cpu := managerMetric(b, m, cpuSeconds) - before
			reportFigures(b, map[string]float64{"cpu-s": cpu, "cpu-ms/provider": 1000 * cpu / float64(size)})
		})
	}
}

// rollOutDefaults gives every provider a sync period, and waits until they all have it.
func (f *fleet) rollOutDefaults(b *testing.B, period time.Duration) {
	t := &v1alpha1.DefaultTuning{ObjectMeta: metav1.ObjectMeta{Name: "all"}}
	t.Spec.SyncPeriod = &metav1.Duration{Duration: period}
	succeed(b, f.Apply(b.Context(), t, "kubectl"))
	succeed(b, framework.Poll(b.Context(), 5*time.Minute, func() error {
		succeed(b, f.Client.Get(b.Context(), client.ObjectKeyFromObject(t), t))
		ready := meta.IsStatusConditionTrue(t.Status.Conditions, v1alpha1.ConditionReady)
		if !ready || t.Status.ObservedGeneration != t.Generation {
			return fmt.Errorf("the defaults are not rolled out: %+v", t.Status.Conditions)
		}
		return nil
	}))
}

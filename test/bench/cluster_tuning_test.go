package bench

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capiflags/capiflags/test/framework"
)

// BenchmarkClusterWorkers has the manager repair 100 Deployments that their
// installer wrote while it was down.
func BenchmarkClusterWorkers(b *testing.B) {
	f := newFleet(b, 100, vSphere)
	f.settle(b)
	b.Run("defaults", func(b *testing.B) { f.repair(b) })
	for _, delay := range []time.Duration{0, 10 * time.Millisecond} {
		for _, workers := range []int{1, 4, 16} {
			b.Run(fmt.Sprintf("delay=%s/workers=%d", delay, workers), func(b *testing.B) {
				f.ManagerLink.Delay(delay)
				flag := fmt.Sprintf("--max-concurrent-reconciles=%d", workers)
				f.repair(b, slices.Concat(unthrottled, []string{flag})...)
			})
		}
	}
}

func (f *fleet) repair(b *testing.B, flags ...string) {
	inParallel(b, f.size, func(i int) error {
		return f.Apply(b.Context(), vSphere(i), framework.OperatorFieldManager, client.ForceOwnership)
	})
	// The informer must show the installer's arguments before their repair is awaited.
	framework.Eventually(b, func() error {
		for i := range f.size {
			if !slices.Equal(f.lastSeen(i).deployment.Spec.Template.Spec.Containers[0].Args, framework.VSphereArgs()) {
				return fmt.Errorf("%s is still tuned", f.key(i))
			}
		}
		return nil
	})
	start := time.Now()
	f.start(b, flags...)
	last := f.converge(b)
	first := slices.MinFunc(f.requests(b, start).Writes(), func(a, b framework.Request) int {
		return a.Received.Compare(b.Received)
	})
	reportFigures(b, map[string]float64{"repair-s": last.Sub(first.Received).Seconds()})
}

// BenchmarkClusterWriteInterval makes twenty edits, 200 ms apart, to one tuning.
func BenchmarkClusterWriteInterval(b *testing.B) {
	f := newFleet(b, 1, vSphere)
	f.settle(b)

	workers := firstWorkers
	for _, interval := range []string{"0s", "1s", "5s", "10s"} {
		b.Run("interval="+interval, func(b *testing.B) {
			awaitReconciles(b, f.start(b, "--write-interval="+interval), 1)
			before := f.lastSeen(0).deployment.Generation
			pace := time.NewTicker(200 * time.Millisecond)
			defer pace.Stop()
			var lastEdit time.Time
			for range 20 {
				<-pace.C
				workers, lastEdit = workers+1, time.Now()
				f.setWorkers(b, 0, workers)
			}
			stored := f.awaitWorkers(b, 0, workers)
			reportFigures(b, map[string]float64{
				"rollouts":         float64(f.lastSeen(0).deployment.Generation - before),
				"last-edit-wait-s": stored.Sub(lastEdit).Seconds(),
			})
		})
	}
}

// BenchmarkClusterSyncPeriod watches 100 tuned Deployments at rest.
func BenchmarkClusterSyncPeriod(b *testing.B) {
	const window = 15 * time.Second
	f := newFleet(b, 100, vSphere)
	f.settle(b)

	for _, period := range []string{"1s", "5s", "10m"} {
		b.Run("period="+period, func(b *testing.B) {
			m := f.start(b, "--sync-period="+period)
			awaitReconciles(b, m, f.size)
			awaitLull(b, m)
			start, cpu, done := time.Now(), managerMetric(b, m, cpuSeconds), managerMetric(b, m, reconciles)
			time.Sleep(window)
			minutes, requests := time.Since(start).Minutes(), f.requests(b, start)
			reportFigures(b, map[string]float64{
				"reconciles/min": (managerMetric(b, m, reconciles) - done) / minutes,
				"cpu-s/min":      (managerMetric(b, m, cpuSeconds) - cpu) / minutes,
				"requests":       float64(len(requests)),
				"writes":         float64(len(requests.Writes())),
			})
		})
	}
}

// awaitLull waits for the reconciles that follow a start to finish.
func awaitLull(b *testing.B, m *framework.Manager) {
	var count float64
	var since time.Time
	framework.Eventually(b, func() error {
		if now := managerMetric(b, m, reconciles); now != count {
			count, since = now, time.Now()
		}
		if time.Since(since) < 400*time.Millisecond {
			return fmt.Errorf("still reconciling, after %v", count)
		}
		return nil
	})
}

package bench

import (
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/test/framework"
)

// unthrottled keeps the manager's own rate limit from dominating the measurement.
var unthrottled = []string{"--kube-api-qps=5000", "--kube-api-burst=5000"}

// tenProviders returns the newest releases of ten different providers that have workers to set.
func tenProviders(b *testing.B) func(int) *appsv1.Deployment {
	registry := translate.Builtin()
	var releases []v1alpha1.ProviderFlagSetSpec
	for _, provider := range registry.Providers() {
		versions := registry.Versions(provider)
		if len(versions) == 0 || provider == framework.ManagerName {
			continue
		}
		release, err := registry.Release(provider, versions[len(versions)-1])
		succeed(b, err)
		spec := release.FlagSet()
		setsWorkers := func(f v1alpha1.Flag) bool { return f.Role == v1alpha1.RoleReconciler && !f.Ineffective }
		if slices.ContainsFunc(spec.Flags, setsWorkers) {
			releases = append(releases, spec)
		}
	}
	if len(releases) < 10 {
		b.Fatalf("the catalog has only %d providers with workers", len(releases))
	}
	return func(i int) *appsv1.Deployment {
		r := releases[i*len(releases)/10]
		names := registry.Names(r.Provider)
		d := framework.Deployment(fleetNamespace(i), names.Deployments[0], r.Provider, "example.com/manager:"+r.Version)
		d.Spec.Template.Spec.Containers[0].Name = names.Containers[0]
		return d
	}
}

// BenchmarkClusterEdit times a tuning's edit from its request to the watch
// event of the changed Deployment, with ten providers.
func BenchmarkClusterEdit(b *testing.B) {
	const edits = 100
	f := newFleet(b, 10, tenProviders(b))
	// Each edit stands for a first change, which the write interval does not delay.
	m := f.start(b, slices.Concat(unthrottled, []string{"--leader-elect", "--write-interval=0s"})...)
	f.converge(b)
	settled := residentMiB(b, m)

	began := time.Now()
	var samples []time.Duration
	for edit := range edits {
		i, workers, start := edit%f.size, firstWorkers+1+edit, time.Now()
		f.setWorkers(b, i, workers)
		samples = append(samples, f.awaitWorkers(b, i, workers).Sub(start))
		f.awaitReady(b, i)
	}
	requests := f.requests(b, began)
	reportFigures(b, map[string]float64{
		"p50-ms":                 percentileMs(samples, 50),
		"p99-ms":                 percentileMs(samples, 99),
		"requests/edit":          float64(len(requests)) / edits,
		"writes/edit":            float64(len(requests.Writes())) / edits,
		"deployment-writes/edit": float64(len(requests.Writes().On("deployments"))) / edits,
		"MiB-settled":            settled,
		"MiB-after-edits":        residentMiB(b, m),
	})
}

// BenchmarkClusterScale starts the manager on a fleet that is all untuned, and
// then leaves it idle through full syncs.
func BenchmarkClusterScale(b *testing.B) {
	for _, size := range []int{100, 1000} {
		b.Run(fmt.Sprintf("namespace-each/deployments=%d", size), func(b *testing.B) {
			newFleet(b, size, vSphere).scale(b)
		})
		b.Run(fmt.Sprintf("one-namespace/deployments=%d", size), func(b *testing.B) {
			newFleet(b, size, crowdedVSphere).scale(b)
		})
	}
}

func (f *fleet) scale(b *testing.B) {
	_, err := framework.Build(b.Context(), framework.ManagerName)
	succeed(b, err)

	start := time.Now()
	m := f.start(b, unthrottled...)
	figures := map[string]float64{"converge-s": f.converge(b).Sub(start).Seconds()}
	requests := f.requests(b, start)
	figures["requests"] = float64(len(requests))
	figures["writes"] = float64(len(requests.Writes()))
	figures["MiB-traffic"] = float64(f.traffic()) / (1 << 20)
	figures["MiB-resident"] = residentMiB(b, m)
	figures["cpu-s"] = managerMetric(b, m, cpuSeconds)

	succeed(b, m.Stop())
	start = time.Now()
	m = f.start(b, slices.Concat(unthrottled, []string{"--sync-period=2s"})...)
	awaitReconciles(b, m, 4*f.size)
	figures["writes-at-rest"] = float64(len(f.requests(b, start).Writes()))
	reportFigures(b, figures)
}

const (
	cpuSeconds = "process_cpu_seconds_total"
	reconciles = "controller_runtime_reconcile_total"
)

func awaitReconciles(b *testing.B, m *framework.Manager, count int) {
	framework.Eventually(b, func() error {
		if done := managerMetric(b, m, reconciles); done < float64(count) {
			return fmt.Errorf("%v reconciles of %d", done, count)
		}
		return nil
	})
}

// BenchmarkClusterUnrelated compares the manager before 10,000 unlabelled
// Deployments exist, after they are created, and after a restart.
func BenchmarkClusterUnrelated(b *testing.B) {
	f := newFleet(b, 10, vSphere)
	m := f.start(b)
	f.converge(b)
	restart := func() (mib, kib float64) {
		before := f.traffic()
		succeed(b, m.Restart(b.Context()))
		awaitReconciles(b, m, f.size)
		return residentMiB(b, m), float64(f.traffic()-before) / (1 << 10)
	}
	figures := map[string]float64{}
	figures["MiB-before"], figures["KiB-start-before"] = restart()

	inParallel(b, 10_000, func(i int) error {
		d := vSphere(i % f.size)
		d.Name, d.Labels = "unrelated-"+strconv.Itoa(i), nil
		return f.Client.Create(b.Context(), d)
	})
	figures["MiB-among"] = residentMiB(b, m)
	figures["MiB-restarted"], figures["KiB-start-among"] = restart()
	reportFigures(b, figures)
}

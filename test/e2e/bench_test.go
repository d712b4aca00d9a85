package e2e

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strconv"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/test/e2e/node"
)

// BenchmarkEditToDeployment changes one flag of core by a tuning and another by
// the operator's resource, alternately. It times each edit until the Deployment is
// stored with the new value, and lets the rollout end before the next.
func BenchmarkEditToDeployment(b *testing.B) {
	coreByOperator(b, newCore)
	apply(b, coreTuning("concurrency: {Machine: 100}"))
	tuning := &v1alpha1.ProviderTuning{ObjectMeta: metav1.ObjectMeta{Namespace: coreKey.Namespace, Name: "core"}}
	resource := stored(b, coreProvider(newCore, ""))

	var byTuning, byOperator []time.Duration
	workers := 100
	for b.Loop() {
		for range 11 {
			workers++
			byTuning = append(byTuning, timeEdit(b, tuning,
				`{"spec": {"concurrency": {"Machine": %d}}}`, "--machine-concurrency=%d", workers))
			byOperator = append(byOperator, timeEdit(b, resource,
				`{"spec": {"manager": {"additionalArgs": {"--cluster-concurrency": "%d"}}}}`,
				"--cluster-concurrency=%d", workers))
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(medianMilliseconds(byTuning), "tuning-ms")
	b.ReportMetric(medianMilliseconds(byOperator), "operator-ms")
	b.ReportMetric(medianMilliseconds(byOperator)/medianMilliseconds(byTuning), "times-as-fast")
	b.ReportMetric(residentMiB(b, managerKey), "manager-MiB")
	b.ReportMetric(residentMiB(b, operatorKey), "operator-MiB")
}

func timeEdit(b *testing.B, object client.Object, patchFormat, argFormat string, value int) time.Duration {
	b.Helper()
	stored := withArg(fmt.Sprintf(argFormat, value))
	watcher := watchFromNow(b, coreKey.Namespace, &appsv1.DeploymentList{})
	defer watcher.Stop()

	start := time.Now()
	patch := client.RawPatch(types.MergePatchType, fmt.Appendf(nil, patchFormat, value))
	must(b, cluster.Client.Patch(b.Context(), object, patch))
	for event := range watcher.ResultChan() {
		if d, ok := event.Object.(*appsv1.Deployment); ok && stored(d.Spec.Template.Spec.Containers[0]) == nil {
			elapsed := time.Since(start)
			awaitOperator(b)
			awaitCore(b, stored)
			awaitTuningReady(b)
			return elapsed
		}
	}
	b.Fatal("the watch ended before the Deployment changed")
	return 0
}

func medianMilliseconds(times []time.Duration) float64 {
	return slices.Sorted(slices.Values(times))[len(times)/2].Seconds() * 1000
}

var residentKiB = regexp.MustCompile(`VmRSS:\s*(\d+) kB`)

// residentMiB returns the memory of a Deployment's largest replica.
func residentMiB(b *testing.B, key client.ObjectKey) (largest float64) {
	b.Helper()
	pods, err := rolledOut(b.Context(), key)
	must(b, err)
	for _, pod := range pods {
		pid, err := node.PID(&pod)
		must(b, err)
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
		must(b, err)
		kib, err := strconv.ParseFloat(string(residentKiB.FindSubmatch(status)[1]), 64)
		must(b, err)
		largest = max(largest, kib/1024)
	}
	return largest
}

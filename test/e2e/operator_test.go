package e2e

import "testing"

func TestTuningReachesTheRealProvider(t *testing.T) {
	coreByOperator(t, newCore)
	apply(t, coreTuning("maxConcurrentReconciles: 17"))
	pod := awaitCore(t, withArg("--machine-concurrency=17"))
	lead(t, pod)
	awaitMetric(t, pod, `controller_runtime_max_concurrent_reconciles{controller="machine"} 17`)
}

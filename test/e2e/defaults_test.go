package e2e

import "testing"

func TestDefaultTuningReachesTheRealProvider(t *testing.T) {
	coreByClusterctl(t, newCore)
	created := watchCorePods(t)

	// The count is above core's own default, below which a DefaultTuning does not go.
	apply(t, `
apiVersion: capiflags.io/v1alpha1
kind: DefaultTuning
metadata: {name: all}
spec: {maxConcurrentReconciles: 120, syncPeriod: 15m}
`)
	awaitWorkers(t, 120)
	awaitCore(t, withArg("--sync-period=15m"))
	kubectl(t, "", "wait", "defaulttuning/all", "--for=condition=Ready", "--timeout=5m")
	if pods := created(); len(pods) != 1 {
		t.Errorf("the DefaultTuning created %d pods, want 1", len(pods))
	}

	kubectl(t, "", "delete", "defaulttuning/all")
	awaitCore(t, withStockArgs)
}

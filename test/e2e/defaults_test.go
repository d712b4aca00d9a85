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

// This is the first step of the uninstall in docs/install.md.
func TestMovingDefaultsIntoTheOperatorsResourceRestartsNothing(t *testing.T) {
	coreByOperator(t, newCore)
	input := translated(newCore, 130) + `---
apiVersion: capiflags.io/v1alpha1
kind: DefaultTuning
metadata: {name: all}
spec: {syncPeriod: 15m, featureGates: {ClusterTopology: true}}
`
	apply(t, input)
	awaitOperator(t)
	awaitCore(t, withArg("--sync-period=15m"), withArg("--machine-concurrency=130"))
	created := watchCorePods(t)

	expanded, code := capiflags(t, input, "expand", "--ordered", "-")
	if code != 0 {
		t.Fatalf("expand exits %d: %s", code, expanded.Stderr)
	}
	apply(t, expanded.Stdout)
	awaitOperator(t)
	awaitCore(t)
	for _, pod := range created() {
		t.Errorf("a pod was created with %q", pod.Spec.Containers[0].Args)
	}
}

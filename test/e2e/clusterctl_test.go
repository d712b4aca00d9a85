package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestTuningSurvivesAnUpgradeByClusterctl(t *testing.T) {
	coreByClusterctl(t, oldCore)
	expectOneTunedPod(t, func() { clusterctl(t, "upgrade", "apply", "--core=cluster-api:"+newCore) })
}

// This is the recipe of docs/installers.md.
func TestRenderedComponentsApplyOverClusterctlInit(t *testing.T) {
	coreByClusterctl(t, newCore)
	t.Cleanup(reinstallCoreNext)
	components := clusterctl(t, "generate", "provider", "--core=cluster-api:"+newCore)
	if strings.Contains(components, "\nkind: Provider\n") {
		t.Error("clusterctl now prints the inventory entry, so the recipe needs no init")
	}
	tuning := filepath.Join(t.TempDir(), "tuning.yaml")
	must(t, os.WriteFile(tuning, []byte(coreTuning("maxConcurrentReconciles: 25")), 0o600))

	rendered, code := capiflags(t, components, "render", tuning, "-")
	if code != 0 {
		t.Fatalf("render exits %d: %s", code, rendered.Stderr)
	}
	apply(t, rendered.Stdout)

	awaitCore(t, withArg("--machine-concurrency=25"))
	if plan := clusterctl(t, "upgrade", "plan"); !strings.Contains(plan, "CoreProvider") {
		t.Errorf("clusterctl no longer knows the provider:\n%s", plan)
	}
}

func TestClusterctlMoveLeavesTuningsBehind(t *testing.T) {
	coreByClusterctl(t, newCore)
	apply(t, coreTuning("paused: true"))
	// clusterctl moves this ConfigMap although no Cluster owns it, which proves that the move ran.
	kubectl(t, "", "create", "configmap", "moved", "--namespace", coreKey.Namespace)
	kubectl(t, "", "label", "configmap", "moved", "--namespace", coreKey.Namespace, "clusterctl.cluster.x-k8s.io/move=")
	defer kubectl(t, "", "delete", "configmap", "moved", "--namespace", coreKey.Namespace)

	dir := t.TempDir()
	clusterctl(t, "move", "--namespace", coreKey.Namespace, "--to-directory", dir)

	moved, err := filepath.Glob(filepath.Join(dir, "*"))
	must(t, err)
	if want := []string{filepath.Join(dir, "ConfigMap_capi-system_moved.yaml")}; !slices.Equal(moved, want) {
		t.Errorf("clusterctl moved %q, want %q", moved, want)
	}
}

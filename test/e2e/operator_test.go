package e2e

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

func TestGenericWorkerCountCrashesCoreUntilItIsTranslated(t *testing.T) {
	coreByOperator(t, newCore)
	uninstallChart(t)

	t.Log("The stock operator runs what expand writes")
	expand := func(resource string, args ...string) {
		expanded, code := capiflags(t, resource, append([]string{"expand", "-"}, args...)...)
		if code != 0 {
			t.Fatalf("expand %q exits %d: %s", args, code, expanded.Stderr)
		}
		apply(t, expanded.Stdout)
		awaitOperator(t)
	}
	expand(translated(newCore, 21))
	awaitWorkers(t, 21)
	expand(translated(newCore, 22), "--ordered")
	awaitWorkers(t, 22)

	t.Log("With --ordered, unrelated edits restart nothing")
	created := watchCorePods(t)
	for seconds := range 3 {
		settings := fmt.Sprintf("manager: {maxConcurrentReconciles: 22, gracefulShutDown: %ds}", 1+seconds)
		expand(coreProvider(newCore, settings), "--ordered")
	}
	awaitCore(t)
	if pods := created(); len(pods) > 0 {
		t.Errorf("%d pods were created", len(pods))
	}

	t.Log("Without capiflags, the setting crashes the new pod")
	apply(t, translated(newCore, 23))
	awaitCrashOnGenericFlag(t)

	t.Log("Installing capiflags mends it")
	useChart(t)
	awaitWorkers(t, 23)
}

// awaitWorkers waits until core's own metrics show that many workers for Machines.
func awaitWorkers(t *testing.T, workers int) {
	t.Helper()
	pod := awaitCore(t, withArg("--machine-concurrency="+strconv.Itoa(workers)))
	lead(t, pod)
	awaitMetric(t, pod, `controller_runtime_max_concurrent_reconciles{controller="machine"} `+strconv.Itoa(workers))
}

func awaitCrashOnGenericFlag(t *testing.T) {
	t.Helper()
	eventually(t, func() error {
		pods, err := podsOf(t.Context(), coreKey)
		must(t, err)
		for _, pod := range pods {
			for _, container := range pod.Status.ContainerStatuses {
				last := container.LastTerminationState.Terminated
				const crash = "unknown flag: --max-concurrent-reconciles"
				if last != nil && last.ExitCode == 2 && strings.Contains(last.Message, crash) {
					return nil
				}
			}
		}
		return fmt.Errorf("none of core's %d pods has crashed on the flag", len(pods))
	})
}

func TestOperatorEditsAndResyncsRestartNothing(t *testing.T) {
	coreByOperator(t, newCore)
	// The operator writes additionalArgs in a new order at each edit, and never writes gracefulShutDown.
	resource := func(verbosity, shutdown int) string {
		return coreProvider(newCore, fmt.Sprintf(`manager: {verbosity: %d, gracefulShutDown: %ds, additionalArgs: {
  --cluster-concurrency: "61", --machineset-concurrency: "62",
  --kube-api-qps: "163", --kube-api-burst: "264"}}`, verbosity, shutdown))
	}
	apply(t, resource(3, 1))
	awaitOperator(t)
	apply(t, coreTuning("verbosity: 2"))
	before := awaitCore(t, withArg("--v=2"), withArg("--kube-api-qps=163"))
	created := watchCorePods(t)

	for i := range 10 {
		for _, edit := range []string{resource(3+i, 2+i), resource(4+i, 2+i)} {
			apply(t, edit)
			awaitOperator(t)
		}
	}
	for range 3 {
		awaitResync := startResync(t)
		awaitResync()
	}

	after := awaitCore(t, withArg("--v=2"))
	if pods := created(); len(pods) > 0 || after.UID != before.UID {
		t.Errorf("%d pods were created, and %s runs in place of %s", len(pods), after.Name, before.Name)
	}
}

// startResync has the operator apply its cached manifests, as it does at each sync
// period. A restored label shows that the operator has written the Deployment.
func startResync(t *testing.T) (await func()) {
	t.Helper()
	const label = "control-plane"
	kubectl(t, "", "label", "deployment", coreKey.Name, "--namespace", coreKey.Namespace, label+"-")
	kubectl(t, "", "annotate", "coreprovider", "cluster-api", "--namespace", coreKey.Namespace,
		"--overwrite", "resync="+time.Now().String())
	return func() {
		t.Helper()
		eventually(t, func() error {
			if coreDeployment(t).Labels[label] == "" {
				return fmt.Errorf("the operator has not applied %s again", coreKey)
			}
			return nil
		})
	}
}

func TestTuningSurvivesAnUpgradeByTheOperator(t *testing.T) {
	coreByOperator(t, oldCore)
	expectOneTunedPod(t, func() {
		apply(t, coreProvider(newCore, ""))
		awaitOperator(t)
	})
}

// expectOneTunedPod tunes the old core, and fails unless the upgrade creates one pod, which is tuned.
func expectOneTunedPod(t *testing.T, upgrade func()) {
	t.Helper()
	tuned := withArg("--machine-concurrency=24")
	apply(t, coreTuning("maxConcurrentReconciles: 24"))
	awaitCore(t, withTag(oldCore), tuned)
	created := watchCorePods(t)

	upgrade()

	awaitCore(t, withTag(newCore), tuned)
	awaitTuningReady(t)
	if pods := created(); len(pods) != 1 {
		t.Errorf("the upgrade created %d pods, want 1", len(pods))
	}
}

func awaitTuningReady(t testing.TB) {
	t.Helper()
	kubectl(t, "", "wait", "providertuning/core", "--namespace", coreKey.Namespace,
		"--for=condition=Ready", "--timeout=5m")
}

func TestFluxDeletesNothingOverATypoOrAnEmptyField(t *testing.T) {
	coreByOperator(t, newCore)
	const gate = "featureGates: {ClusterTopology: true}"
	commit := func(manager, settings string) string {
		return coreProvider(newCore, "manager: {"+manager+"}") + "---" + coreTuning(settings)
	}
	converge(t, commit(gate, gate+", kubeAPI: {qps: 150}"))
	uids := func() string {
		return kubectl(t, "", "get", "coreprovider,ptune", "--namespace", coreKey.Namespace,
			"--output=jsonpath={.items[*].metadata.uid}")
	}
	before := uids()

	_, err := fluxApply(t, commit(`additionalArgs: {--machine-concurency: "5"}`, gate))
	expectTypoDenied(t, "Flux", err)
	for _, bad := range []string{commit("maxConcurrentReconciles: 0", gate), commit(gate, "syncPeriod: 5min")} {
		if _, err := fluxApply(t, bad); !apierrors.IsForbidden(err) {
			t.Errorf("got %v for %s", err, bad)
		}
	}
	// The last entry of a map is commented out, or removed.
	converge(t, commit("featureGates: null", "featureGates: null, kubeAPI: {}"))
	awaitOperator(t)
	awaitCore(t, withStockArgs)

	if after := uids(); after != before {
		t.Errorf("Flux deleted an object: the UIDs were %s, and are %s", before, after)
	}
}

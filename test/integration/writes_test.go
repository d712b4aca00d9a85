package integration

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/test/framework"
)

// stored leaves out the attempts that lost a race for the optimistic lock.
func stored(requests framework.Requests) framework.Requests {
	return requests.Where(func(r framework.Request) bool { return r.Code != http.StatusConflict })
}

// awaitFullSyncs waits for three passes over the cluster's providers.
func awaitFullSyncs(ns *framework.Namespace) {
	ns.T.Helper()
	var all appsv1.DeploymentList
	ns.Must(cluster.Client.List(ns.Context(), &all, client.HasLabels{translate.ProviderLabel}))
	manager.AwaitSyncs(ns.T, 3*len(all.Items))
}

func TestNothingIsWrittenOrReadAtRest(t *testing.T) {
	ns := cluster.Namespace(t)
	ns.Install(ns.VSphere("--max-concurrent-reconciles=15"))
	ns.Tune(framework.Workers(20))
	ns.Must(ns.TryTuning("waiting", framework.Spec{Provider: "cluster-api"}))
	ns.Await("waiting", v1alpha1.ConditionReady, v1alpha1.ReasonNoDeployment)
	tuning := ns.AwaitReady()
	ns.AwaitEvent(v1alpha1.ReasonNoDeployment, "cluster-api")
	ns.AwaitEvent(v1alpha1.ReasonReady, framework.VSphereDeployment)

	ns.Must(manager.Stop())
	start := time.Now()
	restartManager(t, "--sync-period=1s")
	awaitFullSyncs(ns)
	if requests := ns.Requests(start); len(requests) > 0 {
		t.Fatalf("a restart and full syncs made requests:\n%s", requests)
	}

	d := ns.Edit(func(d *appsv1.Deployment) { d.Annotations["note"], d.Labels["team"] = "x", "platform" })
	status := client.RawPatch(types.MergePatchType, []byte(`{"status":{"collisionCount":0}}`))
	ns.Must(cluster.Client.Status().Patch(t.Context(), d, status))
	ns.Must(mergePatch(ns, tuning, `{"metadata":{"labels":{"team":"platform"}}}`))
	ns.Rollouts()
	awaitFullSyncs(ns)
	if writes := ns.Writes(start); len(writes) > 0 {
		t.Errorf("unrelated updates caused writes:\n%s", writes)
	}
}

func TestLateRequestOfAStoppedManagerIsNotCounted(t *testing.T) {
	ns, before := cluster.Namespace(t), time.Now()
	late, err := client.New(manager.Access.Config, client.Options{})
	ns.Must(err)
	ns.Must(manager.Stop())
	start := time.Now()
	restartManager(t)
	ns.Must(late.List(t.Context(), &appsv1.DeploymentList{}, client.InNamespace(ns.Name)))
	ns.Eventually(func() error { return errorIf(len(ns.Requests(before)) == 0, "the request is not logged") })
	if requests := ns.Requests(start); len(requests) > 0 {
		t.Errorf("these count against the next manager:\n%s", requests)
	}

	// The requests of the running manager do count.
	ns.Tune(framework.Workers(20))
	ns.Eventually(func() error { return errorIf(len(ns.Writes(start)) == 0, "no write is counted") })
}

func TestOneEditCostsOneDeploymentWrite(t *testing.T) {
	ns := parallel(t)
	ns.Tune(framework.Workers(20))
	ns.Install(ns.VSphere())
	ns.AwaitReady()
	release := cluster.Kubelet.Hold(ns.Name)
	defer release()

	start := time.Now()
	ns.Tune(framework.Workers(30))
	ns.Await(framework.TuningName, v1alpha1.ConditionReady, v1alpha1.ReasonRollingOut)
	ns.Eventually(func() error {
		return errorIf(len(ns.Requests(start).On("pods")) < 2, "the open rollout's pods are not polled")
	})
	writes := stored(ns.Writes(start))
	if len(writes.On("deployments")) != 1 || len(writes.On("providertunings/status")) > 2 {
		t.Errorf("want one Deployment write and at most two of the status, got:\n%s", writes)
	}

	release()
	ns.AwaitReady()
	if writes := stored(ns.Writes(start)).On("deployments"); len(writes) != 1 {
		t.Errorf("the rollout caused more writes:\n%s", writes)
	}
}

func TestBurstOfEditsBecomesOneMoreRollout(t *testing.T) {
	const interval = 4 * time.Second
	restartManager(t, fmt.Sprint("--write-interval=", interval))
	ns := cluster.Namespace(t)
	ns.Install(ns.VSphere())
	before := ns.Rollouts()

	start := time.Now()
	for n := 11; n <= 30; n++ {
		ns.Tune(framework.Workers(n))
	}
	// A busy machine may stretch the burst over more intervals.
	allowed := 2 + int(time.Since(start)/interval)
	ns.AwaitReady()
	ns.WantArgs(ns.Deployment(), framework.VSphereArgs(framework.WorkersFlag(30)))
	if got := ns.Rollouts() - before; got > allowed {
		t.Errorf("twenty edits caused %d rollouts, want at most %d", got, allowed)
	}
}

func TestFirstEditGoesOutAtOnceAndTheNextWaits(t *testing.T) {
	cluster.NeedRollouts(t)
	ns := cluster.Namespace(t)
	t.Run("within the interval", func(t *testing.T) {
		restartManager(t, "--write-interval=1h")
		ns.Install(ns.VSphere())
		ns.Rollouts()
		ns.Tune(framework.Workers(20))
		ns.AwaitReady()
		ns.Tune(framework.Workers(30))
		ns.Await(framework.TuningName, v1alpha1.ConditionReady, v1alpha1.ReasonWritePending)
		ns.WantArgs(ns.Deployment(), framework.VSphereArgs(framework.WorkersFlag(20)))
	})
	ns.AwaitArgs(framework.VSphereArgs(framework.WorkersFlag(30)))
}

func TestCrowdedNamespaceIsReadInBoundedPieces(t *testing.T) {
	ns := parallel(t)
	const crowd = 20
	name := func(i int) string { return fmt.Sprint("capv-", i) }
	manifest := func(i int) *appsv1.Deployment {
		d := namedVSphere(ns, name(i))
		d.Spec.Replicas = new(int32(0))
		return d
	}
	for i := range crowd {
		spec := framework.Workers(20 + i)
		spec.Target = &v1alpha1.Target{Deployment: name(i)}
		ns.Must(ns.TryTuning(name(i), spec))
		ns.Install(manifest(i))
	}
	for i := range crowd {
		ns.Await(name(i), v1alpha1.ConditionReady, v1alpha1.ReasonScaledToZero)
	}
	start := time.Now()
	// This is a dry run, because the API server repeats admission when a real write loses a race.
	last := manifest(crowd - 1)
	ns.Must(cluster.Apply(t.Context(), last, framework.Installer, client.DryRunAll))
	ns.WantArgs(last, framework.VSphereArgs(framework.WorkersFlag(20+crowd-1)))
	if requests := ns.Requests(start).On("providertunings", "providerflagsets", "deployments"); len(requests) > 3 {
		t.Errorf("one apply took more than three reads:\n%s", requests)
	}

	ns.Tune(framework.Workers(5))
	ns.Await(framework.TuningName, v1alpha1.ConditionReady, v1alpha1.ReasonAmbiguousTarget)
	ns.WantArgs(ns.Install(manifest(0)), framework.VSphereArgs(framework.WorkersFlag(20)))
}

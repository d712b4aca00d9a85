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
	"github.com/capiflags/capiflags/providerflags"
	"github.com/capiflags/capiflags/test/framework"
	"github.com/capiflags/capiflags/test/integration/site"
)

// stored leaves out the attempts that lost a race for the optimistic lock.
func stored(requests framework.Requests) framework.Requests {
	return requests.Where(func(r framework.Request) bool { return r.Code != http.StatusConflict })
}

// awaitFullSyncs waits for three passes over the cluster's providers.
func awaitFullSyncs(s *site.Site) {
	s.T.Helper()
	var all appsv1.DeploymentList
	s.Must(cluster.Client.List(s.Context(), &all, client.HasLabels{providerflags.ProviderLabel}))
	site.AwaitSyncs(s.T, manager, 3*len(all.Items))
}

func TestNothingIsWrittenOrReadAtRest(t *testing.T) {
	s := site.New(t, cluster)
	s.Install(s.VSphere("--max-concurrent-reconciles=15"))
	s.Tune(site.Workers(20))
	s.Must(s.TryTuning("waiting", site.Spec{Provider: "cluster-api"}))
	s.Await("waiting", v1alpha1.ConditionReady, v1alpha1.ReasonNoDeployment)
	tuning := s.AwaitReady()

	s.Must(manager.Stop())
	start := time.Now()
	restartManager(t, "--sync-period=1s")
	awaitFullSyncs(s)
	if requests := s.Requests(start); len(requests) > 0 {
		t.Fatalf("a restart and full syncs made requests:\n%s", requests)
	}

	d := s.Edit(func(d *appsv1.Deployment) { d.Annotations["note"], d.Labels["team"] = "x", "platform" })
	status := client.RawPatch(types.MergePatchType, []byte(`{"status":{"collisionCount":0}}`))
	s.Must(cluster.Client.Status().Patch(t.Context(), d, status))
	s.Must(mergePatch(s, tuning, `{"metadata":{"labels":{"team":"platform"}}}`))
	s.Rollouts()
	awaitFullSyncs(s)
	if writes := s.Writes(start); len(writes) > 0 {
		t.Errorf("unrelated updates caused writes:\n%s", writes)
	}
}

func TestOneEditCostsOneDeploymentWrite(t *testing.T) {
	s := parallel(t)
	s.Tune(site.Workers(20))
	s.Install(s.VSphere())
	s.AwaitReady()
	release := cluster.Kubelet.Hold(s.Namespace)
	defer release()

	start := time.Now()
	s.Tune(site.Workers(30))
	s.Await(site.TuningName, v1alpha1.ConditionReady, v1alpha1.ReasonRollingOut)
	s.Eventually(func() error {
		return errorIf(len(s.Requests(start).On("pods")) < 2, "the open rollout's pods are not polled")
	})
	writes := stored(s.Writes(start))
	if len(writes.On("deployments")) != 1 || len(writes.On("providertunings/status")) > 2 {
		t.Errorf("want one Deployment write and at most two of the status, got:\n%s", writes)
	}

	release()
	s.AwaitReady()
	if writes := stored(s.Writes(start)).On("deployments"); len(writes) != 1 {
		t.Errorf("the rollout caused further writes:\n%s", writes)
	}
}

func TestBurstOfEditsBecomesOneFurtherRollout(t *testing.T) {
	const interval = 4 * time.Second
	restartManager(t, fmt.Sprint("--write-interval=", interval))
	s := site.New(t, cluster)
	s.Install(s.VSphere())
	before := s.Rollouts()

	start := time.Now()
	for n := 11; n <= 30; n++ {
		s.Tune(site.Workers(n))
	}
	// A busy machine may stretch the burst over further intervals.
	allowed := 2 + int(time.Since(start)/interval)
	s.AwaitReady()
	s.WantArgs(s.Deployment(), site.Args(site.WorkersFlag(30)))
	if got := s.Rollouts() - before; got > allowed {
		t.Errorf("twenty edits caused %d rollouts, want at most %d", got, allowed)
	}
}

func TestFirstEditGoesOutAtOnceAndTheNextWaits(t *testing.T) {
	s := site.New(t, cluster)
	t.Run("within the interval", func(t *testing.T) {
		restartManager(t, "--write-interval=1h")
		s.Install(s.VSphere())
		s.Rollouts()
		s.Tune(site.Workers(20))
		s.AwaitReady()
		s.Tune(site.Workers(30))
		s.Await(site.TuningName, v1alpha1.ConditionReady, v1alpha1.ReasonWritePending)
		s.WantArgs(s.Deployment(), site.Args(site.WorkersFlag(20)))
	})
	s.AwaitArgs(site.Args(site.WorkersFlag(30)))
}

func TestCrowdedNamespaceIsReadInBoundedPieces(t *testing.T) {
	s := parallel(t)
	const crowd = 20
	name := func(i int) string { return fmt.Sprint("capv-", i) }
	manifest := func(i int) *appsv1.Deployment {
		d := framework.Deployment(s.Namespace, name(i), framework.VSphereProvider, framework.VSphereImage+":"+site.Version, site.Args()...)
		d.Spec.Replicas = new(int32(0))
		return d
	}
	for i := range crowd {
		spec := site.Workers(20 + i)
		spec.Target = &v1alpha1.Target{Deployment: name(i)}
		s.Must(s.TryTuning(name(i), spec))
		s.Install(manifest(i))
	}
	for i := range crowd {
		s.Await(name(i), v1alpha1.ConditionReady, v1alpha1.ReasonScaledToZero)
	}
	start := time.Now()
	// A dry run, as the API server repeats admission when a real write loses a race.
	last := manifest(crowd - 1)
	s.Must(cluster.Apply(t.Context(), last, site.Installer, client.DryRunAll))
	s.WantArgs(last, site.Args(site.WorkersFlag(20+crowd-1)))
	if requests := s.Requests(start).On("providertunings", "providerflagsets", "deployments"); len(requests) > 3 {
		t.Errorf("one apply took more than three reads:\n%s", requests)
	}

	s.Tune(site.Workers(5))
	s.Await(site.TuningName, v1alpha1.ConditionReady, v1alpha1.ReasonAmbiguousTarget)
	s.WantArgs(s.Install(manifest(0)), site.Args(site.WorkersFlag(20)))
}

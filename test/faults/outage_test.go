package faults

import (
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/render/record"
	"github.com/capiflags/capiflags/test/framework"
)

// These tests hold the default failure policy to docs/outages.md.

// wantWaiting requires the answer that installers retry, and on which Flux's force deletes nothing.
func wantWaiting(t *testing.T, write string, err error) {
	t.Helper()
	if !apierrors.IsInternalError(err) || !strings.Contains(err.Error(), `"tuned.deployments.capiflags.io"`) {
		t.Errorf("%s: got %v, want a failed call of the webhook for tuned Deployments", write, err)
	}
}

func TestInstallersOfATunedProviderWaitInAnOutage(t *testing.T) {
	tr, ctx := newTrial(t, startManager(t)), t.Context()
	tr.Outage(func() {
		for write, err := range map[string]error{
			"an apply":      cluster.Apply(ctx, tr.VSphere(), framework.Installer, client.ForceOwnership),
			"a dry run":     cluster.Apply(ctx, tr.VSphere(), "flux", client.ForceOwnership, client.DryRunAll),
			"a merge patch": cluster.Client.Patch(ctx, tr.VSphere(), client.Merge),
			"a replace":     cluster.Client.Update(ctx, tr.VSphere(), client.FieldOwner("kubectl-replace")),
		} {
			wantWaiting(t, write, err)
		}
	})
	tr.wantRecovered(20, 2)
}

func TestHandEditsPassInAnOutageAndKeepTheTuning(t *testing.T) {
	tr := newTrial(t, startManager(t))
	const deployment = "deployment/" + framework.VSphereDeployment
	tr.Outage(func() {
		for _, command := range [][]string{
			{"rollout", "restart", deployment},
			{"set", "env", deployment, "BY=hand"},
			{"patch", deployment, `--patch={"spec": {"revisionHistoryLimit": 9}}`},
			{"annotate", deployment, "by=hand"},
			{"label", deployment, "by=hand"},
			{"scale", deployment, "--replicas=2"},
		} {
			tr.Kubectl("", command...)
			tr.WantArgs(tr.Deployment(), tunedArgs(20))
		}
	})
	tr.wantRecovered(20, 4)
}

func TestRemovingTheRecordLetsTheInstallerThroughInAnOutage(t *testing.T) {
	tr := newTrial(t, startManager(t))
	tr.Outage(func() {
		tr.Kubectl("", "annotate", "deployment", framework.VSphereDeployment, record.Annotation+"-")
		tr.install()
		tr.WantArgs(tr.Deployment(), installerArgs())
	})
	tr.wantRecovered(20, 4)
}

// If the manager's own patch had to wait, status would blame its right to write.
func TestStatusNamesTheWebhookWhileATunedProviderWaits(t *testing.T) {
	tr := newTrial(t, startManager(t))
	tr.Outage(func() {
		tr.Edit(func(d *appsv1.Deployment) { d.Spec.Template.Spec.Containers[0].Args = installerArgs() })
		tr.awaitCause(v1alpha1.ReasonWebhookUnreachable)
	})
	tr.AwaitArgs(tunedArgs(20))
}

func TestDeletionOfATunedProviderFinishesInAnOutage(t *testing.T) {
	tr := newTrial(t, startManager(t))
	tr.Edit(func(d *appsv1.Deployment) { d.Finalizers = []string{"example.com/hold"} })
	tr.Outage(func() {
		tr.Must(cluster.Client.Delete(t.Context(), tr.VSphere()))
		release := client.RawPatch(types.MergePatchType, []byte(`{"metadata": {"finalizers": null}}`))
		tr.Must(cluster.Client.Patch(t.Context(), tr.VSphere(), release))
	})
}

func TestUntunedProviderWaitsOnlyForAnUpgradeByClusterctl(t *testing.T) {
	startManager(t)
	ns := newNamespace(t)
	scaleDown := func() error {
		patch := client.RawPatch(types.MergePatchType, []byte(`{"spec": {"replicas": 0}}`))
		return cluster.Client.Patch(t.Context(), ns.VSphere(), patch, client.DryRunAll)
	}
	ns.Outage(func() {
		ns.Install(ns.VSphere())
		ns.Install(ns.VSphere("--watch-filter=team"))
		wantWaiting(t, "clusterctl's scale-down", scaleDown())

		byOperator, byHelm := ns.VSphere(), ns.VSphere()
		owner := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Namespace: ns.Name, Name: "owner"}}
		ns.Must(cluster.Client.Create(t.Context(), owner))
		ns.Must(controllerutil.SetOwnerReference(owner, byOperator, cluster.Client.Scheme()))
		delete(byHelm.Labels, "clusterctl.cluster.x-k8s.io")
		for _, d := range []*appsv1.Deployment{byOperator, byHelm} {
			ns.Install(d)
			ns.Must(scaleDown())
		}
	})
}

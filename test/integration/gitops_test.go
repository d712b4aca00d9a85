package integration

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/imageref"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/test/framework"
)

const (
	flux   = "kustomize-controller"
	argoCD = "argocd-controller"
	// newFlag is not in oldVersion.
	newFlag    = "virtualmachinegroup-concurrency"
	oldVersion = "v1.11.0"
)

// syncCommit applies every object as a dry run, and only then stores the objects in order, as Flux does.
func syncCommit(ns *framework.Namespace, fieldManager string, objects ...client.Object) error {
	for _, opts := range [][]client.ApplyOption{{client.ForceOwnership, client.DryRunAll}, {client.ForceOwnership}} {
		for _, object := range objects {
			sent := object.DeepCopyObject().(client.Object)
			if err := cluster.Apply(ns.Context(), sent, fieldManager, opts...); err != nil {
				return err
			}
		}
	}
	return nil
}

func tuningOf(ns *framework.Namespace, spec framework.Spec) *v1alpha1.ProviderTuning {
	return framework.Tuning(ns.Name, framework.TuningName, spec)
}

func TestCommitConvergesThoughItsPartsDependOnEachOther(t *testing.T) {
	t.Parallel()
	for _, tool := range []string{flux, argoCD} {
		t.Run(tool, func(t *testing.T) {
			ns := parallel(t)
			ns.Must(syncCommit(ns, tool, framework.VSphere(ns.Name, oldVersion), tuningOf(ns, framework.Workers(20))))
			ns.WantDenied(syncCommit(ns, tool, tuningOf(ns, framework.Flags(newFlag, "20"))), oldVersion)

			ns.Must(syncCommit(ns, tool, ns.VSphere(), tuningOf(ns, framework.Flags(newFlag, "20"))))
			ns.AwaitArgs(framework.VSphereArgs("--" + newFlag + "=20"))

			set := forkFlagSet(ns.Name)
			set.Spec.Version = framework.VSphereVersion
			ns.Must(syncCommit(ns, tool, ns.VSphere(), set, tuningOf(ns, framework.Flags(forkFlag, "1h"))))
			ns.AwaitArgs(framework.VSphereArgs("--" + forkFlag + "=1h"))
		})
	}
}

// Flux stores a tuning before an operator's resource, and stops at the first denial.
func TestTuningMayComeBeforeTheOperatorsUpgrade(t *testing.T) {
	ns := parallel(t)
	ns.Install(framework.VSphere(ns.Name, oldVersion))
	ns.WantDenied(syncCommit(ns, flux, tuningOf(ns, framework.Flags(newFlag+"x", "20"))), newFlag)
	ns.Must(syncCommit(ns, flux, tuningOf(ns, framework.Flags(newFlag, "20")), vsphereResource(ns, map[string]any{})))
	ns.Await(framework.TuningName, v1alpha1.ConditionStalled, v1alpha1.ReasonInvalidSettings)
	ns.WantArgs(ns.Deployment(), framework.VSphereArgs())

	ns.WantArgs(ns.Install(ns.VSphere()), framework.VSphereArgs("--"+newFlag+"=20"))
	if stalled := framework.Condition(ns.AwaitReady(), v1alpha1.ConditionStalled); stalled.Type != "" {
		t.Errorf("a ready tuning has %+v", stalled)
	}
}

func TestUnknownFlagIsStoredOnlyIfItsCommitCanBringTheRelease(t *testing.T) {
	t.Parallel()
	const future = "snapshot-interval"
	in := func(kustomization string, object client.Object) client.Object {
		labels := map[string]string{"kustomize.toolkit.fluxcd.io/name": kustomization}
		maps.Copy(labels, object.GetLabels())
		object.SetLabels(labels)
		return object
	}
	for name, test := range map[string]struct {
		install func(ns *framework.Namespace) error
		stored  bool
	}{
		"by the operator": {func(ns *framework.Namespace) error {
			owner := vsphereResource(ns, map[string]any{})
			ns.Must(cluster.Client.Create(ns.Context(), owner))
			return syncCommit(ns, "manager", framework.OwnedBy(ns.VSphere(), owner))
		}, true},
		"by the same Kustomization": {func(ns *framework.Namespace) error {
			return syncCommit(ns, flux, in("root", ns.VSphere()))
		}, false},
	} {
		t.Run(name, func(t *testing.T) {
			ns := parallel(t)
			ns.Must(test.install(ns))
			tuning := func(flag string) client.Object { return in("root", tuningOf(ns, framework.Flags(flag, "1h"))) }
			ns.WantDenied(syncCommit(ns, flux, tuning("sync-peroid")), "sync-period")
			ns.WantDenied(syncCommit(ns, "kubectl", tuning(future)), future)
			if err := syncCommit(ns, flux, tuning(future)); test.stored {
				ns.Must(err)
			} else {
				ns.WantDenied(err, future)
			}
		})
	}
}

// Flux stores a DefaultTuning before a flag set.
func TestDefaultTuningMayComeBeforeTheFlagSetWithItsGate(t *testing.T) {
	f := newFleet(t, framework.VSphereProvider)
	withGate := func(gate string) client.Object {
		return f.defaults(v1alpha1.DefaultSettings{FeatureGates: map[string]bool{gate: true}})
	}
	f.WantDenied(syncCommit(f.Namespace, flux, withGate("ClusterTopolgy")), "ClusterTopology")
	f.WantDenied(syncCommit(f.Namespace, "kubectl", withGate("Snapshots")), "Snapshots")
	f.Must(syncCommit(f.Namespace, flux, withGate("Snapshots")))
	f.await(v1alpha1.ReasonInvalidSettings)
	wantSeries := func(want float64) error {
		got, err := manager.Metric(f.Context(), "capiflags_defaults_not_ready", `reason="InvalidSettings"`)
		return errorIf(err != nil || got != want, fmt.Sprintf("the series is %v, want %v; error %v", got, want, err))
	}
	f.Must(wantSeries(1))
	f.wantRevisions("1")

	set := forkFlagSet(f.Name)
	set.Spec.Version, _ = imageref.TagVersion(f.manifests[0].Spec.Template.Spec.Containers[0].Image)
	set.Spec.BasedOn, set.Spec.FeatureGates = set.Spec.Version, []v1alpha1.FeatureGate{{Name: "Snapshots"}}
	f.Must(syncCommit(f.Namespace, flux, withGate("Snapshots"), set))
	f.wantRevisions("2")
	f.await(v1alpha1.ReasonReady)
	f.Eventually(func() error { return wantSeries(0) })
	f.WantArgs(f.Named(f.manifests[0].Name), []string{"--leader-elect", "--feature-gates=Snapshots=true"})
	f.Must(cluster.Client.Delete(f.Context(), set))
}

func TestTypoIsDeniedAtTheRealWriteAndAtKubectlsDryRun(t *testing.T) {
	ns := parallel(t)
	ns.Must(syncCommit(ns, flux, ns.VSphere()))
	typo := func() client.Object { return tuningOf(ns, framework.Flags("vspherevm-concurency", "5")) }
	ns.Must(cluster.Apply(ns.Context(), typo(), flux, client.DryRunAll))
	ns.WantDenied(cluster.Apply(ns.Context(), typo(), flux), "vspherevm-concurrency")
	ns.WantDenied(cluster.Apply(ns.Context(), typo(), "kubectl", client.DryRunAll), "vspherevm-concurrency")
	clientSide := client.FieldOwner("kubectl-client-side-apply")
	ns.WantDenied(cluster.Client.Create(ns.Context(), typo(), client.DryRunAll, clientSide), "vspherevm-concurrency")
	protected := tuningOf(ns, framework.Flags("kubeconfig", "/other"))
	ns.WantDenied(cluster.Apply(ns.Context(), protected, flux, client.DryRunAll), "kubeconfig")
}

func TestServerSideApplyMayLeaveAFieldEmptyButNotAFlag(t *testing.T) {
	ns := parallel(t)
	apply := func(settings string) error {
		_, err := cluster.Kubectl(ns.Context(), `
apiVersion: capiflags.io/v1alpha1
kind: ProviderTuning
metadata: {name: vsphere}
spec:
  provider: infrastructure-vsphere
  `+settings, "apply", "--server-side", "--filename=-", "--namespace", ns.Name)
		return err
	}
	ns.Must(apply("flags: null"))
	ns.WantText(fmt.Sprint(apply("flags: {sync-period: null}")), "spec.flags[sync-period]", "has no value")
}

func TestFluxsCleanUpKeepsTheRecord(t *testing.T) {
	ns := parallel(t)
	ns.Tune(framework.Workers(20))
	installers["client-side apply"](ns, ns.VSphere())
	ns.Must(syncCommit(ns, flux, ns.VSphere()))
	ns.AwaitReady()
	patches := []string{
		`{"op": "remove", "path": "/metadata/annotations/kubectl.kubernetes.io~1last-applied-configuration"}`,
	}
	for i, entry := range ns.Deployment().ManagedFields {
		if entry.Manager == "kubectl-client-side-apply" {
			patches = []string{fmt.Sprintf(`{"op": "remove", "path": "/metadata/managedFields/%d"}`, i), patches[0]}
		}
	}
	for _, patch := range patches {
		body := client.RawPatch(types.JSONPatchType, []byte("["+patch+"]"))
		ns.Must(cluster.Client.Patch(ns.Context(), ns.Deployment(), body, client.FieldOwner(flux)))
	}
	ns.Untune()
	ns.AwaitArgs(framework.VSphereArgs())
}

func TestNewTuningDoesNotLookReady(t *testing.T) {
	ns := parallel(t)
	tuning := tuningOf(ns, framework.Workers(20))
	ns.Must(cluster.Client.Create(ns.Context(), tuning))
	if tuning.Status.ObservedGeneration != -1 {
		t.Errorf("a new tuning has the status %+v", tuning.Status)
	}
}

func TestTurtlesOwnPatchesOnlyGetAWarning(t *testing.T) {
	ns := parallel(t)
	create := func(name string, spec map[string]any) *unstructured.Unstructured {
		spec["type"], spec["name"] = "infrastructure", "vsphere"
		spec["manager"] = map[string]any{"additionalArgs": map[string]any{"--clustercachetracker-concurrency": "5"}}
		resource := framework.OperatorResource(operator.TurtlesKind, ns.Name, name, spec)
		resource.SetAPIVersion(operator.TurtlesGroup + "/v1alpha1")
		ns.Must(cluster.Client.Create(ns.Context(), resource))
		return resource
	}
	const upgrade = `{"spec": {"version": "v1.16.1", "configSecret": {"name": "vsphere"}}}`
	for _, resource := range []client.Object{
		create("unpinned", map[string]any{}),
		create("automatic", map[string]any{"version": oldVersion, "enableAutomaticUpdate": true}),
	} {
		ns.WantText(ns.Warnings(func(c client.Client) error {
			return c.Patch(ns.Context(), resource, client.RawPatch(types.MergePatchType, []byte(upgrade)))
		}), "clustercachetracker-concurrency")
	}
	pinned := create("pinned", map[string]any{"version": oldVersion})
	ns.WantDenied(mergePatch(ns, pinned, upgrade), "clustercachetracker-concurrency")

	turtles := "system:serviceaccount:" + ns.Name + ":rancher-turtles-manager"
	out := ns.Kubectl("", "patch", operator.TurtlesKind, "pinned", "--type=merge", "--patch", upgrade, "--as", turtles,
		"--as-group=system:masters")
	ns.WantText(out.Stderr, "Warning", "clustercachetracker-concurrency")

	owner := create("owner", map[string]any{"version": oldVersion})
	owner.SetAPIVersion(operator.Group + "/" + operator.APIVersion)
	d := framework.OwnedBy(framework.VSphere(ns.Name, "main", "--max-concurrent-reconciles=5"), owner)
	d.Spec.Paused = true
	ns.Must(cluster.Client.Create(ns.Context(), d, client.DryRunAll))
	ns.WantArgs(d, fanOut(oldVersion, "5"))
}

func TestResourceIsValidatedForTheRunningOperator(t *testing.T) {
	ns := cluster.Namespace(t)
	resource := func() *unstructured.Unstructured {
		return vsphereResource(ns, additionalArg("--vspherevm-concurrency", "20"))
	}
	said := func() string {
		return ns.Warnings(func(c client.Client) error { return c.Create(ns.Context(), resource(), client.DryRunAll) })
	}
	if warnings := said(); warnings != "" {
		t.Fatalf("the newest operator has additionalArgs: %s", warnings)
	}
	const image = "registry.k8s.io/capi-operator/cluster-api-operator:v0.18.1"
	old := framework.Deployment(ns.Name, "operator", "none", image)
	old.Labels, old.Spec.Replicas = nil, new(int32(0))
	ns.Must(cluster.Client.Create(ns.Context(), old))
	defer func() { ns.Must(cluster.Client.Delete(ns.Context(), &appsv1.Deployment{ObjectMeta: old.ObjectMeta})) }()
	ns.WantText(said(), "additionalArgs", "v0.18")

	owner := resource()
	ns.Must(cluster.Client.Create(ns.Context(), owner))
	ns.Install(framework.OwnedBy(ns.VSphere(), owner))
	user := admin()
	status(t, user, "-n", ns.Name).expect(t, 1, "additionalArgs", "v0.18", "operator-mismatch")
	if got := status(t, user, "-n", ns.Name, "--operator-version", "v0.28.0").Stdout; strings.Contains(got, "v0.18") {
		t.Errorf("the flag does not override the version of the image:\n%s", got)
	}
}

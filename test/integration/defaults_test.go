package integration

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/test/framework"
)

// A DefaultTuning applies to every namespace, so these tests are not parallel,
// and each test selects only its own provider labels.

// fleet is a group of providers in one namespace, in the order in which they are rolled out.
type fleet struct {
	*framework.Namespace

	manifests []*appsv1.Deployment
}

// newest returns the manifest of a provider's newest release, under a label that the fleet's defaults select.
func (f *fleet) newest(provider string) *appsv1.Deployment {
	f.T.Helper()
	registry := translate.Builtin()
	versions := registry.Versions(provider)
	release, err := registry.Release(provider, versions[len(versions)-1])
	f.Must(err)
	shipped := release.Manifest().Manager
	name := fmt.Sprintf("p%02d", len(f.manifests))
	image := shipped.Workload.Containers[shipped.Container].Image
	d := framework.Deployment(f.Name, name, f.Name+"-"+name, image, "--leader-elect")
	f.manifests = append(f.manifests, d)
	return d
}

func newFleet(t *testing.T, providers ...string) *fleet {
	t.Helper()
	f := &fleet{Namespace: cluster.Namespace(t)}
	cluster.NeedRollouts(t)
	t.Cleanup(func() {
		ctx := context.WithoutCancel(t.Context())
		f.Must(cluster.Client.DeleteAllOf(ctx, &v1alpha1.DefaultTuning{}))
		f.Must(cluster.Client.DeleteAllOf(ctx, &appsv1.Deployment{}, client.InNamespace(f.Name)))
	})
	for _, provider := range providers {
		f.Install(f.newest(provider))
	}
	// A test that holds the kubelet must hold only the pods of later rollouts.
	for _, d := range f.manifests {
		f.Eventually(func() error { return cluster.RolledOut(t.Context(), d) })
	}
	f.wantRevisions(strings.Repeat("1", len(providers)))
	return f
}

func (f *fleet) defaults(settings v1alpha1.DefaultSettings) *v1alpha1.DefaultTuning {
	return &v1alpha1.DefaultTuning{
		ObjectMeta: metav1.ObjectMeta{Name: "all"},
		Spec: v1alpha1.DefaultTuningSpec{
			Providers:       &v1alpha1.ProviderSelector{Include: []string{f.Name + "-*"}},
			DefaultSettings: settings,
		},
	}
}

func (f *fleet) tryDefaults(settings v1alpha1.DefaultSettings) error {
	return cluster.Apply(f.Context(), f.defaults(settings), "kubectl")
}

func syncEvery(period time.Duration) v1alpha1.DefaultSettings {
	return v1alpha1.DefaultSettings{SyncPeriod: &metav1.Duration{Duration: period}}
}

func (f *fleet) await(reason string) (t *v1alpha1.DefaultTuning) {
	f.T.Helper()
	f.Eventually(func() error {
		t = &v1alpha1.DefaultTuning{}
		f.Must(cluster.Client.Get(f.Context(), client.ObjectKey{Name: "all"}, t))
		c := meta.FindStatusCondition(t.Status.Conditions, v1alpha1.ConditionReady)
		reached := c != nil && c.Reason == reason && c.ObservedGeneration == t.Generation
		return errorIf(!reached, fmt.Sprintf("want %s, have %+v", reason, c))
	})
	return t
}

// revisions returns one digit for each provider: how many rollouts it has had.
func (f *fleet) revisions() (digits string) {
	for _, d := range f.manifests {
		digits += f.Named(d.Name).Annotations["deployment.kubernetes.io/revision"]
	}
	return digits
}

func (f *fleet) wantRevisions(want string) {
	f.T.Helper()
	f.Eventually(func() error {
		return errorIf(f.revisions() != want, "the revisions are "+f.revisions()+", want "+want)
	})
}

func (f *fleet) resync() {
	for _, d := range f.manifests {
		f.Install(d)
	}
}

func TestDefaultsReachOneProviderAtATime(t *testing.T) {
	f := newFleet(t, "cluster-api", "control-plane-kubeadm", "infrastructure-vsphere", "infrastructure-aws")
	settings := syncEvery(20 * time.Minute)
	settings.MaxConcurrentReconciles = new(int32(30))

	release := cluster.Kubelet.Hold(f.Name)
	f.Must(f.tryDefaults(settings))
	f.await(v1alpha1.ReasonRollingOut)
	f.wantRevisions("2111")
	f.resync()
	status(t, admin(), "-n", f.Name).expect(t, 0, "waits its turn")
	absent := framework.Deployment(f.Name, framework.ManagerName, "none", "capiflags-manager:dev")
	absent.Labels, absent.Spec.Replicas = nil, new(int32(0))
	f.Install(absent)
	status(t, admin(), "-n", f.Name).expect(t, 1, "check that capiflags-manager runs")
	f.wantRevisions("2111")
	release()
	f.Eventually(func() error {
		open := slices.DeleteFunc(slices.Clone(f.manifests), func(d *appsv1.Deployment) bool {
			return f.Named(d.Name).Status.Replicas < 2
		})
		// A provider may finish while the next is being read, so look at the first again.
		if len(open) > 1 && f.Named(open[0].Name).Status.Replicas > 1 {
			t.Errorf("%s and %s roll out together", open[0].Name, open[1].Name)
		}
		return errorIf(f.revisions()[3] != '2', "the rollout has not reached the last provider")
	})
	got := f.await(v1alpha1.ReasonReady).Status.Providers
	f.wantRevisions("2222")
	aws := got[len(got)-1]
	isSyncPeriod := func(s v1alpha1.SkippedSetting) bool { return s.Field == "spec.syncPeriod" }
	if len(got) != 4 || aws.Provider != "infrastructure-aws" || aws.State != v1alpha1.DefaultedApplied ||
		len(aws.Applied) == 0 || !slices.ContainsFunc(aws.Skipped, isSyncPeriod) {
		t.Errorf("of %d providers, the last has %+v", len(got), aws)
	}

	// A new manager, as after an upgrade of capiflags, writes nothing.
	before := f.await(v1alpha1.ReasonReady).ResourceVersion
	f.Must(manager.Stop())
	start := time.Now()
	restartManager(t, "--sync-period=1s")
	awaitFullSyncs(f.Namespace)
	f.resync()
	if writes := f.Writes(start); len(writes) > 0 || f.await(v1alpha1.ReasonReady).ResourceVersion != before {
		t.Errorf("the status or the providers were written at rest:\n%s", writes)
	}

	late := f.Install(f.newest("infrastructure-vsphere"))
	f.WantText(strings.Join(framework.ArgsOf(late), " "), "--sync-period=20m", framework.WorkersFlag(30))
	f.wantRevisions("22221")

	f.Must(cluster.Client.DeleteAllOf(t.Context(), &v1alpha1.DefaultTuning{}))
	f.awaitRestored(f.manifests...)
	f.wantRevisions("33332")
}

func TestFailedRolloutOfTheDefaultsStopsTheRest(t *testing.T) {
	f := newFleet(t, "infrastructure-vsphere")
	// This build lacks a flag that its release has.
	odd := f.newest("infrastructure-vsphere")
	odd.Spec.Template.Spec.Containers[0].Image += "-odd"
	cluster.Kubelet.RegisterImage(odd.Spec.Template.Spec.Containers[0].Image, v1alpha1.ProviderFlagSetSpec{
		Flags: []v1alpha1.Flag{{Name: "leader-elect", Type: v1alpha1.TypeBool}, {Name: "v", Type: v1alpha1.TypeInt}},
	})
	f.newest("infrastructure-gcp")
	f.resync()
	f.wantRevisions("111")

	f.Must(f.tryDefaults(syncEvery(20 * time.Minute)))
	var stalled *metav1.Condition
	f.Eventually(func() error {
		conditions := f.await(v1alpha1.ReasonRolloutFailed).Status.Conditions
		stalled = meta.FindStatusCondition(conditions, v1alpha1.ConditionStalled)
		return errorIf(stalled == nil, "the DefaultTuning is not stalled")
	})
	f.WantText(stalled.Message, "1 still to go", odd.Name, "unknown flag: --sync-period")
	restartManager(t)
	f.resync()
	f.await(v1alpha1.ReasonRolloutFailed)
	f.wantRevisions("221")

	f.Must(f.tryDefaults(v1alpha1.DefaultSettings{Verbosity: new(int32(3))}))
	f.await(v1alpha1.ReasonReady)
	f.wantRevisions("332")
}

func TestDefaultsYieldToExplicitSettings(t *testing.T) {
	f := newFleet(t)
	typo := v1alpha1.DefaultSettings{FeatureGates: map[string]bool{"ClusterTopolgy": true}}
	f.WantDenied(f.tryDefaults(typo), "ClusterTopolgy")
	f.Must(f.tryDefaults(v1alpha1.DefaultSettings{Verbosity: new(int32(2)), MaxConcurrentReconciles: new(int32(30))}))
	owner := vsphereResource(f.Namespace, map[string]any{})
	f.Must(cluster.Client.Create(t.Context(), owner))
	d := framework.OwnedBy(f.VSphere(framework.WorkersFlag(11)), owner)
	d.Labels[translate.ProviderLabel] = f.Name + "-vsphere"
	args := func() string { return strings.Join(framework.ArgsOf(f.Install(d)), " ") }
	f.WantText(args(), "--v=2", framework.WorkersFlag(11), "--vspheremachine-concurrency=30")

	// The resource asks for the level that the release ships.
	f.Must(mergePatch(f.Namespace, owner, `{"spec": {"manager": {"verbosity": 4}}}`))
	f.WantText(args(), "--v=4")
	f.Tune(framework.Spec{Concurrency: map[string]int32{"VSphereMachine": 15}})
	f.AwaitReady()
	f.WantText(args(), "--v=4", "--vspheremachine-concurrency=15", "--vspherecluster-concurrency=30")
	f.await(v1alpha1.ReasonReady)
}

func TestGateThatProvidersDisagreeOnGetsAWarning(t *testing.T) {
	core, plane := newFleet(t, "cluster-api"), newFleet(t, "control-plane-kubeadm")
	gate := func(ns *framework.Namespace, provider string, opts ...client.CreateOption) string {
		return ns.Warnings(func(c client.Client) error {
			spec := framework.Spec{Provider: provider, FeatureGates: map[string]bool{"ClusterTopology": true}}
			return c.Create(ns.Context(), tuningOf(ns, spec), opts...)
		})
	}
	findings := func() []v1alpha1.Finding { return core.AwaitReady().Status.Findings }
	// The webhook takes the providers of other namespaces from its cache.
	core.Eventually(func() error {
		return errorIf(gate(core.Namespace, "cluster-api", client.DryRunAll) == "", "a dry run gets no warning")
	})
	core.WantText(gate(core.Namespace, "cluster-api"), "ClusterTopology", "control-plane-kubeadm")
	if got := findings(); len(got) != 1 || got[0].Code != string(translate.CodeGateMismatch) {
		t.Errorf("the status has %+v", got)
	}
	if said := gate(plane.Namespace, "control-plane-kubeadm"); said != "" {
		t.Errorf("with the gate on in both providers, got the warning %s", said)
	}
	core.Eventually(func() error { return errorIf(len(findings()) > 0, "the warning stays") })
}

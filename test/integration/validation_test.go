package integration

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/test/framework"
	"github.com/capiflags/capiflags/test/integration/site"
)

const (
	forkVersion = "v1.16.1-acme.1"
	forkFlag    = "snapshot-interval"
)

func forkFlagSet(namespace string) *v1alpha1.ProviderFlagSet {
	return &v1alpha1.ProviderFlagSet{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "fork"},
		Spec: v1alpha1.ProviderFlagSetSpec{
			Provider: framework.VSphereProvider, Version: forkVersion, BasedOn: site.Version,
			Flags: []v1alpha1.Flag{
				{Name: forkFlag, Type: v1alpha1.TypeDuration},
				{Name: "snapshot-concurrency", Type: v1alpha1.TypeInt, Default: "1", Role: v1alpha1.RoleReconciler},
			},
		},
	}
}

func mergePatch(s *site.Site, object client.Object, patch string) error {
	return cluster.Client.Patch(s.Context(), object, client.RawPatch(types.MergePatchType, []byte(patch)))
}

func vsphereResource(s *site.Site, manager map[string]any) *unstructured.Unstructured {
	return framework.OperatorResource("InfrastructureProvider", s.Namespace, "vsphere", map[string]any{"version": site.Version, "manager": manager})
}

func TestBadTuningIsDeniedWithTheFieldAndTheFix(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		spec site.Spec
		says []string
	}{
		"misspelt flag":  {site.Flags("vspherevm-concurency", "5"), []string{"spec.flags[vspherevm-concurency]", "vspherevm-concurrency"}},
		"misspelt gate":  {site.Spec{FeatureGates: map[string]bool{"NodeAntiAfinity": true}}, []string{"spec.featureGates[NodeAntiAfinity]", "NodeAntiAffinity"}},
		"bad value":      {site.Flags("sync-period", "often"), []string{"spec.flags[sync-period]", "often", "duration"}},
		"protected flag": {site.Flags("kubeconfig", "/tmp/other"), []string{"spec.flags[kubeconfig]", "--allow-protected-flags"}},
		"expansion":      {site.Flags("watch-filter", "$(PASSWORD)"), []string{"spec.flags[watch-filter]", "$("}},
		"all at once":    {site.Flags("one", "1", "two", "2"), []string{"spec.flags[one]", "spec.flags[two]"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := site.New(t, cluster)
			s.WantDenied(s.TryTuning("alone", test.spec), test.says...)
			s.Install(s.VSphere())
			s.WantDenied(s.TryTuning("with-deployment", test.spec), test.says...)
		})
	}
}

func TestTuningIsJudgedByItsDeploymentsRelease(t *testing.T) {
	s := parallel(t)
	newer := site.Flags("virtualmachinegroup-concurrency", "5")
	s.Must(cluster.Client.Create(s.Context(), framework.Tuning(s.Namespace, "alone", newer), client.DryRunAll))
	s.Install(framework.VSphere(s.Namespace, "v1.11.0"))
	s.WantDenied(s.TryTuning("too-new", newer), "v1.11.0")
}

func TestInstallersMistakeDoesNotDenyATuning(t *testing.T) {
	s := parallel(t)
	s.Install(s.VSphere("--no-such-flag"))
	s.WantText(s.Warnings(func(c client.Client) error {
		return c.Create(s.Context(), framework.Tuning(s.Namespace, site.TuningName, site.Workers(20)))
	}), "no-such-flag")
}

func TestFlagSetCountsAtOnceAndOnlyInItsNamespace(t *testing.T) {
	s := parallel(t)
	other := site.New(t, cluster)
	set := forkFlagSet(s.Namespace)
	set.Spec.Version = site.Version
	s.Install(s.VSphere())
	other.Install(other.VSphere())
	s.Must(cluster.Client.Create(s.Context(), set))
	s.Tune(site.Flags(forkFlag, "1h"))
	s.AwaitArgs(site.Args("--" + forkFlag + "=1h"))

	other.WantDenied(other.TryTuning(site.TuningName, site.Flags(forkFlag, "1h")), forkFlag)
	other.WantArgs(other.Install(other.VSphere("--max-concurrent-reconciles=5")), fanOut(site.Version, "5"))
}

func TestTuningActsOnlyInItsNamespace(t *testing.T) {
	s := parallel(t)
	other := site.New(t, cluster)
	start := time.Now()
	other.Install(other.VSphere())
	spec := site.Workers(20)
	spec.Target = &v1alpha1.Target{Deployment: framework.VSphereDeployment}
	s.Tune(spec)
	s.Await(site.TuningName, v1alpha1.ConditionReady, v1alpha1.ReasonNoDeployment)
	spec.Target.Deployment = "../../" + other.Namespace + "/deployments/" + framework.VSphereDeployment
	s.Tune(spec)
	s.Await(site.TuningName, v1alpha1.ConditionReady, v1alpha1.ReasonNoDeployment)

	other.WantArgs(other.Install(other.VSphere()), site.Args())
	if writes := other.Writes(start); len(writes) > 0 {
		t.Errorf("the other namespace was written to:\n%s", writes)
	}
}

func TestBadFlagSetIsDenied(t *testing.T) {
	s := parallel(t)
	set := forkFlagSet(s.Namespace)
	set.Spec.BasedOn = "v1.0.99"
	s.WantDenied(cluster.Client.Create(s.Context(), set), "spec.basedOn", "v1.0.99")
}

func TestFlagSetThatCannotWorkAsMeantIsWarnedOf(t *testing.T) {
	s := parallel(t)
	create := func(name string) string {
		return s.Kubectl(`{"apiVersion": "capiflags.io/v1alpha1", "kind": "ProviderFlagSet", "metadata": {"name": "`+name+
			`"}, "spec": {"provider": "infrastructure-vsphere", "version": "v1.16.1"}}`, "create", "-f", "-").Stderr
	}
	s.WantText(create("first"), "set spec.basedOn to v1.16.1")
	s.WantText(create("second"), "first describes the same release")
}

func TestBadOperatorResourceIsDeniedWithTheFieldAndTheFix(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		manager map[string]any
		says    []string
	}{
		"misspelt flag": {
			map[string]any{"additionalArgs": map[string]any{"--vspherevm-concurency": "5"}},
			[]string{"spec.manager.additionalArgs[--vspherevm-concurency]", "vspherevm-concurrency"},
		},
		"misspelt gate": {
			map[string]any{"featureGates": map[string]any{"NodeAntiAfinity": true}},
			[]string{"spec.manager.featureGates[NodeAntiAfinity]", "NodeAntiAffinity"},
		},
		"bad value": {
			map[string]any{"additionalArgs": map[string]any{"--vspherevm-concurrency": "many"}},
			[]string{"spec.manager.additionalArgs[--vspherevm-concurrency]", "many"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := site.New(t, cluster)
			resource := vsphereResource(s, test.manager)
			s.WantDenied(cluster.Client.Create(s.Context(), resource), test.says...)

			resource.SetAPIVersion(operator.TurtlesGroup + "/v1alpha1")
			resource.SetKind("CAPIProvider")
			s.Must(unstructured.SetNestedField(resource.Object, "infrastructure", "spec", "type"))
			s.WantDenied(cluster.Client.Create(s.Context(), resource), test.says...)
		})
	}
}

func TestEveryOperatorKindIsValidated(t *testing.T) {
	s := parallel(t)
	for kind, name := range map[string]string{
		"CoreProvider": "cluster-api", "BootstrapProvider": "kubeadm", "ControlPlaneProvider": "kubeadm", "InfrastructureProvider": "vsphere",
		"AddonProvider": "helm", "IPAMProvider": "metal3", "RuntimeExtensionProvider": "nutanix",
	} {
		good := framework.OperatorResource(kind, s.Namespace, name, map[string]any{})
		s.Must(cluster.Client.Create(s.Context(), good, client.DryRunAll))
		bad := framework.OperatorResource(kind, s.Namespace, name, map[string]any{
			"manager": map[string]any{"additionalArgs": map[string]any{"--no-such-flag": "1"}},
		})
		// A release whose list may have gaps only warns.
		var err error
		said := s.Warnings(func(c client.Client) error { err = c.Create(s.Context(), bad, client.DryRunAll); return nil })
		if err != nil {
			said += err.Error()
		}
		s.WantText(kind+": "+said, "--no-such-flag")
	}
}

func TestGenericSettingOfTheOperatorIsAdmitted(t *testing.T) {
	s := parallel(t)
	s.Must(cluster.Client.Create(s.Context(), vsphereResource(s, map[string]any{"maxConcurrentReconciles": int64(5), "syncPeriod": "5m"})))
}

func TestOperatorMayFillInTheVersion(t *testing.T) {
	s := parallel(t)
	resource := vsphereResource(s, map[string]any{"additionalArgs": map[string]any{"--enable-keep-alive": "true"}})
	unstructured.RemoveNestedField(resource.Object, "spec", "version")
	s.Must(cluster.Client.Create(s.Context(), resource))
	s.Must(mergePatch(s, resource, `{"spec":{"version":"v1.16.1"}}`))
}

func TestUpgradeThatBreaksAFlagIsDenied(t *testing.T) {
	s := parallel(t)
	resource := vsphereResource(s, map[string]any{"additionalArgs": map[string]any{"--clustercachetracker-concurrency": "5"}})
	s.Must(unstructured.SetNestedField(resource.Object, "v1.11.0", "spec", "version"))
	s.Must(cluster.Client.Create(s.Context(), resource))
	s.WantDenied(mergePatch(s, resource, `{"spec":{"version":"v1.16.1"}}`), "clustercache-concurrency")
}

func TestStoredBadResourceCanBeAnnotatedCorrectedAndDeleted(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		object                func(*site.Site) client.Object
		unrelated, worse, fix string
	}{
		"tuning": {
			func(s *site.Site) client.Object {
				return framework.Tuning(s.Namespace, "bad", site.Flags("first", "1", "second", "2"))
			},
			`{"spec":{"verbosity":3}}`, `{"spec":{"flags":{"third":"3"}}}`, `{"spec":{"flags":{"first":null}}}`,
		},
		"operator's": {
			func(s *site.Site) client.Object {
				return vsphereResource(s, map[string]any{"additionalArgs": map[string]any{"--first": "1", "--second": "2"}})
			},
			`{"spec":{"manager":{"verbosity":3}}}`, `{"spec":{"manager":{"additionalArgs":{"--third":"3"}}}}`,
			`{"spec":{"manager":{"additionalArgs":{"--first":null}}}}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := site.New(t, cluster)
			s.Install(s.VSphere())
			object := test.object(s)
			object.SetAnnotations(map[string]string{v1alpha1.ValidationAnnotation: v1alpha1.ValidationWarn})
			s.WantText(s.Warnings(func(c client.Client) error { return c.Create(s.Context(), object) }), "first", "second")

			s.Must(mergePatch(s, object, `{"metadata":{"annotations":{"capiflags.io/validation":null,"note":"x"},"finalizers":["example.com/hold"]}}`))
			s.Must(mergePatch(s, object, test.unrelated))
			s.WantDenied(mergePatch(s, object, test.worse), "third")
			s.Must(mergePatch(s, object, test.fix))
			s.Must(cluster.Client.Delete(s.Context(), object))
			s.Must(mergePatch(s, object, `{"metadata":{"finalizers":null}}`))
		})
	}
}

func TestWarnOnlyKeepsThePrivilegeRules(t *testing.T) {
	restartManager(t, "--validation=warn")
	s := site.New(t, cluster)
	s.Install(s.VSphere())
	s.WantDenied(s.TryTuning(site.TuningName, site.Flags("namespace", "elsewhere")), "spec.flags[namespace]")

	s.Tune(site.Flags("no-such-flag", "1", "vspherevm-concurrency", "20"))
	tuning := s.Await(site.TuningName, v1alpha1.ConditionReady, v1alpha1.ReasonInvalidSettings)
	s.WantText(site.Condition(tuning, v1alpha1.ConditionValid).Message, "spec.flags[no-such-flag]")
	s.WantArgs(s.Deployment(), site.Args(site.WorkersFlag(20)))
}

func TestProtectedFlagLastsOnlyWhileTheManagerAllowsIt(t *testing.T) {
	s := site.New(t, cluster)
	s.Install(s.VSphere())
	t.Run("allowed", func(t *testing.T) {
		restartManager(t, "--allow-protected-flags")
		s.Tune(site.Flags("namespace", "tenant"))
		s.AwaitReady()
		s.WantArgs(s.Deployment(), site.Args("--namespace=tenant"))
	})
	s.AwaitArgs(site.Args())
	s.Await(site.TuningName, v1alpha1.ConditionReady, v1alpha1.ReasonInvalidSettings)
}

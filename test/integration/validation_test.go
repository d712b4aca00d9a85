package integration

import (
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/test/framework"
)

const (
	forkVersion = "v1.16.1-acme.1"
	forkFlag    = "snapshot-interval"
)

func forkFlagSet(namespace string) *v1alpha1.ProviderFlagSet {
	return &v1alpha1.ProviderFlagSet{
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: "fork"},
		Spec: v1alpha1.ProviderFlagSetSpec{
			Provider: framework.VSphereProvider, Version: forkVersion, BasedOn: framework.VSphereVersion,
			Flags: []v1alpha1.Flag{
				{Name: forkFlag, Type: v1alpha1.TypeDuration},
				{Name: "snapshot-concurrency", Type: v1alpha1.TypeInt, Default: "1", Role: v1alpha1.RoleReconciler},
			},
		},
	}
}

func vsphereResource(ns *framework.Namespace, manager map[string]any) *unstructured.Unstructured {
	return framework.OperatorResource("InfrastructureProvider", ns.Name, "vsphere", map[string]any{
		"version": framework.VSphereVersion, "manager": manager,
	})
}

// additionalArg returns a spec.manager that sets one flag.
func additionalArg(flag, value string) map[string]any {
	return map[string]any{"additionalArgs": map[string]any{flag: value}}
}

func TestBadTuningIsDeniedWithTheFieldAndTheFix(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		spec framework.Spec
		says []string
	}{
		"misspelled flag": {
			framework.Flags("vspherevm-concurency", "5"),
			[]string{"spec.flags[vspherevm-concurency]", "vspherevm-concurrency"},
		},
		"misspelled gate": {
			framework.Spec{FeatureGates: map[string]bool{"NodeAntiAfinity": true}},
			[]string{"spec.featureGates[NodeAntiAfinity]", "NodeAntiAffinity"},
		},
		"bad value": {
			framework.Flags("sync-period", "often"),
			[]string{"spec.flags[sync-period]", "often", "duration"},
		},
		"protected flag": {
			framework.Flags("kubeconfig", "/tmp/other"),
			[]string{"spec.flags[kubeconfig]", "--allow-protected-flags"},
		},
		"expansion": {
			framework.Flags("watch-filter", "$(PASSWORD)"),
			[]string{"spec.flags[watch-filter]", "$("},
		},
		"all at once": {
			framework.Flags("one", "1", "two", "2"),
			[]string{"spec.flags[one]", "spec.flags[two]"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			ns := cluster.Namespace(t)
			ns.WantDenied(ns.TryTuning("alone", test.spec), test.says...)
			ns.Install(ns.VSphere())
			ns.WantDenied(ns.TryTuning("with-deployment", test.spec), test.says...)
		})
	}
}

func TestInstallersMistakeDoesNotDenyATuning(t *testing.T) {
	ns := parallel(t)
	ns.Install(ns.VSphere("--no-such-flag"))
	ns.WantText(ns.Warnings(func(c client.Client) error {
		return c.Create(ns.Context(), framework.Tuning(ns.Name, framework.TuningName, framework.Workers(20)))
	}), "no-such-flag")
}

func TestFlagSetCountsAtOnceAndOnlyInItsNamespace(t *testing.T) {
	ns := parallel(t)
	other := cluster.Namespace(t)
	set := forkFlagSet(ns.Name)
	set.Spec.Version = framework.VSphereVersion
	ns.Install(ns.VSphere())
	other.Install(other.VSphere())
	ns.Must(cluster.Client.Create(ns.Context(), set))
	ns.Tune(framework.Flags(forkFlag, "1h"))
	ns.AwaitArgs(framework.VSphereArgs("--" + forkFlag + "=1h"))

	other.WantDenied(other.TryTuning(framework.TuningName, framework.Flags(forkFlag, "1h")), forkFlag)
	other.WantArgs(other.Install(other.VSphere("--max-concurrent-reconciles=5")), fanOut(framework.VSphereVersion, "5"))
}

func TestTuningActsOnlyInItsNamespace(t *testing.T) {
	ns := parallel(t)
	other := cluster.Namespace(t)
	start := time.Now()
	other.Install(other.VSphere())
	spec := framework.Workers(20)
	spec.Target = &v1alpha1.Target{Deployment: framework.VSphereDeployment}
	ns.Tune(spec)
	ns.Await(framework.TuningName, v1alpha1.ConditionReady, v1alpha1.ReasonNoDeployment)
	spec.Target.Deployment = "../../" + other.Name + "/deployments/" + framework.VSphereDeployment
	ns.Tune(spec)
	ns.Await(framework.TuningName, v1alpha1.ConditionReady, v1alpha1.ReasonNoDeployment)

	other.WantArgs(other.Install(other.VSphere()), framework.VSphereArgs())
	if writes := other.Writes(start); len(writes) > 0 {
		t.Errorf("the other namespace was written to:\n%s", writes)
	}
}

func TestBadFlagSetIsDenied(t *testing.T) {
	ns := parallel(t)
	set := forkFlagSet(ns.Name)
	set.Spec.BasedOn = "v1.0.99"
	ns.WantDenied(cluster.Client.Create(ns.Context(), set), "spec.basedOn", "v1.0.99")
}

func TestFlagSetThatCannotWorkAsIntendedGetsAWarning(t *testing.T) {
	ns := parallel(t)
	create := func(name string) string {
		return ns.Kubectl(`
apiVersion: capiflags.io/v1alpha1
kind: ProviderFlagSet
metadata: {name: `+name+`}
spec: {provider: infrastructure-vsphere, version: v1.16.1}`, "create", "-f", "-").Stderr
	}
	ns.WantText(create("first"), "set spec.basedOn to v1.16.1")
	ns.WantText(create("second"), "first describes the same release")
}

func TestBadOperatorResourceIsDeniedWithTheFieldAndTheFix(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		manager map[string]any
		says    []string
	}{
		"misspelled flag": {
			additionalArg("--vspherevm-concurency", "5"),
			[]string{"spec.manager.additionalArgs[--vspherevm-concurency]", "vspherevm-concurrency"},
		},
		"misspelled gate": {
			map[string]any{"featureGates": map[string]any{"NodeAntiAfinity": true}},
			[]string{"spec.manager.featureGates[NodeAntiAfinity]", "NodeAntiAffinity"},
		},
		"bad value": {
			additionalArg("--vspherevm-concurrency", "many"),
			[]string{"spec.manager.additionalArgs[--vspherevm-concurrency]", "many"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			ns := cluster.Namespace(t)
			resource := vsphereResource(ns, test.manager)
			ns.WantDenied(cluster.Client.Create(ns.Context(), resource), test.says...)

			resource.SetAPIVersion(operator.TurtlesGroup + "/v1alpha1")
			resource.SetKind("CAPIProvider")
			ns.Must(unstructured.SetNestedField(resource.Object, "infrastructure", "spec", "type"))
			ns.WantDenied(cluster.Client.Create(ns.Context(), resource), test.says...)
		})
	}
}

func TestEveryOperatorKindIsValidated(t *testing.T) {
	ns := parallel(t)
	for kind, name := range map[string]string{
		"CoreProvider": "cluster-api", "BootstrapProvider": "kubeadm", "ControlPlaneProvider": "kubeadm",
		"InfrastructureProvider": "vsphere", "AddonProvider": "helm", "IPAMProvider": "metal3",
		"RuntimeExtensionProvider": "nutanix",
	} {
		good := framework.OperatorResource(kind, ns.Name, name, map[string]any{})
		ns.Must(cluster.Client.Create(ns.Context(), good, client.DryRunAll))
		bad := framework.OperatorResource(kind, ns.Name, name, map[string]any{
			"manager": additionalArg("--no-such-flag", "1"),
		})
		// If the flag list of a release may be incomplete, an unknown flag is only a warning.
		var err error
		said := ns.Warnings(func(c client.Client) error {
			err = c.Create(ns.Context(), bad, client.DryRunAll)
			return nil
		})
		if err != nil {
			said += err.Error()
		}
		// This provider ships two Deployments, so the operator ignores its spec.manager.
		if kind == "RuntimeExtensionProvider" {
			ns.WantText(said, "spec.additionalDeployments")
			continue
		}
		ns.WantText(kind+": "+said, "--no-such-flag")
	}
}

func TestGenericSettingOfTheOperatorIsAdmitted(t *testing.T) {
	ns := parallel(t)
	resource := vsphereResource(ns, map[string]any{"maxConcurrentReconciles": int64(5), "syncPeriod": "5m"})
	ns.Must(cluster.Client.Create(ns.Context(), resource))
}

func TestOperatorMayFillInTheVersion(t *testing.T) {
	ns := parallel(t)
	resource := vsphereResource(ns, additionalArg("--enable-keep-alive", "true"))
	unstructured.RemoveNestedField(resource.Object, "spec", "version")
	ns.Must(cluster.Client.Create(ns.Context(), resource))
	ns.Must(mergePatch(ns, resource, `{"spec":{"version":"v1.16.1"}}`))
}

func TestUpgradeThatBreaksAFlagIsDenied(t *testing.T) {
	ns := parallel(t)
	resource := vsphereResource(ns, additionalArg("--clustercachetracker-concurrency", "5"))
	ns.Must(unstructured.SetNestedField(resource.Object, "v1.11.0", "spec", "version"))
	ns.Must(cluster.Client.Create(ns.Context(), resource))
	ns.WantDenied(mergePatch(ns, resource, `{"spec":{"version":"v1.16.1"}}`), "clustercache-concurrency")
}

func TestStoredBadResourceCanBeAnnotatedCorrectedAndDeleted(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		object                func(*framework.Namespace) client.Object
		unrelated, worse, fix string
	}{
		"tuning": {
			func(ns *framework.Namespace) client.Object {
				return framework.Tuning(ns.Name, "bad", framework.Flags("first", "1", "second", "2"))
			},
			`{"spec":{"verbosity":3}}`, `{"spec":{"flags":{"third":"3"}}}`, `{"spec":{"flags":{"first":null}}}`,
		},
		"operator resource": {
			func(ns *framework.Namespace) client.Object {
				args := map[string]any{"--first": "1", "--second": "2"}
				return vsphereResource(ns, map[string]any{"additionalArgs": args})
			},
			`{"spec":{"manager":{"verbosity":3}}}`, `{"spec":{"manager":{"additionalArgs":{"--third":"3"}}}}`,
			`{"spec":{"manager":{"additionalArgs":{"--first":null}}}}`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			ns := cluster.Namespace(t)
			ns.Install(ns.VSphere())
			object := test.object(ns)
			object.SetAnnotations(map[string]string{v1alpha1.ValidationAnnotation: v1alpha1.ValidationWarn})
			warnings := ns.Warnings(func(c client.Client) error { return c.Create(ns.Context(), object) })
			ns.WantText(warnings, "first", "second")

			ns.Must(mergePatch(ns, object, `{"metadata":{"annotations":{"capiflags.io/validation":null,"note":"x"},
				"finalizers":["example.com/hold"]}}`))
			ns.Must(mergePatch(ns, object, test.unrelated))
			ns.WantDenied(mergePatch(ns, object, test.worse), "third")
			ns.Must(mergePatch(ns, object, test.fix))
			ns.Must(cluster.Client.Delete(ns.Context(), object))
			ns.Must(mergePatch(ns, object, `{"metadata":{"finalizers":null}}`))
		})
	}
}

func TestWarnOnlyKeepsThePrivilegeRules(t *testing.T) {
	restartManager(t, "--validation=warn")
	ns := cluster.Namespace(t)
	ns.Install(ns.VSphere())
	ns.WantDenied(ns.TryTuning(framework.TuningName, framework.Flags("namespace", "elsewhere")),
		"spec.flags[namespace]")

	ns.Tune(framework.Flags("no-such-flag", "1", "vspherevm-concurrency", "20"))
	tuning := ns.Await(framework.TuningName, v1alpha1.ConditionReady, v1alpha1.ReasonInvalidSettings)
	ns.WantText(framework.Condition(tuning, v1alpha1.ConditionValid).Message, "spec.flags[no-such-flag]")
	ns.WantArgs(ns.Deployment(), framework.VSphereArgs(framework.WorkersFlag(20)))
}

func TestProtectedFlagLastsOnlyWhileTheManagerAllowsIt(t *testing.T) {
	cluster.NeedRollouts(t)
	ns := cluster.Namespace(t)
	ns.Install(ns.VSphere())
	t.Run("allowed", func(t *testing.T) {
		restartManager(t, "--allow-protected-flags")
		ns.Tune(framework.Flags("namespace", "tenant"))
		ns.AwaitReady()
		ns.WantArgs(ns.Deployment(), framework.VSphereArgs("--namespace=tenant"))
	})
	ns.AwaitArgs(framework.VSphereArgs())
	ns.Await(framework.TuningName, v1alpha1.ConditionReady, v1alpha1.ReasonInvalidSettings)
}

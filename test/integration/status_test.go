package integration

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/test/framework"
)

func paused(spec framework.Spec) framework.Spec {
	spec.Paused = true
	return spec
}

// registerStockImage has the kubelet run a tag with the flags of the stock release.
func registerStockImage(ns *framework.Namespace, tag string) {
	ns.T.Helper()
	release, err := translate.Builtin().Release(framework.VSphereProvider, framework.VSphereVersion)
	ns.Must(err)
	cluster.Kubelet.RegisterImage(framework.VSphereImage+":"+tag, release.FlagSet())
}

func TestStatusGivesTheReleaseAndTheManagedFlags(t *testing.T) {
	ns := parallel(t)
	ns.Install(ns.VSphere())
	ns.Tune(framework.Workers(20))
	status := ns.AwaitReady().Status
	want := []v1alpha1.ManagedFlag{
		{Name: "vspherevm-concurrency", Value: "20", Default: "10", Source: "spec.concurrency[VSphereVM]"},
	}
	if !slices.Equal(status.Flags, want) || status.Release != framework.VSphereVersion ||
		status.Confidence != "Verified" || status.Deployment != framework.VSphereDeployment ||
		status.Container != "manager" || status.Rollout.State != v1alpha1.RolloutComplete {
		t.Errorf("the status is %+v", status)
	}
	ns.WantText(ns.Kubectl("", "get", "ptune").Stdout, "RELEASE", "CONFIDENCE", "READY", framework.VSphereProvider,
		framework.VSphereVersion, "Verified", "True")
	ns.AwaitEvent(v1alpha1.ReasonReady, framework.VSphereDeployment)
}

func TestFailedRolloutIsReportedWhileTheOldPodIsAvailable(t *testing.T) {
	ns := parallel(t)
	const unlisted = "v1.16.99"
	registerStockImage(ns, unlisted)
	ns.Install(framework.VSphere(ns.Name, unlisted))
	ns.Rollouts()

	ns.Tune(framework.Flags("brand-new-flag", "1"))
	tuning := ns.Await(framework.TuningName, v1alpha1.ConditionReady, v1alpha1.ReasonRolloutFailed)
	rollout := tuning.Status.Rollout
	if rollout.Container != "manager" || rollout.Reason != "Error" || rollout.Pod == "" || rollout.Restarts != 1 ||
		*rollout.ExitCode != 2 || rollout.Message != "unknown flag: --brand-new-flag" ||
		tuning.Status.Confidence != "Assumed" {
		t.Errorf("the rollout is %+v with confidence %s", rollout, tuning.Status.Confidence)
	}
	if !slices.ContainsFunc(ns.Deployment().Status.Conditions, func(c appsv1.DeploymentCondition) bool {
		return c.Type == appsv1.DeploymentAvailable && c.Status == corev1.ConditionTrue
	}) {
		t.Error("the old pod should keep the Deployment available")
	}
	ns.AwaitEvent(v1alpha1.ReasonRolloutFailed, "exit code 2")
	n, err := manager.Metric(t.Context(), "capiflags_unverified_releases", `confidence="Assumed"`)
	if err != nil || n < 1 {
		t.Errorf("%v assumed releases are counted, error %v", n, err)
	}

	ns.Tune(framework.Workers(20))
	ns.AwaitReady()
}

func TestUnmanagedValuesAreNeverShown(t *testing.T) {
	ns := parallel(t)
	const secret = "hunter2"
	ns.Install(ns.VSphere("--watch-filter="+secret, "--sync-period="+secret, "--token="+secret, secret))
	tuning := tuningOf(ns, framework.Flags("vspherevm-concurrency", "20", "\x1b[31m"+strings.Repeat("x", 5000), "1"))
	tuning.Annotations = map[string]string{v1alpha1.ValidationAnnotation: v1alpha1.ValidationWarn}
	ns.Must(cluster.Client.Create(t.Context(), tuning))
	tuning = ns.Await(framework.TuningName, v1alpha1.ConditionReady, v1alpha1.ReasonRolloutFailed)
	ns.AwaitEvent(v1alpha1.ReasonRolloutFailed, "invalid argument for --sync-period")

	said, err := json.Marshal([]any{tuning.Status, ns.Events(), manager.Logs()})
	ns.Must(err)
	for _, banned := range []string{secret, `\u001b[31m`, strings.Repeat("x", 1001)} {
		if i := strings.Index(string(said), banned); i >= 0 && said[i-1] != '\\' {
			t.Errorf("the status, an Event or the log shows %.20q: %s", banned,
				said[max(0, i-200):min(len(said), i+50)])
		}
	}
}

func TestOlderTuningWinsAndTheOtherTakesOver(t *testing.T) {
	ns := parallel(t)
	ns.Install(ns.VSphere())
	ns.Tune(framework.Workers(20))
	ns.Must(ns.TryTuning("younger", framework.Workers(30)))
	loser := ns.Await("younger", v1alpha1.ConditionReady, v1alpha1.ReasonConflict)
	ns.WantText(framework.Condition(loser, v1alpha1.ConditionReady).Message, framework.TuningName)
	ns.AwaitReady()
	ns.WantArgs(ns.Deployment(), framework.VSphereArgs(framework.WorkersFlag(20)))

	ns.Untune()
	ns.Await("younger", v1alpha1.ConditionReady, v1alpha1.ReasonReady)
	ns.WantArgs(ns.Deployment(), framework.VSphereArgs(framework.WorkersFlag(30)))
}

func TestTuningWaitsForItsDeployment(t *testing.T) {
	ns := parallel(t)
	ns.Tune(framework.Workers(20))
	ns.Await(framework.TuningName, v1alpha1.ConditionReady, v1alpha1.ReasonNoDeployment)
	d := ns.Install(ns.VSphere())
	ns.WantArgs(d, framework.VSphereArgs(framework.WorkersFlag(20)))
	ns.AwaitReady()
	ns.Must(cluster.Client.Delete(t.Context(), d))
	ns.Await(framework.TuningName, v1alpha1.ConditionReady, v1alpha1.ReasonNoDeployment)
}

func TestSecondDeploymentNeedsATarget(t *testing.T) {
	ns := parallel(t)
	ns.Tune(framework.Workers(20))
	ns.Install(ns.VSphere())
	ns.AwaitReady()
	second := ns.Install(namedVSphere(ns, "second"))
	ns.Await(framework.TuningName, v1alpha1.ConditionReady, v1alpha1.ReasonAmbiguousTarget)
	ns.WantArgs(second, framework.VSphereArgs())
	ns.WantArgs(ns.Install(ns.VSphere()), framework.VSphereArgs(framework.WorkersFlag(20)))

	// The second Deployment is tuned only while an upgrade recreates the first.
	ns.Must(cluster.Client.Delete(t.Context(), ns.VSphere()))
	ns.AwaitReady()
	ns.WantArgs(ns.Install(ns.VSphere()), framework.VSphereArgs(framework.WorkersFlag(20)))
	ns.Eventually(func() error {
		return errorIf(!slices.Equal(framework.ArgsOf(ns.Named(second.Name)), framework.VSphereArgs()),
			"the second stays tuned")
	})

	spec := framework.Workers(20)
	spec.Target = &v1alpha1.Target{Deployment: second.Name}
	ns.Tune(spec)
	ns.AwaitReady()
	ns.WantArgs(ns.Named(second.Name), framework.VSphereArgs(framework.WorkersFlag(20)))
	ns.AwaitArgs(framework.VSphereArgs())

	ns.Tune(framework.Workers(20))
	ns.Must(cluster.Client.Delete(t.Context(), second))
	ns.AwaitArgs(framework.VSphereArgs(framework.WorkersFlag(20)))
	ns.AwaitReady()
}

func TestProviderUnderAnotherLabelIsFoundByItsImage(t *testing.T) {
	ns := parallel(t)
	d := ns.VSphere()
	d.Labels[translate.ProviderLabel] = "infrastructure-datacentre"
	ns.Install(d)
	ns.Tune(framework.Workers(20))
	ns.AwaitReady()
	ns.WantArgs(ns.Deployment(), framework.VSphereArgs(framework.WorkersFlag(20)))
}

func TestUnknownReleaseChangesNothingUntilAFlagSetDescribesIt(t *testing.T) {
	ns := parallel(t)
	const provider, image = "infrastructure-acme", "example.com/acme:v1.0.0"
	ns.Install(framework.Deployment(ns.Name, framework.VSphereDeployment, provider, image, "--leader-elect"))
	ns.Tune(framework.Spec{Provider: provider, MaxConcurrentReconciles: new(int32(20))})
	tuning := ns.Await(framework.TuningName, v1alpha1.ConditionReady, v1alpha1.ReasonUnknownRelease)
	ns.WantText(framework.Condition(tuning, v1alpha1.ConditionReady).Message, "ProviderFlagSet")
	ns.WantArgs(ns.Deployment(), []string{"--leader-elect"})

	set := &v1alpha1.ProviderFlagSet{
		ObjectMeta: metav1.ObjectMeta{Namespace: ns.Name, Name: "acme"},
		Spec: v1alpha1.ProviderFlagSetSpec{Provider: provider, Version: "v1.0.0", Flags: []v1alpha1.Flag{
			{Name: "leader-elect", Type: v1alpha1.TypeBool},
			{Name: "workers", Type: v1alpha1.TypeInt, Role: v1alpha1.RoleReconciler},
		}},
	}
	ns.Must(cluster.Client.Create(t.Context(), set))
	ns.AwaitReady()
	ns.WantArgs(ns.Deployment(), []string{"--leader-elect", "--workers=20"})
	ns.Must(cluster.Client.Delete(t.Context(), set))
	ns.AwaitArgs([]string{"--leader-elect"})
}

func TestPausedTuningHoldsTheSettingsLastApplied(t *testing.T) {
	ns := parallel(t)
	d := ns.Install(ns.VSphere())
	ns.Tune(framework.Workers(20))
	ns.AwaitArgs(framework.VSphereArgs(framework.WorkersFlag(20)))
	ns.Tune(paused(framework.Workers(30)))
	tuning := ns.Await(framework.TuningName, v1alpha1.ConditionReady, v1alpha1.ReasonPaused)
	if c := framework.Condition(tuning, v1alpha1.ConditionReady); c.Status != metav1.ConditionFalse {
		t.Errorf("an edit is held back, but the condition is %+v", c)
	}
	ns.WantArgs(ns.Install(ns.VSphere("--watch-filter=a")),
		framework.VSphereArgs("--watch-filter=a", framework.WorkersFlag(20)))

	ns.Must(cluster.Client.Delete(t.Context(), d))
	ns.Await(framework.TuningName, v1alpha1.ConditionReady, v1alpha1.ReasonNoDeployment)
	ns.WantArgs(ns.Install(framework.VSphere(ns.Name, "v1.15.3")), framework.VSphereArgs(framework.WorkersFlag(20)))

	ns.Tune(framework.Workers(30))
	ns.AwaitArgs(framework.VSphereArgs(framework.WorkersFlag(30)))
}

func TestPauseHoldsEditsOfTheProviderAndTheTarget(t *testing.T) {
	ns := parallel(t)
	ns.Install(ns.VSphere())
	ns.Tune(framework.Workers(20))
	ns.AwaitReady()
	elsewhere, misspelled := framework.Workers(20), framework.Workers(20)
	elsewhere.Target, misspelled.Provider = &v1alpha1.Target{Deployment: "other"}, "infrastructure-vspere"
	for _, spec := range []framework.Spec{elsewhere, misspelled} {
		ns.Tune(paused(spec))
		tuning := ns.Await(framework.TuningName, v1alpha1.ConditionReady, v1alpha1.ReasonPaused)
		if c := framework.Condition(tuning, v1alpha1.ConditionReady); c.Status != metav1.ConditionFalse {
			t.Errorf("an edit is held back, but the condition is %+v", c)
		}
		ns.WantArgs(ns.Install(ns.VSphere()), framework.VSphereArgs(framework.WorkersFlag(20)))
	}
	ns.Tune(misspelled)
	ns.Await(framework.TuningName, v1alpha1.ConditionReady, v1alpha1.ReasonNoDeployment)
	ns.AwaitArgs(framework.VSphereArgs())

	ns.Tune(paused(misspelled))
	ns.Await(framework.TuningName, v1alpha1.ConditionReady, v1alpha1.ReasonNoDeployment)
	ns.WantArgs(ns.Install(ns.VSphere()), framework.VSphereArgs())
}

func TestUpgradeLeavesOutOnlyTheSettingThatItBreaks(t *testing.T) {
	ns := parallel(t)
	ns.Install(framework.VSphere(ns.Name, "v1.11.0"))
	ns.Tune(framework.Flags("clustercachetracker-concurrency", "20", "vspherevm-concurrency", "20"))
	ns.AwaitReady()
	ns.WantArgs(ns.Install(ns.VSphere()), framework.VSphereArgs(framework.WorkersFlag(20)))
	tuning := ns.Await(framework.TuningName, v1alpha1.ConditionReady, v1alpha1.ReasonInvalidSettings)
	ns.WantText(framework.Condition(tuning, v1alpha1.ConditionValid).Message, "clustercache-concurrency")
}

func TestManagersOwnNamespaceIsExcluded(t *testing.T) {
	t.Parallel()
	ns := &framework.Namespace{T: t, Cluster: cluster, Name: framework.ManagerNamespace}
	ns.Tune(framework.Workers(20))
	ns.WantArgs(ns.Install(ns.VSphere()), framework.VSphereArgs())
	ns.Await(framework.TuningName, v1alpha1.ConditionReady, v1alpha1.ReasonNamespaceExcluded)
}

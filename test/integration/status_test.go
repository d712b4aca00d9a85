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
	"github.com/capiflags/capiflags/providerflags"
	"github.com/capiflags/capiflags/test/framework"
	"github.com/capiflags/capiflags/test/integration/site"
)

func paused(spec site.Spec) site.Spec {
	spec.Paused = true
	return spec
}

// teachStock has the kubelet run a tag with the flags of the stock release.
func teachStock(s *site.Site, tag string) {
	s.T.Helper()
	release, err := providerflags.Builtin().Release(framework.VSphereProvider, site.Version)
	s.Must(err)
	cluster.Kubelet.Teach(framework.VSphereImage+":"+tag, release.FlagSet())
}

func TestStatusGivesTheReleaseAndTheManagedFlags(t *testing.T) {
	s := parallel(t)
	s.Install(s.VSphere())
	s.Tune(site.Workers(20))
	status := s.AwaitReady().Status
	want := []v1alpha1.ManagedFlag{{Name: "vspherevm-concurrency", Value: "20", Default: "10", Source: "spec.concurrency[VSphereVM]"}}
	if !slices.Equal(status.Flags, want) || status.Release != site.Version || status.Confidence != "Verified" ||
		status.Deployment != framework.VSphereDeployment || status.Container != "manager" || status.Rollout.State != v1alpha1.RolloutComplete {
		t.Errorf("the status is %+v", status)
	}
	s.WantText(s.Kubectl("", "get", "ptune").Stdout, "RELEASE", "CONFIDENCE", "READY", framework.VSphereProvider, site.Version, "Verified", "True")
	s.AwaitEvent(v1alpha1.ReasonReady, framework.VSphereDeployment)
}

func TestFailedRolloutIsReportedWhileTheOldPodIsAvailable(t *testing.T) {
	s := parallel(t)
	const unlisted = "v1.16.99"
	teachStock(s, unlisted)
	s.Install(framework.VSphere(s.Namespace, unlisted))
	s.Rollouts()

	s.Tune(site.Flags("brand-new-flag", "1"))
	tuning := s.Await(site.TuningName, v1alpha1.ConditionReady, v1alpha1.ReasonRolloutFailed)
	rollout := tuning.Status.Rollout
	if rollout.Container != "manager" || rollout.Reason != "Error" || *rollout.ExitCode != 2 || rollout.Message != "unknown flag: --brand-new-flag" ||
		tuning.Status.Confidence != "Assumed" {
		t.Errorf("the rollout is %+v with confidence %s", rollout, tuning.Status.Confidence)
	}
	if !slices.ContainsFunc(s.Deployment().Status.Conditions, func(c appsv1.DeploymentCondition) bool {
		return c.Type == appsv1.DeploymentAvailable && c.Status == corev1.ConditionTrue
	}) {
		t.Error("the old pod should keep the Deployment available")
	}
	s.AwaitEvent(v1alpha1.ReasonRolloutFailed, "exit code 2")
	if n, err := manager.Metric(t.Context(), "capiflags_unverified_releases", `confidence="Assumed"`); err != nil || n < 1 {
		t.Errorf("%v assumed releases are counted, error %v", n, err)
	}

	s.Tune(site.Workers(20))
	s.AwaitReady()
}

func TestValuesThatWeDoNotManageAreNeverShown(t *testing.T) {
	s := parallel(t)
	const secret = "hunter2"
	s.Install(s.VSphere("--watch-filter="+secret, "--sync-period="+secret, "--token="+secret, secret))
	tuning := framework.Tuning(s.Namespace, site.TuningName, site.Flags("vspherevm-concurrency", "20", "\x1b[31m"+strings.Repeat("x", 5000), "1"))
	tuning.Annotations = map[string]string{v1alpha1.ValidationAnnotation: v1alpha1.ValidationWarn}
	s.Must(cluster.Client.Create(t.Context(), tuning))
	tuning = s.Await(site.TuningName, v1alpha1.ConditionReady, v1alpha1.ReasonRolloutFailed)
	s.AwaitEvent(v1alpha1.ReasonRolloutFailed, "invalid argument for --sync-period")

	said, err := json.Marshal([]any{tuning.Status, s.Events(), manager.Logs()})
	s.Must(err)
	for _, banned := range []string{secret, `\u001b[31m`, strings.Repeat("x", 1001)} {
		if i := strings.Index(string(said), banned); i >= 0 && said[i-1] != '\\' {
			t.Errorf("the status, an Event or the log shows %.20q: %s", banned, said[max(0, i-200):min(len(said), i+50)])
		}
	}
}

func TestOlderTuningWinsAndTheOtherTakesOver(t *testing.T) {
	s := parallel(t)
	s.Install(s.VSphere())
	s.Tune(site.Workers(20))
	s.Must(s.TryTuning("younger", site.Workers(30)))
	loser := s.Await("younger", v1alpha1.ConditionReady, v1alpha1.ReasonConflict)
	s.WantText(site.Condition(loser, v1alpha1.ConditionReady).Message, site.TuningName)
	s.AwaitReady()
	s.WantArgs(s.Deployment(), site.Args(site.WorkersFlag(20)))

	s.Untune()
	s.Await("younger", v1alpha1.ConditionReady, v1alpha1.ReasonReady)
	s.WantArgs(s.Deployment(), site.Args(site.WorkersFlag(30)))
}

func TestTuningWaitsForItsDeployment(t *testing.T) {
	s := parallel(t)
	s.Tune(site.Workers(20))
	s.Await(site.TuningName, v1alpha1.ConditionReady, v1alpha1.ReasonNoDeployment)
	d := s.Install(s.VSphere())
	s.WantArgs(d, site.Args(site.WorkersFlag(20)))
	s.AwaitReady()
	s.Must(cluster.Client.Delete(t.Context(), d))
	s.Await(site.TuningName, v1alpha1.ConditionReady, v1alpha1.ReasonNoDeployment)
}

func TestSecondDeploymentNeedsATarget(t *testing.T) {
	s := parallel(t)
	s.Tune(site.Workers(20))
	s.Install(s.VSphere())
	s.AwaitReady()
	second := s.Install(framework.Deployment(s.Namespace, "second", framework.VSphereProvider, framework.VSphereImage+":"+site.Version, site.Args()...))
	s.Await(site.TuningName, v1alpha1.ConditionReady, v1alpha1.ReasonAmbiguousTarget)
	s.WantArgs(second, site.Args())
	s.WantArgs(s.Install(s.VSphere()), site.Args(site.WorkersFlag(20)))

	// The second has the tuning while an upgrade re-creates the first, and no longer.
	s.Must(cluster.Client.Delete(t.Context(), s.VSphere()))
	s.AwaitReady()
	s.WantArgs(s.Install(s.VSphere()), site.Args(site.WorkersFlag(20)))
	s.Eventually(func() error {
		return errorIf(!slices.Equal(site.ArgsOf(s.Named(second.Name)), site.Args()), "the second stays tuned")
	})

	spec := site.Workers(20)
	spec.Target = &v1alpha1.Target{Deployment: second.Name}
	s.Tune(spec)
	s.AwaitReady()
	s.WantArgs(s.Named(second.Name), site.Args(site.WorkersFlag(20)))
	s.AwaitArgs(site.Args())

	s.Tune(site.Workers(20))
	s.Must(cluster.Client.Delete(t.Context(), second))
	s.AwaitArgs(site.Args(site.WorkersFlag(20)))
	s.AwaitReady()
}

func TestNewTuningPicksNeitherOfTwoDeployments(t *testing.T) {
	s := parallel(t)
	s.Install(s.VSphere())
	second := framework.Deployment(s.Namespace, "second", framework.VSphereProvider, framework.VSphereImage+":"+site.Version, site.Args()...)
	s.Install(second)
	s.Rollouts()
	s.Tune(site.Workers(20))
	s.Await(site.TuningName, v1alpha1.ConditionReady, v1alpha1.ReasonAmbiguousTarget)
	s.WantArgs(s.Install(s.VSphere()), site.Args())
	s.WantArgs(s.Install(second), site.Args())
}

func TestOtherProgramUnderTheLabelIsLeftAlone(t *testing.T) {
	s := parallel(t)
	s.Tune(site.Workers(20))
	s.Install(s.VSphere())
	s.AwaitReady()
	other := framework.Deployment(s.Namespace, "helper", framework.VSphereProvider, "example.com/helper:v1.16.1", "--max-concurrent-reconciles=5")
	s.WantArgs(s.Install(other), site.ArgsOf(other))
	s.WantArgs(s.Install(s.VSphere()), site.Args(site.WorkersFlag(20)))
}

func TestProviderUnderAnotherLabelIsFoundByItsImage(t *testing.T) {
	s := parallel(t)
	d := s.VSphere()
	d.Labels[providerflags.ProviderLabel] = "infrastructure-datacentre"
	s.Install(d)
	s.Tune(site.Workers(20))
	s.AwaitReady()
	s.WantArgs(s.Deployment(), site.Args(site.WorkersFlag(20)))
}

func TestUnknownReleaseChangesNothingUntilItIsTaught(t *testing.T) {
	s := parallel(t)
	const provider = "infrastructure-acme"
	s.Install(framework.Deployment(s.Namespace, framework.VSphereDeployment, provider, "example.com/acme:v1.0.0", "--leader-elect"))
	s.Tune(site.Spec{Provider: provider, MaxConcurrentReconciles: new(int32(20))})
	tuning := s.Await(site.TuningName, v1alpha1.ConditionReady, v1alpha1.ReasonUnknownRelease)
	s.WantText(site.Condition(tuning, v1alpha1.ConditionReady).Message, "ProviderFlagSet")
	s.WantArgs(s.Deployment(), []string{"--leader-elect"})

	set := &v1alpha1.ProviderFlagSet{
		ObjectMeta: metav1.ObjectMeta{Namespace: s.Namespace, Name: "acme"},
		Spec: v1alpha1.ProviderFlagSetSpec{Provider: provider, Version: "v1.0.0", Flags: []v1alpha1.Flag{
			{Name: "leader-elect", Type: v1alpha1.TypeBool}, {Name: "workers", Type: v1alpha1.TypeInt, Role: v1alpha1.RoleReconciler},
		}},
	}
	s.Must(cluster.Client.Create(t.Context(), set))
	s.AwaitReady()
	s.WantArgs(s.Deployment(), []string{"--leader-elect", "--workers=20"})
	s.Must(cluster.Client.Delete(t.Context(), set))
	s.AwaitArgs([]string{"--leader-elect"})
}

func TestPausedTuningHoldsTheSettingsLastApplied(t *testing.T) {
	s := parallel(t)
	d := s.Install(s.VSphere())
	s.Tune(site.Workers(20))
	s.AwaitArgs(site.Args(site.WorkersFlag(20)))
	s.Tune(paused(site.Workers(30)))
	if c := site.Condition(s.Await(site.TuningName, v1alpha1.ConditionReady, v1alpha1.ReasonPaused), v1alpha1.ConditionReady); c.Status != metav1.ConditionFalse {
		t.Errorf("an edit waits, and the tuning says %+v", c)
	}
	s.WantArgs(s.Install(s.VSphere("--watch-filter=a")), site.Args("--watch-filter=a", site.WorkersFlag(20)))

	s.Must(cluster.Client.Delete(t.Context(), d))
	s.Await(site.TuningName, v1alpha1.ConditionReady, v1alpha1.ReasonNoDeployment)
	s.WantArgs(s.Install(framework.VSphere(s.Namespace, "v1.15.3")), site.Args(site.WorkersFlag(20)))

	s.Tune(site.Workers(30))
	s.AwaitArgs(site.Args(site.WorkersFlag(30)))
}

func TestPauseHoldsEditsOfTheProviderAndTheTarget(t *testing.T) {
	s := parallel(t)
	s.Install(s.VSphere())
	s.Tune(site.Workers(20))
	s.AwaitReady()
	elsewhere, misspelt := site.Workers(20), site.Workers(20)
	elsewhere.Target, misspelt.Provider = &v1alpha1.Target{Deployment: "other"}, "infrastructure-vspere"
	for _, spec := range []site.Spec{elsewhere, misspelt} {
		s.Tune(paused(spec))
		if c := site.Condition(s.Await(site.TuningName, v1alpha1.ConditionReady, v1alpha1.ReasonPaused), v1alpha1.ConditionReady); c.Status != metav1.ConditionFalse {
			t.Errorf("an edit waits, and the tuning says %+v", c)
		}
		s.WantArgs(s.Install(s.VSphere()), site.Args(site.WorkersFlag(20)))
	}
	s.Tune(misspelt)
	s.Await(site.TuningName, v1alpha1.ConditionReady, v1alpha1.ReasonNoDeployment)
	s.AwaitArgs(site.Args())

	s.Tune(paused(misspelt))
	s.Await(site.TuningName, v1alpha1.ConditionReady, v1alpha1.ReasonNoDeployment)
	s.WantArgs(s.Install(s.VSphere()), site.Args())
}

func TestTuningThatStartsPausedAppliesNothing(t *testing.T) {
	s := parallel(t)
	s.Tune(paused(site.Workers(20)))
	s.WantArgs(s.Install(s.VSphere("--max-concurrent-reconciles=5")), fanOut(site.Version, "5"))
	s.Await(site.TuningName, v1alpha1.ConditionReady, v1alpha1.ReasonPaused)
	s.WantArgs(s.Deployment(), fanOut(site.Version, "5"))
}

func TestUpgradeLeavesOutOnlyTheSettingThatItBreaks(t *testing.T) {
	s := parallel(t)
	s.Install(framework.VSphere(s.Namespace, "v1.11.0"))
	s.Tune(site.Flags("clustercachetracker-concurrency", "20", "vspherevm-concurrency", "20"))
	s.AwaitReady()
	s.WantArgs(s.Install(s.VSphere()), site.Args(site.WorkersFlag(20)))
	tuning := s.Await(site.TuningName, v1alpha1.ConditionReady, v1alpha1.ReasonInvalidSettings)
	s.WantText(site.Condition(tuning, v1alpha1.ConditionValid).Message, "clustercache-concurrency")
}

func TestManagersOwnNamespaceIsExcluded(t *testing.T) {
	t.Parallel()
	s := &site.Site{T: t, Cluster: cluster, Namespace: framework.ManagerNamespace}
	s.Tune(site.Workers(20))
	s.WantArgs(s.Install(s.VSphere()), site.Args())
	s.Await(site.TuningName, v1alpha1.ConditionReady, v1alpha1.ReasonNamespaceExcluded)
}

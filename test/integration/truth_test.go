package integration

import (
	"fmt"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/render"
	"github.com/capiflags/capiflags/test/framework"
)

// tunedProvider installs vSphere with 20 workers, in one rollout.
func tunedProvider(ns *framework.Namespace) *framework.Namespace {
	ns.T.Helper()
	ns.Tune(framework.Workers(20))
	ns.Install(ns.VSphere())
	ns.AwaitReady()
	return ns
}

func wantRollouts(ns *framework.Namespace, want int) {
	ns.T.Helper()
	if got := ns.Rollouts(); got != want {
		ns.T.Errorf("%d rollouts, want %d", got, want)
	}
}

func awaitSeries(ns *framework.Namespace, name string, present bool) {
	ns.T.Helper()
	ns.Eventually(func() error {
		metrics, err := manager.Metrics(ns.Context())
		found := false
		for line := range strings.Lines(metrics) {
			found = found || strings.HasPrefix(line, name+"{") && strings.Contains(line, `"`+ns.Name+`"`)
		}
		return errorIf(err != nil || found != present, fmt.Sprintf("%s is present: %t, error %v", name, found, err))
	})
}

func TestStatusCommandFailsForATuningThatShouldBeApplied(t *testing.T) {
	ns, user := tunedProvider(cluster.Namespace(t)), framework.Access{Kubeconfig: cluster.Kubeconfig}
	status(t, user, "-n", ns.Name).expect(t, 0)
	stopManager(t, func() {
		ns.Install(ns.VSphere())
		status(t, user, "-n", ns.Name).expect(t, 1, "[not-applied]")
	})
	ns.AwaitArgs(framework.VSphereArgs(framework.WorkersFlag(20)))

	ns.Tune(paused(framework.Workers(30)))
	ns.Must(ns.TryTuning("waiting", framework.Spec{Provider: "infrastructure-aws"}))
	status(t, user, "-n", ns.Name).expect(t, 0, "[paused]", "ProviderTuning "+ns.Name+"/waiting", "[no-deployment]")
	ns.Must(ns.TryTuning("waiting", framework.Spec{Provider: "infrastructure-vspere"}))
	status(t, user, "-n", ns.Name).expect(t, 1, "did you mean")
	ns.Must(ns.TryTuning("waiting", framework.Spec{Provider: "infrastructure-aws"}))
	ns.Must(ns.TryTuning("younger", framework.Workers(40)))
	status(t, user, "-n", ns.Name).expect(t, 1, "[conflict]")
	awaitSeries(ns, "capiflags_tuning_unapplied", true)
}

func TestStatusCommandLeavesOutOurOwnManager(t *testing.T) {
	ns := parallel(t)
	d := framework.Deployment(ns.Name, framework.ManagerName, "none", "capiflags-manager:dev")
	d.Labels = nil
	ns.Install(d)
	status(t, framework.Access{Kubeconfig: cluster.Kubeconfig}, "-n", ns.Name).expect(t, 0, "No Cluster API provider")
}

func TestOverriddenEditInANewOrderRestartsNothing(t *testing.T) {
	ns := parallel(t)
	ns.Tune(framework.Workers(20))
	for _, args := range [][]string{
		{"--watch-filter=a", framework.WorkersFlag(11), "--sync-period=5m"},
		{"--sync-period=5m", "--watch-filter=a", framework.WorkersFlag(12)},
		{framework.WorkersFlag(20), "--sync-period=5m", "--watch-filter=a"},
		{"--sync-period=5m", "--watch-filter=a"},
	} {
		if ns.Install(ns.VSphere(args...)); ns.Rollouts() > 1 {
			t.Fatalf("%q restarted the pod", args)
		}
		operatorEdit(ns, ns.VSphere(args...))
		ns.Await(framework.TuningName, v1alpha1.ConditionRestorable, v1alpha1.ReasonRestorable)
	}
	wantRollouts(ns, 1)
	ns.Untune()
	ns.AwaitArgs(framework.VSphereArgs("--sync-period=5m", "--watch-filter=a"))
}

func TestProviderThatKeepsDyingIsNotReady(t *testing.T) {
	ns := tunedProvider(parallel(t))
	var pods corev1.PodList
	ns.Must(cluster.Client.List(ns.Context(), &pods, client.InNamespace(ns.Name)))
	pod := &pods.Items[0]
	report := func(ready corev1.ConditionStatus, since time.Duration) {
		c, started := &pod.Status.ContainerStatuses[0], time.Now().Add(-since)
		c.RestartCount, c.Ready, c.State.Running.StartedAt = 3, ready == corev1.ConditionTrue, metav1.NewTime(started)
		c.LastTerminationState.Terminated = &corev1.ContainerStateTerminated{
			ExitCode: 1, Reason: "Error", Message: "E0102 15:04:05.1 1 main.go:9] timed out waiting for the cache",
			StartedAt: metav1.NewTime(started.Add(-2 * time.Minute)), FinishedAt: metav1.NewTime(started),
		}
		pod.Status.Conditions = []corev1.PodCondition{{Type: corev1.PodReady, Status: ready, LastTransitionTime: metav1.NewTime(started)}}
		ns.Must(cluster.Client.Status().Update(ns.Context(), pod))
	}
	report(corev1.ConditionFalse, 0)
	ns.Await(framework.TuningName, v1alpha1.ConditionStalled, v1alpha1.ReasonRolloutFailed)
	report(corev1.ConditionTrue, 0)
	ns.Rollouts()
	status(t, framework.Access{Kubeconfig: cluster.Kubeconfig}, "-n", ns.Name).expect(t, 1, pod.Name, "3 restarts", "timed out waiting for the cache")
	failed := ns.Await(framework.TuningName, v1alpha1.ConditionReady, v1alpha1.ReasonRolloutFailed)
	ns.WantText(framework.Condition(failed, v1alpha1.ConditionReady).Message, pod.Name, "3 restarts", "timed out waiting for the cache")
	awaitSeries(ns, "capiflags_rollout_failed", true)

	report(corev1.ConditionTrue, time.Hour)
	ns.AwaitReady()
	awaitSeries(ns, "capiflags_rollout_failed", false)
	awaitSeries(ns, "capiflags_tuning_unapplied", false)
}

func TestUpgradeSendsNoWarning(t *testing.T) {
	ns := parallel(t)
	d := ns.Install(ns.VSphere())
	ns.Rollouts()
	ns.Tune(framework.Workers(20))
	ns.AwaitReady()
	ns.Must(cluster.Client.Delete(ns.Context(), d))
	ns.AwaitEvent(v1alpha1.ReasonNoDeployment, "")
	ns.Install(ns.VSphere())
	ns.AwaitReady()
	for _, event := range ns.Events() {
		if event.Type != corev1.EventTypeNormal {
			t.Errorf("got the warning %s: %s", event.Reason, event.Note)
		}
	}
}

func TestUndoOfATuningsRolloutIsWarnedOf(t *testing.T) {
	ns := parallel(t)
	ns.Install(ns.VSphere())
	ns.Rollouts()
	for _, workers := range []int{20, 30} {
		ns.Tune(framework.Workers(workers))
		ns.AwaitReady()
		ns.WantText(ns.Kubectl("", "rollout", "undo", "deployment", framework.VSphereDeployment).Stderr, "vsphere overrules")
		ns.WantArgs(ns.Deployment(), framework.VSphereArgs(framework.WorkersFlag(workers)))
	}
}

func TestReplacingATuningByForceRestartsNothing(t *testing.T) {
	ns := tunedProvider(parallel(t))
	for _, spec := range []framework.Spec{framework.Workers(20), paused(framework.Workers(20))} {
		ns.Untune()
		ns.Tune(spec)
		ns.Await(framework.TuningName, v1alpha1.ConditionValid, v1alpha1.ReasonValid)
		ns.WantArgs(ns.Install(ns.VSphere()), framework.VSphereArgs(framework.WorkersFlag(20)))
	}
	wantRollouts(ns, 1)
}

func TestInstallersArgumentsOutlastEverydayAccidents(t *testing.T) {
	t.Parallel()
	for name, accident := range map[string]func(*framework.Namespace){
		"a copy is applied on the server": func(ns *framework.Namespace) {
			ns.Kubectl(ns.Kubectl("", "get", "deployment", framework.VSphereDeployment, "-o", "yaml").Stdout, "apply", "--server-side", "-f", "-")
		},
		"the container is renamed": func(ns *framework.Namespace) {
			ns.Kubectl("", "patch", "deployment", framework.VSphereDeployment, "--type=json", "-p", `[{"op": "replace", "path": "/spec/template/spec/containers/0/name", "value": "capv"}]`)
		},
	} {
		t.Run(name, func(t *testing.T) {
			ns := tunedProvider(parallel(t))
			accident(ns)
			ns.Untune()
			ns.AwaitArgs(framework.VSphereArgs())
		})
	}
}

func TestFlagThatMovesToAClientSideInstallerOutlastsTheTuning(t *testing.T) {
	t.Parallel()
	for name, write := range map[string]func(*framework.Namespace, ...string){
		"kubectl replace": func(ns *framework.Namespace, args ...string) {
			ns.Kubectl(manifestOf(ns, ns.VSphere(args...)), "replace", "-f", "-")
		},
		"a merge patch": func(ns *framework.Namespace, args ...string) {
			ns.Must(cluster.Client.Patch(ns.Context(), ns.VSphere(args...), client.Merge, client.FieldOwner("script")))
		},
		"a new chart under Helm 3": func(ns *framework.Namespace, args ...string) {
			d := ns.VSphere(args...)
			d.Labels["helm.sh/chart"] = fmt.Sprint("provider-", len(args))
			ns.Must(cluster.Client.Patch(ns.Context(), d, client.Merge, client.FieldOwner("helm")))
		},
	} {
		t.Run(name, func(t *testing.T) {
			ns := parallel(t)
			ns.Tune(framework.Workers(20))
			ns.Must(cluster.Client.Create(ns.Context(), ns.VSphere()))
			write(ns)
			ns.AwaitReady()
			write(ns, framework.WorkersFlag(20))
			ns.Untune()
			ns.WantArgs(ns.Edit(func(d *appsv1.Deployment) { d.Labels["touched"] = "yes" }), framework.VSphereArgs(framework.WorkersFlag(20)))
			ns.Eventually(func() error { return errorIf(render.HasRecord(ns.Deployment()), "the record stays") })
			wantRollouts(ns, 1)
		})
	}
}

func TestHugeTuningGetsAStatus(t *testing.T) {
	ns := parallel(t)
	ns.Install(ns.VSphere())
	spec := framework.Flags("vspherevm-concurrency", "20")
	for i := range 230 {
		spec.Flags[fmt.Sprint("unknown-", i)] = v1alpha1.NewFlagValue(strings.Repeat("x", 3700))
	}
	tuning := tuningOf(ns, spec)
	tuning.Annotations = map[string]string{v1alpha1.ValidationAnnotation: v1alpha1.ValidationWarn}
	ns.Must(cluster.Client.Create(ns.Context(), tuning))
	ns.Await(framework.TuningName, v1alpha1.ConditionReady, v1alpha1.ReasonInvalidSettings)
	ns.Untune()
	ns.AwaitArgs(framework.VSphereArgs())
}

package integration

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/test/framework"
)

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

func TestProviderThatKeepsCrashingIsNotReady(t *testing.T) {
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
		pod.Status.Conditions = []corev1.PodCondition{
			{Type: corev1.PodReady, Status: ready, LastTransitionTime: metav1.NewTime(started)},
		}
		ns.Must(cluster.Client.Status().Update(ns.Context(), pod))
	}
	report(corev1.ConditionFalse, 0)
	ns.Await(framework.TuningName, v1alpha1.ConditionStalled, v1alpha1.ReasonRolloutFailed)
	report(corev1.ConditionTrue, 0)
	ns.Rollouts()
	cause := []string{pod.Name, "3 restarts", "timed out waiting for the cache"}
	status(t, admin(), "-n", ns.Name).expect(t, 1, cause...)
	failed := ns.Await(framework.TuningName, v1alpha1.ConditionReady, v1alpha1.ReasonRolloutFailed)
	ns.WantText(framework.Condition(failed, v1alpha1.ConditionReady).Message, cause...)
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

func TestReplacingATuningByForceRestartsNothing(t *testing.T) {
	t.Parallel()
	// The manager keeps a deleted tuning's settings for this long. A slower replacement may rightly restart the pods,
	// so the test then starts again in a new namespace. Every other failure is final.
	const grace = 3 * time.Second
	framework.Eventually(t, func() error {
		ns := tunedProvider(cluster.Namespace(t))
		for _, spec := range []framework.Spec{framework.Workers(20), paused(framework.Workers(20))} {
			start := time.Now()
			ns.Untune()
			ns.Tune(spec)
			if took := time.Since(start); took >= grace {
				return fmt.Errorf("the machine took %s to replace the tuning", took)
			}
			ns.Await(framework.TuningName, v1alpha1.ConditionValid, v1alpha1.ReasonValid)
			ns.WantArgs(ns.Install(ns.VSphere()), framework.VSphereArgs(framework.WorkersFlag(20)))
		}
		wantRollouts(ns, 1)
		return nil
	})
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

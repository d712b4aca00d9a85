package workload

import (
	"cmp"
	"reflect"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/translate"
)

func TestAnOldAvailablePodDoesNotCompleteARollout(t *testing.T) {
	timedOut := []appsv1.DeploymentCondition{{Type: appsv1.DeploymentProgressing, Status: corev1.ConditionFalse}}
	for want, status := range map[v1alpha1.RolloutState]appsv1.DeploymentStatus{
		v1alpha1.RolloutComplete:    {Replicas: 1, UpdatedReplicas: 1, AvailableReplicas: 1},
		v1alpha1.RolloutProgressing: {Replicas: 2, UpdatedReplicas: 1, AvailableReplicas: 1},
		v1alpha1.RolloutFailed:      {Replicas: 2, UpdatedReplicas: 1, AvailableReplicas: 1, Conditions: timedOut},
	} {
		if got := RolloutOf(&appsv1.Deployment{Status: status}).State; got != want {
			t.Errorf("%+v: got %s, want %s", status, got, want)
		}
	}
}

func TestFlagErrorKeepsNamesAndNoValues(t *testing.T) {
	for _, test := range []struct{ message, want string }{
		{
			"Usage of /manager:\n  --v int\nunknown flag: --max-concurrent-reconciles\n",
			"unknown flag: --max-concurrent-reconciles",
		},
		{"unknown shorthand flag: 't' in -token=private", "unknown shorthand flag: 't'"},
		{
			"flag provided but not defined: -sync-period\nUsage of /manager:",
			"flag provided but not defined: -sync-period",
		},
		{"flag needs an argument: --namespace", "flag needs an argument: --namespace"},
		{"bad flag syntax: ---private", "bad flag syntax"},
		{
			`invalid argument "private" for "--sync-period" flag: time: invalid duration "private"`,
			"invalid argument for --sync-period",
		},
		{`invalid argument "private" for "-v, --v" flag: parse error`, "invalid argument for --v"},
		{
			`invalid argument "a\" for \"--private" for "--port" flag: parsing "a\" for \"--private"`,
			"invalid argument for --port",
		},
		{`invalid value "private" for flag -sync-period: parse error`, "invalid argument for -sync-period"},
		{`invalid boolean value "private" for -leader-elect: parse error`, "invalid argument for -leader-elect"},
		{
			`invalid argument "A=true,B=true" for "--feature-gates" flag: unrecognized feature gate: B`,
			"invalid argument for --feature-gates: unrecognized feature gate: B",
		},
		{"panic: cannot log in with private", ""},
	} {
		if got := flagError(test.message); got != test.want {
			t.Errorf("%q: got %q, want %q", test.message, got, test.want)
		}
	}
}

func TestCrashLoopReadsTheSameAtEveryTurn(t *testing.T) {
	crash := corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{
		ExitCode: 2, Reason: "Error", Message: "unknown flag: --x",
	}}
	failureOf := func(status corev1.ContainerStatus) *v1alpha1.Rollout {
		pod := corev1.Pod{Status: corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{status}}}
		return Failure([]corev1.Pod{pod}, translate.Plan{}, time.Now())
	}
	want := failureOf(corev1.ContainerStatus{State: crash, RestartCount: 3})
	for _, state := range []corev1.ContainerState{
		{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}},
		{Running: &corev1.ContainerStateRunning{}},
	} {
		got := failureOf(corev1.ContainerStatus{State: state, LastTerminationState: crash, RestartCount: 3})
		if got == nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
	stable := &corev1.ContainerStateRunning{StartedAt: metav1.NewTime(time.Now().Add(-time.Hour))}
	for _, healthy := range []corev1.ContainerStatus{
		{Ready: true, LastTerminationState: crash},
		{State: corev1.ContainerState{Running: stable}, LastTerminationState: crash, RestartCount: 1},
		{State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ContainerCreating"}}},
	} {
		if got := failureOf(healthy); got != nil {
			t.Errorf("%+v counts as the failure %+v", healthy, got)
		}
	}
}

func TestFailureNamesThePodTheRestartsAndTheCause(t *testing.T) {
	now := time.Now()
	plan := translate.Plan{
		Settings: []translate.Setting{{Flag: "health-addr", Value: ":9443"}},
		Findings: translate.Findings{{Code: translate.CodeUnknownFlag, Flag: "new"}},
	}
	usage := strings.Repeat("  -zap-level value\n    \tThe level\n", 4)
	for name, test := range map[string]struct {
		exit         int32
		reason, log  string
		ran, running time.Duration
		want         string
	}{
		"klog's last error": {exit: 1, log: "I0102 15:04:05.1 1 main.go:1] starting\n" +
			`E0102 15:04:05.2       1 main.go:9] "Unable to start" err="listen tcp :9443: in use"`,
			want: `Error, exit code 1, "Unable to start" err="listen tcp :9443: in use"`},
		"an error above its stack": {exit: 1,
			log:  "2026-01-02T15:04:05Z\tERROR\tsetup\tno such CRD\nmain.main\n\t/src/main.go:9",
			want: "Error, exit code 1, ERROR setup no such CRD"},
		"values that are not ours": {exit: 1,
			log:  "panic: hunter2, swordfish, https://me:pw@vault and AKIA1234567890ABCDEFGHIJKLMNOP fail",
			want: "Error, exit code 1, panic: ***, ***, https://***vault and *** fail"},
		"a usage without its first line": {exit: 2, log: usage,
			want: "Error, exit code 2, it refuses an argument, most likely --new, and prints its usage"},
		"a probe": {reason: "Completed",
			want: "Killed, it was stopped, most likely as its liveness"},
		"memory": {exit: 137, reason: "OOMKilled", want: "OOMKilled, exit code 137"},
		"ready between two deaths": {exit: 1, log: "timed out", ran: 2 * time.Minute, running: time.Minute,
			want: "Error, exit code 1, timed out"},
		"ready for long enough":   {exit: 1, ran: 2 * time.Minute, running: 5 * time.Minute},
		"ready after a bad start": {exit: 1, ran: time.Second, running: time.Minute},
		"ready after a long run":  {exit: 1, ran: time.Hour, running: time.Second},
	} {
		status := corev1.ContainerStatus{Name: "manager", RestartCount: 3, Ready: test.running > 0}
		status.State.Running = &corev1.ContainerStateRunning{StartedAt: metav1.NewTime(now.Add(-test.running))}
		status.LastTerminationState.Terminated = &corev1.ContainerStateTerminated{
			ExitCode: test.exit, Reason: cmp.Or(test.reason, "Error"), Message: test.log,
			StartedAt: metav1.NewTime(now.Add(-test.ran)), FinishedAt: metav1.NewTime(now),
		}
		pod := corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: "capv-1"}}
		pod.Status.ContainerStatuses = []corev1.ContainerStatus{status}
		pod.Spec.Containers = []corev1.Container{{
			Name: "manager", Args: []string{"--health-addr=:9443", "--token", "hunter2", "--new"},
			Env: []corev1.EnvVar{{Value: "swordfish"}}, LivenessProbe: &corev1.Probe{},
		}}
		got := Failure([]corev1.Pod{pod}, plan, now)
		want := "pod capv-1, 3 restarts, container manager, " + test.want
		if (got == nil) != (test.want == "") || got != nil && !strings.HasPrefix(DescribeFailure(*got), want) {
			t.Errorf("%s: got %+v, want %q", name, got, test.want)
		}
	}
}

package workload

import (
	"reflect"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/capiflags/capiflags/api/v1alpha1"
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
	for message, want := range map[string]string{
		"Usage of /manager:\n  --v int\nunknown flag: --max-concurrent-reconciles\n":                "unknown flag: --max-concurrent-reconciles",
		"unknown shorthand flag: 't' in -token=private":                                             "unknown shorthand flag: 't'",
		"flag provided but not defined: -sync-period\nUsage of /manager:":                           "flag provided but not defined: -sync-period",
		"flag needs an argument: --namespace":                                                       "flag needs an argument: --namespace",
		"bad flag syntax: ---private":                                                               "bad flag syntax",
		`invalid argument "private" for "--sync-period" flag: time: invalid duration "private"`:     "invalid argument for --sync-period",
		`invalid argument "private" for "-v, --v" flag: parse error`:                                "invalid argument for --v",
		`invalid argument "a\" for \"--private" for "--port" flag: parsing "a\" for \"--private"`:   "invalid argument for --port",
		`invalid value "private" for flag -sync-period: parse error`:                                "invalid argument for -sync-period",
		`invalid boolean value "private" for -leader-elect: parse error`:                            "invalid argument for -leader-elect",
		`invalid argument "A=true,B=true" for "--feature-gates" flag: unrecognized feature gate: B`: "invalid argument for --feature-gates: unrecognized feature gate: B",
		"panic: cannot log in with private":                                                         "",
	} {
		if got := flagError(message); got != want {
			t.Errorf("%q: got %q, want %q", message, got, want)
		}
	}
}

func TestCrashLoopReadsTheSameAtEveryTurn(t *testing.T) {
	crash := corev1.ContainerState{Terminated: &corev1.ContainerStateTerminated{ExitCode: 2, Reason: "Error", Message: "unknown flag: --x"}}
	failureOf := func(status corev1.ContainerStatus) *v1alpha1.Rollout {
		return Failure([]corev1.Pod{{Status: corev1.PodStatus{ContainerStatuses: []corev1.ContainerStatus{status}}}})
	}
	want := failureOf(corev1.ContainerStatus{State: crash})
	for _, state := range []corev1.ContainerState{
		{Waiting: &corev1.ContainerStateWaiting{Reason: "CrashLoopBackOff"}},
		{Running: &corev1.ContainerStateRunning{}},
	} {
		if got := failureOf(corev1.ContainerStatus{State: state, LastTerminationState: crash, RestartCount: 3}); got == nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %+v, want %+v", got, want)
		}
	}
	for _, healthy := range []corev1.ContainerStatus{
		{Ready: true, LastTerminationState: crash},
		{State: corev1.ContainerState{Waiting: &corev1.ContainerStateWaiting{Reason: "ContainerCreating"}}},
	} {
		if got := failureOf(healthy); got != nil {
			t.Errorf("%+v counts as the failure %+v", healthy, got)
		}
	}
}

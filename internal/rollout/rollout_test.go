package rollout

import (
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
		if got := Of(&appsv1.Deployment{Status: status}).State; got != want {
			t.Errorf("%+v: got %s, want %s", status, got, want)
		}
	}
}

func TestFlagErrorsKeepNamesAndNoValues(t *testing.T) {
	for message, want := range map[string]string{
		"starting\nunknown flag: --workers\nUsage:":                      "unknown flag: --workers",
		"flag provided but not defined: -sync-period":                    "flag provided but not defined: -sync-period",
		`invalid argument "secret" for "-v, --v" flag: parsing "secret"`: "invalid argument for --v",
		"panic: the token secret has expired":                            "",
	} {
		if got := flagError(message); got != want {
			t.Errorf("%q: got %q, want %q", message, got, want)
		}
	}
}

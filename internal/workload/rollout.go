package workload

import (
	"cmp"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/capiflags/capiflags/api/v1alpha1"
)

// Observed reports whether the status of d is about its current spec.
func Observed(d *appsv1.Deployment) bool { return d.Status.ObservedGeneration >= d.Generation }

// RolloutOf reads an observed Deployment's status. Its Available condition
// proves nothing, as an old pod keeps that true.
func RolloutOf(d *appsv1.Deployment) v1alpha1.Rollout {
	want, s := ptr.Deref(d.Spec.Replicas, 1), d.Status
	switch {
	case want == 0:
		return v1alpha1.Rollout{State: v1alpha1.RolloutScaledToZero}
	case s.UpdatedReplicas >= want && s.Replicas == s.UpdatedReplicas && s.AvailableReplicas >= want:
		return v1alpha1.Rollout{State: v1alpha1.RolloutComplete}
	case d.Spec.Paused:
		return v1alpha1.Rollout{State: v1alpha1.RolloutProgressing, Message: "the Deployment is paused"}
	}
	for _, c := range s.Conditions {
		if c.Type == appsv1.DeploymentProgressing && c.Status == corev1.ConditionFalse ||
			c.Type == appsv1.DeploymentReplicaFailure && c.Status == corev1.ConditionTrue {
			return v1alpha1.Rollout{State: v1alpha1.RolloutFailed, Reason: c.Reason}
		}
	}
	return v1alpha1.Rollout{State: v1alpha1.RolloutProgressing}
}

// NewPods keeps the pods that run the template's command line and, unless
// admission has rewritten it in them all, its image. They are sorted by name.
func NewPods(pods []corev1.Pod, d *appsv1.Deployment, container string) []corev1.Pod {
	want := Container(&d.Spec.Template.Spec, container)
	pods = slices.DeleteFunc(pods, func(pod corev1.Pod) bool {
		got := Container(&pod.Spec, container)
		return pod.DeletionTimestamp != nil || pod.Status.Phase == corev1.PodFailed ||
			!slices.Equal(got.Command, want.Command) || !slices.Equal(got.Args, want.Args)
	})
	hasImage := func(pod corev1.Pod) bool { return Container(&pod.Spec, container).Image == want.Image }
	if slices.ContainsFunc(pods, hasImage) {
		pods = slices.DeleteFunc(pods, func(pod corev1.Pod) bool { return !hasImage(pod) })
	}
	slices.SortFunc(pods, func(a, b corev1.Pod) int { return cmp.Compare(a.Name, b.Name) })
	return pods
}

// AvailableSince returns when d last became available or ceased to be.
func AvailableSince(d *appsv1.Deployment) time.Time {
	for _, c := range d.Status.Conditions {
		if c.Type == appsv1.DeploymentAvailable {
			return c.LastTransitionTime.Time
		}
	}
	return time.Time{}
}

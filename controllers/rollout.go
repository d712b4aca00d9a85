package controllers

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/capiflags/capiflags/api/v1alpha1"
)

// rolloutWatch is what is known of the pods of one template.
type rolloutWatch struct {
	template string
	// observed says that the Deployment's controller has seen the template. It
	// spares the status a flicker when only an annotation raises the generation.
	observed bool
	// trouble is what the pods said when they were last read, if anything.
	trouble *v1alpha1.Rollout
	readAt  time.Time
}

// observeRollout returns the rollout's state, and how long until its pods are
// to be read again, which is 0 when it is over.
func (s *syncer) observeRollout(ctx context.Context, v view, watch *rolloutWatch) (v1alpha1.Rollout, time.Duration) {
	d := v.deployment
	if watch.template != templateDigest(d) {
		*watch = rolloutWatch{template: templateDigest(d)}
	}
	if watch.observed = watch.observed || observed(d); !watch.observed {
		return v1alpha1.Rollout{State: v1alpha1.RolloutProgressing}, 0
	}
	rollout := rolloutOf(d)
	if rollout.State == v1alpha1.RolloutComplete || rollout.State == v1alpha1.RolloutScaledToZero {
		watch.trouble, watch.readAt = nil, time.Time{}
		return rollout, 0
	}
	if time.Since(watch.readAt) >= s.opts.StatusInterval {
		var pods corev1.PodList
		if err := listSelected(ctx, s.client, d, &pods); err != nil {
			log.FromContext(ctx).Error(err, "Reporting the rollout without its pods")
			watch.trouble = &v1alpha1.Rollout{State: rollout.State, Reason: rollout.Reason, Message: "the manager cannot list pods: " + apiReason(err)}
		} else {
			watch.trouble = failureIn(newPods(pods.Items, d, v.out.record.Container))
		}
		watch.readAt = time.Now()
	}
	if watch.trouble != nil {
		rollout = *watch.trouble
	}
	return rollout, max(time.Until(watch.readAt.Add(s.opts.StatusInterval)), time.Millisecond)
}

func observed(d *appsv1.Deployment) bool { return d.Status.ObservedGeneration >= d.Generation }

// rolloutOf reads an observed Deployment's status. Its Available condition
// proves nothing, as an old pod keeps that true.
func rolloutOf(d *appsv1.Deployment) v1alpha1.Rollout {
	want, s := int32(1), d.Status
	if d.Spec.Replicas != nil {
		want = *d.Spec.Replicas
	}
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
			return v1alpha1.Rollout{State: v1alpha1.RolloutFailed, Reason: clean(c.Reason, maxName)}
		}
	}
	return v1alpha1.Rollout{State: v1alpha1.RolloutProgressing}
}

// newPods keeps the pods that run the template's command line and, unless
// admission has rewritten it in them all, its image. They are sorted by name.
func newPods(pods []corev1.Pod, d *appsv1.Deployment, container string) []corev1.Pod {
	line, image := lineOf(podOf(d), container), findContainer(podOf(d), container).Image
	pods = slices.DeleteFunc(pods, func(pod corev1.Pod) bool {
		return pod.DeletionTimestamp != nil || pod.Status.Phase == corev1.PodFailed || !lineOf(&pod.Spec, container).Equal(line)
	})
	hasImage := func(pod corev1.Pod) bool { return findContainer(&pod.Spec, container).Image == image }
	if slices.ContainsFunc(pods, hasImage) {
		pods = slices.DeleteFunc(pods, func(pod corev1.Pod) bool { return !hasImage(pod) })
	}
	slices.SortFunc(pods, func(a, b corev1.Pod) int { return cmp.Compare(a.Name, b.Name) })
	return pods
}

// failureIn returns the first failing container, or nil. It says the same all
// through a crash loop's turns, so that those cause no write.
func failureIn(pods []corev1.Pod) *v1alpha1.Rollout {
	for _, pod := range pods {
		for _, c := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
			if c.Ready {
				continue
			}
			failure := &v1alpha1.Rollout{State: v1alpha1.RolloutFailed, Container: c.Name}
			if ended := cmp.Or(c.State.Terminated, c.LastTerminationState.Terminated); ended != nil && (ended.ExitCode != 0 || c.RestartCount > 0) {
				failure.Reason, failure.ExitCode, failure.Message = clean(ended.Reason, maxName), &ended.ExitCode, flagError(ended.Message)
				return failure
			}
			if c.State.Waiting == nil {
				continue
			}
			switch failure.Reason = c.State.Waiting.Reason; failure.Reason {
			case "ErrImagePull", "ImagePullBackOff":
				failure.Reason = "ImagePullBackOff"
				return failure
			case "InvalidImageName", "ErrImageNeverPull", "CreateContainerConfigError", "CreateContainerError", "CrashLoopBackOff":
				return failure
			}
		}
	}
	return nil
}

const (
	flagName = `(-{1,2}[A-Za-z0-9][-\w.]*)`
	badValue = `invalid (?:argument|value|boolean value) "(?:[^"\\]|\\.)*" for (?:flag )?"?(?:-\w, )?` + flagName
)

// flagErrors are the ways in which pflag and flag refuse a command line. Only
// names are taken from a match: the rest may be a value that is none of ours.
var flagErrors = []struct {
	pattern *regexp.Regexp
	text    string
}{
	{regexp.MustCompile(badValue + `.*unrecognized feature gate: (\w+)`), "invalid argument for $1: unrecognized feature gate: $2"},
	{regexp.MustCompile(badValue), "invalid argument for $1"},
	{regexp.MustCompile(`unknown flag: ` + flagName), "unknown flag: $1"},
	{regexp.MustCompile(`unknown shorthand flag: '(\w)'`), "unknown shorthand flag: '$1'"},
	{regexp.MustCompile(`flag provided but not defined: ` + flagName), "flag provided but not defined: $1"},
	{regexp.MustCompile(`flag needs an argument: ` + flagName), "flag needs an argument: $1"},
	{regexp.MustCompile(`bad flag syntax: `), "bad flag syntax"},
}

// flagError finds the parser's complaint in a container's termination message.
func flagError(message string) string {
	for _, known := range flagErrors {
		if match := known.pattern.FindStringSubmatchIndex(message); match != nil {
			return clean(string(known.pattern.ExpandString(nil, known.text, message, match)), maxName)
		}
	}
	return ""
}

package workload

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"

	"github.com/capiflags/capiflags/api/v1alpha1"
)

// Observed reports whether the status of d is about its current spec.
func Observed(d *appsv1.Deployment) bool { return d.Status.ObservedGeneration >= d.Generation }

// RolloutOf reads an observed Deployment's status. Its Available condition
// proves nothing, as an old pod keeps that true.
func RolloutOf(d *appsv1.Deployment) v1alpha1.Rollout {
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

// Failure returns the first failing container, or nil. Its text is the
// cluster's, so escape and bound it before showing it.
func Failure(pods []corev1.Pod) *v1alpha1.Rollout {
	for _, pod := range pods {
		for _, c := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
			if c.Ready {
				continue
			}
			failure := &v1alpha1.Rollout{State: v1alpha1.RolloutFailed, Container: c.Name}
			if ended := cmp.Or(c.State.Terminated, c.LastTerminationState.Terminated); ended != nil && (ended.ExitCode != 0 || c.RestartCount > 0) {
				failure.Reason, failure.ExitCode, failure.Message = ended.Reason, &ended.ExitCode, flagError(ended.Message)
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
	pattern func() *regexp.Regexp
	text    string
}{
	{lazily(badValue + `.*unrecognized feature gate: (\w+)`), "invalid argument for $1: unrecognized feature gate: $2"},
	{lazily(badValue), "invalid argument for $1"},
	{lazily(`unknown flag: ` + flagName), "unknown flag: $1"},
	{lazily(`unknown shorthand flag: '(\w)'`), "unknown shorthand flag: '$1'"},
	{lazily(`flag provided but not defined: ` + flagName), "flag provided but not defined: $1"},
	{lazily(`flag needs an argument: ` + flagName), "flag needs an argument: $1"},
	{lazily(`bad flag syntax: `), "bad flag syntax"},
}

// flagError finds the parser's complaint in a container's termination message.
func flagError(message string) string {
	for _, known := range flagErrors {
		if match := known.pattern().FindStringSubmatchIndex(message); match != nil {
			return string(known.pattern().ExpandString(nil, known.text, message, match))
		}
	}
	return ""
}

// lazily keeps the compiling out of the start of every command.
func lazily(pattern string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(pattern) })
}

// DescribeFailure puts a failed rollout on one line.
func DescribeFailure(r v1alpha1.Rollout) string {
	parts := []string{r.Reason}
	if r.Container != "" {
		parts = []string{"container " + r.Container, r.Reason}
	}
	if r.ExitCode != nil {
		parts = append(parts, "exit code "+strconv.Itoa(int(*r.ExitCode)))
	}
	return strings.Join(slices.DeleteFunc(append(parts, r.Message), func(part string) bool { return part == "" }), ", ")
}

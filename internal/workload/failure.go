package workload

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/utils/ptr"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/translate"
)

const (
	// stableAfter is how long a container must run for the kubelet to forget its crashes.
	stableAfter = 10 * time.Minute
	// maxCause bounds a failure's message, in bytes.
	maxCause = 400

	exitKilled, exitTerminated = 128 + 9, 128 + 15
)

// Failure returns the first failing container, or nil. The plan tells which
// values capiflags manages, and so may show.
func Failure(pods []corev1.Pod, plan translate.Plan, now time.Time) *v1alpha1.Rollout {
	for _, pod := range pods {
		for _, c := range slices.Concat(pod.Status.InitContainerStatuses, pod.Status.ContainerStatuses) {
			if c.Ready && !keepsDying(c, now) || isStable(c, now) {
				continue
			}
			failure := &v1alpha1.Rollout{
				State: v1alpha1.RolloutFailed, Pod: pod.Name, Container: c.Name, Restarts: c.RestartCount,
			}
			ended := cmp.Or(c.State.Terminated, c.LastTerminationState.Terminated)
			if ended != nil && (ended.ExitCode != 0 || c.RestartCount > 0) {
				all := &corev1.PodSpec{Containers: slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers)}
				explainExit(failure, ended, Container(all, c.Name), plan)
				return failure
			}
			if c.State.Waiting == nil {
				continue
			}
			switch failure.Reason = c.State.Waiting.Reason; failure.Reason {
			case "ErrImagePull", "ImagePullBackOff":
				failure.Reason = "ImagePullBackOff" // The two take turns, which must cause no write.
				return failure
			case "InvalidImageName", "ErrImageNeverPull", "CreateContainerConfigError", "CreateContainerError",
				"CrashLoopBackOff":
				return failure
			}
		}
	}
	return nil
}

// isStable reports whether a container has run so long that its last exit explains nothing.
func isStable(c corev1.ContainerStatus, now time.Time) bool {
	running := c.State.Running
	return running != nil && !running.StartedAt.IsZero() && now.Sub(running.StartedAt.Time) > stableAfter
}

// keepsDying reports whether a container that is ready has died repeatedly, and
// has not yet run twice as long as it did the last time.
func keepsDying(c corev1.ContainerStatus, now time.Time) bool {
	last := c.LastTerminationState.Terminated
	if last == nil || c.RestartCount < 2 || c.State.Running == nil {
		return false
	}
	ran := last.FinishedAt.Sub(last.StartedAt.Time)
	return ran < stableAfter && now.Sub(c.State.Running.StartedAt.Time) < min(2*ran, stableAfter)
}

func explainExit(
	failure *v1alpha1.Rollout, ended *corev1.ContainerStateTerminated, c corev1.Container, plan translate.Plan,
) {
	failure.Reason = ended.Reason
	if ended.ExitCode != 0 {
		failure.ExitCode = &ended.ExitCode
	}
	stopped := slices.Contains([]int32{0, exitKilled, exitTerminated}, ended.ExitCode) && ended.Reason != "OOMKilled"
	switch {
	case stopped && (c.LivenessProbe != nil || c.StartupProbe != nil):
		failure.Reason = "Killed"
		failure.Message = "it was stopped, most likely as its liveness or startup probe fails; " +
			"`kubectl describe pod` shows the probe's error"
	case ended.ExitCode == 0:
		failure.Message = "it exits without an error, and a manager should keep running"
	case ended.Reason != "OOMKilled":
		failure.Message = text.Clip(cause(ended.Message, c, plan), maxCause)
	}
}

// DescribeFailure puts a failed rollout on one line.
func DescribeFailure(r v1alpha1.Rollout) string {
	var parts []string
	add := func(present bool, format string, args ...any) {
		if present {
			parts = append(parts, fmt.Sprintf(format, args...))
		}
	}
	add(r.Pod != "", "pod %s", r.Pod)
	add(r.Restarts == 1, "1 restart")
	add(r.Restarts > 1, "%d restarts", r.Restarts)
	add(r.Container != "", "container %s", r.Container)
	add(r.Reason != "", "%s", r.Reason)
	add(r.ExitCode != nil, "exit code %d", ptr.Deref(r.ExitCode, 0))
	add(r.Message != "", "%s", r.Message)
	return strings.Join(parts, ", ")
}

package probe

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/controllers/internal/lookup"
	"github.com/capiflags/capiflags/internal/learn/image"
	"github.com/capiflags/capiflags/internal/translate"
)

const (
	// maxContainers bounds one Pod, and so what it takes of a namespace's quota.
	maxContainers = 16
	// pollInterval is how often the Pod is read. The manager may not watch Pods.
	pollInterval = 500 * time.Millisecond
	// cleanupTimeout bounds the delete, which also runs when the manager stops.
	cleanupTimeout = 5 * time.Second
)

// failure is an error with a reason of [v1alpha1.ConditionLearnt].
type failure struct{ reason, message string }

func (f *failure) Error() string { return f.message }

// runner runs a program in probe Pods, one Pod after the other.
type runner struct {
	// model is the provider's pod, and container is the program to run.
	model     *corev1.PodSpec
	container translate.Container
	// nodeName is set to run exactly the image that one node has under the tag.
	nodeName string

	pods    corev1client.PodInterface
	timeout time.Duration
	// imageID identifies the image that ran.
	imageID string
}

// run is an [image.Runner].
func (r *runner) run(ctx context.Context, runs [][]string) ([]string, error) {
	var outputs []string
	for batch := range slices.Chunk(runs, maxContainers) {
		logs, err := r.runPod(ctx, r.newPod(batch))
		if err != nil {
			return nil, err
		}
		outputs = append(outputs, logs...)
	}
	return outputs, nil
}

func (r *runner) runPod(ctx context.Context, pod *corev1.Pod) (logs []string, err error) {
	ctx, cancel := context.WithTimeout(ctx, r.timeout)
	defer cancel()
	// A manager that was killed may have left its Pod.
	if err := r.deletePod(ctx); err != nil {
		return nil, refused(err)
	}
	defer func() { err = errors.Join(err, r.deletePod(ctx)) }()

	// RBAC can limit a create to one name only if it is a server-side apply.
	body, err := json.Marshal(pod)
	if err != nil {
		return nil, err
	}
	opts := metav1.PatchOptions{FieldManager: lookup.FieldManager}
	stored, err := r.pods.Patch(ctx, PodName, types.ApplyPatchType, body, opts)
	if err != nil {
		return nil, refused(err)
	}
	if err := r.await(ctx, pod, stored); err != nil {
		return nil, err
	}
	for _, c := range pod.Spec.Containers {
		opts := &corev1.PodLogOptions{Container: c.Name, LimitBytes: new(int64(image.MaxOutput + 1))}
		log, err := r.pods.GetLogs(PodName, opts).DoRaw(ctx)
		switch {
		case err != nil:
			return nil, fmt.Errorf("reading the probe Pod's log: %w", err)
		case len(log) > image.MaxOutput:
			return nil, &failure{v1alpha1.ReasonProgramNotUnderstood, image.ErrTooMuchOutput.Error()}
		}
		logs = append(logs, string(log))
	}
	return logs, nil
}

func (r *runner) deletePod(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), cleanupTimeout)
	defer cancel()
	return client.IgnoreNotFound(r.pods.Delete(ctx, PodName, *metav1.NewDeleteOptions(0)))
}

func refused(err error) error {
	if apierrors.IsForbidden(err) || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) {
		return &failure{v1alpha1.ReasonProbeRefused, "the probe Pod was refused: " + err.Error()}
	}
	return fmt.Errorf("creating the probe Pod: %w", err)
}

// await waits until the containers that we asked for have ended. An injected sidecar may run on.
func (r *runner) await(ctx context.Context, asked, stored *corev1.Pod) error {
	uid := stored.UID
	err := wait.PollUntilContextCancel(ctx, pollInterval, false, func(ctx context.Context) (bool, error) {
		pod, err := r.pods.Get(ctx, PodName, metav1.GetOptions{})
		if apierrors.IsNotFound(err) || err == nil && pod.UID != uid {
			return false, errors.New("the probe Pod was deleted")
		} else if err != nil {
			return false, fmt.Errorf("reading the probe Pod: %w", err)
		}
		stored = pod
		return r.ended(asked, pod)
	})
	if err == nil || ctx.Err() == nil {
		return err
	}
	return timedOut(stored, r.timeout)
}

// timedOut explains why a Pod has not ended in time.
func timedOut(pod *corev1.Pod, timeout time.Duration) error {
	message := "the probe Pod did not start within %s, as its image was not ready"
	running := func(s corev1.ContainerStatus) bool { return s.State.Running != nil }
	if slices.ContainsFunc(pod.Status.ContainerStatuses, running) {
		message = "the program did not end within %s, so it hangs or ignores its arguments"
	} else if pod.Spec.NodeName == "" {
		message = "the probe Pod did not start within %s, as no node took it"
	}
	return &failure{v1alpha1.ReasonProbeTimedOut, fmt.Sprintf(message, timeout)}
}

// ended reports whether all runs are over, or why they never will be.
func (r *runner) ended(asked, pod *corev1.Pod) (bool, error) {
	ended := 0
	for _, c := range asked.Spec.Containers {
		status := containerStatus(pod, c.Name)
		switch reason := ptr.Deref(status.State.Waiting, corev1.ContainerStateWaiting{}).Reason; reason {
		case "ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName":
			return false, &failure{v1alpha1.ReasonImagePullFailed, "the probe Pod's node cannot pull the image"}
		case "CreateContainerConfigError", "CreateContainerError", "RunContainerError":
			return false, errors.New("the probe Pod's container cannot start: " + reason)
		}
		// A parser ends with 0, 1 or 2. The runtime adds 128 for a signal, and for a program that it cannot start.
		if t := status.State.Terminated; t != nil && t.ExitCode >= 128 && t.ExitCode < 255 {
			return false, fmt.Errorf("the probe Pod's container ended with %s and exit code %d", t.Reason, t.ExitCode)
		} else if t != nil {
			ended, r.imageID = ended+1, status.ImageID
		}
	}
	// A container's exit code fails the Pod too, but gives it no reason.
	if pod.Status.Phase == corev1.PodFailed && pod.Status.Reason != "" && ended < len(asked.Spec.Containers) {
		return false, errors.New("the probe Pod failed: " + pod.Status.Reason)
	}
	return ended == len(asked.Spec.Containers), nil
}

// containerStatus returns the zero status for a container that has none yet.
func containerStatus(pod *corev1.Pod, name string) corev1.ContainerStatus {
	for _, status := range pod.Status.ContainerStatuses {
		if status.Name == name {
			return status
		}
	}
	return corev1.ContainerStatus{}
}

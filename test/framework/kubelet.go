package framework

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/types"
	typedcorev1 "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/tools/cache"
	"k8s.io/klog/v2"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/imageref"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/test/framework/realflags"
)

// Kubelet stands in for the kubelet. It runs nothing: it parses a container's
// arguments with the real flags of its image, and writes the pod's status. A
// pod is Ready when they parse. Otherwise the container is in CrashLoopBackOff,
// having exited with code 2 and the parser's error as its message.
//
// It knows the images given to [Kubelet.RegisterImage], and a container named manager
// whose pod's provider label and tag name a catalog release. Other containers always start.
type Kubelet struct {
	pods typedcorev1.PodsGetter

	mu      sync.Mutex
	images  map[string]v1alpha1.ProviderFlagSetSpec
	held    map[string]bool
	started map[types.UID]bool
}

// RegisterImage gives the flags of an image, for pods that start from now on.
func (k *Kubelet) RegisterImage(image string, flags v1alpha1.ProviderFlagSetSpec) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.images[image] = flags
}

// Hold leaves a namespace's new pods Pending, and so its rollouts open, until
// release is called.
func (k *Kubelet) Hold(namespace string) (release func()) {
	set := func(held bool) {
		k.mu.Lock()
		defer k.mu.Unlock()
		k.held[namespace] = held
	}
	set(true)
	return func() { set(false) }
}

func (c *Cluster) startKubelet(context.Context) error {
	user, err := c.User(kubeletUser, "system:masters")
	if err != nil {
		return err
	}
	core, err := typedcorev1.NewForConfig(user.Config)
	if err != nil {
		return err
	}
	k := &Kubelet{
		pods: core, images: map[string]v1alpha1.ProviderFlagSetSpec{},
		held: map[string]bool{}, started: map[types.UID]bool{},
	}
	ctx, cancel := context.WithCancel(klog.NewContext(context.Background(), logr.Discard()))
	pending := fields.OneTermEqualSelector("status.phase", string(corev1.PodPending))
	_, informer := cache.NewInformerWithOptions(cache.InformerOptions{
		ListerWatcher: cache.NewListWatchFromClient(core.RESTClient(), "pods", metav1.NamespaceAll, pending),
		ObjectType:    &corev1.Pod{},
		// The resync retries held pods and failed writes.
		ResyncPeriod: time.Second,
		Handler: cache.ResourceEventHandlerFuncs{
			AddFunc:    func(pod any) { k.start(ctx, pod.(*corev1.Pod)) },
			UpdateFunc: func(_, pod any) { k.start(ctx, pod.(*corev1.Pod)) },
		},
	})
	go informer.RunWithContext(ctx)
	c.atStop(cancel)
	c.Kubelet = k
	return nil
}

func (k *Kubelet) start(ctx context.Context, pod *corev1.Pod) {
	k.mu.Lock()
	// Under load the resyncs queue up faster than their stale writes can fail.
	skip := k.held[pod.Namespace] || k.started[pod.UID]
	k.mu.Unlock()
	if skip {
		return
	}
	pod = pod.DeepCopy()
	now := metav1.Now()
	ready := corev1.ConditionTrue
	for _, container := range pod.Spec.Containers {
		status := containerStatus(&container, k.parse(pod, &container), now)
		if !status.Ready {
			ready = corev1.ConditionFalse
		}
		pod.Status.ContainerStatuses = append(pod.Status.ContainerStatuses, status)
	}
	pod.Status.Phase, pod.Status.StartTime = corev1.PodRunning, &now
	pod.Status.Conditions = []corev1.PodCondition{
		{Type: corev1.ContainersReady, Status: ready, LastTransitionTime: now},
		{Type: corev1.PodReady, Status: ready, LastTransitionTime: now},
	}
	_, err := k.pods.Pods(pod.Namespace).UpdateStatus(ctx, pod, metav1.UpdateOptions{})
	k.mu.Lock()
	defer k.mu.Unlock()
	k.started[pod.UID] = err == nil || apierrors.IsNotFound(err)
}

func (k *Kubelet) parse(pod *corev1.Pod, container *corev1.Container) error {
	k.mu.Lock()
	flags, known := k.images[container.Image]
	k.mu.Unlock()
	if !known && container.Name == "manager" {
		flags, known = catalogFlags(pod.Labels[translate.ProviderLabel], container.Image)
	}
	if !known {
		return nil
	}
	args := container.Args
	if len(container.Command) > 0 {
		args = slices.Concat(container.Command[1:], args)
	}
	_, err := realflags.Parse(flags, expand(args, environment(container, pod.Namespace, pod.Name)))
	return err
}

func containerStatus(container *corev1.Container, failure error, now metav1.Time) corev1.ContainerStatus {
	status := corev1.ContainerStatus{
		Name: container.Name, Image: container.Image, Ready: failure == nil, Started: new(failure == nil),
	}
	if failure == nil {
		status.State.Running = &corev1.ContainerStateRunning{StartedAt: now}
		return status
	}
	status.RestartCount = 1
	status.State.Waiting = &corev1.ContainerStateWaiting{
		Reason:  "CrashLoopBackOff",
		Message: fmt.Sprintf("back-off 10s restarting failed container=%s", container.Name),
	}
	status.LastTerminationState.Terminated = &corev1.ContainerStateTerminated{
		ExitCode: 2, Reason: "Error", Message: failure.Error(), StartedAt: now, FinishedAt: now,
	}
	return status
}

func catalogFlags(provider, image string) (v1alpha1.ProviderFlagSetSpec, bool) {
	version, _ := imageref.TagVersion(image)
	release, err := translate.Builtin().Release(provider, version)
	if err != nil {
		return v1alpha1.ProviderFlagSetSpec{}, false
	}
	return release.FlagSet(), true
}

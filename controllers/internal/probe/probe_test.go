package probe

import (
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/translate"
)

var container = translate.Container{Name: "manager", Image: "example.com/capv:v9"}

func TestVersionOfAnImage(t *testing.T) {
	digest := "@sha256:" + strings.Repeat("ab", 32)
	for image, want := range map[string]string{
		"capv:v9": "v9", "capv:v9" + digest: "v9", "capv" + digest: "sha256-abababababab",
		"capv:_dev": "dev", "capv:_": "latest", "example.com:5000/capv": "latest",
	} {
		if got := versionOf(image); got != want {
			t.Errorf("%s: got %q, want %q", image, got, want)
		}
	}
}

func TestOnlyAMovedTagIsProbedAgain(t *testing.T) {
	learned := &v1alpha1.ProviderFlagSet{ObjectMeta: metav1.ObjectMeta{
		UID: "1", Labels: map[string]string{v1alpha1.LearntLabel: "true"},
		Annotations: map[string]string{v1alpha1.ImageIDAnnotation: "old"},
	}}
	for name, test := range map[string]struct {
		set     *v1alpha1.ProviderFlagSet
		running string
		want    bool
	}{
		"no cached flag set": {nil, "old", false},
		"no stored flag set": {&v1alpha1.ProviderFlagSet{}, "old", false},
		"the same image":     {learned, "old", true},
		"no running pod":     {learned, "", true},
		"a moved tag":        {learned, "new", false},
		"a person's own":     {&v1alpha1.ProviderFlagSet{ObjectMeta: metav1.ObjectMeta{UID: "1"}}, "new", true},
	} {
		if got := upToDate(test.set, test.running); got != test.want {
			t.Errorf("%s: up to date is %t, want %t", name, got, test.want)
		}
	}
}

func TestNewestPodHasPulledTheImage(t *testing.T) {
	pod := func(created int64, image, id string) (p corev1.Pod) {
		p.CreationTimestamp = metav1.Unix(created, 0)
		p.Spec.Containers = []corev1.Container{{Name: container.Name, Image: image}}
		p.Status.ContainerStatuses = []corev1.ContainerStatus{{Name: container.Name, ImageID: id}}
		return p
	}
	image := container.Image
	pods := []corev1.Pod{
		pod(1, image, "a"), pod(3, image, "b"), pod(2, image, "c"), pod(4, image, ""), pod(5, "x", "d"),
	}
	if newest, id := newestPod(pods, container); id != "b" || newest.CreationTimestamp.Unix() != 3 {
		t.Errorf("got the image %q, want b", id)
	}
	if newest, id := newestPod(pods[3:], container); newest != nil || id != "" {
		t.Errorf("got the image %q, want no pod", id)
	}
}

func TestProbePodTakesNoCredentialsAndNeverRunsAsRoot(t *testing.T) {
	for name, test := range map[string]struct {
		podUser, containerUser *int64
		want                   int64
	}{
		"no user":              {nil, nil, nonRoot},
		"the pod's user":       {new(int64(7)), nil, 7},
		"the container's user": {new(int64(7)), new(int64(8)), 8},
		"root":                 {new(int64(7)), new(int64(0)), nonRoot},
	} {
		model := &corev1.PodSpec{
			ServiceAccountName: "capv", Volumes: []corev1.Volume{{Name: "credentials"}},
			SecurityContext: &corev1.PodSecurityContext{RunAsUser: test.podUser},
			Containers: []corev1.Container{{
				Name: container.Name, Command: []string{"/manager", "--token", "a"}, Env: []corev1.EnvVar{{Name: "A"}},
				SecurityContext: &corev1.SecurityContext{RunAsUser: test.containerUser},
			}},
		}
		pod := (&runner{model: model, container: container}).newPod([][]string{{"--help"}}).Spec
		c := pod.Containers[0]
		if got := *pod.SecurityContext.RunAsUser; got != test.want {
			t.Errorf("%s: runs as %d, want %d", name, got, test.want)
		}
		if pod.ServiceAccountName != "" || *pod.AutomountServiceAccountToken || pod.Volumes != nil || c.Env != nil ||
			c.Image != container.Image || strings.Join(slices.Concat(c.Command, c.Args), " ") != "/manager --help" {
			t.Errorf("%s: got %+v", name, pod)
		}
	}
}

func TestWhenAProbePodHasEnded(t *testing.T) {
	type state = corev1.ContainerState
	waiting := func(reason string) state { return state{Waiting: &corev1.ContainerStateWaiting{Reason: reason}} }
	exit := func(code int32) state { return state{Terminated: &corev1.ContainerStateTerminated{ExitCode: code}} }
	// The Pod's other container has ended. want is "true", "false" or the reason for the failure.
	for name, test := range map[string]struct {
		state           state
		podReason, want string
	}{
		"no status yet":      {state{}, "", "false"},
		"being created":      {waiting("ContainerCreating"), "", "false"},
		"a parser's refusal": {exit(2), "", "true"},
		"an exit with -1":    {exit(255), "", "true"},
		"a signal":           {exit(137), "", v1alpha1.ReasonProbeFailed},
		"no image":           {waiting("ErrImagePull"), "", v1alpha1.ReasonImagePullFailed},
		"no program":         {waiting("RunContainerError"), "", v1alpha1.ReasonProbeFailed},
		"evicted early":      {state{}, "Evicted", v1alpha1.ReasonProbeFailed},
		"evicted at the end": {exit(0), "Evicted", "true"},
	} {
		pod := &corev1.Pod{Spec: corev1.PodSpec{Containers: []corev1.Container{{Name: "a"}, {Name: "b"}}}}
		pod.Status.ContainerStatuses = []corev1.ContainerStatus{
			{Name: "a", State: exit(0)}, {Name: "b", State: test.state}, {Name: "sidecar"},
		}
		if pod.Status.Reason = test.podReason; test.podReason != "" {
			pod.Status.Phase = corev1.PodFailed
		}
		ended, err := new(runner).ended(pod, pod)
		got := strconv.FormatBool(ended)
		if err != nil {
			got = notLearned(err).Reason
		}
		if got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}

func TestTimeoutNamesItsCause(t *testing.T) {
	scheduled := corev1.PodSpec{NodeName: "node"}
	running := []corev1.ContainerStatus{{State: corev1.ContainerState{Running: &corev1.ContainerStateRunning{}}}}
	for want, pod := range map[string]*corev1.Pod{
		"no node took it":         {},
		"its image was not ready": {Spec: scheduled},
		"did not end within 1m0s": {Spec: scheduled, Status: corev1.PodStatus{ContainerStatuses: running}},
	} {
		got := notLearned(timedOut(pod, time.Minute))
		if got.Reason != v1alpha1.ReasonProbeTimedOut || !strings.Contains(got.Message, want) {
			t.Errorf("got %+v, want %q", got, want)
		}
	}
}

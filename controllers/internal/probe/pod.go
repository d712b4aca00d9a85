package probe

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capiflags/capiflags/internal/workload"
)

// PodName is the name of every probe Pod. The manager's rights are limited to it.
const PodName = "capiflags-probe"

// nonRoot is the user of distroless images, on which most providers are built.
const nonRoot = 65532

// template is all that a probe Pod takes from the provider's pod. With no label
// the provider's Service does not select it, and with no environment, volume or
// token it has no credentials.
type template struct {
	namespace, image string
	command          []string
	pullPolicy       corev1.PullPolicy
	pullSecrets      []corev1.LocalObjectReference
	nodeSelector     map[string]string
	tolerations      []corev1.Toleration
	user             int64
	// nodeName is set to run exactly the image that one node has under the tag.
	nodeName string
}

func newTemplate(namespace string, pod *corev1.PodSpec, container string) template {
	c := workload.Container(pod, container)
	t := template{
		namespace: namespace, image: c.Image, command: c.Command, pullPolicy: c.ImagePullPolicy,
		pullSecrets: pod.ImagePullSecrets, nodeSelector: pod.NodeSelector, tolerations: pod.Tolerations, user: nonRoot,
	}
	// Flags in the command are arguments too.
	if i := slices.IndexFunc(t.command, func(word string) bool { return strings.HasPrefix(word, "-") }); i >= 0 {
		t.command = t.command[:i]
	}
	// Some clusters admit only certain users, and the provider's is one of them.
	ofPod, ofContainer := cmp.Or(pod.SecurityContext, &corev1.PodSecurityContext{}), cmp.Or(c.SecurityContext, &corev1.SecurityContext{})
	if user := cmp.Or(ofContainer.RunAsUser, ofPod.RunAsUser); user != nil && *user != 0 {
		t.user = *user
	}
	return t
}

// pod returns a Pod with a container for each run, within the restricted Pod Security Standard.
func (t *template) pod(runs [][]string, deadline time.Duration) *corev1.Pod {
	pod := &corev1.Pod{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: metav1.ObjectMeta{Namespace: t.namespace, Name: PodName},
		Spec: corev1.PodSpec{
			ImagePullSecrets: t.pullSecrets, NodeSelector: t.nodeSelector, Tolerations: t.tolerations, NodeName: t.nodeName,

			AutomountServiceAccountToken:  new(false),
			EnableServiceLinks:            new(false),
			RestartPolicy:                 corev1.RestartPolicyNever,
			ActiveDeadlineSeconds:         new(int64(deadline/time.Second) + 1),
			TerminationGracePeriodSeconds: new(int64(0)),
			SecurityContext: &corev1.PodSecurityContext{
				RunAsNonRoot: new(true), RunAsUser: new(t.user),
				SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
			},
		},
	}
	for i, args := range runs {
		pod.Spec.Containers = append(pod.Spec.Containers, corev1.Container{
			Name: "run-" + strconv.Itoa(i), Image: t.image, ImagePullPolicy: t.pullPolicy, Command: t.command, Args: args,
			Resources: corev1.ResourceRequirements{
				Requests: corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("5m"), corev1.ResourceMemory: resource.MustParse("16Mi")},
				Limits:   corev1.ResourceList{corev1.ResourceCPU: resource.MustParse("1"), corev1.ResourceMemory: resource.MustParse("256Mi")},
			},
			SecurityContext: &corev1.SecurityContext{
				AllowPrivilegeEscalation: new(false), ReadOnlyRootFilesystem: new(true),
				Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
			},
		})
	}
	return pod
}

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
	"k8s.io/utils/ptr"

	"github.com/capiflags/capiflags/internal/workload"
)

// PodName is the name of every probe Pod. The manager's rights are limited to it.
const PodName = "capiflags-probe"

// nonRoot is the user of distroless images, on which most providers are built.
const nonRoot = 65532

// newPod returns a Pod with a container for each run, within the restricted Pod Security Standard. It takes no label
// from the provider's pod, so no Service selects it, and no environment, volume or token, so it has no credentials.
// The API server denies any field that config/rbac/policies.yaml does not list.
func (r *runner) newPod(runs [][]string) *corev1.Pod {
	c := workload.Container(r.model, r.container.Name)
	// Flags in the command are arguments too.
	if i := slices.IndexFunc(c.Command, func(word string) bool { return strings.HasPrefix(word, "-") }); i >= 0 {
		c.Command = c.Command[:i]
	}
	// Some clusters admit only certain users, and the provider's user is one of them.
	user := cmp.Or(
		cmp.Or(c.SecurityContext, &corev1.SecurityContext{}).RunAsUser,
		cmp.Or(r.model.SecurityContext, &corev1.PodSecurityContext{}).RunAsUser)
	pod := &corev1.Pod{
		TypeMeta:   metav1.TypeMeta{APIVersion: "v1", Kind: "Pod"},
		ObjectMeta: metav1.ObjectMeta{Name: PodName},
		Spec: corev1.PodSpec{
			NodeName:                      r.nodeName,
			NodeSelector:                  r.model.NodeSelector,
			Tolerations:                   r.model.Tolerations,
			ImagePullSecrets:              r.model.ImagePullSecrets,
			AutomountServiceAccountToken:  new(false),
			EnableServiceLinks:            new(false),
			RestartPolicy:                 corev1.RestartPolicyNever,
			ActiveDeadlineSeconds:         new(int64(r.timeout/time.Second) + 1),
			TerminationGracePeriodSeconds: new(int64(0)),
			SecurityContext: &corev1.PodSecurityContext{
				RunAsNonRoot: new(true), RunAsUser: new(cmp.Or(ptr.Deref(user, 0), nonRoot)),
				SeccompProfile: &corev1.SeccompProfile{Type: corev1.SeccompProfileTypeRuntimeDefault},
			},
		},
	}
	for i, args := range runs {
		pod.Spec.Containers = append(pod.Spec.Containers, corev1.Container{
			Name: "run-" + strconv.Itoa(i), Command: c.Command, Args: args,
			Image: r.container.Image, ImagePullPolicy: c.ImagePullPolicy,
			Resources: corev1.ResourceRequirements{Requests: resources("5m", "16Mi"), Limits: resources("1", "256Mi")},
			SecurityContext: &corev1.SecurityContext{
				AllowPrivilegeEscalation: new(false), ReadOnlyRootFilesystem: new(true),
				Capabilities: &corev1.Capabilities{Drop: []corev1.Capability{"ALL"}},
			},
		})
	}
	return pod
}

func resources(cpu, memory string) corev1.ResourceList {
	return corev1.ResourceList{"cpu": resource.MustParse(cpu), "memory": resource.MustParse(memory)}
}

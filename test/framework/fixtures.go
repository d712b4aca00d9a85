package framework

import (
	"context"
	"fmt"
	"maps"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/intstr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/translate"
)

// OperatorFieldManager is the name under which the operator applies, with force.
const OperatorFieldManager = "capi-operator"

// The vSphere provider's names.
const (
	VSphereProvider   = "infrastructure-vsphere"
	VSphereDeployment = "capv-controller-manager"
	VSphereImage      = "registry.k8s.io/cluster-api-vsphere/cluster-api-vsphere-controller"
)

// VSphereArgs returns arguments that every vSphere release from v1.9 on accepts, and then extra.
func VSphereArgs(extra ...string) []string {
	return append([]string{
		"--leader-elect",
		"--diagnostics-address=:8443",
		"--insecure-diagnostics=false",
		"--v=4",
		"--feature-gates=NodeAntiAffinity=false",
	}, extra...)
}

// VSphere returns vSphere's Deployment as the operator writes it, with extra
// after [VSphereArgs]. See [OwnedBy] for its owner reference.
func VSphere(namespace, version string, extra ...string) *appsv1.Deployment {
	return Deployment(namespace, VSphereDeployment, VSphereProvider, VSphereImage+":"+version, VSphereArgs(extra...)...)
}

// Deployment returns any provider's Deployment, labelled as clusterctl does,
// with one container named manager.
func Deployment(namespace, name, provider, image string, args ...string) *appsv1.Deployment {
	selector := map[string]string{translate.ProviderLabel: provider, "control-plane": name}
	probe := func(path string) *corev1.Probe {
		return &corev1.Probe{ProbeHandler: corev1.ProbeHandler{
			HTTPGet: &corev1.HTTPGetAction{Path: path, Port: intstr.FromString("healthz")},
		}}
	}
	return &appsv1.Deployment{
		TypeMeta: metav1.TypeMeta{APIVersion: "apps/v1", Kind: "Deployment"},
		ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name, Labels: map[string]string{
			translate.ProviderLabel:       provider,
			"clusterctl.cluster.x-k8s.io": "",
			"control-plane":               "controller-manager",
		}},
		Spec: appsv1.DeploymentSpec{
			Replicas: new(int32(1)),
			Selector: &metav1.LabelSelector{MatchLabels: selector},
			Template: corev1.PodTemplateSpec{
				ObjectMeta: metav1.ObjectMeta{Labels: maps.Clone(selector)},
				Spec: corev1.PodSpec{Containers: []corev1.Container{{
					Name:  "manager",
					Image: image,
					Args:  args,
					Ports: []corev1.ContainerPort{
						{Name: "healthz", ContainerPort: 9440, Protocol: corev1.ProtocolTCP},
					},
					LivenessProbe:            probe("/healthz"),
					ReadinessProbe:           probe("/readyz"),
					TerminationMessagePolicy: corev1.TerminationMessageFallbackToLogsOnError,
				}}},
			},
		},
	}
}

// OperatorResource returns one of the operator's resources, such as the
// InfrastructureProvider named vsphere.
func OperatorResource(kind, namespace, name string, spec map[string]any) *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{
		"apiVersion": operatorGroup + "/" + operatorVersion,
		"kind":       kind,
		"metadata":   map[string]any{"namespace": namespace, "name": name},
		"spec":       spec,
	}}
}

// OwnedBy gives d the reference that the operator sets to its stored resource,
// which does not claim to be the controller. It returns d.
func OwnedBy(d *appsv1.Deployment, owner *unstructured.Unstructured) *appsv1.Deployment {
	d.OwnerReferences = []metav1.OwnerReference{{
		APIVersion: owner.GetAPIVersion(), Kind: owner.GetKind(), Name: owner.GetName(), UID: owner.GetUID(),
	}}
	return d
}

// Tuning returns a ProviderTuning. Its provider is vSphere unless spec names one.
func Tuning(namespace, name string, spec v1alpha1.ProviderTuningSpec) *v1alpha1.ProviderTuning {
	if spec.Provider == "" {
		spec.Provider = VSphereProvider
	}
	return &v1alpha1.ProviderTuning{ObjectMeta: metav1.ObjectMeta{Namespace: namespace, Name: name}, Spec: spec}
}

// RolledOut returns nil when all the pods of the stored version of d
// are new and ready. It needs [Options.Rollouts].
func (c *Cluster) RolledOut(ctx context.Context, d *appsv1.Deployment) error {
	if !c.rollouts {
		return errNoRollouts
	}
	stored := &appsv1.Deployment{}
	if err := c.Client.Get(ctx, client.ObjectKeyFromObject(d), stored); err != nil {
		return err
	}
	want, s := *stored.Spec.Replicas, stored.Status
	if s.ObservedGeneration < stored.Generation ||
		s.Replicas != want || s.UpdatedReplicas != want || s.AvailableReplicas != want {
		return fmt.Errorf("%s at generation %d of %d has %d pods, %d new and %d available; want %d",
			d.Name, s.ObservedGeneration, stored.Generation, s.Replicas, s.UpdatedReplicas, s.AvailableReplicas, want)
	}
	return nil
}

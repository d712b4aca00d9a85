package lookup

import (
	"crypto/sha256"
	"encoding/hex"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capiflags/capiflags/internal/render/record"
	"github.com/capiflags/capiflags/internal/translate"
)

// templateDigestKey is the annotation in which a slim pod template keeps the digest of the full template. It is
// never written to the cluster.
const templateDigestKey = "digest"

// Slim returns what the controllers read of a Deployment, which is all that the cache keeps.
func Slim(d *appsv1.Deployment) *appsv1.Deployment {
	// The API server always fills in the history limit. Without it, d is already slim or is a watch bookmark.
	if d.Spec.RevisionHistoryLimit == nil {
		return d
	}
	template, _ := d.Spec.Template.Marshal() // Generated code that has no way to fail.
	digest := sha256.Sum256(template)
	s := &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: d.Namespace, Name: d.Name, UID: d.UID,
			ResourceVersion: d.ResourceVersion, Generation: d.Generation,
			Labels:          onlyKey(d.Labels, translate.ProviderLabel),
			Annotations:     onlyKey(d.Annotations, record.Annotation),
			OwnerReferences: d.OwnerReferences, DeletionTimestamp: d.DeletionTimestamp,
		},
		Spec:   appsv1.DeploymentSpec{Replicas: d.Spec.Replicas, Selector: d.Spec.Selector, Paused: d.Spec.Paused},
		Status: d.Status,
	}
	s.Spec.Strategy.Type = d.Spec.Strategy.Type
	s.Status.Conditions = nil
	for _, c := range d.Status.Conditions {
		s.Status.Conditions = append(s.Status.Conditions, appsv1.DeploymentCondition{
			Type: c.Type, Status: c.Status, Reason: c.Reason, LastTransitionTime: c.LastTransitionTime,
		})
	}
	s.Spec.Template.Annotations = map[string]string{templateDigestKey: hex.EncodeToString(digest[:12])}
	s.Spec.Template.Spec.Containers = make([]corev1.Container, len(d.Spec.Template.Spec.Containers))
	for i, c := range d.Spec.Template.Spec.Containers {
		s.Spec.Template.Spec.Containers[i] = corev1.Container{
			Name: c.Name, Image: c.Image, Command: c.Command, Args: c.Args, Ports: c.Ports,
			LivenessProbe: c.LivenessProbe, ReadinessProbe: c.ReadinessProbe, StartupProbe: c.StartupProbe,
		}
	}
	return s
}

func onlyKey(m map[string]string, key string) map[string]string {
	if value, ok := m[key]; ok {
		return map[string]string{key: value}
	}
	return nil
}

// TemplateDigest identifies a Deployment's pod template, so it changes with every rollout.
func TemplateDigest(d *appsv1.Deployment) string {
	return Slim(d).Spec.Template.Annotations[templateDigestKey]
}

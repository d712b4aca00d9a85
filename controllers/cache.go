package controllers

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"net/http"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/record"
	"github.com/capiflags/capiflags/providerflags"
)

// templateDigestKey is the annotation in which a slimmed pod template keeps
// the digest of the whole one. It is never written to the cluster.
const templateDigestKey = "digest"

// Configure sets a manager's scheme, mapper and cache, so that it holds only
// what rendering needs of labelled Deployments and our two kinds.
func Configure(opts *manager.Options) error {
	scheme := runtime.NewScheme()
	scheme.AddKnownTypes(appsv1.SchemeGroupVersion,
		&appsv1.Deployment{}, &appsv1.DeploymentList{}, &appsv1.ReplicaSet{}, &appsv1.ReplicaSetList{})
	scheme.AddKnownTypes(corev1.SchemeGroupVersion, &corev1.Pod{}, &corev1.PodList{})
	metav1.AddToGroupVersion(scheme, appsv1.SchemeGroupVersion)
	metav1.AddToGroupVersion(scheme, corev1.SchemeGroupVersion)
	opts.Scheme = scheme
	opts.MapperProvider = fixedMapper
	opts.Cache.ReaderFailOnMissingInformer = true
	// Nothing here changes an object that it has read.
	opts.Cache.DefaultUnsafeDisableDeepCopy = new(true)
	opts.Cache.DefaultTransform = slimForCache
	opts.Cache.DefaultWatchErrorHandler = explainWatchError
	labelled, err := labels.Parse(providerflags.ProviderLabel)
	opts.Cache.ByObject = map[client.Object]cache.ByObject{&appsv1.Deployment{}: {Label: labelled}}
	return errors.Join(err, v1alpha1.AddToScheme(scheme))
}

func explainWatchError(ctx context.Context, r *toolscache.Reflector, err error) {
	if apierrors.IsNotFound(err) {
		err = fmt.Errorf("the CRDs of capiflags are not installed; apply config/crd: %w", err)
	}
	toolscache.DefaultWatchErrorHandler(ctx, r, err)
}

// fixedMapper needs no discovery, so it does not matter whether or when the
// operator's CRDs are installed.
func fixedMapper(*rest.Config, *http.Client) (meta.RESTMapper, error) {
	mapper := meta.NewDefaultRESTMapper(nil)
	for _, kind := range append(ownerKinds(),
		appsv1.SchemeGroupVersion.WithKind("Deployment"),
		appsv1.SchemeGroupVersion.WithKind("ReplicaSet"),
		corev1.SchemeGroupVersion.WithKind("Pod"),
		v1alpha1.GroupVersion.WithKind(v1alpha1.ProviderTuningKind),
		v1alpha1.GroupVersion.WithKind(v1alpha1.ProviderFlagSetKind),
	) {
		mapper.Add(kind, meta.RESTScopeNamespace)
	}
	return mapper, nil
}

// ownerKinds are the installers' resources that say which version they install.
func ownerKinds() []schema.GroupVersionKind {
	kinds := []schema.GroupVersionKind{{Group: operator.TurtlesGroup, Version: "v1alpha1", Kind: "CAPIProvider"}}
	for _, kind := range operator.Kinds() {
		kinds = append(kinds, schema.GroupVersionKind{Group: operator.Group, Version: operator.APIVersion, Kind: kind})
	}
	return kinds
}

func slimForCache(object any) (any, error) {
	switch o := object.(type) {
	case *appsv1.Deployment:
		return slim(o), nil
	case *v1alpha1.ProviderTuning:
		o.ManagedFields = nil
		delete(o.Annotations, corev1.LastAppliedConfigAnnotation)
	case *v1alpha1.ProviderFlagSet:
		o.ManagedFields = nil
		delete(o.Annotations, corev1.LastAppliedConfigAnnotation)
	}
	return object, nil
}

// slim returns what the controller reads of a Deployment.
func slim(d *appsv1.Deployment) *appsv1.Deployment {
	// The API server always fills the strategy in. Without one, d is slim
	// already, or a bookmark.
	if d.Spec.Strategy.Type == "" {
		return d
	}
	template, _ := d.Spec.Template.Marshal() // Generated code that has no way to fail.
	digest := sha256.Sum256(template)
	s := &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: d.Namespace, Name: d.Name, UID: d.UID,
			ResourceVersion: d.ResourceVersion, Generation: d.Generation,
			Labels:          map[string]string{providerflags.ProviderLabel: d.Labels[providerflags.ProviderLabel]},
			OwnerReferences: d.OwnerReferences,
		},
		Spec:   appsv1.DeploymentSpec{Replicas: d.Spec.Replicas, Selector: d.Spec.Selector, Paused: d.Spec.Paused},
		Status: d.Status,
	}
	if text, ok := d.Annotations[record.Annotation]; ok {
		s.Annotations = map[string]string{record.Annotation: text}
	}
	s.Status.Conditions = nil
	for _, c := range d.Status.Conditions {
		if c.Type != appsv1.DeploymentAvailable {
			s.Status.Conditions = append(s.Status.Conditions, appsv1.DeploymentCondition{Type: c.Type, Status: c.Status, Reason: c.Reason})
		}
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

func templateDigest(slimmed *appsv1.Deployment) string {
	return slimmed.Spec.Template.Annotations[templateDigestKey]
}

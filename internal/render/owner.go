package render

import (
	"encoding/json"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/providerflags"
)

// OwnerKinds are the installers' resources that say which version they install.
func OwnerKinds() []schema.GroupVersionKind {
	kinds := []schema.GroupVersionKind{{Group: operator.TurtlesGroup, Version: "v1alpha1", Kind: operator.TurtlesKind}}
	for _, kind := range operator.Kinds() {
		kinds = append(kinds, schema.GroupVersionKind{Group: operator.Group, Version: operator.APIVersion, Kind: kind})
	}
	return kinds
}

// Owner returns the installer's resource that owns d. The name is empty if there is none.
func Owner(d *appsv1.Deployment) (kind schema.GroupVersionKind, name string) {
	for _, ref := range d.OwnerReferences {
		group := schema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).Group
		for _, known := range OwnerKinds() {
			// Turtles v0.22 to v0.25 put their own kind in the operator's group.
			if known.Kind == ref.Kind && (group == known.Group || group == operator.Group) && len(validation.IsDNS1123Subdomain(ref.Name)) == 0 {
				return known, ref.Name
			}
		}
	}
	return schema.GroupVersionKind{}, ""
}

// Resource returns the planner's view of a provider resource in a cluster, given as JSON.
func Resource(object []byte) (planner.Resource, error) {
	var o metav1.PartialObjectMetadata
	if err := json.Unmarshal(object, &o); err != nil {
		return planner.Resource{}, fmt.Errorf("decoding the provider resource: %w", err)
	}
	resource, err := operator.Decode(object)
	warnOnly := o.Annotations[v1alpha1.ValidationAnnotation] == v1alpha1.ValidationWarn
	return planner.Resource{Resource: resource, Kind: o.Kind, Namespace: o.Namespace, Name: o.Name, WarnOnly: warnOnly}, err
}

// LacksVersion reports whether only its owner can tell a Deployment's version.
func LacksVersion(d *planner.Deployment) bool {
	return d.FallbackVersion == "" && slices.ContainsFunc(d.Workload.Containers, func(c providerflags.Container) bool {
		_, tagged := providerflags.ImageVersion(c.Image)
		return !tagged
	})
}

// OperatorVersion reports whether d runs the operator, alone or inside Turtles,
// and which version. That is zero if the image's tag does not tell.
func OperatorVersion(d *appsv1.Deployment) (operator.Version, bool) {
	for _, c := range d.Spec.Template.Spec.Containers {
		if version, ok := operator.ImageVersion(c.Image); ok {
			return version, true
		}
	}
	return "", false
}

package render

import (
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"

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

// LacksVersion reports whether only its owner can tell a Deployment's version.
func LacksVersion(d *planner.Deployment) bool {
	return d.FallbackVersion == "" && slices.ContainsFunc(d.Workload.Containers, func(c providerflags.Container) bool {
		_, tagged := providerflags.ImageVersion(c.Image)
		return !tagged
	})
}

package operator

import (
	appsv1 "k8s.io/api/apps/v1"
	apischema "k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
)

// OwnerKinds returns the kinds of provider resource that can own a Deployment.
func OwnerKinds() []apischema.GroupVersionKind {
	owners := []apischema.GroupVersionKind{{Group: TurtlesGroup, Version: TurtlesAPIVersion, Kind: TurtlesKind}}
	for _, kind := range Kinds() {
		owners = append(owners, apischema.GroupVersionKind{Group: Group, Version: APIVersion, Kind: kind})
	}
	return owners
}

// OwnerOf returns the provider resource that owns d. The name is empty if there is none.
func OwnerOf(d *appsv1.Deployment) (kind apischema.GroupVersionKind, name string) {
	for _, ref := range d.OwnerReferences {
		group := apischema.FromAPIVersionAndKind(ref.APIVersion, ref.Kind).Group
		validName := len(validation.IsDNS1123Subdomain(ref.Name)) == 0
		for _, known := range OwnerKinds() {
			// Turtles v0.22 to v0.25 put their own kind in the operator's group.
			if known.Kind == ref.Kind && (group == known.Group || group == Group) && validName {
				return known, ref.Name
			}
		}
	}
	return apischema.GroupVersionKind{}, ""
}

// VersionIn reports whether d runs the operator, by itself or inside Turtles, and which version.
// The version is empty if the image's tag is not a version.
func VersionIn(d *appsv1.Deployment) (Version, bool) {
	for _, c := range d.Spec.Template.Spec.Containers {
		if version, ok := ImageVersion(c.Image); ok {
			return version, true
		}
	}
	return "", false
}

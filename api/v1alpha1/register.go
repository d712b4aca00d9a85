package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// The kinds of this package.
const (
	ProviderTuningKind  = "ProviderTuning"
	ProviderFlagSetKind = "ProviderFlagSet"
	DefaultTuningKind   = "DefaultTuning"
)

// ValidationAnnotation, set to [ValidationWarn] on one of our resources or the
// operator's, turns its rejections into warnings. The privilege rules still hold.
const (
	ValidationAnnotation = "capiflags.io/validation"
	ValidationWarn       = "warn"
)

// GroupVersion is the API group and version of this package.
var GroupVersion = schema.GroupVersion{Group: "capiflags.io", Version: "v1alpha1"}

// AddToScheme registers the kinds of this package.
func AddToScheme(scheme *runtime.Scheme) error {
	scheme.AddKnownTypes(GroupVersion,
		&ProviderTuning{}, &ProviderTuningList{},
		&ProviderFlagSet{}, &ProviderFlagSetList{},
		&DefaultTuning{}, &DefaultTuningList{},
	)
	metav1.AddToGroupVersion(scheme, GroupVersion)
	return nil
}

package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ProviderTuningStatus reports what is in force.
type ProviderTuningStatus struct {
	// conditions say whether the settings are valid, applied and running.
	// +optional
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
}

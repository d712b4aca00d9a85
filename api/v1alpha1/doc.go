// Package v1alpha1 holds the two capiflags resources. A [ProviderTuning] says
// how a provider should run; a [ProviderFlagSet] says which flags a release
// has. Both act in their own namespace only.
//
// +kubebuilder:object:generate=true
// +groupName=capiflags.io
package v1alpha1

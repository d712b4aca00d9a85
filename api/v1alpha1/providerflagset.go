package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ProviderFlagSet teaches capiflags the flags of a release that its catalog
// lacks: a fork, a private provider or a brand-new version.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:shortName=pflags,categories=capiflags
// +kubebuilder:printcolumn:name="Provider",type=string,JSONPath=`.spec.provider`
// +kubebuilder:printcolumn:name="Version",type=string,JSONPath=`.spec.version`
// +kubebuilder:printcolumn:name="Based On",type=string,JSONPath=`.spec.basedOn`
// +kubebuilder:printcolumn:name="Partial",type=boolean,JSONPath=`.spec.partial`
// +kubebuilder:printcolumn:name="Learnt",type=string,JSONPath=`.metadata.labels.capiflags\.io/learnt`
// +kubebuilder:printcolumn:name="Image",type=string,JSONPath=`.spec.image`,priority=1
// +kubebuilder:printcolumn:name="Rebuilds",type=string,JSONPath=`.spec.rebuilds`,priority=1
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type ProviderFlagSet struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec describes the release.
	// +required
	Spec ProviderFlagSetSpec `json:"spec"`
}

// ProviderFlagSetSpec describes the command line of one release, or declares
// that some images are rebuilds of releases that are known.
//
// +kubebuilder:validation:XValidation:rule="has(self.rebuilds) || has(self.provider) && has(self.version)",message="provider and version are required, unless rebuilds is set"
type ProviderFlagSetSpec struct {
	// provider is the value of clusterctl's cluster.x-k8s.io/provider label.
	// Only a flag set with rebuilds may leave it out, and then holds for all.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	Provider string `json:"provider,omitempty"`

	// version is the release, as its image is tagged. It is required unless
	// rebuilds is set.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=128
	Version string `json:"version,omitempty"`

	// rebuilds is a pattern for images that take exactly the flags of upstream's
	// release X.Y.Z, such as example.com/capi/*:vX.Y.Z-acme.N. In it * is any
	// text and N any number. No field but provider goes with it.
	// +optional
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=1024
	Rebuilds string `json:"rebuilds,omitempty"`

	// image, when set, limits the flag set to exactly this image, whatever
	// its tag says.
	// +optional
	// +kubebuilder:validation:MaxLength=1024
	Image string `json:"image,omitempty"`

	// basedOn is a catalog release of the same provider. Its flags and gates
	// are kept, and those listed here are added or laid over them.
	// +optional
	// +kubebuilder:validation:MaxLength=128
	BasedOn string `json:"basedOn,omitempty"`

	// rulesOf is the release whose rules, cautions and shipped values apply.
	// Unlike basedOn, it adds no flag or gate. When unset it is basedOn, or else
	// version.
	// +optional
	// +kubebuilder:validation:MaxLength=128
	RulesOf string `json:"rulesOf,omitempty"`

	// partial says that the lists may have gaps, so that an unknown name is a
	// warning and not a rejection.
	// +optional
	Partial bool `json:"partial,omitempty"`

	// parser is the library that reads the command line. When unset it is
	// that of basedOn, or else the spellings of both pflag and flag pass.
	// +optional
	Parser Parser `json:"parser,omitempty"`

	// underscores says that the program reads _ in a flag's name as -.
	// +optional
	Underscores bool `json:"underscores,omitempty"`

	// flags are the flags that the release accepts.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=1024
	Flags []Flag `json:"flags,omitempty"`

	// featureGates are the gates that the release accepts. AllAlpha and
	// AllBeta need no entry.
	// +optional
	// +listType=map
	// +listMapKey=name
	// +kubebuilder:validation:MaxItems=1024
	FeatureGates []FeatureGate `json:"featureGates,omitempty"`
}

// Flag describes one flag of a release.
type Flag struct {
	// name is the flag's name, without dashes.
	// +required
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9][-A-Za-z0-9_.]*$`
	Name string `json:"name"`

	// shorthand is the flag's one-letter form under pflag.
	// +optional
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9]$`
	Shorthand string `json:"shorthand,omitempty"`

	// type decides which values pass. When unset, any value does.
	// +optional
	Type FlagType `json:"type,omitempty"`

	// default is the value when the flag is not given. Unset means that it is
	// empty or not known.
	// +optional
	// +kubebuilder:validation:MaxLength=4096
	Default string `json:"default,omitempty"`

	// role is the generic setting that the flag serves. When unset,
	// well-known names such as sync-period get their usual role.
	// +optional
	Role Role `json:"role,omitempty"`

	// kinds are the Kinds whose workers a Reconciler flag sets. The stem of
	// the flag's name needs no entry.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=64
	// +kubebuilder:validation:items:MaxLength=63
	Kinds []string `json:"kinds,omitempty"`

	// deprecated says that the flag is on its way out.
	// +optional
	Deprecated bool `json:"deprecated,omitempty"`

	// ineffective says that the flag is accepted and does nothing, so that
	// generic settings pass it by.
	// +optional
	Ineffective bool `json:"ineffective,omitempty"`

	// protected keeps tunings from setting or removing the flag. False does
	// not lift the catalog's protection.
	// +optional
	Protected bool `json:"protected,omitempty"`
}

// FeatureGate describes one feature gate of a release.
type FeatureGate struct {
	// name is the gate's name.
	// +required
	// +kubebuilder:validation:MaxLength=253
	// +kubebuilder:validation:Pattern=`^[A-Za-z0-9][-A-Za-z0-9_.]*$`
	Name string `json:"name"`

	// default is the gate's state when it is not given.
	// +optional
	Default bool `json:"default"`

	// locked says that the gate cannot leave its default.
	// +optional
	Locked bool `json:"locked,omitempty"`

	// stage is the gate's maturity, which decides whether AllAlpha or AllBeta
	// moves it.
	// +optional
	Stage Stage `json:"stage,omitempty"`
}

// ProviderFlagSetList is a list of [ProviderFlagSet].
//
// +kubebuilder:object:root=true
type ProviderFlagSetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ProviderFlagSet `json:"items"`
}

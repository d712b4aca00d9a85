package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// DefaultTuning holds settings for every provider of a management cluster. It
// fills in only what nobody else has set, and skips what does not suit a provider.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:scope=Cluster,shortName=dtune,categories=capiflags
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
type DefaultTuning struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec holds the wanted settings.
	// +optional
	Spec DefaultTuningSpec `json:"spec"`

	// status reports what each provider got.
	// +optional
	// +kubebuilder:default={"observedGeneration":-1}
	Status DefaultTuningStatus `json:"status,omitzero"`
}

// DefaultTuningSpec holds the wanted settings, and says whom they are for.
// Several DefaultTunings merge field by field, and the older one wins.
type DefaultTuningSpec struct {
	// providers narrows the settings to some providers. When it is unset, they
	// are for all.
	// +optional
	Providers *ProviderSelector `json:"providers,omitempty"`

	DefaultSettings `json:",inline"`
}

// ProviderSelector picks providers by globs, such as infrastructure-*, on the
// value of clusterctl's cluster.x-k8s.io/provider label.
type ProviderSelector struct {
	// include lists the providers to tune. When it is empty, all are included.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MaxLength=253
	Include []string `json:"include,omitempty"`

	// exclude lists providers to leave alone, even if include has them.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MaxLength=253
	Exclude []string `json:"exclude,omitempty"`
}

// DefaultSettings are the settings that mean the same to every provider. Each
// changes a flag or gate only where that is absent, or as the release ships it.
type DefaultSettings struct {
	// maxConcurrentReconciles is the number of workers for each reconciler. A
	// reconciler whose own default is higher keeps that.
	// +optional
	// +kubebuilder:validation:Minimum=1
	MaxConcurrentReconciles *int32 `json:"maxConcurrentReconciles,omitempty"`

	// syncPeriod is how often every watched object is reconciled without an
	// event, such as 15m.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]+([.][0-9]+)?(ns|us|µs|ms|s|m|h))+$') && duration(self) > duration('0s')",message="must be a positive duration, such as 5m or 1h30m"
	SyncPeriod *metav1.Duration `json:"syncPeriod,omitempty"`

	// kubeAPI limits each provider's requests to the management cluster. A
	// provider whose own default is higher keeps that.
	// +optional
	KubeAPI *KubeAPI `json:"kubeAPI,omitempty"`

	// verbosity is the log level on klog's scale, where 0 is quietest.
	// +optional
	// +kubebuilder:validation:Minimum=0
	Verbosity *int32 `json:"verbosity,omitempty"`

	// leaderElection sets the timings of each provider's Lease.
	// +optional
	LeaderElection *LeaderElection `json:"leaderElection,omitempty"`

	// featureGates are set on each provider that reads them.
	// +optional
	// +kubebuilder:validation:MaxProperties=256
	FeatureGates map[string]bool `json:"featureGates,omitempty"`
}

// DefaultTuningStatus reports what each provider got.
type DefaultTuningStatus struct {
	// observedGeneration is the generation of the spec that this status is about.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// conditions are Ready, which sums up, Valid, and Reconciling or Stalled.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=16
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// findings are the errors and warnings about the spec, errors first.
	// +optional
	// +listType=atomic
	Findings []Finding `json:"findings,omitempty"`

	// providers has an entry for each provider that the spec selects, in the
	// order of their rollouts. At most 128 are listed.
	// +optional
	// +listType=atomic
	Providers []DefaultedProvider `json:"providers,omitempty"`
}

// DefaultedProvider is what one provider got of a DefaultTuning.
type DefaultedProvider struct {
	// provider is the provider's name, such as infrastructure-vsphere.
	// +required
	Provider string `json:"provider"`

	// namespace is that of the provider's Deployment.
	// +required
	Namespace string `json:"namespace"`

	// deployment is the name of the provider's Deployment.
	// +required
	Deployment string `json:"deployment"`

	// state says whether the provider has the present settings.
	// +required
	State DefaultedState `json:"state"`

	// applied are the flags and gates that the settings decide. While the
	// provider waits, they are those of its last turn.
	// +optional
	// +listType=atomic
	Applied []ManagedFlag `json:"applied,omitempty"`

	// skipped are the settings that the provider does not get, or not in full.
	// +optional
	// +listType=atomic
	Skipped []SkippedSetting `json:"skipped,omitempty"`
}

// DefaultedState is how far a DefaultTuning has come with one provider.
//
// +kubebuilder:validation:Enum=Waiting;RollingOut;Applied;Failed
type DefaultedState string

// The states of a provider.
const (
	// DefaultedWaiting is a provider whose turn has not come.
	DefaultedWaiting DefaultedState = "Waiting"
	// DefaultedRollingOut is a provider whose new pods are not all available yet.
	DefaultedRollingOut DefaultedState = "RollingOut"
	// DefaultedApplied is a provider that has the settings which suit it.
	DefaultedApplied DefaultedState = "Applied"
	// DefaultedFailed is a provider whose new pods fail, which stops the rest.
	DefaultedFailed DefaultedState = "Failed"
)

// SkippedSetting is a setting that does not suit a provider.
type SkippedSetting struct {
	// field is the setting's path in the DefaultTuning, such as spec.syncPeriod.
	// +required
	Field string `json:"field"`

	// message names the flags and says why they are left alone.
	// +required
	Message string `json:"message"`
}

// DefaultTuningList is a list of [DefaultTuning].
//
// +kubebuilder:object:root=true
type DefaultTuningList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []DefaultTuning `json:"items"`
}

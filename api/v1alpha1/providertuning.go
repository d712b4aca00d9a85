package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ProviderTuning sets how one Cluster API provider runs, in terms that hold
// across providers and releases.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:resource:shortName=ptune,categories=capiflags
// +kubebuilder:printcolumn:name="Provider",type=string,JSONPath=`.spec.provider`
// +kubebuilder:printcolumn:name="Release",type=string,JSONPath=`.status.release`
// +kubebuilder:printcolumn:name="Confidence",type=string,JSONPath=`.status.confidence`
// +kubebuilder:printcolumn:name="Ready",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].status`
// +kubebuilder:printcolumn:name="Reason",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].reason`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
// +kubebuilder:printcolumn:name="Deployment",type=string,JSONPath=`.status.deployment`,priority=1
// +kubebuilder:printcolumn:name="Message",type=string,JSONPath=`.status.conditions[?(@.type=="Ready")].message`,priority=1
type ProviderTuning struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// spec holds the wanted settings.
	// +required
	Spec ProviderTuningSpec `json:"spec"`

	// status reports what is in force.
	// +optional
	// +kubebuilder:default={"observedGeneration":-1}
	Status ProviderTuningStatus `json:"status,omitzero"`
}

// ProviderTuningSpec holds the wanted settings. A field that is unset leaves
// the installer's arguments as they are. From lowest to highest precedence:
// the generic fields, concurrency, then flags and removeFlags.
type ProviderTuningSpec struct {
	// provider is the value of clusterctl's cluster.x-k8s.io/provider label,
	// such as infrastructure-vsphere.
	// +required
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:Pattern=`^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$`
	Provider string `json:"provider"`

	// maxConcurrentReconciles is the number of workers for each reconciler.
	// Cluster-cache workers are left alone.
	// +optional
	// +kubebuilder:validation:Minimum=1
	MaxConcurrentReconciles *int32 `json:"maxConcurrentReconciles,omitempty"`

	// syncPeriod is how often every watched object is reconciled without an
	// event, such as 5m.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]+([.][0-9]+)?(ns|us|µs|ms|s|m|h))+$') && duration(self) > duration('0s')",message="must be a positive duration, such as 5m or 1h30m"
	SyncPeriod *metav1.Duration `json:"syncPeriod,omitempty"`

	// concurrency is the number of workers for single reconcilers. A key is a
	// Kind, a Kind.group or the stem of a flag, in any letter case.
	// +optional
	// +kubebuilder:validation:MaxProperties=256
	Concurrency map[string]int32 `json:"concurrency,omitempty"`

	// kubeAPI limits the provider's requests to the management cluster.
	// +optional
	KubeAPI *KubeAPI `json:"kubeAPI,omitempty"`

	// verbosity is the log level on klog's scale, where 0 is quietest. It is
	// converted for providers with named levels.
	// +optional
	// +kubebuilder:validation:Minimum=0
	Verbosity *int32 `json:"verbosity,omitempty"`

	// leaderElection sets the timings of the provider's Lease. Longer ones keep
	// a slow API server from restarting the provider.
	// +optional
	LeaderElection *LeaderElection `json:"leaderElection,omitempty"`

	// featureGates are merged into the installer's gates, key by key.
	// +optional
	// +kubebuilder:validation:MaxProperties=256
	FeatureGates map[string]bool `json:"featureGates,omitempty"`

	// flags sets the provider's own flags by name, with or without dashes. A
	// value is a string, a number or a boolean.
	// +optional
	// +kubebuilder:validation:MaxProperties=256
	Flags map[string]FlagValue `json:"flags,omitempty"`

	// removeFlags takes flags out of the installer's arguments, so that the
	// provider uses its defaults.
	// +optional
	// +listType=atomic
	// +kubebuilder:validation:MaxItems=256
	// +kubebuilder:validation:items:MaxLength=253
	RemoveFlags []string `json:"removeFlags,omitempty"`

	// version is the provider's release. It is used only when the image tag
	// is not a version.
	// +optional
	// +kubebuilder:validation:MaxLength=128
	Version string `json:"version,omitempty"`

	// target names the Deployment or container. It is needed only when the
	// provider label leaves more than one.
	// +optional
	Target *Target `json:"target,omitempty"`

	// paused holds the settings that were last applied. Edits wait until it
	// is false again.
	// +optional
	Paused bool `json:"paused,omitempty"`
}

// Aim returns the provider and the target that the tuning governs by. While it
// is paused, they are those of the settings last applied.
func (t *ProviderTuning) Aim() (provider string, target Target) {
	spec := &t.Spec
	if spec.Paused && t.Status.Applied != nil {
		spec = &t.Status.Applied.Spec
	}
	if spec.Target != nil {
		target = *spec.Target
	}
	return spec.Provider, target
}

// KubeAPI limits a provider's requests to the management cluster.
type KubeAPI struct {
	// qps is the sustained number of requests a second.
	// +optional
	// +kubebuilder:validation:Minimum=0
	// +kubebuilder:validation:ExclusiveMinimum=true
	QPS *float64 `json:"qps,omitempty"`

	// burst is the number of requests that may go out at once.
	// +optional
	// +kubebuilder:validation:Minimum=1
	Burst *int32 `json:"burst,omitempty"`
}

// LeaderElection holds the timings of a provider's Lease. With the provider's
// own values for those that are unset, leaseDuration must be above
// renewDeadline, and renewDeadline above 1.2 times retryPeriod.
type LeaderElection struct {
	// leaseDuration is how long a standby waits before it takes over from a
	// silent leader.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]+([.][0-9]+)?(ns|us|µs|ms|s|m|h))+$') && duration(self) > duration('0s')",message="must be a positive duration, such as 60s"
	LeaseDuration *metav1.Duration `json:"leaseDuration,omitempty"`

	// renewDeadline is how long the leader tries to renew its Lease before it exits.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]+([.][0-9]+)?(ns|us|µs|ms|s|m|h))+$') && duration(self) > duration('0s')",message="must be a positive duration, such as 40s"
	RenewDeadline *metav1.Duration `json:"renewDeadline,omitempty"`

	// retryPeriod is the time between attempts to take or renew the Lease.
	// +optional
	// +kubebuilder:validation:Type=string
	// +kubebuilder:validation:MaxLength=32
	// +kubebuilder:validation:XValidation:rule="self.matches('^([0-9]+([.][0-9]+)?(ns|us|µs|ms|s|m|h))+$') && duration(self) > duration('0s')",message="must be a positive duration, such as 10s"
	RetryPeriod *metav1.Duration `json:"retryPeriod,omitempty"`
}

// Target names a provider's manager in the tuning's namespace.
type Target struct {
	// deployment is the name of the Deployment.
	// +optional
	// +kubebuilder:validation:MaxLength=253
	Deployment string `json:"deployment,omitempty"`

	// container is the name of the container.
	// +optional
	// +kubebuilder:validation:MaxLength=63
	Container string `json:"container,omitempty"`
}

// ProviderTuningList is a list of [ProviderTuning].
//
// +kubebuilder:object:root=true
type ProviderTuningList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []ProviderTuning `json:"items"`
}

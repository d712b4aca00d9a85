package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// ProviderTuningStatus reports what is in force.
type ProviderTuningStatus struct {
	// observedGeneration is the generation of the spec that this status is about.
	// It is -1 until the manager has seen the tuning.
	// +optional
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`

	// conditions are Ready, which sums up, Valid, Applied and Restorable, and
	// Reconciling or Stalled while the tuning is not ready.
	// +optional
	// +listType=map
	// +listMapKey=type
	// +kubebuilder:validation:MaxItems=16
	Conditions []metav1.Condition `json:"conditions,omitempty"`

	// deployment is the Deployment that the tuning governs. It is unset when
	// there is none.
	// +optional
	Deployment string `json:"deployment,omitempty"`

	// container is the Deployment's container that runs the provider.
	// +optional
	Container string `json:"container,omitempty"`

	// version is what the image or a resource says that the provider is.
	// +optional
	Version string `json:"version,omitempty"`

	// release is the entry of the catalog, or the flag set, that was used.
	// +optional
	Release string `json:"release,omitempty"`

	// confidence is how well the release is known.
	// +optional
	// +kubebuilder:validation:Enum=Verified;Assumed;Unknown
	Confidence string `json:"confidence,omitempty"`

	// flags are the flags and gates that capiflags manages, as they were last
	// applied. The installer's other arguments are not listed.
	// +optional
	// +listType=atomic
	Flags []ManagedFlag `json:"flags,omitempty"`

	// findings are the errors and warnings about the spec and the installer's
	// arguments, errors first. At most 32 are listed.
	// +optional
	// +listType=atomic
	Findings []Finding `json:"findings,omitempty"`

	// rollout is the state of the pods that run with the applied settings.
	// +optional
	Rollout *Rollout `json:"rollout,omitempty"`

	// applied is what a paused tuning holds. It outlasts the Deployment, which
	// an upgrade may delete and create again.
	// +optional
	Applied *AppliedSettings `json:"applied,omitempty"`
}

// ManagedFlag is one flag or feature gate that capiflags decides.
type ManagedFlag struct {
	// name is the flag's name, without dashes.
	// +required
	Name string `json:"name"`

	// gate is set when the entry is one feature gate within the flag.
	// +optional
	Gate string `json:"gate,omitempty"`

	// value is what the provider is given.
	// +optional
	Value string `json:"value,omitempty"`

	// default is the release's value when the flag is not given.
	// +optional
	Default string `json:"default,omitempty"`

	// removed says that the flag was taken out of the installer's arguments.
	// +optional
	Removed bool `json:"removed,omitempty"`

	// source is the tuning's field, or the installer's generic flag, that decided.
	// +required
	Source string `json:"source"`
}

// Finding is one error or warning.
type Finding struct {
	// severity is error or warning.
	// +required
	Severity string `json:"severity"`

	// code is a stable name for the kind of finding.
	// +required
	Code string `json:"code"`

	// subject is the kind of object that field points into.
	// +optional
	Subject string `json:"subject,omitempty"`

	// field is a path into the subject.
	// +optional
	Field string `json:"field,omitempty"`

	// message gives the cause and the fix.
	// +required
	Message string `json:"message"`
}

// RolloutState is how far a rollout has come.
//
// +kubebuilder:validation:Enum=Progressing;Complete;Failed;ScaledToZero
type RolloutState string

// The states of a rollout.
const (
	// RolloutProgressing is a rollout whose new pods are not all available yet.
	RolloutProgressing RolloutState = "Progressing"
	// RolloutComplete is a Deployment with new, available pods and no others.
	RolloutComplete RolloutState = "Complete"
	// RolloutFailed is a rollout whose new pods fail, or that ran out of time.
	RolloutFailed RolloutState = "Failed"
	// RolloutScaledToZero is a Deployment that wants no pods.
	RolloutScaledToZero RolloutState = "ScaledToZero"
)

// Rollout is the state of a Deployment's newest pods.
type Rollout struct {
	// state is how far the rollout has come.
	// +required
	State RolloutState `json:"state"`

	// pod is the pod that fails.
	// +optional
	Pod string `json:"pod,omitempty"`

	// container is the container that fails.
	// +optional
	Container string `json:"container,omitempty"`

	// restarts is how often that container has been restarted.
	// +optional
	Restarts int32 `json:"restarts,omitempty"`

	// reason is Kubernetes' word for the failure, such as Error or OOMKilled.
	// +optional
	Reason string `json:"reason,omitempty"`

	// exitCode is the failing container's last exit code.
	// +optional
	ExitCode *int32 `json:"exitCode,omitempty"`

	// message is the error that the container ended with, without the values
	// that capiflags does not manage, or what else holds the rollout up.
	// +optional
	Message string `json:"message,omitempty"`
}

// AppliedSettings are the settings that last reached a Deployment.
type AppliedSettings struct {
	// generation is the tuning's generation that had these settings.
	// +required
	Generation int64 `json:"generation"`

	// spec is that generation's spec.
	// +required
	Spec ProviderTuningSpec `json:"spec"`

	// baseDigest identifies the installer's arguments. With outputDigest it
	// shows whether the Deployment's record was deleted or altered. Both are
	// unset when the settings changed nothing.
	// +optional
	BaseDigest string `json:"baseDigest,omitempty"`

	// outputDigest identifies the rendered arguments.
	// +optional
	OutputDigest string `json:"outputDigest,omitempty"`
}

package v1alpha1

// LearntLabel marks a ProviderFlagSet that capiflags-manager has learned from an
// image, and so may update or delete. Any other flag set wins over it.
const LearntLabel = "capiflags.io/learnt"

// ImageIDAnnotation holds the ID of the image that a flag set was learned from.
const ImageIDAnnotation = "capiflags.io/image-id"

// IsLearnt reports whether the flag set has [LearntLabel].
func (s *ProviderFlagSet) IsLearnt() bool { return s.Labels[LearntLabel] == "true" }

// ConditionLearnt is true when the manager has learned the flags of the
// provider's image, and false when it has tried and failed. It is absent when
// nothing had to be learned, and has no bearing on [ConditionReady].
const ConditionLearnt = "Learnt"

// ActionLearn is the action of the Events on a Deployment that have a reason of [ConditionLearnt].
const ActionLearn = "Learn"

// The reasons of [ConditionLearnt].
const (
	// ReasonLearnt says that a ProviderFlagSet holds what the program said.
	ReasonLearnt = "Learnt"
	// ReasonProbeRefused says that the API server did not admit the probe Pod.
	ReasonProbeRefused = "ProbeRefused"
	// ReasonImagePullFailed says that the probe Pod's node could not get the image.
	ReasonImagePullFailed = "ImagePullFailed"
	// ReasonProbeTimedOut says that the probe Pod did not start, or its program did not end.
	ReasonProbeTimedOut = "ProbeTimedOut"
	// ReasonProgramNotUnderstood says that the program does not answer as pflag or flag would.
	ReasonProgramNotUnderstood = "ProgramNotUnderstood"
	// ReasonProbeFailed covers any other cause, which the message names.
	ReasonProbeFailed = "ProbeFailed"
)

package providerflags

import "slices"

// Severity says whether a [Finding] rejects the configuration.
type Severity string

// The severities.
const (
	// Error rejects the configuration.
	Error Severity = "error"
	// Warning is something that works, but perhaps not as meant.
	Warning Severity = "warning"
	// Note is information.
	Note Severity = "note"
)

// Subject is the object that a [Finding] or a [Setting] points into.
type Subject string

// The subjects.
const (
	// SubjectDeployment is the Deployment as the installer wrote it.
	SubjectDeployment Subject = "Deployment"
	// SubjectResource is the installer's own resource, as told by [Origins].
	SubjectResource Subject = "Resource"
	// SubjectTuning is the ProviderTuning.
	SubjectTuning Subject = "ProviderTuning"
	// SubjectDefaults is a DefaultTuning.
	SubjectDefaults Subject = "DefaultTuning"
	// SubjectFlagSet is a ProviderFlagSet.
	SubjectFlagSet Subject = "ProviderFlagSet"
)

// Finding is one thing worth saying about a configuration.
type Finding struct {
	Severity Severity `json:"severity"`
	Code     Code     `json:"code"`
	Subject  Subject  `json:"subject"`
	// Field is a path into the subject, such as spec.flags[sync-period].
	Field string `json:"field"`
	// Message gives the cause and the fix, on one line. It never holds the
	// value of an argument that only the Deployment sets.
	Message string `json:"message"`
	// Detail is what would make Message too long, such as a list of flags.
	Detail string `json:"detail,omitempty"`
	// Flag, without dashes, or Gate is what the finding is about, if it is about one.
	Flag string `json:"flag,omitempty"`
	Gate string `json:"gate,omitempty"`
	// Schema says that the resource's CRD refuses the value too, so that the
	// API server would never store it.
	Schema bool `json:"-"`
	// Typo says that an unknown name is a misspelling of a known one, and so is
	// not to be expected of a later release either.
	Typo bool `json:"-"`
}

// String returns the field and the message.
func (f Finding) String() string {
	if f.Field == "" {
		return f.Message
	}
	return f.Field + ": " + f.Message
}

// Privileged reports whether the finding enforces a privilege rule, which
// warn-only validation does not relax.
func (f Finding) Privileged() bool {
	return f.Code == CodeProtectedFlag || f.Code == CodeUnsafeValue
}

// Relaxable reports whether warn-only validation may turn the finding from an
// error into a warning.
func (f Finding) Relaxable() bool { return !f.Privileged() && !f.Schema }

// Findings is a list of findings, in a stable order.
type Findings []Finding

// Rejected reports whether any finding is an [Error].
func (fs Findings) Rejected() bool {
	return slices.ContainsFunc(fs, func(f Finding) bool { return f.Severity == Error })
}

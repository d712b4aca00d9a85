package translate

import (
	"cmp"
	"slices"
)

// Severity says whether a [Finding] rejects the configuration.
type Severity string

// The severities.
const (
	// Error rejects the configuration.
	Error Severity = "error"
	// Warning is a setting that works, but may not do what the user intends.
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
	// SubjectResource is the installer's own resource. See [Origins].
	SubjectResource Subject = "Resource"
	// SubjectTuning is the ProviderTuning.
	SubjectTuning Subject = "ProviderTuning"
	// SubjectDefaults is a DefaultTuning.
	SubjectDefaults Subject = "DefaultTuning"
	// SubjectFlagSet is a ProviderFlagSet.
	SubjectFlagSet Subject = "ProviderFlagSet"
)

// Finding is an error, a warning or a note about a configuration.
type Finding struct {
	Severity Severity `json:"severity"`
	Code     Code     `json:"code"`
	Subject  Subject  `json:"subject"`
	// Field is a path into the subject, such as spec.flags[sync-period].
	Field string `json:"field"`
	// Message gives the cause and the fix, on one line. It never holds the
	// value of an argument that only the Deployment sets.
	Message string `json:"message"`
	// Detail holds text that would make Message too long, such as a list of flags.
	Detail string `json:"detail,omitempty"`
	// Flag, without dashes, or Gate names what the finding is about. Both may be empty.
	Flag string `json:"flag,omitempty"`
	Gate string `json:"gate,omitempty"`
	// Incomplete says that something which concerns a provider was not checked. Such a finding is a warning.
	Incomplete bool `json:"incomplete,omitempty"`
	// InArgs says that Field is an element of the args of the manager's container. ArgIndex is then its index.
	InArgs   bool `json:"-"`
	ArgIndex int  `json:"-"`
	// Schema says that the resource's CRD refuses the value too, so that the
	// API server would never store it.
	Schema bool `json:"-"`
	// Typo says that an unknown name is a misspelling of a known name, so a later release will not have it either.
	Typo bool `json:"-"`
	// DependsOnRelease says that the request names no version, and that some known release accepts the setting.
	DependsOnRelease bool `json:"-"`
	// Shipped says that the argument came with the manifest that an upgrade replaces.
	Shipped bool `json:"-"`
	// CRDDefault says that the value is the default of its CRD, so in a stored object no user need have written it.
	CRDDefault bool `json:"-"`
	// Forced says that the operator adds the flag for any manager block, and that the release lacks the flag.
	Forced bool `json:"-"`
}

// String returns the field and the message.
func (f Finding) String() string {
	if f.Field == "" {
		return f.Message
	}
	return f.Field + ": " + f.Message
}

// SettingName returns the gate that the finding is about, or else the flag with its dashes.
func (f Finding) SettingName() string { return cmp.Or(f.Gate, dashed(f.Flag)) }

// Privileged reports whether the finding enforces a privilege rule, which
// warn-only validation does not relax.
func (f Finding) Privileged() bool {
	return f.Code == CodeProtectedFlag || f.Code == CodeUnsafeValue
}

// Relaxable reports whether warn-only validation may downgrade the finding from an error to a warning.
func (f Finding) Relaxable() bool { return !f.Privileged() && !f.Schema }

// Findings is a list of findings, in a stable order.
type Findings []Finding

// Rejected reports whether any finding is an [Error].
func (fs Findings) Rejected() bool {
	return slices.ContainsFunc(fs, func(f Finding) bool { return f.Severity == Error })
}

package providerflags

import (
	"slices"

	"github.com/capiflags/capiflags/internal/translate"
)

// Finding is an error, a warning or a note about a configuration.
type Finding struct {
	Severity Severity `json:"severity"`
	Code     Code     `json:"code"`
	Subject  Subject  `json:"subject"`
	// Field is a path into the subject, such as spec.flags[sync-period].
	Field string `json:"field"`
	// Message gives the cause and the fix on one line. Its wording may change, so programs should test Code.
	Message string `json:"message"`
	// Detail holds text that would make Message too long, such as a list of flags.
	Detail string `json:"detail,omitempty"`
	// Flag, without dashes, or Gate names what the finding is about. Both may be empty.
	Flag string `json:"flag,omitempty"`
	Gate string `json:"gate,omitempty"`
}

func findingOf(f translate.Finding) Finding {
	return Finding{Severity(f.Severity), Code(f.Code), Subject(f.Subject), f.Field, f.Message, f.Detail, f.Flag, f.Gate}
}

// String returns the field and the message.
func (f Finding) String() string {
	return translate.Finding{Field: f.Field, Message: f.Message}.String()
}

// Findings is a list of findings, in a stable order.
type Findings []Finding

// Rejected reports whether any finding is an [Error].
func (fs Findings) Rejected() bool {
	return slices.ContainsFunc(fs, func(f Finding) bool { return f.Severity == Error })
}

// Severity says whether a [Finding] rejects the configuration.
type Severity string

// The severities.
const (
	Error   Severity = "error"   // The configuration is rejected.
	Warning Severity = "warning" // The setting works, but may not do what the user intends.
	Note    Severity = "note"    // The finding is only information.
)

// Subject is the object that a [Finding] or a [Setting] refers to.
type Subject string

// The subjects.
const (
	SubjectDeployment Subject = "Deployment"
	SubjectTuning     Subject = "ProviderTuning"
	SubjectResource   Subject = "Resource" // The installer's resource, in a request with Alone.
)

// Code names a kind of [Finding]. Codes are stable, and later versions may add more.
type Code string

// The codes that [Registry.Translate] and [Registry.Assign] return.
const (
	CodeUnknownFlag     Code = "unknown-flag"     // The release has no such flag.
	CodeUnknownGate     Code = "unknown-gate"     // The release has no such feature gate.
	CodeUnknownKind     Code = "unknown-kind"     // The release has no worker flag for this Kind.
	CodeLockedGate      Code = "locked-gate"      // The feature gate cannot leave its default.
	CodeInvalidName     Code = "invalid-name"     // The text is not the name of a flag or a gate.
	CodeInvalidValue    Code = "invalid-value"    // The value is not valid for the flag or the field.
	CodeInvalidField    Code = "invalid-field"    // A field is unknown, repeated or of the wrong type.
	CodeBrokenRule      Code = "broken-rule"      // The values together stop the provider from starting.
	CodeNoEquivalent    Code = "no-equivalent"    // The release has no flag for this setting.
	CodeProtectedFlag   Code = "protected-flag"   // A tuning may not set or remove this flag.
	CodeUnsafeValue     Code = "unsafe-value"     // A tuning's value holds $( or a control character.
	CodeTranslated      Code = "translated"       // The setting works only through translation.
	CodeDroppedFlag     Code = "dropped-flag"     // A generic flag is dropped so that the provider starts.
	CodeOverridden      Code = "overridden"       // Another setting wins over this one.
	CodeContradiction   Code = "contradiction"    // Two settings of equal rank disagree.
	CodeBelowDefault    Code = "below-default"    // The setting lowers a flag below its default.
	CodeNoEffect        Code = "no-effect"        // The setting is accepted and does nothing.
	CodeDeprecated      Code = "deprecated"       // The flag or the gate is deprecated.
	CodeCaution         Code = "caution"          // The setting works and has a known risk.
	CodeAddressMismatch Code = "address-mismatch" // An address no longer matches the pod's probes or proxy.
	CodeStrayArgument   Code = "stray-argument"   // An argument is not read as a flag.
	CodeAssumedRelease  Code = "assumed-release"  // The flags of the release are assumed.
	CodeUnknownRelease  Code = "unknown-release"  // The release is unknown, so nothing is checked.
	CodeNoDeployment    Code = "no-deployment"    // The resource matches no Deployment.
	CodeAmbiguousTarget Code = "ambiguous-target" // The tuning matches several Deployments or containers.
	CodeConflict        Code = "conflict"         // Two resources claim the same thing.
)

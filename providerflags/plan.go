package providerflags

import "github.com/capiflags/capiflags/api/v1alpha1"

// Confidence is how well the registry knows the release that a manager runs.
type Confidence string

// The confidences.
const (
	// Verified is the exact release with a complete flag list. What it does
	// not know is rejected.
	Verified Confidence = "Verified"
	// Assumed is the nearest release, or a list that may have gaps. An
	// unknown name is only a warning.
	Assumed Confidence = "Assumed"
	// Unknown is no release at all. Nothing is changed.
	Unknown Confidence = "Unknown"
)

// Plan is the outcome of a translation.
type Plan struct {
	Provider string `json:"provider"`
	// Version is what the image or the resource says it is, if anything.
	Version string `json:"version,omitempty"`
	// Release is the registry's entry that was used, if any.
	Release    string     `json:"release,omitempty"`
	Confidence Confidence `json:"confidence"`

	// Command and Args are for the manager's container. They are the best
	// that can be had even when the findings reject: a tuning's setting that
	// cannot work is left out, and an installer's is left in.
	Command []string `json:"-"`
	Args    []string `json:"-"`

	// Settings are the flags and gates that a resource or a generic flag
	// decided, sorted by name. The installer's other arguments are not listed.
	Settings []Setting `json:"settings"`
	Findings Findings  `json:"findings"`
}

// Setting is one managed flag or feature gate.
type Setting struct {
	// Flag is the flag's name, without dashes.
	Flag string `json:"flag"`
	// Gate is set when the setting is one gate within Flag.
	Gate  string `json:"gate,omitempty"`
	Value string `json:"value"`
	// Default is the release's value when the flag is not given.
	Default string        `json:"default"`
	Role    v1alpha1.Role `json:"role,omitempty"`
	// Removed says that the flag was taken out, so that Value is empty.
	Removed bool `json:"removed,omitempty"`
	// Subject and Source say who decided: a field path in a resource, or the
	// generic flag in the Deployment.
	Subject Subject `json:"subject"`
	Source  string  `json:"source"`
}

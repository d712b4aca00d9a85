// Package record defines the annotation in which a Deployment keeps its installer's arguments beside the rendered
// arguments, and the rules that recover the installer's arguments. The record has no timestamps, so an unchanged
// render leaves the object unchanged.
package record

import (
	"encoding/json"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/planner"
)

const (
	// Annotation is the record's key on a Deployment.
	Annotation = "capiflags.io/record"
	// Format is the format that this package writes. Later formats keep the
	// meaning of container, base and output.
	Format = 1
	// MaxSize is the longest record, in bytes: a quarter of what Kubernetes
	// allows for all of an object's annotations.
	MaxSize = 64 << 10
)

// Record is one render of one container.
type Record struct {
	Format    int    `json:"format"`
	Container string `json:"container"`
	// Base is the installer's command line, and Output is the rendered command line.
	Base   Line `json:"base,omitzero"`
	Output Line `json:"output,omitzero"`

	// Version is the release of Image, whose tag is not a version.
	Image   string `json:"image,omitempty"`
	Version string `json:"version,omitempty"`

	// Catalog is the revision of the catalog that rendered Output.
	Catalog int `json:"catalog,omitempty"`
	// Overrules is the revision of an older catalog whose changes this render reverted. Such a record is kept
	// although Output equals Base, so that a replica with that catalog does not repeat the changes.
	Overrules int `json:"overrules,omitempty"`

	// Tuning holds the settings that were applied to Base, if any.
	Tuning *planner.Settings `json:"tuning,omitempty"`

	// Defaults are the DefaultTunings' settings that were last rolled out to the provider. They are empty during
	// the rollout that removes them. Explicit names the flags and gates that the operator resource sets, which
	// defaults do not override.
	Defaults *v1alpha1.DefaultSettings `json:"defaults,omitempty"`
	Explicit []string                  `json:"explicit,omitempty"`

	// Lost says that an earlier record was damaged, so Base may include changes that capiflags made.
	Lost Damage `json:"lost,omitempty"`
}

// Damage is why a record cannot be relied on. The zero value is no damage.
type Damage string

// The kinds of damage. [Parse] finds the first three.
const (
	Corrupt     Damage = "Corrupt"
	Oversized   Damage = "Oversized"
	NewerFormat Damage = "NewerFormat"
	Deleted     Damage = "Deleted"
	Untrusted   Damage = "Untrusted"
)

// Parse reads an annotation's value. With [NewerFormat] it also returns the
// fields that all formats share, if they are there; with other damage, nil.
func Parse(text string) (*Record, Damage) {
	if len(text) > MaxSize {
		return nil, Oversized
	}
	var r Record
	// The decoder fills what it can, and a later format may change a field's type.
	err := json.Unmarshal([]byte(text), &r)
	switch {
	case r.Format > Format && r.Container == "":
		return nil, NewerFormat
	case r.Format > Format:
		return &Record{Format: r.Format, Container: r.Container, Base: r.Base, Output: r.Output}, NewerFormat
	case err != nil || r.Format != Format || r.Container == "":
		return nil, Corrupt
	}
	switch r.Lost {
	case "", Corrupt, Oversized, NewerFormat, Deleted, Untrusted:
		return &r, ""
	default:
		return nil, Corrupt
	}
}

// Encode returns the annotation's value, in at most room bytes. A record that does not fit becomes a stub that
// says so. If the stub does not fit either, the value is empty.
func (r *Record) Encode(room int) string {
	stub := &Record{Format: Format, Container: r.Container, Lost: Oversized}
	for _, candidate := range []*Record{r, stub} {
		if text, err := json.Marshal(candidate); err == nil && len(text) <= min(room, MaxSize) {
			return string(text)
		}
	}
	return ""
}

// Stub reports whether the record was too large to hold its command lines.
func (r *Record) Stub() bool {
	return r.Lost == Oversized && r.Base.Equal(Line{}) && r.Output.Equal(Line{})
}

// SameRender reports whether both records have the same base, output and defaults, so that replacing one record
// with the other would gain nothing.
func (r *Record) SameRender(other *Record) bool {
	return r.Container == other.Container && r.Base.Equal(other.Base) && r.Output.Equal(other.Output) &&
		r.Image == other.Image && r.Version == other.Version && r.Lost == other.Lost &&
		equality.Semantic.DeepEqual(r.Defaults, other.Defaults) && slices.Equal(r.Explicit, other.Explicit)
}

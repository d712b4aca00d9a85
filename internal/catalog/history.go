package catalog

import (
	"fmt"
	"maps"

	"github.com/capiflags/capiflags/api/v1alpha1"
)

// Evidence is what a release's entry rests on.
type Evidence string

// The kinds of evidence.
const (
	// EvidenceHelp is source that agrees with the real binary's help.
	EvidenceHelp Evidence = "help"
	// EvidenceSource is source that was read in full.
	EvidenceSource Evidence = "source"
	// EvidencePartial is source with parts that could not be resolved.
	EvidencePartial Evidence = "partial"
)

// Flag is what the source says of a flag.
type Flag struct {
	Type       v1alpha1.FlagType `yaml:"type"`
	Default    string            `yaml:"default,omitempty"`
	Shorthand  string            `yaml:"shorthand,omitempty"`
	Deprecated bool              `yaml:"deprecated,omitempty"`
}

// Gate is what the source says of a feature gate.
type Gate struct {
	Default bool           `yaml:"default"`
	Stage   v1alpha1.Stage `yaml:"stage,omitempty"`
	Locked  bool           `yaml:"locked,omitempty"`
	// Unread says that the program accepts the gate and never asks for its value.
	Unread bool `yaml:"unread,omitempty"`
}

// Shared holds, by name, the definitions that a [Change] can refer to.
type Shared map[string]Flag

// History is a provider's releases, oldest first.
type History []Change

// Change is one release, as its differences from the release before it.
type Change struct {
	Version  string   `yaml:"version"`
	Commit   string   `yaml:"commit"`
	Evidence Evidence `yaml:"evidence"`

	// Parser and Underscores are given where they change.
	Parser      v1alpha1.Parser `yaml:"parser,omitempty"`
	Underscores *bool           `yaml:"underscores,omitempty"`
	// Shared and Flags are the flags that are new or changed: those that
	// equal their shared definition, and the rest.
	Shared      []string        `yaml:"shared,omitempty"`
	Flags       map[string]Flag `yaml:"flags,omitempty"`
	RemoveFlags []string        `yaml:"removeFlags,omitempty"`
	Gates       map[string]Gate `yaml:"gates,omitempty"`
	RemoveGates []string        `yaml:"removeGates,omitempty"`
}

// Release is one release in full. Releases that do not differ share their
// maps, so treat those as read-only.
type Release struct {
	Version     string
	Commit      string
	Evidence    Evidence
	Parser      v1alpha1.Parser
	Underscores bool
	Flags       map[string]Flag
	Gates       map[string]Gate
}

// Releases replays the history.
func (h History) Releases(shared Shared) ([]Release, error) {
	releases := make([]Release, 0, len(h))
	var current Release
	for _, change := range h {
		current.Version, current.Commit, current.Evidence = change.Version, change.Commit, change.Evidence
		if change.Parser != "" {
			current.Parser = change.Parser
		}
		if change.Underscores != nil {
			current.Underscores = *change.Underscores
		}
		flags := make(map[string]Flag, len(change.Shared)+len(change.Flags))
		for _, name := range change.Shared {
			definition, ok := shared[name]
			if !ok {
				return nil, fmt.Errorf("%s refers to %q, which %s lacks; run make catalog", change.Version, name, SharedPath)
			}
			flags[name] = definition
		}
		maps.Copy(flags, change.Flags)
		current.Flags = changed(current.Flags, flags, change.RemoveFlags)
		current.Gates = changed(current.Gates, change.Gates, change.RemoveGates)
		releases = append(releases, current)
	}
	return releases, nil
}

func changed[T Flag | Gate](old, set map[string]T, remove []string) map[string]T {
	if len(set)+len(remove) == 0 {
		return old
	}
	next := make(map[string]T, len(old)+len(set))
	maps.Copy(next, old)
	maps.Copy(next, set)
	for _, name := range remove {
		delete(next, name)
	}
	return next
}

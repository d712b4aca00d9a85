package catalog

import (
	"fmt"
	"maps"

	"github.com/capiflags/capiflags/api/v1alpha1"
)

// Evidence says how a release's flags are known.
type Evidence string

// The kinds of evidence.
const (
	// EvidenceHelp is source code that agrees with the real binary's help text.
	EvidenceHelp Evidence = "help"
	// EvidenceSource is source that was read in full.
	EvidenceSource Evidence = "source"
	// EvidencePartial is source with parts that could not be resolved.
	EvidencePartial Evidence = "partial"
	// EvidenceFlagSet is a ProviderFlagSet. No catalog file uses it.
	EvidenceFlagSet Evidence = "flagset"
)

// Flag is a flag's definition in the source code.
type Flag struct {
	Type       v1alpha1.FlagType `yaml:"type"`
	Default    string            `yaml:"default,omitempty"`
	Shorthand  string            `yaml:"shorthand,omitempty"`
	Deprecated bool              `yaml:"deprecated,omitempty"`
}

// Gate is a feature gate's definition in the source code.
type Gate struct {
	Default bool           `yaml:"default"`
	Stage   v1alpha1.Stage `yaml:"stage,omitempty"`
	Locked  bool           `yaml:"locked,omitempty"`
	// Unread says that the program accepts the gate but never reads its value.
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

	// Parser, Underscores and RateLimited are given where they change.
	Parser      v1alpha1.Parser `yaml:"parser,omitempty"`
	Underscores *bool           `yaml:"underscores,omitempty"`
	RateLimited *bool           `yaml:"rateLimited,omitempty"`
	// Shared and Flags are the new or changed flags. Shared names those that equal their shared definition.
	Shared      []string        `yaml:"shared,omitempty"`
	Flags       map[string]Flag `yaml:"flags,omitempty"`
	RemoveFlags []string        `yaml:"removeFlags,omitempty"`
	Gates       map[string]Gate `yaml:"gates,omitempty"`
	RemoveGates []string        `yaml:"removeGates,omitempty"`
}

// Release is one complete release. Releases with the same flags or gates share a map, so do not modify the maps.
type Release struct {
	Version     string
	Commit      string
	Evidence    Evidence
	Parser      v1alpha1.Parser
	Underscores bool
	// RateLimited says that the release is built with controller-runtime before v0.21, whose client has a rate limit
	// even if no flag sets one.
	RateLimited bool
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
		if change.RateLimited != nil {
			current.RateLimited = *change.RateLimited
		}
		flags := make(map[string]Flag, len(change.Shared)+len(change.Flags))
		for _, name := range change.Shared {
			definition, ok := shared[name]
			if !ok {
				return nil, fmt.Errorf("%s refers to %q, which %s lacks; run make catalog",
					change.Version, name, SharedPath)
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

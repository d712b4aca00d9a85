// Package providerflags knows the flags of each Cluster API provider release, and maps generic settings onto them.
//
// Start from [Builtin], which holds the embedded catalog, and add your own releases with [Registry.With]. Then:
//
//   - [Registry.Assign] finds the provider managers among a namespace's Deployments, and pairs them with tunings.
//   - [Registry.Translate] returns one manager's arguments, the source of each value, and the findings.
//   - [Diff] compares the flags and feature gates of two releases.
//
// The package takes values and returns values. It has no client, clock or logger, never modifies its input, and is
// safe for concurrent use.
package providerflags

import (
	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/translate"
)

// Registry holds the known provider releases. Get one from [Builtin]; the zero value is not usable.
type Registry struct{ registry *translate.Registry }

// Builtin returns the registry of the embedded catalog.
func Builtin() *Registry { return &Registry{translate.Builtin()} }

// With returns a registry that also has these flag sets, which must not be modified afterwards. A flag set takes
// precedence over the catalog. If two describe the same release, a user's flag set wins over a learned one, and then
// the older wins. The invalid parts of a flag set are ignored.
func (r *Registry) With(sets ...v1alpha1.ProviderFlagSet) *Registry {
	return &Registry{r.registry.With(sets...)}
}

// Release returns exactly this release, or an error if the registry lacks it. The provider is clusterctl's label, such
// as infrastructure-vsphere. The version's leading v is optional.
func (r *Registry) Release(provider, version string) (*Release, error) {
	release, err := r.registry.Release(provider, version)
	if err != nil {
		return nil, err
	}
	return &Release{release.Provider, release.Version, release}, nil
}

// Release is one version of one provider. Get one from [Registry.Release].
type Release struct {
	Provider, Version string

	release *translate.Release
}

// String returns the provider and the version.
func (r *Release) String() string { return r.release.String() }

// FlagSet returns the release's flags and feature gates.
func (r *Release) FlagSet() v1alpha1.ProviderFlagSetSpec { return r.release.FlagSet() }

// Diff lists the differences between two releases: flags first and then feature gates, each sorted by name.
func Diff(from, to *Release) []Difference {
	return convert(translate.Diff(from.release, to.release), func(d translate.Difference) Difference {
		return Difference{d.Name, d.Gate, Change(d.Change), d.From, d.To, d.In, d.ReplacedBy}
	})
}

// Difference is one change to a flag or a feature gate.
type Difference struct {
	// Name is the name of the flag, without dashes, or of the gate.
	Name string `json:"name"`
	// Gate says that Name is a feature gate.
	Gate   bool   `json:"gate,omitempty"`
	Change Change `json:"change"`
	// From and To are the old and the new default or type. An added flag or gate has its default in To.
	From string `json:"from,omitempty"`
	To   string `json:"to,omitempty"`
	// In is the version that made the change.
	In string `json:"in"`
	// ReplacedBy names the flags that replace a removed flag.
	ReplacedBy []string `json:"replacedBy,omitempty"`
}

// Change is the kind of a [Difference].
type Change string

// The kinds of change.
const (
	Added          Change = "added"
	Removed        Change = "removed"
	DefaultChanged Change = "default"
	TypeChanged    Change = "type"
	Deprecated     Change = "deprecated"
	Locked         Change = "locked" // The gate can no longer be changed from its default.
)

func convert[From, To any](items []From, one func(From) To) (converted []To) {
	for _, item := range items {
		converted = append(converted, one(item))
	}
	return converted
}

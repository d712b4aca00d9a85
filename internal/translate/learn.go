package translate

import (
	"maps"
	"math"
	"slices"

	"golang.org/x/mod/semver"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/catalog"
	"github.com/capiflags/capiflags/internal/cmdline"
	"github.com/capiflags/capiflags/internal/imageref"
	"github.com/capiflags/capiflags/internal/text"
)

// NeedsLearning reports whether neither the catalog nor a user's flag set fully describes a manager's image. It ignores
// learned flag sets. source is as in [Request], and may be empty.
func (r *Registry) NeedsLearning(m Manager, source string) bool {
	provider, image := r.canonical(m.Provider), (&Request{Manager: m}).container().Image
	release := r.declared(provider, image)
	if _, tag := imageref.Split(image); release == nil {
		release = r.catalog.entry(provider).release(imageref.WithV(tag))
		if release != nil && release.mayBeForked(source) {
			return true
		}
	}
	return release == nil || release.Partial && release.Evidence != catalog.EvidenceFlagSet
}

// Precedent returns the catalog's best guess for a release that is being learned: the nearest release, plus the flags
// and gates that any later release hides from its usage text. It is empty for an unknown provider.
//
// The nearest release is the newest at or below version. If there is none, it is the release whose flags are most like
// the listed flags.
func (r *Registry) Precedent(provider, version string, listed []v1alpha1.Flag) v1alpha1.ProviderFlagSetSpec {
	e := r.catalog.entry(r.canonical(provider))
	if len(e.history) == 0 {
		return v1alpha1.ProviderFlagSetSpec{}
	}
	first, last := nearestReleases(e.history, imageref.BaseVersion(imageref.WithV(version)), listed)
	nearest := e.history[last]
	flags, gates := map[string]catalog.Flag{}, map[string]catalog.Gate{}
	maps.Copy(flags, nearest.Flags)
	maps.Copy(gates, nearest.Gates)
	isHidden := func(g catalog.Gate) bool { return g.Stage == v1alpha1.StageGA || g.Stage == v1alpha1.StageDeprecated }
	for _, release := range slices.Backward(e.history[first:]) {
		for name, f := range release.Flags {
			if f.Deprecated && !flags[name].Deprecated {
				flags[name] = f
			}
		}
		for name, g := range release.Gates {
			if isHidden(g) && !isHidden(gates[name]) {
				gates[name] = g
			}
		}
	}
	spec := v1alpha1.ProviderFlagSetSpec{Version: nearest.Version}
	for _, name := range sortedKeys(flags) {
		spec.Flags = append(spec.Flags, flagOf(name, flags[name]))
	}
	for _, name := range sortedKeys(gates) {
		gate := v1alpha1.FeatureGate{Name: name, Default: gates[name].Default, Stage: gates[name].Stage}
		spec.FeatureGates = append(spec.FeatureGates, gate)
	}
	return spec
}

// nearestReleases returns the indexes of the oldest and the newest of the releases that are equally near.
func nearestReleases(history []catalog.Release, version string, listed []v1alpha1.Flag) (first, last int) {
	fewest := math.MaxInt
	for i, release := range slices.Backward(history) {
		if semver.IsValid(version) && semver.Compare(release.Version, version) <= 0 {
			return i, i
		}
		// The usage text omits deprecated flags, so they do not count as differences.
		differences := len(listed)
		for name, f := range release.Flags {
			if slices.ContainsFunc(listed, func(l v1alpha1.Flag) bool { return l.Name == name }) {
				differences--
			} else if !f.Deprecated {
				differences++
			}
		}
		if differences < fewest {
			last, fewest = i, differences
		}
		if differences == fewest {
			first = i
		}
	}
	return first, last
}

// Describe adds the catalog's facts to a learned flag set: the roles and Kinds of its flags, and which flags are
// ineffective or protected. It omits a default that does not fit its type.
func (r *Registry) Describe(spec v1alpha1.ProviderFlagSetSpec) v1alpha1.ProviderFlagSetSpec {
	described := *spec.DeepCopy()
	described.Version = imageref.WithV(spec.Version)
	e := r.catalog.entry(r.canonical(spec.Provider))
	for i, f := range described.Flags {
		if cmdline.Wants(f.Type, f.Default) != "" {
			f.Default = "" // The text was misread, or is a description instead of a value.
		}
		if text.HasCredentials(f.Default) {
			f.Default = "" // A program may take a default, such as a proxy's URL, from its environment.
		}
		described.Flags[i] = *e.describe(f, imageref.BaseVersion(described.Version), true).DeepCopy()
	}
	return described
}

package providerflags

import (
	"maps"
	"math"
	"slices"

	"golang.org/x/mod/semver"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/catalog"
	"github.com/capiflags/capiflags/internal/imageref"
)

// NeedsLearning reports whether a manager's image is neither a release that the
// catalog knows in full, nor one that a person's flag set describes. Learnt
// flag sets do not count. source is that of a [Request], and may be empty.
func (r *Registry) NeedsLearning(m Manager, source string) bool {
	provider, image := r.canonical(m.Provider), (&Request{Manager: m}).container().Image
	release := r.declared(provider, image)
	if _, tag := imageref.Split(image); release == nil {
		release = r.catalog.entry(provider).release(imageref.WithV(tag))
		if release != nil && release.mayBeForked(source) {
			return true
		}
	}
	return release == nil || release.Partial && release.Evidence != EvidenceFlagSet
}

// Precedent returns what the catalog can tell about a release that is being
// learnt: the nearest release, and also the flags and gates that any later
// release hides from its usage text. It is empty for an unknown provider.
//
// The nearest release is the last one up to version. Where there is none, it is
// the one whose flags are most like those listed.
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
		f := flags[name]
		spec.Flags = append(spec.Flags, v1alpha1.Flag{Name: name, Shorthand: f.Shorthand, Type: f.Type, Default: f.Default, Deprecated: f.Deprecated})
	}
	for _, name := range sortedKeys(gates) {
		spec.FeatureGates = append(spec.FeatureGates, v1alpha1.FeatureGate{Name: name, Default: gates[name].Default, Stage: gates[name].Stage})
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
		// A deprecated flag is not listed, and so is no difference.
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

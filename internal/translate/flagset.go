package translate

import (
	"cmp"
	"maps"
	"slices"
	"sync"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/catalog"
	"github.com/capiflags/capiflags/internal/cmdline"
	"github.com/capiflags/capiflags/internal/imageref"
)

// releaseOfFlagSet builds the release that a flag set describes.
func releaseOfFlagSet(provider string, e *entry, spec v1alpha1.ProviderFlagSetSpec) *Release {
	version := imageref.WithV(spec.Version)
	r := &Release{
		Provider: provider, Version: version, Evidence: catalog.EvidenceFlagSet, Partial: spec.Partial,
		entry: e, basis: imageref.BaseVersion(version), parser: spec.Parser, underscores: spec.Underscores,
		flags: map[string]*flag{}, gates: map[string]v1alpha1.FeatureGate{},
	}
	basedOn := imageref.WithV(spec.BasedOn)
	if basedOn == "" && spec.Partial {
		basedOn = version // The catalog's entry for the same version fills the gaps.
	}
	if base := e.release(basedOn); base != nil {
		r.basis, r.Partial = base.basis, r.Partial || base.Partial
		r.parser, r.underscores = cmp.Or(r.parser, base.parser), r.underscores || base.underscores
		maps.Copy(r.flags, base.flags)
		maps.Copy(r.gates, base.gates)
	} else if basedOn != "" {
		r.Partial = true
	}
	r.basis = cmp.Or(imageref.WithV(spec.RulesOf), r.basis)
	for _, definition := range spec.Flags {
		if ValidName(definition.Name) {
			r.flags[definition.Name] = r.overlay(definition)
		}
	}
	for _, gate := range spec.FeatureGates {
		if ValidName(gate.Name) {
			gate.Stage = cmp.Or(gate.Stage, r.gates[gate.Name].Stage)
			r.gates[gate.Name] = gate
		}
	}
	// Gates imply the flag that sets them.
	setsGates := func(f v1alpha1.Flag) bool { return f.Role == v1alpha1.RoleFeatureGates }
	if len(spec.FeatureGates) > 0 && r.flags[cmdline.GatesFlag] == nil && !slices.ContainsFunc(spec.Flags, setsGates) {
		r.flags[cmdline.GatesFlag] = r.overlay(v1alpha1.Flag{Name: cmdline.GatesFlag, Type: v1alpha1.TypeMapStringBool})
	}
	return r.finish()
}

// overlay merges a flag set's definition of a flag into the known definition.
func (r *Release) overlay(definition v1alpha1.Flag) *flag {
	known := r.flags[definition.Name]
	if known == nil {
		known = r.entry.describe(v1alpha1.Flag{Name: definition.Name}, r.basis, false)
	}
	f := *known
	f.Type = cmp.Or(definition.Type, f.Type)
	f.Default = cmp.Or(definition.Default, f.Default)
	f.Shorthand = cmp.Or(definition.Shorthand, f.Shorthand)
	f.Deprecated = definition.Deprecated
	f.Protected = f.Protected || definition.Protected
	f.values = nil // A fork may accept more values.
	if definition.Kinds != nil {
		f.Kinds = definition.Kinds
	}
	if definition.Role != "" && !r.entry.misusesRole(definition, r.basis) {
		f.Role, f.Ineffective = definition.Role, false
	}
	f.Ineffective = f.Ineffective || definition.Ineffective
	if len(f.Name) == 1 && f.Shorthand == "" && r.parser == "" {
		f.Shorthand = f.Name
	}
	return &f
}

// misusesRole reports whether a flag set gives a protected flag a new role, which would let a generic setting change
// that flag.
func (e *entry) misusesRole(definition v1alpha1.Flag, version string) bool {
	return definition.Role != "" && definition.Role != v1alpha1.RoleNone &&
		e.protection(definition.Name, func(string) bool { return true }) != "" &&
		definition.Role != e.describe(v1alpha1.Flag{Name: definition.Name}, version, false).Role
}

// flagSet is a ProviderFlagSet, and the release that it describes.
type flagSet struct {
	*v1alpha1.ProviderFlagSet

	// provider is empty for a rebuild of all providers. image is the first of [imageref.Keys], or "".
	provider, version, image string
	release                  func() *Release
	// rebuilds is nil unless the flag set has a valid pattern of rebuilds.
	rebuilds *imageref.Pattern
}

// With returns a registry that also has these flag sets, which must not be modified afterwards. If two describe the
// same release, a user's flag set wins over a learned one, and then the older wins. The parts that
// [Registry.CheckFlagSet] rejects are ignored.
func (r *Registry) With(sets ...v1alpha1.ProviderFlagSet) *Registry {
	if len(sets) == 0 {
		return r
	}
	next := &Registry{catalog: r.catalog, flagSets: slices.Clone(r.flagSets), byProvider: map[string][]*flagSet{}}
	for i := range sets {
		spec := &sets[i].Spec
		provider := r.canonical(spec.Provider)
		rebuilds, _ := imageref.ParsePattern(spec.Rebuilds)
		build := func() *Release { return releaseOfFlagSet(provider, r.catalog.entry(provider), *spec) }
		next.flagSets = append(next.flagSets, &flagSet{
			ProviderFlagSet: &sets[i], provider: provider, version: imageref.WithV(spec.Version),
			image: imageref.Keys(spec.Image)[0], release: sync.OnceValue(build), rebuilds: rebuilds,
		})
	}
	slices.SortStableFunc(next.flagSets, func(a, b *flagSet) int {
		switch {
		case a.IsLearnt() == b.IsLearnt():
			return CompareAge(&a.ObjectMeta, &b.ObjectMeta)
		case a.IsLearnt():
			return 1
		}
		return -1
	})
	for _, set := range next.flagSets {
		if set.Spec.Rebuilds == "" {
			next.byProvider[set.provider] = append(next.byProvider[set.provider], set)
		}
	}
	return next
}

// firstFlagSet returns the provider's winning flag set among those that match, or nil.
func (r *Registry) firstFlagSet(provider string, matches func(*flagSet) bool) *flagSet {
	if i := slices.IndexFunc(r.byProvider[provider], matches); i >= 0 {
		return r.byProvider[provider][i]
	}
	return nil
}

// forImage returns the provider's flag set that names an image, or nil.
func (r *Registry) forImage(provider, image string) *flagSet {
	keys := imageref.Keys(image)
	return r.firstFlagSet(provider, func(s *flagSet) bool { return s.image != "" && slices.Contains(keys, s.image) })
}

// forVersion returns the provider's flag set that describes every image of a version, or nil.
func (r *Registry) forVersion(provider, version string) *flagSet {
	return r.firstFlagSet(provider, func(s *flagSet) bool { return s.version == version && s.Spec.Image == "" })
}

// upstreamVersion returns the version that an image rebuilds according to a flag set, or "".
func (r *Registry) upstreamVersion(provider, image string) string {
	for _, s := range r.flagSets {
		if s.rebuilds != nil && (s.provider == "" || s.provider == provider) && s.rebuilds.Version(image) != "" {
			return s.rebuilds.Version(image)
		}
	}
	return ""
}

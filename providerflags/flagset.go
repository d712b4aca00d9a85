package providerflags

import (
	"cmp"
	"maps"
	"slices"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/cmdline"
	"github.com/capiflags/capiflags/internal/imageref"
)

// releaseOfFlagSet builds the release that a flag set describes.
func releaseOfFlagSet(provider string, e *entry, spec v1alpha1.ProviderFlagSetSpec) *Release {
	version := imageref.WithV(spec.Version)
	r := &Release{
		Provider: provider, Version: version, Evidence: EvidenceFlagSet, Partial: spec.Partial,
		entry: e, basis: imageref.BaseVersion(version), parser: spec.Parser, underscores: spec.Underscores,
		flags: map[string]*flag{}, gates: map[string]v1alpha1.FeatureGate{},
	}
	basedOn := imageref.WithV(spec.BasedOn)
	if basedOn == "" && spec.Partial {
		basedOn = version // What the catalog knows of this very release fills the gaps.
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
		if validName(definition.Name) {
			r.flags[definition.Name] = r.overlay(definition)
		}
	}
	for _, gate := range spec.FeatureGates {
		if validName(gate.Name) {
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

// overlay lays a flag set's definition over what is already known of the flag.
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
	f.values = nil // A fork may take more.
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

// misusesRole reports whether a flag set gives a protected flag a role of its
// own, through which a generic setting could reach it.
func (e *entry) misusesRole(definition v1alpha1.Flag, version string) bool {
	return definition.Role != "" && definition.Role != v1alpha1.RoleNone &&
		e.mayProtect(definition.Name) &&
		definition.Role != e.describe(v1alpha1.Flag{Name: definition.Name}, version, false).Role
}

package providerflags

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/text"
)

// maxDefinitions is the schema's limit on a flag set's flags, and on its gates.
const maxDefinitions = 1024

// taughtRelease builds the release that a flag set describes.
func taughtRelease(provider string, e *entry, spec v1alpha1.ProviderFlagSetSpec) *Release {
	version := spellVersion(spec.Version)
	r := &Release{
		Provider: provider, Version: version, Evidence: EvidenceFlagSet, Partial: spec.Partial,
		entry: e, basis: ceiling(version), parser: spec.Parser, underscores: spec.Underscores,
		flags: map[string]*flag{}, gates: map[string]v1alpha1.FeatureGate{},
	}
	basedOn := spellVersion(spec.BasedOn)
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
	if len(spec.FeatureGates) > 0 && r.flags[gatesFlag] == nil && !slices.ContainsFunc(spec.Flags, setsGates) {
		r.flags[gatesFlag] = r.overlay(v1alpha1.Flag{Name: gatesFlag, Type: v1alpha1.TypeMapStringBool})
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

// CheckFlagSet says what is wrong with a flag set.
func (r *Registry) CheckFlagSet(spec v1alpha1.ProviderFlagSetSpec) Findings {
	provider := r.canonical(spec.Provider)
	c := flagSetCheck{entry: r.catalog.entry(provider), version: ceiling(spellVersion(spec.Version))}
	if problem := providerProblem(spec.Provider); problem != "" {
		c.reject(CodeInvalidField, "spec.provider", problem)
	}
	if spec.Version == "" || len(spec.Version) > 128 || !validName(strings.ReplaceAll(spec.Version, "+", "_")) {
		c.reject(CodeInvalidField, "spec.version", quote(spec.Version)+" is no release; write it as the image is tagged, such as v1.2.3")
	}
	if spec.BasedOn != "" && c.entry.release(spellVersion(spec.BasedOn)) == nil {
		_, err := (&Registry{catalog: r.catalog}).Release(provider, spec.BasedOn)
		c.reject(CodeUnknownRelease, "spec.basedOn", err.Error())
	}
	checkChoice(&c, "spec.parser", spec.Parser, v1alpha1.Parsers())
	if len(spec.Flags) > maxDefinitions || len(spec.FeatureGates) > maxDefinitions {
		c.reject(CodeInvalidField, "spec", fmt.Sprintf("a flag set may list %d flags and as many gates; use basedOn and list only what differs", maxDefinitions))
		return c.findings
	}
	flags, gates := map[string]bool{}, map[string]bool{}
	for i, definition := range spec.Flags {
		field := fmt.Sprintf("spec.flags[%d]", i)
		c.checkName(field, definition.Name, flags)
		c.checkFlag(field, definition)
	}
	for i, gate := range spec.FeatureGates {
		field := fmt.Sprintf("spec.featureGates[%d]", i)
		c.checkName(field, gate.Name, gates)
		checkChoice(&c, field+".stage", gate.Stage, v1alpha1.Stages())
	}
	c.checkCoverage(spec)
	return c.findings
}

// CheckRivals warns when the registry has another flag set for the same release.
func (r *Registry) CheckRivals(set *v1alpha1.ProviderFlagSet) Findings {
	for _, l := range r.taught[r.canonical(set.Spec.Provider)] {
		if l.set.Name != set.Name && l.version == spellVersion(set.Spec.Version) && l.set.Spec.Image == set.Spec.Image {
			return Findings{{Severity: Warning, Code: CodeConflict, Subject: SubjectFlagSet, Field: "spec.version", Message: fmt.Sprintf(
				"the ProviderFlagSet %s describes the same release, and only the older counts; merge the two", plain(l.set.Name))}}
		}
	}
	return nil
}

type flagSetCheck struct {
	entry    *entry
	version  string
	findings Findings
}

func (c *flagSetCheck) reject(code Code, field, message string) {
	c.findings = append(c.findings, Finding{Severity: Error, Code: code, Subject: SubjectFlagSet, Field: field, Message: message})
}

// checkCoverage catches a flag set that means to add to a release, and replaces it.
func (c *flagSetCheck) checkCoverage(spec v1alpha1.ProviderFlagSetSpec) {
	known := c.entry.release(c.version)
	if known == nil || spec.BasedOn != "" || spec.Partial || 2*len(spec.Flags) >= len(known.flags) {
		return
	}
	c.findings = append(c.findings, Finding{Severity: Warning, Code: CodeCaution, Subject: SubjectFlagSet, Field: "spec.flags", Message: fmt.Sprintf(
		"lists %d flags where %s has %d, and the others will count as missing; to add to that release, set spec.basedOn to %s",
		len(spec.Flags), known, len(known.flags), known.Version)})
}

func (c *flagSetCheck) checkName(field, name string, seen map[string]bool) {
	switch {
	case !validName(name):
		c.reject(CodeInvalidName, field+".name", quote(name)+" is no name; use letters, digits, - _ and . and no leading dashes")
	case seen[name]:
		c.reject(CodeContradiction, field+".name", quote(name)+" is listed twice; remove one")
	}
	seen[name] = true
}

func (c *flagSetCheck) checkFlag(field string, definition v1alpha1.Flag) {
	checkChoice(c, field+".type", definition.Type, v1alpha1.FlagTypes())
	checkChoice(c, field+".role", definition.Role, v1alpha1.Roles())
	f := &flag{Flag: definition}
	if f.Shorthand != "" && (len(f.Shorthand) > 1 || !validName(f.Shorthand)) {
		c.reject(CodeInvalidName, field+".shorthand", quote(f.Shorthand)+" is no shorthand; use one letter or digit")
	}
	if expected := f.expects(f.Default); f.Default != "" && expected != "" {
		c.reject(CodeInvalidValue, field+".default", fmt.Sprintf("%s does not fit the type %s; use %s", quote(f.Default), f.Type, expected))
	}
	switch {
	case c.entry.misusesRole(definition, c.version):
		c.reject(CodeProtectedFlag, field+".role", dashed(f.Name)+" is protected, so a flag set cannot give it a role; remove the role")
	case f.Role == v1alpha1.RoleReconciler && !f.counts() && slices.Contains(v1alpha1.FlagTypes(), f.Type):
		c.reject(CodeInvalidField, field+".role", fmt.Sprintf("a flag of type %s cannot count workers; make its type int, or remove the role", f.Type))
	}
}

func checkChoice[T ~string](c *flagSetCheck, field string, value T, choices []T) {
	if value != "" && !slices.Contains(choices, value) {
		c.reject(CodeInvalidField, field, quote(string(value))+" is not allowed here; "+text.Choice(value, choices))
	}
}

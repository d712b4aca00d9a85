package providerflags

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/cmdline"
	"github.com/capiflags/capiflags/internal/imageref"
	"github.com/capiflags/capiflags/internal/text"
)

// CheckFlagSet says what is wrong with a flag set.
func (r *Registry) CheckFlagSet(spec v1alpha1.ProviderFlagSetSpec) Findings {
	provider := r.canonical(spec.Provider)
	c := flagSetChecker{entry: r.catalog.entry(provider), version: imageref.BaseVersion(imageref.WithV(cmp.Or(spec.RulesOf, spec.Version)))}
	if problem := providerProblem(spec.Provider); problem != "" && (spec.Provider != "" || spec.Rebuilds == "") {
		c.reportInvalid(true, CodeInvalidField, inFlagSet("spec.provider"), problem)
	}
	if spec.Rebuilds != "" {
		c.checkRebuilds(spec)
		return c.findings()
	}
	if at := inFlagSet("spec.version"); c.checkLength(at, spec.Version, maxVersionLength) && !validName(strings.ReplaceAll(spec.Version, "+", "_")) {
		c.reportInvalid(spec.Version == "", CodeInvalidField, at, text.Quote(spec.Version)+" is no release; write it as the image is tagged, such as v1.2.3")
	}
	c.checkLength(inFlagSet("spec.image"), spec.Image, maxImageLength)
	if at := inFlagSet("spec.basedOn"); spec.BasedOn != "" && c.checkLength(at, spec.BasedOn, maxVersionLength) {
		if _, err := (&Registry{catalog: r.catalog}).Release(provider, spec.BasedOn); err != nil {
			c.report(Error, CodeUnknownRelease, at, err.Error())
		}
	}
	// A release that this catalog lacks is fine, since a newer capiflags may have written it.
	if at := inFlagSet("spec.rulesOf"); spec.RulesOf != "" && c.checkLength(at, spec.RulesOf, maxVersionLength) && imageref.CoreVersion(spec.RulesOf) == "" {
		c.report(Error, CodeInvalidField, at, text.Quote(spec.RulesOf)+" is no version; name a release, such as v1.2.3")
	}
	checkEnum(&c, "spec.parser", spec.Parser, v1alpha1.Parsers())
	if len(spec.Flags) > maxDefinitions || len(spec.FeatureGates) > maxDefinitions {
		c.reportInvalid(true, CodeInvalidField, inFlagSet("spec"), fmt.Sprintf(
			"a flag set may list %d flags and as many gates; use basedOn and list only what differs", maxDefinitions))
		return c.findings()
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
		checkEnum(&c, field+".stage", gate.Stage, v1alpha1.Stages())
	}
	c.checkCoverage(spec)
	return c.findings()
}

// CheckRivals warns when the registry has another flag set for the same release.
func (r *Registry) CheckRivals(set *v1alpha1.ProviderFlagSet) Findings {
	for _, other := range r.flagSets.byRelease[releaseKey{r.canonical(set.Spec.Provider), imageref.WithV(set.Spec.Version), set.Spec.Image}] {
		if other.Name != set.Name && !other.IsLearnt() && !set.IsLearnt() {
			return Findings{inFlagSet("spec.version").finding(Warning, CodeConflict, hint{message: fmt.Sprintf(
				"the ProviderFlagSet %s describes the same release, and only the older counts; merge the two", text.Name(other.Name))})}
		}
	}
	return nil
}

func inFlagSet(field string) origin { return origin{subject: SubjectFlagSet, field: field} }

// flagSetChecker checks one flag set against its provider's entry in the catalog.
type flagSetChecker struct {
	findingList

	entry   *entry
	version string
}

func (c *flagSetChecker) checkRebuilds(spec v1alpha1.ProviderFlagSetSpec) {
	at := inFlagSet("spec.rebuilds")
	if _, err := imageref.ParsePattern(spec.Rebuilds); c.checkLength(at, spec.Rebuilds, maxImageLength) && err != nil {
		c.report(Error, CodeInvalidField, at, err.Error())
	}
	if !reflect.DeepEqual(spec, v1alpha1.ProviderFlagSetSpec{Provider: spec.Provider, Rebuilds: spec.Rebuilds}) {
		c.report(Error, CodeContradiction, inFlagSet("spec"), "a rebuild has upstream's flags, so only provider goes with rebuilds; move the rest to another flag set")
	}
}

// checkCoverage catches a flag set that means to add to a release, and replaces it.
func (c *flagSetChecker) checkCoverage(spec v1alpha1.ProviderFlagSetSpec) {
	known := c.entry.release(c.version)
	if known != nil && spec.BasedOn == "" && spec.RulesOf == "" && !spec.Partial && 2*len(spec.Flags) < len(known.flags) {
		c.report(Warning, CodeCaution, inFlagSet("spec.flags"), fmt.Sprintf(
			"lists %d flags where %s has %d, so the rest count as missing; to add to them, set spec.basedOn to %[2]s",
			len(spec.Flags), known.Version, len(known.flags)))
	}
}

func (c *flagSetChecker) checkName(field, name string, seen map[string]bool) {
	switch {
	case !validName(name):
		c.reportInvalid(true, CodeInvalidName, inFlagSet(field+".name"), text.Quote(name)+" is no name; use letters, digits, - _ and . and no leading dashes")
	case seen[name]:
		c.reportInvalid(true, CodeContradiction, inFlagSet(field+".name"), text.Quote(name)+" is listed twice; remove one")
	}
	seen[name] = true
}

func (c *flagSetChecker) checkFlag(field string, definition v1alpha1.Flag) {
	checkEnum(c, field+".type", definition.Type, v1alpha1.FlagTypes())
	checkEnum(c, field+".role", definition.Role, v1alpha1.Roles())
	f := &flag{Flag: definition}
	at := func(child string) origin { return inFlagSet(field + child).ofFlag(f.Name) }
	if f.Shorthand != "" && (len(f.Shorthand) > 1 || !validName(f.Shorthand)) {
		c.reportInvalid(true, CodeInvalidName, at(".shorthand"), text.Quote(f.Shorthand)+" is no shorthand; use one letter or digit")
	}
	if f.Default != "" && c.checkLength(at(".default"), f.Default, maxValueLength) {
		if wanted := cmdline.Wants(f.Type, f.Default); wanted != "" {
			c.report(Error, CodeInvalidValue, at(".default"), fmt.Sprintf("%s does not fit the type %s; use %s", text.Quote(f.Default), f.Type, wanted))
		}
	}
	if len(f.Kinds) > maxKinds {
		c.reportInvalid(true, CodeInvalidField, at(".kinds"), fmt.Sprintf("may list %d Kinds; remove some", maxKinds))
	}
	for i, kind := range f.Kinds {
		c.checkLength(at(fmt.Sprintf(".kinds[%d]", i)), kind, maxLabelLength)
	}
	switch {
	case c.entry.misusesRole(definition, c.version):
		c.report(Error, CodeProtectedFlag, at(".role"), dashed(f.Name)+" is protected, so a flag set cannot give it a role; remove the role")
	case f.Role == v1alpha1.RoleReconciler && !f.canCountWorkers() && slices.Contains(v1alpha1.FlagTypes(), f.Type):
		c.report(Error, CodeInvalidField, at(".role"), fmt.Sprintf("a flag of type %s cannot count workers; make its type int, or remove the role", f.Type))
	}
}

func checkEnum[T ~string](c *flagSetChecker, field string, value T, choices []T) {
	if value != "" && !slices.Contains(choices, value) {
		c.reportInvalid(true, CodeInvalidField, inFlagSet(field), text.Quote(string(value))+" is not allowed here; "+text.Choice(value, choices))
	}
}

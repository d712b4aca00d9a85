package translate

import (
	"cmp"
	"fmt"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/cmdline"
	"github.com/capiflags/capiflags/internal/imageref"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/translate/rules"
)

// These limits are those of the CRDs, so that the command refuses what the API server would. A test compares them.
const (
	// MaxNameLength limits the name of a flag, a gate or a Deployment.
	MaxNameLength = 253
	// MaxSettings limits each map and list of a ProviderTuning or a DefaultTuning.
	MaxSettings = 256

	maxLabelLength   = 63
	maxVersionLength = 128
	maxImageLength   = 1024
	maxValueLength   = 4096
	maxKinds         = 64
	maxDefinitions   = 1024
)

// checkLength reports whether a string is within its limit in the CRD, and adds an error if it is not.
func (r *report) checkLength(at origin, value string, limit int) bool {
	length := utf8.RuneCountInString(value)
	if length > limit {
		r.addSchemaError(CodeInvalidField, at, fmt.Sprintf("is %d characters long; shorten it to %d", length, limit))
	}
	return length <= limit
}

// ValidName reports whether s is a valid name for a flag or a gate.
func ValidName(s string) bool { return len(s) <= MaxNameLength && namePattern.MatchString(s) }

var namePattern = regexp.MustCompile(`^[a-zA-Z0-9][\w.-]*$`)

// providerProblem says why the CRDs refuse a resource's spec.provider, if they do.
func providerProblem(provider string) string {
	const fix = "use the " + ProviderLabel + " label, such as infrastructure-vsphere"
	switch {
	case provider == "":
		return "is required; " + fix
	case len(provider) > maxLabelLength, !ValidName(provider), provider != strings.TrimRight(plainName(provider), "-."):
		return text.Quote(provider) + " is not a provider name; " + fix
	}
	return ""
}

var tooManySettings = fmt.Sprintf("may hold %d entries; remove some", MaxSettings)

// CheckDefaults validates a DefaultTuning independently of any provider. [Registry.Translate] skips the settings that a
// particular provider cannot accept.
func (r *Registry) CheckDefaults(spec v1alpha1.DefaultTuningSpec) Findings {
	var out report
	r.checkCommonRules(&out, readDefaults(spec.DefaultSettings, &out))
	if selector := spec.Providers; selector != nil {
		r.checkGlobs(&out, "spec.providers.include", selector.Include)
		r.checkGlobs(&out, "spec.providers.exclude", selector.Exclude)
	}
	if len(spec.FeatureGates) > MaxSettings {
		out.addSchemaError(CodeInvalidField, inTuning("spec.featureGates"), tooManySettings)
	} else {
		r.checkGateNames(&out, sortedKeys(spec.FeatureGates))
	}
	findings := out.findings()
	for i := range findings {
		findings[i].Subject = SubjectDefaults
	}
	return findings
}

// checkCommonRules warns about lease timings that contradict each other. Every provider would skip them, and that would
// otherwise be reported only in notes.
func (r *Registry) checkCommonRules(out *report, settings []genericSetting) {
	values, origins := commonFlags{}, map[string]origin{}
	for _, fact := range r.catalog.Common.Flags {
		if fact.Role == v1alpha1.RoleLeaderElection {
			values[fact.Name] = rules.Value{Name: fact.Name, Type: v1alpha1.TypeBool, Text: "true"}
		}
		for _, s := range settings {
			if s.role == fact.Role && isLeaseTiming(s.role) {
				values[fact.Name] = rules.Value{Name: fact.Name, Type: v1alpha1.TypeDuration, Text: s.value}
				origins[fact.Name] = s.origin
			}
		}
	}
	for _, rule := range r.catalog.Common.Rules {
		if broken := rules.Check(&rule, values); broken != nil {
			out.add(Warning, CodeBrokenRule, origins[rule.Flag],
				"is skipped, as a provider "+broken.Effect+" if "+broken.Cause+"; "+broken.Fix)
		}
	}
}

// commonFlags is a [rules.Config] that has some flags under their usual names, and no gates.
type commonFlags map[string]rules.Value

func (c commonFlags) FlagValue(name string) (rules.Value, bool) {
	value, ok := c[name]
	return value, ok
}

func (commonFlags) GateValue(string) (rules.Value, bool) { return rules.Value{}, false }

func isLeaseTiming(role v1alpha1.Role) bool {
	return role == v1alpha1.RoleLeaseDuration || role == v1alpha1.RoleRenewDeadline || role == v1alpha1.RoleRetryPeriod
}

func (r *Registry) checkGlobs(out *report, field string, globs []string) {
	if len(globs) > MaxSettings {
		out.addSchemaError(CodeInvalidField, inTuning(field), tooManySettings)
		return
	}
	names := slices.Concat(r.Providers(), sortedKeys(r.catalog.ByLabel))
	for i, glob := range globs {
		at := inTuning(Field(field, strconv.Itoa(i)))
		matches := func(name string) bool {
			ok, _ := path.Match(glob, name)
			return ok
		}
		if _, err := path.Match(glob, ""); err != nil {
			out.add(Error, CodeInvalidField, at,
				text.Quote(glob)+" is not a glob; write a provider's name, or a pattern such as infrastructure-*")
		} else if out.checkLength(at, glob, MaxNameLength) && !slices.ContainsFunc(names, matches) {
			fix := "`capiflags catalog` lists them"
			if meant := r.meantProvider(glob); meant != "" {
				fix = fmt.Sprintf("did you mean %q?", meant)
			}
			out.add(Warning, CodeNoEffect, at, text.Quote(glob)+" matches no known provider; "+fix)
		}
	}
}

// checkGateNames rejects the gates that no known release has.
func (r *Registry) checkGateNames(out *report, gates []string) {
	known := map[string]bool{}
	// A provider's releases are decoded on first use, so stop as soon as every gate is found.
	for _, provider := range r.Providers() {
		if gates = slices.DeleteFunc(gates, func(gate string) bool { return known[gate] }); len(gates) == 0 {
			return
		}
		for _, release := range r.catalog.entry(provider).history {
			for name := range release.Gates {
				known[name] = true
			}
		}
		for _, set := range r.byProvider[provider] {
			for name := range set.release().gates {
				known[name] = true
			}
		}
	}
	for _, gate := range slices.DeleteFunc(gates, func(gate string) bool { return known[gate] }) {
		fix := "check its spelling, or describe its release in a ProviderFlagSet"
		nearest := nearestName(gate, sortedKeys(known))
		if nearest != "" {
			fix = fmt.Sprintf("did you mean %q?", nearest)
		}
		out.addHint(Error, CodeUnknownGate, inTuning(Field("spec.featureGates", gate)).ofGate(gate), hint{
			message: "no known release has the gate " + text.Name(gate) + "; " + fix, typo: text.IsTypo(gate, nearest),
		})
	}
}

// CheckFlagSet validates a flag set.
func (r *Registry) CheckFlagSet(spec v1alpha1.ProviderFlagSetSpec) Findings {
	provider := r.canonical(spec.Provider)
	version := imageref.BaseVersion(imageref.WithV(cmp.Or(spec.RulesOf, spec.Version)))
	c := flagSetChecker{entry: r.catalog.entry(provider), version: version}
	if problem := providerProblem(spec.Provider); problem != "" && (spec.Provider != "" || spec.Rebuilds == "") {
		c.addSchemaError(CodeInvalidField, inFlagSet("spec.provider"), problem)
	}
	if spec.Rebuilds != "" {
		c.checkRebuilds(spec)
		return c.findings()
	}
	at, isName := inFlagSet("spec.version"), ValidName(strings.ReplaceAll(spec.Version, "+", "_"))
	notRelease := text.Quote(spec.Version) + " is not a release; write it as the image is tagged, such as v1.2.3"
	if spec.Version == "" {
		c.addSchemaError(CodeInvalidField, at, notRelease)
	} else if c.checkLength(at, spec.Version, maxVersionLength) && !isName {
		c.add(Error, CodeInvalidField, at, notRelease)
	}
	c.checkLength(inFlagSet("spec.image"), spec.Image, maxImageLength)
	if at := inFlagSet("spec.basedOn"); spec.BasedOn != "" && c.checkLength(at, spec.BasedOn, maxVersionLength) {
		if _, err := (&Registry{catalog: r.catalog}).Release(provider, spec.BasedOn); err != nil {
			c.add(Error, CodeUnknownRelease, at, err.Error())
		}
	}
	// rulesOf may name a release that this catalog lacks, because a newer capiflags may have written the flag set.
	if at := inFlagSet("spec.rulesOf"); spec.RulesOf != "" && c.checkLength(at, spec.RulesOf, maxVersionLength) &&
		imageref.CoreVersion(spec.RulesOf) == "" {
		c.add(Error, CodeInvalidField, at, text.Quote(spec.RulesOf)+" is not a version; name a release, such as v1.2.3")
	}
	checkEnum(&c, "spec.parser", spec.Parser, v1alpha1.Parsers())
	if len(spec.Flags) > maxDefinitions || len(spec.FeatureGates) > maxDefinitions {
		c.addSchemaError(CodeInvalidField, inFlagSet("spec"), fmt.Sprintf(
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
	version := imageref.WithV(set.Spec.Version)
	for _, other := range r.byProvider[r.canonical(set.Spec.Provider)] {
		sameRelease := other.version == version && other.Spec.Image == set.Spec.Image
		if sameRelease && other.Name != set.Name && !other.IsLearnt() && !set.IsLearnt() {
			return Findings{inFlagSet("spec.version").finding(Warning, CodeConflict, hint{message: fmt.Sprintf(
				"the ProviderFlagSet %s describes the same release, and only the older counts; merge the two",
				text.Name(other.Name))})}
		}
	}
	return nil
}

func inFlagSet(field string) origin { return origin{subject: SubjectFlagSet, field: field} }

// flagSetChecker checks one flag set against its provider's entry in the catalog.
type flagSetChecker struct {
	report

	entry   *entry
	version string
}

func (c *flagSetChecker) checkRebuilds(spec v1alpha1.ProviderFlagSetSpec) {
	at := inFlagSet("spec.rebuilds")
	_, err := imageref.ParsePattern(spec.Rebuilds)
	if c.checkLength(at, spec.Rebuilds, maxImageLength) && err != nil {
		c.add(Error, CodeInvalidField, at, err.Error())
	}
	if !reflect.DeepEqual(spec, v1alpha1.ProviderFlagSetSpec{Provider: spec.Provider, Rebuilds: spec.Rebuilds}) {
		c.add(Error, CodeContradiction, inFlagSet("spec"),
			"a rebuild has upstream's flags, so only provider goes with rebuilds; move the rest to another flag set")
	}
}

// checkCoverage warns about a flag set that replaces a release's flags but was probably meant to add to them.
func (c *flagSetChecker) checkCoverage(spec v1alpha1.ProviderFlagSetSpec) {
	known := c.entry.release(c.version)
	replaces := known != nil && spec.BasedOn == "" && spec.RulesOf == "" && !spec.Partial
	if replaces && 2*len(spec.Flags) < len(known.flags) {
		c.add(Warning, CodeCaution, inFlagSet("spec.flags"), fmt.Sprintf(
			"lists %d flags where %s has %d, so the rest count as missing; to add to them, set spec.basedOn to %[2]s",
			len(spec.Flags), known.Version, len(known.flags)))
	}
}

func (c *flagSetChecker) checkName(field, name string, seen map[string]bool) {
	switch {
	case !ValidName(name):
		c.addSchemaError(CodeInvalidName, inFlagSet(field+".name"),
			text.Quote(name)+" is not a name; use letters, digits, - _ and . and no leading dashes")
	case seen[name]:
		c.addSchemaError(CodeContradiction, inFlagSet(field+".name"), text.Quote(name)+" is listed twice; remove one")
	}
	seen[name] = true
}

func (c *flagSetChecker) checkFlag(field string, definition v1alpha1.Flag) {
	checkEnum(c, field+".type", definition.Type, v1alpha1.FlagTypes())
	checkEnum(c, field+".role", definition.Role, v1alpha1.Roles())
	f := &flag{Flag: definition}
	at := func(child string) origin { return inFlagSet(field + child).ofFlag(f.Name) }
	if f.Shorthand != "" && (len(f.Shorthand) > 1 || !ValidName(f.Shorthand)) {
		c.addSchemaError(CodeInvalidName, at(".shorthand"),
			text.Quote(f.Shorthand)+" is not a shorthand; use one letter or digit")
	}
	if f.Default != "" && c.checkLength(at(".default"), f.Default, maxValueLength) {
		if expected := cmdline.Wants(f.Type, f.Default); expected != "" {
			c.add(Error, CodeInvalidValue, at(".default"),
				fmt.Sprintf("%s does not fit the type %s; use %s", text.Quote(f.Default), f.Type, expected))
		}
	}
	if len(f.Kinds) > maxKinds {
		c.addSchemaError(CodeInvalidField, at(".kinds"), fmt.Sprintf("may list %d Kinds; remove some", maxKinds))
	}
	for i, kind := range f.Kinds {
		c.checkLength(at(fmt.Sprintf(".kinds[%d]", i)), kind, maxLabelLength)
	}
	switch {
	case c.entry.misusesRole(definition, c.version):
		c.add(Error, CodeProtectedFlag, at(".role"),
			dashed(f.Name)+" is protected, so a flag set cannot give it a role; remove the role")
	case f.Role == v1alpha1.RoleReconciler && !f.canCountWorkers() && slices.Contains(v1alpha1.FlagTypes(), f.Type):
		c.add(Error, CodeInvalidField, at(".role"),
			fmt.Sprintf("a flag of type %s cannot count workers; make its type int, or remove the role", f.Type))
	}
}

func checkEnum[T ~string](c *flagSetChecker, field string, value T, choices []T) {
	if value != "" && !slices.Contains(choices, value) {
		c.addSchemaError(CodeInvalidField, inFlagSet(field),
			text.Quote(string(value))+" is not allowed here; "+text.Choice(value, choices))
	}
}

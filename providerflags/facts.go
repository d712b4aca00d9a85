package providerflags

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/catalog"
	"github.com/capiflags/capiflags/internal/cmdline"
	"github.com/capiflags/capiflags/internal/imageref"
)

func isPattern(fact *catalog.FlagFact) bool { return strings.Contains(fact.Name, "*") }

func concerns(fact *catalog.FlagFact, name string) bool {
	if !isPattern(fact) {
		return fact.Name == name
	}
	// Match is slow, and most names fail on the pattern's end.
	if !strings.HasSuffix(name, fact.Name[strings.LastIndexByte(fact.Name, '*')+1:]) {
		return false
	}
	matched, _ := path.Match(fact.Name, name)
	return matched
}

// describe adds the curated facts to a flag's definition. A role that comes
// from a pattern counts only with byPattern.
func (e *entry) describe(definition v1alpha1.Flag, version string, byPattern bool) *flag {
	f := &flag{Flag: definition, neverProtected: !e.mayProtect(definition.Name)}
	for i := range e.flagFacts {
		fact := &e.flagFacts[i]
		if !concerns(fact, f.Name) || !fact.Versions.Contains(version) || fact.WithDefault != "" && fact.WithDefault != f.Default {
			continue
		}
		if fact.Role != "" && (byPattern || !isPattern(fact)) {
			f.Role = fact.Role
		}
		if fact.Kinds != nil {
			f.Kinds = fact.Kinds
		}
		if fact.Values != nil {
			f.values, f.anyCase = fact.Values, fact.AnyCase
		}
		if fact.Caution != "" {
			f.caution = fact
		}
		f.bestEffort = f.bestEffort || fact.BestEffort
		f.whyIneffective = cmp.Or(fact.Ineffective, f.whyIneffective)
		f.Protected = f.Protected || fact.Protected != "" && fact.Beside == ""
	}
	f.Ineffective = f.Ineffective || f.whyIneffective != ""
	if f.Role == v1alpha1.RoleReconciler && !f.canCountWorkers() {
		f.Role = ""
	}
	return f
}

// canCountWorkers reports whether the flag can hold a number of workers.
func (f *flag) canCountWorkers() bool {
	return cmdline.IsInteger(f.Type) || f.Type == "" || f.Type == v1alpha1.TypeUnknown
}

// protection says what a flag governs, if the catalog protects it. It goes by
// the name alone, in any spelling, so that no version or flag set can lift it.
// The function has tells whether the provider has some other flag.
func (e *entry) protection(name string, has func(string) bool) string {
	name = plainName(name)
	for i := range e.flagFacts {
		fact := &e.flagFacts[i]
		if fact.Protected == "" || fact.Beside != "" && !has(fact.Beside) {
			continue
		}
		if concerns(fact, name) || plainName(fact.Name) == name {
			return fact.Protected
		}
	}
	return ""
}

// mayProtect reports whether the catalog protects a flag in any release.
func (e *entry) mayProtect(name string) bool {
	return e.protection(name, func(string) bool { return true }) != ""
}

// plainName folds the spellings that some parser takes for one name.
func plainName(name string) string { return strings.ToLower(strings.ReplaceAll(name, "_", "-")) }

// everHad reports whether any catalog release has the flag.
func (e *entry) everHad(name string) bool {
	return slices.ContainsFunc(e.history, func(r catalog.Release) bool { return hasFlag(r, name) })
}

// recentlyHad is everHad without the old releases that a provider's facts mark as
// backfilled. Those count only when version is one of them.
func (e *entry) recentlyHad(name, version string) bool {
	return slices.ContainsFunc(e.history, func(r catalog.Release) bool {
		return hasFlag(r, name) && (!e.isBackfilled(r.Version) || e.isBackfilled(version))
	})
}

func (e *entry) isBackfilled(version string) bool {
	return e.own.Source.Backfilled != nil && e.own.Source.Backfilled.Contains(version)
}

func hasFlag(r catalog.Release, name string) bool {
	_, ok := r.Flags[name]
	return ok
}

func hasGate(r catalog.Release, name string) bool {
	_, ok := r.Gates[name]
	return ok
}

// Describe fills in what the catalog knows of a learnt flag set's flags:
// their roles, their Kinds, and which are ineffective or protected. It leaves
// out a default that does not fit its type.
func (r *Registry) Describe(spec v1alpha1.ProviderFlagSetSpec) v1alpha1.ProviderFlagSetSpec {
	described := *spec.DeepCopy()
	described.Version = imageref.WithV(spec.Version)
	e := r.catalog.entry(r.canonical(spec.Provider))
	for i, f := range described.Flags {
		if cmdline.Wants(f.Type, f.Default) != "" {
			f.Default = "" // It was misread, or only describes the default.
		}
		described.Flags[i] = *e.describe(f, imageref.BaseVersion(described.Version), true).DeepCopy()
	}
	return described
}

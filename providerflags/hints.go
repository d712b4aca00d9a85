package providerflags

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/mod/semver"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/catalog"
	"github.com/capiflags/capiflags/internal/text"
)

// purposes words each role that a generic setting asks for.
var purposes = map[v1alpha1.Role]string{
	v1alpha1.RoleReconciler:         "concurrency",
	v1alpha1.RoleSyncPeriod:         "the sync period",
	v1alpha1.RoleKubeAPIQPS:         "the rate of API requests",
	v1alpha1.RoleKubeAPIBurst:       "bursts of API requests",
	v1alpha1.RoleVerbosity:          "verbosity",
	v1alpha1.RoleFeatureGates:       "feature gates",
	v1alpha1.RoleHealthAddress:      "the health address",
	v1alpha1.RoleMetricsAddress:     "the metrics address",
	v1alpha1.RoleDiagnosticsAddress: "a metrics address with authentication",
	v1alpha1.RoleProfilerAddress:    "the profiler",
	v1alpha1.RoleLeaderElection:     "leader election",
	v1alpha1.RoleLeaseDuration:      "the lease duration",
	v1alpha1.RoleRenewDeadline:      "the renew deadline",
	v1alpha1.RoleRetryPeriod:        "the retry period",
}

func nearestName(name string, names []string) string {
	if len(name) > maxNameLength {
		return ""
	}
	return text.Nearest(name, names)
}

func (t *translation) seeCatalog() string {
	if t.release.Evidence == EvidenceFlagSet {
		return "add it to the ProviderFlagSet if the program has it"
	}
	return fmt.Sprintf("`capiflags catalog %s@%s` lists what it has", t.provider, t.release.Version)
}

func (t *translation) whyUnknownFlag(name string) string {
	lacks := fmt.Sprintf("%s has no flag %s", t.release, dashed(name))
	if t.terse {
		return lacks
	}
	if variable := t.entry.own.Environment[genericRoles[name]]; variable != "" {
		return lacks + "; set the environment variable " + variable + " on its container instead"
	}
	if t.release.parser == v1alpha1.ParserNone {
		return t.release.String() + " reads no flags; configure it through its environment"
	}
	history := t.release.history(func(r catalog.Release) bool { return hasFlag(r, name) })
	if replacements := t.release.replacements(name); len(replacements) > 0 {
		fix := "use " + listFlags(replacements)
		if name == fanOutFlag {
			fix = "use maxConcurrentReconciles, which sets " + listFlags(replacements)
		}
		return lacks + history + "; " + fix
	}
	if history != "" {
		return lacks + history + "; remove it, or run a release that has it"
	}
	meant, _, _ := strings.Cut(strings.TrimLeft(name, "- "), " ")
	if nearest := nearestName(meant, t.release.names); nearest != "" {
		return lacks + "; did you mean --" + nearest + "?"
	}
	return lacks + "; " + t.seeCatalog()
}

// history says, in brackets, when the nearest releases lost and gained
// something that this one lacks.
func (r *Release) history(has func(catalog.Release) bool) string {
	var removed, added string
	had := false
	for _, other := range r.entry.history {
		switch later := semver.Compare(other.Version, r.basis) > 0; {
		case later && has(other) && added == "":
			added = other.Version
		case later:
		case has(other):
			had, removed = true, ""
		case had && removed == "":
			removed = other.Version
		}
	}
	switch {
	case removed != "" && added != "":
		return fmt.Sprintf(" (removed in %s, back in %s)", removed, added)
	case removed != "":
		return " (removed in " + removed + ")"
	case added != "":
		return " (added in " + added + ")"
	default:
		return ""
	}
}

// replacements returns the release's flags that do the job of the named one.
func (r *Release) replacements(name string) []*flag {
	var flags []*flag
	for i := range r.entry.flagFacts {
		if fact := &r.entry.flagFacts[i]; concerns(fact, name) {
			for _, other := range fact.ReplacedBy {
				if f := r.flags[other]; f != nil && !f.Ineffective && !slices.Contains(flags, f) {
					flags = append(flags, f)
				}
			}
		}
	}
	if role := r.entry.describe(v1alpha1.Flag{Name: name}, r.basis, false).Role; len(flags) == 0 && purposes[role] != "" {
		flags = slices.Clone(r.serving(role))
	}
	return slices.DeleteFunc(flags, func(f *flag) bool { return f.Name == name })
}

// instead words what to use in place of a flag that the release still has.
func (t *translation) instead(f *flag) string {
	if replacements := t.release.replacements(f.Name); len(replacements) > 0 {
		return "; use " + listFlags(replacements)
	}
	return "; remove the setting"
}

func (t *translation) whyIneffective(f *flag) string {
	why := fmt.Sprintf("%s accepts --%s to no effect", t.release, f.Name)
	if f.whyIneffective != "" {
		why += " (" + f.whyIneffective + ")"
	}
	return why
}

func (t *translation) whyNoEquivalent(role v1alpha1.Role) string {
	why := fmt.Sprintf("%s has no flag for %s", t.release, purposes[role])
	if variable := t.entry.own.Environment[role]; variable != "" {
		return why + "; set the environment variable " + variable + " on its container instead"
	}
	if dead := t.release.roles[role]; len(dead) > 0 {
		return t.whyIneffective(dead[0]) + "; remove the setting"
	}
	if open := t.release.serving(v1alpha1.RoleMetricsAddress); role == v1alpha1.RoleDiagnosticsAddress && len(open) > 0 {
		return why + "; if an open endpoint will do, set the metrics address (" + listFlags(open) + ") instead"
	}
	if !t.terse {
		for i, later := range t.entry.history {
			if semver.Compare(later.Version, t.release.basis) > 0 && len(t.entry.releases[i]().serving(role)) > 0 {
				return why + " (added in " + later.Version + "); remove the setting, or upgrade"
			}
		}
	}
	return why + "; remove the setting"
}

func (t *translation) whyUnknownKind(key string) string {
	workers := slices.Concat(t.release.serving(v1alpha1.RoleReconciler), t.release.serving(v1alpha1.RoleClusterCache))
	if len(workers) == 0 || t.terse {
		return t.whyNoEquivalent(v1alpha1.RoleReconciler)
	}
	var stems, kinds []string
	for _, f := range workers {
		stems, kinds = append(stems, stem(f.Name)), append(kinds, f.Kinds...)
	}
	kind, _, _ := strings.Cut(key, ".")
	name := strings.ToLower(kind) + concurrencySuffix
	history := t.release.history(func(r catalog.Release) bool { return hasFlag(r, name) })
	why := fmt.Sprintf("%s has no flag for the workers of %s%s", t.release, plain(key), history)
	if replacements := t.release.replacements(name); len(replacements) == 1 {
		return fmt.Sprintf("%s; use %q", why, stem(replacements[0].Name))
	}
	if nearest := nearestName(kind, slices.Concat(stems, kinds)); nearest != "" && history == "" {
		return fmt.Sprintf("%s; did you mean %q (--%s)?", why, nearest, t.release.workersFor(nearest).Name)
	}
	return why + "; use one of " + strings.Join(stems, ", ")
}

func (t *translation) whyUnknownGate(name string) string {
	lacks := fmt.Sprintf("%s has no gate %s", t.release, plain(name))
	if t.terse {
		return lacks
	}
	if history := t.release.history(func(r catalog.Release) bool { return hasGate(r, name) }); history != "" {
		return lacks + history + "; remove it, or run a release that has it"
	}
	gates := sortedKeys(t.release.gates)
	if gate := t.gateOfVariable(name, gates); gate != "" {
		return fmt.Sprintf("%s; that is the name of a variable, and the gate is %q", lacks, gate)
	}
	if nearest := nearestName(name, gates); nearest != "" {
		return fmt.Sprintf("%s; did you mean %q?", lacks, nearest)
	}
	return lacks + "; " + t.seeCatalog()
}

// gateOfVariable returns the gate that a manifest variable such as
// EXP_MACHINE_POOL sets, or "".
func (t *translation) gateOfVariable(variable string, gates []string) string {
	for _, fact := range t.entry.gateFacts {
		if slices.Contains(fact.Variables, variable) && slices.Contains(gates, fact.Name) {
			return fact.Name
		}
	}
	if !strings.Contains(variable, "_") {
		return ""
	}
	longest := ""
	letters := strings.ToLower(strings.ReplaceAll(variable, "_", ""))
	for _, gate := range gates {
		if strings.HasSuffix(letters, strings.ToLower(gate)) && len(gate) > len(longest) {
			longest = gate
		}
	}
	return longest
}

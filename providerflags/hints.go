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

// purposes names, for a message, each role that a generic setting can ask for.
var purposes = map[v1alpha1.Role]string{
	v1alpha1.RoleReconciler:         "concurrency",
	v1alpha1.RoleSyncPeriod:         "the sync period",
	v1alpha1.RoleKubeAPIQPS:         "the rate of API requests",
	v1alpha1.RoleKubeAPIBurst:       "bursts of API requests",
	v1alpha1.RoleVerbosity:          "verbosity",
	v1alpha1.RoleFeatureGates:       "feature gates",
	v1alpha1.RoleHealthAddress:      "the health address",
	v1alpha1.RoleMetricsAddress:     "the metrics address",
	v1alpha1.RoleDiagnosticsAddress: "authenticated metrics",
	v1alpha1.RoleProfilerAddress:    "the profiler",
	v1alpha1.RoleLeaderElection:     "leader election",
	v1alpha1.RoleLeaseDuration:      "the lease duration",
	v1alpha1.RoleRenewDeadline:      "the renew deadline",
	v1alpha1.RoleRetryPeriod:        "the retry period",
}

// hints words findings about one release: what it lacks, and what to use instead.
type hints struct {
	release *Release
	// terse skips the search for suggestions, when only the verdict is wanted.
	terse bool
}

func nearestName(name string, names []string) string {
	if len(name) > maxNameLength {
		return ""
	}
	return text.Nearest(name, names)
}

// badValue words a refused value. It shows the value only if a resource gave it.
func badValue(name, value, wanted string, subject Subject) string {
	if subject == SubjectDeployment {
		return "the value does not suit " + dashed(name) + "; use " + wanted
	}
	return text.Quote(value) + " does not suit " + dashed(name) + "; use " + wanted
}

func (h hints) seeCatalog() string {
	if h.release.Evidence == EvidenceFlagSet {
		return "add it to the ProviderFlagSet if the program has it"
	}
	return "remove it, or see `capiflags catalog`"
}

func (h hints) unknownFlag(name string) hint {
	lacks := h.release.String() + " has no flag " + dashed(name)
	if h.terse {
		return hint{message: lacks}
	}
	if variable := h.release.entry.own.Environment[genericRoles[name]]; variable != "" {
		return hint{message: lacks + "; set the environment variable " + variable}
	}
	if h.release.parser == v1alpha1.ParserNone {
		return hint{message: h.release.String() + " reads no flags, so it ignores " + dashed(name) + "; use its environment"}
	}
	history := h.release.history(func(r catalog.Release) bool { return hasFlag(r, name) })
	if replacements := flagNames(h.release.replacements(name)); len(replacements) > 0 {
		if name == genericWorkersFlag {
			some := replacements[len(replacements)-1]
			return hint{message: lacks + "; use maxConcurrentReconciles, or flags such as " + some, detail: "maxConcurrentReconciles sets " + text.List(replacements)}
		}
		return listing(lacks+history+"; use ", replacements, "")
	}
	if history != "" {
		return hint{message: lacks + history + "; remove it"}
	}
	meant, _, _ := strings.Cut(strings.TrimLeft(name, "- "), " ")
	if nearest := nearestName(meant, h.release.names); nearest != "" {
		return hint{message: lacks + "; did you mean --" + nearest + "?", typo: text.IsTypo(meant, nearest)}
	}
	return hint{message: lacks + "; " + h.seeCatalog()}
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

// instead says what to use in place of a flag that the release still has.
func (h hints) instead(f *flag) string {
	if replacements := h.release.replacements(f.Name); len(replacements) > 0 {
		return "; use " + text.List(flagNames(replacements))
	}
	return "; remove it"
}

func (h hints) ineffective(f *flag) string {
	why := "--" + f.Name + " has no effect in " + h.release.String()
	if f.whyIneffective != "" {
		why += " (" + f.whyIneffective + ")"
	}
	return why
}

func (h hints) noEquivalent(role v1alpha1.Role) string {
	r := h.release
	lacks := r.String() + " has no flag for " + purposes[role]
	if variable := r.entry.own.Environment[role]; variable != "" {
		return lacks + "; set the environment variable " + variable
	}
	if unread := r.roles[role]; len(unread) > 0 {
		return h.ineffective(unread[0]) + "; remove the setting"
	}
	if open := r.serving(v1alpha1.RoleMetricsAddress); role == v1alpha1.RoleDiagnosticsAddress && len(open) > 0 {
		return lacks + "; if open metrics will do, use --" + open[0].Name
	}
	if !h.terse {
		for i, later := range r.entry.history {
			if semver.Compare(later.Version, r.basis) > 0 && len(r.entry.releases[i]().serving(role)) > 0 {
				return lacks + " (added in " + later.Version + "); remove the setting, or upgrade"
			}
		}
	}
	return lacks + "; remove the setting"
}

func (h hints) unknownKind(key string) hint {
	r := h.release
	workers := slices.Concat(r.serving(v1alpha1.RoleReconciler), r.serving(v1alpha1.RoleClusterCache))
	if len(workers) == 0 || h.terse {
		return hint{message: h.noEquivalent(v1alpha1.RoleReconciler)}
	}
	var stems, kinds []string
	for _, f := range workers {
		stems, kinds = append(stems, stem(f.Name)), append(kinds, f.Kinds...)
	}
	kind, _, _ := strings.Cut(key, ".")
	name := strings.ToLower(kind) + concurrencySuffix
	history := r.history(func(other catalog.Release) bool { return hasFlag(other, name) })
	lacks := fmt.Sprintf("%s has no worker flag for %s%s", r, text.Name(key), history)
	if replacements := r.replacements(name); len(replacements) == 1 {
		return hint{message: fmt.Sprintf("%s; use %q", lacks, stem(replacements[0].Name))}
	}
	if nearest := nearestName(kind, slices.Concat(stems, kinds)); nearest != "" && history == "" {
		return hint{message: fmt.Sprintf("%s; did you mean %q (--%s)?", lacks, nearest, r.workersFor(nearest).Name), typo: text.IsTypo(kind, nearest)}
	}
	return listing(lacks+"; use one of ", stems, "")
}

func (h hints) unknownGate(name string) hint {
	lacks := h.release.String() + " has no gate " + text.Name(name)
	if h.terse {
		return hint{message: lacks}
	}
	if history := h.release.history(func(r catalog.Release) bool { return hasGate(r, name) }); history != "" {
		return hint{message: lacks + history + "; remove it"}
	}
	gates := sortedKeys(h.release.gates)
	if gate := h.gateOfVariable(name, gates); gate != "" {
		return hint{message: fmt.Sprintf("%s; that is a variable's name, and the gate is %q", lacks, gate), typo: true}
	}
	if nearest := nearestName(name, gates); nearest != "" {
		return hint{message: fmt.Sprintf("%s; did you mean %q?", lacks, nearest), typo: text.IsTypo(name, nearest)}
	}
	return hint{message: lacks + "; " + h.seeCatalog()}
}

// gateOfVariable returns the gate that a manifest variable such as
// EXP_MACHINE_POOL sets, or "".
func (h hints) gateOfVariable(variable string, gates []string) string {
	for _, fact := range h.release.entry.gateFacts {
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

package translate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/mod/semver"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/catalog"
	"github.com/capiflags/capiflags/internal/cmdline"
	"github.com/capiflags/capiflags/internal/text"
)

// purposes describes, for messages, each role that a generic setting can have.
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

func nearestName(name string, names []string) string {
	if len(name) > MaxNameLength {
		return ""
	}
	return text.Nearest(name, names)
}

// badValue returns the message for an invalid value. It shows the value only if a resource set it.
func badValue(name, value, expected string, subject Subject) string {
	if subject == SubjectDeployment {
		return "the value is not valid for " + dashed(name) + "; use " + expected
	}
	return text.Quote(value) + " is not valid for " + dashed(name) + "; use " + expected
}

// withExample adds a sample duration or address to the description of a valid value. It uses the flag's own value in
// this release, because a fixed example could break a rule, for example by using the port of another flag.
func (p *program) withExample(f *flag, expected string) string {
	value := cmp.Or(p.release.shipped[f.Name], f.Default)
	_, _, isAddress := cmdline.SplitAddress(value)
	isDuration := f.Type == v1alpha1.TypeDuration && value != "" && f.validateForRole(value) == ""
	if expected != "" && (isDuration || isAddress && f.listens()) {
		return expected + ", such as " + cmdline.Canonical(f.Type, value)
	}
	return expected
}

func (p *program) seeCatalog() string {
	if p.release.Evidence == catalog.EvidenceFlagSet {
		return "add it to the ProviderFlagSet if the program has it"
	}
	return "remove it, or see `capiflags catalog`"
}

func (p *program) unknownFlag(name string) hint {
	lacks := p.release.String() + " has no flag " + dashed(name)
	if p.terse {
		return hint{message: lacks}
	}
	if variable := p.release.entry.own.Environment[genericRoles[name]]; variable != "" {
		return hint{message: lacks + "; set the environment variable " + variable}
	}
	if p.release.parser == v1alpha1.ParserNone {
		ignores := p.release.String() + " reads no flags, so it ignores " + dashed(name)
		return hint{message: ignores + "; use its environment"}
	}
	history := p.release.history(func(r catalog.Release) bool { return hasFlag(r, name) })
	if flags := p.release.replacements(name); len(flags) > 0 {
		replacements := flagNames(flags)
		if name == genericWorkersFlag {
			some := replacements[len(replacements)-1]
			return hint{
				message: lacks + "; use maxConcurrentReconciles, or flags such as " + some,
				detail:  "maxConcurrentReconciles sets " + text.List(replacements),
			}
		}
		return listing(lacks+history+"; use ", replacements, "")
	}
	if history != "" {
		return hint{message: lacks + history + "; remove it"}
	}
	meant, _, _ := strings.Cut(strings.TrimLeft(name, "- "), " ")
	if nearest := nearestName(meant, p.release.names); nearest != "" {
		return hint{message: lacks + "; did you mean --" + nearest + "?", typo: text.IsTypo(meant, nearest)}
	}
	return hint{message: lacks + "; " + p.seeCatalog()}
}

// history says, in parentheses, which of the nearest releases removed or added a flag or gate that this release lacks.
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
	role := r.entry.describe(v1alpha1.Flag{Name: name}, r.basis, false).Role
	if len(flags) == 0 && purposes[role] != "" {
		flags = r.withRole(role)
	}
	return slices.DeleteFunc(flags, func(f *flag) bool { return f.Name == name })
}

// instead appends to why what to use in place of a flag that the release still has.
func (p *program) instead(f *flag, why string) string {
	if replacements := p.release.replacements(f.Name); len(replacements) > 0 {
		return why + "; use " + text.List(flagNames(replacements))
	}
	return why + "; remove it"
}

func (p *program) ineffective(f *flag) string {
	why := "--" + f.Name + " has no effect in " + p.release.String()
	if f.whyIneffective != "" {
		why += " (" + f.whyIneffective + ")"
	}
	return why
}

func (p *program) noEquivalent(role v1alpha1.Role) string {
	r := p.release
	lacks := r.String() + " has no flag for " + purposes[role]
	if variable := r.entry.own.Environment[role]; variable != "" {
		return lacks + "; set the environment variable " + variable
	}
	if unread := r.roles[role]; len(unread) > 0 {
		return p.ineffective(unread[0]) + "; remove the setting"
	}
	if open := r.withRole(v1alpha1.RoleMetricsAddress); role == v1alpha1.RoleDiagnosticsAddress && len(open) > 0 {
		return lacks + "; if open metrics will do, use --" + open[0].Name
	}
	if !p.terse {
		for i, later := range r.entry.history {
			if semver.Compare(later.Version, r.basis) > 0 && len(r.entry.releases[i]().withRole(role)) > 0 {
				return lacks + " (added in " + later.Version + "); remove the setting, or upgrade"
			}
		}
	}
	return lacks + "; remove the setting"
}

func (p *program) unknownKind(key string) hint {
	r := p.release
	workers := r.withRole(v1alpha1.RoleReconciler, v1alpha1.RoleClusterCache)
	if len(workers) == 0 || p.terse {
		return hint{message: p.noEquivalent(v1alpha1.RoleReconciler)}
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
		guess := fmt.Sprintf("%s; did you mean %q (--%s)?", lacks, nearest, r.workersFor(nearest).Name)
		return hint{message: guess, typo: text.IsTypo(kind, nearest)}
	}
	return listing(lacks+"; use one of ", stems, "")
}

func (p *program) unknownGate(name string) hint {
	lacks := p.release.String() + " has no gate " + text.Name(name)
	if p.terse {
		return hint{message: lacks}
	}
	if history := p.release.history(func(r catalog.Release) bool { return hasGate(r, name) }); history != "" {
		return hint{message: lacks + history + "; remove it"}
	}
	gates := sortedKeys(p.release.gates)
	if gate := p.gateOfVariable(name, gates); gate != "" {
		guess := fmt.Sprintf("%s; that is a variable's name, and the gate is %q", lacks, gate)
		return hint{message: guess, typo: true}
	}
	if nearest := nearestName(name, gates); nearest != "" {
		guess := fmt.Sprintf("%s; did you mean %q?", lacks, nearest)
		return hint{message: guess, typo: text.IsTypo(name, nearest)}
	}
	return hint{message: lacks + "; " + p.seeCatalog()}
}

// gateOfVariable returns the gate that a manifest variable such as
// EXP_MACHINE_POOL sets, or "".
func (p *program) gateOfVariable(variable string, gates []string) string {
	for _, fact := range p.release.entry.gateFacts {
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

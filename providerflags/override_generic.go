package providerflags

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/cmdline"
)

// Flags with a meaning of their own in translation.
const (
	genericWorkersFlag = "max-concurrent-reconciles"
	insecureFlag       = "insecure-diagnostics"
	secureFlag         = "metrics-secure"
)

// genericRoles holds the generic flags: those that the operator derives from
// spec.manager for every provider, and that a release may have under other names.
var genericRoles = map[string]v1alpha1.Role{
	genericWorkersFlag:            v1alpha1.RoleReconciler,
	"sync-period":                 v1alpha1.RoleSyncPeriod,
	"v":                           v1alpha1.RoleVerbosity,
	"health-addr":                 v1alpha1.RoleHealthAddress,
	"metrics-bind-addr":           v1alpha1.RoleMetricsAddress,
	"diagnostics-address":         v1alpha1.RoleDiagnosticsAddress,
	"profiler-address":            v1alpha1.RoleProfilerAddress,
	"leader-elect":                v1alpha1.RoleLeaderElection,
	"leader-elect-lease-duration": v1alpha1.RoleLeaseDuration,
	"leader-elect-renew-deadline": v1alpha1.RoleRenewDeadline,
	"leader-elect-retry-period":   v1alpha1.RoleRetryPeriod,
}

func isGenericSwitch(name string) bool { return name == "leader-elect" || name == insecureFlag }

// safeToDrop reports whether a provider is still safe to run without the setting.
func safeToDrop(role v1alpha1.Role) bool {
	return role == v1alpha1.RoleReconciler || role == v1alpha1.RoleSyncPeriod || role == v1alpha1.RoleVerbosity
}

// isGeneric reports whether a name that the release lacks is one that the
// operator writes. In an assumed release, a plain --x-concurrency may just be new.
func (p *program) isGeneric(name string) bool {
	if genericRoles[name] != "" || name == insecureFlag {
		return true
	}
	return strings.HasSuffix(name, concurrencySuffix) && validName(name) &&
		(p.confidence == Verified || strings.Contains(name, ".") || p.release.workersFor(stem(name)) != nil)
}

// mayHaveGained reports whether the real release may have a flag that the
// assumed one lacks. It is unlikely to have a generic flag beside its equivalent.
func (p *program) mayHaveGained(name string) bool {
	role := genericRoles[name]
	return p.confidence != Verified && (!p.isGeneric(name) || role != "" && len(p.release.serving(role)) == 0 && role != v1alpha1.RoleMetricsAddress)
}

// genericMapper is the first half of the override step. It replaces the generic
// flags in the installer's arguments with the release's own.
type genericMapper struct{ translation }

func (m genericMapper) override(t tuning) {
	if m.release.parser == v1alpha1.ParserNone {
		return
	}
	var workers []namedValue
	var insecure *cmdline.Argument
	for i := range m.line.Arguments {
		a := &m.line.Arguments[i]
		if a.Flag != nil || !m.isGeneric(a.Name) || m.line.Last(a.Name) != a {
			continue
		}
		switch role := genericRoles[a.Name]; {
		case hasName(t.removals, a.Name), hasName(t.flags, a.Name) && m.mayHaveGained(a.Name):
			// The tuning deals with it by name.
		case a.Name == insecureFlag:
			insecure = a
		case role != "":
			m.mapByRole(a, role)
		default:
			if f := m.mapByKind(a); f != nil {
				workers = append(workers, namedValue{m.genericOrigin(a), f.Name, a.Value})
			}
		}
	}
	m.setWorkersByKind(workers)
	if insecure != nil {
		m.dropIfRedundant(insecure)
	}
}

func (m genericMapper) genericOrigin(a *cmdline.Argument) origin {
	at := m.originOf(a)
	at.generic = a.Name
	return at
}

func (m genericMapper) mapByRole(a *cmdline.Argument, role v1alpha1.Role) {
	at, targets := m.genericOrigin(a), m.equivalents(role)
	if len(targets) == 0 {
		m.lacksEquivalent(a, role, hint{message: dashed(a.Name) + ": " + m.hints.noEquivalent(role)})
		return
	}
	values := make([]string, len(targets))
	for i, f := range targets {
		value, converted := a.Value, true
		if role == v1alpha1.RoleVerbosity {
			value, converted = f.verbosity(a.Value)
		}
		if !converted && m.variables().In(a.Value) {
			m.lacksEquivalent(a, role, hint{message: "a variable in " + dashed(a.Name) + " cannot be converted for --" + f.Name + "; give a number"})
			return
		}
		if !m.accepts(a, f, value) {
			return
		}
		values[i] = value
	}
	m.replaceBy(a, targets)
	for i, f := range targets {
		if !m.specificWins(a, f, values[i]) {
			m.setFlag(f.Name, values[i], at)
		}
	}
	if role == v1alpha1.RoleMetricsAddress && targets[0].Role == v1alpha1.RoleDiagnosticsAddress && !m.isOn(insecureFlag) {
		m.report(Warning, CodeCaution, at, fmt.Sprintf(
			"becomes --%s, which wants HTTPS and a token; give scrapers one, or set --%s", targets[0].Name, insecureFlag))
	}
}

// equivalents returns the flags that do a generic flag's job. It never trades
// an endpoint that authenticates for one that does not.
func (m genericMapper) equivalents(role v1alpha1.Role) []*flag {
	if role != v1alpha1.RoleMetricsAddress && role != v1alpha1.RoleDiagnosticsAddress {
		return m.release.serving(role)
	}
	authenticated, open := m.release.serving(v1alpha1.RoleDiagnosticsAddress), m.release.serving(v1alpha1.RoleMetricsAddress)
	switch {
	case len(authenticated) > 0:
		return authenticated
	case role == v1alpha1.RoleMetricsAddress || m.line.Last(insecureFlag) != nil && m.isOn(insecureFlag):
		return open
	case m.release.flags[secureFlag] != nil && m.isOn(secureFlag):
		// A flag set that only claims --metrics-secure must not open a protected endpoint.
		return slices.DeleteFunc(slices.Clone(open), func(f *flag) bool { return m.privilege().protection(f.Name) != "" })
	default:
		return nil
	}
}

// mapByKind returns the flag that is to get the value of a --KIND-concurrency, or nil.
func (m genericMapper) mapByKind(a *cmdline.Argument) *flag {
	f := m.release.workersFor(stem(a.Name))
	if f == nil || f.Ineffective {
		m.lacksEquivalent(a, v1alpha1.RoleReconciler, m.hints.unknownFlag(a.Name))
		return nil
	}
	if !m.accepts(a, f, a.Value) {
		return nil
	}
	m.replaceBy(a, []*flag{f})
	if m.specificWins(a, f, a.Value) {
		return nil
	}
	return f
}

// dropIfRedundant removes an --insecure-diagnostics that asks for nothing that
// the release does not already do.
func (m genericMapper) dropIfRedundant(a *cmdline.Argument) {
	value, known := m.variables().AtDefaults(a.Value)
	on, err := strconv.ParseBool(value)
	alreadyOpen := len(m.release.serving(v1alpha1.RoleMetricsAddress)) > 0 && !m.isOn(secureFlag)
	if known && err == nil && (!on || alreadyOpen) {
		m.drop(a, hint{message: m.release.String() + " lacks " + dashed(a.Name) + ", and this value would change nothing; remove it"})
	}
}

// accepts reports whether a generic flag's value suits the flag that it
// becomes. If not, the generic flag is dropped where that is safe, and else stays.
func (m genericMapper) accepts(a *cmdline.Argument, f *flag, value string) bool {
	wanted := m.wants(f, value)
	if a.Form == cmdline.Bare && !isGenericSwitch(a.Name) {
		wanted = "a value"
	} else if value == "" && a.Value != "" {
		wanted = "a whole number"
	}
	switch {
	case wanted == "":
		return true
	case m.subjectOf(a) == SubjectDeployment && safeToDrop(f.Role):
		m.drop(a, hint{message: "the value of " + dashed(a.Name) + " is unusable; give it " + wanted})
	default:
		m.report(Error, CodeInvalidValue, m.genericOrigin(a), badValue(a.Name, a.Value, wanted, m.subjectOf(a)))
		m.reported = append(m.reported, a.Name)
	}
	return false
}

// specificWins reports whether the installer chose a value for the release's
// own flag, which then beats the generic one.
func (m genericMapper) specificWins(generic *cmdline.Argument, f *flag, value string) bool {
	specific := m.line.Last(f.Name)
	if specific == nil || m.isShipped(specific) && m.subjectOf(specific) == SubjectDeployment {
		return false
	}
	severity := Warning
	if generic.Name == genericWorkersFlag {
		severity = Note // One reconciler with a count of its own is most likely meant.
	}
	switch {
	case f.same(specific.Value, value):
	case m.isShipped(specific):
		m.report(Warning, CodeCaution, m.originOf(specific), fmt.Sprintf(
			"equals the shipped value, so in the cluster %s would override it; set it in a ProviderTuning", dashed(generic.Name)))
	default:
		m.reportGrouped(severity, CodeOverridden, m.genericOrigin(generic), dashed(generic.Name)+" loses to ", "--"+f.Name, ", given too; remove one if that is not meant")
	}
	return true
}

// replaceBy removes a generic flag in favour of its equivalents.
func (m genericMapper) replaceBy(a *cmdline.Argument, equivalents []*flag) {
	m.explain(Note, CodeTranslated, m.genericOrigin(a), listing(m.release.String()+" has no "+dashed(a.Name)+", so it becomes ", flagNames(equivalents), ""))
	m.removeUses(a.Name)
}

// lacksEquivalent deals with a generic flag that the release has nothing for.
// why names the flag, as it does for drop.
func (m genericMapper) lacksEquivalent(a *cmdline.Argument, role v1alpha1.Role, why hint) {
	if safeToDrop(role) && (m.subjectOf(a) == SubjectDeployment || m.confidence != Verified) {
		m.drop(a, why)
		return
	}
	m.explain(m.unknownNameSeverity(), CodeNoEquivalent, m.genericOrigin(a), why)
	m.reported = append(m.reported, a.Name)
}

func (m genericMapper) drop(a *cmdline.Argument, why hint) {
	why.message = "is dropped: " + why.message
	m.explain(Warning, CodeDroppedFlag, m.genericOrigin(a), why)
	m.removeUses(a.Name)
}

func (m genericMapper) removeUses(name string) {
	for _, use := range m.line.Uses(name) {
		m.line.Remove(use)
	}
}

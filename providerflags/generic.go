package providerflags

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/capiflags/capiflags/api/v1alpha1"
)

// Flags with a meaning of their own in translation.
const (
	fanOutFlag   = "max-concurrent-reconciles"
	insecureFlag = "insecure-diagnostics"
	secureFlag   = "metrics-secure"
	gatesFlag    = "feature-gates"
)

// genericRoles holds the flags that the operator derives from spec.manager for
// every provider, and that have equivalents under other names.
var genericRoles = map[string]v1alpha1.Role{
	fanOutFlag:                    v1alpha1.RoleReconciler,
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

// onlyTunes reports whether a provider is still safe to run without the setting.
func onlyTunes(role v1alpha1.Role) bool {
	return role == v1alpha1.RoleReconciler || role == v1alpha1.RoleSyncPeriod || role == v1alpha1.RoleVerbosity
}

// isGeneric reports whether a name that the release lacks is the operator's
// making. In an assumed release, a plain --x-concurrency may just be new.
func (t *translation) isGeneric(name string) bool {
	if genericRoles[name] != "" || name == insecureFlag {
		return true
	}
	return strings.HasSuffix(name, concurrencySuffix) && validName(name) &&
		(t.confidence == Verified || strings.Contains(name, ".") || t.release.workersFor(stem(name)) != nil)
}

// translateGenericFlags replaces the generic flags that the release lacks.
func (t *translation) translateGenericFlags(tuning tuning) {
	if t.release.parser == v1alpha1.ParserNone {
		return
	}
	var byKind []kindWish
	var insecure *argument
	for i := range t.line.flags {
		a := &t.line.flags[i]
		if a.flag != nil || !t.isGeneric(a.name) || t.line.last(a.name) != a {
			continue
		}
		switch role := genericRoles[a.name]; {
		case names(tuning.removals, a.name), names(tuning.flags, a.name) && t.mayHaveGained(a.name):
			// The tuning deals with it by name.
		case a.name == insecureFlag:
			insecure = a
		case role != "":
			t.translateByRole(a, role)
		default:
			byKind = append(byKind, t.translateByKind(a)...)
		}
	}
	t.wishByKind(byKind)
	if insecure != nil {
		t.translateInsecure(insecure)
	}
}

func (t *translation) genericOrigin(a *argument) origin {
	at := t.originOf(a)
	at.generic = a.name
	return at
}

func (t *translation) translateByRole(a *argument, role v1alpha1.Role) {
	at, targets := t.genericOrigin(a), t.equivalents(role)
	if len(targets) == 0 {
		t.lacksEquivalent(a, role, t.whyNoEquivalent(role))
		return
	}
	values := make([]string, len(targets))
	for i, f := range targets {
		value, converted := a.value, true
		if role == v1alpha1.RoleVerbosity {
			value, converted = f.verbosity(a.value)
		}
		if !converted && t.isVariable(a.value) {
			t.lacksEquivalent(a, role, fmt.Sprintf("%s takes --%s, to which a variable cannot be converted; give a number", t.release, f.Name))
			return
		}
		if !t.fitsEquivalent(a, f, value) {
			return
		}
		values[i] = value
	}
	t.retire(a, targets)
	for i, f := range targets {
		if !t.yieldsToSpecific(a, f, values[i]) {
			t.wishFlag(f.Name, wish{value: values[i], origin: at})
		}
	}
	if role == v1alpha1.RoleMetricsAddress && targets[0].Role == v1alpha1.RoleDiagnosticsAddress && !t.isOn(insecureFlag) {
		t.report(Warning, CodeCaution, at, fmt.Sprintf("%s serves metrics through --%s, which wants HTTPS and authentication; "+
			"give scrapers a token, or ask for --%s at the installer", t.release, targets[0].Name, insecureFlag))
	}
}

// equivalents returns the flags that do a generic flag's job, without ever
// trading an endpoint that authenticates for one that does not.
func (t *translation) equivalents(role v1alpha1.Role) []*flag {
	if role != v1alpha1.RoleMetricsAddress && role != v1alpha1.RoleDiagnosticsAddress {
		return t.release.serving(role)
	}
	authenticated, open := t.release.serving(v1alpha1.RoleDiagnosticsAddress), t.release.serving(v1alpha1.RoleMetricsAddress)
	switch {
	case len(authenticated) > 0:
		return authenticated
	case role == v1alpha1.RoleMetricsAddress || t.line.last(insecureFlag) != nil && t.isOn(insecureFlag):
		return open
	case t.release.flags[secureFlag] != nil && t.isOn(secureFlag):
		// A flag set that only claims --metrics-secure must not open a protected endpoint.
		return slices.DeleteFunc(slices.Clone(open), func(f *flag) bool { return t.protection(f.Name) != "" })
	default:
		return nil
	}
}

// isOn reports whether a boolean flag is true, by the arguments or its default.
func (t *translation) isOn(name string) bool {
	value, _ := t.presumed(t.flagValue(name).value)
	on, _ := strconv.ParseBool(value)
	return on
}

func (t *translation) translateByKind(a *argument) []kindWish {
	f := t.release.workersFor(stem(a.name))
	if f == nil || f.Ineffective {
		t.lacksEquivalent(a, v1alpha1.RoleReconciler, t.whyUnknownFlag(a.name))
		return nil
	}
	if !t.fitsEquivalent(a, f, a.value) {
		return nil
	}
	t.retire(a, []*flag{f})
	if t.yieldsToSpecific(a, f, a.value) {
		return nil
	}
	return []kindWish{{f, wish{value: a.value, origin: t.genericOrigin(a)}}}
}

// translateInsecure removes --insecure-diagnostics where it asks for nothing
// that the release does not already do.
func (t *translation) translateInsecure(a *argument) {
	value, known := t.presumed(a.value)
	on, err := strconv.ParseBool(value)
	alreadyPlain := len(t.release.serving(v1alpha1.RoleMetricsAddress)) > 0 && !t.isOn(secureFlag)
	if known && err == nil && (!on || alreadyPlain) {
		t.drop(a, fmt.Sprintf("%s has no --%s, and this value would change nothing", t.release, a.name))
	}
}

// fitsEquivalent checks a generic flag's value for the flag that it becomes.
// One that does not fit stays where it is.
func (t *translation) fitsEquivalent(a *argument, f *flag, value string) bool {
	expected := t.expectation(f, value)
	if a.form == bare && !isGenericSwitch(a.name) {
		expected = "a value"
	} else if value == "" && a.value != "" {
		expected = "a whole number"
	}
	if expected == "" {
		return true
	}
	at := t.genericOrigin(a)
	if at.subject == SubjectDeployment && onlyTunes(f.Role) {
		t.drop(a, fmt.Sprintf("%s takes %s", dashed(a.name), expected))
		return false
	}
	t.report(Error, CodeInvalidValue, at, badValue(a.name, a.value, expected, at))
	a.reported = true
	return false
}

// yieldsToSpecific reports whether the installer chose a value for the
// specific flag, which beats the generic one.
func (t *translation) yieldsToSpecific(generic *argument, f *flag, value string) bool {
	specific := t.line.last(f.Name)
	if specific == nil || t.isShipped(specific) && t.originOf(specific).subject == SubjectDeployment {
		return false
	}
	severity := Warning
	if generic.name == fanOutFlag {
		severity = Note // An exception from the fan-out is most likely meant.
	}
	switch {
	case f.same(specific.value, value):
	case t.isShipped(specific):
		t.report(Warning, CodeCaution, t.originOf(specific), fmt.Sprintf("is the value that %s ships, so the capiflags webhook, "+
			"which sees only arguments, would let %s override it; in the cluster, set it in a ProviderTuning", t.release, dashed(generic.name)))
	default:
		t.report(severity, CodeOverridden, t.genericOrigin(generic), fmt.Sprintf(
			"%s does not reach --%s, which is given too and keeps its own value; remove one of them if that is not meant", dashed(generic.name), f.Name))
	}
	return true
}

// isShipped reports whether an argument is as the release's manifest has it.
// A worker count must be on record; for the rest, the default is as good.
func (t *translation) isShipped(a *argument) bool {
	value, known := t.presumed(a.value)
	if shipped, ok := t.release.shipped[a.name]; ok {
		return known && t.definition(a.name).same(value, shipped)
	}
	if a.flag == nil || a.flag.Role == v1alpha1.RoleReconciler {
		return false
	}
	return a.form == bare || known && (value != a.value || a.flag.same(value, a.flag.Default))
}

// retire removes a generic flag in favour of its equivalents.
func (t *translation) retire(a *argument, equivalents []*flag) {
	t.report(Note, CodeTranslated, t.genericOrigin(a), fmt.Sprintf(
		"%s has no %s, so this works only through translation, as %s", t.release, dashed(a.name), listFlags(equivalents)))
	t.removeAll(a.name)
}

// lacksEquivalent deals with a generic flag that the release has nothing for.
func (t *translation) lacksEquivalent(a *argument, role v1alpha1.Role, why string) {
	at := t.genericOrigin(a)
	if onlyTunes(role) && (at.subject == SubjectDeployment || t.confidence != Verified) {
		t.drop(a, why)
		return
	}
	t.report(t.unknownName(), CodeNoEquivalent, at, fmt.Sprintf("%s cannot be translated: %s", dashed(a.name), why))
	for _, use := range t.line.uses(a.name) {
		use.reported = true
	}
}

func (t *translation) drop(a *argument, why string) {
	t.report(Warning, CodeDroppedFlag, t.genericOrigin(a), fmt.Sprintf("%s is dropped so that the provider starts: %s", dashed(a.name), why))
	t.removeAll(a.name)
}

func (t *translation) removeAll(name string) {
	for _, use := range t.line.uses(name) {
		t.line.remove(use)
	}
}

// kindWish asks for the workers of one Kind.
type kindWish struct {
	flag *flag
	wish
}

// wishByKind settles Kinds that share a flag. The highest count wins, so that
// the order in which they were written does not matter.
func (t *translation) wishByKind(wishes []kindWish) {
	slices.SortStableFunc(wishes, func(a, b kindWish) int {
		x, _ := a.flag.magnitude(a.value)
		y, _ := b.flag.magnitude(b.value)
		return cmp.Or(cmp.Compare(a.flag.Name, b.flag.Name), cmp.Compare(y, x), cmp.Compare(a.source(), b.source()))
	})
	var winner kindWish
	for _, w := range wishes {
		switch {
		case w.flag != winner.flag:
			winner = w
			t.wishFlag(w.flag.Name, w.wish)
		case !w.flag.same(w.value, winner.value):
			t.report(Warning, CodeOverridden, w.origin, fmt.Sprintf(
				"shares --%s with %s, whose higher count wins; give both the same count", w.flag.Name, winner.source()))
		}
	}
}

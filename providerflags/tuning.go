package providerflags

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capiflags/capiflags/api/v1alpha1"
)

// tuning is the part of a ProviderTuning that is well-formed and within its
// privilege, whatever the release.
type tuning struct {
	generic     []genericSetting
	concurrency []namedSetting
	gates       []namedSetting
	flags       []namedSetting
	removals    []namedSetting
}

type genericSetting struct {
	role  v1alpha1.Role
	value string
	origin
}

type namedSetting struct {
	name  string
	value string
	origin
}

func names(settings []namedSetting, name string) bool {
	return slices.ContainsFunc(settings, func(s namedSetting) bool { return s.name == name })
}

// readTuning reports and leaves out what no release could accept.
func (t *translation) readTuning() tuning {
	spec := t.Tuning
	if spec == nil {
		return tuning{}
	}
	if problem := providerProblem(spec.Provider); problem != "" && (spec.Provider != "" || t.provider == "") {
		t.report(Error, CodeInvalidField, inTuning("spec.provider"), problem)
	}
	if spec.Version != "" && versionCore(spec.Version) == "" && !t.isVariable(spec.Version) && t.registry.exact(t.provider, spec.Version, true) == nil {
		t.report(Error, CodeInvalidField, inTuning("spec.version"), quote(spec.Version)+" is no version; write all three numbers, such as v1.16.1")
	}
	if max(len(spec.Concurrency), len(spec.FeatureGates), len(spec.Flags), len(spec.RemoveFlags)) > maxSettings {
		t.report(Error, CodeInvalidField, inTuning("spec"), fmt.Sprintf(
			"concurrency, featureGates, flags and removeFlags may hold %d entries each; remove some", maxSettings))
		return tuning{}
	}

	tn := tuning{generic: t.readGenericFields(spec)}
	for _, key := range sortedKeys(spec.Concurrency) {
		if at := inTuning(Field("spec.concurrency", key)); t.atLeast(1, spec.Concurrency[key], at) {
			tn.concurrency = append(tn.concurrency, namedSetting{key, strconv.Itoa(int(spec.Concurrency[key])), at})
		}
	}
	for _, key := range sortedKeys(spec.FeatureGates) {
		tn.gates = append(tn.gates, namedSetting{key, strconv.FormatBool(spec.FeatureGates[key]), inTuning(Field("spec.featureGates", key))})
	}
	for _, key := range sortedKeys(spec.Flags) {
		at := inTuning(Field("spec.flags", key))
		name, nameOK := t.readName(key, at)
		if value, ok := t.readValue(spec.Flags[key], at); ok && nameOK {
			tn.flags = append(tn.flags, namedSetting{name, value, at})
		}
	}
	for i, key := range spec.RemoveFlags {
		at := inTuning(Field("spec.removeFlags", strconv.Itoa(i)))
		if name, ok := t.readName(key, at); ok {
			tn.removals = append(tn.removals, namedSetting{name: name, origin: at})
		}
	}
	return tn
}

func (t *translation) readGenericFields(spec *v1alpha1.ProviderTuningSpec) []genericSetting {
	var settings []genericSetting
	count := func(field string, role v1alpha1.Role, least int32, n *int32) {
		if n != nil && t.atLeast(least, *n, inTuning(field)) {
			settings = append(settings, genericSetting{role, strconv.Itoa(int(*n)), inTuning(field)})
		}
	}
	positive := func(field string, role v1alpha1.Role, isPositive bool, value, example string) {
		if !isPositive {
			t.report(Error, CodeInvalidValue, inTuning(field), fmt.Sprintf("%s is not above zero; use a value such as %s", value, example))
			return
		}
		settings = append(settings, genericSetting{role, value, inTuning(field)})
	}

	count("spec.maxConcurrentReconciles", v1alpha1.RoleReconciler, 1, spec.MaxConcurrentReconciles)
	duration := func(field string, role v1alpha1.Role, d *metav1.Duration, example string) {
		if d != nil {
			positive(field, role, d.Duration > 0, formatDuration(d.Duration), example)
		}
	}
	duration("spec.syncPeriod", v1alpha1.RoleSyncPeriod, spec.SyncPeriod, "10m")
	if election := spec.LeaderElection; election != nil {
		duration("spec.leaderElection.leaseDuration", v1alpha1.RoleLeaseDuration, election.LeaseDuration, "60s")
		duration("spec.leaderElection.renewDeadline", v1alpha1.RoleRenewDeadline, election.RenewDeadline, "40s")
		duration("spec.leaderElection.retryPeriod", v1alpha1.RoleRetryPeriod, election.RetryPeriod, "10s")
	}
	if api := spec.KubeAPI; api != nil {
		if api.QPS != nil {
			positive("spec.kubeAPI.qps", v1alpha1.RoleKubeAPIQPS, *api.QPS > 0, strconv.FormatFloat(*api.QPS, 'f', -1, 64), "100")
		}
		count("spec.kubeAPI.burst", v1alpha1.RoleKubeAPIBurst, 1, api.Burst)
	}
	count("spec.verbosity", v1alpha1.RoleVerbosity, 0, spec.Verbosity)
	return settings
}

func (t *translation) atLeast(least, n int32, at origin) bool {
	if n < least {
		t.report(Error, CodeInvalidValue, at, fmt.Sprintf("%d is too low; use %d or more", n, least))
	}
	return n >= least
}

// readName returns the flag that a key names, unless the tuning may not touch it.
func (t *translation) readName(key string, at origin) (string, bool) {
	name := strings.TrimPrefix(strings.TrimPrefix(key, "-"), "-")
	if !validName(name) {
		meant := strings.FieldsFunc(strings.TrimLeft(key, "- \t"), func(c rune) bool { return c == '=' || !unicode.IsGraphic(c) || unicode.IsSpace(c) })
		fix := "write the name alone"
		if len(meant) > 0 && validName(meant[0]) {
			if !t.mayTouch(meant[0], at) {
				return "", false
			}
			fix += fmt.Sprintf(", as %q", meant[0])
		}
		t.report(Error, CodeInvalidName, at, fmt.Sprintf("%s is no flag's name; %s", quote(key), fix))
		return "", false
	}
	if t.release != nil {
		if f := cmp.Or(t.release.lookup(name), t.release.shorthands[name]); f != nil {
			name = f.Name
		}
	}
	return name, t.mayTouch(name, at)
}

func (t *translation) readValue(v v1alpha1.FlagValue, at origin) (string, bool) {
	value, isScalar := v.Text()
	switch {
	case !isScalar:
		t.report(Error, CodeInvalidValue, at, "needs a string, a number or a boolean; write true for a switch, and a list as one string with commas")
	case len(value) > maxValueLength:
		t.report(Error, CodeInvalidValue, at, fmt.Sprintf("is %d bytes long; shorten it to %d", len(value), maxValueLength))
	default:
		return value, t.isSafe(value, at)
	}
	return "", false
}

// layTuning turns the tuning into wishes, from its lowest precedence to its highest.
func (t *translation) layTuning(tn tuning) {
	for _, s := range tn.generic {
		t.layGeneric(s)
	}
	var byKind []kindWish
	for _, s := range tn.concurrency {
		switch f := t.release.workersFor(s.name); {
		case f == nil:
			t.report(t.unknownName(), CodeUnknownKind, s.origin, t.whyUnknownKind(s.name))
		case f.Ineffective:
			t.report(t.unknownName(), CodeNoEquivalent, s.origin, t.whyIneffective(f)+"; remove the setting")
		case t.mayChange(f.Name, s.origin) && t.fits(f, s.value, s.origin):
			byKind = append(byKind, kindWish{f, wish{value: s.value, origin: s.origin}})
		}
	}
	t.wishByKind(byKind)
	for _, s := range tn.gates {
		t.layGate(s)
	}
	overrides := map[string]namedSetting{}
	for _, s := range tn.flags {
		if first, ok := overrides[s.name]; ok && !t.definition(s.name).same(first.value, s.value) {
			t.report(Error, CodeContradiction, s.origin, fmt.Sprintf("%s gives --%s another value; keep one of them", first.field, s.name))
			continue
		}
		overrides[s.name] = s
		t.layFlag(s)
	}
	for _, s := range tn.removals {
		if set, ok := overrides[s.name]; ok {
			t.report(Error, CodeContradiction, s.origin, fmt.Sprintf("removes --%s, which %s sets; keep one of them", s.name, set.field))
			continue
		}
		t.layRemoval(s)
	}
}

func (t *translation) layGeneric(s genericSetting) {
	targets := t.release.serving(s.role)
	if len(targets) == 0 {
		t.report(t.unknownName(), CodeNoEquivalent, s.origin, t.whyNoEquivalent(s.role))
	}
	for _, f := range targets {
		value := s.value
		if s.role == v1alpha1.RoleVerbosity {
			value, _ = f.verbosity(value)
		}
		if t.mayChange(f.Name, s.origin) && t.fits(f, value, s.origin) {
			t.wishFlag(f.Name, wish{value: value, origin: s.origin})
		}
	}
}

func (t *translation) layFlag(s namedSetting) {
	f := t.release.flags[s.name]
	switch {
	case s.name == "help" || s.name == "h":
		t.report(Error, CodeUnknownFlag, s.origin, "--help makes the provider print its usage and exit; remove it")
		return
	case f != nil && f == t.gatesFlag():
		t.layGateList(s)
		return
	case f != nil && !t.fits(f, s.value, s.origin):
		return
	case f == nil:
		passed := t.mayHaveGained(s.name)
		t.report(t.unknownName(), CodeUnknownFlag, s.origin, t.whyUnknownFlag(s.name)+t.fate(passed))
		if !passed {
			return
		}
	}
	if t.mayChange(s.name, s.origin) {
		t.wishFlag(s.name, wish{value: s.value, origin: s.origin})
	}
}

// mayHaveGained reports whether the real release may have a flag that the
// assumed one lacks. It will hardly have a generic one beside its equivalent.
func (t *translation) mayHaveGained(name string) bool {
	role := genericRoles[name]
	return t.confidence != Verified && (!t.isGeneric(name) || role != "" && len(t.release.serving(role)) == 0 && role != v1alpha1.RoleMetricsAddress)
}

// fate says, where the finding is only a warning, what became of the setting.
func (t *translation) fate(passed bool) string {
	switch {
	case t.confidence == Verified:
		return ""
	case passed:
		return " (passed on unchecked)"
	default:
		return " (left out)"
	}
}

func (t *translation) layRemoval(s namedSetting) {
	if t.release.flags[s.name] == nil && t.line.last(s.name) == nil {
		severity := t.unknownName()
		if genericRoles[s.name] != "" || t.entry.everHad(s.name) {
			severity = Warning // It is no typing mistake, and there is nothing to remove.
		}
		t.report(severity, CodeUnknownFlag, s.origin, t.whyUnknownFlag(s.name))
		return
	}
	if t.mayChange(s.name, s.origin) {
		t.wishFlag(s.name, wish{remove: true, origin: s.origin})
	}
}

// fits checks a value that we are to write.
func (t *translation) fits(f *flag, value string, at origin) bool {
	expected := t.expectation(f, value)
	if expected != "" {
		t.report(Error, CodeInvalidValue, at, badValue(f.Name, value, expected, at))
	}
	return expected == ""
}

// expectation returns "" for a value that parses and makes sense, or may yet
// do so, and otherwise what the flag wants.
func (t *translation) expectation(f *flag, value string) string {
	value, known := t.presumed(value)
	if !known {
		return ""
	}
	if expected := t.needs(f, value); expected != "" {
		return expected
	}
	return f.expectsInRange(value)
}

// needs returns "" when the program starts with a value, and otherwise what it
// wants. A fork or a later release may have gained choices, so there they only warn.
func (t *translation) needs(f *flag, value string) string {
	if t.vouched() && !f.allows(value) {
		return f.choices()
	}
	return f.expects(value)
}

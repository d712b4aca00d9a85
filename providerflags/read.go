package providerflags

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/imageref"
	"github.com/capiflags/capiflags/internal/text"
)

// tuningReader is the first step. It reports and leaves out the parts of a
// tuning that no release could accept, or that no tuning may ask for.
type tuningReader struct{ translation }

// tuning is what is left of a ProviderTuning after it was read.
type tuning struct {
	generic                             []genericSetting
	concurrency, gates, flags, removals []namedValue
}

// genericSetting is a value for all the flags that have a role.
type genericSetting struct {
	origin

	role  v1alpha1.Role
	value string
}

func hasName(values []namedValue, name string) bool {
	return slices.ContainsFunc(values, func(v namedValue) bool { return v.name == name })
}

func (r tuningReader) read() tuning {
	spec := r.Tuning
	if spec == nil {
		return tuning{}
	}
	r.checkTarget(spec)
	if max(len(spec.Concurrency), len(spec.FeatureGates), len(spec.Flags), len(spec.RemoveFlags)) > maxSettings {
		r.reportInvalid(true, CodeInvalidField, inTuning("spec"), fmt.Sprintf(
			"concurrency, featureGates, flags and removeFlags may hold %d entries each; remove some", maxSettings))
		return tuning{}
	}

	t := tuning{generic: r.readGenericFields(spec)}
	for _, key := range sortedKeys(spec.Concurrency) {
		at, workers := inTuning(Field("spec.concurrency", key)), spec.Concurrency[key]
		if workers < 1 {
			r.report(Error, CodeInvalidValue, at, tooLow(workers, 1))
			continue
		}
		t.concurrency = append(t.concurrency, namedValue{at, key, strconv.Itoa(int(workers))})
	}
	for _, key := range sortedKeys(spec.FeatureGates) {
		t.gates = append(t.gates, namedValue{inTuning(Field("spec.featureGates", key)).ofGate(key), key, strconv.FormatBool(spec.FeatureGates[key])})
	}
	for _, key := range sortedKeys(spec.Flags) {
		at := inTuning(Field("spec.flags", key))
		name, nameOK := r.readName(key, at)
		if value, ok := r.readValue(spec.Flags[key], at.ofFlag(name)); ok && nameOK {
			t.flags = append(t.flags, namedValue{at.ofFlag(name), name, value})
		}
	}
	for i, key := range spec.RemoveFlags {
		if at := inTuning(Field("spec.removeFlags", strconv.Itoa(i))); r.checkLength(at, key, maxNameLength) {
			if name, ok := r.readName(key, at); ok {
				t.removals = append(t.removals, namedValue{origin: at.ofFlag(name), name: name})
			}
		}
	}
	return t
}

// checkTarget checks the fields that say which manager the tuning is for.
func (r tuningReader) checkTarget(spec *v1alpha1.ProviderTuningSpec) {
	if problem := providerProblem(spec.Provider); problem != "" && (spec.Provider != "" || r.provider == "") {
		r.reportInvalid(true, CodeInvalidField, inTuning("spec.provider"), problem)
	}
	if at, v := inTuning("spec.version"), spec.Version; v != "" && r.checkLength(at, v, maxVersionLength) &&
		imageref.CoreVersion(v) == "" && !r.variables().In(v) && r.registry.exact(r.provider, v, true) == nil {
		r.report(Error, CodeInvalidField, at, text.Quote(v)+" is no version; write all three numbers, such as v1.16.1")
	}
	if spec.Target != nil {
		r.checkLength(inTuning("spec.target.deployment"), spec.Target.Deployment, maxNameLength)
		r.checkLength(inTuning("spec.target.container"), spec.Target.Container, maxLabelLength)
	}
}

// checkLength holds a string to its limit in the CRD, and reports whether it keeps it.
func (l *findingList) checkLength(at origin, value string, limit int) bool {
	length := utf8.RuneCountInString(value)
	if length > limit {
		l.reportInvalid(true, CodeInvalidField, at, fmt.Sprintf("is %d characters long; shorten it to %d", length, limit))
	}
	return length <= limit
}

func tooLow(n, least int32) string { return fmt.Sprintf("%d is too low; use %d or more", n, least) }

func (r tuningReader) readGenericFields(spec *v1alpha1.ProviderTuningSpec) []genericSetting {
	var settings []genericSetting
	count := func(field string, role v1alpha1.Role, least int32, n *int32) {
		switch {
		case n == nil:
		case *n < least:
			r.reportInvalid(true, CodeInvalidValue, inTuning(field), tooLow(*n, least))
		default:
			settings = append(settings, genericSetting{inTuning(field), role, strconv.Itoa(int(*n))})
		}
	}
	positive := func(field string, role v1alpha1.Role, isPositive bool, value, example string) {
		if !isPositive {
			r.reportInvalid(true, CodeInvalidValue, inTuning(field), value+" is not above zero; use a value such as "+example)
			return
		}
		settings = append(settings, genericSetting{inTuning(field), role, value})
	}
	duration := func(field string, role v1alpha1.Role, d *metav1.Duration, example string) {
		if d != nil {
			positive(field, role, d.Duration > 0, text.Duration(d.Duration), example)
		}
	}

	count("spec.maxConcurrentReconciles", v1alpha1.RoleReconciler, 1, spec.MaxConcurrentReconciles)
	duration("spec.syncPeriod", v1alpha1.RoleSyncPeriod, spec.SyncPeriod, "10m")
	if api := spec.KubeAPI; api != nil {
		if api.QPS != nil {
			positive("spec.kubeAPI.qps", v1alpha1.RoleKubeAPIQPS, *api.QPS > 0, strconv.FormatFloat(*api.QPS, 'f', -1, 64), "100")
		}
		count("spec.kubeAPI.burst", v1alpha1.RoleKubeAPIBurst, 1, api.Burst)
	}
	count("spec.verbosity", v1alpha1.RoleVerbosity, 0, spec.Verbosity)
	if election := spec.LeaderElection; election != nil {
		duration("spec.leaderElection.leaseDuration", v1alpha1.RoleLeaseDuration, election.LeaseDuration, "60s")
		duration("spec.leaderElection.renewDeadline", v1alpha1.RoleRenewDeadline, election.RenewDeadline, "40s")
		duration("spec.leaderElection.retryPeriod", v1alpha1.RoleRetryPeriod, election.RetryPeriod, "10s")
	}
	return settings
}

// readName returns the flag that a key names, and whether the tuning may change it.
func (r tuningReader) readName(key string, at origin) (string, bool) {
	name := strings.TrimPrefix(strings.TrimPrefix(key, "-"), "-")
	if !validName(name) {
		meant := strings.FieldsFunc(strings.TrimLeft(key, "- \t"), func(c rune) bool { return c == '=' || !unicode.IsGraphic(c) || unicode.IsSpace(c) })
		fix := "write the name alone"
		if len(meant) > 0 && validName(meant[0]) {
			if !r.privilege().allowsName(meant[0], at) {
				return "", false
			}
			fix += fmt.Sprintf(", as %q", meant[0])
		}
		r.report(Error, CodeInvalidName, at, text.Quote(key)+" is no flag's name; "+fix)
		return "", false
	}
	if r.release != nil {
		if f := cmp.Or(r.release.lookup(name), r.release.shorthands[name]); f != nil {
			name = f.Name
		}
	}
	return name, r.privilege().allowsName(name, at)
}

func (r tuningReader) readValue(v v1alpha1.FlagValue, at origin) (string, bool) {
	value, isScalar := v.Text()
	switch {
	case !isScalar:
		r.report(Error, CodeInvalidValue, at, "needs a string, a number or a boolean; write true for a switch, and a list as one string with commas")
	case len(value) > maxValueLength:
		r.report(Error, CodeInvalidValue, at, fmt.Sprintf("is %d bytes long; shorten it to %d", len(value), maxValueLength))
	default:
		return value, r.privilege().allowsValue(value, at)
	}
	return "", false
}

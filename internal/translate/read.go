package translate

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/imageref"
	"github.com/capiflags/capiflags/internal/text"
)

// tuning holds the well-formed and permitted settings of a ProviderTuning.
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

// read is the first step. It reports and omits the parts of the tuning that are malformed or not permitted.
func read(p *program) (t tuning, out report) {
	spec := p.Tuning
	if spec == nil {
		return t, out
	}
	validateTarget(p, &out)
	if max(len(spec.Concurrency), len(spec.FeatureGates), len(spec.Flags), len(spec.RemoveFlags)) > MaxSettings {
		out.addSchemaError(CodeInvalidField, inTuning("spec"), fmt.Sprintf(
			"concurrency, featureGates, flags and removeFlags may hold %d entries each; remove some", MaxSettings))
		return t, out
	}

	t.generic = readGenericFields(spec, &out)
	for _, key := range sortedKeys(spec.Concurrency) {
		at, workers := inTuning(Field("spec.concurrency", key)), spec.Concurrency[key]
		if workers < 1 {
			out.add(Error, CodeInvalidValue, at, tooLow(workers, 1))
			continue
		}
		t.concurrency = append(t.concurrency, namedValue{at, key, strconv.Itoa(int(workers))})
	}
	for _, key := range sortedKeys(spec.FeatureGates) {
		at := inTuning(Field("spec.featureGates", key)).ofGate(key)
		t.gates = append(t.gates, namedValue{at, key, strconv.FormatBool(spec.FeatureGates[key])})
	}
	for _, key := range sortedKeys(spec.Flags) {
		at := inTuning(Field("spec.flags", key))
		name, nameOK := readName(p, key, at, &out)
		if value, ok := readValue(spec.Flags[key], at.ofFlag(name), &out); ok && nameOK {
			t.flags = append(t.flags, namedValue{at.ofFlag(name), name, value})
		}
	}
	for i, key := range spec.RemoveFlags {
		if at := inTuning(Field("spec.removeFlags", strconv.Itoa(i))); out.checkLength(at, key, MaxNameLength) {
			if name, ok := readName(p, key, at, &out); ok {
				t.removals = append(t.removals, namedValue{origin: at.ofFlag(name), name: name})
			}
		}
	}
	return t, out
}

// validateTarget validates the fields that select the tuning's manager.
func validateTarget(p *program, out *report) {
	spec := p.Tuning
	if problem := providerProblem(spec.Provider); problem != "" && (spec.Provider != "" || p.provider == "") {
		out.addSchemaError(CodeInvalidField, inTuning("spec.provider"), problem)
	}
	if at, v := inTuning("spec.version"), spec.Version; v != "" && out.checkLength(at, v, maxVersionLength) &&
		imageref.CoreVersion(v) == "" && !p.variables().In(v) && p.registry.exact(p.provider, v, true) == nil {
		out.add(Error, CodeInvalidField, at,
			text.Quote(v)+" is not a version; write all three numbers, such as v1.16.1")
	}
	if spec.Target != nil {
		out.checkLength(inTuning("spec.target.deployment"), spec.Target.Deployment, MaxNameLength)
		out.checkLength(inTuning("spec.target.container"), spec.Target.Container, maxLabelLength)
	}
}

func tooLow(n, least int32) string { return fmt.Sprintf("%d is too low; use %d or more", n, least) }

func readGenericFields(spec *v1alpha1.ProviderTuningSpec, out *report) (settings []genericSetting) {
	count := func(field string, role v1alpha1.Role, least int32, n *int32) {
		switch {
		case n == nil:
		case *n < least:
			out.addSchemaError(CodeInvalidValue, inTuning(field), tooLow(*n, least))
		default:
			settings = append(settings, genericSetting{inTuning(field), role, strconv.Itoa(int(*n))})
		}
	}
	positive := func(field string, role v1alpha1.Role, isPositive bool, value, example string) {
		if at := inTuning(field); isPositive {
			settings = append(settings, genericSetting{at, role, value})
		} else {
			out.addSchemaError(CodeInvalidValue, at, value+" is not above zero; use a value such as "+example)
		}
	}
	duration := func(field string, role v1alpha1.Role, d *metav1.Duration, example string) {
		if d != nil {
			positive(field, role, d.Duration > 0, text.Duration(d.Duration), example)
		}
	}

	count("spec.maxConcurrentReconciles", v1alpha1.RoleReconciler, 1, spec.MaxConcurrentReconciles)
	duration("spec.syncPeriod", v1alpha1.RoleSyncPeriod, spec.SyncPeriod, "10m")
	if api := spec.KubeAPI; api != nil {
		if qps := api.QPS; qps != nil {
			value := strconv.FormatFloat(*qps, 'f', -1, 64)
			positive("spec.kubeAPI.qps", v1alpha1.RoleKubeAPIQPS, *qps > 0, value, "100")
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

// readName returns the flag that a key names, and whether the tuning may change that flag.
func readName(p *program, key string, at origin, out *report) (string, bool) {
	name := strings.TrimPrefix(strings.TrimPrefix(key, "-"), "-")
	if !ValidName(name) {
		endsName := func(c rune) bool { return c == '=' || !unicode.IsGraphic(c) || unicode.IsSpace(c) }
		meant := strings.FieldsFunc(strings.TrimLeft(key, "- \t"), endsName)
		fix := "write only the name"
		if len(meant) > 0 && ValidName(meant[0]) {
			if !permitsName(p, meant[0], at, out) {
				return "", false
			}
			fix += fmt.Sprintf(", as %q", meant[0])
		}
		out.add(Error, CodeInvalidName, at, text.Quote(key)+" is not a flag name; "+fix)
		return "", false
	}
	if p.release != nil {
		if f := cmp.Or(p.release.lookup(name), p.release.shorthands[name]); f != nil {
			name = f.Name
		}
	}
	return name, permitsName(p, name, at, out)
}

func readValue(v v1alpha1.FlagValue, at origin, out *report) (string, bool) {
	value, isScalar := v.Text()
	switch {
	case !isScalar:
		out.add(Error, CodeInvalidValue, at,
			"needs a string, a number or a boolean; write true for a switch, and a list as one string with commas")
	case len(value) > maxValueLength:
		out.add(Error, CodeInvalidValue, at,
			fmt.Sprintf("is %d bytes long; shorten it to %d", len(value), maxValueLength))
	default:
		return value, permitsValue(value, at, out)
	}
	return "", false
}

package providerflags

import (
	"fmt"
	"path"
	"slices"
	"strconv"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/providerflags/internal/rules"
)

// CheckDefaults says what is wrong with a DefaultTuning, whichever providers it
// meets. What only some of them cannot take is skipped by [Registry.Translate].
func (r *Registry) CheckDefaults(spec v1alpha1.DefaultTuningSpec) Findings {
	var l findingList
	r.checkCommonRules(&l, readDefaults(spec.DefaultSettings, &l))
	if selector := spec.Providers; selector != nil {
		r.checkGlobs(&l, "spec.providers.include", selector.Include)
		r.checkGlobs(&l, "spec.providers.exclude", selector.Exclude)
	}
	if len(spec.FeatureGates) > maxSettings {
		l.reportInvalid(true, CodeInvalidField, inTuning("spec.featureGates"), fmt.Sprintf("may hold %d entries; remove some", maxSettings))
	} else {
		r.checkGateNames(&l, sortedKeys(spec.FeatureGates))
	}
	findings := l.findings()
	for i := range findings {
		findings[i].Subject = SubjectDefaults
	}
	return findings
}

// readDefaults returns the valid settings, all but the gates, and reports the others.
func readDefaults(d v1alpha1.DefaultSettings, l *findingList) []genericSetting {
	return tuningReader{translation{findingList: l}}.readGenericFields(&v1alpha1.ProviderTuningSpec{
		MaxConcurrentReconciles: d.MaxConcurrentReconciles, SyncPeriod: d.SyncPeriod, KubeAPI: d.KubeAPI,
		Verbosity: d.Verbosity, LeaderElection: d.LeaderElection,
	})
}

// checkCommonRules warns of lease timings that contradict each other. Every
// provider would skip them, and a skip is only a note.
func (r *Registry) checkCommonRules(l *findingList, settings []genericSetting) {
	values, origins := commonFlags{}, map[string]origin{}
	for _, fact := range r.catalog.Common.Flags {
		if fact.Role == v1alpha1.RoleLeaderElection {
			values[fact.Name] = rules.Value{Name: fact.Name, Type: v1alpha1.TypeBool, Text: "true"}
		}
		for _, s := range settings {
			if s.role == fact.Role && isLeaseTiming(s.role) {
				values[fact.Name], origins[fact.Name] = rules.Value{Name: fact.Name, Type: v1alpha1.TypeDuration, Text: s.value}, s.origin
			}
		}
	}
	for _, rule := range r.catalog.Common.Rules {
		if broken := rules.Check(&rule, values); broken != nil {
			l.report(Warning, CodeBrokenRule, origins[rule.Flag], "is skipped, as a provider "+broken.Effect+" if "+broken.Cause+"; "+broken.Fix)
		}
	}
}

// commonFlags is a [rules.Config] with some flags, under their usual names, and no gates.
type commonFlags map[string]rules.Value

func (c commonFlags) FlagValue(name string) (rules.Value, bool) {
	value, ok := c[name]
	return value, ok
}

func (commonFlags) GateValue(string) (rules.Value, bool) { return rules.Value{}, false }

func isLeaseTiming(role v1alpha1.Role) bool {
	return role == v1alpha1.RoleLeaseDuration || role == v1alpha1.RoleRenewDeadline || role == v1alpha1.RoleRetryPeriod
}

func (r *Registry) checkGlobs(l *findingList, field string, globs []string) {
	if len(globs) > maxSettings {
		l.reportInvalid(true, CodeInvalidField, inTuning(field), fmt.Sprintf("may hold %d entries; remove some", maxSettings))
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
			l.report(Error, CodeInvalidField, at, text.Quote(glob)+" is no glob; write a provider's name, or a pattern such as infrastructure-*")
		} else if l.checkLength(at, glob, maxNameLength) && !slices.ContainsFunc(names, matches) {
			fix := "`capiflags catalog` lists them"
			if meant := r.meantProvider(glob); meant != "" {
				fix = fmt.Sprintf("did you mean %q?", meant)
			}
			l.report(Warning, CodeNoEffect, at, text.Quote(glob)+" matches no known provider; "+fix)
		}
	}
}

// checkGateNames rejects the gates that no known release has.
func (r *Registry) checkGateNames(l *findingList, gates []string) {
	known := map[string]bool{}
	// A provider's releases are decoded when they are first asked for, so stop early.
	for _, provider := range r.Providers() {
		if gates = slices.DeleteFunc(gates, func(gate string) bool { return known[gate] }); len(gates) == 0 {
			return
		}
		for _, release := range r.catalog.entry(provider).history {
			for name := range release.Gates {
				known[name] = true
			}
		}
		for _, set := range r.flagSets.byProvider[provider] {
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
		l.explain(Error, CodeUnknownGate, inTuning(Field("spec.featureGates", gate)).ofGate(gate),
			hint{message: "no known release has the gate " + text.Name(gate) + "; " + fix, typo: text.IsTypo(gate, nearest)})
	}
}

package planner

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/cmdline"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/translate"
)

// Defaults holds the merged settings of the DefaultTunings that select one provider.
type Defaults struct {
	Settings v1alpha1.DefaultSettings
	// Sources says, by a setting's field path, which DefaultTuning gave it.
	Sources map[string]Ref
}

// Selects reports whether a DefaultTuning selects a provider, by its name in the catalog or its Deployment's label.
func Selects(t *v1alpha1.DefaultTuning, provider, label string) bool {
	matches := func(glob string) bool {
		byName, _ := path.Match(glob, provider) // CheckDefaults reports a malformed glob.
		byLabel, _ := path.Match(glob, label)
		return byName || byLabel && label != ""
	}
	s := t.Spec.Providers
	return s == nil ||
		(len(s.Include) == 0 || slices.ContainsFunc(s.Include, matches)) && !slices.ContainsFunc(s.Exclude, matches)
}

func (p *planner) defaultsRef(i int) Ref {
	return Ref{translate.SubjectDefaults, i, v1alpha1.DefaultTuningKind, "", p.in.Defaults[i].Name}
}

// checkDefaults validates each DefaultTuning, and sorts them by age.
func (p *planner) checkDefaults() {
	for i := range p.in.Defaults {
		p.report(p.defaultsRef(i), translate.Plan{}, p.registries.In("").CheckDefaults(p.in.Defaults[i].Spec)...)
		p.defaultsByAge = append(p.defaultsByAge, i)
	}
	slices.SortStableFunc(p.defaultsByAge, func(i, j int) int {
		return translate.CompareAge(&p.in.Defaults[i].ObjectMeta, &p.in.Defaults[j].ObjectMeta)
	})
	// Report conflicts even for a provider that is not in the input, because it may be installed later.
	if len(p.in.Defaults) > 1 {
		for _, provider := range p.in.Registry.Providers() {
			p.defaultsFor(provider, "")
		}
	}
}

// defaultsFor merges the DefaultTunings that select a provider. It returns nil
// when they hold nothing for it.
func (p *planner) defaultsFor(provider, label string) *Defaults {
	m := merger{planner: p, Defaults: Defaults{Sources: map[string]Ref{}}}
	for _, m.source = range p.defaultsByAge {
		if t := &p.in.Defaults[m.source]; Selects(t, provider, label) {
			m.merge(t.Spec.DefaultSettings)
		}
	}
	if len(m.Sources) == 0 {
		return nil
	}
	return &m.Defaults
}

// merger adds DefaultTunings to a provider's defaults, the oldest first.
type merger struct {
	*planner
	Defaults

	// source is the index of the DefaultTuning that is being added.
	source int
}

func (m *merger) merge(from v1alpha1.DefaultSettings) {
	to := &m.Settings
	mergeField(m, "spec.maxConcurrentReconciles", &to.MaxConcurrentReconciles, from.MaxConcurrentReconciles)
	mergeField(m, "spec.syncPeriod", &to.SyncPeriod, from.SyncPeriod)
	mergeField(m, "spec.verbosity", &to.Verbosity, from.Verbosity)
	if api := from.KubeAPI; api != nil {
		to.KubeAPI = cmp.Or(to.KubeAPI, &v1alpha1.KubeAPI{})
		mergeField(m, "spec.kubeAPI.qps", &to.KubeAPI.QPS, api.QPS)
		mergeField(m, "spec.kubeAPI.burst", &to.KubeAPI.Burst, api.Burst)
	}
	if lease := from.LeaderElection; lease != nil {
		to.LeaderElection = cmp.Or(to.LeaderElection, &v1alpha1.LeaderElection{})
		mergeField(m, "spec.leaderElection.leaseDuration", &to.LeaderElection.LeaseDuration, lease.LeaseDuration)
		mergeField(m, "spec.leaderElection.renewDeadline", &to.LeaderElection.RenewDeadline, lease.RenewDeadline)
		mergeField(m, "spec.leaderElection.retryPeriod", &to.LeaderElection.RetryPeriod, lease.RetryPeriod)
	}
	for _, gate := range slices.Sorted(maps.Keys(from.FeatureGates)) {
		if to.FeatureGates == nil {
			to.FeatureGates = map[string]bool{}
		}
		on := from.FeatureGates[gate]
		if m.claim(translate.Field("spec.featureGates", gate), to.FeatureGates[gate] == on) {
			to.FeatureGates[gate] = on
		}
	}
}

func mergeField[T comparable](m *merger, field string, to **T, from *T) {
	if from != nil && m.claim(field, *to != nil && **to == *from) {
		*to = from
	}
}

// claim reports whether the DefaultTuning that is being added is the first to
// set a field. If an older DefaultTuning has another value, it reports a conflict.
func (m *merger) claim(field string, agrees bool) bool {
	older, taken := m.Sources[field]
	if !taken {
		m.Sources[field] = m.defaultsRef(m.source)
	} else if !agrees {
		// Files do not say which of the two a cluster will get first.
		severity, cause := translate.Error, "the %s gives some of the same providers another value"
		if m.in.Policy.Live {
			severity, cause = translate.Warning, "the older %s gives some of the same providers another value, and wins"
		}
		m.report(m.defaultsRef(m.source), translate.Plan{},
			findingf(severity, translate.CodeConflict, field, cause+"; keep one, or narrow spec.providers", older))
	}
	return !taken
}

// addDefaults gives a target's request the defaults that fill in its arguments.
// d is its Deployment and r its operator resource; either may be nil.
func (p *planner) addDefaults(target *Target, d *deployment, r *resource) {
	req := &target.Request
	switch {
	case d != nil && d.Stored != nil && d.Workload.Label == "": // The webhook does not see it.
	case d != nil && (d.HoldDefaults || len(p.in.Defaults) == 0 && !p.in.Policy.Live):
		req.Defaults = d.AppliedDefaults
	case len(p.in.Defaults) > 0:
		if target.Defaults = p.defaultsFor(req.Manager.Provider, req.Manager.Workload.Label); target.Defaults != nil {
			req.Defaults = &target.Defaults.Settings
		}
	}
	if d != nil {
		d.defaulted = req.Defaults != nil
	}
	switch {
	case req.Defaults == nil:
	case r != nil:
		req.Explicit = UserSetFlags(target.Registry, r.Resource.Resource)
	case d != nil:
		req.Explicit = d.UserSetFlags
	}
}

// UserSetFlags names the flags and gates that a resource sets. They are the user's choice even if they have the
// shipped value, so no default replaces them.
func UserSetFlags(registry *translate.Registry, r *operator.Resource) []string {
	return userSetFlags(registry, r, func(string) bool { return true })
}

// InstalledUserSetFlags is [UserSetFlags] limited to the settings among the installed arguments. The resource may
// be newer than its Deployment, and its other flags keep their defaults until the operator has written them.
func InstalledUserSetFlags(registry *translate.Registry, r *operator.Resource, installed []string) []string {
	installed = withGateEntries(installed)
	return userSetFlags(registry, r, func(setting string) bool {
		return slices.Contains(installed, setting) || cmdline.HasPlaceholder(setting)
	})
}

func userSetFlags(registry *translate.Registry, r *operator.Resource, counts func(setting string) bool) []string {
	own := r.Fill(placeholderRequest(registry, r), operator.DefaultOthers)
	var names []string
	for _, setting := range withGateEntries(managerArgs(own)) {
		switch name, _, _ := strings.Cut(setting, "="); {
		case !counts(setting):
		case own.Origins.Args[setting] != "":
			names = append(names, cmdline.FlagName(setting))
		case own.Origins.Gates[name] != "":
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// withGateEntries returns the arguments, and after them each entry of their lists of gates.
func withGateEntries(args []string) []string {
	all := slices.Clone(args)
	for _, arg := range args {
		if list, isGates := strings.CutPrefix(arg, cmdline.GatesPrefix); isGates {
			for _, gate := range cmdline.SplitGates(list) {
				all = append(all, gate.Name+"="+gate.Value)
			}
		}
	}
	return all
}

// reportSkips gives each default that a target skipped to the DefaultTuning that holds it.
func (p *planner) reportSkips(target *Target) {
	if target.Defaults == nil {
		return
	}
	for _, f := range about(translate.SubjectDefaults, target.Plan.Findings) {
		p.report(target.Defaults.Sources[f.Field], target.Plan, f)
	}
}

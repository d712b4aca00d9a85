package planner

import (
	"cmp"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/cmdline"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/providerflags"
)

// Defaults is what the DefaultTunings, merged, hold for one provider.
type Defaults struct {
	Settings v1alpha1.DefaultSettings
	// Sources says, by a setting's field path, which DefaultTuning gave it.
	Sources map[string]Ref
}

// Selects reports whether a DefaultTuning is for a provider, which goes by its
// name in the catalog and by its Deployment's label.
func Selects(t *v1alpha1.DefaultTuning, provider, label string) bool {
	matches := func(glob string) bool {
		byName, _ := path.Match(glob, provider) // CheckDefaults reports a malformed glob.
		byLabel, _ := path.Match(glob, label)
		return byName || byLabel && label != ""
	}
	s := t.Spec.Providers
	return s == nil || (len(s.Include) == 0 || slices.ContainsFunc(s.Include, matches)) && !slices.ContainsFunc(s.Exclude, matches)
}

func (p *planner) defaultsRef(i int) Ref {
	return Ref{Subject: providerflags.SubjectDefaults, Index: i, Kind: v1alpha1.DefaultTuningKind, Name: p.in.Defaults[i].Name}
}

// checkDefaults judges each DefaultTuning by itself, and sorts them by age.
func (p *planner) checkDefaults() {
	p.merged = map[[2]string]*Defaults{}
	for i := range p.in.Defaults {
		p.report(p.defaultsRef(i), providerflags.Plan{}, p.registries.In("").CheckDefaults(p.in.Defaults[i].Spec)...)
		p.defaultsByAge = append(p.defaultsByAge, i)
	}
	slices.SortStableFunc(p.defaultsByAge, func(i, j int) int {
		return providerflags.CompareAge(&p.in.Defaults[i].ObjectMeta, &p.in.Defaults[j].ObjectMeta)
	})
	// Two that disagree are reported even if the provider is not in sight, since it may come later.
	if len(p.in.Defaults) > 1 {
		for _, provider := range p.in.Registry.Providers() {
			p.defaultsFor(provider, "")
		}
	}
}

// defaultsFor merges the DefaultTunings that select a provider. It returns nil
// when they hold nothing for it.
func (p *planner) defaultsFor(provider, label string) *Defaults {
	key := [2]string{provider, label}
	if merged, ok := p.merged[key]; ok {
		return merged
	}
	m := merger{planner: p, Defaults: Defaults{Sources: map[string]Ref{}}}
	for _, m.source = range p.defaultsByAge {
		if t := &p.in.Defaults[m.source]; Selects(t, provider, label) {
			m.merge(t.Spec.DefaultSettings)
		}
	}
	p.merged[key] = nil
	if len(m.Sources) > 0 {
		p.merged[key] = &m.Defaults
	}
	return p.merged[key]
}

// merger adds DefaultTunings to a provider's defaults, the oldest first.
type merger struct {
	*planner
	Defaults

	// source is the index of the one that is being added.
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
		if on := from.FeatureGates[gate]; m.claim(providerflags.Field("spec.featureGates", gate), to.FeatureGates[gate] == on) {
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
// set a field. If an older one has another value, it reports a conflict.
func (m *merger) claim(field string, agrees bool) bool {
	older, taken := m.Sources[field]
	switch {
	case !taken:
		m.Sources[field] = m.defaultsRef(m.source)
	case agrees:
	case m.in.Policy.Purpose == Cluster:
		m.report(m.defaultsRef(m.source), providerflags.Plan{}, finding(providerflags.Warning, providerflags.CodeConflict, field, fmt.Sprintf(
			"the older %s gives some of the same providers another value, and wins; keep one, or narrow spec.providers", older)))
	default:
		// Files do not say which of the two a cluster will get first.
		m.report(m.defaultsRef(m.source), providerflags.Plan{}, finding(providerflags.Error, providerflags.CodeConflict, field, fmt.Sprintf(
			"the %s gives some of the same providers another value; keep one, or narrow spec.providers", older)))
	}
	return !taken
}

// addDefaults gives a target's request the defaults that fill in its arguments.
// d is its Deployment and r its operator resource; either may be nil.
func (p *planner) addDefaults(target *Target, d *deployment, r *resource) {
	req := &target.Request
	switch {
	case d != nil && d.Stored != nil && d.Workload.Label == "": // The webhook does not see it.
	case d != nil && (d.HoldDefaults || len(p.in.Defaults) == 0 && p.in.Policy.Purpose != Cluster):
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
		req.Explicit = Explicit(target.Registry, r.Resource.Resource, nil)
	case d != nil:
		req.Explicit = d.Explicit
	}
}

// Explicit names the flags and gates that a resource sets. Those are a person's
// choice even at the shipped value, so defaults leave them alone.
//
// The resource may be newer than its Deployment. So when installed is not nil, only
// the settings among those arguments count, and the others keep their defaults for now.
func Explicit(registry *providerflags.Registry, r *operator.Resource, installed []string) []string {
	own := r.Fill(new(planner).placeholderRequest(registry, r), operator.DefaultOthers)
	have := withGateEntries(installed)
	var names []string
	for _, setting := range withGateEntries(own.Manager.Workload.Containers[own.Manager.Container].Args) {
		name, _, _ := strings.Cut(setting, "=")
		switch {
		case installed != nil && !slices.Contains(have, setting) && !strings.Contains(setting, "${"):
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
	for _, f := range about(providerflags.SubjectDefaults, target.Plan.Findings) {
		p.report(target.Defaults.Sources[f.Field], target.Plan, f)
	}
}

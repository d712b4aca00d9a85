// Package audit reads a live cluster and says how each Cluster API provider
// runs there. It only gets and lists, and needs nothing of ours installed.
package audit

import (
	"slices"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/providerflags"
)

// Report is the outcome of an audit.
type Report struct {
	// Providers are sorted by namespace and Deployment.
	Providers []Provider `json:"providers"`
	// Tunings are the ProviderTunings that govern no Deployment, and the
	// DefaultTunings that have an error or a warning.
	Tunings []Tuning `json:"tunings,omitempty"`
	// Gaps say what could not be read, and what the report therefore lacks.
	Gaps []string `json:"gaps,omitempty"`
}

// Provider is one Deployment that runs a provider's manager.
type Provider struct {
	Namespace  string `json:"namespace"`
	Deployment string `json:"deployment"`
	Container  string `json:"container"`
	Provider   string `json:"provider"`
	// Tuning names the ProviderTuning that governs it, if one does.
	Tuning string `json:"tuning,omitempty"`

	Verdict
	// Settings are the worker counts and the sync period of the Deployment's
	// newest pods. In an open rollout, older pods may have others.
	Settings []Setting        `json:"settings"`
	Rollout  v1alpha1.Rollout `json:"rollout"`
	// Upgrade is the verdict at another release, if one was asked for.
	Upgrade *Verdict `json:"upgrade,omitempty"`
}

// Tuning is a tuning with the findings that belong to no provider.
type Tuning struct {
	Kind      string                 `json:"kind"`
	Namespace string                 `json:"namespace,omitempty"`
	Name      string                 `json:"name"`
	Findings  providerflags.Findings `json:"findings"`
}

// Verdict is what a release makes of a provider's arguments.
type Verdict struct {
	// Version is what the provider is said to be, and Release the registry's
	// entry that it was judged by.
	Version    string                   `json:"version,omitempty"`
	Release    string                   `json:"release,omitempty"`
	Confidence providerflags.Confidence `json:"confidence"`
	Findings   providerflags.Findings   `json:"findings"`
}

// Setting is the value in force for one flag.
type Setting struct {
	Flag    string        `json:"flag"`
	Role    v1alpha1.Role `json:"role"`
	Value   string        `json:"value"`
	Default string        `json:"default"`
	// Given says that the arguments set the flag.
	Given bool `json:"given"`
}

// describe presents a manager's target, all but its rollout and upgrade.
func (c *Cluster) describe(plan *planner.Result, target *planner.Target) Provider {
	provider := Provider{
		Namespace: target.Object.Namespace, Deployment: target.Object.Name, Container: target.Container,
		Provider: target.Plan.Provider, Verdict: c.verdict(plan, target), Settings: []Setting{},
	}
	if target.Tuning >= 0 {
		provider.Tuning = c.Tunings[target.Tuning].Name
	}
	running := target.Request
	running.Manager.Workload = *c.Deployments[target.Object.Index].Stored
	for _, s := range target.Registry.Effective(running) {
		provider.Settings = append(provider.Settings, Setting{s.Flag, s.Role, s.Value, s.Default, s.Source != ""})
	}
	return provider
}

func (c *Cluster) otherTunings(plan *planner.Result) (others []Tuning) {
	for i, t := range c.Tunings {
		if _, refused := plan.Refusals[i]; refused {
			others = append(others, Tuning{v1alpha1.ProviderTuningKind, t.Namespace, t.Name, plan.On(providerflags.SubjectTuning, i)})
		}
	}
	for i, t := range c.Defaults {
		// Its own status lists what each provider skips.
		findings := slices.DeleteFunc(plan.On(providerflags.SubjectDefaults, i), func(f providerflags.Finding) bool { return f.Severity == providerflags.Note })
		if len(findings) > 0 {
			others = append(others, Tuning{v1alpha1.DefaultTuningKind, "", t.Name, findings})
		}
	}
	return others
}

func (c *Cluster) verdict(plan *planner.Result, target *planner.Target) Verdict {
	findings := append(providerflags.Findings{}, plan.About(target)...)
	if owner, ok := c.owners[target.Object.Index]; ok {
		findings = append(findings, plan.On(providerflags.SubjectResource, owner)...)
	}
	return Verdict{Version: target.Plan.Version, Release: target.Plan.Release, Confidence: target.Plan.Confidence, Findings: findings}
}

// Has reports whether there is a finding of that severity, now or after the
// upgrade. A stuck rollout counts as an error, and a gap as a warning.
func (r *Report) Has(severity providerflags.Severity) bool {
	is := func(f providerflags.Finding) bool { return f.Severity == severity }
	inTunings := slices.ContainsFunc(r.Tunings, func(t Tuning) bool { return slices.ContainsFunc(t.Findings, is) })
	return inTunings || severity == providerflags.Warning && len(r.Gaps) > 0 || slices.ContainsFunc(r.Providers, func(p Provider) bool {
		stuck := severity == providerflags.Error && p.Rollout.State == v1alpha1.RolloutFailed
		return stuck || slices.ContainsFunc(p.Findings, is) || p.Upgrade != nil && slices.ContainsFunc(p.Upgrade.Findings, is)
	})
}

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
	// IdleTunings are the ProviderTunings that govern no Deployment.
	IdleTunings []IdleTuning `json:"idleTunings,omitempty"`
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

// IdleTuning is a ProviderTuning that governs no Deployment, with the reason among its findings.
type IdleTuning struct {
	Namespace string                 `json:"namespace"`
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

func idleTunings(plan *planner.Result) (idle []IdleTuning) {
	for i := range plan.Targets {
		if t := &plan.Targets[i]; t.Object.Subject == providerflags.SubjectTuning {
			idle = append(idle, IdleTuning{t.Object.Namespace, t.Object.Name, plan.About(t)})
		}
	}
	return idle
}

func (c *Cluster) verdict(plan *planner.Result, target *planner.Target) Verdict {
	findings := append(providerflags.Findings{}, plan.About(target)...)
	if owner, ok := c.owners[target.Object.Index]; ok {
		for _, f := range plan.Findings {
			if f.Object.Is(providerflags.SubjectResource, owner) {
				findings = append(findings, f.Finding)
			}
		}
	}
	return Verdict{Version: target.Plan.Version, Release: target.Plan.Release, Confidence: target.Plan.Confidence, Findings: findings}
}

// Has reports whether there is a finding of that severity, now or after the
// upgrade. A stuck rollout counts as an error, and a gap as a warning.
func (r *Report) Has(severity providerflags.Severity) bool {
	is := func(f providerflags.Finding) bool { return f.Severity == severity }
	idle := slices.ContainsFunc(r.IdleTunings, func(t IdleTuning) bool { return slices.ContainsFunc(t.Findings, is) })
	return idle || severity == providerflags.Warning && len(r.Gaps) > 0 || slices.ContainsFunc(r.Providers, func(p Provider) bool {
		stuck := severity == providerflags.Error && p.Rollout.State == v1alpha1.RolloutFailed
		return stuck || slices.ContainsFunc(p.Findings, is) || p.Upgrade != nil && slices.ContainsFunc(p.Upgrade.Findings, is)
	})
}

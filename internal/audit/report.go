// Package audit reads a live cluster and says how each Cluster API provider
// runs there. It only gets and lists, and does not need capiflags to be installed.
package audit

import (
	"slices"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/workload"
)

// Report is the outcome of an audit.
type Report struct {
	// Providers are sorted by namespace and Deployment.
	Providers []Provider `json:"providers"`
	// Tunings are the ProviderTunings that apply to no Deployment, and the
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
	// Tuning names the ProviderTuning that applies to the Deployment, if any.
	Tuning string `json:"tuning,omitempty"`

	Verdict
	// Settings are the worker counts and the sync period of the Deployment's
	// newest pods. During a rollout, older pods may have other values.
	Settings []Setting        `json:"settings"`
	Rollout  v1alpha1.Rollout `json:"rollout"`
	// Upgrade is the verdict at the release that --to names, if any.
	Upgrade *Verdict `json:"upgrade,omitempty"`

	target *planner.Target
}

// Tuning is a tuning with the findings that belong to no provider.
type Tuning struct {
	Kind      string             `json:"kind"`
	Namespace string             `json:"namespace,omitempty"`
	Name      string             `json:"name"`
	Findings  translate.Findings `json:"findings"`
}

// Verdict is the result of checking a provider's arguments against a release.
type Verdict struct {
	// Version is the provider's version, and Release is the registry's entry
	// that the arguments were checked against.
	Version    string               `json:"version,omitempty"`
	Release    string               `json:"release,omitempty"`
	Confidence translate.Confidence `json:"confidence"`
	Findings   translate.Findings   `json:"findings"`
}

// Setting is the effective value of one flag.
type Setting struct {
	Flag    string        `json:"flag"`
	Role    v1alpha1.Role `json:"role"`
	Value   string        `json:"value"`
	Default string        `json:"default"`
	// Given says that the arguments set the flag.
	Given bool `json:"given"`
}

// describe presents a provider as far as its Deployment and the plan show it.
func (c *Cluster) describe(plan *planner.Result, target *planner.Target) Provider {
	provider := Provider{
		Namespace: target.Object.Namespace, Deployment: target.Object.Name, Container: target.Container,
		Provider: target.Plan.Provider, Verdict: c.verdict(plan, target), Settings: []Setting{},
		Rollout: v1alpha1.Rollout{State: v1alpha1.RolloutProgressing}, target: target,
	}
	if d := &c.Objects[target.Object.Index]; workload.Observed(d) {
		provider.Rollout = workload.RolloutOf(d)
	}
	if target.Tuning >= 0 {
		provider.Tuning = c.Tunings[target.Tuning].Name
	}
	if owner, ok := c.owners[target.Object.Index]; ok {
		provider.Findings = append(provider.Findings, c.statuses[owner].findings()...)
	}
	if i := target.Object.Index; c.Deployments[i].Recorded {
		provider.Findings = append(provider.Findings, checkDiff(&c.Objects[i], c.applications)...)
	}
	running := target.Request
	running.Manager.Workload = *c.Deployments[target.Object.Index].Stored
	shown := []v1alpha1.Role{v1alpha1.RoleReconciler, v1alpha1.RoleClusterCache, v1alpha1.RoleSyncPeriod}
	for _, s := range target.Registry.Values(running) {
		if slices.Contains(shown, s.Role) {
			provider.Settings = append(provider.Settings, Setting{s.Flag, s.Role, s.Value, s.Default, s.Source != ""})
		}
	}
	return provider
}

func (c *Cluster) otherTunings(plan *planner.Result) (others []Tuning) {
	for i, t := range c.Tunings {
		if _, refused := plan.Refusals[i]; refused {
			findings := plan.On(translate.SubjectTuning, i)
			others = append(others, Tuning{v1alpha1.ProviderTuningKind, t.Namespace, t.Name, findings})
		}
	}
	for i, t := range c.Defaults {
		// Notes are left out, because the DefaultTuning's status already lists what each provider skips.
		findings := slices.DeleteFunc(plan.On(translate.SubjectDefaults, i), func(f translate.Finding) bool {
			return f.Severity == translate.Note
		})
		if len(findings) > 0 {
			others = append(others, Tuning{v1alpha1.DefaultTuningKind, "", t.Name, findings})
		}
	}
	return others
}

func (c *Cluster) verdict(plan *planner.Result, target *planner.Target) Verdict {
	findings := append(translate.Findings{}, plan.About(target)...)
	if owner, ok := c.owners[target.Object.Index]; ok {
		// An argument that comes from the resource is reported there, where the user can edit it.
		onOwner := plan.On(translate.SubjectResource, owner)
		findings = append(slices.DeleteFunc(findings, func(f translate.Finding) bool {
			return f.InArgs && slices.ContainsFunc(onOwner, func(o translate.Finding) bool { return repeats(f, o) })
		}), onOwner...)
	}
	p := target.Plan
	return Verdict{Version: p.Version, Release: p.Release, Confidence: p.Confidence, Findings: findings}
}

// repeats reports whether two findings say the same of different objects.
func repeats(a, b translate.Finding) bool {
	return a.Code == b.Code && a.Severity == b.Severity &&
		(a.Message == b.Message || planner.NeedsTranslation(a) && a.Flag != "" && a.Flag == b.Flag)
}

// Has reports whether there is a finding of that severity, now or after the
// upgrade. A stuck rollout counts as an error, and a gap as a warning.
func (r *Report) Has(severity translate.Severity) bool {
	has := func(findings translate.Findings) bool {
		return slices.ContainsFunc(findings, func(f translate.Finding) bool { return f.Severity == severity })
	}
	for _, p := range r.Providers {
		stuck := severity == translate.Error && p.Rollout.State == v1alpha1.RolloutFailed
		if stuck || has(p.Findings) || p.Upgrade != nil && has(p.Upgrade.Findings) {
			return true
		}
	}
	incomplete := severity == translate.Warning && len(r.Gaps) > 0
	return incomplete || slices.ContainsFunc(r.Tunings, func(t Tuning) bool { return has(t.Findings) })
}

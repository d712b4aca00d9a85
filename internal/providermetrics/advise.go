// Package providermetrics reads a provider's own metrics to say whether its
// worker counts took effect, what holds it back, and what to change.
//
// It is pure: [Advise] takes two samples and a planned provider, and returns a
// verdict with its evidence. Package scrape gets the samples.
package providermetrics

import (
	"slices"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/translate"
)

// Verdict is what holds a provider back.
type Verdict string

// The verdicts.
const (
	Healthy           Verdict = "healthy"
	TooFewWorkers     Verdict = "too-few-workers"
	Throttled         Verdict = "throttled"
	ResyncLoad        Verdict = "resync-load"
	FailingReconciles Verdict = "failing-reconciles"
	CPULimit          Verdict = "cpu-limit"
	Starting          Verdict = "starting"
	CannotTell        Verdict = "cannot-tell"
)

// Advice is the verdict on one provider, with its evidence.
type Advice struct {
	Provider   string  `json:"provider"`
	Version    string  `json:"version,omitempty"`
	Namespace  string  `json:"namespace,omitempty"`
	Deployment string  `json:"deployment"`
	Source     string  `json:"source"`
	Seconds    float64 `json:"seconds"`

	Verdict Verdict `json:"verdict"`
	// Diagnosis is one sentence with the reason for the verdict.
	Diagnosis string   `json:"diagnosis"`
	Changes   []Change `json:"changes"`
	// Notes say what to do where no flag helps, and what limits the advice.
	Notes []string `json:"notes,omitempty"`

	// The evidence is empty when the samples cannot be compared.
	Controllers  []Controller  `json:"controllers"`
	WorkerCounts []WorkerCount `json:"workerCounts"`
	Requests     Requests      `json:"requests,omitzero"`
	CPU          CPU           `json:"cpu,omitzero"`
	// FromArguments holds the QPS, the burst and the sync period by flag. No metric shows them.
	FromArguments map[string]string `json:"fromArguments,omitempty"`

	// Tuning is the provider's tuning with the changes. It is nil if there is no tuning and no change.
	Tuning *v1alpha1.ProviderTuning `json:"-"`
}

// CPU is the process's use of CPU and its container's limit, in cores.
type CPU struct {
	Used  float64 `json:"used"`
	Limit float64 `json:"limit,omitempty"`
}

// Change is a new value for a flag, which is named without dashes.
type Change struct {
	Flag   string `json:"flag"`
	From   string `json:"from"`
	To     string `json:"to"`
	Reason string `json:"reason"`
}

// Advise diagnoses a provider from two samples of its metrics.
func Advise(p Provider, w Window) Advice {
	t := p.Target
	a := &advisor{provider: &p, planned: plannedFlags(t), running: p.runningFlags()}
	a.Advice = Advice{
		Provider: t.Plan.Provider, Version: t.Plan.Version, Namespace: t.Object.Namespace, Deployment: t.Object.Name,
		Source: w.Source, Seconds: w.Interval.Seconds(), Tuning: p.existingTuning(),
		Changes: []Change{}, Controllers: []Controller{}, WorkerCounts: []WorkerCount{},
	}
	if reason := w.whyUnusable(); reason != "" {
		a.Verdict, a.Diagnosis = CannotTell, reason
		return a.Advice
	}

	a.Controllers, a.Requests = w.controllers(), w.requests()
	a.CPU = CPU{Used: (w.After.cpuSeconds - w.Before.cpuSeconds) / a.Seconds, Limit: p.CPULimit}
	if release, confidence := t.Registry.Resolve(t.Request); confidence != translate.Unknown {
		// Prometheus drops empty labels, so a queue without priorities proves nothing about the version.
		a.oldClient = release.RateLimited() && !w.After.priorities
		assignFlags(release, a.running, a.Controllers)
		a.WorkerCounts = prove(a.planned, a.Controllers, confidence)
	} else {
		a.note("The release is unknown, and so are its flags; describe it with `capiflags learn`.")
	}
	a.FromArguments = map[string]string{}
	for _, role := range []v1alpha1.Role{v1alpha1.RoleKubeAPIQPS, v1alpha1.RoleKubeAPIBurst, v1alpha1.RoleSyncPeriod} {
		if s := a.running.withRole(role); s.Value != "" {
			a.FromArguments[s.Flag] = s.Value
		}
	}
	a.diagnose()
	if len(a.Changes) > 0 && a.Tuning.Spec.Paused {
		a.note("The tuning is paused, so the change waits until spec.paused is false.")
	}
	return a.Advice
}

// TookEffect reports whether no worker count is known to differ from the count that runs.
func (a *Advice) TookEffect() bool {
	return !slices.ContainsFunc(a.WorkerCounts, func(c WorkerCount) bool { return c.Effect == NotInEffect })
}

// advisor holds the state of one call to [Advise].
type advisor struct {
	Advice

	provider         *Provider
	planned, running flags
	// oldClient says that controller-runtime is older than v0.21.
	oldClient bool
}

func (w *Window) whyUnusable() string {
	switch {
	case w.Unusable != "":
		return w.Unusable
	case w.Interval <= 0:
		return "no time passed between the samples; measure again"
	case w.After.startTime < w.Before.startTime:
		return "the second sample is of an older process than the first; take both from one pod, in order"
	case !w.Before.SameProcess(w.After):
		return "the process restarted between the samples; measure again while it does not restart"
	case !w.Before.Leads() && !w.After.Leads():
		return "this process is a standby and runs no controller; measure the leader"
	case !w.Before.Leads() || !w.After.Leads():
		return "this process was the leader in only one of the samples; measure the leader again"
	}
	return ""
}

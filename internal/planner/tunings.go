package planner

import (
	"fmt"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/translate"
)

// Pairing says which manager one Deployment runs, and which tuning governs that manager.
type Pairing struct {
	// Registry has the flag sets of the Deployment's namespace.
	Registry *translate.Registry
	// Manager is nil when the Deployment runs no provider's manager.
	Manager *translate.Manager
	// Tuning is an index into the input, or -1.
	Tuning int
}

// Pair does only the pairing of [Plan], for the first Deployment of the input.
func Pair(in Input) Pairing {
	p, namespace := newPlanner(in), in.Deployments[0].Namespace
	p.pairTunings(namespace, p.deployments[namespace])
	d := p.deployments[namespace][0]
	pairing := Pairing{Registry: p.registries.In(namespace), Manager: d.manager, Tuning: -1}
	if d.tuning != nil {
		pairing.Tuning = d.tuning.ref.Index
	}
	return pairing
}

// pairTunings finds the managers among a namespace's Deployments, and gives each its tuning.
func (p *planner) pairTunings(namespace string, deployments []*deployment) {
	registry := p.registries.In(namespace)
	tunings := p.tunings.candidates(namespace, deployments, registry.Providers, func(t *tuning) bool {
		if t.Namespace != "" {
			return len(t.governs) > 0
		}
		// A tuning with no namespace that fits two Deployments, or that lost to a
		// rival, is an error whatever the other namespaces hold.
		return len(t.governs) > 1 ||
			t.refusal != nil && t.refusal.Code == translate.CodeConflict && len(p.tunings.byNamespace) == 0
	})
	workloads := make([]translate.Workload, len(deployments))
	for i, d := range deployments {
		workloads[i] = d.Workload
	}
	objects := make([]v1alpha1.ProviderTuning, len(tunings))
	for i, t := range tunings {
		objects[i] = *t.ProviderTuning
	}

	assignment := Assign(registry, workloads, objects)
	for i, refusal := range assignment.Refusals {
		if t := tunings[i]; t.refusal == nil || t.refusal.Code == translate.CodeNoDeployment {
			t.refusal = &refusal
		}
	}
	for _, assigned := range assignment.Managers {
		d := deployments[assigned.Index]
		d.manager, p.managers[assigned.Provider] = &assigned.Manager, d
		if assigned.Tuning < 0 {
			continue
		}
		t := tunings[assigned.Tuning]
		if p.inOwnNamespace(t) {
			continue
		}
		if d.Stored != nil && d.Workload.Label == "" {
			t.refusal = new(findingf(translate.Error, translate.CodeNoDeployment, "spec.provider",
				"the webhook does not see the %s; give it the label %s", d.ref, translate.ProviderLabel))
			continue
		}
		d.tuning, d.ambiguity, t.governs = t, assigned.Ambiguity, append(t.governs, d)
	}
}

func (p *planner) inOwnNamespace(t *tuning) bool {
	return t.Namespace != "" && t.Namespace == p.in.Policy.OwnNamespace
}

// settingsFor returns the settings that override a Deployment's arguments, or nil.
func (p *planner) settingsFor(d *deployment) *Settings {
	if d.tuning == nil && !p.in.Policy.Live {
		return d.Applied // The tuning may be in the cluster and not in the input.
	}
	if d.tuning == nil {
		return nil
	}
	return SettingsOf(d.tuning.ProviderTuning, d.Applied)
}

// SettingsOf returns the settings that a tuning gives its Deployment. A paused tuning keeps the settings that were
// last applied, if any. recorded holds the settings in the Deployment's record, and may be nil.
func SettingsOf(t *v1alpha1.ProviderTuning, recorded *Settings) *Settings {
	if !t.Spec.Paused {
		return &Settings{t.Name, t.UID, t.Generation, t.Spec}
	}
	// The record is ahead of the status just after a write. A new Deployment has no record, so only the status helps.
	var held *Settings
	if applied := t.Status.Applied; applied != nil {
		held = &Settings{t.Name, t.UID, applied.Generation, applied.Spec}
	}
	if recorded != nil && precededBy(t, recorded) && (held == nil || recorded.Generation > held.Generation) {
		return recorded
	}
	if held == nil && recorded != nil && recorded.Name == t.Name && recorded.UID != t.UID {
		return recorded // The tuning was deleted and created again.
	}
	return held
}

// precededBy reports whether settings are an earlier generation of the tuning.
// A tuning in a file has no UID and no generation, so its name decides.
func precededBy(t *v1alpha1.ProviderTuning, s *Settings) bool {
	if t.UID == "" {
		return s.Name == t.Name
	}
	return s.UID == t.UID && s.Generation < t.Generation
}

// checkPaused checks the spec of a paused tuning, which waits to be applied.
func (p *planner) checkPaused(t *tuning, target *Target) {
	req := target.Request
	if provider, _ := t.Aim(); provider != t.Spec.Provider {
		req = translate.Request{
			Manager: translate.Manager{Provider: t.Spec.Provider}, Alone: true, Options: req.Options,
		}
	}
	req.Tuning = &t.Spec
	plan := p.translate(target.Registry, req)
	p.report(t.ref, plan, about(translate.SubjectTuning, plan.Findings)...)
	p.report(t.ref, plan, finding(translate.Warning, translate.CodePaused, "spec.paused",
		"the tuning is paused, so the Deployment keeps the arguments that it has; set paused to false to apply it"))

	if target.Plan.Confidence != translate.Unknown || plan.Confidence == translate.Unknown {
		return
	}
	for i, f := range target.Plan.Findings {
		if f.Code == translate.CodeUnknownRelease {
			target.Plan.Findings[i].Message = "the image's tag is no version, and that of the paused tuning waits; " +
				"set paused to false to use it"
		}
	}
}

// explainRefusal reports why a tuning governs no Deployment, unless the Deployment may be outside the input. rival is
// an earlier tuning with the same target, or nil.
func (p *planner) explainRefusal(t, rival *tuning) {
	if p.inOwnNamespace(t) {
		t.refusal = new(finding(translate.Error, translate.CodeNoDeployment, "metadata.namespace",
			"capiflags does not act in its own namespace; put the tuning in the provider's namespace"))
	} else if t.refusal == nil {
		assignment := Assign(p.registries.In(t.Namespace), nil, []v1alpha1.ProviderTuning{*t.ProviderTuning})
		t.refusal = new(assignment.Refusals[0])
	}
	refusal, manager := *t.refusal, p.managers[t.Spec.Provider]
	p.result.Refusals[t.ref.Index] = refusal
	policy := p.in.Policy
	elsewhere := manager != nil && t.Namespace != "" && manager.Namespace != "" && manager.Namespace != t.Namespace
	switch {
	case policy.Live:
		if t.Status.Deployment != "" && !t.Spec.Paused {
			refusal.Message += " (the Deployment " + t.Status.Deployment + " loses these settings)"
		}
	case refusal.Code != translate.CodeNoDeployment || refusal.Field == "spec.target.container" ||
		manager != nil && !elsewhere:
		// The provider is in the input, so the refusal stands as it is.
	case elsewhere:
		refusal.Field = "metadata.namespace"
		refusal.Message = fmt.Sprintf("a tuning acts in its own namespace, and the manager is the %s; move it there",
			manager.ref)
		if !policy.RequireDeployments {
			refusal.Severity = translate.Warning
		}
	case policy.RequireDeployments:
		if len(p.in.Deployments) == 0 && t.Spec.Provider != "" {
			refusal.Message = "the input has no Deployment to apply this to; " +
				"pass the provider's components too, or use `capiflags check`"
		}
	case rival != nil:
		refusal = findingf(translate.Error, translate.CodeConflict, "spec.provider",
			"the %s tunes the same provider, and only the older one counts; merge the two", rival.ref)
	default:
		return // The Deployment may be outside the input, so the tuning is checked without it.
	}
	// A tuning may wait for a provider that is not installed, unless it misspells the name of a running provider.
	required := p.in.Policy.RequireApplied && !t.Spec.Paused &&
		(refusal.Code != translate.CodeNoDeployment || manager != nil || refusal.Typo)
	if policy.Live && !required || t.Spec.Paused && refusal.Code == translate.CodeNoDeployment {
		refusal.Severity = translate.Warning
	}
	p.reportOnTuning(t, refusal)
}

package planner

import (
	"fmt"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/providerflags"
)

// Pairing is what one Deployment runs, and which tuning governs it.
type Pairing struct {
	// Registry has the flag sets of the Deployment's namespace.
	Registry *providerflags.Registry
	// Manager is nil when the Deployment runs no provider's manager.
	Manager *providerflags.Manager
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
		return len(t.governs) > 1 || t.refusal != nil && t.refusal.Code == providerflags.CodeConflict && len(p.tunings.byNamespace) == 0
	})
	workloads := make([]providerflags.Workload, len(deployments))
	for i, d := range deployments {
		workloads[i] = d.Workload
	}
	objects := make([]v1alpha1.ProviderTuning, len(tunings))
	for i, t := range tunings {
		objects[i] = *t.ProviderTuning
	}

	assignment := registry.Assign(workloads, objects)
	for i, refusal := range assignment.Refusals {
		if t := tunings[i]; t.refusal == nil || t.refusal.Code == providerflags.CodeNoDeployment {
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
			t.refusal = new(finding(providerflags.Error, providerflags.CodeNoDeployment, "spec.provider", fmt.Sprintf(
				"the webhook does not see the %s; give it the label %s", d.ref, providerflags.ProviderLabel)))
			continue
		}
		d.tuning, d.ambiguity, t.governs = t, assigned.Ambiguity, append(t.governs, d)
	}
}

func (p *planner) inOwnNamespace(t *tuning) bool {
	return t.Namespace != "" && t.Namespace == p.in.Policy.OwnNamespace
}

// settingsFor returns what to lay over a Deployment's arguments, if anything.
func (p *planner) settingsFor(d *deployment) *Settings {
	t := d.tuning
	switch {
	case t == nil && p.in.Policy.Purpose == Cluster:
		return nil
	case t == nil:
		return d.Applied // The tuning may be in the cluster and not in the input.
	case !t.Spec.Paused:
		return &Settings{t.Name, t.UID, t.Generation, t.Spec}
	}
	// The record is ahead of the status just after a write, and the status is
	// all there is on a new Deployment.
	var held *Settings
	if applied := t.Status.Applied; applied != nil {
		held = &Settings{t.Name, t.UID, applied.Generation, applied.Spec}
	}
	if d.Applied != nil && t.precededBy(d.Applied) && (held == nil || d.Applied.Generation > held.Generation) {
		return d.Applied
	}
	if held == nil && d.Applied != nil && d.Applied.Name == t.Name && d.Applied.UID != t.UID {
		return d.Applied // The tuning was deleted and created again.
	}
	return held
}

// precededBy reports whether settings are an earlier generation of the tuning.
// A tuning in a file has no UID and no generation, so its name decides.
func (t *tuning) precededBy(s *Settings) bool {
	if t.UID == "" {
		return s.Name == t.Name
	}
	return s.UID == t.UID && s.Generation < t.Generation
}

// judgePaused checks the spec of a paused tuning, which waits to be applied.
func (p *planner) judgePaused(t *tuning, target *Target) {
	req := target.Request
	if provider, _ := t.Aim(); provider != t.Spec.Provider {
		req = p.requestAlone(t.Spec.Provider)
	}
	req.Tuning = &t.Spec
	plan := p.translate(target.Registry, req)
	p.report(t.ref, plan, about(providerflags.SubjectTuning, plan.Findings)...)
	p.report(t.ref, plan, finding(providerflags.Warning, providerflags.CodePaused, "spec.paused",
		"the tuning is paused, so the Deployment keeps the arguments that it has; set paused to false to apply it"))

	if target.Plan.Confidence != providerflags.Unknown || plan.Confidence == providerflags.Unknown {
		return
	}
	for i, f := range target.Plan.Findings {
		if f.Code == providerflags.CodeUnknownRelease {
			target.Plan.Findings[i].Message = "the image's tag is no version, and that of the paused tuning waits; set paused to false to use it"
		}
	}
}

// explainRefusal reports why a tuning governs no Deployment, where that
// matters. rival is an earlier tuning that asks for the same, if any.
func (p *planner) explainRefusal(t, rival *tuning) {
	if p.inOwnNamespace(t) {
		t.refusal = new(finding(providerflags.Error, providerflags.CodeNoDeployment, "metadata.namespace",
			"capiflags does not act in its own namespace; put the tuning in the provider's namespace"))
	} else if t.refusal == nil {
		t.refusal = new(p.registries.In(t.Namespace).Assign(nil, []v1alpha1.ProviderTuning{*t.ProviderTuning}).Refusals[0])
	}
	refusal, manager := *t.refusal, p.managers[t.Spec.Provider]
	p.result.Refusals[t.ref.Index] = refusal
	purpose := p.in.Policy.Purpose
	elsewhere := manager != nil && t.Namespace != "" && manager.Namespace != "" && manager.Namespace != t.Namespace
	switch {
	case purpose == Cluster:
		if t.Status.Deployment != "" && !t.Spec.Paused {
			refusal.Message += " (the Deployment " + t.Status.Deployment + " loses these settings)"
		}
	case refusal.Code != providerflags.CodeNoDeployment || refusal.Field == "spec.target.container" || manager != nil && !elsewhere:
		// The provider is in the input, so the refusal stands as it is.
	case elsewhere:
		refusal.Field, refusal.Message = "metadata.namespace", fmt.Sprintf("a tuning acts in its own namespace, and the manager is the %s; move it there", manager.ref)
		if purpose == Check {
			refusal.Severity = providerflags.Warning
		}
	case purpose == Render:
		if len(p.in.Deployments) == 0 && t.Spec.Provider != "" {
			refusal.Message = "the input has no Deployment to apply this to; pass the provider's components too, or use `capiflags check`"
		}
	case rival != nil:
		refusal = finding(providerflags.Error, providerflags.CodeConflict, "spec.provider", fmt.Sprintf(
			"the %s tunes the same provider, and only the older one counts; merge the two", rival.ref))
	default:
		return // Its Deployment is only out of sight, so the tuning is judged alone.
	}
	// A tuning whose provider runs nowhere only waits for it, unless it misspells one that runs.
	required := p.in.Policy.RequireApplied && !t.Spec.Paused && (refusal.Code != providerflags.CodeNoDeployment || manager != nil || refusal.Typo)
	if purpose == Cluster && !required || t.Spec.Paused && refusal.Code == providerflags.CodeNoDeployment {
		refusal.Severity = providerflags.Warning
	}
	p.report(t.ref, providerflags.Plan{Provider: t.Spec.Provider}, refusal)
}

package planner

import (
	"cmp"
	"slices"

	"github.com/capiflags/capiflags/providerflags"
)

// planDeployment plans a Deployment that belongs to a provider.
func (p *planner) planDeployment(d *deployment) {
	if d.manager == nil && d.resource == nil && d.Workload.Label == "" {
		return
	}
	planned := d.workload
	if d.manager != nil {
		planned.Containers = slices.Clone(planned.Containers)
		planned.Containers[d.manager.Container] = p.planManager(d)
	}
	p.result.Workloads[d.ref.Index] = planned
}

// planManager returns the manager's container as it should be stored.
func (p *planner) planManager(d *deployment) providerflags.Container {
	container := d.workload.Containers[d.manager.Container]
	target := Target{
		Object: d.ref, Tuning: -1, Resource: -1, Container: container.Name,
		Settings: p.settingsFor(d), Ambiguity: d.ambiguity, Registry: p.registries.In(d.Namespace),
	}
	req := providerflags.Request{Manager: *d.manager, Version: d.FallbackVersion, Source: d.source, Origins: d.customized.Origins, Options: p.in.Policy.Options}
	req.Manager.Workload = d.workload
	if d.resource != nil {
		target.Resource, req.Version = d.resource.ref.Index, cmp.Or(req.Version, d.resource.PinnedVersion())
	}
	if target.Settings != nil {
		req.Tuning = &target.Settings.Spec
	}
	target.Request = req
	p.addDefaults(&target, d, cmp.Or(d.resource, d.installer))
	p.judgeWaiting(d, &target)
	if req = target.Request; d.resource == nil {
		target.Plan = p.translate(target.Registry, req)
	} else {
		p.translateWithResource(d.resource.Resource.Resource, &target)
		p.attributeForcedFlag(d.customized.Forced, &target.Plan)
		target.Plan.Args = p.unfilledArguments(req, &target)
	}
	if d.tuning != nil {
		target.Tuning = d.tuning.ref.Index
		p.judgeTuning(d.tuning, &target)
	}
	p.reportPlan(d, &target)
	p.reportSkips(&target)
	p.result.Targets = append(p.result.Targets, target)

	container.Command, container.Args = target.Plan.Command, target.Plan.Args
	// Another spelling or order of the same arguments must not restart the pod.
	if d.resource != nil || d.Stored != nil {
		req.Manager.Workload = *cmp.Or(d.Stored, &d.Workload)
		if written := req.Manager.Workload.Containers[d.manager.Container]; written.Image == container.Image && target.Registry.Equivalent(req, container) {
			p.judgeApplied(d, &target, true)
			return written
		}
	}
	if d.Stored != nil && p.in.Policy.Purpose == Cluster {
		p.judgeApplied(d, &target, false)
		p.judgeStored(d, &target)
	}
	return container
}

// judgeTuning reports what keeps a tuning from taking effect on its Deployment.
func (p *planner) judgeTuning(t *tuning, target *Target) {
	if target.Ambiguity != nil {
		warning := *target.Ambiguity
		warning.Severity = providerflags.Warning
		p.report(t.ref, target.Plan, warning)
	}
	switch {
	case t.Spec.Paused:
		p.judgePaused(t, target)
	case p.in.Policy.Purpose == Render && target.Plan.Confidence == providerflags.Unknown:
		p.report(t.ref, target.Plan, finding(providerflags.Error, providerflags.CodeUnknownRelease, "spec",
			"cannot be applied, as the release of "+target.Plan.Provider+" is unknown; set spec.version or pass a ProviderFlagSet"))
	}
}

// reportPlan gives each finding of a plan to the object that it is about.
func (p *planner) reportPlan(d *deployment, target *Target) {
	for _, f := range p.findingsIfUntranslated(p.untranslatedSeverity(d, target.Plan), target) {
		switch {
		case f.Subject == providerflags.SubjectDefaults: // reportSkips has those.
		case f.Subject == providerflags.SubjectResource:
			p.report(d.resource.ref, target.Plan, f)
		case f.Subject != providerflags.SubjectTuning:
			p.report(d.ref, target.Plan, f)
		case d.tuning == nil:
			// The settings are the record's, so there is no field to point at.
			f.Subject, f.Field, f.Message = providerflags.SubjectDeployment, "metadata.annotations", "in the recorded tuning, "+f.String()
			p.report(d.ref, target.Plan, f)
		case !d.tuning.Spec.Paused:
			p.report(d.tuning.ref, target.Plan, f)
		}
	}
}

// judgeStored reports what stops the arguments that a cluster holds now, when
// they are not the planned ones, as after an outage of the webhook.
func (p *planner) judgeStored(d *deployment, target *Target) {
	if _, upgrading := p.in.To[target.Plan.Provider]; upgrading || !d.seenByWebhook() {
		return
	}
	running := Target{Registry: target.Registry, Request: target.Request}
	running.Request.Manager.Workload, running.Request.Tuning, running.Request.Version = *d.Stored, nil, target.Plan.Version
	running.Request.Defaults = nil
	running.Plan = running.Registry.Translate(running.Request)
	for _, f := range p.findingsIfUntranslated(crashSeverity(running.Plan), &running) {
		if f.Severity == providerflags.Error {
			p.report(d.ref, target.Plan, f)
		}
	}
}

// translate plans a request at its own release, or at the one that it is to move to.
func (p *planner) translate(registry *providerflags.Registry, req providerflags.Request) providerflags.Plan {
	plan := registry.Translate(req)
	if to, ok := p.in.To[plan.Provider]; ok {
		return registry.Upgrade(req, to)
	}
	return plan
}

// about returns the findings on one subject.
func about(subject providerflags.Subject, findings providerflags.Findings) providerflags.Findings {
	return slices.DeleteFunc(slices.Clone(findings), func(f providerflags.Finding) bool { return f.Subject != subject })
}

package planner

import (
	"cmp"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/capiflags/capiflags/internal/cmdline"
	"github.com/capiflags/capiflags/internal/translate"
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
	} else if !p.in.Policy.Live {
		p.checkBundled(d)
	}
	p.result.Workloads[d.ref.Index] = planned
}

// checkBundled checks a Deployment that runs one provider under the label of another provider, which ships it. The
// Deployment belongs to that other provider's release, so it is never tuned or translated, and has no target.
func (p *planner) checkBundled(d *deployment) {
	registry, w := p.registries.In(d.Namespace), d.workload
	w.Label = registry.Bundled(w.Label, w.Name) // With no label, only the image can identify a provider.
	manager, _, ok := registry.Recognize(w)
	if !ok || manager.Guessed {
		return
	}
	req := translate.Request{Manager: manager, Origins: d.customized.Origins, Options: p.in.Policy.Options}
	target := Target{Registry: registry, Request: req, Plan: Translate(registry, req)}
	for _, f := range target.Plan.Findings {
		if NeedsTranslation(f) {
			f.Severity, f.Message = crashSeverity(target.Plan), fmt.Sprintf(
				"%s %s has no --%s, and a bundled provider's flags are not translated; use its own flags",
				target.Plan.Provider, target.Plan.Release, f.Flag)
		}
		object := d.ref
		if f.Subject == translate.SubjectResource {
			object = d.resource.ref
		}
		p.report(object, target.Plan, p.withOwnSetting(f, &target))
	}
}

// planManager returns the manager's container as it should be stored.
func (p *planner) planManager(d *deployment) translate.Container {
	container := d.workload.Containers[d.manager.Container]
	target := Target{
		Object: d.ref, Tuning: -1, Resource: -1, Container: container.Name,
		Settings: p.settingsFor(d), Ambiguity: d.ambiguity, Registry: p.registries.In(d.Namespace),
	}
	req := translate.Request{
		Manager: *d.manager, Version: d.FallbackVersion, Source: d.source,
		Origins: d.customized.Origins, Options: p.in.Policy.Options,
	}
	req.Manager.Workload = d.workload
	if d.resource != nil {
		target.Resource, req.Version = d.resource.ref.Index, cmp.Or(req.Version, d.resource.PinnedVersion())
	}
	if target.Settings != nil {
		req.Tuning = &target.Settings.Spec
	}
	target.Request = req
	p.addDefaults(&target, d, cmp.Or(d.resource, d.installer))
	p.checkPendingDefaults(d, &target)
	if d.tuning != nil {
		target.Tuning = d.tuning.ref.Index
	}
	if d.resource != nil {
		p.setAsideTunings(d.resource, &target)
	}
	if req = target.Request; d.resource == nil {
		target.Plan = p.translate(target.Registry, req)
	} else {
		p.translateWithResource(d.resource.Resource.Resource, &target)
		p.attributeForcedFlag(d.customized.Forced, &target.Plan)
		target.Plan.Args = p.unfilledArguments(req, &target)
	}
	if d.tuning != nil {
		p.checkTuning(d.tuning, &target)
	}
	p.reportPlan(d, &target)
	p.reportSkips(&target)
	p.result.Targets = append(p.result.Targets, target)

	container.Command, container.Args = target.Plan.Command, target.Plan.Args
	// Another spelling or order of the same arguments must not restart the pod.
	if d.resource != nil || d.Stored != nil {
		req.Manager.Workload = *cmp.Or(d.Stored, &d.Workload)
		written := req.Manager.Workload.Containers[d.manager.Container]
		if written.Image == container.Image && target.Registry.Equivalent(req, container) {
			p.checkApplied(d, &target, true)
			return written
		}
	}
	if d.Stored != nil && p.in.Policy.Live {
		p.checkApplied(d, &target, false)
		p.checkStored(d, &target)
	}
	return container
}

// checkTuning reports what keeps a tuning from taking effect on its Deployment.
func (p *planner) checkTuning(t *tuning, target *Target) {
	if target.Ambiguity != nil {
		warning := *target.Ambiguity
		warning.Severity = translate.Warning
		p.report(t.ref, target.Plan, warning)
	}
	switch {
	case t.Spec.Paused:
		p.checkPaused(t, target)
	case p.in.Policy.RequireDeployments && target.Plan.Confidence == translate.Unknown:
		p.report(t.ref, target.Plan, finding(translate.Error, translate.CodeUnknownRelease, "spec",
			"cannot be applied, as the release of "+target.Plan.Provider+" is unknown; "+
				"set spec.version or pass a ProviderFlagSet"))
	}
}

// reportPlan gives each finding of a plan to the object that it is about.
func (p *planner) reportPlan(d *deployment, target *Target) {
	findings := p.findingsOf(target)
	if p.hasManager && d.Stored != nil && !d.seenByWebhook() {
		findings = p.findingsIfUntranslated(crashSeverity(target.Plan), target)
	}
	for _, f := range findings {
		switch f = p.withOwnSetting(f, target); {
		case f.Subject == translate.SubjectDefaults: // reportSkips reports those.
		case f.Subject == translate.SubjectResource:
			p.report(d.resource.ref, target.Plan, f)
		case f.Subject != translate.SubjectTuning:
			p.report(d.ref, target.Plan, f)
		case d.tuning == nil:
			// The settings are the record's, so there is no field to point at.
			f.Message = "in the recorded tuning, " + f.String()
			f.Subject, f.Field = translate.SubjectDeployment, "metadata.annotations"
			p.report(d.ref, target.Plan, f)
		case !d.tuning.Spec.Paused:
			p.report(d.tuning.ref, target.Plan, f)
		}
	}
}

// withOwnSetting makes the note on an unknown release a warning if the manager has a flag that no release ships. That
// flag is the user's setting, and only a known release can judge it. In a cluster, the pod shows whether it works.
func (p *planner) withOwnSetting(f translate.Finding, target *Target) translate.Finding {
	if f.Code == translate.CodeUnknownRelease && f.Severity == translate.Note && !p.in.Policy.Live &&
		!p.in.Policy.RequireDeployments && hasOwnSetting(target) {
		f.Severity = translate.Warning
	}
	return f
}

// hasOwnSetting reports whether a known provider's manager has a flag or a gate that none of its releases ships.
func hasOwnSetting(t *Target) bool {
	own, hasManifest := settingNames(managerArgs(t.Request)), false
	for _, version := range t.Registry.Versions(t.Plan.Provider) {
		if release, err := t.Registry.Release(t.Plan.Provider, version); err == nil && release.Manifest() != nil {
			hasManifest = true
			for _, c := range release.Manifest().Manager.Workload.Containers {
				own.Delete(settingNames(slices.Concat(c.Command, c.Args)).UnsortedList()...)
			}
		}
	}
	return hasManifest && own.Len() > 0
}

// settingNames returns the flags, with their dashes, and the gates in some arguments.
func settingNames(args []string) sets.Set[string] {
	names := sets.New[string]()
	for _, item := range cmdline.Split(args) {
		switch name := item.Flag(); name {
		case "":
		case cmdline.GatesFlag:
			for _, gate := range cmdline.SplitGates(item.Value()) {
				names.Insert(gate.Name)
			}
		default:
			names.Insert("--" + name)
		}
	}
	return names
}

// checkStored reports errors in the arguments that the cluster stores now. They differ from the plan after an outage of
// the webhook, for example.
func (p *planner) checkStored(d *deployment, target *Target) {
	if _, upgrading := p.in.To[target.Plan.Provider]; upgrading || !d.seenByWebhook() {
		return
	}
	req := target.Request
	req.Manager.Workload, req.Version, req.Tuning, req.Defaults = *d.Stored, target.Plan.Version, nil, nil
	running := Target{Registry: target.Registry, Request: req}
	running.Plan = running.Registry.Translate(running.Request)
	for _, f := range p.findingsIfUntranslated(crashSeverity(running.Plan), &running) {
		if f.Severity == translate.Error {
			p.report(d.ref, target.Plan, f)
		}
	}
}

// about returns the findings on one subject.
func about(subject translate.Subject, findings translate.Findings) translate.Findings {
	return slices.DeleteFunc(slices.Clone(findings), func(f translate.Finding) bool { return f.Subject != subject })
}

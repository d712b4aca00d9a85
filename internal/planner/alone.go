package planner

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/cmdline"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/providerflags"
)

// installation is one provider in one namespace.
type installation struct{ namespace, provider string }

// planAlone judges the resources and tunings whose manifests are not in the
// input. A resource and a tuning for the same installation are judged together.
func (p *planner) planAlone() {
	type claim struct {
		installation
		target v1alpha1.Target
	}
	// claims and waiting hold the first unpaired tuning for each target and each installation.
	claims, waiting := map[claim]*tuning{}, map[installation]*tuning{}
	var alone []*tuning
	for _, t := range p.tunings.all {
		if len(t.governs) > 1 {
			p.report(t.ref, providerflags.Plan{Provider: t.Spec.Provider}, finding(providerflags.Error, providerflags.CodeAmbiguousTarget, "metadata", fmt.Sprintf(
				"has no namespace, and fits both the %s and the %s; set metadata.namespace", t.governs[0].ref, t.governs[1].ref)))
		}
		if len(t.governs) > 0 {
			continue
		}
		c := claim{installation: installation{t.Namespace, t.Spec.Provider}}
		if t.Spec.Target != nil {
			c.target = *t.Spec.Target
		}
		p.explainRefusal(t, claims[c])
		alone = append(alone, t)
		if claims[c] == nil {
			claims[c] = t
		}
		if waiting[c.installation] == nil {
			waiting[c.installation] = t
		}
	}

	type placeholder struct {
		resource *operator.Resource
		request  providerflags.Request
	}
	placeholders := map[installation]placeholder{}
	for _, r := range p.resources.all {
		if r.applied {
			continue
		}
		at := installation{r.Namespace, r.Provider}
		t := waiting[at]
		if r.installed != nil {
			t = r.installed.tuning
		} else if t == nil {
			t = waiting[installation{provider: r.Provider}]
		}
		placeholders[at] = placeholder{r.Resource.Resource, p.planResource(r, t)}
	}
	for _, t := range alone {
		under, ok := placeholders[installation{t.Namespace, t.Spec.Provider}]
		if !ok {
			// A resource that asks for nothing gives the shipped manifest.
			under.resource = &operator.Resource{Provider: t.Spec.Provider, Spec: operator.Spec{Version: t.Spec.Version}}
			under.request = p.placeholderRequest(p.registries.In(t.Namespace), under.resource)
		}
		p.planTuning(t, under.resource, under.request)
	}
}

func (p *planner) requestAlone(provider string) providerflags.Request {
	return providerflags.Request{Manager: providerflags.Manager{Provider: provider}, Alone: true, Options: p.in.Policy.Options}
}

// placeholderRequest returns the request for the manager that a resource would install.
func (p *planner) placeholderRequest(registry *providerflags.Registry, r *operator.Resource) providerflags.Request {
	d := r.Placeholders(registry)[0]
	req := r.Request(registry, d, r.Apply(registry, d))
	req.Options = p.in.Policy.Options
	return req
}

// planResource judges a resource on placeholders for its Deployments, under the
// tuning for the same provider, which may be nil. It returns the manager's
// request, before its variables are filled in.
func (p *planner) planResource(r *resource, t *tuning) (main providerflags.Request) {
	registry := p.registries.In(r.Namespace)
	// What collides, and which containers there are, depends on the release that is to run.
	next := *r.Resource.Resource
	to, upgrading := p.in.To[r.Provider]
	if upgrading {
		next.Spec.Version = to
	}
	for _, d := range next.Placeholders(registry) {
		p.reportOn(r, next.Apply(registry, d).Findings...)
	}
	placeholders := r.Placeholders(registry)
	p.reportOn(r, r.Validate(placeholders)...)
	for i, d := range placeholders {
		if d.Manager < 0 {
			continue
		}
		applied := r.Apply(registry, d)
		target := Target{Object: r.ref, Tuning: -1, Resource: r.ref.Index, Arguments: applied.Arguments, Registry: registry, Request: r.Request(registry, d, applied)}
		target.Request.Options = p.in.Policy.Options
		if i == 0 {
			p.addContext(&target, r, t, applied)
			p.addDefaults(&target, nil, r)
			main = target.Request
		}
		p.translateWithResource(r.Resource.Resource, &target)
		p.attributeForcedFlag(applied.Forced, &target.Plan)
		// The tuning and the installed Deployment have targets of their own.
		findings := p.findingsIfUntranslated(p.in.Policy.StockOperator, &target)
		p.report(r.ref, target.Plan, about(providerflags.SubjectResource, findings)...)
		// The shipped arguments are certain only for the provider's own components at this version.
		if r.installed == nil && !upgrading && r.PinnedVersion() != "" && r.Spec.FetchConfig == (operator.FetchConfig{}) {
			p.reportShipped(r, target.Plan, about(providerflags.SubjectDeployment, findings))
		}
		if r.installed == nil {
			p.reportSkips(&target)
		}
		p.result.Targets = append(p.result.Targets, target)
	}

	switch manager := p.managers[r.Provider]; {
	case r.installed != nil || r.InValues || p.in.Policy.Purpose == Cluster:
	case manager != nil:
		p.reportOn(r, finding(providerflags.Warning, providerflags.CodeNoDeployment, "metadata.namespace", fmt.Sprintf(
			"is not applied to the %s, which is in another namespace; put both in the same one", manager.ref)))
	case p.in.Policy.Purpose == Render && len(main.Origins.Args) > 0:
		p.reportOn(r, finding(providerflags.Warning, providerflags.CodeNoDeployment, "spec",
			"is only checked, as the input has no Deployment for it; pass the provider's components too, or use `capiflags expand`"))
	}
	return main
}

// reportShipped turns the errors in a resource's shipped arguments into one. They
// have no place in the input, and most often an imageUrl of another release causes them.
func (p *planner) reportShipped(r *resource, plan providerflags.Plan, findings providerflags.Findings) {
	findings = slices.DeleteFunc(findings, func(f providerflags.Finding) bool { return f.Severity != providerflags.Error })
	if len(findings) == 0 {
		return
	}
	f := finding(providerflags.Error, findings[0].Code, "spec.version", "in this version's manifest, "+findings[0].Message)
	if strings.TrimPrefix(plan.Version, "v") != strings.TrimPrefix(r.Spec.Version, "v") {
		f.Message = fmt.Sprintf("this version ships arguments that the image's %s refuses; make the two versions agree", plan.Version)
	}
	var causes []string
	for _, cause := range findings {
		causes = append(causes, cause.Message)
	}
	f.Detail = strings.Join(causes, ". ")
	p.report(r.ref, plan, f)
}

// addContext adds to a resource's request the other settings that its manager
// will run with, since a rule may hold or break only with those.
func (p *planner) addContext(target *Target, r *resource, t *tuning, applied operator.Result) {
	d := r.installed
	if d == nil {
		d = &deployment{Deployment: &Deployment{}, tuning: t}
	} else {
		manager := &target.Request.Manager
		manager.Workload.Containers = slices.Clone(manager.Workload.Containers)
		own := &manager.Workload.Containers[manager.Container].Args
		*own = slices.Concat(*own, p.otherArguments(target.Registry, r, applied))
	}
	if t != nil {
		target.Tuning = t.ref.Index
	}
	if target.Settings = p.settingsFor(d); target.Settings != nil {
		target.Request.Tuning = &target.Settings.Spec
	}
}

// otherArguments returns the arguments of a resource's installed manager that
// its previous spec does not explain, and that the applied one does not replace.
func (p *planner) otherArguments(registry *providerflags.Registry, r *resource, applied operator.Result) []string {
	previous := cmp.Or(r.Previous, r.Resource.Resource).ForOperator(p.in.Operator)
	predicted := previous.Fill(p.placeholderRequest(registry, previous), operator.DefaultOthers).Manager
	explained := map[string]bool{}
	for _, arg := range predicted.Workload.Containers[predicted.Container].Args {
		explained[arg] = true
		if list, isGates := strings.CutPrefix(arg, cmdline.GatesPrefix); isGates {
			for _, gate := range cmdline.SplitGates(list) {
				explained[gate.Entry] = true
			}
		}
	}
	var others []string
	for _, arg := range r.installed.Workload.Containers[r.installed.manager.Container].Args {
		flag, _, _ := strings.Cut(arg, "=")
		list, isGates := strings.CutPrefix(arg, cmdline.GatesPrefix)
		switch {
		case isGates:
			var gates []string
			for _, gate := range cmdline.SplitGates(list) {
				if !explained[gate.Entry] && applied.Origins.Gates[gate.Name] == "" {
					gates = append(gates, gate.Entry)
				}
			}
			if len(gates) > 0 && !applied.ReplacesGates {
				others = append(others, cmdline.GatesPrefix+strings.Join(gates, ","))
			}
		case !explained[arg] && !slices.ContainsFunc(applied.Arguments, func(a operator.Argument) bool { return a.Flag == flag }):
			others = append(others, arg)
		}
	}
	return others
}

// planTuning judges a tuning that governs no Deployment, over the request for a resource's manager.
func (p *planner) planTuning(t *tuning, r *operator.Resource, req providerflags.Request) {
	req.Tuning = &t.Spec
	target := Target{Object: t.ref, Tuning: t.ref.Index, Resource: -1, Registry: p.registries.In(t.Namespace), Request: req}
	p.addDefaults(&target, nil, nil)
	p.translateWithResource(r, &target)
	p.reportSkips(&target)
	for _, f := range about(providerflags.SubjectTuning, target.Plan.Findings) {
		// An unknown release is no news if the tuning was refused for lack of a Deployment or of spec.provider.
		if f.Code != providerflags.CodeUnknownRelease || p.in.Policy.Purpose != Render && t.Spec.Provider != "" {
			p.report(t.ref, target.Plan, f)
		}
	}
	p.result.Targets = append(p.result.Targets, target)
}

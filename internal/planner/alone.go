package planner

import (
	"fmt"
	"slices"
	"strings"

	"github.com/capiflags/capiflags/api/v1alpha1"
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
		if alone = append(alone, t); claims[c] == nil {
			claims[c] = t
		}
		if waiting[c.installation] == nil {
			waiting[c.installation] = t
		}
	}

	requests := map[installation]providerflags.Request{}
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
		requests[at] = p.planResource(r, t)
	}
	for _, t := range alone {
		req, ok := requests[installation{t.Namespace, t.Spec.Provider}]
		if !ok {
			req = p.requestAlone(t.Spec.Provider)
		}
		p.planTuning(t, req)
	}
}

func (p *planner) requestAlone(provider string) providerflags.Request {
	return providerflags.Request{Manager: providerflags.Manager{Provider: provider}, Alone: true, Options: p.in.Policy.Options}
}

// planResource judges a resource on placeholders for its Deployments, under the
// tuning for the same provider, which may be nil. It returns the manager's request.
func (p *planner) planResource(r *resource, t *tuning) (main providerflags.Request) {
	registry := p.registries.In(r.Namespace)
	placeholders := r.StandIns(registry)
	p.reportOn(r, r.CheckAgainst(placeholders)...)
	// What collides depends on the release that is to run.
	upgraded := *r.Resource.Resource
	if to, ok := p.in.To[r.Provider]; ok {
		upgraded.Spec.Version = to
	}
	for i, d := range placeholders {
		outcome := upgraded.Apply(registry, d)
		p.reportOn(r, outcome.Findings...)
		if d.Manager < 0 {
			continue
		}
		target := Target{Object: r.ref, Tuning: -1, Resource: r.ref.Index, Asks: outcome.Asks, Registry: registry, Request: r.Request(registry, d, outcome)}
		target.Request.Options = p.in.Policy.Options
		if i == 0 {
			p.addContext(&target, r, t)
			main = target.Request
		}
		target.Plan = p.translate(registry, target.Request)
		for _, f := range p.withoutTranslation(p.in.Policy.StockOperator, &target) {
			// The tuning and the installed Deployment have targets of their own.
			if f.Subject == providerflags.SubjectResource || f.Subject == providerflags.SubjectDeployment && r.installed == nil {
				p.report(r.ref, target.Plan, f)
			}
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

// addContext adds to a resource's request the other settings that its manager
// will run with, since a rule may hold or break only with those.
func (p *planner) addContext(target *Target, r *resource, t *tuning) {
	d := r.installed
	if d == nil {
		d = &deployment{Deployment: &Deployment{}, tuning: t}
	} else {
		manager := &target.Request.Manager
		manager.Workload.Containers = slices.Clone(manager.Workload.Containers)
		own := &manager.Workload.Containers[manager.Container].Args
		*own = slices.Concat(otherArguments(target.Registry, r), *own)
	}
	if t != nil {
		target.Tuning = t.ref.Index
	}
	if target.Settings = p.settingsFor(d); target.Settings != nil {
		target.Request.Tuning = &target.Settings.Spec
	}
}

const gatesArgument = "--feature-gates="

// otherArguments returns the arguments of a resource's installed manager that
// the resource did not put there.
func otherArguments(registry *providerflags.Registry, r *resource) []string {
	previous := r.Previous
	if previous == nil {
		previous = r.Resource.Resource
	}
	asked := previous.Apply(registry, previous.StandIns(registry)[0]).Origins
	var others []string
	for _, arg := range r.installed.Workload.Containers[r.installed.manager.Container].Args {
		if gates, ok := strings.CutPrefix(arg, gatesArgument); ok {
			arg = gatesArgument + strings.Join(slices.DeleteFunc(strings.Split(gates, ","), func(gate string) bool {
				name, _, _ := strings.Cut(gate, "=")
				return asked.Gates[name] != ""
			}), ",")
		}
		if asked.Args[arg] == "" {
			others = append(others, arg)
		}
	}
	return others
}

// planTuning judges a tuning that governs no Deployment, over req.
func (p *planner) planTuning(t *tuning, req providerflags.Request) {
	req.Tuning = &t.Spec
	target := Target{Object: t.ref, Tuning: t.ref.Index, Resource: -1, Registry: p.registries.In(t.Namespace), Request: req}
	target.Plan = p.translate(target.Registry, req)
	for _, f := range about(providerflags.SubjectTuning, target.Plan.Findings) {
		// The refusal has said enough where a Deployment is needed, or the provider is missing.
		if f.Code != providerflags.CodeUnknownRelease || p.in.Policy.Purpose != Render && t.Spec.Provider != "" {
			p.report(t.ref, target.Plan, f)
		}
	}
	p.result.Targets = append(p.result.Targets, target)
}

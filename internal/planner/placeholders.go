package planner

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/cmdline"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/translate"
)

// installation is one provider in one namespace.
type installation struct{ namespace, provider string }

// planWithoutDeployment checks the resources and tunings whose Deployments are not in the input. A resource and a
// tuning for the same installation are checked together.
func (p *planner) planWithoutDeployment() {
	type claim struct {
		installation
		target v1alpha1.Target
	}
	// claims and waiting hold the first unpaired tuning for each target and each installation.
	claims, waiting := map[claim]*tuning{}, map[installation]*tuning{}
	var unpaired []*tuning
	for _, t := range p.tunings.all {
		if len(t.governs) > 1 {
			p.reportOnTuning(t, findingf(translate.Error, translate.CodeAmbiguousTarget, "metadata",
				"has no namespace, and fits both the %s and the %s; set metadata.namespace",
				t.governs[0].ref, t.governs[1].ref))
		}
		if len(t.governs) > 0 {
			continue
		}
		c := claim{installation: installation{t.Namespace, t.Spec.Provider}}
		if t.Spec.Target != nil {
			c.target = *t.Spec.Target
		}
		p.explainRefusal(t, claims[c])
		unpaired = append(unpaired, t)
		claims[c], waiting[c.installation] = cmp.Or(claims[c], t), cmp.Or(waiting[c.installation], t)
	}

	type placeholder struct {
		resource *operator.Resource
		request  translate.Request
	}
	placeholders := map[installation]placeholder{}
	for _, r := range p.resources.all {
		if r.applied {
			continue
		}
		at := installation{r.Namespace, r.Provider}
		t := cmp.Or(waiting[at], waiting[installation{provider: r.Provider}])
		if r.installed != nil {
			t = r.installed.tuning
		}
		placeholders[at] = placeholder{r.Resource.Resource, p.planResource(r, t)}
	}
	for _, t := range unpaired {
		under, ok := placeholders[installation{t.Namespace, t.Spec.Provider}]
		if !ok {
			// A resource that asks for nothing gives the shipped manifest.
			under.resource = &operator.Resource{Provider: t.Spec.Provider, Spec: operator.Spec{Version: t.Spec.Version}}
			under.request = placeholderRequest(p.registries.In(t.Namespace), under.resource)
		}
		p.planTuning(t, under.resource, under.request)
	}
}

// placeholderRequest returns the request for the manager that a resource would install.
func placeholderRequest(registry *translate.Registry, r *operator.Resource) translate.Request {
	d := r.Placeholders(registry)[0]
	return r.Request(registry, d, r.Apply(registry, d))
}

// managerArgs returns the arguments of a request's manager.
func managerArgs(req translate.Request) []string {
	return req.Manager.Workload.Containers[req.Manager.Container].Args
}

// withArgs returns a copy of a request in which the manager has other arguments.
func withArgs(req translate.Request, args []string) translate.Request {
	req.Manager.Workload.Containers = slices.Clone(req.Manager.Workload.Containers)
	req.Manager.Workload.Containers[req.Manager.Container].Args = args
	return req
}

// planResource checks a resource on placeholders for its Deployments, together with the provider's tuning, which may be
// nil. It returns the manager's request before its variables are filled in.
func (p *planner) planResource(r *resource, t *tuning) (main translate.Request) {
	registry := p.registries.In(r.Namespace)
	// Collisions and container names depend on the release that will run.
	next := *r.Resource.Resource
	to, upgrading := p.in.To[r.Provider]
	if upgrading {
		next.Spec.Version = to
	}
	// A bundled provider can be checked only with the components, which nobody can supply in a cluster.
	var bundled []string
	if !p.in.Policy.Live {
		bundled = registry.BundledIn(r.Provider, next.PinnedVersion())
	}
	for _, d := range next.Placeholders(registry) {
		d.Bundled = slices.Contains(bundled, d.Workload.Name)
		p.reportOn(r, next.Apply(registry, d).Findings...)
	}
	placeholders := r.Placeholders(registry)
	p.reportOn(r, r.Validate(placeholders)...)
	p.reportOn(r, r.CheckBundled(registry, bundled)...)
	for i, d := range placeholders {
		if d.Manager < 0 {
			continue
		}
		applied := r.Apply(registry, d)
		target := Target{
			Object: r.ref, Tuning: -1, Resource: r.ref.Index, Arguments: applied.Arguments,
			Registry: registry, Request: r.Request(registry, d, applied),
		}
		target.Request.Options = p.in.Policy.Options
		if i == 0 {
			p.addContext(&target, r, t, applied)
			p.addDefaults(&target, nil, r)
			main = target.Request
			p.setAsideTunings(r, &target)
		}
		p.translateWithResource(r.Resource.Resource, &target)
		p.attributeForcedFlag(applied.Forced, &target.Plan)
		// The tuning and the installed Deployment have targets of their own.
		findings := p.findingsOf(&target)
		p.report(r.ref, target.Plan, about(translate.SubjectResource, findings)...)
		// The shipped arguments are certain only for the provider's own components at this version.
		if r.installed == nil && !upgrading && r.PinnedVersion() != "" &&
			r.Spec.FetchConfig == (operator.FetchConfig{}) {
			p.reportShipped(r, target.Plan, about(translate.SubjectDeployment, findings))
		}
		if r.installed == nil {
			p.reportSkips(&target)
		}
		p.result.Targets = append(p.result.Targets, target)
	}

	switch manager := p.managers[r.Provider]; {
	case r.installed != nil || r.InValues || r.NoOperator || p.in.Policy.Live:
	case manager != nil:
		p.reportOn(r, findingf(translate.Warning, translate.CodeNoDeployment, "metadata.namespace",
			"is not applied to the %s, which is in another namespace; put both in the same one", manager.ref))
	case p.in.Policy.RequireDeployments && len(main.Origins.Args) > 0:
		p.reportOn(r, finding(translate.Warning, translate.CodeNoDeployment, "spec",
			"is only checked, as the input has no Deployment for it; "+
				"pass the provider's components too, or use `capiflags expand`"))
	}
	return main
}

// reportShipped merges the errors in a resource's shipped arguments into one finding. Those arguments have no position
// in the input, and the usual cause is an imageUrl of another release.
func (p *planner) reportShipped(r *resource, plan translate.Plan, findings translate.Findings) {
	findings = slices.DeleteFunc(findings, func(f translate.Finding) bool { return f.Severity != translate.Error })
	if len(findings) == 0 {
		return
	}
	f := finding(translate.Error, findings[0].Code, "spec.version", "in this version's manifest, "+findings[0].Message)
	if strings.TrimPrefix(plan.Version, "v") != strings.TrimPrefix(r.Spec.Version, "v") {
		f.Message = fmt.Sprintf("this version ships arguments that the image's %s refuses; make the two versions agree",
			plan.Version)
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
		others := p.otherArguments(target.Registry, r, applied)
		target.Request = withArgs(target.Request, slices.Concat(managerArgs(target.Request), others))
	}
	if t != nil {
		target.Tuning = t.ref.Index
	}
	if target.Settings = p.settingsFor(d); target.Settings != nil {
		target.Request.Tuning = &target.Settings.Spec
	}
}

// otherArguments returns the arguments of a resource's installed manager that did not come from the previous spec, and
// that the new spec does not replace.
func (p *planner) otherArguments(registry *translate.Registry, r *resource, applied operator.Result) []string {
	previous := cmp.Or(r.Previous, r.Resource.Resource).ForOperator(p.in.Operator)
	predicted := previous.Fill(placeholderRequest(registry, previous), operator.DefaultOthers)
	explained := sets.New(withGateEntries(managerArgs(predicted))...)
	var others []string
	for _, arg := range r.installed.Workload.Containers[r.installed.manager.Container].Args {
		flag, _, _ := strings.Cut(arg, "=")
		setsFlag := func(a operator.Argument) bool { return a.Flag == flag }
		switch list, isGates := strings.CutPrefix(arg, cmdline.GatesPrefix); {
		case isGates:
			var gates []string
			for _, gate := range cmdline.SplitGates(list) {
				if !explained.Has(gate.Name+"="+gate.Value) && applied.Origins.Gates[gate.Name] == "" {
					gates = append(gates, gate.Entry)
				}
			}
			if len(gates) > 0 && !applied.ReplacesGates {
				others = append(others, cmdline.GatesPrefix+strings.Join(gates, ","))
			}
		case !explained.Has(arg) && !slices.ContainsFunc(applied.Arguments, setsFlag):
			others = append(others, arg)
		}
	}
	return others
}

// planTuning checks a tuning that governs no Deployment, on top of the request for a resource's manager.
func (p *planner) planTuning(t *tuning, r *operator.Resource, req translate.Request) {
	req.Tuning, req.Options = &t.Spec, p.in.Policy.Options
	target := Target{
		Object: t.ref, Tuning: t.ref.Index, Resource: -1, Registry: p.registries.In(t.Namespace), Request: req,
	}
	p.addDefaults(&target, nil, nil)
	p.translateWithResource(r, &target)
	p.reportSkips(&target)
	for _, f := range about(translate.SubjectTuning, target.Plan.Findings) {
		// Skip an unknown release if the refusal for a missing Deployment or spec.provider is already reported.
		if f.Code != translate.CodeUnknownRelease || !p.in.Policy.RequireDeployments && t.Spec.Provider != "" {
			p.report(t.ref, target.Plan, f)
		}
	}
	p.result.Targets = append(p.result.Targets, target)
}

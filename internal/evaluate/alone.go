package evaluate

import (
	"fmt"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/providerflags"
)

// installation is one provider in one namespace.
type installation struct{ namespace, provider string }

// judgeLeftovers judges the resources and tunings that found no Deployment.
func (e *evaluation) judgeLeftovers() {
	installed := map[installation]providerflags.Request{}
	for _, r := range e.resources.all {
		if !r.applied {
			installed[installation{r.namespace, r.Provider}] = e.judgeResourceAlone(r)
		}
	}
	type claim struct {
		installation
		target v1alpha1.Target
	}
	claims := map[claim]*tuning{}
	for _, t := range e.tunings.all {
		switch {
		case len(t.placed) > 1:
			e.add(t.source, tuningFinding(providerflags.Error, providerflags.CodeAmbiguousTarget, "metadata", fmt.Sprintf(
				"has no namespace, and fits both %s and %s; set metadata.namespace", t.placed[0].ref(), t.placed[1].ref())))
		case len(t.placed) == 0:
			c := claim{installation: installation{t.namespace, t.object.Spec.Provider}}
			if target := t.object.Spec.Target; target != nil {
				c.target = *target
			}
			e.judgeTuningAlone(t, claims[c], installed[c.installation])
			if claims[c] == nil {
				claims[c] = t
			}
		}
	}
}

// judgeResourceAlone returns the request for the provider's manager.
func (e *evaluation) judgeResourceAlone(r *resource) (main providerflags.Request) {
	registry := e.registry(r.namespace)
	standIns := r.StandIns(registry)
	e.add(r.source, r.CheckAgainst(standIns)...)
	// What collides depends on the release that is to run.
	upgraded := *r.Resource
	if to, ok := e.To[r.Provider]; ok {
		upgraded.Spec.Version = to
	}
	for i, d := range standIns {
		outcome := upgraded.Apply(registry, d)
		e.add(r.source, outcome.Findings...)
		if d.Manager < 0 {
			continue
		}
		req := r.Request(registry, d, outcome)
		req.Options = e.Options.Options
		plan := e.plan(registry, req)
		e.add(r.source, plan.Findings...)
		e.Targets = append(e.Targets, Target{Place: r.place(r.Node), Plan: plan})
		if i == 0 {
			main = req
		}
	}
	if other := e.managers[r.Provider]; other != nil && !r.inValues {
		e.add(r.source, resourceFinding(providerflags.Warning, providerflags.CodeNoDeployment, "metadata.namespace", fmt.Sprintf(
			"is not applied to %s, which is in another namespace; put both in the same one", other.ref())))
	} else if e.Render && len(main.Origins.Args) > 0 {
		e.add(r.source, resourceFinding(providerflags.Warning, providerflags.CodeNoDeployment, "spec",
			"is only checked, since the input has no Deployment for it; pass the provider's components too, or use `capiflags expand`"))
	}
	return main
}

// judgeTuningAlone judges a tuning over what an operator resource, if there is
// one, asks of the same provider.
func (e *evaluation) judgeTuningAlone(t *tuning, rival *tuning, req providerflags.Request) {
	spec, registry := &t.object.Spec, e.registry(t.namespace)
	if t.refusal == nil {
		refusal := registry.Assign(nil, []v1alpha1.ProviderTuning{t.object}).Refusals[0]
		t.refusal = &refusal
	}
	refusal, other := *t.refusal, e.managers[spec.Provider]
	elsewhere := other != nil && t.namespace != "" && other.namespace != "" && other.namespace != t.namespace
	switch {
	case refusal.Code != providerflags.CodeNoDeployment || refusal.Field == "spec.target.container" || other != nil && !elsewhere:
		e.add(t.source, refusal)
	case elsewhere:
		refusal.Field, refusal.Message = "metadata.namespace", fmt.Sprintf("a tuning acts in its own namespace, and the manager is %s; move it there", other.ref())
		if !e.Render {
			refusal.Severity = providerflags.Warning
		}
		e.add(t.source, refusal)
	case e.Render:
		if len(e.deployments.all) == 0 && spec.Provider != "" {
			refusal.Message = "the input has no Deployment to apply this to; pass the provider's components too, or use `capiflags check`"
		}
		e.add(t.source, refusal)
	case rival != nil:
		e.add(t.source, tuningFinding(providerflags.Error, providerflags.CodeConflict, "spec.provider", fmt.Sprintf(
			"%s tunes the same provider, and only the older one counts; merge the two", rival.ref())))
	}

	if req.Manager.Provider == "" {
		req = providerflags.Request{Manager: providerflags.Manager{Provider: spec.Provider}, Alone: true, Options: e.Options.Options}
	}
	req.Tuning = spec
	plan := e.plan(registry, req)
	for _, f := range plan.Findings {
		if f.Subject == providerflags.SubjectTuning && (f.Code != providerflags.CodeUnknownRelease || !e.Render && spec.Provider != "") {
			e.add(t.source, f)
		}
	}
	e.Targets = append(e.Targets, Target{Place: t.place(t.Node), Plan: plan})
}

func tuningFinding(severity providerflags.Severity, code providerflags.Code, field, message string) providerflags.Finding {
	return providerflags.Finding{Severity: severity, Code: code, Subject: providerflags.SubjectTuning, Field: field, Message: message}
}

package controllers

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/providerflags"
)

func (v *validator) judgeTuning(ctx context.Context, namespace string, object []byte) (providerflags.Findings, error) {
	var t v1alpha1.ProviderTuning
	if err := json.Unmarshal(object, &t); err != nil {
		return nil, fmt.Errorf("decoding the ProviderTuning: %w", err)
	}
	t.Namespace = namespace
	p, err := v.reader.place(ctx, unpaused(&t))
	if err != nil {
		return nil, err
	}
	plan, err := v.renderer.preview(ctx, v.reader, &t, p)
	if err != nil {
		return nil, err
	}
	return append(plan.Findings, v.obstacles(&t, p)...), nil
}

// obstacles says what keeps a tuning from its Deployment. It only warns, as the
// Deployment may come later, and a rival may go.
func (v *validator) obstacles(t *v1alpha1.ProviderTuning, p placement) providerflags.Findings {
	obstacle := cmp.Or(p.refusal, p.ambiguity)
	if t.Namespace == v.skip {
		obstacle = &providerflags.Finding{Code: providerflags.CodeNoDeployment, Subject: providerflags.SubjectTuning, Field: "metadata.namespace", Message: ownNamespace}
	}
	if obstacle == nil {
		return nil
	}
	warning := *obstacle
	warning.Severity = providerflags.Warning
	if p.refusal != nil && t.Status.Deployment != "" && !t.Spec.Paused {
		warning.Message += " (the Deployment " + t.Status.Deployment + " loses these settings)"
	}
	return providerflags.Findings{warning}
}

// preview judges a tuning's spec, paused or not: against the Deployment that
// it asks for where there is one, else alone.
func (r renderer) preview(ctx context.Context, reader reader, t *v1alpha1.ProviderTuning, p placement) (plan providerflags.Plan, err error) {
	if p.deployment == nil {
		return p.registry.Translate(aloneRequest(t, r.options)), nil
	}
	in := inputs{registry: p.registry, manager: p.manager, tuning: unpaused(t)}
	in.ownerVersion = func() (version string) {
		version, err = reader.ownerVersion(ctx, p.deployment)
		return version
	}
	out := r.render(touchOf(p.deployment), in)
	out.plan.Findings = blameTuning(p.registry, out.request, out.plan.Findings)
	return out.plan, err
}

// aloneRequest judges a tuning's spec with no Deployment in sight.
func aloneRequest(t *v1alpha1.ProviderTuning, options providerflags.Options) providerflags.Request {
	return providerflags.Request{Manager: providerflags.Manager{Provider: t.Spec.Provider}, Alone: true, Tuning: &t.Spec, Options: options}
}

func unpaused(t *v1alpha1.ProviderTuning) *v1alpha1.ProviderTuning {
	t = new(*t)
	t.Spec.Paused = false
	return t
}

// blameTuning turns into warnings the errors that the installer's arguments
// have without the request's tuning.
func blameTuning(registry *providerflags.Registry, req providerflags.Request, findings providerflags.Findings) providerflags.Findings {
	if !findings.Rejected() {
		return findings
	}
	req.Tuning = &v1alpha1.ProviderTuningSpec{Provider: req.Tuning.Provider, Version: req.Tuning.Version}
	before := slices.DeleteFunc(registry.Translate(req).Findings, func(f providerflags.Finding) bool {
		return f.Subject == providerflags.SubjectTuning
	})
	return excuse(findings, before, false)
}

func (v *validator) judgeFlagSet(ctx context.Context, namespace string, object []byte) (providerflags.Findings, error) {
	var set v1alpha1.ProviderFlagSet
	if err := json.Unmarshal(object, &set); err != nil {
		return nil, fmt.Errorf("decoding the ProviderFlagSet: %w", err)
	}
	registry, err := v.reader.registry(ctx, namespace)
	if err != nil {
		return nil, err
	}
	return append(registry.CheckFlagSet(set.Spec), registry.CheckRivals(&set)...), nil
}

func (v *validator) judgeProvider(ctx context.Context, namespace string, object []byte) (providerflags.Findings, error) {
	provider, err := operator.Decode(object)
	if err != nil {
		return nil, fmt.Errorf("decoding the provider: %w", err)
	}
	registry, err := v.reader.registry(ctx, namespace)
	if err != nil {
		return nil, err
	}
	return provider.Check(registry, v.renderer.options), nil
}

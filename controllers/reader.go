package controllers

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/record"
	"github.com/capiflags/capiflags/internal/workload"
	"github.com/capiflags/capiflags/providerflags"
)

// few bounds the objects of one kind that are read for one Deployment, so that
// the work does not grow with its namespace.
const few = 16

// reader gathers what a render needs, always from one namespace.
type reader struct {
	directory
	cache, api client.Reader
	// fresh makes it ask the API server. The webhooks do: either replica may
	// answer, and one's lagging cache must not undo the other's render.
	fresh bool
}

// inputs is what a Deployment is rendered from.
type inputs struct {
	registry *providerflags.Registry
	// manager is nil when the Deployment runs no provider's manager.
	manager *providerflags.Manager
	// tuning is the one that governs the Deployment, if any.
	tuning *v1alpha1.ProviderTuning
	// ambiguity says that it fits other Deployments too, if it does.
	ambiguity *providerflags.Finding
	// stale says that the API server could not be read, so that the rest may be old.
	stale bool
	// ownerVersion and pastLines cost a request each, and are rarely needed.
	// Either may be nil.
	ownerVersion func() string
	pastLines    func(container string) []record.Line
}

// inputsFor finds the manager in d and the tuning that governs it. rendered
// names the tuning that d was last rendered with, if any.
func (r reader) inputsFor(ctx context.Context, d *appsv1.Deployment, rendered string) (inputs, error) {
	registry, err := r.registry(ctx, d.Namespace)
	if err != nil {
		return inputs{}, err
	}
	id := r.identify(d)
	tunings, err := r.tunings(ctx, client.ObjectKeyFromObject(d), id, rendered)
	if err != nil {
		return inputs{}, err
	}
	return r.among(ctx, registry, d, id, tunings)
}

// among assigns the tunings with d's siblings in sight, where those can make a
// tuning ambiguous or outrank a guess.
func (r reader) among(ctx context.Context, registry *providerflags.Registry, d *appsv1.Deployment, id identity, tunings []v1alpha1.ProviderTuning) (inputs, error) {
	var rivals []standing
	if slices.ContainsFunc(tunings, func(t v1alpha1.ProviderTuning) bool { return targetOf(&t) == "" }) {
		rivals = standings
	} else if id.standing == guessed {
		rivals = []standing{certain}
	}
	siblings, err := r.deployments(ctx, d.Namespace, id.providers, rivals, few)
	if err != nil {
		return inputs{}, err
	}
	siblings = slices.DeleteFunc(siblings, func(sibling appsv1.Deployment) bool { return sibling.Name == d.Name })
	return assign(registry, slices.Insert(siblings, 0, *d), tunings), nil
}

// assign returns the inputs of the first of the deployments.
func assign(registry *providerflags.Registry, deployments []appsv1.Deployment, tunings []v1alpha1.ProviderTuning) inputs {
	in := inputs{registry: registry}
	for _, assigned := range registry.Assign(workloadsOf(deployments), tunings).Managers {
		if assigned.Index != 0 {
			continue
		}
		in.manager = &assigned.Manager
		if assigned.Tuning >= 0 {
			in.tuning, in.ambiguity = &tunings[assigned.Tuning], assigned.Ambiguity
		}
	}
	return in
}

func workloadsOf(deployments []appsv1.Deployment) []providerflags.Workload {
	workloads := make([]providerflags.Workload, len(deployments))
	for i := range deployments {
		workloads[i] = workload.Of(&deployments[i])
	}
	return workloads
}

// placement is where a tuning applies.
type placement struct {
	registry *providerflags.Registry
	// deployment and manager are what the tuning asks for. They are nil when
	// nothing fits, or more than one thing.
	deployment *appsv1.Deployment
	manager    *providerflags.Manager
	// refusal says why the tuning does not govern a Deployment. It is nil when it does.
	refusal *providerflags.Finding
	// ambiguity says that the tuning fits other Deployments too, if it does.
	ambiguity *providerflags.Finding
}

// place finds the Deployment that t asks for, and whether an older tuning has it.
func (r reader) place(ctx context.Context, t *v1alpha1.ProviderTuning) (placement, error) {
	registry, err := r.registry(ctx, t.Namespace)
	if err != nil {
		return placement{}, err
	}
	deployments, err := r.candidates(ctx, t, 0)
	if err != nil {
		return placement{}, err
	}
	p := placement{registry: registry}
	alone := registry.Assign(workloadsOf(deployments), []v1alpha1.ProviderTuning{*t})
	i := slices.IndexFunc(alone.Managers, func(a providerflags.Assigned) bool { return a.Tuning == 0 })
	if i < 0 {
		p.refusal = new(alone.Refusals[0])
		return p, nil
	}
	p.deployment, p.manager, p.ambiguity = &deployments[alone.Managers[i].Index], &alone.Managers[i].Manager, alone.Managers[i].Ambiguity

	id := r.identify(p.deployment)
	tunings, err := r.tunings(ctx, client.ObjectKeyFromObject(p.deployment), id, "")
	if err != nil || !slices.ContainsFunc(tunings, func(other v1alpha1.ProviderTuning) bool { return other.Name != t.Name }) {
		return p, err
	}
	in, err := r.among(ctx, registry, p.deployment, id, tunings)
	if err != nil || in.tuning == nil || in.tuning.Name == t.Name {
		return p, err
	}
	rivals := []v1alpha1.ProviderTuning{*t, *in.tuning}
	if refusal, lost := registry.Assign([]providerflags.Workload{p.manager.Workload}, rivals).Refusals[0]; lost {
		p.refusal = &refusal
	}
	return p, nil
}

// registry returns the catalog with the namespace's flag sets.
func (r reader) registry(ctx context.Context, namespace string) (*providerflags.Registry, error) {
	from := r.cache
	if r.fresh {
		from = r.api
	}
	var sets v1alpha1.ProviderFlagSetList
	if err := from.List(ctx, &sets, client.InNamespace(namespace)); err != nil {
		return nil, fmt.Errorf("listing ProviderFlagSets: %w", err)
	}
	return r.catalog.With(sets.Items...), nil
}

// tunings returns those that may ask for a Deployment.
func (r reader) tunings(ctx context.Context, d client.ObjectKey, id identity, rendered string) ([]v1alpha1.ProviderTuning, error) {
	if !r.fresh {
		return r.indexedTunings(ctx, d, id)
	}
	var list v1alpha1.ProviderTuningList
	err := r.api.List(ctx, &list, client.InNamespace(d.Namespace), client.Limit(few))
	if err == nil && list.Continue != "" {
		list.Items, err = r.refreshedTunings(ctx, d, id, rendered)
	}
	if err != nil {
		return nil, fmt.Errorf("reading ProviderTunings: %w", err)
	}
	return slices.DeleteFunc(list.Items, func(t v1alpha1.ProviderTuning) bool {
		return !slices.Contains(id.providers, providerOf(&t)) || targetOf(&t) != "" && targetOf(&t) != d.Name
	}), nil
}

func (r reader) indexedTunings(ctx context.Context, d client.ObjectKey, id identity) ([]v1alpha1.ProviderTuning, error) {
	var tunings []v1alpha1.ProviderTuning
	for _, provider := range id.providers {
		for _, target := range slices.Compact([]string{d.Name, ""}) {
			var list v1alpha1.ProviderTuningList
			if err := r.cache.List(ctx, &list, client.InNamespace(d.Namespace), client.MatchingFields{byTarget: indexKey(provider, target)}); err != nil {
				return nil, fmt.Errorf("listing cached ProviderTunings: %w", err)
			}
			tunings = append(tunings, list.Items...)
		}
	}
	return tunings, nil
}

// refreshedTunings is for a crowded namespace. It takes names from the cache,
// adds that of the last render, which the cache may not have seen, and reads
// each from the API server.
func (r reader) refreshedTunings(ctx context.Context, d client.ObjectKey, id identity, rendered string) ([]v1alpha1.ProviderTuning, error) {
	cached, err := r.indexedTunings(ctx, d, id)
	if err != nil {
		return nil, err
	}
	slices.SortFunc(cached, func(a, b v1alpha1.ProviderTuning) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	names := namesOf(cached[:min(len(cached), few)])
	if isName(rendered) && !slices.Contains(names, rendered) {
		names = append(names, rendered)
	}
	var tunings []v1alpha1.ProviderTuning
	for _, name := range names {
		var t v1alpha1.ProviderTuning
		if err := r.api.Get(ctx, client.ObjectKey{Namespace: d.Namespace, Name: name}, &t); err == nil {
			tunings = append(tunings, t)
		} else if client.IgnoreNotFound(err) != nil {
			return nil, err
		}
	}
	return tunings, nil
}

// isName reports whether a user's text can be asked for as an object's name.
func isName(text string) bool { return len(validation.IsDNS1123Subdomain(text)) == 0 }

// candidates returns the Deployments that t may ask for.
func (r reader) candidates(ctx context.Context, t *v1alpha1.ProviderTuning, limit int64) ([]appsv1.Deployment, error) {
	if name := targetOf(t); name != "" {
		return r.labelledDeployment(ctx, client.ObjectKey{Namespace: t.Namespace, Name: name})
	}
	return r.deployments(ctx, t.Namespace, []string{providerOf(t)}, standings, limit)
}

// deployments returns the providers' Deployments of these standings, sorted by
// name. The limit, where it is not 0, is for each provider and standing.
func (r reader) deployments(ctx context.Context, namespace string, providers []string, of []standing, limit int64) ([]appsv1.Deployment, error) {
	if r.fresh && len(of) > 0 {
		var list appsv1.DeploymentList
		if err := r.api.List(ctx, &list, client.InNamespace(namespace), client.HasLabels{providerflags.ProviderLabel}, client.Limit(few)); err != nil {
			return nil, fmt.Errorf("listing Deployments: %w", err)
		}
		if list.Continue == "" {
			return slices.DeleteFunc(list.Items, func(d appsv1.Deployment) bool {
				id := r.identify(&d)
				return !slices.Contains(of, id.standing) || !slices.ContainsFunc(providers, func(p string) bool { return slices.Contains(id.providers, p) })
			}), nil
		}
	}
	var found []appsv1.Deployment
	for _, provider := range providers {
		for _, standing := range of {
			var list appsv1.DeploymentList
			key := client.MatchingFields{byProvider: indexKey(provider, standing)}
			if err := r.cache.List(ctx, &list, client.InNamespace(namespace), key, client.Limit(limit)); err != nil {
				return nil, fmt.Errorf("listing cached Deployments: %w", err)
			}
			found = append(found, list.Items...)
		}
	}
	slices.SortFunc(found, func(a, b appsv1.Deployment) int { return cmp.Compare(a.Name, b.Name) })
	return slices.CompactFunc(found, func(a, b appsv1.Deployment) bool { return a.Name == b.Name }), nil
}

func (r reader) labelledDeployment(ctx context.Context, key client.ObjectKey) ([]appsv1.Deployment, error) {
	if !isName(key.Name) {
		return nil, nil
	}
	from := r.cache
	if r.fresh {
		from = r.api
	}
	var d appsv1.Deployment
	if err := from.Get(ctx, key, &d); client.IgnoreNotFound(err) != nil {
		return nil, fmt.Errorf("reading a Deployment: %w", err)
	}
	if _, labelled := d.Labels[providerflags.ProviderLabel]; !labelled {
		return nil, nil
	}
	return []appsv1.Deployment{d}, nil
}

package lookup

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/workload"
	"github.com/capiflags/capiflags/providerflags"
)

// The cache's indexes only narrow down what the planner is given, so they may hold too much.
const (
	// byTarget holds a tuning under the provider and Deployment that it names.
	byTarget = "capiflags.io/target"
	// byProvider holds a tuning under its provider, and a Deployment under
	// each of its providers and its match.
	byProvider = "capiflags.io/provider"
)

// match is how surely a Deployment runs a provider's manager. One that is only
// guessed is no manager beside one that is certain.
type match string

const (
	certain      match = "certain"
	guessed      match = "guessed"
	unrecognised match = "unrecognised"
)

var allMatches = []match{certain, guessed, unrecognised}

// identity is what the catalog makes of one Deployment on its own.
type identity struct {
	// providers are the names by which a tuning may ask for it.
	providers []string
	match     match
}

// Index finds cached objects by their provider.
type Index struct {
	cache     client.Reader
	informers []cache.Informer
	catalog   *providerflags.Registry
	// namesakes are, for each provider, those that ship a Deployment of the same
	// name. Under a label that they share, a tuning may name any of them.
	namesakes map[string][]string
	// operatorKey names the operator's Deployment, once that has been found.
	operatorKey atomic.Pointer[client.ObjectKey]
}

// NewIndex adds the indexes to a cache. It also starts the informers, so that a
// replica that is not the leader has them too.
func NewIndex(ctx context.Context, c cache.Cache, catalog *providerflags.Registry) (*Index, error) {
	x := &Index{cache: c, catalog: catalog, namesakes: map[string][]string{}}
	shippedBy := map[string][]string{}
	for _, provider := range catalog.Providers() {
		for _, name := range catalog.Names(provider).Deployments {
			shippedBy[name] = append(shippedBy[name], provider)
		}
	}
	for _, providers := range shippedBy {
		for _, provider := range providers {
			x.namesakes[provider] = append(x.namesakes[provider], providers...)
		}
	}
	for _, kind := range []client.Object{&v1alpha1.ProviderFlagSet{}, &v1alpha1.ProviderTuning{}, &appsv1.Deployment{}} {
		informer, err := c.GetInformer(ctx, kind)
		if err != nil {
			return nil, err
		}
		x.informers = append(x.informers, informer)
	}
	return x, errors.Join(
		c.IndexField(ctx, &v1alpha1.ProviderTuning{}, byTarget, func(o client.Object) []string {
			t := o.(*v1alpha1.ProviderTuning)
			return []string{indexKey(providerOf(t), targetOf(t))}
		}),
		c.IndexField(ctx, &v1alpha1.ProviderTuning{}, byProvider, func(o client.Object) []string {
			return []string{providerOf(o.(*v1alpha1.ProviderTuning))}
		}),
		c.IndexField(ctx, &appsv1.Deployment{}, byProvider, func(o client.Object) (keys []string) {
			if d := o.(*appsv1.Deployment); IsLabelled(d) {
				id := x.identify(d)
				for _, provider := range id.providers {
					keys = append(keys, indexKey(provider, id.match))
				}
			}
			return keys
		}),
	)
}

// Cache returns the cache behind the index. Its objects must not be changed.
func (x *Index) Cache() client.Reader { return x.cache }

// Synced reports whether the cache can be read without waiting.
func (x *Index) Synced() bool {
	return !slices.ContainsFunc(x.informers, func(i cache.Informer) bool { return !i.HasSynced() })
}

func (x *Index) identify(d *appsv1.Deployment) identity {
	w := workload.Of(d)
	id := identity{providers: []string{w.Label}, match: unrecognised}
	var provider string
	if managers := x.catalog.Assign([]providerflags.Workload{w}, nil).Managers; len(managers) > 0 {
		provider, id.match = managers[0].Provider, certain
		if managers[0].Guessed {
			id.match = guessed
		}
	} else {
		provider, _ = x.catalog.Find(w.Label)
	}
	if provider != "" && provider != w.Label {
		id.providers = slices.Concat(id.providers, []string{provider}, x.namesakes[provider])
		slices.Sort(id.providers)
		id.providers = slices.Compact(id.providers)
	}
	return id
}

func indexKey[T ~string](provider string, detail T) string { return provider + "/" + string(detail) }

func providerOf(t *v1alpha1.ProviderTuning) string {
	provider, _ := t.Aim()
	return provider
}

// targetOf returns the Deployment that t names, if any.
func targetOf(t *v1alpha1.ProviderTuning) string {
	_, target := t.Aim()
	return target.Deployment
}

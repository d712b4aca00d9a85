package controllers

import (
	"context"
	"errors"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/workload"
	"github.com/capiflags/capiflags/providerflags"
)

// The cache's indexes. They only narrow down what [providerflags.Registry.Assign]
// is given, so they may hold too much.
const (
	// byTarget holds a tuning under the provider and Deployment that it names.
	byTarget = "target"
	// byProvider holds a tuning under its provider, and a Deployment under
	// each of its providers and its standing.
	byProvider = "provider"
)

// standing is how surely a Deployment runs a provider's manager. One of a
// lower standing does not count beside one of a higher.
type standing string

const (
	certain      standing = "certain"
	guessed      standing = "guessed"
	unrecognised standing = "unrecognised"
)

var standings = []standing{certain, guessed, unrecognised}

// identity is what the catalog makes of one Deployment on its own.
type identity struct {
	// providers are the names by which a tuning may ask for it.
	providers []string
	standing  standing
}

// directory identifies Deployments.
type directory struct {
	catalog *providerflags.Registry
	// twins are, for each provider, those that ship a Deployment of the same
	// name. Under a label that they share, a tuning may name any of them.
	twins map[string][]string
}

func newDirectory(catalog *providerflags.Registry) directory {
	shippedBy := map[string][]string{}
	for _, provider := range catalog.Providers() {
		for _, name := range catalog.Names(provider).Deployments {
			shippedBy[name] = append(shippedBy[name], provider)
		}
	}
	twins := map[string][]string{}
	for _, providers := range shippedBy {
		for _, provider := range providers {
			twins[provider] = append(twins[provider], providers...)
		}
	}
	return directory{catalog: catalog, twins: twins}
}

func (dir directory) identify(d *appsv1.Deployment) identity {
	w := workload.Of(d)
	id := identity{providers: []string{w.Label}, standing: unrecognised}
	var provider string
	if managers := dir.catalog.Assign([]providerflags.Workload{w}, nil).Managers; len(managers) > 0 {
		provider, id.standing = managers[0].Provider, certain
		if managers[0].Guessed {
			id.standing = guessed
		}
	} else {
		provider, _ = dir.catalog.Find(w.Label)
	}
	if provider != "" && provider != w.Label {
		id.providers = slices.Concat(id.providers, []string{provider}, dir.twins[provider])
		slices.Sort(id.providers)
		id.providers = slices.Compact(id.providers)
	}
	return id
}

// addIndexes also starts the informers, so that a replica that is not the
// leader has them too.
func addIndexes(ctx context.Context, informers cache.Informers, dir directory) error {
	_, err := informers.GetInformer(ctx, &v1alpha1.ProviderFlagSet{})
	return errors.Join(err,
		informers.IndexField(ctx, &v1alpha1.ProviderTuning{}, byTarget, func(o client.Object) []string {
			t := o.(*v1alpha1.ProviderTuning)
			return []string{indexKey(providerOf(t), targetOf(t))}
		}),
		informers.IndexField(ctx, &v1alpha1.ProviderTuning{}, byProvider, func(o client.Object) []string {
			return []string{providerOf(o.(*v1alpha1.ProviderTuning))}
		}),
		informers.IndexField(ctx, &appsv1.Deployment{}, byProvider, func(o client.Object) []string {
			id := dir.identify(o.(*appsv1.Deployment))
			keys := make([]string, len(id.providers))
			for i, provider := range id.providers {
				keys[i] = indexKey(provider, id.standing)
			}
			return keys
		}),
	)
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

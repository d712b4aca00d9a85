package lookup

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync/atomic"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/render"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/workload"
)

// The cache's indexes only narrow down the planner's input, so they may hold too much.
const (
	// byTarget indexes a tuning by the provider and the Deployment that it names.
	byTarget = "capiflags.io/target"
	// byProvider indexes a Deployment by each of its providers and its certainty.
	byProvider = "capiflags.io/provider"
)

// Index finds cached objects by their provider.
type Index struct {
	// Cache holds objects that must not be changed.
	Cache client.Reader

	informers []cache.Informer
	catalog   *translate.Registry
	// operatorKey names the operator's Deployment, once that has been found.
	operatorKey atomic.Pointer[client.ObjectKey]
}

// NewIndex adds the indexes to a cache. It also starts the informers, so that replicas other than the leader have
// them too.
func NewIndex(ctx context.Context, c cache.Cache, catalog *translate.Registry) (*Index, error) {
	x := &Index{Cache: c, catalog: catalog}
	kinds := []client.Object{&v1alpha1.ProviderFlagSet{}, &v1alpha1.ProviderTuning{}, &appsv1.Deployment{}}
	for _, kind := range kinds {
		informer, err := c.GetInformer(ctx, kind)
		if err != nil {
			return nil, err
		}
		x.informers = append(x.informers, informer)
	}
	return x, errors.Join(
		c.IndexField(ctx, &v1alpha1.ProviderTuning{}, byTarget, func(o client.Object) []string {
			provider, target := o.(*v1alpha1.ProviderTuning).Aim()
			return indexKeys([]string{provider}, target.Deployment)
		}),
		c.IndexField(ctx, &appsv1.Deployment{}, byProvider, func(o client.Object) []string {
			return x.deploymentKeys(o.(*appsv1.Deployment))
		}),
	)
}

// Synced reports whether the cache can be read without waiting.
func (x *Index) Synced() bool {
	return !slices.ContainsFunc(x.informers, func(i cache.Informer) bool { return !i.HasSynced() })
}

func (x *Index) identify(d *appsv1.Deployment) planner.Identity {
	return planner.Identify(x.catalog, workload.Of(d))
}

func (x *Index) deploymentKeys(d *appsv1.Deployment) []string {
	if !render.IsLabelled(d) {
		return nil
	}
	id := x.identify(d)
	return indexKeys(id.Providers, id.Certainty)
}

// indexKeys returns a key for each pair of a provider and a detail.
func indexKeys[T ~string](providers []string, details ...T) (keys []string) {
	for _, provider := range providers {
		for _, detail := range details {
			keys = append(keys, provider+"/"+string(detail))
		}
	}
	return slices.Compact(keys)
}

func (x *Index) cachedTunings(
	ctx context.Context, namespace string, id planner.Identity,
) (found []v1alpha1.ProviderTuning, _ error) {
	for _, key := range indexKeys(id.Providers, id.Deployment, "") {
		var list v1alpha1.ProviderTuningList
		err := x.Cache.List(ctx, &list, client.InNamespace(namespace), client.MatchingFields{byTarget: key})
		if err != nil {
			return nil, fmt.Errorf("listing cached ProviderTunings: %w", err)
		}
		found = append(found, list.Items...)
	}
	return found, nil
}

func (x *Index) cachedDeployments(
	ctx context.Context, namespace string, keys []string, limit int64,
) (found []appsv1.Deployment, _ error) {
	for _, key := range keys {
		var list appsv1.DeploymentList
		byKey := client.MatchingFields{byProvider: key}
		if err := x.Cache.List(ctx, &list, client.InNamespace(namespace), byKey, client.Limit(limit)); err != nil {
			return nil, fmt.Errorf("listing cached Deployments: %w", err)
		}
		found = append(found, list.Items...)
	}
	return uniqueByName(found), nil
}

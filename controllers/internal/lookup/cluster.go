package lookup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/planner"
)

// maxProvidersForGates bounds the providers whose gates are compared for one DefaultTuning.
const maxProvidersForGates = 256

// Defaults reads the DefaultTunings from the API server. A cluster without their CRD has none.
func (r Reader) Defaults(ctx context.Context) ([]v1alpha1.DefaultTuning, error) {
	var list v1alpha1.DefaultTuningList
	if err := r.API.List(ctx, &list); client.IgnoreNotFound(err) != nil {
		return nil, fmt.Errorf("listing DefaultTunings: %w", err)
	}
	return list.Items, nil
}

// ForDefaults returns DefaultTunings with every flag set. If they set gates, on
// which providers must agree, it adds the cached providers and their tunings.
func (r Reader) ForDefaults(ctx context.Context, defaults []v1alpha1.DefaultTuning) (planner.Input, error) {
	in := r.Empty()
	var sets v1alpha1.ProviderFlagSetList
	err := r.source().List(ctx, &sets)
	in.Defaults, in.FlagSets = defaults, sets.Items
	if err != nil || !r.Synced() || !slices.ContainsFunc(defaults, func(t v1alpha1.DefaultTuning) bool { return len(t.Spec.FeatureGates) > 0 }) {
		return in, client.IgnoreNotFound(err)
	}
	var tunings v1alpha1.ProviderTuningList
	deployments, err := r.Providers(ctx)
	if err = errors.Join(err, r.cache.List(ctx, &tunings)); len(deployments) <= maxProvidersForGates {
		in.Deployments, in.Tunings = plannerDeployments(deployments), tunings.Items
		for i := range in.Deployments {
			in.Deployments[i].HoldDefaults = false
		}
	}
	return in, err
}

// Providers returns the cached Deployments that the webhook sees, by namespace and name.
func (r Reader) Providers(ctx context.Context) ([]appsv1.Deployment, error) {
	var list appsv1.DeploymentList
	err := r.cache.List(ctx, &list)
	deployments := slices.DeleteFunc(list.Items, func(d appsv1.Deployment) bool { return !IsLabelled(&d) || d.Namespace == r.Policy.OwnNamespace })
	slices.SortFunc(deployments, func(a, b appsv1.Deployment) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	return deployments, err
}

// AddGatePeers adds to an input the cached providers, in any namespace, with
// whom one provider must agree on feature gates, and their tunings.
func (x *Index) AddGatePeers(ctx context.Context, in *planner.Input, provider string) error {
	if !x.Synced() {
		return nil // A disagreement is only a warning, which is not worth a wait.
	}
	peers, err := x.gatePeers(ctx, provider)
	if err != nil {
		return err
	}
	for i := range peers {
		d := &peers[i]
		if slices.ContainsFunc(in.Deployments, func(o planner.Deployment) bool { return o.Namespace == d.Namespace && o.Workload.Name == d.Name }) {
			continue
		}
		tunings, err := x.cached(d.Namespace).tunings(ctx, x.identify(d).providers, d.Name, "")
		if err != nil {
			return err
		}
		in.Deployments = append(in.Deployments, plannerDeployments(peers[i:i+1])...)
		for _, t := range tunings {
			if !slices.ContainsFunc(in.Tunings, func(o v1alpha1.ProviderTuning) bool { return keyOf(&o) == keyOf(&t) }) {
				in.Tunings = append(in.Tunings, t)
			}
		}
	}
	return nil
}

func (x *Index) gatePeers(ctx context.Context, provider string) ([]appsv1.Deployment, error) {
	var peers []appsv1.Deployment
	for _, peer := range x.catalog.GatePeers(provider) {
		found, err := x.cached("").deployments(ctx, []string{peer}, []match{certain, guessed}, maxObjectsPerRead)
		if peers = append(peers, found...); err != nil {
			return nil, err
		}
	}
	return peers, nil
}

// GatePeersOfDeployment returns the Deployments with whom d must agree on feature gates.
func (x *Index) GatePeersOfDeployment(ctx context.Context, object client.Object) (requests []reconcile.Request) {
	for _, provider := range x.identify(object.(*appsv1.Deployment)).providers {
		peers, _ := x.gatePeers(ctx, provider) // The next full sync makes up for a failure.
		for i := range peers {
			requests = append(requests, reconcile.Request{NamespacedName: keyOf(&peers[i])})
		}
	}
	return requests
}

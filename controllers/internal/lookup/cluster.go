package lookup

import (
	"context"
	"errors"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/catalog"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/render"
)

// maxProvidersForGates limits the providers whose gates are compared for one DefaultTuning.
const maxProvidersForGates = 256

// Defaults returns the DefaultTunings. The reader must be Fresh, because the cache does not hold them.
func (r Reader) Defaults(ctx context.Context) ([]v1alpha1.DefaultTuning, error) {
	var list v1alpha1.DefaultTuningList
	err := r.list(ctx, &list)
	return list.Items, err
}

// ForDefaults returns an input with these DefaultTunings and every flag set. Providers must agree on some feature
// gates, so if the DefaultTunings set gates, the input also has the cached providers and their tunings.
func (r Reader) ForDefaults(ctx context.Context, defaults []v1alpha1.DefaultTuning) (planner.Input, error) {
	in, err := r.ForFlagSets(ctx, metav1.NamespaceAll)
	in.Defaults = defaults
	setsGates := func(t v1alpha1.DefaultTuning) bool { return len(t.Spec.FeatureGates) > 0 }
	if err != nil || !r.Synced() || !slices.ContainsFunc(defaults, setsGates) {
		return in, err
	}
	var tunings v1alpha1.ProviderTuningList
	deployments, err := r.Providers(ctx)
	if err = errors.Join(err, r.Cache.List(ctx, &tunings)); len(deployments) <= maxProvidersForGates {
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
	err := r.Cache.List(ctx, &list)
	return uniqueByName(slices.DeleteFunc(list.Items, func(d appsv1.Deployment) bool {
		return !render.IsLabelled(&d) || d.Namespace == r.Policy.OwnNamespace
	})), err
}

// AddGatePeers adds to an input the cached providers, from any namespace, that must agree with a provider on
// feature gates. It also adds their tunings.
func (x *Index) AddGatePeers(ctx context.Context, in *planner.Input, provider string) error {
	return x.addPeers(ctx, in, x.catalog.GatePeers(provider))
}

// AddCore adds to an input the cached core provider, because every other provider must fit core's version.
func (x *Index) AddCore(ctx context.Context, in *planner.Input) error {
	return x.addPeers(ctx, in, []string{catalog.CoreProvider})
}

func (x *Index) addPeers(ctx context.Context, in *planner.Input, providers []string) error {
	if !x.Synced() {
		return nil // A peer can only cause a warning, which is not worth a wait.
	}
	peers, err := x.managersOf(ctx, providers)
	if err != nil {
		return err
	}
	for i := range peers {
		d := &peers[i]
		isPeer := func(o planner.Deployment) bool { return o.Namespace == d.Namespace && o.Workload.Name == d.Name }
		if slices.ContainsFunc(in.Deployments, isPeer) {
			continue
		}
		tunings, err := x.cachedTunings(ctx, d.Namespace, x.identify(d))
		if err != nil {
			return err
		}
		in.Deployments = append(in.Deployments, plannerDeployments(peers[i:i+1])...)
		for _, t := range tunings {
			sameName := func(o v1alpha1.ProviderTuning) bool { return compareNames(o, t) == 0 }
			if !slices.ContainsFunc(in.Tunings, sameName) {
				in.Tunings = append(in.Tunings, t)
			}
		}
	}
	return nil
}

func (x *Index) managersOf(ctx context.Context, providers []string) ([]appsv1.Deployment, error) {
	keys := indexKeys(providers, planner.Certain, planner.Guessed)
	return x.cachedDeployments(ctx, metav1.NamespaceAll, keys, maxObjectsPerRead)
}

// GatePeersOfDeployment returns the Deployments that must agree with a Deployment on feature gates.
func (x *Index) GatePeersOfDeployment(ctx context.Context, object client.Object) (requests []reconcile.Request) {
	for _, provider := range x.identify(object.(*appsv1.Deployment)).Providers {
		peers, _ := x.managersOf(ctx, x.catalog.GatePeers(provider)) // The next full sync makes up for a failure.
		for i := range peers {
			requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&peers[i])})
		}
	}
	return requests
}

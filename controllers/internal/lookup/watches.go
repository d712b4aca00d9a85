package lookup

import (
	"context"
	"reflect"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/render"
	"github.com/capiflags/capiflags/internal/render/record"
	"github.com/capiflags/capiflags/internal/workload"
	"github.com/capiflags/capiflags/providerflags"
)

// OnUpdate passes every create and delete, and the updates that pass one of the tests.
func OnUpdate[T client.Object](tests ...func(old, next T) bool) builder.Predicates {
	return builder.WithPredicates(predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		for _, test := range tests {
			if test(e.ObjectOld.(T), e.ObjectNew.(T)) {
				return true
			}
		}
		// After a broken watch, a delete and a create arrive as one update.
		return e.ObjectOld.GetUID() != e.ObjectNew.GetUID()
	}})
}

// IsResync reports whether an update is only the cache's periodic resync.
func IsResync[T client.Object](old, next T) bool {
	return old.GetResourceVersion() == next.GetResourceVersion()
}

// SpecChanged reports whether an object has a new generation.
func SpecChanged[T client.Object](old, next T) bool {
	return old.GetGeneration() != next.GetGeneration()
}

// IdentityChanged reports a change that may make a Deployment another provider's, or nobody's.
func IdentityChanged(old, next *appsv1.Deployment) bool {
	return old.Labels[providerflags.ProviderLabel] != next.Labels[providerflags.ProviderLabel] || TemplateDigest(old) != TemplateDigest(next)
}

// RenderChanged reports a change to anything in a Deployment that its render depends on.
func RenderChanged(old, next *appsv1.Deployment) bool {
	return IdentityChanged(old, next) || render.HasRecord(old) != render.HasRecord(next) ||
		old.Annotations[record.Annotation] != next.Annotations[record.Annotation] ||
		!reflect.DeepEqual(old.OwnerReferences, next.OwnerReferences) || !reflect.DeepEqual(old.Spec.Replicas, next.Spec.Replicas)
}

// RolloutChanged reports whether a Deployment's rollout is in another state.
func RolloutChanged(old, next *appsv1.Deployment) bool {
	return workload.Observed(old) != workload.Observed(next) || workload.RolloutOf(old) != workload.RolloutOf(next) ||
		!workload.AvailableSince(old).Equal(workload.AvailableSince(next))
}

// TuningChanged passes a new spec, and two of our own status writes: when the
// tuning gains or loses its Deployment, and when the record is no longer needed.
func TuningChanged(old, next *v1alpha1.ProviderTuning) bool {
	return SpecChanged(old, next) || old.Status.Deployment != next.Status.Deployment ||
		render.LastApplied(old) != nil && render.LastApplied(next) == nil
}

// Enqueue reconciles the names that an object leads to in its own namespace.
func Enqueue[T client.Object](names func(context.Context, T) ([]string, error)) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, object client.Object) (requests []reconcile.Request) {
		found, err := names(ctx, object.(T))
		if err != nil && ctx.Err() == nil {
			log.FromContext(ctx).Error(err, "Leaving an event to the next full sync", "object", client.ObjectKeyFromObject(object))
		}
		for _, name := range found {
			if name != "" {
				requests = append(requests, reconcile.Request{NamespacedName: client.ObjectKey{Namespace: object.GetNamespace(), Name: name}})
			}
		}
		return requests
	})
}

// DeploymentsOfTuning names the Deployments that t governs or asks for.
func (x *Index) DeploymentsOfTuning(ctx context.Context, t *v1alpha1.ProviderTuning) ([]string, error) {
	candidates, err := x.cached(t.Namespace).candidates(ctx, t, maxObjectsPerRead)
	return append(namesOf(candidates), t.Status.Deployment), err
}

// SiblingsOfDeployment names the Deployments that may gain or lose a tuning, or
// start or stop counting as the manager, when d comes or goes.
func (x *Index) SiblingsOfDeployment(ctx context.Context, d *appsv1.Deployment) ([]string, error) {
	ns, id := x.cached(d.Namespace), x.identify(d)
	untargeted, err := ns.tunings(ctx, id.providers, "", "")
	if err != nil {
		return nil, err
	}
	names, err := collect(ctx, untargeted, x.DeploymentsOfTuning)
	if err != nil || id.match != certain {
		return names, err
	}
	outranked, err := ns.deployments(ctx, id.providers, []match{guessed}, maxObjectsPerRead)
	return append(names, namesOf(outranked)...), err
}

// DeploymentsOfFlagSet names the Deployments of a flag set's provider.
func (x *Index) DeploymentsOfFlagSet(ctx context.Context, set *v1alpha1.ProviderFlagSet) ([]string, error) {
	deployments, err := x.cached(set.Namespace).deployments(ctx, x.providersOf(set), allMatches, 0)
	return namesOf(deployments), err
}

// TuningsOfDeployment names the tunings that may ask for d.
func (x *Index) TuningsOfDeployment(ctx context.Context, d *appsv1.Deployment) ([]string, error) {
	tunings, err := x.cached(d.Namespace).tunings(ctx, x.identify(d).providers, d.Name, "")
	return namesOf(tunings), err
}

// RivalsOfTuning names the tunings that may ask for the same Deployment as t.
func (x *Index) RivalsOfTuning(ctx context.Context, t *v1alpha1.ProviderTuning) ([]string, error) {
	candidates, err := x.cached(t.Namespace).candidates(ctx, t, maxObjectsPerRead)
	if err != nil {
		return nil, err
	}
	return collect(ctx, candidates, x.TuningsOfDeployment)
}

// TuningsOfFlagSet names the tunings of a flag set's provider.
func (x *Index) TuningsOfFlagSet(ctx context.Context, set *v1alpha1.ProviderFlagSet) ([]string, error) {
	return collect(ctx, x.providersOf(set), func(ctx context.Context, provider *string) ([]string, error) {
		var list v1alpha1.ProviderTuningList
		err := x.cache.List(ctx, &list, client.InNamespace(set.Namespace), client.MatchingFields{byProvider: *provider})
		return namesOf(list.Items), err
	})
}

// providersOf returns the name that a flag set gives and, for a raw label, the catalog's.
func (x *Index) providersOf(set *v1alpha1.ProviderFlagSet) []string {
	if set.Spec.Provider == "" {
		return x.catalog.Providers() // It declares rebuilds of them all.
	}
	if name, err := x.catalog.Find(set.Spec.Provider); err == nil && name != set.Spec.Provider {
		return []string{set.Spec.Provider, name}
	}
	return []string{set.Spec.Provider}
}

// collect joins the names that each item leads to.
func collect[T any](ctx context.Context, items []T, names func(context.Context, *T) ([]string, error)) ([]string, error) {
	var all []string
	for i := range items {
		found, err := names(ctx, &items[i])
		if all = append(all, found...); err != nil {
			return all, err
		}
	}
	return all, nil
}

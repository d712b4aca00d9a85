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
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/render"
	"github.com/capiflags/capiflags/internal/render/record"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/workload"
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

// IdentityChanged reports a change that may alter which provider a Deployment runs, if any.
func IdentityChanged(old, next *appsv1.Deployment) bool {
	return old.Labels[translate.ProviderLabel] != next.Labels[translate.ProviderLabel] ||
		TemplateDigest(old) != TemplateDigest(next)
}

// RenderChanged reports a change to anything in a Deployment that its render depends on.
func RenderChanged(old, next *appsv1.Deployment) bool {
	return IdentityChanged(old, next) || render.HasRecord(old) != render.HasRecord(next) ||
		old.Annotations[record.Annotation] != next.Annotations[record.Annotation] ||
		!reflect.DeepEqual(old.OwnerReferences, next.OwnerReferences) ||
		!reflect.DeepEqual(old.Spec.Replicas, next.Spec.Replicas)
}

// RolloutChanged reports whether a Deployment's rollout is in another state.
func RolloutChanged(old, next *appsv1.Deployment) bool {
	return workload.Observed(old) != workload.Observed(next) || workload.RolloutOf(old) != workload.RolloutOf(next) ||
		!workload.AvailableSince(old).Equal(workload.AvailableSince(next)) ||
		old.Spec.Paused != next.Spec.Paused || !old.DeletionTimestamp.Equal(next.DeletionTimestamp)
}

// TuningChanged reports a new spec, and two of the controller's own status writes: when the tuning gains or loses
// its Deployment, and when the record is no longer needed.
func TuningChanged(old, next *v1alpha1.ProviderTuning) bool {
	return SpecChanged(old, next) || old.Status.Deployment != next.Status.Deployment ||
		render.LastApplied(old) != nil && render.LastApplied(next) == nil
}

// Names returns the names of the objects that an event's object affects. They are in that object's namespace.
type Names[T client.Object] func(context.Context, T) ([]string, error)

// Requests returns a request for each name. It is a [handler.MapFunc].
func (names Names[T]) Requests(ctx context.Context, object client.Object) (requests []reconcile.Request) {
	found, err := names(ctx, object.(T))
	key := client.ObjectKeyFromObject(object)
	if err != nil && ctx.Err() == nil {
		log.FromContext(ctx).Error(err, "Leaving an event to the next full sync", "object", key)
	}
	for _, key.Name = range found {
		if key.Name != "" {
			requests = append(requests, reconcile.Request{NamespacedName: key})
		}
	}
	return requests
}

// Enqueue reconciles the objects that names returns.
func Enqueue[T client.Object](names Names[T]) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(names.Requests)
}

// DeploymentsOfTuning names the Deployments that t governs or may select.
func (x *Index) DeploymentsOfTuning(ctx context.Context, t *v1alpha1.ProviderTuning) ([]string, error) {
	candidates, err := x.cachedCandidates(ctx, t)
	return append(namesOf(candidates), t.Status.Deployment), err
}

// SiblingsOfDeployment names the Deployments that may gain or lose a tuning, or
// start or stop counting as the manager, when d is created or deleted.
func (x *Index) SiblingsOfDeployment(ctx context.Context, d *appsv1.Deployment) ([]string, error) {
	id := x.identify(d)
	untargeted, err := x.cachedTunings(ctx, d.Namespace, planner.Identity{Providers: id.Providers})
	if err != nil {
		return nil, err
	}
	names, err := collect(ctx, untargeted, x.DeploymentsOfTuning)
	if err != nil || id.Certainty != planner.Certain {
		return names, err
	}
	outranked, err := x.cachedDeployments(ctx, d.Namespace, indexKeys(id.Providers, planner.Guessed), maxObjectsPerRead)
	return append(names, namesOf(outranked)...), err
}

// DeploymentsOfFlagSet names all Deployments in a flag set's namespace. Flag sets change too seldom to need an index.
func (x *Index) DeploymentsOfFlagSet(ctx context.Context, set *v1alpha1.ProviderFlagSet) ([]string, error) {
	var list appsv1.DeploymentList
	err := x.Cache.List(ctx, &list, client.InNamespace(set.Namespace))
	return namesOf(list.Items), err
}

// TuningsOfDeployment names the tunings that may select d.
func (x *Index) TuningsOfDeployment(ctx context.Context, d *appsv1.Deployment) ([]string, error) {
	tunings, err := x.cachedTunings(ctx, d.Namespace, x.identify(d))
	return namesOf(tunings), err
}

// RivalsOfTuning names the tunings that may select the same Deployment as t.
func (x *Index) RivalsOfTuning(ctx context.Context, t *v1alpha1.ProviderTuning) ([]string, error) {
	candidates, err := x.cachedCandidates(ctx, t)
	if err != nil {
		return nil, err
	}
	return collect(ctx, candidates, x.TuningsOfDeployment)
}

// TuningsOfFlagSet names the tunings in a flag set's namespace.
func (x *Index) TuningsOfFlagSet(ctx context.Context, set *v1alpha1.ProviderFlagSet) ([]string, error) {
	var list v1alpha1.ProviderTuningList
	err := x.Cache.List(ctx, &list, client.InNamespace(set.Namespace))
	return namesOf(list.Items), err
}

// cachedCandidates returns some of the cached Deployments that t may select.
func (x *Index) cachedCandidates(ctx context.Context, t *v1alpha1.ProviderTuning) ([]appsv1.Deployment, error) {
	return (&namespace{Reader: Reader{Index: x}, name: t.Namespace}).candidates(ctx, t, maxObjectsPerRead)
}

// collect calls names for each item, and joins the results.
func collect[T any](
	ctx context.Context, items []T, names func(context.Context, *T) ([]string, error),
) ([]string, error) {
	var all []string
	for i := range items {
		found, err := names(ctx, &items[i])
		if all = append(all, found...); err != nil {
			return all, err
		}
	}
	return all, nil
}

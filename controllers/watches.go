package controllers

import (
	"context"
	"reflect"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/record"
	"github.com/capiflags/capiflags/internal/rollout"
	"github.com/capiflags/capiflags/providerflags"
)

func (s *syncer) watch(mgr manager.Manager) error {
	s.progress = map[types.NamespacedName]*progress{}
	return builder.ControllerManagedBy(mgr).Named("sync").WithOptions(s.opts.controller()).
		For(&appsv1.Deployment{}, onUpdate(func(old, next *appsv1.Deployment) bool {
			return isFullSync(old, next) || renderMoves(old, next) || rolloutMoves(old, next)
		})).
		Watches(&appsv1.Deployment{}, enqueue(s.reader.siblingsOf), onUpdate(identityMoves)).
		Watches(&v1alpha1.ProviderTuning{}, enqueue(s.reader.deploymentsOf), onUpdate(tuningMoves)).
		Watches(&v1alpha1.ProviderFlagSet{}, enqueue(s.reader.deploymentsTaughtBy), onUpdate(flagSetMoves)).
		Complete(s)
}

func (u *unassigned) watch(mgr manager.Manager) error {
	return builder.ControllerManagedBy(mgr).Named("unassigned").WithOptions(u.opts.controller()).
		For(&v1alpha1.ProviderTuning{}, onUpdate(func(old, next *v1alpha1.ProviderTuning) bool {
			return isFullSync(old, next) || tuningMoves(old, next)
		})).
		Watches(&v1alpha1.ProviderTuning{}, enqueue(u.reader.rivalsOf), onUpdate(tuningMoves)).
		Watches(&appsv1.Deployment{}, enqueue(u.reader.tuningsOf), onUpdate(renderMoves)).
		Watches(&v1alpha1.ProviderFlagSet{}, enqueue(u.reader.tuningsTaughtBy), onUpdate(flagSetMoves)).
		Complete(u)
}

func (o Options) controller() controller.Options {
	return controller.Options{
		MaxConcurrentReconciles: o.Workers,
		RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](o.RetryBaseDelay, o.RetryMaxDelay),
	}
}

// onUpdate passes every create and delete, and the updates that matter.
func onUpdate[T client.Object](matters func(old, next T) bool) builder.Predicates {
	return builder.WithPredicates(predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		// After a broken watch, a delete and a create arrive as one update.
		return e.ObjectOld.GetUID() != e.ObjectNew.GetUID() || matters(e.ObjectOld.(T), e.ObjectNew.(T))
	}})
}

func isFullSync(old, next client.Object) bool {
	return old.GetResourceVersion() == next.GetResourceVersion()
}

// identityMoves reports a change that may make a Deployment another provider's, or nobody's.
func identityMoves(old, next *appsv1.Deployment) bool {
	return old.Labels[providerflags.ProviderLabel] != next.Labels[providerflags.ProviderLabel] ||
		templateDigest(old) != templateDigest(next)
}

func renderMoves(old, next *appsv1.Deployment) bool {
	return identityMoves(old, next) || hasRecord(old) != hasRecord(next) ||
		old.Annotations[record.Annotation] != next.Annotations[record.Annotation] ||
		!reflect.DeepEqual(old.OwnerReferences, next.OwnerReferences)
}

func rolloutMoves(old, next *appsv1.Deployment) bool {
	return rollout.Observed(old) != rollout.Observed(next) || !reflect.DeepEqual(rollout.Of(old), rollout.Of(next))
}

// tuningMoves passes two kinds of our own status writes: a change of hands
// between the two controllers, and the end of the need for a record.
func tuningMoves(old, next *v1alpha1.ProviderTuning) bool {
	return old.Generation != next.Generation || old.Status.Deployment != next.Status.Deployment ||
		witnessed(inputs{tuning: old}) != nil && witnessed(inputs{tuning: next}) == nil
}

func flagSetMoves(old, next *v1alpha1.ProviderFlagSet) bool { return old.Generation != next.Generation }

// enqueue makes requests of the names that an object leads to in its own namespace.
func enqueue[T client.Object](names func(context.Context, T) ([]string, error)) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, object client.Object) []reconcile.Request {
		found, err := names(ctx, object.(T))
		if err != nil && ctx.Err() == nil {
			log.FromContext(ctx).Error(err, "Leaving an event to the next full sync", "object", client.ObjectKeyFromObject(object))
		}
		var requests []reconcile.Request
		for _, name := range found {
			if name != "" {
				requests = append(requests, reconcile.Request{NamespacedName: types.NamespacedName{Namespace: object.GetNamespace(), Name: name}})
			}
		}
		return requests
	})
}

// deploymentsOf names the Deployments that t governs or asks for. Where there
// are more than a few, it can have none of them.
func (r reader) deploymentsOf(ctx context.Context, t *v1alpha1.ProviderTuning) ([]string, error) {
	candidates, err := r.candidates(ctx, t, few)
	return append(namesOf(candidates), t.Status.Deployment), err
}

// siblingsOf names the Deployments that gain or lose a tuning, or their
// standing as a manager, as d comes or goes.
func (r reader) siblingsOf(ctx context.Context, d *appsv1.Deployment) ([]string, error) {
	id := r.identify(d)
	untargeted, err := r.indexedTunings(ctx, client.ObjectKey{Namespace: d.Namespace}, id)
	var names []string
	for i := 0; err == nil && i < len(untargeted); i++ {
		var more []string
		more, err = r.deploymentsOf(ctx, &untargeted[i])
		names = append(names, more...)
	}
	if err != nil || id.standing != certain {
		return names, err
	}
	outranked, err := r.deployments(ctx, d.Namespace, id.providers, []standing{guessed}, few)
	return append(names, namesOf(outranked)...), err
}

func (r reader) deploymentsTaughtBy(ctx context.Context, set *v1alpha1.ProviderFlagSet) ([]string, error) {
	taught, err := r.deployments(ctx, set.Namespace, r.providersOf(set), standings, 0)
	return namesOf(taught), err
}

// providersOf returns the name that a flag set gives and, for a raw label, the catalog's.
func (r reader) providersOf(set *v1alpha1.ProviderFlagSet) []string {
	if name, err := r.catalog.Find(set.Spec.Provider); err == nil && name != set.Spec.Provider {
		return []string{set.Spec.Provider, name}
	}
	return []string{set.Spec.Provider}
}

func (r reader) tuningsOf(ctx context.Context, d *appsv1.Deployment) ([]string, error) {
	tunings, err := r.indexedTunings(ctx, client.ObjectKeyFromObject(d), r.identify(d))
	return namesOf(tunings), err
}

// rivalsOf names the tunings that may ask for the same Deployment as t.
func (r reader) rivalsOf(ctx context.Context, t *v1alpha1.ProviderTuning) ([]string, error) {
	candidates, err := r.candidates(ctx, t, few)
	var names []string
	for i := 0; err == nil && i < len(candidates); i++ {
		var more []string
		more, err = r.tuningsOf(ctx, &candidates[i])
		names = append(names, more...)
	}
	return names, err
}

func (r reader) tuningsTaughtBy(ctx context.Context, set *v1alpha1.ProviderFlagSet) ([]string, error) {
	var names []string
	for _, provider := range r.providersOf(set) {
		var list v1alpha1.ProviderTuningList
		if err := r.cache.List(ctx, &list, client.InNamespace(set.Namespace), client.MatchingFields{byProvider: provider}); err != nil {
			return nil, err
		}
		names = append(names, namesOf(list.Items)...)
	}
	return names, nil
}

func namesOf[T any, P interface {
	*T
	GetName() string
}](objects []T) []string {
	names := make([]string, len(objects))
	for i := range objects {
		names[i] = P(&objects[i]).GetName()
	}
	return names
}

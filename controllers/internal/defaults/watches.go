package defaults

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/controllers/internal/lookup"
	"github.com/capiflags/capiflags/internal/render"
)

// SetupWithManager starts the watches. Every event leads to the same request,
// since the order of the rollouts is one decision for the whole cluster.
func (r *Reconciler) SetupWithManager(mgr manager.Manager, opts controller.Options) error {
	c, err := client.NewWithWatch(mgr.GetConfig(), client.Options{HTTPClient: mgr.GetHTTPClient(), Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper()})
	if err != nil {
		return err
	}
	r.backoff = workqueue.NewTypedItemExponentialFailureRateLimiter[struct{}](r.RetryBaseDelay, r.RetryMaxDelay)
	if r.informer, err = newInformer(c); err != nil {
		return err
	}
	if err := mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
		r.informer.RunWithContext(ctx)
		return nil
	})); err != nil {
		return err
	}
	all := handler.EnqueueRequestsFromMapFunc(func(context.Context, client.Object) []reconcile.Request { return []reconcile.Request{{}} })
	whileInUse := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, object client.Object) []reconcile.Request {
		if d, ok := object.(*appsv1.Deployment); len(r.informer.GetStore().ListKeys()) > 0 || r.busy.Load() || ok && render.Deployment(d).AppliedDefaults != nil {
			return []reconcile.Request{{}}
		}
		return nil
	})
	opts.MaxConcurrentReconciles = 1
	return builder.ControllerManagedBy(mgr).Named("defaults").WithOptions(opts).
		WatchesRawSource(&source.Informer{Informer: r.informer, Handler: all}).
		Watches(&appsv1.Deployment{}, whileInUse, lookup.OnUpdate(lookup.RenderChanged, lookup.RolloutChanged, lookup.IsResync)).
		Watches(&v1alpha1.ProviderTuning{}, whileInUse, lookup.OnUpdate(lookup.TuningChanged)).
		Watches(&v1alpha1.ProviderFlagSet{}, whileInUse, lookup.OnUpdate(lookup.SpecChanged[client.Object])).
		Complete(r)
}

// newInformer watches DefaultTunings outside the manager's cache, which would
// not start in a cluster that lacks their CRD. It keeps trying until that is there.
func newInformer(c client.WithWatch) (toolscache.SharedIndexInformer, error) {
	informer := toolscache.NewSharedIndexInformer(&toolscache.ListWatch{
		ListWithContextFunc: func(ctx context.Context, _ metav1.ListOptions) (runtime.Object, error) {
			list := &v1alpha1.DefaultTuningList{}
			return list, client.IgnoreNotFound(c.List(ctx, list))
		},
		WatchFuncWithContext: func(ctx context.Context, opts metav1.ListOptions) (watch.Interface, error) {
			return c.Watch(ctx, &v1alpha1.DefaultTuningList{}, &client.ListOptions{Raw: &opts})
		},
	}, &v1alpha1.DefaultTuning{}, 0, nil)
	return informer, informer.SetWatchErrorHandlerWithContext(func(ctx context.Context, r *toolscache.Reflector, err error) {
		if !apierrors.IsNotFound(err) {
			toolscache.DefaultWatchErrorHandler(ctx, r, err)
		}
	})
}

package syncer

import (
	"context"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/watch"
	toolscache "k8s.io/client-go/tools/cache"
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

// setup maps every event to the same request, because the order of the rollouts is one decision for the cluster.
func (r *defaultsReconciler) setup(mgr manager.Manager, opts controller.Options) error {
	c, err := client.NewWithWatch(mgr.GetConfig(), client.Options{
		HTTPClient: mgr.GetHTTPClient(), Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper(),
	})
	if err != nil {
		return err
	}
	if r.informer, err = newInformer(c); err != nil {
		return err
	}
	if err := mgr.Add(manager.RunnableFunc(func(ctx context.Context) error {
		r.informer.RunWithContext(ctx)
		return nil
	})); err != nil {
		return err
	}
	all := handler.EnqueueRequestsFromMapFunc(func(context.Context, client.Object) []reconcile.Request {
		return []reconcile.Request{{}}
	})
	onProgram, onTuning := lookup.OnUpdate(programChanged, lookup.IsResync), lookup.OnUpdate(lookup.TuningChanged)
	onSpec := lookup.OnUpdate(lookup.SpecChanged[client.Object])
	opts.MaxConcurrentReconciles = 1
	return builder.ControllerManagedBy(mgr).Named("defaults").WithOptions(opts).
		WatchesRawSource(&source.Informer{Informer: r.informer, Handler: all}).
		// A patch needs the latest resourceVersion, so no update of a Deployment is filtered out.
		Watches(&appsv1.Deployment{}, handler.EnqueueRequestsFromMapFunc(r.onDeployment)).
		Watches(&appsv1.Deployment{}, outdates(r, r.withSiblings), onProgram).
		Watches(&v1alpha1.ProviderTuning{}, outdates(r, r.Reader.DeploymentsOfTuning), onTuning).
		Watches(&v1alpha1.ProviderFlagSet{}, outdates(r, r.Reader.DeploymentsOfFlagSet), onSpec).
		Complete(r)
}

// onDeployment has a Deployment read again, unless the cluster does not use DefaultTunings.
func (r *defaultsReconciler) onDeployment(_ context.Context, d client.Object) []reconcile.Request {
	if !r.inUse.Load() && render.Deployment(d.(*appsv1.Deployment)).AppliedDefaults == nil {
		return nil
	}
	r.touched.add(client.ObjectKeyFromObject(d), false)
	return []reconcile.Request{{}}
}

// outdates has the Deployments that names returns rendered again, unless the cluster does not use DefaultTunings.
func outdates[T client.Object](r *defaultsReconciler, names lookup.Names[T]) handler.EventHandler {
	return handler.EnqueueRequestsFromMapFunc(func(ctx context.Context, object client.Object) []reconcile.Request {
		if !r.inUse.Load() {
			return nil
		}
		for _, affected := range names.Requests(ctx, object) {
			r.touched.add(affected.NamespacedName, true)
		}
		// A tuning reaches the DefaultTunings' findings only through a provider's render, which plan compares.
		if _, isTuning := object.(*v1alpha1.ProviderTuning); !isTuning {
			r.recheck.Store(true)
		}
		return []reconcile.Request{{}}
	})
}

func (r *defaultsReconciler) withSiblings(ctx context.Context, d *appsv1.Deployment) ([]string, error) {
	siblings, err := r.Reader.SiblingsOfDeployment(ctx, d)
	return append(siblings, d.Name), err
}

// programChanged reports a change that may pair other Deployments with other tunings. New arguments do not.
func programChanged(old, next *appsv1.Deployment) bool {
	same := func(a, b corev1.Container) bool {
		return a.Name == b.Name && a.Image == b.Image && slices.Equal(a.Command, b.Command)
	}
	return !maps.Equal(old.Labels, next.Labels) ||
		!slices.EqualFunc(old.Spec.Template.Spec.Containers, next.Spec.Template.Spec.Containers, same)
}

// newInformer watches DefaultTunings outside the manager's cache, which would
// not start in a cluster that lacks their CRD. The informer retries until the CRD is installed.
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
	onError := func(ctx context.Context, r *toolscache.Reflector, err error) {
		if !apierrors.IsNotFound(err) {
			toolscache.DefaultWatchErrorHandler(ctx, r, err)
		}
	}
	return informer, informer.SetWatchErrorHandlerWithContext(onError)
}

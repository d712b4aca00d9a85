package syncer

import (
	"context"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/controllers/internal/lookup"
)

// tuningReconciler writes the status of the ProviderTunings that govern no Deployment.
type tuningReconciler struct{ *Syncer }

func (r *tuningReconciler) setup(mgr manager.Manager, opts controller.Options) error {
	onRender, onTuning := lookup.OnUpdate(lookup.RenderChanged), lookup.OnUpdate(lookup.TuningChanged)
	onSpec := lookup.OnUpdate(lookup.SpecChanged[client.Object])
	return builder.ControllerManagedBy(mgr).Named("tuning").WithOptions(opts).
		For(&v1alpha1.ProviderTuning{}, lookup.OnUpdate(lookup.TuningChanged, lookup.IsResync)).
		Watches(&v1alpha1.ProviderTuning{}, lookup.Enqueue(r.Reader.RivalsOfTuning), onTuning).
		Watches(&appsv1.Deployment{}, lookup.Enqueue(r.Reader.TuningsOfDeployment), onRender).
		Watches(&v1alpha1.ProviderFlagSet{}, lookup.Enqueue(r.Reader.TuningsOfFlagSet), onSpec).
		Complete(r)
}

// Reconcile explains in a tuning's status why it governs no Deployment. It skips a tuning that governs one.
func (r *tuningReconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	t := &v1alpha1.ProviderTuning{}
	if err := r.Reader.Cache.Get(ctx, req.NamespacedName, t); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	in, err := r.Reader.ForTuning(ctx, t)
	if err != nil {
		return reconcile.Result{}, err
	}
	status, unassigned := unassignedStatus(in)
	if !unassigned {
		return reconcile.Result{}, nil
	}
	next := *t
	next.Status = status
	untilStalled := r.stallTimer().mark(t.Status.Conditions, &next.Status.Conditions)
	if _, err = r.writeStatus(ctx, t, &next); apierrors.IsConflict(err) {
		return reconcile.Result{RequeueAfter: r.RetryBaseDelay}, nil
	} else if err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	return reconcile.Result{RequeueAfter: untilStalled}, nil
}

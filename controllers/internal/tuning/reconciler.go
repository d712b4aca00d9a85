// Package tuning builds and writes the status of ProviderTunings.
//
// Its reconciler reports on the tunings that govern no Deployment. Package
// deployment reports on the others, as it works through their Deployments.
package tuning

import (
	"context"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/controllers/internal/lookup"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/providerflags"
)

// Reconciler writes the status of the tunings that govern no Deployment.
type Reconciler struct {
	Reader lookup.Reader
	Writer Writer
	// ConflictDelay is the wait after a status write that lost a race.
	ConflictDelay time.Duration
}

// SetupWithManager starts the watches.
func (r *Reconciler) SetupWithManager(mgr manager.Manager, opts controller.Options) error {
	// The registry is global, so a second manager in one process takes the first one's place.
	metrics.Registry.Unregister(unappliedCollector{})
	if err := metrics.Registry.Register(unappliedCollector{r.Reader.Index}); err != nil {
		return err
	}
	// The name is a label of the controller's metrics, so dashboards depend on it.
	return builder.ControllerManagedBy(mgr).Named("unassigned").WithOptions(opts).
		For(&v1alpha1.ProviderTuning{}, lookup.OnUpdate(lookup.TuningChanged, lookup.IsResync)).
		Watches(&v1alpha1.ProviderTuning{}, lookup.Enqueue(r.Reader.RivalsOfTuning), lookup.OnUpdate(lookup.TuningChanged)).
		Watches(&appsv1.Deployment{}, lookup.Enqueue(r.Reader.TuningsOfDeployment), lookup.OnUpdate(lookup.RenderChanged)).
		Watches(&v1alpha1.ProviderFlagSet{}, lookup.Enqueue(r.Reader.TuningsOfFlagSet), lookup.OnUpdate(lookup.SpecChanged[client.Object])).
		Complete(r)
}

// Reconcile says in a tuning's status why it governs no Deployment, if that is so.
func (r *Reconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	t := &v1alpha1.ProviderTuning{}
	if err := r.Reader.Cache().Get(ctx, req.NamespacedName, t); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	in, err := r.Reader.ForTuning(ctx, t)
	if err != nil {
		return reconcile.Result{}, err
	}
	result := planner.Plan(in)
	refusal, refused := result.Refusals[0]
	if !refused {
		return reconcile.Result{}, nil
	}

	target := &result.Targets[slices.IndexFunc(result.Targets, func(t planner.Target) bool { return t.Tuning == 0 })]
	status := newStatus(t, target.Plan, result.About(target))
	// The settings are kept for a Deployment that may come back, not for one that the tuning has left.
	if t.Spec.Paused || !retargeted(t) {
		status.Applied = t.Status.Applied
	}
	valid, applied := validFor(target.Plan, result.Rejections(providerflags.SubjectTuning, 0)), r.refused(t, refusal)
	status.Conditions = MergeConditions(t.Status.Conditions, t.Generation, valid, applied, AsReady(applied))
	if _, err = r.Writer.WriteStatus(ctx, t, status); apierrors.IsConflict(err) {
		return reconcile.Result{RequeueAfter: r.ConflictDelay}, nil
	}
	return reconcile.Result{}, client.IgnoreNotFound(err)
}

func (r *Reconciler) refused(t *v1alpha1.ProviderTuning, refusal providerflags.Finding) metav1.Condition {
	reason := v1alpha1.ReasonNoDeployment
	switch {
	case t.Namespace == r.Reader.Policy.OwnNamespace:
		reason = v1alpha1.ReasonNamespaceExcluded
	case refusal.Code == providerflags.CodeConflict:
		reason = v1alpha1.ReasonConflict
	case refusal.Code == providerflags.CodeAmbiguousTarget:
		reason = v1alpha1.ReasonAmbiguousTarget
	}
	return notApplied(reason, refusal.String())
}

package controllers

import (
	"context"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/providerflags"
)

const ownNamespace = "capiflags does not act in its own namespace; put the tuning in the provider's namespace"

// unassigned reports on the tunings that govern no Deployment, which the
// syncer, being keyed by Deployment, never comes to.
type unassigned struct {
	opts     Options
	reader   reader
	renderer renderer
	reporter reporter
}

func (u *unassigned) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	t := &v1alpha1.ProviderTuning{}
	if err := u.reader.cache.Get(ctx, req.NamespacedName, t); err != nil {
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	p, err := u.reader.place(ctx, t)
	if err != nil || p.refusal == nil && t.Namespace != u.opts.Namespace {
		return reconcile.Result{}, err
	}
	plan, err := u.renderer.preview(ctx, u.reader, t, p)
	if err != nil {
		return reconcile.Result{}, err
	}

	status := describe(t, plan)
	// Settings are held for a Deployment that may come back, not for one that the tuning has left.
	if t.Spec.Paused || !aimMoved(t) {
		status.Applied = t.Status.Applied
	}
	applied := u.refused(t, p)
	setConditions(&status, t, valid(plan), applied, asReady(applied))
	if _, err = u.reporter.update(ctx, t, status); apierrors.IsConflict(err) {
		return reconcile.Result{RequeueAfter: u.opts.RetryBaseDelay}, nil
	}
	return reconcile.Result{}, client.IgnoreNotFound(err)
}

func (u *unassigned) refused(t *v1alpha1.ProviderTuning, p placement) metav1.Condition {
	switch {
	case t.Namespace == u.opts.Namespace:
		return notApplied(v1alpha1.ReasonNamespaceExcluded, ownNamespace)
	case p.refusal.Code == providerflags.CodeConflict:
		return notApplied(v1alpha1.ReasonConflict, p.refusal.String())
	case p.refusal.Code == providerflags.CodeAmbiguousTarget:
		return notApplied(v1alpha1.ReasonAmbiguousTarget, p.refusal.String())
	}
	return notApplied(v1alpha1.ReasonNoDeployment, p.refusal.String())
}

package syncer

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"sync/atomic"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	toolscache "k8s.io/client-go/tools/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/controllers/internal/lookup"
	"github.com/capiflags/capiflags/internal/planner"
)

// defaultsReconciler rolls DefaultTunings out to one provider at a time. It has a single worker.
//
// A Deployment keeps the defaults in its record until this controller patches it, so an installer's resync cannot
// start a rollout early. The order follows from the records and the Deployments' status, so a new leader continues
// where the previous leader stopped.
type defaultsReconciler struct {
	*Syncer

	informer toolscache.SharedIndexInformer
	// inUse is true if there is a DefaultTuning, or a provider whose defaults are yet to be removed.
	inUse atomic.Bool
	// known holds the labelled Deployments in the order of the rollout. touched names those to read again.
	known   []*provider
	touched touchedSet
	// advanced is true once a patch of this leader has had its effect.
	advanced bool

	// specs holds the generation of each DefaultTuning at the last reconcile. deletedAt is the last deletion.
	specs     map[types.UID]int64
	deletedAt time.Time

	// checked holds the findings about the current specs, and recheck is true if they may have changed.
	checked *planner.Result
	recheck atomic.Bool
	// reportedAt is when the status was last computed.
	reportedAt time.Time
	// notReadyReasons holds the series of the gauge defaultsNotReady, by the name of the DefaultTuning.
	notReadyReasons map[string]string
}

// Reconcile patches the providers that are due, and reports on all providers.
func (r *defaultsReconciler) Reconcile(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
	if !r.informer.HasSynced() {
		return reconcile.Result{RequeueAfter: r.StatusInterval}, nil
	}
	defaults := r.defaults()
	providers, err := r.providers(ctx, defaults)
	if err != nil {
		return reconcile.Result{}, err
	}

	wait := r.advance(ctx, providers, defaults)
	explainWait := len(defaults) == 0 && slices.ContainsFunc(providers, (*provider).waits)
	for _, p := range providers {
		r.sendNew(p.deployment, &p.sent, p.events(explainWait))
	}
	due, err := r.report(ctx, defaults, providers)
	if apierrors.IsConflict(err) {
		due = r.RetryBaseDelay
	} else if client.IgnoreNotFound(err) != nil {
		return reconcile.Result{}, err
	}
	if len(defaults) == 0 && !slices.ContainsFunc(providers, func(p *provider) bool { return p.reached }) {
		r.inUse.Store(false)
		// The watches no longer mark renders as outdated, so keep only what is known about the patches.
		for _, p := range r.known {
			*p = provider{key: p.key, observation: observation{deployment: p.deployment}, patches: p.patches}
		}
	}
	return reconcile.Result{RequeueAfter: soonest(wait, due)}, nil
}

// defaults returns the DefaultTunings sorted by name. If a spec has changed, it discards the renders and findings.
func (r *defaultsReconciler) defaults() []v1alpha1.DefaultTuning {
	var defaults []v1alpha1.DefaultTuning
	specs := map[types.UID]int64{}
	for _, object := range r.informer.GetStore().List() {
		t := object.(*v1alpha1.DefaultTuning)
		defaults, specs[t.UID] = append(defaults, *t), t.Generation
	}
	for uid := range r.specs {
		if _, ok := specs[uid]; !ok {
			r.deletedAt = time.Now()
		}
	}
	if !maps.Equal(specs, r.specs) {
		r.specs, r.checked = specs, nil
		for _, p := range r.known {
			p.planned = false
		}
	}
	slices.SortFunc(defaults, func(a, b v1alpha1.DefaultTuning) int { return cmp.Compare(a.Name, b.Name) })
	return defaults
}

// advance patches the providers that are due. It returns how long until the next attempt, or 0 to wait for an event.
func (r *defaultsReconciler) advance(
	ctx context.Context, providers []*provider, defaults []v1alpha1.DefaultTuning,
) (wait time.Duration) {
	statuses := make([]progress, len(providers))
	for i, p := range providers {
		if !p.settled {
			wait = soonest(wait, r.refresh(ctx, p))
		}
		statuses[i] = p.progress
	}
	for _, i := range dueProviders(statuses) {
		p := providers[i]
		if delay := r.patchDelay(&p.patches, p.step == restart, r.deletedAt, time.Now()); delay > 0 {
			wait = soonest(wait, delay)
			continue
		}
		restarted := r.applyDefaults(ctx, p, defaults)
		wait = soonest(soonest(wait, r.refresh(ctx, p)), r.RetryBaseDelay)
		// Even a patch that should only update the record restarts the pods if the webhook has read a later edit.
		if restarted {
			break
		}
	}
	return wait
}

// applyDefaults has the webhook render a provider with the current defaults, and reports whether its pods restart.
func (r *defaultsReconciler) applyDefaults(ctx context.Context, p *provider, defaults []v1alpha1.DefaultTuning) bool {
	ctx = log.IntoContext(ctx, log.FromContext(ctx, "deployment", p.name()))
	generation := p.deployment.Generation
	result, restarted := r.patch(ctx, &p.patches, patchRequest{
		observation: &p.observation, name: p.name(), fieldManager: lookup.DefaultsFieldManager,
		verify: func(stored *appsv1.Deployment) (bool, error) {
			err := r.plan(ctx, p, stored, defaults)
			return p.step == noStep || p.step == finishRestore && stored.Generation != generation, err
		},
	})
	r.advanced = r.advanced || result == patchRendered
	if result == patchConflict {
		p.patches.fail(time.Now(), r.nextRetryDelay(p.patches.retryDelay), nil)
	}
	return restarted
}

package syncer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/controllers/internal/lookup"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/render"
)

// deploymentReconciler keeps a provider's Deployment rendered with its ProviderTuning, and reports on it.
type deploymentReconciler struct {
	*Syncer

	states deploymentStates
}

func (r *deploymentReconciler) setup(mgr manager.Manager, opts controller.Options) error {
	b := builder.ControllerManagedBy(mgr).Named("sync").WithOptions(opts)
	if r.Probes != nil {
		b = b.WatchesRawSource(r.Probes.Changes())
	}
	onIdentity, onTuning := lookup.OnUpdate(lookup.IdentityChanged), lookup.OnUpdate(lookup.TuningChanged)
	onSpec := lookup.OnUpdate(lookup.SpecChanged[client.Object])
	return b.For(&appsv1.Deployment{}, lookup.OnUpdate(lookup.RenderChanged, lookup.RolloutChanged, lookup.IsResync)).
		Watches(&appsv1.Deployment{}, lookup.Enqueue(r.Reader.SiblingsOfDeployment), onIdentity).
		Watches(&appsv1.Deployment{}, handler.EnqueueRequestsFromMapFunc(r.Reader.GatePeersOfDeployment), onIdentity).
		Watches(&v1alpha1.ProviderTuning{}, lookup.Enqueue(r.Reader.DeploymentsOfTuning), onTuning).
		Watches(&v1alpha1.ProviderFlagSet{}, lookup.Enqueue(r.Reader.DeploymentsOfFlagSet), onSpec).
		Complete(r)
}

// Reconcile has a Deployment rendered if it is out of date, and reports the outcome.
func (r *deploymentReconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	d := &appsv1.Deployment{}
	err := r.Reader.Cache.Get(ctx, req.NamespacedName, d)
	if err != nil || !render.IsLabelled(d) || d.Namespace == r.Reader.Policy.OwnNamespace {
		r.states.forget(req.NamespacedName)
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	s := r.states.get(d)
	if d.Generation < s.patches.generation {
		return r.waitForCache(s), nil
	}
	in, err := r.gather(ctx, d, s)
	if err != nil {
		return reconcile.Result{}, err
	}

	o := r.observe(ctx, d, s.withUnwritten(in))
	retry, conflict := r.converge(ctx, &o, in, s)
	if conflict {
		return r.waitForCache(s), nil
	}
	poll, err := r.report(ctx, &o, in, s)
	if err = errors.Join(err, o.ownerErr); isStale(err) {
		return r.waitForCache(s), nil
	} else if err != nil {
		return reconcile.Result{}, err
	}
	s.cacheWait = 0
	return reconcile.Result{RequeueAfter: soonest(retry, poll)}, nil
}

// waitForCache waits longer each time, so that a stuck watch does not cause a stream of conflicts.
func (r *deploymentReconciler) waitForCache(s *deploymentState) reconcile.Result {
	const firstWait = 50 * time.Millisecond
	s.cacheWait = min(max(2*s.cacheWait, firstWait), r.RetryMaxDelay)
	return reconcile.Result{RequeueAfter: s.cacheWait}
}

func (r *deploymentReconciler) gather(
	ctx context.Context, d *appsv1.Deployment, s *deploymentState,
) (planner.Input, error) {
	in, err := r.Reader.ForDeployment(ctx, d)
	if err != nil {
		return in, err
	}
	s.catchUp(in.Tunings)
	setsGates := func(t v1alpha1.ProviderTuning) bool { return len(t.Spec.FeatureGates) > 0 }
	if i := slices.IndexFunc(in.Tunings, setsGates); i >= 0 {
		err = r.Reader.AddGatePeers(ctx, &in, in.Tunings[i].Spec.Provider)
	}
	return in, err
}

// converge patches the Deployment if that is needed and due, and updates the observation. It returns how long until
// the next patch is due, or 0 if none is needed.
func (r *deploymentReconciler) converge(
	ctx context.Context, o *observation, in planner.Input, s *deploymentState,
) (retry time.Duration, conflict bool) {
	// A render that rests on a failed read is no reason for a patch.
	if o.upToDate() || o.ownerErr != nil {
		s.untunedAt, s.patches.backoff = time.Time{}, backoff{}
		skippedWrites.WithLabelValues("deployment_unchanged").Inc()
		return 0, false
	}
	wanted := o.Record.Output.Digest(s.uid)
	if o.Tuning != nil {
		wanted += fmt.Sprint("/", o.Tuning.Generation)
	}
	isNew := wanted != s.attempted
	if isNew {
		s.patches.retryAt = time.Time{} // An edit may be the fix, so it does not wait for the retry.
	}
	if wait := r.delay(o, s); wait > 0 {
		skippedWrites.WithLabelValues("delayed").Inc()
		return wait, false
	}

	result, _ := r.patch(ctx, &s.patches, patchRequest{
		observation: o, name: o.deployment.Name, fieldManager: lookup.FieldManager,
		verify: func(stored *appsv1.Deployment) (bool, error) {
			// The webhook is working. If its result is unexpected, it has probably read a newer tuning.
			if isNew && stored.Generation != o.deployment.Generation {
				s.patches.backoff = backoff{}
			}
			*o = r.observe(ctx, stored, s.withUnwritten(in))
			return o.upToDate(), nil
		},
	})
	deploymentWrites.WithLabelValues(string(result)).Inc()
	if result == patchRendered || result == patchConflict {
		return 0, result == patchConflict
	}
	s.attempted = wanted
	return max(r.delay(o, s), time.Millisecond), false
}

func (r *deploymentReconciler) delay(o *observation, s *deploymentState) time.Duration {
	now := time.Now()
	if o.Tuning != nil || render.Deployment(o.deployment).Applied == nil {
		s.untunedAt = time.Time{}
	} else if s.untunedAt.IsZero() {
		s.untunedAt = now
	}
	return r.patchDelay(&s.patches, o.Restarts(o.deployment) || o.Outdated, s.untunedAt, now)
}

// report puts an observation in the tuning's status, or in Events if there is no tuning. It returns how long until
// the pods should be read again or the tuning stalls, or 0.
func (r *deploymentReconciler) report(
	ctx context.Context, o *observation, in planner.Input, s *deploymentState,
) (poll time.Duration, err error) {
	o.obstacle = s.patches.obstacle
	if o.Tuning != nil || o.Annotation != "" {
		poll = r.observeRollout(ctx, &s.rollout, o)
	}
	s.setGauges(client.ObjectKeyFromObject(o.deployment), o.Target.Plan.Confidence, o.rollout.State)
	if o.Tuning == nil {
		r.sendNew(o.deployment, &s.events, o.warnings())
		return poll, nil
	}
	timer := r.stallTimer()
	if r.Probes != nil {
		m, registry := o.Target.Request.Manager, o.Target.Registry
		o.learned = r.Probes.Condition(o.deployment.Namespace, m, in.FlagSets)
		timer.learning = o.learned == nil && registry != nil && registry.NeedsLearning(m, "")
	}
	cached := &in.Tunings[o.Target.Tuning]
	next := *cached
	next.Status = o.status()
	poll = soonest(poll, timer.mark(cached.Status.Conditions, &next.Status.Conditions))
	stored, err := r.writeStatus(ctx, cached, &next)
	if s.unwritten = nil; err != nil {
		s.unwritten, s.unwrittenFor = next.Status.Applied, next.UID
	} else if stored != nil {
		s.written = stored.(*v1alpha1.ProviderTuning)
	}
	return poll, err
}

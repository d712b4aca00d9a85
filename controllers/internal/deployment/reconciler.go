// Package deployment keeps each provider's Deployment rendered, and reports on it.
//
// It renders from the cache as the webhook would. When that differs from what
// is stored, it has the webhook called, which alone writes arguments.
package deployment

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/controllers/internal/lookup"
	"github.com/capiflags/capiflags/controllers/internal/probe"
	"github.com/capiflags/capiflags/controllers/internal/tuning"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/render"
	"github.com/capiflags/capiflags/internal/text"
)

const (
	// firstCacheWait is the first wait for a cache that is behind.
	firstCacheWait = 50 * time.Millisecond
	// FailuresBeforeReport is the number of patches that may fail before status says why.
	FailuresBeforeReport = 3
	// DeletionGrace is how long a deleted tuning's settings stay, so that
	// `kubectl replace --force`, which deletes and creates, restarts nothing.
	DeletionGrace = 3 * time.Second
)

// Intervals have the meaning of the same fields of controllers.Options.
type Intervals struct {
	WriteInterval, StatusInterval, RetryBaseDelay, RetryMaxDelay time.Duration
}

// Reconciler works on one provider's Deployment at a time.
type Reconciler struct {
	Reader lookup.Reader
	Writer tuning.Writer
	// Probes is nil when the manager does not learn.
	Probes *probe.Reconciler
	Intervals

	// patchBackoff spaces out patches that fail, and cacheBackoff the retries
	// while the cache is behind, so that a stuck watch causes no stream of conflicts.
	patchBackoff, cacheBackoff workqueue.TypedRateLimiter[types.UID]

	mu     sync.Mutex
	states map[client.ObjectKey]*state
}

// SetupWithManager starts the watches.
func (r *Reconciler) SetupWithManager(mgr manager.Manager, opts controller.Options) error {
	r.states = map[client.ObjectKey]*state{}
	r.patchBackoff = workqueue.NewTypedItemExponentialFailureRateLimiter[types.UID](r.RetryBaseDelay, r.RetryMaxDelay)
	r.cacheBackoff = workqueue.NewTypedItemExponentialFailureRateLimiter[types.UID](firstCacheWait, r.RetryMaxDelay)
	b := builder.ControllerManagedBy(mgr)
	if r.Probes != nil {
		b = b.WatchesRawSource(r.Probes.Changes())
	}
	return b.Named("sync").WithOptions(opts).
		For(&appsv1.Deployment{}, lookup.OnUpdate(lookup.RenderChanged, lookup.RolloutChanged, lookup.IsResync)).
		Watches(&appsv1.Deployment{}, lookup.Enqueue(r.Reader.SiblingsOfDeployment), lookup.OnUpdate(lookup.IdentityChanged)).
		Watches(&appsv1.Deployment{}, handler.EnqueueRequestsFromMapFunc(r.Reader.GatePeersOfDeployment), lookup.OnUpdate(lookup.IdentityChanged)).
		Watches(&v1alpha1.ProviderTuning{}, lookup.Enqueue(r.Reader.DeploymentsOfTuning), lookup.OnUpdate(lookup.TuningChanged)).
		Watches(&v1alpha1.ProviderFlagSet{}, lookup.Enqueue(r.Reader.DeploymentsOfFlagSet), lookup.OnUpdate(lookup.SpecChanged[client.Object])).
		Complete(r)
}

// Reconcile has a Deployment rendered if it is out of date, and reports the outcome.
func (r *Reconciler) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	d := &appsv1.Deployment{}
	if err := r.Reader.Cache().Get(ctx, req.NamespacedName, d); err != nil || !lookup.IsLabelled(d) || d.Namespace == r.Reader.Policy.OwnNamespace {
		r.forget(req.NamespacedName)
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	s := r.stateOf(d)
	if d.Generation < s.generation {
		return reconcile.Result{RequeueAfter: r.cacheBackoff.When(s.uid)}, nil
	}
	in, err := r.Reader.ForDeployment(ctx, d, "")
	if err != nil {
		return reconcile.Result{}, err
	}
	s.catchUp(in.Tunings)
	if i := slices.IndexFunc(in.Tunings, func(t v1alpha1.ProviderTuning) bool { return len(t.Spec.FeatureGates) > 0 }); i >= 0 {
		if err := r.Reader.AddGatePeers(ctx, &in, in.Tunings[i].Spec.Provider); err != nil {
			return reconcile.Result{}, err
		}
	}

	o := r.observe(ctx, d, in, s)
	retry, err := r.converge(ctx, &o, in, s)
	if err == nil {
		var poll time.Duration
		if poll, err = r.report(ctx, &o, in, s); retry == 0 || poll > 0 && poll < retry {
			retry = poll
		}
	}
	switch err = errors.Join(err, o.OwnerErr); {
	case apierrors.IsConflict(err) || apierrors.IsNotFound(err):
		return reconcile.Result{RequeueAfter: r.cacheBackoff.When(s.uid)}, nil
	case err != nil:
		return reconcile.Result{}, err
	}
	r.cacheBackoff.Forget(s.uid)
	return reconcile.Result{RequeueAfter: retry}, nil
}

// observe renders d as the webhook would for a write that changes nothing.
func (r *Reconciler) observe(ctx context.Context, d *appsv1.Deployment, in planner.Input, s *state) tuning.Observation {
	in.Tunings = slices.Clone(in.Tunings)
	for i := range in.Tunings {
		if t := &in.Tunings[i]; s.unwritten != nil && t.UID == s.unwrittenFor {
			t.Status.Applied = s.unwritten
		}
	}
	var ownerErr error
	out := render.Render(render.NoOp(d), render.Input{Input: in, OwnerVersion: func() (version string) {
		version, ownerErr = r.Reader.OwnerVersion(ctx, d)
		return version
	}})
	return tuning.Observation{Outcome: out, Deployment: d, OwnerErr: ownerErr}
}

// converge has the webhook render the Deployment if that is due, and updates
// the observation. It returns how long until it should be called again, or 0.
func (r *Reconciler) converge(ctx context.Context, o *tuning.Observation, in planner.Input, s *state) (time.Duration, error) {
	// A render that rests on a failed read is no reason for a patch.
	if o.UpToDate() || o.OwnerErr != nil {
		s.untunedAt = time.Time{}
		tuning.SkippedWrites.WithLabelValues("deployment_unchanged").Inc()
		r.resetBackoff(s)
		return 0, nil //nolint:nilerr // The caller reports OwnerErr, and retries.
	}
	wanted := o.Record.Output.Digest(s.uid)
	if o.Tuning != nil {
		wanted += fmt.Sprint("/", o.Tuning.Generation)
	}
	if wait := r.delay(o, s, wanted); wait > 0 {
		tuning.SkippedWrites.WithLabelValues("delayed").Inc()
		return wait, nil
	}

	reply, ack, err := lookup.CallWebhook(ctx, r.Writer.Client, o.Deployment)
	switch {
	case apierrors.IsConflict(err) || apierrors.IsNotFound(err):
		deploymentWrites.WithLabelValues("conflict").Inc()
		return 0, err
	case err != nil:
		deploymentWrites.WithLabelValues("failed").Inc()
		return r.backOff(ctx, o, s, wanted, tuning.WriteFailed(o.Deployment.Name, err)), nil
	}
	if lookup.TemplateDigest(reply) != lookup.TemplateDigest(o.Deployment) {
		s.rolledAt = time.Now()
		log.FromContext(ctx).Info("Started a rollout", "release", text.Clip(o.Target.Plan.Release, tuning.MaxName))
	}
	// The patch changed the Deployment, so reset the backoff. An unexpected
	// result probably means that the webhook read a newer tuning.
	if reply.Generation != o.Deployment.Generation && wanted != s.failedRender {
		r.resetBackoff(s)
	}
	s.generation = reply.Generation
	if *o = r.observe(ctx, reply, in, s); !o.UpToDate() {
		deploymentWrites.WithLabelValues("ineffective").Inc()
		return r.backOff(ctx, o, s, wanted, tuning.NotRendered(reply.Name, ack, o.Held, in.Registry.Revision())), nil
	}
	deploymentWrites.WithLabelValues("rendered").Inc()
	r.resetBackoff(s)
	return 0, nil
}

// delay returns how long the patch for a render has to wait.
func (r *Reconciler) delay(o *tuning.Observation, s *state, wanted string) (wait time.Duration) {
	if wanted == s.failedRender {
		wait = time.Until(s.retryAt)
	}
	if o.Tuning != nil || render.Deployment(o.Deployment).Applied == nil {
		s.untunedAt = time.Time{}
	} else if s.untunedAt.IsZero() {
		s.untunedAt = time.Now()
	}
	wait = max(wait, time.Until(s.untunedAt.Add(DeletionGrace)))
	if o.Restarts(o.Deployment) || o.Outdated {
		wait = max(wait, time.Until(s.rolledAt.Add(r.WriteInterval)))
	}
	return wait
}

// backOff notes that a patch failed, and returns the wait for the next.
func (r *Reconciler) backOff(ctx context.Context, o *tuning.Observation, s *state, wanted string, obstacle metav1.Condition) time.Duration {
	s.failedRender, s.retryAt = wanted, time.Now().Add(r.patchBackoff.When(s.uid))
	if r.patchBackoff.NumRequeues(s.uid) >= FailuresBeforeReport {
		if s.obstacle == nil || s.obstacle.Reason != obstacle.Reason {
			log.FromContext(ctx).Info("Cannot get the Deployment rendered", "reason", obstacle.Reason, "message", obstacle.Message)
		}
		s.obstacle = &obstacle
	}
	return max(r.delay(o, s, wanted), time.Millisecond)
}

func (r *Reconciler) resetBackoff(s *state) {
	r.patchBackoff.Forget(s.uid)
	s.failedRender, s.obstacle = "", nil
}

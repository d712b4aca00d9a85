// Package defaults rolls DefaultTunings out, one provider at a time, and writes their status.
//
// A Deployment keeps the defaults in its record until this controller gives it
// its turn, so an installer's resync never jumps the queue, and a new leader
// sees from the records how far a rollout has come.
package defaults

import (
	"cmp"
	"context"
	"slices"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/controllers/internal/deployment"
	"github.com/capiflags/capiflags/controllers/internal/lookup"
	"github.com/capiflags/capiflags/controllers/internal/tuning"
)

// Reconciler works on all DefaultTunings and all providers at once. It has one worker.
type Reconciler struct {
	Reader lookup.Reader
	Writer tuning.Writer
	deployment.Intervals

	informer toolscache.SharedIndexInformer
	// busy says that a provider waits or rolls out, which may outlast the last DefaultTuning.
	busy atomic.Bool

	// known are the DefaultTunings of the last pass, and deletedAt is when one last went.
	known     []types.UID
	deletedAt time.Time
	// generations are those of our patches, which the cache may not have yet.
	generations map[types.UID]int64
	// last is the Deployment that we last restarted, and lastAt when.
	last   types.UID
	lastAt time.Time

	backoff  workqueue.TypedRateLimiter[struct{}]
	retryAt  time.Time
	obstacle *metav1.Condition
	watches  map[types.UID]*deployment.RolloutWatch
}

// Reconcile gives the next provider its turn, if that is due, and reports on all.
func (r *Reconciler) Reconcile(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
	if !r.informer.HasSynced() {
		return reconcile.Result{RequeueAfter: r.StatusInterval}, nil
	}
	defaults := r.defaults()
	providers, err := r.providers(ctx, defaults)
	if err != nil {
		return reconcile.Result{}, err
	}
	if slices.ContainsFunc(providers, func(p *provider) bool { return p.Deployment.Generation < r.generations[p.Deployment.UID] }) {
		return reconcile.Result{RequeueAfter: r.RetryBaseDelay}, nil
	}
	r.generations = map[types.UID]int64{}

	poll := r.observeRollouts(ctx, providers)
	r.busy.Store(slices.ContainsFunc(providers, func(p *provider) bool { return p.state() != v1alpha1.DefaultedApplied }))
	wait := r.advance(ctx, providers, defaults)
	if err := r.report(ctx, defaults, providers); apierrors.IsConflict(err) {
		wait = r.RetryBaseDelay
	} else if client.IgnoreNotFound(err) != nil {
		return reconcile.Result{}, err
	}
	return reconcile.Result{RequeueAfter: min(cmp.Or(wait, poll), cmp.Or(poll, wait))}, nil
}

// defaults returns the DefaultTunings by name, and notes when one has gone.
func (r *Reconciler) defaults() []v1alpha1.DefaultTuning {
	var defaults []v1alpha1.DefaultTuning
	var uids []types.UID
	for _, object := range r.informer.GetStore().List() {
		t := object.(*v1alpha1.DefaultTuning)
		defaults, uids = append(defaults, *t), append(uids, t.UID)
	}
	if slices.ContainsFunc(r.known, func(uid types.UID) bool { return !slices.Contains(uids, uid) }) {
		r.deletedAt = time.Now()
	}
	r.known = uids
	slices.SortFunc(defaults, func(a, b v1alpha1.DefaultTuning) int { return cmp.Compare(a.Name, b.Name) })
	return defaults
}

// advance patches the providers that are due. It returns how long until it
// should be called again, or 0 if an event will say.
func (r *Reconciler) advance(ctx context.Context, providers []*provider, defaults []v1alpha1.DefaultTuning) time.Duration {
	due := dueProviders(providers, len(defaults) == 0)
	if len(due) == 0 {
		r.resetBackoff()
		return 0
	}
	wait := max(time.Until(r.retryAt), time.Until(r.deletedAt.Add(deployment.DeletionGrace)))
	if due[0].Deployment.UID == r.last && due[0].Restarts(due[0].Deployment) {
		wait = max(wait, time.Until(r.lastAt.Add(r.WriteInterval)))
	}
	if wait > 0 {
		return wait
	}
	for _, p := range due {
		if obstacle, ok := r.giveTurn(ctx, p, defaults); !ok {
			return r.backOff(obstacle)
		}
	}
	r.resetBackoff()
	return r.RetryBaseDelay
}

// giveTurn has the webhook render a provider with the present defaults. If that
// fails it returns what to report, which is nil for a lost race.
func (r *Reconciler) giveTurn(ctx context.Context, p *provider, defaults []v1alpha1.DefaultTuning) (obstacle *metav1.Condition, ok bool) {
	d := p.Deployment
	reply, ack, err := lookup.CallWebhook(ctx, r.Writer.Client, d, client.FieldOwner(lookup.DefaultsFieldManager))
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		return nil, false
	} else if err != nil {
		return new(tuning.WriteFailed(p.name(), err)), false
	}
	r.generations[reply.UID] = reply.Generation
	restarted := lookup.TemplateDigest(reply) != lookup.TemplateDigest(d)
	if restarted {
		r.last, r.lastAt = reply.UID, time.Now()
		log.FromContext(ctx).Info("Started a rollout for the defaults", "deployment", p.name())
	}
	next, err := r.plan(ctx, reply, defaults)
	if err != nil {
		return nil, false
	}
	if *p = *next; restarted {
		p.Rollout.State = v1alpha1.RolloutProgressing
	}
	// If the patch changed something else than we expected, the webhook has read a later edit.
	if p.waiting && reply.Generation == d.Generation {
		return new(tuning.NotRendered(p.name(), ack, p.Held, r.Reader.Empty().Registry.Revision())), false
	}
	return nil, true
}

func (r *Reconciler) backOff(obstacle *metav1.Condition) time.Duration {
	wait := r.backoff.When(struct{}{})
	if r.retryAt = time.Now().Add(wait); obstacle != nil && r.backoff.NumRequeues(struct{}{}) >= deployment.FailuresBeforeReport {
		r.obstacle = obstacle
	}
	return wait
}

func (r *Reconciler) resetBackoff() {
	r.backoff.Forget(struct{}{})
	r.retryAt, r.obstacle = time.Time{}, nil
}

package controllers

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/providerflags"
)

const (
	// cacheLag is the first wait for a cache that is behind.
	cacheLag = 50 * time.Millisecond
	// patience is the number of patches that may fail before status says why.
	patience = 3
)

// syncer keeps each provider's Deployment rendered, and reports on it.
type syncer struct {
	opts     Options
	reader   reader
	renderer renderer
	reporter reporter
	client   client.Client

	mu       sync.Mutex
	progress map[types.NamespacedName]*progress
}

// progress is what the syncer remembers of one Deployment. Losing it costs at
// most one early rollout and a repeated Event.
type progress struct {
	uid types.UID
	// generation is that of our last write, and tuning the reply to our last
	// status write. The cache may not have either yet.
	generation int64
	tuning     *v1alpha1.ProviderTuning
	// lag is the last wait for the cache, while it stays behind.
	lag time.Duration
	// applied is what is in force, while the status write that says so is outstanding.
	applied    *v1alpha1.AppliedSettings
	appliedFor types.UID

	// rolledAt is when a patch of ours last changed the pods.
	rolledAt time.Time
	// tried identifies the render that the last patch was for. When the next
	// is for the same, it waits for retryAt.
	tried    string
	retryAt  time.Time
	failures int
	obstacle *metav1.Condition

	rollout    rolloutWatch
	confidence providerflags.Confidence
	// said holds the last Event's note for each reason.
	said map[string]string
}

// view is a Deployment with what should become of it.
type view struct {
	deployment *appsv1.Deployment
	in         inputs
	out        outcome
	// unread is the error that left the release unknown, if any.
	unread error
}

func (v view) settled() bool { return !v.out.changes(v.deployment) && !v.out.behind }

// due reports whether a patch is called for. One that rests on a failed read is not.
func (v view) due() bool { return !v.settled() && v.unread == nil }

func (s *syncer) Reconcile(ctx context.Context, req reconcile.Request) (reconcile.Result, error) {
	d := &appsv1.Deployment{}
	if err := s.reader.cache.Get(ctx, req.NamespacedName, d); err != nil || req.Namespace == s.opts.Namespace {
		s.forget(req.NamespacedName)
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	p := s.progressOf(d)
	if d.Generation < p.generation {
		return s.awaitCache(p), nil
	}
	in, err := s.reader.inputsFor(ctx, d, "")
	if err != nil {
		return reconcile.Result{}, err
	}
	in.tuning = p.newest(in.tuning)

	v, retry, err := s.converge(ctx, s.look(ctx, d, in, p), p)
	if err == nil {
		p.count(v.out.plan.Confidence)
		var poll time.Duration
		poll, err = s.report(ctx, v, p)
		if retry == 0 || poll > 0 && poll < retry {
			retry = poll
		}
	}
	switch err = errors.Join(err, v.unread); {
	case apierrors.IsConflict(err) || apierrors.IsNotFound(err):
		return s.awaitCache(p), nil
	case err != nil:
		return reconcile.Result{}, err
	}
	p.lag = 0
	return reconcile.Result{RequeueAfter: retry}, nil
}

// awaitCache backs off, so that a watch that is stuck causes no stream of conflicts.
func (s *syncer) awaitCache(p *progress) reconcile.Result {
	p.lag = min(max(2*p.lag, cacheLag), s.opts.RetryMaxDelay)
	return reconcile.Result{RequeueAfter: p.lag}
}

func (s *syncer) look(ctx context.Context, d *appsv1.Deployment, in inputs, p *progress) view {
	v := view{deployment: d, in: in}
	if t := in.tuning; t != nil && p.applied != nil && p.appliedFor == t.UID {
		in.tuning = new(*t)
		in.tuning.Status.Applied = p.applied
	}
	in.ownerVersion = func() (version string) {
		version, v.unread = s.reader.ownerVersion(ctx, d)
		return version
	}
	out := s.renderer.render(touchOf(d), in)
	v.out = out
	return v
}

// converge has the webhook render the Deployment if that is due. It returns
// the view that results, and how long until it should be called again, or 0.
func (s *syncer) converge(ctx context.Context, v view, p *progress) (view, time.Duration, error) {
	if !v.due() {
		skippedWrites.WithLabelValues("deployment_unchanged").Inc()
		p.succeed()
		return v, 0, nil
	}
	wanted := fmt.Sprint(v.out.record.Output.Digest(p.uid), v.in.tuning != nil, generationOf(v.in.tuning))
	if wait := s.delay(v, p, wanted); wait > 0 {
		skippedWrites.WithLabelValues("delayed").Inc()
		return v, wait, nil
	}

	reply, receipt, err := s.touch(ctx, v.deployment)
	if apierrors.IsConflict(err) || apierrors.IsNotFound(err) {
		deploymentWrites.WithLabelValues("conflict").Inc()
		return v, 0, err
	}
	var obstacle metav1.Condition
	if err != nil {
		deploymentWrites.WithLabelValues("failed").Inc()
		obstacle = writeFailed(v.deployment.Name, err)
	} else {
		if templateDigest(reply) != templateDigest(v.deployment) {
			p.rolledAt = time.Now()
			log.FromContext(ctx).Info("Started a rollout", "release", clean(v.out.plan.Release, maxName))
		}
		if reply.Generation != v.deployment.Generation && wanted != p.tried {
			p.succeed() // If it falls short, the webhook has most likely seen a later edit.
		}
		p.generation = reply.Generation
		if v = s.look(ctx, reply, v.in, p); v.settled() {
			deploymentWrites.WithLabelValues("rendered").Inc()
			p.succeed()
			return v, 0, nil
		}
		deploymentWrites.WithLabelValues("ineffective").Inc()
		obstacle = notRendered(v, receipt)
	}
	s.fail(ctx, p, wanted, obstacle)
	return v, max(s.delay(v, p, wanted), time.Millisecond), nil
}

func generationOf(t *v1alpha1.ProviderTuning) int64 {
	if t == nil {
		return 0
	}
	return t.Generation
}

// delay returns how long a patch has to wait.
func (s *syncer) delay(v view, p *progress, wanted string) (wait time.Duration) {
	if wanted == p.tried {
		wait = time.Until(p.retryAt)
	}
	if v.out.changesLines(v.deployment) || v.out.behind {
		wait = max(wait, time.Until(p.rolledAt.Add(s.opts.WriteInterval)))
	}
	return wait
}

// touch patches nothing and lets the webhook render. Writing the arguments
// here would take the field from the installer, and its next apply would conflict.
func (s *syncer) touch(ctx context.Context, d *appsv1.Deployment) (*appsv1.Deployment, receipt, error) {
	ctx, receipt := expectReceipt(ctx)
	reply := &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Namespace: d.Namespace, Name: d.Name}}
	patch := fmt.Appendf(nil, `{"metadata":{"resourceVersion":%q}}`, d.ResourceVersion)
	err := s.client.Patch(ctx, reply, client.RawPatch(types.MergePatchType, patch))
	return slim(reply), *receipt, err
}

func (s *syncer) fail(ctx context.Context, p *progress, wanted string, obstacle metav1.Condition) {
	backoff := s.opts.RetryBaseDelay
	for i := 0; i < p.failures && backoff < s.opts.RetryMaxDelay; i++ {
		backoff *= 2
	}
	p.tried, p.retryAt = wanted, time.Now().Add(min(backoff, s.opts.RetryMaxDelay))
	if p.failures++; p.failures < patience {
		return
	}
	if p.obstacle == nil || p.obstacle.Reason != obstacle.Reason {
		log.FromContext(ctx).Info("Cannot get the Deployment rendered", "reason", obstacle.Reason, "message", obstacle.Message)
	}
	p.obstacle = &obstacle
}

func (p *progress) succeed() { p.tried, p.failures, p.obstacle = "", 0, nil }

// newest returns cached, or the reply to our last status write if the cache is behind it.
func (p *progress) newest(cached *v1alpha1.ProviderTuning) *v1alpha1.ProviderTuning {
	if cached != nil && p.tuning != nil && cached.UID == p.tuning.UID {
		if order, err := resourceversion.CompareResourceVersion(cached.ResourceVersion, p.tuning.ResourceVersion); err == nil && order < 0 {
			return p.tuning
		}
	}
	p.tuning = nil
	return cached
}

// count keeps the gauge of unverified releases. The empty confidence is none.
func (p *progress) count(confidence providerflags.Confidence) {
	add := func(c providerflags.Confidence, n float64) {
		if c == providerflags.Assumed || c == providerflags.Unknown {
			unverifiedReleases.WithLabelValues(string(c)).Add(n)
		}
	}
	if confidence != p.confidence {
		add(p.confidence, -1)
		add(confidence, 1)
		p.confidence = confidence
	}
}

// progressOf needs no lock on its result, as a key has one worker at a time.
func (s *syncer) progressOf(d *appsv1.Deployment) *progress {
	key := client.ObjectKeyFromObject(d)
	s.mu.Lock()
	defer s.mu.Unlock()
	p := s.progress[key]
	if p == nil || p.uid != d.UID {
		if p != nil {
			p.count("")
		}
		p = &progress{uid: d.UID}
		s.progress[key] = p
	}
	return p
}

func (s *syncer) forget(key types.NamespacedName) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if p := s.progress[key]; p != nil {
		p.count("")
		delete(s.progress, key)
	}
}

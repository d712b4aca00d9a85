package syncer

import (
	"context"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/capiflags/capiflags/controllers/internal/lookup"
	"github.com/capiflags/capiflags/internal/text"
)

const (
	// failuresBeforeReport is the number of patches in a row that must fail before the cause is reported.
	failuresBeforeReport = 3
	// deletionGrace is how long a deleted tuning's settings stay, so that `kubectl replace --force` restarts nothing.
	deletionGrace = 3 * time.Second
)

// patchResult is the outcome of an empty patch. Its values are metric labels.
type patchResult string

const (
	patchRendered    patchResult = "rendered"
	patchIneffective patchResult = "ineffective"
	patchConflict    patchResult = "conflict"
	patchFailed      patchResult = "failed"
)

// patchState is what a controller remembers about its patches to one Deployment.
type patchState struct {
	// generation is the Deployment's generation after the last patch. The cache may still be behind it.
	generation int64
	// restartedAt is when a patch last changed the pod template.
	restartedAt time.Time
	backoff
}

// backoff spaces out patches that fail in a row. Its zero value means that the last patch worked.
type backoff struct {
	failures   int
	retryDelay time.Duration
	retryAt    time.Time
	// obstacle explains the failures, once there have been failuresBeforeReport of them.
	obstacle *metav1.Condition
}

// fail counts a failed patch. cause is nil if the failure is not worth reporting, such as a conflict.
func (b *backoff) fail(now time.Time, delay time.Duration, cause *metav1.Condition) {
	b.failures++
	b.retryDelay, b.retryAt = delay, now.Add(delay)
	if cause != nil && b.failures >= failuresBeforeReport {
		b.obstacle = cause
	}
}

// patchDelay returns how long the next patch must wait. restarts is true if the patch would restart the pods, and
// deletedAt is when the tuning whose settings it removes was deleted.
func (s *Syncer) patchDelay(p *patchState, restarts bool, deletedAt, now time.Time) time.Duration {
	delay := max(p.retryAt.Sub(now), deletedAt.Add(deletionGrace).Sub(now), 0)
	if restarts {
		delay = max(delay, p.restartedAt.Add(s.WriteInterval).Sub(now))
	}
	return delay
}

// patchRequest describes an empty patch to one Deployment.
type patchRequest struct {
	*observation

	// name is how messages refer to the Deployment.
	name         string
	fieldManager string
	// verify updates the observation from the stored Deployment, and reports whether the patch had its effect.
	verify func(stored *appsv1.Deployment) (bool, error)
}

// patch has the webhook render a Deployment, and records the outcome in p. It backs off after a failed or ineffective
// patch, and leaves a conflict to the caller.
func (s *Syncer) patch(ctx context.Context, p *patchState, req patchRequest) (result patchResult, restarted bool) {
	fail := func(cause *metav1.Condition) {
		previous := p.obstacle
		p.fail(time.Now(), s.nextRetryDelay(p.retryDelay), cause)
		if c := p.obstacle; c != nil && (previous == nil || previous.Reason != c.Reason) {
			log.FromContext(ctx).Info("Cannot get the Deployment rendered", "reason", c.Reason, "message", c.Message)
		}
	}
	stored, ack, err := lookup.CallWebhook(ctx, s.Client, req.deployment, client.FieldOwner(req.fieldManager))
	if isStale(err) {
		return patchConflict, false
	} else if err != nil {
		fail(new(writeFailed(req.name, err)))
		return patchFailed, false
	}

	p.generation = stored.Generation
	if restarted = lookup.TemplateDigest(stored) != lookup.TemplateDigest(req.deployment); restarted {
		p.restartedAt = time.Now()
		log.FromContext(ctx).Info("Started a rollout", "release", text.Clip(req.Target.Plan.Release, MaxName))
	}
	switch done, err := req.verify(stored); {
	case err != nil:
		fail(nil)
	case !done:
		// The webhook did not answer, or it disagrees. If it only read a later edit, the next patch succeeds.
		fail(new(notRendered(req.name, ack, req.Held, s.Reader.Empty().Registry.Revision())))
	default:
		p.backoff = backoff{}
		return patchRendered, restarted
	}
	return patchIneffective, restarted
}

// isStale reports whether a write failed because the cache is behind the API server.
func isStale(err error) bool { return apierrors.IsConflict(err) || apierrors.IsNotFound(err) }

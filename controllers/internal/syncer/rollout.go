package syncer

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/controllers/internal/lookup"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/workload"
)

// observeRollout sets o.rollout. It returns how long until the pods are next read, or 0 if the rollout is over.
func (s *Syncer) observeRollout(ctx context.Context, w *rolloutWatch, o *observation) (poll time.Duration) {
	if w.seeDeployment(o, time.Now()) {
		pods, err := s.Reader.Pods(ctx, o.deployment)
		if err != nil {
			log.FromContext(ctx).Error(err, "Reporting the rollout without its pods")
		}
		w.seePods(o, pods, err, time.Now(), s.StatusInterval)
	}
	o.rollout, poll = w.report(time.Now())
	return poll
}

// rolloutWatch follows the rollout of one pod template. Pods are not cached, so it also decides when to read them.
type rolloutWatch struct {
	template string
	// observed is true once the Deployment controller has seen the template. It stays true when an annotation raises
	// the generation, so that the status does not flap.
	observed bool
	// rollout and availableSince come from the Deployment's status.
	rollout        v1alpha1.Rollout
	availableSince time.Time
	// problem is what was wrong with the pods when they were last read, if anything.
	problem  *v1alpha1.Rollout
	nextRead time.Time
}

func (w *rolloutWatch) unfinished() bool {
	return w.problem != nil || w.rollout.State != v1alpha1.RolloutComplete
}

// seeDeployment takes in the Deployment's status, and reports whether its pods should be read now.
func (w *rolloutWatch) seeDeployment(o *observation, now time.Time) (readPods bool) {
	if template := lookup.TemplateDigest(o.deployment); w.template != template {
		*w = rolloutWatch{template: template}
		// After a change of leader, a reported failure stays until the pods show that it is fixed.
		if t := o.Tuning; t != nil && t.Status.Rollout != nil && t.Status.Rollout.State == v1alpha1.RolloutFailed {
			w.rollout.State = v1alpha1.RolloutFailed
		}
	}
	if w.observed = w.observed || workload.Observed(o.deployment); !w.observed {
		return false
	}
	rollout, availableSince := workload.RolloutOf(o.deployment), workload.AvailableSince(o.deployment)
	// Either change may mean that a container has died.
	changed := w.rollout.State != "" && (w.rollout.State != rollout.State || !w.availableSince.Equal(availableSince))
	w.rollout, w.availableSince = rollout, availableSince
	return rollout.State != v1alpha1.RolloutScaledToZero && (changed || w.unfinished() && !now.Before(w.nextRead))
}

// seePods takes in the result of listing the Deployment's pods.
func (w *rolloutWatch) seePods(o *observation, pods []corev1.Pod, err error, now time.Time, interval time.Duration) {
	w.nextRead = now.Add(interval)
	w.problem = workload.Failure(workload.NewPods(pods, o.deployment, o.Record.Container), o.Target.Plan, now)
	if err != nil && w.unfinished() {
		w.problem = new(w.rollout)
		w.problem.Message = "the manager cannot list pods: " + apiReason(err)
	}
}

// report returns the rollout's state, and how long until the pods are next read, or 0 if they are not.
func (w *rolloutWatch) report(now time.Time) (v1alpha1.Rollout, time.Duration) {
	rollout := w.rollout
	switch {
	case !w.observed:
		return v1alpha1.Rollout{State: v1alpha1.RolloutProgressing}, 0
	case rollout.State == v1alpha1.RolloutScaledToZero || !w.unfinished():
		return rollout, 0
	case w.problem != nil:
		rollout = *w.problem
	}
	rollout.Reason = text.Clip(rollout.Reason, MaxName)
	return rollout, max(w.nextRead.Sub(now), time.Millisecond)
}

package deployment

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/controllers/internal/tuning"
	"github.com/capiflags/capiflags/internal/planner"
)

// reasonFindings is the reason of an Event about an installer's arguments.
// Other Events have the reasons of conditions.
const reasonFindings = "ArgumentFindings"

// report puts an observation in the tuning's status or, with no tuning, in
// Events. It returns how long until it should be called again, or 0.
func (r *Reconciler) report(ctx context.Context, o *tuning.Observation, in planner.Input, s *state) (poll time.Duration, err error) {
	s.countConfidence(o.Target.Plan.Confidence)
	o.Obstacle = s.obstacle
	if o.Tuning != nil || o.Annotation != "" {
		o.Rollout, poll = s.rollout.Observe(ctx, r.Reader, o, r.StatusInterval)
	}
	if d := o.Deployment; o.Rollout.State == v1alpha1.RolloutFailed {
		rolloutFailed.WithLabelValues(d.Namespace, d.Name).Set(1)
	} else {
		rolloutFailed.DeleteLabelValues(d.Namespace, d.Name)
	}
	if o.Tuning == nil {
		r.sendEvents(o, s)
		return poll, nil
	}
	if r.Probes != nil {
		o.Learnt = r.Probes.Condition(o.Deployment.Namespace, o.Target.Request.Manager, in.FlagSets)
		o.Learning = o.Learnt == nil && o.Target.Registry != nil && o.Target.Registry.NeedsLearning(o.Target.Request.Manager, "")
	}
	stored, status := &in.Tunings[o.Target.Tuning], o.Status()
	s.unwritten, s.unwrittenFor = status.Applied, stored.UID
	reply, err := r.Writer.WriteStatus(ctx, stored, status)
	if err != nil {
		return poll, err
	}
	if s.unwritten = nil; reply != stored {
		s.tuning = reply
	}
	return poll, nil
}

// sendEvents gives a Deployment with no tuning a warning for each problem that is new.
func (r *Reconciler) sendEvents(o *tuning.Observation, s *state) {
	notes := map[string]string{}
	if o.Held != "" {
		notes[o.Held] = tuning.HeldMessage(o.Held)
	} else if summary := tuning.Summary(o.Findings); summary != "" {
		notes[reasonFindings] = summary
	}
	if o.Obstacle != nil {
		notes[o.Obstacle.Reason] = o.Obstacle.Message
	}
	if c := tuning.Restorable(o.Record.Lost); c.Status == metav1.ConditionFalse {
		notes[c.Reason] = c.Message
	}
	if o.Rollout.State == v1alpha1.RolloutFailed {
		notes[v1alpha1.ReasonRolloutFailed] = tuning.FailureMessage(o.Deployment.Name, o.Rollout)
	}
	for reason, note := range notes {
		if s.events[reason] != note {
			r.Writer.Warn(o.Deployment, reason, note)
		}
	}
	s.events = notes
}

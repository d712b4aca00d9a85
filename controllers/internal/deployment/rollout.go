package deployment

import (
	"context"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/controllers/internal/lookup"
	"github.com/capiflags/capiflags/controllers/internal/tuning"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/workload"
)

// RolloutWatch is what is known of the pods of one Deployment's template.
type RolloutWatch struct {
	template string
	// observed says that the Deployment's controller has seen the template. It
	// keeps the status steady when only an annotation raises the generation.
	observed bool
	// state and availableSince are the Deployment's at the last call. When either
	// changes, a container may have died, so the pods are read at once.
	state          v1alpha1.RolloutState
	availableSince time.Time
	// problem is what the pods showed when they were last read, if anything.
	problem *v1alpha1.Rollout
	readAt  time.Time
}

// Observe returns the rollout's state, and how long until its pods are to be
// read again, which is 0 when it is over.
func (w *RolloutWatch) Observe(ctx context.Context, reader lookup.Reader, o *tuning.Observation, interval time.Duration) (v1alpha1.Rollout, time.Duration) {
	d := o.Deployment
	if template := lookup.TemplateDigest(d); w.template != template {
		*w = RolloutWatch{template: template}
		// A new leader must not take a failure that its predecessor saw for mended.
		if t := o.Tuning; t != nil && t.Status.Rollout != nil && t.Status.Rollout.State == v1alpha1.RolloutFailed {
			w.state = v1alpha1.RolloutFailed
		}
	}
	if w.observed = w.observed || workload.Observed(d); !w.observed {
		return v1alpha1.Rollout{State: v1alpha1.RolloutProgressing}, 0
	}
	rollout, availableSince := workload.RolloutOf(d), workload.AvailableSince(d)
	changed := w.state != "" && (w.state != rollout.State || !w.availableSince.Equal(availableSince))
	w.state, w.availableSince = rollout.State, availableSince
	open := func() bool { return w.problem != nil || rollout.State != v1alpha1.RolloutComplete }
	if rollout.State == v1alpha1.RolloutScaledToZero {
		return rollout, 0
	}
	if changed || open() && time.Since(w.readAt) >= interval {
		pods, err := reader.Pods(ctx, d)
		w.readAt = time.Now()
		w.problem = workload.Failure(workload.NewPods(pods, d, o.Record.Container), o.Target.Plan, w.readAt)
		if err != nil && open() {
			log.FromContext(ctx).Error(err, "Reporting the rollout without its pods")
			w.problem = &v1alpha1.Rollout{State: rollout.State, Reason: rollout.Reason, Message: "the manager cannot list pods: " + tuning.APIReason(err)}
		}
	}
	if !open() {
		return rollout, 0
	}
	if w.problem != nil {
		rollout = *w.problem
	}
	rollout.Reason = text.Clip(rollout.Reason, tuning.MaxName)
	return rollout, max(time.Until(w.readAt.Add(interval)), time.Millisecond)
}

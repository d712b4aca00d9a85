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
	}
	if w.observed = w.observed || workload.Observed(d); !w.observed {
		return v1alpha1.Rollout{State: v1alpha1.RolloutProgressing}, 0
	}
	rollout := workload.RolloutOf(d)
	if rollout.State == v1alpha1.RolloutComplete || rollout.State == v1alpha1.RolloutScaledToZero {
		w.problem, w.readAt = nil, time.Time{}
		return rollout, 0
	}
	if time.Since(w.readAt) >= interval {
		pods, err := reader.Pods(ctx, d)
		w.problem, w.readAt = workload.Failure(workload.NewPods(pods, d, o.Record.Container)), time.Now()
		if err != nil {
			log.FromContext(ctx).Error(err, "Reporting the rollout without its pods")
			w.problem = &v1alpha1.Rollout{State: rollout.State, Reason: rollout.Reason, Message: "the manager cannot list pods: " + tuning.APIReason(err)}
		}
	}
	if w.problem != nil {
		rollout = *w.problem
	}
	rollout.Reason, rollout.Message = text.Clip(rollout.Reason, tuning.MaxName), text.Clip(rollout.Message, tuning.MaxName)
	return rollout, max(time.Until(w.readAt.Add(interval)), time.Millisecond)
}

package controllers

import (
	"context"
	"time"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/rollout"
)

// rolloutWatch is what is known of the pods of one template.
type rolloutWatch struct {
	template string
	// observed says that the Deployment's controller has seen the template. It
	// spares the status a flicker when only an annotation raises the generation.
	observed bool
	// trouble is what the pods said when they were last read, if anything.
	trouble *v1alpha1.Rollout
	readAt  time.Time
}

// observeRollout returns the rollout's state, and how long until its pods are
// to be read again, which is 0 when it is over.
func (s *syncer) observeRollout(ctx context.Context, v view, watch *rolloutWatch) (v1alpha1.Rollout, time.Duration) {
	d := v.deployment
	if watch.template != templateDigest(d) {
		*watch = rolloutWatch{template: templateDigest(d)}
	}
	if watch.observed = watch.observed || rollout.Observed(d); !watch.observed {
		return v1alpha1.Rollout{State: v1alpha1.RolloutProgressing}, 0
	}
	state := rollout.Of(d)
	if state.State == v1alpha1.RolloutComplete || state.State == v1alpha1.RolloutScaledToZero {
		watch.trouble, watch.readAt = nil, time.Time{}
		return state, 0
	}
	if time.Since(watch.readAt) >= s.opts.StatusInterval {
		var pods corev1.PodList
		if err := listSelected(ctx, s.client, d, &pods); err != nil {
			log.FromContext(ctx).Error(err, "Reporting the rollout without its pods")
			watch.trouble = &v1alpha1.Rollout{State: state.State, Reason: state.Reason, Message: "the manager cannot list pods: " + apiReason(err)}
		} else {
			watch.trouble = rollout.Failure(rollout.NewPods(pods.Items, d, v.out.record.Container))
		}
		watch.readAt = time.Now()
	}
	if watch.trouble != nil {
		state = *watch.trouble
	}
	state.Reason, state.Message = clean(state.Reason, maxName), clean(state.Message, maxName)
	return state, max(time.Until(watch.readAt.Add(s.opts.StatusInterval)), time.Millisecond)
}

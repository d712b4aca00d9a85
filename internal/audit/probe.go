package audit

import (
	"context"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/kube"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/translate"
)

var events = corev1.SchemeGroupVersion.WithResource("events")

// checkProbe warns if the manager has failed to learn a provider's image. A tuning's status says so. Without a tuning,
// only an Event does, if the user may read it and it has not expired.
func (c *Cluster) checkProbe(ctx context.Context, target *planner.Target) (translate.Findings, error) {
	if target.Tuning >= 0 {
		learned := meta.FindStatusCondition(c.Tunings[target.Tuning].Status.Conditions, v1alpha1.ConditionLearnt)
		if learned == nil || learned.Status != metav1.ConditionFalse {
			return nil, nil
		}
		return probeFailed(learned.Reason, learned.Message), nil
	}
	if target.Plan.Confidence == translate.Verified {
		return nil, nil
	}
	d := &c.Objects[target.Object.Index]
	sent, err := c.probeEvents(ctx, d.Namespace)
	if err != nil {
		return nil, err
	}
	sent = slices.DeleteFunc(slices.Clone(sent), func(e corev1.Event) bool { return e.InvolvedObject.UID != d.UID })
	if len(sent) == 0 {
		return nil, nil
	}
	last := slices.MaxFunc(sent, func(a, b corev1.Event) int { return lastSeen(&a).Compare(lastSeen(&b)) })
	if last.Type != corev1.EventTypeWarning {
		return nil, nil
	}
	return probeFailed(last.Reason, last.Message), nil
}

// probeEvents returns a namespace's Events about probes. It lists each namespace once, because a user may be allowed to
// read the Events of only some namespaces.
func (c *Cluster) probeEvents(ctx context.Context, namespace string) ([]corev1.Event, error) {
	if _, isListed := c.probes[namespace]; !isListed {
		sent, err := kube.List[corev1.Event](ctx, c.client, events, namespace, "")
		if err != nil && !apierrors.IsForbidden(err) {
			return nil, fmt.Errorf("looking for a failed probe: %w", err)
		}
		c.probes[namespace] = slices.DeleteFunc(sent,
			func(e corev1.Event) bool { return e.Action != v1alpha1.ActionLearn })
	}
	return c.probes[namespace], nil
}

func lastSeen(e *corev1.Event) time.Time {
	if e.Series != nil {
		return e.Series.LastObservedTime.Time
	}
	return e.EventTime.Time
}

func probeFailed(reason, message string) translate.Findings {
	return translate.Findings{{
		Severity: translate.Warning, Code: translate.CodeProbeFailed, Subject: translate.SubjectDeployment,
		Message: fmt.Sprintf("the manager could not learn the image's flags (%s): %s", reason, message),
	}}
}

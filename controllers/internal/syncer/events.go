package syncer

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capiflags/capiflags/api/v1alpha1"
)

// reasonFindings is the reason of an Event about an installer's arguments. Other Events use a condition's reason.
const reasonFindings = "ArgumentFindings"

// normalReasons are the reasons of Ready whose Events are not warnings.
var normalReasons = []string{
	v1alpha1.ReasonReady, v1alpha1.ReasonRollingOut, v1alpha1.ReasonPaused, v1alpha1.ReasonScaledToZero,
}

type event struct{ kind, reason, note string }

func normal(reason, note string) event  { return event{corev1.EventTypeNormal, reason, note} }
func warning(reason, note string) event { return event{corev1.EventTypeWarning, reason, note} }

func (s *Syncer) send(object client.Object, events ...event) {
	for _, e := range events {
		s.Events.Eventf(object, nil, e.kind, e.reason, "Sync", "%s", e.note)
	}
}

// sendNew sends the events that are not in sent, and then replaces sent with them all.
func (s *Syncer) sendNew(object client.Object, sent *[]event, events []event) {
	for _, e := range events {
		if !slices.Contains(*sent, e) {
			s.send(object, e)
		}
	}
	*sent = events
}

// transitionEvents returns the Events for a change of conditions: one when Ready changes, and a warning for each other
// condition that becomes False for a reason that Ready does not give.
func transitionEvents(old, next []metav1.Condition) (events []event) {
	ready := meta.FindStatusCondition(next, v1alpha1.ConditionReady)
	for _, c := range next {
		before := meta.FindStatusCondition(old, c.Type)
		unchanged := before != nil && before.Reason == c.Reason && before.Status == c.Status
		sameSpec := before != nil && before.ObservedGeneration == c.ObservedGeneration
		switch {
		case unchanged || c.Reason == v1alpha1.ReasonWritePending:
		case c.Type != v1alpha1.ConditionReady:
			if c.Status == metav1.ConditionFalse && c.Reason != ready.Reason && c.Reason != v1alpha1.ReasonPaused {
				events = append(events, warning(c.Reason, c.Message))
			}
		// A provider upgrade deletes the Deployment and creates it again, which deserves no warning.
		case slices.Contains(normalReasons, c.Reason), c.Reason == v1alpha1.ReasonNoDeployment && sameSpec:
			events = append(events, normal(c.Reason, c.Message))
		default:
			events = append(events, warning(c.Reason, c.Message))
		}
	}
	return events
}

// warnings returns the Events for a Deployment that has no tuning whose status could report its problems.
func (o *observation) warnings() (events []event) {
	if o.Held != "" {
		events = append(events, warning(o.Held, HeldMessage(o.Held)))
	} else if summary := summarize(o.Findings); summary != "" {
		events = append(events, warning(reasonFindings, summary))
	}
	if c := o.obstacle; c != nil && c.Reason != o.Held {
		events = append(events, warning(c.Reason, c.Message))
	}
	if c := Restorable(o.Record.Lost); c.Status == metav1.ConditionFalse && c.Reason != o.Held {
		events = append(events, warning(c.Reason, c.Message))
	}
	if o.rollout.State == v1alpha1.RolloutFailed {
		events = append(events, warning(v1alpha1.ReasonRolloutFailed, failureMessage(o.deployment.Name, o.rollout)))
	}
	return events
}

package tuning

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capiflags/capiflags/api/v1alpha1"
)

// normalReasons are the reasons whose Events are no warnings.
var normalReasons = []string{v1alpha1.ReasonReady, v1alpha1.ReasonRollingOut, v1alpha1.ReasonPaused, v1alpha1.ReasonScaledToZero}

// Writer writes status, and sends the Events for its transitions.
type Writer struct {
	Client client.Client
	Events events.EventRecorder
}

// WriteStatus writes status if it differs from t's. It returns the stored
// tuning, which is t when it wrote nothing.
func (w Writer) WriteStatus(ctx context.Context, t *v1alpha1.ProviderTuning, status v1alpha1.ProviderTuningStatus) (*v1alpha1.ProviderTuning, error) {
	before, _ := json.Marshal(t.Status) // Plain data, which always encodes.
	after, _ := json.Marshal(status)
	if bytes.Equal(before, after) {
		SkippedWrites.WithLabelValues("status_unchanged").Inc()
		return t, nil
	}
	next := t.DeepCopy()
	status.DeepCopyInto(&next.Status)
	return next, w.Update(ctx, next, t.Status.Conditions, status.Conditions)
}

// Update stores an object's status, whose conditions go from old to next.
func (w Writer) Update(ctx context.Context, object client.Object, old, next []metav1.Condition) error {
	if err := w.Client.Status().Update(ctx, object); err != nil {
		if apierrors.IsForbidden(err) {
			// The recorder gathers the repeats into one series.
			w.Warn(object, v1alpha1.ReasonWriteFailed, "the manager may not write this tuning's status; check its RBAC")
		}
		return fmt.Errorf("writing the status of %s: %w", object.GetName(), err)
	}
	object.SetManagedFields(nil)
	for _, c := range next {
		if kind := eventType(c, old, next); kind != "" {
			w.Events.Eventf(object, nil, kind, c.Reason, "Sync", "%s", c.Message)
		}
	}
	return nil
}

// Warn sends a Warning Event.
func (w Writer) Warn(object client.Object, reason, note string) {
	w.Events.Eventf(object, nil, corev1.EventTypeWarning, reason, "Sync", "%s", note)
}

// eventType returns the type of the Event for one of the next conditions, if it gets any.
func eventType(c metav1.Condition, old, next []metav1.Condition) string {
	before := meta.FindStatusCondition(old, c.Type)
	switch {
	case before != nil && before.Reason == c.Reason && before.Status == c.Status, c.Reason == v1alpha1.ReasonWritePending:
		return ""
	case c.Type != v1alpha1.ConditionReady:
		if c.Status != metav1.ConditionFalse || c.Reason == meta.FindStatusCondition(next, v1alpha1.ConditionReady).Reason || c.Reason == v1alpha1.ReasonPaused {
			return ""
		}
	// An upgrade deletes the Deployment of a tuning that was at work, and creates it again.
	case slices.Contains(normalReasons, c.Reason), c.Reason == v1alpha1.ReasonNoDeployment && before != nil && before.ObservedGeneration == c.ObservedGeneration:
		return corev1.EventTypeNormal
	}
	return corev1.EventTypeWarning
}

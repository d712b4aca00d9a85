package syncer

import (
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/controllers/internal/lookup"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/render"
	"github.com/capiflags/capiflags/internal/render/record"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/translate"
)

// newCondition returns a constructor for conditions of one type and status. A message must not contain a pod count or
// a time, so that an unchanged situation causes no write.
func newCondition(kind string, status metav1.ConditionStatus) func(reason, message string) metav1.Condition {
	return func(reason, message string) metav1.Condition {
		return metav1.Condition{Type: kind, Status: status, Reason: reason, Message: text.Clip(message, MaxMessage)}
	}
}

var (
	isValid        = newCondition(v1alpha1.ConditionValid, metav1.ConditionTrue)
	notValid       = newCondition(v1alpha1.ConditionValid, metav1.ConditionFalse)
	validUnknown   = newCondition(v1alpha1.ConditionValid, metav1.ConditionUnknown)
	isApplied      = newCondition(v1alpha1.ConditionApplied, metav1.ConditionTrue)
	notApplied     = newCondition(v1alpha1.ConditionApplied, metav1.ConditionFalse)
	appliedUnknown = newCondition(v1alpha1.ConditionApplied, metav1.ConditionUnknown)
	isRestorable   = newCondition(v1alpha1.ConditionRestorable, metav1.ConditionTrue)
	notRestorable  = newCondition(v1alpha1.ConditionRestorable, metav1.ConditionFalse)
	isReady        = newCondition(v1alpha1.ConditionReady, metav1.ConditionTrue)
	notReady       = newCondition(v1alpha1.ConditionReady, metav1.ConditionFalse)
	isReconciling  = newCondition(v1alpha1.ConditionReconciling, metav1.ConditionTrue)
	isStalled      = newCondition(v1alpha1.ConditionStalled, metav1.ConditionTrue)
)

// asReady returns a Ready condition that repeats c.
func asReady(c metav1.Condition) metav1.Condition {
	c.Type = v1alpha1.ConditionReady
	return c
}

// mergeConditions returns the next conditions, keeping the old transition time where the status is unchanged.
func mergeConditions(old []metav1.Condition, generation int64, next ...metav1.Condition) []metav1.Condition {
	gone := func(c metav1.Condition) bool { return meta.FindStatusCondition(next, c.Type) == nil }
	merged := slices.DeleteFunc(slices.Clone(old), gone)
	for _, c := range next {
		c.ObservedGeneration = generation
		meta.SetStatusCondition(&merged, c)
	}
	return merged
}

// validCondition says whether any setting is rejected. plan is zero for a spec that is not about one release.
func validCondition(plan translate.Plan, rejections translate.Findings) metav1.Condition {
	switch {
	case len(rejections) > 0:
		return notValid(v1alpha1.ReasonInvalidSettings, summarize(rejections))
	case plan.Confidence == translate.Unknown:
		return validUnknown(v1alpha1.ReasonUnknownRelease, whyUnknown(plan))
	}
	return isValid(v1alpha1.ReasonValid, "no setting is rejected")
}

// appliedCondition says whether the stored Deployment has the tuning's settings.
func (o *observation) appliedCondition() metav1.Condition {
	t, name := o.Tuning, o.deployment.Name
	overruled := storedOverruled(t.Status.Conditions, v1alpha1.ConditionApplied, t.Generation)
	unanswered := o.obstacle == nil || o.obstacle.Reason == v1alpha1.ReasonWebhookUnreachable
	switch {
	case o.ownerErr != nil:
		return notApplied(v1alpha1.ReasonReadFailed, fmt.Sprintf(
			"the manager cannot read the owner of Deployment %s, which gives its version: %s",
			name, apiReason(o.ownerErr)))
	case !o.upToDate() && overruled != nil && unanswered && o.Held == "":
		return *overruled
	case !o.upToDate() && o.obstacle != nil:
		return *o.obstacle
	case o.Held != "":
		return appliedUnknown(o.Held, HeldMessage(o.Held))
	case !o.upToDate():
		return notApplied(v1alpha1.ReasonWritePending,
			"a change to Deployment "+name+" is waiting for the write interval or a retry")
	case t.Spec.Paused && (retargeted(t) || !render.SameSettings(o.Target.Settings, &planner.Settings{Spec: t.Spec})):
		return notApplied(v1alpha1.ReasonPaused,
			"the settings last applied are held; edits wait until spec.paused is false")
	case o.Target.Ambiguity != nil:
		return notApplied(v1alpha1.ReasonAmbiguousTarget,
			fmt.Sprintf("%s; until then only %s is tuned", o.Target.Ambiguity, name))
	case o.Target.Plan.Confidence == translate.Unknown:
		return notApplied(v1alpha1.ReasonUnknownRelease, whyUnknown(o.Target.Plan))
	case t.Spec.Paused:
		return isApplied(v1alpha1.ReasonPaused, "the settings last applied are held, and no edit is waiting")
	}
	return isApplied(v1alpha1.ReasonApplied, "Deployment "+name+" has the settings")
}

// retargeted reports whether the spec names another provider or target than was last applied.
func retargeted(t *v1alpha1.ProviderTuning) bool {
	last, none := t.Status.Applied, v1alpha1.Target{}
	return last != nil &&
		(last.Spec.Provider != t.Spec.Provider || ptr.Deref(last.Spec.Target, none) != ptr.Deref(t.Spec.Target, none))
}

// readyCondition gives the first blocking reason, in the order in which a user should fix them.
func (o *observation) readyCondition(valid, applied metav1.Condition) metav1.Condition {
	name, paused := o.deployment.Name, applied.Reason == v1alpha1.ReasonPaused
	switch {
	case applied.Status != metav1.ConditionTrue && !paused:
		return asReady(applied)
	case o.rollout.State == v1alpha1.RolloutFailed:
		return notReady(v1alpha1.ReasonRolloutFailed, failureMessage(name, o.rollout))
	case applied.Status != metav1.ConditionTrue:
		return asReady(applied)
	case valid.Status == metav1.ConditionFalse:
		return asReady(valid)
	case o.rollout.State == v1alpha1.RolloutScaledToZero:
		return notReady(v1alpha1.ReasonScaledToZero, "Deployment "+name+" has no replicas")
	case o.rollout.State == v1alpha1.RolloutProgressing:
		message := "waiting for the new pods of Deployment " + name
		if o.rollout.Message != "" {
			message += ": " + o.rollout.Message
		}
		return notReady(v1alpha1.ReasonRollingOut, message)
	case paused:
		return asReady(applied)
	}
	return isReady(v1alpha1.ReasonReady, "the pods of Deployment "+name+" run with the settings")
}

// notRendered explains why a patch left a Deployment without the wanted arguments. held and catalog come from the
// leader's own render.
func notRendered(deployment string, ack lookup.WebhookAck, held string, catalog int) metav1.Condition {
	switch {
	case !ack.Received:
		return notApplied(v1alpha1.ReasonWebhookUnreachable,
			"the API server stores Deployment "+deployment+" without an answer from the webhook; "+
				"check the MutatingWebhookConfiguration, its Service and its certificate")
	case ack.Stale:
		return notApplied(v1alpha1.ReasonReadFailed, HeldMessage(v1alpha1.ReasonReadFailed))
	case held != "":
		return notApplied(held, HeldMessage(held))
	case ack.Catalog != catalog:
		return notApplied(v1alpha1.ReasonCatalogSkew, fmt.Sprintf(
			"the replica that answers the webhook has catalog revision %d, and the leader has %d; "+
				"finish the upgrade of capiflags", ack.Catalog, catalog))
	}
	return notApplied(v1alpha1.ReasonRenderOverruled,
		"the webhook answers, but Deployment "+deployment+" is stored with other arguments; "+
			"look for another webhook that changes them, or replicas with different flags")
}

// writeFailed explains why the API server refused a patch.
func writeFailed(deployment string, err error) metav1.Condition {
	cause := apiReason(err) + "; check its RBAC and the cluster's admission policies"
	if errors.Is(err, lookup.ErrNoManagedFields) {
		cause = "its managedFields were cleared, and the admission policy capiflags-deployments needs them; " +
			"apply the Deployment once with kubectl apply --server-side"
	}
	return notApplied(v1alpha1.ReasonWriteFailed, "the manager cannot patch Deployment "+deployment+": "+cause)
}

// Restorable says whether the installer's arguments are still known after the given damage to the record.
func Restorable(damage record.Damage) metav1.Condition {
	lost := func(reason, cause string) metav1.Condition {
		return notRestorable(reason, "the Deployment's annotation "+record.Annotation+" "+cause+
			", so the installer's arguments are not known; apply its manifest again")
	}
	switch damage {
	case record.Corrupt:
		return lost(v1alpha1.ReasonRecordCorrupt, "could not be read")
	case record.Oversized:
		return lost(v1alpha1.ReasonRecordOversized, "exceeded its size limit")
	case record.Deleted:
		return lost(v1alpha1.ReasonRecordDeleted, "was deleted")
	case record.Untrusted:
		return lost(v1alpha1.ReasonRecordUntrusted, "belongs to another Deployment or would make a forbidden change")
	case record.NewerFormat:
		return lost(v1alpha1.ReasonRecordNewerFormat, "is in a newer format")
	}
	return isRestorable(v1alpha1.ReasonRestorable, "deleting the tuning restores the installer's arguments")
}

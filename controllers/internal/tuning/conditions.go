package tuning

import (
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
	"github.com/capiflags/capiflags/internal/workload"
	"github.com/capiflags/capiflags/providerflags"
)

// Condition returns a condition with a bounded message. A message holds no
// count of pods and no time, so that an unchanged situation causes no write.
func Condition(kind string, status metav1.ConditionStatus, reason, message string) metav1.Condition {
	return metav1.Condition{Type: kind, Status: status, Reason: reason, Message: text.Clip(message, MaxMessage)}
}

// AsReady repeats a condition as the Ready one.
func AsReady(c metav1.Condition) metav1.Condition {
	c.Type = v1alpha1.ConditionReady
	return c
}

func notApplied(reason, message string) metav1.Condition {
	return Condition(v1alpha1.ConditionApplied, metav1.ConditionFalse, reason, message)
}

// stalledReasons are the reasons of Ready that neither waiting nor a retry fixes.
var stalledReasons = []string{
	v1alpha1.ReasonInvalidSettings, v1alpha1.ReasonRolloutFailed, v1alpha1.ReasonUnknownRelease, v1alpha1.ReasonConflict,
	v1alpha1.ReasonAmbiguousTarget, v1alpha1.ReasonNamespaceExcluded, v1alpha1.ReasonRenderOverruled,
}

// MergeConditions returns the new conditions, with the transition times of the
// old ones whose status stays. It adds Stalled if the reason of Ready calls for that.
func MergeConditions(old []metav1.Condition, generation int64, conditions ...metav1.Condition) []metav1.Condition {
	if ready := meta.FindStatusCondition(conditions, v1alpha1.ConditionReady); slices.Contains(stalledReasons, ready.Reason) {
		conditions = append(conditions, Condition(v1alpha1.ConditionStalled, metav1.ConditionTrue, ready.Reason, ready.Message))
	}
	merged := slices.DeleteFunc(slices.Clone(old), func(c metav1.Condition) bool { return meta.FindStatusCondition(conditions, c.Type) == nil })
	for _, c := range conditions {
		c.ObservedGeneration = generation
		meta.SetStatusCondition(&merged, c)
	}
	return merged
}

// Valid says whether any setting of a spec is left out.
func Valid(rejections providerflags.Findings) metav1.Condition {
	if len(rejections) > 0 {
		return Condition(v1alpha1.ConditionValid, metav1.ConditionFalse, v1alpha1.ReasonInvalidSettings, Summary(rejections))
	}
	return Condition(v1alpha1.ConditionValid, metav1.ConditionTrue, v1alpha1.ReasonValid, "no setting is rejected")
}

// validFor is [Valid] for a spec that needs a known release.
func validFor(plan providerflags.Plan, rejections providerflags.Findings) metav1.Condition {
	if len(rejections) == 0 && plan.Confidence == providerflags.Unknown {
		return Condition(v1alpha1.ConditionValid, metav1.ConditionUnknown, v1alpha1.ReasonUnknownRelease, whyUnknown(plan))
	}
	return Valid(rejections)
}

func whyUnknown(plan providerflags.Plan) string {
	for _, f := range plan.Findings {
		if f.Code == providerflags.CodeUnknownRelease {
			return f.Message
		}
	}
	return "the release is not known"
}

// applied says whether the stored Deployment has the tuning's settings.
func (o *Observation) applied() metav1.Condition {
	t, name := o.Tuning, o.Deployment.Name
	switch {
	case o.OwnerErr != nil:
		return notApplied(v1alpha1.ReasonReadFailed,
			fmt.Sprintf("the manager cannot read the owner of Deployment %s, which gives its version: %s", name, APIReason(o.OwnerErr)))
	case !o.UpToDate() && o.Obstacle != nil:
		return *o.Obstacle
	case o.Held != "":
		return Condition(v1alpha1.ConditionApplied, metav1.ConditionUnknown, o.Held, HeldMessage(o.Held))
	case !o.UpToDate():
		return notApplied(v1alpha1.ReasonWritePending, fmt.Sprintf("a change to Deployment %s waits for the write interval or a retry", name))
	case t.Spec.Paused && (retargeted(t) || !render.SameSettings(o.Target.Settings, &planner.Settings{Spec: t.Spec})):
		return notApplied(v1alpha1.ReasonPaused, "the settings last applied are held; edits wait until spec.paused is false")
	case o.Target.Ambiguity != nil:
		return notApplied(v1alpha1.ReasonAmbiguousTarget, fmt.Sprintf("%s; until then only %s is tuned", o.Target.Ambiguity, name))
	case o.Target.Plan.Confidence == providerflags.Unknown:
		return notApplied(v1alpha1.ReasonUnknownRelease, whyUnknown(o.Target.Plan))
	case t.Spec.Paused:
		return Condition(v1alpha1.ConditionApplied, metav1.ConditionTrue, v1alpha1.ReasonPaused, "the settings last applied are held, and no edit waits")
	}
	return Condition(v1alpha1.ConditionApplied, metav1.ConditionTrue, v1alpha1.ReasonApplied, fmt.Sprintf("Deployment %s has the settings", name))
}

// retargeted reports whether the spec names another provider or target than was last applied.
func retargeted(t *v1alpha1.ProviderTuning) bool {
	last := t.Status.Applied
	return last != nil && (last.Spec.Provider != t.Spec.Provider || ptr.Deref(last.Spec.Target, v1alpha1.Target{}) != ptr.Deref(t.Spec.Target, v1alpha1.Target{}))
}

// HeldMessage explains why a render keeps the stored arguments.
func HeldMessage(reason string) string {
	const downgrade = "; finish the upgrade of capiflags or, after a downgrade, remove the Deployment's annotation " + record.Annotation
	switch reason {
	case v1alpha1.ReasonCatalogSkew:
		return "a replica with a newer catalog rendered the arguments, and one with an older catalog leaves them alone" + downgrade
	case v1alpha1.ReasonRecordNewerFormat:
		return "a later version of capiflags rendered the arguments, and this one leaves them alone" + downgrade
	}
	return "the webhook cannot read tunings, flag sets or Deployments, and keeps the last render; check the manager's RBAC and its log"
}

// NotRendered says why our patch left a Deployment without the wanted
// arguments. held and catalog are those of the leader's own render.
func NotRendered(deployment string, ack lookup.WebhookAck, held string, catalog int) metav1.Condition {
	switch {
	case !ack.Received:
		return notApplied(v1alpha1.ReasonWebhookUnreachable, fmt.Sprintf(
			"the API server stores Deployment %s without an answer from the webhook; check the MutatingWebhookConfiguration, its Service and its certificate", deployment))
	case ack.Stale:
		return notApplied(v1alpha1.ReasonReadFailed, HeldMessage(v1alpha1.ReasonReadFailed))
	case held != "":
		return notApplied(held, HeldMessage(held))
	case ack.Catalog != catalog:
		return notApplied(v1alpha1.ReasonCatalogSkew, fmt.Sprintf(
			"the replica that answers the webhook has catalog revision %d, and the leader has %d; finish the upgrade of capiflags", ack.Catalog, catalog))
	}
	return notApplied(v1alpha1.ReasonRenderOverruled, fmt.Sprintf(
		"the webhook answers, but Deployment %s is stored with other arguments; look for another webhook that changes them, or replicas with different flags", deployment))
}

// WriteFailed says that the API server refused our patch.
func WriteFailed(deployment string, err error) metav1.Condition {
	return notApplied(v1alpha1.ReasonWriteFailed, fmt.Sprintf(
		"the manager cannot patch Deployment %s: %s; check its RBAC and the cluster's admission policies", deployment, APIReason(err)))
}

// Restorable says whether the installer's arguments are known, after this damage to the record.
func Restorable(damage record.Damage) metav1.Condition {
	lost := func(reason, cause string) metav1.Condition {
		return Condition(v1alpha1.ConditionRestorable, metav1.ConditionFalse, reason, fmt.Sprintf(
			"the Deployment's annotation %s %s, so the installer's arguments are not known; apply its manifest again", record.Annotation, cause))
	}
	switch damage {
	case record.Corrupt:
		return lost(v1alpha1.ReasonRecordCorrupt, "could not be read")
	case record.Oversized:
		return lost(v1alpha1.ReasonRecordOversized, "outgrew its limit")
	case record.Deleted:
		return lost(v1alpha1.ReasonRecordDeleted, "was deleted")
	case record.Untrusted:
		return lost(v1alpha1.ReasonRecordUntrusted, "is not this Deployment's, or would change what a tuning may not")
	case record.NewerFormat:
		return lost(v1alpha1.ReasonRecordNewerFormat, "is in a later format")
	}
	return Condition(v1alpha1.ConditionRestorable, metav1.ConditionTrue, v1alpha1.ReasonRestorable, "deleting the tuning restores the installer's arguments")
}

// ready names the first thing in the way, in the order in which to fix them.
func (o *Observation) ready(valid, applied metav1.Condition) metav1.Condition {
	notReady := func(reason, message string) metav1.Condition {
		return Condition(v1alpha1.ConditionReady, metav1.ConditionFalse, reason, message)
	}
	name, paused := o.Deployment.Name, applied.Reason == v1alpha1.ReasonPaused
	switch {
	case applied.Status != metav1.ConditionTrue && !paused:
		return AsReady(applied)
	case o.Rollout.State == v1alpha1.RolloutFailed:
		return notReady(v1alpha1.ReasonRolloutFailed, FailureMessage(name, o.Rollout))
	case applied.Status != metav1.ConditionTrue:
		return AsReady(applied)
	case valid.Status == metav1.ConditionFalse:
		return AsReady(valid)
	case o.Rollout.State == v1alpha1.RolloutScaledToZero:
		return notReady(v1alpha1.ReasonScaledToZero, fmt.Sprintf("Deployment %s has no replicas", name))
	case o.Rollout.State == v1alpha1.RolloutProgressing && o.Rollout.Message != "":
		return notReady(v1alpha1.ReasonRollingOut, fmt.Sprintf("waiting for the new pods of Deployment %s: %s", name, o.Rollout.Message))
	case o.Rollout.State == v1alpha1.RolloutProgressing:
		return notReady(v1alpha1.ReasonRollingOut, "waiting for the new pods of Deployment "+name)
	case paused:
		return AsReady(applied)
	}
	return Condition(v1alpha1.ConditionReady, metav1.ConditionTrue, v1alpha1.ReasonReady, fmt.Sprintf("the pods of Deployment %s run with the settings", name))
}

// FailureMessage describes a failed rollout.
func FailureMessage(deployment string, rollout v1alpha1.Rollout) string {
	return text.Clip(fmt.Sprintf("the new pods of Deployment %s fail: %s", deployment, workload.DescribeFailure(rollout)), MaxMessage)
}

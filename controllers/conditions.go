package controllers

import (
	"cmp"
	"fmt"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/record"
	"github.com/capiflags/capiflags/providerflags"
)

// Messages hold no counts of pods and no times, so that an unchanged situation causes no write.

func condition(kind string, status metav1.ConditionStatus, reason, message string) metav1.Condition {
	return metav1.Condition{Type: kind, Status: status, Reason: reason, Message: clean(message, maxMessage)}
}

// asReady repeats a condition as the Ready one.
func asReady(c metav1.Condition) metav1.Condition {
	c.Type = v1alpha1.ConditionReady
	return c
}

func notApplied(reason, message string) metav1.Condition {
	return condition(v1alpha1.ConditionApplied, metav1.ConditionFalse, reason, message)
}

// setConditions gives status these conditions and no others, with the times
// at which they took their present status on t.
func setConditions(status *v1alpha1.ProviderTuningStatus, t *v1alpha1.ProviderTuning, conditions ...metav1.Condition) {
	for _, c := range conditions {
		c.ObservedGeneration, c.LastTransitionTime = t.Generation, metav1.Now()
		if old := meta.FindStatusCondition(t.Status.Conditions, c.Type); old != nil && old.Status == c.Status {
			c.LastTransitionTime = old.LastTransitionTime
		}
		status.Conditions = append(status.Conditions, c)
	}
}

// valid takes a plan whose errors are all the tuning's.
func valid(plan providerflags.Plan) metav1.Condition {
	if plan.Findings.Rejected() {
		rejected := slices.DeleteFunc(slices.Clone(plan.Findings), func(f providerflags.Finding) bool { return f.Severity != providerflags.Error })
		return condition(v1alpha1.ConditionValid, metav1.ConditionFalse, v1alpha1.ReasonInvalidSettings, summary(rejected))
	}
	if plan.Confidence == providerflags.Unknown {
		return condition(v1alpha1.ConditionValid, metav1.ConditionUnknown, v1alpha1.ReasonUnknownRelease, whyUnknown(plan))
	}
	return condition(v1alpha1.ConditionValid, metav1.ConditionTrue, v1alpha1.ReasonValid, "no setting is rejected")
}

// applied says whether the stored Deployment has the settings of the view's tuning.
func applied(v view, p *progress) metav1.Condition {
	t, name := v.in.tuning, v.deployment.Name
	switch {
	case v.unread != nil:
		return notApplied(v1alpha1.ReasonReadFailed,
			fmt.Sprintf("the manager cannot read the owner of Deployment %s, which gives its version: %s", name, apiReason(v.unread)))
	case !v.settled() && p.obstacle != nil:
		return *p.obstacle
	case v.out.held != "":
		return condition(v1alpha1.ConditionApplied, metav1.ConditionUnknown, v.out.held, heldMessage(v.out.held))
	case !v.settled():
		return notApplied(v1alpha1.ReasonWritePending, fmt.Sprintf("a change to Deployment %s waits for the write interval or a retry", name))
	case t.Spec.Paused && (aimMoved(t) || !sameSettings(v.out.record.Tuning, &record.Tuning{Spec: t.Spec})):
		return notApplied(v1alpha1.ReasonPaused, "the settings last applied are held; edits wait until spec.paused is false")
	case v.in.ambiguity != nil:
		return notApplied(v1alpha1.ReasonAmbiguousTarget, fmt.Sprintf("%s; until then only %s is tuned", v.in.ambiguity, name))
	case v.out.plan.Confidence == providerflags.Unknown:
		return notApplied(v1alpha1.ReasonUnknownRelease, whyUnknown(v.out.plan))
	case t.Spec.Paused:
		return condition(v1alpha1.ConditionApplied, metav1.ConditionTrue, v1alpha1.ReasonPaused, "the settings last applied are held, and no edit waits")
	}
	return condition(v1alpha1.ConditionApplied, metav1.ConditionTrue, v1alpha1.ReasonApplied, fmt.Sprintf("Deployment %s has the settings", name))
}

// aimMoved reports whether the spec names another provider or target than was last applied.
func aimMoved(t *v1alpha1.ProviderTuning) bool {
	last := t.Status.Applied
	return last != nil && (last.Spec.Provider != t.Spec.Provider || ptr.Deref(last.Spec.Target, v1alpha1.Target{}) != ptr.Deref(t.Spec.Target, v1alpha1.Target{}))
}

func whyUnknown(plan providerflags.Plan) string {
	for _, f := range plan.Findings {
		if f.Code == providerflags.CodeUnknownRelease {
			return f.Message
		}
	}
	return "the release is not known"
}

func heldMessage(reason string) string {
	const downgrade = "; finish the upgrade of capiflags or, after a downgrade, remove the Deployment's annotation " + record.Annotation
	switch reason {
	case v1alpha1.ReasonCatalogSkew:
		return "a replica with a newer catalog rendered the arguments, and one with an older catalog leaves them alone" + downgrade
	case v1alpha1.ReasonRecordNewerFormat:
		return "a later version of capiflags rendered the arguments, and this one leaves them alone" + downgrade
	}
	return "the webhook cannot read tunings, flag sets or Deployments, and keeps the last render; check the manager's RBAC and its log"
}

// notRendered says why a patch left the Deployment short of the view's outcome.
func notRendered(v view, r receipt) metav1.Condition {
	switch {
	case !r.received:
		return notApplied(v1alpha1.ReasonWebhookUnreachable, fmt.Sprintf(
			"the API server stores Deployment %s without an answer from the webhook; check the MutatingWebhookConfiguration, its Service and its certificate",
			v.deployment.Name))
	case r.Stale:
		return notApplied(v1alpha1.ReasonReadFailed, heldMessage(v1alpha1.ReasonReadFailed))
	case v.out.held != "":
		return notApplied(v.out.held, heldMessage(v.out.held))
	case r.Catalog != v.in.registry.Revision():
		return notApplied(v1alpha1.ReasonCatalogSkew, fmt.Sprintf(
			"the replica that answers the webhook has catalog revision %d, and the leader has %d; finish the upgrade of capiflags",
			r.Catalog, v.in.registry.Revision()))
	}
	return notApplied(v1alpha1.ReasonRenderOverruled, fmt.Sprintf(
		"the webhook answers, but Deployment %s is stored with other arguments; look for another webhook that changes them, or replicas with different flags",
		v.deployment.Name))
}

func writeFailed(deployment string, err error) metav1.Condition {
	return notApplied(v1alpha1.ReasonWriteFailed, fmt.Sprintf(
		"the manager cannot patch Deployment %s: %s; check its RBAC and the cluster's admission policies", deployment, apiReason(err)))
}

// apiReason leaves the API server's message out, as a policy may quote arguments in it.
func apiReason(err error) string {
	return clean(cmp.Or(string(apierrors.ReasonForError(err)), "the request failed"), maxName)
}

func restorable(damage record.Damage) metav1.Condition {
	lost := func(reason, cause string) metav1.Condition {
		return condition(v1alpha1.ConditionRestorable, metav1.ConditionFalse, reason, fmt.Sprintf(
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
		return lost(v1alpha1.ReasonRecordUntrusted, "would change what a tuning may not")
	case record.NewerFormat:
		return lost(v1alpha1.ReasonRecordNewerFormat, "is in a later format")
	}
	return condition(v1alpha1.ConditionRestorable, metav1.ConditionTrue, v1alpha1.ReasonRestorable,
		"deleting the tuning restores the installer's arguments")
}

// ready names the first thing in the way, in the order in which to mend them.
func ready(valid, applied metav1.Condition, rollout v1alpha1.Rollout, deployment string) metav1.Condition {
	notReady := func(reason, message string) metav1.Condition {
		return condition(v1alpha1.ConditionReady, metav1.ConditionFalse, reason, message)
	}
	paused := applied.Reason == v1alpha1.ReasonPaused
	switch {
	case applied.Status != metav1.ConditionTrue && !paused:
		return asReady(applied)
	case rollout.State == v1alpha1.RolloutFailed:
		return notReady(v1alpha1.ReasonRolloutFailed, failureMessage(rollout, deployment))
	case applied.Status != metav1.ConditionTrue:
		return asReady(applied)
	case valid.Status == metav1.ConditionFalse:
		return asReady(valid)
	case rollout.State == v1alpha1.RolloutScaledToZero:
		return notReady(v1alpha1.ReasonScaledToZero, fmt.Sprintf("Deployment %s has no replicas", deployment))
	case rollout.State == v1alpha1.RolloutProgressing:
		return notReady(v1alpha1.ReasonRollingOut, withDetail("waiting for the new pods of Deployment "+deployment, rollout.Message))
	case paused:
		return asReady(applied)
	}
	return condition(v1alpha1.ConditionReady, metav1.ConditionTrue, v1alpha1.ReasonReady, fmt.Sprintf("the pods of Deployment %s run with the settings", deployment))
}

func failureMessage(rollout v1alpha1.Rollout, deployment string) string {
	message := "the new pods of Deployment " + deployment + " do not come up"
	if rollout.Container != "" {
		message = fmt.Sprintf("container %s fails in the new pods of Deployment %s", rollout.Container, deployment)
	}
	message = withDetail(message, rollout.Reason)
	if rollout.ExitCode != nil {
		message += fmt.Sprintf(", exit code %d", *rollout.ExitCode)
	}
	return withDetail(message, rollout.Message)
}

func withDetail(message, detail string) string {
	if detail == "" {
		return message
	}
	return message + ": " + detail
}

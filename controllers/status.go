package controllers

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/providerflags"
)

// The reason of an Event about an installer's arguments. The others are those of conditions.
const reasonFindings = "ArgumentFindings"

// report tells of a Deployment in its tuning's status or, with no tuning, in
// Events. It returns how long until it should be called again, or 0.
func (s *syncer) report(ctx context.Context, v view, p *progress) (poll time.Duration, err error) {
	var rollout v1alpha1.Rollout
	if v.in.tuning != nil || v.out.annotation != "" {
		rollout, poll = s.observeRollout(ctx, v, &p.rollout)
	}
	t := v.in.tuning
	if t == nil {
		s.announce(v, p, rollout)
		return poll, nil
	}
	status := statusOf(v, p, rollout)
	p.applied, p.appliedFor = status.Applied, t.UID
	reply, err := s.reporter.update(ctx, t, status)
	if err != nil {
		return poll, err
	}
	if p.applied = nil; reply != t {
		p.tuning = reply
	}
	return poll, nil
}

func statusOf(v view, p *progress, rollout v1alpha1.Rollout) v1alpha1.ProviderTuningStatus {
	t, out := v.in.tuning, v.out
	// The findings are about the spec as it stands, also while older settings are held.
	req, plan := out.request, out.plan
	if t.Spec.Paused {
		req.Tuning = &t.Spec
		if providerOf(t) != t.Spec.Provider {
			req = aloneRequest(t, req.Options)
		}
		plan = v.in.registry.Translate(req)
	}
	status := describe(t, plan)
	status.Deployment, status.Container, status.Rollout = v.deployment.Name, out.record.Container, &rollout

	status.Flags, status.Applied = t.Status.Flags, t.Status.Applied
	if p.applied != nil && p.appliedFor == t.UID {
		status.Applied = p.applied
	}
	if v.settled() && out.held == "" && v.unread == nil {
		status.Flags, status.Applied = managedFlags(out.plan), appliedSettings(v, status.Applied)
	}

	plan.Findings = blameTuning(v.in.registry, req, plan.Findings)
	valid, applied := valid(plan), applied(v, p)
	setConditions(&status, t, valid, applied, restorable(out.record.Lost), ready(valid, applied, rollout, v.deployment.Name))
	return status
}

// describe returns the part of a status that a plan gives.
func describe(t *v1alpha1.ProviderTuning, plan providerflags.Plan) v1alpha1.ProviderTuningStatus {
	status := v1alpha1.ProviderTuningStatus{
		ObservedGeneration: t.Generation,
		Version:            clean(plan.Version, maxName),
		Release:            clean(plan.Release, maxName),
		Confidence:         string(plan.Confidence),
	}
	for _, severity := range []providerflags.Severity{providerflags.Error, providerflags.Warning} {
		for _, f := range plan.Findings {
			if f.Severity == severity && len(status.Findings) < maxFindings {
				status.Findings = append(status.Findings, v1alpha1.Finding{
					Severity: string(f.Severity), Code: string(f.Code), Subject: string(f.Subject),
					Field: clean(f.Field, maxName), Message: clean(f.Message, maxMessage),
				})
			}
		}
	}
	return status
}

func managedFlags(plan providerflags.Plan) []v1alpha1.ManagedFlag {
	var flags []v1alpha1.ManagedFlag
	for _, s := range plan.Settings[:min(len(plan.Settings), maxFlags)] {
		flags = append(flags, v1alpha1.ManagedFlag{
			Name: clean(s.Flag, maxName), Gate: clean(s.Gate, maxName), Removed: s.Removed,
			Value: clean(s.Value, maxName), Default: clean(s.Default, maxName), Source: clean(s.Source, maxName),
		})
	}
	return flags
}

// appliedSettings returns what a settled view has in force. An unknown release
// takes no settings, so the previous ones stay the last applied.
func appliedSettings(v view, previous *v1alpha1.AppliedSettings) *v1alpha1.AppliedSettings {
	rec := v.out.record
	var applied v1alpha1.AppliedSettings
	switch {
	case rec.Tuning != nil && v.out.plan.Confidence != providerflags.Unknown:
		applied = v1alpha1.AppliedSettings{Generation: rec.Tuning.Generation, Spec: printable(rec.Tuning.Spec)}
	case previous != nil:
		applied = v1alpha1.AppliedSettings{Generation: previous.Generation, Spec: previous.Spec}
	default:
		return nil
	}
	if v.out.annotation != "" && rec.Lost == "" && !rec.Base.Equal(rec.Output) {
		applied.BaseDigest, applied.OutputDigest = rec.Base.Digest(v.deployment.UID), rec.Output.Digest(v.deployment.UID)
	}
	return &applied
}

// printable leaves out the entries with control characters, which are never applied.
func printable(spec v1alpha1.ProviderTuningSpec) v1alpha1.ProviderTuningSpec {
	control := func(text string) bool { return strings.ContainsFunc(text, unicode.IsControl) }
	spec = *spec.DeepCopy()
	maps.DeleteFunc(spec.Concurrency, func(key string, _ int32) bool { return control(key) })
	maps.DeleteFunc(spec.FeatureGates, func(key string, _ bool) bool { return control(key) })
	maps.DeleteFunc(spec.Flags, func(key string, value v1alpha1.FlagValue) bool {
		text, scalar := value.Text()
		return !scalar || control(key) || control(text)
	})
	spec.RemoveFlags = slices.DeleteFunc(spec.RemoveFlags, control)
	if control(spec.Version) {
		spec.Version = ""
	}
	return spec
}

// reporter writes tunings' status.
type reporter struct {
	client client.Client
	events events.EventRecorder
}

// update writes status if it differs from t's, and then tells of the
// transitions. It returns the stored tuning, which is t when it wrote nothing.
func (r reporter) update(ctx context.Context, t *v1alpha1.ProviderTuning, status v1alpha1.ProviderTuningStatus) (*v1alpha1.ProviderTuning, error) {
	before, _ := json.Marshal(t.Status) // Plain data, which always encodes.
	after, _ := json.Marshal(status)
	if bytes.Equal(before, after) {
		skippedWrites.WithLabelValues("status_unchanged").Inc()
		return t, nil
	}
	next := t.DeepCopy()
	status.DeepCopyInto(&next.Status)
	if err := r.client.Status().Update(ctx, next); err != nil {
		if apierrors.IsForbidden(err) {
			// The recorder gathers the repeats into one series.
			r.events.Eventf(t, nil, corev1.EventTypeWarning, v1alpha1.ReasonWriteFailed, "Sync", "the manager may not write this tuning's status; check its RBAC")
		}
		return nil, fmt.Errorf("writing the status of ProviderTuning %s: %w", t.Name, err)
	}
	next.ManagedFields = nil
	for _, c := range status.Conditions {
		if kind := eventFor(c, meta.FindStatusCondition(t.Status.Conditions, c.Type), status.Conditions); kind != "" {
			r.events.Eventf(next, nil, kind, c.Reason, "Sync", "%s", c.Message)
		}
	}
	return next, nil
}

// eventFor returns the type of the Event that a condition's change earns, if any.
func eventFor(c metav1.Condition, old *metav1.Condition, all []metav1.Condition) string {
	switch {
	case old != nil && old.Reason == c.Reason && old.Status == c.Status, c.Reason == v1alpha1.ReasonWritePending:
		return ""
	case c.Type != v1alpha1.ConditionReady:
		if c.Status == metav1.ConditionFalse && c.Reason != meta.FindStatusCondition(all, v1alpha1.ConditionReady).Reason && c.Reason != v1alpha1.ReasonPaused {
			return corev1.EventTypeWarning
		}
		return ""
	case slices.Contains([]string{v1alpha1.ReasonReady, v1alpha1.ReasonRollingOut, v1alpha1.ReasonPaused, v1alpha1.ReasonScaledToZero}, c.Reason):
		return corev1.EventTypeNormal
	}
	return corev1.EventTypeWarning
}

// announce gives a Deployment with no tuning a warning Event for each trouble that is new.
func (s *syncer) announce(v view, p *progress, rollout v1alpha1.Rollout) {
	troubles := map[string]string{}
	if findings := noteworthy(v.out.plan.Findings); len(findings) > 0 && v.out.held == "" {
		troubles[reasonFindings] = summary(findings)
	}
	if p.obstacle != nil {
		troubles[p.obstacle.Reason] = p.obstacle.Message
	}
	if c := restorable(v.out.record.Lost); c.Status == metav1.ConditionFalse {
		troubles[c.Reason] = c.Message
	}
	if v.out.held != "" {
		troubles[v.out.held] = heldMessage(v.out.held)
	}
	if rollout.State == v1alpha1.RolloutFailed {
		troubles[v1alpha1.ReasonRolloutFailed] = clean(failureMessage(rollout, v.deployment.Name), maxMessage)
	}
	for reason, note := range troubles {
		if p.said[reason] != note {
			s.reporter.events.Eventf(v.deployment, nil, corev1.EventTypeWarning, reason, "Sync", "%s", note)
		}
	}
	p.said = troubles
}

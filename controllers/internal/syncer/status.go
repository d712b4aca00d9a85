package syncer

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/controllers/internal/lookup"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/translate"
)

// Limits on the lists in a status.
const (
	maxFindings = 32
	maxFlags    = 512
)

// status returns the status of the tuning that governs the Deployment.
func (o *observation) status() v1alpha1.ProviderTuningStatus {
	t := o.Tuning
	status := newStatus(t, o.Target.Plan, o.Findings)
	status.Deployment, status.Container, status.Rollout = o.deployment.Name, o.Record.Container, new(o.rollout)
	status.Flags, status.Applied = t.Status.Flags, t.Status.Applied
	if o.upToDate() && o.Held == "" && o.ownerErr == nil {
		status.Flags, status.Applied = managedFlags(o.Target.Plan.Settings), o.appliedSettings()
	}
	valid, applied := validCondition(o.Target.Plan, o.Rejections), o.appliedCondition()
	conditions := []metav1.Condition{valid, applied, Restorable(o.Record.Lost), o.readyCondition(valid, applied)}
	if o.learned != nil {
		conditions = append(conditions, *o.learned)
	}
	status.Conditions = mergeConditions(t.Status.Conditions, t.Generation, conditions...)
	return status
}

// unassignedStatus returns the status of the input's first tuning, if that tuning governs no Deployment.
func unassignedStatus(in planner.Input) (status v1alpha1.ProviderTuningStatus, unassigned bool) {
	t, result := &in.Tunings[0], planner.Plan(in)
	refusal, unassigned := result.Refusals[0]
	if !unassigned {
		return status, false
	}
	target := &result.Targets[slices.IndexFunc(result.Targets, func(t planner.Target) bool { return t.Tuning == 0 })]
	status = newStatus(t, target.Plan, result.About(target))
	// Keep the applied settings for a Deployment that may come back, unless the tuning now names another.
	if t.Spec.Paused || !retargeted(t) {
		status.Applied = t.Status.Applied
	}
	applied := notApplied(v1alpha1.ReasonNoDeployment, refusal.String())
	switch {
	case t.Namespace == in.Policy.OwnNamespace:
		applied.Reason = v1alpha1.ReasonNamespaceExcluded
	case refusal.Code == translate.CodeConflict:
		applied.Reason = v1alpha1.ReasonConflict
	case refusal.Code == translate.CodeAmbiguousTarget:
		applied.Reason = v1alpha1.ReasonAmbiguousTarget
	}
	valid := validCondition(target.Plan, result.Rejections(translate.SubjectTuning, 0))
	status.Conditions = mergeConditions(t.Status.Conditions, t.Generation, valid, applied, asReady(applied))
	return status, true
}

func newStatus(
	t *v1alpha1.ProviderTuning, plan translate.Plan, findings translate.Findings,
) v1alpha1.ProviderTuningStatus {
	return v1alpha1.ProviderTuningStatus{
		ObservedGeneration: t.Generation,
		Version:            text.Clip(plan.Version, MaxName),
		Release:            text.Clip(plan.Release, MaxName),
		Confidence:         string(plan.Confidence),
		Findings:           statusFindings(findings),
	}
}

// statusFindings returns the errors and then the warnings, within the limits of a status.
func statusFindings(findings translate.Findings) []v1alpha1.Finding {
	var listed []v1alpha1.Finding
	for _, severity := range []translate.Severity{translate.Error, translate.Warning} {
		for _, f := range findings {
			if f.Severity == severity && len(listed) < maxFindings {
				listed = append(listed, v1alpha1.Finding{
					Severity: string(f.Severity), Code: string(f.Code), Subject: string(f.Subject),
					Field: text.Clip(f.Field, MaxName), Message: text.Clip(f.Message, MaxMessage),
				})
			}
		}
	}
	return listed
}

// managedFlags returns a plan's settings within the limits of a status.
func managedFlags(settings []translate.Setting) []v1alpha1.ManagedFlag {
	var flags []v1alpha1.ManagedFlag
	for _, s := range settings[:min(len(settings), maxFlags)] {
		flags = append(flags, v1alpha1.ManagedFlag{
			Name: text.Clip(s.Flag, MaxName), Gate: text.Clip(s.Gate, MaxName), Source: text.Clip(s.Source, MaxName),
			Value: text.Clip(s.Value, MaxName), Default: text.Clip(s.Default, MaxName), Removed: s.Removed,
		})
	}
	return flags
}

// appliedSettings returns the settings of a Deployment that is up to date. An unknown release takes no settings, so
// the previous settings remain the last that were applied.
func (o *observation) appliedSettings() *v1alpha1.AppliedSettings {
	rec, previous := o.Record, o.Tuning.Status.Applied
	var applied v1alpha1.AppliedSettings
	switch {
	case rec.Tuning != nil && o.Target.Plan.Confidence != translate.Unknown:
		applied = v1alpha1.AppliedSettings{Generation: rec.Tuning.Generation, Spec: printable(rec.Tuning.Spec)}
	case previous != nil:
		applied = v1alpha1.AppliedSettings{Generation: previous.Generation, Spec: previous.Spec}
	default:
		return nil
	}
	if o.Annotation != "" && rec.Lost == "" && !rec.Base.Equal(rec.Output) {
		uid := o.deployment.UID
		applied.BaseDigest, applied.OutputDigest = rec.Base.Digest(uid), rec.Output.Digest(uid)
	}
	return &applied
}

// printable leaves out the entries with control characters, which are never applied.
func printable(spec v1alpha1.ProviderTuningSpec) v1alpha1.ProviderTuningSpec {
	control := func(s string) bool { return strings.ContainsFunc(s, unicode.IsControl) }
	spec = *spec.DeepCopy()
	maps.DeleteFunc(spec.Concurrency, func(key string, _ int32) bool { return control(key) })
	maps.DeleteFunc(spec.FeatureGates, func(key string, _ bool) bool { return control(key) })
	maps.DeleteFunc(spec.Flags, func(key string, value v1alpha1.FlagValue) bool {
		s, scalar := value.Text()
		return !scalar || control(key) || control(s)
	})
	spec.RemoveFlags = slices.DeleteFunc(spec.RemoveFlags, control)
	if control(spec.Version) {
		spec.Version = ""
	}
	return spec
}

// writeStatus stores the status of next if it differs from that of cached, and sends Events for the conditions that
// changed. next is a shallow copy of cached. It returns the stored object, or nil if it wrote nothing.
func (s *Syncer) writeStatus(ctx context.Context, cached, next client.Object) (client.Object, error) {
	oldStatus, oldConditions := statusOf(cached)
	newStatus, newConditions := statusOf(next)
	if bytes.Equal(oldStatus, newStatus) {
		skippedWrites.WithLabelValues("status_unchanged").Inc()
		return nil, nil //nolint:nilnil // Nothing was written.
	}
	stored := next.DeepCopyObject().(client.Object) // The client decodes into it, and next shares data with the cache.
	if err := s.Client.Status().Update(ctx, stored); err != nil {
		if apierrors.IsForbidden(err) {
			// The recorder combines repeats into one series.
			const note = "the manager may not write this tuning's status; check its RBAC"
			s.send(stored, warning(v1alpha1.ReasonWriteFailed, note))
		}
		return nil, fmt.Errorf("writing the status of %s: %w", stored.GetName(), lookup.WithoutMessage(err))
	}
	stored.SetManagedFields(nil)
	s.send(stored, transitionEvents(oldConditions, newConditions)...)
	return stored, nil
}

// statusOf returns a tuning's status as JSON, and its conditions.
func statusOf(object client.Object) (status []byte, conditions []metav1.Condition) {
	switch t := object.(type) {
	case *v1alpha1.ProviderTuning:
		status, _ = json.Marshal(t.Status) // Plain data always encodes.
		conditions = t.Status.Conditions
	case *v1alpha1.DefaultTuning:
		status, _ = json.Marshal(t.Status)
		conditions = t.Status.Conditions
	}
	return status, conditions
}

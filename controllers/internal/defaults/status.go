package defaults

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/controllers/internal/tuning"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/providerflags"
)

// Bounds on a status, which must fit into one object.
const (
	maxProviders = 128
	maxSkipped   = 32
)

// report writes the status of each DefaultTuning whose status has changed.
func (r *Reconciler) report(ctx context.Context, defaults []v1alpha1.DefaultTuning, providers []*provider) error {
	in, err := r.Reader.ForDefaults(ctx, defaults)
	if err != nil {
		return err
	}
	result := planner.Plan(in)
	notReadyTunings.Reset()
	var errs []error
	for i := range defaults {
		t := &defaults[i]
		status := v1alpha1.DefaultTuningStatus{ObservedGeneration: t.Generation, Findings: tuning.StatusFindings(result.On(providerflags.SubjectDefaults, i))}
		for _, p := range providers {
			if len(status.Providers) < maxProviders && planner.Selects(t, p.Target.Plan.Provider, p.Workload.Label) {
				status.Providers = append(status.Providers, p.status(t))
			}
		}
		valid := tuning.Valid(result.Rejections(providerflags.SubjectDefaults, i))
		ready := r.ready(valid, providers)
		if ready.Status != metav1.ConditionTrue {
			notReadyTunings.WithLabelValues(t.Name, ready.Reason).Set(1)
		}
		status.Conditions = tuning.MergeConditions(t.Status.Conditions, t.Generation, valid, ready)
		if !equality.Semantic.DeepEqual(status, t.Status) {
			next := t.DeepCopy()
			status.DeepCopyInto(&next.Status)
			errs = append(errs, r.Writer.Update(ctx, next, t.Status.Conditions, status.Conditions))
		}
	}
	return errors.Join(errs...)
}

// status returns what the provider gets of one DefaultTuning.
func (p *provider) status(t *v1alpha1.DefaultTuning) v1alpha1.DefaultedProvider {
	plan := p.Target.Plan
	entry := v1alpha1.DefaultedProvider{Provider: plan.Provider, Namespace: p.Deployment.Namespace, Deployment: p.Deployment.Name, State: p.state()}
	own := func(subject providerflags.Subject, field string) bool {
		return subject == providerflags.SubjectDefaults && p.Target.Defaults != nil && p.Target.Defaults.Sources[field].Name == t.Name
	}
	entry.Applied = tuning.ManagedFlags(slices.DeleteFunc(slices.Clone(plan.Settings), func(s providerflags.Setting) bool { return !own(s.Subject, s.Source) }))
	if p.waiting {
		entry.Applied = nil
		if i := slices.IndexFunc(t.Status.Providers, func(old v1alpha1.DefaultedProvider) bool {
			return old.Namespace == entry.Namespace && old.Deployment == entry.Deployment
		}); i >= 0 {
			entry.Applied = t.Status.Providers[i].Applied
		}
	}
	for _, f := range plan.Findings {
		if f.Code == providerflags.CodeUnknownRelease {
			f.Field = "spec"
		} else if f.Code != providerflags.CodeSkippedDefault || !own(f.Subject, f.Field) {
			continue
		}
		if len(entry.Skipped) < maxSkipped {
			entry.Skipped = append(entry.Skipped, v1alpha1.SkippedSetting{Field: text.Clip(f.Field, tuning.MaxName), Message: text.Clip(f.Message, tuning.MaxName)})
		}
	}
	return entry
}

// ready is the same for all valid DefaultTunings, as they share one rollout.
func (r *Reconciler) ready(valid metav1.Condition, providers []*provider) metav1.Condition {
	notReady := func(reason, message string) metav1.Condition {
		return tuning.Condition(v1alpha1.ConditionReady, metav1.ConditionFalse, reason, message)
	}
	inState := map[v1alpha1.DefaultedState][]*provider{}
	for _, p := range providers {
		inState[p.state()] = append(inState[p.state()], p)
	}
	failed, rolling, waiting := inState[v1alpha1.DefaultedFailed], inState[v1alpha1.DefaultedRollingOut], inState[v1alpha1.DefaultedWaiting]
	switch {
	case len(failed) > 0 && len(waiting) > 0:
		return notReady(v1alpha1.ReasonRolloutFailed, fmt.Sprintf("stopped with %d still to go: %s", len(waiting), tuning.FailureMessage(failed[0].name(), failed[0].Rollout)))
	case len(failed) > 0:
		return notReady(v1alpha1.ReasonRolloutFailed, tuning.FailureMessage(failed[0].name(), failed[0].Rollout))
	case r.obstacle != nil:
		return tuning.AsReady(*r.obstacle)
	case len(rolling) > 0:
		return notReady(v1alpha1.ReasonRollingOut, fmt.Sprintf("waiting for the new pods of Deployment %s, with %d still to go", rolling[0].name(), len(waiting)))
	case len(waiting) > 0:
		return notReady(v1alpha1.ReasonRollingOut, fmt.Sprintf("%d still to go", len(waiting)))
	case valid.Status == metav1.ConditionFalse:
		return tuning.AsReady(valid)
	}
	return tuning.Condition(v1alpha1.ConditionReady, metav1.ConditionTrue, v1alpha1.ReasonReady, "every selected provider runs with the settings that suit it")
}

package syncer

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/translate"
)

// Limits on the lists in a status, which must fit into one object.
const (
	maxProviders = 128
	maxSkipped   = 32
)

// providersPerInterval is how many providers add one StatusInterval to the time between reports of progress.
const providersPerInterval = 25

// report writes the status of each DefaultTuning whose status has changed.
//
// A status covers every provider, so computing it at each step of a rollout would take quadratic time. While only the
// progress changes, report therefore waits longer the more providers there are, and reuses its findings. It returns
// how long until a postponed write is due or a DefaultTuning stalls, or 0.
func (r *defaultsReconciler) report(
	ctx context.Context, defaults []v1alpha1.DefaultTuning, providers []*provider,
) (due time.Duration, err error) {
	overall, underWay := rolloutCondition(providers)
	hasNews := func(t v1alpha1.DefaultTuning) bool {
		ready := meta.FindStatusCondition(t.Status.Conditions, v1alpha1.ConditionReady)
		return ready == nil || ready.Reason != overall.Reason || ready.ObservedGeneration != t.Generation
	}
	interval := r.StatusInterval * time.Duration(1+len(providers)/providersPerInterval)
	if !underWay && r.recheck.Swap(false) {
		r.checked = nil
	}
	if r.checked == nil {
		in, err := r.Reader.ForDefaults(ctx, defaults)
		if err != nil {
			return 0, err
		}
		r.checked = new(planner.Plan(in))
	} else if wait := interval - time.Since(r.reportedAt); wait > 0 && underWay &&
		!slices.ContainsFunc(defaults, hasNews) {
		return wait, nil
	}
	r.reportedAt = time.Now()
	reasons := map[string]string{}
	var errs []error
	for i := range defaults {
		t := &defaults[i]
		next := *t
		next.Status = defaultsStatus(t, i, r.checked, providers, r.readyOf(t, providers, overall))
		due = soonest(due, r.stallTimer().mark(t.Status.Conditions, &next.Status.Conditions))
		ready := meta.FindStatusCondition(next.Status.Conditions, v1alpha1.ConditionReady)
		if ready.Status != metav1.ConditionTrue {
			reasons[t.Name] = ready.Reason
			defaultsNotReady.WithLabelValues(t.Name, ready.Reason).Set(1)
		}
		_, err := r.writeStatus(ctx, t, &next)
		errs = append(errs, err)
	}
	// A reset of the gauge would hide its series from a scrape during the report, and restart an alert's wait.
	for name, reason := range r.notReadyReasons {
		if reasons[name] != reason {
			defaultsNotReady.DeleteLabelValues(name, reason)
		}
	}
	r.notReadyReasons = reasons
	return due, errors.Join(errs...)
}

// readyOf returns the rollout's Ready condition, or a stored RenderOverruled that this leader has not tested yet.
func (r *defaultsReconciler) readyOf(
	t *v1alpha1.DefaultTuning, providers []*provider, overall metav1.Condition,
) metav1.Condition {
	overruled := storedOverruled(t.Status.Conditions, v1alpha1.ConditionReady, t.Generation)
	needsPatch := func(p *provider) bool { return p.step != noStep }
	switch overall.Reason {
	case v1alpha1.ReasonReady, v1alpha1.ReasonRollingOut, v1alpha1.ReasonWebhookUnreachable:
		if overruled != nil && !r.advanced && slices.ContainsFunc(providers, needsPatch) {
			return *overruled
		}
	}
	return overall
}

// defaultsStatus returns the status of the DefaultTuning t, whose index in the planner's input is i.
func defaultsStatus(
	t *v1alpha1.DefaultTuning, i int, checked *planner.Result, providers []*provider, ready metav1.Condition,
) v1alpha1.DefaultTuningStatus {
	status := v1alpha1.DefaultTuningStatus{
		ObservedGeneration: t.Generation,
		Findings:           statusFindings(checked.On(translate.SubjectDefaults, i)),
	}
	for _, p := range providers {
		if len(status.Providers) < maxProviders && planner.Selects(t, p.Target.Plan.Provider, p.Workload.Label) {
			status.Providers = append(status.Providers, p.entry(t))
		}
	}
	valid := validCondition(translate.Plan{}, checked.Rejections(translate.SubjectDefaults, i))
	if ready.Status == metav1.ConditionTrue && valid.Status == metav1.ConditionFalse {
		ready = asReady(valid)
	}
	status.Conditions = mergeConditions(t.Status.Conditions, t.Generation, valid, ready)
	return status
}

// entry returns the provider's entry in a DefaultTuning's status.
func (p *provider) entry(t *v1alpha1.DefaultTuning) v1alpha1.DefaultedProvider {
	plan, defaults := p.Target.Plan, p.Target.Defaults
	entry := v1alpha1.DefaultedProvider{
		Provider: plan.Provider, Namespace: p.deployment.Namespace, Deployment: p.deployment.Name, State: p.state(),
	}
	own := func(subject translate.Subject, field string) bool {
		return subject == translate.SubjectDefaults && defaults != nil && defaults.Sources[field].Name == t.Name
	}
	foreign := func(s translate.Setting) bool { return !own(s.Subject, s.Source) }
	entry.Applied = managedFlags(slices.DeleteFunc(slices.Clone(plan.Settings), foreign))
	if p.waits() {
		entry.Applied = nil
		if i := slices.IndexFunc(t.Status.Providers, func(old v1alpha1.DefaultedProvider) bool {
			return old.Namespace == entry.Namespace && old.Deployment == entry.Deployment
		}); i >= 0 {
			entry.Applied = t.Status.Providers[i].Applied
		}
	}
	for _, f := range plan.Findings {
		if f.Code == translate.CodeUnknownRelease {
			f.Field = "spec"
		} else if f.Code != translate.CodeSkippedDefault || !own(f.Subject, f.Field) {
			continue
		}
		if len(entry.Skipped) < maxSkipped {
			entry.Skipped = append(entry.Skipped, v1alpha1.SkippedSetting{
				Field: text.Clip(f.Field, MaxName), Message: text.Clip(f.Message, MaxName),
			})
		}
	}
	return entry
}

// rolloutCondition returns the Ready condition of every valid DefaultTuning, since they share one rollout. underWay is
// true if the rollout can continue without help.
func rolloutCondition(providers []*provider) (ready metav1.Condition, underWay bool) {
	var failed, rolling, refused, idle *provider
	waiting := 0
	for _, p := range slices.Backward(providers) {
		switch {
		case p.failed():
			failed = p
		case p.rollsOut():
			rolling = p
		case p.tuned && !startsPods(p.deployment):
			idle = p
		}
		if p.patches.obstacle != nil {
			refused = p
		} else if p.waits() {
			waiting++
		}
	}
	condition, reason, message := notReady, v1alpha1.ReasonRollingOut, ""
	switch {
	case failed != nil:
		reason, message = v1alpha1.ReasonRolloutFailed, failureMessage(failed.name(), failed.rollout)
		if waiting > 0 {
			message = fmt.Sprintf("stopped with %d still to go: %s", waiting, message)
		}
		return condition(reason, message), false
	case rolling != nil:
		message = fmt.Sprintf("waiting for the new pods of Deployment %s, with %d still to go",
			rolling.name(), waiting)
	case waiting > 0:
		message = fmt.Sprintf("%d still to go; the next patch waits for the write interval or a retry", waiting)
	case refused != nil:
		message = "no other provider waits for it"
	default:
		condition, reason = isReady, v1alpha1.ReasonReady
		message = "every selected provider runs with the settings that apply to it"
		if idle != nil {
			message = "every selected provider has the settings that apply to it, but Deployment " + idle.name() +
				" is paused or scaled to zero, and starts no pods with them"
		}
	}
	if refused != nil {
		reason, message = refused.patches.obstacle.Reason, refused.patches.obstacle.Message+"; "+message
	}
	return condition(reason, message), rolling != nil || waiting > 0
}

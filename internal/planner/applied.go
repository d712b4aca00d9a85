package planner

import (
	"slices"

	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/translate"
)

// checkApplied reports a tuning that should be in force on its stored Deployment and is not. asPlanned says that the
// stored arguments match the plan.
func (p *planner) checkApplied(d *deployment, target *Target, asPlanned bool) {
	t := d.tuning
	if !p.in.Policy.RequireApplied || d.Stored == nil {
		return
	}
	if t == nil && d.AppliedDefaults != nil && !d.ArgsMatchRecord && !asPlanned {
		p.report(d.ref, target.Plan, defaultsNotApplied)
	}
	if t == nil || t.Spec.Paused {
		return
	}
	applied := meta.FindStatusCondition(t.Status.Conditions, v1alpha1.ConditionApplied)
	statusSays := func(reason string) bool {
		// The status is out of date if an installer has written while the webhook was down.
		return applied != nil && applied.ObservedGeneration == t.Generation && applied.Reason == reason &&
			(d.ArgsMatchRecord || !d.Recorded && reason != v1alpha1.ReasonApplied)
	}
	severity := translate.Error
	message := "is not applied to the Deployment, whose pods get other arguments; " +
		"check that capiflags-manager runs, and the tuning's status"
	switch {
	case statusSays(v1alpha1.ReasonApplied):
		return // The manager may have another catalog or other flags than this program has.
	case target.Plan.Confidence == translate.Unknown:
		message = "is not applied, as the release is unknown; set spec.version, or add a ProviderFlagSet"
	case asPlanned:
		return
	case statusSays(v1alpha1.ReasonWritePending) && !p.in.Policy.ManagerDown:
		severity, message = translate.Note, "an edit waits for the manager's write interval"
	}
	p.report(t.ref, target.Plan, finding(severity, translate.CodeNotApplied, "spec", message))
}

var defaultsNotApplied = finding(translate.Error, translate.CodeNotApplied, "",
	"a DefaultTuning is not applied to the Deployment; "+
		"check that capiflags-manager runs, and the DefaultTuning's status")

// checkPendingDefaults handles a stored Deployment that lacks the current defaults. The Deployment is planned with the
// defaults that it has. That is an error unless a rollout is in progress.
func (p *planner) checkPendingDefaults(d *deployment, target *Target) {
	if !p.in.Policy.RequireApplied || d.Stored == nil ||
		equality.Semantic.DeepEqual(target.Request.Defaults, d.AppliedDefaults) {
		return
	}
	underWay := !p.in.Policy.ManagerDown && slices.ContainsFunc(p.in.Defaults, func(t v1alpha1.DefaultTuning) bool {
		ready := meta.FindStatusCondition(t.Status.Conditions, v1alpha1.ConditionReady)
		return ready != nil && ready.ObservedGeneration == t.Generation &&
			(ready.Reason == v1alpha1.ReasonRollingOut || ready.Reason == v1alpha1.ReasonRolloutFailed)
	})
	if plan := (translate.Plan{Provider: d.manager.Provider}); underWay {
		p.report(d.ref, plan, finding(translate.Note, translate.CodeNotApplied, "",
			"waits its turn for a DefaultTuning, which reaches one provider at a time"))
	} else if target.Defaults != nil {
		p.report(d.ref, plan, defaultsNotApplied)
	}
	target.Defaults, target.Request.Defaults, target.Request.Explicit = nil, d.AppliedDefaults, d.UserSetFlags
}

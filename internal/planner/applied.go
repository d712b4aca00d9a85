package planner

import (
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/providerflags"
)

// judgeApplied reports a tuning that should be in force on its stored
// Deployment and is not. asPlanned says that the stored arguments are the planned ones.
func (p *planner) judgeApplied(d *deployment, target *Target, asPlanned bool) {
	t := d.tuning
	if !p.in.Policy.RequireApplied || d.Stored == nil || t == nil || t.Spec.Paused {
		return
	}
	applied := meta.FindStatusCondition(t.Status.Conditions, v1alpha1.ConditionApplied)
	says := func(reason string) bool {
		// A status from before an installer's write in an outage proves nothing.
		return applied != nil && applied.ObservedGeneration == t.Generation && applied.Reason == reason && (d.Intact || !d.Recorded && reason != v1alpha1.ReasonApplied)
	}
	severity, message := providerflags.Error, "is not applied to the Deployment, whose pods get other arguments; check that capiflags-manager runs, and the tuning's status"
	switch {
	case says(v1alpha1.ReasonApplied):
		return // The manager may have another catalog or other flags than this program.
	case target.Plan.Confidence == providerflags.Unknown:
		message = "is not applied, as the release is unknown; set spec.version, or add a ProviderFlagSet"
	case asPlanned:
		return
	case says(v1alpha1.ReasonWritePending):
		severity, message = providerflags.Note, "an edit waits for the manager's write interval"
	}
	p.report(t.ref, target.Plan, finding(severity, providerflags.CodeNotApplied, "spec", message))
}

package syncer

import (
	"context"
	"reflect"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/render"
	"github.com/capiflags/capiflags/internal/translate"
)

// provider is a Deployment and its render with the current defaults. The render is kept until something that it
// depends on changes, so that one edit renders each provider only a few times.
type provider struct {
	observation
	progress

	key client.ObjectKey
	// planned is true while the render is valid. settled is true while only an event can change the progress.
	planned, settled bool
	// reached is true if the Deployment has defaults, in which case its rollouts are followed.
	reached bool
	watch   rolloutWatch
	patches patchState
	sent    []event
}

func (p *provider) name() string { return p.key.String() }

func (p *provider) state() v1alpha1.DefaultedState {
	switch {
	case p.failed():
		return v1alpha1.DefaultedFailed
	case p.waits():
		return v1alpha1.DefaultedWaiting
	case p.rollsOut():
		return v1alpha1.DefaultedRollingOut
	}
	return v1alpha1.DefaultedApplied
}

// events returns the Events for the provider's Deployment. explainWait is true if other providers are waiting and no
// DefaultTuning is left whose status could say why.
func (p *provider) events(explainWait bool) []event {
	switch c := p.patches.obstacle; {
	case c != nil:
		return []event{warning(c.Reason, c.Message)}
	case explainWait && p.rollsOut():
		note := "the other providers are restored once the new pods of Deployment " + p.name() + " are ready"
		return []event{normal(v1alpha1.ReasonRollingOut, note)}
	}
	return nil
}

// plan renders d as the webhook would if this controller patched it now.
func (r *defaultsReconciler) plan(
	ctx context.Context, p *provider, d *appsv1.Deployment, defaults []v1alpha1.DefaultTuning,
) error {
	p.deployment, p.planned, p.settled = d, false, false
	in, err := r.Reader.ForDeployment(ctx, d)
	if err != nil {
		return err
	}
	in.Defaults = defaults
	previous := p.Target
	p.observation = r.observe(ctx, d, render.Input{Input: in, TakeDefaults: true})
	p.planned = p.ownerErr == nil
	if !sameFindings(previous, p.Target) {
		r.recheck.Store(true)
	}
	if p.chooseStep(); p.step == noStep {
		p.patches.backoff = backoff{}
	}
	return nil
}

// sameFindings reports whether two renders of a provider lead to the same findings about the DefaultTunings.
func sameFindings(a, b planner.Target) bool {
	gates := func(t planner.Target) []translate.SharedGate {
		if t.Registry == nil {
			return nil
		}
		return t.Registry.SharedGates(t.Request, t.Plan)
	}
	return reflect.DeepEqual(a.Plan.Findings, b.Plan.Findings) && slices.Equal(gates(a), gates(b))
}

// chooseStep works out from the observation what the next patch would do.
func (p *provider) chooseStep() {
	d := p.deployment
	recorded := render.Deployment(d).AppliedDefaults
	switch {
	// A record that is too large to store never gets the defaults, and must not wait forever.
	case equality.Semantic.DeepEqual(recorded, p.Record.Defaults) || !p.Changes(d) && p.Held == "":
		p.step = noStep
	case p.ownerErr != nil || p.Restarts(d):
		p.step = restart
	case render.MarksRestore(recorded) && p.Record.Defaults == nil:
		p.step = finishRestore
	default:
		p.step = updateRecord
	}
	p.restores = p.Target.Defaults == nil
	p.tuned = p.step != restart && slices.ContainsFunc(p.Target.Plan.Settings, func(s translate.Setting) bool {
		return s.Subject == translate.SubjectDefaults
	})
	p.reached = recorded != nil || p.tuned
}

// refresh completes the provider's progress. It returns how long until that may change without an event, or 0.
func (r *defaultsReconciler) refresh(ctx context.Context, p *provider) (poll time.Duration) {
	p.rollout = v1alpha1.Rollout{}
	if p.reached && startsPods(p.deployment) {
		poll = r.observeRollout(ctx, &p.watch, &p.observation)
	}
	retry := time.Until(p.patches.retryAt)
	p.pods, p.down = p.rollout.State, isDown(p.deployment)
	p.refused, p.backingOff = p.patches.obstacle != nil, retry > 0
	poll = soonest(poll, retry)
	p.settled = poll == 0
	return poll
}

func startsPods(d *appsv1.Deployment) bool {
	return !d.Spec.Paused && ptr.Deref(d.Spec.Replicas, 1) > 0
}

// isDown reports whether d is unavailable for a reason other than a rollout.
// A rolling update keeps a Deployment available, and Recreate does not.
func isDown(d *appsv1.Deployment) bool {
	return d.Spec.Strategy.Type != appsv1.RecreateDeploymentStrategyType &&
		slices.ContainsFunc(d.Status.Conditions, func(c appsv1.DeploymentCondition) bool {
			return c.Type == appsv1.DeploymentAvailable && c.Status == corev1.ConditionFalse
		})
}

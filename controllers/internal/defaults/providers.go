package defaults

import (
	"cmp"
	"context"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/controllers/internal/deployment"
	"github.com/capiflags/capiflags/controllers/internal/tuning"
	"github.com/capiflags/capiflags/internal/render"
	"github.com/capiflags/capiflags/internal/workload"
	"github.com/capiflags/capiflags/providerflags"
)

// provider is a Deployment beside its render under the present defaults. Its
// Rollout is set only if it may hold up the others.
type provider struct {
	tuning.Observation

	// waiting says that its record has other defaults, and hadDefaults that it has any.
	waiting, hadDefaults bool
}

func (p *provider) name() string { return p.Deployment.Namespace + "/" + p.Deployment.Name }

func (p *provider) state() v1alpha1.DefaultedState {
	switch {
	case p.waiting:
		return v1alpha1.DefaultedWaiting
	case p.Rollout.State == v1alpha1.RolloutFailed:
		return v1alpha1.DefaultedFailed
	case p.Rollout.State == v1alpha1.RolloutProgressing:
		return v1alpha1.DefaultedRollingOut
	}
	return v1alpha1.DefaultedApplied
}

// providers returns every provider's manager, in the order of their turns.
func (r *Reconciler) providers(ctx context.Context, defaults []v1alpha1.DefaultTuning) ([]*provider, error) {
	deployments, err := r.Reader.Providers(ctx)
	if err != nil {
		return nil, err
	}
	var providers []*provider
	for i := range deployments {
		p, err := r.plan(ctx, &deployments[i], defaults)
		if err != nil {
			return nil, err
		}
		if p.Target.HasDeployment() {
			providers = append(providers, p)
		}
	}
	return providers, nil
}

func (r *Reconciler) plan(ctx context.Context, d *appsv1.Deployment, defaults []v1alpha1.DefaultTuning) (*provider, error) {
	in, err := r.Reader.ForDeployment(ctx, d, "")
	if err != nil {
		return nil, err
	}
	in.Defaults = defaults
	p := &provider{}
	p.Deployment, p.Outcome = d, render.Render(render.NoOp(d), render.Input{Input: in, TakeDefaults: true, OwnerVersion: func() (version string) {
		version, p.OwnerErr = r.Reader.OwnerVersion(ctx, d)
		return version
	}})
	recorded := render.Deployment(d).AppliedDefaults
	// A record that is too large to store never gets the defaults, and must not wait for ever.
	p.waiting = !equality.Semantic.DeepEqual(recorded, p.Record.Defaults) && (p.Changes(d) || p.Held != "")
	p.hadDefaults = recorded != nil
	return p, nil
}

// observeRollouts fills in the rollouts that the defaults may have started. It
// returns how long until their pods are to be read again, or 0.
func (r *Reconciler) observeRollouts(ctx context.Context, providers []*provider) (poll time.Duration) {
	watches := map[types.UID]*deployment.RolloutWatch{}
	for _, p := range providers {
		uid := p.Deployment.UID
		changed := slices.ContainsFunc(p.Target.Plan.Settings, func(s providerflags.Setting) bool { return s.Subject == providerflags.SubjectDefaults })
		// A paused Deployment starts no pods, so there is nothing to wait for.
		if p.waiting || !changed && uid != r.last || p.Deployment.Spec.Paused {
			continue
		}
		watches[uid] = cmp.Or(r.watches[uid], &deployment.RolloutWatch{})
		var next time.Duration
		if p.Rollout, next = watches[uid].Observe(ctx, r.Reader, &p.Observation, r.StatusInterval); next > 0 {
			poll = min(cmp.Or(poll, next), next)
		}
	}
	r.watches = watches
	return poll
}

// dueProviders returns the waiting providers to patch now: all whose pods stay
// as they are, or else the next one to restart, once no other is restarting.
//
// A failed rollout stops the rest, unless restoring says that no DefaultTuning
// is left: deleting them must always work, and no status could say why it stopped.
func dueProviders(providers []*provider, restoring bool) []*provider {
	var quiet, restarting []*provider
	blocked := false
	for _, p := range providers {
		switch state := p.state(); {
		case state != v1alpha1.DefaultedWaiting:
			blocked = blocked || state == v1alpha1.DefaultedRollingOut || state == v1alpha1.DefaultedFailed && !restoring
		case p.OwnerErr == nil && !p.Restarts(p.Deployment):
			quiet = append(quiet, p)
		default:
			restarting = append(restarting, p)
		}
	}
	if len(quiet) > 0 || blocked || len(restarting) == 0 {
		return quiet
	}
	// The provider that earlier defaults left unfinished goes first, as an edit is probably its fix.
	i := slices.IndexFunc(restarting, func(p *provider) bool {
		state := workload.RolloutOf(p.Deployment).State
		return p.hadDefaults && (!workload.Observed(p.Deployment) || state == v1alpha1.RolloutProgressing || state == v1alpha1.RolloutFailed)
	})
	return restarting[max(i, 0):][:1]
}

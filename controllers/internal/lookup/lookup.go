// Package lookup gathers the planner's input from the cache or the API server.
// It also holds what the webhooks and the controllers share.
package lookup

import (
	"context"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/render"
)

// maxObjectsPerRead limits the objects of one kind that are read for one Deployment, so that the work does not
// grow with the namespace.
const maxObjectsPerRead = 16

// Reader gathers the part of a cluster that one decision needs.
type Reader struct {
	*Index

	API    client.Reader
	Policy planner.Policy
	// Fresh reads the API server instead of the cache. Any replica may answer a webhook call, and a replica whose
	// cache is behind must not undo another replica's render.
	Fresh bool
}

// Empty returns an input with the catalog and the policy, and no objects.
func (r Reader) Empty() planner.Input { return planner.Input{Registry: r.catalog, Policy: r.Policy} }

// ForDeployment returns the tunings that may select d, and the other Deployments that may compete for them.
// uncached names tunings that the cache may not have seen yet.
func (r Reader) ForDeployment(ctx context.Context, d *appsv1.Deployment, uncached ...string) (planner.Input, error) {
	ns, in, err := r.open(ctx, d.Namespace)
	if err != nil {
		return in, err
	}
	id := r.identify(d)
	if in.Tunings, err = ns.tunings(ctx, id, uncached...); err != nil {
		return in, err
	}
	siblings, err := ns.siblings(ctx, id, in.Tunings)
	in.Deployments = plannerDeployments(siblings)
	return in, err
}

// ForTuning returns the Deployments that t may select, and the tunings that compete with t for them. The input's
// first tuning is t, which replaces its stored version.
func (r Reader) ForTuning(ctx context.Context, t *v1alpha1.ProviderTuning) (planner.Input, error) {
	ns, in, err := r.open(ctx, t.Namespace)
	if err != nil {
		return in, err
	}
	candidates, err := ns.candidates(ctx, t, 0)
	if err != nil {
		return in, err
	}
	err = ns.addWithTunings(ctx, &in, candidates)
	in.Tunings = WithFirst(in.Tunings, t)
	return in, err
}

// ForProvider returns a provider's Deployments and tunings in one namespace.
func (r Reader) ForProvider(ctx context.Context, namespace, provider string) (planner.Input, error) {
	ns, in, err := r.open(ctx, namespace)
	if err != nil {
		return in, err
	}
	deployments, err := ns.deployments(ctx, []string{provider}, planner.Certainties, maxObjectsPerRead)
	if err == nil && len(deployments) == 0 {
		in.Tunings, err = ns.tunings(ctx, planner.Identity{Providers: []string{provider}})
	}
	if err != nil {
		return in, err
	}
	return in, ns.addWithTunings(ctx, &in, deployments)
}

// addWithTunings adds Deployments to an input, with the tunings that may select them and their siblings.
func (ns *namespace) addWithTunings(ctx context.Context, in *planner.Input, deployments []appsv1.Deployment) error {
	all := slices.Clone(deployments)
	for i := range deployments[:min(len(deployments), maxObjectsPerRead)] {
		id := ns.identify(&deployments[i])
		tunings, err := ns.tunings(ctx, id)
		if err != nil {
			return err
		}
		siblings, err := ns.siblings(ctx, id, tunings)
		if err != nil {
			return err
		}
		in.Tunings, all = append(in.Tunings, tunings...), append(all, siblings...)
	}
	all = uniqueByName(all)
	in.Tunings, in.Deployments = uniqueByName(in.Tunings), plannerDeployments(all)
	// The owner is not cached, and only admission needs its version here.
	for i := range in.Deployments {
		if d := &in.Deployments[i]; ns.Fresh && d.LacksVersion() {
			owner, err := ns.Owner(ctx, &all[i])
			if err != nil {
				return err
			}
			d.FallbackVersion = owner.PinnedVersion()
		}
	}
	return nil
}

func plannerDeployments(objects []appsv1.Deployment) []planner.Deployment {
	deployments := make([]planner.Deployment, len(objects))
	for i := range objects {
		deployments[i] = render.Deployment(&objects[i])
		// The controllers report on what the pods get now, and hand out new defaults.
		deployments[i].IgnoreStored, deployments[i].HoldDefaults = true, true
	}
	return deployments
}

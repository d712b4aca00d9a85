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
	"github.com/capiflags/capiflags/providerflags"
)

// maxObjectsPerRead bounds the objects of one kind that are read for one
// Deployment, so that the work does not grow with its namespace.
const maxObjectsPerRead = 16

// Reader gathers the part of a cluster that one decision needs.
type Reader struct {
	*Index

	API    client.Reader
	Policy planner.Policy
	// Fresh makes it ask the API server in place of the cache. Either replica
	// may answer a webhook, and one's lagging cache must not undo the other's render.
	Fresh bool
}

// Empty returns an input with the catalog and the policy, and no objects.
func (r Reader) Empty() planner.Input { return planner.Input{Registry: r.catalog, Policy: r.Policy} }

// ForDeployment returns the tunings that may ask for d, and the other
// Deployments that may compete for them. recorded names the tuning in d's record, if any.
func (r Reader) ForDeployment(ctx context.Context, d *appsv1.Deployment, recorded string) (planner.Input, error) {
	ns, in, err := r.open(ctx, d.Namespace)
	if err != nil {
		return in, err
	}
	id := r.identify(d)
	if in.Tunings, err = ns.tunings(ctx, id.providers, d.Name, recorded); err != nil {
		return in, err
	}
	siblings, err := ns.siblings(ctx, d, id, in.Tunings)
	in.Deployments = plannerDeployments(siblings)
	return in, err
}

// ForTuning returns the Deployments that t may ask for, and its rivals for
// them. The input's first tuning is t, in place of the stored one.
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
	deployments, err := ns.deployments(ctx, []string{provider}, allMatches, maxObjectsPerRead)
	if err == nil && len(deployments) == 0 {
		in.Tunings, err = ns.tunings(ctx, []string{provider}, "", "")
	}
	if err != nil {
		return in, err
	}
	return in, ns.addWithTunings(ctx, &in, deployments)
}

// ForFlagSets returns the flag sets of a namespace.
func (r Reader) ForFlagSets(ctx context.Context, namespace string) (planner.Input, error) {
	_, in, err := r.open(ctx, namespace)
	return in, err
}

// addWithTunings adds Deployments to an input, with the tunings that may ask
// for them and the siblings that decide whether those do.
func (ns *namespace) addWithTunings(ctx context.Context, in *planner.Input, deployments []appsv1.Deployment) error {
	all := slices.Clone(deployments)
	for i := range deployments[:min(len(deployments), maxObjectsPerRead)] {
		d := &deployments[i]
		id := ns.identify(d)
		tunings, err := ns.tunings(ctx, id.providers, d.Name, "")
		if err != nil {
			return err
		}
		siblings, err := ns.siblings(ctx, d, id, tunings)
		if err != nil {
			return err
		}
		in.Tunings, all = append(in.Tunings, tunings...), append(all, siblings...)
	}
	all = uniqueByName(all)
	in.Tunings, in.Deployments = uniqueByName(in.Tunings), plannerDeployments(all)
	// The owner is not cached, and only admission needs its version here.
	for i := range in.Deployments {
		if d := &in.Deployments[i]; ns.Fresh && render.LacksVersion(d) {
			version, err := ns.OwnerVersion(ctx, &all[i])
			if d.FallbackVersion = version; err != nil {
				return err
			}
		}
	}
	return nil
}

// siblings returns the Deployments that can make one of d's tunings ambiguous,
// or that are likelier than d to be the provider's manager.
func (ns *namespace) siblings(ctx context.Context, d *appsv1.Deployment, id identity, tunings []v1alpha1.ProviderTuning) ([]appsv1.Deployment, error) {
	var matches []match
	if slices.ContainsFunc(tunings, func(t v1alpha1.ProviderTuning) bool { return targetOf(&t) == "" }) {
		matches = allMatches
	} else if id.match == guessed {
		matches = []match{certain}
	}
	siblings, err := ns.deployments(ctx, id.providers, matches, maxObjectsPerRead)
	return slices.DeleteFunc(siblings, func(sibling appsv1.Deployment) bool { return sibling.Name == d.Name }), err
}

// candidates returns the Deployments that t may ask for.
func (ns *namespace) candidates(ctx context.Context, t *v1alpha1.ProviderTuning, limit int64) ([]appsv1.Deployment, error) {
	if name := targetOf(t); name != "" {
		return ns.deployment(ctx, name)
	}
	return ns.deployments(ctx, []string{providerOf(t)}, allMatches, limit)
}

func plannerDeployments(objects []appsv1.Deployment) []planner.Deployment {
	deployments := make([]planner.Deployment, len(objects))
	for i := range objects {
		deployments[i] = render.Deployment(&objects[i])
		// The controllers report on what the pods get now, and hand out new defaults.
		deployments[i].Stored, deployments[i].HoldDefaults = nil, true
	}
	return deployments
}

// IsLabelled reports whether the webhook sees d.
func IsLabelled(d *appsv1.Deployment) bool {
	_, ok := d.Labels[providerflags.ProviderLabel]
	return ok
}

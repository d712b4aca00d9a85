package syncer

import (
	"cmp"
	"context"
	"slices"
	"sync"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/controllers/internal/lookup"
	"github.com/capiflags/capiflags/internal/render"
)

// A rollout takes a few reconciles for each provider. If each of them listed the Deployments, the rollout would take
// quadratic time, so a reconcile reads only the Deployments that the watches have named.

// touchedSet names Deployments to read again. An entry is true if something else that the render depends on changed.
type touchedSet struct {
	mu       sync.Mutex
	outdated map[client.ObjectKey]bool
}

func (s *touchedSet) add(key client.ObjectKey, outdated bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.outdated == nil {
		s.outdated = map[client.ObjectKey]bool{}
	}
	s.outdated[key] = s.outdated[key] || outdated
}

func (s *touchedSet) take() (taken map[client.ObjectKey]bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	taken, s.outdated = s.outdated, nil
	return taken
}

// providers returns every Deployment that runs a provider's manager, in the order of the rollout.
func (r *defaultsReconciler) providers(ctx context.Context, defaults []v1alpha1.DefaultTuning) ([]*provider, error) {
	if err := r.readTouched(ctx); err != nil {
		r.inUse.Store(false) // The retry then reads every Deployment.
		return nil, err
	}
	providers := make([]*provider, 0, len(r.known))
	for _, p := range r.known {
		if !p.planned {
			if err := r.plan(ctx, p, p.deployment, defaults); err != nil {
				return nil, err
			}
		}
		if p.Target.HasDeployment() {
			providers = append(providers, p)
		}
	}
	return providers, nil
}

// readTouched brings r.known up to date with the cache.
func (r *defaultsReconciler) readTouched(ctx context.Context) error {
	// The watches drop events while defaults are not in use, so anything may have changed in that time.
	if !r.inUse.Swap(true) {
		deployments, err := r.Reader.Providers(ctx)
		if err != nil {
			return err
		}
		for i := range deployments {
			r.touched.add(client.ObjectKeyFromObject(&deployments[i]), true)
		}
		for _, p := range r.known {
			r.touched.add(p.key, true)
		}
		r.checked = nil
	}
	for key, outdated := range r.touched.take() {
		if err := r.read(ctx, key, outdated); err != nil {
			return err
		}
	}
	return nil
}

// read adds, updates or removes one entry of r.known.
func (r *defaultsReconciler) read(ctx context.Context, key client.ObjectKey, outdated bool) error {
	d := &appsv1.Deployment{}
	err := r.Reader.Cache.Get(ctx, key, d)
	if client.IgnoreNotFound(err) != nil {
		return err
	}
	// A Deployment that is being deleted starts no more pods.
	gone := err != nil || d.DeletionTimestamp != nil ||
		!render.IsLabelled(d) || d.Namespace == r.Reader.Policy.OwnNamespace
	i, found := slices.BinarySearchFunc(r.known, key, func(p *provider, key client.ObjectKey) int {
		return cmp.Or(cmp.Compare(p.key.Namespace, key.Namespace), cmp.Compare(p.key.Name, key.Name))
	})
	switch {
	case found && !gone && r.known[i].deployment.UID == d.UID:
		r.known[i].update(d, outdated)
		return nil
	case found:
		r.known = slices.Delete(r.known, i, i+1)
	}
	if !gone {
		r.known = slices.Insert(r.known, i, &provider{key: key, observation: observation{deployment: d}})
	}
	return nil
}

// update takes in the provider's Deployment from the cache, unless the reply to the last patch is newer.
func (p *provider) update(d *appsv1.Deployment, outdated bool) {
	if d.Generation < p.patches.generation {
		d = p.deployment
	}
	p.planned = p.planned && !outdated && !lookup.RenderChanged(p.deployment, d)
	p.deployment, p.settled = d, false
}

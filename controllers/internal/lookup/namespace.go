package lookup

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/providerflags"
)

// namespace finds objects in one namespace. For a fresh reader it holds the
// first page of each kind, and turns to the cache only if there are more.
type namespace struct {
	Reader

	name             string
	firstTunings     v1alpha1.ProviderTuningList
	firstDeployments appsv1.DeploymentList
}

// open also returns an input with the namespace's flag sets.
func (r Reader) open(ctx context.Context, name string) (*namespace, planner.Input, error) {
	ns, in := &namespace{Reader: r, name: name}, r.Empty()
	var sets v1alpha1.ProviderFlagSetList
	var reads errgroup.Group
	list := func(kind string, into client.ObjectList, opts ...client.ListOption) {
		reads.Go(func() error {
			// A kind whose CRD was deleted has no objects.
			if err := r.source().List(ctx, into, append(opts, client.InNamespace(name))...); client.IgnoreNotFound(err) != nil {
				return fmt.Errorf("listing %s: %w", kind, err)
			}
			return nil
		})
	}
	list("ProviderFlagSets", &sets)
	if r.Fresh {
		list("ProviderTunings", &ns.firstTunings, client.Limit(maxObjectsPerRead))
		list("Deployments", &ns.firstDeployments, client.Limit(maxObjectsPerRead), client.HasLabels{providerflags.ProviderLabel})
	}
	err := reads.Wait()
	in.FlagSets = sets.Items
	return ns, in, err
}

func (r Reader) source() client.Reader {
	if r.Fresh {
		return r.API
	}
	return r.cache
}

// cached returns a namespace that is read from the cache alone.
func (x *Index) cached(name string) *namespace {
	return &namespace{Reader: Reader{Index: x}, name: name}
}

// tunings returns the providers' tunings that name this Deployment or none.
// recorded names one more to look for, which the cache may not have seen.
func (ns *namespace) tunings(ctx context.Context, providers []string, deployment, recorded string) ([]v1alpha1.ProviderTuning, error) {
	elsewhere := func(t v1alpha1.ProviderTuning) bool {
		return !slices.Contains(providers, providerOf(&t)) || targetOf(&t) != "" && targetOf(&t) != deployment
	}
	if ns.Fresh && ns.firstTunings.Continue == "" {
		return slices.DeleteFunc(slices.Clone(ns.firstTunings.Items), elsewhere), nil
	}
	var tunings []v1alpha1.ProviderTuning
	for _, provider := range providers {
		for _, target := range slices.Compact([]string{deployment, ""}) {
			var list v1alpha1.ProviderTuningList
			if err := ns.cache.List(ctx, &list, client.InNamespace(ns.name), client.MatchingFields{byTarget: indexKey(provider, target)}); err != nil {
				return nil, fmt.Errorf("listing cached ProviderTunings: %w", err)
			}
			tunings = append(tunings, list.Items...)
		}
	}
	if !ns.Fresh {
		return tunings, nil
	}
	tunings, err := ns.refresh(ctx, tunings, recorded)
	return slices.DeleteFunc(tunings, elsewhere), err
}

// refresh reads the oldest of the cached tunings, and one more, from the API server.
func (ns *namespace) refresh(ctx context.Context, cached []v1alpha1.ProviderTuning, extra string) ([]v1alpha1.ProviderTuning, error) {
	slices.SortFunc(cached, func(a, b v1alpha1.ProviderTuning) int {
		return cmp.Or(a.CreationTimestamp.Compare(b.CreationTimestamp.Time), cmp.Compare(a.Name, b.Name))
	})
	names := namesOf(cached[:min(len(cached), maxObjectsPerRead)])
	if isName(extra) && !slices.Contains(names, extra) {
		names = append(names, extra)
	}
	var tunings []v1alpha1.ProviderTuning
	for _, name := range names {
		var t v1alpha1.ProviderTuning
		if err := ns.API.Get(ctx, client.ObjectKey{Namespace: ns.name, Name: name}, &t); err == nil {
			tunings = append(tunings, t)
		} else if client.IgnoreNotFound(err) != nil {
			return nil, fmt.Errorf("reading a ProviderTuning: %w", err)
		}
	}
	return tunings, nil
}

// deployments returns the providers' Deployments that match in one of these
// ways. The limit, unless it is 0, is for each provider and match.
func (ns *namespace) deployments(ctx context.Context, providers []string, matches []match, limit int64) ([]appsv1.Deployment, error) {
	if ns.Fresh && ns.firstDeployments.Continue == "" {
		return slices.DeleteFunc(slices.Clone(ns.firstDeployments.Items), func(d appsv1.Deployment) bool {
			id := ns.identify(&d)
			return !slices.Contains(matches, id.match) || !slices.ContainsFunc(providers, func(p string) bool { return slices.Contains(id.providers, p) })
		}), nil
	}
	var found []appsv1.Deployment
	for _, provider := range providers {
		for _, m := range matches {
			var list appsv1.DeploymentList
			if err := ns.cache.List(ctx, &list, client.InNamespace(ns.name), client.MatchingFields{byProvider: indexKey(provider, m)}, client.Limit(limit)); err != nil {
				return nil, fmt.Errorf("listing cached Deployments: %w", err)
			}
			found = append(found, list.Items...)
		}
	}
	return uniqueByName(found), nil
}

// deployment returns the Deployment of this name, if there is one with the provider label.
func (ns *namespace) deployment(ctx context.Context, name string) ([]appsv1.Deployment, error) {
	var d appsv1.Deployment
	if isName(name) {
		if err := ns.source().Get(ctx, client.ObjectKey{Namespace: ns.name, Name: name}, &d); client.IgnoreNotFound(err) != nil {
			return nil, fmt.Errorf("reading a Deployment: %w", err)
		}
	}
	if !IsLabelled(&d) {
		return nil, nil
	}
	return []appsv1.Deployment{d}, nil
}

// isName reports whether a user's text can be asked for as an object's name.
func isName(text string) bool { return len(validation.IsDNS1123Subdomain(text)) == 0 }

// named is a pointer to an API object.
type named[T any] interface {
	*T
	GetName() string
	GetNamespace() string
}

func namesOf[T any, P named[T]](objects []T) []string {
	names := make([]string, len(objects))
	for i := range objects {
		names[i] = P(&objects[i]).GetName()
	}
	return names
}

func uniqueByName[T any, P named[T]](objects []T) []T {
	slices.SortFunc(objects, func(a, b T) int { return cmp.Compare(keyOf(P(&a)).String(), keyOf(P(&b)).String()) })
	return slices.CompactFunc(objects, func(a, b T) bool { return keyOf(P(&a)) == keyOf(P(&b)) })
}

func keyOf[T any, P named[T]](object P) client.ObjectKey {
	return client.ObjectKey{Namespace: object.GetNamespace(), Name: object.GetName()}
}

// WithFirst returns a list that starts with first, in place of the stored object.
func WithFirst[T any, P named[T]](objects []T, first P) []T {
	others := slices.DeleteFunc(slices.Clone(objects), func(o T) bool { return keyOf(P(&o)) == keyOf(first) })
	return slices.Insert(others, 0, *first)
}

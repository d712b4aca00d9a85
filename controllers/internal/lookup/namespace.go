package lookup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"golang.org/x/sync/errgroup"
	appsv1 "k8s.io/api/apps/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/render"
	"github.com/capiflags/capiflags/internal/translate"
)

// namespace finds objects in one namespace. A fresh reader lists one page of each kind, which nearly always holds
// the whole namespace. If it does not, the cache's indexes say which objects matter.
type namespace struct {
	Reader

	name string
	// allTunings is nil unless one page holds all of the namespace's tunings.
	allTunings *v1alpha1.ProviderTuningList
	// deploymentPage is read when it is first needed. Most writes do not need it.
	deploymentPage *appsv1.DeploymentList
}

// ForFlagSets returns an input with the flag sets of a namespace.
func (r Reader) ForFlagSets(ctx context.Context, namespace string) (planner.Input, error) {
	var sets v1alpha1.ProviderFlagSetList
	in, err := r.Empty(), r.list(ctx, &sets, client.InNamespace(namespace))
	in.FlagSets = sets.Items
	return in, err
}

// open returns a namespace, and an input with its flag sets.
func (r Reader) open(ctx context.Context, name string) (*namespace, planner.Input, error) {
	ns := &namespace{Reader: r, name: name}
	var tunings errgroup.Group // An installer is waiting, so the two lists run side by side.
	if r.Fresh {
		tunings.Go(func() error {
			var list v1alpha1.ProviderTuningList
			err := r.list(ctx, &list, ns.firstPage())
			if list.Continue == "" {
				ns.allTunings = &list
			}
			return err
		})
	}
	in, err := r.ForFlagSets(ctx, name)
	return ns, in, errors.Join(err, tunings.Wait())
}

func (ns *namespace) firstPage() client.ListOption {
	return &client.ListOptions{Namespace: ns.name, Limit: maxObjectsPerRead}
}

// list treats a kind whose CRD was deleted as having no objects.
func (r Reader) list(ctx context.Context, into client.ObjectList, opts ...client.ListOption) error {
	if err := r.source().List(ctx, into, opts...); client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("reading a %s: %w", reflect.TypeOf(into).Elem().Name(), err)
	}
	return nil
}

func (r Reader) source() client.Reader {
	if r.Fresh {
		return r.API
	}
	return r.Cache
}

// tunings returns the tunings that may select a Deployment. uncached names tunings that the cache may not have seen.
func (ns *namespace) tunings(
	ctx context.Context, id planner.Identity, uncached ...string,
) (tunings []v1alpha1.ProviderTuning, err error) {
	if ns.allTunings != nil {
		tunings = slices.Clone(ns.allTunings.Items)
	} else if tunings, err = ns.cachedTunings(ctx, ns.name, id); err == nil && ns.Fresh {
		tunings, err = getEach[v1alpha1.ProviderTuning](ctx, ns, namesToRefresh(tunings, uncached)...)
	}
	return slices.DeleteFunc(tunings, func(t v1alpha1.ProviderTuning) bool { return !id.SelectableBy(&t) }), err
}

// namesToRefresh returns the uncached names and those of the oldest cached tunings, because the oldest tuning wins.
func namesToRefresh(cached []v1alpha1.ProviderTuning, uncached []string) []string {
	slices.SortFunc(cached, func(a, b v1alpha1.ProviderTuning) int {
		return translate.CompareAge(&a.ObjectMeta, &b.ObjectMeta)
	})
	names := append(namesOf(cached[:min(len(cached), maxObjectsPerRead)]), uncached...)
	slices.Sort(names)
	return slices.Compact(names)
}

// deployments returns the providers' Deployments that have one of these certainties. The limit applies to each
// provider and certainty, and 0 means no limit.
func (ns *namespace) deployments(
	ctx context.Context, providers []string, certainties []planner.Certainty, limit int64,
) ([]appsv1.Deployment, error) {
	keys := indexKeys(providers, certainties...)
	if ns.Fresh && ns.deploymentPage == nil && len(keys) > 0 {
		ns.deploymentPage = &appsv1.DeploymentList{}
		err := ns.list(ctx, ns.deploymentPage, ns.firstPage(), client.HasLabels{translate.ProviderLabel})
		if err != nil {
			return nil, err
		}
	}
	if ns.deploymentPage == nil || ns.deploymentPage.Continue != "" {
		return ns.cachedDeployments(ctx, ns.name, keys, limit)
	}
	wanted := func(key string) bool { return slices.Contains(keys, key) }
	return slices.DeleteFunc(slices.Clone(ns.deploymentPage.Items), func(d appsv1.Deployment) bool {
		return !slices.ContainsFunc(ns.deploymentKeys(&d), wanted)
	}), nil
}

// candidates returns the Deployments that t may select.
func (ns *namespace) candidates(
	ctx context.Context, t *v1alpha1.ProviderTuning, limit int64,
) ([]appsv1.Deployment, error) {
	provider, target := t.Aim()
	if target.Deployment == "" {
		return ns.deployments(ctx, []string{provider}, planner.Certainties, limit)
	}
	found, err := getEach[appsv1.Deployment](ctx, ns, target.Deployment)
	return slices.DeleteFunc(found, func(d appsv1.Deployment) bool { return !render.IsLabelled(&d) }), err
}

// siblings returns the other Deployments that matter for the pairing of a Deployment with these tunings.
func (ns *namespace) siblings(
	ctx context.Context, id planner.Identity, tunings []v1alpha1.ProviderTuning,
) ([]appsv1.Deployment, error) {
	// Siblings that cannot take a tuning away only cause a warning, for which the cache is recent enough.
	if ns.Fresh && ns.deploymentPage == nil && id.Keeps(ns.catalog, tunings) && ns.Synced() {
		ns = &namespace{Reader: Reader{Index: ns.Index}, name: ns.name}
	}
	siblings, err := ns.deployments(ctx, id.Providers, id.Rivals(tunings), maxObjectsPerRead)
	return slices.DeleteFunc(siblings, func(d appsv1.Deployment) bool { return d.Name == id.Deployment }), err
}

// getEach reads those of the named objects that exist. The names come from users, so they may be invalid.
func getEach[T any, P object[T]](ctx context.Context, ns *namespace, names ...string) (found []T, _ error) {
	for _, name := range names {
		if len(validation.IsDNS1123Subdomain(name)) > 0 {
			continue
		}
		var o T
		if err := ns.source().Get(ctx, client.ObjectKey{Namespace: ns.name, Name: name}, P(&o)); err == nil {
			found = append(found, o)
		} else if !apierrors.IsNotFound(err) {
			return nil, fmt.Errorf("reading %s/%s: %w", ns.name, name, err)
		}
	}
	return found, nil
}

// object is a pointer to an API object.
type object[T any] interface {
	*T
	client.Object
}

func namesOf[T any, P object[T]](objects []T) []string {
	names := make([]string, len(objects))
	for i := range objects {
		names[i] = P(&objects[i]).GetName()
	}
	return names
}

func compareNames[T any, P object[T]](a, b T) int {
	x, y := P(&a), P(&b)
	return cmp.Or(cmp.Compare(x.GetNamespace(), y.GetNamespace()), cmp.Compare(x.GetName(), y.GetName()))
}

// uniqueByName sorts objects by namespace and name, and drops repeats.
func uniqueByName[T any, P object[T]](objects []T) []T {
	slices.SortFunc(objects, compareNames[T, P])
	return slices.CompactFunc(objects, func(a, b T) bool { return compareNames[T, P](a, b) == 0 })
}

// WithFirst returns a list that starts with first, and lacks the stored object of the same name.
func WithFirst[T any, P object[T]](objects []T, first P) []T {
	others := slices.DeleteFunc(slices.Clone(objects), func(o T) bool { return compareNames[T, P](o, *first) == 0 })
	return slices.Insert(others, 0, *first)
}

package audit

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/client-go/rest"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/render"
	"github.com/capiflags/capiflags/providerflags"
)

var (
	deployments = appsv1.SchemeGroupVersion.WithResource("deployments")
	pods        = corev1.SchemeGroupVersion.WithResource("pods")
	flagSets    = v1alpha1.GroupVersion.WithResource("providerflagsets")
	defaults    = v1alpha1.GroupVersion.WithResource("defaulttunings")
	tunings     = v1alpha1.GroupVersion.WithResource("providertunings")
)

// Cluster is what was read of a cluster.
type Cluster struct {
	planner.Input

	// Objects are the Deployments of the input, at the same indexes.
	Objects []appsv1.Deployment
	// Gaps say what could not be read.
	Gaps []string
	// owners holds, by a Deployment's index, that of the resource which installed it.
	owners map[int]int
}

// Gather reads what the planner needs from the cluster that config leads to.
func Gather(ctx context.Context, config *rest.Config, registry *providerflags.Registry, opts Options) (*Cluster, error) {
	r, err := newReader(config)
	if err != nil {
		return nil, err
	}
	return r.gather(ctx, registry, opts)
}

func (r *reader) gather(ctx context.Context, registry *providerflags.Registry, opts Options) (c *Cluster, err error) {
	c = &Cluster{Input: planner.Input{Registry: registry, Policy: planner.Policy{Options: opts.Options, Purpose: planner.Cluster, Operator: opts.Operator}}, owners: map[int]int{}}
	// No label selector: some providers' own manifests have no provider label.
	c.Objects, err = list[appsv1.Deployment](ctx, r, deployments, opts.Namespace, "")
	if apierrors.IsForbidden(err) && opts.Namespace == "" {
		return nil, fmt.Errorf("%w; audit one namespace with --namespace", err)
	} else if err != nil {
		return nil, err
	}
	c.FlagSets, err = list[v1alpha1.ProviderFlagSet](ctx, r, flagSets, opts.Namespace, "")
	if err := r.tolerate(err, flagSets, "forks and new releases are judged by the catalog alone"); err != nil {
		return nil, err
	}
	c.Tunings, err = list[v1alpha1.ProviderTuning](ctx, r, tunings, opts.Namespace, "")
	if err := r.tolerate(err, tunings, "tunings are not taken into account"); err != nil {
		return nil, err
	}

	slices.SortFunc(c.Objects, func(a, b appsv1.Deployment) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	for i := range c.Objects {
		object := &c.Objects[i]
		c.Deployments = append(c.Deployments, render.Deployment(object))
		if version, ok := render.OperatorVersion(object); ok {
			c.Operator = cmp.Or(c.Operator, version)
		}
		if err := r.addOwner(ctx, c, i); err != nil {
			return nil, fmt.Errorf("reading the owner of %s/%s: %w", object.Namespace, object.Name, err)
		}
	}
	err = r.addDefaults(ctx, c)
	c.Gaps = r.gaps
	return c, err
}

// addDefaults adds the DefaultTunings. Without the right to read them, it trusts the records.
func (r *reader) addDefaults(ctx context.Context, c *Cluster) (err error) {
	if c.Defaults, err = list[v1alpha1.DefaultTuning](ctx, r, defaults, "", ""); !apierrors.IsForbidden(err) {
		return r.tolerate(err, defaults, "")
	}
	for i := range c.Deployments {
		if c.Deployments[i].HoldDefaults = true; c.Deployments[i].AppliedDefaults != nil {
			_ = r.tolerate(err, defaults, "each provider is judged with the defaults that it has") // It only notes the gap.
		}
	}
	return nil
}

// addOwner adds the operator's resource that installed a Deployment, if there is one.
func (r *reader) addOwner(ctx context.Context, c *Cluster, deployment int) error {
	d := &c.Deployments[deployment]
	kind, name := render.Owner(&c.Objects[deployment])
	if name == "" {
		return nil
	}
	i := slices.IndexFunc(c.Resources, func(r planner.Resource) bool {
		return r.Namespace == d.Namespace && r.Name == name && r.Kind == kind.Kind
	})
	if i < 0 {
		resource, _ := meta.UnsafeGuessKindToResource(kind)
		object, err := decode[json.RawMessage](ctx, r.request(resource, d.Namespace).Name(name))
		if err != nil {
			return r.tolerate(err, resource, "its settings are not checked, and the release of an untagged image may be unknown")
		}
		owner, err := render.Resource(object)
		if err != nil {
			return err
		}
		i, c.Resources = len(c.Resources), append(c.Resources, owner)
	}
	// During an upgrade the Deployment may be either release, and the wanted one is taken.
	if c.owners[deployment] = i; render.LacksVersion(d) {
		d.FallbackVersion = c.Resources[i].PinnedVersion()
	}
	return nil
}

package audit

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/render"
	"github.com/capiflags/capiflags/internal/workload"
	"github.com/capiflags/capiflags/providerflags"
)

var (
	deployments = appsv1.SchemeGroupVersion.WithResource("deployments")
	pods        = corev1.SchemeGroupVersion.WithResource("pods")
	flagSets    = v1alpha1.GroupVersion.WithResource("providerflagsets")
	tunings     = v1alpha1.GroupVersion.WithResource("providertunings")
)

// Options narrow and extend an audit.
type Options struct {
	// Namespace is empty for all of them.
	Namespace string
	// To returns, by provider, a version at which to judge it as well. It is
	// given a registry that knows the cluster's own providers. It may be nil.
	To func(*providerflags.Registry) (map[string]string, error)

	providerflags.Options
}

// Cluster is what was read of a cluster.
type Cluster struct {
	planner.Input

	// Objects are the Deployments of the input, at the same indexes.
	Objects []appsv1.Deployment
}

// Run audits the cluster that config leads to.
func Run(ctx context.Context, config *rest.Config, registry *providerflags.Registry, opts Options) (*Report, error) {
	r, err := newReader(config)
	if err != nil {
		return nil, err
	}
	cluster, err := r.gather(ctx, registry, opts)
	if err != nil {
		return nil, err
	}
	now, upgrade := planner.Plan(cluster.Input), cluster.Input
	if opts.To != nil {
		if upgrade.To, err = opts.To(registry.With(cluster.FlagSets...)); err != nil {
			return nil, err
		}
	}
	upgraded := now
	if len(upgrade.To) > 0 {
		upgraded = planner.Plan(upgrade)
	}

	report := &Report{Providers: []Provider{}}
	for i := range cluster.Objects {
		target := now.Manager(i)
		if target == nil {
			continue
		}
		provider := cluster.describe(&now, target)
		if _, ok := upgrade.To[provider.Provider]; ok {
			provider.Upgrade = new(verdict(&upgraded, upgraded.Manager(i)))
		}
		if provider.Rollout, err = r.rollout(ctx, &cluster.Objects[i], target.Container); err != nil {
			return nil, err
		}
		report.Providers = append(report.Providers, provider)
	}
	for _, name := range slices.Sorted(maps.Keys(upgrade.To)) {
		if !slices.ContainsFunc(report.Providers, func(p Provider) bool { return p.Provider == name }) {
			return nil, fmt.Errorf("--to: no Deployment runs %s; check the context and the namespace", name)
		}
	}
	report.Gaps = r.gaps
	return report, nil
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
	c = &Cluster{Input: planner.Input{Registry: registry, Policy: planner.Policy{Options: opts.Options, Purpose: planner.Cluster}}}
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
		d := render.Deployment(object)
		if render.LacksVersion(&d) {
			if d.FallbackVersion, err = r.ownerVersion(ctx, object); err != nil {
				return nil, err
			}
		}
		c.Deployments = append(c.Deployments, d)
	}
	return c, nil
}

// ownerVersion asks the operator's resource when the image's tag is no version.
// In mid-upgrade the Deployment may be either release; the wanted one is taken.
func (r *reader) ownerVersion(ctx context.Context, d *appsv1.Deployment) (string, error) {
	kind, name := render.Owner(d)
	if name == "" {
		return "", nil
	}
	resource, _ := meta.UnsafeGuessKindToResource(kind)
	object, err := decode[struct{ Spec struct{ Version string } }](ctx, r.request(resource, d.Namespace).Name(name))
	if err := r.tolerate(err, resource, "the release of an image with no version tag may be unknown"); err != nil {
		return "", fmt.Errorf("reading the owner of %s/%s: %w", d.Namespace, d.Name, err)
	}
	return object.Spec.Version, nil
}

// rollout reads pods only while the rollout is open.
func (r *reader) rollout(ctx context.Context, d *appsv1.Deployment, container string) (v1alpha1.Rollout, error) {
	if !workload.Observed(d) {
		return v1alpha1.Rollout{State: v1alpha1.RolloutProgressing}, nil
	}
	state := workload.RolloutOf(d)
	if state.State == v1alpha1.RolloutComplete || state.State == v1alpha1.RolloutScaledToZero {
		return state, nil
	}
	selector, err := metav1.LabelSelectorAsSelector(d.Spec.Selector)
	if err != nil {
		return state, fmt.Errorf("the selector of %s/%s: %w", d.Namespace, d.Name, err)
	}
	selected, err := list[corev1.Pod](ctx, r, pods, d.Namespace, selector.String())
	if failure := workload.Failure(workload.NewPods(selected, d, container)); failure != nil {
		state = *failure
	}
	return state, r.tolerate(err, pods, "a failing rollout shows only once its deadline has passed")
}

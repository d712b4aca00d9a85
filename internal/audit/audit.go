package audit

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/rollout"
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

// namespace is what one namespace holds. Nothing in it bears on another.
type namespace struct {
	deployments []appsv1.Deployment
	flagSets    []v1alpha1.ProviderFlagSet
	tunings     []v1alpha1.ProviderTuning
}

// Run audits the cluster that config leads to.
func Run(ctx context.Context, config *rest.Config, registry *providerflags.Registry, opts Options) (*Report, error) {
	r, err := newReader(config)
	if err != nil {
		return nil, err
	}
	namespaces, err := r.namespaces(ctx, opts.Namespace)
	if err != nil {
		return nil, err
	}
	upgrades, err := opts.upgrades(registry, namespaces)
	if err != nil {
		return nil, err
	}
	report := &Report{Providers: []Provider{}}
	for _, name := range slices.Sorted(maps.Keys(namespaces)) {
		for _, m := range namespaces[name].managers(registry) {
			if m.ownerVersion, err = r.ownerVersion(ctx, m); err != nil {
				return nil, err
			}
			provider := m.judge(opts.Options, upgrades)
			if provider.Rollout, err = r.rollout(ctx, m); err != nil {
				return nil, err
			}
			report.Providers = append(report.Providers, provider)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(upgrades)) {
		if !slices.ContainsFunc(report.Providers, func(p Provider) bool { return p.Provider == name }) {
			return nil, fmt.Errorf("--to: no Deployment runs %s; check the context and the namespace", name)
		}
	}
	report.Gaps = r.gaps
	return report, nil
}

func (o Options) upgrades(registry *providerflags.Registry, namespaces map[string]*namespace) (map[string]string, error) {
	if o.To == nil {
		return map[string]string{}, nil
	}
	var sets []v1alpha1.ProviderFlagSet
	for _, n := range namespaces {
		sets = append(sets, n.flagSets...)
	}
	return o.To(registry.With(sets...))
}

func (r *reader) namespaces(ctx context.Context, only string) (map[string]*namespace, error) {
	// No label selector: some providers' own manifests have no provider label.
	all, err := list[appsv1.Deployment](ctx, r, deployments, only, "")
	if apierrors.IsForbidden(err) && only == "" {
		return nil, fmt.Errorf("%w; audit one namespace with --namespace", err)
	} else if err != nil {
		return nil, err
	}
	sets, err := list[v1alpha1.ProviderFlagSet](ctx, r, flagSets, only, "")
	if err := r.tolerate(err, flagSets, "forks and new releases are judged by the catalog alone"); err != nil {
		return nil, err
	}
	tuned, err := list[v1alpha1.ProviderTuning](ctx, r, tunings, only, "")
	if err := r.tolerate(err, tunings, "tunings are not taken into account"); err != nil {
		return nil, err
	}

	namespaces := map[string]*namespace{}
	in := func(name string) *namespace {
		if namespaces[name] == nil {
			namespaces[name] = &namespace{}
		}
		return namespaces[name]
	}
	slices.SortFunc(all, func(a, b appsv1.Deployment) int { return cmp.Compare(a.Name, b.Name) })
	for _, d := range all {
		in(d.Namespace).deployments = append(in(d.Namespace).deployments, d)
	}
	for _, set := range sets {
		in(set.Namespace).flagSets = append(in(set.Namespace).flagSets, set)
	}
	for _, tuning := range tuned {
		in(tuning.Namespace).tunings = append(in(tuning.Namespace).tunings, tuning)
	}
	return namespaces, nil
}

func (n *namespace) managers(registry *providerflags.Registry) []manager {
	registry = registry.With(n.flagSets...)
	workloads := make([]providerflags.Workload, len(n.deployments))
	for i := range n.deployments {
		workloads[i] = workload.Of(&n.deployments[i])
	}
	var managers []manager
	for _, assigned := range registry.Assign(workloads, n.tunings).Managers {
		m := manager{Manager: assigned.Manager, registry: registry, deployment: &n.deployments[assigned.Index]}
		if assigned.Tuning >= 0 {
			m.tuning = &n.tunings[assigned.Tuning]
		}
		managers = append(managers, m)
	}
	return managers
}

// ownerVersion asks the operator's resource when the image's tag is no version.
// In mid-upgrade the Deployment may be either release; the wanted one is taken.
func (r *reader) ownerVersion(ctx context.Context, m manager) (string, error) {
	if _, tagged := providerflags.ImageVersion(m.container().Image); tagged {
		return "", nil
	}
	for _, owner := range m.deployment.OwnerReferences {
		kind := schema.FromAPIVersionAndKind(owner.APIVersion, owner.Kind)
		if kind.Group != operator.Group && kind.Group != operator.TurtlesGroup || len(rest.IsValidPathSegmentName(owner.Name)) > 0 {
			continue
		}
		resource := kind.GroupVersion().WithResource(strings.ToLower(kind.Kind) + "s")
		object, err := decode[struct{ Spec struct{ Version string } }](ctx, r.request(resource, m.deployment.Namespace).Name(owner.Name))
		if err := r.tolerate(err, resource, "the release of an image with no version tag may be unknown"); err != nil {
			return "", fmt.Errorf("reading the owner of %s/%s: %w", m.deployment.Namespace, m.deployment.Name, err)
		}
		return object.Spec.Version, nil
	}
	return "", nil
}

// rollout reads pods only while the rollout is open.
func (r *reader) rollout(ctx context.Context, m manager) (v1alpha1.Rollout, error) {
	d := m.deployment
	if !rollout.Observed(d) {
		return v1alpha1.Rollout{State: v1alpha1.RolloutProgressing}, nil
	}
	state := rollout.Of(d)
	if state.State == v1alpha1.RolloutComplete || state.State == v1alpha1.RolloutScaledToZero {
		return state, nil
	}
	selector, err := metav1.LabelSelectorAsSelector(d.Spec.Selector)
	if err != nil {
		return state, fmt.Errorf("the selector of %s/%s: %w", d.Namespace, d.Name, err)
	}
	selected, err := list[corev1.Pod](ctx, r, pods, d.Namespace, selector.String())
	if failure := rollout.Failure(rollout.NewPods(selected, d, m.container().Name)); failure != nil {
		state = *failure
	}
	return state, r.tolerate(err, pods, "a failing rollout shows only once its deadline has passed")
}

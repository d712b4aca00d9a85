package audit

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/workload"
	"github.com/capiflags/capiflags/providerflags"
)

// OwnManager is in the catalog so that its manifest can be checked, but is no provider.
const OwnManager = "capiflags-manager"

// Options narrow and extend an audit.
type Options struct {
	// Namespace is empty for all of them.
	Namespace string
	// To returns, by provider, a version at which to judge it as well. It is
	// given a registry that knows the cluster's own providers. It may be nil.
	To func(*providerflags.Registry) (map[string]string, error)

	// Operator, when set, beats the version that is found in the cluster.
	Operator operator.Version

	providerflags.Options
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
	upgrade := cluster.Input
	cluster.Policy.RequireApplied = true
	cluster.Policy.ManagerDown = slices.ContainsFunc(cluster.Objects, func(d appsv1.Deployment) bool {
		return d.Name == OwnManager && d.Status.AvailableReplicas == 0
	})
	now := planner.Plan(cluster.Input)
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
		if target == nil || target.Plan.Provider == OwnManager {
			continue
		}
		provider := cluster.describe(&now, target)
		if _, ok := upgrade.To[provider.Provider]; ok {
			provider.Upgrade = new(cluster.verdict(&upgraded, upgraded.Manager(i)))
		}
		if provider.Rollout, err = r.rollout(ctx, &cluster.Objects[i], target); err != nil {
			return nil, err
		}
		report.Providers = append(report.Providers, provider)
	}
	for _, name := range slices.Sorted(maps.Keys(upgrade.To)) {
		if !slices.ContainsFunc(report.Providers, func(p Provider) bool { return p.Provider == name }) {
			return nil, fmt.Errorf("--to: no Deployment runs %s; check the context and the namespace", name)
		}
	}
	report.Tunings, report.Gaps = cluster.otherTunings(&now), r.gaps
	return report, nil
}

// rollout reads the pods of a complete rollout too, as one may be between two crashes.
func (r *reader) rollout(ctx context.Context, d *appsv1.Deployment, target *planner.Target) (v1alpha1.Rollout, error) {
	if !workload.Observed(d) {
		return v1alpha1.Rollout{State: v1alpha1.RolloutProgressing}, nil
	}
	state := workload.RolloutOf(d)
	if state.State == v1alpha1.RolloutScaledToZero {
		return state, nil
	}
	selector, err := metav1.LabelSelectorAsSelector(d.Spec.Selector)
	if err != nil {
		return state, fmt.Errorf("the selector of %s/%s: %w", d.Namespace, d.Name, err)
	}
	selected, err := list[corev1.Pod](ctx, r, pods, d.Namespace, selector.String())
	if failure := workload.Failure(workload.NewPods(selected, d, target.Container), target.Plan, time.Now()); failure != nil {
		state = *failure
	}
	return state, r.tolerate(err, pods, "a failing rollout shows only once its deadline has passed")
}

package audit

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/dynamic"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/kube"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/render"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/workload"
)

// OwnManager is in the catalog so that its manifest can be checked, but it is not a provider.
const OwnManager = "capiflags-manager"

// Audit reports on the cluster's providers. A provider that has a version in to is also checked against that version.
func (c *Cluster) Audit(ctx context.Context, to map[string]string) (*Report, error) {
	report, err := c.report(to)
	if err != nil {
		return nil, err
	}
	// The pods of a complete rollout are read too, because a pod may be between two crashes.
	for i, p := range report.Providers {
		d := &c.Objects[p.target.Object.Index]
		failedProbe, err := c.checkProbe(ctx, p.target)
		if err != nil {
			return nil, err
		}
		report.Providers[i].Findings = append(report.Providers[i].Findings, failedProbe...)
		if !workload.Observed(d) || p.Rollout.State == v1alpha1.RolloutScaledToZero {
			continue
		}
		pods, err := kube.PodsOf(ctx, c.client, d)
		err = c.tolerate(err, kube.Pods, "a failing rollout shows only once its deadline has passed")
		if err != nil {
			return nil, err
		}
		pods = workload.NewPods(pods, d, p.Container)
		if failure := workload.Failure(pods, p.target.Plan, time.Now()); failure != nil {
			report.Providers[i].Rollout = *failure
		}
	}
	report.Gaps = c.Gaps
	return report, nil
}

// report plans the cluster as it is, and again at the versions in to.
func (c *Cluster) report(to map[string]string) (*Report, error) {
	current, upgrade := c.Input, c.Input
	current.Policy.JudgeVersions, upgrade.Policy.JudgeVersions = true, true
	current.Policy.RequireApplied = true
	current.Policy.ManagerDown = slices.ContainsFunc(c.Objects, func(d appsv1.Deployment) bool {
		return d.Name == OwnManager && d.Status.AvailableReplicas == 0
	})
	now := planner.Plan(current)
	var upgraded planner.Result
	if len(to) > 0 {
		upgrade.To = to
		upgraded = planner.Plan(upgrade)
	}

	report := &Report{Providers: []Provider{}, Tunings: c.otherTunings(&now)}
	for i := range c.Objects {
		target := now.Manager(i)
		if target == nil || target.Plan.Provider == OwnManager {
			continue
		}
		provider := c.describe(&now, target)
		if _, ok := to[provider.Provider]; ok {
			provider.Upgrade = new(c.verdict(&upgraded, upgraded.Manager(i)))
		}
		report.Providers = append(report.Providers, provider)
	}
	for _, name := range slices.Sorted(maps.Keys(to)) {
		if !slices.ContainsFunc(report.Providers, func(p Provider) bool { return p.Provider == name }) {
			return nil, fmt.Errorf("--to: no Deployment runs %s; check the context and the namespace", name)
		}
	}
	return report, nil
}

var (
	deployments = appsv1.SchemeGroupVersion.WithResource("deployments")
	flagSets    = v1alpha1.GroupVersion.WithResource("providerflagsets")
	defaults    = v1alpha1.GroupVersion.WithResource("defaulttunings")
	tunings     = v1alpha1.GroupVersion.WithResource("providertunings")
)

// Cluster is what was read from a cluster.
type Cluster struct {
	planner.Input

	// Objects are the Deployments of the input, at the same indexes.
	Objects []appsv1.Deployment
	// Gaps say what the user may not read.
	Gaps []string
	// owners maps a Deployment's index to the index of the operator resource that installed it.
	owners map[int]int
	// statuses are those of the input's Resources, at the same indexes.
	statuses     []ownerStatus
	applications []application
	// probes holds the result of [Cluster.probeEvents] by namespace.
	probes map[string][]corev1.Event
	client dynamic.Interface
}

// Gather reads the planner's input from a namespace, or from all namespaces if it is empty.
// The policy's Operator, if set, overrides the operator version that is found in the cluster.
func Gather(ctx context.Context, client dynamic.Interface, namespace string, policy planner.Policy) (*Cluster, error) {
	// There is no label selector, because some providers' own manifests lack the provider label.
	objects, err := kube.List[appsv1.Deployment](ctx, client, deployments, namespace, "")
	if apierrors.IsForbidden(err) && namespace == "" {
		return nil, fmt.Errorf("%w; audit one namespace with --namespace", err)
	} else if err != nil {
		return nil, err
	}
	c := newCluster(objects, policy)
	c.client = client
	c.FlagSets, err = kube.List[v1alpha1.ProviderFlagSet](ctx, client, flagSets, namespace, "")
	if err := c.tolerate(err, flagSets, "forks and new releases are checked against the catalog only"); err != nil {
		return nil, err
	}
	c.Tunings, err = kube.List[v1alpha1.ProviderTuning](ctx, client, tunings, namespace, "")
	if err := c.tolerate(err, tunings, "tunings are not taken into account"); err != nil {
		return nil, err
	}
	for i, d := range c.Objects {
		if err := c.addOwner(ctx, i); err != nil {
			return nil, fmt.Errorf("reading the owner of %s/%s: %w", d.Namespace, d.Name, err)
		}
	}
	if err := c.addApplications(ctx); err != nil {
		return nil, err
	}
	return c, c.setDefaults(kube.List[v1alpha1.DefaultTuning](ctx, client, defaults, "", ""))
}

func newCluster(objects []appsv1.Deployment, policy planner.Policy) *Cluster {
	c := &Cluster{Objects: objects, owners: map[int]int{}, probes: map[string][]corev1.Event{}}
	c.Registry, c.Policy = translate.Builtin(), policy
	c.Policy.Live = true
	slices.SortFunc(c.Objects, func(a, b appsv1.Deployment) int {
		return cmp.Or(cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
	})
	for i := range c.Objects {
		object := &c.Objects[i]
		c.Deployments = append(c.Deployments, render.Deployment(object))
		if version, ok := operator.VersionIn(object); ok {
			c.Operator = cmp.Or(c.Operator, version)
		}
	}
	return c
}

// setDefaults takes the result of listing the DefaultTunings. If the user may not
// list them, each Deployment keeps the defaults that its record shows.
func (c *Cluster) setDefaults(listed []v1alpha1.DefaultTuning, err error) error {
	c.Defaults = listed
	if !apierrors.IsForbidden(err) {
		return c.tolerate(err, defaults, "")
	}
	for i := range c.Deployments {
		c.Deployments[i].HoldDefaults = true
		if c.Deployments[i].AppliedDefaults != nil {
			c.addGap(defaults, "each provider is checked with the defaults that it has")
		}
	}
	return nil
}

// addOwner adds the operator resource that installed a Deployment, if there is one.
func (c *Cluster) addOwner(ctx context.Context, deployment int) error {
	d := &c.Deployments[deployment]
	kind, name := operator.OwnerOf(&c.Objects[deployment])
	if name == "" {
		return nil
	}
	i := slices.IndexFunc(c.Resources, func(r planner.Resource) bool {
		return r.Namespace == d.Namespace && r.Name == name && r.Kind == kind.Kind
	})
	if i < 0 {
		resource, _ := meta.UnsafeGuessKindToResource(kind)
		object, err := c.client.Resource(resource).Namespace(d.Namespace).Get(ctx, name, metav1.GetOptions{})
		if err != nil {
			return c.tolerate(err, resource,
				"its settings are not checked, and the release of an untagged image may be unknown")
		}
		data, err := object.MarshalJSON()
		if err != nil {
			return err
		}
		var status ownerStatus
		owner, err := planner.DecodeResource(data)
		if err = cmp.Or(err, json.Unmarshal(data, &status)); err != nil {
			return err
		}
		i = len(c.Resources)
		c.Resources, c.statuses = append(c.Resources, owner), append(c.statuses, status)
	}
	c.owners[deployment] = i
	// During an upgrade the Deployment may run either release. Assume the requested release.
	if d.LacksVersion() {
		d.FallbackVersion = c.Resources[i].PinnedVersion()
	}
	return nil
}

// tolerate ignores a kind or an object that does not exist, and records a missing permission as a gap.
func (c *Cluster) tolerate(err error, resource schema.GroupVersionResource, consequence string) error {
	if apierrors.IsForbidden(err) {
		c.addGap(resource, consequence)
	} else if !apierrors.IsNotFound(err) {
		return err
	}
	return nil
}

func (c *Cluster) addGap(resource schema.GroupVersionResource, consequence string) {
	gap := fmt.Sprintf("you may not read %s, so %s", resource.GroupResource(), consequence)
	if !slices.Contains(c.Gaps, gap) {
		c.Gaps = append(c.Gaps, gap)
	}
}

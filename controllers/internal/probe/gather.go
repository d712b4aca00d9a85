package probe

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/cmdline"
	"github.com/capiflags/capiflags/internal/imageref"
	"github.com/capiflags/capiflags/internal/learn/image"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/render"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/workload"
)

// target is an image whose flags should be learned.
type target struct {
	// name is the name of the image's flag set. set is nil until that flag set is in the cache.
	name string
	set  *v1alpha1.ProviderFlagSet
	// deployments run the image. The first is the model for the probe Pod, and container is its manager.
	deployments []*appsv1.Deployment
	container   translate.Container
	request     image.Request
}

// inventory is the work in one namespace.
type inventory struct {
	targets []*target
	// unused are the learned flag sets whose image no provider runs.
	unused []*v1alpha1.ProviderFlagSet
}

// gather reads a namespace from the cache, and the owners of its known releases from the API server.
func (r *Reconciler) gather(ctx context.Context, namespace string) (inventory, error) {
	var deployments appsv1.DeploymentList
	var tunings v1alpha1.ProviderTuningList
	in, err := r.Reader.ForFlagSets(ctx, namespace)
	cache, within := r.Reader.Cache, client.InNamespace(namespace)
	if err := errors.Join(err, cache.List(ctx, &deployments, within), cache.List(ctx, &tunings, within)); err != nil {
		return inventory{}, fmt.Errorf("reading the cache: %w", err)
	}
	providers := slices.DeleteFunc(deployments.Items, func(d appsv1.Deployment) bool { return !render.IsLabelled(&d) })
	slices.SortFunc(providers, func(a, b appsv1.Deployment) int { return strings.Compare(a.Name, b.Name) })
	workloads := make([]translate.Workload, len(providers))
	for i := range providers {
		workloads[i] = workload.Of(&providers[i])
	}

	var found inventory
	inUse, registry := map[string]*target{}, in.Registry.With(in.FlagSets...)
	for _, m := range planner.Assign(registry, workloads, tunings.Items).Managers {
		name, c := setName(m.Manager), m.Workload.Containers[m.Container]
		t := inUse[name]
		if t == nil {
			t = &target{name: name, container: c}
			t.request = image.Request{Catalog: in.Registry, Provider: m.Provider, Version: versionOf(c.Image)}
			inUse[name] = t
			if registry.NeedsLearning(m.Manager, "") ||
				registry.NeedsLearning(m.Manager, r.sourceOf(ctx, &providers[m.Index])) {
				found.targets = append(found.targets, t)
			}
		}
		t.deployments = append(t.deployments, &providers[m.Index])
		t.addNamesOf(c)
		if m.Tuning >= 0 {
			spec := &tunings.Items[m.Tuning].Spec
			t.request.Flags = slices.AppendSeq(t.request.Flags, maps.Keys(spec.Flags))
			t.request.Gates = slices.AppendSeq(t.request.Gates, maps.Keys(spec.FeatureGates))
		}
	}
	for i := range in.FlagSets {
		// A flag set that is in use stays even when the catalog comes to know its
		// release, so that an upgrade of capiflags changes no argument.
		if set := &in.FlagSets[i]; inUse[set.Name] != nil {
			inUse[set.Name].set = set
		} else if set.IsLearnt() && strings.HasPrefix(set.Name, namePrefix) {
			found.unused = append(found.unused, set)
		}
	}
	return found, nil
}

// sourceOf returns where the operator fetches a Deployment from, if its resource
// says. Nothing else identifies a fork that keeps upstream's tags.
func (r *Reconciler) sourceOf(ctx context.Context, d *appsv1.Deployment) string {
	owner, err := r.Reader.Owner(ctx, d)
	if err != nil {
		log.FromContext(ctx).Error(err, "Assuming an upstream image", "deployment", client.ObjectKeyFromObject(d))
		return ""
	}
	return owner.Spec.FetchConfig.Source()
}

// addNamesOf makes the probe try a container's flags and gates, since the usage may hide them.
func (t *target) addNamesOf(c translate.Container) {
	for _, item := range cmdline.Split(slices.Concat(c.Command, c.Args)) {
		t.request.Flags = append(t.request.Flags, item.Flag())
		if item.Flag() == cmdline.GatesFlag {
			for _, gate := range cmdline.SplitGates(item.Value()) {
				t.request.Gates = append(t.request.Gates, gate.Name)
			}
		}
	}
}

const namePrefix = "learnt-"

// setName names the flag set for a manager's image.
func setName(m translate.Manager) string {
	sum := sha256.Sum256([]byte(m.Workload.Containers[m.Container].Image))
	return fmt.Sprintf("%s%s-%x", namePrefix, m.Provider, sum[:5])
}

// versionOf returns what a flag set calls an image's release: its tag, or else
// the start of its digest.
func versionOf(reference string) string {
	_, tag := imageref.Split(reference)
	_, digest, _ := strings.Cut(reference, "@")
	switch {
	case strings.Trim(tag, "_") != "":
		return strings.TrimLeft(tag, "_")
	case digest != "":
		return fmt.Sprintf("%.19s", strings.ReplaceAll(digest, ":", "-"))
	default:
		return "latest"
	}
}

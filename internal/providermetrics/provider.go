package providermetrics

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/catalog"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/translate"
)

// Provider is a provider's Deployment with its plan.
type Provider struct {
	// Target comes from the plan of Input.
	Input  planner.Input
	Target *planner.Target
	// Deployment is nil for a provider that comes from files.
	Deployment *appsv1.Deployment
	// Running is the container that was measured. If it is nil, the stored
	// Deployment's container is assumed, or else the planned container.
	Running *translate.Container
	// CPULimit is the container's limit in cores, or zero if it has none.
	CPULimit float64
}

// flags are the effective values of all of a release's flags, sorted by name.
type flags []translate.Setting

// plannedFlags returns the values that the plan gives a target.
func plannedFlags(t *planner.Target) flags {
	c := t.Request.Manager.Workload.Containers[t.Request.Manager.Container]
	c.Command, c.Args = t.Plan.Command, t.Plan.Args
	return flagsOf(t, c)
}

func (p *Provider) runningFlags() flags {
	if p.Running != nil {
		return flagsOf(p.Target, *p.Running)
	}
	for _, c := range cmp.Or(p.Input.Deployments[p.Target.Object.Index].Stored, &translate.Workload{}).Containers {
		if c.Name == p.Target.Container {
			return flagsOf(p.Target, c)
		}
	}
	return plannedFlags(p.Target)
}

func flagsOf(t *planner.Target, c translate.Container) flags {
	req := t.Request
	req.Manager.Workload.Containers, req.Manager.Container = []translate.Container{c}, 0
	req.Tuning, req.Version = nil, t.Plan.Version
	return t.Registry.Values(req)
}

// MetricsEndpoint returns the address at which the measured container serves its
// metrics, and whether it uses TLS. If no known flag gives an address, the address
// is empty and TLS is assumed.
func (p *Provider) MetricsEndpoint() (address string, secure bool) {
	running := p.runningFlags()
	// A release with both flags prefers the older metrics address.
	if s := running.withAddress(v1alpha1.RoleMetricsAddress); s.Value != "" {
		on, _ := strconv.ParseBool(running.named("metrics-secure").Value)
		return s.Value, on
	}
	insecure, _ := strconv.ParseBool(running.named("insecure-diagnostics").Value)
	return running.withAddress(v1alpha1.RoleDiagnosticsAddress).Value, !insecure
}

// Reconciles reports whether the release has a reconciler of this name.
func (p *Provider) Reconciles(controller string) bool {
	release, _ := p.Target.Registry.Resolve(p.Target.Request)
	return release != nil &&
		plannedFlags(p.Target).named(release.WorkerFlag(controller)).Role == v1alpha1.RoleReconciler
}

// Mistaken returns the name of another provider if the sample is clearly that provider's: no controller is known to
// be a reconciler of p, and most are the other provider's. Otherwise it returns "".
func (p *Provider) Mistaken(s Sample) string {
	registry := p.Target.Registry
	release, _ := registry.Resolve(p.Target.Request)
	controllers := slices.Collect(maps.Keys(s.controllers))
	// Providers can share controllers' names, and only the catalog's worker flags say which names p itself uses.
	if release == nil || release.Evidence == catalog.EvidenceFlagSet || len(controllers) == 0 ||
		plannedFlags(p.Target).withRole(v1alpha1.RoleReconciler).Flag == "" ||
		slices.ContainsFunc(controllers, p.Reconciles) {
		return ""
	}
	known := func(r *translate.Release) int {
		return len(slices.DeleteFunc(slices.Clone(controllers), func(c string) bool { return r.WorkerFlag(c) == "" }))
	}
	owner, most := "", max(len(controllers)/2, known(release))
	for _, provider := range registry.Providers() {
		versions := registry.Versions(provider)
		if provider == release.Provider || len(versions) == 0 {
			continue
		}
		if other, err := registry.Release(provider, versions[len(versions)-1]); err == nil && known(other) > most {
			owner, most = provider, known(other)
		}
	}
	return owner
}

// named returns the zero Setting if the release has no such flag, as do the methods below.
func (f flags) named(name string) translate.Setting {
	return f.find(func(s translate.Setting) bool { return s.Flag == name })
}

func (f flags) withRole(role v1alpha1.Role) translate.Setting {
	return f.find(func(s translate.Setting) bool { return s.Role == role })
}

func (f flags) withAddress(role v1alpha1.Role) translate.Setting {
	return f.find(func(s translate.Setting) bool { return s.Role == role && s.Value != "" })
}

func (f flags) find(matches func(translate.Setting) bool) translate.Setting {
	if i := slices.IndexFunc(f, matches); i >= 0 {
		return f[i]
	}
	return translate.Setting{}
}

// workers reads a worker flag as controller-runtime does, which runs at least one.
func workers(s translate.Setting) (count int, known bool) {
	n, err := strconv.ParseInt(s.Value, 0, 32)
	return max(1, int(n)), err == nil
}

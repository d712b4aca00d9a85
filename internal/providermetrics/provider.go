package providermetrics

import (
	"slices"
	"strconv"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/providerflags"
)

// Provider is a planned provider.
type Provider struct {
	// Target is one that has a Deployment, from the plan of Input.
	Input  planner.Input
	Target *planner.Target
	// Running is the container that was measured. When it is nil, that is the
	// Deployment as a cluster holds it, or else as it is planned.
	Running *providerflags.Container
	// CPULimit is the container's limit in cores, or zero if it has none.
	CPULimit float64
}

// flags are the values in force for all of a release's flags, sorted by name.
type flags []providerflags.Setting

// plannedFlags returns what was asked of a target, by any route.
func plannedFlags(t *planner.Target) flags {
	c := t.Request.Manager.Workload.Containers[t.Request.Manager.Container]
	c.Command, c.Args = t.Plan.Command, t.Plan.Args
	return flagsOf(t, c)
}

func (p *Provider) runningFlags() flags {
	if p.Running != nil {
		return flagsOf(p.Target, *p.Running)
	}
	if stored := p.Input.Deployments[p.Target.Object.Index].Stored; stored != nil {
		for _, c := range stored.Containers {
			if c.Name == p.Target.Container {
				return flagsOf(p.Target, c)
			}
		}
	}
	return plannedFlags(p.Target)
}

func flagsOf(t *planner.Target, c providerflags.Container) flags {
	req := t.Request
	req.Manager.Workload.Containers, req.Manager.Container = []providerflags.Container{c}, 0
	req.Tuning, req.Version = nil, t.Plan.Version
	return t.Registry.Values(req)
}

// MetricsAddresses returns the addresses that the arguments give for the
// metrics. The first that is not empty is the one in use.
func (p *Provider) MetricsAddresses() []string {
	var addresses []string
	running := p.runningFlags()
	for _, role := range []v1alpha1.Role{v1alpha1.RoleMetricsAddress, v1alpha1.RoleDiagnosticsAddress} {
		for _, s := range running {
			if s.Role == role && s.Value != "" {
				addresses = append(addresses, s.Value)
			}
		}
	}
	return addresses
}

// Reconciles reports whether the release has a reconciler of this name.
func (p *Provider) Reconciles(controller string) bool {
	release, _ := p.Target.Registry.Resolve(p.Target.Request)
	return release != nil && plannedFlags(p.Target).named(release.WorkerFlag(controller)).Role == v1alpha1.RoleReconciler
}

// named and withRole return the zero Setting if the release has no such flag.
func (f flags) named(name string) providerflags.Setting {
	return f.find(func(s providerflags.Setting) bool { return s.Flag == name })
}

func (f flags) withRole(role v1alpha1.Role) providerflags.Setting {
	return f.find(func(s providerflags.Setting) bool { return s.Role == role })
}

func (f flags) find(matches func(providerflags.Setting) bool) providerflags.Setting {
	if i := slices.IndexFunc(f, matches); i >= 0 {
		return f[i]
	}
	return providerflags.Setting{}
}

func countsWorkers(s providerflags.Setting) bool {
	return s.Role == v1alpha1.RoleReconciler || s.Role == v1alpha1.RoleClusterCache
}

// workers reads a worker flag as controller-runtime does, which runs at least one.
func workers(s providerflags.Setting) (count int, known bool) {
	n, err := strconv.ParseInt(s.Value, 0, 32)
	return max(1, int(n)), err == nil
}

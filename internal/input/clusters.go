package input

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/input/cluster"
	"github.com/capiflags/capiflags/internal/input/discover"
	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/input/tree"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/workload"
	"github.com/capiflags/capiflags/providerflags"
)

// role is what an object means to its cluster.
type role struct {
	cluster.Item

	// installs is the operator's name or ours, if the object installs either.
	installs string
	operator operator.Version
}

func roleOf(registry *providerflags.Registry, o manifest.Object) role {
	r := role{Item: cluster.Item{Namespace: o.Namespace(), Identity: Ref{o.Kind, o.Namespace(), o.Name()}.String()}}
	switch {
	case o.Kind == manifest.InstallationKind:
		r.Identity, r.installs, r.operator = o.Name(), o.Name(), operator.Version(o.Text("version"))
	case isOurs(o.APIVersion, o.Kind):
		r.installs = manifest.OwnName
	case operator.Handles(o.APIVersion, o.Kind):
		resource := operator.Read(o.Kind, o.Node)
		if r.Provider = resource.Provider; !o.Get("spec", "fetchConfig", "selector").Exists() {
			r.Version = resource.PinnedVersion()
		}
	case isDeployment(o.APIVersion, o.Kind):
		return deploymentRole(registry, o, r)
	default:
		return role{}
	}
	return r
}

// operatorIn returns the version of the operator that an object runs, or zero.
func operatorIn(o manifest.Object) operator.Version {
	for _, container := range o.Items(workload.ContainersPath()...) {
		if version, ok := operator.ImageVersion(container.Text("image")); ok {
			return version
		}
	}
	return ""
}

func deploymentRole(registry *providerflags.Registry, o manifest.Object, r role) role {
	w, _ := workload.Read(o.Node)
	for _, c := range w.Containers {
		if version, ok := operator.ImageVersion(c.Image); ok {
			r.installs, r.operator = manifest.OperatorName, version
			return r
		}
	}
	managers := registry.Assign([]providerflags.Workload{w}, nil).Managers
	if len(managers) == 0 {
		return role{}
	}
	r.Provider, r.IsDeployment = managers[0].Provider, true
	r.Version, _ = providerflags.ImageVersion(w.Containers[managers[0].Container].Image)
	if r.Provider == manifest.OwnName+"-manager" {
		r.installs = manifest.OwnName
	}
	return r
}

// inventory is all that was found, with the role of each object at the same index.
type inventory struct {
	*loader

	objects []discover.Object
	roles   []role
}

// clusters returns the clusters that the configuration names, and then those into which the rest splits.
func (l *loader) clusters(objects []discover.Object) []*Set {
	in := inventory{loader: l, objects: objects}
	items := make([]cluster.Item, len(objects))
	named := make([]cluster.Cluster, len(l.config.Clusters))
	var rest, everywhere []int
	for i, o := range objects {
		in.roles = append(in.roles, roleOf(l.Registry, o.Object))
		owners := in.owners(o)
		switch {
		case o.Named: // The files that the user named count in every cluster.
			everywhere = append(everywhere, i)
			continue
		case len(owners) > 0:
			for _, owner := range owners {
				named[owner].Own = append(named[owner].Own, i)
			}
			continue
		}
		items[i], rest = in.roles[i].Item, append(rest, i)
		items[i].Scope = o.Scope
	}

	var all []cluster.Cluster
	var own []settings
	for i, c := range named {
		if c.Name = l.config.Clusters[i].Name; len(c.Own) > 0 {
			c.Shared = in.above(rest, l.config.Clusters[i])
			all, own = append(all, c), append(own, l.config.Clusters[i].settings)
		}
	}
	if len(all) == 0 || slices.ContainsFunc(rest, func(i int) bool {
		return in.roles[i].Identity != "" && !slices.ContainsFunc(all, func(c cluster.Cluster) bool { return slices.Contains(c.Shared, i) })
	}) {
		all = append(all, cluster.Split(items, rest)...)
	}
	own = append(own, make([]settings, len(all)-len(own))...)
	sets := make([]*Set, len(all))
	for i, c := range all {
		sets[i] = in.set(c.Name, in.members(c, all, everywhere), own[i].or(l.config.settings))
	}
	return sets
}

// owners returns the configured clusters of an object. The first folder or file
// on the way to it that any of them lists decides.
func (in inventory) owners(o discover.Object) []int {
	if len(in.config.Clusters) == 0 {
		return nil
	}
	for _, step := range append(slices.Clip(o.Scope), cluster.Step{Name: o.Position().File}) {
		if owners := in.config.clustersOf(in.tree, in.tree.Path(cmp.Or(step.File, step.Name))); len(owners) > 0 {
			return owners
		}
	}
	return nil
}

// above returns those of some objects that install no provider, and lie in a folder above a cluster's.
func (in inventory) above(indexes []int, c clusterConfig) []int {
	return slices.DeleteFunc(slices.Clone(indexes), func(i int) bool {
		folder := filepath.Dir(in.tree.Path(in.objects[i].Position().File))
		return in.roles[i].Provider != "" || !slices.ContainsFunc(c.Paths, func(glob string) bool { return tree.Within(filepath.Join(in.tree.Root, glob), folder) })
	})
}

// members returns a cluster's objects in the order of the input. A shared
// tuning is left out where it finds no provider, if it finds one elsewhere.
func (in inventory) members(c cluster.Cluster, all []cluster.Cluster, everywhere []int) []int {
	shared := slices.DeleteFunc(slices.Concat(c.Shared, everywhere), func(i int) bool {
		t := in.objects[i]
		if t.Kind != v1alpha1.ProviderTuningKind || len(all) == 1 {
			return false
		}
		fits := func(c cluster.Cluster) bool {
			return slices.ContainsFunc(slices.Concat(c.Own, c.Shared, everywhere), func(j int) bool {
				r := in.roles[j]
				return r.Provider == t.Text("spec", "provider") && (r.Namespace == "" || t.Namespace() == "" || r.Namespace == t.Namespace())
			})
		}
		return !fits(c) && slices.ContainsFunc(all, fits)
	})
	members := slices.Concat(c.Own, shared)
	slices.Sort(members)
	return slices.Compact(members)
}

// set returns the planner's input for a cluster.
func (in inventory) set(name string, members []int, configured settings) *Set {
	s := newSet(in.Registry, in.Policy)
	s.Name, s.Operator = name, configured.operator()
	installed := map[string]bool{}
	var secrets []manifest.Object
	filled := in.clusterctl(members)
	for _, i := range members {
		if o := in.objects[i]; o.Kind == "Secret" {
			secrets = append(secrets, o.Object)
		}
		installed[in.roles[i].installs], s.Operator = true, cmp.Or(s.Operator, in.roles[i].operator)
		if o := in.objects[i]; o.Named || in.roles[i].Identity != "" || isDeployment(o.APIVersion, o.Kind) || in.meantForProvider(o.Object) {
			s.read(&source{Object: filled(i)})
		}
	}
	switch {
	case s.Policy.StockOperator != "":
	case configured.StockOperator != nil && *configured.StockOperator:
		s.Policy.StockOperator = providerflags.Error
	case configured.StockOperator != nil:
		s.Policy.StockOperator = providerflags.Note
	case installed[manifest.OperatorName] && !installed[manifest.OwnName]:
		s.Policy.StockOperator = providerflags.Warning
	}
	s.addSecrets(secrets)
	return s
}

// meantForProvider reports whether an object of no known kind is a provider's
// with a typo. A typo in another program's manifest is not our business.
func (in inventory) meantForProvider(o manifest.Object) bool {
	return misspelt(o.APIVersion, o.Kind) != "" && (o.Get("spec", "version").Exists() || o.Get("spec", "manager").Exists() ||
		group(o.APIVersion) == operator.Group || deploymentRole(in.Registry, o, role{}).Provider != "")
}

package input

import (
	"cmp"
	"path/filepath"
	"slices"

	"github.com/capiflags/capiflags/internal/imageref"
	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/input/sources"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/workload"
)

// deployed is an object that is deployed.
type deployed struct {
	manifest.Object
	// role and index, the object's place in the input, are set once all builds are done.
	role
	index int

	scope Scope
	// named says that the object comes from a file that the user named.
	named bool
}

// nearest returns the objects among others that share the most folders and builds with o.
func (o *deployed) nearest(others []*deployed) []*deployed {
	return nearest(others, func(other *deployed) int { return sharedPrefix(o.scope, other.scope) })
}

func (o *deployed) isResource() bool { return operator.Handles(o.APIVersion, o.Kind) }

// role is what an object means to its cluster. It is zero for an object that has nothing to do with providers.
type role struct {
	// identity is what a cluster can have only one of.
	identity string
	// provider and version are set for a provider's resource, and for its manager's Deployment.
	provider, version             string
	isDeployment, installsManager bool
	// operator is the version of the operator that the object installs, if that is known.
	operator operator.Version
}

func (l *loader) roleOf(o manifest.Object) role {
	r := role{identity: Ref{o.Kind, o.Namespace(), o.Name()}.String()}
	switch {
	case o.Kind == manifest.InstallationKind:
		r.identity, r.operator = o.Text("program"), operator.Version(o.Text("version"))
		r.installsManager = r.identity == manifest.OwnName
	case isOurs(o.APIVersion, o.Kind):
	case operator.Handles(o.APIVersion, o.Kind):
		resource := operator.Read(o.Kind, o.Node)
		if r.provider = resource.Provider; !o.Get("spec", "fetchConfig", "selector").Exists() {
			r.version = resource.PinnedVersion()
		}
	case isDeployment(o.APIVersion, o.Kind):
		w, _ := workload.Read(o.Node)
		for _, c := range w.Containers {
			if version, ok := operator.ImageVersion(c.Image); ok {
				return role{identity: r.identity, operator: version}
			}
		}
		manager, _, ok := l.Registry.Recognize(w)
		if !ok {
			return role{}
		}
		r.provider, r.isDeployment = manager.Provider, true
		r.version, _ = imageref.TagVersion(w.Containers[manager.Container].Image)
		r.installsManager = r.provider == manifest.OwnName+"-manager"
	default:
		return role{}
	}
	return r
}

func (l *loader) concernsProvider(o manifest.Object) bool { return l.roleOf(o).identity != "" }

// clusters returns the clusters that the configuration names, and then those into which the other objects split.
func (l *loader) clusters(r *Repository, objects []*deployed) (sets []*Set) {
	own := map[string][]*deployed{}
	var rest, everywhere []*deployed
	for i, o := range objects {
		o.role, o.index = l.roleOf(o.Object), i
		// An operator resource that no configured cluster lists must not get the settings of such a cluster.
		standsApart := len(l.config.Clusters) > 0 && o.isResource()
		switch owners := l.owners(o); {
		case len(owners) > 0:
			for _, c := range owners {
				own[c.Name] = append(own[c.Name], o)
			}
		case o.named && !standsApart:
			everywhere = append(everywhere, o)
		default:
			rest = append(rest, o)
		}
	}
	// The objects that no set reads would only slow down the split.
	rest = filter(rest, l.isRead)
	all, unplaced := l.configuredClusters(own, rest)
	if len(all) == 0 || unplaced {
		all = append(all, split(rest, 0, ".")...)
	}
	named := &pool{everywhere}
	for i, c := range all {
		all[i].shared = append(slices.Clip(c.shared), named)
	}
	built := secretsAmong(objects)
	for i, objects := range members(all) {
		s := l.set(all[i].name, objects, all[i].settings.or(l.config.settings))
		s.addSecrets(l.configSecrets(r, objects, built))
		sets = append(sets, s)
	}
	return sets
}

// configuredClusters returns the configured clusters that own objects. Each shares the other objects in the folders
// above its paths, except providers. unplaced says that an object that concerns a provider is in no cluster.
func (l *loader) configuredClusters(own map[string][]*deployed, rest []*deployed) (all []cluster, unplaced bool) {
	byFolder := map[string]*pool{}
	for _, c := range l.config.Clusters {
		if len(own[c.Name]) == 0 {
			continue
		}
		var shared []*pool
		for _, glob := range c.Paths {
			for _, folder := range ancestors(filepath.Join(l.tree.Root, glob)) {
				byFolder[folder] = cmp.Or(byFolder[folder], &pool{})
				shared = append(shared, byFolder[folder])
			}
		}
		all = append(all, cluster{c.Name, own[c.Name], unique(shared), c.settings})
	}
	if len(all) == 0 { // Finding an object's position is slow.
		return nil, true
	}
	for _, o := range rest {
		if p := byFolder[filepath.Dir(l.pathOf(o.Document))]; p != nil && o.provider == "" {
			p.objects = append(p.objects, o)
		} else if o.identity != "" {
			unplaced = true
		}
	}
	return all, unplaced
}

// owners returns the configured clusters of an object. The first listed folder or file in its scope decides.
func (l *loader) owners(o *deployed) []clusterConfig {
	if len(l.config.Clusters) == 0 { // Finding an object's position is slow.
		return nil
	}
	for _, step := range append(slices.Clip(o.scope), Step{Name: o.Position().File}) {
		if owners := l.clustersOf(l.tree.Path(cmp.Or(step.File, step.Name))); len(owners) > 0 {
			return owners
		}
	}
	return nil
}

// isRead reports whether an object has any effect on the set of its cluster.
func (l *loader) isRead(o *deployed) bool {
	return l.isChecked(o) || o.Kind == "Secret" || o.Kind == sources.ClusterctlKind ||
		o.Is(operator.TurtlesGroup, operator.TurtlesConfigKind)
}

// isChecked reports whether the planner gets an object.
func (l *loader) isChecked(o *deployed) bool {
	return o.named || o.identity != "" || isDeployment(o.APIVersion, o.Kind) || l.isMisspelledProvider(o.Object)
}

// set returns the planner's input for a cluster.
func (l *loader) set(name string, members []*deployed, configured settings) *Set {
	s := l.newSet(name)
	s.Operator = configured.operator()
	if s.Policy.Manager == planner.ManagerUnknown {
		s.Policy.Manager = configured.manager()
	}
	members = slices.DeleteFunc(slices.Clone(members), replacedDefaults(members))
	fill, turtles := clusterctlFiller(members), turtlesOf(members)
	for _, o := range members {
		if o.identity != "" {
			s.Scopes = append(s.Scopes, o.scope)
		}
		if o.operator != "" && s.Operator == "" && s.Policy.Operator == "" {
			s.OperatorSource = o.Object
		}
		s.Operator, s.InstallsManager = cmp.Or(s.Operator, o.operator), s.InstallsManager || o.installsManager
		if l.isChecked(o) {
			s.read(&source{Object: fill(o), turtles: turtles(o)})
		}
	}
	return s
}

// isMisspelledProvider reports whether an object of no known kind is a provider's object with a typo.
// A typo in another program's manifest is not reported.
func (l *loader) isMisspelledProvider(o manifest.Object) bool {
	asDeployment := manifest.Object{Document: o.Document, Kind: "Deployment"}
	return intendedKind(o.APIVersion, o.Kind) != "" && (o.Get("spec").Pick("version", "manager").Exists() ||
		group(o.APIVersion) == operator.Group || l.roleOf(asDeployment).provider != "")
}

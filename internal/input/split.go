package input

import (
	"path/filepath"
	"slices"
	"strings"
)

// Step is a folder or a build on the way to an object.
type Step struct {
	// Name is the folder's path, or what a cluster that starts at the build is called.
	Name    string
	IsBuild bool
	// File is the file that asks for the build, if one does.
	File string
}

// Scope is the path to an object: the folders down to a file or a build, then
// those down to what that deploys, and so on.
type Scope []Step

// Below returns the scope of what lies in a folder.
func (s Scope) Below(folder string) Scope {
	below := slices.Clip(s)
	for _, name := range slices.Backward(ancestors(folder)) {
		below = append(below, Step{Name: name})
	}
	return below
}

// Build returns the scope of what a build gives.
func (s Scope) Build(name, file string) Scope { return append(slices.Clip(s), Step{name, true, file}) }

// step returns the step at a depth, or the zero step if the scope ends before that depth.
func (s Scope) step(depth int) Step {
	if depth < len(s) {
		return s[depth]
	}
	return Step{}
}

// cluster is a part of the input.
type cluster struct {
	// name is configured, or else is the first folder that the cluster does not share with the others.
	name string
	own  []*deployed
	// shared holds the objects that apply to other clusters too.
	shared   []*pool
	settings settings
}

// split returns the clusters of the objects whose scopes agree up to a depth. There is always at least one.
func split(objects []*deployed, depth int, name string) []cluster {
	isRival := rivals(objects, depth)
	// The zero step holds the objects that are in the folder itself.
	steps, parts := []Step{{}}, map[Step][]*deployed{{}: nil}
	for _, o := range objects {
		step := o.scope.step(depth)
		if _, seen := parts[step]; !seen {
			steps = append(steps, step)
		}
		parts[step] = append(parts[step], o)
	}
	slices.SortStableFunc(steps, func(a, b Step) int { return strings.Compare(a.Name, b.Name) })

	var clusters []cluster
	if own := filter(parts[Step{}], isRival); len(own) > 0 {
		clusters = append(clusters, cluster{name: name, own: own})
	}
	shared := slices.DeleteFunc(parts[Step{}], isRival)
	for _, step := range steps[1:] {
		switch below := split(parts[step], depth+1, step.Name); {
		case slices.ContainsFunc(parts[step], isRival):
			clusters = append(clusters, below...)
		case len(below) == 1:
			shared = append(shared, parts[step]...)
		default:
			clusters = join(clusters, below)
		}
	}
	if len(clusters) == 0 {
		return []cluster{{name: name, own: objects}}
	}
	share(shared, depth, clusters)
	return clusters
}

// folder returns the last part of the cluster's name.
func (c cluster) folder() string { return filepath.Base(c.name) }

// join adds clusters that do not conflict with the others. Clusters in folders
// of the same name, such as core/prod and aws/prod, become one cluster.
func join(clusters, more []cluster) []cluster {
	byFolder := map[string]int{}
	for i, c := range slices.Backward(clusters) {
		byFolder[c.folder()] = i
	}
	for _, c := range more {
		if i, ok := byFolder[c.folder()]; ok {
			same := &clusters[i]
			same.own, same.shared = slices.Concat(same.own, c.own), slices.Concat(same.shared, c.shared)
		} else {
			clusters = append(clusters, c)
		}
	}
	return clusters
}

// share gives each object to the clusters that are named after one of its folders, as with tunings/prod and
// clusters/prod. If there is no such cluster, every cluster gets the object.
func share(objects []*deployed, depth int, clusters []cluster) {
	if len(objects) == 0 {
		return
	}
	everywhere, byFolder := &pool{}, map[string]*pool{}
	for i, c := range clusters {
		if byFolder[c.folder()] == nil {
			byFolder[c.folder()] = &pool{}
		}
		clusters[i].shared = append(slices.Clip(c.shared), everywhere, byFolder[c.folder()])
	}
	for _, o := range objects {
		hasMatch := false
		for _, step := range o.scope[depth:] {
			if p := byFolder[filepath.Base(step.Name)]; p != nil && !step.IsBuild {
				p.objects, hasMatch = append(p.objects, o), true
			}
		}
		if !hasMatch {
			everywhere.objects = append(everywhere.objects, o)
		}
	}
}

// rivals returns a test for the objects that cannot share a cluster with some object under another step at a depth.
func rivals(objects []*deployed, depth int) func(*deployed) bool {
	isReplaced := replacedDefaults(objects)
	keys := func(o *deployed) [2]role {
		if isReplaced(o) {
			return [2]role{{identity: o.identity}}
		}
		return [2]role{{identity: o.identity}, {provider: o.provider}}
	}
	groups := map[role][]*deployed{}
	for _, o := range objects {
		for _, key := range keys(o) {
			groups[key] = append(groups[key], o)
		}
	}
	delete(groups, role{})
	conflicts := map[role]bool{}
	for key, group := range groups {
		isApart := func(o *deployed) bool { return o.scope.step(depth) != group[0].scope.step(depth) }
		conflicts[key] = slices.ContainsFunc(group, isApart) && (key.identity != "" || !isOneInstallation(group))
	}
	return func(o *deployed) bool {
		own := keys(o)
		return conflicts[own[0]] || conflicts[own[1]]
	}
}

// isOneInstallation reports whether a provider's objects, which are in several places, are only resources in one
// place and their Deployments in another.
func isOneInstallation(objects []*deployed) bool {
	type variant struct{ version, namespace string }
	sides := map[bool][]variant{}
	scopes := map[bool]Scope{}
	for _, o := range objects {
		if scope, ok := scopes[o.isDeployment]; ok && !slices.Equal(scope, o.scope) {
			return false
		}
		scopes[o.isDeployment] = o.scope
		sides[o.isDeployment] = append(sides[o.isDeployment], variant{o.version, o.Namespace()})
	}
	resources := unique(sides[false])
	for _, a := range unique(sides[true]) {
		for _, b := range resources {
			isSameRelease := a.version == "" || b.version == "" ||
				strings.HasPrefix(a.version+"-", b.version+"-") || strings.HasPrefix(b.version+"-", a.version+"-")
			if !isSameRelease || a.namespace != "" && b.namespace != "" && a.namespace != b.namespace {
				return false
			}
		}
	}
	return true
}

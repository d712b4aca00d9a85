// Package cluster tells a repository's management clusters apart. No folder
// name marks one, and one is often spread over sibling folders, so the input
// splits only where the same thing is deployed twice.
package cluster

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

// Scope is the way to an object: the folders down to a file or a build, then
// those down to what that deploys, and so on.
type Scope []Step

// Below returns the scope of what lies in a folder.
func (s Scope) Below(folder string) Scope {
	below := slices.Clip(s)
	for ; folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		below = slices.Insert(below, len(s), Step{Name: folder})
	}
	return below
}

// Build returns the scope of what a build gives.
func (s Scope) Build(name, file string) Scope { return append(slices.Clip(s), Step{name, true, file}) }

// Item is what the split needs to know of an object.
type Item struct {
	Scope Scope
	// Identity is what a cluster can have only one of. It is empty for an
	// object that never splits the input.
	Identity string
	// Provider is set for a provider's resource, and for its manager's Deployment.
	Provider, Namespace, Version string
	IsDeployment                 bool
}

// Cluster is a part of the input.
type Cluster struct {
	// Name is the first folder that it does not share with the others.
	Name string
	// Own are the indexes of its items, and Shared of those that hold for other clusters too.
	Own, Shared []int
}

// Split returns the clusters of some items. There is always at least one.
func Split(items []Item, indexes []int) []Cluster { return splitter(items).split(indexes, 0, ".") }

type splitter []Item

// part is what lies under one step, or in the folder itself.
type part struct {
	name    string
	indexes []int
	direct  bool
}

func (items splitter) split(indexes []int, depth int, name string) []Cluster {
	parts := items.partition(indexes, depth, name)
	rivals := items.rivals(parts)
	var clusters []Cluster
	var shared []int
	for _, p := range parts {
		if p.direct {
			own := slices.DeleteFunc(slices.Clone(p.indexes), func(i int) bool { return !rivals[i] })
			if len(own) > 0 {
				clusters = append(clusters, Cluster{Name: name, Own: own})
			}
			shared = append(shared, slices.DeleteFunc(p.indexes, func(i int) bool { return rivals[i] })...)
			continue
		}
		switch below := items.split(p.indexes, depth+1, p.name); {
		case slices.ContainsFunc(p.indexes, func(i int) bool { return rivals[i] }):
			clusters = append(clusters, below...)
		case len(below) == 1:
			shared = append(shared, p.indexes...)
		default:
			clusters = join(clusters, below)
		}
	}
	if len(clusters) == 0 {
		return []Cluster{{Name: name, Own: indexes}}
	}
	for _, i := range shared {
		items.share(i, depth, clusters)
	}
	return clusters
}

// join adds clusters that are no rivals of the others. Those in folders of the
// same name are one, as with core/prod and aws/prod.
func join(clusters, more []Cluster) []Cluster {
	before := len(clusters)
	for _, c := range more {
		if i := slices.IndexFunc(clusters[:before], func(other Cluster) bool { return filepath.Base(other.Name) == filepath.Base(c.Name) }); i >= 0 {
			clusters[i].Own, clusters[i].Shared = slices.Concat(clusters[i].Own, c.Own), slices.Concat(clusters[i].Shared, c.Shared)
		} else {
			clusters = append(clusters, c)
		}
	}
	return clusters
}

// share gives an item to the clusters whose name is among its folders, as with
// tunings/prod and clusters/prod, and else to all.
func (items splitter) share(i, depth int, clusters []Cluster) {
	namesake := func(c Cluster) bool {
		return slices.ContainsFunc(items[i].Scope[depth:], func(step Step) bool { return !step.IsBuild && filepath.Base(step.Name) == filepath.Base(c.Name) })
	}
	hasNamesake := slices.ContainsFunc(clusters, namesake)
	for j, c := range clusters {
		if !hasNamesake || namesake(c) {
			clusters[j].Shared = append(slices.Clip(c.Shared), i)
		}
	}
}

func (items splitter) partition(indexes []int, depth int, name string) []part {
	parts, at := []part{{name: name, direct: true}}, map[Step]int{}
	for _, i := range indexes {
		p := 0
		if scope := items[i].Scope; depth < len(scope) {
			if p = at[scope[depth]]; p == 0 {
				p, at[scope[depth]] = len(parts), len(parts)
				parts = append(parts, part{name: scope[depth].Name})
			}
		}
		parts[p].indexes = append(parts[p].indexes, i)
	}
	slices.SortStableFunc(parts[1:], func(a, b part) int { return strings.Compare(a.name, b.name) })
	return parts
}

// rivals returns the items that cannot be in one cluster with some item of another part.
func (items splitter) rivals(parts []part) map[int]bool {
	type group struct {
		indexes []int
		parts   map[int]bool
	}
	type key struct{ identity, provider string }
	groups := map[key]*group{}
	for p, part := range parts {
		for _, i := range part.indexes {
			for _, k := range []key{{identity: items[i].Identity}, {provider: items[i].Provider}} {
				if k == (key{}) {
					continue
				}
				if groups[k] == nil {
					groups[k] = &group{parts: map[int]bool{}}
				}
				groups[k].indexes, groups[k].parts[p] = append(groups[k].indexes, i), true
			}
		}
	}
	rivals := map[int]bool{}
	for k, g := range groups {
		if len(g.parts) > 1 && (k.identity != "" || !items.oneInstallation(g.indexes)) {
			for _, i := range g.indexes {
				rivals[i] = true
			}
		}
	}
	return rivals
}

// oneInstallation reports whether a provider's items are just a resource and its Deployment.
func (items splitter) oneInstallation(indexes []int) bool {
	agree := func(a, b string) bool {
		return a == "" || b == "" || strings.HasPrefix(a+"-", b+"-") || strings.HasPrefix(b+"-", a+"-")
	}
	for n, i := range indexes {
		for _, j := range indexes[:n] {
			a, b := items[i], items[j]
			fit := a.IsDeployment != b.IsDeployment && agree(a.Version, b.Version) && (a.Namespace == "" || b.Namespace == "" || a.Namespace == b.Namespace)
			if !fit && !slices.Equal(a.Scope, b.Scope) {
				return false
			}
		}
	}
	return true
}

package input

import (
	"slices"
	"sync"

	"github.com/capiflags/capiflags/internal/input/kustomize"
	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/input/tree"
)

// A deployer may refer to an object that a separate build deploys, such as a ConfigMap of variables or an
// OCIRepository. carriers.go finds the builds that deploy such an object, this file reads their patches, and forms.go
// says what the patches make of the object.

// overlay is a kustomization, or a deployer's patches on a folder.
type overlay struct {
	// targets select the objects that the overlay, its bases or its components change.
	targets []manifest.Document
	// affixes are the prefixes and suffixes that they add to names, and namespaces are those that they set.
	// A transformer may do either, and has the empty affix.
	affixes, namespaces []string
	// build returns the objects. It leaves out charts and remote bases, and follows no deployer.
	build       func() objectIndex
	hasDeployer func() bool
}

// changes reports whether the overlay may change an object's content.
func (v *overlay) changes(o manifest.Object) bool {
	return slices.ContainsFunc(v.targets, func(target manifest.Document) bool { return kustomize.MaySelect(target, o) })
}

// movesFrom reports whether the overlay may move an object out of a namespace.
func (v *overlay) movesFrom(namespace string) bool {
	return namespace != "" && slices.ContainsFunc(v.namespaces, func(own string) bool { return own != namespace })
}

// unknownOverlay stands for patches that cannot be read. It may change any object, and does not build.
var unknownOverlay = &overlay{targets: []manifest.Document{{}}, build: func() objectIndex { return nil }}

// references returns the real paths of the files and folders that a kustomization refers to.
func (l *loader) references(k kustomize.Kustomization) (paths []string) {
	for _, reference := range k.References() {
		if path, err := l.tree.Resolve(k.Dir, reference); err == nil {
			paths = append(paths, path)
		}
	}
	return paths
}

// overlayOfFolder returns the overlay of a folder's kustomization, or nil for any other path.
func (l *loader) overlayOfFolder(path string) *overlay {
	return l.overlays.get(path, func() *overlay {
		if !tree.IsDir(path) || l.kustomization(path) == nil {
			return nil
		}
		build := func(b kustomize.Builder) manifest.Output { return b.Build(path) }
		return l.newOverlay(*l.kustomization(path), nil, build)
	})
}

// overlaysOfSource returns a function that gives the overlay with which a source deploys a path in its folder. The
// source's own patches apply to every path. Without them, only the path's kustomization counts.
func (l *loader) overlaysOfSource(s manifest.Source) func(string) *overlay {
	if !s.Overlay.Exists() {
		return l.overlayOfFolder
	}
	own := sync.OnceValue(func() *overlay {
		paths := []string{s.Dir}
		if l.kustomization(s.Dir) == nil {
			paths, _ = l.withoutIgnored(s, l.manifestsIn(s.Dir, s.Recurse))
		}
		build := func(b kustomize.Builder) manifest.Output { return b.Overlay(s.Overlay, s.Dir, paths, nil) }
		return l.newOverlay(kustomize.Kustomization{Document: s.Overlay, Dir: s.Dir}, paths, build)
	})
	return func(string) *overlay { return own() }
}

// newOverlay returns the overlay of a kustomization that also builds some paths which it does not list.
func (l *loader) newOverlay(
	top kustomize.Kustomization, paths []string, build func(kustomize.Builder) manifest.Output,
) *overlay {
	v, seen := &overlay{}, map[string]bool{}
	for queue := []kustomize.Kustomization{top}; len(queue) > 0; queue = queue[1:] {
		v.targets = append(v.targets, queue[0].Targets(l.tree)...)
		if namespace := queue[0].Text("namespace"); namespace != "" {
			v.namespaces = append(v.namespaces, namespace)
		}
		if len(queue[0].Items("transformers")) > 0 {
			v.affixes = append(v.affixes, "")
		}
		for _, affix := range queue[0].Pick("namePrefix", "nameSuffix").Entries() {
			v.affixes = append(v.affixes, affix.Text())
		}
		for _, path := range append(l.references(queue[0]), paths...) {
			if !seen[path] && tree.IsDir(path) && l.kustomization(path) != nil {
				seen[path], queue = true, append(queue, *l.kustomization(path))
			}
		}
		paths = nil
	}
	v.build = sync.OnceValue(func() objectIndex {
		index := objectIndex{}
		index.add(build(kustomize.ObjectsOnly(l.tree, lookup{loader: l}, builtKinds)).Objects...)
		return index
	})
	v.hasDeployer = sync.OnceValue(func() bool { return v.build().hasDeployer() })
	return v
}

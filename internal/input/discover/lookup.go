package discover

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"

	"github.com/capiflags/capiflags/internal/input/k0rdent"
	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/input/tree"
	"github.com/capiflags/capiflags/internal/yamledit"
)

type objectKey struct{ kind, name string }

// indexObjects lets references find the objects of any file, whether or not it is built.
func (d *discovery) indexObjects(found index, named []*unit) {
	add := func(objects ...manifest.Object) {
		for _, o := range objects {
			key := objectKey{o.Kind, o.Name()}
			d.objects[key] = append(d.objects[key], o)
		}
	}
	for _, u := range named {
		add(u.given...)
	}
	for _, path := range found.files {
		add(d.file(path).objects...)
	}
	for _, dir := range found.kustomizations {
		for _, generated := range d.kustomization(dir).Generated(d.Tree) {
			add(generated.Object)
		}
	}
	// k0rdent keeps its Release and ProviderTemplates among a chart's files.
	if slices.ContainsFunc(found.files, func(path string) bool { return slices.ContainsFunc(d.file(path).objects, k0rdent.Handles) }) {
		for _, path := range found.chartFiles {
			add(d.file(path).objects...)
		}
	}
}

// lookup answers the references of the objects of one build.
type lookup struct {
	*discovery

	// from holds the real paths that the reference is made from, the most telling first.
	from []string
	// built are the objects of this build and of those that led to it.
	built []manifest.Object
}

// Find prefers what is deployed along with the object, and else takes the nearest file.
func (l lookup) Find(kind, namespace, name string) (manifest.Object, bool) {
	differs := func(o manifest.Object) bool { return o.Kind != kind || !o.IsNamed(namespace, name) }
	if i := slices.IndexFunc(l.built, func(o manifest.Object) bool { return !differs(o) }); i >= 0 {
		return l.built[i], true
	}
	candidates := slices.DeleteFunc(slices.Clone(l.objects[objectKey{kind, name}]), differs)
	for _, from := range l.from {
		candidates = nearest(candidates, func(o manifest.Object) int { return sharedFolders(from, l.Tree.Path(o.Position().File)) })
	}
	if len(candidates) == 0 || slices.ContainsFunc(candidates[1:], func(o manifest.Object) bool {
		return !bytes.Equal(yamledit.JSON(o.Node), yamledit.JSON(candidates[0].Node))
	}) {
		return manifest.Object{}, false
	}
	return candidates[0], true
}

// nearest returns the items with the highest score.
func nearest[T any](items []T, score func(T) int) []T {
	var best []T
	highest := 0
	for _, item := range items {
		if s := score(item); s > highest {
			best, highest = []T{item}, s
		} else if s == highest {
			best = append(best, item)
		}
	}
	return best
}

func sharedFolders(a, b string) int {
	return sharedPrefix(strings.Split(a, string(filepath.Separator)), strings.Split(b, string(filepath.Separator)))
}

func sharedPrefix[T comparable](a, b []T) int {
	n := 0
	for n < min(len(a), len(b)) && a[n] == b[n] {
		n++
	}
	return n
}

// Paths resolves a pattern against dir. With no dir, it tries each folder from
// the root down to the referring file, since the Git checkout that the pattern
// means may lie below the root.
func (l lookup) Paths(dir, pattern string) []string {
	if dir != "" {
		return l.Tree.Glob(dir, pattern)
	}
	folders := []string{l.Tree.Root}
	for _, from := range l.from {
		at := len(folders)
		for folder := filepath.Dir(from); l.Tree.Contains(folder) && !slices.Contains(folders, folder); folder = filepath.Dir(folder) {
			folders = slices.Insert(folders, at, folder)
		}
	}
	for _, folder := range folders {
		if found := l.Tree.Glob(folder, pattern); len(found) > 0 {
			return found
		}
	}
	return nil
}

func (l lookup) Document(path string) (manifest.Document, error) { return l.Tree.Document(path) }

func (l lookup) IsDir(path string) bool { return tree.IsDir(path) }

func (l lookup) FromTop(path string) string {
	relative, _ := filepath.Rel(l.Tree.Root, path) // Both are absolute.
	return filepath.ToSlash(relative)
}

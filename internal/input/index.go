package input

import (
	"bytes"
	"slices"
	"sync"

	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/input/sources"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// anyNamespace is the key under which an index lists the items of all namespaces.
const anyNamespace = "\x00"

// refIndex holds items by kind, namespace and name. An empty namespace matches every namespace, both in an item and
// in a query, since a deployer may set the namespace later.
type refIndex[T any] map[Ref][]T

func (index refIndex[T]) put(ref Ref, item T) {
	all := Ref{ref.Kind, anyNamespace, ref.Name}
	index[ref], index[all] = append(index[ref], item), append(index[all], item)
}

// find returns the items that a reference may mean, those of its own namespace first. The result must not be changed.
func (index refIndex[T]) find(kind, namespace, name string) []T {
	if name == "" {
		return nil
	} else if namespace == "" {
		return index[Ref{kind, anyNamespace, name}]
	}
	exact, open := index[Ref{kind, namespace, name}], index[Ref{kind, "", name}]
	if len(exact) == 0 {
		return open
	}
	return append(slices.Clip(exact), open...)
}

// objectIndex holds objects by their own kind, namespace and name.
type objectIndex refIndex[*manifest.Object]

func (index objectIndex) add(objects ...manifest.Object) {
	for _, o := range objects {
		refIndex[*manifest.Object](index).put(Ref{o.Kind, o.Namespace(), o.Name()}, &o)
	}
}

func (index objectIndex) find(kind, namespace, name string) []*manifest.Object {
	return refIndex[*manifest.Object](index).find(kind, namespace, name)
}

func (index objectIndex) hasDeployer() bool {
	for _, objects := range index {
		if sources.DeployerOf(*objects[0]) != nil {
			return true
		}
	}
	return false
}

// choice is what a reference means within a file or a folder.
type choice struct {
	candidates []*manifest.Object
	content    []byte
	// isAmbiguous says that another object there differs from the first.
	isAmbiguous bool
	// forms returns what overlays make of the candidates, or nothing if they are used as they are written.
	forms func() formIndex
}

// written returns the object as it is written, or nothing if there is no choice or it is ambiguous.
func (c *choice) written() []form {
	if c == nil || c.isAmbiguous {
		return nil
	}
	return []form{{Object: *c.candidates[0]}}
}

// nearest returns the forms that a reference from some paths may mean.
func (c *choice) nearest(from []string) []form {
	if c == nil || len(c.forms().all) == 0 {
		return c.written()
	}
	return c.forms().nearest(from)
}

func (l *loader) newChoice(namespace string, content []byte) *choice {
	c := &choice{content: content}
	c.forms = sync.OnceValue(func() formIndex {
		var all []form
		for _, o := range c.candidates {
			own := l.forms(*o, namespace)
			// Candidates that differ stay ambiguous, unless they are the parts from which overlays make the object.
			if own == nil && c.isAmbiguous {
				return formIndex{}
			}
			all = append(all, own...)
		}
		return indexForms(all)
	})
	return c
}

// choices returns what a reference means within each path that holds a candidate. The key "" stands for everywhere.
func (l *loader) choices(kind, namespace, name string) map[string]*choice {
	return l.chosen.get(kind+"\x00"+namespace+"\x00"+name, func() map[string]*choice {
		byPath := map[string]*choice{}
		for _, o := range l.found.objects.find(kind, namespace, name) {
			content := yamledit.JSON(o.Node)
			for _, path := range append(ancestors(l.pathOf(o.Document)), "") {
				if byPath[path] == nil {
					byPath[path] = l.newChoice(namespace, content)
				}
				c := byPath[path]
				c.candidates, c.isAmbiguous = append(c.candidates, o), c.isAmbiguous || !bytes.Equal(c.content, content)
			}
		}
		return byPath
	})
}

// renamed returns the objects that have a name and a namespace only as an overlay builds them.
func (l *loader) renamed(kind, namespace, name string) formIndex {
	return l.renamedByRef.get(kind+"\x00"+namespace+"\x00"+name, func() formIndex {
		all := l.renamedByName.get(kind+"\x00"+name, func() refIndex[form] { return l.renamedForms(kind, name) })
		return indexForms(filter(all.find(kind, namespace, name), func(f form) bool {
			return f.movedFrom == "" || namespace != "" && namespace != f.movedFrom
		}))
	})
}

package input

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/input/sources"
	"github.com/capiflags/capiflags/internal/input/tree"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// Lock says why a document must not be edited.
type Lock int

// The reasons not to edit a document.
const (
	// Unlocked is a document that may be edited.
	Unlocked Lock = iota
	// Derived is not written as a provider resource: it is a chart's output or a JSON patch, for example.
	Derived
	// Signed is in a file that SOPS has signed, which an edit would make unreadable.
	Signed
	// Excluded is in an excluded file that a build still uses.
	Excluded
	// Unnamed is in a file outside the workspace's paths.
	Unnamed
)

// Find returns the provider resource, strategic merge patch or entry of chart values that a loaded document
// was read from, or nil if the document is [Derived]. Edit it with [Workspace.Replace].
func (w *Workspace) Find(d manifest.Document) (*yamledit.Object, Lock) {
	at := d.Position()
	f, err := w.open(at.File)
	// Some of a chart's templates are valid YAML.
	if err != nil || slices.ContainsFunc(ancestors(w.tree.RealPath(at.File)), w.isTemplates) {
		return nil, Derived
	}
	var object *yamledit.Object
	if d.Text("kind") == sources.EntryKind {
		object = w.findEntry(f, d)
	} else if o := w.objectAt(f, at); o != nil && operator.Handles(o.APIVersion, o.Kind) {
		object = o
	}
	if object == nil {
		return nil, Derived
	}
	isSigned := func(o *yamledit.Object) bool { return !yamledit.IsNull(yamledit.Get(o.Node, "sops")) }
	return object, w.lockOf(at.File, slices.ContainsFunc(f.Objects, isSigned))
}

func (w *Workspace) lockOf(file string, isSigned bool) Lock {
	holds := func(path string) bool {
		path = displayName(path)
		// A link within a named folder counts as a part of that folder.
		return tree.Within(w.tree.RealPath(file), w.tree.RealPath(path)) ||
			tree.Within(w.tree.Path(file), w.tree.Path(path))
	}
	switch {
	case isSigned:
		return Signed
	case w.tree.Excluded(w.tree.RealPath(file)):
		return Excluded
	case !slices.ContainsFunc(w.paths, holds):
		return Unnamed
	default:
		return Unlocked
	}
}

// objectAt returns the object that starts at a position, in the file itself or in one of its blocks, or nil.
func (w *Workspace) objectAt(f *yamledit.File, at yamledit.Position) *yamledit.Object {
	for _, o := range f.Objects {
		if own := o.Position(o.Node); own.Line == at.Line && own.Column == at.Column {
			return o
		}
	}
	for _, p := range w.blocksOf(f) {
		for _, o := range p.content.Objects {
			if p.line+o.Position(o.Node).Line == at.Line {
				return o
			}
		}
	}
	return nil
}

func (w *Workspace) blocksOf(f *yamledit.File) []*block {
	if _, searched := w.blocks[f]; !searched {
		w.blocks[f] = nil
		for _, o := range f.Objects {
			w.blocks[f] = append(w.blocks[f], blocksIn(o, o.Node, nil)...)
		}
	}
	return w.blocks[f]
}

// block is YAML that an object holds as text, such as an inline patch or a chart's values.
type block struct {
	host *yamledit.Object
	// path leads to the block within the host, and line is that of the block's "|".
	path    []string
	line    int
	content *yamledit.File
}

// blocksIn returns the blocks below a node, which is at a path within its host.
func blocksIn(host *yamledit.Object, node *yaml.Node, path []string) (blocks []*block) {
	if node.Style&yaml.LiteralStyle != 0 {
		// Only text that ends in one line break can be written back as a block.
		text := strings.TrimRight(node.Value, "\n") + "\n"
		if content, err := new(yamledit.Reader).Parse("the block", []byte(text)); err == nil {
			blocks = append(blocks, &block{host, path, host.Position(node).Line, content})
		}
	}
	for key, value := range yamledit.Entries(node) {
		blocks = append(blocks, blocksIn(host, value, append(slices.Clip(path), key.Value))...)
	}
	for i, item := range yamledit.Items(node) {
		blocks = append(blocks, blocksIn(host, item, append(slices.Clip(path), strconv.Itoa(i)))...)
	}
	return blocks
}

// Replace puts new trees in the place of objects that [Workspace.Find] returned, and undoes all earlier edits.
func (w *Workspace) Replace(trees map[*yamledit.Object]*yaml.Node) error {
	trees = maps.Clone(trees)
	set := func(host *yamledit.Object, value *yaml.Node, path []string) {
		trees[host] = yamledit.Set(cmp.Or(trees[host], host.Node), value, path...)
	}
	for _, e := range w.entries {
		if layer, ok := trees[e.layer]; ok {
			set(e.host, sources.LayerAsEntry(layer), e.path)
		}
	}
	for _, f := range w.opened {
		for _, p := range w.blocks[f] {
			if replace(p.content, trees); !p.content.Edited() {
				continue
			}
			text, err := p.content.Bytes()
			if err != nil {
				return err
			}
			scalar := *yamledit.Get(p.host.Node, p.path...)
			scalar.Value = string(text)
			set(p.host, &scalar, p.path)
		}
		replace(f, trees)
	}
	return nil
}

func replace(f *yamledit.File, trees map[*yamledit.Object]*yaml.Node) {
	for _, o := range f.Objects {
		if node, ok := trees[o]; ok {
			o.Replace(node)
		} else {
			o.Restore()
		}
	}
}

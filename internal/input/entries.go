package input

import (
	"cmp"
	"slices"
	"strconv"

	"gopkg.in/yaml.v3"

	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/input/sources"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// chartEntry is a provider's entry in the operator chart's values, at a path within an object of a file or a block.
type chartEntry struct {
	host *yamledit.Object
	path []string
	// layer is the entry in the form of a resource; see [sources.EntryKind].
	layer *yamledit.Object
}

// findEntry returns the editable form of a layer of [sources.EntryKind], or nil if the file does not hold the entry.
func (w *Workspace) findEntry(f *yamledit.File, layer manifest.Document) *yamledit.Object {
	keys, line := []string{layer.Text("chart", "section"), layer.Text("chart", "name")}, layer.Position().Line
	search := func(host *yamledit.Object, offset int) *yamledit.Object {
		path := pathTo(host.Node, nil, func(path []string, key, value *yaml.Node) bool {
			isOnLine := func(_ []string, key, _ *yaml.Node) bool { return offset+host.Position(key).Line == line }
			return len(path) >= len(keys) && slices.Equal(path[len(path)-len(keys):], keys) &&
				(isOnLine(nil, key, nil) || pathTo(value, nil, isOnLine) != nil)
		})
		if path == nil {
			return nil
		}
		// Several clusters may share an entry, and must then get the same object.
		for _, e := range w.entries {
			if e.host == host && slices.Equal(e.path, path) {
				return e.layer
			}
		}
		node := sources.EntryAsLayer(layer.Node, yamledit.Get(host.Node, path...))
		w.entries = append(w.entries, chartEntry{host, path, &yamledit.Object{Node: node, Kind: sources.EntryKind}})
		return w.entries[len(w.entries)-1].layer
	}
	var found *yamledit.Object
	for _, o := range f.Objects {
		found = cmp.Or(found, search(o, 0))
	}
	for _, b := range w.blocksOf(f) {
		for _, o := range b.content.Objects {
			found = cmp.Or(found, search(o, b.line))
		}
	}
	return found
}

// pathTo returns the path of the first entry of a mapping, at any depth, that passes a test.
func pathTo(node *yaml.Node, path []string, test func(path []string, key, value *yaml.Node) bool) []string {
	for key, value := range yamledit.Entries(node) {
		below := append(slices.Clip(path), key.Value)
		if test(below, key, value) {
			return below
		}
		if found := pathTo(value, below, test); found != nil {
			return found
		}
	}
	for i, item := range yamledit.Items(node) {
		if found := pathTo(item, append(slices.Clip(path), strconv.Itoa(i)), test); found != nil {
			return found
		}
	}
	return nil
}

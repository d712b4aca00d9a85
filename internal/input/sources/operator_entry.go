package sources

import (
	"fmt"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// EntryKind is the kind of a layer that stands for a provider's entry in one document of the operator chart's values.
// An entry has the paths of a resource's spec, so the layer holds the entry as its spec and can be edited like a
// resource. Its field chart has the version of the chart, and the section and the name that lead to the entry.
const EntryKind = "ChartEntry"

// entryRecords are the annotations that expand keeps. The chart passes on no annotation, so they are keys of the entry,
// which the chart ignores.
var entryRecords = []string{operator.ExpandedAnnotation, operator.ExpandedDefaultsAnnotation}

// withEntries returns a resource with the records in its entries, and with those entries as its layers.
func withEntries(o manifest.Object, values []manifest.Document, version operator.Version) manifest.Object {
	i := slices.IndexFunc(chartSections, func(s chartSection) bool { return s.kind == o.Kind })
	if i < 0 {
		return o
	}
	section, name := chartSections[i].key, o.Name()
	layer := func(at manifest.Document) manifest.Document {
		return manifest.Assemble(nil, at).WithText(EntryKind, "kind").WithText(string(version), "chart", "version").
			WithText(section, "chart", "section").WithText(name, "chart", "name")
	}
	for _, d := range values {
		if entry := d.Get(section, name); entry.Exists() {
			// The values may have been built from several files. The layer is placed in the file that must be edited.
			providers := d.Get(section)
			at := providers
			for _, path := range [][]string{{name}, {name, "version"}, {name, "deployment", "containers"}} {
				if providers.Get(path...).Exists() {
					at.Node = yamledit.Locate(providers.Node, strings.Join(path, "."))
				}
			}
			o.Patched = append(o.Patched, manifest.Assemble(EntryAsLayer(layer(at).Node, entry.Node), at, entry))
		}
	}
	if o.Patched == nil { // The providers are listed in a string.
		o.Patched = []manifest.Document{layer(o.Document)}
	}
	for key, record := range manifest.Merge(o.Patched...).Entries("metadata", "annotations") {
		o.Document = o.With(record, "metadata", "annotations", key)
	}
	return o
}

// WithEntries ties the resources that a copy of the chart rendered to their entries in its values.
func WithEntries(source manifest.Source, rendered []manifest.Object) {
	values := manifest.Merge(source.Values...)
	version, _ := operator.ParseVersion(source.Version)
	for _, p := range readChart(values.Node, version).providers {
		for i, o := range rendered {
			if o.Is(operator.Group, yamledit.Text(p.node, "kind")) && o.Name() == p.name && o.Patched == nil {
				rendered[i] = withEntries(o, source.Values, version)
			}
		}
	}
}

// EntryAsLayer returns a layer of [EntryKind] with an entry in it.
func EntryAsLayer(layer, entry *yaml.Node) *yaml.Node {
	layer = yamledit.Set(yamledit.Delete(layer, "metadata"), entry, "spec")
	for _, key := range entryRecords {
		if record := yamledit.Get(entry, key); record != nil {
			layer = yamledit.Set(layer, record, "metadata", "annotations", key)
		}
	}
	return layer
}

// LayerAsEntry is the inverse of [EntryAsLayer].
func LayerAsEntry(layer *yaml.Node) *yaml.Node {
	entry := yamledit.Get(layer, "spec")
	if entry == nil {
		entry = &yaml.Node{Kind: yaml.MappingNode, Tag: "!!map"}
	}
	for _, key := range entryRecords {
		if record := yamledit.Get(layer, "metadata", "annotations", key); record != nil {
			entry = yamledit.Set(entry, record, key)
		} else {
			entry = yamledit.Delete(entry, key)
		}
	}
	return entry
}

// ChartLacks says why the chart of a layer cannot carry a field of a resource's spec, and which version can.
// It returns "" if the chart can, or if the layer is not of [EntryKind].
func ChartLacks(layer manifest.Document, path ...string) string {
	i := slices.IndexFunc(chartSections, func(s chartSection) bool { return s.key == layer.Text("chart", "section") })
	if i < 0 {
		return ""
	}
	version := operator.Version(layer.Text("chart", "version"))
	for _, key := range chartSections[i].keys() {
		switch {
		case key.since == "" || len(path) < len(key.path) || !slices.Equal(path[:len(key.path)], key.path):
		case version.AtLeast(key.since):
			return ""
		default:
			return fmt.Sprintf("the operator's chart %s does not pass %s on; upgrade the chart to %s or later",
				version, strings.Join(key.path, "."), key.since)
		}
	}
	fix := "write the provider as a resource of its own"
	if path[0] == "patches" {
		fix = "leave --ordered out, or " + fix
	}
	return fmt.Sprintf("no version of the operator's chart passes this on from an entry of %s; %s",
		chartSections[i].key, fix)
}

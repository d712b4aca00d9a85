// Package manifest holds what the sources of a repository have in common: YAML
// that remembers where a person wrote each value, however it was merged, patched
// or rendered since, and the builds that one object asks for.
package manifest

import (
	"iter"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/capiflags/capiflags/internal/yamledit"
)

// Document is a YAML tree, or a part of one, that knows the origin of its
// nodes. The zero value is an absent one.
type Document struct {
	Node *yaml.Node

	// locate is only called for findings, so it may search.
	locate func(*yaml.Node) yamledit.Position
}

// At returns a document all of whose nodes stand at one position.
func At(node *yaml.Node, position yamledit.Position) Document {
	return Document{node, func(*yaml.Node) yamledit.Position { return position }}
}

// Parse reads the first document of a file.
func Parse(name string, text []byte) (Document, error) {
	node, position, err := yamledit.ParsePlaced(name, text)
	return Document{node, position}, err
}

// WholeFile returns a file's content as one string. Its line is 0, so that
// [Document.Embedded] counts from the top of the file.
func WholeFile(name string, text []byte) Document {
	return At(yamledit.String(string(text)), yamledit.Position{File: name})
}

// Exists reports whether the document is neither absent nor null.
func (d Document) Exists() bool { return !yamledit.IsNull(d.Node) }

// Position returns where the document itself was written.
func (d Document) Position() yamledit.Position { return d.PositionOf(d.Node) }

// PositionOf returns where one of the document's nodes was written.
func (d Document) PositionOf(node *yaml.Node) yamledit.Position {
	if d.locate == nil {
		return yamledit.Position{}
	}
	return d.locate(node)
}

// Get follows keys and indexes.
func (d Document) Get(path ...string) Document {
	return Document{yamledit.Get(d.Node, path...), d.locate}
}

// Text returns the scalar at a path, or "".
func (d Document) Text(path ...string) string { return yamledit.Text(d.Node, path...) }

// Bool reports whether the scalar at a path is true.
func (d Document) Bool(path ...string) bool {
	value, _ := yamledit.Bool(d.Text(path...))
	return value
}

// Items returns the items of the sequence at a path.
func (d Document) Items(path ...string) []Document {
	var items []Document
	for _, item := range yamledit.Items(d.Node, path...) {
		items = append(items, Document{item, d.locate})
	}
	return items
}

// Entries yields the keys and values of the mapping at a path.
func (d Document) Entries(path ...string) iter.Seq2[string, Document] {
	return func(yield func(string, Document) bool) {
		for key, value := range yamledit.Entries(yamledit.Get(d.Node, path...)) {
			if !yield(key.Value, Document{value, d.locate}) {
				return
			}
		}
	}
}

// Pick returns a mapping with only some of its keys.
func (d Document) Pick(keys ...string) Document {
	picked := &yaml.Node{Kind: yaml.MappingNode, Tag: "!!map"}
	for key, value := range yamledit.Entries(d.Node) {
		if slices.Contains(keys, key.Value) && !yamledit.IsNull(value) {
			picked.Content = append(picked.Content, key, value)
		}
	}
	if len(picked.Content) == 0 {
		return Document{}
	}
	return Assemble(picked, d)
}

// With returns a copy of the document with a value at a path.
func (d Document) With(value Document, path ...string) Document {
	if !value.Exists() {
		return d
	}
	if d.locate == nil && d.Node == nil {
		return Assemble(yamledit.Set(nil, value.Node, path...), value)
	}
	return Assemble(yamledit.Set(d.Node, value.Node, path...), d, value)
}

// WithText is [Document.With] for a string that has no place of its own.
func (d Document) WithText(value string, path ...string) Document {
	return Assemble(yamledit.Set(d.Node, yamledit.String(value), path...), d)
}

// Embedded parses the first YAML document that a string holds.
func (d Document) Embedded() (Document, error) {
	inner, err := Parse("the text", []byte(d.Text()))
	return d.embed(inner), err
}

// EmbeddedAll parses the mappings that a string holds, or its one sequence.
func (d Document) EmbeddedAll() ([]Document, error) {
	first, err := d.Embedded()
	if err != nil || !first.Exists() {
		return nil, err
	}
	if first.Node.Kind == yaml.SequenceNode {
		return []Document{first}, nil
	}
	file, err := new(yamledit.Reader).Parse("the text", []byte(d.Text()))
	if err != nil {
		return nil, err
	}
	var all []Document
	for _, object := range file.Objects {
		all = append(all, d.embed(FromFile(object).Document))
	}
	return all, nil
}

// EmbeddedObjects returns the wanted objects that a string holds, or none if it is no YAML.
func (d Document) EmbeddedObjects(wanted func(apiVersion, kind string) bool) []Object {
	var objects []Object
	if file, err := (&yamledit.Reader{Wanted: wanted}).Parse("the text", []byte(d.Text())); err == nil {
		for _, object := range file.Objects {
			objects = append(objects, NewObject(d.embed(FromFile(object).Document)))
		}
	}
	return objects
}

// embed places a document that was parsed from this string.
func (d Document) embed(inner Document) Document {
	return Document{inner.Node, func(node *yaml.Node) yamledit.Position {
		outer, within := d.Position(), inner.PositionOf(node)
		switch {
		case outer.Line == 0:
			outer.Line, outer.Column = within.Line, within.Column
		case strings.Contains(d.Text(), "\n") && d.Node.Style&(yaml.DoubleQuotedStyle|yaml.SingleQuotedStyle) == 0:
			// A block starts on the next line. The parser does not keep its indentation.
			outer.Line, outer.Column = outer.Line+within.Line, 1
		}
		return outer
	}}
}

// Merge lays documents over each other as Helm does with values: mappings
// merge, and otherwise the last wins.
func Merge(layers ...Document) Document {
	layers = slices.DeleteFunc(slices.Clone(layers), func(d Document) bool { return !d.Exists() })
	var merged *yaml.Node
	for _, layer := range layers {
		merged = merge(merged, layer.Node)
	}
	slices.Reverse(layers)
	return Assemble(merged, layers...)
}

func merge(below, above *yaml.Node) *yaml.Node {
	if below == nil || below.Kind != yaml.MappingNode || above.Kind != yaml.MappingNode {
		return above
	}
	merged := *above
	merged.Content = nil
	for key, value := range yamledit.Entries(below) {
		if yamledit.Get(above, key.Value) == nil {
			merged.Content = append(merged.Content, key, value)
		}
	}
	for key, value := range yamledit.Entries(above) {
		merged.Content = append(merged.Content, key, merge(yamledit.Get(below, key.Value), value))
	}
	return &merged
}

// Rewrite returns a copy in which each scalar value is what change makes of it.
func (d Document) Rewrite(change func(string) string) Document {
	originals := map[*yaml.Node]*yaml.Node{}
	var rewrite func(node *yaml.Node) *yaml.Node
	rewrite = func(node *yaml.Node) *yaml.Node {
		copied := *node
		if node.Kind == yaml.ScalarNode {
			if copied.Value = change(node.Value); copied.Value == node.Value {
				return node
			}
			if node.Style == 0 { // A plain ${REPLICAS} becomes a number.
				copied.Tag = ""
				copied.Tag = copied.ShortTag()
			}
		} else {
			copied.Content = slices.Clone(node.Content)
			for i, child := range node.Content {
				if node.Kind != yaml.MappingNode || i%2 == 1 {
					copied.Content[i] = rewrite(child)
				}
			}
			if slices.Equal(copied.Content, node.Content) {
				return node
			}
		}
		originals[&copied] = node
		return &copied
	}
	if d.Node == nil {
		return d
	}
	return Document{rewrite(d.Node), func(node *yaml.Node) yamledit.Position {
		if original, ok := originals[node]; ok {
			node = original
		}
		return d.PositionOf(node)
	}}
}

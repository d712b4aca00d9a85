// Package manifest defines the types that all deployers share. A [Document] is YAML that remembers where each value
// was written, even after merging, patching or rendering. A [Source] is a build that an object asks for.
package manifest

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/capiflags/capiflags/internal/yamledit"
	"github.com/capiflags/capiflags/internal/yamledit/stream"
)

// Document is a YAML tree, or a subtree, that knows where its nodes were written.
// The zero value is an absent document.
type Document struct {
	Node *yaml.Node

	// locate is only called for findings, so it can afford to be slow.
	locate func(*yaml.Node) yamledit.Position
}

// At returns a document that reports the same position for all its nodes.
func At(node *yaml.Node, position yamledit.Position) Document {
	return Document{node, func(*yaml.Node) yamledit.Position { return position }}
}

// Parse reads the first document of a file.
func Parse(name string, text []byte) (Document, error) {
	first, err := yamledit.ParseFirst(name, text)
	return FromFile(first).WithoutRepeatedKeys(), err
}

// ParseValues reads a values file as Helm does, which merges all its documents.
func ParseValues(name string, text []byte) (Document, error) {
	file, err := new(yamledit.Reader).Parse(name, text)
	if err != nil {
		return At(nil, yamledit.Position{File: name, Line: 1, Column: 1}), err
	}
	if len(file.Objects) < 2 {
		return FromFile(file.First()).WithoutRepeatedKeys(), nil
	}
	var documents []Document
	for _, object := range file.Objects {
		documents = append(documents, FromFile(object).WithoutRepeatedKeys())
	}
	return Merge(documents...), nil
}

// WholeFile returns a file's content as one string. Its line is 0, so that
// [Document.Embedded] counts from the top of the file.
func WholeFile(name string, data []byte) Document {
	text, _ := stream.Decode(name, data) // A generator may name a binary file. Parsing the text reports the error.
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

// WithText is [Document.With] for a string that has no position of its own.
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
	var all []Document
	for _, object := range d.EmbeddedObjects(nil) {
		all = append(all, object.Document)
	}
	return all, nil
}

// EmbeddedObjects returns the wanted objects that a string holds, or nil if the string is not valid YAML.
func (d Document) EmbeddedObjects(wanted func(apiVersion, kind string) bool) []Object {
	var objects []Object
	if file, err := (&yamledit.Reader{Wanted: wanted}).Parse("the text", []byte(d.Text())); err == nil {
		for _, object := range file.Objects {
			objects = append(objects, NewObject(d.embed(FromFile(object).Document)))
		}
	}
	return objects
}

// embed takes a document that was parsed from the string d, and makes its positions relative to the file of d.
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

// Merge combines documents as Helm combines values. Mappings are merged, and for any other value the last wins.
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

// Rewrite returns a copy of the document with change applied to each scalar value.
func (d Document) Rewrite(change func(string) string) Document {
	return d.replace(func(node *yaml.Node, isKey bool) *yaml.Node {
		if isKey || node.Kind != yaml.ScalarNode {
			return node
		}
		copied := stream.Copy(node)
		if copied.Value = change(node.Value); copied.Value == node.Value {
			return node
		}
		if node.Style == 0 { // A plain ${REPLICAS} becomes a number.
			copied.Tag = ""
			copied.Tag = copied.ShortTag()
		}
		return copied
	})
}

// RewriteWithKeys is like [Document.Rewrite], but also changes keys. A string stays a string.
func (d Document) RewriteWithKeys(change func(string) string) Document {
	return d.replace(func(node *yaml.Node, _ bool) *yaml.Node {
		if node.Kind == yaml.ScalarNode {
			if value := change(node.Value); value != node.Value {
				node = stream.Copy(node)
				node.Value = value
			}
		}
		return node
	})
}

// WithoutRepeatedKeys returns the document as kustomize, Helm and kubectl read it: a repeated key's last value counts.
func (d Document) WithoutRepeatedKeys() Document {
	return d.replace(func(node *yaml.Node, _ bool) *yaml.Node {
		if node.Kind != yaml.MappingNode {
			return node
		}
		last := map[string]*yaml.Node{}
		for key := range yamledit.Entries(node) {
			last[key.Value] = key
		}
		if 2*len(last) == len(node.Content) {
			return node
		}
		copied := stream.Copy(node)
		copied.Content = nil
		for key, value := range yamledit.Entries(node) {
			if last[key.Value] == key {
				copied.Content = append(copied.Content, key, value)
			}
		}
		return copied
	})
}

// replace returns a copy of the document with change applied to each node, children first. New nodes keep the
// position of the node that they replace.
func (d Document) replace(change func(node *yaml.Node, isKey bool) *yaml.Node) Document {
	originals := map[*yaml.Node]*yaml.Node{}
	var replace func(node *yaml.Node, isKey bool) *yaml.Node
	replace = func(node *yaml.Node, isKey bool) *yaml.Node {
		result := node
		for i, child := range node.Content {
			if changed := replace(child, node.Kind == yaml.MappingNode && i%2 == 0); changed != child {
				if result == node {
					result = stream.Copy(node)
				}
				result.Content[i] = changed
			}
		}
		if result = change(result, isKey); result != node {
			originals[result] = node
			if node.Kind == yaml.ScalarNode {
				for _, f := range fields(result) {
					originals[f.key], originals[f.value] = node, node
				}
			}
		}
		return result
	}
	if d.Node == nil {
		return d
	}
	root := replace(d.Node, false)
	if root == d.Node {
		return d
	}
	return Document{root, func(node *yaml.Node) yamledit.Position {
		return d.PositionOf(cmp.Or(originals[node], node))
	}}
}

// Package yamledit reads Kubernetes objects from YAML or JSON files, gives access to their trees, and writes the
// files back with edits. It parses only the kinds that the caller asks for, and keeps every byte outside an edit.
//
// Package stream splits and parses the text, and package rewrite edits it.
package yamledit

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"gopkg.in/yaml.v3"

	"github.com/capiflags/capiflags/internal/yamledit/stream"
)

// MaxSize bounds the bytes of all input together.
const MaxSize = 128 << 20

type (
	// Position is a place in a file.
	Position = stream.Position
	// Error is input that cannot be read, and its place.
	Error = stream.Error
)

// Usage is an amount of input.
type Usage struct{ size, documents, values int }

// Add adds to the amount, and returns the limit that the sum is past, as in "128 MiB", or "".
func (u *Usage) Add(more Usage) (limit string) {
	u.size, u.documents, u.values = u.size+more.size, u.documents+more.documents, u.values+more.values
	switch {
	case u.size > MaxSize:
		return fmt.Sprintf("%d MiB", MaxSize>>20)
	case u.documents > stream.MaxDocuments:
		return fmt.Sprintf("%d documents", stream.MaxDocuments)
	case u.values > stream.MaxNodes:
		return fmt.Sprintf("%d values", stream.MaxNodes)
	default:
		return ""
	}
}

// File is one input.
type File struct {
	Name string
	// Objects are the objects that were parsed. A list is replaced by its items.
	Objects []*Object
	// Reformatted lists the documents that could not be edited in place, and so
	// lost their layout. [Write] and [File.Bytes] fill it in.
	Reformatted []Position
	// Parsed covers the documents that were parsed, and not those that were skipped for their kind.
	Parsed Usage

	documents []*stream.Document
	encoding  encoding.Encoding
	// isJSON says that the documents are JSON values with no markers between them.
	isJSON bool
}

// Edited reports whether one of the file's objects was replaced or dropped.
func (f *File) Edited() bool {
	return slices.ContainsFunc(f.Objects, func(o *Object) bool { return o.edited })
}

// First returns the value of the first document that is not empty. The object has no node if there is none.
func (f *File) First() *Object {
	for _, d := range f.documents {
		if d.Root != nil {
			return &Object{Node: d.Root, document: d}
		}
	}
	return &Object{document: &stream.Document{Start: Position{File: f.Name, Line: 1, Column: 1}}}
}

// Object is one Kubernetes object, or any other mapping at the top of a document.
type Object struct {
	// Node is the object with aliases and merges resolved. It shares its parts
	// with the document, so change it only through [Object.Replace].
	Node       *yaml.Node
	APIVersion string
	Kind       string

	document *stream.Document
	edited   bool
	// replacement is nil for an edited object that is dropped.
	replacement *yaml.Node
}

// Replace puts another tree in the object's place. The parts of the tree that are unchanged keep their bytes.
func (o *Object) Replace(node *yaml.Node) { o.edited, o.replacement = true, node }

// Restore undoes [Object.Replace] and [Object.Drop].
func (o *Object) Restore() { o.edited, o.replacement = false, nil }

// Drop leaves the object out of the output.
func (o *Object) Drop() { o.Replace(nil) }

// Position returns the place of one of the object's nodes in its file.
func (o *Object) Position(node *yaml.Node) Position {
	if node == nil || node.Line == 0 {
		node = cmp.Or(o.Node, &yaml.Node{Line: 1, Column: 1})
	}
	return o.document.Position(node.Line, node.Column)
}

// Reader parses files, and applies the limits on input to all of them together.
type Reader struct {
	// Wanted says which objects to parse. Nil means all. Lists are always
	// parsed, and so are documents whose kind cannot be found without parsing.
	Wanted func(apiVersion, kind string) bool
	// Filter, if set, rewrites each file's text before it is parsed.
	Filter func(name string, text []byte) ([]byte, error)

	parser          stream.Parser
	size, documents int
}

// Parse reads one file's content.
func (r *Reader) Parse(name string, data []byte) (*File, error) {
	if r.size += len(data); r.size > MaxSize {
		return nil, tooLarge(name)
	}
	text, err := stream.Decode(name, data)
	// Files joined by cat keep their byte-order marks, which yaml.v3 would read as part of a key.
	if bytes.Contains(text, []byte("\uFEFF")) {
		text = bytes.ReplaceAll(text, []byte("\n\uFEFF"), []byte("\n"))
	}
	if err = cmp.Or(err, stream.CheckUTF8(name, text)); err == nil && r.Filter != nil {
		text, err = r.Filter(name, text)
	}
	if err != nil {
		return nil, err
	}
	f := &File{Name: name, encoding: stream.EncodingOf(data)}
	f.documents, f.isJSON = stream.Split(name, text)
	for _, d := range f.documents {
		if r.documents++; r.documents > stream.MaxDocuments {
			message := fmt.Sprintf("the input has more than %d documents; split it", stream.MaxDocuments)
			return nil, d.LimitAt(1, 1, message)
		}
		if err := r.parseDocument(f, d); err != nil {
			return nil, err
		}
	}
	return f, nil
}

func (r *Reader) wants(apiVersion, kind string) bool {
	return r.Wanted == nil || r.Wanted(apiVersion, kind)
}

func (r *Reader) parseDocument(f *File, d *stream.Document) error {
	if apiVersion, kind, ok := d.PeekKind(); ok && !isList(kind) && !r.wants(apiVersion, kind) {
		return nil
	}
	before := r.parser.Nodes()
	if err := r.parser.Parse(d); err != nil || d.Root == nil {
		return err
	}
	f.Parsed.Add(Usage{len(d.Text), 1, r.parser.Nodes() - before})
	kinds := 0
	for key := range Entries(d.Root) {
		if key.Value != "kind" {
			continue
		}
		if kinds++; kinds > 1 {
			return d.ErrorAt(key.Line, key.Column, `"kind" is given twice; put a line with --- between the objects`)
		}
	}

	seen := map[*yaml.Node]bool{} // An alias can list an object twice.
	add := func(node *yaml.Node, apiVersion, kind string) {
		if !seen[node] && r.wants(apiVersion, kind) {
			seen[node] = true
			f.Objects = append(f.Objects, &Object{Node: node, APIVersion: apiVersion, Kind: kind, document: d})
		}
	}
	eachObject(d.Root, "", "", add)
	// A ResourceList is the input of a kustomize function. Its functionConfig is read as an additional object.
	if config := Get(d.Root, "functionConfig"); config != nil && Text(d.Root, "kind") == "ResourceList" {
		eachObject(config, "", "", add)
	}
	return nil
}

func isList(kind string) bool { return strings.HasSuffix(kind, "List") }

// items returns the sequence of objects that a node is or holds, or nil.
func items(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.MappingNode && isList(Text(node, "kind")) {
		node = Get(node, "items")
	}
	if node == nil || node.Kind != yaml.SequenceNode {
		return nil
	}
	return node
}

// eachObject visits the objects under a node. An API server omits the kind from the items of a typed list, so
// those items take their kind from the list.
func eachObject(node *yaml.Node, apiVersion, kind string, visit func(node *yaml.Node, apiVersion, kind string)) {
	if list := items(node); list != nil {
		for _, item := range list.Content {
			eachObject(item, Text(node, "apiVersion"), strings.TrimSuffix(Text(node, "kind"), "List"), visit)
		}
		return
	}
	if own := Text(node, "kind"); own != "" || kind == "" {
		apiVersion, kind = Text(node, "apiVersion"), own
	}
	if node.Kind == yaml.MappingNode {
		visit(node, apiVersion, kind)
	}
}

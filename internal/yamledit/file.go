// Package yamledit reads Kubernetes objects from YAML or JSON files, gives
// access to their trees, and writes the files back with edits. Documents that
// nobody asks for are not parsed, and every byte outside an edit is kept.
//
// The text itself is handled below it: package stream splits and parses it, and
// package rewrite edits it.
package yamledit

import (
	"fmt"
	"slices"
	"strings"

	"golang.org/x/text/encoding"
	"gopkg.in/yaml.v3"

	"github.com/capiflags/capiflags/internal/yamledit/stream"
)

// MaxSize bounds the bytes of all input together.
const MaxSize = 128 << 20

// resourceListKind is what kustomize hands a function. Its functionConfig is
// read as one more object.
const resourceListKind = "ResourceList"

type (
	// Position is a place in a file.
	Position = stream.Position
	// Error is input that cannot be read, and its place.
	Error = stream.Error
)

// File is one input.
type File struct {
	Name string
	// Objects are the objects that were parsed, with lists taken apart.
	Objects []*Object
	// Reformatted lists the documents that could not be edited in place, and so
	// lost their layout. [Write] and [File.Bytes] fill it in.
	Reformatted []Position

	documents []*stream.Document
	// encoding is nil for plain UTF-8.
	encoding encoding.Encoding
	// isJSON says that the documents are JSON values with no markers between them.
	isJSON bool
}

// Edited reports whether one of the file's objects was replaced or dropped.
func (f *File) Edited() bool {
	return slices.ContainsFunc(f.Objects, func(o *Object) bool { return o.edited })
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

// Replace puts another tree in the object's place. Parts that it shares with
// Node, or that equal them, keep their bytes.
func (o *Object) Replace(node *yaml.Node) { o.edited, o.replacement = true, node }

// Drop leaves the object out of the output.
func (o *Object) Drop() { o.Replace(nil) }

// Position returns the place of one of the object's nodes in its file.
func (o *Object) Position(node *yaml.Node) Position {
	if node == nil || node.Line == 0 {
		node = o.Node
	}
	return o.document.Position(node.Line, node.Column)
}

// Reader parses files, and applies the limits on input to all of them together.
type Reader struct {
	// Wanted says which objects to parse. Nil means all. Lists are always
	// parsed, and so are documents whose kind only parsing shows.
	Wanted func(apiVersion, kind string) bool
	// Filter, if set, rewrites each file's text before it is parsed.
	Filter func(name string, text []byte) ([]byte, error)
	// ShareScalars lets documents share the node of a scalar that stands at the
	// same place in each. A fleet's near copies then take far less memory,
	// but a node no longer tells which object it belongs to.
	ShareScalars bool

	parser          stream.Parser
	size, documents int
}

// Parse reads one file's content.
func (r *Reader) Parse(name string, data []byte) (*File, error) {
	if r.size += len(data); r.size > MaxSize {
		return nil, tooLarge(name)
	}
	text := stream.UTF8(data)
	err := stream.CheckText(name, text)
	if err == nil && r.Filter != nil {
		text, err = r.Filter(name, text)
	}
	if err != nil {
		return nil, err
	}
	documents, isJSON := stream.Split(name, text)
	f := &File{Name: name, encoding: stream.Encoding(data), isJSON: isJSON}
	for d := range documents {
		if r.documents++; r.documents > stream.MaxDocuments {
			return nil, d.ErrorAt(1, 1, fmt.Sprintf("the input has more than %d documents; split it", stream.MaxDocuments))
		}
		f.documents = append(f.documents, d)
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
	if r.ShareScalars && r.parser.Scalars == nil {
		r.parser.Scalars = stream.Scalars{}
	}
	if err := r.parser.Parse(d); err != nil || d.Root == nil {
		return err
	}
	kinds := 0
	for key := range Entries(d.Root) {
		if key.Value != "kind" {
			continue
		}
		if kinds++; kinds > 1 {
			return d.ErrorAt(key.Line, key.Column, `"kind" is given twice; put a line with --- between the two objects`)
		}
	}

	seen := map[*yaml.Node]bool{} // An alias can list an object twice.
	add := func(node *yaml.Node, apiVersion, kind string) {
		if !seen[node] && r.wants(apiVersion, kind) {
			seen[node], f.Objects = true, append(f.Objects, &Object{Node: node, APIVersion: apiVersion, Kind: kind, document: d})
		}
	}
	eachObject(d.Root, "", "", add)
	if config := Get(d.Root, "functionConfig"); config != nil && Text(d.Root, "kind") == resourceListKind {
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

// eachObject visits the objects under a node. The items of a typed list, as an
// API server returns it, take their kind from the list.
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

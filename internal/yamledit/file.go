// Package yamledit reads streams of Kubernetes manifests, in YAML or JSON, and
// writes them back with edits. Documents that nobody asks for are not parsed,
// and every byte outside an edit is kept.
package yamledit

import (
	"bytes"
	"fmt"
	"slices"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"gopkg.in/yaml.v3"
)

// The limits on input, all far above real use.
const (
	// MaxSize bounds the bytes of all input together.
	MaxSize = 128 << 20
	// maxNodes bounds the values that are parsed, and so the memory.
	maxNodes = 2_000_000
	// maxDocuments bounds the documents, parsed or not.
	maxDocuments = 1_000_000
	// maxAliased bounds the values that aliases repeat within one document.
	maxAliased = 1_000_000
	maxDepth   = 200
)

// Position is a place in a file. Lines and columns count from 1.
type Position struct {
	File   string `json:"file"`
	Line   int    `json:"line"`
	Column int    `json:"column"`
}

func (p Position) String() string { return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column) }

// Error is input that cannot be read.
type Error struct {
	Position
	Message string
}

func (e *Error) Error() string { return e.String() + ": " + e.Message }

// File is one input.
type File struct {
	Name string
	// Objects are the objects that were parsed, with lists taken apart.
	Objects []*Object

	documents []*document
	// encoding is nil for plain UTF-8.
	encoding encoding.Encoding
	// jsonStream says that the documents are JSON values with nothing between.
	jsonStream bool
}

// Edited reports whether one of the file's objects was replaced or dropped.
func (f *File) Edited() bool {
	return slices.ContainsFunc(f.documents, func(d *document) bool { return d.edited })
}

// Reader parses files within one set of limits.
type Reader struct {
	// Wanted says which objects to parse. Nil means all. Lists and documents
	// whose kind takes parsing to find are always parsed.
	Wanted func(apiVersion, kind string) bool
	// Filter, if set, rewrites each file's text before it is parsed.
	Filter func(name string, text []byte) ([]byte, error)

	size, nodes, documents int
}

// Room returns how many more bytes [Reader.Parse] accepts.
func (r *Reader) Room() int { return MaxSize - r.size }

// Parse reads one file's content.
func (r *Reader) Parse(name string, data []byte) (*File, error) {
	if r.size += len(data); r.size > MaxSize {
		return nil, tooLarge(name)
	}
	f := &File{Name: name}
	text, err := f.decode(data)
	if err != nil {
		return nil, err
	}
	if r.Filter != nil {
		if text, err = r.Filter(name, text); err != nil {
			return nil, err
		}
	}
	pieces := splitJSON(text)
	if f.jsonStream = pieces != nil; !f.jsonStream {
		pieces = splitYAML(text)
	}
	line, column := 1, 1
	for piece := range pieces {
		d := &document{file: f, text: piece, line: line, column: column}
		if r.documents++; r.documents > maxDocuments {
			return nil, d.errorAt(1, 1, fmt.Sprintf("the input has more than %d documents; split it", maxDocuments))
		}
		f.documents = append(f.documents, d)
		if err := r.parseDocument(d); err != nil {
			return nil, err
		}
		line, column = advance(piece, line, column)
	}
	return f, nil
}

// transcode returns the content as UTF-8 without a byte-order mark.
func (f *File) transcode(data []byte) ([]byte, error) {
	switch {
	case bytes.HasPrefix(data, []byte(byteOrderMark)):
		f.encoding, data = unicode.UTF8BOM, data[len(byteOrderMark):]
	case bytes.HasPrefix(data, []byte{0xFF, 0xFE}):
		f.encoding = unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)
	case bytes.HasPrefix(data, []byte{0xFE, 0xFF}):
		f.encoding = unicode.UTF16(unicode.BigEndian, unicode.UseBOM)
	case len(data) > 3 && data[0] != 0 && data[1] == 0 && data[3] == 0:
		f.encoding = unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM)
	case len(data) > 3 && data[0] == 0 && data[1] != 0 && data[2] == 0:
		f.encoding = unicode.UTF16(unicode.BigEndian, unicode.IgnoreBOM)
	}
	if f.encoding != nil && f.encoding != unicode.UTF8BOM {
		var err error
		if data, err = f.encoding.NewDecoder().Bytes(data); err != nil {
			return nil, fmt.Errorf("%s: reading UTF-16: %w", f.Name, err)
		}
	}
	return data, nil
}

// decode is transcode for a manifest, which must be text throughout.
func (f *File) decode(data []byte) ([]byte, error) {
	data, err := f.transcode(data)
	if err != nil {
		return nil, err
	}
	bad := bytes.IndexByte(data, 0)
	if bad < 0 && !utf8.Valid(data) {
		bad = firstInvalid(data)
	}
	if bad >= 0 {
		line, column := advance(data[:bad], 1, 1)
		return nil, &Error{Position{f.Name, line, column}, fmt.Sprintf("the byte 0x%02X is not UTF-8 text; save the file as UTF-8", data[bad])}
	}
	// Files joined by cat keep their marks, which YAML would take for part of a key.
	if mark := []byte("\n" + byteOrderMark); bytes.Contains(data, mark) {
		data = bytes.ReplaceAll(data, mark, []byte("\n"))
	}
	return data, nil
}

func firstInvalid(data []byte) int {
	for i := 0; ; {
		c, size := utf8.DecodeRune(data[i:])
		if c == utf8.RuneError && size <= 1 {
			return i
		}
		i += size
	}
}

const byteOrderMark = "\uFEFF"

// Object is one Kubernetes object, or any other mapping at the top of a document.
type Object struct {
	// Node is the object with aliases and merges resolved. It shares its parts
	// with the document, so change it only through [Object.Replace].
	Node       *yaml.Node
	APIVersion string
	Kind       string

	document    *document
	replacement *yaml.Node
	dropped     bool
}

// Replace puts another tree in the object's place. Parts that it shares with
// Node, or that equal them, keep their bytes.
func (o *Object) Replace(node *yaml.Node) { o.replacement, o.document.edited = node, true }

// Drop leaves the object out of the output.
func (o *Object) Drop() { o.dropped, o.document.edited = true, true }

// Position returns the place of one of the object's nodes in its file.
func (o *Object) Position(node *yaml.Node) Position {
	if node == nil || node.Line == 0 {
		node = o.Node
	}
	return o.document.position(node.Line, node.Column)
}

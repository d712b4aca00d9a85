// Package stream reads YAML and JSON text. It splits a file into documents,
// parses those that are asked for, and resolves their aliases, all within limits.
package stream

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"gopkg.in/yaml.v3"
)

// These limits bound memory, and are all far above real use.
const (
	// MaxNodes bounds the values that are parsed, in all input together.
	MaxNodes = 2_000_000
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

// Document is one YAML document or JSON value. Its nodes count their lines and
// columns from the start of Text.
type Document struct {
	Text   []byte
	Start  Position
	IsJSON bool

	// Written is the tree as it is written, and Root is the same with aliases and
	// merges resolved. Both are nil before [Parser.Parse], and for an empty document.
	Written, Root *yaml.Node
	// resolved maps each written node that holds an alias or a merge to its
	// counterpart under Root. The two trees share all other nodes.
	resolved map[*yaml.Node]*yaml.Node
}

// Position turns a line and column of the document into those of its file.
func (d *Document) Position(line, column int) Position {
	if line == 1 {
		column += d.Start.Column - 1
	}
	return Position{d.Start.File, d.Start.Line + line - 1, column}
}

// ErrorAt returns an [Error] at a line and column of the document.
func (d *Document) ErrorAt(line, column int, message string) error {
	return &Error{d.Position(line, column), message}
}

// HasMarker reports whether the document's first line is its "---".
func (d *Document) HasMarker() bool { return hasMarker(d.Text, "---") }

// HasDirective reports whether the document starts with a directive such as %YAML.
func (d *Document) HasDirective() bool {
	for _, line := range Lines(d.Text) {
		if !IsBlankOrComment(line) {
			return line[0] == '%'
		}
	}
	return false
}

// isEmpty reports whether the document has only markers and comments.
func (d *Document) isEmpty() bool {
	for _, line := range Lines(d.Text) {
		if hasMarker(line, "---") || hasMarker(line, "...") {
			line = line[3:]
		}
		if !IsBlankOrComment(line) {
			return false
		}
	}
	return true
}

// Parser parses documents, and applies [MaxNodes] to all of them together.
type Parser struct {
	// Scalars, unless nil, collects scalars for later documents to share.
	Scalars Scalars

	nodes int
}

// Scalars holds scalar nodes by their text and their place within a document.
type Scalars map[scalarKey]*yaml.Node

type scalarKey struct {
	line, column int
	text         string
}

// maxShared is room for the Deployments of every provider.
const maxShared = 1 << 15

// Parse fills in a document's Written and Root.
func (p *Parser) Parse(d *Document) (err error) {
	if d.isEmpty() {
		return nil
	}
	if p.nodes+estimateNodes(d.Text) > MaxNodes {
		return d.ErrorAt(1, 1, fmt.Sprintf("the input has more than %d values to parse; split it, or write lists as separate documents", MaxNodes))
	}
	// A JSON value may also stand between YAML's markers.
	d.IsJSON = d.IsJSON || len(splitJSON(bytes.TrimPrefix(d.Text, []byte("---")))) == 1 && (d.HasMarker() || d.Text[0] != '-')
	if d.Written = parseSimple(d, p.Scalars); d.Written == nil {
		if err := d.parseWithLibrary(); err != nil || d.Written == nil {
			return err
		}
	}
	r := resolver{Document: d}
	d.Root, _, err = r.resolve(d.Written, 0)
	p.nodes += r.written + r.aliased
	return err
}

func (d *Document) parseWithLibrary() error {
	// kubectl ends the last line too, which shows in the value of a block scalar.
	text := d.Text
	if !EndsLine(text) {
		text = append(slices.Clip(text), '\n')
	}
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	var first, second yaml.Node
	err := decoder.Decode(&first)
	if err == nil {
		d.Written = first.Content[0]
		if err = decoder.Decode(&second); err == nil {
			return d.ErrorAt(second.Line, second.Column, `a directive must follow "..."; add that line, or remove the directive`)
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return d.syntaxError(err)
}

// estimateNodes counts punctuation, so that a huge document is refused before
// it is parsed. It errs on the high side, but takes a small document for none.
func estimateNodes(text []byte) int {
	if len(text) < MaxNodes/100 {
		return 0
	}
	bound := 0
	for i, c := range text {
		indicator := i+1 == len(text) || text[i+1] <= ' ' || text[i+1] >= 0x80
		switch {
		case c == ':' && (indicator || i > 0 && (text[i-1] == '"' || text[i-1] == '\'')), c == '?', c == '{':
			bound += 2
		case c == '-' && indicator, c == ',', c == '[':
			bound++
		}
	}
	return bound
}

// Package stream reads YAML and JSON text. It splits a file into documents,
// parses those that are asked for, and resolves their aliases, all within limits.
package stream

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"gopkg.in/yaml.v3"
)

// These limits bound time and memory. Each is far above the largest real input.
const (
	// MaxDocuments bounds the documents of all input together.
	MaxDocuments = 100_000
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
	// IsLimit says that the input may be valid, but is past a limit.
	IsLimit bool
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
	// header is filled in by [Split], which reads every line anyway.
	header header
}

// Position converts a line and column of the document to a position in its file.
func (d *Document) Position(line, column int) Position {
	if line == 1 {
		column += d.Start.Column - 1
	}
	return Position{d.Start.File, d.Start.Line + line - 1, column}
}

// ErrorAt returns an [Error] at a line and column of the document.
func (d *Document) ErrorAt(line, column int, message string) error {
	return &Error{Position: d.Position(line, column), Message: message}
}

// LimitAt is [Document.ErrorAt] for input that is past a limit.
func (d *Document) LimitAt(line, column int, message string) error {
	return &Error{Position: d.Position(line, column), Message: message, IsLimit: true}
}

// HasMarker reports whether the document's first line is its "---".
func (d *Document) HasMarker() bool { return hasMarker(d.Text, "---") }

// HasDirective reports whether the document starts with a directive such as %YAML.
func (d *Document) HasDirective() bool { return bytes.HasPrefix(d.firstLine(), []byte("%")) }

// firstLine returns the first line that holds more than a marker and a comment, or nil for an empty document.
func (d *Document) firstLine() []byte {
	for _, line := range Lines(d.Text) {
		isMarker := hasMarker(line, "---") || hasMarker(line, "...")
		if !IsBlankOrComment(line) && (!isMarker || !IsBlankOrComment(line[3:])) {
			return line
		}
	}
	return nil
}

// Parser parses documents, and applies [MaxNodes] to all of them together.
type Parser struct {
	nodes int
}

// Nodes returns how many values have been parsed.
func (p *Parser) Nodes() int { return p.nodes }

// Parse fills in a document's Written and Root.
func (p *Parser) Parse(d *Document) (err error) {
	if d.firstLine() == nil {
		return nil
	}
	if p.nodes+estimateNodes(d.Text) > MaxNodes {
		const format = "the input has more than %d values to parse; split it, or write lists as separate documents"
		return d.LimitAt(1, 1, fmt.Sprintf(format, MaxNodes))
	}
	// A JSON value may also follow a YAML document marker.
	body, column := d.Text, 1
	if d.HasMarker() {
		body, column = body[3:], 4
	}
	if d.IsJSON = opensJSON(body) && json.Valid(body); d.IsJSON {
		d.Written, err = parseJSON(body, column)
	} else {
		err = d.parseYAML()
	}
	if err != nil || d.Written == nil {
		return err
	}
	d.resolved = map[*yaml.Node]*yaml.Node{}
	r := resolver{Document: d, sizes: map[*yaml.Node]int{}}
	d.Root, _, err = r.resolve(d.Written, 0)
	p.nodes += r.written + r.aliased
	return err
}

func (d *Document) parseYAML() error {
	// kubectl adds a missing final line break, which changes the value of a block scalar.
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
			const message = `a directive must follow "..."; add that line, or remove the directive`
			return d.ErrorAt(second.Line, second.Column, message)
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return d.syntaxError(err)
}

// estimateNodes counts punctuation, so that a huge document is refused before it is parsed.
// The estimate errs on the high side.
func estimateNodes(text []byte) int {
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

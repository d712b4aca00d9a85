// Package rewrite changes a document's text so that it holds another tree. It
// keeps every byte that need not change, and every comment.
//
// No YAML library does this job. yaml.v3 and kyaml reindent a document, and goccy/go-yaml drops CRLF line endings
// and spacing.
package rewrite

import (
	"bytes"
	"cmp"
	"slices"

	"gopkg.in/yaml.v3"

	"github.com/capiflags/capiflags/internal/yamledit/stream"
)

// Document returns the text of d, changed to hold want. It parses the edited text again to verify it. If the result
// differs from want, it reformats the whole document, moves the comments to the top, and reports that.
func Document(d *stream.Document, want *yaml.Node) (text []byte, reformatted bool, err error) {
	if stream.Equal(d.Root, want) {
		return d.Text, false, nil
	}
	e := newEditor(d)
	e.update(d.Written, want, slot{})
	if text = e.apply(); holds(text, want) {
		return text, false, nil
	}
	if text = e.reformat(want); holds(text, want) {
		return text, true, nil
	}
	return nil, false, d.ErrorAt(d.Written.Line, d.Written.Column,
		"this document cannot be edited safely; write it in plain block style, without tags or complex keys")
}

func holds(text []byte, want *yaml.Node) bool {
	d := stream.Document{Text: text}
	return new(stream.Parser).Parse(&d) == nil && stream.Equal(d.Root, want)
}

// edit replaces the bytes from start up to end.
type edit struct {
	start, end int
	text       string
}

// apply returns the edited text. Insertions at one offset keep their order.
func (e *editor) apply() []byte {
	slices.SortStableFunc(e.edits, func(a, b edit) int { return cmp.Or(a.start-b.start, a.end-b.end) })
	out, done := make([]byte, 0, len(e.text)+256), 0
	for _, change := range e.edits {
		out = append(append(out, e.text[done:max(done, change.start)]...), change.text...)
		done = max(done, change.end)
	}
	out = append(out, e.text[done:]...)
	// Remove the final line break that newEditor added.
	bare := bytes.TrimSuffix(out, []byte(e.newline))
	if !stream.EndsLine(e.document.Text) && !stream.EndsLine(bare) {
		return bare
	}
	return out
}

func (e *editor) reformat(want *yaml.Node) []byte {
	var out []byte
	if e.document.HasMarker() || e.document.HasDirective() {
		out = append(out, "---"+e.newline...)
	}
	for _, comment := range e.comments(0, len(e.text), e.document.Written) {
		out = append(out, comment+e.newline...)
	}
	if e.json {
		return append(out, e.flow(want)+e.newline...)
	}
	return append(out, e.block(want, 0)+e.newline...)
}

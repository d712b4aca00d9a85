package yamledit

import (
	"bufio"
	"bytes"
	"fmt"
	"io"

	"gopkg.in/yaml.v3"
)

// wanted returns the tree under a node with its objects replaced or dropped.
// It is nil for an object that is dropped itself.
func (d *document) wanted(node *yaml.Node) *yaml.Node {
	if object := d.objects[node]; object != nil {
		switch {
		case object.dropped:
			return nil
		case object.replacement != nil:
			// Its position is how a list knows which item it stands for.
			replacement := shallowCopy(object.replacement)
			replacement.Line, replacement.Column = node.Line, node.Column
			return replacement
		}
		return node
	}
	list := items(node)
	if list == nil {
		return node
	}
	kept := shallowCopy(list)
	kept.Content = nil
	for _, item := range list.Content {
		if want := d.wanted(item); want != nil {
			kept.Content = append(kept.Content, want)
		}
	}
	if list == node {
		return kept
	}
	return Set(node, kept, "items")
}

// bytes returns the document's text with its edits.
func (d *document) bytes() ([]byte, error) {
	if !d.edited {
		return d.text, nil
	}
	want := d.wanted(d.root)
	if want == nil {
		return nil, nil
	}
	if equal(d.root, want) {
		return d.text, nil
	}
	e := newEditor(d)
	e.sync(d.raw, want, slot{})
	// Text is only trusted once it has been read back. For a layout that the
	// editor gets wrong, the document is written afresh.
	holds := func(text []byte) bool {
		got, err := ParseValue(d.file.Name, text)
		return err == nil && equal(got, want)
	}
	if text := e.result(); holds(text) {
		return text, nil
	}
	if text := e.afresh(want); holds(text) {
		return text, nil
	}
	return nil, d.errorAt(d.raw.Line, d.raw.Column, "this document cannot be edited safely; write it in plain block style, without tags or complex keys")
}

func (e *editor) afresh(want *yaml.Node) []byte {
	body := e.block(want, 0)
	if e.json {
		body = e.flow(want)
	}
	if startsDocument(e.spans.text) {
		body = "---" + e.newline + body
	}
	return []byte(body + e.newline)
}

// startsDocument reports whether text opens with a document's marker.
func startsDocument(text []byte) bool {
	end, _ := lineEnd(text, 0)
	return isMarker(text[:end], "---")
}

func hasDirective(text []byte) bool {
	for _, line := range lines(text) {
		if !isBlankOrComment(line) {
			return line[0] == '%'
		}
	}
	return false
}

// Bytes returns the file with its edits, in the encoding that it came in.
func (f *File) Bytes() ([]byte, error) {
	var out bytes.Buffer
	if err := Write(&out, f); err != nil || f.encoding == nil {
		return out.Bytes(), err
	}
	encoded, err := f.encoding.NewEncoder().Bytes(out.Bytes())
	if err != nil {
		return nil, fmt.Errorf("%s: encoding: %w", f.Name, err)
	}
	return encoded, nil
}

// Write writes files with their edits as one stream in UTF-8. If an edit
// fails, it writes nothing.
func Write(w io.Writer, files ...*File) error {
	type piece struct {
		*document
		text []byte
	}
	var pieces []piece
	for _, f := range files {
		for _, d := range f.documents {
			text, err := d.bytes()
			if err != nil {
				return err
			}
			if len(text) > 0 {
				pieces = append(pieces, piece{d, text})
			}
		}
	}

	out := bufio.NewWriter(w)
	for i, p := range pieces {
		// Readers take a stream that opens with a brace for JSON throughout.
		mixed := pieces[0].file != pieces[len(pieces)-1].file
		opensFile := i > 0 && pieces[i-1].file != p.file
		switch {
		case opensFile && hasDirective(p.text):
			_, _ = out.WriteString("...\n")
		case mixed && (opensFile || p.file.jsonStream) && !startsDocument(p.text):
			_, _ = out.WriteString("---\n")
		}
		_, _ = out.Write(p.text) // Flush returns the first error.
		if last := p.text[len(p.text)-1]; mixed && i+1 < len(pieces) && last != '\n' && last != '\r' {
			_ = out.WriteByte('\n')
		}
	}
	if err := out.Flush(); err != nil {
		return fmt.Errorf("writing the manifests: %w", err)
	}
	return nil
}

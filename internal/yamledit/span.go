package yamledit

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"
)

// spans finds where nodes stand in a document's text. The parser records only
// where each starts, as a line and a column.
type spans struct {
	text       []byte
	lineStarts []int
	// last is the latest place that was looked up, which makes a walk along one
	// very long line take linear time.
	last struct{ line, column, offset int }
}

func newSpans(text []byte) *spans {
	s := &spans{text: text}
	for offset := range lines(text) {
		s.lineStarts = append(s.lineStarts, offset)
	}
	return s
}

// start returns the offset of a node, its anchor and tag included.
func (s *spans) start(node *yaml.Node) int {
	if node.Line > len(s.lineStarts) {
		return len(s.text)
	}
	at := &s.last
	if at.line != node.Line {
		at.line, at.column, at.offset = node.Line, 1, s.lineStarts[node.Line-1]
	}
	for ; at.column < node.Column && at.offset < len(s.text); at.column++ {
		_, size := utf8.DecodeRune(s.text[at.offset:])
		at.offset += size
	}
	for ; at.column > node.Column; at.column-- {
		_, size := utf8.DecodeLastRune(s.text[:at.offset])
		at.offset -= size
	}
	return at.offset
}

// lineStart returns where the line that holds an offset starts.
func (s *spans) lineStart(offset int) int {
	i, exact := slices.BinarySearch(s.lineStarts, offset)
	if !exact {
		i--
	}
	return s.lineStarts[i]
}

// skip passes over space and comments, and over any of the given bytes.
func (s *spans) skip(offset int, also string) int {
	for offset < len(s.text) {
		switch c := s.text[offset]; {
		case c == '#' || breakAt(s.text, offset) > 0:
			_, offset = lineEnd(s.text, offset)
		case c == ' ' || c == '\t' || strings.IndexByte(also, c) >= 0:
			offset++
		default:
			return offset
		}
	}
	return offset
}

// body returns the offset of a node's content, after its anchor and tag.
func (s *spans) body(node *yaml.Node) int {
	offset := s.start(node)
	for offset < len(s.text) && (s.text[offset] == '&' && node.Anchor != "" || s.text[offset] == '!' && node.Style&yaml.TaggedStyle != 0) {
		for offset < len(s.text) && s.text[offset] > ' ' {
			offset++
		}
		if node.Kind == yaml.ScalarNode && node.Value == "" && node.Style&^yaml.TaggedStyle == 0 {
			break
		}
		offset = s.skip(offset, "")
	}
	return offset
}

// end returns the offset after a node's last byte.
func (s *spans) end(node *yaml.Node) int {
	switch last := len(node.Content) - 1; {
	case node.Kind == yaml.AliasNode:
		return s.start(node) + 1 + len(node.Value)
	case node.Kind == yaml.ScalarNode:
		return s.scalarEnd(node)
	case node.Style&yaml.FlowStyle == 0:
		return s.end(node.Content[last])
	case last < 0:
		return min(s.skip(s.body(node)+1, "")+1, len(s.text))
	default:
		return min(s.skip(s.end(node.Content[last]), ",:")+1, len(s.text))
	}
}

func (s *spans) scalarEnd(node *yaml.Node) int {
	offset := s.body(node)
	if offset >= len(s.text) {
		return len(s.text)
	}
	if node.Style&(yaml.DoubleQuotedStyle|yaml.SingleQuotedStyle) != 0 {
		return quotedEnd(s.text, offset)
	}
	if node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 {
		offset, _ = lineEnd(s.text, offset)
	}
	// Folding changes only white space, so the words can be followed one by one.
	for word := range bytes.FieldsSeq([]byte(node.Value)) {
		if gap := bytes.Index(s.text[offset:], word); gap >= 0 {
			offset += gap + len(word)
		}
	}
	return offset
}

// dash returns the offset of the - that introduces a block sequence's item.
func (s *spans) dash(sequence *yaml.Node, i int) int {
	if i == 0 {
		return s.body(sequence)
	}
	return s.skip(s.end(sequence.Content[i-1]), "")
}

package rewrite

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"

	"github.com/capiflags/capiflags/internal/yamledit/stream"
)

// spans finds the byte ranges of nodes in a document's text. yaml.v3 records only the line and column at which a
// node starts.
type spans struct {
	text       []byte
	lineStarts []int
	// hasKeepScalar says that some block scalar may keep its trailing blank lines.
	hasKeepScalar bool
	// last is the latest place that was looked up, which makes a walk along one
	// very long line take linear time.
	last struct{ line, column, offset int }
}

func newSpans(text []byte) *spans {
	s := &spans{text: text, hasKeepScalar: bytes.Contains(text, []byte("|+")) || bytes.Contains(text, []byte(">+"))}
	for offset := range stream.Lines(text) {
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

// startsLine reports whether only indentation precedes an offset.
func (s *spans) startsLine(offset int) bool {
	return len(bytes.TrimLeft(s.text[s.lineStart(offset):offset], " \t")) == 0
}

// indentedEnd returns the end of the line that holds an offset, or of the last
// comment that follows it and is indented further than indent. Such a comment
// belongs to what precedes it.
func (s *spans) indentedEnd(offset, indent int) int {
	end, next := stream.LineEnd(s.text, offset)
	for next < len(s.text) {
		lineEnd, after := stream.LineEnd(s.text, next)
		line := s.text[next:lineEnd]
		content := bytes.TrimLeft(line, " \t")
		if stream.IsBlankOrComment(line) && len(line)-len(content) > indent {
			end = lineEnd
		} else if len(content) > 0 {
			break
		}
		next = after
	}
	return end
}

// comments returns the comments from start up to end. The caller passes the nodes in that range, because a #
// inside a scalar does not start a comment.
func (s *spans) comments(start, end int, nodes ...*yaml.Node) []string {
	var found []string
	collectUpTo := func(limit int) {
		for start < limit {
			if start++; s.text[start-1] == '#' {
				lineEnd, _ := stream.LineEnd(s.text, start)
				found, start = append(found, string(s.text[start-1:lineEnd])), lineEnd
			}
		}
	}
	var walk func(nodes []*yaml.Node)
	walk = func(nodes []*yaml.Node) {
		for _, node := range nodes {
			if walk(node.Content); node.Kind == yaml.ScalarNode && node.Value != "" {
				collectUpTo(s.scalarStart(node))
				start = max(start, s.end(node))
			}
		}
	}
	walk(nodes)
	collectUpTo(end)
	return found
}

// skip returns the offset after any white space, comments and bytes listed in also.
func (s *spans) skip(offset int, also string) int {
	for offset < len(s.text) {
		switch c := s.text[offset]; {
		case c <= ' ' || strings.IndexByte(also, c) >= 0:
			offset++
		case c == '#':
			_, offset = stream.LineEnd(s.text, offset)
		default:
			return offset
		}
	}
	return offset
}

// body returns the offset of a node's content, after its anchor and tag.
func (s *spans) body(node *yaml.Node) int {
	offset := s.start(node)
	hasAnchor, hasTag := node.Anchor != "", node.Style&yaml.TaggedStyle != 0
	for offset < len(s.text) && (hasAnchor && s.text[offset] == '&' || hasTag && s.text[offset] == '!') {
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
	case !isFlow(node):
		return s.end(node.Content[last])
	case last < 0:
		return min(s.skip(s.body(node)+1, "")+1, len(s.text))
	default:
		return min(s.skip(s.end(node.Content[last]), ",:")+1, len(s.text))
	}
}

const (
	quoted      = yaml.DoubleQuotedStyle | yaml.SingleQuotedStyle
	blockScalar = yaml.LiteralStyle | yaml.FoldedStyle
)

var quotedScalar = regexp.MustCompile(`(?s)^(?:"(?:[^"\\]|\\.)*"|'(?:[^']|'')*')`)

// scalarStart is like body, but also skips the line with a block scalar's | or >.
func (s *spans) scalarStart(node *yaml.Node) int {
	offset := s.body(node)
	if node.Style&blockScalar != 0 {
		offset, _ = stream.LineEnd(s.text, offset)
	}
	return offset
}

func (s *spans) scalarEnd(node *yaml.Node) int {
	offset := s.scalarStart(node)
	if node.Style&quoted != 0 {
		return offset + len(quotedScalar.Find(s.text[offset:]))
	}
	// Folding changes only white space, so the words can be followed one by one.
	for word := range strings.FieldsSeq(node.Value) {
		if gap := bytes.Index(s.text[offset:], []byte(word)); gap >= 0 {
			offset += gap + len(word)
		}
	}
	// A block scalar may also end in blank lines.
	for range strings.Count(node.Value[len(strings.TrimRight(node.Value, " \t\n")):], "\n") - 1 {
		_, next := stream.LineEnd(s.text, offset)
		offset, _ = stream.LineEnd(s.text, next)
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

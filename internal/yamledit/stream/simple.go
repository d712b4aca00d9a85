package stream

import (
	"bytes"
	"encoding/json"
	"strings"
	"unicode"

	"gopkg.in/yaml.v3"
)

// simpleParser reads JSON, and the simple YAML that most manifests are: block
// collections whose scalars and flow collections each fit on a line. It builds
// the same nodes as the YAML library, and gives up on anything else.
//
// The library refuses some valid JSON, such as surrogate pairs. It also takes
// several times as long and as much memory, most of all for small documents.
type simpleParser struct {
	text []byte
	// shared is [Parser.Scalars].
	shared Scalars
	isJSON bool
	gaveUp bool

	offset, line, column int
	// firstOnLine says that only indentation precedes the offset.
	firstOnLine bool
}

// parseSimple returns nil for a document that needs the library.
func parseSimple(d *Document, shared Scalars) *yaml.Node {
	p := simpleParser{text: d.Text, shared: shared, isJSON: d.IsJSON, line: 1, column: 1, firstOnLine: true}
	if !p.isJSON && !isOrdinary(d.Text) {
		return nil
	}
	if hasMarker(p.text, "---") {
		p.take(3)
	}
	p.skipSpace()
	root := p.blockValue(0, p.firstOnLine)
	if p.skipSpace(); p.gaveUp || p.offset < len(p.text) {
		return nil
	}
	return root
}

// isOrdinary reports whether text has only printable characters, and \n or \r\n.
func isOrdinary(text []byte) bool {
	return bytes.Count(text, []byte("\r")) == bytes.Count(text, []byte("\r\n")) &&
		!bytes.ContainsFunc(text, func(c rune) bool { return (c < ' ' || c > '~') && c != '\n' && c != '\r' && !unicode.IsPrint(c) })
}

// require gives up unless ok. Moving to the end of the text ends every loop.
func (p *simpleParser) require(ok bool) {
	if !ok {
		p.gaveUp, p.offset = true, len(p.text)
	}
}

// peek returns the byte i places ahead, or 0 past the end.
func (p *simpleParser) peek(i int) byte {
	if p.offset+i >= len(p.text) {
		return 0
	}
	return p.text[p.offset+i]
}

// atIndicator reports whether c comes next, followed by white space.
func (p *simpleParser) atIndicator(c byte) bool { return p.peek(0) == c && p.peek(1) <= ' ' }

func (p *simpleParser) take(size int) []byte {
	start := p.offset
	p.offset, p.firstOnLine = min(start+size, len(p.text)), false
	p.line, p.column = advance(p.text[start:p.offset], p.line, p.column)
	return p.text[start:p.offset]
}

// skipSpace passes over white space and comments.
func (p *simpleParser) skipSpace() {
	size, line, firstOnLine := 0, p.line, p.firstOnLine
	for c := p.peek(0); c != 0 && (c <= ' ' || c == '#' && (size > 0 || firstOnLine)); c = p.peek(size) {
		if size++; c == '#' {
			end, _ := LineEnd(p.text, p.offset+size)
			size = end - p.offset
		}
	}
	p.take(size)
	p.firstOnLine = firstOnLine || p.line > line
}

func (p *simpleParser) newNode(kind yaml.Kind, tag string) *yaml.Node {
	return &yaml.Node{Kind: kind, Tag: tag, Line: p.line, Column: p.column}
}

// blockValue reads any value outside brackets. A block collection cannot start
// on the line of its key.
func (p *simpleParser) blockValue(depth int, mayNest bool) *yaml.Node {
	if p.atIndicator('-') {
		p.require(mayNest && depth <= maxDepth)
		sequence := p.newNode(yaml.SequenceNode, "!!seq")
		for more := true; more; more = p.continues(sequence) && p.atIndicator('-') {
			sequence.Content = append(sequence.Content, p.afterIndicator(sequence, depth))
		}
		return sequence
	}
	first := p.inlineValue(depth, false)
	if !p.atIndicator(':') {
		return first
	}
	mapping := &yaml.Node{Kind: yaml.MappingNode, Tag: "!!map", Line: first.Line, Column: first.Column}
	for key := first; ; key = p.inlineValue(depth, false) {
		p.require(mayNest && depth <= maxDepth && p.atIndicator(':') && p.isSimpleKey(key))
		if mapping.Content = append(mapping.Content, key, p.afterIndicator(mapping, depth)); !p.continues(mapping) {
			return mapping
		}
	}
}

// isSimpleKey applies YAML's limit on the distance from a key to its colon.
func (p *simpleParser) isSimpleKey(key *yaml.Node) bool {
	return p.isJSON || key.Kind == yaml.ScalarNode && p.column-key.Column < 1000
}

// afterIndicator reads a colon or a dash, and the value that follows it.
func (p *simpleParser) afterIndicator(parent *yaml.Node, depth int) *yaml.Node {
	p.take(1)
	line, column, inMapping := p.line, p.column, parent.Kind == yaml.MappingNode
	p.skipSpace()
	// A sequence may stand at the indentation of its key.
	if p.peek(0) != 0 && (p.column > parent.Column || inMapping && p.column == parent.Column && p.atIndicator('-')) {
		return p.blockValue(depth+1, p.firstOnLine || !inMapping)
	}
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null", Line: line, Column: column}
}

// continues reports whether the next line stands at a block collection's indentation.
func (p *simpleParser) continues(collection *yaml.Node) bool {
	p.skipSpace()
	p.require(p.peek(0) == 0 || p.firstOnLine && p.column <= collection.Column)
	return p.peek(0) != 0 && p.column == collection.Column
}

// inlineValue reads a scalar or a flow collection.
func (p *simpleParser) inlineValue(depth int, inFlow bool) *yaml.Node {
	var node *yaml.Node
	switch c := p.peek(0); c {
	case '{':
		node = p.newNode(yaml.MappingNode, "!!map")
		p.flowContent(node, depth, '}')
	case '[':
		node = p.newNode(yaml.SequenceNode, "!!seq")
		p.flowContent(node, depth, ']')
	case '"', '\'':
		end := QuotedEnd(p.text, p.offset)
		p.require(p.isJSON || end < len(p.text) && !bytes.Contains(p.text[p.offset:end], []byte(`\`)))
		node = p.scalar(end - p.offset)
	default:
		p.require(c != 0 && strings.IndexByte("?:,]}#&*!|>%@`<.", c) < 0 && !p.atIndicator('-'))
		node = p.scalar(p.plainSize(inFlow))
	}
	p.require(p.isJSON || p.line == node.Line)
	return node
}

// scalar reads the next bytes as a scalar.
func (p *simpleParser) scalar(size int) *yaml.Node {
	if p.gaveUp {
		return &yaml.Node{}
	}
	line, column := p.line, p.column
	token := p.take(size)
	if node := p.shared[scalarKey{line, column, string(token)}]; node != nil {
		return node
	}
	text := string(token)
	node := &yaml.Node{Kind: yaml.ScalarNode, Value: text, Line: line, Column: column}
	switch text[0] {
	case '\'':
		node.Style, node.Value = yaml.SingleQuotedStyle, strings.ReplaceAll(text[1:size-1], "''", "'")
	case '"':
		if node.Style, node.Value = yaml.DoubleQuotedStyle, text[1:size-1]; strings.Contains(text, `\`) {
			_ = json.Unmarshal(token, &node.Value) // Only valid JSON gets this far with an escape.
		}
	}
	node.Tag = node.ShortTag()
	if p.shared != nil && len(p.shared) < maxShared {
		p.shared[scalarKey{line, column, text}] = node
	}
	return node
}

// plainSize measures the unquoted scalar that comes next.
func (p *simpleParser) plainSize(inFlow bool) (size int) {
	for i := 0; ; i++ {
		switch c := p.peek(i); {
		case c < ' ', c == ':' && p.peek(i+1) <= ' ', c == '#' && i > size, inFlow && strings.IndexByte(",[]{}?", c) >= 0:
			return size
		case c != ' ':
			size = i + 1
		}
	}
}

func (p *simpleParser) flowContent(node *yaml.Node, depth int, closing byte) {
	node.Style = yaml.FlowStyle
	p.require(p.isJSON || depth <= maxDepth)
	p.take(1)
	for p.skipSpace(); !p.gaveUp && (p.peek(0) != closing || len(node.Content) > 0); p.skipSpace() {
		child := p.inlineValue(depth+1, true)
		node.Content = append(node.Content, child)
		p.skipSpace()
		isKey := node.Kind == yaml.MappingNode && len(node.Content)%2 == 1
		if !isKey && p.peek(0) == closing {
			break
		}
		if isKey {
			p.require(p.peek(0) == ':' && p.isSimpleKey(child))
		} else {
			p.require(p.peek(0) == ',')
		}
		p.take(1)
	}
	p.take(1)
}

package yamledit

import (
	"encoding/json"
	"fmt"
	"strings"

	"gopkg.in/yaml.v3"
)

// jsonParser builds nodes from valid JSON, which the YAML parser does not read
// in full: it refuses surrogate pairs, and keys that are very long.
type jsonParser struct {
	*document
	offset int
	// seen is the offset that row and col describe.
	seen, row, col int
}

func (d *document) parseJSON(start int) (err error) {
	p := jsonParser{document: d, offset: start, row: 1, col: 1}
	d.raw, err = p.value(0)
	return err
}

func (p *jsonParser) skipPunctuation() {
	for strings.IndexByte(" \t\r\n,:", p.text[p.offset]) >= 0 {
		p.offset++
	}
}

func (p *jsonParser) value(depth int) (*yaml.Node, error) {
	p.skipPunctuation()
	p.row, p.col = advance(p.text[p.seen:p.offset], p.row, p.col)
	p.seen = p.offset
	node := &yaml.Node{Kind: yaml.ScalarNode, Line: p.row, Column: p.col}
	if depth > maxDepth {
		return nil, p.tooDeep(node)
	}
	start := p.offset
	switch p.text[start] {
	case '{':
		node.Kind, node.Tag = yaml.MappingNode, tagMap
		return node, p.content(node, depth)
	case '[':
		node.Kind, node.Tag = yaml.SequenceNode, tagSeq
		return node, p.content(node, depth)
	case '"':
		p.offset = quotedEnd(p.text, start)
		node.Tag, node.Style = tagString, yaml.DoubleQuotedStyle
		if node.Value = string(p.text[start+1 : p.offset-1]); strings.Contains(node.Value, `\`) {
			return node, json.Unmarshal(p.text[start:p.offset], &node.Value)
		}
	default:
		for strings.IndexByte(" \t\r\n,]}", p.text[p.offset]) < 0 {
			p.offset++
		}
		node.Value = string(p.text[start:p.offset])
		node.Tag = node.ShortTag()
	}
	return node, nil
}

func (p *jsonParser) content(node *yaml.Node, depth int) error {
	node.Style = yaml.FlowStyle
	for p.offset++; ; {
		if p.skipPunctuation(); p.text[p.offset] == '}' || p.text[p.offset] == ']' {
			p.offset++
			return nil
		}
		child, err := p.value(depth + 1)
		if err != nil {
			return err
		}
		node.Content = append(node.Content, child)
	}
}

func (d *document) tooDeep(node *yaml.Node) error {
	return d.errorAt(node.Line, node.Column, fmt.Sprintf("is nested more than %d levels deep; no manifest needs that, so flatten it", maxDepth))
}

// JSON returns a tree as compact JSON.
func JSON(node *yaml.Node) []byte {
	return []byte(style{json: true}.flow(node))
}

// ParseValue reads one YAML or JSON value, with its aliases resolved. It
// returns nil for empty text.
func ParseValue(name string, text []byte) (*yaml.Node, error) {
	f, err := new(Reader).Parse(name, text)
	if err != nil {
		return nil, err
	}
	for _, d := range f.documents {
		if d.root != nil {
			return d.root, nil
		}
	}
	return nil, nil //nolint:nilnil // Every function here takes nil for an absent value.
}

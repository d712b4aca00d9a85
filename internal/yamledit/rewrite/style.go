package rewrite

import (
	"encoding/json"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"

	"gopkg.in/yaml.v3"

	"github.com/capiflags/capiflags/internal/yamledit/stream"
)

// style writes new nodes in the same style as the text around them. yaml.v3's encoder cannot start at an
// indentation, leave a sequence unindented, or write JSON.
type style struct {
	json    bool
	newline string
	// indentItems says that a sequence is indented below its key.
	indentItems bool
}

// isPlain reports whether every YAML reader parses the unquoted text as the same string.
func isPlain(text string, inFlow bool) bool {
	name := strings.TrimPrefix(strings.TrimPrefix(text, "-"), "-")
	if name == "" || !stream.IsWord(name[:1]) || strings.HasSuffix(text, ":") {
		return false
	}
	if _, isBool := stream.Bool(text); isBool || strings.EqualFold(text, "null") {
		return false
	}
	return !strings.ContainsFunc(text, func(c rune) bool {
		return c <= ' ' || c > '~' || c == '#' || inFlow && strings.ContainsRune(",[]{}:?", c)
	})
}

// doubleQuoted escapes only in ways that YAML and JSON share.
func (s style) doubleQuoted(text string) string {
	var out strings.Builder
	out.Grow(len(text) + len(`""`))
	out.WriteByte('"')
	for _, c := range text {
		switch high, low := utf16.EncodeRune(c); {
		case c == '"' || c == '\\':
			out.WriteString(`\` + string(c))
		case c == '\n':
			out.WriteString(`\n`)
		case unicode.IsPrint(c):
			out.WriteRune(c)
		case c <= 0xFFFF:
			fmt.Fprintf(&out, `\u%04X`, c)
		case s.json:
			fmt.Fprintf(&out, `\u%04X\u%04X`, high, low)
		default:
			fmt.Fprintf(&out, `\U%08X`, c)
		}
	}
	out.WriteByte('"')
	return out.String()
}

func isPrintable(text string) bool {
	return !strings.ContainsFunc(text, func(c rune) bool { return !unicode.IsPrint(c) })
}

func (s style) scalar(node *yaml.Node, inFlow bool) string {
	switch {
	case node.Tag == "!!null":
		return "null"
	case s.json && (node.Tag == "!!bool" || node.Tag == "!!int" || node.Tag == "!!float"):
		return s.jsonLiteral(node)
	case !s.json && node.Tag != "!!str" && node.Style == 0 && node.Value != "":
		return node.Value
	case s.json || node.Style&yaml.DoubleQuotedStyle != 0:
	case node.Style&yaml.SingleQuotedStyle != 0 && isPrintable(node.Value):
		return "'" + strings.ReplaceAll(node.Value, "'", "''") + "'"
	case isPlain(node.Value, inFlow):
		return node.Value
	}
	return s.doubleQuoted(node.Value)
}

func (s style) jsonLiteral(node *yaml.Node) string {
	if json.Valid([]byte(node.Value)) {
		return node.Value
	}
	var value any // YAML has more spellings, such as True and 0x1F.
	if node.Decode(&value) == nil {
		if text, err := json.Marshal(value); err == nil {
			return string(text)
		}
	}
	return s.doubleQuoted(node.Value)
}

// flow writes a node on one line.
func (s style) flow(node *yaml.Node) string { return string(s.appendFlow(nil, node)) }

func (s style) appendFlow(out []byte, node *yaml.Node) []byte {
	separator := ""
	switch node.Kind {
	case yaml.MappingNode:
		out = append(out, '{')
		for key, value := range stream.Entries(node) {
			out = s.appendFlow(append(out, separator+s.key(key, true)+" "...), value)
			separator = ", "
		}
		return append(out, '}')
	case yaml.SequenceNode:
		out = append(out, '[')
		for _, item := range node.Content {
			out = s.appendFlow(append(out, separator...), item)
			separator = ", "
		}
		return append(out, ']')
	default:
		return append(out, s.scalar(node, true)...)
	}
}

func (s style) key(key *yaml.Node, inFlow bool) string {
	if s.json {
		return s.doubleQuoted(key.Value) + ":"
	}
	return s.scalar(key, inFlow) + ":"
}

// entry writes a key and its value in a block mapping at this indent, without
// the first line's indent or the last one's break.
func (s style) entry(key, value *yaml.Node, indent int) string {
	return s.key(key, false) + s.afterColon(value, indent)
}

func (s style) afterColon(value *yaml.Node, indent int) string {
	switch {
	case len(value.Content) == 0:
		return " " + s.block(value, indent+2)
	case value.Kind == yaml.SequenceNode && !s.indentItems:
		return s.lineAt(indent) + s.block(value, indent)
	default:
		return s.lineAt(indent+2) + s.block(value, indent+2)
	}
}

func (s style) item(value *yaml.Node, indent int) string { return "- " + s.block(value, indent+2) }

func (s style) lineAt(indent int) string { return s.newline + strings.Repeat(" ", indent) }

// block writes a node in block style at an indentation.
func (s style) block(node *yaml.Node, indent int) string {
	var parts []string
	switch {
	case node.Kind == yaml.ScalarNode:
		if !fitsLiteral(node.Value) {
			return s.scalar(node, false)
		}
		return s.literal(node.Value, indent)
	case len(node.Content) == 0:
		return s.flow(node)
	case node.Kind == yaml.MappingNode:
		for key, value := range stream.Entries(node) {
			parts = append(parts, s.entry(key, value, indent))
		}
	default:
		for _, item := range node.Content {
			parts = append(parts, s.item(item, indent))
		}
	}
	return strings.Join(parts, s.lineAt(indent))
}

// literal writes text as a | block. An empty line gets no indentation.
func (s style) literal(text string, indent int) string {
	lines := strings.Split(strings.TrimSuffix(text, "\n"), "\n")
	for i, line := range lines {
		if line != "" {
			lines[i] = strings.Repeat(" ", indent) + line
		}
	}
	return "|" + s.newline + strings.Join(lines, s.newline)
}

// fitsLiteral reports whether text can follow a bare |: whole lines, the first
// not indented and the last not empty.
func fitsLiteral(text string) bool {
	return strings.HasSuffix(text, "\n") && text[0] > ' ' && !strings.HasSuffix(text, "\n\n") &&
		isPrintable(strings.ReplaceAll(text, "\n", ""))
}

// JSON returns a tree as JSON on one line.
func JSON(node *yaml.Node) []byte { return style{json: true}.appendFlow(nil, node) }

// YAML returns a tree as a block document.
func YAML(node *yaml.Node) []byte {
	return []byte(style{newline: "\n"}.block(node, 0) + "\n")
}

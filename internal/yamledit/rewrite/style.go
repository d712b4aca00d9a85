package rewrite

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"

	"gopkg.in/yaml.v3"

	"github.com/capiflags/capiflags/internal/yamledit/stream"
)

// style writes new nodes so that they suit the text around them.
type style struct {
	json    bool
	newline string
	// indentItems says that a sequence is indented below its key.
	indentItems bool
}

// isPlain reports whether every YAML reader takes bare text for this very string.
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
	if b, err := strconv.ParseBool(node.Value); err == nil && node.Tag == "!!bool" {
		return strconv.FormatBool(b)
	}
	if n, err := strconv.ParseInt(node.Value, 0, 64); err == nil {
		return strconv.FormatInt(n, 10)
	}
	return s.doubleQuoted(node.Value)
}

// flow writes a node on one line.
func (s style) flow(node *yaml.Node) string {
	var parts []string
	switch node.Kind {
	case yaml.MappingNode:
		for key, value := range stream.Entries(node) {
			parts = append(parts, s.key(key, true)+" "+s.flow(value))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case yaml.SequenceNode:
		for _, item := range node.Content {
			parts = append(parts, s.flow(item))
		}
		return "[" + strings.Join(parts, ", ") + "]"
	default:
		return s.scalar(node, true)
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

// block writes a node whose lines stand at this indent.
func (s style) block(node *yaml.Node, indent int) string {
	var parts []string
	switch {
	case node.Kind == yaml.ScalarNode:
		if !fitsLiteral(node.Value) {
			return s.scalar(node, false)
		}
		parts = strings.Split("|\n"+strings.TrimSuffix(node.Value, "\n"), "\n")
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

// fitsLiteral reports whether text can follow a bare |: whole lines, none of
// them empty, and the first not indented.
func fitsLiteral(text string) bool {
	return strings.HasSuffix(text, "\n") && text[0] > ' ' && !strings.Contains(text, "\n\n") && isPrintable(strings.ReplaceAll(text, "\n", ""))
}

// JSON returns a tree as JSON on one line.
func JSON(node *yaml.Node) []byte { return []byte(style{json: true}.flow(node)) }

// YAML returns a tree as a block document.
func YAML(node *yaml.Node) []byte {
	return []byte(style{newline: "\n"}.block(node, 0) + "\n")
}

package yamledit

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf16"

	"gopkg.in/yaml.v3"
)

// style writes new nodes so that they suit the text around them.
type style struct {
	json    bool
	newline string
	// indentItems says that a sequence is indented below its key.
	indentItems bool
}

// yaml11Bools are booleans to kubectl, which reads YAML 1.1, and strings to YAML 1.2.
var yaml11Bools = map[string]bool{"y": true, "yes": true, "on": true, "n": false, "no": false, "off": false}

// isPlain reports whether every YAML reader takes bare text for this very string.
func isPlain(text string, inFlow bool) bool {
	name := strings.TrimPrefix(strings.TrimPrefix(text, "-"), "-")
	if name == "" || !isWord(name[:1]) || strings.HasSuffix(text, ":") {
		return false
	}
	lower := strings.ToLower(text)
	if _, isBool := yaml11Bools[lower]; isBool || slices.Contains([]string{"true", "false", "null"}, lower) {
		return false
	}
	return !strings.ContainsFunc(text, func(c rune) bool {
		return c <= ' ' || c > '~' || c == '#' || inFlow && strings.ContainsRune(",[]{}:?", c)
	})
}

// doubleQuoted escapes only in ways that YAML and JSON share.
func (s style) doubleQuoted(text string) string {
	var quoted strings.Builder
	quoted.WriteByte('"')
	for _, c := range text {
		switch high, low := utf16.EncodeRune(c); {
		case c == '"' || c == '\\':
			quoted.WriteString(`\` + string(c))
		case c == '\n':
			quoted.WriteString(`\n`)
		case unicode.IsPrint(c):
			quoted.WriteRune(c)
		case c <= 0xFFFF:
			fmt.Fprintf(&quoted, `\u%04X`, c)
		case s.json:
			fmt.Fprintf(&quoted, `\u%04X\u%04X`, high, low)
		default:
			fmt.Fprintf(&quoted, `\U%08X`, c)
		}
	}
	quoted.WriteByte('"')
	return quoted.String()
}

func isPrintable(text string) bool {
	return !strings.ContainsFunc(text, func(c rune) bool { return !unicode.IsPrint(c) })
}

func (s style) scalar(node *yaml.Node, inFlow bool) string {
	switch {
	case node.Tag == tagNull:
		return "null"
	case s.json && (node.Tag == tagBool || node.Tag == tagInt || node.Tag == tagFloat):
		return s.jsonLiteral(node)
	case !s.json && node.Tag != tagString && node.Style == 0 && node.Value != "":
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
	if b, err := strconv.ParseBool(node.Value); err == nil && node.Tag == tagBool {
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
		for key, value := range Entries(node) {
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
		body, endsLine := strings.CutSuffix(node.Value, "\n")
		if !endsLine || !isWord(body[:min(1, len(body))]) && !strings.HasPrefix(body, "-") && !strings.HasPrefix(body, "#") ||
			strings.Contains(node.Value, "\n\n") || !isPrintable(strings.ReplaceAll(body, "\n", "")) {
			return s.scalar(node, false)
		}
		parts = append([]string{"|"}, strings.Split(body, "\n")...)
	case len(node.Content) == 0:
		return s.flow(node)
	case node.Kind == yaml.MappingNode:
		for key, value := range Entries(node) {
			parts = append(parts, s.entry(key, value, indent))
		}
	default:
		for _, item := range node.Content {
			parts = append(parts, s.item(item, indent))
		}
	}
	return strings.Join(parts, s.lineAt(indent))
}

// YAML returns a tree as a block document.
func YAML(node *yaml.Node) []byte {
	return []byte(style{newline: "\n"}.block(node, 0) + "\n")
}

package stream

import (
	"bytes"
	"encoding/json"
	"iter"
	"slices"
	"strings"
)

// MaxDocuments bounds the documents of all input together.
const MaxDocuments = 1_000_000

const jsonSpace = " \t\r\n"

// Split yields a file's documents unparsed. Together their texts are the file.
// isJSON says that they are JSON values with no markers between them.
func Split(file string, text []byte) (documents iter.Seq[*Document], isJSON bool) {
	values := splitJSON(text)
	if values == nil {
		return splitYAML(file, text), false
	}
	return func(yield func(*Document) bool) {
		start := Position{file, 1, 1}
		for _, value := range values {
			if !yield(&Document{Text: value, Start: start, IsJSON: true}) {
				return
			}
			start.Line, start.Column = advance(value, start.Line, start.Column)
		}
	}, true
}

// splitYAML starts each document at its own "---", or at the directives before that.
func splitYAML(file string, text []byte) iter.Seq[*Document] {
	return func(yield func(*Document) bool) {
		start, position, number := 0, Position{file, 1, 1}, 0
		cut := func(end int) bool {
			d := &Document{Text: text[start:end], Start: position}
			start, position.Line = end, number
			return len(d.Text) == 0 || yield(d)
		}
		// Directives can only come at the start, or after "...".
		inPrologue, hasDirectives, ended := true, false, false
		for offset, line := range Lines(text) {
			number++
			opens := hasMarker(line, "---")
			if (ended || opens && !hasDirectives) && !cut(offset) {
				return
			}
			switch ended = hasMarker(line, "..."); {
			case opens || ended:
				inPrologue, hasDirectives = ended, false
			case inPrologue && !IsBlankOrComment(line):
				inPrologue, hasDirectives = line[0] == '%', line[0] == '%'
			}
		}
		cut(len(text))
	}
}

// splitJSON returns the values of a stream of JSON objects or arrays, each with
// the space after it. It returns nil for any other text.
func splitJSON(text []byte) [][]byte {
	var values [][]byte
	for rest := text; len(rest) > 0 && len(values) <= MaxDocuments; {
		if value := bytes.TrimLeft(rest, jsonSpace); len(value) == 0 || value[0] != '{' && value[0] != '[' {
			return nil
		}
		end := closingBracket(rest)
		if !json.Valid(rest[:end]) {
			return nil
		}
		end = len(rest) - len(bytes.TrimLeft(rest[end:], jsonSpace))
		values, rest = append(values, rest[:end]), rest[end:]
	}
	return values
}

// closingBracket returns the offset after the bracket that closes text's first.
func closingBracket(text []byte) int {
	depth := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			i = QuotedEnd(text, i) - 1
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth == 0 {
				return i + 1
			}
		}
	}
	return len(text)
}

// QuotedEnd returns the offset after the quoted scalar that starts at text[i].
func QuotedEnd(text []byte, i int) int {
	quote := text[i]
	for i++; i < len(text); i++ {
		switch c := text[i]; {
		case c == '\\' && quote == '"', c == '\'' && quote == '\'' && i+1 < len(text) && text[i+1] == '\'':
			i++
		case c == quote:
			return i + 1
		}
	}
	return len(text)
}

// PeekKind finds a document's kind without parsing it. It reports false unless
// apiVersion and kind each start exactly one line, and are plain words.
func (d *Document) PeekKind() (apiVersion, kind string, ok bool) {
	var values [2]string
	var counts [2]int
	for _, line := range Lines(d.Text) {
		if len(line) == 0 || line[0] == ' ' {
			continue
		}
		if strings.IndexByte(`"'?{[<&*!`, line[0]) >= 0 || hasMarker(line, "---") && !IsBlankOrComment(line[3:]) {
			return "", "", false
		}
		key, value, _ := bytes.Cut(line, []byte(":"))
		if i := slices.Index([]string{"apiVersion", "kind"}, string(bytes.TrimRight(key, " \t"))); i >= 0 {
			value, _, _ = bytes.Cut(value, []byte(" #"))
			values[i] = string(bytes.Trim(value, " \t"))
			counts[i]++
		}
	}
	return values[0], values[1], !d.IsJSON && counts == [2]int{1, 1} && IsWord(values[0]) && IsWord(values[1])
}

// IsWord reports whether text starts with a letter and has no punctuation that YAML reads.
func IsWord(text string) bool {
	for i, c := range []byte(text) {
		letter := 'a' <= c|0x20 && c|0x20 <= 'z'
		if !letter && (i == 0 || strings.IndexByte("0123456789./-_", c) < 0) {
			return false
		}
	}
	return text != ""
}

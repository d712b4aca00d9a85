package yamledit

import (
	"bytes"
	"encoding/json"
	"iter"
	"slices"
	"unicode/utf8"
)

// breakAt returns the length of the line break at text[i], or 0. The YAML
// parser also breaks lines at U+0085, U+2028 and U+2029.
func breakAt(text []byte, i int) int {
	if i >= len(text) {
		return 0
	}
	switch rest := text[i:]; rest[0] {
	case '\n':
		return 1
	case '\r':
		if len(rest) > 1 && rest[1] == '\n' {
			return 2
		}
		return 1
	case 0xC2:
		if len(rest) > 1 && rest[1] == 0x85 {
			return 2
		}
	case 0xE2:
		if len(rest) > 2 && rest[1] == 0x80 && (rest[2] == 0xA8 || rest[2] == 0xA9) {
			return 3
		}
	}
	return 0
}

var mayBreak = [256]bool{'\n': true, '\r': true, 0xC2: true, 0xE2: true}

// lineEnd returns where the line that holds text[i] ends, and where the next starts.
func lineEnd(text []byte, i int) (end, next int) {
	for ; i < len(text); i++ {
		if mayBreak[text[i]] {
			if size := breakAt(text, i); size > 0 {
				return i, i + size
			}
		}
	}
	return len(text), len(text)
}

// lines yields each line's offset and content.
func lines(text []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		for start := 0; start < len(text); {
			end, next := lineEnd(text, start)
			if !yield(start, text[start:end]) {
				return
			}
			start = next
		}
	}
}

// advance returns the line and column at which text ends.
func advance(text []byte, line, column int) (endLine, endColumn int) {
	for start := 0; ; {
		end, next := lineEnd(text, start)
		if end == next {
			return line, column + utf8.RuneCount(text[start:])
		}
		line, column, start = line+1, 1, next
	}
}

// isMarker reports whether a line is "---" or "...". At the start of a line
// either ends a document, even in the midst of a scalar.
func isMarker(line []byte, marker string) bool {
	return len(line) >= 3 && string(line[:3]) == marker && (len(line) == 3 || line[3] == ' ' || line[3] == '\t')
}

func isBlankOrComment(line []byte) bool {
	line = bytes.TrimLeft(line, " \t")
	return len(line) == 0 || line[0] == '#'
}

// splitYAML yields the documents of a stream, which together are the stream.
// Each starts with its own "---", or with the directives before it.
func splitYAML(text []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		start := 0
		// Directives can only come at the start, or after "...".
		prologue, directives := true, false
		for offset, line := range lines(text) {
			cut := -1
			switch {
			case isMarker(line, "---"):
				if !directives {
					cut = offset
				}
				prologue, directives = false, false
			case isMarker(line, "..."):
				_, cut = lineEnd(text, offset)
				prologue, directives = true, false
			case !prologue:
			case len(line) > 0 && line[0] == '%':
				directives = true
			case !isBlankOrComment(line):
				prologue, directives = false, false
			}
			if cut > start {
				if !yield(text[start:cut]) {
					return
				}
				start = cut
			}
		}
		if start < len(text) {
			yield(text[start:])
		}
	}
}

// splitJSON yields the values of a stream of JSON objects or arrays, each with
// the space after it. It returns nil for any other text.
func splitJSON(text []byte) iter.Seq[[]byte] {
	const space = " \t\r\n"
	var values [][]byte
	for rest := text; len(rest) > 0 && len(values) <= maxDocuments; {
		if value := bytes.TrimLeft(rest, space); len(value) == 0 || value[0] != '{' && value[0] != '[' {
			return nil
		}
		end := jsonValueEnd(rest)
		if !json.Valid(rest[:end]) {
			return nil
		}
		end = len(rest) - len(bytes.TrimLeft(rest[end:], space))
		values, rest = append(values, rest[:end]), rest[end:]
	}
	if values == nil {
		return nil
	}
	return slices.Values(values)
}

// jsonValueEnd returns where the first bracket of text is closed.
func jsonValueEnd(text []byte) int {
	depth := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			i = quotedEnd(text, i) - 1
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

// quotedEnd returns the offset after the quoted scalar that starts at text[i].
func quotedEnd(text []byte, i int) int {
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

// peek finds a document's kind without parsing it. It reports false unless
// apiVersion and kind each start exactly one line and are plain words.
func peek(text []byte) (apiVersion, kind string, ok bool) {
	var found [2][]string
	for _, line := range lines(text) {
		if len(line) == 0 || line[0] == ' ' {
			continue
		}
		if bytes.IndexByte([]byte(`"'?{[<&*!`), line[0]) >= 0 || isMarker(line, "---") && !isBlankOrComment(line[3:]) {
			return "", "", false
		}
		key, value, _ := bytes.Cut(line, []byte(":"))
		if i := slices.Index([]string{"apiVersion", "kind"}, string(bytes.TrimRight(key, " \t"))); i >= 0 {
			value, _, _ = bytes.Cut(value, []byte(" #"))
			found[i] = append(found[i], string(bytes.Trim(value, " \t")))
		}
	}
	if len(found[0]) != 1 || len(found[1]) != 1 || !isWord(found[0][0]) || !isWord(found[1][0]) {
		return "", "", false
	}
	return found[0][0], found[1][0], true
}

// isWord reports whether text starts with a letter and holds nothing that YAML reads.
func isWord(text string) bool {
	for i, c := range []byte(text) {
		letter := 'a' <= c|0x20 && c|0x20 <= 'z'
		if !letter && (i == 0 || (c < '0' || c > '9') && c != '.' && c != '/' && c != '-' && c != '_') {
			return false
		}
	}
	return text != ""
}

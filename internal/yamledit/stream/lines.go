package stream

import (
	"bytes"
	"iter"
	"slices"
	"unicode/utf8"
)

// lineBreaks are the characters that end a line for yaml.v3, whose line numbers this package must match.
var lineBreaks = [][]byte{{'\n'}, {'\r', '\n'}, {'\r'}, []byte("\u0085"), []byte("\u2028"), []byte("\u2029")}

// startsLineBreak holds the first bytes of lineBreaks. bytes.IndexAny is slow for characters outside ASCII.
var startsLineBreak = [256]bool{'\n': true, '\r': true, 0xC2: true, 0xE2: true}

// LineEnd returns where the line that holds text[i] ends, and where the next starts.
func LineEnd(text []byte, i int) (end, next int) {
	for ; i < len(text); i++ {
		if !startsLineBreak[text[i]] {
			continue
		}
		for _, lineBreak := range lineBreaks {
			if bytes.HasPrefix(text[i:], lineBreak) {
				return i, i + len(lineBreak)
			}
		}
	}
	return len(text), len(text)
}

// Lines yields each line's offset, and its content without the line break.
func Lines(text []byte) iter.Seq2[int, []byte] {
	return func(yield func(int, []byte) bool) {
		for start := 0; start < len(text); {
			end, next := LineEnd(text, start)
			if !yield(start, text[start:end]) {
				return
			}
			start = next
		}
	}
}

// advance returns the line and column at which text ends, given where it starts.
func advance(text []byte, line, column int) (endLine, endColumn int) {
	for start := 0; ; {
		end, next := LineEnd(text, start)
		if end == next {
			return line, column + utf8.RuneCount(text[start:])
		}
		line, column, start = line+1, 1, next
	}
}

// hasMarker reports whether text starts with the marker "---" or "...". At the start of a line, both markers end
// a document, even inside a scalar.
func hasMarker(text []byte, marker string) bool {
	if len(text) < 3 || string(text[:3]) != marker {
		return false
	}
	end, _ := LineEnd(text[:min(len(text), 6)], 3)
	return end == 3 || text[3] == ' ' || text[3] == '\t'
}

// IsBlankOrComment reports whether a line holds no data.
func IsBlankOrComment(line []byte) bool {
	line = bytes.TrimLeft(line, " \t")
	return len(line) == 0 || line[0] == '#'
}

// EndsLine reports whether text ends in a line break.
func EndsLine(text []byte) bool {
	return slices.ContainsFunc(lineBreaks, func(lineBreak []byte) bool { return bytes.HasSuffix(text, lineBreak) })
}

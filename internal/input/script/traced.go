package script

import (
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/capiflags/capiflags/internal/yamledit"
)

// traced is text that remembers the offset in its file of each byte. A version keeps its position this way through
// make, a workflow's expressions and the shell.
type traced struct {
	text    string
	offsets []int
}

const (
	// unknownMark stands for text that only running the script would give. The name of its source follows.
	unknownMark = "\x1a"
	// fieldMark separates the arguments that one word expands to, and the items of an array.
	fieldMark = "\x1f"
	// maxValue bounds a value that doubles itself. A longer value is unknown.
	maxValue = 1 << 20
)

// untraced returns text that is not in the file.
func untraced(text string) traced { return traced{text, make([]int, len(text))} }

// foreign returns the text of another file, which has no offsets in this one. Each byte has the negative of that
// file's number instead.
func foreign(data []byte, number int) traced {
	text := lineBreaks.Replace(string(data))
	return traced{text, slices.Repeat([]int{-number}, len(text))}
}

func (t traced) isForeign() bool {
	return slices.ContainsFunc(t.offsets, func(offset int) bool { return offset < 0 })
}

// file returns the number of the other file in which some text starts, or 0 for this file.
func (t traced) file() int {
	if t.text == "" {
		return 0
	}
	return max(0, -t.offsets[0])
}

var nonWord = regexp.MustCompile(`\W`)

// unknown returns a value that cannot be resolved. It keeps the name, so that $CLUSTERCTL is still recognized.
func unknown(name string) traced { return untraced(unknownMark + nonWord.ReplaceAllString(name, "_")) }

// undecided returns an unknown value that the repository sets. Unlike a value from the caller, it has no default.
func undecided(name string) traced { return untraced(unknownMark + unknown(name).text) }

func (t traced) isKnown() bool { return !strings.Contains(t.text, unknownMark) }

func (t traced) slice(from, to int) traced { return traced{t.text[from:to], t.offsets[from:to]} }

func (t traced) from(start int) traced { return t.slice(start, len(t.text)) }

// group returns a submatch, or nothing if it took no part in the match.
func (t traced) group(match []int, n int) traced {
	return t.slice(max(0, match[2*n]), max(0, match[2*n+1]))
}

func (t traced) trim() traced {
	t = t.slice(0, len(strings.TrimRightFunc(t.text, unicode.IsSpace)))
	return t.from(len(t.text) - len(strings.TrimLeftFunc(t.text, unicode.IsSpace)))
}

func (t traced) cut(separator string) (before, after traced, found bool) {
	if i := strings.Index(t.text, separator); i >= 0 {
		return t.slice(0, i), t.from(i + len(separator)), true
	}
	return t, traced{}, false
}

func (t traced) split(separator string) (parts []traced) {
	for found := true; found; {
		var part traced
		part, t, found = t.cut(separator)
		parts = append(parts, part)
	}
	return parts
}

func join(separator string, parts ...traced) traced {
	var text strings.Builder
	var offsets []int
	for i, part := range parts {
		if i > 0 {
			text.WriteString(separator)
			offsets = append(offsets, untraced(separator).offsets...)
		}
		text.WriteString(part.text)
		if offsets = append(offsets, part.offsets...); len(offsets) > maxValue {
			return unknown("")
		}
	}
	return traced{text.String(), offsets}
}

// find traces a value that a parser read from the start of t, and from which it removed quotes, escapes or indentation.
func (t traced) find(value string) traced {
	found, next := untraced(value), 0
	for i := range len(value) {
		if value[i] == ' ' || value[i] == '\n' { // YAML folds one into the other.
			continue
		}
		if skipped := strings.IndexByte(t.text[next:], value[i]); skipped >= 0 {
			found.offsets[i], next = t.offsets[next+skipped], next+skipped+1
		}
	}
	return found
}

// source is the text of a file.
type source struct {
	traced

	name string
	// lines holds the offset at which each line starts.
	lines []int
}

var lineBreaks = strings.NewReplacer("\r\n", "\n", "\r", "\n")

func newSource(name string, data []byte) source {
	s := source{traced: untraced(lineBreaks.Replace(string(data))), name: name, lines: []int{0}}
	for i := range s.offsets {
		if s.offsets[i] = i; s.text[i] == '\n' {
			s.lines = append(s.lines, i+1)
		}
	}
	return s
}

// position returns where some text starts. Columns count characters, as they do in YAML.
func (s source) position(t traced) yamledit.Position {
	offset := 0
	if len(t.offsets) > 0 {
		offset = max(0, t.offsets[0])
	}
	line, _ := slices.BinarySearch(s.lines, offset+1) // The number of lines that start at or before the offset.
	column := utf8.RuneCountInString(s.text[s.lines[line-1]:offset]) + 1
	return yamledit.Position{File: s.name, Line: line, Column: column}
}

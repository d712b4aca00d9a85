package upgrade

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/capiflags/capiflags/internal/input"
	"github.com/capiflags/capiflags/internal/yamledit"
	"github.com/capiflags/capiflags/internal/yamledit/stream"
)

// files finds the text behind the positions of a repository's values. A version may be written in any kind of file, so
// edits replace text, and a new build of the repository proves that they had the intended effect.
type files struct {
	workspace  *input.Workspace
	repository *input.Repository
	// Links may give one real path several names.
	byName, byPath map[string]*file
}

type file struct {
	name, path string
	data       []byte
	// lines keep their line breaks.
	lines []string
	lock  input.Lock
}

// spot is some text within a line. The line counts from 0, and the offsets are in bytes.
type spot struct {
	file             *file
	line, start, end int
}

func (s spot) before() string { return s.file.lines[s.line][:s.start] }
func (s spot) text() string   { return s.file.lines[s.line][s.start:s.end] }
func (s spot) after() string  { return s.file.lines[s.line][s.end:] }

func (s spot) position() yamledit.Position {
	return yamledit.Position{File: s.file.name, Line: s.line + 1, Column: utf8.RuneCountInString(s.before()) + 1}
}

func newFiles(workspace *input.Workspace, repository *input.Repository) *files {
	return &files{workspace, repository, map[string]*file{}, map[string]*file{}}
}

// wholeLine matches a line with its break, which may be a carriage return alone.
var wholeLine = regexp.MustCompile(`[^\r\n]*(?:\r\n?|\n)|[^\r\n]+`)

// open returns a file, which has no lines if it cannot be read.
func (fs *files) open(name string) *file {
	if f := fs.byName[name]; f != nil {
		return f
	}
	path, data, lock := fs.workspace.Content(name)
	if fs.byPath[path] == nil {
		text, _ := stream.Decode(name, data) // The loader has reported a file that is not text.
		fs.byPath[path] = &file{name, path, data, wholeLine.FindAllString(string(text), -1), lock}
	}
	fs.byName[name] = fs.byPath[path]
	return fs.byPath[path]
}

var comment = regexp.MustCompile(`(?:^|\s)#.*`)

// inLine returns the spots of a token in a line, outside any comment.
func (f *file) inLine(line int, token *regexp.Regexp) (spots []spot) {
	for _, match := range findTokens(comment.ReplaceAllString(f.lines[line], ""), token) {
		spots = append(spots, spot{f, line, match[0], match[1]})
	}
	return spots
}

func indentation(line string) int { return len(line) - len(strings.TrimLeft(line, " ")) }

// keyDepth is the indentation of a line, with the dashes of any lists that start there.
func keyDepth(line string) int { return len(line) - len(strings.TrimLeft(line, " -")) }

// around returns the lines of the same YAML document that belong with a line: the keys of its mapping, and the other
// lines that are close to it. In each group the nearest line comes first.
func (f *file) around(center int) (keys, others []int) {
	const reach = 8
	if center >= len(f.lines) || isSeparator(f.lines[center]) {
		return nil, nil
	}
	above, below := f.contentFrom(center, -1), f.contentFrom(center+1, 1)
	depth := keyDepth(f.lines[center])
	isOutdented := func(line int) bool { return indentation(f.lines[line]) < depth }
	// An outdented line above the center may be the dash with the mapping's first key. One below is past the mapping.
	start, end := 0, len(f.lines)
	if i := slices.IndexFunc(above, isOutdented); i >= 0 {
		start = above[i]
	}
	if i := slices.IndexFunc(below, isOutdented); i >= 0 {
		end = below[i]
	}
	distance := func(line int) int { return max(line-center, center-line) }
	lines := slices.Concat(below, above)
	slices.SortStableFunc(lines, func(a, b int) int { return distance(a) - distance(b) })
	for _, line := range lines {
		if start <= line && line < end && keyDepth(f.lines[line]) == depth {
			keys = append(keys, line)
		} else if distance(line) <= reach {
			others = append(others, line)
		}
	}
	return keys, others
}

func isSeparator(line string) bool { return strings.HasPrefix(line, "---") }

// contentFrom returns the lines from a line to one end of its YAML document, without blank lines and comments.
func (f *file) contentFrom(first, direction int) (lines []int) {
	for line := first; line >= 0 && line < len(f.lines) && !isSeparator(f.lines[line]); line += direction {
		if strings.TrimSpace(comment.ReplaceAllString(f.lines[line], "")) != "" {
			lines = append(lines, line)
		}
	}
	return lines
}

package stream

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

var errorLine = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)

// pasteHint is something that often breaks a file, and what to do about it.
type pasteHint struct {
	text []byte
	fix  string
}

var pasteHints = []pasteHint{
	{[]byte("\u00a0"), "replace the no-break space with a plain one"},
	{[]byte("```"), "remove the Markdown fence"},
	{[]byte("{{"), "if this is a template, render it first"},
	{[]byte("// "), "JSON has no comments, and those of YAML start with #"},
}

// syntaxError adds a column and a fix to one of the library's errors, which name only a line.
func (d *Document) syntaxError(err error) error {
	line, cause := 1, err.Error()
	if match := errorLine.FindStringSubmatch(cause); match != nil {
		cause = cause[len(match[0]):]
		if n, err := strconv.Atoi(match[1]); err == nil {
			line = n
		}
	}
	column, number, fix := 1, 0, "check the indentation, quotes and brackets from here on"
	anchor, isAlias := strings.CutPrefix(strings.TrimSuffix(cause, "' referenced"), "unknown anchor '")
	for _, text := range Lines(d.Text) {
		number++
		indent := len(text) - len(bytes.TrimLeft(text, " \t"))
		if at := bytes.Index(text, []byte("*"+anchor)); isAlias && at >= 0 {
			line, column, fix = number, at+1, "define the anchor earlier in the same document"
			break
		}
		if hint := slices.IndexFunc(pasteHints, func(h pasteHint) bool { return bytes.Contains(text, h.text) }); hint >= 0 && number <= line+1 && number >= line-1 {
			before, _, _ := bytes.Cut(text, pasteHints[hint].text)
			line, column, fix = number, utf8.RuneCount(before)+1, pasteHints[hint].fix
			break
		}
		if number == line {
			column = indent + 1
		}
		if tab := bytes.IndexByte(text[:indent], '\t'); tab >= 0 && (number == line || number == line+1) {
			line, column, fix = number, tab+1, "indent with spaces, not tabs"
			break
		}
	}
	return d.ErrorAt(line, column, fmt.Sprintf("not valid YAML or JSON (%s); %s", strconv.Quote(cause), fix))
}

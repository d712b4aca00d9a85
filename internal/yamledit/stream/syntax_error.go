package stream

import (
	"bytes"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"
)

var (
	errorLine = regexp.MustCompile(`(?s)^(?:yaml: )?(?:line (\d+): )?(.*)`)
	// falseSpace matches up to a character that looks like a space in an editor, but is not one to YAML.
	falseSpace = regexp.MustCompile(`^ *\t|^[^\x{A0}]*\x{A0}`)
)

// syntaxError adds a column and a fix to an error of yaml.v3, which gives only an approximate line.
func (d *Document) syntaxError(err error) error {
	match := errorLine.FindStringSubmatch(err.Error())
	line, _ := strconv.Atoi(match[1])
	line, cause := max(1, line), match[2]
	anchor, isAlias := strings.CutPrefix(strings.TrimSuffix(cause, "' referenced"), "unknown anchor '")
	if isAlias {
		// This is the only error in which yaml.v3 quotes its input. The name may be a password that starts with *.
		cause = "unknown anchor"
	}
	column, number := 1, 0
	fix := "check the indentation, quotes and brackets, and look for template syntax, Markdown or a // comment"
	for _, text := range Lines(d.Text) {
		number++
		if at := bytes.Index(text, []byte("*"+anchor)); isAlias && at >= 0 {
			line, column, fix = number, at+1, "put a value that starts with * in quotes, or define the anchor earlier"
			break
		}
		if isAlias || number < line-1 || number > line+1 {
			continue
		}
		if match := falseSpace.Find(text); match != nil {
			line, column, fix = number, utf8.RuneCount(match), "replace the tab or no-break space with plain spaces"
			break
		}
		if number == line {
			column = len(text) - len(bytes.TrimLeft(text, " ")) + 1
		}
	}
	return d.ErrorAt(line, column, fmt.Sprintf("not valid YAML or JSON (%q); %s", cause, fix))
}

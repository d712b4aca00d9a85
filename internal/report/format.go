// Package report presents results. Text and Markdown are returned as strings, from a file for each subcommand.
// data.go, sarif.go and junit.go write the formats for machines. Every format escapes text from the input.
//
// To add a format, write it in a new file here, and offer it as internal/cli/output.go describes.
package report

import (
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/fatih/color"

	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/translate"
)

// Palette colors text if it is enabled.
type Palette struct{ Enabled bool }

type style []color.Attribute

var (
	bold       = style{color.Bold}
	dim        = style{color.Faint}
	yellow     = style{color.FgYellow}
	cyan       = style{color.FgCyan}
	boldRed    = style{color.Bold, color.FgRed}
	boldGreen  = style{color.Bold, color.FgGreen}
	boldYellow = style{color.Bold, color.FgYellow}
)

func (p Palette) paint(attributes style, s string) string {
	if !p.Enabled {
		return s
	}
	c := color.New(attributes...)
	c.EnableColor() // The library's default depends on standard output, but findings often go to standard error.
	return c.Sprint(s)
}

// Severity returns a severity's name in its color.
func (p Palette) Severity(s translate.Severity) string {
	return p.paint(map[translate.Severity]style{
		translate.Error: boldRed, translate.Warning: boldYellow, translate.Note: cyan,
	}[s], string(s))
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

// Write writes text that is ready to be shown.
func Write(w io.Writer, s string) error {
	if _, err := io.WriteString(w, s); err != nil {
		return fmt.Errorf("writing the output: %w", err)
	}
	return nil
}

// Table returns rows as aligned columns, and starts each line with indent.
func Table(indent string, rows [][]string) string {
	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		_, _ = io.WriteString(table, indent+join(row, "\t", text.Escape)+"\n") // A Builder never fails.
	}
	_ = table.Flush()
	return trailingSpaces.ReplaceAllString(out.String(), "\n")
}

var trailingSpaces = regexp.MustCompile(` +\n`)

// join quotes each item, and joins the results.
func join(items []string, separator string, quote func(string) string) string {
	quoted := make([]string, len(items))
	for i, item := range items {
		quoted[i] = quote(item)
	}
	return strings.Join(quoted, separator)
}

// shortValue shortens a flag's value for a table cell, and normalizes a duration: 600s becomes 10m.
func shortValue(value string) string {
	if d, err := time.ParseDuration(value); err == nil && d != 0 {
		return text.Duration(d)
	}
	return text.Clip(value, 40)
}

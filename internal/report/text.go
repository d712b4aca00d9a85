// Package report presents results: as text for people, and as JSON, SARIF and
// JUnit for programs. Text from the input stays text in each of them.
package report

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
	"unicode"

	"github.com/capiflags/capiflags/internal/input"
	"github.com/capiflags/capiflags/providerflags"
)

// Safe escapes what a terminal would act on.
func Safe(text string) string {
	if !strings.ContainsFunc(text, func(c rune) bool { return !unicode.IsPrint(c) }) {
		return text
	}
	var safe strings.Builder
	for _, c := range text {
		if unicode.IsPrint(c) {
			safe.WriteRune(c)
		} else {
			safe.WriteString(strings.Trim(strconv.QuoteRune(c), "'"))
		}
	}
	return safe.String()
}

// Palette colours text. Its zero value does not.
type Palette struct{ Enabled bool }

func (p Palette) paint(code, text string) string {
	if !p.Enabled {
		return text
	}
	return "\x1b[" + code + "m" + text + "\x1b[0m"
}

// Severity returns a severity's name in its colour.
func (p Palette) Severity(s providerflags.Severity) string {
	return p.paint(map[providerflags.Severity]string{
		providerflags.Error: "1;31", providerflags.Warning: "1;33", providerflags.Note: "36",
	}[s], string(s))
}

func (p Palette) line(f input.Finding) string {
	return fmt.Sprintf("%s: %s: %s %s", p.paint("1", Safe(f.Position.String())), p.Severity(f.Severity),
		Safe(f.String()), p.paint("2", "["+string(f.Code)+"]"))
}

// Text writes one line for each finding, in the form that editors can follow.
func Text(w io.Writer, result *input.Result, palette Palette) error {
	var out strings.Builder
	for _, f := range result.Findings {
		out.WriteString(palette.line(f) + "\n")
	}
	return write(w, out.String())
}

// Summary counts what was examined and what was found.
func Summary(result *input.Result) string {
	if len(result.Examined) == 0 && len(result.Findings) == 0 {
		return "Nothing to check: the input has no provider Deployment, tuning, flag set or operator resource."
	}
	return fmt.Sprintf("%s checked: %s, %s, %s.", count(len(result.Examined), "object"),
		count(result.Count(providerflags.Error), "error"), count(result.Count(providerflags.Warning), "warning"),
		count(result.Count(providerflags.Note), "note"))
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

func write(w io.Writer, text string) error {
	if _, err := io.WriteString(w, text); err != nil {
		return fmt.Errorf("writing the report: %w", err)
	}
	return nil
}

// Table returns rows as aligned columns, each line after an indent.
func Table(indent string, rows [][]string) string {
	var out strings.Builder
	table := tabwriter.NewWriter(&out, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		cells := make([]string, len(row))
		for i, cell := range row {
			cells[i] = Safe(cell)
		}
		_, _ = io.WriteString(table, indent+strings.Join(cells, "\t")+"\n") // A Builder takes all.
	}
	_ = table.Flush()
	var trimmed strings.Builder
	for line := range strings.Lines(out.String()) {
		trimmed.WriteString(strings.TrimRight(line, " \n") + "\n")
	}
	return trimmed.String()
}

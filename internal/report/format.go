package report

import (
	"fmt"
	"io"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/providerflags"
)

// Palette colours text. Its zero value does not.
type Palette struct{ Enabled bool }

// style is the parameters of an ANSI escape sequence.
type style string

const (
	bold       style = "1"
	dim        style = "2"
	yellow     style = "33"
	cyan       style = "36"
	boldRed    style = "1;31"
	boldGreen  style = "1;32"
	boldYellow style = "1;33"
)

func (p Palette) paint(code style, s string) string {
	if !p.Enabled {
		return s
	}
	return "\x1b[" + string(code) + "m" + s + "\x1b[0m"
}

// Severity returns a severity's name in its colour.
func (p Palette) Severity(s providerflags.Severity) string {
	return p.paint(map[providerflags.Severity]style{
		providerflags.Error: boldRed, providerflags.Warning: boldYellow, providerflags.Note: cyan,
	}[s], string(s))
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}

func write(w io.Writer, s string) error {
	if _, err := io.WriteString(w, s); err != nil {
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
			cells[i] = text.Escape(cell)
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

// shortValue fits a flag's value into a table's cell, and spells a duration one way: 600s is 10m.
func shortValue(value string) string {
	if d, err := time.ParseDuration(value); err == nil && d != 0 {
		return text.Duration(d)
	}
	return text.Clip(value, 40)
}

package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/capiflags/capiflags/internal/input"
	"github.com/capiflags/capiflags/internal/report"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/translate"
)

// These are the values of --output. To add a format:
//  1. Write it in a new file of internal/report.
//  2. Name it here.
//  3. In the subcommand's file, pass the name to addFormat, and call the new function when it is chosen.
const (
	formatText     = "text"
	formatJSON     = "json"
	formatYAML     = "yaml"
	formatMarkdown = "markdown"
	formatSARIF    = "sarif"
	formatJUnit    = "junit"
)

// format is the --output flag.
type format struct {
	name    string
	choices []string
}

// addFormat adds --output to a command. The first choice is the default.
func addFormat(cmd *cobra.Command, choices ...string) *format {
	f := &format{name: choices[0], choices: choices}
	cmd.Flags().VarP(f, "output", "o", "output format: "+strings.Join(choices, ", "))
	complete := cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("output", complete))
	return f
}

func (f *format) String() string { return f.name }
func (f *format) Type() string   { return "format" }

func (f *format) Set(name string) error {
	if !slices.Contains(f.choices, name) {
		return errors.New(text.Choice(name, f.choices))
	}
	f.name = name
	return nil
}

// print writes a result to standard output: its value as JSON or YAML, or else its text.
func (f *format) print(cmd *cobra.Command, value any, text string) error {
	switch f.name {
	case formatJSON:
		return report.WriteJSON(cmd.OutOrStdout(), value)
	case formatYAML:
		return report.WriteYAML(cmd.OutOrStdout(), value)
	}
	return report.Write(cmd.OutOrStdout(), text)
}

// warn writes a line to standard error for each message.
func warn(cmd *cobra.Command, prefix string, messages ...string) {
	warning := paletteFor(cmd.ErrOrStderr()).Severity(translate.Warning)
	for _, message := range messages {
		cmd.PrintErrf("%s%s: %s\n", text.Escape(prefix), warning, text.Escape(message))
	}
}

// conclude writes the findings to standard error, and returns errRejected if any of them is an error.
func conclude(cmd *cobra.Command, result *input.Result) error {
	cmd.PrintErr(report.Text(result, paletteFor(cmd.ErrOrStderr())))
	return rejectIf(result.Count(translate.Error) > 0)
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// canRedraw reports whether w is a terminal that understands escape sequences.
func canRedraw(w io.Writer) bool { return isTerminal(w) && os.Getenv("TERM") != "dumb" }

// paletteFor enables colors on a terminal, unless NO_COLOR is set.
func paletteFor(w io.Writer) report.Palette {
	return report.Palette{Enabled: canRedraw(w) && os.Getenv("NO_COLOR") == ""}
}

// progressDelay keeps short runs from showing progress.
const progressDelay = 2 * time.Second

// showProgress shows the most recently reported line, from the end of the delay until stop is called.
func showProgress(terminal io.Writer, delay time.Duration) (report func(string), stop func()) {
	var latest atomic.Pointer[string]
	latest.Store(new(""))
	return func(line string) { latest.Store(&line) }, redraw(terminal, delay, func() string { return *latest.Load() })
}

// showCountdown draws a bar on a terminal until stop is called. On any other stream it writes a single line.
func showCountdown(w io.Writer, interval time.Duration) (stop func()) {
	if !canRedraw(w) {
		_, _ = fmt.Fprintf(w, "Sampling for %s.\n", text.Duration(interval))
		return func() {}
	}
	start := time.Now()
	return redraw(w, 0, func() string { return report.Progress(time.Since(start), interval) })
}

// redraw keeps one line of a terminal up to date after a delay, and clears the line when stop is called.
func redraw(terminal io.Writer, delay time.Duration, line func() string) (stop func()) {
	const clearLine = "\r\x1b[K"
	done, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for wait, cleanup := delay, ""; ; wait, cleanup = time.Second/10, clearLine {
			select {
			case <-done:
				_, _ = fmt.Fprint(terminal, cleanup) // A failure to show progress must not fail the command.
				return
			case <-time.After(wait):
				_, _ = fmt.Fprint(terminal, clearLine, text.Clip(line(), 72))
			}
		}
	}()
	return func() { close(done); <-stopped }
}

// Package cli is the capiflags command. Each subcommand gathers
// input, calls the packages that decide, and presents the result.
package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/capiflags/capiflags/internal/report"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/version"
	"github.com/capiflags/capiflags/providerflags"
)

// The exit codes.
const (
	exitFine     = 0
	exitRejected = 1
	exitFailed   = 2
)

// errRejected ends a command that has already said why.
var errRejected = errors.New("the configuration is rejected")

// Main runs the command with the process's arguments and streams, and returns
// its exit code.
func Main() int {
	root := newRoot()
	if strings.HasPrefix(filepath.Base(os.Args[0]), "kubectl-") {
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl capiflags"}
	}
	switch err := root.ExecuteContext(context.Background()); {
	case err == nil:
		return exitFine
	case errors.Is(err, errRejected):
		return exitRejected
	default:
		for line := range strings.Lines(strings.TrimSpace("capiflags: " + err.Error())) {
			fmt.Fprintln(os.Stderr, text.Escape(strings.ReplaceAll(strings.TrimSuffix(line, "\n"), "\t", "  ")))
		}
		return exitFailed
	}
}

func newRoot() *cobra.Command {
	root := &cobra.Command{
		Use:   "capiflags",
		Short: "Give Cluster API providers the flags that they really have",
		Long: `capiflags knows the flags of each Cluster API provider release. It turns generic
settings, such as concurrency and the sync period, into those flags, and rejects
settings that cannot work.

Exit codes: 0 fine, warnings allowed; 1 configuration rejected; 2 could not run.`,
		Version:       version.String(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
	})
	root.AddCommand(
		newRender(), newCheck(), newExplain(), newDiff(), newExpand(), newKRM(),
		newCatalog(), newLearn(), newStatus(), newAdvise(), newVersion(),
	)
	return root
}

func newVersion() *cobra.Command {
	return &cobra.Command{
		Use:   "version",
		Short: "Print the version and the catalog's revision",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return printf(cmd.OutOrStdout(), "capiflags %s, catalog revision %d\n", version.String(), providerflags.Builtin().Revision())
		},
	}
}

func printf(w io.Writer, format string, values ...any) error {
	if _, err := fmt.Fprintf(w, format, values...); err != nil {
		return fmt.Errorf("writing the output: %w", err)
	}
	return nil
}

func isTerminal(stream any) bool {
	file, ok := stream.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// paletteFor colours a terminal, unless NO_COLOR says not to.
func paletteFor(w io.Writer) report.Palette {
	return report.Palette{Enabled: canRedraw(w) && os.Getenv("NO_COLOR") == ""}
}

// The output formats.
const (
	formatText     = "text"
	formatJSON     = "json"
	formatYAML     = "yaml"
	formatMarkdown = "markdown"
	formatSARIF    = "sarif"
	formatJUnit    = "junit"
)

// format is the value of --output.
type format struct {
	name    string
	choices []string
}

// addFormat adds --output to a command. The first choice is the default.
func addFormat(cmd *cobra.Command, choices ...string) *format {
	f := &format{name: choices[0], choices: choices}
	cmd.Flags().VarP(f, "output", "o", "output format: "+strings.Join(choices, ", "))
	cobra.CheckErr(cmd.RegisterFlagCompletionFunc("output", cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)))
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

// writeData writes a value as JSON or YAML.
func writeData[T any](w io.Writer, f *format, value T) error {
	if f.name == formatYAML {
		return report.WriteYAML(w, value)
	}
	return report.WriteJSON(w, value)
}

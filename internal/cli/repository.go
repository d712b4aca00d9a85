package cli

import (
	"context"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/capiflags/capiflags/internal/input"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/yamledit"
	"github.com/capiflags/capiflags/providerflags"
)

// repositoryFlags holds the flags of the commands that read whole repositories.
type repositoryFlags struct {
	inputFlags

	exclude []string
	verbose bool
	// skipUnrelated is a flag of check alone.
	skipUnrelated bool
	// stockOperator is empty unless the flag is given.
	stockOperator providerflags.Severity
}

func (r *repositoryFlags) addFlags(cmd *cobra.Command) {
	r.inputFlags.addFlags(cmd)
	flags := cmd.Flags()
	flags.StringArrayVar(&r.exclude, "exclude", nil, "pass over the paths that fit a `GLOB`, in place of those of "+input.ConfigFile+"; may be repeated")
	flags.BoolVarP(&r.verbose, "verbose", "v", false, "list the files that were passed over")
	flags.BoolFunc("stock-operator", "reject settings that work only through translation; =false allows them (default: warn if the input installs the operator and not capiflags)",
		func(value string) error {
			on, err := strconv.ParseBool(value)
			r.stockOperator = map[bool]providerflags.Severity{true: providerflags.Error, false: providerflags.Note}[on]
			return err
		})
}

// loadRepository reads and builds some paths, which are relative to dir. Empty is the working directory.
func (r *repositoryFlags) loadRepository(cmd *cobra.Command, dir string, paths []string) (*input.Repository, error) {
	options := r.options(cmd)
	options.Dir, options.Exclude, options.Policy.StockOperator = dir, r.exclude, r.stockOperator
	options.SkipUnrelated = r.skipUnrelated
	ctx := cmd.Context()
	// An interrupt must stop helm, and remove the copies of the charts. A read of standard input
	// cannot be cancelled, so there the signal keeps ending the process.
	if !slices.Contains(paths, yamledit.StandardInput) {
		var stop func()
		ctx, stop = signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
		defer stop()
		defer context.AfterFunc(ctx, stop)() // A second interrupt ends the process at once.
	}
	if canRedraw(cmd.ErrOrStderr()) {
		var stop func()
		options.Progress, stop = showProgress(cmd.ErrOrStderr(), progressDelay)
		defer stop()
	}
	return input.Load(ctx, paths, options)
}

// skipped lists the files that were passed over, with --verbose.
func (r *repositoryFlags) skipped(result *input.Result) string {
	if !r.verbose {
		return ""
	}
	var list strings.Builder
	for _, file := range result.Skipped {
		list.WriteString(text.Escape(file.File+": passed over: "+file.Reason) + "\n")
	}
	return list.String()
}

package cli

import (
	"context"
	"io"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"time"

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
	// An interrupt must stop helm, and remove the copies of the charts. Standard input may block, so that is left alone.
	if !slices.Contains(paths, yamledit.StandardInput) {
		var stop func()
		ctx, stop = signal.NotifyContext(ctx, os.Interrupt, syscall.SIGTERM)
		defer stop()
		defer context.AfterFunc(ctx, stop)() // A second interrupt ends the process at once.
	}
	if isTerminal(cmd.ErrOrStderr()) && os.Getenv("TERM") != "dumb" {
		var stop func()
		options.Progress, stop = showProgress(cmd.ErrOrStderr(), progressDelay)
		defer stop()
	}
	return input.Load(ctx, paths, options)
}

// skipped lists the files that were passed over, with --verbose.
func (r *repositoryFlags) skipped(result *input.Result) string {
	var list strings.Builder
	for _, file := range result.Skipped {
		if r.verbose {
			list.WriteString(text.Escape(file.File+": passed over: "+file.Reason) + "\n")
		}
	}
	return list.String()
}

// progressDelay is how long a run stays silent.
const progressDelay = 2 * time.Second

// showProgress keeps one line of a terminal up to date, from a delay on and until it is stopped.
func showProgress(terminal io.Writer, delay time.Duration) (report func(string), stop func()) {
	var latest atomic.Pointer[string]
	done, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		const clearLine = "\r\x1b[K"
		shown := false
		for wait := delay; ; wait = time.Second / 10 {
			select {
			case <-done:
				if shown {
					_, _ = io.WriteString(terminal, clearLine) // Progress is not worth an error.
				}
				return
			case <-time.After(wait):
				if line := latest.Load(); line != nil {
					_, _ = io.WriteString(terminal, clearLine+text.Clip(text.Escape(*line), 72))
					shown = true
				}
			}
		}
	}()
	return func(line string) { latest.Store(&line) }, func() { close(done); <-stopped }
}

// Package cli is the capiflags command. Each subcommand gathers
// input, calls the packages that decide, and presents the result.
package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/capiflags/capiflags/internal/report"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/version"
)

// The exit codes.
const (
	exitOK         = 0
	exitRejected   = 1
	exitFailed     = 2
	exitIncomplete = 3
)

// errRejected makes a command exit with 1 after it has printed its findings.
var errRejected = errors.New("the configuration is rejected")

// errIncomplete makes a command exit with 3 after it has printed its findings.
var errIncomplete = errors.New("something that concerns a provider was not checked")

func rejectIf(rejected bool) error {
	if rejected {
		return errRejected
	}
	return nil
}

// verdict returns the error that gives a command its exit code. An error outranks what was not checked.
func verdict(rejected, incomplete bool) error {
	if incomplete && !rejected {
		return errIncomplete
	}
	return rejectIf(rejected)
}

// catchSignals returns a context that ends on an interrupt, a request to terminate or a hang-up, so that the command
// can stop its child processes and remove its temporary files. A second signal ends the process at once.
func catchSignals(ctx context.Context) (context.Context, context.CancelFunc) {
	signals := []os.Signal{os.Interrupt, syscall.SIGTERM}
	if !signal.Ignored(syscall.SIGHUP) { // It is ignored under nohup.
		signals = append(signals, syscall.SIGHUP)
	}
	ctx, stop := signal.NotifyContext(ctx, signals...)
	context.AfterFunc(ctx, stop)
	return ctx, stop
}

// cleanupTime is how long an interrupted read may take to stop Helm and remove its temporary files.
const cleanupTime = 3 * time.Second

// interruptible runs work, and fails if ctx ends first. Parsers and kustomize cannot be canceled, so work that outlasts
// ctx by cleanupTime is abandoned. After an error, the caller must not read what work writes.
func interruptible(ctx context.Context, work func() error) error {
	done := make(chan error, 1)
	go func() { done <- work() }()
	select {
	case err := <-done:
		return cmp.Or(ctx.Err(), err)
	case <-ctx.Done():
	}
	select {
	case <-done:
	case <-time.After(cleanupTime):
	}
	return ctx.Err()
}

// Main runs the command with the process's arguments and streams, and returns
// its exit code.
func Main() int {
	root := newRoot()
	if strings.HasPrefix(filepath.Base(os.Args[0]), "kubectl-") {
		root.Annotations = map[string]string{cobra.CommandDisplayNameAnnotation: "kubectl capiflags"}
	}
	switch err := root.Execute(); {
	case err == nil:
		return exitOK
	case errors.Is(err, errRejected):
		return exitRejected
	case errors.Is(err, errIncomplete):
		return exitIncomplete
	case errors.Is(err, context.Canceled):
		fmt.Fprintln(os.Stderr, "capiflags: interrupted")
		return exitFailed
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

Exit codes:
  0  The configuration is valid. There may be warnings.
  1  The configuration is rejected.
  2  The command could not run.
  3  Something that concerns a provider was not checked (check and diff).`,
		Version:       version.String(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	root.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		return fmt.Errorf("%w; see `%s --help`", err, cmd.CommandPath())
	})
	root.AddCommand(
		newRender(), newCheck(), newExplain(), newDiff(), newUpgrade(), newExpand(), newKRM(),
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
			revision := translate.Builtin().Revision()
			about := fmt.Sprintf("capiflags %s, catalog revision %d\n", version.String(), revision)
			return report.Write(cmd.OutOrStdout(), about)
		},
	}
}

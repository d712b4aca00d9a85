package cli

import (
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/learn/image"
	"github.com/capiflags/capiflags/internal/learn/local"
	"github.com/capiflags/capiflags/internal/text"
)

// runFlags holds the flags of learn --run.
type runFlags struct {
	enabled      bool
	timeout      time.Duration
	flags, gates []string
}

func (r *runFlags) addFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&r.enabled, "run", false, "ask the program itself, by running the command after --")
	cmd.Flags().DurationVar(&r.timeout, "timeout", 20*time.Second, "with --run, how long each run of the command may take")
	cmd.Flags().StringSliceVar(&r.flags, "try-flags", nil, "with --run, more `names` of flags that the usage may hide")
	cmd.Flags().StringSliceVar(&r.gates, "try-gates", nil, "with --run, more `names` of feature gates that the usage may hide")
}

func (r *runFlags) learn(cmd *cobra.Command, req image.Request, command []string) (v1alpha1.ProviderFlagSetSpec, error) {
	if len(command) == 0 || cmd.ArgsLenAtDash() > 0 {
		return v1alpha1.ProviderFlagSetSpec{}, errors.New("--run needs the whole command after --, as in --run -- ./manager")
	}
	for _, name := range r.flags {
		req.Flags = append(req.Flags, strings.TrimLeft(name, "-"))
	}
	req.Gates = r.gates
	// The command is in a process group of its own, which the terminal's signals do not reach.
	ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	spec, err := image.Learn(ctx, req, local.Runner(command, r.timeout))
	if unexpected, ok := errors.AsType[*image.OutputError](err); ok && unexpected.Output != "" {
		first, _, _ := strings.Cut(strings.TrimSpace(unexpected.Output), "\n")
		err = fmt.Errorf("%w; it printed: %s", err, text.Clip(first, 200))
	}
	if err != nil {
		return spec, fmt.Errorf("%s: %w", command[0], err)
	}
	return spec, nil
}

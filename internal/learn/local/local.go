// Package local runs the probes of package image as local processes.
package local

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/capiflags/capiflags/internal/learn/image"
)

// Runner returns a runner that appends each run's arguments to command. The timeout applies to each run.
func Runner(command []string, timeout time.Duration) image.Runner {
	return func(ctx context.Context, runs [][]string) ([]string, error) {
		outputs := make([]string, len(runs))
		for i, args := range runs {
			var err error
			if outputs[i], err = run(ctx, slices.Concat(command, args), timeout); err != nil {
				return nil, err
			}
		}
		return outputs, nil
	}
}

func run(ctx context.Context, command []string, timeout time.Duration) (string, error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	ctx, cancel := context.WithTimeoutCause(ctx, timeout, fmt.Errorf(
		"the program did not end within %s, so it hangs or ignores its arguments; "+
			"if it is only slow, raise --timeout", timeout))
	defer cancel()

	output := &cappedBuffer{stop: stop}
	cmd := exec.CommandContext(ctx, command[0], command[1:]...)
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = output, output, 2*time.Second
	// If the program ignores its arguments and starts, it must not find a cluster.
	cmd.Env = append(os.Environ(), "KUBECONFIG="+os.DevNull, "KUBERNETES_SERVICE_HOST=")
	err := runWithChildren(cmd)
	_, exited := errors.AsType[*exec.ExitError](err)
	switch {
	case ctx.Err() != nil:
		return "", context.Cause(ctx)
	case err != nil && !exited && !errors.Is(err, exec.ErrWaitDelay):
		return "", fmt.Errorf("cannot run the command: %w", err)
	}
	return string(output.data), nil
}

// cappedBuffer stops the run when it overflows.
type cappedBuffer struct {
	data []byte
	stop context.CancelCauseFunc
}

func (b *cappedBuffer) Write(p []byte) (int, error) {
	if len(b.data)+len(p) > image.MaxOutput {
		b.stop(image.ErrTooMuchOutput)
		return 0, image.ErrTooMuchOutput
	}
	b.data = append(b.data, p...)
	return len(p), nil
}

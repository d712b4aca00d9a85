package framework

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"testing"
	"time"
)

// Timeout is how long [Eventually] waits. Only a failing test waits so long, so
// it allows for a busy machine.
const Timeout = 90 * time.Second

const startTimeout = 3 * time.Minute

const skippedIfShort = "-short skips the tests that need a cluster, Helm or kustomize"

var errNoRollouts = errors.New("this test needs kube-controller-manager, which is not among the tools")

// Run is the body of a TestMain: it starts a cluster, calls setup, runs the
// tests and stops the cluster. After a failure it prints the end of each
// manager's log. It returns the exit code. With -short it runs no test.
func Run(m *testing.M, opts Options, setup func(context.Context, *Cluster) error) int {
	flag.Parse()
	if testing.Short() {
		fmt.Println(skippedIfShort)
		return 0
	}
	ctx := context.Background()
	c, err := Start(ctx, opts)
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	code := 1
	if err := setup(ctx, c); err != nil {
		fmt.Fprintln(os.Stderr, "setting up the cluster:", err)
	} else if code = m.Run(); code != 0 {
		for _, manager := range c.Managers() {
			fmt.Fprintf(os.Stderr, "The log of %s ends:\n%s\n", manager.Name, tail(manager.Logs(), 30))
		}
	}
	if err := c.Stop(); err != nil {
		fmt.Fprintln(os.Stderr, err)
		return 1
	}
	return code
}

// New starts a cluster that lasts as long as one test or benchmark.
func New(t testing.TB, opts Options) *Cluster {
	t.Helper()
	NeedTools(t)
	c, err := Start(t.Context(), opts)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := c.Stop(); err != nil {
			t.Error(err)
		}
	})
	return c
}

// NeedTools skips the test under -short, which must pass with nothing but Go installed.
func NeedTools(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip(skippedIfShort)
	}
}

// NeedRollouts skips the test unless kube-controller-manager runs. Waiting for
// [Cluster.RolledOut] or a ready tuning does so too.
func (c *Cluster) NeedRollouts(t testing.TB) {
	t.Helper()
	if !c.rollouts {
		t.Skip(errNoRollouts)
	}
}

// Eventually fails the test unless check returns nil within [Timeout].
func Eventually(t testing.TB, check func() error) {
	t.Helper()
	if err := Poll(t.Context(), Timeout, check); errors.Is(err, errNoRollouts) {
		t.Skip(err)
	} else if err != nil {
		t.Fatal(err)
	}
}

// Poll calls check until it returns nil. When the time is up it returns the last error.
func Poll(ctx context.Context, timeout time.Duration, check func() error) error {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	for pause := 5 * time.Millisecond; ; pause = min(2*pause, 100*time.Millisecond) {
		err := check()
		if err == nil || errors.Is(err, errNoRollouts) {
			return err
		}
		select {
		case <-ctx.Done():
			return fmt.Errorf("gave up waiting (%w): %w", ctx.Err(), err)
		case <-time.After(pause):
		}
	}
}

// Package integration tests the built programs against a real API server, under
// the shipped manifests and its own ServiceAccount.
//
// The tests share one manager. Those that stop it, change its flags or cut the
// webhooks are not parallel, and so run alone.
package integration

import (
	"context"
	"os"
	"slices"
	"testing"

	"github.com/capiflags/capiflags/test/framework"
)

var (
	cluster *framework.Cluster
	manager *framework.Manager
)

// The full sync stays at its ten minutes, so that it cannot cover for a missed event.
var usualFlags = []string{"--write-interval=0", "--status-update-frequency=200ms", "--retry-base-delay=50ms", "--retry-max-delay=500ms", "--learn=false", "--v=9"}

func TestMain(m *testing.M) {
	os.Exit(framework.Run(m, framework.Options{Rollouts: true}, func(ctx context.Context, c *framework.Cluster) (err error) {
		cluster = c
		if err := c.InstallWithLongTimeout(ctx); err != nil {
			return err
		}
		// The operator's CRDs arrive after the manager, which needs no restart for them.
		if manager, err = c.StartManager(ctx, usualFlags...); err != nil {
			return err
		}
		if err := c.InstallOperatorCRDs(ctx); err != nil {
			return err
		}
		if err := c.InstallSchemalessCRDs(ctx, "turtles-capi.cattle.io", "v1alpha1", "CAPIProvider"); err != nil {
			return err
		}
		return c.AwaitWebhooks(ctx)
	}))
}

// parallel returns the namespace of a test that leaves the manager alone.
func parallel(t *testing.T) *framework.Namespace {
	t.Helper()
	t.Parallel()
	return cluster.Namespace(t)
}

// restartManager runs the manager with further flags until the test ends.
func restartManager(t *testing.T, flags ...string) {
	t.Helper()
	restart := func(flags []string) {
		ctx := context.WithoutCancel(t.Context())
		manager.SetFlags(slices.Concat(usualFlags, flags)...)
		if err := manager.Restart(ctx); err != nil {
			t.Fatal(err)
		}
		if err := cluster.AwaitWebhooks(ctx); err != nil {
			t.Fatal(err)
		}
	}
	if len(flags) > 0 {
		t.Cleanup(func() { restart(nil) })
	}
	restart(flags)
}

// stopManager stops the manager while during runs.
func stopManager(t *testing.T, during func()) {
	t.Helper()
	if err := manager.Stop(); err != nil {
		t.Fatal(err)
	}
	defer restartManager(t)
	during()
}

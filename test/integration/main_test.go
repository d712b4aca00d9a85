// Package integration tests the built programs against a real API server. The
// manager runs with the shipped manifests and ServiceAccount.
//
// The tests share one manager. Tests that stop the manager, change its flags or
// cut off the webhooks are not parallel, so they run alone.
package integration

import (
	"context"
	"errors"
	"os"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capiflags/capiflags/test/framework"
)

var (
	cluster *framework.Cluster
	manager *framework.Manager
)

// The full sync keeps its default period of ten minutes, so that it cannot hide a missed event.
var usualFlags = []string{
	"--write-interval=0", "--status-update-frequency=200ms", "--retry-base-delay=50ms", "--retry-max-delay=500ms",
	"--stall-after=1s", "--learn=false", "--v=9",
}

func TestMain(m *testing.M) {
	os.Exit(framework.Run(m, framework.Options{Rollouts: true}, setUp))
}

func setUp(ctx context.Context, c *framework.Cluster) (err error) {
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
}

// parallel returns the namespace of a test that leaves the manager alone.
func parallel(t *testing.T) *framework.Namespace {
	t.Helper()
	t.Parallel()
	return cluster.Namespace(t)
}

// restartManager runs the manager with additional flags until the test ends.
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

func errorIf(failed bool, message string) error {
	if failed {
		return errors.New(message)
	}
	return nil
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// tunedProvider installs vSphere with 20 workers, in one rollout.
func tunedProvider(ns *framework.Namespace) *framework.Namespace {
	ns.T.Helper()
	ns.Tune(framework.Workers(20))
	ns.Install(ns.VSphere())
	ns.AwaitReady()
	return ns
}

func wantRollouts(ns *framework.Namespace, want int) {
	ns.T.Helper()
	if got := ns.Rollouts(); got != want {
		ns.T.Errorf("%d rollouts, want %d", got, want)
	}
}

func mergePatch(ns *framework.Namespace, object client.Object, patch string) error {
	return cluster.Client.Patch(ns.Context(), object, client.RawPatch(types.MergePatchType, []byte(patch)))
}

// namedVSphere returns the stock vSphere manifest under another name.
func namedVSphere(ns *framework.Namespace, name string) *appsv1.Deployment {
	image := framework.VSphereImage + ":" + framework.VSphereVersion
	return framework.Deployment(ns.Name, name, framework.VSphereProvider, image, framework.VSphereArgs()...)
}

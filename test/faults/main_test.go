// Package faults breaks things around the built manager, on a real API server,
// and checks that it recovers. The trials that wait for timeouts or restart the
// control plane need -slow; `make faults` runs them all.
package faults

import (
	"context"
	"flag"
	"fmt"
	"os"
	"slices"
	"testing"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/test/framework"
)

var (
	cluster *framework.Cluster
	runSlow = flag.Bool("slow", false, "also run the slow trials")
)

// Frequent full syncs give a rollout loop every chance to start.
var usualFlags = []string{
	"--sync-period=1s", "--write-interval=0", "--status-update-frequency=200ms", "--retry-base-delay=50ms",
	"--retry-max-delay=500ms",
}

func TestMain(m *testing.M) {
	os.Exit(framework.Run(m, framework.Options{Rollouts: true}, func(ctx context.Context, c *framework.Cluster) error {
		cluster = c
		return c.InstallWithLongTimeout(ctx)
	}))
}

func slow(t *testing.T) {
	t.Helper()
	if !*runSlow {
		t.Skip("a slow trial; make faults runs it")
	}
}

// startManager runs a replica until the test ends.
func startManager(t *testing.T, flags ...string) *framework.Manager {
	t.Helper()
	m, err := cluster.StartManager(t.Context(), slices.Concat(usualFlags, flags)...)
	if err == nil {
		t.Cleanup(func() {
			cluster.Webhooks.Restore()
			if err := m.Stop(); err != nil {
				t.Error(err)
			}
		})
		err = cluster.AwaitWebhooks(t.Context())
	}
	if err != nil {
		t.Fatal(err)
	}
	return m
}

// trial is a tuned provider that a test exposes to a fault.
type trial struct {
	*framework.Namespace
	// leader is the replica that runs the sync controller.
	leader *framework.Manager
}

// installerArgs has a flag that the tuning overrides, so that only a record can bring it back.
func installerArgs() []string {
	return framework.VSphereArgs(framework.WorkersFlag(11), "--watch-filter=team")
}

func tunedArgs(workers int) []string {
	return framework.VSphereArgs(framework.WorkersFlag(workers), "--watch-filter=team")
}

func newNamespace(t *testing.T) *framework.Namespace {
	t.Helper()
	ns := cluster.Namespace(t)
	// A Deployment that one trial leaves behind would count among the next trial's syncs.
	t.Cleanup(func() {
		ns.Must(cluster.Client.DeleteAllOf(context.WithoutCancel(t.Context()), ns.VSphere(),
			client.InNamespace(ns.Name)))
	})
	return ns
}

// newTrial installs the provider and then tunes it to 20 workers, in two rollouts.
func newTrial(t *testing.T, leader *framework.Manager) *trial {
	t.Helper()
	tr := &trial{Namespace: newNamespace(t), leader: leader}
	tr.install()
	tr.Rollouts()
	tr.Tune(framework.Workers(20))
	tr.AwaitReady()
	return tr
}

func (tr *trial) install() { tr.Install(tr.VSphere(framework.WorkersFlag(11), "--watch-filter=team")) }

// retryTuning repeats an edit of the tuning until it is accepted, because edits fail while no webhook answers.
func (tr *trial) retryTuning(workers int) {
	tr.T.Helper()
	tr.Eventually(func() error { return tr.TryTuning(framework.TuningName, framework.Workers(workers)) })
}

// awaitCause waits until status names the cause.
func (tr *trial) awaitCause(reason string) *v1alpha1.ProviderTuning {
	tr.T.Helper()
	return tr.Await(framework.TuningName, v1alpha1.ConditionReady, reason)
}

// wantQuiet requires some full syncs to pass without a change to the Deployment.
func (tr *trial) wantQuiet() {
	tr.T.Helper()
	tr.Rollouts()
	before, start := tr.Deployment(), time.Now()
	tr.leader.AwaitSyncs(tr.T, 3)
	if after := tr.Deployment(); after.Generation != before.Generation {
		tr.T.Fatalf("the Deployment went on from generation %d to %d:\n%s", before.Generation, after.Generation,
			tr.Writes(start))
	}
}

// wantRecovered checks what has to hold after every fault: the last accepted
// setting is in force, no loop runs, the fault cost few rollouts, and the
// installer's arguments come back.
func (tr *trial) wantRecovered(workers, maxRollouts int) {
	tr.T.Helper()
	tr.AwaitArgs(tunedArgs(workers))
	tr.AwaitReady()
	tr.Await(framework.TuningName, v1alpha1.ConditionRestorable, v1alpha1.ReasonRestorable)
	tr.wantQuiet()
	if got := tr.Rollouts(); got > maxRollouts {
		tr.T.Errorf("%d rollouts in all, want at most %d", got, maxRollouts)
	}
	tr.Untune()
	tr.AwaitArgs(installerArgs())
}

// awaitLeader returns the first of the replicas to run the sync controller.
func awaitLeader(t *testing.T, replicas ...*framework.Manager) (leader *framework.Manager) {
	t.Helper()
	framework.Eventually(t, func() error {
		for _, leader = range replicas {
			if leads, err := leader.Metric(t.Context(), "leader_election_master_status"); err != nil || leads == 1 {
				return err
			}
		}
		return fmt.Errorf("none of %d replicas leads", len(replicas))
	})
	return leader
}

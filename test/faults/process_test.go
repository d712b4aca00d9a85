package faults

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/render/record"
	"github.com/capiflags/capiflags/test/framework"
)

// A leader on a busy machine must not lose its lease, so only the wait between attempts is short.
var elected = []string{
	"--leader-elect", "--leader-elect-lease-duration=40s", "--leader-elect-renew-deadline=30s",
	"--leader-elect-retry-period=300ms",
}

func TestManagerKilledInMidBurst(t *testing.T) {
	m := startManager(t, "--write-interval=1h")
	tr := newTrial(t, m)
	for workers := 21; workers <= 30; workers++ {
		tr.Tune(framework.Workers(workers))
	}
	tr.awaitCause(v1alpha1.ReasonWritePending)
	m.Kill()
	if err := tr.TryTuning(framework.TuningName, framework.Workers(31)); err == nil {
		t.Fatal("an edit was accepted with no manager")
	}

	m.SetFlags(usualFlags...)
	tr.Must(m.Start(t.Context()))
	tr.wantRecovered(30, 3)
}

func TestManagerStopsBeforeItsCachesSync(t *testing.T) {
	c := framework.New(t, framework.Options{})
	ns := &framework.Namespace{T: t, Cluster: c}
	ns.Must(c.Install(t.Context()))
	_, err := c.Kubectl(t.Context(), "", "delete", "crd", "providerflagsets.capiflags.io")
	ns.Must(err)
	m, err := c.StartManager(t.Context())
	ns.Must(err)
	ns.Eventually(func() error {
		if !strings.Contains(m.Logs(), "the CRDs of capiflags are not installed") {
			return fmt.Errorf("the log does not name the cause:\n%s", m.Logs())
		}
		return nil
	})
	ns.Must(m.Stop())
}

func failOver(t *testing.T, stop func(*framework.Manager) error) {
	t.Helper()
	first := awaitLeader(t, startManager(t, elected...))
	second := startManager(t, elected...)
	tr := newTrial(t, first)

	stopped := make(chan error, 1)
	for workers := 21; workers <= 30; workers++ {
		if workers == 25 {
			go func() { stopped <- stop(first) }()
		}
		tr.retryTuning(workers)
	}
	tr.Must(<-stopped)
	tr.leader = awaitLeader(t, second)
	tr.Must(cluster.AwaitWebhooks(t.Context()))
	tr.wantRecovered(30, 2+10)
}

func TestLeaderStepsDownWhileEditsArrive(t *testing.T) {
	failOver(t, (*framework.Manager).Stop)
}

func TestLeaderDiesWhileEditsArrive(t *testing.T) {
	slow(t)
	failOver(t, func(m *framework.Manager) error {
		m.Kill()
		return nil
	})
}

func TestAPIServerAndEtcdRestart(t *testing.T) {
	slow(t)
	m := startManager(t, "--write-interval=5s")
	tr := newTrial(t, m)
	tr.Tune(framework.Workers(30))
	tr.Must(cluster.Restart(t.Context()))
	tr.Must(cluster.AwaitWebhooks(t.Context()))
	tr.AwaitArgs(tunedArgs(30))
	tr.retryTuning(40)
	tr.wantRecovered(40, 4)
}

func TestManagerLosesTheAPIServerButStillAnswers(t *testing.T) {
	tr := newTrial(t, startManager(t))
	cluster.ManagerLink.Cut()
	defer cluster.ManagerLink.Restore()
	tr.install()
	tr.WantArgs(tr.Deployment(), tunedArgs(20))

	cluster.ManagerLink.Restore()
	tr.retryTuning(30)
	tr.wantRecovered(30, 3)
}

func TestServingCertificateRotates(t *testing.T) {
	tr := newTrial(t, startManager(t))
	tr.Must(cluster.RotateCertificate(t.Context()))
	// Open connections would go on with the old certificate.
	tr.Outage(func() {})
	tr.retryTuning(30)
	tr.wantRecovered(30, 3)
}

func TestWebhookUnreachableWhileTheControllerLives(t *testing.T) {
	cluster.FailOpen(t)
	tr := newTrial(t, startManager(t))
	tr.Outage(func() {
		tr.install()
		tr.WantArgs(tr.Deployment(), installerArgs())
		tuning := tr.awaitCause(v1alpha1.ReasonWebhookUnreachable)
		if framework.Condition(tuning, v1alpha1.ConditionApplied).Reason != v1alpha1.ReasonWebhookUnreachable {
			t.Errorf("the conditions are %+v", tuning.Status.Conditions)
		}
		tr.AwaitEvent(v1alpha1.ReasonWebhookUnreachable, "MutatingWebhookConfiguration")
	})
	tr.wantRecovered(20, 4)
}

func TestWebhookHangsWhileTheControllerLives(t *testing.T) {
	slow(t)
	cluster.FailOpen(t)
	tr := newTrial(t, startManager(t))
	tr.Must(cluster.SetWebhookTimeout(t.Context(), 5))
	t.Cleanup(func() { tr.Must(cluster.SetWebhookTimeout(context.WithoutCancel(t.Context()), 30)) })
	cluster.Webhooks.Stall()
	tr.install()
	if args := framework.ArgsOf(tr.Deployment()); slices.Contains(args, framework.WorkersFlag(20)) {
		t.Fatalf("the apply was rendered by a webhook that hangs: %q", args)
	}
	tr.awaitCause(v1alpha1.ReasonWebhookUnreachable)
	cluster.Webhooks.Restore()
	tr.wantRecovered(20, 4)
}

func TestDeletingOurCRDsRestoresTheArgumentsAndThenWritesNothing(t *testing.T) {
	tr := newTrial(t, startManager(t))
	defer func() { tr.Must(cluster.InstallCRDs(t.Context())) }()
	tr.Kubectl("", "delete", "crd", "providertunings.capiflags.io", "providerflagsets.capiflags.io")
	tr.AwaitArgs(installerArgs())
	tr.Rollouts()
	start := time.Now()
	tr.wantQuiet()
	if writes := tr.Writes(start).On("deployments"); len(writes) > 0 {
		t.Errorf("the patches go on:\n%s", writes)
	}
}

func TestManagerWorksWithoutTheCRDOfDefaultTuning(t *testing.T) {
	_, err := cluster.Kubectl(t.Context(), "", "delete", "crd", "defaulttunings.capiflags.io")
	if err != nil {
		t.Fatal(err)
	}
	m := startManager(t)
	tr := newTrial(t, m)
	if strings.Contains(m.Logs(), "DefaultTuning") {
		t.Errorf("the log complains:\n%s", m.Logs())
	}

	tr.Must(cluster.InstallCRDs(t.Context()))
	defaults := &v1alpha1.DefaultTuning{}
	defaults.Name, defaults.Spec.Verbosity = "all", new(int32(2))
	tr.Eventually(func() error { return cluster.Client.Create(t.Context(), defaults) })
	tr.awaitArg("--v=2")
	tr.Must(cluster.Client.Delete(t.Context(), defaults))
	// The last write of a restore comes after its rollout, and only removes the defaults from the record.
	tr.Eventually(func() error {
		if text := tr.Deployment().Annotations[record.Annotation]; strings.Contains(text, `"defaults"`) {
			return fmt.Errorf("the record still has defaults: %s", text)
		}
		return nil
	})
	tr.wantRecovered(20, 4)
}

package faults

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	appsv1 "k8s.io/api/apps/v1"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/catalog"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/test/framework"
)

// The built-in catalog treats this release as the newest release that it knows.
const (
	futureVersion = "v1.99.0"
	futureRelease = `
- version: ` + futureVersion + `
  commit: ""
  evidence: source
  flags:
    snapshot-concurrency: {type: int, default: "10"}
    max-concurrent-reconciles: {type: int, default: "10"}
`
)

// newerCatalog returns the flag that gives a replica the next revision of the catalog.
func newerCatalog(t *testing.T) string {
	t.Helper()
	must := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	root, err := framework.Root()
	must(err)
	dir := t.TempDir()
	must(os.CopyFS(dir, os.DirFS(filepath.Join(root, "internal", "catalog", "data"))))
	path := filepath.Join(dir, catalog.ReleasesPath(framework.VSphereProvider))
	releases, err := os.ReadFile(path)
	must(err)
	must(os.WriteFile(path, append(releases, futureRelease...), 0o600))
	must(os.WriteFile(filepath.Join(dir, catalog.RevisionPath),
		fmt.Appendf(nil, "revision: %d\n", translate.Builtin().Revision()+1), 0o600))
	return "--catalog-dir=" + dir
}

func (tr *trial) installFuture(extra ...string) *appsv1.Deployment {
	tr.T.Helper()
	return tr.Install(framework.VSphere(tr.Name, futureVersion, extra...))
}

// answerWith sends all webhook calls to one replica.
func (tr *trial) answerWith(m *framework.Manager) {
	tr.T.Helper()
	cluster.Webhooks.Only(m)
	tr.Must(cluster.AwaitWebhooks(tr.Context()))
}

func (tr *trial) awaitArg(arg string) {
	tr.T.Helper()
	tr.Eventually(func() error {
		if args := framework.ArgsOf(tr.Deployment()); !slices.Contains(args, arg) {
			return fmt.Errorf("want %s in %q", arg, args)
		}
		return nil
	})
}

func everyReconciler(workers int32) framework.Spec {
	return framework.Spec{MaxConcurrentReconciles: &workers}
}

func TestOlderReplicaAnswersBesideANewerLeader(t *testing.T) {
	newer := awaitLeader(t, startManager(t, append(elected, newerCatalog(t))...))
	older := startManager(t, elected...)

	t.Run("it leaves a newer render alone", func(t *testing.T) {
		tr := &trial{Namespace: newNamespace(t), leader: newer}
		tr.answerWith(newer)
		tr.Tune(everyReconciler(20))
		rendered := framework.ArgsOf(tr.installFuture())
		tr.awaitArg("--snapshot-concurrency=20")

		tr.answerWith(older)
		tr.WantArgs(tr.installFuture(), rendered)
		tr.Tune(everyReconciler(30))
		tr.awaitCause(v1alpha1.ReasonCatalogSkew)
		tr.WantArgs(tr.Deployment(), rendered)

		tr.answerWith(newer)
		tr.awaitArg("--snapshot-concurrency=30")
		tr.AwaitReady()
		tr.wantQuiet()
		if n := tr.Rollouts(); n > 2 {
			t.Errorf("%d rollouts, want at most 2", n)
		}
		tr.answerWith(older)
		tr.Untune()
		tr.AwaitArgs(framework.VSphereArgs())
	})

	t.Run("it does not repeat a change that was taken back", func(t *testing.T) {
		tr := &trial{Namespace: newNamespace(t), leader: newer}
		const genuine = "--max-concurrent-reconciles=5"
		tr.answerWith(older)
		if args := framework.ArgsOf(tr.installFuture(genuine)); slices.Contains(args, genuine) {
			t.Fatalf("the older catalog should treat the flag as generic: %q", args)
		}
		tr.AwaitEvent(v1alpha1.ReasonCatalogSkew, "catalog revision")
		tr.answerWith(newer)
		tr.awaitArg(genuine)
		rendered := framework.ArgsOf(tr.Deployment())

		tr.answerWith(older)
		tr.WantArgs(tr.installFuture(genuine), rendered)
		tr.wantQuiet()
	})
}

func TestNewerReplicaAnswersBesideAnOlderLeader(t *testing.T) {
	older := awaitLeader(t, startManager(t, elected...))
	newer := startManager(t, append(elected, newerCatalog(t))...)
	tr := &trial{Namespace: newNamespace(t), leader: older}
	tr.answerWith(newer)
	tr.Tune(everyReconciler(20))
	tr.installFuture()
	tr.awaitCause(v1alpha1.ReasonCatalogSkew)
	tr.wantQuiet()
	tr.Tune(everyReconciler(30))
	tr.awaitArg("--snapshot-concurrency=30")
	tr.wantQuiet()

	tr.Must(older.Stop())
	tr.leader = awaitLeader(t, newer)
	tr.AwaitReady()
	tr.wantQuiet()
	if n := tr.Rollouts(); n > 2 {
		t.Errorf("%d rollouts, want at most 2", n)
	}
	tr.Untune()
	tr.AwaitArgs(framework.VSphereArgs())
}

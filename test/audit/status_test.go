package audit

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/audit"
	"github.com/capiflags/capiflags/providerflags"
	"github.com/capiflags/capiflags/test/framework"
)

const generic = "--max-concurrent-reconciles=20"

func TestShowsEffectiveSettingsAndOnlyReads(t *testing.T) {
	namespace, start := cluster.Namespace(t), time.Now()
	rollOut(t, framework.VSphere(namespace, "v1.16.1", "--vspherevm-concurrency", "50", "--sync-period=300s"))

	status(t, auditor, "-n", namespace).expect(t, 0, "capv-controller-manager infrastructure-vsphere v1.16.1 Verified 10,50 5m Complete")
	p := status(t, auditor, "-n", namespace, "-o", "json").only(t)
	for _, want := range []audit.Setting{
		{Flag: "vspherevm-concurrency", Role: v1alpha1.RoleReconciler, Value: "50", Default: "10", Given: true},
		{Flag: "vspheremachine-concurrency", Role: v1alpha1.RoleReconciler, Value: "10", Default: "10"},
	} {
		if !slices.Contains(p.Settings, want) {
			t.Errorf("no %+v in %+v", want, p.Settings)
		}
	}
	requests, err := cluster.Requests(start)
	must(t, err)
	if mine := requests.By(auditorName); len(mine) == 0 || len(mine.Verb("get", "list")) != len(mine) {
		t.Errorf("want only reads, got:\n%s", mine)
	}
}

func TestReportsAStuckRolloutBehindAnAvailablePod(t *testing.T) {
	namespace := cluster.Namespace(t)
	rollOut(t, framework.VSphere(namespace, "v1.16.1"))
	apply(t, cluster, framework.VSphere(namespace, "v1.16.1", generic, "--token=hunter2"))

	var got outcome
	framework.Eventually(t, func() error {
		if got = status(t, auditor, "-n", namespace); !strings.Contains(got.Stdout, "stuck") {
			return errors.New(got.Stdout + got.Stderr)
		}
		return nil
	})
	got.expect(t, 1, "Failed", "container manager, Error, exit code 2, unknown flag: --max-concurrent-reconciles",
		"error: spec.template.spec.containers[manager].args[5]", "untranslated it crashes", "[translated]", "--token", "[unknown-flag]")
	if all := got.Stdout + status(t, auditor, "-n", namespace, "-o", "json").Stdout; strings.Contains(all, "hunter2") {
		t.Errorf("an argument's value is shown:\n%s", all)
	}
}

func TestAFlagThatTranslationWouldDropCrashes(t *testing.T) {
	namespace := cluster.Namespace(t)
	apply(t, cluster, framework.VSphere(namespace, "v1.16.1", "--nosuchkind-concurrency=3"))
	got := status(t, auditor, "-n", namespace)
	got.expect(t, 1, "--nosuchkind-concurrency has to go", "[dropped-flag]")
}

func TestAnAssumedReleaseOnlyWarns(t *testing.T) {
	namespace := cluster.Namespace(t)
	rollOut(t, framework.VSphere(namespace, "v1.99.0", generic))
	status(t, auditor, "-n", namespace).expect(t, 0, "v1.99.0 Assumed", "warning: spec.template", "[assumed-release]")
	status(t, auditor, "-n", namespace, "--strict").expect(t, 1)
}

func TestTheOwnerGivesTheVersionOfAnUntaggedImage(t *testing.T) {
	namespace := cluster.Namespace(t)
	rollOut(t, framework.VSphere(namespace, "main"))
	status(t, auditor, "-n", namespace).expect(t, 0, "? Unknown ? ?", "[unknown-release]")

	must(t, cluster.InstallOperatorCRDs(t.Context()))
	owner := framework.OperatorResource("InfrastructureProvider", namespace, "vsphere", map[string]any{"version": "v1.16.1"})
	must(t, cluster.Client.Create(t.Context(), owner))
	apply(t, cluster, framework.OwnedBy(framework.VSphere(namespace, "main"), owner))
	status(t, auditor, "-n", namespace).expect(t, 0, "v1.16.1 Assumed 10")
}

func TestToJudgesTheNextRelease(t *testing.T) {
	namespace := cluster.Namespace(t)
	rollOut(t, framework.VSphere(namespace, "v1.11.0", "--clustercachetracker-concurrency=5", "--metrics-bind-addr=:8080"))
	status(t, auditor, "-n", namespace).expect(t, 0)

	got := status(t, auditor, "-n", namespace, "--to", "vsphere=v1.16.1", "-o", "json")
	got.expect(t, 1, "--clustercachetracker-concurrency", "--metrics-bind-addr")
	p := got.only(t)
	if p.Findings.Rejected() || severityOf(p.Upgrade.Findings, providerflags.CodeTranslated) != providerflags.Error ||
		severityOf(p.Upgrade.Findings, providerflags.CodeDefaultMoves) != providerflags.Warning {
		t.Errorf("now: %+v\nafter: %+v", p.Findings, p.Upgrade.Findings)
	}
	status(t, auditor, "-n", namespace, "--to", "infrastructure-aws=v2.11.1").expect(t, 2, "no Deployment runs infrastructure-aws")
	status(t, auditor, "-n", namespace, "--to", "vsphere").expect(t, 2, "PROVIDER=VERSION")
}

func TestLooksInAllNamespacesAndPastTheFirstPage(t *testing.T) {
	first, second := cluster.Namespace(t), cluster.Namespace(t)
	for i := range 510 {
		d := framework.Deployment(first, "app-"+strconv.Itoa(i), "none", "example.com/app:v1.0.0")
		d.Labels, d.Spec.Replicas, d.Spec.Paused = nil, new(int32(0)), true
		must(t, cluster.Client.Create(t.Context(), d))
	}
	apply(t, cluster, framework.VSphere(first, "v1.16.1"))
	apply(t, cluster, framework.VSphere(second, "v1.16.1"))
	if got := status(t, auditor).Stdout; !strings.Contains(got, first) || !strings.Contains(got, second) || strings.Contains(got, "app-") {
		t.Errorf("want the providers of %s and %s, and nothing else of theirs:\n%s", first, second, got)
	}
	status(t, auditor, "-n", cluster.Namespace(t)).expect(t, 0, "No Cluster API provider")
}

func TestMissingRightsAreNamed(t *testing.T) {
	namespace := cluster.Namespace(t)
	defer cluster.Kubelet.Hold(namespace)()
	apply(t, cluster, framework.VSphere(namespace, "v1.16.1"))
	for _, args := range [][]string{
		{"role", "tenant", "--verb=list", "--resource=deployments"},
		{"rolebinding", "tenant", "--role=tenant", "--user=tenant"},
	} {
		_, err := cluster.Kubectl(t.Context(), "", slices.Concat([]string{"create", "-n", namespace}, args)...)
		must(t, err)
	}
	tenant, err := cluster.User("tenant")
	must(t, err)

	status(t, tenant).expect(t, 2, "forbidden", "--namespace")
	framework.Eventually(t, func() error {
		if got := status(t, tenant, "-n", namespace); got.code != 0 || !strings.Contains(got.Stderr, "you may not read pods") {
			return fmt.Errorf("%+v", got)
		}
		return nil
	})
}

func TestTakesKubectlsConnectionFlags(t *testing.T) {
	namespace := cluster.Namespace(t)
	none := []string{"KUBECONFIG=" + os.DevNull}
	execute(t, none, command, "status").expect(t, 2, "--kubeconfig")
	execute(t, none, command, "status", "--kubeconfig", auditor.Kubeconfig, "--context", "test", "-n", namespace).expect(t, 0)
	status(t, auditor, "--context", "other").expect(t, 2, `"other"`)
	status(t, auditor, "--request-timeout", "soon").expect(t, 2, "timeout")
	status(t, framework.Access{Kubeconfig: cluster.Kubeconfig}, "--as", "nobody").expect(t, 2, `"nobody" cannot list`)
}

func TestWorksAsAKubectlPlugin(t *testing.T) {
	namespace, plugins := cluster.Namespace(t), t.TempDir()
	rollOut(t, framework.VSphere(namespace, "v1.16.1"))
	must(t, os.Symlink(command, filepath.Join(plugins, "kubectl-capiflags")))
	kubectl, err := framework.Tool("kubectl")
	must(t, err)
	env := []string{"PATH=" + plugins, "KUBECONFIG=" + auditor.Kubeconfig}
	execute(t, env, kubectl, "capiflags", "status", "-n", namespace).expect(t, 0, "v1.16.1 Verified")
	execute(t, env, kubectl, "capiflags", "status", "--help").expect(t, 0, "kubectl capiflags status")
}

func TestUsesWhatCapiflagsKeepsInTheCluster(t *testing.T) {
	ctx, c := t.Context(), framework.New(t, framework.Options{})
	user, err := newAuditor(ctx, c)
	must(t, err)
	must(t, c.Install(ctx))
	_, err = c.StartManager(ctx)
	must(t, err)

	t.Run("a flag set counts in its own namespace only", func(t *testing.T) {
		taught, other := c.Namespace(t), c.Namespace(t)
		set := &v1alpha1.ProviderFlagSet{Spec: v1alpha1.ProviderFlagSetSpec{
			Provider: "infrastructure-acme", Version: "v1.0.0",
			Flags: []v1alpha1.Flag{{Name: "workers", Type: v1alpha1.TypeInt, Default: "3", Role: v1alpha1.RoleReconciler}},
		}}
		set.Namespace, set.Name = taught, "acme"
		must(t, c.Client.Create(ctx, set))
		for _, namespace := range []string{taught, other} {
			apply(t, c, framework.Deployment(namespace, "acme", "infrastructure-acme", "example.com/acme:v1.0.0"))
		}
		status(t, user, "-n", taught, "--to", "acme=v1.0.0").expect(t, 0, "Verified 3 -", "the settings work as they are")
		status(t, user, "-n", other).expect(t, 0, "Unknown")
	})

	t.Run("an upgrade translates afresh", func(t *testing.T) {
		namespace := c.Namespace(t)
		d := apply(t, c, framework.VSphere(namespace, "v1.16.1", generic))
		must(t, c.Client.Create(ctx, framework.Tuning(namespace, "vsphere", v1alpha1.ProviderTuningSpec{Verbosity: new(int32(2))})))
		framework.Eventually(t, func() error {
			var stored appsv1.Deployment
			must(t, c.Client.Get(ctx, client.ObjectKeyFromObject(d), &stored))
			if args := stored.Spec.Template.Spec.Containers[0].Args; !slices.Contains(args, "--v=2") {
				return fmt.Errorf("not tuned: %q", args)
			}
			return nil
		})
		// The stored arguments hold worker flags that v1.11.0 lacks.
		got := status(t, user, "-n", namespace, "--to", "vsphere=v1.11.0", "-o", "json")
		got.expect(t, 0, `"tuning": "vsphere"`)
		if findings := got.only(t).Upgrade.Findings; severityOf(findings, providerflags.CodeTranslated) != providerflags.Note ||
			severityOf(findings, providerflags.CodeDroppedFlag) != "" {
			t.Errorf("got %+v", findings)
		}
	})
}

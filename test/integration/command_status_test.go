package integration

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/audit"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/test/framework"
)

// generic is the flag that the operator writes for maxConcurrentReconciles. vSphere has no such flag.
const generic = "--max-concurrent-reconciles=20"

// This test has its own cluster, because status must work without the CRDs and the manager.
func TestStatusCommandWithoutCapiflagsInstalled(t *testing.T) {
	c := framework.New(t, framework.Options{Rollouts: true})
	auditor := newAuditor(t, c)
	for name, test := range map[string]func(*testing.T, *framework.Cluster, framework.Access){
		"shows effective settings and only reads":          statusShowsEffectiveSettingsAndOnlyReads,
		"reports a stuck rollout behind an available pod":  statusReportsAStuckRolloutBehindAnAvailablePod,
		"a flag that translation would drop crashes":       statusAFlagThatTranslationWouldDropCrashes,
		"an assumed release only warns":                    statusAnAssumedReleaseOnlyWarns,
		"the owner gives the version of an untagged image": statusTheOwnerGivesTheVersionOfAnUntaggedImage,
		"--to checks the next release":                     statusToChecksTheNextRelease,
		"looks in all namespaces":                          statusLooksInAllNamespaces,
		"missing rights are named":                         statusMissingRightsAreNamed,
		"takes kubectl's connection flags":                 statusTakesKubectlsConnectionFlags,
		"works as a kubectl plugin":                        statusWorksAsAKubectlPlugin,
	} {
		t.Run(name, func(t *testing.T) { test(t, c, auditor) })
	}
}

func statusShowsEffectiveSettingsAndOnlyReads(t *testing.T, c *framework.Cluster, auditor framework.Access) {
	namespace, start := c.Namespace(t).Name, time.Now()
	rollOut(t, c, framework.VSphere(namespace, "v1.16.1", "--vspherevm-concurrency", "50", "--sync-period=300s"))

	status(t, auditor, "-n", namespace).
		expect(t, 0, "capv-controller-manager infrastructure-vsphere v1.16.1 Verified 10,50 5m Complete")
	p := status(t, auditor, "-n", namespace, "-o", "json").only(t)
	for _, want := range []audit.Setting{
		{Flag: "vspherevm-concurrency", Role: v1alpha1.RoleReconciler, Value: "50", Default: "10", Given: true},
		{Flag: "vspheremachine-concurrency", Role: v1alpha1.RoleReconciler, Value: "10", Default: "10"},
	} {
		if !slices.Contains(p.Settings, want) {
			t.Errorf("no %+v in %+v", want, p.Settings)
		}
	}
	requests, err := c.Requests(start)
	must(t, err)
	if mine := requests.By(auditorName); len(mine) == 0 || len(mine.Verb("get", "list")) != len(mine) {
		t.Errorf("want only reads, got:\n%s", mine)
	}
}

func statusReportsAStuckRolloutBehindAnAvailablePod(t *testing.T, c *framework.Cluster, auditor framework.Access) {
	namespace := c.Namespace(t).Name
	rollOut(t, c, framework.VSphere(namespace, "v1.16.1"))
	apply(t, c, framework.VSphere(namespace, "v1.16.1", generic, "--token=hunter2"))

	var got outcome
	framework.Eventually(t, func() error {
		if got = status(t, auditor, "-n", namespace); !strings.Contains(got.Stdout, "stuck") {
			return errors.New(got.Stdout + got.Stderr)
		}
		return nil
	})
	got.expect(t, 1, "Failed", "container manager, Error, exit code 2, unknown flag: --max-concurrent-reconciles",
		"error: spec.template.spec.containers[manager].args[5]", "a stock operator would crash it",
		"[translated]", "--token", "[unknown-flag]")
	all := got.Stdout + status(t, auditor, "-n", namespace, "-o", "json").Stdout
	if strings.Contains(all, "hunter2") {
		t.Errorf("an argument's value is shown:\n%s", all)
	}
}

func statusAFlagThatTranslationWouldDropCrashes(t *testing.T, c *framework.Cluster, auditor framework.Access) {
	namespace := c.Namespace(t).Name
	apply(t, c, framework.VSphere(namespace, "v1.16.1", "--nosuchkind-concurrency=3"))
	got := status(t, auditor, "-n", namespace)
	got.expect(t, 1, "error: ", "--nosuchkind-concurrency", "[dropped-flag]")
}

func statusAnAssumedReleaseOnlyWarns(t *testing.T, c *framework.Cluster, auditor framework.Access) {
	namespace := c.Namespace(t).Name
	rollOut(t, c, framework.VSphere(namespace, "v1.99.0", generic))
	status(t, auditor, "-n", namespace).expect(t, 0, "v1.99.0 Assumed", "warning: spec.template", "[assumed-release]")
	status(t, auditor, "-n", namespace, "--strict").expect(t, 1)
}

func statusTheOwnerGivesTheVersionOfAnUntaggedImage(t *testing.T, c *framework.Cluster, auditor framework.Access) {
	namespace := c.Namespace(t).Name
	rollOut(t, c, framework.VSphere(namespace, "main"))
	status(t, auditor, "-n", namespace).expect(t, 0, "? Unknown ? ?", "[unknown-release]")

	must(t, c.InstallOperatorCRDs(t.Context()))
	spec := map[string]any{"version": "v1.16.1"}
	owner := framework.OperatorResource("InfrastructureProvider", namespace, "vsphere", spec)
	must(t, c.Client.Create(t.Context(), owner))
	apply(t, c, framework.OwnedBy(framework.VSphere(namespace, "main"), owner))
	status(t, auditor, "-n", namespace).expect(t, 0, "v1.16.1 Assumed 10")
}

func statusToChecksTheNextRelease(t *testing.T, c *framework.Cluster, auditor framework.Access) {
	namespace := c.Namespace(t).Name
	oldFlags := []string{"--clustercachetracker-concurrency=5", "--metrics-bind-addr=:8080"}
	rollOut(t, c, framework.VSphere(namespace, "v1.11.0", oldFlags...))
	status(t, auditor, "-n", namespace).expect(t, 0)

	got := status(t, auditor, "-n", namespace, "--to", "vsphere=v1.16.1", "-o", "json")
	got.expect(t, 1, "--clustercachetracker-concurrency", "--metrics-bind-addr")
	p := got.only(t)
	if p.Findings.Rejected() || severityOf(p.Upgrade.Findings, translate.CodeTranslated) != translate.Error ||
		severityOf(p.Upgrade.Findings, translate.CodeDefaultMoves) != translate.Warning {
		t.Errorf("now: %+v\nafter: %+v", p.Findings, p.Upgrade.Findings)
	}
	status(t, auditor, "-n", namespace, "--to", "infrastructure-aws=v2.11.1").
		expect(t, 2, "no Deployment runs infrastructure-aws")
	status(t, auditor, "-n", namespace, "--to", "vsphere").expect(t, 2, "PROVIDER=VERSION")
}

func statusLooksInAllNamespaces(t *testing.T, c *framework.Cluster, auditor framework.Access) {
	first, second := c.Namespace(t).Name, c.Namespace(t).Name
	app := framework.Deployment(first, "app-0", "none", "example.com/app:v1.0.0")
	app.Labels = nil
	apply(t, c, app)
	apply(t, c, framework.VSphere(first, "v1.16.1"))
	apply(t, c, framework.VSphere(second, "v1.16.1"))
	got := status(t, auditor).Stdout
	if !strings.Contains(got, first) || !strings.Contains(got, second) || strings.Contains(got, "app-") {
		t.Errorf("want the providers of %s and %s, and no other Deployment:\n%s", first, second, got)
	}
	status(t, auditor, "-n", c.Namespace(t).Name).expect(t, 0, "No Cluster API provider")
}

func statusMissingRightsAreNamed(t *testing.T, c *framework.Cluster, _ framework.Access) {
	c.NeedRollouts(t)
	namespace := c.Namespace(t).Name
	defer c.Kubelet.Hold(namespace)()
	apply(t, c, framework.VSphere(namespace, "v1.16.1"))
	for _, args := range [][]string{
		{"role", "tenant", "--verb=list", "--resource=deployments"},
		{"rolebinding", "tenant", "--role=tenant", "--user=tenant"},
	} {
		_, err := c.Kubectl(t.Context(), "", slices.Concat([]string{"create", "-n", namespace}, args)...)
		must(t, err)
	}
	tenant, err := c.User("tenant")
	must(t, err)

	status(t, tenant).expect(t, 2, "forbidden", "--namespace")
	framework.Eventually(t, func() error {
		got := status(t, tenant, "-n", namespace)
		if got.code != 0 || !strings.Contains(got.Stderr, "you may not read pods") {
			return fmt.Errorf("%+v", got)
		}
		return nil
	})
}

func statusTakesKubectlsConnectionFlags(t *testing.T, c *framework.Cluster, auditor framework.Access) {
	namespace := c.Namespace(t).Name
	none := []string{"KUBECONFIG=" + os.DevNull}
	execute(t, none, command(t), "status").expect(t, 2, "--kubeconfig")
	execute(t, none, command(t), "status", "--kubeconfig", auditor.Kubeconfig, "--context", "test", "-n", namespace).
		expect(t, 0)
	status(t, auditor, "--context", "other").expect(t, 2, `"other"`)
	status(t, auditor, "--request-timeout", "soon").expect(t, 2, "timeout")
	status(t, framework.Access{Kubeconfig: c.Kubeconfig}, "--as", "nobody").expect(t, 2, `"nobody" cannot list`)
}

func statusWorksAsAKubectlPlugin(t *testing.T, c *framework.Cluster, auditor framework.Access) {
	namespace, plugins := c.Namespace(t).Name, t.TempDir()
	rollOut(t, c, framework.VSphere(namespace, "v1.16.1"))
	must(t, os.Symlink(command(t), filepath.Join(plugins, "kubectl-capiflags")))
	kubectl, err := framework.Tool("kubectl")
	must(t, err)
	env := []string{"PATH=" + plugins, "KUBECONFIG=" + auditor.Kubeconfig}
	execute(t, env, kubectl, "capiflags", "status", "-n", namespace).expect(t, 0, "v1.16.1 Verified")
	execute(t, env, kubectl, "capiflags", "status", "--help").expect(t, 0, "kubectl capiflags status")
}

func TestStatusCommandUsesWhatCapiflagsKeepsInTheCluster(t *testing.T) {
	ctx, c, user := t.Context(), cluster, newAuditor(t, cluster)

	t.Run("a flag set counts in its own namespace only", func(t *testing.T) {
		withSet, other := c.Namespace(t).Name, c.Namespace(t).Name
		set := &v1alpha1.ProviderFlagSet{Spec: v1alpha1.ProviderFlagSetSpec{
			Provider: "infrastructure-acme", Version: "v1.0.0",
			Flags: []v1alpha1.Flag{
				{Name: "workers", Type: v1alpha1.TypeInt, Default: "3", Role: v1alpha1.RoleReconciler},
			},
		}}
		set.Namespace, set.Name = withSet, "acme"
		must(t, c.Client.Create(ctx, set))
		for _, namespace := range []string{withSet, other} {
			apply(t, c, framework.Deployment(namespace, "acme", "infrastructure-acme", "example.com/acme:v1.0.0"))
		}
		status(t, user, "-n", withSet, "--to", "acme=v1.0.0").
			expect(t, 0, "Verified 3", "the settings work as they are")
		status(t, user, "-n", other).expect(t, 0, "Unknown")
	})

	t.Run("an upgrade translates the original arguments again", func(t *testing.T) {
		namespace := c.Namespace(t).Name
		d := apply(t, c, framework.VSphere(namespace, "v1.16.1", generic))
		tuning := framework.Tuning(namespace, "vsphere", framework.Spec{Verbosity: new(int32(2))})
		must(t, c.Client.Create(ctx, tuning))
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
		findings := got.only(t).Upgrade.Findings
		if severityOf(findings, translate.CodeTranslated) != translate.Note ||
			severityOf(findings, translate.CodeDroppedFlag) != "" {
			t.Errorf("got %+v", findings)
		}
	})
}

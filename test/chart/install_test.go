package chart

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capiflags/capiflags/test/framework"
)

// everyFlag sets each value that becomes a flag, so that the manager has to accept them all.
const everyFlag = `
validation: warn
allowProtectedFlags: true
verbosity: 2
controller:
  syncPeriod: 5m
  maxConcurrentReconciles: 2
  writeInterval: 1s
  statusUpdateFrequency: 2s
  kubeAPIQPS: 30
  kubeAPIBurst: 60
  retryBaseDelay: 100ms
  retryMaxDelay: 10s
metrics:
  serviceMonitor: {enabled: true}
`

const misspeltTuning = `
apiVersion: capiflags.io/v1alpha1
kind: ProviderTuning
metadata: {name: vsphere}
spec:
  provider: infrastructure-vsphere
  maxConcurrentReconciles: 7
  flags: {vspherevm-concurency: 5}
`

func TestInstalledChartRunsTheManager(t *testing.T) {
	ctx, c := t.Context(), framework.New(t, framework.Options{})
	if _, err := c.Helm(ctx, "install", "capiflags", chart); !strings.Contains(fmt.Sprint(err), "selfSigned=true") {
		t.Errorf("without cert-manager, got %v, want the value to set", err)
	}
	must(t, c.InstallSchemalessCRDs(ctx, "cert-manager.io", "v1", "Certificate", "Issuer"))
	must(t, c.InstallSchemalessCRDs(ctx, "monitoring.coreos.com", "v1", "ServiceMonitor"))
	values := filepath.Join(t.TempDir(), "values.yaml")
	must(t, os.WriteFile(values, []byte(everyFlag), 0o600))
	release := func(args ...string) {
		t.Helper()
		_, err := c.Helm(ctx, append(args, "--namespace", "tools")...)
		must(t, err)
	}
	release("install", "capiflags", chart, "--create-namespace")
	release("upgrade", "capiflags", chart, "--values", values)
	must(t, c.Adopt(ctx, client.ObjectKey{Namespace: "tools", Name: framework.ManagerName}))
	// A leader that cannot renew its lease on a busy machine exits, and nothing here would restart it.
	_, err := c.StartManager(ctx, "--leader-elect",
		"--leader-elect-lease-duration=2m", "--leader-elect-renew-deadline=90s")
	must(t, err)

	namespace := c.Namespace(t).Name
	provider := framework.VSphere(namespace, "v1.16.1")
	must(t, c.Client.Create(ctx, provider))
	framework.Eventually(t, func() error {
		out, err := c.Kubectl(ctx, misspeltTuning, "apply", "--namespace", namespace, "--filename", "-")
		if err == nil && !strings.Contains(out.Stderr, "vspherevm-concurrency") {
			t.Fatalf("warn-only mode gave no warning with the fix: %+v", out)
		}
		return err
	})
	framework.Eventually(t, func() error {
		var stored appsv1.Deployment
		must(t, c.Client.Get(ctx, client.ObjectKeyFromObject(provider), &stored))
		if args := stored.Spec.Template.Spec.Containers[0].Args; !slices.Contains(args, "--vspherevm-concurrency=7") {
			return fmt.Errorf("the provider is not tuned: %q", args)
		}
		return nil
	})

	release("uninstall", "capiflags")
	if _, err := c.Kubectl(ctx, "", "get", "providertuning", "vsphere", "--namespace", namespace); err != nil {
		t.Errorf("uninstalling lost the tuning: %v", err)
	}
	_, err = c.Helm(ctx, "install", "capiflags", chart,
		"--namespace", "elsewhere", "--create-namespace", "--take-ownership")
	must(t, err)
}

func TestAuthorityIsReadFromAnExistingSecret(t *testing.T) {
	ctx, c := t.Context(), framework.New(t, framework.Options{})
	authority := string(c.Config.CAData)
	_, err := c.Kubectl(ctx, authority, "create", "secret", "generic", "mine", "--from-file=ca.crt=/dev/stdin")
	must(t, err)
	_, err = c.Helm(ctx, "install", "capiflags", chart, "--set", "certificate.existingSecret=mine")
	must(t, err)
	out, err := c.Kubectl(ctx, "", "get", "mutatingwebhookconfiguration", "capiflags",
		"--output", "go-template={{(index .webhooks 0).clientConfig.caBundle | base64decode}}")
	must(t, err)
	if out.Stdout != authority {
		t.Errorf("the webhook trusts %q, want the Secret's ca.crt", out.Stdout)
	}
}

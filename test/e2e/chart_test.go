package e2e

import (
	"context"
	"errors"
	"slices"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/capiflags/capiflags/test/e2e/node"
	"github.com/capiflags/capiflags/test/framework"
)

var managerKey = client.ObjectKey{Namespace: framework.ManagerNamespace, Name: framework.ManagerName}

// chartValues remove the pauses between rollouts.
const chartValues = `
image: {repository: ` + managerImage + `, tag: dev}
certificate: {selfSigned: true}
controller: {writeInterval: 0s, statusUpdateFrequency: 1s}
`

// chartArgs are Helm's arguments for the running release. They are nil while it is absent or modified.
var chartArgs []string

// useChart installs or upgrades our chart, unless it already runs with these extra Helm arguments.
func useChart(t testing.TB, helmArgs ...string) {
	t.Helper()
	args := append([]string{"upgrade", "--install", "capiflags", root + "/config/chart", "--values=-",
		"--force-conflicts",
		"--namespace", managerKey.Namespace, "--create-namespace"}, helmArgs...)
	if slices.Equal(args, chartArgs) {
		return
	}
	chartArgs = nil
	_, err := node.Tool(t.Context(), "helm", chartValues, args...)
	must(t, err)
	// A terminating replica still leads and answers with its old flags, and drops its connections when it exits.
	eventually(t, func() error {
		current, err1 := rolledOut(t.Context(), managerKey)
		all, err2 := podsOf(t.Context(), managerKey)
		if err := errors.Join(err1, err2); err != nil || len(all) == len(current) {
			return err
		}
		return errors.New("an old replica is still terminating")
	})
	eventually(t, func() error { return webhooksAnswer(t.Context()) })
	chartArgs = args
}

// webhooksAnswer sends each webhook configuration a dry run that it must answer.
func webhooksAnswer(ctx context.Context) error {
	const manifests = `
apiVersion: capiflags.io/v1alpha1
kind: ProviderTuning
metadata: {name: probe}
spec: {provider: cluster-api}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: probe, labels: {cluster.x-k8s.io/provider: cluster-api}}
spec:
  selector: {matchLabels: {app: probe}}
  template:
    metadata: {labels: {app: probe}}
    spec:
      containers: [{name: manager, image: "` + coreRepository + `:` + newCore + `",
        args: [--max-concurrent-reconciles=5]}]
`
	out, err := node.Tool(ctx, "kubectl", manifests, "create", "--dry-run=server", "--output=yaml", "--filename=-")
	if err == nil && !strings.Contains(out.Stdout, "--machine-concurrency=5") {
		err = errors.New("the Deployment webhook does not answer")
	}
	return err
}

func uninstallChart(t testing.TB) {
	t.Helper()
	chartArgs = nil
	_, err := node.Tool(t.Context(), "helm", "", "uninstall", "capiflags", "--namespace", managerKey.Namespace)
	must(t, err)
}

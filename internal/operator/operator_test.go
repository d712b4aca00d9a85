package operator_test

import (
	"slices"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/yamledit"
)

func resource(t *testing.T, name, spec string) *operator.Resource {
	t.Helper()
	p, err := operator.Decode(
		[]byte("{kind: InfrastructureProvider, metadata: {namespace: lab, name: " + name + "}, spec: " + spec + "}"))
	if err != nil {
		t.Fatal(err)
	}
	return p
}

// judge returns the findings on a resource that is alone under a release of the operator.
func judge(r *operator.Resource, version operator.Version) (findings translate.Findings) {
	for _, f := range planner.Plan(planner.Input{
		Registry: translate.Builtin(), Resources: []planner.Resource{{Resource: r}}, Operator: version,
		Policy: planner.Policy{Options: translate.Options{Placeholders: true}},
	}).Findings {
		findings = append(findings, f.Finding)
	}
	return findings
}

// summary lists the errors and warnings as "severity code field".
func summary(findings translate.Findings) string {
	var lines []string
	for _, f := range findings {
		if f.Severity != translate.Note {
			lines = append(lines, string(f.Severity)+" "+string(f.Code)+" "+f.Field)
		}
	}
	return strings.Join(lines, "; ")
}

func TestEveryManagerFieldBecomesTheOperatorsArgument(t *testing.T) {
	p := resource(t, "vsphere", `{manager: {
		maxConcurrentReconciles: 5, syncPeriod: 5m, verbosity: 0, cacheNamespace: ns, profilerAddress: ":1",
		controller: {groupKindConcurrency: {VSphereVM: 7}}, health: {healthProbeBindAddress: ":2"},
		metrics: {bindAddress: ":3", diagnosticsAddress: ":4", insecureDiagnostics: true},
		webhook: {host: h, port: 5, certDir: /c},
		leaderElection: {leaderElect: true, leaseDuration: 1m, renewDeadline: 40s, retryPeriod: 0s,
		resourceName: a, resourceNamespace: b},
		featureGates: {B: true, A: false}, additionalArgs: {--x: z}},
		deployment: {containers: [{name: manager, args: {--v: "9", --y: ""}}]}}`)
	w := translate.Workload{Containers: []translate.Container{{Name: "manager"}}}
	got := p.Apply(translate.Builtin(), operator.Deployment{Workload: w}).Workload.Containers[0].Args
	want := strings.Fields(`--v=0 --y= --vspherevm-concurrency=7 --max-concurrent-reconciles=5
		--namespace=ns --health-addr=:2
		--metrics-bind-addr=:3 --diagnostics-address=:4 --webhook-host=h --webhook-cert-dir=/c --profiler-address=:1
		--leader-elect=true --leader-election-id=b/a --leader-elect-lease-duration=60s --leader-elect-renew-deadline=40s
		--insecure-diagnostics=true --webhook-port=5 --sync-period=300s --feature-gates=A=false,B=true --x=z`)
	if !slices.Equal(got, want) {
		t.Errorf("\n got %q\nwant %q", got, want)
	}
}

func TestAResourceIsJudgedAlone(t *testing.T) {
	const patch = `patches: [{target: {kind: Deployment}, patch: '[{op: add, ` +
		`path: /spec/template/spec/containers/0/args/-, value: --bogus=1}]'}]`
	const (
		bogus    = `manager: {featureGates: {Bogus: true}}`
		assumed  = "warning assumed-release spec; warning unknown-gate spec.manager.featureGates[Bogus]"
		rejected = "error unknown-gate spec.manager.featureGates[Bogus]"
	)
	patchFor := func(target string) string {
		return `patches: [{target: ` + target +
			`, patch: '[{op: add, path: /spec/template/spec/containers/0/args/-, value: --v=2}]'}]`
	}
	for _, test := range []struct{ name, spec, want string }{
		{"vsphere", `null`, ""},
		{
			"vsphere", `{version: "${V}", manager: {health: {}, metrics: {}, webhook: {}, verbosity: 1, ` +
				`maxConcurrentReconciles: "${N}"}}`, "warning not-in-repository spec.version",
		},
		{"vsphere", `{version: "${V}"}`, ""},
		{"vsphere", `{version: v1.16.1, manager: {"--v": 2}}`, "warning ignored-field spec.manager[--v]"},
		{"vsphere", `{version: junk}`, "error invalid-field spec.version"},
		{"vsphere", `{version: v1.16.1, manager: {syncPeriod: -5m}}`, "error invalid-value spec.manager.syncPeriod"},
		{
			"vsphere", `{version: v1.16.1, manager: {syncPeriod: 400ms}}`,
			"warning ignored-field spec.manager.syncPeriod",
		},
		{
			"vsphere", `{version: v1.16.1, manager: {gracefulShutDown: 1m}}`,
			"warning ignored-field spec.manager.gracefulShutDown",
		},
		{
			"vsphere", `{version: v1.16.1, manager: {syncPerod: 1m}, syncPeriod: 1m}`,
			"warning ignored-field spec.manager.syncPerod; warning ignored-field spec.syncPeriod",
		},
		{
			"vsphere", `{version: v1.16.1, manager: {webhook: {host: a}}}`,
			"error unknown-flag spec.manager.webhook.host",
		},
		{
			"vsphere", `{version: v1.16.1, manager: {webhook: {port: 99999}}}`,
			"error invalid-value spec.manager.webhook.port",
		},
		{
			"vsphere", `{version: v1.16.1, manager: {featureGates: {Bogus: true}}}`,
			"error unknown-gate spec.manager.featureGates[Bogus]",
		},
		{
			"vsphere", `{version: v1.16.1, manager: {additionalArgs: {watch-filter: a}}}`,
			"error invalid-name spec.manager.additionalArgs[watch-filter]",
		},
		{
			"vsphere", `{version: v1.16.1, manager: {additionalArgs: {--v: "4"}}}`,
			"error arg-collision spec.manager.additionalArgs[--v]",
		},
		{
			"vsphere", `{version: v1.16.1, manager: {syncPeriod: 1m, additionalArgs: {--sync-period: 2m}}}`,
			"error arg-collision spec.manager.additionalArgs[--sync-period]",
		},
		{
			"vsphere", `{version: v1.16.1, manager: {leaderElection: {leaderElect: true, resourceName: a, ` +
				`resourceNamespace: b}}}`, "error broken-rule spec.manager.leaderElection.resourceName",
		},
		{
			"vsphere", `{version: v1.16.1, deployment: {containers: [{name: manager, args: {"-- v": "9"}}]}}`,
			"error invalid-name spec.deployment.containers[0].args[-- v]",
		},
		{
			"vsphere", `{version: v1.16.1, deployment: {containers: [{name: manger}]}}`,
			"error unknown-container spec.deployment.containers[0].name",
		},
		{
			"vsphere", `{version: v1.16.1, deployment: {containers: [{name: manager, args: {--v: 3}}]}}`,
			"warning invalid-field spec.deployment.containers[0].args[--v]",
		},
		{
			"vsphere", `{version: v1.8.0, deployment: {containers: [{name: manager, imageUrl: "a:v1.7.4", ` +
				`args: {--max-concurrent-reconciles: "15"}}]}}`, "",
		},
		{
			"vsphere", `{version: v1.16.1, deployment: {containers: [{name: manager, imageUrl: "a:dev", ` +
				`args: {--x: z}}]}}`,
			"warning assumed-release spec; warning unknown-flag spec.deployment.containers[0].args[--x]",
		},
		{"vsphere", `{version: v1.16.1, ` + patch + `}`, "error unknown-flag spec.patches[0].patch"},
		{"virtink", `{version: v0.7.0, ` + patch + `}`, ""},
		{
			"vsphere", `{version: v1.16.1, manifestPatches: ['{apiVersion: apps/v1, kind: Deployment, ` +
				`spec: {template: {spec: {containers: [{name: manager, image: "a:v1.16.1", args: [--x]}]}}}}']}`,
			"error unknown-flag spec.manifestPatches[0]",
		},
		{"vsphere", `{version: v1.16.1, manifestPatches: [a], ` + patch + `}`, "error invalid-patch spec.patches"},
		{
			"azure", `{version: v1.26.0, ` +
				`additionalDeployments: {azureserviceoperator-controller-manager: ` +
				`{deployment: {containers: [{name: manager, args: {--crd-pattern: a}}]}}}}`, "",
		},
		{
			"azure", `{version: v1.26.0, additionalDeployments: {capz-controller-manager: {manager: {verbosity: 2}}}}`,
			"warning ignored-field spec.additionalDeployments[capz-controller-manager]",
		},
		{
			"vsphere", `{manager: {featureGates: {` + strings.Repeat("A: true,", 257) + `}}}`,
			"error invalid-field spec.manager.featureGates[A]; error invalid-field spec",
		},
		{
			"azure", `{version: v1.26.0, additionalDeployments: {aso: {manager: {maxConcurrentReconciles: 2}}}}`,
			"warning unknown-release spec.additionalDeployments[aso].manager.maxConcurrentReconciles",
		},
		{"kubekey", `{version: v3.1.12, deployment: {containers: [{name: manager}]}}`, ""},
		{
			"kubekey", `{version: v4.0.6, deployment: {containers: [{name: manager}]}}`,
			"error unknown-container spec.deployment.containers[0].name",
		},
		{
			"digitalocean", `{version: v1.6.0, manager: {maxConcurrentReconciles: 5}}`,
			"error no-equivalent spec.manager.maxConcurrentReconciles",
		},
		{
			"vsphere", `{version: v1.16.1, deployment: {containers: [{name: manager, imageUrl: "a:v1.15.3"}]}}`,
			"error unknown-flag spec.version",
		},
		{
			"vsphere", `{version: v1.16.1, deployment: {containers: [{name: kube-rbac-proxy}]}}`,
			"warning unknown-container spec.deployment.containers[0].name",
		},
		{"vsphere", `{version: latest}`, "error invalid-field spec.version"},
		{
			"vsphere", `{version: v1.16.1, manager: {health: {livenessEndpointName: live, ` +
				`readinessEndpointName: healthz}}}`,
			"warning address-mismatch spec.manager.health.livenessEndpointName",
		},
		{"vsphere", `{version: v1.16.1, ` + patchFor(`{}`) + `}`, "error invalid-patch spec.patches[0].target"},
		{
			"vsphere", `{version: v1.16.1, ` +
				patchFor(`{labelSelector: cluster.x-k8s.io/provider=infrastructure-vsphere}`) + `}`,
			"error invalid-patch spec.patches[0].target",
		},
		{
			"vsphere", `{version: v1.16.1, ` +
				patchFor(`{labelSelector: control-plane=controller-manager, namespace: lab}`) + `}`, "",
		},
		{
			"vsphere", `{version: v1.16.1, ` + patchFor(`{kind: Deployment, namespace: capv-system}`) + `}`,
			"warning ignored-field spec.patches[0].target.namespace",
		},
		{"vsphere", `{version: v1.16.1, variables: {A: b}}`, "warning ignored-field spec.variables"},
		{
			"vsphere", `{version: v1.16.1, fetchConfig: {url: "https://example.com/fork/releases"}, ` + bogus + `}`,
			assumed,
		},
		{
			"vsphere", `{version: v1.16.1, ` +
				`fetchConfig: ` +
				`{url: "https://github.com/kubernetes-sigs/cluster-api-provider-vsphere-fork/releases"}, ` +
				bogus + `}`, assumed,
		},
		{"vsphere", `{version: v1.16.1, fetchConfig: {oci: example.com/capv}, ` + bogus + `}`, assumed},
		{
			"vsphere", `{version: v1.16.1, ` +
				`fetchConfig: {url: "https://github.com/kubernetes-sigs/cluster-api-provider-vsphere/releases"}, ` +
				bogus + `}`, rejected,
		},
		{"vsphere", `{version: v1.16.1, fetchConfig: {selector: {matchLabels: {a: b}}}, ` + bogus + `}`, rejected},
		{"aws", `{version: v2.11.1, manager: {syncPeriod: 30m}}`, "error broken-rule spec.manager.syncPeriod"},
	} {
		findings := judge(resource(t, test.name, test.spec), "")
		if got := summary(findings); got != test.want {
			t.Errorf("%s:\n got %s\nwant %s\n%v", test.spec, got, test.want, findings)
		}
	}
}

func TestEveryKindGetsClusterctlsLabel(t *testing.T) {
	var labels []string
	for _, kind := range operator.Kinds() {
		labels = append(labels,
			operator.Read(kind, yamledit.Set(nil, yamledit.String("x"), "metadata", "name")).Provider)
	}
	if got := strings.Join(labels,
		" "); got != "x bootstrap-x control-plane-x infrastructure-x ipam-x addon-x runtime-extension-x" {
		t.Error(got)
	}
}

func TestOfSeveralDeploymentsOnlyTheUsualNameGetsTheSpec(t *testing.T) {
	p := resource(t, "kubekey",
		`{manager: {verbosity: 2}, additionalDeployments: {kk-controller-manager: {manager: {verbosity: 3}}}}`)
	for name, want := range map[string]string{
		"capkk-controller-manager": "--v=2", "kk-controller-manager": "--v=3", "other": "",
	} {
		d := operator.Deployment{
			OneOfSeveral: true, Workload: translate.Workload{
				Name: name, Containers: []translate.Container{{Name: "manager"}},
			},
		}
		if got := strings.Join(p.Apply(translate.Builtin(), d).Workload.Containers[0].Args, " "); got != want {
			t.Errorf("%s got %q, want %q", name, got, want)
		}
	}
}

func parse(t *testing.T, text string) *yaml.Node {
	t.Helper()
	node, err := yamledit.ParseValue("the input", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return node
}

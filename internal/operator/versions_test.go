package operator_test

import (
	"strings"
	"testing"

	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/translate"
)

func TestVersionsAreReadAsPeopleWriteThem(t *testing.T) {
	for text, want := range map[string]operator.Version{
		"v0.25.0": "v0.25.0", "0.9.2": "v0.9.2", "0.26": "v0.26.0", "0.26.x": "v0.26.0", "~0.24.1": "v0.24.1",
		"v0.25.0-rc.1": "v0.25.0",
		"":             "", "latest": "", ">=0.20.0": "", "0.x": "", "0.0.0": "", "v0.025.0": "",
	} {
		if got, err := operator.ParseVersion(" " + text); got != want || (err == nil) != (want != "") {
			t.Errorf("%q gives %q and %v, want %q", text, string(got), err, string(want))
		}
	}
}

func TestAnImageTellsTheOperatorsVersion(t *testing.T) {
	const other = "another program"
	for image, want := range map[string]operator.Version{
		"mirror:5000/capi/cluster-api-operator:v0.25.0@sha256:00": "v0.25.0",
		"cluster-api-operator@sha256:00":                          "",
		"cluster-api-operator:dev":                                "",
		"rancher/turtles:v0.25.0":                                 "v0.23.0",
		"example.com/rancher/turtles:v0.25.6":                     "v0.23.1",
		"rancher/turtles:v0.21.0":                                 "v0.18.1",
		"example.com/zoo/turtles:v0.25.0":                         other,
		"cluster-api-operator-plugin:v0.25.0":                     other,
	} {
		got, runsOperator := operator.ImageVersion(image)
		if !runsOperator {
			got = other
		}
		if got != want {
			t.Errorf("%s gives %q, want %q", image, string(got), string(want))
		}
	}
	if got, _ := operator.TurtlesVersion("108.0.1+up0.26.2"); got != "v0.27.0" {
		t.Errorf("Rancher's chart gives %s", got)
	}
}

func TestEachChangeOfTheOperatorComesWithItsRelease(t *testing.T) {
	const (
		patch = `{patches: [{target: {kind: Deployment}, patch: '[{op: add, ` +
			`path: /spec/template/spec/containers/0/args/-, value: --x=1}]'}]}`
		shipped = "--feature-gates=A=True,B=true --insecure-diagnostics=true"
		forced  = "--feature-gates=A=True,B=true --insecure-diagnostics=false"
	)
	for _, test := range []struct {
		last, first           operator.Version
		spec                  string
		oneOfSeveral, isProxy bool
		before, after         string
	}{
		{
			"v0.8.1", "v0.9.0", `{manager: {verbosity: 2}}`, true, false, shipped + " --v=2; ",
			shipped + "; warning ignored-field spec.manager",
		},
		{
			"v0.11.0", "v0.12.0", `{additionalDeployments: {x: {manager: {verbosity: 2}}}}`, true, false,
			shipped + "; warning ignored-field spec.additionalDeployments", shipped + " --v=2; ",
		},
		{
			"v0.18.1", "v0.19.0", `{manager: {additionalArgs: {--x: "1"}}}`, false, false,
			shipped + "; warning ignored-field spec.manager.additionalArgs", shipped + " --x=1; ",
		},
		{
			"v0.19.0", "v0.20.0", `{manager: {verbosity: 2}}`, false, true,
			shipped + " --v=2; warning unknown-container spec.manager", shipped + " --v=2; ",
		},
		{
			"v0.23.1", "v0.24.0", `{manager: {metrics: {diagnosticsAddress: a, insecureDiagnostics: true}}}`, false,
			false,
			shipped + "; warning ignored-field spec.manager.metrics.diagnosticsAddress; " +
				"warning ignored-field spec.manager.metrics.insecureDiagnostics",
			shipped + " --diagnostics-address=a; ",
		},
		{
			"v0.23.1", "v0.24.0", `{manager: {}}`, false, false, shipped + "; ",
			forced + "; warning overridden spec.manager",
		},
		{
			"v0.25.0", "v0.26.0", `{manager: {}}`, false, false, forced + "; warning overridden spec.manager",
			shipped + "; ",
		},
		{
			"v0.24.1", "v0.25.0", patch, false, false, shipped + "; warning ignored-field spec.patches",
			shipped + " --x=1; ",
		},
		{
			"v0.24.1", "v0.25.0", `{deployment: {containers: [{name: other, args: {--x: "1"}}]}}`, false, false,
			shipped + "; warning unknown-container spec.deployment.containers[0].name",
			shipped + "; error unknown-container spec.deployment.containers[0].name",
		},
		{
			"v0.25.0", "v0.26.0", `{manager: {featureGates: {C: true}, metrics: {insecureDiagnostics: true}}}`, false,
			false,
			"--feature-gates=C=true --insecure-diagnostics=true; ",
			"--feature-gates=A=false,B=true,C=true --insecure-diagnostics=true; " +
				"warning overridden spec.manager.featureGates",
		},
	} {
		d := operator.Deployment{OneOfSeveral: test.oneOfSeveral,
			Node: parse(t, "spec: {template: {spec: {containers: [{name: manager}]}}}"), Workload: translate.Workload{
				Name: "x", Containers: []translate.Container{{Name: "manager", Args: strings.Fields(shipped)}},
			}}
		if test.isProxy {
			d.Manager, d.Workload.Containers = 1, append([]translate.Container{{Name: "proxy"}},
				d.Workload.Containers...)
		}
		for version, want := range map[operator.Version]string{test.last: test.before, test.first: test.after} {
			r := resource(t, "acme", test.spec).ForOperator(version)
			result := r.Apply(translate.Builtin(), d)
			got := strings.Join(result.Workload.Containers[d.Manager].Args, " ") + "; " +
				summary(append(r.Validate([]operator.Deployment{d}), result.Findings...))
			if got != want {
				t.Errorf("%s under %s:\n got %s\nwant %s", test.spec, version, got, want)
			}
		}
	}
}

func TestAnOlderOperatorIsJudgedOnTheShippedManifest(t *testing.T) {
	const gate = "manager: {featureGates: {EKSFargate: true}}"
	for _, test := range []struct {
		operator         operator.Version
		name, spec, want string
	}{
		{"v0.23.1", "vsphere", "{version: v1.7.4, manager: {syncPeriod: 5m}}", ""},
		{"v0.24.1", "vsphere", "{version: v1.7.4, manager: {syncPeriod: 5m}}", "warning dropped-flag spec.manager"},
		{"v0.24.1", "vsphere", "{version: v1.16.1, manager: {syncPeriod: 5m}}", ""},
		{"v0.25.0", "aws", "{version: v2.11.1, " + gate + "}", ""},
		{
			"v0.25.0", "aws",
			"{version: v2.11.1, deployment: {containers: [{name: manager, args: {--feature-gates: EKS=false}}]}, " +
				gate + "}",
			"warning caution spec.deployment.containers[0].args[--feature-gates]; " +
				"warning caution spec.manager.featureGates",
		},
		// This release ships every gate at its default, so the argument loses nothing.
		{
			"v0.28.0", "docker",
			"{version: v1.14.0, deployment: {containers: [{name: manager, " +
				"args: {--feature-gates: MachinePool=true}}]}}",
			"",
		},
		{
			"v0.28.0", "azure",
			"{version: v1.17.0, deployment: {containers: [{name: manager, args: {--feature-gates: ASOAPI=true}}]}}",
			"warning caution spec.deployment.containers[0].args[--feature-gates]",
		},
	} {
		if got := summary(judge(resource(t, test.name, test.spec), test.operator)); got != test.want {
			t.Errorf("%s under %s:\n got %s\nwant %s", test.spec, test.operator, got, test.want)
		}
	}
}

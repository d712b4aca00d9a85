package sources

import (
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/yamledit"
)

func parse(t *testing.T, text string) *yaml.Node {
	t.Helper()
	node, err := yamledit.ParseValue("the input", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return node
}

func TestChartRendersEachFormOfValues(t *testing.T) {
	const gates = "manager: {featureGates: {aws: {A: true}}}"
	for name, test := range map[string]struct {
		version                     operator.Version
		values, providers, problems string
	}{
		"only the listed providers are rendered": {
			"", "infrastructure: {aws: {}}",
			"infrastructure-aws null", "",
		},
		"a string without a version inherits the one before": {
			"", `{core: "own:cluster-api:v1.8.5", addon: "helm:v0.2.0; fleet"}`,
			`cluster-api {"version":"v1.8.5"}; addon-helm {"version":"v0.2.0"}; addon-fleet {"version":"v0.2.0"}`,
			"warning caution addon",
		},
		"the first gates are flat": {
			"v0.9.1", "{infrastructure: 'aws:v2', manager: {featureGates: {A: true}}}",
			`infrastructure-aws {"version":"v2","manager":{"featureGates":{"A":true}}}`, "",
		},
		"gates at the top reach a provider by name, and not its own": {
			"v0.24.1", "{ipam: {aws: {manager: {featureGates: {B: true}}}}, " + gates + "}",
			`ipam-aws {"manager":{"featureGates":{"A":true}}}`,
			"warning ignored-field ipam[aws].manager.featureGates",
		},
		"and later the reverse": {
			"v0.25.0", "{ipam: {aws: {manager: {featureGates: {B: true}}}}, " + gates + "}",
			`ipam-aws {"manager":{"featureGates":{"B":true}}}`,
			"warning ignored-field manager.featureGates[aws]",
		},
		"an implied core gets no gates": {
			"v0.18.1", "{bootstrap: rke2, manager: {featureGates: {core: {A: true}}}}",
			"bootstrap-rke2 null", "warning ignored-field manager.featureGates[core]",
		},
		"dropped keys are named": {
			"", "core: {x: {version: v1, versio: v2, enabled: false, patches: [a], " +
				"manager: {syncPeriod: 1m, metrics: {bindAddress: a}}}}",
			`x {"version":"v1"}`,
			"warning ignored-field core[x].versio; warning ignored-field core[x].enabled; " +
				"warning ignored-field core[x].patches; " +
				"warning ignored-field core[x].manager.syncPeriod; " +
				"warning ignored-field core[x].manager.metrics.bindAddress",
		},
		"deployment needs v0.26": {
			"v0.25.0", "core: {x: {deployment: {replicas: 2}}}",
			"x null", "warning ignored-field core[x].deployment",
		},
		"metrics need v0.28": {
			"v0.27.0", "core: {x: {manager: {metrics: {insecureDiagnostics: true}}}}",
			"x null", "error invalid-field core[x].manager.metrics",
		},
		"a source needs a spec": {
			"", "core: {x: {fetchConfig: {url: a}}}",
			"x null", "warning ignored-field core[x].fetchConfig",
		},
		"a new chart refuses a list": {"v0.19.0", "core: cluster-api", "", "error invalid-field core"},
		"and also an empty list":     {"v0.19.0", `{core: "", addon: null}`, "", "error invalid-field core"},
		"an old chart refuses a map": {"v0.18.1", "core: {cluster-api: {}}", "", "error invalid-field core"},
		"too many colons":            {"v0.18.1", "core: a:b:c:d", "", "error invalid-field core"},
	} {
		chart := readChart(parse(t, test.values), test.version)
		var providers []string
		for _, p := range chart.providers {
			spec := "null"
			if node := yamledit.Get(p.node, "spec"); node != nil {
				spec = strings.ReplaceAll(string(yamledit.JSON(node)), " ", "")
			}
			providers = append(providers, operator.Read(yamledit.Text(p.node, "kind"), p.node).Provider+" "+spec)
		}
		if got := strings.Join(providers, "; "); got != test.providers {
			t.Errorf("%s:\n got %s\nwant %s", name, got, test.providers)
		}
		if got := summary(chart.problems); got != test.problems {
			t.Errorf("%s:\n got %s\nwant %s", name, got, test.problems)
		}
	}
}

func TestChartTellsWhichOperatorItInstalls(t *testing.T) {
	for _, test := range []struct {
		values        string
		chart, wanted operator.Version
	}{
		{"core: {cluster-api: {}}", "", ""},
		{"core: cluster-api", "", "v0.18.1"},
		{"core: cluster-api", "v0.14.0", "v0.14.0"},
		{"{core: cluster-api, image: {manager: {tag: v0.13.0}}}", "v0.14.0", "v0.13.0"},
		{"image: {manager: {tag: dev}}", "v0.26.0", "v0.26.0"},
	} {
		if got := readChart(parse(t, test.values), test.chart).installs; got != test.wanted {
			t.Errorf("%s in the chart %q gives %q, want %q",
				test.values, string(test.chart), string(got), string(test.wanted))
		}
	}
}

func TestAFindingPointsIntoTheValues(t *testing.T) {
	values := parse(t, "{infrastructure: {aws: {version: v2}}, manager: {featureGates: {aws: {A: true}}}, "+
		"additionalDeployments: {x: {}}}")
	provider := readChart(values, "v0.24.1").providers[0]
	for field, want := range map[string]string{
		"spec":                                "infrastructure[aws]",
		"metadata.name":                       "infrastructure[aws]",
		"spec.version":                        "infrastructure[aws].version",
		"spec.manager.featureGates[A]":        "manager.featureGates[aws][A]",
		"spec.additionalDeployments[x].other": "additionalDeployments[x].other",
	} {
		if got := provider.valuesField(field); got != want {
			t.Errorf("%s is at %s, want %s", field, got, want)
		}
	}
}

func summary(findings translate.Findings) string {
	var lines []string
	for _, f := range findings {
		if f.Severity != translate.Note {
			lines = append(lines, string(f.Severity)+" "+string(f.Code)+" "+f.Field)
		}
	}
	return strings.Join(lines, "; ")
}

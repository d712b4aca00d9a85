package expand_test

import (
	"os"
	"slices"
	"strings"
	"testing"
)

const (
	chartValues = `infrastructure:
  vsphere:
    version: v1.16.1 # pinned
    manager: {maxConcurrentReconciles: 20, verbosity: 4}
`
	listedContainer = "infrastructure:\n  vsphere:\n    deployment: {containers: [{name: manager, imageUrl: " +
		image + ":v1.16.1}]}\n"
	argoApp = `apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: capi}
spec:
  source:
    chart: cluster-api-operator
    targetRevision: 0.28.0
    helm:
`
	umbrella = "apiVersion: v2\nname: a\nversion: 1.0.0\n" +
		"dependencies: [{name: cluster-api-operator, version: 0.28.0, repository: 'https://example.com'}]\n"
)

func indented(text string, spaces int) string {
	pad := strings.Repeat(" ", spaces)
	return pad + strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n"+pad) + "\n"
}

func helmRelease(version, values string) string {
	return strings.Replace(oldOperator, "0.23.1", version, 1) + "  values:\n" + indented(values, 4)
}

func read(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(name)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestChartValuesAreWrittenWhereverTheyLie(t *testing.T) {
	fromConfigMap := strings.Replace(oldOperator, "0.23.1", "0.28.0", 1) +
		"  valuesFrom: [{kind: ConfigMap, name: v}]\n"
	// The edit must go into the file v.yaml.
	tests := map[string]files{
		"a file of its own": {"v.yaml": chartValues},
		"CRLF":              {"v.yaml": strings.ReplaceAll(chartValues, "\n", "\r\n")},
		"a HelmRelease":     {"v.yaml": helmRelease("0.28.0", chartValues)},
		"a HelmRelease that kustomize builds": {
			"v.yaml": helmRelease("0.28.0", chartValues), "kustomization.yaml": "resources: [v.yaml]",
		},
		"a kustomize patch of a HelmRelease": {
			"r.yaml":             helmRelease("0.28.0", "infrastructure: {vsphere: {namespace: a}}"),
			"v.yaml":             helmRelease("0.28.0", chartValues),
			"kustomization.yaml": "resources: [r.yaml]\npatches: [{path: v.yaml}]",
		},
		"a post-rendered HelmRelease": {
			"v.yaml": helmRelease("0.28.0", chartValues) +
				"  postRenderers: [{kustomize: {images: [{name: a, newTag: b}]}}]\n",
		},
		"a ConfigMap": {
			"r.yaml": fromConfigMap,
			"v.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: v}\ndata:\n  values.yaml: |\n" +
				indented(chartValues, 4),
		},
		"a generated ConfigMap": {
			"r.yaml": fromConfigMap, "v.yaml": chartValues,
			"kustomization.yaml": "resources: [r.yaml]\ngeneratorOptions: {disableNameSuffixHash: true}\n" +
				"configMapGenerator: [{name: v, files: [values.yaml=v.yaml]}]",
		},
		"a block of an Application": {"v.yaml": argoApp + "      values: |\n" + indented(chartValues, 8)},
		"the later of two files": {
			"a.yaml":    argoApp + "      valueFiles: [/base.yaml, /v.yaml]\n",
			"base.yaml": listedContainer, "v.yaml": chartValues,
		},
		"an umbrella chart": {
			"a.yaml": strings.Replace(argoApp, "chart: cluster-api-operator", "path: c", 1) +
				"      valueFiles: [/v.yaml]\n",
			"c/Chart.yaml": umbrella, "c/values.yaml": "cluster-api-operator:\n" + indented(listedContainer, 2),
			"v.yaml": "cluster-api-operator:\n" + indented(chartValues, 2),
		},
		"kustomize's helmCharts": {
			"v.yaml":             chartValues,
			"kustomization.yaml": "helmCharts: [{name: cluster-api-operator, version: 0.28.0, valuesFile: v.yaml}]",
		},
	}
	for name, all := range tests {
		t.Run(name, func(t *testing.T) {
			s := scenario{files: all}
			s.create(t)
			want := []string{flag20, `"--v":"4"`}
			if strings.Contains(built(t, "."), image) {
				want = append(want, image)
			}
			if saved, errors := s.write(t); !slices.Equal(saved, []string{"v.yaml"}) {
				t.Fatalf("wrote %v; errors: %v", saved, errors)
			}
			expectText(t, "the build", built(t, "."), want)
			expectText(t, "v.yaml", read(t, "v.yaml"), []string{"# pinned", "!maxConcurrentReconciles"})
			if saved, errors := s.write(t); len(saved)+len(errors) > 0 {
				t.Errorf("a second run wrote %v; errors: %v", saved, errors)
			}
		})
	}
}

func TestChartValuesFollowAChangedDefault(t *testing.T) {
	s := scenario{files: files{"v.yaml": helmRelease("0.28.0", chartValues), "d.yaml": defaults}}
	s.create(t)
	for _, period := range []string{"7m", "9m"} {
		if err := os.WriteFile("d.yaml", []byte(strings.Replace(defaults, "7m", period, 1)), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, errors := s.write(t); len(errors) > 0 {
			t.Fatal(errors)
		}
		expectText(t, "the build", built(t, "."), []string{`"--sync-period":"` + period, flag20})
	}
}

func TestChartValuesThatCannotBeWrittenAreLeftAndNamed(t *testing.T) {
	const core = "core: {cluster-api: {version: v1.11.5}}"
	tests := map[string]struct {
		scenario

		says string
	}{
		"an old chart": {scenario{files: files{"v.yaml": helmRelease("0.24.0", chartValues)}}, "chart to v0.26.0"},
		"a string list": {
			scenario{files: files{"v.yaml": helmRelease("0.18.1", "core: cluster-api:v1.9.6")}}, "v0.26.0",
		},
		"a patch for core": {
			scenario{ordered: true, files: files{"v.yaml": helmRelease("0.28.0", core), "d.yaml": defaults}},
			"leave --ordered out",
		},
		"values in quotes": {
			scenario{files: files{"v.yaml": argoApp + `      values: "` + core + `"`}}, "in a file or a | block",
		},
		"SOPS": {scenario{files: files{"v.yaml": helmRelease("0.28.0", core) + sops}}, "SOPS"},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			test.files["d.yaml"] = strings.Replace(defaults, "syncPeriod: 7m", "kubeAPI: {qps: 60, burst: 90}", 1)
			test.create(t)
			workspace, result := test.run(t)
			var said string
			for _, f := range result.Findings {
				said += f.String() + "\n"
			}
			expectText(t, "the findings", said, []string{test.says})
			if len(workspace.Edited()) > 0 {
				t.Error("a file was edited")
			}
		})
	}
}

package sources_test

import (
	"os/exec"
	"testing"
)

func TestLocalCharts(t *testing.T) {
	if _, err := exec.LookPath("helm"); err != nil || testing.Short() {
		t.Skip("needs helm on the PATH, and does not run with -short")
	}
	const (
		chart    = "-- c/Chart.yaml --\n{apiVersion: v2, name: c, version: 1.0.0}\n"
		template = "-- c/templates/p.yaml --\n"
		body     = "kind: CoreProvider\nmetadata: {name: cluster-api}\nspec: {version: v1.9.0}\n"
		provider = "apiVersion: operator.cluster.x-k8s.io/v1alpha2\n" + body
		found    = "/cluster-api {version:v1.9.0}"
		lookup   = `(lookup "v1" "Namespace" "" "a")`
	)
	guarded := func(condition string) string {
		return "{{ if " + condition + " }}\n" + provider + "{{ end }}\n"
	}
	repositories{
		"in a .gotmpl": {chart + "-- c/templates/p.gotmpl --\n" + provider, found},
		"in a file that a template reads": {
			chart + "-- c/all/p.txt --\n" + provider + template +
				`{{ range $p, $_ := .Files.Glob "all/*" }}{{ $.Files.Get $p }}{{ end }}`, found,
		},
		"under a computed apiVersion": {
			chart + template + `apiVersion: {{ print "operator.cluster.x-k8s.io" "/v1alpha2" }}` + "\n" + body, found,
		},
		"behind a served kind": {
			chart + template +
				guarded(`.Capabilities.APIVersions.Has "operator.cluster.x-k8s.io/v1alpha2/CoreProvider"`), found,
		},
		"behind another API": {
			chart + template + guarded(`.Capabilities.APIVersions.Has "cert-manager.io/v1"`),
			"c/templates/p.yaml: not-modelled",
		},
		"behind a lookup in a helper": {
			chart + "-- c/templates/_h.tpl --\n{{ define \"up\" }}{{ if " + lookup + " }}y{{ end }}{{ end }}\n" +
				template + `{{ $up := include "up" . }}` + guarded("$up"), "c/templates/p.yaml: not-modelled",
		},
		"beside a lookup":   {chart + template + guarded("not "+lookup), found},
		"switched off":      {chart + template + guarded(".Values.up"), "c/templates/p.yaml: not-in-repository"},
		"switched on in ci": {chart + template + guarded(".Values.up") + "-- c/ci/a.yaml --\nup: true", found},
		"switched on in a second document": {
			chart + template + guarded(".Values.up") + "-- c/values-a.yaml --\nup: false\n---\nup: true", found,
		},
		"a manager that is switched off": {
			chart + "-- c/values.yaml --\nimage: {registry: example.com, name: cluster-api-controller}\n" + template +
				"{{ if .Values.up }}\nkind: Deployment\n{{ end }}", "c/values.yaml: not-in-repository",
		},
		"only mentioned": {
			chart + template + "# operator.cluster.x-k8s.io/v1alpha2\n{apiVersion: v1, kind: Service}", "",
		},
		"ignored files": {
			chart + template + provider + "-- c/.helmignore --\n# old\r\nold/\r\n/templates/*.md\r\n" +
				"-- c/templates/README.md --\n{{ broken\n-- c/templates/old/p.yaml --\n" + provider, found,
		},
	}.run(t)
}

func TestChartsThatAreKeptElsewhere(t *testing.T) {
	chart := func(name, version, values string) string {
		return "-- fleet.yaml --\nhelm: {chart: '" + name + "', version: '" + version + "', values: " + values + "}\n"
	}
	const (
		gates    = "{core: {cluster-api: {version: v1.9.0, manager: {featureGates: {A: true}}}}}"
		kept     = "capi-system/cluster-api {manager:{featureGates:{A:true}} version:v1.9.0}"
		dropped  = "capi-system/cluster-api {version:v1.9.0}\nfleet.yaml: ignored-field"
		resource = "apiVersion: operator.cluster.x-k8s.io/v1alpha2, kind: CoreProvider, metadata: {name: a}"
		umbrella = "{cluster-api-operator: " + gates + "}"
	)
	repositories{
		"a range with an upper bound": {chart("cluster-api-operator", ">=0.20 <0.25", gates), dropped},
		"a range of alternatives":     {chart("cluster-api-operator", "0.21.x || 0.26.x", gates), kept},
		"an archive":                  {chart("https://h/cluster-api-operator-0.24.0.tgz?a=b", "", gates), dropped},
		"an umbrella chart":           {chart("platform", "0.20.0", umbrella), kept},
		"an umbrella chart that is published from the repository": {
			chart("platform", "", umbrella) + "-- c/Chart.yaml --\n" +
				"{name: platform, version: 1.0.0, dependencies: [{name: cluster-api-operator, version: 0.24.0}]}",
			dropped,
		},
		"a renamed copy": {chart("capi-operator", "", gates), "fleet.yaml: not-in-repository"},
		"a provider as values": {
			chart("raw", "", "{resources: [{"+resource+"}]}"), "fleet.yaml: unread-form",
		},
		"a provider as text in a values file": {
			"-- fleet.yaml --\nhelm: {chart: raw, repo: 'https://h', valuesFiles: [v.yaml]}\n" +
				"-- v.yaml --\ntemplates: ['{" + resource + "}']", "v.yaml: unread-form",
		},
		"a reference to a kind": {chart("metrics", "", "{watch: [{kind: CoreProvider}]}"), ""},
	}.run(t)
}

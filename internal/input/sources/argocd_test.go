package sources_test

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/capiflags/capiflags/internal/input"
	"github.com/capiflags/capiflags/internal/translate"
)

func TestArgoCDApplication(t *testing.T) {
	const app = `
-- app.yaml --
apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: capi}
spec:
  destination: {namespace: argo}
  sources:
  - {repoURL: https://example.com/own, ref: own}
`
	chart := "-- capi.yaml --\n" + coreValues("v1.7.0") + app + `  - chart: cluster-api-operator
    helm:
      valueFiles: [$own/capi.yaml]
`
	missing := app + "  - chart: cluster-api-operator\n    helm:\n      valueFiles: [$own/gone.yaml]\n"
	repositories{
		"valueFiles": {chart, "capi-system/cluster-api {version:v1.7.0}"},
		"valuesObject wins over values and valueFiles": {
			chart + "      valuesObject: " + coreValues("v1.9.0") + "\n      values: \"" + coreValues("v1.8.0") + `"`,
			"capi-system/cluster-api {version:v1.9.0}",
		},
		"parameters win": {
			chart + "      parameters: [{name: core.cluster-api.version, value: v1.9.1}]",
			"capi-system/cluster-api {version:v1.9.1}",
		},
		"a missing values file":   {missing, "app.yaml: not-in-repository"},
		"ignoreMissingValueFiles": {missing + "      ignoreMissingValueFiles: true", ""},
		"an optional file of another repository": {
			app + "  - chart: cluster-api-operator\n" +
				"    helm: {valueFiles: [$own/envs/a.yaml], ignoreMissingValueFiles: true}",
			"app.yaml: not-in-repository",
		},
		"an unmodelled field": {
			chart + "      fileParameters: [{name: a, path: b}]",
			"app.yaml: not-modelled\ncapi-system/cluster-api {version:v1.7.0}",
		},
		"an unmodelled field of another application": {app + "  - {chart: nginx, plugin: {name: a}}", ""},
		"a plugin on a provider's folder": {
			coreProvider("a/core.yaml", "v1.9.0") + app + "  - {path: a, plugin: {name: a}}",
			"app.yaml: not-modelled\nargo/cluster-api {version:v1.9.0}",
		},
		"include and exclude": {
			coreProvider("capi/a/new.yaml", "v1.9.0") + coreProvider("capi/a/old.yaml", "v1.8.0") +
				coreProvider("capi/b.yml", "v1.7.0") + app +
				"  - {path: capi, directory: {recurse: true, include: '*.yaml', exclude: '{*old*,x}'}}",
			"argo/cluster-api {version:v1.9.0}",
		},
		"the marker that skips a file": {
			coreProvider("capi/new.yaml", "v1.9.0") + coreProvider("capi/old.yaml", "v1.8.0") +
				"# +argocd:skip-file-rendering" + app + "  - path: capi",
			"argo/cluster-api {version:v1.9.0}",
		},
		"the last source wins": {
			coreProvider("a/core.yaml", "v1.8.0") + coreProvider("b/core.yaml", "v1.9.0") + app +
				"  - path: a\n  - path: b",
			"argo/cluster-api {version:v1.9.0}",
		},
		"an override file": {
			coreProvider("a/new.yaml", "v1.9.0") + coreProvider("a/old.yaml", "v1.8.0") +
				"-- a/.argocd-source-capi.yaml --\ndirectory: {exclude: old.yaml}" + app + "  - path: a",
			"argo/cluster-api {version:v1.9.0}",
		},
		"a folder gets the destination's namespace": {
			coreProvider("capi/core.yaml", "v1.9.0") + app + "  - path: capi", "argo/cluster-api {version:v1.9.0}",
		},
	}.run(t)
}

func TestArgoCDGenerators(t *testing.T) {
	set := func(name, generator string) string {
		isGo, version := "true", "{{.version}}"
		if name == "{{env}}" || name == "{{path[1]}}" {
			isGo, version = "false", "{{version}}"
		}
		return `
-- set.yaml --
apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: capi}
spec:
  goTemplate: ` + isGo + `
  template:
    metadata: {name: "` + name + "-" + version + `"}
    spec:
      source:
        chart: cluster-api-operator
        helm: {valuesObject: {core: {cluster-api: {namespace: "` + name + `", version: "` + version + `"}}}}
  generators:
  - ` + generator
	}
	const withClusters = "matrix: {generators: [{clusters: {}}, {list: {elements: [{version: v1.8.0}]}}]}"
	const hiddenCore = "${hidden}/cluster-api {version:v1.8.0}\n"
	const environments = "{list: {elements: [{env: dev, version: v1.8.0}, {env: prod, version: v1.8.0}]}}"
	repositories{
		"list": {set("{{env}}", environments), "dev/cluster-api {version:v1.8.0}\nprod/cluster-api {version:v1.8.0}"},
		"git files": {
			"-- envs/lab/config.yaml --\nversion: v1.9.0" +
				set("{{.path.basename}}", "git: {files: [{path: envs/*/config.yaml}]}"),
			"lab/cluster-api {version:v1.9.0}",
		},
		"matrix multiplies, without excluded folders": {
			"-- envs/a/x --\n-- envs/b/x --\n-- envs/old/x --" + set("{{path[1]}}", `matrix:
      generators:
      - git: {directories: [{path: envs/*}, {path: envs/old, exclude: true}]}
      - list: {elements: [{version: v1.8.0}, {version: v1.9.0}]}`), `
a/cluster-api {version:v1.8.0}
a/cluster-api {version:v1.9.0}
b/cluster-api {version:v1.8.0}
b/cluster-api {version:v1.9.0}`,
		},
		"matrix passes parameters to the second generator": {
			"-- dev.yaml --\nversion: v1.9.0\n-- prod.yaml --\nversion: v1.8.0" + set("{{.env}}",
				`matrix: {generators: [{list: {elements: [{env: dev}]}}, {git: {files: [{path: "{{.env}}.yaml"}]}}]}`),
			"dev/cluster-api {version:v1.9.0}",
		},
		"merge overrides only where the key matches": {
			set("{{.env}}", `merge:
      mergeKeys: [env]
      generators:
      - `+environments+`
      - list: {elements: [{env: dev, version: v1.9.0}, {env: other, version: v1.7.0}]}`),
			"dev/cluster-api {version:v1.9.0}\nprod/cluster-api {version:v1.8.0}",
		},
		"merge on a key that only a cluster knows gives both outcomes": {
			set("capi", `merge:
      mergeKeys: [server]
      generators:
      - matrix: {generators: [{clusters: {}}, {list: {elements: [{version: v1.8.0}]}}]}
      - list: {elements: [{server: a, version: v1.9.0}]}`),
			"capi/cluster-api {version:v1.8.0}\ncapi/cluster-api {version:v1.9.0}",
		},
		"a selector": {
			set("{{env}}", `list: {elements: [{env: dev, version: v1.8.0}, {env: old, version: v1.7.0}]}
    selector: {matchExpressions: [{key: env, operator: NotIn, values: [old]}]}`),
			"dev/cluster-api {version:v1.8.0}",
		},
		"a wildcard for files crosses folders, and a file may hold a list": {
			"-- envs/eu/all.yaml --\n[{env: a, version: v1.8.0}, {env: b, version: v1.9.0}]" +
				set("{{.env}}", "git: {files: [{path: envs/*.yaml}]}"),
			"a/cluster-api {version:v1.8.0}\nb/cluster-api {version:v1.9.0}",
		},
		"functions": {
			set("{{.env | replace `_` `-` | lower}}", "list: {elements: [{env: EU_West, version: v1.8.0}]}"),
			"eu-west/cluster-api {version:v1.8.0}",
		},
		"elementsYaml": {
			"-- all.yaml --\nenvs: [{env: a, version: v1.8.0}]" + set("{{.env}}", `matrix:
      generators: [{git: {files: [{path: all.yaml}]}}, {list: {elementsYaml: "{{.envs | toJson}}"}}]`),
			"a/cluster-api {version:v1.8.0}",
		},
		"a generator's template": {
			set("a", `list:
      elements: [{version: v1.8.0}]
      template: {spec: {source: {chart: "", helm: {parameters: [{name: core.cluster-api.namespace, value: b}]}}}}`),
			"b/cluster-api {version:v1.8.0}",
		},
		"templatePatch": {
			set("a", "list: {elements: [{version: v1.8.0, next: v1.9.0}]}") + `
  templatePatch: |
    {{- if .next }}
    spec: {source: {helm: {valuesObject: ` + coreValues("{{.next}}") + `}}}
    {{- end }}`,
			"a/cluster-api {version:v1.9.0}",
		},
		"a templatePatch that may add the chart is reported": {
			strings.Replace(set("a", withClusters), "cluster-api-operator", "nginx", 1) + `
  templatePatch: "{{if .metadata.labels.capi}}spec: {sources: [{chart: cluster-api-operator}]}{{end}}"`,
			"set.yaml: not-in-repository\nset.yaml: not-modelled",
		},
		"a condition on a cluster is reported": {
			set("{{if eq .name `x`}}a{{end}}", withClusters), hiddenCore + "set.yaml: not-modelled",
		},
		"a cluster's label is reported": {
			set("{{index .metadata.labels `x`}}", withClusters), hiddenCore + "set.yaml: not-modelled",
		},
		"the environment is not read": {set("{{env `HOME`}}", withClusters), hiddenCore + "set.yaml: not-modelled"},
		"a generator's unknown field": {
			set("a", "list: {elements: [{version: v1.8.0}], novel: 1}"),
			"a/cluster-api {version:v1.8.0}\nset.yaml: not-modelled",
		},
		"a cluster's name selects a file": {
			"-- envs/a.yaml --\nversion: v1.8.0\n-- envs/b.yaml --\nversion: v1.9.0" + set("{{.name}}",
				`matrix: {generators: [{clusters: {}}, {git: {files: [{path: "envs/{{.name}}.yaml"}]}}]}`),
			"a/cluster-api {version:v1.8.0}\nb/cluster-api {version:v1.9.0}",
		},
	}.run(t)
}

func TestApplicationSetPastALimitIsRefused(t *testing.T) {
	for size, limit := range map[int]string{50: "limit of 2000 builds", 1000: "limit of 20000 sets"} {
		list := func(key string) (elements string) {
			for i := range size {
				elements += fmt.Sprintf("{%s: x%d},", key, i)
			}
			return "{list: {elements: [" + elements + "]}}"
		}
		dir, set := t.TempDir(), "{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, spec: {"+
			"template: {spec: {project: '{{a}}{{b}}', source: {chart: cluster-api-operator}}}, "+
			"generators: [{matrix: {generators: ["+list("a")+","+list("b")+"]}}]}}"
		if err := os.WriteFile(dir+"/set.yaml", []byte(set), 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := input.Load(t.Context(), []string{"."}, input.Options{Registry: translate.Builtin(), Dir: dir})
		if err == nil || !strings.Contains(err.Error(), "set.yaml:1") || !strings.Contains(err.Error(), limit) {
			t.Errorf("%d by %[1]d: got %v, want the file and the %s", size, err, limit)
		}
	}
}

package sources_test

import (
	"os/exec"
	"strings"
	"testing"

	"github.com/capiflags/capiflags/internal/translate"
)

func TestFluxHelmRelease(t *testing.T) {
	const release = `
-- release.yaml --
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: capi, namespace: flux}
spec:
`
	const chart = release + "  chart: {spec: {chart: cluster-api-operator, sourceRef: {kind: HelmRepository}}}\n"
	const target = "{kind: ConfigMap, name: settings, valuesKey: version, targetPath: core.cluster-api.version}"
	configMap := `
-- settings.yaml --
apiVersion: v1
kind: ConfigMap
metadata: {name: settings, namespace: flux}
data: {version: v1.7.0, values.yaml: "` + coreValues("v1.8.0") + `"}
`
	const fromSettings = chart + "  valuesFrom: [{kind: ConfigMap, name: settings}]"
	patcher := fluxKustomization("flux-system") + `  patches:
  - target: {kind: ConfigMap, name: settings}
    patch: |
      [{op: replace, path: /data/values.yaml, value: "` + coreValues("v1.9.0") + `"}]`
	repositories{
		"valuesFrom": {
			configMap + chart + "  valuesFrom: [{kind: ConfigMap, name: settings}]",
			"capi-system/cluster-api {version:v1.8.0}",
		},
		"values win over valuesFrom": {
			configMap + chart + "  valuesFrom: [{kind: ConfigMap, name: settings}]\n  values: " + coreValues("v1.9.0"),
			"capi-system/cluster-api {version:v1.9.0}",
		},
		"targetPath wins over values": {
			configMap + chart + "  values: " + coreValues("v1.9.0") + `
  valuesFrom: [{kind: ConfigMap, name: settings, valuesKey: version, targetPath: core.cluster-api.version}]`,
			"capi-system/cluster-api {version:v1.7.0}",
		},
		"values that another Kustomization patches": {
			strings.Replace(configMap, "settings.yaml", "apps/s.yaml", 1) + patcher + fromSettings,
			"capi-system/cluster-api {version:v1.9.0}",
		},
		"a patch for a namesake in another folder": {
			configMap + "\n-- apps/other.yaml --" + patcher + fromSettings, "capi-system/cluster-api {version:v1.8.0}",
		},
		"values that the release's own Kustomization patches": {
			strings.NewReplacer("settings.yaml", "apps/s.yaml", "release.yaml", "apps/r.yaml").
				Replace(configMap + patcher + fromSettings),
			"capi-system/cluster-api {version:v1.9.0}",
		},
		"missing values":  {chart + "  valuesFrom: [{kind: Secret, name: gone}]", "release.yaml: not-in-repository"},
		"optional values": {chart + "  valuesFrom: [{kind: Secret, name: gone, optional: true}]", ""},
		"a later valuesFrom wins over a targetPath": {
			configMap + chart + "  valuesFrom: [" + target + ", {kind: ConfigMap, name: settings}]",
			"capi-system/cluster-api {version:v1.8.0}",
		},
		"values win over a targetPath within earlier values": {
			configMap + chart + "  values: " + coreValues("v1.9.0") +
				"\n  valuesFrom: [{kind: ConfigMap, name: settings}, " + target + "]",
			"capi-system/cluster-api {version:v1.9.0}",
		},
		"a targetPath loses its quotes": {
			strings.Replace(configMap, "v1.7.0", `'"v1.7.0"'`, 1) + chart + "  valuesFrom: [" + target + "]",
			"capi-system/cluster-api {version:v1.7.0}",
		},
		"an optional key": {
			configMap + chart + "  valuesFrom: [{kind: ConfigMap, name: settings, valuesKey: x, optional: true}]", "",
		},
		"optional values that are ambiguous": {
			strings.Replace(configMap, "settings.yaml", "a/s.yaml", 1) +
				strings.NewReplacer("settings.yaml", "b/s.yaml", "v1.8.0", "v1.9.0").Replace(configMap) +
				chart + "  valuesFrom: [{kind: ConfigMap, name: settings, optional: true}]",
			"release.yaml: not-in-repository",
		},
		"a new field":                  {chart + "  valuesScript: x", "release.yaml: not-modelled"},
		"a new field of another chart": {release + "  chart: {spec: {chart: nginx}}\n  valuesScript: x", ""},
		"a values file within a remote chart": {
			release + "  chart: {spec: {chart: cluster-api-operator, valuesFiles: [values.yaml, prod.yaml]}}",
			"release.yaml: not-in-repository",
		},
		"post-renderers run in turn": {
			chart + "  values: " + coreValues("v1.9.0") + `
  postRenderers:
  - kustomize:
      patches: [{target: {kind: CoreProvider}, patch: '[{op: add, path: /spec/a, value: b}]'}]
  - kustomize:
      patchesJson6902: [{target: {kind: CoreProvider}, patch: [{op: move, from: /spec/a, path: /spec/c}]}]`,
			"capi-system/cluster-api {c:b version:v1.9.0}",
		},
		"an unresolved chartRef is identified by its values": {
			release + "  chartRef: {kind: OCIRepository, name: x}\n  values: " + coreValues("v1.9.0"),
			"capi-system/cluster-api {version:v1.9.0}",
		},
		"an unresolved chartRef leaves a setting unjudged": {
			release + "  chartRef: {kind: OCIRepository, name: x}\n" +
				"  values: {core: {cluster-api: {manager: {featureGates: {A: true}}}}}",
			"capi-system/cluster-api {manager:{featureGates:{A:true}}}\nrelease.yaml: not-in-repository",
		},
		"an unresolved chartRef with a configured operator": {
			release + "  chartRef: {kind: OCIRepository, name: x}\n" +
				"  values: {core: {cluster-api: {manager: {featureGates: {A: true}}}}}" +
				"\n-- .capiflags.yaml --\noperatorVersion: v0.28.0",
			"capi-system/cluster-api {manager:{featureGates:{A:true}}}",
		},
		"a post-renderer": {
			chart + "  values: " + coreValues("v1.9.0") + `
  postRenderers:
  - kustomize:
      patches: [{target: {kind: CoreProvider}, patch: '[{op: replace, path: /spec/version, value: v1.9.1}]'}]`,
			"capi-system/cluster-api {version:v1.9.1}",
		},
	}.run(t)
}

func TestFluxKustomization(t *testing.T) {
	files := coreProvider("apps/capi/core.yaml", "${VERSION}") + `
-- clusters/a/capi.yaml --
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: capi}
spec:
  path: ./apps
`
	repositories{
		"substitute and targetNamespace": {
			files + "  targetNamespace: capi\n  postBuild: {substitute: {VERSION: v1.9.0}}",
			"capi/cluster-api {version:v1.9.0}",
		},
		"substituteFrom": {
			files + `  postBuild: {substituteFrom: [{kind: ConfigMap, name: vars}]}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: vars}, data: {VERSION: v1.8.0}}`,
			"/cluster-api {version:v1.8.0}",
		},
	}.run(t)
}

// fluxKustomization returns a file with a Kustomization for the folder apps, and the start of its spec.
func fluxKustomization(source string) string {
	return `
-- clusters/a/capi.yaml --
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: capi}
spec:
  sourceRef: {kind: GitRepository, name: ` + source + `}
  path: ./apps
`
}

func TestFluxSubstitution(t *testing.T) {
	files := func(version, postBuild string) string {
		return coreProvider("apps/core.yaml", version) + fluxKustomization("flux-system") + "  postBuild: " + postBuild
	}
	const some, gone = `{substitute: {V: "V1.9.0\n"}}`, "{substituteFrom: [{kind: Secret, name: gone}]}"
	const optional = "{substituteFrom: [{kind: Secret, name: gone, optional: true}]}"
	const unknown, refused = "\napps/core.yaml: not-in-repository", "\napps/core.yaml: build-failed"
	repositories{
		"a function, and no newline": {files("${V,,}", some), "/cluster-api {version:v1.9.0}"},
		"a default":                  {files("${W:=v1.8.0}", some), "/cluster-api {version:v1.8.0}"},
		"an escape":                  {files("$${V}", some), "/cluster-api {version:${V}}"},
		"unset":                      {files("v1${W}", some), "/cluster-api {version:v1}" + refused},
		"malformed":                  {files("${V", some), "/cluster-api {version:${V}" + refused},
		"a substring out of range":   {files("v1${V:9:-3}${V:1:-9}", some), "/cluster-api {version:v1}"},
		"no variables":               {files("${W:=v1}", "{}"), "/cluster-api {version:${W:=v1}}"},
		"always":                     {files("${W:=v1}", "{substituteStrategy: Always}"), "/cluster-api {version:v1}"},
		"out of reach":               {files("${W:=v1}", gone), "/cluster-api {version:${W:=v1}}" + unknown},
		"optional, with a default":   {files("${W:=v1}", optional), "/cluster-api {version:v1}"},
		"optional, with no default":  {files("${W}", optional), "/cluster-api {version:${W}}" + unknown},
		"out of reach, but of no consequence": {
			strings.Replace(files("v1", gone), "spec: {", `spec: {configSecret: {name: "${W}"}, `, 1),
			"/cluster-api {configSecret:{name:${W}} version:v1}",
		},
		"a key, and a mapping": {
			strings.Replace(files("v1", `{substitute: {K: a, M: "{b: c}"}}`), "spec: {", `spec: {"${K}": "${M}", `, 1),
			"/cluster-api {a:{b:c} version:v1}",
		},
		"opt-out": {
			strings.Replace(files("${V}", some), "name: cluster-api",
				"name: cluster-api, labels: {kustomize.toolkit.fluxcd.io/substitute: disabled}", 1),
			"/cluster-api {version:${V}}",
		},
		"values in another file, and a chart's version that is out of reach": {
			fluxKustomization("flux-system") + `  postBuild:
    substitute: {V: v1.9.0}
    substituteFrom: [{kind: Secret, name: gone}]
-- apps/release.yaml --
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: capi}
spec:
  chart: {spec: {chart: cluster-api-operator, version: "${W}", sourceRef: {kind: HelmRepository}}}
  valuesFrom: [{kind: ConfigMap, name: values}]
-- apps/values.yaml --
{apiVersion: v1, kind: ConfigMap, metadata: {name: values}, data: {values.yaml: "` + coreValues("${V}") + `"}}`,
			"apps/release.yaml: not-in-repository\ncapi-system/cluster-api {version:v1.9.0}",
		},
		"out of reach, through a HelmRelease": {
			fluxKustomization("flux-system") + "  postBuild: " + gone + `
-- apps/core.yaml --
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: capi}
spec:
  chart: {spec: {chart: cluster-api-operator, sourceRef: {kind: HelmRepository}}}
  values: ` + coreValues("${W}"),
			"apps/core.yaml: not-in-repository\ncapi-system/cluster-api {version:${W}}",
		},
	}.run(t)
}

func TestFluxSources(t *testing.T) {
	const patch = "  patches: [{target: {kind: CoreProvider}, patch: '[{op: add, path: /spec/version, value: v2}]'}]\n"
	source := func(name, spec string) string {
		return "---\n{apiVersion: source.toolkit.fluxcd.io/v1, kind: GitRepository, metadata: {name: " + name +
			"}, spec: " + spec + "}\n"
	}
	own := source("flux-system", "{url: 'ssh://git@example.com/a/fleet.git'}")
	upstream := func(commit string) string {
		return strings.Replace(fluxKustomization("x"), "./apps", "./config/default", 1) + source("x",
			"{url: 'https://github.com/kubernetes-sigs/cluster-api', ref: {tag: v1.9.0, commit: '"+commit+"'}}")
	}
	release, err := translate.Builtin().Release("cluster-api", "v1.9.0")
	if err != nil {
		t.Fatal(err)
	}
	core, old := coreProvider("apps/core.yaml", "v1"), coreProvider("apps/old/core.yaml", "v0")
	repositories{
		"this repository under another name": {
			core + fluxKustomization("x") + patch + own + source("x", "{url: 'https://example.com/a/fleet'}"),
			"/cluster-api {version:v2}",
		},
		"another repository's folder": {
			core + fluxKustomization("x") + patch + own + source("x", "{url: 'https://example.com/a/other'}"),
			"/cluster-api {version:v1}\nclusters/a/capi.yaml: not-in-repository",
		},
		"a path from a variable": {
			core + strings.Replace(fluxKustomization("flux-system"), "./apps", "./${DIR}", 1) + patch +
				"-- top.yaml --\n{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, " +
				"metadata: {name: top}, spec: {path: clusters/a, postBuild: {substitute: {DIR: apps}}}}",
			"/cluster-api {version:v2}",
		},
		"a path from a variable with no value": {
			core + strings.Replace(fluxKustomization("flux-system"), "./apps", "./a${DIR}", 1) + "  nameSuffix: x",
			"/cluster-api {version:v1}\nclusters/a/capi.yaml: not-in-repository",
		},
		"the root of a source that may be this repository": {
			core + strings.Replace(fluxKustomization("x"), "./apps", "./", 1) + "  postBuild: {substitute: {A: b}}",
			"/cluster-api {version:v1}\nclusters/a/capi.yaml: not-in-repository",
		},
		"the root of another program's repository": {
			core + strings.Replace(fluxKustomization("x"), "./apps", "./", 1) + "  nameSuffix: x\n" +
				source("x", "{url: 'https://example.com/a/nginx'}"),
			"/cluster-api {version:v1}",
		},
		"a tag with its own commit": {upstream(release.Commit + "0123"), ""},
		"a tag with another commit": {upstream("0123456789abcdef"), "clusters/a/capi.yaml: not-modelled"},
		".sourceignore": {
			core + old + fluxKustomization("flux-system") + "-- apps/.sourceignore --\r\nold/\r\n",
			"/cluster-api {version:v1}",
		},
		"ignore": {
			core + old + fluxKustomization("x") + source("x", "{url: a/b, ignore: /apps/old}"),
			"/cluster-api {version:v1}",
		},
		"include": {
			core + fluxKustomization("x") + source("x", "{url: a/b, include: [{toPath: apps}]}"),
			"/cluster-api {version:v1}\nclusters/a/capi.yaml: not-modelled",
		},
		"a missing component that may be missing": {
			core + fluxKustomization("x") + "  components: [../gone]\n  ignoreMissingComponents: true",
			"/cluster-api {version:v1}",
		},
		"settings replace those of the kustomization": {
			core + fluxKustomization("x") + "  namePrefix: b-\n" +
				"-- apps/kustomization.yaml --\n{resources: [core.yaml], namePrefix: a-}",
			"/b-cluster-api {version:v1}",
		},
		"a ResourceSet": {
			`-- set.yaml --
apiVersion: fluxcd.controlplane.io/v1
kind: ResourceSet
metadata: {name: capi}
spec:
  resources:
  - {apiVersion: operator.cluster.x-k8s.io/v1alpha2, kind: CoreProvider, spec: {version: << inputs.v >>}}`,
			"set.yaml: not-modelled",
		},
	}.run(t)
}

func TestKustomizationsReportWhatTheyCannotApply(t *testing.T) {
	const file, remote = "-- kustomization.yaml --\n", "resources: ['https://example.com/base//a?ref=v1']\n"
	patch := func(target string) string {
		return "patches: [{target: " + target + ", patch: '[{op: add, path: /spec/version, value: v2}]'}]\n"
	}
	field := func(name string) string {
		return "{select: {kind: CoreProvider}, options: {create: true}, fieldPaths: [spec." + name + "]}"
	}
	const lost = "kustomization.yaml: not-in-repository"
	core := coreProvider("core.yaml", "v1") + file + "resources: [core.yaml]\n"
	repositories{
		"a resource in a private base":   {file + remote + patch("{kind: CoreProvider}"), lost},
		"a Deployment in a private base": {file + remote + patch("{name: capv-controller-manager}"), lost},
		"an image in a private base":     {file + remote + "images: [{name: x.io/cluster-api-controller}]", lost},
		"another program":                {file + remote + patch("{kind: Deployment, name: nginx}"), ""},
		"the operator's image beside another base": {
			file + "resources: [https://example.com/a.yaml, https://github.com/kubernetes-sigs/cluster-api-operator" +
				"/releases/download/v0.28.0/operator-components.yaml]\nimages: [{name: x.io/cluster-api-operator}]",
			"",
		},
		"a transformer": {
			"-- t.yaml --\n{apiVersion: builtin, kind: PatchTransformer, target: {kind: CoreProvider}, " +
				"patch: '[{op: remove, path: /spec}]'}\n" + file + remote + "transformers: [t.yaml]",
			"t.yaml: not-in-repository",
		},
		"an empty submodule": {
			"-- base/.git --\n" + file + "resources: [base]\n" + patch("{kind: CoreProvider}"),
			"kustomization.yaml: build-failed",
		},
		"an LFS pointer": {
			"-- core-components.yaml --\nversion https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n" +
				file + "resources: [core-components.yaml]",
			lost,
		},
		"an env file keeps its quotes, and a literal does not": {
			core + `configMapGenerator: [{name: c, envs: [e], literals: ['B="2"']}]
replacements:
- {source: {kind: ConfigMap, fieldPath: data.A}, targets: [` + field("a") + `]}
- {source: {kind: ConfigMap, fieldPath: data.B}, targets: [` + field("b") + `]}
-- e --
A="1"`,
			`/cluster-api {a:"1" b:2 version:v1}`,
		},
		"a repeated key": {core + "patches: []\n" + patch("{kind: CoreProvider}"), "/cluster-api {version:v2}"},
		"a new field":    {core + "openapi: {path: x}", "/cluster-api {version:v1}\nkustomization.yaml: not-modelled"},
		"unused vars":    {core + "vars: [{name: X}]", "/cluster-api {version:v1}"},
		"an old generator": {
			file + "helmChartInflationGenerator: [{chartName: cluster-api-operator}]",
			"kustomization.yaml: not-modelled",
		},
	}.run(t)
}

func TestFluxRendersALocalChartWithItsNameAndValuesFiles(t *testing.T) {
	if _, err := exec.LookPath("helm"); err != nil {
		t.Skip("helm is not on the PATH")
	}
	const files = `
-- chart/Chart.yaml --
{apiVersion: v2, name: core, version: 1.0.0}
-- chart/values.yaml --
spec: {version: v1, dropped: true}
-- chart/other.yaml --
spec: {version: v2}
-- chart/templates/core.yaml --
apiVersion: operator.cluster.x-k8s.io/v1alpha2
kind: CoreProvider
metadata: {name: {{ .Release.Name }}}
spec: {{ toJson .Values.spec }}
-- release.yaml --
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: core}
spec:
  targetNamespace: capi
  chart: {spec: {chart: chart, valuesFiles: [chart/other.yaml], sourceRef: {kind: GitRepository}}}
`
	repositories{"targetNamespace": {files, "capi/capi-core {version:v2}"}}.run(t)
}

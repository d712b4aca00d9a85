package sources_test

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"
)

// fluxSync returns a file with a Flux Kustomization for a folder.
func fluxSync(file, folder, more string) string {
	return "\n-- " + file + " --\n{apiVersion: kustomize.toolkit.fluxcd.io/v1, kind: Kustomization, metadata: {name: " +
		folder + "}, spec: {path: " + folder + ", sourceRef: {kind: GitRepository, name: flux-system}, " + more + "}}"
}

// helmRelease returns a file with a Flux HelmRelease.
func helmRelease(file, spec string) string {
	return "\n-- " + file + " --\n{apiVersion: helm.toolkit.fluxcd.io/v2, kind: HelmRelease, metadata: {name: capi}, " +
		"spec: {" + spec + "}}"
}

// inBase returns the folder base, with a kustomization and an object.
func inBase(object string) string {
	return "\n-- base/kustomization.yaml --\nresources: [o.yaml]\n-- base/o.yaml --\n" + object
}

// overlay returns a kustomization that builds on the folder base.
func overlay(dir, settings string) string {
	return "\n-- " + dir + "/kustomization.yaml --\nresources: [" + strings.Repeat("../", strings.Count(dir, "/")+1) +
		"base]\n" + settings
}

func jsonPatch(kind, path, value string) string {
	return "patches: [{target: {kind: " + kind + `}, patch: "[{op: add, path: ` + path + ", value: " + value + `}]"}]`
}

func TestOverlaysChangeVariables(t *testing.T) {
	const (
		configMap = "{apiVersion: v1, kind: ConfigMap, metadata: {name: vars}, data: "
		from      = "postBuild: {substituteFrom: [{kind: ConfigMap, name: vars}]}"
		written   = "/cluster-api {version:v1.8.0}"
		patched   = "/cluster-api {version:v1.9.0}"
		reported  = "\nclusters/a/apps.yaml: not-modelled"
	)
	files := coreProvider("apps/core.yaml", "${V}") + fluxSync("clusters/a/apps.yaml", "apps", from) +
		inBase(configMap+"{V: v1.8.0, W: v1.9.0}}")
	patch := jsonPatch("ConfigMap", "/data/V", "v1.9.0")
	const replacement = "{source: {kind: ConfigMap, fieldPath: data.W}, " +
		"targets: [{select: {name: vars}, fieldPaths: [data.V]}]}"
	many := files
	for i := range 23 {
		many += overlay(fmt.Sprint("x", i), jsonPatch("ConfigMap", "/data/W", fmt.Sprint("x", i)))
	}
	repositories{
		"more overlays than are built": {many, written + reported},
		"a JSON patch":                 {files + overlay("x", patch), patched},
		"a patch file": {
			files + overlay("x", "patches: [{path: p.yaml}]\n-- x/p.yaml --\n"+configMap+"{V: v1.9.0}}"), patched,
		},
		"a generator": {
			files + overlay("x", "configMapGenerator: [{name: vars, behavior: merge, literals: [V=v1.9.0]}]"), patched,
		},
		"a nearer generator that sets another key": {
			files + overlay("clusters/a/x", "configMapGenerator: [{name: vars, behavior: merge, literals: [X=y]}]"),
			written,
		},
		"a replacement in a file": {
			files + overlay("x", "replacements: [{path: r.yaml}]\n-- x/r.yaml --\n"+replacement), patched,
		},
		"a component": {
			files + overlay("x", "components: [../c]\n-- c/kustomization.yaml --\nkind: Component\n"+patch), patched,
		},
		"a Flux Kustomization": {files + fluxSync("clusters/a/vars.yaml", "base", patch), patched},
		"an Application": {
			files + "\n-- app.yaml --\n{apiVersion: argoproj.io/v1alpha1, kind: Application, " +
				"spec: {source: {path: base, kustomize: {" + patch + "}}}}", patched,
		},
		"each cluster gets the overlay that it deploys": {
			files + fluxSync("clusters/a/vars.yaml", "base", "") + overlay("x", patch) +
				fluxSync("clusters/b/vars.yaml", "x", "") + fluxSync("clusters/b/apps.yaml", "apps", from),
			written + "\n" + patched,
		},
		"overlays that differ": {files + overlay("x", "") + overlay("y", patch), written + reported},
		"overlays that differ in another key": {
			files + overlay("x", "") + overlay("y", jsonPatch("ConfigMap", "/data/W", "x")), written,
		},
		"an overlay for an unknown cluster": {
			files + fluxSync("clusters/a/vars.yaml", "base", "") + overlay("x", patch), written + reported,
		},
		"an overlay that does not build": {
			files + overlay("x", jsonPatch("ConfigMap", "/no/such/key", "x")), written + reported,
		},
	}.run(t)

	if _, err := exec.LookPath("helm"); err != nil {
		t.Skip("helm is not on the PATH")
	}
	chart := func(template string) string {
		return "\n-- chart/Chart.yaml --\n{apiVersion: v2, name: apps, version: 1.0.0}" +
			strings.Replace(fluxSync("chart/templates/k.yaml", "base", template), "}}", "} }", 1)
	}
	repositories{
		"a deployer in a chart":               {files + chart(patch), patched},
		"a chart that patches another object": {files + chart(jsonPatch("Secret", "/data/V", "x")), written},
		"a chart that does not render":        {files + chart("{{ fail `no` }} "), written + reported},
	}.run(t)
}

func TestOptionalObjectsOfOtherBuilds(t *testing.T) {
	const (
		configMap = "{apiVersion: v1, kind: ConfigMap, metadata: {name: vars}, data: {V: v1.9.0}}"
		absent    = "/cluster-api {version:v1.8.0}"
		found     = "/cluster-api {version:v1.9.0}"
		unknown   = "/cluster-api {version:${V:=v1.8.0}}\napps/core.yaml: not-in-repository"
	)
	apps := coreProvider("apps/core.yaml", "${V:=v1.8.0}") + fluxSync("apps.yaml", "apps",
		"postBuild: {substituteFrom: [{kind: ConfigMap, name: a-vars-b, optional: true}]}")
	files, affixes := apps+inBase(configMap), "namePrefix: a-\nnameSuffix: -b\n"
	repositories{
		"a prefix and a suffix":    {files + overlay("x", affixes), found},
		"another cluster's prefix": {files + overlay("x", "namePrefix: c-\nnameSuffix: -b"), absent},
		"a deployer's prefix":      {files + fluxSync("vars.yaml", "base", "namePrefix: a-, nameSuffix: -b"), found},
		"an overlay that does not build": {
			files + overlay("x", affixes+jsonPatch("ConfigMap", "/no/such/key", "x")), unknown,
		},
		"a namespace": {
			strings.Replace(apps, "{name: apps}", "{name: apps, namespace: b}", 1) + overlay("x", "namespace: b") +
				inBase(strings.Replace(configMap, "vars", "a-vars-b, namespace: a", 1)), found,
		},
		"a chart's template": {
			apps + "\n-- chart/Chart.yaml --\n{apiVersion: v2, name: vars, version: 1.0.0}" +
				"\n-- chart/templates/c.yaml --\nkind: ConfigMap\nmetadata:\n  name: a-vars-b\ndata: {{ .Values }}",
			unknown,
		},
	}.run(t)
}

func TestAPartialBuildKeepsThePatchesOfValues(t *testing.T) {
	files := func(failing string) string {
		return helmRelease("r.yaml", "chart: {spec: {chart: cluster-api-operator}}, "+
			"valuesFrom: [{kind: ConfigMap, name: v}]") + `
-- other.yaml --
{apiVersion: v1, kind: ` + failing + `, metadata: {name: other}}
-- kustomization.yaml --
resources: [r.yaml, other.yaml, https://example.com/other.yaml]
configMapGenerator: [{name: v, literals: ["values.yaml=` + coreValues("v1.8.0") + `"]}]
patches:
- target: {kind: ` + failing + `, name: other}
  patch: "[{op: remove, path: /spec/template/spec/containers/0}]"
- target: {kind: ConfigMap, name: v}
  patch: '[{op: add, path: /data/values.yaml, value: "{core: {cluster-api: {version: v1.9.0}}}"}]'`
	}
	repositories{
		"a Deployment fails": {files("Deployment"), "capi-system/cluster-api {version:v1.9.0}"},
		"a ConfigMap fails":  {files("ConfigMap"), "r.yaml: not-in-repository"},
	}.run(t)
}

func TestOverlaysChangeCharts(t *testing.T) {
	const (
		patched  = "capi-system/cluster-api {version:v1.9.0}"
		operator = "chart: {spec: {chart: cluster-api-operator}}"
		platform = "chart: {spec: {chart: platform}}"
		from     = ", valuesFrom: [{kind: ConfigMap, name: v}]"
		gates    = "{core: {cluster-api: {version: v1.9.0, manager: {featureGates: {A: true}}}}}"
	)
	values := inBase("{apiVersion: v1, kind: ConfigMap, metadata: {name: v}, data: {values.yaml: 'a: b'}}")
	asText := "'" + strings.ReplaceAll(coreValues("v1.9.0"), "'", "") + "'"
	patch := jsonPatch("ConfigMap", "/data/values.yaml", asText)
	repositories{
		"valuesFrom": {helmRelease("r.yaml", operator+from) + values + overlay("x", patch), patched},
		"valuesFrom that differ": {
			helmRelease("r.yaml", platform+from) + values + overlay("x", "") + overlay("y", patch),
			"r.yaml: not-modelled",
		},
		"another program's valuesFrom that differ": {
			helmRelease("r.yaml", platform+from) + values + overlay("x", "") +
				overlay("y", jsonPatch("ConfigMap", "/data/values.yaml", "'a: c'")), "",
		},
		"an OCIRepository": {
			helmRelease("r.yaml", "chartRef: {kind: OCIRepository, name: o}, values: "+gates) +
				inBase(ociRepository("cluster-api-operator", "tag: 0.28.0")) +
				overlay("x", jsonPatch("OCIRepository", "/spec/ref/tag", "0.24.0")),
			patched + "\nr.yaml: ignored-field",
		},
		"an ambiguous OCIRepository": {
			helmRelease("r.yaml", "chartRef: {kind: OCIRepository, name: o}, values: "+coreValues("v1.9.0")) +
				"\n-- a/o.yaml --\n" + ociRepository("cluster-api-operator", "tag: 0.28.0") +
				"\n-- b/o.yaml --\n" + ociRepository("cluster-api-operator", "tag: 0.24.0"),
			patched + "\nr.yaml: not-in-repository",
		},
		"an OCIRepository with another build's variable": {
			helmRelease("r.yaml", "chartRef: {kind: OCIRepository, name: o}, values: "+coreValues("v1.9.0")) +
				inBase(ociRepository("cluster-api-operator", "tag: '${V}'")),
			patched + "\nr.yaml: not-in-repository",
		},
		"a HelmChartConfig": {
			"-- c.yaml --\n{apiVersion: helm.cattle.io/v1, kind: HelmChart, metadata: {name: c}, " +
				"spec: {chart: cluster-api-operator}}" +
				inBase("{apiVersion: helm.cattle.io/v1, kind: HelmChartConfig, metadata: {name: c}, spec: {}}") +
				overlay("x", jsonPatch("HelmChartConfig", "/spec/valuesContent", asText)), patched,
		},
		"a release that gets providers only from a patch": {
			"-- base/kustomization.yaml --\nresources: [r.yaml]" + helmRelease("base/r.yaml", platform+", values: {}") +
				overlay("x", jsonPatch("HelmRelease", "/spec/values/core", "{cluster-api: {version: v1.9.0}}")),
			"base/r.yaml: not-in-repository",
		},
		"a Kustomization that gets its path only from a patch": {
			coreProvider("apps/core.yaml", "${V:=v1.8.0}") + "-- base/kustomization.yaml --\nresources: [k.yaml]" +
				fluxSync("base/k.yaml", "unset", "postBuild: {substitute: {V: v1.9.0}}") +
				overlay("x", jsonPatch("Kustomization", "/spec/path", "./apps")),
			"/cluster-api {version:v1.9.0}",
		},
	}.run(t)
}

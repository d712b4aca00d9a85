package sources_test

import (
	"strings"
	"testing"
)

func TestK3sHelmChart(t *testing.T) {
	file := `
-- chart.yaml --
apiVersion: helm.cattle.io/v1
kind: HelmChart
metadata: {name: capi}
spec:
  chart: oci://example.com/charts/cluster-api-operator
  valuesContent: "` + coreValues("v1.8.0") + "\"\n"
	repositories{
		"valuesContent": {file, "capi-system/cluster-api {version:v1.8.0}"},
		"set wins": {
			file + "  set: {core.cluster-api.version: v1.9.0}", "capi-system/cluster-api {version:v1.9.0}",
		},
		"a HelmChartConfig wins over the HelmChart": {
			file + "---\n{apiVersion: helm.cattle.io/v1, kind: HelmChartConfig, metadata: {name: capi}, " +
				"spec: {values: " + coreValues("v1.9.0") + "}}",
			"capi-system/cluster-api {version:v1.9.0}",
		},
		"a HelmChartConfig without its HelmChart": {
			"-- a.yaml --\n{apiVersion: helm.cattle.io/v1, kind: HelmChartConfig, metadata: {name: capi}, " +
				"spec: {values: " + coreValues("v1.9.0") + "}}",
			"a.yaml: not-in-repository\ncapi-system/cluster-api {version:v1.9.0}",
		},
		"the HelmChartConfig of another chart": {
			"-- a.yaml --\n{apiVersion: helm.cattle.io/v1, kind: HelmChartConfig, metadata: {name: rke2-cilium}, " +
				"spec: {values: {ipam: {mode: kubernetes}}}}", "",
		},
		"a missing Secret": {
			file + "  valuesSecrets: [{name: a, keys: [b]}]",
			"capi-system/cluster-api {version:v1.8.0}\nchart.yaml: not-in-repository",
		},
		"an archive's name gives the chart and its version": {
			strings.Replace(file, "cluster-api-operator", "cluster-api-operator-0.18.1.tgz", 1),
			"chart.yaml: invalid-field",
		},
		"an open range takes a chart that refuses strings": {
			strings.Replace(file, coreValues("v1.8.0"), "core: cluster-api:v1.8.0", 1) + "  version: '*'",
			"capi-system/cluster-api {version:v1.8.0}\nchart.yaml: invalid-field",
		},
		"the chart's version decides the form of the values": {file + "  version: 0.18.1", "chart.yaml: invalid-field"},
	}.run(t)
}

package sources_test

import "testing"

func TestFleet(t *testing.T) {
	file := "\n-- capi/fleet.yaml --\nhelm:\n  chart: cluster-api-operator\n  values: " + coreValues("v1.8.0") + "\n"
	repositories{
		"values": {file, "capi-system/cluster-api {version:v1.8.0}"},
		"valuesFiles win over values": {
			"-- capi/own.yaml --\n" + coreValues("v1.9.0") + file + "  valuesFiles: [own.yaml]",
			"capi-system/cluster-api {version:v1.9.0}",
		},
		"a missing values file": {
			file + "  valuesFiles: [gone.yaml]",
			"capi-system/cluster-api {version:v1.8.0}\ncapi/fleet.yaml: not-in-repository",
		},
		"a target, and the other clusters": {
			file + "targetCustomizations: [{name: a, clusterName: a, helm: {values: " + coreValues("v1.9.0") + "}}]",
			"capi-system/cluster-api {version:v1.8.0}\ncapi-system/cluster-api {version:v1.9.0}",
		},
		"a target for every cluster": {
			file + "targetCustomizations: [{clusterSelector: {}, helm: {values: " + coreValues("v1.9.0") + "}}]",
			"capi-system/cluster-api {version:v1.9.0}",
		},
		"values from the downstream cluster": {
			file + "  valuesFrom: [{secretKeyRef: {name: a}}]",
			"capi-system/cluster-api {version:v1.8.0}\ncapi/fleet.yaml: not-modelled",
		},
		"a cluster's label": {
			file + "targetCustomizations: [{clusterSelector: {}, helm: {values: {a: '${ .ClusterLabels.a }'}}}]",
			"capi-system/cluster-api {version:v1.8.0}\ncapi/fleet.yaml: not-modelled",
		},
		"the files that .fleetignore leaves out": {
			"-- a/fleet.yaml --\ndefaultNamespace: a\n-- a/.fleetignore --\n*-old.yaml\r\nold/*" +
				coreProvider("a/core.yaml", "v1.9.0") + coreProvider("a/b/core-old.yaml", "v1.8.0") +
				coreProvider("a/b/old/core.yaml", "v1.7.0"),
			"a/cluster-api {version:v1.9.0}",
		},
		".fleetignore in a kustomization": {
			"-- a/fleet.yaml --\nkustomize: {dir: .}\n-- a/.fleetignore --\ncore.yaml\n" +
				"-- a/kustomization.yaml --\nresources: [core.yaml]" + coreProvider("a/core.yaml", "v1.9.0"),
			"/cluster-api {version:v1.9.0}\na/fleet.yaml: not-modelled",
		},
		"another chart": {"-- fleet.yaml --\nhelm: {chart: nginx, valuesFiles: [gone.yaml]}", ""},
	}.run(t)
}

package sources_test

import "testing"

func TestTurtlesCharts(t *testing.T) {
	chart := func(name, values string) string {
		return "-- fleet.yaml --\nhelm: {chart: " + name + ", values: " + values + "}"
	}
	repositories{
		"Turtles installs the core provider": {
			chart("rancher-turtles", "{cluster-api-operator: {cluster-api: {core: {version: v1.9.0, namespace: a}}}}"),
			"a/cluster-api-core {name:cluster-api type:core version:v1.9.0}",
		},
		"a core CAPIProvider of one's own replaces the chart's default": {
			chart("rancher-turtles", "{}") + `
-- providers/core.yaml --
apiVersion: turtles-capi.cattle.io/v1alpha1
kind: CAPIProvider
metadata: {name: cluster-api}
spec: {type: core}`,
			"/cluster-api {type:core}",
		},
		"the core provider is off": {
			chart("rancher-turtles", "{cluster-api-operator: {cluster-api: {enabled: false}}}"), "",
		},
		"RKE2 is on by default": {
			chart("rancher-turtles-providers", "{}"),
			"/rke2-bootstrap {enableAutomaticUpdate:true name:rke2 type:bootstrap}\n" +
				"/rke2-controlplane {enableAutomaticUpdate:true name:rke2 type:controlPlane}",
		},
		"only enabled providers count": {
			chart("rancher-turtles-providers", `{providers: {
    bootstrapRKE2: {enabled: false}, controlplaneRKE2: {enabled: false}, infrastructureAWS: {version: v2.9.1},
    infrastructureVSphere: {enabled: true, version: v1.13.0}}}`),
			"/vsphere-infrastructure {enableAutomaticUpdate:true name:vsphere type:infrastructure version:v1.13.0}",
		},
	}.run(t)
}

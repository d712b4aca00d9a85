package sources_test

import (
	"strings"
	"testing"
)

func TestK0rdentManagement(t *testing.T) {
	const file = `
-- management.yaml --
apiVersion: k0rdent.mirantis.com/v1beta1
kind: Management
metadata: {name: kcm}
spec:
`
	const core = "/cluster-api {configSecret:{name:cluster-api-variables}"
	repositories{
		"the core provider": {
			file + "  core: {capi: {config: {manager: {verbosity: 4}}}}", core + " manager:{verbosity:4}}",
		},
		"a chart with one provider": {
			file + "  providers: [{name: cluster-api-provider-aws, config: {manager: {verbosity: 2}, other: 1}}]",
			"/aws {configSecret:{name:aws-variables} manager:{verbosity:2}}\n" + core + "}" +
				"\nmanagement.yaml: not-modelled",
		},
		"a Region": {
			strings.Replace(file, "Management", "Region", 1) + "  kubeConfig: {name: a}", core + "}",
		},
		"a chart with no provider": {file + "  providers: [{name: projectsveltos}]", core + "}"},
	}.run(t)
}

package sources_test

import "testing"

func TestHelmfile(t *testing.T) {
	file := "-- own.yaml --\n" + coreValues("v1.8.0") + `
-- releases.yaml --
releases:
- name: capi
  chart: capi/cluster-api-operator
`
	repositories{
		"later values win": {
			file + "  values: [" + coreValues("v1.7.0") + ", own.yaml]", "capi-system/cluster-api {version:v1.8.0}",
		},
		"set wins": {
			file + "  values: [own.yaml]\n  set: [{name: core.cluster-api.version, value: v1.9.0}]",
			"capi-system/cluster-api {version:v1.9.0}",
		},
		"setString wins over set": {
			file + "  values: [own.yaml]\n  setString: [{name: core.cluster-api.version, value: v1.9.0}]\n" +
				"  set: [{name: core.cluster-api.version, value: v1.7.0}]",
			"capi-system/cluster-api {version:v1.9.0}",
		},
		"an inherited chart is reported": {
			"-- helmfile.yaml --\ntemplates: {a: {chart: cluster-api-operator}}\n" +
				"releases: [{name: capi, inherit: [{template: a}]}]",
			"helmfile.yaml: not-modelled",
		},
		"a template is reported": {
			file + "  values: [own.yaml, more.yaml.gotmpl]",
			"capi-system/cluster-api {version:v1.8.0}\nreleases.yaml: not-in-repository",
		},
		"a release that is not installed": {
			"-- helmfile.yaml --\nreleases: [{chart: cluster-api-operator, installed: false, values: [gone.yaml]}]", "",
		},
	}.run(t)
}

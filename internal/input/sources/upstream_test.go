package sources_test

import (
	"strings"
	"testing"
)

func ociRepository(chart, ref string) string {
	return "{apiVersion: source.toolkit.fluxcd.io/v1, kind: OCIRepository, metadata: {name: o}, " +
		"spec: {url: 'oci://h/" + chart + "', ref: {" + ref + "}}}"
}

func TestADigestLeavesTheChartsVersionUnknown(t *testing.T) {
	const (
		url, digest = "oci://h:5000/cluster-api-operator", "sha256:0123"
		found       = "capi-system/cluster-api {version:v1.9.0}\n"
		reported    = found + "x.yaml: not-modelled"
	)
	values := coreValues("v1.9.0")
	flux := func(chart, ref, values string) string {
		return helmRelease("x.yaml", "chartRef: {kind: OCIRepository, name: o}, values: "+values) +
			"\n---\n" + ociRepository(chart, ref)
	}
	argo := func(source string) string {
		return "-- x.yaml --\n{apiVersion: argoproj.io/v1alpha1, kind: Application, spec: {source: {" + source +
			", helm: {valuesObject: " + values + "}}}}"
	}
	repositories{
		"Flux, beside a tag": {flux("cluster-api-operator", "tag: 0.28.0, digest: '"+digest+"'", values), reported},
		"Flux, in a tag":     {flux("cluster-api-operator", "tag: '0.28.0@"+digest+"'", values), reported},
		"Flux, alone":        {flux("cluster-api-operator", "digest: '"+digest+"'", values), reported},
		"another program":    {flux("nginx", "tag: 1.0.0, digest: '"+digest+"'", "{}"), ""},
		"capiflags":          {flux("capiflags", "tag: 1.0.0, digest: '"+digest+"'", "{}"), ""},
		"Argo CD":            {argo("repoURL: '" + url + "', targetRevision: '" + digest + "'"), reported},
		"Argo CD's chart":    {argo("chart: 'cluster-api-operator@" + digest + "', targetRevision: 0.28.0"), reported},
		"K3s": {
			"-- x.yaml --\n{apiVersion: helm.cattle.io/v1, kind: HelmChart, spec: {chart: '" + url + ":0.28.0@" +
				digest + "', values: " + values + "}}", reported,
		},
		"helmfile": {
			"-- x.yaml --\nreleases: [{chart: '" + url + "@" + digest + "', values: [" + values + "]}]", reported,
		},
		"Fleet": {
			"-- fleet.yaml --\nhelm: {repo: '" + url + "@" + digest + "', version: 0.28.0, values: " + values + "}",
			found + "fleet.yaml: not-modelled",
		},
		"kustomize": {
			"-- kustomization.yaml --\nhelmCharts: [{name: cluster-api-operator, version: '0.28.0@" + digest +
				"', valuesInline: " + values + "}]", found + "kustomization.yaml: not-modelled",
		},
		"a tag in the reference is the version": {
			"-- fleet.yaml --\nhelm: {chart: '" + url + ":0.18.1', values: " + values + "}",
			"fleet.yaml: invalid-field",
		},
	}.run(t)
}

func TestProvidersInTheValuesOfAnyChartAreReported(t *testing.T) {
	const reported, manager = "r.yaml: not-in-repository", "{manager: {featureGates: {A: true}}}"
	release := func(values string) string {
		return helmRelease("r.yaml", "chart: {spec: {chart: capi-platform}}, values: "+values)
	}
	unrelated := func(values string) string { return strings.Replace(release(values), "capi-platform", "mesh", 1) }
	k0rdent := func(config string) string {
		return "-- r.yaml --\n{apiVersion: k0rdent.mirantis.com/v1beta1, kind: Management, metadata: {name: kcm}, " +
			"spec: {providers: [{name: platform, config: " + config + "}]}}"
	}
	const core = "/cluster-api {configSecret:{name:cluster-api-variables}}\n"
	repositories{
		"manager settings":  {release("{infrastructure: {acme: " + manager + "}}"), reported},
		"a release":         {release(coreValues("v1.9.0")), reported},
		"under an alias":    {release("{capi: " + coreValues("v1.9.0") + "}"), reported},
		"in strings":        {release("{infrastructure: aws, manager: {featureGates: {aws: {A: true}}}}"), reported},
		"as text":           {release(`{apps: [{values: "` + coreValues("v1.9.0") + `"}]}`), reported},
		"Turtles' values":   {release("{providers: {infrastructureAWS: {enabled: true}}}"), reported},
		"k0rdent":           {k0rdent(manager), core + reported},
		"k0rdent, no flags": {k0rdent("{manager: {replicas: 2}}"), core},
		"a workload cluster": {
			release("{infrastructure: {aws: {region: x}}, bootstrap: {kubeadm: {}}, " +
				"controlPlane: {k3s: {version: v1.30.2}}}"), "",
		},
		"any name, with core":       {unrelated(coreValues("v1.9.0")), reported},
		"any name, Turtles' values": {unrelated("{providers: {infrastructureAWS: {enabled: true}}}"), reported},
		"another application":       {unrelated("{infrastructure: {aws: " + manager + "}}"), ""},
		"providers by name":         {release("{infrastructure: aws, bootstrap: kubeadm, controlPlane: kubeadm}"), ""},
		"other providers":           {release("{providers: {bootstrapServers: {enabled: true}}}"), ""},
	}.run(t)
}

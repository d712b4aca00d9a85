package main

import (
	"io/fs"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/tools/txtar"

	"github.com/capiflags/capiflags/internal/catalog"
)

func TestNeedsFollowTheImportsAndNotOnlyTheMetadata(t *testing.T) {
	f := newFixture(t, "corp/acme", "main: [cmd], versions: v1.0.0..")
	const api = "package p\nimport _ \"sigs.k8s.io/cluster-api/api/core/v1beta2\"\n"
	f.put(f.clone, "metadata.yaml", "releaseSeries: [{major: 1, minor: 0, contract: v1beta1}]")
	f.put(f.clone, "cmd/use.go", "package main\nimport _ \"example.com/acme/used\"\n")
	f.put(f.clone, "used/p.go", "package p\n")
	f.put(f.clone, "used/p_test.go", api)
	f.put(f.clone, "unused/p.go", api)
	f.release("v1.0.0", "")
	f.put(f.clone, "used/p.go", api)
	f.put(f.clone, "config/default/kustomization.yaml", "resources: [secret.yaml]\n")
	f.put(f.clone, "config/default/secret.yaml",
		"apiVersion: v1\nkind: Secret\nmetadata: {name: s}\nstringData: {a: '${TOKEN}', b: '${REGION:=eu}'}\n")
	f.release("v1.0.1", "")
	f.release("v1.1.0", "")
	f.releases()

	token := []string{"TOKEN"}
	want := catalog.Timeline[catalog.Needs]{
		{Version: "v1.0.0", Value: catalog.Needs{Contract: "v1beta1", API: "v1beta1"}},
		{Version: "v1.0.1", Value: catalog.Needs{Contract: "v1beta1", API: "v1beta2", Variables: token}},
		{Version: "v1.1.0", Value: catalog.Needs{NoSeries: true, API: "v1beta2", Variables: token}},
	}
	if diff := cmp.Diff(want, must(f.files.Needs("acme"))); diff != "" {
		t.Error(diff)
	}
}

func TestOperatorHasTheNamesOfItsLibrary(t *testing.T) {
	files := must(txtar.FS(txtar.Parse([]byte(`
-- go.mod --
module example.com/operator
require sigs.k8s.io/cluster-api v1.11.1
-- internal/controller/phases.go --
if releaseSeries.Contract != "v1beta1" && releaseSeries.Contract != "v1beta2" {}
-- v1.11.1/metadata.yaml --
releaseSeries: [{major: 1, minor: 11, contract: v1beta2}]
-- v1.11.1/cmd/clusterctl/client/config/providers_client.go --
const AcmeProviderName = "acme"
	name:         AcmeProviderName,
	url:          "https://example.com",
	providerType: clusterctlv1.ControlPlaneProviderType,
`))))
	got, err := readOperator(files, func(_, version string) fs.FS { return must(fs.Sub(files, version)) })
	want := catalog.Operator{
		Contracts: []string{"v1beta1", "v1beta2"}, Library: "v1beta2", Names: []string{"control-plane-acme"},
	}
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

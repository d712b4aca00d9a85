package main

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"os"
	"strings"
	"testing"

	"k8s.io/kube-openapi/pkg/validation/spec"
	"k8s.io/kube-openapi/pkg/validation/strfmt"
	"k8s.io/kube-openapi/pkg/validation/validate"
	"sigs.k8s.io/yaml"
)

var checkout = os.DirFS("../..")

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestDerivedFilesAreCurrent(t *testing.T) {
	want, err := derive(checkout)
	must(t, err)
	for name, file := range want {
		if got, _ := fs.ReadFile(checkout, name); !bytes.Equal(got, file.Data) {
			t.Errorf("%s is stale; run make generate", name)
		}
	}
	for _, dir := range []string{chartBaseDir, schemasDir} {
		must(t, fs.WalkDir(checkout, dir, func(name string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() && want[name] == nil {
				t.Errorf("%s has no source; run make generate", name)
			}
			return err
		}))
	}
}

func check(t *testing.T, kind string, document []byte) error {
	t.Helper()
	content, err := fs.ReadFile(checkout, schemasDir+"/"+strings.ToLower(kind)+"_v1alpha1.json")
	must(t, err)
	var s spec.Schema
	must(t, json.Unmarshal(content, &s))
	var value map[string]any
	must(t, yaml.Unmarshal(document, &value))
	return validate.AgainstSchema(&s, value, strfmt.Default)
}

func TestSchemasAcceptTheSamples(t *testing.T) {
	for _, kind := range []string{"providertuning", "providerflagset"} {
		sample, err := fs.ReadFile(checkout, "config/samples/"+kind+".yaml")
		must(t, err)
		if err := check(t, kind, sample); err != nil {
			t.Errorf("%s: %v", kind, err)
		}
	}
}

func TestSchemasNameTheMistake(t *testing.T) {
	for _, c := range []struct{ kind, spec, mistake string }{
		{"ProviderTuning", "{provider: a, flags: {a: text, b: 2, c: 0.5, d: true}}", ""},
		{"ProviderTuning", "{}", "spec.provider"},
		{"ProviderTuning", "{provider: a, syncperiod: 5m}", "spec.syncperiod"},
		{"ProviderTuning", "{provider: a, maxConcurrentReconciles: 0}", "spec.maxConcurrentReconciles"},
		{"ProviderTuning", "{provider: a, kubeAPI: {qps: 0}}", "spec.kubeAPI.qps"},
		{"ProviderTuning", "{provider: a, flags: {zones: [a, b]}}", "spec.flags.zones"},
		{"ProviderFlagSet", "{provider: a, version: v1, flags: [{name: a, type: integer}]}", "spec.flags[0].type"},
		{"ProviderFlagSet", "{provider: a, version: v1, flags: [{name: a, rol: None}]}", "rol"},
	} {
		document := "{apiVersion: capiflags.io/v1alpha1, kind: " + c.kind +
			", metadata: {name: a}, spec: " + c.spec + "}"
		err := check(t, c.kind, []byte(document))
		if (err == nil) != (c.mistake == "") || err != nil && !strings.Contains(err.Error(), c.mistake) {
			t.Errorf("%s: got %v, want a mistake at %q", c.spec, err, c.mistake)
		}
	}
}

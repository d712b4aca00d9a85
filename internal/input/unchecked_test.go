package input_test

import (
	"strings"
	"testing"
)

func TestUncheckedSourceChangesWithAVersionInAnotherFile(t *testing.T) {
	const (
		script     = "clusterctl init --infrastructure metal3:${CAPM3_VERSION}\n"
		terraform  = "chart = \"cluster-api-operator\"\nversion = var.capi_version\n"
		management = "{apiVersion: k0rdent.mirantis.com/v1beta1, kind: Management, metadata: {name: kcm}, spec: "
	)
	for name, test := range map[string]struct {
		file, text, otherFile, otherText string
		changes                          bool
	}{
		"a sourced script": {"init.sh", script, "lib/common.sh", `CAPM3_VERSION="v1.NUMBER.0"`, true},
		"a Makefile":       {"init.sh", script, "Makefile", "export CAPM3_VERSION ?= v1.NUMBER.0", true},
		"a Terraform variable": {
			"main.tf", terraform, "variables.tf",
			"variable \"capi_version\" {\n  type = string\n  default = \"0.NUMBER.0\"\n}", true,
		},
		"a role's default": {
			"roles/a/tasks/main.yml", "- shell: clusterctl init --core cluster-api:{{ capi_version }}",
			"roles/a/defaults/main.yml", "capi_version: 1.NUMBER.0", true,
		},
		"another variable":   {"init.sh", script, "lib/common.sh", `FLUX_VERSION="v1.NUMBER.0"`, false},
		"prose":              {"init.sh", script, "README.md", `CAPM3_VERSION="v1.NUMBER.0"`, false},
		"k0rdent's release":  {"a.txt", "", "m.yaml", management + "{release: kcm-1-NUMBER-0}}", true},
		"k0rdent's template": {"a.txt", "", "m.yaml", management + "{core: {capi: {template: capi-NUMBER}}}}", true},
		"k0rdent's settings": {
			"a.txt", "", "m.yaml",
			management + "{release: a, core: {capi: {config: {manager: {verbosity: NUMBER}}}}}}", false,
		},
	} {
		t.Run(name, func(t *testing.T) {
			digest := func(number string) string {
				sources := loadTexts(t, map[string]string{
					test.file: test.text, test.otherFile: strings.ReplaceAll(test.otherText, "NUMBER", number),
				}).Unchecked()
				if len(sources) != 1 {
					t.Fatalf("got %d unchecked sources, want 1", len(sources))
				}
				return sources[0].Digest
			}
			if changes := digest("8") != digest("9"); changes != test.changes {
				t.Errorf("the digest changes: %t, want %t", changes, test.changes)
			}
		})
	}
}

package sources

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// These values use every key that some release of the chart reads.
const (
	topLevelValues = `
manager:
  syncPeriod: 5m
  featureGates: {core: {A: true}, rke2: {B: false}, aws: {C: true}, in-cluster: {D: true}, helm: {E: true}}
fetchConfig:
  aws: {url: https://example.com/aws}
  in-cluster: {url: https://example.com/ipam}
  rke2: {url: https://example.com/rke2}
additionalDeployments: {other: {deployment: {replicas: 2}}}
configSecret: {name: shared, namespace: secrets}
`
	stringValues = `
core: own:cluster-api:v1.8.5
bootstrap: rke2:v0.1.0;k3s
controlPlane: rke2:v0.1.0
infrastructure: aws:v2.7.1;lab:vsphere:v1.11.3;gcp
ipam: in-cluster:v1.0.0
addon: helm:v0.2.0
`
	mapValues = `
core:
  cluster-api: &all
    version: v1.0.0
    enabled: false
    manager:
      verbosity: 4
      featureGates: {F: true}
      metrics: {insecureDiagnostics: true, diagnosticsAddress: "localhost:1", bindAddress: ":2"}
    deployment: {containers: [{name: manager, args: {--v: "3"}}]}
    additionalDeployments: {own: {}}
    manifestPatches: [a]
    patches: [{patch: b}]
    configSecret: {name: own, namespace: lab}
bootstrap: {rke2: *all}
controlPlane: {rke2: *all}
infrastructure: {aws: *all, gcp: {version: v1.0.0, namespace: lab, fetchConfig: {oci: example.com/gcp}}, docker: {}}
ipam: {in-cluster: *all}
addon: {helm: *all}
`
)

func TestChartModelAgreesWithHelm(t *testing.T) {
	clone := operatorClone(t)
	tags := run(t, nil, "git", "-C", clone, "tag", "--list", "v0.[5-9].?", "v0.??.?")
	for tag := range strings.FieldsSeq(string(tags)) {
		version, err := operator.ParseVersion(tag)
		if err != nil {
			t.Fatal(err)
		}
		t.Run(tag, func(t *testing.T) {
			const chart = "hack/charts/cluster-api-operator"
			dir := t.TempDir()
			run(t, run(t, nil, "git", "-C", clone, "archive", tag, chart), "tar", "-x", "-C", dir)
			// This leaves out the dependency on cert-manager, which is not in the clone.
			metadata := []byte("{apiVersion: v2, name: operator, version: 1.0.0}")
			if err := os.WriteFile(filepath.Join(dir, chart, "Chart.yaml"), metadata, 0o600); err != nil {
				t.Fatal(err)
			}
			samples := []string{
				mapValues, mapValues + topLevelValues, "infrastructure: {aws: {manifestPatches: [a]}}",
				"addon: {helm: {}}",
			}
			if len(readChart(parse(t, "core: x"), version).problems) == 0 {
				samples = []string{stringValues, stringValues + topLevelValues, "infrastructure: aws", "addon: helm"}
			}
			if version == "v0.9.0" || version == "v0.9.1" {
				samples[1] = stringValues + "manager: {featureGates: {A: true}}"
			}
			for _, values := range samples {
				var modelled []*yaml.Node
				model := readChart(parse(t, values), version)
				for _, provider := range model.providers {
					modelled = append(modelled, provider.node)
				}
				rendered := run(t, []byte(values), "helm", "template", filepath.Join(dir, chart), "--values=-")
				// The model leaves out the providers that the chart adds for a section that the values lack.
				listed := slices.DeleteFunc(documents(t, rendered), func(node *yaml.Node) bool {
					return slices.ContainsFunc(chartSections, func(s chartSection) bool {
						return s.kind == yamledit.Text(node, "kind") && !model.values.has(s.key)
					})
				})
				got, want := describe(modelled), describe(listed)
				isMalformed := func(line string) bool { return strings.Contains(line, "spec.manager.metrics=") }
				if model.problems.Rejected() != slices.ContainsFunc(want, isMalformed) {
					t.Errorf("the model's errors are not those of the rendered chart: %v", model.problems)
				}
				want = slices.DeleteFunc(want, isMalformed)
				for _, line := range slices.Concat(got, want) {
					if !slices.Contains(got, line) || !slices.Contains(want, line) {
						t.Errorf("model %t, helm %t: %s",
							slices.Contains(got, line), slices.Contains(want, line), line)
					}
				}
			}
		})
	}
}

func operatorClone(t *testing.T) string {
	t.Helper()
	clones := os.Getenv("CAPIFLAGS_CLONES")
	for _, layout := range []string{"*/cluster-api-operator", "*cluster-api-operator/repo", "*cluster-api-operator"} {
		if found, _ := filepath.Glob(filepath.Join(clones, layout)); clones != "" && len(found) > 0 {
			return found[0]
		}
	}
	t.Skip("CAPIFLAGS_CLONES holds no clone of kubernetes-sigs/cluster-api-operator")
	return ""
}

func run(t *testing.T, stdin []byte, program string, args ...string) []byte {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), program, args...)
	cmd.Env = append(os.Environ(), "KUBECONFIG="+os.DevNull)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(stdin), &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v: %s", program, err, &stderr)
	}
	return out
}

func documents(t *testing.T, stream []byte) (nodes []*yaml.Node) {
	t.Helper()
	for decoder := yaml.NewDecoder(bytes.NewReader(stream)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return nodes
		} else if err != nil {
			t.Fatal(err)
		}
		nodes = append(nodes, document.Content...)
	}
}

// describe gives a line for each provider resource, and one for each field of its spec.
func describe(objects []*yaml.Node) (lines []string) {
	for _, object := range objects {
		kind := yamledit.Text(object, "kind")
		if !slices.Contains(operator.Kinds(), kind) {
			continue
		}
		name := fmt.Sprintf("%s %s/%s", kind,
			yamledit.Text(object, "metadata", "namespace"), yamledit.Text(object, "metadata", "name"))
		lines = append(append(lines, name), leaves(name+" spec", yamledit.Get(object, "spec"))...)
	}
	return lines
}

// leaves lists the scalars of a tree by path. An API server drops nulls, and so does this.
func leaves(path string, node *yaml.Node) (lines []string) {
	switch {
	case yamledit.IsNull(node):
	case node.Kind == yaml.ScalarNode:
		lines = append(lines, path+"="+node.Value)
	case node.Kind == yaml.SequenceNode:
		for i, item := range node.Content {
			lines = append(lines, leaves(fmt.Sprintf("%s[%d]", path, i), item)...)
		}
	default:
		for key, value := range yamledit.Entries(node) {
			lines = append(lines, leaves(path+"."+key.Value, value)...)
		}
	}
	return lines
}

package components_test

import (
	"os/exec"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/capiflags/capiflags/hack/cataloggen/components"
	"github.com/capiflags/capiflags/internal/translate"
)

func build(t *testing.T, files string, want ...components.Deployment) {
	t.Helper()
	tree := fstest.MapFS{}
	for _, file := range txtar.Parse([]byte(files)).Files {
		tree[file.Name] = &fstest.MapFile{Data: file.Data}
	}
	got, err := components.Build(t.Context(), tree, []string{"gone", "config/default"}, "chart-system")
	if diff := cmp.Diff(want, got.Deployments, cmpopts.EquateEmpty()); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
}

// A full build would fail on the remote base, the missing files and the variable.
const kustomized = `
-- config/default/kustomization.yaml --
namespace: acme-system
namePrefix: acme-
bases: [../crd, ../manager, "https://example.invalid/other.yaml", ../generated]
images: [{name: controller, newName: example.com/acme, newTag: dev}]
patchesStrategicMerge: [proxy.yaml, written-by-make.yaml]
patches:
- {path: args.yaml, target: {kind: Deployment}}
- {patch: "[{op: remove, path: /spec/versions}]", target: {kind: CustomResourceDefinition}}
vars: [{name: SERVICE, objref: {kind: Service, name: webhook, apiVersion: v1}}]
-- config/default/proxy.yaml --
apiVersion: apps/v1
kind: Deployment
metadata: {name: manager, namespace: system}
spec: {template: {spec: {containers: [{name: proxy, image: proxy, args: [--listen=:8443]}]}}}
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: remote}
spec: {replicas: 3}
-- config/crd/kustomization.yaml --
resources: [crd.yaml]
patches: [as-before-kustomize-v5.yaml]
-- config/crd/crd.yaml --
kind: CustomResourceDefinition
-- config/manager/kustomization.yaml --
resources: [manager.yaml]
-- config/manager/manager.yaml --
kind: Namespace
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: manager, namespace: system}
spec:
  replicas: 2
  template:
    spec:
      containers:
      - name: manager
        image: controller:latest
        args: ["--v=${LEVEL:=2}"]
        ports: [{name: healthz, containerPort: 9440}]
        livenessProbe: {httpGet: {port: healthz}}
-- config/default/args.yaml --
- {op: add, path: /spec/template/spec/containers/1/args/-, value: --added}
`

func TestKustomizationGivesItsDeployments(t *testing.T) {
	build(t, kustomized, components.Deployment{Namespace: "acme-system", Workload: translate.Workload{
		Name: "acme-manager", Replicas: 2, Containers: []translate.Container{
			{Name: "proxy", Image: "proxy", Args: []string{"--listen=:8443"}},
			{
				Name: "manager", Image: "example.com/acme:dev", Args: []string{"--v=${LEVEL:=2}", "--added"},
				Ports: []int32{9440}, ProbePorts: []int32{9440},
			},
		},
	}})
}

func TestChartGivesItsDeployments(t *testing.T) {
	if testing.Short() {
		t.Skip("runs helm")
	}
	if _, err := exec.LookPath("helm"); err != nil {
		t.Skip(err)
	}
	build(t, `
-- config/default/Chart.yaml --
{apiVersion: v2, name: acme, version: 1.0.0}
-- config/default/values.yaml --
workers: 4
-- config/default/templates/deployment.yaml --
apiVersion: apps/v1
kind: Deployment
metadata: {name: acme, namespace: "{{ .Release.Namespace }}"}
spec: {template: {spec: {containers: [{name: manager, args: ["--workers={{ .Values.workers }}"]}]}}}
`, components.Deployment{Namespace: "chart-system", Workload: translate.Workload{
		Name: "acme", Containers: []translate.Container{{Name: "manager", Args: []string{"--workers=4"}}},
	}})
}

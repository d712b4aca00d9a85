package upgrade_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/capiflags/capiflags/internal/input"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/report"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/upgrade"
	"github.com/capiflags/capiflags/internal/yamledit"
)

func options() input.Options {
	policy := planner.Policy{Manager: planner.ManagerUnknown, JudgeVersions: true}
	policy.Placeholders = true
	return input.Options{Registry: translate.Builtin(), Policy: policy}
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
		return value
	}
}

func load(t *testing.T, dir string) *input.Repository {
	t.Helper()
	return must(input.Load(t.Context(), []string{dir}, options()))(t)
}

// write does what upgrade --write does, and returns the plan and the number of files that changed.
func write(t *testing.T, dir string, targets map[string]string) (*upgrade.Plan, int) {
	t.Helper()
	workspace := must(input.OpenWorkspace([]string{dir}, options()))(t)
	plan := must(upgrade.New(workspace, must(workspace.Load(t.Context()))(t), translate.Builtin(), targets))(t)
	return plan, len(must(yamledit.SaveContents(t.Context(), must(plan.Edit(t.Context()))(t)))(t))
}

type files = map[string]string

func resource(kind, name, spec string) string {
	return fmt.Sprintf("---\napiVersion: operator.cluster.x-k8s.io/v1alpha2\nkind: %sProvider\n"+
		"metadata: {name: %s, namespace: %s}\nspec:\n  %s\n", kind, name, strings.ToLower(kind), spec)
}

func core(spec string) string    { return resource("Core", "cluster-api", spec) }
func vsphere(spec string) string { return resource("Infrastructure", "vsphere", spec) }

func deployment(image, args string) string {
	return `apiVersion: apps/v1
kind: Deployment
metadata: {name: capi-controller-manager, namespace: core, labels: {cluster.x-k8s.io/provider: cluster-api}}
spec:
  template:
    spec:
      containers:
      - name: manager
        image: registry.k8s.io/cluster-api/cluster-api-controller:` + image + "\n        args: [" + args + "]\n"
}

const (
	coreURL = "https://github.com/kubernetes-sigs/cluster-api/releases/download/"
	flux    = `apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: capi, namespace: flux-system}
spec:
  path: ./capi
  sourceRef: {kind: GitRepository, name: flux-system}
  postBuild:
`
)

// In the files of a case, «old|new» is text that the upgrade must change. Every other byte must stay.
var writeCases = map[string]struct {
	to    string
	files files
	says  string
}{
	"a version without its v, in a file from Windows": {to: "cluster-api=v1.12.3", files: files{
		"p.yaml": "\uFEFF" + strings.ReplaceAll(core(`version: "«1.11.0|1.12.3»" # not 1.11.0`), "\n", "\r\n"),
	}},
	"kubeadm follows core, and others stay": {to: "cluster-api=v1.12.3", files: files{
		"p.yaml": core("version: «v1.11.0|v1.12.3»") +
			resource("Bootstrap", "kubeadm", "version: «v1.11.1|v1.12.3»") +
			resource("Infrastructure", "docker", "version: v1.11.0"),
	}},
	"docker does not pass core": {to: "cluster-api=v1.10 docker=v1.10", files: files{
		"p.yaml": core("version: «v1.5.3|v1.8.12»") +
			resource("Infrastructure", "docker", "version: «v1.5.3|v1.8.12»"),
	}},
	"docker brings core along": {to: "docker=v1.10.4", files: files{
		"p.yaml": core("version: «v1.9.4|v1.10.10»") +
			resource("Infrastructure", "docker", "version: «v1.9.4|v1.10.4»"),
	}},
	"the last gate, under an operator that replaces the shipped gates": {
		to: "cluster-api=v1.12.3", says: "set ClusterTopology=false there", files: files{
			"r.yaml": fmt.Sprintf(operatorRelease, "0.24.0"),
			"p.yaml": core("version: «v1.11.0|v1.12.3»\n«  manager: {featureGates: {ClusterResourceSet: true}}\n|»"+
				"  configSecret: {name: s}") + "---\napiVersion: v1\nkind: Secret\n" +
				"metadata: {name: s, namespace: core}\nstringData: {CLUSTER_TOPOLOGY: \"true\"}\n",
		},
	},
	"core moves only as far as the target needs": {to: "openstack=v0.13.2", files: files{
		"p.yaml": core("version: «v1.9.4|v1.11.11»") +
			resource("Infrastructure", "openstack", "version: «v0.12.1|v0.13.2»"),
	}},
	"one minor at a time": {to: "azure=v1.21", says: "Step 1 of 3", files: files{
		"p.yaml": resource("Infrastructure", "azure", "version: «v1.18.0|v1.19.6»"),
	}},
	"a fetch URL and an image": {to: "cluster-api=v1.12.3", files: files{"p.yaml": core(`version: «v1.11.0|v1.12.3»
  fetchConfig: {url: "` + coreURL + `«v1.11.0|v1.12.3»/core-components.yaml"}
  deployment:
    containers:
    - {name: manager, imageUrl: "example.com/capi:«v1.11.0|v1.12.3»"}`)}},
	"chart values, and the operator that the step needs": {to: "cluster-api=v1.11.3", files: files{
		"r.yaml": fmt.Sprintf(operatorRelease, "«0.23.0|0.24.1»") + `  values:
    core: {cluster-api: {version: «v1.10.4|v1.11.3»}}
    bootstrap:
      kubeadm: {version: &kubeadm «v1.10.4|v1.11.3»}
    controlPlane:
      kubeadm: {version: *kubeadm}
`}},
	"a list in chart values": {to: "vsphere=v1.10.3", files: files{
		"r.yaml": fmt.Sprintf(operatorRelease, "0.17.0") +
			"  values:\n    infrastructure: docker:v1.9.0;vsphere:«v1.9.0|v1.10.3»\n",
	}},
	"lists for a chart that takes maps": {to: "cluster-api=v1.11.3", says: "rewritten as a map", files: files{
		"r.yaml": fmt.Sprintf(operatorRelease, "«0.17.0|0.24.1»") + `  values:
    core:« cluster-api:v1.10.4|
      cluster-api:
        version: v1.11.3»
    bootstrap:« "kubeadm"|
      kubeadm: {}»
    infrastructure:« "lab:vsphere:v1.13.0; docker:v1.10.4"|
      vsphere:
        namespace: lab
        version: v1.13.0
      docker:
        version: v1.10.4»
    addon: «""|{}»
    manager: {featureGates: {core: {MachinePool: true}}}
`}},
	"a list with a variable": {to: "cluster-api=v1.11.3", says: `{"version": "v1.10.4"}}`, files: files{
		"flux/k.yaml": flux + "    substitute: {CAPI: v1.10.4}\n",
		"capi/r.yaml": fmt.Sprintf(operatorRelease, "0.17.0") + "  values:\n    core: cluster-api:${CAPI}\n",
	}},
	"a list that names a provider twice": {to: "cluster-api=v1.11.3", says: "}}, and raise the chart", files: files{
		"r.yaml": fmt.Sprintf(operatorRelease, "0.17.0") +
			"  values:\n    core: cluster-api:v1.10.4\n    addon: a:helm:v0.3.1;b:helm:v0.3.1\n",
	}},
	"a list that replaces the list of a base": {to: "cluster-api=v1.11.3", says: "add addon-helm", files: files{
		"base/kustomization.yaml": "resources: [r.yaml]\n", "a/kustomization.yaml": "resources: [../base]\n",
		"base/r.yaml": fmt.Sprintf(operatorRelease, "0.17.0") +
			"  values: {core: cluster-api:v1.10.4, addon: helm}\n",
		"b/kustomization.yaml": "resources: [../base]\npatches: [{path: p.yaml}]\n",
		"b/p.yaml":             fmt.Sprintf(operatorRelease, "0.17.0") + "  values: {addon: fleet}\n",
	}},
	"an operator that cannot be edited": {to: "cluster-api=v1.11", says: "on cluster-api-operator", files: files{
		"r.yaml": fmt.Sprintf(operatorRelease, "0.23.0") + "sops: {mac: x}\n", "p.yaml": core("version: v1.10.4"),
	}},
	"an operator whose version is written twice": {to: "cluster-api=v1.11", says: "another part", files: files{
		"r.yaml": fmt.Sprintf(operatorRelease, "0.23.0") +
			"  values:\n    core: {cluster-api: {version: v1.10.4}}\n    image: {manager: {tag: v0.23.0}}\n",
	}},
	"a chart with the version of its dependency": {to: "cluster-api=v1.11.3", says: "dependency update", files: files{
		"Chart.yaml": `apiVersion: v2
name: capi
version: 0.23.0
dependencies:
- name: cluster-api-operator
  repository: https://kubernetes-sigs.github.io/cluster-api-operator
  alias: operator
  version: «0.23.0|0.24.1»
`,
		"Chart.lock":  "digest: sha256:00\n",
		"values.yaml": "operator:\n  core: {cluster-api: {version: «v1.10.4|v1.11.3»}}\n",
	}},
	"a version that is a whole file": {to: "openstack=v0.12.1", says: "version:1:1: warning", files: files{
		"r.yaml": fmt.Sprintf(operatorRelease, "0.23.0") + "  valuesFrom:\n" +
			"  - {kind: ConfigMap, name: v, valuesKey: version, targetPath: infrastructure.openstack.version}\n",
		"kustomization.yaml": "namespace: operator\nresources: [r.yaml]\n" +
			"configMapGenerator: [{name: v, files: [version], options: {disableNameSuffixHash: true}}]\n",
		"version": "«v0.11.0|v0.12.1»",
	}},
	"a release URL with an image tag": {to: "cluster-api=v1.12.3", files: files{"kustomization.yaml": `resources:
- ` + coreURL + `«v1.9.4|v1.12.3»/core-components.yaml
images:
- {name: gcr.io/k8s-staging-cluster-api/cluster-api-controller, newTag: «v1.9.4|v1.12.3»}
`}},
	"the tag of another image stays": {to: "cluster-api=v1.12.3", files: files{"kustomization.yaml": `resources:
- ` + coreURL + `«v1.9.4|v1.12.3»/core-components.yaml
images:
- name: example.com/other
  newTag: v1.9.4
- name: registry.k8s.io/cluster-api/cluster-api-controller
  newName: registry.k8s.io/cluster-api/cluster-api-controller
  newTag: «v1.9.4|v1.12.3»
`}},
	"a Deployment's image and arguments": {to: "cluster-api=v1.11.3", says: "only the image changes", files: files{
		"d.yaml": deployment("«v1.8.4|v1.11.3»", `"--«clustercachetracker|clustercache»-concurrency=5"`),
	}},
	"a gate in a list": {to: "cluster-api=v1.12.3", files: files{
		"d.yaml": deployment("«v1.11.0|v1.12.3»",
			`"--feature-gates=«ClusterResourceSet=${A:=true},|»MachinePool=true"`),
	}},
	"a clusterctl command": {to: "cluster-api=v1.12.3", files: files{"up.sh": "CAPI=«1.11.0|1.12.3»\n" +
		"clusterctl init --core cluster-api:v$CAPI -b kubeadm:v$CAPI -c kubeadm:v$CAPI -i docker:v1.11.0\n"}},
	"a marker": {to: "cluster-api=v1.12.3", files: files{
		"v.tf": "capi_version = \"«v1.11.0|v1.12.3»\" # capiflags: cluster-api\n",
	}},
	"a Flux variable that two providers share": {to: "bootstrap-kubeadm=v1.12.3", files: files{
		"flux/k.yaml": flux + "    substitute:\n      CAPI: «v1.11.0|v1.12.3»\n      OTHER: v1.11.0\n",
		"capi/p.yaml": core("version: ${CAPI:=v1.11.0}") + resource("Bootstrap", "kubeadm", "version: ${CAPI}"),
	}},
	"a Flux variable in a ConfigMap": {to: "cluster-api=v1.12.3", files: files{
		"flux/k.yaml": flux + "    substituteFrom: [{kind: ConfigMap, name: versions}]\n",
		"flux/v.yaml": "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: versions, namespace: flux-system}\n" +
			"data: {CAPI: «v1.11.0|v1.12.3»}\n",
		"capi/p.yaml": core("version: ${CAPI}"),
	}},
	"a base that a cluster without the target shares": {to: "vsphere=v1.15.3", files: files{
		"base/kustomization.yaml": "resources: [p.yaml]\n", "base/p.yaml": core("version: «v1.10.4|v1.11.11»"),
		"a/kustomization.yaml": "resources: [../base, p.yaml]\n", "a/p.yaml": vsphere("version: «v1.13.0|v1.15.3»"),
		"b/kustomization.yaml": "resources: [../base]\n",
	}},
	"a gate in an inline patch": {to: "cluster-api=v1.12.3", files: files{
		"p.yaml": core("version: v1.9.0"), "kustomization.yaml": `resources: [p.yaml]
patches:
- patch: |
    apiVersion: operator.cluster.x-k8s.io/v1alpha2
    kind: CoreProvider
    metadata: {name: cluster-api, namespace: core}
    spec:
      version: «v1.9.4|v1.12.3»
«      manager:
        featureGates:
          ClusterResourceSet: true
|»`}},
	"a tuning": {to: "vsphere=v1.13.1", files: files{"t.yaml": `apiVersion: capiflags.io/v1alpha1
kind: ProviderTuning
metadata: {name: vsphere}
spec:
  provider: infrastructure-vsphere
  version: «v1.11.0|v1.13.1»
  flags: {«clustercachetracker|clustercache»-client-qps: 30}
  concurrency: {«ClusterCacheTracker|clustercache»: 30}
`}},
	"a flag whose successor means something else": {to: "cluster-api=v1.9.4", says: "--metrics-bind-addr", files: files{
		"d.yaml": deployment("v1.6.4", "--metrics-bind-addr=:8080"),
	}},
	"a gate that a variable turns off": {to: "cluster-api=v1.12.3", says: "ClusterResourceSet is false", files: files{
		"p.yaml": core("version: v1.9.4\n  configSecret: {name: s}") + "---\napiVersion: v1\nkind: Secret\n" +
			"metadata: {name: s, namespace: core}\nstringData: {EXP_CLUSTER_RESOURCE_SET: \"false\"}\n",
	}},
	"an error in a later step": {to: "cluster-api=v1.14.0", says: "--to cluster-api=v1.9.11", files: files{
		"d.yaml": deployment("v1.6.4", "--feature-gates=ClusterResourceSet=false"),
	}},
	"a container that is renamed": {to: "infrastructure-kubekey=v4.0.6", says: "no container", files: files{
		"p.yaml": fmt.Sprintf(operatorRelease, "0.21.0") + resource("Infrastructure", "kubekey",
			"version: v3.0.2\n  deployment: {containers: [{name: manager, args: {--v: '2'}}]}"),
	}},
	"a digest": {to: "cluster-api=v1.12.3", says: "set cluster-api to v1.12.3 by hand", files: files{
		"d.yaml": deployment("v1.11.0@sha256:0123", ""),
	}},
	"a copy of the components": {to: "cluster-api=v1.12.3", says: "replace the whole file", files: files{
		"d.yaml": "kind: CustomResourceDefinition\n---\n" + deployment("v1.11.0", ""),
	}},
	"a signed file beside one that can be edited": {to: "cluster-api=v1.14.0 vsphere=v1.16", says: "SOPS", files: files{
		"a.yaml": core("version: «v1.13.0|v1.14.0»"), "b.yaml": vsphere("version: v1.15.0") + "sops: {mac: x}\n",
	}},
	"a downgrade": {to: "cluster-api=v1.11.0", says: "the nearest target is v1.12.3", files: files{
		"p.yaml": core("version: v1.12.3"),
	}},
	"an operator that upgrades nothing": {says: "cluster-api has no way to", files: files{
		"p.yaml": core("version: v1.6.4") + fmt.Sprintf(operatorRelease, "0.28.0"),
	}},
	"targets that do not fit": {to: "cluster-api=v1.10 aws=v2.11", says: "that works is v2.9.", files: files{
		"p.yaml": core("version: v1.9.4") + resource("Infrastructure", "aws", "version: v2.8.1"),
	}},
	"a script's version that is not known": {says: "cluster-api  unknown  ", files: files{
		"up.sh": "clusterctl init --core cluster-api:$(cat VERSION) -b - -c -\n",
	}},
	"a version in a variable with no value": {says: "left alone: the files do not say", files: files{
		"p.yaml": core(`version: "${CAPI}"`),
	}},
	"an unpinned provider": {says: "left alone: no version is pinned", files: files{"p.yaml": core("{}")}},
}

func TestWrite(t *testing.T) {
	for name, test := range writeCases {
		t.Run(name, func(t *testing.T) {
			dir, before, targets := t.TempDir(), fstest.MapFS{}, map[string]string{}
			for name, text := range test.files {
				before[name] = &fstest.MapFile{Data: []byte(marks.ReplaceAllString(text, "$1"))}
			}
			if err := os.CopyFS(dir, before); err != nil {
				t.Fatal(err)
			}
			for target := range strings.FieldsSeq(test.to) {
				name, version, _ := strings.Cut(target, "=")
				provider := must(translate.Builtin().Find(name))(t)
				targets[provider] = must(translate.Builtin().Target(provider, version))(t)
			}
			plan, _ := write(t, dir, targets)
			output := report.UpgradeText(plan, true, report.Palette{})
			for name, text := range test.files {
				got := string(must(os.ReadFile(filepath.Join(dir, name)))(t))
				if want := marks.ReplaceAllString(text, "$2"); got != want {
					t.Errorf("%s is\n%s\nwant\n%s", name, got, want)
				}
			}
			if t.Failed() || !strings.Contains(output, test.says) {
				t.Errorf("want %q in\n%s", test.says, output)
			}
		})
	}
}

var marks = regexp.MustCompile(`«([^|]*)\|([^»]*)»`)

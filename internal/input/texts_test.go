package input_test

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/capiflags/capiflags/internal/input"
	"github.com/capiflags/capiflags/internal/translate"
)

// textCase is a repository, with its providers as "LABEL VERSION POSITION" and its findings as "SEVERITY FILE:LINE".
type textCase struct {
	files map[string]string
	want  []string
}

func loadTexts(t *testing.T, files map[string]string) *input.Repository {
	t.Helper()
	dir, all := t.TempDir(), fstest.MapFS{}
	for name, text := range files {
		all[name] = &fstest.MapFile{Data: []byte(text)}
	}
	if err := os.CopyFS(dir, all); err != nil {
		t.Fatal(err)
	}
	r, err := input.Load(t.Context(), []string{"."}, input.Options{Registry: translate.Builtin(), Dir: dir})
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func runTextCases(t *testing.T, cases map[string]textCase) {
	t.Helper()
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			var got []string
			r := loadTexts(t, c.files)
			for _, set := range r.Clusters {
				for i, resource := range set.Resources {
					line := resource.Provider
					if version := set.Object(translate.SubjectResource, i).Get("spec", "version"); version.Exists() {
						line += fmt.Sprintf(" %s %s", version.Text(), version.Position())
					}
					got = append(got, line)
				}
			}
			for _, f := range r.Findings {
				severity := "note"
				if f.Incomplete {
					severity = "incomplete"
				}
				got = append(got, fmt.Sprintf("%s %s:%d", severity, f.File, f.Line))
			}
			if diff := cmp.Diff(c.want, got, cmpopts.SortSlices(strings.Compare)); diff != "" {
				t.Errorf("(-want +got):\n%s\nfindings: %v", diff, r.Findings)
			}
		})
	}
}

// oneFile returns a case with a single file.
func oneFile(name, text string, want ...string) textCase {
	return textCase{map[string]string{name: text}, want}
}

// withLibrary returns a case with a script and a file that the script reads.
func withLibrary(script, library string, want ...string) textCase {
	return textCase{map[string]string{"a.sh": script, "lib.sh": library}, want}
}

// withImplied adds the providers that clusterctl init installs by itself.
func withImplied(c textCase) textCase {
	c.want = append(c.want, "cluster-api", "bootstrap-kubeadm", "control-plane-kubeadm")
	return c
}

func TestClusterctlInShell(t *testing.T) {
	const upgrade = "clusterctl upgrade apply "
	runTextCases(t, map[string]textCase{
		"implied providers": withImplied(oneFile("a.sh", "sudo bin/clusterctl -v5 init --wait-providers -i aws,gcp",
			"infrastructure-aws", "infrastructure-gcp")),
		"opting out": oneFile("a.sh", "clusterctl init -b - --control-plane=talos:v0.5.11",
			"cluster-api", "control-plane-talos v0.5.11 a.sh:1:44"),
		"a later init implies nothing": oneFile("a.sh", "clusterctl init -b talos -c talos\nclusterctl init -i aws",
			"cluster-api", "bootstrap-talos", "control-plane-talos", "infrastructure-aws"),
		"but one in another branch does": withImplied(oneFile("a.sh",
			"if x; then clusterctl init -b talos; else clusterctl init; fi",
			"cluster-api", "bootstrap-talos", "control-plane-kubeadm")),
		"other gates make another cluster": oneFile("a.sh", upgrade+"-i aws\nEXP_EKS=true "+upgrade+"-i aws",
			"infrastructure-aws", "infrastructure-aws"),
		"a saved script": oneFile("a.sh", "cat >b.sh <<EOF\nclusterctl init\nEOF", "incomplete a.sh:2"),
		"a default, with CRLF and a BOM": oneFile("up",
			"\ufeff#!/bin/sh\r\nV=\"${V:-2.9.0}\"\r\n"+upgrade+"\\\r\n -i capa/aws:v$V\r\n",
			"infrastructure-aws v2.9.0 up:2:9"),
		"carriage returns alone": oneFile("a.sh", "#!/bin/sh\r# Upgrade.\r"+upgrade+"-i aws:v2.9.0\r",
			"infrastructure-aws v2.9.0 a.sh:3:33"),
		"a gate of unknown value": oneFile("a.sh", "export CAPA_EKS=$(cat f)\n"+upgrade+"-i aws",
			"infrastructure-aws", "incomplete a.sh:2"),
		"a gate that is typed in": oneFile("a.sh", "export CAPA_EKS=true; read CAPA_EKS\n"+upgrade+"-i aws",
			"infrastructure-aws", "incomplete a.sh:2"),
		"an unknown gate in a later command": oneFile("a.sh", upgrade+"-i aws\nCAPA_EKS=$1 "+upgrade+"-i aws",
			"infrastructure-aws", "infrastructure-aws", "incomplete a.sh:2"),
		"unknown values that fill no argument": oneFile("a.sh",
			"export AWS_B64ENCODED_CREDENTIALS=$(cat f) EXP_OKE=$1\n"+upgrade+"-i aws", "infrastructure-aws"),
		"a sourced version overrides a default": {
			map[string]string{"a.sh": ". ./v.sh\n" + upgrade + "-i aws:${V:-v2.9.0}", "v.sh": "V=v2.8.0\n. ./v.sh"},
			[]string{"infrastructure-aws", "incomplete a.sh:2"},
		},
		"a gate for a sourced function": withLibrary(". ./lib.sh\nexport CAPA_EKS=yes\nup",
			"up() { "+upgrade+"-i aws; }", "infrastructure-aws", "incomplete a.sh:2"),
		"a gate for a sourced command": withLibrary("export CAPA_EKS=yes\nsource lib.sh", upgrade+"-i aws",
			"infrastructure-aws", "incomplete a.sh:1"),
		"a version for a sourced function": withLibrary(". ./lib.sh\nV=v2.8.0 up",
			"up() { "+upgrade+"-i aws:${V:-v2.9.0}; }", "infrastructure-aws v2.9.0 lib.sh:1:45", "incomplete a.sh:2"),
		"a sourced function that sets its own gate": withLibrary("export A=b\n. ./lib.sh\nup",
			"up() { CAPA_EKS=true "+upgrade+"-i aws; }", "infrastructure-aws"),
		"a sourced wrapper": withLibrary(". ./lib.sh\nctl upgrade apply -i aws:v2.9.0", `ctl() { clusterctl "$@"; }`,
			"infrastructure-aws v2.9.0 a.sh:2:26"),
		"a sourced function's local variable": withLibrary("V=v2.9.0\n. ./lib.sh\nf\n"+upgrade+"-i aws:$V",
			"f() { local V=1; }", "infrastructure-aws v2.9.0 a.sh:1:3"),
		"another program's library": withLibrary(". ./lib.sh\n"+
			strings.Repeat("for i in 1 2 3 4 5 6 7 8; do ", 6)+"f"+strings.Repeat("; done", 6), "f() { :; }"),
		"a file that a command changes": withLibrary("export $(sops -d lib.sh)\n"+upgrade+"-i aws", "CAPA_EKS=ENC[a]",
			"infrastructure-aws", "incomplete a.sh:2"),
		"a file that a loop exports": withLibrary("while read l; do export $l; done <lib.sh\n"+upgrade+"-i aws",
			"CAPA_EKS=yes", "infrastructure-aws", "incomplete a.sh:2"),
		"a file that is not shell code": withLibrary("export $(cat lib.sh)\n"+upgrade+"-i aws", "A=(\nCAPA_EKS=yes",
			"infrastructure-aws", "incomplete a.sh:2"),
		"a file without gates": withLibrary("export $(sops -d lib.sh)\n"+upgrade+"-i aws", "TOKEN=ENC[a]",
			"infrastructure-aws"),
		"a renamed program": oneFile("a.sh", "CLUSTERCTL=bin/ctl\n$CLUSTERCTL upgrade apply -i aws",
			"infrastructure-aws"),
		"an array": oneFile("a.sh",
			"a=(--ipam in-cluster)\na+=(-i 'aws:v2.9.0')\n$CLUSTERCTL upgrade apply \"${a[@]}\"",
			"ipam-in-cluster", "infrastructure-aws v2.9.0 a.sh:2:13"),
		"a function": oneFile("a.sh", "f() { local v=$1; "+upgrade+"-i aws:$v; }\nf v2.9.0",
			"infrastructure-aws v2.9.0 a.sh:2:3"),
		"a loop": oneFile("a.sh", "for p in aws gcp; do "+upgrade+"-i $p; done",
			"infrastructure-aws", "infrastructure-gcp"),
		"ssh": oneFile("a.sh", "ssh host \""+upgrade+"-i aws:v2.9.0\"", "infrastructure-aws v2.9.0 a.sh:1:43"),
		"two clusters": oneFile("a.sh", upgrade+"-i aws:v2.8.0\n"+upgrade+"-i aws:v2.9.0",
			"infrastructure-aws v2.8.0 a.sh:1:33", "infrastructure-aws v2.9.0 a.sh:2:33"),
		"branches that disagree": oneFile("a.sh", "if x; then V=v2.8.0; else V=v2.9.0; fi\n"+upgrade+"-i aws:$V",
			"infrastructure-aws", "incomplete a.sh:2"),
		"a command's output":  oneFile("a.sh", upgrade+"-i aws:$(cat v)", "infrastructure-aws", "incomplete a.sh:1"),
		"an unknown provider": oneFile("a.sh", upgrade+"-i $1", "incomplete a.sh:1"),
		"unknown arguments":   oneFile("a.sh", `clusterctl init "$@"`, "incomplete a.sh:1"),
		"a syntax error":      oneFile("a.sh", "if\nclusterctl init -i aws", "incomplete a.sh:2"),
		"a missing --config": oneFile("a.sh", upgrade+"--config ~/c.yaml -i aws",
			"infrastructure-aws", "incomplete a.sh:1"),
		"--config": {map[string]string{
			"hack/a.sh": upgrade + `--config "$(dirname "$0")/../c.yaml" -i aws`,
			"c.yaml":    "providers:\n- {name: aws, type: InfrastructureProvider,\n   url: 'https://h/v2.9.0/c.yaml'}",
		}, []string{"infrastructure-aws v2.9.0 c.yaml:3:20"}},
		"only text": oneFile("a.sh", "# clusterctl init\necho clusterctl init -i aws\nlog 'Running clusterctl init'\n"+
			"cat <<EOF\nclusterctl init -i aws\nEOF\nclusterctl init --help\nclusterctl init list-images"),
		"a value that doubles": oneFile("a.sh", "V=v\n"+strings.Repeat("V=$V$V\n", 60)+upgrade+"-i aws:$V",
			"infrastructure-aws", "incomplete a.sh:62"),
	})
}

func TestClusterctlInMakefilesAndWorkflows(t *testing.T) {
	runTextCases(t, map[string]textCase{
		"make": withImplied(oneFile("Makefile",
			"CLUSTERCTL := $(shell which clusterctl)\nP = aws:$(V)\nV ?= v2.9.0 # pinned\nV ?= v1.0.0\n"+
				"up: kind ## Run clusterctl init\n\t@$(CLUSTERCTL) init \\\n\t  -i $(P)\n",
			"infrastructure-aws v2.9.0 Makefile:3:6")),
		"a target's variable and a call": oneFile("a.mk",
			"define up\n\tclusterctl upgrade apply -i $(1):$$V\nendef\nup: export V = v2.9.0\nup:\n\t$(call up,aws)\n",
			"infrastructure-aws v2.9.0 a.mk:4:16"),
		"make's functions": oneFile("Makefile", "up:\n\t$(foreach p,$(ALL),clusterctl init -i $(p);)\n",
			"incomplete Makefile:2"),
		"a variable that refers to itself": oneFile("Makefile",
			"V = $(V)$(V)\nup:\n\tclusterctl upgrade apply -i aws:$(V)",
			"infrastructure-aws", "incomplete Makefile:3"),
		"Task": withImplied(oneFile("Taskfile.yml",
			"vars:\n  V: '{{.V | default \"v2.9.0\"}}'\ntasks:\n  up:\n    desc: Run clusterctl init now\n"+
				"    cmds:\n    - clusterctl init -i aws:{{.V}} {{.CLI_ARGS}}\n",
			"infrastructure-aws v2.9.0 Taskfile.yml:2:23")),
		"a task that is only a command": oneFile("Taskfile.yml", "tasks:\n  up: clusterctl upgrade apply -i aws",
			"infrastructure-aws"),
		"GitHub": oneFile(".github/workflows/a.yaml",
			"env: {V: v2.9.0}\njobs:\n  a:\n    steps:\n    - run: echo G=v1.10.0 >> $GITHUB_ENV\n"+
				"    - name: clusterctl init\n      run: |\n"+
				"        clusterctl upgrade apply -i aws:${{ env.V }},gcp:$G\n",
			"infrastructure-aws v2.9.0 .github/workflows/a.yaml:1:10",
			"infrastructure-gcp v1.10.0 .github/workflows/a.yaml:5:19"),
		"GitLab": oneFile(".gitlab-ci.yml",
			"variables: {V: v2.9.0}\na:\n  script:\n  - P=aws:$V\n  - >\n    clusterctl upgrade apply\n    -i $P\n",
			"infrastructure-aws v2.9.0 .gitlab-ci.yml:1:16"),
	})
}

func TestClusterctlVariablesSetGates(t *testing.T) {
	const command = "clusterctl init --core cluster-api:v1.10.4"
	for script, want := range map[string]string{
		command:                             "false",
		"CLUSTER_TOPOLOGY=true\n" + command: "false",
		command + "\nexport CLUSTER_TOPOLOGY=true":          "false",
		"export CLUSTER_TOPOLOGY=true\n" + command:          "true",
		"set -a\nCLUSTER_TOPOLOGY=true\n" + command:         "true",
		"set -eua\nCLUSTER_TOPOLOGY=true\n" + command:       "true",
		"set -a; set +ea\nCLUSTER_TOPOLOGY=1\n" + command:   "false",
		"env CLUSTER_TOPOLOGY=true " + command:              "true",
		command + " --config c":                             "true",
		"CLUSTER_TOPOLOGY=false " + command + " --config c": "false",
	} {
		r := loadTexts(t, map[string]string{"a.sh": script, "c": "cluster_topology: true"})
		var args string
		for _, target := range r.Plan().Targets {
			args += fmt.Sprint(target.Plan.Args)
		}
		if !strings.Contains(args, "ClusterTopology="+want) {
			t.Errorf("%q gives %s, want ClusterTopology=%s", script, args, want)
		}
	}
}

func TestOtherFilesSetGates(t *testing.T) {
	const command = "clusterctl init --core cluster-api:v1.10.4"
	for name, script := range map[string]string{
		"a.sh":         `set -a; source "$(dirname "$0")/.env"; ` + command,
		"Makefile":     "-include .env\nexport\nup:\n\t" + command,
		"cat.sh":       "export $(cat .env)\n" + command,
		"xargs.sh":     "export $(grep -v '^#' \"$ROOT/.env\" | xargs)\n" + command,
		"redirect.sh":  "export $(xargs <.env)\n" + command,
		"env.sh":       "env $(cat .env) " + command,
		"quoted.sh":    "export 'CLUSTER_TOPOLOGY=yes'\n" + command,
		"function.sh":  ". ./lib.sh\nload\n" + command,
		"names.mk":     "include .env\nexport $(shell sed 's/=.*//' .env)\nup:\n\t" + command,
		"Taskfile.yml": "dotenv: [.env]\ntasks:\n  up: " + command,
	} {
		result := loadTexts(t, map[string]string{
			name: script, ".env": "CLUSTER_TOPOLOGY=yes\r\n", "lib.sh": "load() { export CLUSTER_TOPOLOGY=yes; }",
		}).Plan()
		if len(result.Findings) == 0 || result.Findings[0].Code != translate.CodeInvalidValue {
			t.Errorf("%s gives %v, want an invalid value", name, result.Findings)
		}
	}
}

func TestAPatchForABundledProviderIsReported(t *testing.T) {
	patch := func(version, target, path string, want ...string) textCase {
		return oneFile("kustomization.yaml", "resources: [https://github.com/metal3-io/cluster-api-provider-metal3/"+
			"releases/download/"+version+"/infrastructure-components.yaml]\npatches:\n- {target: {"+target+"}, "+
			"patch: '[{op: add, path: /spec/template/spec/containers/0/"+path+", value: --v=2}]'}", want...)
	}
	const ipam, reported = "name: ipam-controller-manager", "incomplete kustomization.yaml:3"
	runTextCases(t, map[string]textCase{
		"by name":          patch("v1.9.3", ipam, "args/-", reported),
		"every Deployment": patch("v1.9.3", "kind: Deployment", "args/-", reported),
		"another field":    patch("v1.9.3", ipam, "workingDir"),
		"the manager":      patch("v1.9.3", "name: capm3-controller-manager", "args/-"),
		"a later release":  patch("v1.10.0", "kind: Deployment", "args/-"),
	})
}

const coreResource = "apiVersion: operator.cluster.x-k8s.io/v1alpha2\n" +
	"kind: CoreProvider\nmetadata: {name: cluster-api}\n"

func TestMarkers(t *testing.T) {
	const variables = "variable \"core\" {\n  # capiflags: cluster-api\n  default = \"v1.11.3\"\n}\n"
	runTextCases(t, map[string]textCase{
		"the same line": oneFile("a.ts", `é("10.0.0.1", "1.11.3") // capiflags: cluster-api, bootstrap-kubeadm`,
			"cluster-api v1.11.3 a.ts:1:16", "bootstrap-kubeadm v1.11.3 a.ts:1:16", "note a.ts:1"),
		"a hidden file": oneFile(".env", "V=v0.1.0-rc.1 # capiflags: infrastructure-acme",
			"infrastructure-acme v0.1.0-rc.1 .env:1:3", "note .env:1"),
		"the operator": oneFile("a.tf", "chart = \"cluster-api-operator\"\nversion = \"0.25.0\" # capiflags: operator",
			"note a.tf:2"),
		"no version":          oneFile("a.tf", "# capiflags: cluster-api\n\nv1.11.3", "incomplete a.tf:1"),
		"a misspelled name":   oneFile("a.tf", "v0.13.4 # capiflags: infrastructure-opnstack", "incomplete a.tf:1"),
		"a URL":               oneFile("a.tf", "http://capiflags:https/v1.2.3"),
		"a sentence":          oneFile("a.tf", "v0.13.4 # capiflags: see the manual"),
		"an example in prose": oneFile("README.md", "v1.11.3 # capiflags: cluster-api"),
		"a version that is read": oneFile("a.yaml", coreResource+"spec: {version: v1.11.3} # capiflags: cluster-api",
			"cluster-api v1.11.3 a.yaml:4:17"),
		"a command takes the version": {
			map[string]string{"v.tf": variables, "bin/a.sh": "clusterctl upgrade apply --core cluster-api:$V"},
			[]string{"cluster-api v1.11.3 v.tf:3:14", "note v.tf:3"},
		},
		"only the files that use the variable are covered": {
			map[string]string{"v.tf": variables, "a.tf": coreResource + "${var.core}", "b.tf": coreResource},
			[]string{"cluster-api v1.11.3 v.tf:3:14", "note v.tf:3", "incomplete b.tf:1"},
		},
	})
}

func TestUnreadForms(t *testing.T) {
	const url = "https://github.com/kubernetes-sigs/cluster-api/releases/download/v1.11.3/core-components.yaml"
	const object = "apiVersion: example.com/v1\nkind: Wrapper\nmetadata: {name: a}\nspec:\n"
	indented := "    " + strings.ReplaceAll(coreResource, "\n", "\n    ")
	cases := map[string]textCase{}
	for name, text := range map[string]string{
		"main.tf":            `chart = "cluster-api-operator"`,
		"a.jsonnet":          `{apiVersion: 'operator.cluster.x-k8s.io/v1alpha2', kind: kind + 'Provider'}`,
		"a.cue":              `apiVersion: "operator.cluster.x-k8s.io/v1alpha2", kind: "CoreProvider"`,
		"a.yaml.j2":          coreResource,
		"main.go":            `Chart: pulumi.String("cluster-api-operator"),`,
		"a.py":               `run(["clusterctl", "init", "-i", name])`,
		"justfile":           "  clusterctl init -i {{name}}",
		"play.yaml":          "- shell: '{{ clusterctl_path }} init -i aws'",
		"roles/a/vars/a.yml": "url: " + url,
		"roles/a/meta/a.yml": "dependencies: [{role: acme.k8s.cluster_api}]",
		"include.yml":        "- include_role: {name: acme.k8s.clusterapi}",
		"charts.yaml.j2":     "- name: rancher-turtles-providers\n  version: {{ v }}",
		"url.jsonnet":        "local p = 'config/default'; 'https://github.com/kubernetes-sigs/cluster-api/' + p",
		"generate.yml":       "- shell: clusterctl generate provider -i aws | kubectl apply -f -",
		"exec.tf":            `command = "helm install a r/cluster-api-operator --set infrastructure=aws"`,
		"apply.sh":           "curl -L " + url + " | envsubst | kubectl apply -f -",
		"helm.sh":            "helm install a r/cluster-api-operator --set infrastructure.aws.version=v2.9.0",
	} {
		cases[name] = oneFile(name, text, "incomplete "+name+":1")
	}
	for name, text := range map[string]string{
		"field.yaml":  "  manifest:\n" + indented,
		"string.yaml": "  text: |\n" + indented,
		"job.yaml":    "  pod:\n    command: [clusterctl, init]",
		"chart.yml":   "  release:\n    chartName: repo/cluster-api-operator",
	} {
		cases[name] = oneFile("a/x"+name, object+text, "incomplete a/x"+name+":6")
	}
	for name, text := range map[string]string{
		"README.md":           "clusterctl init -i aws\n" + coreResource,
		"docs/example.tf":     `chart = "cluster-api-operator"`,
		"comment.tf":          "# chart = \"cluster-api-operator\"\n/* clusterctl init\n*/ a = 1 // " + url,
		"outputs.tf":          `description = "The chart: cluster-api-operator, in place of clusterctl init"`,
		"renovate.json5":      `{chart: "cluster-api-operator"}`,
		"controller.go":       coreResource,
		"download.sh":         "curl -LO " + url + "\nhelm install a r/cluster-api-operator",
		"node_modules/a/a.js": coreResource,
		"rbac.yaml":           object + "  rules: [{apiGroups: [operator.cluster.x-k8s.io]}]",
		"reference.yaml":      object + "  ref: {apiVersion: operator.cluster.x-k8s.io/v1alpha2, kind: CoreProvider}",
	} {
		cases[name] = oneFile(name, text)
	}
	runTextCases(t, cases)
}

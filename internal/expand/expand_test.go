package expand_test

import (
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/capiflags/capiflags/internal/expand"
	"github.com/capiflags/capiflags/internal/input"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/yamledit"
)

const (
	head = `apiVersion: operator.cluster.x-k8s.io/v1alpha2
kind: InfrastructureProvider
metadata:
  name: vsphere
  namespace: capv-system
spec:
`
	pinned     = head + "  version: v1.16.1\n"
	workers    = "  manager:\n    maxConcurrentReconciles: 20\n"
	workers50  = "  manager:\n    maxConcurrentReconciles: 50\n"
	containers = `  deployment:
    containers:
    - name: manager
      imageUrl: mirror.example/capv:v1.16.1
      resources: {limits: {memory: 1Gi}}
`
	base     = "resources: [p.yaml]\n"
	overlay  = "resources: [../base]\n"
	patched  = overlay + "patches: [{path: patch.yaml}]\n"
	defaults = `apiVersion: capiflags.io/v1alpha1
kind: DefaultTuning
metadata: {name: all}
spec: {syncPeriod: 7m}
`
	sops        = "sops: {mac: 'ENC[AES256_GCM,data:x]', version: 3.9.0}\n"
	oldOperator = `apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: operator, namespace: operator-system}
spec:
  chart: {spec: {chart: cluster-api-operator, version: 0.23.1, sourceRef: {kind: HelmRepository, name: operator}}}
`
	flux = `apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: providers, namespace: flux-system}
spec:
  path: ./base
  sourceRef: {kind: GitRepository, name: flux-system}
`
	flag20 = `"--vspherevm-concurrency":"20"`
	flag50 = `"--vspherevm-concurrency":"50"`
	image  = "mirror.example/capv"
)

// files maps a path to its content. Content that starts with "-> " makes a link.
type files map[string]string

// layered returns a base, a prod overlay with a patch file, and more files.
func layered(resource, patch string, more files) files {
	all := files{
		"base/kustomization.yaml": base, "base/p.yaml": resource,
		"prod/kustomization.yaml": patched, "prod/patch.yaml": patch,
	}
	maps.Copy(all, more)
	return all
}

// inline returns a list of patches with one inline patch for the resource.
func inline(indent, patch string) string {
	list := "patches:\n- target: {kind: InfrastructureProvider}\n  patch: |\n    " +
		strings.ReplaceAll(strings.TrimSpace(patch), "\n", "\n    ")
	return indent + strings.ReplaceAll(list, "\n", "\n"+indent) + "\n"
}

type scenario struct {
	files   files
	paths   []string
	ordered bool
}

func (s scenario) create(t *testing.T) {
	t.Helper()
	t.Chdir(t.TempDir())
	for name, content := range s.files {
		err := os.MkdirAll(filepath.Dir(name), 0o700)
		if target, isLink := strings.CutPrefix(content, "-> "); err == nil && isLink {
			err = os.Symlink(target, name)
		} else if err == nil {
			err = os.WriteFile(name, []byte(content), 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}

func options() input.Options {
	options := input.Options{Registry: translate.Builtin()}
	options.Policy.Placeholders = true
	return options
}

func (s scenario) run(t *testing.T) (*input.Workspace, *input.Result) {
	t.Helper()
	if s.paths == nil {
		s.paths = []string{"."}
	}
	workspace, err := input.OpenWorkspace(s.paths, options())
	if err != nil {
		t.Fatal(err)
	}
	result, err := expand.Run(t.Context(), workspace, expand.Options{Ordered: s.ordered, Write: true})
	if err != nil {
		t.Fatal(err)
	}
	return workspace, result
}

// write does what expand --write does, and returns the files that it wrote and its errors.
func (s scenario) write(t *testing.T) (saved, errors []string) {
	t.Helper()
	workspace, result := s.run(t)
	for _, f := range result.Findings {
		if f.Severity == translate.Error {
			errors = append(errors, f.Position.String()+": "+f.String())
		}
	}
	if len(errors) == 0 {
		var err error
		if saved, err = yamledit.Save(t.Context(), workspace.Edited()); err != nil {
			t.Fatal(err)
		}
	}
	return saved, errors
}

// expectText checks that a text contains each part, and lacks the parts that start with "!".
func expectText(t *testing.T, name, text string, parts []string) {
	t.Helper()
	for _, part := range parts {
		if part, lacks := strings.CutPrefix(part, "!"); strings.Contains(text, part) == lacks {
			t.Errorf("%s: contains %q is %t, want %t:\n%s", name, part, lacks, !lacks, text)
		}
	}
}

// built returns the resources that a folder deploys, as JSON without spaces.
func built(t *testing.T, folder string) string {
	t.Helper()
	repository, err := input.Load(t.Context(), []string{folder}, options())
	if err != nil {
		t.Fatal(err)
	}
	var all []byte
	for _, set := range repository.Clusters {
		for i := range set.Resources {
			all = append(all, yamledit.JSON(set.Node(translate.SubjectResource, i))...)
		}
	}
	return strings.ReplaceAll(string(all), " ", "")
}

func TestWriteChangesOnlyTheIntendedArguments(t *testing.T) {
	const generic = "!maxConcurrentReconciles"
	tests := map[string]struct {
		scenario

		saved []string
		// builds and holds give the parts that a folder's build and a file must have; see expectText.
		builds, holds map[string][]string
	}{
		"a patch keeps the base's container": {
			scenario: scenario{files: layered(pinned+containers, head+workers,
				files{"dev/kustomization.yaml": overlay})},
			saved:  []string{"prod/patch.yaml"},
			builds: map[string][]string{"prod": {flag20, image, "1Gi", generic}, "dev": {image, "!concurrency"}},
		},
		"an ordered patch keeps the base's own patches": {
			scenario: scenario{ordered: true, files: layered(pinned+containers+
				"  patches:\n  - {target: {kind: Service}, patch: '{metadata: {labels: {own: label}}}'}\n", head+
				workers, nil)},
			saved:  []string{"prod/patch.yaml"},
			builds: map[string][]string{"prod": {"--vspherevm-concurrency=20", image, "own:label", generic}},
		},
		"an overlay whose list replaces the base's gets the flags too": {
			scenario: scenario{files: layered(pinned+workers, head+containers,
				files{"dev/kustomization.yaml": overlay})},
			saved:  []string{"base/p.yaml", "prod/patch.yaml"},
			builds: map[string][]string{"prod": {flag20, image, generic}, "dev": {flag20, "!" + image, generic}},
		},
		"an overlay's value beats the base's": {
			scenario: scenario{files: layered(pinned+workers, head+workers50,
				files{"dev/kustomization.yaml": overlay})},
			saved:  []string{"base/p.yaml", "prod/patch.yaml"},
			builds: map[string][]string{"prod": {flag50, generic}, "dev": {flag20, generic}},
			holds:  map[string][]string{"prod/patch.yaml": {"!null"}},
		},
		"a base keeps a value that every overlay overrides": {
			scenario: scenario{files: layered(pinned+workers, head+workers50, nil)},
			saved:    []string{"prod/patch.yaml"},
			builds:   map[string][]string{"prod": {flag50, generic}},
		},
		"each version gets its own flags": {
			scenario: scenario{files: layered(pinned+workers, head+"  version: v1.11.0\n",
				files{"dev/kustomization.yaml": overlay})},
			saved: []string{"base/p.yaml", "prod/patch.yaml"},
			builds: map[string][]string{"prod": {flag20, "!virtualmachinegroup"},
				"dev": {flag20, "virtualmachinegroup"}},
		},
		"one cluster's defaults go into its patch, and not into the shared base": {
			scenario: scenario{files: layered(pinned, head+"  manager: {verbosity: 3}\n", files{
				"prod/kustomization.yaml": "resources: [../base, d.yaml]\npatches: [{path: patch.yaml}]\n",
				"prod/d.yaml":             defaults,
				"dev/kustomization.yaml":  overlay,
			})},
			saved:  []string{"prod/patch.yaml"},
			builds: map[string][]string{"prod": {"sync-period"}, "dev": {"!sync-period"}},
		},
		"defaults stay in their cluster's folder": {
			scenario: scenario{files: files{"a/p.yaml": pinned, "a/d.yaml": defaults, "b/p.yaml": pinned}},
			saved:    []string{"a/p.yaml"},
			builds:   map[string][]string{"a": {"sync-period"}},
		},
		"an inline patch": {
			scenario: scenario{ordered: true, files: files{
				"base/kustomization.yaml": base, "base/p.yaml": pinned + containers, "dev/kustomization.yaml": overlay,
				"prod/kustomization.yaml": overlay + inline("", "# Busy.\n"+head+workers) + "# The end.\n",
			}},
			saved: []string{"prod/kustomization.yaml"},
			builds: map[string][]string{"prod": {"--vspherevm-concurrency=20", image, generic},
				"dev": {"!concurrency"}},
			holds: map[string][]string{"prod/kustomization.yaml": {"  patch: |\n    # Busy.\n", "# The end.\n"}},
		},
		"an inline patch with an empty line and no final line break": {
			scenario: scenario{ordered: true, files: files{
				"base/kustomization.yaml": base, "base/p.yaml": pinned,
				"prod/kustomization.yaml": overlay +
					strings.NewReplacer("|", "|-", "    spec:", "\n    spec:").Replace(inline("", head+workers)),
			}},
			saved:  []string{"prod/kustomization.yaml"},
			builds: map[string][]string{"prod": {"--vspherevm-concurrency=20", generic}},
			holds:  map[string][]string{"prod/kustomization.yaml": {"  patch: |\n", "\n\n    spec:\n"}},
		},
		"a Flux patch, in CRLF, whose list replaces the base's": {
			scenario: scenario{files: files{
				"flux.yaml":   strings.ReplaceAll(flux+inline("  ", head+containers), "\n", "\r\n"),
				"base/p.yaml": pinned + workers,
			}},
			saved:  []string{"flux.yaml"},
			builds: map[string][]string{".": {flag20, image, generic}},
			holds:  map[string][]string{"flux.yaml": {"\"20\"\r\n", "!\"\n"}},
		},
		"a component": {
			scenario: scenario{files: files{
				"base/kustomization.yaml": base, "base/p.yaml": pinned + containers,
				"busy/kustomization.yaml": "kind: Component\npatches: [{path: patch.yaml}]\n",
				"busy/patch.yaml":         head + workers,
				"prod/kustomization.yaml": overlay + "components: [../busy]\n", "dev/kustomization.yaml": overlay,
			}},
			saved:  []string{"busy/patch.yaml"},
			builds: map[string][]string{"prod": {flag20, image, generic}, "dev": {"!concurrency"}},
		},
		"a JSON patch sets the version and an image, which stay out of the base": {
			scenario: scenario{files: files{
				"base/kustomization.yaml": base, "base/p.yaml": pinned + workers + containers,
				"prod/kustomization.yaml": overlay + inline("", `
- {op: replace, path: /spec/version, value: v1.11.0}
- {op: replace, path: /spec/deployment/containers/0/imageUrl, value: "prod.example/capv:v1.11.0"}`),
			}},
			saved:  []string{"base/p.yaml"},
			builds: map[string][]string{"prod": {flag20, "prod.example", "!virtualmachinegroup"}},
			holds:  map[string][]string{"base/p.yaml": {image, "!prod.example"}},
		},
		"Flux's variables and namespace stay out of the file": {
			scenario: scenario{files: files{
				"flux.yaml": flux + "  targetNamespace: other\n" +
					"  postBuild: {substitute: {MIRROR: mirror.example}}\n",
				"base/kustomization.yaml": base,
				"base/p.yaml": pinned + workers +
					strings.Replace(containers, "mirror.example", "${MIRROR}", 1),
			}},
			saved:  []string{"base/p.yaml"},
			builds: map[string][]string{".": {flag20, image}},
			holds:  map[string][]string{"base/p.yaml": {"${MIRROR}", "!other"}},
		},
		"an overlay's folder does not change the base": {
			scenario: scenario{paths: []string{"prod"},
				files: layered(pinned+workers+containers, head+"  manager: {verbosity: 3}\n",
					files{"dev/kustomization.yaml": overlay})},
			saved:  []string{"prod/patch.yaml"},
			builds: map[string][]string{"prod": {flag20, image, generic}},
		},
		"excluded files, and signed files that need no change, are not edited": {
			scenario: scenario{files: files{
				".capiflags.yaml": "exclude: [old]\n",
				"a/p.yaml":        pinned + workers, "old/p.yaml": pinned + workers, "b/p.yaml": pinned + sops,
			}},
			saved: []string{"a/p.yaml"},
		},
		"each cluster has its own operator": {
			scenario: scenario{files: files{
				"a/p.yaml": pinned, "a/operator.yaml": oldOperator, "b/p.yaml": pinned,
				"d.yaml": strings.Replace(defaults, "syncPeriod: 7m", "featureGates: {NodeAntiAffinity: true}", 1),
			}},
			saved: []string{"b/p.yaml"},
		},
		"a linked file is written once": {
			scenario: scenario{files: files{"shared/p.yaml": pinned + workers, "a/p.yaml": "-> ../shared/p.yaml"},
				paths: []string{"a"}},
			saved: []string{"a/p.yaml"},
			holds: map[string][]string{"shared/p.yaml": {"--vspherevm-concurrency"}},
		},
		"a named base whose overlays stay correct": {
			scenario: scenario{paths: []string{"base/p.yaml"},
				files: layered(pinned+workers, head+"  manager: {verbosity: 3}\n", nil)},
			saved:  []string{"base/p.yaml"},
			builds: map[string][]string{"prod": {flag20, "verbosity"}},
		},
		"CRLF, a byte-order mark and a second document": {
			scenario: scenario{files: layered(pinned+containers,
				"\ufeff"+strings.ReplaceAll("# Busy.\n"+head+"  version: v1.16.1\n---\n"+head+workers, "\n", "\r\n"),
				nil)},
			saved:  []string{"prod/patch.yaml"},
			builds: map[string][]string{"prod": {flag20, image}},
			holds:  map[string][]string{"prod/patch.yaml": {"\ufeff# Busy.\r\n", "\"20\"\r\n", "!\"\n"}},
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			test.create(t)
			if saved, errors := test.write(t); len(errors) > 0 || !slices.Equal(saved, test.saved) {
				t.Fatalf("wrote %v, want %v; errors: %v", saved, test.saved, errors)
			}
			for folder, parts := range test.builds {
				expectText(t, folder, built(t, folder), parts)
			}
			for file, parts := range test.holds {
				content, err := os.ReadFile(file)
				if err != nil {
					t.Fatal(err)
				}
				expectText(t, file, string(content), parts)
			}
			if saved, errors := test.write(t); len(saved)+len(errors) > 0 {
				t.Errorf("a second run wrote %v; errors: %v", saved, errors)
			}
		})
	}
}

func TestWriteRefusesWithPlaceAndFix(t *testing.T) {
	const version = "- {op: replace, path: /spec/version, value: v1.11.0}"
	tests := map[string]struct {
		scenario

		says []string
	}{
		"the configuration's operator lacks patches": {
			scenario{ordered: true, paths: []string{"p.yaml"},
				files: files{"p.yaml": pinned + workers, ".capiflags.yaml": "operatorVersion: v0.23.1\n"}},
			[]string{"p.yaml:6:", "v0.23.1 lacks"},
		},
		"a HelmRelease's operator lacks patches": {
			scenario{ordered: true, files: files{"p.yaml": pinned + workers, "operator.yaml": oldOperator}},
			[]string{"p.yaml:6:", "v0.23.1 lacks"},
		},
		"that HelmRelease is outside the named paths": {
			scenario{ordered: true, paths: []string{"p.yaml"},
				files: files{"p.yaml": pinned + workers, "operator.yaml": oldOperator}},
			[]string{"p.yaml:6:", "v0.23.1 lacks"},
		},
		"a signed file": {
			scenario{files: files{"p.yaml": pinned + workers + sops}},
			[]string{"p.yaml:9:", "SOPS", "decrypt"},
		},
		"a file with a signed Secret": {
			scenario{paths: []string{"p.yaml"}, files: files{"p.yaml": pinned + workers +
				"---\napiVersion: v1\nkind: Secret\nmetadata: {name: s}\n" + sops}},
			[]string{"p.yaml:9:", "SOPS"},
		},
		"a signed base's list": {
			scenario{files: layered(pinned+containers+sops, head+workers, nil)},
			[]string{"base/p.yaml:9:", "SOPS"},
		},
		"an excluded base that would crash": {
			scenario{files: files{
				".capiflags.yaml":         "exclude: [base]\n",
				"base/kustomization.yaml": base, "base/p.yaml": pinned + workers, "prod/kustomization.yaml": overlay,
			}},
			[]string{"base/p.yaml:9:", "max-concurrent-reconciles"},
		},
		"a JSON patch sets the field": {
			scenario{files: files{
				"base/kustomization.yaml": base, "base/p.yaml": pinned,
				"prod/kustomization.yaml": overlay +
					inline("", "- {op: add, path: /spec/manager, value: {maxConcurrentReconciles: 20}}"),
			}},
			[]string{"prod/kustomization.yaml:5:", "strategic merge patch"},
		},
		"a JSON patch replaces the field": {
			scenario{files: files{
				"base/kustomization.yaml": base, "base/p.yaml": pinned + workers,
				"prod/kustomization.yaml": overlay +
					inline("", "- {op: replace, path: /spec/manager/maxConcurrentReconciles, value: 50}"),
			}},
			[]string{"prod/kustomization.yaml:", "no longer build"},
		},
		"a Flux JSON patch replaces the list": {
			scenario{files: files{
				"flux.yaml": flux + inline("  ",
					"- {op: add, path: /spec/deployment, value: {containers: [{name: manager}]}}"),
				"base/kustomization.yaml": base, "base/p.yaml": pinned + workers,
			}},
			[]string{"flux.yaml:10:", "strategic merge patch"},
		},
		"a Flux variable gives the value": {
			scenario{files: files{
				"flux.yaml":   flux + "  postBuild: {substitute: {WORKERS: '20'}}\n",
				"base/p.yaml": pinned + strings.Replace(workers, "20", "${WORKERS}", 1),
			}},
			[]string{"base/p.yaml:9:", "variable"},
		},
		"a shared base with two versions and no patch file": {
			scenario{files: files{
				"base/kustomization.yaml": base, "base/p.yaml": pinned + workers,
				"dev/kustomization.yaml": overlay, "prod/kustomization.yaml": overlay + inline("", version),
			}},
			[]string{"base/p.yaml:", "of dev", "of prod", "strategic merge patch"},
		},
		"a shared base with one cluster's defaults": {
			scenario{files: files{
				"base/kustomization.yaml": base, "base/p.yaml": pinned, "dev/kustomization.yaml": overlay,
				"prod/kustomization.yaml": "resources: [../base, d.yaml]\n", "prod/d.yaml": defaults,
			}},
			[]string{"base/p.yaml:", "of dev", "of prod"},
		},
		"the other cluster is outside the named paths": {
			scenario{paths: []string{"prod", "base"}, files: files{
				"base/kustomization.yaml": base, "base/p.yaml": pinned, "dev/kustomization.yaml": overlay,
				"prod/kustomization.yaml": "resources: [../base, d.yaml]\n", "prod/d.yaml": defaults,
			}},
			[]string{"base/p.yaml:", "of dev", "whole repository"},
		},
		"a named patch would wipe the base's container": {
			scenario{paths: []string{"prod/patch.yaml"}, files: layered(pinned+containers, pinned+workers, nil)},
			[]string{"prod/patch.yaml:", "whole repository"},
		},
		"a named base would lose its flags in an overlay": {
			scenario{paths: []string{"base"}, files: layered(pinned+workers, head+containers, nil)},
			[]string{"base/p.yaml:", "whole repository"},
		},
		"a named patch for a base that is not there": {
			scenario{paths: []string{"prod/patch.yaml"},
				files: files{"prod/kustomization.yaml": patched, "prod/patch.yaml": pinned + workers}},
			[]string{"prod/patch.yaml:", "not in the repository"},
		},
		"another overlay does not build": {
			scenario{files: layered(pinned+workers, pinned, files{
				"dev/kustomization.yaml": overlay + inline("", "- {op: replace, path: /spec/none/none, value: 1}"),
			})},
			[]string{"dev/kustomization.yaml:", "cannot be verified"},
		},
		"chart values in quotes would still crash": {
			scenario{files: files{"operator.yaml": argoApp +
				`      values: "{infrastructure: {vsphere: {version: v1.16.1, ` +
				`deployment: {containers: [{name: manager, args: {--max-concurrent-reconciles: '20'}}]}}}}"`}},
			[]string{"operator.yaml:9:", "max-concurrent-reconciles"},
		},
	}
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			test.create(t)
			_, errors := test.write(t)
			expectText(t, "the errors", strings.Join(errors, "\n"), test.says)
		})
	}
}

func TestUpgradeOfTheBaseReachesAnExpandedOverlay(t *testing.T) {
	s := scenario{files: layered(head+"  version: v1.11.0\n"+workers+containers, head+workers50,
		files{"dev/kustomization.yaml": overlay})}
	s.files["base/p.yaml"] = strings.Replace(s.files["base/p.yaml"], ":v1.16.1", ":v1.11.0", 1)
	s.create(t)
	both := []string{"base/p.yaml", "prod/patch.yaml"}
	if saved, errors := s.write(t); !slices.Equal(saved, both) {
		t.Fatalf("wrote %v; errors: %v", saved, errors)
	}
	upgrade := strings.NewReplacer("version: v1.11.0", "version: v1.16.1", "capv:v1.11.0", "capv:v1.16.1")
	for _, name := range both {
		content, err := os.ReadFile(name)
		if err == nil {
			err = os.WriteFile(name, []byte(upgrade.Replace(string(content))), 0o600)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if saved, errors := s.write(t); !slices.Equal(saved, both) {
		t.Fatalf("after the upgrade, wrote %v; errors: %v", saved, errors)
	}
	expectText(t, "prod", built(t, "prod"), []string{`"--virtualmachinegroup-concurrency":"50"`, image, "!v1.11.0"})
	expectText(t, "dev", built(t, "dev"), []string{`"--virtualmachinegroup-concurrency":"20"`, image, "!v1.11.0"})
}

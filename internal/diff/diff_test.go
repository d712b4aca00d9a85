package diff_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/capiflags/capiflags/internal/diff"
	"github.com/capiflags/capiflags/internal/input"
	"github.com/capiflags/capiflags/internal/translate"
)

const resource = "apiVersion: operator.cluster.x-k8s.io/v1alpha2\nkind: %s\nmetadata: {name: %s, namespace: capi}\n" +
	"spec: {version: %s}\n"

func vsphere(spec string) string {
	return fmt.Sprintf(resource, "InfrastructureProvider", "vsphere", spec)
}

// files are what a test's folders may hold. An overlay uses the folder named base.
var files = map[string]struct{ name, content string }{
	"good":        {"vsphere.yaml", vsphere("v1.16.1")},
	"older":       {"vsphere.yaml", vsphere("v1.15.3")},
	"bad":         {"vsphere.yaml", vsphere("v1.16.1, manager: {featureGates: {NoSuchGate: true}}")},
	"core":        {"core.yaml", fmt.Sprintf(resource, "CoreProvider", "cluster-api", "v1.12.3")},
	"base":        {"kustomization.yaml", "resources: [vsphere.yaml]\n"},
	"goodOverlay": {"kustomization.yaml", "resources: [../base]\n"},
	"badOverlay": {"kustomization.yaml", "resources: [../base]\npatches:\n- target: {name: vsphere}\n" +
		"  patch: '[{op: add, path: /spec/manager, value: {featureGates: {NoSuchGate: true}}}]'\n"},
}

// load reads a repository that is described as "FOLDER:FILE FOLDER:FILE".
func load(t *testing.T, layout string) *input.Repository {
	t.Helper()
	root := t.TempDir()
	for entry := range strings.FieldsSeq(layout) {
		folder, key, _ := strings.Cut(entry, ":")
		if err := os.MkdirAll(filepath.Join(root, folder), 0o700); err != nil {
			t.Fatal(err)
		}
		file := files[key]
		if err := os.WriteFile(filepath.Join(root, folder, file.name), []byte(file.content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return loadFolder(t, root)
}

// loadSpec reads a repository with one vSphere resource, whose spec starts with a version.
func loadSpec(t *testing.T, spec string) *input.Repository {
	t.Helper()
	root := t.TempDir()
	if err := os.WriteFile(filepath.Join(root, "vsphere.yaml"), []byte(vsphere(spec)), 0o600); err != nil {
		t.Fatal(err)
	}
	return loadFolder(t, root)
}

func loadFolder(t *testing.T, root string) *input.Repository {
	t.Helper()
	options := input.Options{Dir: root, Registry: translate.Builtin()}
	repository, err := input.Load(t.Context(), []string{"."}, options)
	if err != nil {
		t.Fatal(err)
	}
	return repository
}

func TestNoPairingOfClustersHidesAnError(t *testing.T) {
	const two, base = "lab:bad prod:good", "base:good base:base "
	for name, test := range map[string]struct{ before, after string }{
		"many to one":                  {two, "prod:bad"},
		"many to one, renamed":         {two, "main:bad"},
		"many to one, at the root":     {two, ".:bad"},
		"one to many":                  {"lab:bad", "lab:good prod:bad"},
		"one to many, copied":          {"lab:bad", "lab:bad prod:bad"},
		"one to many, renamed":         {"lab:bad", "east:bad west:bad"},
		"one to many, at the root":     {"lab:bad", "lab:good .:bad"},
		"swapped":                      {two, "lab:good prod:bad"},
		"swapped and moved":            {two, "envs/lab:good envs/prod:bad"},
		"swapped and renamed":          {two, "lab-eu:good production:bad"},
		"renamed beside a new cluster": {two, "main:bad edge:older"},
		"a provider changes clusters":  {"lab:core lab:bad prod:core", "prod:core prod:bad"},
		"a shared folder stays":        {"all:core " + two, "all:core main:bad"},
		"merged":                       {"lab/a:core lab/b:bad prod:good", "lab/a:core prod:bad"},
		"split":                        {"a:core b:bad", "a:core a:bad b:good"},
		"overlays of one base":         {base + "lab:badOverlay prod:goodOverlay", base + "prod:badOverlay"},
	} {
		t.Run(name, func(t *testing.T) {
			if report := diff.Compare(load(t, test.before), load(t, test.after)); !report.Rejected() {
				t.Errorf("the error passed: %+v", report)
			}
		})
	}
}

func TestOldErrorStaysOldWhenClustersComeAndGo(t *testing.T) {
	const two, base = "lab:bad prod:good", "base:good base:base "
	for name, test := range map[string]struct{ before, after, changed string }{
		"the only cluster is renamed": {"lab:bad", "test:bad", ""},
		"one is renamed":              {two, "test:bad prod:good", ""},
		"all are renamed":             {two, "west:bad east:good", ""},
		"all are moved":               {two, "envs/lab:bad envs/prod:good", ""},
		"moved, and another changes":  {"lab:bad prod:older", "envs/lab:bad envs/prod:good", "envs/prod"},
		"another is removed":          {two, "lab:bad", "prod"},
		"another is added":            {"prod:bad", "lab:good prod:bad", "lab"},
		"overlays are renamed":        {base + "a:badOverlay b:goodOverlay", base + "y:badOverlay x:goodOverlay", ""},
		"another overlay is removed":  {base + "a:goodOverlay b:badOverlay", base + "b:badOverlay", "a"},
	} {
		t.Run(name, func(t *testing.T) {
			report := diff.Compare(load(t, test.before), load(t, test.after))
			var changed []string
			for _, p := range report.Providers {
				changed = append(changed, filepath.ToSlash(p.Cluster))
			}
			if len(report.Findings) > 0 || strings.Join(changed, " ") != test.changed {
				t.Errorf("want a change in %q and no finding, got %+v", test.changed, report)
			}
		})
	}
}

package sources_test

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/capiflags/capiflags/internal/input"
	"github.com/capiflags/capiflags/internal/translate"
)

// repositories is a table of tests. Each has files in txtar format, and a line for each thing that they deploy.
type repositories map[string]struct{ files, want string }

func (tests repositories) run(t *testing.T) {
	t.Helper()
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			if got, want := deployed(t, test.files), strings.TrimSpace(test.want); got != want {
				t.Errorf("got:\n%s\nwant:\n%s", got, want)
			}
		})
	}
}

// deployed loads a repository. It returns sorted lines: "NAMESPACE/NAME SPEC" for each
// provider resource, and "FILE: CODE" for each source that could not be read.
func deployed(t *testing.T, files string) string {
	t.Helper()
	dir := t.TempDir()
	if err := txtar.Write(txtar.Parse([]byte(files)), dir); err != nil {
		t.Fatal(err)
	}
	if err := os.Mkdir(dir+"/.git", 0o700); err != nil {
		t.Fatal(err)
	}
	repository, err := input.Load(t.Context(), []string{"."}, input.Options{Registry: translate.Builtin(), Dir: dir})
	if err != nil {
		t.Fatal(err)
	}
	var lines []string
	for _, set := range repository.Clusters {
		for i := range set.Resources {
			o := set.Object(translate.SubjectResource, i)
			var spec any
			if node := o.Get("spec").Node; node != nil {
				if err := node.Decode(&spec); err != nil {
					t.Fatal(err)
				}
			}
			text := strings.NewReplacer("map[", "{", "]", "}", "<nil>", "{}").Replace(fmt.Sprint(spec))
			lines = append(lines, o.Namespace()+"/"+o.Name()+" "+text)
		}
	}
	for _, f := range repository.Findings {
		lines = append(lines, fmt.Sprint(f.File, ": ", f.Code))
	}
	slices.Sort(lines)
	return strings.Join(lines, "\n")
}

// coreProvider returns a file with a provider resource.
func coreProvider(file, version string) string {
	return "\n-- " + file + ` --
apiVersion: operator.cluster.x-k8s.io/v1alpha2
kind: CoreProvider
metadata: {name: cluster-api}
spec: {version: "` + version + `"}
`
}

// coreValues returns values for the operator's chart, on one line.
func coreValues(version string) string { return "{core: {cluster-api: {version: '" + version + "'}}}" }

func TestFilesOfNoKnownToolAreReadByTheirShape(t *testing.T) {
	repositories{
		"the operator's values under any name": {
			"-- notes.yaml --\n" + coreValues("v1.9.0"), "capi-system/cluster-api {version:v1.9.0}",
		},
		"entries that only name their namespaces": {
			"-- values.yaml --\ncore: {cluster-api: {namespace: a, createNamespace: false}}", "a/cluster-api {}",
		},
		"another chart's values": {"-- values.yaml --\n{controlPlane: {replicas: 3}, image: nginx}", ""},
	}.run(t)
}

func TestAKustomizationWithMissingFilesGetsOneWarning(t *testing.T) {
	repositories{"two files": {
		"-- kustomization.yaml --\nresources: [a.yaml, b.yaml, core.yaml]" + coreProvider("core.yaml", "v1.9.0"),
		"/cluster-api {version:v1.9.0}\nkustomization.yaml: build-failed",
	}}.run(t)
}

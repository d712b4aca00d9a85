package cli

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/capiflags/capiflags/internal/input"
	"github.com/capiflags/capiflags/internal/learn/help"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/workload"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// eachFile calls visit for the corpus's files named PROVIDER@TAG.yaml in a folder.
func eachFile(t *testing.T, folder string, visit func(t *testing.T, provider, version, text string)) {
	t.Helper()
	corpus := os.Getenv("CAPIFLAGS_CORPUS")
	if corpus == "" {
		t.Skip("CAPIFLAGS_CORPUS is not set")
	}
	paths, _ := filepath.Glob(filepath.Join(corpus, folder, "*.yaml"))
	if len(paths) == 0 {
		t.Fatalf("%s has no %s", corpus, folder)
	}
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".yaml")
		t.Run(name, func(t *testing.T) {
			provider, version, _ := strings.Cut(name, "@")
			visit(t, provider, version, readText(t, path))
		})
	}
}

func readText(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func renderText(t *testing.T, text, provider, settings string) (string, *input.Result) {
	t.Helper()
	if settings != "" {
		const tuning = "---\n{apiVersion: capiflags.io/v1alpha1, kind: ProviderTuning, spec: {provider: %s, %s}}\n"
		text += fmt.Sprintf(tuning, provider, settings)
	}
	options := input.Options{Registry: translate.Builtin(), Stdin: strings.NewReader(text)}
	options.Policy.Placeholders = true
	repository, result, err := renderPaths(t.Context(), []string{yamledit.StandardInput}, options)
	if err != nil {
		t.Fatal(err)
	}
	var out bytes.Buffer
	if err := yamledit.Write(&out, repository.Files...); err != nil {
		t.Fatal(err)
	}
	return out.String(), result
}

// addedLines returns the lines that after has beyond before, and fails if it lacks any.
func addedLines(t *testing.T, before, after string) (added []string) {
	t.Helper()
	old := strings.Split(before, "\n")
	for line := range strings.SplitSeq(after, "\n") {
		if len(old) > 0 && line == old[0] {
			old = old[1:]
		} else {
			added = append(added, strings.TrimSpace(line))
		}
	}
	if len(old) > 0 {
		t.Fatalf("the line %q has changed", old[0])
	}
	return added
}

func TestRealComponentsGetEveryReconcilersFlagAndNothingElse(t *testing.T) {
	reconcilers := map[string]int{
		"infrastructure-vsphere@v1.11.0": 7, "infrastructure-vsphere@v1.16.1": 9, "cluster-api@v1.14.0": 10,
	}
	eachFile(t, "components", func(t *testing.T, provider, version, text string) {
		const settings = "maxConcurrentReconciles: 120, syncPeriod: 5m"
		name := provider + "@" + version
		once, result := renderText(t, text, provider, settings)
		added := addedLines(t, text, once)
		if len(result.Findings) > 0 || len(added) != reconcilers[name]+1 ||
			!slices.Contains(added, "- --sync-period=5m") {
			t.Fatal(added, result.Findings)
		}
		listed, err := help.Read(readText(t, filepath.Join(os.Getenv("CAPIFLAGS_CORPUS"), "help", name+".txt")))
		if err != nil {
			t.Fatal(err)
		}
		for _, f := range listed.Flags {
			added = slices.DeleteFunc(added, func(line string) bool {
				return strings.HasPrefix(line, "- --"+f.Name+"=")
			})
		}
		if twice, _ := renderText(t, once, provider, settings); len(added) > 0 || twice != once {
			t.Errorf("%q are not in the help, or a second render differs", added)
		}
	})
}

func TestRealDeploymentsAreRecognisedAndTunedOrRefusedWithAReason(t *testing.T) {
	eachFile(t, "deployments", func(t *testing.T, provider, version, text string) {
		same, result := renderText(t, text, provider, "")
		if same != text || len(result.Targets) != 1 ||
			result.Count(translate.Error)+result.Count(translate.Warning) > 0 {
			t.Fatal(result.Targets, result.Findings)
		}
		if plan := result.Targets[0].Plan; plan.Provider != provider || plan.Release != version {
			t.Fatalf("taken for %s %s", plan.Provider, plan.Release)
		}
		manager := result.Targets[0]
		for _, setting := range []string{
			"maxConcurrentReconciles: 120", "syncPeriod: 7m", "verbosity: 7",
			"kubeAPI: {qps: 333}", "kubeAPI: {burst: 444}",
		} {
			tuned, result := renderText(t, text, provider, setting)
			refused := slices.ContainsFunc(result.Findings, func(f input.Finding) bool {
				return f.Code == translate.CodeNoEquivalent
			})
			if refused == (tuned != text) || !refused && result.Count(translate.Error) > 0 {
				t.Errorf("%s: %v", setting, result.Findings)
			}
			if before, after := others(t, text, manager), others(t, tuned, manager); before != after {
				t.Errorf("%s changed another container:\n%s\n%s", setting, before, after)
			}
		}
	})
}

// others describes every container but the manager.
func others(t *testing.T, text string, manager input.Target) string {
	t.Helper()
	file, err := new(yamledit.Reader).Parse("in.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	var containers []translate.Container
	for _, object := range file.Objects {
		w, _ := workload.Read(object.Node)
		containers = append(containers, slices.DeleteFunc(w.Containers, func(c translate.Container) bool {
			return w.Name == manager.Place.Object.Name && c.Name == manager.Container
		})...)
	}
	return fmt.Sprint(containers)
}

package cli

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rogpeppe/go-internal/txtar"
	"pgregory.net/rapid"
)

// secrets generates values that are also valid as YAML anchors and template function names, so that every route can
// carry them. The digits keep rapid from shrinking a secret to an ordinary word.
var secrets = rapid.StringMatching(`[a-z][0-9]{2}[A-Z][A-Za-z0-9]{8,150}`)

// secretCommands are the commands that read a repository, in each of their formats.
var secretCommands = []string{
	"check -v .", "check -o json .", "check -o sarif .", "check -o junit .", "explain -v .", "explain -o json .",
	"diff .empty .", "diff -o markdown .empty .", "diff -o json .empty .", "render .", "expand .",
	"upgrade", "upgrade -o markdown", "upgrade -o json", "check --accept",
}

// route is a repository that carries a secret, as testdata/secrets.txtar describes it.
type route map[string]string

func (r route) hasChart() bool { return r["chart/Chart.yaml"] != "" }

func readRoutes(t *testing.T) map[string]route {
	t.Helper()
	archive, err := txtar.ParseFile("testdata/secrets.txtar")
	if err != nil {
		t.Fatal(err)
	}
	all := map[string]route{}
	for _, f := range archive.Files {
		name, path, _ := strings.Cut(f.Name, "/")
		if all[name] == nil {
			all[name] = route{}
		}
		if path != "uses" {
			all[name][path] = string(f.Data)
			continue
		}
		for shared := range strings.FieldsSeq(string(f.Data)) {
			maps.Copy(all[name], all[shared])
		}
	}
	_, noHelm := exec.LookPath("helm")
	maps.DeleteFunc(all, func(name string, r route) bool {
		return strings.HasPrefix(name, "@") || r.hasChart() && (noHelm != nil || testing.Short())
	})
	return all
}

// run writes the route and a secret to a new directory, and returns what the commands print or accept, except for the
// manifests that render and expand pass through.
func (r route) run(t *testing.T, secret string, commands ...string) string {
	t.Helper()
	plant := strings.NewReplacer("<secret>", secret, "<base64>", encode(secret))
	files := fstest.MapFS{".empty/README": {}}
	for path, content := range r {
		files[path] = &fstest.MapFile{Data: []byte(plant.Replace(content))}
	}
	t.Chdir(t.TempDir())
	if err := os.CopyFS(".", files); err != nil {
		t.Fatal(err)
	}
	var printed bytes.Buffer
	for _, command := range commands {
		root, args := newRoot(), strings.Fields(command)
		root.SetArgs(args)
		root.SetErr(&printed)
		if root.SetOut(&printed); args[0] == "render" || args[0] == "expand" {
			root.SetOut(new(bytes.Buffer))
		}
		if err := root.ExecuteContext(t.Context()); err != nil {
			fmt.Fprintln(&printed, err)
		}
	}
	accepted, _ := os.ReadFile(".capiflags.yaml") // Only check --accept writes this file.
	return printed.String() + string(accepted)
}

func encode(secret string) string { return base64.StdEncoding.EncodeToString([]byte(secret)) }

// leak returns the first line that shows the start of a secret, plain or in base64, in any letter case. A message
// may cut off the rest.
func leak(printed, secret string) string {
	for line := range strings.Lines(printed) {
		for _, form := range []string{secret, encode(secret)} {
			if strings.Contains(strings.ToLower(line), strings.ToLower(form[:10])) {
				return line
			}
		}
	}
	return ""
}

func TestEveryRouteIsReportedWithoutItsSecret(t *testing.T) {
	for name, r := range readRoutes(t) {
		t.Run(name, func(t *testing.T) {
			secret := secrets.Example(len(name))
			commands := secretCommands
			if r.hasChart() { // Helm is slow to start, so the property test tries the other commands.
				commands = commands[:1]
			}
			printed := r.run(t, secret, commands...)
			if line := leak(printed, secret); line != "" {
				t.Errorf("the secret %s is shown in: %s", secret, line)
			}
			if want := strings.TrimSpace(r["says"]); want == "" || !strings.Contains(printed, want) {
				t.Errorf("the output lacks %q:\n%s", want, r.run(t, secret, secretCommands[0]))
			}
		})
	}
}

func TestNoOutputShowsAnySecret(t *testing.T) {
	routes := readRoutes(t)
	rapid.Check(t, func(rt *rapid.T) {
		name := rapid.SampledFrom(slices.Sorted(maps.Keys(routes))).Draw(rt, "route")
		command, secret := rapid.SampledFrom(secretCommands).Draw(rt, "command"), secrets.Draw(rt, "secret")
		if line := leak(routes[name].run(t, secret, command), secret); line != "" {
			rt.Fatalf("the secret is shown in: %s", line)
		}
	})
}

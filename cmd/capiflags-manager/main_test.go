package main

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/translate"
)

func TestCommandLine(t *testing.T) {
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	for _, test := range []struct {
		args string
		code int
		says []string
	}{
		{"--version", 0, []string{"capiflags-manager ", "catalog revision"}},
		{"--help", 0, []string{"--write-interval"}},
		{"--no-such-flag", 2, []string{"unknown flag: --no-such-flag", "--help"}},
		{"--validation=off --retry-max-delay=1ms", 2, []string{
			"--validation=off: must be enforce or warn", "--retry-max-delay=1ms: must be no less",
		}},
		{"--leader-elect --leader-elect-lease-duration=5s", 2, []string{"must be above --leader-elect-renew-deadline"}},
		{"--leader-elect false", 2, []string{`unexpected argument "false"`}},
		{"--catalog-dir=" + t.TempDir(), 1, []string{"--catalog-dir", "index.yaml"}},
		{"--logging-format=json", 1, []string{`"err":"outside a cluster, give --kubeconfig`}},
	} {
		var out bytes.Buffer
		if code := run(t.Context(), strings.Fields(test.args), &out, &out); code != test.code {
			t.Errorf("%s: exit code %d, want %d", test.args, code, test.code)
		}
		for _, want := range test.says {
			if !strings.Contains(out.String(), want) {
				t.Errorf("%s: want %q in:\n%s", test.args, want, &out)
			}
		}
	}
}

func TestBadKubeconfigIsReportedWithoutItsCredentials(t *testing.T) {
	const config = `{current-context: c, contexts: [{name: c, context: {cluster: c}}],
  clusters: [{name: c, cluster: {server: "https://example.invalid", proxy-url: "ftp://me:hunter2@example.invalid"}}]}`
	path := t.TempDir() + "/kubeconfig"
	if err := os.WriteFile(path, []byte("---\n"+config), 0o600); err != nil {
		t.Fatal(err)
	}
	var out bytes.Buffer
	code := run(t.Context(), []string{"--kubeconfig=" + path}, &out, &out)
	if said := out.String(); code != 1 || !strings.Contains(said, "proxy-url") || strings.Contains(said, "hunter2") {
		t.Errorf("exit code %d with: %s", code, said)
	}
}

func TestCatalogEntryHasTheRealFlags(t *testing.T) {
	versions := translate.Builtin().Versions(name)
	if len(versions) == 0 {
		t.Fatalf("the catalog lacks %s", name)
	}
	release, err := translate.Builtin().Release(name, versions[len(versions)-1])
	if err != nil {
		t.Fatal(err)
	}
	listed := map[string]v1alpha1.Flag{}
	for _, f := range release.FlagSet().Flags {
		listed[f.Name] = f
	}
	new(options).flagSet().VisitAll(func(f *pflag.Flag) {
		got := listed[f.Name]
		if string(got.Type) != f.Value.Type() || got.Default != f.DefValue || got.Shorthand != f.Shorthand {
			t.Errorf("internal/catalog/data/releases/%s.yaml should have %s: {type: %s, default: %q, shorthand: %q}",
				name, f.Name, f.Value.Type(), f.DefValue, f.Shorthand)
		}
		delete(listed, f.Name)
	})
	for flag := range listed {
		t.Errorf("the catalog lists --%s, which the manager lacks", flag)
	}
}

func TestManualHasEveryFlagWithItsDefault(t *testing.T) {
	manual, err := os.ReadFile("../../docs/manager.md")
	if err != nil {
		t.Fatal(err)
	}
	new(options).flagSet().VisitAll(func(f *pflag.Flag) {
		row := "| `--" + f.Name + "` |"
		if f.DefValue != "" {
			row += " `" + f.DefValue + "` |"
		}
		if !bytes.Contains(manual, []byte(row)) {
			t.Errorf("docs/manager.md lacks the row %s", row)
		}
	})
}

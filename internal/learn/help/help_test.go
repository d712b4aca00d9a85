package help

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/translate"
)

const pflagUsage = `unknown flag: --bogus
Usage of /manager:
      --dry-run go run .              Try it with go run . first
      --feature-gates mapStringBool   Gates:
                                      AllAlpha=true|false (ALPHA - default=false)
                                      Gadgets=true|false (BETA - default=true)
      --hosts strings                 Hosts (default [a,b])
      --leader-elect                  Hold a lease (default true)
      --mode string[="on"]            The mode
      --name string                   A name, unlike
                                      --not-a-flag  which is only mentioned (default "a \"b\"")
      --quiet                         Say less (default off)
  -v, --v Level                       How much to log
      --workers int                   Workers (default 10)
unknown flag: --bogus
`

const flagUsage = "flag provided but not defined: -bogus\nUsage of /manager:\n" +
	"  -period duration\n    \tTime between passes,\n    \t-not-a-flag (default 1m0s)\n" +
	"  -q\tSay less\n  -zap-log-level value\n    \tHow much to log\n"

var (
	pflagWant = v1alpha1.ProviderFlagSetSpec{
		Partial: true, Parser: v1alpha1.ParserPflag,
		Flags: []v1alpha1.Flag{
			{Name: "dry-run", Type: "unknown"}, {Name: "feature-gates", Type: "mapStringBool"},
			{Name: "hosts", Type: "stringSlice", Default: "a,b"}, {Name: "leader-elect", Type: "bool", Default: "true"},
			{Name: "mode", Type: "unknown"}, {Name: "name", Type: "string", Default: `a "b"`},
			{Name: "quiet", Type: "bool", Default: "false"}, {Name: "v", Shorthand: "v", Type: "level"},
			{Name: "workers", Type: "int", Default: "10"},
		},
		FeatureGates: []v1alpha1.FeatureGate{{Name: "Gadgets", Default: true, Stage: "Beta"}},
	}
	flagWant = v1alpha1.ProviderFlagSetSpec{
		Partial: true, Parser: v1alpha1.ParserFlag,
		Flags: []v1alpha1.Flag{
			{Name: "period", Type: "duration", Default: "1m0s"}, {Name: "q", Type: "bool", Default: "false"},
			{Name: "zap-log-level", Type: "zapLevel"},
		},
	}
)

// logForms are the transformations that a line may undergo when a user copies it from a log.
var logForms = map[string]func(string) string{
	"plain":      func(line string) string { return line },
	"CRLF":       func(line string) string { return line + "\r" },
	"timestamps": func(line string) string { return "2026-01-02T03:04:05.678Z " + line },
	"prefix":     func(line string) string { return "[pod/capv-7d-x/manager] " + line },
	"CRI":        func(line string) string { return "2026-01-02T03:04:05.6Z stderr F " + line },
	"stern":      func(line string) string { return "\x1b[36mcapv-7d-x\x1b[0m manager " + line },
	"quoted":     func(line string) string { return "> " + line },
	"indented":   func(line string) string { return "        " + line },
	"spaces":     func(line string) string { return strings.ReplaceAll(line, "\t", "    ") },
	"JSON":       func(line string) string { return `{"log":` + strconv.Quote(line+"\n") + `,"stream":"stderr"}` },
}

func asLog(text string, form func(string) string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		lines[i] = form(line)
	}
	return strings.Join(lines, "\n")
}

func TestUsageIsReadInEveryFormOfLog(t *testing.T) {
	wants := map[string]v1alpha1.ProviderFlagSetSpec{
		pflagUsage: pflagWant, pflagUsage + pflagUsage[:150]: pflagWant, flagUsage: flagWant,
	}
	for name, form := range logForms {
		for text, want := range wants {
			got, err := Read(asLog(text, form))
			if diff := cmp.Diff(want, got); diff != "" || err != nil {
				t.Errorf("%s: %v\n%s", name, err, diff)
			}
		}
	}
}

func TestTextWithoutFlagsIsRefused(t *testing.T) {
	if _, err := Read("unknown flag: --bogus\nE0101 failed\n"); !errors.Is(err, ErrNoFlags) {
		t.Fatal(err)
	}
}

func TestRealHelpAgreesWithTheCatalog(t *testing.T) {
	corpus := os.Getenv("CAPIFLAGS_CORPUS")
	if corpus == "" {
		t.Skip("CAPIFLAGS_CORPUS is not set")
	}
	paths, _ := filepath.Glob(filepath.Join(corpus, "help", "*.txt"))
	hiddenText, err := os.ReadFile(filepath.Join(corpus, "hidden.yaml"))
	var hidden map[string]struct{ Flags, FeatureGates []string }
	if err := errors.Join(err, yaml.Unmarshal(hiddenText, &hidden)); err != nil || len(paths) == 0 {
		t.Fatal(paths, err)
	}
	names := func(spec v1alpha1.ProviderFlagSetSpec, more ...string) []string {
		for _, f := range spec.Flags {
			more = append(more, f.Name)
		}
		for _, g := range spec.FeatureGates {
			more = append(more, g.Name)
		}
		return slices.Sorted(slices.Values(more))
	}
	for _, path := range paths {
		name := strings.TrimSuffix(filepath.Base(path), ".txt")
		provider, version, _ := strings.Cut(name, "@")
		text, readErr := os.ReadFile(path)
		release, err := translate.Builtin().Release(provider, version)
		if err := errors.Join(readErr, err); err != nil {
			t.Fatal(err)
		}
		for form, rewrite := range logForms {
			spec, err := Read(asLog(string(text), rewrite))
			got := names(spec, slices.Concat(hidden[name].Flags, hidden[name].FeatureGates)...)
			if diff := cmp.Diff(names(release.FlagSet()), got); diff != "" || err != nil {
				t.Errorf("%s as %s: %v\n%s", name, form, err, diff)
			}
			for _, f := range spec.Flags {
				flags := release.FlagSet().Flags
				i := slices.IndexFunc(flags, func(known v1alpha1.Flag) bool { return known.Name == f.Name })
				want := flags[max(i, 0)].Default
				if f.Default != "" && want != "" && f.Default != want && f.Name != "v" {
					t.Errorf("%s as %s: --%s defaults to %q, want %q", name, form, f.Name, f.Default, want)
				}
			}
		}
	}
}

// FuzzRead checks that every flag set that Read returns is valid.
func FuzzRead(f *testing.F) {
	f.Add(pflagUsage)
	f.Add(flagUsage)
	f.Fuzz(func(t *testing.T, text string) {
		spec, err := Read(text)
		if err != nil {
			return
		}
		spec.Provider, spec.Version = "infrastructure-acme", "v1.0.0"
		registry := translate.Builtin()
		if findings := registry.CheckFlagSet(registry.Describe(spec)); len(findings) > 0 {
			t.Fatal(findings)
		}
	})
}

package main

import (
	"cmp"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"

	"github.com/capiflags/capiflags/hack/cataloggen/gittree"
	"github.com/capiflags/capiflags/internal/catalog"
	"github.com/capiflags/capiflags/internal/learn/source"
)

const builtinCatalog = "../../internal/catalog/data"

func folderFrom(t *testing.T, variable string) string {
	t.Helper()
	dir := os.Getenv(variable)
	if dir == "" {
		t.Skipf("%s is not set", variable)
	}
	return dir
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func openClone(t *testing.T, repository string) *gittree.Repository {
	t.Helper()
	clone, err := (&generator{clones: folderFrom(t, "CAPIFLAGS_CLONES")}).open(t.Context(), repository)
	if err != nil {
		t.Skip(err)
	}
	t.Cleanup(func() { _ = clone.Close() })
	return clone
}

func TestReaderAgreesWithRealBinaries(t *testing.T) {
	corpus := folderFrom(t, "CAPIFLAGS_CORPUS")
	var hidden map[string]struct {
		Flags []string `yaml:"flags"`
		Gates []string `yaml:"featureGates"`
	}
	if err := yaml.Unmarshal(must(os.ReadFile(filepath.Join(corpus, "hidden.yaml"))), &hidden); err != nil {
		t.Fatal(err)
	}
	for _, entry := range must(os.ReadDir(filepath.Join(corpus, "help"))) {
		name := strings.TrimSuffix(entry.Name(), ".txt")
		t.Run(name, func(t *testing.T) {
			provider, version, _ := strings.Cut(name, "@")
			from := must(catalog.Read[catalog.Facts](os.DirFS(builtinCatalog), catalog.FactsPath(provider))).Source
			commit := must(openClone(t, from.Repository).Tag(version))
			got := fromResult(must(source.Read(commit.Files, source.Options{Main: from.Main, Tags: from.Tags})))
			if len(got.gaps) > 0 {
				t.Fatal(got.gaps)
			}
			help := string(must(os.ReadFile(filepath.Join(corpus, "help", entry.Name()))))
			sameNames(t, "flags", got.Flags, append(compareFlags(t, got.Flags, help), hidden[name].Flags...))
			sameNames(t, "gates", got.Gates, append(compareGates(t, got.Gates, help), hidden[name].Gates...))
		})
	}
}

func sameNames[T any](t *testing.T, what string, got map[string]T, want []string) {
	t.Helper()
	slices.Sort(want)
	if names := slices.Sorted(maps.Keys(got)); !slices.Equal(names, want) {
		t.Errorf("%s:\n got %v\nwant %v", what, names, want)
	}
}

var (
	helpFlag    = regexp.MustCompile(`(?m)^(?:  -(\w), --|      --|  -)([\w.-]+)(?: (\S+))?`)
	helpDefault = regexp.MustCompile(`\(default (\S+|".*")\)\s*(pflag: help requested\s*)?$`)
	helpGate    = regexp.MustCompile(`(\w+)=true\|false \((\w+) - default=(\w+)\)`)

	helpTypeName = regexp.MustCompile(`^($|u?int|float|string|duration|map|quantity|value|[lL]evel)`)

	// otherDefaults are the flags whose default differs from the help text. Programs set the first flag before
	// parsing, and the default of the second comes from a module whose source is unavailable.
	otherDefaults = []string{"v", "vm-operator-api-version"}

	// helpTypes are the words that help uses for a type in place of its name.
	helpTypes = map[string][]string{
		"bool": {""}, "int64": {"int"}, "uint64": {"uint"}, "float64": {"float"}, "stringSlice": {"strings"},
		"level": {"Level", "value"}, "zapLevel": {"level", "value"},
		"string": {"value", "level"},
	}
)

// compareFlags checks each flag in a help text, and returns their names.
func compareFlags(t *testing.T, flags map[string]catalog.Flag, help string) []string {
	t.Helper()
	var names []string
	starts := append(helpFlag.FindAllStringIndex(help, -1), []int{len(help)})
	for i := range len(starts) - 1 {
		text := help[starts[i][0]:starts[i+1][0]]
		parts := helpFlag.FindStringSubmatch(text)
		shorthand, name, typ, got := parts[1], parts[2], parts[3], flags[parts[2]]
		names = append(names, name)

		// Back quotes in a flag's usage replace its type with any words.
		isTypeName := helpTypeName.MatchString(typ)
		if isTypeName && typ != string(got.Type) && !slices.Contains(helpTypes[string(got.Type)], typ) {
			t.Errorf("--%s has the type %s, and %q in the help", name, got.Type, typ)
		}
		if got.Shorthand != shorthand || got.Deprecated {
			t.Errorf("--%s is %+v, and in the help with the shorthand %q", name, got, shorthand)
		}
		var want string
		if match := helpDefault.FindStringSubmatch(text); match != nil {
			want = strings.Trim(match[1], `"[]`)
		}
		leftOut := want == "" && slices.Contains([]string{"false", "0", "0s"}, got.Default)
		if got.Default != want && !leftOut && !slices.Contains(otherDefaults, name) {
			t.Errorf("--%s has the default %q, and %q in the help", name, got.Default, cmp.Or(want, "none"))
		}
	}
	return names
}

// compareGates checks each gate in a help text, and returns their names.
func compareGates(t *testing.T, gates map[string]catalog.Gate, help string) []string {
	t.Helper()
	var names []string
	for _, match := range helpGate.FindAllStringSubmatch(help, -1) {
		name, got := match[1], gates[match[1]]
		if name == "AllAlpha" || name == "AllBeta" {
			continue
		}
		names = append(names, name)
		if !strings.EqualFold(string(got.Stage), match[2]) || strconv.FormatBool(got.Default) != match[3] {
			t.Errorf("the gate %s is %+v, and %s in the help", name, got, match[0])
		}
	}
	return names
}

func TestCatalogIsWhatTheClonesGive(t *testing.T) {
	clones, dir := folderFrom(t, "CAPIFLAGS_CLONES"), t.TempDir()
	if err := os.CopyFS(dir, os.DirFS(builtinCatalog)); err != nil {
		t.Fatal(err)
	}
	if err := (&generator{catalog: dir, clones: clones, summary: t.Output()}).generate(t.Context()); err != nil {
		t.Fatal(err)
	}
	if must(digest(os.DirFS(dir))) != must(digest(os.DirFS(builtinCatalog))) {
		t.Error("the releases are stale; run make catalog")
	}
}

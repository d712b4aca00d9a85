package source_test

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/rogpeppe/go-internal/txtar"

	"github.com/capiflags/capiflags/internal/learn/source"
)

// treeOf returns an archive's files as a tree, adding a minimal go.mod if the archive has none.
func treeOf(archive *txtar.Archive) fstest.MapFS {
	tree := fstest.MapFS{"go.mod": {Data: []byte("module example.com/acme\n\ngo 1.24\n")}}
	for _, file := range archive.Files {
		tree[file.Name] = &fstest.MapFile{Data: file.Data}
	}
	return tree
}

// describe prints one line for each fact in a result, and omits empty values.
func describe(result source.Result) string {
	var text strings.Builder
	line := func(words ...string) {
		fmt.Fprintln(&text, strings.Join(slices.DeleteFunc(words, func(word string) bool { return word == "" }), " "))
	}
	when := func(condition bool, word string) string {
		if condition {
			return word
		}
		return ""
	}
	line("parser", string(result.Parser), when(result.Underscores, "underscores"))
	for _, f := range result.Flags {
		shorthand := when(f.Shorthand != "", "-"+f.Shorthand)
		line("flag", f.Name, string(f.Type), f.Default, shorthand, when(f.Deprecated, "deprecated"))
	}
	for _, g := range result.Gates {
		line("gate", g.Name, fmt.Sprint(g.Default), string(g.Stage), when(g.Locked, "locked"))
	}
	for _, flag := range slices.Sorted(maps.Keys(result.Controllers)) {
		line("controllers", flag, strings.Join(result.Controllers[flag], " "))
	}
	for _, gap := range result.Unresolved {
		line("unresolved", gap)
	}
	return text.String()
}

// Each archive holds a small program with one pitfall, and the expected result in the file "want".
func TestReadGivesWhatTheProgramAccepts(t *testing.T) {
	for name, archive := range archives(t) {
		t.Run(name, func(t *testing.T) {
			tree := treeOf(archive)
			result, err := source.Read(tree, source.Options{Tags: []string{"shipped"}})
			if err != nil {
				t.Fatal(err)
			}
			if got, want := describe(result), string(tree["want"].Data); got != want {
				t.Errorf("%s\ngot:\n%s\nwant:\n%s", archive.Comment, got, want)
			}
		})
	}
}

const (
	plainMain   = "package main\nfunc main() {}\n"
	managerMain = "package main\nimport ctrl \"sigs.k8s.io/controller-runtime\"\n" +
		"func main() { ctrl.NewManager(nil, ctrl.Options{}) }\n"
)

func TestReadFindsTheManager(t *testing.T) {
	for name, test := range map[string]struct {
		files      map[string]string
		candidates []string
		want       string
	}{
		"the only program":      {map[string]string{"cmd": plainMain}, nil, "cmd"},
		"beside a tool":         {map[string]string{"cmd/ctl": plainMain, "cmd/run": managerMain}, nil, "cmd/run"},
		"beside a test manager": {map[string]string{".": managerMain, "test/extension": managerMain}, nil, "."},
		"beside a vendored program": {
			map[string]string{"test/run": managerMain, "vendor/x": managerMain}, nil, "test/run",
		},
		"the first candidate with a main": {
			map[string]string{".": plainMain, "core": "package core\n"}, []string{"gone", "core", "./"}, ".",
		},
	} {
		t.Run(name, func(t *testing.T) {
			tree := treeOf(&txtar.Archive{})
			for dir, text := range test.files {
				tree[strings.TrimPrefix(dir+"/main.go", "./")] = &fstest.MapFile{Data: []byte(text)}
			}
			result, err := source.Read(tree, source.Options{Main: test.candidates})
			if err != nil || result.Main != test.want {
				t.Errorf("got %q, %v; want %q", result.Main, err, test.want)
			}
		})
	}
}

func TestReadSaysWhyItCannotRead(t *testing.T) {
	for name, test := range map[string]struct {
		files     map[string]string
		main      []string
		want      string
		noProgram bool
	}{
		"another language": {map[string]string{"src/main.rs": "fn main() {}"}, nil, "no func main.*--help", true},
		"the wrong folder": {map[string]string{"main.go": plainMain}, []string{"cmd"}, "no Go program in cmd", true},
		"a folder outside": {
			map[string]string{"main.go": plainMain}, []string{"../x"}, "outside the source tree", false,
		},
		"no go.mod": {map[string]string{"main.go": plainMain}, nil, "no go.mod", false},
		"several managers": {
			map[string]string{"go.mod": "module m", "a/main.go": managerMain, "b/main.go": managerMain},
			nil, "several programs: a, b", false,
		},
		"an invalid go.mod": {
			map[string]string{"go.mod": "module m\nrequire (", "main.go": plainMain}, nil, "go.mod:2", false,
		},
		"invalid Go": {
			map[string]string{"go.mod": "module m", "main.go": "package main\nfunc main() {"},
			nil, "not valid Go: main.go:2", false,
		},
	} {
		t.Run(name, func(t *testing.T) {
			tree := fstest.MapFS{}
			for file, text := range test.files {
				tree[file] = &fstest.MapFile{Data: []byte(text)}
			}
			_, err := source.Read(tree, source.Options{Main: test.main})
			if err == nil || !regexp.MustCompile(test.want).MatchString(err.Error()) ||
				errors.Is(err, source.ErrNoProgram) != test.noProgram {
				t.Errorf("got %v, want an error that matches %q", err, test.want)
			}
		})
	}
}

func FuzzReadIsDeterministic(f *testing.F) {
	for _, archive := range archives(f) {
		if tree := treeOf(archive); tree["main.go"] != nil {
			f.Add(tree["go.mod"].Data, tree["main.go"].Data)
		}
	}
	f.Fuzz(func(t *testing.T, goMod, main []byte) {
		tree := fstest.MapFS{"go.mod": {Data: goMod}, "main.go": {Data: main}}
		first, _ := source.Read(tree, source.Options{Main: []string{"."}})
		second, _ := source.Read(tree, source.Options{Main: []string{"."}})
		if describe(first) != describe(second) {
			t.Errorf("first:\n%s\nthen:\n%s", describe(first), describe(second))
		}
	})
}

func archives(t testing.TB) map[string]*txtar.Archive {
	t.Helper()
	names, _ := filepath.Glob("testdata/*.txtar")
	if len(names) == 0 {
		t.Fatal("testdata holds no archives")
	}
	found := map[string]*txtar.Archive{}
	for _, name := range names {
		archive, err := txtar.ParseFile(name)
		if err != nil {
			t.Fatal(err)
		}
		found[strings.TrimSuffix(filepath.Base(name), ".txtar")] = archive
	}
	return found
}

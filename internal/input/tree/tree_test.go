package tree

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

// open returns a repository with hidden files, and with links that stay inside, lead outside and form a loop.
func open(t *testing.T, named string) *Tree {
	t.Helper()
	link := func(target string) *fstest.MapFile {
		return &fstest.MapFile{Data: []byte(target), Mode: fs.ModeSymlink}
	}
	dir := t.TempDir()
	if err := os.CopyFS(dir, fstest.MapFS{
		"outside/secret.yaml":   {},
		"repo/.git/config.yaml": {},
		"repo/a.yaml":           {},
		"repo/apps/.c.yaml":     {},
		"repo/apps/b.yaml":      {},
		"repo/apps/prod/c.yaml": {},
		"repo/apps/loop":        link(".."),
		"repo/alias":            link("apps/prod"),
		"repo/escape":           link("../outside"),
	}); err != nil {
		t.Fatal(err)
	}
	repository, err := Open(filepath.Join(dir, "repo"), []string{named})
	if err != nil {
		t.Fatal(err)
	}
	return repository
}

func TestResolveStaysInTheRepository(t *testing.T) {
	repository := open(t, ".")
	for reference, want := range map[string]error{
		"alias/c.yaml":                nil,
		"apps/../a.yaml":              nil,
		"missing.yaml":                fs.ErrNotExist,
		"../outside/secret.yaml":      ErrOutside,
		"escape/secret.yaml":          ErrOutside,
		filepath.Dir(repository.Root): ErrOutside,
	} {
		if _, err := repository.Resolve(repository.Root, reference); !errors.Is(err, want) {
			t.Errorf("%s: got %v, want %v", reference, err, want)
		}
	}
}

func TestGlob(t *testing.T) {
	repository := open(t, ".")
	for pattern, want := range map[string]string{
		"a.yaml":          "a.yaml",
		"apps/*.yaml":     "apps/b.yaml",
		"apps/../*.yaml":  "a.yaml",
		"**/*.yaml":       "a.yaml apps/b.yaml apps/prod/c.yaml",
		"apps/prod/**":    "apps/prod/c.yaml",
		"al*/c.yaml":      "apps/prod/c.yaml",
		"*/secret.yaml":   "",
		"../outside/*":    "",
		"apps/[malformed": "",
	} {
		var names []string
		for _, path := range repository.Glob(repository.Root, pattern) {
			names = append(names, repository.Name(path))
		}
		if got := strings.Join(names, " "); got != want {
			t.Errorf("%s: got %q, want %q", pattern, got, want)
		}
	}
}

func TestExcluded(t *testing.T) {
	for _, test := range []struct {
		glob, named string
		want        bool
	}{
		{"prod", ".", true},
		{"prod/", ".", true},
		{"/prod", ".", false},
		{"/apps/prod", ".", true},
		{"apps/**", ".", true},
		{"**/prod/*.yaml", ".", true},
		{"*/c.yaml", ".", false},
		{"prod", "apps/prod", false},
	} {
		repository := open(t, test.named)
		repository.Exclude = []string{test.glob}
		if got := repository.Excluded(repository.Path("apps/prod/c.yaml")); got != test.want {
			t.Errorf("%q with %q named: got %t", test.glob, test.named, got)
		}
	}
}

func TestWalkVisitsEachPathOnceByItsOwnName(t *testing.T) {
	repository := open(t, ".")
	var visited, failed []string
	repository.Walk([]string{repository.Root}, Visitor{
		Visit: func(_ string, entry Entry) bool {
			visited = append(visited, repository.Name(entry.Path))
			return true
		},
		Fail: func(name string, _ error) { failed = append(failed, name) },
	})
	const want = "a.yaml apps apps/b.yaml apps/prod apps/prod/c.yaml"
	if strings.Join(visited, " ") != want || strings.Join(failed, " ") != "escape" {
		t.Errorf("visited %q and failed on %q", visited, failed)
	}
}

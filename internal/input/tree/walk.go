package tree

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Entry is a file or a folder within a folder.
type Entry struct {
	Name string
	// Path is the real path.
	Path          string
	IsDir, IsLink bool
	// Err says why a link cannot be followed.
	Err error
}

// List returns a folder's entries by name, without hidden ones.
func (t *Tree) List(dir string) ([]Entry, error) {
	found, err := os.ReadDir(dir)
	entries := make([]Entry, 0, len(found))
	for _, f := range found {
		if strings.HasPrefix(f.Name(), ".") {
			continue
		}
		entry := Entry{Name: f.Name(), Path: filepath.Join(dir, f.Name()), IsDir: f.IsDir(), IsLink: f.Type()&fs.ModeSymlink != 0}
		if entry.IsLink {
			entry.Path, entry.Err = t.Resolve(dir, f.Name())
			entry.IsDir = entry.Err == nil && IsDir(entry.Path)
		}
		entries = append(entries, entry)
	}
	return entries, Cause(err)
}

// IsManifest reports whether a file's name is that of YAML or JSON.
func IsManifest(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name)))
}

// Visitor is told of each file and folder of a walk.
type Visitor struct {
	// Visit returns whether to enter a folder.
	Visit func(dir string, entry Entry) bool
	// Fail gets the name of each folder or link that cannot be read.
	Fail func(name string, err error)
}

// Walk visits what is below some folders, each thing once. Links are followed
// last, so that a file is named by its own path if the walk reaches that.
func (t *Tree) Walk(folders []string, visitor Visitor) {
	seen := map[string]bool{}
	var links []func()
	var enter func(dir string)
	enter = func(dir string) {
		entries, err := t.List(dir)
		if err != nil {
			visitor.Fail(t.Name(dir), err)
		}
		dirName := t.Name(dir)
		for _, entry := range entries {
			name := filepath.Join(dirName, entry.Name)
			visit := func() {
				if seen[entry.Path] {
					return
				}
				seen[entry.Path] = true
				t.names.LoadOrStore(entry.Path, name)
				if visitor.Visit(dir, entry) && entry.IsDir {
					enter(entry.Path)
				}
			}
			switch {
			case t.excludes(filepath.Join(dir, entry.Name)):
			case entry.Err != nil:
				visitor.Fail(name, entry.Err)
			case entry.IsLink:
				// A link to a folder above would walk all that was not asked for.
				if !Within(dir, entry.Path) && !t.Excluded(entry.Path) {
					links = append(links, visit)
				}
			default:
				visit()
			}
		}
	}
	for _, folder := range folders {
		if !seen[folder] {
			seen[folder] = true
			enter(folder)
		}
	}
	// Following a link may find more.
	for len(links) > 0 {
		follow := links[0]
		links = links[1:]
		follow()
	}
}

// Excluded reports whether a path, or a folder above it, is excluded. What the
// user named is not.
func (t *Tree) Excluded(path string) bool { return t.excludedBelow(path, t.named) }

// FitsExclude is [Tree.Excluded] for a path that a program named, and not the user.
func (t *Tree) FitsExclude(path string) bool { return t.excludedBelow(path, nil) }

func (t *Tree) excludedBelow(path string, exempt []string) bool {
	for ; len(t.Exclude) > 0 && len(path) > len(t.Root) && !slices.Contains(exempt, path); path = filepath.Dir(path) {
		if t.excludes(path) {
			return true
		}
	}
	return false
}

func (t *Tree) excludes(path string) bool {
	return slices.ContainsFunc(t.Exclude, func(glob string) bool {
		// As in .gitignore, a glob without a slash in it fits at any depth.
		if !strings.Contains(strings.TrimRight(glob, "/"), "/") {
			glob = "**/" + glob
		}
		return t.Match(glob, path)
	})
}

// Match reports whether a glob, from the root, fits a path. ** stands for any
// number of folders.
func (t *Tree) Match(glob, file string) bool {
	relative, err := filepath.Rel(t.Root, file)
	return err == nil && match(strings.Split(path.Clean(strings.TrimLeft(glob, "/")), "/"), strings.Split(filepath.ToSlash(relative), "/"))
}

func match(globs, names []string) bool {
	switch {
	case len(globs) == 0:
		return len(names) == 0
	case globs[0] == "**":
		return match(globs[1:], names) || len(names) > 0 && match(globs, names[1:])
	case len(names) == 0:
		return false
	}
	ok, _ := path.Match(globs[0], names[0])
	return ok && match(globs[1:], names[1:])
}

// Glob returns what a path with wildcards fits, from a folder.
func (t *Tree) Glob(dir, pattern string) []string {
	if !strings.ContainsAny(pattern, "*?[") {
		if found, err := t.Resolve(dir, "./"+pattern); err == nil {
			return []string{found}
		}
		return nil
	}
	first, rest, more := strings.Cut(pattern, "/")
	var matches []string
	if strings.ContainsAny(first, "*?[") {
		entries, _ := t.List(dir) // What is no folder has no matches.
		for _, entry := range entries {
			switch ok, _ := path.Match(first, entry.Name); {
			case !ok || entry.Err != nil:
			case first == "**" && more && entry.IsDir && !entry.IsLink:
				matches = append(matches, t.Glob(entry.Path, pattern)...)
			case !more:
				matches = append(matches, entry.Path)
			case first != "**" && entry.IsDir:
				matches = append(matches, t.Glob(entry.Path, rest)...)
			}
		}
		if first == "**" && more {
			matches = append(matches, t.Glob(dir, rest)...)
		}
		return matches
	}
	for _, below := range t.Glob(dir, first) {
		matches = append(matches, t.Glob(below, rest)...)
	}
	return matches
}

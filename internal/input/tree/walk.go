package tree

import (
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/capiflags/capiflags/internal/yamledit"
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

// List returns a folder's entries sorted by name. It omits hidden entries.
func (t *Tree) List(dir string) ([]Entry, error) {
	found, err := os.ReadDir(dir)
	entries := make([]Entry, 0, len(found))
	for _, f := range found {
		if strings.HasPrefix(f.Name(), ".") {
			continue
		}
		entry := Entry{Name: f.Name(), Path: filepath.Join(dir, f.Name()), IsDir: f.IsDir()}
		if entry.IsLink = f.Type()&fs.ModeSymlink != 0; entry.IsLink {
			entry.Path, entry.Err = t.Resolve(dir, f.Name())
			entry.IsDir = entry.Err == nil && IsDir(entry.Path)
		}
		entries = append(entries, entry)
	}
	return entries, yamledit.Cause(err)
}

// IsManifest reports whether a file's name is that of YAML or JSON.
func IsManifest(name string) bool {
	return slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name)))
}

// Visitor holds the callbacks of a walk.
type Visitor struct {
	// Visit returns whether to enter a folder.
	Visit func(dir string, entry Entry) bool
	// Fail gets the name of each folder or link that cannot be read.
	Fail func(name string, err error)
}

// Walk visits every file and folder below the given folders once. Links are followed last, so that a file is
// named by its own path if the walk also reaches that path. [filepath.WalkDir] does not follow links at all.
func (t *Tree) Walk(folders []string, visitor Visitor) {
	seen := map[string]bool{}
	var links []func()
	var enter func(dir string)
	enter = func(dir string) {
		dirName := t.Name(dir)
		entries, err := t.List(dir)
		if err != nil {
			visitor.Fail(dirName, err)
		}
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
				// A link to a parent folder would extend the walk beyond the folders that the user named.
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

// Excluded reports whether a path, or one of its parent folders, is excluded.
// A path that the user named is never excluded.
func (t *Tree) Excluded(path string) bool { return t.excludedBelow(path, t.named) }

// FitsExclude is like [Tree.Excluded], but also excludes named paths. It suits paths that a program has listed.
func (t *Tree) FitsExclude(path string) bool { return t.excludedBelow(path, nil) }

func (t *Tree) excludedBelow(path string, exempt []string) bool {
	for ; len(path) > len(t.Root) && !slices.Contains(exempt, path); path = filepath.Dir(path) {
		if t.excludes(path) {
			return true
		}
	}
	return false
}

func (t *Tree) excludes(path string) bool {
	return slices.ContainsFunc(t.Exclude, func(glob string) bool {
		// As in .gitignore, a glob without a slash matches at any depth.
		if !strings.Contains(strings.TrimRight(glob, "/"), "/") {
			glob = "**/" + glob
		}
		return t.Match(glob, path)
	})
}

// Match reports whether a path matches a glob that starts at the root. ** matches any number of folders.
func (t *Tree) Match(glob, file string) bool {
	relative, err := filepath.Rel(t.Root, file)
	glob = path.Clean(strings.TrimLeft(glob, "/"))
	return err == nil && doublestar.MatchUnvalidated(glob, filepath.ToSlash(relative))
}

// MatchesAny reports whether a glob that starts at the root matches any file or folder.
func (t *Tree) MatchesAny(glob string) bool {
	stop := func(string, fs.DirEntry) error { return fs.ErrExist }
	glob = path.Clean(strings.TrimLeft(glob, "/"))
	return doublestar.GlobWalk(os.DirFS(t.Root), glob, stop, doublestar.WithNoFollow()) != nil
}

// Glob returns the real paths in the repository that match a pattern, which is relative to dir.
// Wildcards do not match hidden files.
func (t *Tree) Glob(dir, pattern string) []string {
	matches := []string{pattern}
	if strings.ContainsAny(pattern, "*?[") {
		// A final ** matches one level, as it does in Argo CD's directory generator.
		if strings.HasSuffix(pattern, "**") {
			pattern = strings.TrimSuffix(pattern, "*")
		}
		base, rest := doublestar.SplitPattern(pattern)
		var err error
		if dir, err = t.Resolve(dir, "./"+base); err != nil {
			return nil
		}
		options := []doublestar.GlobOption{doublestar.WithNoHidden()}
		if strings.Contains(rest, "**") { // Links could form a loop.
			options = append(options, doublestar.WithNoFollow())
		}
		matches, _ = doublestar.Glob(os.DirFS(dir), rest, options...) // A malformed pattern matches nothing.
	}
	var paths []string
	for _, match := range matches {
		if found, err := t.Resolve(dir, "./"+match); err == nil {
			paths = append(paths, found)
		}
	}
	return paths
}

// Package tree reads the files of a repository, and nothing outside it. A file is identified by its real
// path, with symbolic links resolved. Messages use the path by which the file was reached.
package tree

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// ErrOutside says that a path leads out of the repository.
var ErrOutside = errors.New("it is outside the repository")

// Tree is a repository. It is safe for concurrent use.
type Tree struct {
	// Root is Git's top level, or else the nearest folder with a configuration, or else the working directory.
	Root string
	// Exclude holds globs, relative to Root, for the paths that a walk skips.
	Exclude []string
	// Filter, if set, rewrites each manifest's text before it is parsed.
	Filter func(name string, text []byte) ([]byte, error)
	// Edits holds, by real path, the content to read in place of a file's own.
	Edits map[string][]byte
	// Refuse is told when the files that have been parsed are together past a limit.
	Refuse func(error)

	dir string
	// named are the paths that the user named, which count as part of the repository.
	named  []string
	names  sync.Map
	budget budget
}

// Open returns the repository that contains the first path. The paths are relative to dir.
func Open(dir string, paths []string) (*Tree, error) {
	dir, err := filepath.Abs(dir)
	if err == nil {
		dir, err = filepath.EvalSymlinks(dir)
	}
	if err != nil {
		return nil, fmt.Errorf("finding the working directory: %w", err)
	}
	t := &Tree{Root: dir, dir: dir, Refuse: func(error) {}, budget: budget{counted: map[string]bool{}}}
	for _, path := range paths {
		resolved := t.RealPath(path)
		t.named = append(t.named, resolved)
		t.names.LoadOrStore(resolved, filepath.Clean(path))
	}
	start := cmp.Or(cmp.Or(t.named...), dir)
	if !Within(start, dir) {
		if t.Root = start; !IsDir(start) {
			t.Root = filepath.Dir(start)
		}
	}
	t.Root = cmp.Or(nearestWith(start, ".git"), nearestWith(start, ConfigFiles...), t.Root)
	return t, nil
}

// ConfigFiles are the names that a repository's configuration may have, the usual name first.
var ConfigFiles = []string{".capiflags.yaml", ".capiflags.yml"}

// nearestWith returns the nearest folder at or above a path that has an entry with one of the names, or "".
func nearestWith(path string, names ...string) string {
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		for _, name := range names {
			if _, err := os.Lstat(filepath.Join(path, name)); err == nil {
				return path
			}
		}
	}
	return ""
}

// Within reports whether path is the folder itself or is below the folder.
func Within(path, folder string) bool {
	rest, ok := strings.CutPrefix(path, strings.TrimSuffix(folder, string(filepath.Separator)))
	return ok && (rest == "" || rest[0] == filepath.Separator)
}

// IsDir reports whether a path is a folder.
func IsDir(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

// Path returns the absolute path of a name.
func (t *Tree) Path(name string) string {
	if filepath.IsAbs(name) {
		return filepath.Clean(name)
	}
	return filepath.Join(t.dir, name)
}

// RealPath returns the path of a name with its links followed. A pipe or a
// missing file has no real path, and gets its absolute path.
func (t *Tree) RealPath(name string) string {
	if path, err := filepath.EvalSymlinks(t.Path(name)); err == nil {
		return path
	}
	return t.Path(name)
}

// Name returns the name that findings use for a file or a folder.
func (t *Tree) Name(path string) string {
	if name, ok := t.names.Load(path); ok {
		return name.(string)
	}
	for _, named := range t.named {
		if Within(path, named) {
			return filepath.Join(t.Name(named), path[len(named):])
		}
	}
	if relative, err := filepath.Rel(t.dir, path); err == nil {
		return relative
	}
	return path
}

// Contains reports whether a real path is in the repository.
func (t *Tree) Contains(path string) bool {
	holdsPath := func(folder string) bool { return Within(path, folder) }
	return holdsPath(t.Root) || slices.ContainsFunc(t.named, holdsPath)
}

// Resolve returns the real path of a reference that is relative to dir. The error is [ErrOutside] if the reference
// leaves the repository, and [fs.ErrNotExist] for any other failure.
func (t *Tree) Resolve(dir, reference string) (string, error) {
	path := absolute(dir, reference)
	if !t.Contains(path) {
		return "", ErrOutside
	}
	path, err := filepath.EvalSymlinks(path)
	switch {
	case err != nil:
		return "", fs.ErrNotExist
	case !t.Contains(path):
		return "", ErrOutside
	default:
		return path, nil
	}
}

func absolute(dir, reference string) string {
	if path := filepath.FromSlash(reference); filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, reference)
}

// Has returns the real path of the first of the named files that exists in dir, or "".
func (t *Tree) Has(dir string, names ...string) string {
	for _, name := range names {
		// Most files are missing, which one system call shows. Following the links takes one for each folder.
		if info, err := os.Stat(absolute(dir, name)); err != nil || info.IsDir() {
			continue
		}
		if path, err := t.Resolve(dir, name); err == nil {
			return path
		}
	}
	return ""
}

// Read returns the content of a regular file.
func (t *Tree) Read(path string) ([]byte, error) {
	if data, ok := t.Edits[path]; ok {
		return data, nil
	}
	info, err := os.Stat(path)
	var data []byte
	switch {
	case err != nil:
	case !info.Mode().IsRegular():
		err = errors.New("it is not a regular file")
	case info.Size() > yamledit.MaxSize:
		err = ErrTooLarge
	default:
		data, err = os.ReadFile(path)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", t.Name(path), yamledit.Cause(err))
	}
	return data, nil
}

// Document reads the first document of a file.
func (t *Tree) Document(path string) (manifest.Document, error) {
	data, err := t.Read(path)
	if err != nil {
		return manifest.Document{}, err
	}
	return manifest.Parse(t.Name(path), data)
}

// Parse returns the objects of the wanted kinds in a file that has been read.
func (t *Tree) Parse(path string, data []byte, wanted func(apiVersion, kind string) bool) ([]manifest.Object, error) {
	reader := yamledit.Reader{Wanted: wanted, Filter: t.Filter}
	file, err := reader.Parse(t.Name(path), data)
	if err != nil {
		return nil, err
	}
	t.count(path, file)
	objects := make([]manifest.Object, len(file.Objects))
	for i, object := range file.Objects {
		objects[i] = manifest.FromFile(object).WithoutCiphertext()
	}
	return objects, nil
}

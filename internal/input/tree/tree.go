// Package tree reads the files of a repository, and nothing outside it. A file
// is known by its real path, and named by the path on which it was reached.
package tree

import (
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
	// Root is Git's top level, or else the working directory.
	Root string
	// Exclude holds globs on paths from Root, which a walk passes over.
	Exclude []string
	// Filter, if set, rewrites each manifest's text before it is parsed.
	Filter func(name string, text []byte) ([]byte, error)

	dir string
	// named are the paths that the user named, which count as inside.
	named []string
	names sync.Map
}

// Open returns the repository of the first of some paths, which are relative
// to dir, and the real path of each.
func Open(dir string, paths []string) (*Tree, []string, error) {
	dir, err := realPath(dir)
	if err != nil {
		return nil, nil, fmt.Errorf("finding the working directory: %w", err)
	}
	t := &Tree{Root: dir, dir: dir}
	for _, path := range paths {
		resolved, err := realPath(t.Path(path))
		if err != nil {
			resolved = t.Path(path) // Reading it will say why; a pipe has no real path.
		}
		t.named = append(t.named, resolved)
		t.names.LoadOrStore(resolved, filepath.Clean(path))
	}
	if len(paths) > 0 && !Within(t.named[0], dir) {
		if t.Root = t.named[0]; !IsDir(t.Root) {
			t.Root = filepath.Dir(t.Root)
		}
	}
	for folder := append(slices.Clone(t.named), dir)[0]; folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if _, err := os.Lstat(filepath.Join(folder, ".git")); err == nil {
			t.Root = folder
			break
		}
	}
	return t, slices.Clone(t.named), nil
}

func realPath(path string) (string, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}

// Within reports whether a path is a folder or lies below it.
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

// Name returns what findings call a file or a folder.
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
	return Within(path, t.Root) || slices.ContainsFunc(t.named, func(named string) bool { return Within(path, named) })
}

// Resolve returns the real path of a reference from a folder. The error is
// [ErrOutside], or [fs.ErrNotExist] for whatever else leads to no file.
func (t *Tree) Resolve(dir, reference string) (string, error) {
	path := filepath.FromSlash(reference)
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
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

// Has returns the first of some files that a folder has, or "".
func (t *Tree) Has(dir string, names ...string) string {
	for _, name := range names {
		if path, err := t.Resolve(dir, name); err == nil && !IsDir(path) {
			return path
		}
	}
	return ""
}

// Read returns the content of a regular file.
func (t *Tree) Read(path string) ([]byte, error) {
	info, err := os.Stat(path)
	var data []byte
	switch {
	case err != nil:
	case !info.Mode().IsRegular():
		err = errors.New("it is not a regular file")
	case info.Size() > yamledit.MaxSize:
		err = fmt.Errorf("it is larger than %d MiB", yamledit.MaxSize>>20)
	default:
		data, err = os.ReadFile(path)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", t.Name(path), Cause(err))
	}
	return data, nil
}

// Cause returns an error of the file system without its absolute path.
func Cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// Document reads the first document of a file.
func (t *Tree) Document(path string) (manifest.Document, error) {
	data, err := t.Read(path)
	if err != nil {
		return manifest.Document{}, err
	}
	return manifest.Parse(t.Name(path), data)
}

// Objects reads the objects of the wanted kinds in a file.
func (t *Tree) Objects(path string, wanted func(apiVersion, kind string) bool) ([]manifest.Object, error) {
	data, err := t.Read(path)
	if err != nil {
		return nil, err
	}
	return t.Parse(path, data, wanted)
}

// Parse is [Tree.Objects] for a file that has been read.
func (t *Tree) Parse(path string, data []byte, wanted func(apiVersion, kind string) bool) ([]manifest.Object, error) {
	reader := yamledit.Reader{Wanted: wanted, Filter: t.Filter}
	file, err := reader.Parse(t.Name(path), data)
	if err != nil {
		return nil, err
	}
	objects := make([]manifest.Object, len(file.Objects))
	for i, object := range file.Objects {
		objects[i] = manifest.FromFile(object).WithoutCiphertext()
	}
	return objects, nil
}

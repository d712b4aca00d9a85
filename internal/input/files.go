package input

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"

	"github.com/capiflags/capiflags/internal/input/tree"
	"github.com/capiflags/capiflags/internal/yamledit"
)

func (l *loader) isFolder(path string) bool {
	return path != yamledit.StandardInput && tree.IsDir(l.tree.Path(path))
}

// manifestNames replaces each folder among some paths with the names of its manifests, except a chart's templates.
func (l *loader) manifestNames(paths []string) (names []string, failure error) {
	visitor := tree.Visitor{
		Visit: func(dir string, entry tree.Entry) bool {
			if !entry.IsDir && tree.IsManifest(entry.Name) {
				names = append(names, l.tree.Name(entry.Path))
			}
			return !l.isTemplates(filepath.Join(dir, entry.Name))
		},
		Fail: func(name string, err error) {
			// A link to a manifest is read wherever it leads. If that fails, reading reports the cause.
			if tree.IsManifest(name) {
				names = append(names, name)
			} else if os.IsPermission(err) {
				failure = fmt.Errorf("%s: %w; name a readable folder", name, err)
			}
		},
	}
	for _, path := range paths {
		if !l.isFolder(path) {
			names = append(names, path)
			continue
		}
		before, folder := len(names), l.tree.RealPath(path)
		l.tree.Walk([]string{folder}, visitor)
		if failure != nil || len(names) == before {
			const format = "%s: the folder has no .yaml, .yml or .json files; name one that has"
			return nil, cmp.Or(failure, fmt.Errorf(format, l.tree.Name(folder)))
		}
	}
	return names, nil
}

// isTemplates reports whether a path is the folder of a chart's templates.
func (l *loader) isTemplates(path string) bool {
	return filepath.Base(path) == "templates" && l.isChart(filepath.Dir(path))
}

// openAll parses files that must be readable. A file that is named twice is returned once.
func (l *loader) openAll(names []string) (files []*yamledit.File, err error) {
	files = make([]*yamledit.File, len(names))
	for i, name := range names {
		if files[i], err = l.open(name); err != nil {
			return nil, err
		}
	}
	return unique(files), nil
}

// open parses a file or standard input. It keeps the result, since a pipe can only be read once.
func (l *loader) open(name string) (f *yamledit.File, err error) {
	path := l.tree.RealPath(displayName(name))
	switch data, isEdited := l.tree.Edits[path]; {
	case l.opened[path] != nil:
		return l.opened[path], nil
	case isEdited:
		f, err = l.reader.Parse(displayName(name), data)
	case name == yamledit.StandardInput:
		f, err = l.reader.Read(name, name, l.Stdin)
	default:
		f, err = l.reader.Read(name, l.tree.Path(name), l.Stdin)
	}
	if err == nil {
		l.opened[path] = f
	}
	return f, err
}

// displayName returns the name that findings give a path of the command line.
func displayName(path string) string {
	if path == yamledit.StandardInput {
		return yamledit.StandardInputName
	}
	return path
}

// ancestors returns a path and its parent folders, nearest first. It leaves out the top, which is "/" or ".".
func ancestors(path string) (paths []string) {
	for ; path != filepath.Dir(path); path = filepath.Dir(path) {
		paths = append(paths, path)
	}
	return paths
}

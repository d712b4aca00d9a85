package manifest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// StandardInput is the path that stands for standard input, and
// StandardInputName is what messages call it.
const (
	StandardInput     = "-"
	StandardInputName = "<stdin>"
)

// Load reads files, folders and "-". A file that is named twice is read once.
func (r *Reader) Load(paths []string, stdin io.Reader) ([]*File, error) {
	var files []*File
	seen := map[string]bool{}
	for _, path := range paths {
		names, err := list(path)
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			identity := name
			if absolute, err := filepath.Abs(name); err == nil {
				identity = absolute
			}
			if seen[identity] {
				continue
			}
			seen[identity] = true
			f, err := r.read(name, stdin)
			if err != nil {
				return nil, err
			}
			files = append(files, f)
		}
	}
	return files, nil
}

// list returns a path itself, or a folder's manifests in the order of their
// names. Hidden files and folders are passed over.
func list(path string) ([]string, error) {
	if path == StandardInput {
		return []string{path}, nil
	}
	info, err := os.Stat(path)
	if err != nil {
		return nil, unreadable(path, err)
	}
	if !info.IsDir() {
		return []string{path}, nil
	}
	var names []string
	err = fs.WalkDir(os.DirFS(path), ".", func(name string, entry fs.DirEntry, err error) error {
		switch hidden := name != "." && strings.HasPrefix(filepath.Base(name), "."); {
		case err != nil:
			return unreadable(filepath.Join(path, name), err)
		case hidden && entry.IsDir():
			return fs.SkipDir
		case !hidden && !entry.IsDir() && slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name))):
			names = append(names, filepath.Join(path, name))
		}
		return nil
	})
	if err == nil && len(names) == 0 {
		err = fmt.Errorf("%s: the folder has no .yaml, .yml or .json files; name one that has", path)
	}
	return names, err
}

func unreadable(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("%s: %w; name a readable file or folder, or - for standard input", path, err)
}

func (r *Reader) read(name string, stdin io.Reader) (*File, error) {
	var content bytes.Buffer
	room := int64(MaxSize - r.size + 1)
	source := stdin
	if name == StandardInput {
		name = StandardInputName
	} else {
		file, err := os.Open(name) //nolint:gosec // Reading what the user names is the point.
		if err != nil {
			return nil, unreadable(name, err)
		}
		defer file.Close() //nolint:errcheck // Nothing was written.
		if info, err := file.Stat(); err == nil {
			content.Grow(int(min(info.Size(), room)) + bytes.MinRead)
		}
		source = file
	}
	if _, err := content.ReadFrom(io.LimitReader(source, room)); err != nil {
		return nil, unreadable(name, err)
	}
	return r.Parse(name, content.Bytes())
}

package yamledit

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

	"github.com/capiflags/capiflags/internal/yamledit/stream"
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
// names. Hidden files and folders are passed over, and so are a chart's templates.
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
		case entry.IsDir() && (hidden || name != "." && isChartTemplates(filepath.Join(path, name))):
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

func isChartTemplates(folder string) bool {
	if filepath.Base(folder) != "templates" {
		return false
	}
	_, err := os.Stat(filepath.Join(filepath.Dir(folder), "Chart.yaml"))
	return err == nil
}

func unreadable(path string, err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathErr.Err
	}
	return fmt.Errorf("%s: %w; name a readable file or folder, or - for standard input", path, err)
}

func (r *Reader) read(path string, stdin io.Reader) (*File, error) {
	name, data, err := readBytes(path, stdin, MaxSize-r.size)
	if err != nil {
		return nil, err
	}
	return r.Parse(name, data)
}

// ReadText reads a file or "-" that is no manifest, such as a log, in any of
// the encodings that manifests may have. It also returns the name for messages.
func ReadText(path string, stdin io.Reader) (name, text string, err error) {
	name, data, err := readBytes(path, stdin, MaxSize)
	if err != nil {
		return "", "", err
	}
	return name, string(stream.UTF8(data)), nil
}

func readBytes(path string, stdin io.Reader, room int) (name string, data []byte, err error) {
	var content bytes.Buffer
	name, source := StandardInputName, stdin
	if path != StandardInput {
		file, err := os.Open(path)
		if err != nil {
			return "", nil, unreadable(path, err)
		}
		defer file.Close()
		if info, err := file.Stat(); err == nil {
			if info.Size() > int64(room) {
				return "", nil, tooLarge(path)
			}
			content.Grow(int(info.Size()) + bytes.MinRead)
		}
		name, source = path, file
	}
	if _, err := content.ReadFrom(io.LimitReader(source, int64(room)+1)); err != nil {
		return "", nil, unreadable(name, err)
	}
	if content.Len() > room {
		return "", nil, tooLarge(name)
	}
	return name, content.Bytes(), nil
}

func tooLarge(name string) error {
	return fmt.Errorf("%s: the input is larger than %d MiB; split it, and run once for each part", name, MaxSize>>20)
}

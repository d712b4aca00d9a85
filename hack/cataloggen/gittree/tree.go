package gittree

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"time"
)

// tree is a commit's files. It leaves out submodules and symbolic links.
type tree struct{ root entry }

// entry is a file or a folder.
type entry struct {
	repository *Repository
	name, id   string
	mode       fs.FileMode
}

func (e entry) Name() string      { return e.name }
func (e entry) IsDir() bool       { return e.mode.IsDir() }
func (e entry) Type() fs.FileMode { return e.mode.Type() }

// ContentID is the same for entries with the same content.
func (e entry) ContentID() string { return e.id }

func (e entry) Info() (fs.FileInfo, error) { return e.open() }

func (e entry) open() (*file, error) {
	if e.IsDir() {
		children, err := e.children()
		return &file{entry: e, Reader: bytes.NewReader(nil), unread: children}, err
	}
	_, content, err := e.repository.object(e.id)
	return &file{entry: e, Reader: bytes.NewReader(content)}, err
}

// children parses a tree object: for each child a mode, a space, a name, a
// zero byte and an id in binary.
func (e entry) children() ([]entry, error) {
	if children, ok := e.repository.folders[e.id]; ok || !e.IsDir() {
		return children, nil
	}
	_, content, err := e.repository.object(e.id)
	if err != nil {
		return nil, err
	}
	var children []entry
	for idSize := hex.DecodedLen(len(e.id)); len(content) > 0; {
		header, rest, _ := bytes.Cut(content, []byte{0})
		if len(rest) < idSize {
			return nil, fmt.Errorf("git's tree %s is cut short", e.id)
		}
		mode, name, _ := strings.Cut(string(header), " ")
		child := entry{repository: e.repository, name: name, id: hex.EncodeToString(rest[:idSize])}
		if mode == "40000" {
			child.mode = fs.ModeDir
		}
		if child.IsDir() || strings.HasPrefix(mode, "100") {
			children = append(children, child)
		}
		content = rest[idSize:]
	}
	slices.SortFunc(children, func(a, b entry) int { return strings.Compare(a.name, b.name) })
	e.repository.folders[e.id] = children
	return children, nil
}

// Open implements [fs.FS].
func (t tree) Open(name string) (fs.File, error) {
	found, err := t.find(name)
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	opened, err := found.open()
	if err != nil {
		return nil, &fs.PathError{Op: "open", Path: name, Err: err}
	}
	return opened, nil
}

func (t tree) find(name string) (entry, error) {
	if !fs.ValidPath(name) {
		return entry{}, fs.ErrInvalid
	}
	current := t.root
	if name == "." {
		return current, nil
	}
	for element := range strings.SplitSeq(name, "/") {
		children, err := current.children()
		if err != nil {
			return entry{}, err
		}
		index, ok := slices.BinarySearchFunc(children, element, func(e entry, name string) int { return strings.Compare(e.name, name) })
		if !ok {
			return entry{}, fs.ErrNotExist
		}
		current = children[index]
	}
	return current, nil
}

// file is an open entry, and its own [fs.FileInfo].
type file struct {
	entry
	*bytes.Reader
	unread []entry
}

func (f *file) Stat() (fs.FileInfo, error) { return f, nil }
func (f *file) Close() error               { return nil }
func (f *file) Mode() fs.FileMode          { return f.mode | 0o444 }
func (f *file) ModTime() time.Time         { return time.Time{} }
func (f *file) Sys() any                   { return nil }

func (f *file) ReadDir(count int) ([]fs.DirEntry, error) {
	switch {
	case !f.IsDir():
		return nil, &fs.PathError{Op: "readdir", Path: f.name, Err: errors.New("not a folder")}
	case count > 0 && len(f.unread) == 0:
		return nil, io.EOF
	case count <= 0 || count > len(f.unread):
		count = len(f.unread)
	}
	entries := make([]fs.DirEntry, count)
	for i := range entries {
		entries[i] = f.unread[i]
	}
	f.unread = f.unread[count:]
	return entries, nil
}

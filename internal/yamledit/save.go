package yamledit

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// draft is a file's new content, in a temporary file beside it.
type draft struct{ name, target, path string }

// Content is a file's name, and the bytes that it should hold.
type Content struct {
	Name string
	Data []byte
}

// Save is [SaveContents] for the files that have edits.
func Save(ctx context.Context, files []*File) (saved []string, err error) {
	contents, err := ContentsOf(files)
	if err != nil {
		return nil, err
	}
	return SaveContents(ctx, contents)
}

// ContentsOf returns the contents of the files that have edits.
func ContentsOf(files []*File) (contents []Content, err error) {
	for _, f := range files {
		if !f.Edited() {
			continue
		}
		data, err := f.Bytes()
		if err != nil {
			return nil, err
		}
		contents = append(contents, Content{f.Name, data})
	}
	return contents, nil
}

// SaveContents writes the files whose contents have changed, and
// returns their names. It writes every draft before it renames the first, so a
// full disk, or the end of ctx, leaves all files as they were and no draft behind.
// renameio does not do this job: it handles one file, keeps no owner and does not support Windows.
func SaveContents(ctx context.Context, files []Content) (saved []string, err error) {
	var drafts []draft
	defer func() {
		for _, d := range drafts[len(saved):] {
			err = errors.Join(err, os.Remove(d.path))
		}
	}()
	for _, f := range files {
		d, err := writeDraft(f.Name, f.Data)
		if d.path != "" {
			drafts = append(drafts, d)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w; no file was changed", f.Name, err)
		}
		if ctx.Err() != nil {
			return nil, errors.New("interrupted; no file was changed")
		}
	}
	for _, d := range drafts {
		if err := os.Rename(d.path, d.target); err != nil {
			return saved, fmt.Errorf("%s: %w", d.name, err)
		}
		saved = append(saved, d.name)
	}
	return saved, nil
}

// writeDraft gives the draft the owner and the mode of the file that name leads
// to. It writes none if that file has this content already.
func writeDraft(name string, content []byte) (draft, error) {
	if _, err := os.Lstat(name); errors.Is(err, fs.ErrNotExist) {
		return writeFirstDraft(name, content)
	}
	target, err := filepath.EvalSymlinks(name)
	if err != nil {
		return draft{}, err
	}
	info, err := os.Stat(target)
	if err != nil {
		return draft{}, err
	}
	if !info.Mode().IsRegular() {
		return draft{}, errors.New("not a regular file, so it cannot be edited in place")
	}
	if old, err := os.ReadFile(target); err != nil || bytes.Equal(old, content) {
		return draft{}, err
	}
	if !isWritable(target, info) {
		return draft{}, errors.New("the file is read-only, so make it writable")
	}
	file, err := os.CreateTemp(filepath.Dir(target), ".capiflags-*")
	if err != nil {
		return draft{}, err
	}
	_, err = file.Write(content)
	err = errors.Join(err, copyOwner(file, info), file.Chmod(info.Mode().Perm()), file.Sync(), file.Close())
	return draft{name, target, file.Name()}, err
}

// writeFirstDraft writes the draft of a file that does not exist yet.
func writeFirstDraft(name string, content []byte) (draft, error) {
	file, err := os.CreateTemp(filepath.Dir(name), ".capiflags-*")
	if err != nil {
		return draft{}, Cause(err)
	}
	_, err = file.Write(content)
	return draft{name, name, file.Name()}, errors.Join(err, file.Chmod(0o644), file.Sync(), file.Close())
}

// isWritable is needed because a rename asks only for the folder's permissions.
// Root may open anything, so the mode counts too.
func isWritable(path string, info fs.FileInfo) bool {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	return err == nil && file.Close() == nil && info.Mode()&0o222 != 0
}

// OpenMapping reads a file whose first object is to be edited. If the file is missing or holds only comments, it
// gets an object that has just the key.
func OpenMapping(path, key string) (*File, error) {
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	f, err := new(Reader).Parse(path, data)
	if err != nil || len(f.Objects) > 0 {
		return f, err
	}
	newline := "\n"
	if bytes.Contains(data, []byte("\r\n")) {
		newline = "\r\n"
	}
	if len(data) > 0 && !bytes.HasSuffix(data, []byte("\n")) {
		data = append(data, newline...)
	}
	if f, err = new(Reader).Parse(path, append(data, key+":"+newline...)); err != nil || len(f.Objects) == 0 {
		return nil, fmt.Errorf("%s: cannot add %q; empty the file, and save it as UTF-8", path, key)
	}
	return f, nil
}

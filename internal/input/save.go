package input

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/capiflags/capiflags/internal/yamledit"
)

// draft is a file's new content, in a temporary file beside it.
type draft struct{ name, target, path string }

// Save writes the files that have changed back to where they came from, and
// returns their names. It writes every draft before it renames the first, so a
// full disk, or the end of ctx, leaves all files as they were and no draft behind.
func Save(ctx context.Context, files []*yamledit.File) (saved []string, err error) {
	var drafts []draft
	defer func() {
		for _, d := range drafts[len(saved):] {
			err = errors.Join(err, os.Remove(d.path))
		}
	}()
	for _, f := range files {
		if !f.Edited() {
			continue
		}
		content, err := f.Bytes()
		if err != nil {
			return nil, err
		}
		d, err := writeDraft(f.Name, content)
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
		return draft{}, errors.New("the file is read-only, so make it writable or leave --write out")
	}
	file, err := os.CreateTemp(filepath.Dir(target), ".capiflags-*")
	if err != nil {
		return draft{}, err
	}
	_, err = file.Write(content)
	return draft{name, target, file.Name()}, errors.Join(err, copyOwner(file, info), file.Chmod(info.Mode().Perm()), file.Sync(), file.Close())
}

// isWritable is needed because a rename asks only for the folder's permissions.
// Root may open anything, so the mode counts too.
func isWritable(path string, info fs.FileInfo) bool {
	file, err := os.OpenFile(path, os.O_WRONLY, 0)
	return err == nil && file.Close() == nil && info.Mode()&0o222 != 0
}

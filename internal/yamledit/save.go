package yamledit

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

// Save writes the files that have changed back to where they came from, and
// returns their names. All are written beside their originals before the first
// takes its original's place, so a full disk leaves every file as it was.
func Save(files []*File) (saved []string, err error) {
	type draft struct{ name, target, temporary string }
	var drafts []draft
	defer func() {
		for _, d := range drafts[len(saved):] {
			err = errors.Join(err, os.Remove(d.temporary))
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
		target, temporary, err := writeBeside(f.Name, content)
		if temporary != "" {
			drafts = append(drafts, draft{f.Name, target, temporary})
		}
		if err != nil {
			return nil, fmt.Errorf("%s: %w; no file was changed", f.Name, err)
		}
	}
	for _, d := range drafts {
		if err := os.Rename(d.temporary, d.target); err != nil {
			return saved, fmt.Errorf("%s: %w", d.name, err)
		}
		saved = append(saved, d.name)
	}
	return saved, nil
}

// writeBeside writes content to a new file beside the one that name leads to,
// with its permissions, unless that already holds it.
func writeBeside(name string, content []byte) (target, temporary string, err error) {
	if target, err = filepath.EvalSymlinks(name); err != nil {
		return "", "", err
	}
	info, err := os.Stat(target)
	if err != nil {
		return "", "", err
	}
	if !info.Mode().IsRegular() {
		return "", "", errors.New("not a regular file, so it cannot be edited in place")
	}
	if old, err := os.ReadFile(target); err != nil || bytes.Equal(old, content) {
		return "", "", err
	}
	file, err := os.CreateTemp(filepath.Dir(target), "."+filepath.Base(target)+".*")
	if err != nil {
		return "", "", err
	}
	_, err = file.Write(content)
	return target, file.Name(), errors.Join(err, file.Chmod(info.Mode().Perm()), file.Sync(), file.Close())
}

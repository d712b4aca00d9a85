package main

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/capiflags/capiflags/internal/catalog"
)

// seal brings the catalog's revision and the support table, a Markdown file,
// up to date. It changes neither unless the whole catalog loads.
func seal(catalogDir, tablePath string) error {
	files := os.DirFS(catalogDir)
	revision, err := dueRevision(files)
	if err != nil {
		return err
	}
	table, err := supportTable(files)
	if err != nil {
		return err
	}
	return errors.Join(
		writeFile(filepath.Join(catalogDir, catalog.RevisionPath), revision.Encode()),
		writeFile(tablePath, table),
	)
}

// dueRevision is the revision on file, or the next if any other file has changed.
func dueRevision(files fs.FS) (catalog.Revision, error) {
	revision, err := catalog.Read[catalog.Revision](files, catalog.RevisionPath)
	if err != nil {
		return revision, fmt.Errorf("%w; restore the file from git, since the revision must never fall", err)
	}
	current, err := digest(files)
	if err != nil || current == revision.Digest {
		return revision, err
	}
	revision.Revision, revision.Digest = revision.Revision+1, current
	return revision, nil
}

func digest(files fs.FS) (string, error) {
	var listing []byte
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(name, ".yaml") || strings.HasPrefix(entry.Name(), ".") || name == catalog.RevisionPath {
			return err
		}
		content, err := fs.ReadFile(files, name)
		listing = fmt.Appendf(listing, "%x  %s\n", sha256.Sum256(content), name)
		return err
	})
	if err != nil {
		return "", fmt.Errorf("reading the catalog: %w", err)
	}
	return fmt.Sprintf("sha256:%x", sha256.Sum256(listing)), nil
}

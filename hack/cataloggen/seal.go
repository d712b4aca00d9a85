package main

import (
	"bytes"
	"crypto/sha256"
	_ "embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"text/template"
	"time"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/catalog"
	"github.com/capiflags/capiflags/internal/translate"
)

// seal updates the catalog's revision and the Markdown support table, but only if the whole catalog loads.
func seal(catalogDir, tablePath string) error {
	files := os.DirFS(catalogDir)
	revision, err := expectedRevision(files)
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

// expectedRevision returns the stored revision, incremented if any other file of the catalog has changed.
func expectedRevision(files fs.FS) (catalog.Revision, error) {
	revision, err := catalog.Read[catalog.Revision](files, catalog.RevisionPath)
	if err != nil {
		return revision, fmt.Errorf("%w; restore the file from git, since the revision must never decrease", err)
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
		hidden := err == nil && strings.HasPrefix(entry.Name(), ".")
		if err != nil || hidden || !strings.HasSuffix(name, ".yaml") || name == catalog.RevisionPath {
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

// writeFile replaces a file atomically. It does not touch a file that is already up to date.
func writeFile(name string, content []byte) error {
	if old, err := os.ReadFile(name); err == nil && bytes.Equal(old, content) {
		return nil
	}
	if err := os.MkdirAll(filepath.Dir(name), 0o750); err != nil {
		return err
	}
	// The leading dot keeps a leftover draft out of the embedded catalog.
	draft := filepath.Join(filepath.Dir(name), ".draft-"+filepath.Base(name))
	defer os.Remove(draft)
	if err := os.WriteFile(draft, content, 0o644); err != nil { //nolint:gosec // Source files are world-readable.
		return err
	}
	return os.Rename(draft, name)
}

//go:embed support.md.tmpl
var supportTemplate string

// supportPage is the data of the template. Each Evidence map counts releases by their evidence.
type supportPage struct {
	Date     time.Time
	Releases int
	Evidence map[string]int
	Rows     []supportRow
}

type supportRow struct {
	Provider, Oldest string
	Newest           v1alpha1.ProviderFlagSetSpec
	Evidence         map[string]int
}

// Serving returns the names of the newest release's effective flags that have one of the roles.
func (r supportRow) Serving(roles ...v1alpha1.Role) (names []string) {
	for _, flag := range r.Newest.Flags {
		if slices.Contains(roles, flag.Role) && !flag.Ineffective {
			names = append(names, flag.Name)
		}
	}
	return names
}

func supportTable(files fs.FS) ([]byte, error) {
	registry, err := translate.Load(files)
	if err != nil {
		return nil, err
	}
	page := supportPage{Date: registry.CatalogDate(), Evidence: map[string]int{}}
	for _, provider := range registry.Providers() {
		versions := registry.Versions(provider)
		if len(versions) == 0 {
			return nil, fmt.Errorf("%s has no releases; run make catalog PROVIDER=%[1]s", provider)
		}
		row := supportRow{Provider: provider, Oldest: versions[0], Evidence: map[string]int{}}
		for _, version := range versions {
			release, err := registry.Release(provider, version)
			if err != nil {
				return nil, err
			}
			row.Evidence[string(release.Evidence)]++
			page.Evidence[string(release.Evidence)]++
			row.Newest = release.FlagSet() // The versions are sorted, oldest first.
		}
		page.Rows, page.Releases = append(page.Rows, row), page.Releases+len(versions)
	}
	var text bytes.Buffer
	err = template.Must(template.New("support").Option("missingkey=zero").Parse(supportTemplate)).Execute(&text, page)
	return text.Bytes(), err
}

package providerflags

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"

	"github.com/capiflags/capiflags/internal/catalogfile"
)

//go:embed catalog
var embedded embed.FS

// catalog is a folder of catalog files. Only the small files that concern
// every provider are read up front.
type catalog struct {
	files    fs.FS
	revision int
	index    catalogfile.Index
	common   catalogfile.Facts
	shared   catalogfile.Shared

	// names are the providers, sorted.
	names []string
	// byLabel maps a label value to the providers that use it, its owner first.
	byLabel map[string][]string
	entries map[string]func() (*entry, error)
}

// entry is what the catalog holds on one provider.
type entry struct {
	// flagFacts and gateFacts are the common facts followed by the provider's own.
	flagFacts []catalogfile.FlagFact
	gateFacts []catalogfile.GateFact
	rules     []catalogfile.Rule
	own       catalogfile.Facts
	// history is oldest first, and releases runs parallel to it.
	history  []catalogfile.Release
	releases []func() *Release
}

func openCatalog(files fs.FS) (*catalog, error) {
	index, indexErr := catalogfile.Read[catalogfile.Index](files, catalogfile.IndexPath)
	common, commonErr := catalogfile.Read[catalogfile.Facts](files, catalogfile.CommonPath)
	shared, sharedErr := catalogfile.Read[catalogfile.Shared](files, catalogfile.SharedPath)
	revision, revisionErr := catalogfile.Read[catalogfile.Revision](files, catalogfile.RevisionPath)
	if err := errors.Join(indexErr, commonErr, sharedErr, revisionErr); err != nil {
		return nil, err
	}
	c := &catalog{
		files: files, revision: revision.Revision, index: index, common: common, shared: shared,
		names:   sortedKeys(index),
		byLabel: make(map[string][]string, len(index)),
		entries: make(map[string]func() (*entry, error), len(index)),
	}
	for _, name := range c.names {
		c.byLabel[name] = slices.Insert(c.byLabel[name], 0, name)
		for _, label := range index[name].Labels {
			c.byLabel[label] = append(c.byLabel[label], name)
		}
		c.entries[name] = sync.OnceValues(func() (*entry, error) { return c.readEntry(name) })
	}
	return c, nil
}

func (c *catalog) readEntry(provider string) (*entry, error) {
	own, err := catalogfile.Read[catalogfile.Facts](c.files, catalogfile.FactsPath(provider))
	if err != nil {
		return nil, err
	}
	changes, err := catalogfile.Read[catalogfile.History](c.files, catalogfile.ReleasesPath(provider))
	if err != nil {
		return nil, err
	}
	e := &entry{
		flagFacts: slices.Concat(c.common.Flags, own.Flags),
		gateFacts: slices.Concat(c.common.Gates, own.Gates),
		rules:     slices.Concat(c.common.Rules, own.Rules),
		own:       own,
	}
	if e.history, err = changes.Releases(c.shared); err != nil {
		return nil, fmt.Errorf("reading the catalog's %s: %w", catalogfile.ReleasesPath(provider), err)
	}
	for i := range e.history {
		e.releases = append(e.releases, sync.OnceValue(func() *Release { return catalogRelease(provider, e, e.history[i]) }))
	}
	return e, nil
}

// entry returns a provider's entry. One that the catalog lacks has the common
// facts and no releases.
func (c *catalog) entry(provider string) *entry {
	if read, ok := c.entries[provider]; ok {
		// Load and the tests have read every entry, so this does not fail.
		if e, err := read(); err == nil {
			return e
		}
	}
	return &entry{flagFacts: c.common.Flags, gateFacts: c.common.Gates, rules: c.common.Rules}
}

// release returns the release of exactly this version, or nil.
func (e *entry) release(version string) *Release {
	i := slices.IndexFunc(e.history, func(r catalogfile.Release) bool { return r.Version == version })
	if i < 0 {
		return nil
	}
	return e.releases[i]()
}

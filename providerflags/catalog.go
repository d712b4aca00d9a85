package providerflags

import (
	"embed"
	"errors"
	"io/fs"
	"slices"
	"sync"
	"time"

	"github.com/capiflags/capiflags/internal/catalog"
)

//go:embed catalog
var embedded embed.FS

// loadedCatalog is a catalog that reads each provider once, when it is first asked for.
type loadedCatalog struct {
	*catalog.Catalog

	entries map[string]func() (*entry, error)
}

// entry is what the catalog holds on one provider.
type entry struct {
	// flagFacts and gateFacts are the common facts followed by the provider's own.
	flagFacts []catalog.FlagFact
	gateFacts []catalog.GateFact
	rules     []catalog.Rule
	own       catalog.Facts
	// history is oldest first, and releases runs parallel to it.
	history  []catalog.Release
	releases []func() *Release
	// manifests and workers read their files when first called. They are nil
	// for a provider that the catalog lacks.
	manifests func() (catalog.Manifests, error)
	workers   func() (catalog.Workers, error)
}

func openCatalog(files fs.FS) (*loadedCatalog, error) {
	opened, err := catalog.Open(files)
	if err != nil {
		return nil, err
	}
	c := &loadedCatalog{Catalog: opened, entries: make(map[string]func() (*entry, error), len(opened.Providers))}
	for _, provider := range c.Providers {
		c.entries[provider] = sync.OnceValues(func() (*entry, error) { return c.readEntry(provider) })
	}
	return c, nil
}

// check reads all of a provider's files, and keeps nothing.
func (c *loadedCatalog) check(provider string) error {
	_, entryErr := c.readEntry(provider)
	_, manifestsErr := c.Manifests(provider)
	_, workersErr := c.Workers(provider)
	return errors.Join(entryErr, manifestsErr, workersErr)
}

func (c *loadedCatalog) readEntry(provider string) (*entry, error) {
	own, err := c.Facts(provider)
	if err != nil {
		return nil, err
	}
	history, err := c.Releases(provider)
	if err != nil {
		return nil, err
	}
	e := &entry{
		flagFacts: slices.Concat(c.Common.Flags, own.Flags),
		gateFacts: slices.Concat(c.Common.Gates, own.Gates),
		rules:     slices.Concat(c.Common.Rules, own.Rules),
		own:       own,
		history:   history,
		manifests: sync.OnceValues(func() (catalog.Manifests, error) { return c.Manifests(provider) }),
		workers:   sync.OnceValues(func() (catalog.Workers, error) { return c.Workers(provider) }),
	}
	for i := range e.history {
		e.releases = append(e.releases, sync.OnceValue(func() *Release { return catalogRelease(provider, e, e.history[i]) }))
	}
	return e, nil
}

// entry returns a provider's entry. One that the catalog lacks has the common
// facts and no releases.
func (c *loadedCatalog) entry(provider string) *entry {
	if read, ok := c.entries[provider]; ok {
		// Load and the tests have read every entry, so this does not fail.
		if e, err := read(); err == nil {
			return e
		}
	}
	return &entry{flagFacts: c.Common.Flags, gateFacts: c.Common.Gates, rules: c.Common.Rules}
}

// release returns the release of exactly this version, or nil.
func (e *entry) release(version string) *Release {
	i := slices.IndexFunc(e.history, func(r catalog.Release) bool { return r.Version == version })
	if i < 0 {
		return nil
	}
	return e.releases[i]()
}

// CatalogDate returns the day of the newest release in the catalog. It is zero
// for a catalog that does not say.
func (r *Registry) CatalogDate() time.Time { return r.catalog.Revision.Date }

// timelineAt returns what a provider's timeline, such as its manifests, holds for a version.
func timelineAt[T any](read func() (catalog.Timeline[T], error), version string) (value T) {
	if read == nil {
		return value
	}
	// Load and the tests have read every file, so this does not fail.
	timeline, _ := read()
	return timeline.At(version)
}

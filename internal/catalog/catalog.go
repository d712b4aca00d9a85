// Package catalog defines the format of the catalog's files, and embeds them.
//
//	index.yaml               curated    how to recognise each provider
//	common.yaml              curated    facts that hold for every provider
//	facts/PROVIDER.yaml      curated    what a source tree does not say
//	shared.yaml              curated    flag definitions that many providers share
//	releases/PROVIDER.yaml   generated  each release, as changes from the one before
//	manifests/PROVIDER.yaml  generated  the manager's Deployment, wherever a release changes it
//	workers/PROVIDER.yaml    generated  the controllers of each worker flag, wherever a release changes them
//	needs/PROVIDER.yaml      generated  the contract, core's API and the variables, wherever a release changes them
//	operator.yaml            generated  the contracts and names that each release of the operator accepts
//	revision.yaml            generated  a number that grows when any of the above changes
package catalog

import (
	"bytes"
	"embed"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"slices"
	"time"

	"gopkg.in/yaml.v3"
)

// The files that are not per provider.
const (
	IndexPath    = "index.yaml"
	CommonPath   = "common.yaml"
	SharedPath   = "shared.yaml"
	OperatorPath = "operator.yaml"
	RevisionPath = "revision.yaml"
)

// FactsPath is the file that holds a provider's [Facts].
func FactsPath(provider string) string { return "facts/" + provider + ".yaml" }

// ReleasesPath is the file that holds a provider's [History].
func ReleasesPath(provider string) string { return "releases/" + provider + ".yaml" }

// ManifestsPath is the file that holds a provider's [Manifests].
func ManifestsPath(provider string) string { return "manifests/" + provider + ".yaml" }

// WorkersPath is the file that holds a provider's [Workers].
func WorkersPath(provider string) string { return "workers/" + provider + ".yaml" }

// NeedsPath is the file that holds the [Needs] of a provider's releases.
func NeedsPath(provider string) string { return "needs/" + provider + ".yaml" }

// Revision orders catalogs, so that a manager with an older catalog never undoes the work of a newer one.
type Revision struct {
	Revision int `yaml:"revision"`
	// Digest covers every other file. A change of the digest means that Revision must increase.
	Digest string `yaml:"digest"`
	// Date is the day on which the newest release in the catalog was committed.
	Date time.Time `yaml:"date"`
}

// Catalog is an open folder of catalog files. It holds the small files that
// concern every provider, and reads a provider's own files when asked.
type Catalog struct {
	Index    Index
	Common   Facts
	Shared   Shared
	Revision Revision
	// Providers are the keys of Index, sorted.
	Providers []string
	// ByLabel maps a value of the provider label to the providers that use it. A provider with exactly that name comes
	// first.
	ByLabel map[string][]string

	files fs.FS
}

// Open reads the files that concern every provider.
func Open(files fs.FS) (*Catalog, error) {
	c := &Catalog{files: files}
	var indexErr, commonErr, sharedErr, revisionErr error
	c.Index, indexErr = Read[Index](files, IndexPath)
	c.Common, commonErr = Read[Facts](files, CommonPath)
	c.Shared, sharedErr = Read[Shared](files, SharedPath)
	c.Revision, revisionErr = Read[Revision](files, RevisionPath)
	if err := errors.Join(indexErr, commonErr, sharedErr, revisionErr); err != nil {
		return nil, err
	}
	c.Providers, c.ByLabel = slices.Sorted(maps.Keys(c.Index)), make(map[string][]string, len(c.Index))
	for _, provider := range c.Providers {
		c.ByLabel[provider] = slices.Insert(c.ByLabel[provider], 0, provider)
		for _, label := range c.Index[provider].Labels {
			c.ByLabel[label] = append(c.ByLabel[label], provider)
		}
	}
	return c, nil
}

// Facts reads a provider's curated facts.
func (c *Catalog) Facts(provider string) (Facts, error) {
	return Read[Facts](c.files, FactsPath(provider))
}

// Releases reads a provider's releases, oldest first.
func (c *Catalog) Releases(provider string) ([]Release, error) {
	history, err := Read[History](c.files, ReleasesPath(provider))
	if err != nil {
		return nil, err
	}
	releases, err := history.Releases(c.Shared)
	if err != nil {
		return nil, fmt.Errorf("reading the catalog's %s: %w", ReleasesPath(provider), err)
	}
	return releases, nil
}

// Manifests reads a provider's manifests, which are optional.
func (c *Catalog) Manifests(provider string) (Manifests, error) {
	manifests, err := readOptional[Manifests](c.files, ManifestsPath(provider))
	for _, entry := range manifests {
		if m := entry.Value; m != nil && (m.Manager < 0 || m.Manager >= len(m.Containers)) {
			return nil, fmt.Errorf("reading the catalog's %s: %s has no container %d; run make catalog",
				ManifestsPath(provider), entry.Version, m.Manager)
		}
	}
	return manifests, err
}

// Workers reads which controllers a provider's worker flags drive, if that is known.
func (c *Catalog) Workers(provider string) (Workers, error) {
	return readOptional[Workers](c.files, WorkersPath(provider))
}

func readOptional[T File](files fs.FS, path string) (T, error) {
	content, err := Read[T](files, path)
	if errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return content, err
}

// File is any catalog file's content.
type File interface {
	Index | Facts | Shared | Revision | History | Manifests | Workers | Timeline[Needs] | Timeline[Operator]
}

// Read decodes one catalog file. An unknown field is an error.
func Read[T File](files fs.FS, path string) (T, error) {
	var content T
	data, err := fs.ReadFile(files, path)
	if err != nil {
		return content, fmt.Errorf("reading the catalog: %w", err)
	}
	decoder := yaml.NewDecoder(bytes.NewReader(data))
	decoder.KnownFields(true)
	if err := decoder.Decode(&content); err != nil && !errors.Is(err, io.EOF) {
		return content, fmt.Errorf("reading the catalog's %s: %w", path, err)
	}
	return content, nil
}

//go:embed data
var embedded embed.FS

// Embedded returns the catalog files that are compiled into the program.
func Embedded() fs.FS {
	files, _ := fs.Sub(embedded, "data") // Sub fails only for a malformed path.
	return files
}

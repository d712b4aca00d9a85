package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/capiflags/capiflags/hack/cataloggen/gittree"
	"github.com/capiflags/capiflags/internal/catalog"
	"github.com/capiflags/capiflags/internal/learn/source"
)

// generator writes each provider's generated files from its clone.
type generator struct {
	// catalog and clones are folders.
	catalog, clones string
	// remote, when set, is the URL under which the repositories are fetched first.
	remote string
	// onlyNew keeps what the catalog has of a tag, unless the tag has moved.
	onlyNew bool
	// summary is told what changed, in Markdown.
	summary io.Writer

	files      *catalog.Catalog
	clusterAPI *gittree.Repository
	// newest is the time of the newest commit that was read.
	newest time.Time
}

// provider is what the catalog says on how to read one provider.
type provider struct {
	name     string
	identity catalog.Identity
	source   catalog.Source
}

// generate reads the named providers or, given none, all that have a
// repository. A provider that fails keeps its files, and the others go on.
func (g *generator) generate(ctx context.Context, names ...string) (err error) {
	if g.files, err = catalog.Open(os.DirFS(g.catalog)); err != nil {
		return err
	}
	byRepository, err := g.providersByRepository(names)
	if err != nil {
		return err
	}
	if _, covered := g.files.Index[clusterAPIProvider]; covered {
		if g.clusterAPI, err = g.open(ctx, clusterAPIRepository); err != nil {
			return err
		}
		defer g.clusterAPI.Close()
	}
	var failures []error
	for _, repository := range slices.Sorted(maps.Keys(byRepository)) {
		failures = append(failures, g.generateRepository(ctx, repository, byRepository[repository]))
	}
	return errors.Join(append(failures, g.writeDate())...)
}

func (g *generator) providersByRepository(names []string) (map[string][]provider, error) {
	all := len(names) == 0
	if all {
		names = g.files.Providers
	}
	byRepository := map[string][]provider{}
	for _, name := range names {
		identity, ok := g.files.Index[name]
		if !ok {
			return nil, fmt.Errorf("%s has no provider %q; add it there, and write %s", catalog.IndexPath, name, catalog.FactsPath(name))
		}
		facts, err := g.files.Facts(name)
		if err != nil {
			return nil, err
		}
		if repository := facts.Source.Repository; repository != "" || !all {
			byRepository[repository] = append(byRepository[repository], provider{name, identity, facts.Source})
		}
	}
	return byRepository, nil
}

// generateRepository reads the providers of one repository, which share its parsed files.
func (g *generator) generateRepository(ctx context.Context, repository string, providers []provider) error {
	clone, err := g.open(ctx, repository)
	if err != nil {
		return fmt.Errorf("%s: %w", catalog.FactsPath(providers[0].name), err)
	}
	defer clone.Close()
	reader := &releaseReader{cache: &source.Cache{}, dependency: g.dependency}
	var failures []error
	for _, p := range providers {
		if err := g.generateProvider(ctx, p, clone, reader); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", catalog.FactsPath(p.name), err))
		}
	}
	return errors.Join(failures...)
}

func (g *generator) generateProvider(ctx context.Context, p provider, clone *gittree.Repository, reader *releaseReader) error {
	names, err := clone.Tags(ctx)
	if err != nil {
		return err
	}
	tags, err := releaseTags(names, p.source)
	if err != nil {
		return err
	}
	recorded := g.recorded(p.name)
	if err := checkNoneLost(p, recorded, tags); err != nil {
		return err
	}
	releases := make([]release, len(tags))
	for i, tag := range tags {
		commit, err := clone.Tag(tag.name)
		if err != nil {
			return err
		}
		old, known := recorded[tag.version]
		if known && g.onlyNew && strings.HasPrefix(commit.ID, old.Commit) {
			releases[i] = old
			continue
		}
		if releases[i], err = reader.read(ctx, p, tag.version, commit); err != nil {
			return fmt.Errorf("reading %s: %w", tag.name, err)
		}
		if commit.Time.After(g.newest) {
			g.newest = commit.Time
		}
	}
	if err := g.write(p.name, releases); err != nil {
		return err
	}
	_, err = io.WriteString(g.summary, summarise(p.name, recorded, releases))
	return err
}

// recorded returns the releases that the catalog has, by version. Files that
// are missing or broken give none, and are written anew.
func (g *generator) recorded(provider string) map[string]release {
	history, historyErr := g.files.Releases(provider)
	manifests, manifestsErr := g.files.Manifests(provider)
	workers, workersErr := g.files.Workers(provider)
	if errors.Join(historyErr, manifestsErr, workersErr) != nil {
		return nil
	}
	recorded := map[string]release{}
	for _, r := range history {
		recorded[r.Version] = release{Release: r, manifest: manifests.At(r.Version), workers: workers.At(r.Version)}
	}
	return recorded
}

// checkNoneLost stops a stale or shallow clone from taking releases out of the catalog.
func checkNoneLost(p provider, recorded map[string]release, tags []tag) error {
	for _, version := range slices.Sorted(maps.Keys(recorded)) {
		if isWanted(version, p.source) && !slices.ContainsFunc(tags, func(t tag) bool { return t.version == version }) {
			return fmt.Errorf("the clone lacks the tag of %s, which the catalog has; run git fetch --tags, or delete %s to drop it",
				version, catalog.ReleasesPath(p.name))
		}
	}
	return nil
}

func (g *generator) write(provider string, releases []release) error {
	var history []catalog.Release
	var manifests catalog.Manifests
	var workers catalog.Workers
	for _, r := range releases {
		history = append(history, r.Release)
		manifests, workers = manifests.With(r.Version, r.manifest), workers.With(r.Version, r.workers)
	}
	return errors.Join(
		g.writeList(catalog.ManifestsPath(provider), len(manifests), manifests.Encode),
		g.writeList(catalog.WorkersPath(provider), len(workers), workers.Encode),
		g.writeList(catalog.ReleasesPath(provider), len(history), catalog.NewHistory(history, g.files.Shared).Encode),
	)
}

// writeList writes a generated file, or removes it if it would have no entries.
func (g *generator) writeList(name string, entries int, encode func() ([]byte, error)) error {
	name = filepath.Join(g.catalog, name)
	if entries == 0 {
		return os.RemoveAll(name)
	}
	text, err := encode()
	if err != nil {
		return err
	}
	return writeFile(name, text)
}

// writeDate dates the catalog by its newest release, so that the same tags always give the same files.
func (g *generator) writeDate() error {
	revision := g.files.Revision
	if !g.newest.After(revision.Date) {
		return nil
	}
	revision.Date = g.newest
	return writeFile(filepath.Join(g.catalog, catalog.RevisionPath), revision.Encode())
}

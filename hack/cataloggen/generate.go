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
	// remote, if set, is the base URL from which the repositories are fetched first.
	remote string
	// onlyNew skips the tags that the catalog already has, unless a tag has moved to another commit.
	onlyNew bool
	// summary receives a Markdown description of the changes.
	summary io.Writer

	files      *catalog.Catalog
	clusterAPI *gittree.Repository
	// newest is the time of the newest commit that was read.
	newest time.Time
}

// generate reads the named providers, or all providers if names is empty. If a provider fails, its files stay
// unchanged and the other providers are still read.
func (g *generator) generate(ctx context.Context, names ...string) (err error) {
	if g.files, err = catalog.Open(os.DirFS(g.catalog)); err != nil {
		return err
	}
	if _, covered := g.files.Index[clusterAPIProvider]; covered {
		if g.clusterAPI, err = g.open(ctx, clusterAPIRepository); err != nil {
			return err
		}
		defer g.clusterAPI.Close()
	}
	if len(names) == 0 {
		names = append(slices.Clone(g.files.Providers), operatorName)
	}
	var failures []error
	for _, name := range names {
		if name == operatorName {
			if err := g.generateOperator(ctx); err != nil {
				failures = append(failures, fmt.Errorf("%s: %w", catalog.OperatorPath, err))
			}
		} else if err := g.generateProvider(ctx, name); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", catalog.FactsPath(name), err))
		}
	}
	return errors.Join(append(failures, g.writeDate())...)
}

// generateProvider does nothing for a provider that has releases but no repository, because its releases are curated.
func (g *generator) generateProvider(ctx context.Context, provider string) error {
	identity, ok := g.files.Index[provider]
	if !ok {
		return fmt.Errorf("%s has no provider %q; add it there", catalog.IndexPath, provider)
	}
	facts, err := g.files.Facts(provider)
	from, recorded := facts.Source, g.recorded(provider)
	if err != nil || from.Repository == "" && len(recorded) > 0 {
		return err
	}
	clone, err := g.open(ctx, from.Repository)
	if err != nil {
		return err
	}
	defer clone.Close()
	tags, err := releaseTags(clone.Tags, from)
	if err != nil {
		return err
	}
	if err := checkNoneLost(provider, from, recorded, tags); err != nil {
		return err
	}
	options := source.Options{Main: from.Main, Tags: from.Tags, Cache: source.NewCache(), Dependency: g.dependency}
	releases, imports := make([]release, len(tags)), importCache{}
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
		if releases[i], err = readRelease(ctx, from, identity, tag.version, commit, options, imports); err != nil {
			return fmt.Errorf("reading %s: %w", tag.name, err)
		}
		if commit.Time.After(g.newest) {
			g.newest = commit.Time
		}
	}
	if err := g.write(provider, releases); err != nil {
		return err
	}
	_, err = io.WriteString(g.summary, summarize(provider, recorded, releases))
	return err
}

// recorded returns the catalog's releases by version. It returns nil if a generated file is missing or invalid, so
// that the files are regenerated.
func (g *generator) recorded(provider string) map[string]release {
	history, historyErr := g.files.Releases(provider)
	manifests, manifestsErr := g.files.Manifests(provider)
	workers, workersErr := g.files.Workers(provider)
	needs, needsErr := g.files.Needs(provider)
	if errors.Join(historyErr, manifestsErr, workersErr, needsErr) != nil {
		return nil
	}
	recorded := map[string]release{}
	for _, r := range history {
		recorded[r.Version] = release{
			Release: r, manifest: manifests.At(r.Version), workers: workers.At(r.Version), needs: needs.At(r.Version),
		}
	}
	return recorded
}

// checkNoneLost prevents a stale or shallow clone from removing releases from the catalog.
func checkNoneLost(provider string, from catalog.Source, recorded map[string]release, tags []tag) error {
	for _, version := range slices.Sorted(maps.Keys(recorded)) {
		if isWanted(version, from) && !slices.ContainsFunc(tags, func(t tag) bool { return t.version == version }) {
			return fmt.Errorf("the clone lacks the tag of %s, which the catalog has; "+
				"run git fetch --tags, or delete %s to drop it", version, catalog.ReleasesPath(provider))
		}
	}
	return nil
}

func (g *generator) write(provider string, releases []release) error {
	var history []catalog.Release
	var manifests catalog.Manifests
	var workers catalog.Workers
	var needs catalog.Timeline[catalog.Needs]
	for _, r := range releases {
		history = append(history, r.Release)
		needs = needs.With(r.Version, r.needs)
		manifests, workers = manifests.With(r.Version, r.manifest), workers.With(r.Version, r.workers)
	}
	return errors.Join(
		g.writeList(catalog.ManifestsPath(provider), len(manifests), manifests.Encode),
		g.writeList(catalog.WorkersPath(provider), len(workers), workers.Encode),
		g.writeList(catalog.NeedsPath(provider), len(needs), needs.Encode),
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

// writeDate sets the catalog's date to that of its newest release, so that the output depends only on the tags.
func (g *generator) writeDate() error {
	revision := g.files.Revision
	if !g.newest.After(revision.Date) {
		return nil
	}
	revision.Date = g.newest
	return writeFile(filepath.Join(g.catalog, catalog.RevisionPath), revision.Encode())
}

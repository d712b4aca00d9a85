// Package cataloggen writes the generated parts of the catalog: each provider's
// releases, the revision and the support table.
package cataloggen

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/capiflags/capiflags/hack/cataloggen/gittree"
	"github.com/capiflags/capiflags/internal/catalog"
	"github.com/capiflags/capiflags/internal/learn/source"
)

// Generator writes releases/PROVIDER.yaml from clones of the providers.
type Generator struct {
	// Catalog and Clones are folders.
	Catalog, Clones string
	// Report is given a line for each provider, and one for each thing left unresolved.
	Report io.Writer
}

// Generate reads the named providers or, given none, all that have a
// repository. A provider that fails keeps its file, and the others go on.
func (g Generator) Generate(ctx context.Context, providers ...string) error {
	files := os.DirFS(g.Catalog)
	shared, err := catalog.Read[catalog.Shared](files, catalog.SharedPath)
	if err != nil {
		return err
	}
	sources, err := readSources(files, providers)
	if err != nil {
		return err
	}
	// Providers of one repository are read in a row, and share parsed files.
	order := slices.Sorted(maps.Keys(sources))
	slices.SortStableFunc(order, func(a, b string) int { return strings.Compare(sources[a].Repository, sources[b].Repository) })
	var failures []error
	var cache *source.Cache
	for i, provider := range order {
		if i == 0 || sources[provider].Repository != sources[order[i-1]].Repository {
			cache = &source.Cache{}
		}
		if err := g.generate(ctx, provider, sources[provider], shared, cache); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", catalog.FactsPath(provider), err))
		}
	}
	return errors.Join(failures...)
}

func readSources(files fs.FS, providers []string) (map[string]catalog.Source, error) {
	index, err := catalog.Read[catalog.Index](files, catalog.IndexPath)
	if err != nil {
		return nil, err
	}
	all := len(providers) == 0
	if all {
		providers = slices.Sorted(maps.Keys(index))
	}
	sources := map[string]catalog.Source{}
	for _, provider := range providers {
		if _, ok := index[provider]; !ok {
			return nil, fmt.Errorf("%s has no provider %q; add it there, and write %s", catalog.IndexPath, provider, catalog.FactsPath(provider))
		}
		facts, err := catalog.Read[catalog.Facts](files, catalog.FactsPath(provider))
		if err != nil {
			return nil, err
		}
		if !all || facts.Source.Repository != "" {
			sources[provider] = facts.Source
		}
	}
	return sources, nil
}

func (g Generator) generate(ctx context.Context, provider string, from catalog.Source, shared catalog.Shared, cache *source.Cache) error {
	readings, err := readReleases(ctx, g.Clones, from, cache)
	if err != nil {
		return err
	}
	releases := make([]catalog.Release, len(readings))
	for i, r := range readings {
		releases[i] = r.Release
	}
	if err := g.keepsReleases(provider, from, releases); err != nil {
		return err
	}
	text, err := catalog.NewHistory(releases, shared).Encode()
	if err != nil {
		return err
	}
	if err := writeFile(filepath.Join(g.Catalog, catalog.ReleasesPath(provider)), text); err != nil {
		return err
	}
	_, err = io.WriteString(g.Report, summary(provider, readings))
	return err
}

// keepsReleases stops a stale or shallow clone from taking releases out of the catalog.
func (g Generator) keepsReleases(provider string, from catalog.Source, releases []catalog.Release) error {
	old, err := catalog.Read[catalog.History](os.DirFS(g.Catalog), catalog.ReleasesPath(provider))
	if err != nil {
		return nil //nolint:nilerr // A file that is missing or broken has nothing to lose.
	}
	var names []string
	for _, change := range old {
		if !slices.ContainsFunc(releases, func(r catalog.Release) bool { return r.Version == change.Version }) {
			names = append(names, change.Version)
		}
	}
	from.Also, from.Help = nil, nil
	if lost, _ := releaseTags(names, from); len(lost) > 0 {
		return fmt.Errorf("the clone lacks the tag of %s, which the catalog has; run git fetch --tags, or delete %s to drop it",
			lost[0].version, catalog.ReleasesPath(provider))
	}
	return nil
}

func summary(provider string, readings []reading) string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s: %s to %s, %d in all\n", provider, readings[0].Version, readings[len(readings)-1].Version, len(readings))
	for _, r := range readings {
		for _, gap := range r.unresolved {
			fmt.Fprintf(&text, "  %s is partial: %s\n", r.Version, gap)
		}
	}
	return text.String()
}

// reading is a release, and the reasons why it is partial.
type reading struct {
	catalog.Release
	unresolved []string
}

func readReleases(ctx context.Context, clones string, from catalog.Source, cache *source.Cache) ([]reading, error) {
	dir, err := findClone(clones, from.Repository)
	if err != nil {
		return nil, err
	}
	repository, err := gittree.Open(ctx, dir)
	if err != nil {
		return nil, err
	}
	defer repository.Close()
	names, err := repository.Tags(ctx)
	if err != nil {
		return nil, err
	}
	tags, err := releaseTags(names, from)
	if err != nil {
		return nil, err
	}
	readings := make([]reading, len(tags))
	for i, tag := range tags {
		if readings[i], err = readRelease(repository, tag, from, cache); err != nil {
			return nil, fmt.Errorf("reading %s: %w", tag.name, err)
		}
	}
	return readings, nil
}

func readRelease(repository *gittree.Repository, tag tag, from catalog.Source, cache *source.Cache) (reading, error) {
	tree, commit, err := repository.At(tag.name)
	if err != nil {
		return reading{}, err
	}
	var r reading
	if from.Stated != nil {
		r.Parser, r.Flags = from.Stated.Parser, from.Stated.Flags
		if !slices.Contains(from.Stated.Confirmed, tag.version) {
			r.unresolved = []string{"its flags are stated, not read"}
		}
	} else {
		result, err := source.Read(tree, source.Options{Main: from.Main, Tags: from.Tags, Cache: cache})
		if err != nil {
			return reading{}, err
		}
		r = fromResult(result)
	}
	const commitLength = 12
	r.Version, r.Commit, r.Evidence = tag.version, commit[:commitLength], catalog.EvidenceSource
	if len(r.unresolved) > 0 {
		r.Evidence = catalog.EvidencePartial
	} else if slices.Contains(from.Help, tag.version) {
		r.Evidence = catalog.EvidenceHelp
	}
	return r, nil
}

func fromResult(result source.Result) reading {
	release := catalog.Release{
		Parser: result.Parser, Underscores: result.Underscores,
		Flags: map[string]catalog.Flag{}, Gates: map[string]catalog.Gate{},
	}
	for _, flag := range result.Flags {
		release.Flags[flag.Name] = catalog.Flag{Type: flag.Type, Default: flag.Default, Shorthand: flag.Shorthand, Deprecated: flag.Deprecated}
	}
	for _, gate := range result.Gates {
		release.Gates[gate.Name] = catalog.Gate{Default: gate.Default, Stage: gate.Stage, Locked: gate.Locked}
	}
	return reading{release, result.Unresolved}
}

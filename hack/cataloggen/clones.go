package main

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/mod/module"
	"golang.org/x/mod/semver"

	"github.com/capiflags/capiflags/hack/cataloggen/gittree"
	"github.com/capiflags/capiflags/internal/catalog"
)

// Cluster API's source is needed too, because providers import the packages that read its gates.
const (
	clusterAPIProvider   = "cluster-api"
	clusterAPIModule     = "sigs.k8s.io/cluster-api"
	clusterAPIRepository = "kubernetes-sigs/cluster-api"
)

// open opens the clone of an OWNER/NAME repository. If a remote is set, it first fetches the tags.
func (g *generator) open(ctx context.Context, repository string) (*gittree.Repository, error) {
	owner, name, ok := strings.Cut(repository, "/")
	if !ok || !filepath.IsLocal(repository) {
		return nil, fmt.Errorf("source.repository is %q; write it as OWNER/NAME", repository)
	}
	layouts := []string{repository, owner + "+" + name, owner + "+" + name + "/repo", name}
	exists := func(layout string) bool { return gittree.IsRepository(filepath.Join(g.clones, layout)) }
	// A new clone uses the first layout.
	dir := filepath.Join(g.clones, layouts[max(slices.IndexFunc(layouts, exists), 0)])
	if g.remote != "" {
		if err := gittree.Fetch(ctx, strings.TrimSuffix(g.remote, "/")+"/"+repository, dir); err != nil {
			return nil, err
		}
	}
	if !gittree.IsRepository(dir) {
		return nil, fmt.Errorf("%s holds no clone of %s; run make catalog-refresh", g.clones, repository)
	}
	return gittree.Open(ctx, dir)
}

// dependency returns the source of one of Cluster API's modules, or nil.
func (g *generator) dependency(name, version string) fs.FS {
	folder, ok := strings.CutPrefix(name+"/", clusterAPIModule+"/")
	if !ok || g.clusterAPI == nil {
		return nil
	}
	revision, err := module.PseudoVersionRev(version)
	if err != nil {
		revision = "refs/tags/" + version // Nested modules are released together with the root module.
	}
	commit, err := g.clusterAPI.Commit(revision)
	if err != nil {
		return nil
	}
	files, err := fs.Sub(commit.Files, path.Clean(folder))
	if err != nil {
		return nil
	}
	return files
}

// tag is a git tag, and the version that it stands for.
type tag struct{ name, version string }

// releaseTags selects the tags to read, oldest first. A tag may omit the leading v; if both spellings exist, the
// tag with the v is used.
func releaseTags(names []string, source catalog.Source) ([]tag, error) {
	var tags []tag
	for _, name := range names {
		version := "v" + strings.TrimPrefix(name, "v")
		if isWanted(version, source) && (name == version || !slices.Contains(names, version)) {
			tags = append(tags, tag{name, version})
		}
	}
	for _, version := range slices.Concat(source.Also, source.Help) {
		if !slices.ContainsFunc(tags, func(t tag) bool { return t.version == version }) {
			return nil, fmt.Errorf("source.also or source.help names %s, "+
				"which is not among the tags to read; run git fetch --tags", version)
		}
	}
	if len(tags) == 0 {
		return nil, fmt.Errorf("no tag of %s is in source.versions; run git fetch --tags", source.Repository)
	}
	slices.SortFunc(tags, func(a, b tag) int { return semver.Compare(a.version, b.version) })
	return tags, nil
}

func isWanted(version string, source catalog.Source) bool {
	stable := semver.Canonical(version) == version && semver.Prerelease(version) == ""
	return stable && source.Versions.Contains(version) || slices.Contains(source.Also, version)
}

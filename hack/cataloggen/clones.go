package main

import (
	"context"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"strings"

	"golang.org/x/mod/module"

	"github.com/capiflags/capiflags/hack/cataloggen/gittree"
)

// Providers import Cluster API's packages, and with them the code that reads its gates.
const (
	clusterAPIProvider   = "cluster-api"
	clusterAPIModule     = "sigs.k8s.io/cluster-api"
	clusterAPIRepository = "kubernetes-sigs/cluster-api"
)

// cloneOf returns where a folder of clones has a repository, OWNER/NAME, or would put it.
func cloneOf(clones, repository string) (string, error) {
	owner, name, ok := strings.Cut(repository, "/")
	if !ok || !filepath.IsLocal(repository) {
		return "", fmt.Errorf("source.repository is %q; write it as OWNER/NAME", repository)
	}
	for _, layout := range []string{repository, owner + "+" + name, owner + "+" + name + "/repo", name} {
		if dir := filepath.Join(clones, layout); gittree.IsRepository(dir) {
			return dir, nil
		}
	}
	return filepath.Join(clones, repository), nil
}

// open opens a repository's clone, having fetched its tags if there is a remote.
func (g *generator) open(ctx context.Context, repository string) (*gittree.Repository, error) {
	dir, err := cloneOf(g.clones, repository)
	if err != nil {
		return nil, err
	}
	if g.remote != "" {
		if err := gittree.Fetch(ctx, strings.TrimSuffix(g.remote, "/")+"/"+repository, dir); err != nil {
			return nil, err
		}
	}
	if !gittree.IsRepository(dir) {
		return nil, fmt.Errorf("%s holds no clone of %s; run make catalog-refresh, which clones it", g.clones, repository)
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
		revision = "refs/tags/" + version // The modules in its folders are released with it.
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

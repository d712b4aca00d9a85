package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/capiflags/capiflags/hack/cataloggen/components"
	"github.com/capiflags/capiflags/internal/catalog"
)

// The corpus holds the output of full kustomize builds.
func TestManifestsAgreeWithFullBuilds(t *testing.T) {
	corpus, files := folderFrom(t, "CAPIFLAGS_CORPUS"), must(catalog.Open(os.DirFS(builtinCatalog)))
	for _, folder := range []string{"components", "deployments"} {
		for _, entry := range must(os.ReadDir(filepath.Join(corpus, folder))) {
			provider, version, _ := strings.Cut(strings.TrimSuffix(entry.Name(), ".yaml"), "@")
			deployments := must(components.Deployments(must(os.ReadFile(filepath.Join(corpus, folder, entry.Name())))))
			want := must(managerIn(deployments, files.Index[provider]))
			got := must(files.Manifests(provider)).At(version)
			if diff := cmp.Diff(want, got); diff != "" {
				t.Errorf("%s/%s:\n%s", folder, entry.Name(), diff)
			}
		}
	}
}

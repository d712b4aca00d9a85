package input

import (
	"fmt"
	"io"
	"os"
	"path/filepath"

	"github.com/capiflags/capiflags/internal/input/helm"
	"github.com/capiflags/capiflags/internal/input/tree"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// ReadFiles reads files, folders and "-" in order to edit them. It builds
// nothing, and fails on a file that cannot be read, which the output would lack.
func ReadFiles(paths []string, options Options) ([]*yamledit.File, error) {
	t, resolved, err := tree.Open(options.Dir, paths)
	if err != nil {
		return nil, err
	}
	var names []string
	for i, path := range paths {
		if path == yamledit.StandardInput || !tree.IsDir(resolved[i]) {
			names = append(names, path)
			continue
		}
		within, err := manifestsIn(t, resolved[i])
		if err != nil {
			return nil, err
		}
		names = append(names, within...)
	}
	return readFiles(t, &yamledit.Reader{ShareScalars: true, Wanted: Wanted, Filter: options.Filter}, names, options.Stdin)
}

// manifestsIn returns the names of a folder's manifests, but for a chart's templates.
func manifestsIn(t *tree.Tree, folder string) (names []string, failure error) {
	t.Walk([]string{folder}, tree.Visitor{
		Visit: func(dir string, entry tree.Entry) bool {
			if !entry.IsDir && tree.IsManifest(entry.Name) {
				names = append(names, t.Name(entry.Path))
			}
			return entry.Name != "templates" || t.Has(dir, helm.MetadataFile) == ""
		},
		Fail: func(name string, err error) {
			// A link to a manifest is read wherever it leads, and reading says why it cannot be.
			if tree.IsManifest(name) {
				names = append(names, name)
			} else if os.IsPermission(err) {
				failure = fmt.Errorf("%s: %w; name a readable folder", name, err)
			}
		},
	})
	if failure == nil && len(names) == 0 {
		failure = fmt.Errorf("%s: the folder has no .yaml, .yml or .json files; name one that has", t.Name(folder))
	}
	return names, failure
}

// readFiles parses files within one set of limits. One that is named twice is read once.
func readFiles(t *tree.Tree, reader *yamledit.Reader, names []string, stdin io.Reader) ([]*yamledit.File, error) {
	var files []*yamledit.File
	seen := map[string]bool{}
	for _, name := range names {
		path := name
		if name != yamledit.StandardInput {
			path = t.Path(name)
		}
		identity, err := filepath.EvalSymlinks(path)
		if err != nil {
			identity = path
		}
		if seen[identity] {
			continue
		}
		seen[identity] = true
		f, err := reader.Read(name, path, stdin)
		if err != nil {
			return nil, err
		}
		files = append(files, f)
	}
	return files, nil
}

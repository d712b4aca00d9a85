package main

import (
	"go/parser"
	"go/token"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/semver"
	"gopkg.in/yaml.v3"
	kubeversion "k8s.io/apimachinery/pkg/version"

	"github.com/capiflags/capiflags/internal/catalog"
)

// metadataFolders are the places where providers keep their metadata.yaml, besides the main package's folder.
var metadataFolders = []string{".", "config", "config/metadata", "config/clusterctl", "config/capkk/release"}

// readNeeds reads a release's contract, and the version of core's API that its manager needs.
func readNeeds(files fs.FS, main, version string, imports importCache) (needs catalog.Needs) {
	for _, folder := range append(slices.Clone(metadataFolders), main) {
		contract, exists := contractIn(files, folder, version)
		if needs.NoSeries = needs.NoSeries || exists; contract != "" {
			needs.Contract, needs.NoSeries = contract, false
			break
		}
	}
	needs.API = slices.MaxFunc(append(imports.coreAPIs(files, main), needs.Contract), compareAPIs)
	return needs
}

// compareAPIs orders versions such as v1beta1. Text that is no version, such as "", comes first.
func compareAPIs(a, b string) int { return kubeversion.CompareKubeAwareVersionStrings(a, b) }

// contractIn returns the contract that a folder's metadata.yaml gives a version, and whether there is such a file.
func contractIn(files fs.FS, folder, version string) (contract string, exists bool) {
	var metadata struct {
		Series []struct{ Major, Minor, Contract string } `yaml:"releaseSeries"`
	}
	text, err := fs.ReadFile(files, path.Join(folder, "metadata.yaml"))
	if err != nil || yaml.Unmarshal(text, &metadata) != nil {
		return "", false
	}
	for _, series := range metadata.Series {
		if "v"+series.Major+"."+series.Minor == semver.MajorMinor(version) {
			return series.Contract, true
		}
	}
	return "", len(metadata.Series) > 0
}

// importCache holds the imports of Go files by their object ID, since most files are the same in many releases.
type importCache map[string][]string

var coreAPI = regexp.MustCompile(`^` + regexp.QuoteMeta(clusterAPIModule) + `/api/(?:core/)?(v\d\w*)$`)

// coreAPIs returns the versions of core's API that a main package imports, itself or through its module's packages.
func (c importCache) coreAPIs(files fs.FS, main string) (apis []string) {
	root, module := moduleOf(files, main)
	for folders, i := []string{path.Clean(main)}, 0; module != "" && i < len(folders); i++ {
		for _, imported := range c.importsOf(files, folders[i]) {
			if match := coreAPI.FindStringSubmatch(imported); match != nil {
				apis = append(apis, match[1])
			} else if rest, ok := strings.CutPrefix(imported+"/", module+"/"); ok {
				if folder := path.Join(root, rest); !slices.Contains(folders, folder) {
					folders = append(folders, folder)
				}
			}
		}
	}
	return apis
}

// moduleOf returns the folder and the path of the Go module that holds a folder. The path is empty if there is none.
func moduleOf(files fs.FS, folder string) (root, module string) {
	for root = path.Clean(folder); ; root = path.Dir(root) {
		if text, err := fs.ReadFile(files, path.Join(root, "go.mod")); err == nil || root == "." {
			return root, modfile.ModulePath(text)
		}
	}
}

// importsOf returns the imports of a package, without those of its tests.
func (c importCache) importsOf(files fs.FS, folder string) (imports []string) {
	entries, _ := fs.ReadDir(files, folder) // A package in another repository may share the module's prefix.
	for _, entry := range entries {
		info, err := entry.Info()
		if err != nil || path.Ext(entry.Name()) != ".go" || strings.HasSuffix(entry.Name(), "_test.go") {
			continue
		}
		id, hasID := info.Sys().(string)
		if _, known := c[id]; !known || !hasID {
			c[id] = readImports(files, path.Join(folder, entry.Name()))
		}
		imports = append(imports, c[id]...)
	}
	return imports
}

func readImports(files fs.FS, name string) (imports []string) {
	text, _ := fs.ReadFile(files, name) // A file that cannot be read has no imports.
	file, _ := parser.ParseFile(token.NewFileSet(), name, text, parser.ImportsOnly)
	if file != nil {
		for _, spec := range file.Imports {
			imports = append(imports, strings.Trim(spec.Path.Value, `"`))
		}
	}
	return imports
}

package source

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"golang.org/x/mod/modfile"
	"golang.org/x/mod/semver"
)

// dependency is a module of the build, which may be the main module.
type dependency struct {
	path    string
	version string
	// dir is the module's folder in the source tree, or empty if the module is external.
	dir string
	// fork is the other module, or the folder outside the tree, that a replace directive substitutes.
	fork string
	// indirect is true if only other modules import this module.
	indirect bool
	position string
}

// buildList holds the modules of a build by path.
type buildList map[string]dependency

// readBuildList reads the go.mod that governs dir.
func readBuildList(tree fs.FS, dir string) (buildList, error) {
	root := dir
	text, err := fs.ReadFile(tree, path.Join(root, "go.mod"))
	for errors.Is(err, fs.ErrNotExist) && root != "." {
		root = path.Dir(root)
		text, err = fs.ReadFile(tree, path.Join(root, "go.mod"))
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("there is no go.mod at or above %q; give the root of the repository", dir)
	} else if err != nil {
		return nil, fmt.Errorf("reading the source tree: %w", err)
	}
	name := path.Join(root, "go.mod")
	file, err := modfile.Parse(name, text, func(_, version string) (string, error) { return version, nil })
	if err != nil {
		return nil, fmt.Errorf("the source has an invalid go.mod: %w", err)
	}
	if file.Module == nil {
		return nil, fmt.Errorf("%s has no module line", name)
	}
	position := func(line *modfile.Line) string { return fmt.Sprintf("%s:%d", name, line.Start.Line) }

	modules := buildList{}
	if file.Go == nil || semver.Compare("v"+file.Go.Version, "v1.17") < 0 {
		// Before Go 1.17, go.mod left out most indirect dependencies.
		modules.addSums(tree, path.Join(root, "go.sum"))
	}
	for _, require := range file.Require {
		modules[require.Mod.Path] = dependency{
			path: require.Mod.Path, version: require.Mod.Version,
			indirect: require.Indirect, position: position(require.Syntax),
		}
	}
	for _, replace := range file.Replace {
		module, required := modules[replace.Old.Path]
		if required && (replace.Old.Version == "" || replace.Old.Version == module.version) {
			module.position = position(replace.Syntax)
			modules[module.path] = module.replaced(replace, root)
		}
	}
	main := file.Module.Mod.Path
	modules[main] = dependency{path: main, dir: root, position: position(file.Module.Syntax)}
	return modules, nil
}

func (d dependency) replaced(replace *modfile.Replace, root string) dependency {
	target := replace.New
	switch dir := path.Join(root, target.Path); {
	case target.Path == d.path:
		d.version = target.Version
	case target.Version != "":
		d.version, d.fork = target.Version, target.Path
	case fs.ValidPath(dir) && !path.IsAbs(target.Path):
		d.dir = dir
	default:
		d.fork = target.Path
	}
	return d
}

// addSums adds the highest version of each module whose code go.sum covers.
func (b buildList) addSums(tree fs.FS, name string) {
	text, _ := fs.ReadFile(tree, name) // Without go.sum, a library's version is reported as unknown.
	for number, line := range strings.Split(string(text), "\n") {
		fields := strings.Fields(line)
		if len(fields) == 3 && !strings.HasSuffix(fields[1], "/go.mod") &&
			semver.Compare(fields[1], b[fields[0]].version) > 0 {
			position := fmt.Sprintf("%s:%d", name, number+1)
			b[fields[0]] = dependency{path: fields[0], version: fields[1], indirect: true, position: position}
		}
	}
}

// folder returns a package's folder in the source tree, or false if the package is external.
func (b buildList) folder(importPath string) (string, bool) {
	for prefix := importPath; prefix != "." && prefix != "/"; prefix = path.Dir(prefix) {
		if module, ok := b[prefix]; ok {
			return path.Join(module.dir, strings.TrimPrefix(importPath, prefix)), module.dir != ""
		}
	}
	return "", false
}

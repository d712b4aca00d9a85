// Package source learns a program's flags and feature gates from its Go source,
// without building it or downloading its modules.
//
// It is an abstract interpreter. It runs package variables, init functions and main on values that are either known
// or unknown (value.go, expr.go, stmt.go, call.go), and records what the flag set holds when the command line is
// parsed (flagset.go, gates.go, result.go). If a condition is unknown, it runs both branches, and a variable that
// differs between them becomes unknown.
//
// Code outside the source tree is called external and is not run: libraries.yaml and external.go model the
// well-known libraries. Anything else that could change the flags is called a gap and is reported in
// [Result.Unresolved]. The catalog marks a release with gaps as partial.
//
// The interpreter continues after the parse, to see which controllers each flag's value reaches (controllers.go). A
// separate pass finds the gates that no code reads (unread.go).
package source

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"github.com/capiflags/capiflags/api/v1alpha1"
)

// Options says which program of a tree to read.
type Options struct {
	// Main lists the folders to try, in order, for the main package. If it is empty, the tree must contain exactly
	// one manager.
	Main []string
	// Tags are build tags beyond those of linux/amd64.
	Tags []string
	// Cache, when set, keeps parsed files from one Read to the next.
	Cache *Cache
	// Dependency returns the source of a module that the program requires, or nil if the source is unavailable.
	// [Result.UnreadGates] is computed only if Dependency is set.
	Dependency func(module, version string) fs.FS
}

// Result is a program's command line.
type Result struct {
	// Main is the folder that was read.
	Main        string
	Parser      v1alpha1.Parser
	Underscores bool
	// ControllerRuntime is the version of controller-runtime in go.mod, or empty if the program does not use it.
	ControllerRuntime string
	// Flags and Gates are sorted by name. Roles are left unset.
	Flags []v1alpha1.Flag
	Gates []v1alpha1.FeatureGate
	// UnreadGates names the gates that the program accepts but never reads.
	UnreadGates []string
	// Controllers maps a flag to the controllers whose worker count it sets. Controllers are named as in their
	// metrics, and those that cannot be traced are omitted.
	Controllers map[string][]string
	// Unresolved lists, as "file:line: reason", why Flags and Gates may differ from what the program accepts.
	Unresolved []string
}

var (
	// ErrNoProgram is returned if the tree does not contain the requested main package.
	ErrNoProgram = errors.New("no Go program")
	// ErrSeveralPrograms is returned if [Options.Main] is needed to choose between programs.
	ErrSeveralPrograms = errors.New("the source tree holds several programs")
)

// Read returns the flags and gates of a program. The root of tree must be the root of its repository.
func Read(tree fs.FS, opts Options) (Result, error) {
	files := &sourceTree{fs: tree, tags: opts.Tags, cache: cmp.Or(opts.Cache, NewCache())}
	dir, err := findMain(files, opts.Main)
	if err != nil {
		return Result{}, err
	}
	program, err := loadProgram(files, dir)
	if err != nil {
		return Result{}, err
	}
	in := newInterpreter(program)
	in.run()
	result := in.result()
	result.ControllerRuntime = program.modules["sigs.k8s.io/controller-runtime"].version
	if opts.Dependency != nil && len(result.Gates) > 0 {
		result.UnreadGates, err = unreadGates(program, result, opts.Dependency)
	}
	return result, err
}

func findMain(tree *sourceTree, candidates []string) (string, error) {
	if len(candidates) == 0 {
		return discoverMain(tree)
	}
	for _, candidate := range candidates {
		dir := path.Clean(candidate)
		if !fs.ValidPath(dir) {
			return "", fmt.Errorf("%q is outside the source tree; give a folder relative to its root", candidate)
		}
		files, err := tree.goFiles(dir)
		if err != nil {
			return "", err
		}
		if slices.ContainsFunc(files, declaresMain) {
			return dir, nil
		}
	}
	tried := strings.Join(candidates, " or ")
	return "", fmt.Errorf("%w in %s: name the folder that holds the manager's func main", ErrNoProgram, tried)
}

// discoverMain finds the manager among a tree's programs. A filter that would remove every candidate is skipped.
func discoverMain(tree *sourceTree) (string, error) {
	candidates, err := mainFolders(tree)
	if err != nil {
		return "", err
	}
	if len(candidates) == 0 {
		return "", fmt.Errorf("%w: the source tree has no func main; for another language, learn from --help",
			ErrNoProgram)
	}
	startsManager := func(dir string) bool {
		program, err := loadProgram(tree, dir)
		return err == nil && program.mentions(createsManager).IsValid()
	}
	for _, keep := range []func(string) bool{mayBeReleased, startsManager} {
		kept := slices.DeleteFunc(slices.Clone(candidates), func(dir string) bool { return !keep(dir) })
		if len(kept) > 0 {
			candidates = kept
		}
	}
	if len(candidates) > 1 {
		return "", fmt.Errorf("%w: %s; name the manager's folder", ErrSeveralPrograms, strings.Join(candidates, ", "))
	}
	return candidates[0], nil
}

func createsManager(s symbol) bool {
	return s == symbol{controllerRuntime, "NewManager"} || s == symbol{controllerRuntime + "/pkg/manager", "New"}
}

func mainFolders(tree *sourceTree) ([]string, error) {
	var dirs []string
	err := fs.WalkDir(tree.fs, ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.IsDir() && name != "." && ignoredByGo(entry.Name()):
			return fs.SkipDir
		case entry.IsDir() || !isGoSource(entry.Name()):
			return nil
		}
		text, err := fs.ReadFile(tree.fs, name)
		if err != nil || !bytes.Contains(text, []byte("func main(")) {
			return err
		}
		// A program that does not parse stays a candidate, so that reading it reports the error.
		if file, err := tree.parse(name, entry); err != nil || file != nil && declaresMain(file) {
			dirs = append(dirs, path.Dir(name))
		}
		return nil
	})
	if err != nil {
		return nil, fmt.Errorf("reading the source tree: %w", err)
	}
	slices.Sort(dirs)
	return slices.Compact(dirs), nil
}

func ignoredByGo(folder string) bool {
	return folder == "vendor" || folder == "testdata" || folder[0] == '.' || folder[0] == '_'
}

// mayBeReleased returns false for the folders where repositories keep tools and test managers.
func mayBeReleased(dir string) bool {
	internal := []string{"test", "tests", "e2e", "hack", "tools", "docs", "example", "examples"}
	return !slices.ContainsFunc(strings.Split(dir, "/"), func(s string) bool { return slices.Contains(internal, s) })
}

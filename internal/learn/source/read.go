// Package source learns a program's flags and feature gates from its Go source,
// without building it or downloading its modules.
//
// It runs the program in the abstract: package variables, init functions and
// main, over values that are either known or unknown, and notes what the flag
// set holds when the command line is parsed. Code outside the tree is not run;
// libraries.yaml says what the well-known parts of it do.
package source

import (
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
	// Main lists candidate folders of the main package; the first that holds
	// one is read. When it is empty, the tree must hold one manager.
	Main []string
	// Tags are build tags beyond those of linux/amd64.
	Tags []string
	// Cache, when set, keeps parsed files from one Read to the next.
	Cache *Cache
}

// Result is a program's command line.
type Result struct {
	// Main is the folder that was read.
	Main        string
	Parser      v1alpha1.Parser
	Underscores bool
	// Flags and Gates are sorted by name. Roles are left unset.
	Flags []v1alpha1.Flag
	Gates []v1alpha1.FeatureGate
	// Unresolved lists, as "file:line: what", each reason why the lists may
	// differ from what the program accepts.
	Unresolved []string
}

// ErrNoProgram is returned for a tree that lacks the Go main package asked for.
var ErrNoProgram = errors.New("no Go program")

// Read reads the program whose repository has its root at the root of tree.
func Read(tree fs.FS, opts Options) (Result, error) {
	files := newSourceTree(tree, opts)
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
	return in.result(), nil
}

func findMain(tree *sourceTree, candidates []string) (string, error) {
	if len(candidates) == 0 {
		return discoverMain(tree)
	}
	for _, candidate := range candidates {
		dir := path.Clean(candidate)
		if !fs.ValidPath(dir) {
			return "", fmt.Errorf("the main folder %q lies outside the source tree; give a path relative to the tree's root", candidate)
		}
		files, err := tree.goFiles(dir)
		if err != nil && !errors.Is(err, fs.ErrNotExist) {
			return "", err
		}
		if slices.ContainsFunc(files, declaresMain) {
			return dir, nil
		}
	}
	return "", fmt.Errorf("%w in %s: name the folder that holds the manager's func main", ErrNoProgram, strings.Join(candidates, " or "))
}

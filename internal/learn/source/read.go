// Package source learns a program's flags and feature gates from its Go source,
// without building it or downloading its modules.
//
// It is an abstract interpreter. It runs package variables, init functions and
// main over values that are either known or unknown (value.go, expr.go, stmt.go,
// call.go), and notes what the flag set holds when the command line is parsed
// (flagset.go, gates.go, result.go). Where a condition is unknown it runs both
// branches, and a variable that they leave different becomes unknown.
//
// Code outside the source tree is external, and is not run: libraries.yaml and
// external.go say what the well-known parts of it do. Whatever else could
// change the flags is a gap, which [Result.Unresolved] reports. The catalog
// marks a release with gaps as partial.
//
// After the parse it goes on, to see which controllers each flag's value
// reaches (controllers.go). A separate pass finds the gates that nothing reads
// (unread.go).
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
	// Dependency gives the source of a module that the program requires, or nil
	// if that is not at hand. Setting it asks for [Result.UnreadGates].
	Dependency func(module, version string) fs.FS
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
	// UnreadGates are those of Gates that no code of the program asks for.
	UnreadGates []string
	// Controllers maps a flag to the controllers whose workers it sets, by
	// their label in metrics. It leaves out what cannot be traced.
	Controllers map[string][]string
	// Unresolved lists, as "file:line: what", each reason why the lists may
	// differ from what the program accepts.
	Unresolved []string
}

var (
	// ErrNoProgram is returned for a tree that lacks the Go main package asked for.
	ErrNoProgram = errors.New("no Go program")
	// ErrSeveralPrograms is returned when [Options.Main] is needed to tell which to read.
	ErrSeveralPrograms = errors.New("the source tree holds several programs")
)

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
	result := in.result()
	if opts.Dependency != nil && len(result.Gates) > 0 {
		result.UnreadGates, err = unreadGates(files, result, opts.Dependency)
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

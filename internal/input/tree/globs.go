package tree

import (
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// Globs finds the globs that match a path, and tries only those that start in one of the path's folders.
type Globs struct {
	tree *Tree
	// byStart holds the globs by the path before their first wildcard.
	byStart map[string][]numberedGlob
}

type numberedGlob struct {
	glob   string
	number int
}

// NewGlobs returns an empty set of globs that start at the root.
func (t *Tree) NewGlobs() Globs { return Globs{t, map[string][]numberedGlob{}} }

// Add adds a glob under a number of the caller's choice.
func (g Globs) Add(number int, glob string) {
	start := path.Clean(strings.TrimLeft(glob, "/"))
	if i := strings.IndexAny(start, `*?[{\`); i >= 0 {
		start, _ = path.Split(start[:i])
	}
	start = filepath.Join(g.tree.Root, start)
	g.byStart[start] = append(g.byStart[start], numberedGlob{glob, number})
}

// Covering returns, in order, the numbers of the globs that match a path or one of its folders up to the root.
func (g Globs) Covering(file string) (numbers []int) {
	if len(g.byStart) == 0 {
		return nil
	}
	paths := []string{file}
	for parent := filepath.Dir(file); parent != file && Within(parent, g.tree.Root); parent = filepath.Dir(file) {
		file, paths = parent, append(paths, parent)
	}
	for _, start := range paths {
		for _, candidate := range g.byStart[start] {
			if slices.ContainsFunc(paths, func(path string) bool { return g.tree.Match(candidate.glob, path) }) {
				numbers = append(numbers, candidate.number)
			}
		}
	}
	slices.Sort(numbers)
	return slices.Compact(numbers)
}

package input

import (
	"bytes"
	"path/filepath"
	"slices"
	"strings"

	"github.com/fluxcd/pkg/sourceignore"
	"github.com/fluxcd/pkg/sourceignore/gitignore"

	"github.com/capiflags/capiflags/internal/input/kustomize"
	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/yamledit/stream"
)

// withoutIgnored splits the paths of a folder into those that a source has, and those that Flux leaves out of it.
// If Flux would leave out every path, the folder is probably another source's, so all paths are kept.
func (l *loader) withoutIgnored(s manifest.Source, paths []string) (kept, ignored []string) {
	if s.Ignore == nil {
		return paths, nil
	}
	steps := func(path string) []string { return strings.Split(path, string(filepath.Separator)) }
	own := sourceignore.ReadPatterns(strings.NewReader(*s.Ignore), steps(l.tree.Root))
	for _, path := range paths {
		var patterns []gitignore.Pattern
		file := path
		if l.kustomization(path) != nil {
			file = l.tree.Has(path, kustomize.FileNames...)
		}
		for _, dir := range slices.Backward(filter(ancestors(filepath.Dir(file)), l.tree.Contains)) {
			patterns = append(patterns, l.ignoreFiles.get(dir, func() []gitignore.Pattern {
				// Most folders have no such file, and then nothing is ignored.
				data, _ := l.tree.Read(l.tree.Has(dir, sourceignore.IgnoreFile))
				data, _ = stream.Decode(sourceignore.IgnoreFile, data)
				return sourceignore.ReadPatterns(bytes.NewReader(data), steps(dir))
			})...)
		}
		if sourceignore.NewMatcher(append(patterns, own...)).Match(steps(file), false) {
			ignored = append(ignored, path)
		} else {
			kept = append(kept, path)
		}
	}
	if len(kept) == 0 {
		return paths, nil
	}
	return kept, ignored
}

package input

import (
	"context"
	"maps"
	"slices"

	"github.com/capiflags/capiflags/internal/yamledit"
)

// Workspace holds edits to the files below some paths in memory, and loads the
// repository as it would be with those edits.
type Workspace struct {
	*loader

	paths []string
	// blocks holds the blocks of the files that have been searched for them.
	blocks  map[*yamledit.File][]*block
	entries []chartEntry
}

// OpenWorkspace reads the named files at once, since a pipe can only be read once.
func OpenWorkspace(paths []string, options Options) (*Workspace, error) {
	l, err := newLoader(paths, options)
	if err != nil {
		return nil, err
	}
	// A kustomize Component may hold inline patches.
	l.reader = yamledit.Reader{Wanted: func(apiVersion, kind string) bool {
		return isParsed(apiVersion, kind) || kind == "Component"
	}}
	isManifest := func(path string) bool { return !l.isFolder(path) && !l.isOnlyText(path) }
	if _, err := l.openAll(filter(paths, isManifest)); err != nil {
		return nil, err
	}
	return &Workspace{loader: l, paths: paths, blocks: map[*yamledit.File][]*block{}}, nil
}

// Load is [Load] for the workspace's paths, with the edits so far.
func (w *Workspace) Load(ctx context.Context) (_ *Repository, err error) {
	options := w.Options
	if options.edits, err = w.contents(); err != nil {
		return nil, err
	}
	return Load(ctx, w.paths, options)
}

// HoldsRoot reports whether the workspace's paths include the whole repository.
func (w *Workspace) HoldsRoot() bool { return w.Names(w.tree.Root) }

// RootName returns the path of the repository's root, as the user would type it.
func (w *Workspace) RootName() string { return w.tree.Name(w.tree.Root) }

// LoadRoot loads the whole repository, as it is stored and with the edits so far.
func (w *Workspace) LoadRoot(ctx context.Context) (stored, edited *Repository, err error) {
	contents, err := w.contents()
	if err != nil {
		return nil, nil, err
	}
	return w.LoadRootWith(ctx, contents)
}

// contents returns, by real path, the bytes to read in place of each file's own.
func (w *Workspace) contents() (contents map[string][]byte, err error) {
	contents = map[string][]byte{}
	maps.Copy(contents, w.edits)
	for path, f := range w.opened {
		if contents[path], err = f.Bytes(); err != nil {
			return nil, err
		}
	}
	return contents, nil
}

// Edited returns the files that have edits, in the order of their paths.
func (w *Workspace) Edited() []*yamledit.File {
	var files []*yamledit.File
	for _, path := range slices.Sorted(maps.Keys(w.opened)) {
		if w.opened[path].Edited() {
			files = append(files, w.opened[path])
		}
	}
	return files
}

// Manifests returns the named files, the manifests of the named folders that are
// not excluded, and any other edited file. It fails on a file that cannot be read.
func (w *Workspace) Manifests() ([]*yamledit.File, error) {
	names, err := w.manifestNames(w.paths)
	if err != nil {
		return nil, err
	}
	files, err := w.openAll(names)
	return unique(append(files, w.Edited()...)), err
}

// Uses reports whether a repository reads a file for what it deploys.
func (w *Workspace) Uses(r *Repository, file string) bool {
	return slices.Contains(r.used, w.tree.RealPath(file))
}

// FailedBuild returns the place at which a kustomization that uses a file fails to build, if one does.
func (w *Workspace) FailedBuild(r *Repository, file string) (yamledit.Position, bool) {
	at, ok := r.unbuilt[w.tree.RealPath(file)]
	return at, ok
}

// Names reports whether a file is itself one of the workspace's paths.
func (w *Workspace) Names(file string) bool {
	return slices.ContainsFunc(w.paths, func(path string) bool { return w.SameFile(path, file) })
}

// SameFile reports whether two names lead to one file.
func (w *Workspace) SameFile(a, b string) bool { return w.tree.RealPath(a) == w.tree.RealPath(b) }

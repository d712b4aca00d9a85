package input

import (
	"context"
	"maps"
	"regexp"
	"slices"
)

// sopsMetadata matches the key under which SOPS signs a YAML, JSON or dotenv file.
var sopsMetadata = regexp.MustCompile(`(?m)^(?:sops:|\s*"sops":|sops_mac=)`)

// Content returns the real path and the bytes of a file that a position names, and says whether it may be edited.
// A file that cannot be read, such as a member of an archive, is [Derived].
func (w *Workspace) Content(file string) (path string, data []byte, lock Lock) {
	path = w.tree.RealPath(file)
	data, err := w.tree.Read(path)
	if f := w.opened[path]; f != nil {
		data, err = f.Bytes()
	}
	if err != nil {
		return path, nil, Derived
	}
	return path, data, w.lockOf(file, sopsMetadata.Match(data))
}

// With returns another workspace for the same paths, in which some files, by real path, have other contents.
func (w *Workspace) With(contents map[string][]byte) (*Workspace, error) {
	options := w.Options
	options.edits = maps.Clone(contents)
	return OpenWorkspace(w.paths, options)
}

// LoadRootWith loads the whole repository, as it is stored and with other contents in some files.
func (w *Workspace) LoadRootWith(
	ctx context.Context, contents map[string][]byte,
) (stored, edited *Repository, err error) {
	paths, options := []string{w.RootName()}, w.Options
	if stored, err = Load(ctx, paths, options); err == nil {
		options.edits = contents
		edited, err = Load(ctx, paths, options)
	}
	return stored, edited, err
}

// Sources returns the names of the files from which objects or values were read.
func (r *Repository) Sources() (names []string) {
	l := r.loader
	paths := slices.Concat(r.used, slices.Collect(maps.Keys(l.opened)),
		filter(l.found.files, func(path string) bool { return len(l.file(path).objects) > 0 }))
	for _, path := range slices.Compact(slices.Sorted(slices.Values(paths))) {
		names = append(names, r.tree.Name(path))
	}
	return names
}

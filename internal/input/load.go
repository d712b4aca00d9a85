// Package input reads a command's input. [Load] is the one entry point: it scans the files (scan.go), records what
// leads to what (graph.go), builds what may contain a provider (units.go, build.go), and splits the objects into
// clusters (clusters.go, split.go). Each cluster is a [Set], which maps the planner's findings back to the files.
package input

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"sync"

	"github.com/fluxcd/pkg/sourceignore/gitignore"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/input/helm"
	"github.com/capiflags/capiflags/internal/input/kustomize"
	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/input/sources"
	"github.com/capiflags/capiflags/internal/input/tree"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// Options say how to read. Only Registry is required.
type Options struct {
	Registry *translate.Registry
	// Exclude, and the Operator and Manager of Policy, override what the repository's
	// [ConfigFile] and its manifests say. [planner.ManagerUnknown] leaves it to them.
	Policy  planner.Policy
	Exclude []string
	// Verbatim reads every manifest as it is written, as one cluster, for a command that prints its input again.
	// Nothing is built or excluded, and any unreadable file is an error, since the output would lack that file.
	Verbatim bool
	// SkipUnrelated skips a named file that is excluded or has no hint of a provider, as a search of a folder would.
	SkipUnrelated bool
	// Dir takes the place of the working directory: paths, and the names in
	// findings, are relative to it.
	Dir   string
	Stdin io.Reader
	// Filter rewrites each manifest's text before it is parsed.
	Filter func(name string, text []byte) ([]byte, error)
	// Progress is told what is being worked on, from several goroutines.
	Progress func(string)

	// Successor is a later state of the repository. Its configuration is used if this state's has a mistake.
	Successor *Repository

	// edits replace the content of files; see [Workspace].
	edits map[string][]byte
}

// Repository is what some files and folders deploy.
type Repository struct {
	// Clusters has at least one entry.
	Clusters []*Set
	// Findings say what could not be read, built or found.
	Findings []Finding
	Skipped  []Skipped
	// Files are the files that were named or, with [Options.Verbatim], all files.
	Files []*yamledit.File

	loader *loader
	tree   *tree.Tree
	config config
	// searched is the path that must hold something to check, if any. isWhole says that the run covers the repository.
	searched string
	isWhole  bool
	// inputs holds, for each of Findings, what its source would have read.
	inputs map[Finding]manifest.Inputs
	// used holds the real paths of the files that were read for what they deploy.
	// unbuilt gives, for a file of a kustomization that does not build, the place of the failure.
	used    []string
	unbuilt map[string]yamledit.Position
}

// Load reads files, folders and "-", and builds the kustomizations and charts in them that may contain a provider.
// A base or a chart that another build uses is returned only as part of that build. Load fails if a named file or the
// configuration cannot be read; other problems become findings.
func Load(ctx context.Context, paths []string, options Options) (*Repository, error) {
	l, err := newLoader(paths, options)
	if err != nil {
		return nil, err
	}
	names, folders, err := l.selectPaths(paths)
	if err != nil {
		return nil, err
	}
	r := &Repository{
		loader: l, tree: l.tree, config: l.config,
		isWhole: slices.Contains(folders, l.tree.Root) && len(l.Exclude) == 0,
		inputs:  map[Finding]manifest.Inputs{}, unbuilt: map[string]yamledit.Position{},
	}
	if r.Files, err = l.openAll(names); err != nil {
		return nil, err
	}
	if l.Verbatim {
		r.Clusters = []*Set{l.verbatimSet(r.Files)}
		return r, nil
	}
	isSearched := func(path string) bool { return !l.SkipUnrelated || l.isFolder(path) }
	if i := slices.IndexFunc(paths, isSearched); i >= 0 {
		r.searched = displayName(paths[i])
	}
	ctx, l.refuse = context.WithCancelCause(ctx)
	defer l.refuse(nil)
	l.tree.Refuse = l.refuse
	l.usage = sync.OnceValue(func() usage { return l.indexUsage(ctx) })
	objects := l.discover(ctx, r, paths, folders)
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	r.Clusters = l.clusters(r, objects)
	// Finding a cluster's Secret may build another overlay, which an interrupt cuts short.
	if err := context.Cause(ctx); err != nil {
		return nil, err
	}
	r.Findings = append(r.Findings, l.config.unusedPaths(l.tree)...)
	return r, nil
}

// loader holds the state of one [Load].
type loader struct {
	Options

	tree    *tree.Tree
	config  config
	scanner sources.Scanner
	graph   *graph
	// refuse stops the load with an error, for input that is past a limit.
	refuse context.CancelCauseFunc

	// reader parses the named files within one set of limits, and opened holds those files by real path.
	reader yamledit.Reader
	opened map[string]*yamledit.File

	files          cache[*file]
	kustomizations cache[*kustomize.Kustomization]
	charts         cache[sources.Hints]
	loadedCharts   cache[parsed[*helm.Chart]]
	parsedValues   cache[parsed[manifest.Document]]
	ignoreFiles    cache[[]gitignore.Pattern]
	chosen         cache[map[string]*choice]
	overlays       cache[*overlay]
	renamedByName  cache[refIndex[form]]
	renamedByRef   cache[formIndex]
	usage          func() usage
	unsearched     func() objectIndex

	// documentHints holds the hints of each document by its node, since many sources may share large values.
	documentHints sync.Map

	// plainTexts holds the paths that the scan has read, and that need not be read again for commands or markers.
	plainTexts sync.Map

	// These do not change while builds run.
	found   index
	skipped map[string]string
	// denied names the skipped files and folders that the user may not read.
	denied []string
}

func newLoader(paths []string, options Options) (*loader, error) {
	t, err := tree.Open(options.Dir, paths)
	if err != nil {
		return nil, err
	}
	l := &loader{Options: options, tree: t, opened: map[string]*yamledit.File{}, skipped: map[string]string{}}
	l.reader = yamledit.Reader{Filter: l.Filter, Wanted: isParsed}
	if l.Verbatim {
		l.reader.Wanted = isPlanned
		return l, nil
	}
	for _, glob := range l.Exclude {
		if err := checkGlob(glob); err != nil {
			return nil, fmt.Errorf("--exclude: %w", err)
		}
	}
	if l.config, err = readConfig(t); err != nil {
		if l.Successor == nil {
			return nil, err
		}
		l.config = l.Successor.config.in(t)
	}
	if t.Exclude, t.Filter, t.Edits = l.Exclude, l.Filter, l.edits; len(l.Exclude) == 0 {
		t.Exclude = l.config.Exclude
	}
	if l.Progress == nil {
		l.Progress = func(string) {}
	}
	l.unsearched = sync.OnceValue(l.indexUnsearched)
	l.scanner = sources.NewScanner(l.Registry)
	l.graph = &graph{loader: l, nodes: map[nodeKey]*node{}, valuesFiles: map[string]bool{}}
	return l, nil
}

// selectPaths returns the names of the files that must be readable, and the real paths of the folders to search.
func (l *loader) selectPaths(paths []string) (names, folders []string, err error) {
	if l.Verbatim {
		names, err = l.manifestNames(paths)
		return names, nil, err
	}
	for _, path := range paths {
		if l.isFolder(path) {
			folders = append(folders, l.tree.RealPath(path))
		} else if !l.isOnlyText(path) && (!l.SkipUnrelated || !l.isUnrelated(path)) {
			names = append(names, path)
		}
	}
	return names, folders, nil
}

// isUnrelated reports whether a search of a file's folder would skip the file.
func (l *loader) isUnrelated(name string) bool {
	if l.tree.FitsExclude(l.tree.RealPath(name)) {
		return true
	}
	// A missing file is kept, so that reading it reports the problem.
	if _, err := os.Stat(l.tree.Path(name)); err != nil || name == yamledit.StandardInput {
		return false
	}
	f := l.scanFile(l.tree.Path(name))
	return len(f.objects) == 0 && !f.hints.MayContainProvider()
}

// pathOf returns the absolute path of the file in which a document was written.
func (l *loader) pathOf(d manifest.Document) string { return l.tree.Path(d.Position().File) }

// FlagSets returns the flag sets of all clusters.
func (r *Repository) FlagSets() (flagSets []v1alpha1.ProviderFlagSet) {
	for _, cluster := range r.Clusters {
		flagSets = append(flagSets, cluster.FlagSets...)
	}
	return flagSets
}

func startOf(file string) yamledit.Position { return yamledit.Position{File: file, Line: 1, Column: 1} }

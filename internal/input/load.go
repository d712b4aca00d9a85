package input

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"

	"github.com/capiflags/capiflags/internal/input/discover"
	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/input/tree"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/yamledit"
	"github.com/capiflags/capiflags/providerflags"
)

// Options say how to read. Only Registry is required.
type Options struct {
	Registry *providerflags.Registry
	// Exclude, and the Operator and StockOperator of Policy, beat what the
	// repository's [ConfigFile] and its manifests say.
	Policy  planner.Policy
	Exclude []string
	// SkipUnrelated passes over a named file that is excluded, or shows no sign of a provider, as in a folder.
	SkipUnrelated bool
	// Dir takes the place of the working directory: paths, and the names in
	// findings, are relative to it.
	Dir   string
	Stdin io.Reader
	// Filter rewrites each manifest's text before it is parsed.
	Filter func(name string, text []byte) ([]byte, error)
	// Progress is told what is being worked on, from several goroutines.
	Progress func(string)
}

// Repository is what some files and folders deploy.
type Repository struct {
	// Clusters has at least one entry.
	Clusters []*Set
	// Findings say what could not be read, built or found.
	Findings []Finding
	Skipped  []discover.Skipped

	// order holds the files that were named, and searched is the first folder or standard input.
	order    []string
	searched string
}

// Load reads files, folders and "-", and builds what in them concerns a
// provider. It fails only for a named file or a configuration that cannot be read.
func Load(ctx context.Context, paths []string, options Options) (*Repository, error) {
	t, resolved, err := tree.Open(options.Dir, paths)
	if err != nil {
		return nil, err
	}
	l := &loader{Options: options, tree: t}
	if err := l.configure(); err != nil {
		return nil, err
	}
	r := &Repository{}
	var folders, names []string
	for i, path := range paths {
		if path != yamledit.StandardInput && tree.IsDir(resolved[i]) {
			folders, r.searched = append(folders, resolved[i]), cmp.Or(r.searched, path)
		} else if !l.SkipUnrelated || !t.FitsExclude(resolved[i]) {
			names = append(names, path)
		}
		if path == yamledit.StandardInput {
			r.searched = cmp.Or(r.searched, yamledit.StandardInputName)
		}
	}
	if l.SkipUnrelated {
		names = discover.Related(l.discovery(), names)
	}
	reader := yamledit.Reader{ShareScalars: true, Filter: l.Filter, Wanted: func(apiVersion, kind string) bool {
		return discover.Wants(kind) || Wanted(apiVersion, kind)
	}}
	files, err := readFiles(t, &reader, names, l.Stdin)
	if err != nil {
		return nil, err
	}
	found, err := discover.Run(ctx, l.discovery(), files, folders)
	if err != nil {
		return nil, err
	}
	for _, f := range files {
		r.order = append(r.order, f.Name)
	}
	for _, f := range found.Findings {
		r.Findings = append(r.Findings, Finding{Finding: f.Finding, Place: Place{Position: f.Position}})
	}
	r.Clusters, r.Skipped = l.clusters(found.Objects), found.Skipped
	return r, nil
}

// loader is the work of one [Load].
type loader struct {
	Options

	tree   *tree.Tree
	config config
}

func (l *loader) configure() (err error) {
	for _, glob := range l.Exclude {
		if err := checkGlob(glob); err != nil {
			return fmt.Errorf("--exclude: %w", err)
		}
	}
	l.config, err = readConfig(l.tree)
	if l.tree.Exclude, l.tree.Filter = l.Exclude, l.Filter; len(l.Exclude) == 0 {
		l.tree.Exclude = l.config.Exclude
	}
	return err
}

func (l *loader) discovery() discover.Options {
	options := discover.Options{
		Tree: l.tree, Registry: l.Registry, Wanted: Wanted, Progress: l.Progress,
		Kinds:   slices.Concat([]string{"Deployment", operator.TurtlesKind}, operator.Kinds(), ourKinds),
		Matters: func(o manifest.Object) bool { return roleOf(l.Registry, o).Identity != "" },
		OperatorVersion: func(path string) operator.Version {
			var own settings
			for _, i := range l.config.clustersOf(l.tree, path) {
				own = own.or(l.config.Clusters[i].settings)
			}
			return cmp.Or(l.Policy.Operator, own.or(l.config.settings).operator())
		},
	}
	if options.Progress == nil {
		options.Progress = func(string) {}
	}
	return options
}

// Plan judges each cluster. What several have in common is said once.
func (r *Repository) Plan() *Result {
	result := &Result{Findings: slices.Clone(r.Findings), Skipped: r.Skipped}
	for _, set := range r.Clusters {
		planned := set.Plan()
		if len(r.Clusters) > 1 {
			result.Clusters = append(result.Clusters, set.Name)
			for i := range planned.Findings {
				planned.Findings[i].Cluster = set.Name
			}
		}
		result.Findings, result.Targets = append(result.Findings, planned.Findings...), append(result.Targets, planned.Targets...)
		result.Examined = append(result.Examined, planned.Examined...)
	}
	// A warning on a source that could not be read has already said why nothing was checked.
	if len(result.Examined) == 0 && r.searched != "" && len(result.Findings) == result.Count(providerflags.Note) {
		result.Findings = append(result.Findings, Finding{
			Place: Place{Position: yamledit.Position{File: r.searched, Line: 1, Column: 1}},
			Finding: providerflags.Finding{
				Severity: providerflags.Warning, Code: providerflags.CodeNothingFound,
				Message: "nothing to check: no provider Deployment, operator resource, tuning or flag set was found here",
			},
		})
	}
	result.merge()
	result.sort(r.order)
	return result
}

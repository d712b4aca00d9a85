// Package discover finds what a repository deploys. It walks the folders,
// builds the kustomizations and charts that show a sign of a provider, and
// follows what Flux, Argo CD and their like ask for. A base or a chart that
// another build uses is returned only as part of that build.
package discover

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"github.com/capiflags/capiflags/internal/input/cluster"
	"github.com/capiflags/capiflags/internal/input/helm"
	"github.com/capiflags/capiflags/internal/input/kustomize"
	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/input/sign"
	"github.com/capiflags/capiflags/internal/input/tree"
	"github.com/capiflags/capiflags/internal/input/upstream"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/yamledit"
	"github.com/capiflags/capiflags/providerflags"
)

// Options say where to look, and for what.
type Options struct {
	Tree     *tree.Tree
	Registry *providerflags.Registry
	// Wanted says which objects the caller reads, and Kinds lists their kinds.
	Wanted func(apiVersion, kind string) bool
	Kinds  []string
	// Matters reports whether an object concerns a provider.
	Matters func(manifest.Object) bool
	// OperatorVersion is what the user says of the operator for a file, if anything.
	OperatorVersion func(path string) operator.Version
	// Progress is told what is being worked on, from several goroutines.
	Progress func(string)
}

// Wants reports whether objects of a kind deploy something, or are referred to by those that do.
func Wants(kind string) bool { return slices.Contains(wrapperKinds, kind) }

// Object is an object that is deployed.
type Object struct {
	manifest.Object

	Scope cluster.Scope
	// Named says that it comes from a file that the user named.
	Named bool
}

// Nearest returns those of some objects that share the most folders and builds with this one.
func (o Object) Nearest(others []Object) []Object {
	return nearest(others, func(other Object) int { return sharedPrefix(o.Scope, other.Scope) })
}

// Result is what was found.
type Result struct {
	Objects  []Object
	Findings []manifest.Finding
	Skipped  []Skipped
}

type discovery struct {
	Options

	signs    *sign.Reader
	releases *upstream.Releases

	files          cache[*file]
	kustomizations cache[*kustomize.Kustomization]
	charts         cache[sign.Signs]
	// static holds the sources of objects by their nodes.
	static sync.Map

	// These do not change once the builds start.
	found   index
	objects map[objectKey][]manifest.Object
	skipped map[string]string
}

func (d *discovery) wanted(apiVersion, kind string) bool {
	return Wants(kind) || d.Wanted(apiVersion, kind)
}

// Run finds what some files that have been read, and some folders, deploy.
func Run(ctx context.Context, options Options, files []*yamledit.File, folders []string) (Result, error) {
	d := newDiscovery(options)
	named := d.namedUnits(files)
	d.found = d.walk(ctx, folders)
	d.found.files = slices.DeleteFunc(d.found.files, func(path string) bool {
		return slices.ContainsFunc(named, func(u *unit) bool { return u.path == path })
	})
	d.indexObjects(d.found, named)

	var result Result
	for _, u := range d.evaluateAll(ctx, named) {
		result.Objects, result.Findings = append(result.Objects, u.objects...), append(result.Findings, u.findings...)
	}
	result.Objects = slices.Concat(result.Objects, d.components(result.Objects), d.secrets(result.Objects))
	result.Findings = append(result.Findings, d.unreadable()...)
	result.Skipped = d.skippedFiles()
	return result, ctx.Err()
}

func newDiscovery(options Options) *discovery {
	return &discovery{
		Options: options, signs: sign.NewReader(options.Registry), releases: upstream.New(options.Registry),
		objects: map[objectKey][]manifest.Object{}, skipped: map[string]string{},
	}
}

// Related returns those of some named files that a search of their folder would not pass over.
func Related(options Options, names []string) []string {
	d := newDiscovery(options)
	return slices.DeleteFunc(names, func(name string) bool {
		path := d.Tree.Path(name)
		// Reading says what is wrong with a file that is not there.
		if _, err := os.Stat(path); err != nil || name == yamledit.StandardInput {
			return false
		}
		f := d.file(path)
		return len(f.objects) == 0 && !f.signs.ShowProvider()
	})
}

func (d *discovery) namedUnits(files []*yamledit.File) []*unit {
	var units []*unit
	for _, f := range files {
		u := &unit{path: d.Tree.Path(f.Name), named: true}
		if path, err := filepath.EvalSymlinks(u.path); err == nil {
			u.path = path
		}
		for _, object := range f.Objects {
			u.given = append(u.given, manifest.FromFile(object).WithoutCiphertext())
		}
		u.given = d.keep(u.path, u.given, true)
		units = append(units, u)
	}
	return units
}

// evaluateAll builds every unit that no other unit uses. Only a build shows
// what it uses, so the units that may deploy others go first.
func (d *discovery) evaluateAll(ctx context.Context, named []*unit) []*unit {
	var done []*unit
	usedBy := map[string]*unit{}
	accept := func(u *unit) {
		done = append(done, u)
		for _, path := range u.used {
			if path != u.path {
				usedBy[path] = u
			}
		}
	}
	isUsed := func(u *unit) bool { return usedBy[u.path] != nil }

	first, last := d.candidates(named)
	for _, u := range first {
		if !isUsed(u) {
			d.evaluate(ctx, u)
			accept(u)
		}
	}
	charts := slices.DeleteFunc(d.chartUnits(), isUsed)
	each(ctx, charts, func(u *unit) { d.evaluate(ctx, u) })
	for _, u := range charts {
		// A chart may need the values of one of its other files.
		if u.values == "" && len(u.objects) == 0 && slices.ContainsFunc(charts, func(other *unit) bool { return other.path == u.path && len(other.objects) > 0 }) {
			u.findings = nil
		}
		accept(u)
	}
	for _, u := range last {
		if !isUsed(u) {
			d.evaluate(ctx, u)
			accept(u)
		}
	}
	done = slices.DeleteFunc(done, isUsed)
	return slices.DeleteFunc(slices.Clone(done), func(u *unit) bool { return d.onlyLists(u, done) })
}

// onlyLists reports whether a unit is a kustomization that only lists its own
// subfolders, whose providers others deploy. People keep those to validate a tree.
func (d *discovery) onlyLists(u *unit, all []*unit) bool {
	if u.named || u.isChart || !tree.IsDir(u.path) {
		return false
	}
	for key := range d.kustomization(u.path).Entries() {
		if !slices.Contains([]string{"apiVersion", "kind", "resources"}, key) {
			return false
		}
	}
	providers := slices.DeleteFunc(slices.Clone(u.objects), func(o Object) bool { return !d.Matters(o.Object) })
	return len(providers) > 0 && !slices.ContainsFunc(providers, func(o Object) bool {
		path := d.Tree.Path(o.Position().File)
		deploysIt := func(other *unit) bool { return other != u && other.builds > 0 && slices.Contains(other.used, path) }
		return !tree.Within(path, u.path) || !slices.ContainsFunc(all, deploysIt)
	})
}

// candidates returns the files and kustomizations that no kustomization names.
// Kustomize components are in last, since another build may turn out to use them.
func (d *discovery) candidates(named []*unit) (first, last []*unit) {
	l := lookup{discovery: d}
	roots, claimed := d.roots()
	for _, u := range slices.Concat(named, d.fileUnits()) {
		if !u.named {
			u.given = d.file(u.path).objects
		}
		for _, o := range u.given {
			for _, s := range d.staticSources(o) {
				for _, path := range s.Files {
					claimed[path] = true
				}
			}
		}
	}
	for _, dir := range roots {
		switch {
		case !l.pathSigns(dir, false, map[string]bool{}).ShowProvider():
		case d.kustomization(dir).IsComponent():
			last = append(last, &unit{path: dir})
		default:
			first = append(first, &unit{path: dir})
		}
	}
	first = append(first, slices.DeleteFunc(d.fileUnits(), func(u *unit) bool { return claimed[u.path] })...)
	depth := func(u *unit) int { return strings.Count(u.path, string(filepath.Separator)) }
	slices.SortStableFunc(first, func(a, b *unit) int { return depth(a) - depth(b) })
	return append(slices.Clip(named), first...), last
}

func (d *discovery) fileUnits() []*unit {
	var units []*unit
	for _, path := range d.found.files {
		if len(d.file(path).objects) > 0 {
			units = append(units, &unit{path: path})
		}
	}
	return units
}

// roots returns the kustomizations that no other leads to, with one of each
// cycle, and all the paths that kustomizations name.
func (d *discovery) roots() (roots []string, claimed map[string]bool) {
	claimed, reached := map[string]bool{}, map[string]bool{}
	var reach func(dir string)
	reach = func(dir string) {
		if k := d.kustomization(dir); k != nil && !reached[dir] {
			reached[dir] = true
			for _, reference := range k.References() {
				if path, err := d.Tree.Resolve(dir, reference); err == nil {
					claimed[path] = true
					reach(path)
				}
			}
		}
	}
	for _, dir := range d.found.kustomizations {
		reach(dir)
	}
	clear(reached)
	for _, inCycle := range []bool{false, true} {
		for _, dir := range d.found.kustomizations {
			if !reached[dir] && (inCycle || !claimed[dir]) {
				roots = append(roots, dir)
				reach(dir)
			}
		}
	}
	return roots, claimed
}

// chartUnits returns the charts that show a sign, each as it stands and with
// each further values file that lies beside its own.
func (d *discovery) chartUnits() []*unit {
	var units []*unit
	for _, dir := range d.found.charts {
		if !d.chartSigns(dir).ShowProvider() || d.kustomization(dir) != nil && d.kustomization(dir).Get("helmCharts").Exists() {
			continue
		}
		units = append(units, &unit{path: dir, isChart: true})
		entries, _ := d.Tree.List(dir) // The walk has listed it.
		for _, entry := range entries {
			isValues := strings.HasPrefix(entry.Name, "values") && strings.HasPrefix(filepath.Ext(entry.Name), ".y")
			if isValues && entry.Name != helm.ValuesFile && entry.Err == nil && !d.Tree.Excluded(entry.Path) {
				units = append(units, &unit{path: dir, isChart: true, values: entry.Name})
			}
		}
	}
	return units
}

// unreadable returns a warning for each file that cannot be read and shows a
// sign of a provider, and passes over the others.
func (d *discovery) unreadable() []manifest.Finding {
	var findings []manifest.Finding
	walked := map[string]bool{}
	for _, path := range d.found.files {
		walked[path] = true
	}
	for _, path := range d.files.keys() {
		f, name := d.file(path), d.Tree.Name(path)
		// A kustomization may also name files that are no manifests, or are elsewhere.
		if f.err == nil || !walked[path] && (!f.signs.ShowProvider() || !tree.IsManifest(path)) {
			continue
		}
		d.passOver(name, f.err)
		// What lies in a chart's folder may be a template that the chart renders.
		inChart := slices.ContainsFunc(d.found.charts, func(dir string) bool { return tree.Within(path, dir) && dir != d.Tree.Root })
		if !f.signs.ShowProvider() || inChart {
			continue
		}
		finding := manifest.Finding{Position: yamledit.Position{File: name, Line: 1, Column: 1}, Finding: providerflags.Finding{
			Severity: providerflags.Warning, Code: providerflags.CodeUnreadableFile, Message: "the file is not checked: " + d.skipped[name],
		}}
		if placed, ok := errors.AsType[*yamledit.Error](f.err); ok {
			finding.Position = placed.Position
		}
		findings = append(findings, finding)
		delete(d.skipped, name)
	}
	return findings
}

package input

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/capiflags/capiflags/internal/input/kustomize"
	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/input/tree"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// discover returns what the named files and the folders deploy, and adds to r what could not be read or built.
func (l *loader) discover(ctx context.Context, r *Repository, paths, folders []string) (objects []*deployed) {
	var named []*unit
	for _, f := range r.Files {
		named = append(named, l.namedUnit(f))
	}
	if l.scan(ctx, folders, named); ctx.Err() != nil {
		return nil
	}
	var findings []manifest.Finding
	for _, u := range l.buildAll(ctx, named) {
		objects, findings = append(objects, u.objects...), append(findings, u.findings...)
		r.used = append(r.used, u.used...)
	}
	selected, unchecked := l.components(objects)
	objects = append(l.withoutOverlaid(objects), selected...)
	findings = slices.Concat(findings, unchecked, l.unreadable())
	scripted, unread := l.texts(ctx, paths, r.used, objects, findings)
	objects = append(objects, scripted...)
	for _, f := range append(findings, unread...) {
		r.addFinding(f)
		for _, path := range f.Unbuilt {
			r.unbuilt[path] = f.Position
		}
	}
	for _, name := range slices.Sorted(maps.Keys(l.skipped)) {
		r.Skipped = append(r.Skipped, Skipped{name, l.skipped[name]})
	}
	return objects
}

func (l *loader) namedUnit(f *yamledit.File) *unit {
	path := l.tree.RealPath(f.Name)
	isPatch := slices.ContainsFunc(ancestors(filepath.Dir(path)), func(dir string) bool {
		return l.tree.Contains(dir) && l.kustomization(dir) != nil && l.kustomization(dir).HasPatch(path)
	})
	objects := make([]manifest.Object, len(f.Objects))
	for i, written := range f.Objects {
		objects[i] = manifest.FromFile(written).WithoutCiphertext()
		objects[i].IsPatch = isPatch
	}
	return &unit{path: path, named: true, given: l.keep(path, objects, true)}
}

// buildAll builds every unit that no other unit uses. Only a build shows what it uses, so the units that may deploy
// others are built first.
func (l *loader) buildAll(ctx context.Context, named []*unit) []*unit {
	var done []*unit
	used := map[string]bool{}
	isUsed := func(u *unit) bool { return used[u.path] && !u.requested }
	accept := func(u *unit) {
		done = append(done, u)
		for _, path := range u.used {
			used[path] = used[path] || path != u.path
		}
	}
	buildInOrder := func(units []*unit) {
		for _, u := range units {
			if !isUsed(u) {
				l.build(ctx, u)
				accept(u)
			}
		}
	}

	first, last := l.candidates(named)
	buildInOrder(first)
	for _, u := range l.buildCharts(ctx, used) {
		accept(u)
	}
	buildInOrder(last)

	done = slices.DeleteFunc(done, isUsed)
	deployedBy := map[string][]*unit{}
	for _, u := range filter(done, func(u *unit) bool { return u.builds > 0 }) {
		for _, path := range u.used {
			deployedBy[path] = append(deployedBy[path], u)
		}
	}
	return slices.DeleteFunc(done, func(u *unit) bool { return l.onlyLists(u, deployedBy) })
}

// onlyLists reports whether a unit is a kustomization that only lists its own subfolders, whose providers other
// units deploy. People keep such kustomizations to validate a tree.
func (l *loader) onlyLists(u *unit, deployedBy map[string][]*unit) bool {
	if u.named || u.isChart || !tree.IsDir(u.path) {
		return false
	}
	for key := range l.kustomization(u.path).Entries() {
		if !slices.Contains([]string{"apiVersion", "kind", "resources"}, key) {
			return false
		}
	}
	providers := filter(u.objects, func(o *deployed) bool { return l.concernsProvider(o.Object) })
	return len(providers) > 0 && !slices.ContainsFunc(providers, func(o *deployed) bool {
		path := l.pathOf(o.Document)
		isOther := func(other *unit) bool { return other != u }
		return !tree.Within(path, u.path) || !slices.ContainsFunc(deployedBy[path], isOther)
	})
}

// candidates fills the graph, and returns the files and kustomizations that no kustomization or source refers to.
// Kustomize components are in last, since another build may turn out to use them.
func (l *loader) candidates(named []*unit) (first, last []*unit) {
	roots, claimed := l.graph.roots(l.found.kustomizations)
	for _, u := range named {
		l.graph.addObjects(&node{}, u.given)
	}
	for _, dir := range roots {
		switch {
		case !l.graph.path(dir, false).hints.MayContainProvider():
		case l.kustomization(dir).IsComponent():
			last = append(last, &unit{path: dir})
		default:
			first = append(first, &unit{path: dir})
		}
	}
	first = append(first, l.requestedBases(roots)...)
	for _, path := range l.found.files {
		l.graph.path(path, false)
	}
	for _, path := range l.found.files {
		if len(l.file(path).objects) > 0 && !claimed[path] && !l.graph.valuesFiles[path] {
			first = append(first, &unit{path: path})
		}
	}
	depth := func(u *unit) int { return strings.Count(u.path, string(filepath.Separator)) }
	slices.SortStableFunc(first, func(a, b *unit) int { return depth(a) - depth(b) })
	return slices.Concat(named, l.graph.usersFirst(first)), last
}

// requestedBases returns the kustomizations that the user named beside a folder that builds on them. In a [Workspace],
// naming a base only allows edits to that base.
func (l *loader) requestedBases(roots []string) (units []*unit) {
	if len(l.found.folders) < 2 || l.edits != nil {
		return nil
	}
	for _, dir := range l.found.folders {
		k := l.kustomization(dir)
		isBase := k != nil && !k.IsComponent() && !slices.Contains(roots, dir)
		if isBase && l.graph.path(dir, false).hints.MayContainProvider() {
			units = append(units, &unit{path: dir, requested: true})
		}
	}
	return units
}

// unreadable returns a warning for each file that cannot be read and may contain a provider.
// It records the other unreadable files as skipped.
func (l *loader) unreadable() (findings []manifest.Finding) {
	walked := map[string]bool{}
	for _, path := range l.found.files {
		walked[path] = true
	}
	isChart := func(dir string) bool { return l.found.isChart[dir] && dir != l.tree.Root }
	for key := range l.files.values.Range {
		path := key.(string)
		f, name := l.file(path), l.tree.Name(path)
		// A kustomization may also name files that are not manifests, or are elsewhere.
		if f.err == nil || !walked[path] && (!f.hints.MayContainProvider() || !tree.IsManifest(path)) {
			continue
		}
		if path == l.tree.Has(filepath.Dir(path), kustomize.FileNames...) {
			continue // The build of the kustomization reports the error.
		}
		l.skip(name, f.err)
		// A file in a chart's folder may be a template that the chart renders.
		matters := f.hints.MayContainProvider() || l.deploysProviderFolder(path)
		if !matters || slices.ContainsFunc(ancestors(path), isChart) {
			continue
		}
		finding := l.unreadableFile(name)
		if placed, ok := errors.AsType[*yamledit.Error](f.err); ok {
			finding.Position = placed.Position
		}
		findings = append(findings, finding)
		delete(l.skipped, name)
	}
	for _, path := range filter(l.found.helmfiles, l.deploysProviderFolder) {
		findings = append(findings, manifest.Incomplete(translate.CodeUnreadForm, startOf(l.tree.Name(path)),
			"this template deploys a provider's folder, and is not rendered; "+manifest.CheckRendered))
	}
	// What may not be opened cannot be searched for a provider either.
	for _, name := range l.denied {
		if _, ok := l.skipped[name]; ok {
			finding := l.unreadableFile(name)
			finding.OfMachine = true
			findings = append(findings, finding)
			delete(l.skipped, name)
		}
	}
	slices.SortFunc(findings, func(a, b manifest.Finding) int { return cmp.Compare(a.Position.File, b.Position.File) })
	return findings
}

func (l *loader) unreadableFile(name string) manifest.Finding {
	return manifest.Incomplete(translate.CodeUnreadableFile, startOf(name),
		"the file is not checked: %s (or exclude it)", l.skipped[name])
}

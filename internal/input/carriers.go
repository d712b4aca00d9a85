package input

import (
	"context"
	"path"
	"path/filepath"
	"slices"
	"sync"

	"github.com/capiflags/capiflags/internal/input/helm"
	"github.com/capiflags/capiflags/internal/input/kustomize"
	"github.com/capiflags/capiflags/internal/input/manifest"
)

// carrier is a deployer's source for a folder of the repository.
type carrier struct {
	// file holds the deployer's object, or asks for the chart that renders that object.
	file    string
	recurse bool
	// overlay returns the overlay of the source, for one of the files or kustomizations in its folder.
	overlay func(path string) *overlay
}

// carriers holds carriers by the folder that they deploy.
type carriers map[string][]carrier

// usage says what uses each file and folder.
type usage struct {
	kustomizations map[string][]string
	written        carriers
	// rendered holds the charts whose deployers may name each folder. A chart is rendered only on demand.
	rendered map[string][]func() carriers
}

// indexUsage does not use the graph, because filling the graph resolves references and so needs this index.
func (l *loader) indexUsage(ctx context.Context) usage {
	u := usage{map[string][]string{}, carriers{}, map[string][]func() carriers{}}
	for _, dir := range l.found.kustomizations {
		for _, used := range l.references(*l.kustomization(dir)) {
			u.kustomizations[used] = append(u.kustomizations[used], dir)
		}
	}
	releases := map[string][]manifest.Source{}
	for _, file := range l.found.files {
		for _, s := range l.addCarriers(u.written, file, l.file(file).objects) {
			releases[s.Dir] = append(releases[s.Dir], s)
		}
	}
	for _, dir := range l.found.charts {
		if !l.chartHints(dir).HasInstaller() {
			continue
		}
		if releases[dir] == nil {
			metadata := l.tree.Name(filepath.Join(dir, helm.MetadataFile))
			releases[dir] = []manifest.Source{{At: manifest.At(nil, startOf(metadata)), Dir: dir}}
		}
		inChart := l.foldersNamedInChart(dir)
		for _, s := range releases[dir] {
			folders, from := slices.Clone(inChart), lookup{loader: l, from: []string{dir}}
			for _, folder := range folderFields(manifest.Merge(s.Values...)) {
				folders = append(folders, from.Paths("", path.Clean("./"+folder))...)
			}
			folders = unique(folders)
			render := sync.OnceValue(func() carriers { return l.renderCarriers(ctx, s, folders) })
			for _, folder := range folders {
				u.rendered[folder] = append(u.rendered[folder], render)
			}
		}
	}
	return u
}

// addCarriers adds the folders that the deployers among some objects ask for, and returns their sources.
func (l *loader) addCarriers(to carriers, file string, objects []manifest.Object) (local []manifest.Source) {
	for _, o := range objects {
		for _, s := range (lookup{loader: l, asWritten: true}).read(o).Sources {
			if s.Dir != "" {
				to[s.Dir], local = append(to[s.Dir], carrier{file, s.Recurse, l.overlaysOfSource(s)}), append(local, s)
			}
		}
	}
	return local
}

// renderCarriers returns the carriers of a chart's release. A chart that does not render may patch any of its folders.
func (l *loader) renderCarriers(ctx context.Context, s manifest.Source, folders []string) carriers {
	found, file := carriers{}, l.pathOf(s.At)
	if chart, err := l.loadChart(s.Dir); err == nil {
		if s.WithoutDefaults {
			chart = chart.WithoutDefaults()
		}
		if out, rendered := l.renderer(s).Render(ctx, chart, s); rendered != nil {
			l.addCarriers(found, file, out.Objects)
			return found
		}
	}
	for _, folder := range folders {
		found[folder] = []carrier{{file, true, func(string) *overlay { return unknownOverlay }}}
	}
	return found
}

// carriersIn returns the sources that name a folder.
func (u usage) carriersIn(dir string) []carrier {
	all := slices.Clone(u.written[dir])
	for _, render := range u.rendered[dir] {
		all = append(all, render()[dir]...)
	}
	return all
}

// carriersOf returns the sources that deploy a file or a folder, by naming it or a plain folder above it.
func (l *loader) carriersOf(deployed string) []carrier {
	u := l.usage()
	all := u.carriersIn(deployed)
	for depth, dir := range filter(ancestors(filepath.Dir(deployed)), l.tree.Contains) {
		if l.kustomization(dir) != nil {
			break
		}
		all = append(all, filter(u.carriersIn(dir), func(c carrier) bool { return c.recurse || depth == 0 })...)
	}
	return all
}

// route is one way in which an object is deployed.
type route struct {
	// path is the file of the deployer that asks for the build, or else the folder of the kustomization.
	path string
	// overlay builds the object with the deployer's own patches and the folder's kustomization. It is nil if there
	// are neither.
	overlay *overlay
	// isUnasked says that no deployer asks for the build.
	isUnasked bool
}

// routes returns the builds that deploy an object.
func (l *loader) routes(o manifest.Object) (routes []route) {
	start, users := l.tree.RealPath(o.Position().File), l.usage().kustomizations
	if dir := filepath.Dir(start); start == l.tree.Has(dir, kustomize.FileNames...) {
		start = dir // A generator makes the object.
	}
	seen := map[string]bool{start: true}
	for queue := []string{start}; len(queue) > 0; queue = queue[1:] {
		at := queue[0]
		asking := l.carriersOf(at)
		for _, c := range asking {
			routes = append(routes, route{path: c.file, overlay: c.overlay(at)})
		}
		if len(asking)+len(users[at]) == 0 && l.overlayOfFolder(at) != nil {
			routes = append(routes, route{path: at, overlay: l.overlayOfFolder(at), isUnasked: true})
		}
		for _, dir := range users[at] {
			if !seen[dir] {
				seen[dir], queue = true, append(queue, dir)
			}
		}
	}
	return routes
}

package discover

import (
	"context"
	"path/filepath"
	"slices"
	"strings"

	"github.com/capiflags/capiflags/internal/input/cluster"
	"github.com/capiflags/capiflags/internal/input/helm"
	"github.com/capiflags/capiflags/internal/input/k0rdent"
	"github.com/capiflags/capiflags/internal/input/kustomize"
	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/input/operatorchart"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// maxBuilds bounds the builds that one file or folder leads to.
const maxBuilds = 2000

// unit is a starting point of the search, with all that it deploys: a file, a
// kustomization or a chart that nothing else is known to use.
type unit struct {
	path string
	// given holds the objects of a file that the user named, and values is a
	// further values file of a chart.
	given          []manifest.Object
	named, isChart bool
	values         string

	objects  []Object
	findings []manifest.Finding
	used     []string
	builds   int
}

// buildContext is what one build inherits from the builds that led to it.
type buildContext struct {
	lookup

	scope cluster.Scope
	// folders are those that are being built, so one that points at itself is built once.
	folders []string
	// finish gives each object the namespace and the variables of the source that deploys it.
	finish func(manifest.Object) manifest.Object
}

func (d *discovery) evaluate(ctx context.Context, u *unit) {
	d.Progress("Building " + d.Tree.Name(u.path))
	at := buildContext{lookup: lookup{discovery: d, from: []string{u.path}}, finish: func(o manifest.Object) manifest.Object { return o }}
	if u.named {
		at.add(ctx, u, manifest.Output{Objects: u.given})
		return
	}
	at.addPath(ctx, u, u.path)
}

// addPath builds a file, a kustomization or a chart as it stands.
func (at buildContext) addPath(ctx context.Context, u *unit, path string) {
	name := at.Tree.Name(path)
	switch {
	case !at.IsDir(path):
		at.scope = at.scope.Below(filepath.Dir(name))
		if f := at.file(path); f.err == nil {
			objects := f.objects
			if path != u.path { // Flux and Argo CD deploy only what has a kind.
				objects = slices.DeleteFunc(slices.Clone(objects), func(o manifest.Object) bool { return o.APIVersion == "" })
			}
			if len(objects) > 0 {
				at.add(ctx, u, manifest.Output{Objects: objects, Used: []string{path}})
			}
		}
	case !u.isChart:
		at.scope = at.scope.Below(name).Build(name, "")
		at.add(ctx, u, at.kustomizer(ctx).Build(path))
	default:
		metadata := filepath.Join(name, helm.MetadataFile)
		s := manifest.Source{At: manifest.At(nil, yamledit.Position{File: metadata, Line: 1, Column: 1}), Dir: path}
		if at.scope = at.scope.Below(name); u.values != "" {
			name = filepath.Join(name, u.values)
			s.AddValuesFile(at, path, u.values, s.At)
			s.At = manifest.At(nil, yamledit.Position{File: name, Line: 1, Column: 1})
		}
		at.scope = at.scope.Build(name, "")
		at.add(ctx, u, at.deploy(ctx, s))
	}
}

// add takes the output of a build, and builds what its objects ask for.
func (at buildContext) add(ctx context.Context, u *unit, out manifest.Output) {
	objects := make([]manifest.Object, len(out.Objects))
	for i, o := range out.Objects {
		objects[i] = at.finish(o)
	}
	at.built = slices.Concat(objects, at.built)
	u.findings = append(u.findings, out.Findings...)
	for _, o := range objects {
		u.objects = append(u.objects, Object{Object: o, Scope: at.scope, Named: u.named})
	}
	u.used = append(u.used, out.Used...)
	for _, o := range objects {
		if k0rdent.Handles(o) {
			below := at
			below.scope = at.scope.Build(clusterName(o, manifest.Source{}), o.Position().File)
			below.add(ctx, u, k0rdent.Installer{Registry: at.Registry, Repository: at, Render: at.localChart(ctx)}.Install(o))
		}
		for _, s := range at.sources(o) {
			if slices.Contains(at.folders, s.Dir) || u.named && s.Dir != "" && !at.isChart(s.Dir) || ctx.Err() != nil || !at.worthBuilding(s) {
				continue
			}
			if u.builds++; u.builds > maxBuilds {
				u.findings = append(u.findings, manifest.Broken(o.Document, "it is not checked, as more than %d builds lead to it", maxBuilds))
				return
			}
			nested := &unit{named: u.named, builds: u.builds}
			at.addSource(ctx, nested, o, s)
			if u.builds = nested.builds; !u.named && slices.Contains(nested.used, u.path) {
				// Flux and Argo CD deploy their own configuration, so this is the whole of the unit.
				u.objects, u.findings, u.used = nested.objects, nested.findings, nested.used
				return
			}
			u.objects, u.findings, u.used = append(u.objects, nested.objects...), append(u.findings, nested.findings...), append(u.used, nested.used...)
		}
	}
}

// addSource builds what an object asks for.
func (at buildContext) addSource(ctx context.Context, u *unit, o manifest.Object, s manifest.Source) {
	at.finish = func(o manifest.Object) manifest.Object { return o.InNamespace(s.Namespace).Fill(s.Variables) }
	if s.Dir != "" {
		at.folders = append(slices.Clip(at.folders), s.Dir)
		at.scope = at.scope.Below(at.Tree.Name(s.Dir))
	}
	at.scope = at.scope.Build(clusterName(o, s), o.Position().File)

	var out manifest.Output
	var paths []string
	switch {
	case s.Dir == "" || at.isChart(s.Dir) && at.kustomization(s.Dir) == nil:
		out = at.deploy(ctx, s)
	case at.kustomization(s.Dir) != nil:
		paths = []string{s.Dir}
	default:
		paths = at.manifestsIn(s.Dir, s.Recurse)
	}
	switch {
	case s.Overlay.Exists():
		objects := out.Objects
		out.Objects = nil
		out.Add(at.kustomizer(ctx).Overlay(s.Overlay, s.Dir, paths, objects))
	case len(paths) == 1 && paths[0] == s.Dir:
		out = at.kustomizer(ctx).Build(s.Dir)
	default:
		// A plain folder's files keep their own folders, which may be several clusters'.
		for _, path := range paths {
			at.addPath(ctx, u, path)
		}
	}
	at.add(ctx, u, out)
}

// deploy returns the objects of a chart, or of a base that is not in the repository.
func (l lookup) deploy(ctx context.Context, s manifest.Source) manifest.Output {
	if !l.worthBuilding(s) {
		return manifest.Output{}
	}
	out := manifest.Output{Findings: s.Findings, Used: s.Files}
	if s.Dir == "" {
		out.Add(l.remote(s))
		return out
	}
	out.Used = append(slices.Clip(out.Used), s.Dir)
	chart, err := helm.Load(l.Tree, s.Dir)
	if err != nil {
		out.Findings = append(out.Findings, manifest.Broken(s.At, "the chart is not checked, as it cannot be read: %v", err))
		return out
	}
	values := l.signsOf(s.Values...)
	rendered, vendored := helm.Renderer{
		Wanted: l.wanted, Remote: l.remote,
		Matters: func(files [][]byte) bool { return (l.signs.Of(files...) | values).ShowProvider() },
	}.Render(ctx, chart, s)
	out.Add(rendered)
	for _, source := range vendored {
		if source.Chart == manifest.OperatorName {
			out.Findings = append(out.Findings, operatorchart.Dropped(source, rendered.Objects)...)
		}
	}
	return out
}

func (l lookup) kustomizer(ctx context.Context) kustomize.Builder {
	return kustomize.Builder{
		Tree: l.Tree, Repository: l, Kinds: slices.Concat(l.Kinds, wrapperKinds), Matters: l.Matters,
		Deploy: func(s manifest.Source) manifest.Output { return l.deploy(ctx, s) },
	}
}

// localChart returns a function that renders the repository's chart of a name and a version.
func (l lookup) localChart(ctx context.Context) func(manifest.Source) (manifest.Output, bool) {
	return func(s manifest.Source) (manifest.Output, bool) {
		for _, dir := range l.found.charts {
			metadata, _ := l.Tree.Document(filepath.Join(dir, helm.MetadataFile))
			if metadata.Text("name") == s.Chart && strings.EqualFold(metadata.Text("version"), s.Version) {
				s.Dir = dir
				return l.deploy(ctx, s), true
			}
		}
		return manifest.Output{}, false
	}
}

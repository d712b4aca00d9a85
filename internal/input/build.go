package input

import (
	"cmp"
	"context"
	"path/filepath"
	"slices"

	"github.com/capiflags/capiflags/internal/input/helm"
	"github.com/capiflags/capiflags/internal/input/kustomize"
	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/input/sources"
)

// unit is a starting point of the search, with all that it deploys: a file, a
// kustomization or a chart that nothing else is known to use.
type unit struct {
	path string
	// given holds the objects of a file that the user named, and values is a
	// further values file of a chart.
	given          []manifest.Object
	named, isChart bool
	values         string
	// requested marks a kustomization that the user named. It is judged even if another build uses it as a base.
	requested bool

	objects  []*deployed
	findings []manifest.Finding
	used     []string
	builds   int
}

// buildContext is what one build inherits from the builds that led to it.
type buildContext struct {
	lookup

	scope Scope
	// folders holds the folders that are being built, so that a folder that refers to itself is built once.
	folders []string
	// source asked for the build. It gives each object a namespace and variables.
	source manifest.Source
	// unknown holds the names of Flux's variables whose values are out of reach.
	unknown map[string]unknownVariable
	// isTrial marks a build that is only made for its findings; see [buildContext.doubts] and rivals.go.
	isTrial bool
	// asker is the object that asked for the build, and asked holds the sources that go into the build.
	asker manifest.Document
	asked []manifest.Source
	// destination stands for the cluster that the build is deployed to, and followed holds the requests that have
	// been built since the unit's own request.
	destination string
	followed    map[string]bool
}

func (l *loader) build(ctx context.Context, u *unit) {
	l.Progress("Building " + l.tree.Name(u.path))
	at := buildContext{lookup: lookup{loader: l, from: []string{u.path}}}
	if u.named {
		at.add(ctx, u, manifest.Output{Objects: u.given})
		return
	}
	at.addPath(ctx, u, u.path)
}

// addPath builds a file, a kustomization or a chart with no settings from a deployer.
func (at buildContext) addPath(ctx context.Context, u *unit, path string) {
	name := at.tree.Name(path)
	switch {
	case at.source.LeavesOut != nil && at.source.LeavesOut(path):
		u.used = append(u.used, path)
	case !at.IsDir(path):
		at.scope = at.scope.Below(filepath.Dir(name))
		// Flux and Argo CD deploy only what has an apiVersion, so they do not deploy the files of other tools.
		isDeployed := func(o manifest.Object) bool { return o.APIVersion != "" || path == u.path }
		if objects := filter(at.file(path).objects, isDeployed); len(objects) > 0 {
			at.add(ctx, u, manifest.Output{Objects: objects, Used: []string{path}})
		}
	case !u.isChart:
		at.scope = at.scope.Below(name).Build(name, "")
		at.add(ctx, u, at.kustomizer(ctx).Build(path))
	default:
		metadata := filepath.Join(name, helm.MetadataFile)
		s := manifest.Source{At: manifest.At(nil, startOf(metadata)), Dir: path}
		if at.scope = at.scope.Below(name); u.values != "" {
			name = filepath.Join(name, u.values)
			s.AddValuesFile(at, path, u.values, s.At)
			s.At = manifest.At(nil, startOf(name))
		}
		at.scope = at.scope.Build(name, "")
		at.add(ctx, u, at.deploy(ctx, s))
	}
}

// add takes the output of a build, and builds what its objects ask for.
func (at buildContext) add(ctx context.Context, u *unit, out manifest.Output) {
	objects, index := at.substitute(u, out.Objects), objectIndex{}
	for _, o := range objects {
		u.objects = append(u.objects, &deployed{Object: o, scope: at.scope, named: u.named})
	}
	index.add(objects...)
	at.built = append(slices.Clip(at.built), index)
	u.findings, u.used = append(u.findings, at.withInputs(out)...), append(u.used, out.Used...)
	for _, o := range objects {
		request := at.request(o)
		at.addInstalled(ctx, u, o, request)
		wanted := at.wanted(u, o, request.Sources)
		var first int // The objects that a source may replace start here.
		for i, s := range request.Sources {
			if !s.Replaces {
				first = len(u.objects)
			}
			if !wanted[i] || ctx.Err() != nil {
				continue
			}
			below, isNew := at.follow(o, i, s)
			if !isNew {
				continue
			}
			nested := &unit{named: u.named, builds: u.builds + 1}
			below.addSource(ctx, nested, o, s)
			nested.findings = append(nested.findings, below.doubts(ctx, o, s)...)
			nested.findings = append(nested.findings, below.rivalFindings(ctx, o, s, nested)...)
			if u.builds = nested.builds; !u.named && slices.Contains(nested.used, u.path) {
				// Flux and Argo CD deploy their own configuration, so this build replaces the unit.
				u.objects, u.findings, u.used = nested.objects, nested.findings, nested.used
				return
			}
			if s.Replaces {
				u.objects = u.objects[:first+len(withoutReplaced(u.objects[first:], nested.objects))]
			}
			u.objects, u.findings = append(u.objects, nested.objects...), append(u.findings, nested.findings...)
			u.used = append(u.used, nested.used...)
		}
	}
}

// withoutReplaced deletes, in place, the objects that a later object of the same kind and name replaces.
func withoutReplaced(objects, later []*deployed) []*deployed {
	index := objectIndex{}
	for _, o := range later {
		index.add(o.Object)
	}
	return slices.DeleteFunc(objects, func(o *deployed) bool {
		return len(index.find(o.Kind, o.Namespace(), o.Name())) > 0
	})
}

// addInstalled adds the objects and charts that a request installs together.
func (at buildContext) addInstalled(ctx context.Context, u *unit, o manifest.Object, request sources.Request) {
	if len(request.Objects)+len(request.Charts) == 0 {
		return
	}
	out := manifest.Output{Objects: request.Objects, Findings: request.Findings}
	at.asker, at.asked = o.Document, request.Charts
	for _, s := range request.Charts {
		out.Add(at.deploy(ctx, s))
	}
	if o.FromSecret {
		out = out.FromSecret(o.Document)
	}
	at.scope = at.scope.Build(clusterName(o, manifest.Source{}), o.Position().File)
	at.add(ctx, u, out)
}

// addSource builds what an object asks for.
func (at buildContext) addSource(ctx context.Context, u *unit, o manifest.Object, s manifest.Source) {
	s.FromSecret = s.FromSecret || o.FromSecret
	at.source, at.asker, at.asked = s, o.Document, []manifest.Source{s}
	if s.Dir != "" {
		at.folders = append(slices.Clip(at.folders), s.Dir)
		at.scope = at.scope.Below(at.tree.Name(s.Dir))
	}
	at.scope = at.scope.Build(clusterName(o, s), o.Position().File)

	var out manifest.Output
	var paths []string
	switch {
	case s.Dir == "" || at.isChart(s.Dir) && at.kustomization(s.Dir) == nil:
		out = at.deploy(ctx, s)
	case at.kustomization(s.Dir) != nil:
		paths, out.Findings = []string{s.Dir}, s.Findings
	default:
		paths, out.Used = at.withoutIgnored(s, at.manifestsIn(s.Dir, s.Recurse))
		out.Findings = s.Findings
	}
	builder := at.kustomizer(ctx)
	builder.FromSecret, builder.MayBeElsewhere = o.FromSecret, s.Remote != "" && s.Dir != ""
	builder.MayHoldManager = s.Dir == "" && kustomize.MayHoldManager(s.Remote)
	overlay := func(settings manifest.Document, paths []string) {
		objects := out.Objects
		out.Objects = nil
		out.Add(builder.Overlay(settings, s.Dir, paths, objects))
	}
	switch {
	case s.Overlay.Exists():
		overlay(s.Overlay, paths)
	case len(paths) == 1 && paths[0] == s.Dir:
		out.Add(builder.Build(s.Dir))
	default:
		if s.Variables != nil {
			at.indexFiles(paths)
		}
		// A plain folder's files keep their own folders, which may belong to different clusters.
		for _, path := range paths {
			at.addPath(ctx, u, path)
		}
	}
	for _, settings := range s.PostRenderers {
		overlay(settings, nil)
	}
	at.add(ctx, u, out)
}

// deploy returns the objects of a chart, or of a base that is not in the repository.
func (l lookup) deploy(ctx context.Context, s manifest.Source) manifest.Output {
	if s.FromSecret {
		return l.render(ctx, s).FromSecret(manifest.Merge(s.Values...))
	}
	return l.render(ctx, s)
}

func (l lookup) render(ctx context.Context, s manifest.Source) manifest.Output {
	if !l.graph.mayDeployProvider(s) {
		return manifest.Output{}
	}
	out := manifest.Output{Findings: s.Findings, Used: s.Files}
	if s.Dir == "" {
		out.Add(l.remote(s))
		return out
	}
	out.Used = append(slices.Clip(out.Used), s.Dir)
	chart, err := l.loadChart(s.Dir)
	if err != nil {
		out.Findings = append(out.Findings,
			manifest.Broken(s.At, "the chart is not checked, as it cannot be read: %v (or exclude the chart)", err))
		return out
	}
	if s.WithoutDefaults {
		chart = chart.WithoutDefaults()
	}
	rendered, vendored := l.renderer(s).Render(ctx, chart, s)
	out.Add(rendered)
	for _, source := range vendored {
		if source.Chart == manifest.OperatorName {
			out.Findings = append(out.Findings, sources.Dropped(source, rendered.Objects)...)
			sources.WithEntries(source, out.Objects)
		}
	}
	return out
}

func (l lookup) kustomizer(ctx context.Context) kustomize.Builder {
	return kustomize.Builder{
		Tree: l.tree, Repository: l, Kinds: builtKinds, Matters: l.concernsProvider,
		Mentions: l.mentionsProvider, Aims: l.aimsAtProvider, Deploys: l.deploysProvider,
		Bundled: l.bundledWith,
		Deploy:  func(s manifest.Source) manifest.Output { return l.deploy(ctx, s) },
	}
}

// remote returns the model of a source that is not in the repository.
func (l *loader) remote(s manifest.Source) manifest.Output {
	if s.Chart == manifest.OperatorName && s.Version == "" {
		var own settings
		for _, c := range l.clustersOf(l.pathOf(s.At)) {
			own = own.or(c.settings)
		}
		s.Version = string(cmp.Or(l.Policy.Operator, own.or(l.config.settings).operator()))
	}
	return sources.Model(l.Registry, s)
}

// clusterName returns the name of the cluster that one source of an object makes.
func clusterName(o manifest.Object, s manifest.Source) string {
	if name := cmp.Or(s.Variant, o.Name(), s.Name); name != "" {
		return o.Position().File + " (" + name + ")"
	}
	return o.Position().File
}

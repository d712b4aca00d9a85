package discover

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/capiflags/capiflags/internal/input/argo"
	"github.com/capiflags/capiflags/internal/input/flux"
	"github.com/capiflags/capiflags/internal/input/helmfile"
	"github.com/capiflags/capiflags/internal/input/k0rdent"
	"github.com/capiflags/capiflags/internal/input/kustomize"
	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/input/operatorchart"
	"github.com/capiflags/capiflags/internal/input/rancher"
	"github.com/capiflags/capiflags/internal/input/sign"
	"github.com/capiflags/capiflags/internal/input/tree"
	"github.com/capiflags/capiflags/internal/input/turtles"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// wrapperKinds are the kinds that deploy something else, and those that they refer to.
var wrapperKinds = slices.Concat(flux.Kinds, flux.Referenced, argo.Kinds, rancher.Kinds, k0rdent.Kinds, k0rdent.Referenced)

// The files of these tools have no kind, and get one here.
const (
	// ClusterctlKind is clusterctl's configuration, whose keys are variables.
	ClusterctlKind = "clusterctl.yaml"
	fleetKind      = "fleet.yaml"
	helmfileKind   = "helmfile.yaml"
	valuesKind     = "values.yaml"
)

// kindOfToolFile returns the kind for a mapping that has none, or "".
func (d *discovery) kindOfToolFile(path string, o manifest.Object, named bool) string {
	switch name := filepath.Base(path); {
	case strings.HasPrefix(name, "clusterctl"):
		return ClusterctlKind
	case strings.HasPrefix(name, "fleet.y"):
		return fleetKind
	case strings.Contains(path, "helmfile") && o.Get("releases").Exists():
		return helmfileKind
	case d.guessChart(o.Document, named || strings.Contains(d.Tree.Name(path), "operator")).Chart != "":
		return valuesKind
	default:
		return ""
	}
}

// guessChart returns the chart that some values seem to be for, if any.
func (d *discovery) guessChart(values manifest.Document, hinted bool) manifest.Source {
	s := manifest.Source{At: values, Values: []manifest.Document{values}}
	switch under := values.Get(manifest.OperatorName); {
	case operatorchart.LooksLikeValues(d.Registry, values, hinted):
		s.Chart = manifest.OperatorName
	case operatorchart.LooksLikeValues(d.Registry, under, true):
		s.Chart, s.Values[0] = manifest.OperatorName, under
	case turtles.LooksLikeProviders(values):
		s.Chart = turtles.ProvidersChart
	}
	return s
}

// sources returns what an object asks to have deployed.
func (l lookup) sources(o manifest.Object) []manifest.Source {
	if !slices.Contains(wrapperKinds, o.Kind) && !strings.HasSuffix(o.Kind, ".yaml") || o.Kind == "ConfigMap" || o.Kind == "Secret" {
		return nil
	}
	path := l.Tree.Path(o.Position().File)
	l.from = append(slices.Clip(l.from), path)
	var sources []manifest.Source
	switch o.Kind {
	case valuesKind:
		return []manifest.Source{l.guessChart(o.Document, true)}
	case fleetKind:
		sources = rancher.FleetSources(o.Document, filepath.Dir(path), l)
	case helmfileKind:
		sources = helmfile.Sources(o.Document, filepath.Dir(path), l)
	default:
		sources = slices.Concat(flux.Sources(o, l), argo.Sources(o, l), rancher.Sources(o))
	}
	for i, s := range sources {
		if s.Dir != "" && !tree.IsDir(s.Dir) {
			sources[i].Dir = ""
		}
		if s.Dir == "" && !isKnownChart(s.Chart) && (s.ChartIsGuess || strings.ContainsAny(s.Chart, "{$")) {
			if guess := l.guessChart(manifest.Merge(s.Values...), false); guess.Chart != "" {
				sources[i].Chart, sources[i].Values = guess.Chart, guess.Values
			}
		}
	}
	return sources
}

// models stand in for the charts that are known without being in the repository.
var models = map[string]func(manifest.Source) manifest.Output{
	manifest.OperatorName:  operatorchart.Render,
	turtles.Chart:          turtles.Render,
	turtles.ProvidersChart: turtles.RenderProviders,
	manifest.OwnName: func(s manifest.Source) manifest.Output {
		return manifest.Output{Objects: []manifest.Object{manifest.Installs(manifest.OwnName, "", s.At)}}
	},
}

func isKnownChart(name string) bool { return models[name] != nil }

// remote returns what stands in for a source that is not in the repository.
func (d *discovery) remote(s manifest.Source) manifest.Output {
	if model := models[s.Chart]; model != nil {
		if s.Chart == manifest.OperatorName && s.Version == "" {
			s.Version = string(d.OperatorVersion(d.Tree.Path(s.At.Position().File)))
		}
		return model(s)
	}
	out := d.releases.Resolve(s.Remote, s.At)
	if s.Remote == "" && strings.HasPrefix(s.Chart, "cluster-api-provider-") {
		out.Findings = append(out.Findings, manifest.Missing(s.At, "the chart %s is not in the repository, so it is not checked", text.Name(s.Chart)))
	}
	return out
}

// worthBuilding reports whether a source may give a provider.
func (l lookup) worthBuilding(s manifest.Source) bool {
	return l.sourceSigns(s, map[string]bool{}).ShowProvider()
}

func (l lookup) sourceSigns(s manifest.Source, seen map[string]bool) sign.Signs {
	if s.Dir == "" {
		if out := l.remote(s); len(out.Objects)+len(out.Findings) > 0 {
			return sign.Provider
		}
		return 0
	}
	if l.Tree.Excluded(s.Dir) {
		return 0
	}
	signs := l.pathSigns(s.Dir, s.Recurse, seen)
	for _, component := range s.Overlay.Items("components") {
		signs |= l.referenceSigns(s.Dir, component.Text(), seen)
	}
	return signs | l.signsOf(s.Values...).InValues() | l.signsOf(s.Overlay).InValues()
}

func (d *discovery) signsOf(documents ...manifest.Document) (signs sign.Signs) {
	for _, document := range documents {
		if document.Exists() {
			signs |= d.signs.Of(yamledit.JSON(document.Node))
		}
	}
	return signs
}

// pathSigns returns the signs of a file or a folder, and of all that it builds on or deploys.
func (l lookup) pathSigns(path string, recurse bool, seen map[string]bool) (signs sign.Signs) {
	if seen[path] {
		return 0
	}
	seen[path] = true
	if !tree.IsDir(path) {
		f := l.file(path)
		for _, o := range f.objects {
			if k0rdent.Handles(o) {
				return sign.Provider
			}
			for _, s := range l.staticSources(o) {
				if l.sourceSigns(s, seen).ShowProvider() {
					return sign.Provider
				}
			}
		}
		return f.signs
	}
	k := l.kustomization(path)
	switch {
	case k == nil && l.isChart(path):
		return l.chartSigns(path)
	case k == nil || !k.Exists():
		for _, entry := range l.manifestsIn(path, recurse) {
			signs |= l.pathSigns(entry, false, seen)
		}
		return signs
	}
	signs = l.signsOf(k.Document).InValues()
	for _, reference := range k.References() {
		signs |= l.referenceSigns(path, reference, seen)
	}
	for _, s := range k.Charts(l) {
		signs |= l.sourceSigns(s, seen)
	}
	return signs
}

func (l lookup) referenceSigns(dir, reference string, seen map[string]bool) sign.Signs {
	if kustomize.IsRemote(reference) {
		return l.sourceSigns(manifest.Source{Remote: reference}, seen)
	}
	path, err := l.Tree.Resolve(dir, reference)
	if err != nil { // Only its name is left to go by.
		if strings.Contains(reference, "-components") || strings.Contains(reference, "cluster-api") || strings.Contains(reference, "capi") {
			return sign.Provider
		}
		return 0
	}
	return l.pathSigns(path, false, seen)
}

// staticSources is [lookup.sources] for an object as its file has it.
func (d *discovery) staticSources(o manifest.Object) []manifest.Source {
	sources, ok := d.static.Load(o.Node)
	if !ok {
		sources, _ = d.static.LoadOrStore(o.Node, lookup{discovery: d}.sources(o))
	}
	return sources.([]manifest.Source)
}

// manifestsIn returns the files of a folder without a kustomization and, with
// recurse, those of its subfolders. A subfolder with a kustomization stands for itself.
func (d *discovery) manifestsIn(dir string, recurse bool) []string {
	var paths []string
	d.Tree.Walk([]string{dir}, tree.Visitor{
		Fail: func(string, error) {},
		Visit: func(_ string, entry tree.Entry) bool {
			whole := entry.IsDir && recurse && d.kustomization(entry.Path) != nil
			if whole || !entry.IsDir && tree.IsManifest(entry.Name) {
				paths = append(paths, entry.Path)
			}
			return recurse && !whole && !d.isChart(entry.Path)
		},
	})
	return paths
}

// clusterName returns what to call the cluster that one source of an object makes.
func clusterName(o manifest.Object, s manifest.Source) string {
	if name := cmp.Or(s.Variant, o.Name(), s.Name); name != "" {
		return o.Position().File + " (" + name + ")"
	}
	return o.Position().File
}

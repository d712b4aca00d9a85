package kustomize

import (
	"slices"
	"strings"

	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/input/tree"
	"github.com/capiflags/capiflags/internal/text"
)

// addPlugins copies the built-in plugins that an entry of generators or transformers configures.
// Other plugins are never run.
func (b *build) addPlugins(l *layer, entry manifest.Document) {
	if path, err := b.Tree.Resolve(l.Dir, entry.Text()); err == nil && tree.IsDir(path) || isURL(entry.Text()) {
		b.skipPlugin(l, entry, text.Quote(entry.Text()))
		return
	}
	for _, config := range b.readAll(l, entry) {
		switch kind := config.Text("kind"); {
		case slices.Contains(b.Kinds, kind) && kind != "ConfigMap":
			// A tuning that configures `capiflags krm` acts as it would among the resources.
			l.add("resources", b.addObjects([]manifest.Object{manifest.NewObject(config)})...)
		case config.Text("apiVersion") != "builtin":
			b.skipPlugin(l, entry, text.Name(kind))
		case kind == "HelmChartInflationGenerator":
			l.add("resources", b.addSource(l.chart(b.Repository, config, config.Text("chartHome")))...)
		case kind == "ConfigMapGenerator" || kind == "SecretGenerator":
			generator := manifest.Merge(config, config.Get("metadata"))
			b.addGenerated(l, []Generated{l.generate(b.Tree, generator, strings.TrimSuffix(kind, "Generator"))})
		case kind == "ReplacementTransformer":
			b.addReplacements(l, config.Items("replacements"))
		case strings.HasPrefix(kind, "Patch"):
			for _, patches := range pluginPatches(config) {
				b.addPatches(l, patches)
			}
		case slices.Contains(pathless, kind):
			l.add("transformers", b.addFile(config.Node))
		case !slices.Contains([]string{"HashTransformer", "ReplicaCountTransformer", "SortOrderTransformer"}, kind):
			b.skipPlugin(l, entry, text.Name(kind))
		}
	}
}

// skipPlugin notes a plugin that is not run, if there is a provider for it to change.
func (b *build) skipPlugin(l *layer, at manifest.Document, name string) {
	// A generator cannot change the other objects, so a deployer beside it is no reason to report it.
	matters := b.Matters
	if !l.isGenerator(at) {
		matters = b.Deploys
		b.leaveOut(l, at)
	}
	if b.partial = true; slices.ContainsFunc(b.objects[l.first:], matters) {
		b.report(manifest.Missing(at, "the plugin %s is not run, so what it makes or changes is not checked; "+
			manifest.CheckRendered, name))
	}
}

func (l *layer) isGenerator(entry manifest.Document) bool {
	return slices.ContainsFunc(l.Items("generators"), func(d manifest.Document) bool { return d.Node == entry.Node })
}

// pathless are the built-in transformers that read no file, and so no URL.
var pathless = []string{
	"AnnotationsTransformer", "ImageTagTransformer", "LabelTransformer", "NamespaceTransformer",
	"PrefixSuffixTransformer", "PrefixTransformer", "SuffixTransformer",
}

package input

import (
	"path"
	"slices"
	"strings"

	"github.com/capiflags/capiflags/internal/input/kustomize"
	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/input/sources"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/translate"
)

// mentionsProvider reports whether an object is a provider's, or plainly installs providers.
func (l *loader) mentionsProvider(d manifest.Document) bool { return l.hintsIn(d).MayContainProvider() }

// deploysProvider reports whether an object concerns a provider, or asks for something that may.
func (l lookup) deploysProvider(o manifest.Object) bool {
	request := l.request(o)
	return l.concernsProvider(o) || len(request.Objects) > 0 ||
		slices.ContainsFunc(request.Sources, l.graph.mayDeployProvider)
}

// aimsAtProvider reports whether a patch or an entry of images is meant for a provider, whatever it is applied to.
func (l *loader) aimsAtProvider(target, changes manifest.Document) bool {
	kind, name := target.Text("kind"), target.Text("name")
	hints := l.hintsIn(target, changes)
	switch {
	case hints.MayContainProvider() || strings.Contains(target.Text("labelSelector"), translate.ProviderLabel):
		return true
	case kind == "" && name == "":
		return hints&sources.Manager != 0
	case kind == "" || kind == "Deployment":
		return hints&sources.Manager != 0 || slices.ContainsFunc(l.Registry.Providers(), func(provider string) bool {
			// Kubebuilder's default name is no evidence of a provider.
			return name != "controller-manager" && slices.Contains(l.Registry.Names(provider).Deployments, name)
		})
	case slices.Contains(deployerKinds, kind):
		return kind == "HelmRelease" && (name == manifest.OperatorName ||
			sources.IsOperatorValues(l.Registry, changes.Get("spec", "values"), false)) ||
			slices.ContainsFunc(kustomize.Written(changes), func(fields manifest.Document) bool {
				return sources.HoldsProviderValues(l.Registry, fields)
			})
	default:
		return slices.ContainsFunc(slices.Concat(operator.Kinds(), ourKinds), func(known string) bool {
			return kustomize.Selects(kind, known) && !kustomize.Selects(kind, "ConfigMap")
		})
	}
}

// bundledWith returns the Deployments of other providers that a placeholder's release ships.
func (l *loader) bundledWith(placeholder manifest.Object) []string {
	return l.Registry.BundledIn(l.roleOf(placeholder).provider, placeholder.PlaceholderVersion())
}

// changesProvider reports whether a kustomization, or a deployer's overlay, is meant to change a provider.
// mayHoldManager says that a base is out of reach, and may hold a provider's Deployment.
func (l *loader) changesProvider(k kustomize.Kustomization, mayHoldManager bool) bool {
	for target, changes := range k.Changes(l.tree) {
		if l.aimsAtProvider(target, changes) || mayHoldManager && kustomize.ChangesAllArguments(target, changes) {
			return true
		}
	}
	return false
}

// addPatchedFolders links a node to the folders at which a kustomization's patches point a deployer.
func (g *graph) addPatchedFolders(n *node, k kustomize.Kustomization) {
	for target, changes := range k.Changes(g.tree) {
		if !slices.Contains(deployerKinds, target.Text("kind")) {
			continue
		}
		from := lookup{loader: g.loader, from: []string{g.pathOf(changes)}}
		for _, fields := range kustomize.Written(changes) {
			for _, folder := range folderFields(fields.Get("spec")) {
				for _, dir := range filter(from.Paths("", path.Clean("./"+folder)), from.IsDir) {
					n.use(g.source(manifest.Source{Dir: dir, Recurse: true}))
				}
			}
		}
	}
}

// folderFields returns the values of the path and chart fields in a part of a deployer's object.
func folderFields(d manifest.Document) (folders []string) {
	for key, value := range d.Entries() {
		if (key == "path" || key == "chart") && strings.Trim(value.Text(), "./") != "" {
			folders = append(folders, value.Text())
		} else if key != "values" && key != "valuesObject" {
			folders = append(folders, folderFields(value)...)
		}
	}
	for _, item := range d.Items() {
		folders = append(folders, folderFields(item)...)
	}
	return folders
}

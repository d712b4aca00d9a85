package kustomize

import (
	"bytes"
	"iter"
	"regexp"
	"slices"
	"strings"

	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/input/tree"
	"github.com/capiflags/capiflags/internal/workload"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// fields is the allowlist of a kustomization: the fields that are applied, and then those that cannot change a
// provider. The field vars matters only where a provider uses one of its variables.
var fields = []string{
	"bases", "commonAnnotations", "commonLabels", "components", "configMapGenerator", "configurations",
	"generatorOptions", "generators", "helmCharts", "helmGlobals", "imageTags", "images", "kind", "labels",
	"namePrefix", "nameSuffix", "namespace", "patches", "patchesJson6902", "patchesStrategicMerge", "replacements",
	"replicas", "resources", "secretGenerator", "transformers",
	"apiVersion", "buildMetadata", "crds", "metadata", "sortOptions", "validators", "vars",
}

// chartFields is the allowlist of an entry of helmCharts, or of the plugin that does the same.
var chartFields = []string{
	"additionalValuesFiles", "apiVersions", "chartHome", "name", "namespace", "releaseName", "valuesFile",
	"valuesInline", "valuesMerge", "version",
	"apiVersion", "configHome", "debug", "devel", "includeCRDs", "kind", "kubeVersion", "metadata", "repo", "skipTests",
}

// reportUnmodelled reports what a layer does not apply, if that may concern a provider.
func (b *build) reportUnmodelled(l *layer) {
	objects := b.objects[l.first:]
	findings := manifest.Unmodelled(l.Document, fields...)
	for _, entry := range l.Items("labels") {
		findings = append(findings, manifest.Unmodelled(entry, "pairs", "includeSelectors", "includeTemplates")...)
	}
	for _, variable := range l.Items("vars") {
		if slices.ContainsFunc(objects, func(o manifest.Object) bool {
			return usesVariable(o, variable.Text("name")) && b.Matters(o)
		}) {
			findings = append(findings, manifest.Unmodelled(l.Pick("vars"))...)
			break
		}
	}
	concerns := func(o manifest.Object) bool { return b.Deploys(o) || b.Mentions(o.Document) }
	if len(findings) > 0 && (l.HasUnreadProvider(b.Mentions) || slices.ContainsFunc(objects, concerns)) {
		b.out.Findings = append(b.out.Findings, findings...)
	}
}

// HasUnreadProvider reports whether a field that is not in the allowlist mentions a provider or the operator's chart.
func (k Kustomization) HasUnreadProvider(mentions func(manifest.Document) bool) bool {
	for key := range k.Entries() {
		// A chart's name only counts beside something that installs charts.
		if !slices.Contains(fields, key) && mentions(k.Pick(key).WithText("HelmChart", "kind")) {
			return true
		}
	}
	return false
}

// patches returns the entries of the three lists of patches, in the order in which kustomize applies them.
func (k Kustomization) patches() []manifest.Document {
	return slices.Concat(k.Items("patchesStrategicMerge"), k.Items("patches"), k.Items("patchesJson6902"))
}

// Changes yields the target and the content of each patch and replacement, and each entry of images with no target.
func (k Kustomization) Changes(t *tree.Tree) iter.Seq2[manifest.Document, manifest.Document] {
	return func(yield func(target, changes manifest.Document) bool) {
		for _, image := range k.Items("images") {
			if !yield(manifest.Document{}, image) {
				return
			}
		}
		for _, replacement := range k.Items("replacements") {
			for _, target := range replacement.Items("targets") {
				if target.Text("select", "kind") != "" && !yield(target.Get("select"), target) {
					return
				}
			}
		}
		entries := k.patches()
		for _, transformer := range k.Items("transformers") {
			for _, config := range k.documents(t, transformer) {
				if strings.HasPrefix(config.Text("kind"), "Patch") {
					entries = append(entries, pluginPatches(config)...)
				}
			}
		}
		for _, entry := range entries {
			for _, changes := range k.documents(t, patchContent(entry)) {
				target := entry.Get("target")
				if !target.Exists() {
					target = targetOf(changes)
				}
				if !yield(target, changes) {
					return
				}
			}
		}
	}
}

// Targets returns the selectors of the objects that the kustomization's patches, replacements and generators change.
// An empty selector stands for a transformer or for a file that is out of reach, which may change any object.
func (k Kustomization) Targets(t *tree.Tree) (targets []manifest.Document) {
	entries := k.Items("components")
	for _, entry := range slices.Concat(k.patches(), k.Items("replacements")) {
		entries = append(entries, patchContent(entry))
	}
	lacks := func(entry manifest.Document) bool { return k.lacks(t, entry) }
	if len(k.Items("transformers")) > 0 || slices.ContainsFunc(entries, lacks) {
		return []manifest.Document{{}}
	}
	for target := range k.Changes(t) {
		targets = append(targets, target)
	}
	for _, entry := range k.Items("replacements") {
		replacements := []manifest.Document{entry}
		if entry.Text("path") != "" {
			for _, file := range k.documents(t, entry.Get("path")) {
				replacements = append(append(replacements, file), file.Items()...)
			}
		}
		for _, replacement := range replacements {
			for _, target := range replacement.Items("targets") {
				targets = append(targets, target.Get("select"))
			}
		}
	}
	for _, g := range k.Generated(t) {
		if g.Behavior == "merge" || g.Behavior == "replace" {
			targets = append(targets, targetOf(g.Document))
		}
	}
	return slices.DeleteFunc(targets, func(target manifest.Document) bool { return !target.Exists() })
}

// documents returns the YAML that an entry holds or names. Building the kustomization reports the errors.
func (k Kustomization) documents(t *tree.Tree, entry manifest.Document) []manifest.Document {
	if file := t.Has(k.Dir, entry.Text()); file != "" {
		data, _ := t.Read(file)
		entry = manifest.WholeFile(t.Name(file), data)
	}
	documents, _ := entry.EmbeddedAll()
	return documents
}

// reportLostChanges reports the changes that are meant for a provider which a base out of reach may hold.
func (b *build) reportLostChanges(l *layer) {
	for target, changes := range l.Changes(b.Tree) {
		applies := func(o manifest.Object) bool {
			switch kind := target.Text("kind"); {
			case o.Kind == "Deployment" && !b.Matters(o):
				return false
			case !target.Exists() || kind == "Deployment" && o.Kind == manifest.InstallationKind:
				return b.Matters(o) && (o.Kind == "Deployment" || o.Kind == manifest.InstallationKind)
			default:
				return MaySelect(target, o)
			}
		}
		aims := b.Aims(target, changes) || b.MayHoldManager && ChangesAllArguments(target, changes)
		if aims && !slices.ContainsFunc(slices.Concat(b.objects, b.out.Objects), applies) {
			b.report(manifest.Missing(changes, "this may change a provider in a base that is not in the repository, "+
				"so it is not checked; vendor the base, or check the built manifests with `capiflags check -`"))
		}
	}
}

// reportBundled reports the changes to the arguments of a provider that a remote base bundles with its own.
func (b *build) reportBundled(l *layer) {
	var names []string
	for _, o := range b.objects[l.first:] {
		if o.PlaceholderVersion() != "" {
			names = append(names, b.Bundled(o)...)
		}
	}
	if len(names) == 0 {
		return
	}
	for target, changes := range l.Changes(b.Tree) {
		isNamed := target.Text("name") != "" && Selects(target.Text("name"), names...) &&
			Selects(target.Text("kind"), "Deployment") && argumentsKey.Match(yamledit.JSON(changes.Node))
		if isNamed || ChangesAllArguments(target, changes) {
			b.report(manifest.Missing(changes, "this changes the arguments of %s, which a remote base bundles, "+
				"so they are not checked; vendor the base, or check the built manifests with `capiflags check -`",
				names[0]))
		}
	}
}

var (
	publicURL    = regexp.MustCompile(`^(?:https?://)?(?:github\.com|raw\.githubusercontent\.com)/|\.ya?ml$`)
	providerWord = regexp.MustCompile(`cluster-?api|\bcap[a-z]{1,3}\b`)
	argumentsKey = regexp.MustCompile(`["/.](?:args|command)["/.]`)
)

// MayHoldManager reports whether a reference is a remote base whose URL does not rule out a provider. A public URL
// names its software, but a private base may hold anything.
func MayHoldManager(reference string) bool {
	return IsRemote(reference) && (!publicURL.MatchString(reference) || providerWord.MatchString(reference))
}

// ChangesAllArguments reports whether a patch changes the arguments of every Deployment, or of every manager.
func ChangesAllArguments(target, changes manifest.Document) bool {
	selector := target.Text("labelSelector")
	return target.Text("kind") == "Deployment" && Selects(target.Text("name"), "any-controller-manager") &&
		(selector == "" || selector == "control-plane=controller-manager") &&
		argumentsKey.Match(yamledit.JSON(changes.Node))
}

// reportRemoteComponent reports a component that is not fetched, if there is a provider for it to change.
func (b *build) reportRemoteComponent(l *layer, entry manifest.Document) {
	if IsRemote(entry.Text()) && slices.ContainsFunc(b.objects[l.first:], b.Deploys) {
		b.report(manifest.Missing(entry,
			"this component is not fetched, so what it changes is not checked; copy it into the repository"))
	}
}

// IsPointer reports whether a file's content is a Git LFS pointer, whose real content was not fetched.
func IsPointer(data []byte) bool { return bytes.HasPrefix(data, []byte("version https://git-lfs.")) }

func (b *build) reportPointer(entry manifest.Document) {
	b.partial = true
	b.report(manifest.Missing(entry, "a file here is a Git LFS pointer, so it is not checked; run `git lfs pull`"))
}

// usesVariable reports whether an object's containers use one of a kustomization's vars.
func usesVariable(o manifest.Object, name string) bool {
	return slices.ContainsFunc(append(o.Items(workload.ContainersPath()...), o.Get("spec", "version")),
		func(d manifest.Document) bool {
			if d.Get("image").Exists() {
				d = d.Pick("image", "command", "args")
			}
			return d.Exists() && bytes.Contains(yamledit.JSON(d.Node), []byte("$("+name+")"))
		})
}

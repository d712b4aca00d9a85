package kustomize

import (
	"errors"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/input/tree"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// layer is the copy of one kustomization.
type layer struct {
	Kustomization

	// lists holds the entries of its lists, by key.
	lists map[string][]*yaml.Node
	// first is the index of the first object that it acts on.
	first int
}

func (l *layer) add(key string, entries ...*yaml.Node) {
	l.lists[key] = append(l.lists[key], entries...)
}

// reference returns the entry by which a layer names a file or a folder of the copy.
func reference(name string) *yaml.Node { return yamledit.String("../" + name) }

// addFile puts a file into the copy.
func (b *build) addFile(node *yaml.Node) *yaml.Node {
	name := "files/" + strconv.Itoa(len(b.files))
	b.files[name] = node
	return reference(name)
}

// addBase copies the kustomization in a folder, which those in parents lead to.
func (b *build) addBase(dir string, at manifest.Document, parents []string) string {
	file := b.Tree.Has(dir, FileNames...)
	b.out.Used = append(b.out.Used, dir, file)
	var k manifest.Document
	var err error
	switch {
	case file == "":
		b.fail(at, "%s has no kustomization.yaml", text.Quote(b.Tree.Name(dir)))
	case slices.Contains(parents, dir):
		b.fail(at, "%s leads back here, which is a cycle", text.Quote(b.Tree.Name(dir)))
	case len(b.files) > maxKustomizations:
		b.fail(at, "it has more than %d bases and patches", maxKustomizations)
	case len(b.failures) > 0:
	default:
		if k, err = b.Tree.Document(file); err != nil {
			b.fail(at, "%v", err)
		}
	}
	return b.addKustomization(Kustomization{k, dir}, nil, append(slices.Clip(parents), dir))
}

// addKustomization copies a kustomization that has some resources already, and
// returns the folder of the copy.
func (b *build) addKustomization(k Kustomization, resources []*yaml.Node, parents []string) string {
	l := &layer{k, map[string][]*yaml.Node{"resources": resources}, len(b.objects)}
	if k.IsComponent() || len(resources) > 0 {
		l.first = 0
	}
	for _, key := range []string{"resources", "bases", "components"} {
		for _, entry := range k.Items(key) {
			l.add(strings.Replace(key, "bases", "resources", 1), b.addResource(k.Dir, entry, parents)...)
		}
	}
	for _, source := range k.Charts(b.Repository) {
		l.add("resources", b.addSource(source)...)
	}
	b.addGenerated(l, k.Generated(b.Tree))
	for _, key := range []string{"patchesStrategicMerge", "patches", "patchesJson6902"} {
		for _, entry := range k.Items(key) {
			b.addPatches(l, entry)
		}
	}
	b.addReplacements(l, k.Items("replacements"))
	for _, entry := range slices.Concat(k.Items("generators"), k.Items("transformers")) {
		b.addPlugins(l, entry)
	}
	b.addSettings(l)

	node := yamledit.Set(k.Pick("namespace", "namePrefix", "nameSuffix", "commonAnnotations").Node, yamledit.String("Kustomization"), "kind")
	if k.IsComponent() {
		node = yamledit.Set(node, yamledit.String("Component"), "kind")
	}
	for key, entries := range l.lists {
		node = yamledit.Set(node, yamledit.Append(nil, entries...), key)
	}
	name := "layer" + strconv.Itoa(len(b.files))
	b.files[name+"/"+FileNames[0]] = node
	return name
}

// addSettings copies the lists that need little change.
func (b *build) addSettings(l *layer) {
	for _, entry := range slices.Concat(l.Items("images"), l.Items("imageTags")) {
		b.images = append(b.images, entry)
		l.add("images", entry.Node)
	}
	for _, entry := range l.Items("labels") {
		l.add("labels", entry.Pick("pairs").Node)
	}
	if labels := l.Get("commonLabels"); labels.Exists() {
		l.add("labels", yamledit.Set(nil, labels.Node, "pairs"))
	}
	for _, entry := range l.Items("replicas") {
		if slices.ContainsFunc(b.objects, func(o manifest.Object) bool { return o.Kind == "Deployment" && o.Name() == entry.Text("name") }) {
			l.add("replicas", entry.Node)
		}
	}
	for _, entry := range l.Items("configurations") {
		if config := b.read(l.Dir, entry); config.Exists() {
			l.add("configurations", b.addFile(config.Node))
		}
	}
}

// addResource copies an entry of resources or components.
func (b *build) addResource(dir string, entry manifest.Document, parents []string) []*yaml.Node {
	if IsRemote(entry.Text()) {
		return b.addSource(manifest.Source{At: entry, Remote: entry.Text()})
	}
	path, err := b.Tree.Resolve(dir, entry.Text())
	if err == nil {
		return b.addPath(path, entry, parents)
	}
	// The rest can still be judged. Kustomize itself would stop, which is worth a
	// warning if that keeps a provider from being deployed.
	b.partial, b.absent = true, append(b.absent, absent{entry, errors.Is(err, fs.ErrNotExist)})
	return nil
}

func (b *build) addPath(path string, at manifest.Document, parents []string) []*yaml.Node {
	if tree.IsDir(path) {
		return []*yaml.Node{reference(b.addBase(path, at, parents))}
	}
	objects, err := b.Tree.Objects(path, func(_, kind string) bool { return slices.Contains(b.Kinds, kind) })
	if err != nil { // The file is left to be reported as one that cannot be read.
		b.partial = true
		return nil
	}
	b.out.Used = append(b.out.Used, path)
	return b.addObjects(objects)
}

func (b *build) addSource(source manifest.Source) []*yaml.Node {
	out := b.Deploy(source)
	objects := out.Objects
	out.Objects, b.partial = nil, true
	b.out.Add(out)
	return b.addObjects(objects)
}

func (b *build) addObjects(objects []manifest.Object) []*yaml.Node {
	var entries []*yaml.Node
	for _, object := range objects {
		isUnrelated := b.withoutUnrelated && slices.Contains([]string{"ConfigMap", "Secret", "Deployment"}, object.Kind) && !b.Matters(object)
		if isUnrelated || !slices.Contains(b.Kinds, object.Kind) || object.Name() == "" {
			b.out.Objects = append(b.out.Objects, object)
			continue
		}
		entries, b.objects = append(entries, reference(objectFile(len(b.objects)))), append(b.objects, object)
	}
	return entries
}

func (b *build) addGenerated(l *layer, all []Generated) {
	for _, g := range all {
		changes := g.Document
		switch g.Behavior {
		case "replace":
			changes = changes.WithText("replace", "data", "$patch").WithText("replace", "stringData", "$patch")
			fallthrough
		case "merge":
			b.addPatch(l, changes, targetOf(changes), manifest.Document{})
		default:
			l.add("resources", b.addObjects([]manifest.Object{g.Object})...)
		}
	}
}

// addPlugins takes over what the configurations of an entry of generators or
// transformers ask of kustomize itself.
func (b *build) addPlugins(l *layer, entry manifest.Document) {
	if path, err := b.Tree.Resolve(l.Dir, entry.Text()); err == nil && tree.IsDir(path) || IsRemote(entry.Text()) {
		b.skipPlugin(l, entry, text.Quote(entry.Text()))
		return
	}
	for _, config := range b.readAll(l.Dir, entry) {
		switch kind := config.Text("kind"); {
		case slices.Contains(b.Kinds, kind) && kind != "ConfigMap":
			// A tuning that configures `capiflags krm` acts as it would among the resources.
			l.add("resources", b.addObjects([]manifest.Object{manifest.NewObject(config)})...)
		case config.Text("apiVersion") != "builtin":
			b.skipPlugin(l, entry, text.Name(kind))
		case kind == "HelmChartInflationGenerator":
			l.add("resources", b.addSource(l.chart(b.Repository, config, config.Text("chartHome")))...)
		case kind == "ConfigMapGenerator" || kind == "SecretGenerator":
			b.addGenerated(l, []Generated{l.generate(b.Tree, manifest.Merge(config, config.Get("metadata")), strings.TrimSuffix(kind, "Generator"))})
		case kind == "ReplacementTransformer":
			b.addReplacements(l, config.Items("replacements"))
		case strings.HasPrefix(kind, "Patch"):
			for _, patches := range append(config.Items("paths"), config.Get("patches"), config.With(config.Get("jsonOp"), "patch")) {
				b.addPatches(l, patches)
			}
		case slices.Contains(pathless, kind):
			l.add("transformers", b.addFile(config.Node))
		}
	}
}

// skipPlugin notes a plugin that is not run, if there is a provider for it to change.
func (b *build) skipPlugin(l *layer, at manifest.Document, name string) {
	if b.partial = true; slices.ContainsFunc(b.objects[l.first:], b.Matters) {
		b.out.Findings = append(b.out.Findings, manifest.Missing(at, "the plugin %s is not run, so what it makes or changes is not checked", name))
	}
}

// pathless are the built-in transformers that read no file, and so no URL.
var pathless = []string{
	"AnnotationsTransformer", "ImageTagTransformer", "LabelTransformer", "NamespaceTransformer",
	"PrefixSuffixTransformer", "PrefixTransformer", "SuffixTransformer",
}

// read returns the first document of the file that an entry names.
func (b *build) read(dir string, entry manifest.Document) manifest.Document {
	return append(b.readAll(dir, entry), manifest.Document{})[0]
}

// readAll returns the documents that an entry holds, or those of the file that it names.
func (b *build) readAll(dir string, entry manifest.Document) []manifest.Document {
	if IsRemote(entry.Text()) && !strings.ContainsAny(entry.Text(), "\n ") {
		b.out.Findings = append(b.out.Findings, manifest.Missing(entry, "%s is not fetched, so what it changes is not checked", text.Quote(entry.Text())))
		return nil
	}
	content := entry
	if path, err := b.Tree.Resolve(dir, entry.Text()); err == nil && entry.Text() != "" {
		data, err := b.Tree.Read(path)
		if err != nil {
			b.fail(entry, "%v", err)
		}
		b.out.Used, content = append(b.out.Used, path), manifest.WholeFile(b.Tree.Name(path), data)
	} else if !strings.ContainsAny(entry.Text(), ":\n") && entry.Text() != "" {
		b.partial, b.absent = true, append(b.absent, absent{entry, errors.Is(err, fs.ErrNotExist)})
		return nil
	}
	documents, err := content.EmbeddedAll()
	if err != nil {
		b.fail(entry, "%v", err)
	}
	return documents
}

// absent is an entry whose file is missing, or else outside the repository.
type absent struct {
	entry   manifest.Document
	missing bool
}

func (a absent) finding(deploysProvider bool) manifest.Finding {
	switch name := text.Quote(a.entry.Text()); {
	case !a.missing:
		return manifest.Broken(a.entry, "%s is outside the repository, so it is not read and not checked; move it in, or run from a folder above both", name)
	case deploysProvider:
		return manifest.Broken(a.entry, "the kustomization does not build, as %s does not exist; the rest is checked without it", name)
	default:
		return manifest.Missing(a.entry, "%s is not in the repository, so the kustomization is not checked", name)
	}
}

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

	// node is the kustomization that the library reads.
	node *yaml.Node
	// first is the index of the first object that the kustomization applies to.
	first int
}

func (l *layer) add(key string, entries ...*yaml.Node) {
	l.node = yamledit.Set(l.node, yamledit.Append(yamledit.Get(l.node, key), entries...), key)
}

// reference returns the entry by which a layer names a file or a folder of the copy.
func reference(name string) *yaml.Node { return yamledit.String("../" + name) }

// report adds a finding that does not fail the build.
func (b *build) report(finding manifest.Finding) { b.out.Findings = append(b.out.Findings, finding) }

// addFile puts a file into the copy.
func (b *build) addFile(node *yaml.Node) *yaml.Node {
	name := "files/" + strconv.Itoa(len(b.files))
	b.files[name] = node
	return reference(name)
}

// addBase copies the kustomization in a folder. parents are the folders of the kustomizations that include it.
func (b *build) addBase(dir string, at manifest.Document, parents []string) string {
	file := b.Tree.Has(dir, FileNames...)
	b.out.Used = append(b.out.Used, dir, file)
	var k manifest.Document
	var err error
	switch {
	case file == "":
		b.fail(at, "%s has no kustomization.yaml; add one, or list the files", text.Quote(b.Tree.Name(dir)))
	case slices.Contains(parents, dir):
		b.fail(at, "%s leads back here, which is a cycle; remove this entry", text.Quote(b.Tree.Name(dir)))
	case len(b.files) > maxKustomizations:
		b.fail(at, "it has more than %d bases and patches; split it, or exclude it", maxKustomizations)
	case len(b.failures) > 0:
	default:
		if k, err = b.Tree.Document(file); err != nil {
			b.fail(at, "%v", err)
		}
	}
	if settings, ok := b.edits[dir]; ok {
		k = edited(k, settings)
	}
	return b.addKustomization(Kustomization{k, dir}, nil, append(slices.Clip(parents), dir))
}

// addKustomization copies a kustomization that has some resources already, and
// returns the folder of the copy.
func (b *build) addKustomization(k Kustomization, resources []*yaml.Node, parents []string) string {
	node := k.Pick("namespace", "namePrefix", "nameSuffix", "commonAnnotations").Node
	if k.IsComponent() {
		node = yamledit.Set(node, yamledit.String("Component"), "kind")
	}
	l, unreached := &layer{k, node, len(b.objects)}, b.unreached
	l.add("resources", resources...)
	if k.IsComponent() || len(resources) > 0 {
		l.first = 0
	}
	for _, key := range []string{"resources", "bases", "components"} {
		var entries []*yaml.Node
		for _, entry := range k.Items(key) {
			if key == "components" && k.lacks(b.Tree, entry) {
				b.reportRemoteComponent(l, entry)
				b.leaveOut(l, entry)
			}
			entries = append(entries, b.addResource(k.Dir, entry, parents)...)
		}
		if k.Get(key).Exists() {
			l.add(strings.Replace(key, "bases", "resources", 1), entries...)
		}
	}
	for _, source := range k.Charts(b.Repository) {
		l.add("resources", b.addSource(source)...)
	}
	b.addGenerated(l, k.Generated(b.Tree))
	for _, entry := range k.patches() {
		b.addPatches(l, entry)
	}
	b.addReplacements(l, k.Items("replacements"))
	for _, entry := range slices.Concat(k.Items("generators"), k.Items("transformers")) {
		b.addPlugins(l, entry)
	}
	b.addSettings(l)
	b.reportUnmodelled(l)
	b.reportBundled(l)
	// A component and a deployer's settings also apply to the bases that were added before them.
	if b.unreached > unreached || b.unreached > 0 && (k.IsComponent() || len(parents) <= len(b.edits)) {
		b.reportLostChanges(l)
	}
	name := layerPrefix + strconv.Itoa(len(b.files))
	b.files[layerFile(name)] = l.node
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
		isTarget := func(o manifest.Object) bool { return o.Kind == "Deployment" && o.Name() == entry.Text("name") }
		if slices.ContainsFunc(b.objects, isTarget) {
			l.add("replicas", entry.Node)
			b.named[entry.Text("name")] = true
		}
	}
	for _, entry := range l.Items("configurations") {
		if config := b.read(l, entry); config.Exists() {
			l.add("configurations", b.addFile(config.Node))
			b.linksObjects = true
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
	// The rest can still be checked. Kustomize itself would stop, which is worth a
	// warning if that keeps a provider from being deployed.
	b.skip(entry, errors.Is(err, fs.ErrNotExist))
	return nil
}

func (b *build) addPath(path string, at manifest.Document, parents []string) []*yaml.Node {
	if tree.IsDir(path) {
		return []*yaml.Node{reference(b.addBase(path, at, parents))}
	}
	data, readErr := b.Tree.Read(path)
	if IsPointer(data) {
		b.reportPointer(at)
		return nil
	}
	objects, err := b.Tree.Parse(path, data, func(_, kind string) bool { return slices.Contains(b.Kinds, kind) })
	if readErr != nil || err != nil { // The file is not marked as used, so the caller reports it as unreadable.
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
	if len(objects) == 0 && len(out.Findings) == 0 {
		b.unreached++
		b.MayHoldManager = b.MayHoldManager || MayHoldManager(source.Remote)
	}
	b.out.Add(out)
	return b.addObjects(objects)
}

func (b *build) addObjects(objects []manifest.Object) []*yaml.Node {
	var entries []*yaml.Node
	for _, object := range objects {
		isUnrelated := slices.Contains(b.omittedKinds, object.Kind) && !b.Matters(object)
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
			b.addPatch(l, changes, b.narrowTarget(changes), manifest.Document{})
		default:
			l.add("resources", b.addObjects([]manifest.Object{g.Object})...)
		}
	}
}

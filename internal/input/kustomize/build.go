package kustomize

import (
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/capiflags/capiflags/internal/imageref"
	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/input/tree"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/workload"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// maxKustomizations bounds one build, in which a base counts each time that it is used.
const maxKustomizations = 5000

// Builder builds kustomizations.
type Builder struct {
	Tree       *tree.Tree
	Repository manifest.Repository
	// Kinds are the kinds of the objects to keep.
	Kinds []string
	// Deploy returns the objects of a chart or of a remote base.
	Deploy func(manifest.Source) manifest.Output
	// Matters reports whether an object concerns a provider.
	Matters func(manifest.Object) bool
	// Deploys reports whether an object concerns a provider, or asks for a source that may hold a provider.
	Deploys func(manifest.Object) bool
	// Mentions reports whether some YAML names a provider or its installer.
	Mentions func(manifest.Document) bool
	// Aims reports whether a patch is meant for a provider.
	Aims func(target, changes manifest.Document) bool
	// Bundled returns the Deployments of other providers that a placeholder's release ships, which have no placeholder.
	Bundled func(manifest.Object) []string
	// MayBeElsewhere says that the folder of an overlay may only have the same name as another repository's folder.
	MayBeElsewhere bool
	// MayHoldManager says that a base which is out of reach may hold a provider's Deployment.
	MayHoldManager bool
	// FromSecret says that the settings of an overlay may hold a Secret's value.
	FromSecret bool
}

// ObjectsOnly returns a builder for a caller that reads only objects from the repository's files, and no findings.
// It leaves out charts and remote bases.
func ObjectsOnly(t *tree.Tree, repository manifest.Repository, kinds []string) Builder {
	return Builder{
		Tree: t, Repository: repository, Kinds: kinds,
		Deploy:   func(manifest.Source) manifest.Output { return manifest.Output{} },
		Matters:  func(o manifest.Object) bool { return o.Kind != "Deployment" },
		Deploys:  func(manifest.Object) bool { return false },
		Mentions: func(manifest.Document) bool { return false },
		Bundled:  func(manifest.Object) []string { return nil },
		Aims:     func(_, _ manifest.Document) bool { return false },
	}
}

// build is the in-memory copy that kustomize reads. Its files have generated names, so kustomize cannot mistake
// a file name for a URL.
type build struct {
	Builder

	out   manifest.Output
	files map[string]*yaml.Node
	// objects are the resources, by the number in their file's name.
	objects []manifest.Object
	patches []patch
	images  []manifest.Document
	// partial says that some objects are missing or only placeholders, so a patch
	// that matches nothing is not an error.
	partial bool
	// leavesOut says that some change to the objects is not applied.
	leavesOut bool
	// unreached counts the bases so far whose objects are unknown.
	unreached int
	// edits holds a deployer's settings by the folder whose kustomization they edit.
	edits map[string]manifest.Document
	// omittedKinds are left out of the copy, except for the objects that concern a provider.
	omittedKinds []string
	absent       []absent
	// copiesSecret says that a replacement may copy a Secret's value into any object.
	copiesSecret bool
	// named holds the names of the objects without which a kustomization fails or has another effect.
	// linksObjects says that any object may depend on any other.
	named        map[string]bool
	linksObjects bool
	// failures are the reasons why the result would differ from what is deployed.
	failures []manifest.Finding
}

// Build builds the kustomization in a folder.
func (b Builder) Build(dir string) manifest.Output {
	file := b.Tree.Has(dir, FileNames...)
	at := manifest.At(nil, yamledit.Position{File: b.Tree.Name(file), Line: 1, Column: 1})
	k, _ := b.Tree.Document(file) // addBase reports the error.
	partial := Kustomization{Document: k}.IsComponent()
	return b.build(at, partial, func(run *build) string { return run.addBase(dir, at, nil) })
}

// Overlay applies settings in the form of a kustomization to some files and
// bases, as Flux and Argo CD do. Its components are relative to dir.
func (b Builder) Overlay(
	settings manifest.Document, dir string, paths []string, objects []manifest.Object,
) manifest.Output {
	return b.build(settings, len(objects) > 0, func(run *build) string {
		if b.MayBeElsewhere || len(paths)+len(objects) == 0 {
			run.unreached++
		}
		if slices.Equal(paths, []string{dir}) {
			run.edits = map[string]manifest.Document{dir: settings}
			return run.addBase(dir, settings, nil)
		}
		resources := run.addObjects(objects)
		for _, path := range paths {
			resources = append(resources, run.addPath(path, settings, nil)...)
		}
		return run.addKustomization(Kustomization{settings, dir}, resources, nil)
	})
}

// build runs kustomize on the copy that fill makes. A partial copy may fail only because objects are missing, so
// build then tries again without other programs' Deployments, and last without ConfigMaps and Secrets too.
func (b Builder) build(at manifest.Document, partial bool, fill func(*build) (top string)) manifest.Output {
	run := b.newBuild(partial)
	out := run.finish(at, fill(run))
	if len(run.failures) == 0 || !run.partial {
		return out
	}
	for _, kinds := range [][]string{{"Deployment"}, {"Deployment", "ConfigMap", "Secret"}} {
		again := b.newBuild(true)
		again.omittedKinds = kinds
		top := fill(again)
		again.hideUnpatched(at)
		if retried := again.finish(at, top); len(again.failures) == 0 {
			return retried
		}
	}
	return out
}

// leaveOut records that an entry, which may change any of a layer's objects, is not applied.
func (b *build) leaveOut(l *layer, entry manifest.Document) {
	b.leavesOut = true
	for i := l.first; i < len(b.objects); i++ {
		b.objects[i] = b.objects[i].WithUnapplied(entry.Position())
	}
}

// hideUnpatched marks the ConfigMaps and Secrets that are left out of the copy and so miss a patch, and empties them.
func (b *build) hideUnpatched(at manifest.Document) {
	for i, o := range b.out.Objects {
		selects := func(p patch) bool { return MaySelect(p.target, o) }
		if (o.Kind == "ConfigMap" || o.Kind == "Secret") && (b.leavesOut || slices.ContainsFunc(b.patches, selects)) {
			b.out.Objects[i] = o.WithoutContent().WithUnapplied(at.Position())
		}
	}
}

func (b Builder) newBuild(partial bool) *build {
	return &build{Builder: b, files: map[string]*yaml.Node{}, named: map[string]bool{}, partial: partial}
}

func (b *build) fail(at manifest.Document, format string, values ...any) {
	const prefix = "the kustomization is not checked, as it does not build: "
	b.failures = append(b.failures, manifest.Broken(at, prefix+format, values...))
}

func (b *build) finish(at manifest.Document, top string) manifest.Output {
	deploysProvider := slices.ContainsFunc(slices.Concat(b.objects, b.out.Objects), b.Matters)
	for i, a := range b.absent {
		// The first missing file is enough to say that a kustomization is not checked.
		if i == 0 || !a.missing || !b.absent[i-1].missing || b.absent[i-1].file() != a.file() {
			b.out.Findings = append(b.out.Findings, a.finding(deploysProvider))
		}
	}
	if len(b.failures) == 0 && len(b.objects) > 0 {
		b.adoptImageNames()
		if err := b.run(top); err != nil {
			b.fail(at, "%s", b.explain(err))
		}
	}
	if len(b.failures) > 0 {
		b.failures[0].Unbuilt = b.out.Used
		b.out.Objects, b.out.Findings = nil, append(b.out.Findings, b.failures...)
	}
	return b.out
}

var errorKinds = []manifest.ErrorKind{
	{Contains: "already registered id", Description: "an object is listed twice"},
	{Contains: "unique target", Description: "a patch does not match exactly one object"},
	{Contains: "operation", Description: "an operation of a JSON patch does not apply"},
	{Contains: "replacement", Description: "a replacement does not apply"},
	{Contains: "patch", Description: "a patch is malformed or does not apply"},
	{Contains: "yaml", Description: "an object is malformed"},
}

// explain returns the end of the library's error, without the paths of the copy.
// It does not quote the error if the build had a Secret among its inputs.
func (b *build) explain(err error) string {
	hasSecret := b.FromSecret || slices.ContainsFunc(b.objects, manifest.Object.HoldsSecret)
	for _, node := range b.files {
		hasSecret = hasSecret || manifest.ShowsSecret(yamledit.YAML(node))
	}
	if hasSecret {
		return manifest.Withhold(manifest.Describe(err, errorKinds, "kustomize refuses it"), "kustomize build")
	}
	message, _, _ := strings.Cut(err.Error(), "\n")
	if at := strings.LastIndex(message, "': "); at >= 0 {
		message = message[at+len("': "):]
	}
	return text.Clip(message, 240) + "; correct it until `kustomize build` passes, or exclude it"
}

// collect reads the objects that kustomize built, and links each object to its base and its patches.
func (b *build) collect(built results) error {
	for _, index := range slices.Sorted(maps.Keys(built)) {
		base, resource := b.objects[index], built[index]
		if err := resource.SetOrigin(nil); err != nil {
			return err
		}
		printed, err := resource.RNode.String()
		if err != nil {
			return err
		}
		node, err := yamledit.ParseValue(resource.CurId().String(), []byte(printed))
		if err != nil {
			return err
		}
		var inputs, patches []manifest.Document
		for _, p := range slices.Backward(b.patches) {
			if p.mayApplyTo(base.Kind, base.Name(), resource.GetName()) {
				inputs, patches = append(inputs, p.fields...), slices.Concat(p.fields, patches)
			}
		}
		inputs = slices.Concat(inputs, []manifest.Document{base.Document}, b.images)
		object := manifest.NewObject(manifest.Trace(node, manifest.Origin{Inputs: inputs, Start: base.Position}))
		object.FromSecret = base.FromSecret || b.FromSecret || b.copiesSecret
		object.IsDefault = base.IsDefault && len(patches) == 0
		object.Patched, object.Unapplied = slices.Concat(base.Layers(), patches), base.Unapplied
		b.out.Objects = append(b.out.Objects, object)
	}
	return nil
}

// adoptImageNames renames the images of placeholders to the names that the `images` field uses.
// The catalog knows the name in the source tree, and a release moves it to another registry.
func (b *build) adoptImageNames() {
	for i, object := range b.objects {
		if object.PlaceholderVersion() == "" {
			continue
		}
		for j, container := range object.Items(workload.ContainersPath()...) {
			repository, tag := imageref.Split(container.Text("image"))
			at := slices.IndexFunc(b.images, func(entry manifest.Document) bool {
				return path.Base(entry.Text("name")) == path.Base(repository)
			})
			if at >= 0 {
				field := workload.ContainersPath(strconv.Itoa(j), "image")
				b.objects[i].Document = b.objects[i].WithText(b.images[at].Text("name")+":"+tag, field...)
			}
		}
	}
}

package kustomize

import (
	"errors"
	"fmt"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"gopkg.in/yaml.v3"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resmap"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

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
}

// build is the copy that the library gets. Its files have names of our own,
// so none can be taken for a URL.
type build struct {
	Builder

	out   manifest.Output
	files map[string]*yaml.Node
	// objects are the resources, by the number in their file's name.
	objects []manifest.Object
	patches []patch
	images  []manifest.Document
	// partial says that some objects are missing or only placeholders, so a patch
	// may rightly find nothing to change.
	partial bool
	// withoutUnrelated keeps ConfigMaps, Secrets and other programs' Deployments from the library.
	withoutUnrelated bool
	absent           []absent
	// failures keep the result from being what is deployed.
	failures []manifest.Finding
}

// Build builds the kustomization in a folder.
func (b Builder) Build(dir string) manifest.Output {
	file := b.Tree.Has(dir, FileNames...)
	at := manifest.At(nil, yamledit.Position{File: b.Tree.Name(file), Line: 1, Column: 1})
	k, _ := b.Tree.Document(file) // Copying it will say why it cannot be read.
	return b.build(at, Kustomization{Document: k}.IsComponent(), func(run *build) string { return run.addBase(dir, at, nil) })
}

// Overlay applies settings in the form of a kustomization to some files and
// bases, as Flux and Argo CD do. Its components are relative to dir.
func (b Builder) Overlay(settings manifest.Document, dir string, paths []string, objects []manifest.Object) manifest.Output {
	return b.build(settings, len(objects) > 0, func(run *build) string {
		resources := run.addObjects(objects)
		for _, path := range paths {
			resources = append(resources, run.addPath(path, settings, nil)...)
		}
		return run.addKustomization(Kustomization{settings, dir}, resources, nil)
	})
}

// build runs the library on what fill copies. When objects are missing from
// the copy, a failure may be due to that, so it tries again without the unrelated ones.
func (b Builder) build(at manifest.Document, partial bool, fill func(*build) (top string)) manifest.Output {
	run := &build{Builder: b, files: map[string]*yaml.Node{}, partial: partial}
	out := run.finish(at, fill(run))
	if len(run.failures) == 0 || !run.partial {
		return out
	}
	again := &build{Builder: b, files: map[string]*yaml.Node{}, partial: true, withoutUnrelated: true}
	if second := again.finish(at, fill(again)); len(again.failures) == 0 {
		return second
	}
	return out
}

func (b *build) fail(at manifest.Document, format string, values ...any) {
	b.failures = append(b.failures, manifest.Broken(at, "the kustomization is not checked, as it does not build: %s", fmt.Sprintf(format, values...)))
}

func (b *build) finish(at manifest.Document, top string) manifest.Output {
	deploysProvider := slices.ContainsFunc(slices.Concat(b.objects, b.out.Objects), b.Matters)
	for _, a := range b.absent {
		b.out.Findings = append(b.out.Findings, a.finding(deploysProvider))
	}
	if len(b.failures) == 0 && len(b.objects) > 0 {
		b.adoptImageNames()
		if err := b.run(top); err != nil {
			b.fail(at, "%s", cause(err))
		}
	}
	if len(b.failures) > 0 {
		b.out.Objects, b.out.Findings = nil, append(b.out.Findings, b.failures...)
	}
	return b.out
}

// cause returns the end of the library's error, without the paths of the copy.
func cause(err error) string {
	message, _, _ := strings.Cut(err.Error(), "\n")
	if at := strings.LastIndex(message, "': "); at >= 0 {
		message = message[at+len("': "):]
	}
	return text.Clip(message, 240)
}

// libraryMu guards the OpenAPI schema, which kustomize keeps in a global.
var libraryMu sync.Mutex

func (b *build) run(top string) (err error) {
	fs := filesys.MakeFsInMemory()
	b.files[top+"/"+FileNames[0]] = yamledit.Set(b.files[top+"/"+FileNames[0]], yamledit.Strings(nil, []string{types.OriginAnnotations}), "buildMetadata")
	for i, object := range b.objects {
		b.files[objectFile(i)] = yamledit.Delete(yamledit.Set(yamledit.Set(object.Node,
			yamledit.String(object.APIVersion), "apiVersion"), yamledit.String(object.Kind), "kind"), "metadata", "annotations", "config.kubernetes.io/origin")
	}
	for name, node := range b.files {
		if err := fs.WriteFile("/"+name, yamledit.YAML(node)); err != nil {
			return err
		}
	}
	options := krusty.MakeDefaultOptions()
	options.LoadRestrictions = types.LoadRestrictionsNone

	libraryMu.Lock()
	defer libraryMu.Unlock()
	defer func() {
		if recover() != nil { // Kustomize panics on some malformed patches.
			err = errors.New("kustomize crashed; run `kustomize build` to see where")
		}
	}()
	built, err := krusty.MakeKustomizer(options).Run(fs, "/"+top)
	if err != nil {
		return err
	}
	return b.collect(built)
}

func objectFile(index int) string { return "objects/" + strconv.Itoa(index) }

// collect reads what the library built, and ties each object to what it was made of.
func (b *build) collect(built resmap.ResMap) error {
	for _, resource := range built.Resources() {
		origin, err := resource.GetOrigin()
		if err != nil || origin == nil {
			return fmt.Errorf("the origin of %s was lost", resource.CurId())
		}
		index, _ := strconv.Atoi(path.Base(origin.Path))
		base := b.objects[index]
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
		var inputs []manifest.Document
		for _, p := range slices.Backward(b.patches) {
			if p.fits(base.Kind, base.Name(), resource.GetName()) {
				inputs = append(inputs, p.fields...)
			}
		}
		inputs = slices.Concat(inputs, []manifest.Document{base.Document}, b.images)
		b.out.Objects = append(b.out.Objects, manifest.NewObject(manifest.Trace(node, manifest.Origin{Inputs: inputs, Start: base.Position})))
	}
	return nil
}

// adoptImageNames renames the images of placeholders to what `images` calls them.
// The catalog knows the name in the source tree, and a release moves it to another registry.
func (b *build) adoptImageNames() {
	for i, object := range b.objects {
		if object.PlaceholderVersion() == "" {
			continue
		}
		for j, container := range object.Items(workload.ContainersPath()...) {
			repository, tag := imageref.Split(container.Text("image"))
			if at := slices.IndexFunc(b.images, func(entry manifest.Document) bool { return path.Base(entry.Text("name")) == path.Base(repository) }); at >= 0 {
				b.objects[i].Document = b.objects[i].WithText(b.images[at].Text("name")+":"+tag, workload.ContainersPath(strconv.Itoa(j), "image")...)
			}
		}
	}
}

package kustomize

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"

	"gopkg.in/yaml.v3"
	"sigs.k8s.io/kustomize/api/krusty"
	"sigs.k8s.io/kustomize/api/resource"
	"sigs.k8s.io/kustomize/api/types"
	"sigs.k8s.io/kustomize/kyaml/filesys"

	"github.com/capiflags/capiflags/internal/yamledit"
)

// batchSize is how many objects kustomize gets at once. It compares each object with every other object, so its
// cost grows with the square of their number.
const batchSize = 50

// results holds the objects that kustomize built, by their index in the build's objects.
type results map[int]*resource.Resource

// run builds the copy. Kustomize changes each object independently of the others, except for those that the
// kustomizations refer to by name. So a large copy is built in batches, each of which also has the named objects.
// If that fails, the whole copy is built at once, which gives the exact result or the exact error.
func (b *build) run(top string) error {
	var named, others []int
	for i, object := range b.objects {
		if b.linksObjects || b.named[object.Name()] {
			named = append(named, i)
		} else {
			others = append(others, i)
		}
	}
	if size := max(batchSize, len(named)); len(others) > size {
		if built, ok := b.runBatches(top, named, others, size); ok {
			return b.collect(built)
		}
	}
	built, err := b.runWith(top, slices.Concat(named, others))
	if err != nil {
		return err
	}
	return b.collect(built)
}

// runBatches reports false if a batch fails, or if two batches give the same object.
func (b *build) runBatches(top string, named, others []int, size int) (results, bool) {
	all := results{}
	for batch := range slices.Chunk(others, size) {
		built, err := b.runWith(top, slices.Concat(named, batch))
		if err != nil {
			return nil, false
		}
		maps.Copy(all, built)
	}
	ids := map[string]bool{}
	for _, r := range all {
		id := r.CurId()
		ids[id.Gvk.String()+"/"+id.EffectiveNamespace()+"/"+id.Name] = true
	}
	return all, len(ids) == len(all)
}

// libraryMu guards the OpenAPI schema, which kustomize keeps in a global.
var libraryMu sync.Mutex

// runWith runs kustomize on the copy with only some of its objects.
func (b *build) runWith(top string, indexes []int) (built results, err error) {
	files := map[string]*yaml.Node{}
	for _, i := range indexes {
		node := yamledit.Set(b.objects[i].Node, yamledit.String(b.objects[i].APIVersion), "apiVersion")
		node = yamledit.Set(node, yamledit.String(b.objects[i].Kind), "kind")
		files[objectFile(i)] = yamledit.Delete(node, "metadata", "annotations", "config.kubernetes.io/origin")
	}
	b.copyLayer(files, top, true)
	metadata := yamledit.Strings(nil, []string{types.OriginAnnotations})
	files[layerFile(top)] = yamledit.Set(files[layerFile(top)], metadata, "buildMetadata")
	fs := filesys.MakeFsInMemory()
	for name, node := range files {
		if err := fs.WriteFile("/"+name, yamledit.YAML(node)); err != nil {
			return nil, err
		}
	}
	options := krusty.MakeDefaultOptions()
	options.LoadRestrictions = types.LoadRestrictionsNone

	libraryMu.Lock()
	defer libraryMu.Unlock()
	defer func() {
		if recover() != nil { // Kustomize panics on some malformed patches.
			err = errors.New("kustomize crashed")
		}
	}()
	resources, err := krusty.MakeKustomizer(options).Run(fs, "/"+top)
	if err != nil {
		return nil, err
	}
	built = results{}
	for _, r := range resources.Resources() {
		origin, err := r.GetOrigin()
		if err != nil || origin == nil {
			return nil, fmt.Errorf("the origin of %s was lost", r.CurId())
		}
		index, _ := strconv.Atoi(path.Base(origin.Path))
		built[index] = r
	}
	return built, nil
}

// copyLayer adds a layer and the files that it needs to files, without its entries for the objects that files lacks.
// It reports false, and adds nothing, for an optional layer that has lost all its entries.
func (b *build) copyLayer(files map[string]*yaml.Node, name string, isRequired bool) bool {
	layer, kept := b.files[layerFile(name)], yamledit.Append(nil)
	for _, entry := range yamledit.Items(layer, "resources") {
		target := referent(entry)
		if files[target] != nil || strings.HasPrefix(target, layerPrefix) && b.copyLayer(files, target, false) {
			kept.Content = append(kept.Content, entry)
		}
	}
	components := yamledit.Items(layer, "components")
	if !isRequired && len(kept.Content)+len(components) == 0 && len(yamledit.Items(layer, "resources")) > 0 {
		return false
	}
	for _, entry := range components {
		if target := referent(entry); strings.HasPrefix(target, layerPrefix) {
			b.copyLayer(files, target, true)
		}
	}
	needed := slices.Concat(yamledit.Items(layer, "configurations"), yamledit.Items(layer, "transformers"))
	for _, patch := range yamledit.Items(layer, "patches") {
		needed = append(needed, yamledit.Get(patch, "path"))
	}
	for _, entry := range needed {
		files[referent(entry)] = b.files[referent(entry)]
	}
	files[layerFile(name)] = yamledit.Set(layer, kept, "resources")
	return true
}

const layerPrefix = "layer"

func layerFile(name string) string { return name + "/" + FileNames[0] }

func objectFile(index int) string { return "objects/" + strconv.Itoa(index) }

// referent is the inverse of [reference].
func referent(entry *yaml.Node) string { return strings.TrimPrefix(entry.Value, "../") }

package discover

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	"gopkg.in/yaml.v3"

	"github.com/capiflags/capiflags/internal/input/helm"
	"github.com/capiflags/capiflags/internal/input/kustomize"
	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/input/sign"
	"github.com/capiflags/capiflags/internal/input/tree"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/yamledit"
	"github.com/capiflags/capiflags/internal/yamledit/stream"
)

// file is what one file holds.
type file struct {
	// objects leaves out the mappings without a kind that mean nothing to us.
	objects []manifest.Object
	signs   sign.Signs
	err     error
}

// index is what a walk of some folders finds, by real path.
type index struct {
	files, kustomizations, charts []string
	// chartFiles lie within charts. They only answer references.
	chartFiles []string
}

// cache computes each key's value once. It is safe for concurrent use.
type cache[T any] struct{ values sync.Map }

func (c *cache[T]) get(key string, compute func() T) T {
	value, _ := c.values.LoadOrStore(key, sync.OnceValue(compute))
	return value.(func() T)()
}

func (c *cache[T]) keys() []string {
	var keys []string
	for key := range c.values.Range {
		keys = append(keys, key.(string))
	}
	slices.Sort(keys)
	return keys
}

// walk lists the folders, and reads what they hold on all processors.
func (d *discovery) walk(ctx context.Context, folders []string) index {
	var found index
	isChart := map[string]bool{}
	enter := func(dir string) bool {
		if isChart[dir] = d.isChart(dir); isChart[dir] {
			found.charts = append(found.charts, dir)
		}
		return true
	}
	for _, folder := range folders {
		enter(folder)
	}
	d.Tree.Walk(folders, tree.Visitor{
		Fail: d.passOver,
		Visit: func(dir string, entry tree.Entry) bool {
			switch {
			case isChart[dir] && helm.Owns(entry.Name):
				if entry.Name == "files" {
					found.chartFiles = append(found.chartFiles, d.Tree.Glob(entry.Path, "**/*.yaml")...)
				}
				return false
			case entry.IsDir:
				return enter(entry.Path)
			case slices.Contains(kustomize.FileNames, entry.Name) && d.kustomization(dir) != nil:
				found.kustomizations = append(found.kustomizations, dir)
			case tree.IsManifest(entry.Name):
				found.files = append(found.files, entry.Path)
			}
			return false
		},
	})
	each(ctx, found.files, d.step("Reading", func(path string) { d.file(path) }))
	each(ctx, found.charts, d.step("Reading", func(dir string) { d.chartSigns(dir) }))
	return found
}

// each calls work for some items, on all processors.
func each[T any](ctx context.Context, items []T, work func(T)) {
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for _, item := range items {
		group.Go(func() error {
			if ctx.Err() == nil {
				work(item)
			}
			return nil
		})
	}
	_ = group.Wait() // No work fails.
}

// step returns work that first reports its progress.
func (d *discovery) step(verb string, work func(path string)) func(string) {
	return func(path string) {
		d.Progress(verb + " " + d.Tree.Name(path))
		work(path)
	}
}

func (d *discovery) isChart(dir string) bool { return d.Tree.Has(dir, helm.MetadataFile) != "" }

// kustomization returns a folder's kustomization, or nil. One that cannot be read is empty.
func (d *discovery) kustomization(dir string) *kustomize.Kustomization {
	return d.kustomizations.get(dir, func() *kustomize.Kustomization {
		path := d.Tree.Has(dir, kustomize.FileNames...)
		if path == "" {
			return nil
		}
		document, _ := d.Tree.Document(path) // Its build will say why.
		if manifest.NewObject(document).Is("kustomize.toolkit.fluxcd.io", "Kustomization") {
			return nil
		}
		return &kustomize.Kustomization{Document: document, Dir: dir}
	})
}

func (d *discovery) file(path string) *file {
	return d.files.get(path, func() *file {
		data, err := d.Tree.Read(path)
		f := &file{signs: d.signs.Of(stream.UTF8(data)), err: err}
		// Dashboards and schemas are large, and checking JSON is far quicker than parsing it.
		if err != nil || f.signs == 0 && filepath.Ext(path) == ".json" && !bytes.Contains(data, []byte(`"apiVersion"`)) && json.Valid(data) {
			return f
		}
		objects, err := d.Tree.Parse(path, data, d.wanted)
		if f.objects, f.err = d.keep(path, objects, false), err; err == nil {
			f.err = templateError(f.objects)
		}
		if f.err != nil {
			f.objects = nil
		}
		return f
	})
}

// keep drops the mappings without a kind, unless a tool that we know reads them.
func (d *discovery) keep(path string, objects []manifest.Object, named bool) []manifest.Object {
	var kept []manifest.Object
	for _, o := range objects {
		if o.APIVersion == "" && o.Kind == "" {
			if o.Kind = d.kindOfToolFile(path, o, named); o.Kind == "" {
				continue
			}
		}
		kept = append(kept, o)
	}
	return kept
}

// templateError returns an error for a template that happens to be valid YAML, as `name: {{ x }}` is.
func templateError(objects []manifest.Object) error {
	for _, o := range objects {
		found := templateIn(o.Node)
		if version := o.Get("spec", "version"); found == nil && operator.Handles(o.APIVersion, o.Kind) && strings.Contains(version.Text(), "{{") {
			found = version.Node
		}
		if found != nil {
			return &yamledit.Error{Position: o.PositionOf(found), Message: "this is a template; render it first"}
		}
	}
	return nil
}

func templateIn(node *yaml.Node) *yaml.Node {
	for i, child := range node.Content {
		if node.Kind == yaml.MappingNode && i%2 == 0 && child.Kind == yaml.MappingNode {
			return node
		}
		if found := templateIn(child); found != nil {
			return found
		}
	}
	return nil
}

// chartSigns returns the signs of a chart with its subcharts.
func (d *discovery) chartSigns(dir string) sign.Signs {
	return d.charts.get(dir, func() sign.Signs { return d.signsWithin(dir, true, map[string]bool{}) })
}

func (d *discovery) signsWithin(dir string, isChart bool, seen map[string]bool) (signs sign.Signs) {
	if seen[dir] {
		return 0
	}
	seen[dir] = true
	entries, _ := d.Tree.List(dir) // What cannot be read shows no sign.
	for _, entry := range entries {
		switch extension := filepath.Ext(entry.Name); {
		case entry.Err != nil || isChart && (!helm.Owns(entry.Name) || entry.Name == "crds"):
		case entry.IsDir:
			signs |= d.signsWithin(entry.Path, filepath.Base(dir) == "charts", seen)
		case isChart && !strings.HasPrefix(entry.Name, "values"):
			metadata, _ := d.Tree.Document(entry.Path)
			for _, dependency := range metadata.Items("dependencies") {
				if local := helm.LocalDependency(d.Tree, dir, dependency); local != "" {
					signs |= d.signsWithin(local, true, seen)
				} else if isKnownChart(dependency.Text("name")) {
					signs |= sign.Provider
				}
			}
		case extension == ".tgz":
			if strings.Contains(entry.Name, "cluster-api") || strings.Contains(entry.Name, "capi") || strings.Contains(entry.Name, "turtles") {
				signs |= sign.Provider
			}
		case extension == ".yaml" || extension == ".yml" || extension == ".tpl":
			data, _ := d.Tree.Read(entry.Path)
			if isChart {
				signs |= d.signs.Of(data).InValues()
			} else {
				signs |= d.signs.Of(data)
			}
		}
	}
	return signs
}

// passOver records a file, a folder or a link that cannot be read.
func (d *discovery) passOver(name string, err error) {
	reason := strings.TrimPrefix(err.Error(), name+": ")
	if placed, ok := errors.AsType[*yamledit.Error](err); ok {
		reason = placed.Message
	}
	d.skipped[name] = reason
}

// Skipped is a file that was passed over, because it cannot be read and shows no sign of a provider.
type Skipped struct {
	File   string `json:"file"`
	Reason string `json:"reason"`
}

func (d *discovery) skippedFiles() []Skipped {
	var all []Skipped
	for _, name := range slices.Sorted(maps.Keys(d.skipped)) {
		all = append(all, Skipped{name, d.skipped[name]})
	}
	return all
}

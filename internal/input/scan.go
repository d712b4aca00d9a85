package input

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"gopkg.in/yaml.v3"

	"github.com/capiflags/capiflags/internal/input/helm"
	"github.com/capiflags/capiflags/internal/input/kustomize"
	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/input/script"
	"github.com/capiflags/capiflags/internal/input/sources"
	"github.com/capiflags/capiflags/internal/input/tree"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/yamledit"
	"github.com/capiflags/capiflags/internal/yamledit/stream"
)

// file is what one file holds.
type file struct {
	// objects leaves out the mappings without a kind that no known tool reads.
	objects []manifest.Object
	hints   sources.Hints
	err     error
	// isPastLimit says that err is a limit on input, and that the file may hold Kubernetes objects.
	isPastLimit bool
}

// index holds what the scan found. Its paths are real paths.
type index struct {
	files, kustomizations, charts []string
	// helmfiles are templates, which are not read.
	helmfiles []string
	// folders are those that the user named.
	folders []string
	// chartFiles are inside charts, and are read only to resolve references.
	chartFiles []string
	isChart    map[string]bool
	chartDirs  func() map[string]string
	objects    objectIndex
}

// scan lists the folders, reads their files in parallel, and indexes the objects.
func (l *loader) scan(ctx context.Context, folders []string, named []*unit) {
	isChart, isNamed := map[string]bool{}, map[string]bool{}
	for _, u := range named {
		isNamed[u.path] = true
	}
	found := index{isChart: isChart, chartDirs: sync.OnceValue(l.indexCharts), objects: objectIndex{}}
	enter := func(dir string) bool {
		if isChart[dir] = l.isChart(dir); isChart[dir] {
			found.charts = append(found.charts, dir)
		}
		return true
	}
	for _, folder := range folders {
		enter(folder)
	}
	l.tree.Walk(folders, tree.Visitor{
		Fail: l.skip,
		Visit: func(dir string, entry tree.Entry) bool {
			switch {
			case isChart[dir] && helm.Owns(entry.Name):
				if entry.Name == "files" {
					found.chartFiles = append(found.chartFiles, l.tree.Glob(entry.Path, "**/*.yaml")...)
				}
				return false
			case entry.IsDir:
				return enter(entry.Path)
			case slices.Contains(kustomize.FileNames, entry.Name) && l.kustomization(dir) != nil:
				found.kustomizations = append(found.kustomizations, dir)
			case tree.IsManifest(entry.Name) && !isNamed[entry.Path]:
				found.files = append(found.files, entry.Path)
			case filepath.Ext(entry.Name) == ".gotmpl" && strings.Contains(filepath.Base(dir)+entry.Name, "helmfile"):
				found.helmfiles = append(found.helmfiles, entry.Path)
			}
			return false
		},
	})
	each(ctx, slices.Concat(found.files, found.charts), func(path string) {
		l.Progress("Reading " + l.tree.Name(path))
		if isChart[path] {
			l.chartHints(path)
		} else {
			l.file(path)
		}
	})
	if ctx.Err() != nil {
		return
	}
	found.folders = unique(slices.Clone(folders))
	l.found = found
	l.indexObjects(named)
}

func (l *loader) isChart(dir string) bool { return l.tree.Has(dir, helm.MetadataFile) != "" }

// kustomization returns a folder's kustomization, or nil. An unreadable kustomization is empty.
func (l *loader) kustomization(dir string) *kustomize.Kustomization {
	return l.kustomizations.get(dir, func() *kustomize.Kustomization {
		path := l.tree.Has(dir, kustomize.FileNames...)
		if path == "" {
			return nil
		}
		document, _ := l.tree.Document(path) // Building the kustomization reports the error.
		if sources.IsFluxKustomization(manifest.NewObject(document)) {
			return nil
		}
		return &kustomize.Kustomization{Document: document, Dir: dir}
	})
}

func (l *loader) file(path string) *file {
	return l.files.get(path, func() *file {
		f := l.scanFile(path)
		if f.isPastLimit {
			l.tree.Refuse(fmt.Errorf("%w (or exclude the file)", f.err))
		}
		return f
	})
}

func (l *loader) scanFile(path string) *file {
	data, err := l.tree.Read(path)
	f := &file{hints: l.hintsOf(path, data), err: err, isPastLimit: tree.IsManifest(path) && tree.IsPastLimit(err)}
	// Dashboards and schemas are large, and validating JSON is much faster than parsing it.
	isOtherJSON := f.hints == 0 && filepath.Ext(path) == ".json" && !bytes.Contains(data, []byte(`"apiVersion"`))
	if err != nil || isOtherJSON && json.Valid(data) {
		return f
	}
	objects, err := l.tree.Parse(path, data, isParsed)
	f.isPastLimit = tree.IsPastLimit(err) && bytes.Contains(data, []byte("apiVersion"))
	objects = l.keep(path, objects, false)
	if f.err = cmp.Or(err, templateError(objects)); f.err == nil {
		f.objects = objects
	}
	// No-break spaces as indentation give valid YAML, in which every key is at the top.
	if at := bytes.Index(data, []byte("\n\u00a0")); at >= 0 && f.err == nil && len(objects) == 0 {
		position := startOf(l.tree.Name(path))
		position.Line += 1 + bytes.Count(data[:at], []byte("\n"))
		f.err = &yamledit.Error{Position: position, Message: "no-break spaces indent this line; use plain spaces"}
	}
	if f.err != nil && sources.ResemblesOperatorValues(l.Registry, data) {
		f.hints |= sources.Provider
	}
	return f
}

// hintsOf returns the hints in a file. A manifest in UTF-16 or UTF-32 without a byte-order mark cannot be searched, so
// it may hold a provider. About half of its bytes or more are zero, unlike those of an encrypted or compressed file.
func (l *loader) hintsOf(path string, data []byte) sources.Hints {
	text, err := stream.Decode(path, data)
	if err != nil && bytes.Count(data, []byte{0}) < len(data)/4 {
		return l.scanner.Of(data)
	}
	if err != nil && (tree.IsManifest(path) || slices.Contains(kustomize.FileNames, filepath.Base(path))) {
		return sources.Provider
	}
	if !script.MayMatter(path, text) {
		l.plainTexts.Store(path, true)
	}
	return l.scanner.Of(text)
}

// keep drops the mappings without a kind, unless a known tool reads them.
func (l *loader) keep(path string, objects []manifest.Object, named bool) (kept []manifest.Object) {
	for _, o := range objects {
		if o.APIVersion == "" && o.Kind == "" {
			o.Kind = sources.KindOfFile(l.Registry, filepath.Base(path), o.Document, named)
		}
		if o.APIVersion != "" || o.Kind != "" {
			kept = append(kept, o)
		}
	}
	return kept
}

// templateError returns an error for a template that happens to be valid YAML, as `name: {{ x }}` is.
func templateError(objects []manifest.Object) error {
	for _, o := range objects {
		found := templateIn(o.Node)
		version := o.Get("spec", "version")
		if found == nil && operator.Handles(o.APIVersion, o.Kind) && strings.Contains(version.Text(), "{{") {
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

// skip records a file, a folder or a link that cannot be read.
func (l *loader) skip(name string, err error) {
	reason := strings.TrimPrefix(err.Error(), name+": ")
	if placed, ok := errors.AsType[*yamledit.Error](err); ok {
		reason = placed.Message
	}
	if errors.Is(err, fs.ErrPermission) {
		l.denied, reason = append(l.denied, name), reason+"; make it readable"
	}
	l.skipped[name] = reason
}

// Package kustomize builds kustomizations with kustomize's library.
//
// The library never sees the repository. It gets a copy in memory that holds
// only the objects that can affect a provider, with placeholders for remote
// bases and without plugins. So it cannot fetch, run a program or read
// elsewhere, and an unrelated CRD or patch costs no time and fails no build.
package kustomize

import (
	"cmp"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/input/tree"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// FileNames are the names that a kustomization may have.
var FileNames = []string{"kustomization.yaml", "kustomization.yml", "Kustomization"}

// Kustomization is a kustomization, and the folder that its paths start from.
type Kustomization struct {
	manifest.Document

	Dir string
}

// IsComponent reports whether the kustomization is a Component, which is only built as part of another kustomization.
func (k Kustomization) IsComponent() bool { return k.Text("kind") == "Component" }

// HasPatch reports whether the kustomization uses the file at an absolute path as a patch.
func (k Kustomization) HasPatch(path string) bool {
	entries := k.Items("patchesStrategicMerge")
	for _, entry := range k.Items("patches") {
		entries = append(entries, entry, entry.Get("path"))
	}
	return slices.ContainsFunc(entries, func(entry manifest.Document) bool {
		return filepath.Join(k.Dir, entry.Text()) == path
	})
}

// References returns every path or URL that the kustomization names.
func (k Kustomization) References() []string {
	entries := slices.Concat(k.Items("resources"), k.Items("bases"), k.Items("components"),
		k.Items("patchesStrategicMerge"), k.Items("transformers"), k.Items("generators"), k.Items("configurations"))
	for _, entry := range slices.Concat(k.Items("patches"), k.Items("patchesJson6902"), k.Items("replacements")) {
		entries = append(entries, entry, entry.Get("path"))
	}
	for _, chart := range k.Items("helmCharts") {
		entries = append(append(entries, chart.Get("valuesFile")), chart.Items("additionalValuesFiles")...)
	}
	var references []string
	for _, entry := range entries {
		references = append(references, entry.Text())
	}
	for _, generator := range slices.Concat(k.Items("configMapGenerator"), k.Items("secretGenerator")) {
		for _, entry := range generator.Items("files") {
			_, path := generatorFile(entry.Text())
			references = append(references, path)
		}
	}
	isNoPath := func(reference string) bool { return reference == "" || strings.Contains(reference, "\n") }
	return slices.DeleteFunc(references, isNoPath)
}

var remote = regexp.MustCompile(
	`^(\w[\w+.-]*://|git::|\w+@[\w.-]+:|(github|gitlab)\.com[/:]|bitbucket\.org/)|[?&](ref|version)=`)

// IsRemote reports whether kustomize would fetch a reference.
func IsRemote(reference string) bool { return remote.MatchString(reference) }

// Charts returns the entries of helmCharts.
func (k Kustomization) Charts(repository manifest.Repository) []manifest.Source {
	var sources []manifest.Source
	for _, entry := range k.Items("helmCharts") {
		sources = append(sources, k.chart(repository, entry, k.Text("helmGlobals", "chartHome")))
	}
	return sources
}

func (k Kustomization) chart(repository manifest.Repository, entry manifest.Document, home string) manifest.Source {
	s := manifest.Source{
		At: entry, Chart: entry.Text("name"), Version: entry.Text("version"),
		Name: entry.Text("releaseName"), Namespace: cmp.Or(entry.Text("namespace"), k.Text("namespace")),
	}
	s.Findings = manifest.Unmodelled(entry, chartFields...)
	s.AddAPIVersions(entry)
	home = cmp.Or(home, "charts") + "/" + s.Chart
	versioned := repository.Paths(k.Dir, home+"-"+s.Version+"/"+s.Chart+"/Chart.yaml")
	for _, metadata := range append(repository.Paths(k.Dir, home+"/Chart.yaml"), versioned...) {
		s.Dir = filepath.Dir(metadata)
	}
	if file := entry.Get("valuesFile"); file.Exists() {
		s.RequireValuesFile(repository, k.Dir, file.Text(), file)
	}
	switch inline := entry.Get("valuesInline"); entry.Text("valuesMerge") {
	case "replace":
		s.Values = []manifest.Document{inline}
	case "merge":
		s.Values = slices.Insert(s.Values, 0, inline)
	default:
		s.Values = append(s.Values, inline)
	}
	for _, file := range entry.Items("additionalValuesFiles") {
		s.RequireValuesFile(repository, k.Dir, file.Text(), file)
	}
	return s
}

// Generated is a ConfigMap or a Secret that a kustomization generates.
type Generated struct {
	manifest.Object

	// Behavior is create, merge or replace.
	Behavior string
}

// Generated returns the objects of the kustomization's generators, without a hash in their names. They are generated
// here and not by kustomize, so that each value keeps its position.
func (k Kustomization) Generated(t *tree.Tree) []Generated {
	var all []Generated
	for _, entry := range k.Items("configMapGenerator") {
		all = append(all, k.generate(t, entry, "ConfigMap"))
	}
	for _, entry := range k.Items("secretGenerator") {
		all = append(all, k.generate(t, entry, "Secret"))
	}
	return all
}

func (k Kustomization) generate(t *tree.Tree, entry manifest.Document, kind string) Generated {
	section := map[string]string{"ConfigMap": "data", "Secret": "stringData"}[kind]
	d := manifest.Assemble(nil, entry).WithText("v1", "apiVersion").WithText(kind, "kind")
	d = d.With(entry.Pick("name", "namespace"), "metadata")
	for _, key := range []string{"labels", "annotations"} {
		d = d.With(manifest.Merge(k.Get("generatorOptions", key), entry.Get("options", key)), "metadata", key)
	}
	set := func(key, value string, at manifest.Document) {
		d = d.With(manifest.Assemble(yamledit.String(value), at), section, key)
	}
	read := func(path string) manifest.Document {
		path, err := t.Resolve(k.Dir, path)
		var data []byte
		if err == nil {
			data, err = t.Read(path)
		}
		if err != nil { // Files with credentials are often not committed.
			d = d.WithText(manifest.Hidden, section, manifest.UnknownKeys)
			return manifest.Document{}
		}
		return manifest.WholeFile(t.Name(path), data)
	}
	for _, literal := range entry.Items("literals") {
		key, value, _ := strings.Cut(literal.Text(), "=")
		if last := len(value) - 1; last > 0 && value[0] == value[last] && strings.ContainsAny(value[:1], `"'`) {
			value = value[1:last]
		}
		set(key, value, literal)
	}
	for _, file := range entry.Items("envs") {
		for line := range strings.Lines(read(file.Text()).Text()) {
			// Unlike a literal, a line keeps its quotes and its trailing spaces.
			key, value, _ := strings.Cut(strings.TrimRight(strings.TrimLeft(line, " \t"), "\r\n"), "=")
			if key != "" && !strings.HasPrefix(key, "#") {
				set(key, value, file)
			}
		}
	}
	for _, file := range entry.Items("files") {
		key, path := generatorFile(file.Text())
		content := read(path) // It may change d.
		d = d.With(content, section, key)
	}
	return Generated{manifest.NewObject(d), entry.Text("behavior")}
}

// generatorFile parses KEY=PATH or PATH.
func generatorFile(entry string) (key, path string) {
	if key, path, ok := strings.Cut(entry, "="); ok {
		return key, path
	}
	return filepath.Base(entry), entry
}

// Package helm renders the charts of a repository with the helm program. Helm
// only gets a copy of the chart, without anything that would make it fetch or
// read elsewhere. Helm's own loader is not used, because it follows links out of the repository and loses positions.
package helm

import (
	"archive/tar"
	"bytes"
	"cmp"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/input/tree"
	"github.com/capiflags/capiflags/internal/yamledit"
	"github.com/capiflags/capiflags/internal/yamledit/stream"
)

// The files that Helm knows by name.
const (
	MetadataFile     = "Chart.yaml"
	ValuesFile       = "values.yaml"
	requirementsFile = "requirements.yaml"
)

// The limits on one chart with its subcharts, which also end a loop of links.
const (
	maxDepth = 16
	maxFiles = 20_000
)

// Owns reports whether an entry of a chart's folder is part of the chart, and so is not a standalone manifest.
func Owns(name string) bool {
	parts := []string{"templates", "charts", "crds", "files", "ci", "tests", MetadataFile, requirementsFile}
	return slices.Contains(parts, name) || strings.HasPrefix(name, "values")
}

// file is a file of a chart.
type file struct {
	// name is the name that findings use for the file.
	name string
	data []byte
}

func (f file) parse() (manifest.Document, error) { return manifest.Parse(f.name, f.data) }

// Chart is a chart in memory.
type Chart struct {
	// Dir is empty for a chart from an archive.
	Dir              string
	Metadata, Values manifest.Document
	Dependencies     []Dependency

	// files leaves out the subcharts.
	files map[string]file
}

// WithoutDefaults returns a copy of the chart that has no values.yaml.
func (c *Chart) WithoutDefaults() *Chart {
	copied := *c
	copied.Values, copied.files = manifest.Document{}, maps.Clone(c.files)
	delete(copied.files, ValuesFile)
	return &copied
}

// Dependency is a subchart, or an entry of dependencies, or both.
type Dependency struct {
	// Entry is absent for a chart that is in charts/ but is not listed in dependencies.
	Entry manifest.Document
	// Chart is nil when it is not in the repository.
	Chart *Chart
}

// Key returns the key of the dependency's values.
func (d Dependency) Key() string {
	if d.Entry.Exists() {
		return cmp.Or(d.Entry.Text("alias"), d.Entry.Text("name"))
	}
	return d.Chart.Metadata.Text("name")
}

// enabled evaluates the dependency's condition and tags in its parent's values.
func (d Dependency) enabled(values manifest.Document) bool {
	for condition := range strings.SplitSeq(d.Entry.Text("condition"), ",") {
		if on, ok := yamledit.Bool(values.Text(strings.Split(strings.TrimSpace(condition), ".")...)); ok {
			return on
		}
	}
	isUnset := func(tag manifest.Document) bool { return !values.Get("tags", tag.Text()).Exists() }
	isOn := func(tag manifest.Document) bool { return values.Bool("tags", tag.Text()) }
	tags := slices.DeleteFunc(d.Entry.Items("tags"), isUnset)
	return len(tags) == 0 || slices.ContainsFunc(tags, isOn)
}

// Load reads the chart in a folder.
func Load(t *tree.Tree, dir string) (*Chart, error) {
	return (&loader{tree: t}).load(dir, 0)
}

type loader struct {
	tree        *tree.Tree
	count, size int
}

func (l *loader) add(files map[string]file, key string, f file) error {
	l.count, l.size, files[key] = l.count+1, l.size+len(f.data), f
	// A template that cannot be decoded shows no hint of a provider, so its chart would be skipped in silence.
	if strings.Contains("/"+key, "/templates/") && tree.IsManifest(key) && path.Base(key)[0] != '.' {
		if _, err := stream.Decode(f.name, f.data); err != nil {
			return err
		}
	}
	if l.count > maxFiles || l.size > yamledit.MaxSize {
		return fmt.Errorf("it has more than %d files or %d MiB; shrink it with .helmignore",
			maxFiles, yamledit.MaxSize>>20)
	}
	return nil
}

func (l *loader) load(dir string, depth int) (*Chart, error) {
	files := map[string]file{}
	var rules ignoreRules
	if ignoreFile := l.tree.Has(dir, ".helmignore"); ignoreFile != "" {
		data, err := l.tree.Read(ignoreFile)
		if err != nil {
			return nil, err
		}
		rules = strings.Split(manifest.WholeFile(ignoreFile, data).Text(), "\n")
	}
	if err := l.readFolder(files, rules, "", []string{dir}); err != nil {
		return nil, err
	}
	return l.assemble(dir, files, depth)
}

// readFolder reads the last of the folders. The others are its parents, which reveal a loop of links.
func (l *loader) readFolder(files map[string]file, rules ignoreRules, prefix string, folders []string) error {
	entries, err := l.tree.List(folders[len(folders)-1])
	if err != nil {
		return err
	}
	for _, entry := range entries {
		switch key := prefix + entry.Name; {
		case entry.Err != nil || key == "crds" || slices.Contains(folders, entry.Path):
		case rules.ignores(key, entry.IsDir) && key != MetadataFile:
		case entry.IsDir:
			err = l.readFolder(files, rules, key+"/", append(slices.Clip(folders), entry.Path))
		default:
			// Helm will say so if it needs a file that cannot be read.
			if data, unreadable := l.tree.Read(entry.Path); unreadable == nil {
				err = l.add(files, key, file{l.tree.Name(entry.Path), data})
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// assemble builds a chart from its files, which include the files of its subcharts.
func (l *loader) assemble(dir string, files map[string]file, depth int) (*Chart, error) {
	if depth > maxDepth {
		return nil, errors.New("its dependencies form a cycle; remove one of them")
	}
	c := &Chart{Dir: dir, files: files}
	var requirements manifest.Document
	var errs [3]error
	c.Metadata, errs[0] = files[MetadataFile].parse()
	c.Values, errs[1] = manifest.ParseValues(files[ValuesFile].name, files[ValuesFile].data)
	requirements, errs[2] = files[requirementsFile].parse()
	if err := cmp.Or(errs[:]...); err != nil {
		return nil, err
	}
	vendored, err := l.subcharts(c, depth)
	if err != nil {
		return nil, err
	}
	for _, entry := range append(c.Metadata.Items("dependencies"), requirements.Items("dependencies")...) {
		d := Dependency{Entry: entry}
		hasName := func(sub *Chart) bool { return sub.Metadata.Text("name") == entry.Text("name") }
		if i := slices.IndexFunc(vendored, hasName); i >= 0 {
			d.Chart = vendored[i]
		} else if local := LocalDependency(l.tree, dir, entry); local != "" {
			if d.Chart, err = l.load(local, depth+1); err != nil {
				return nil, err
			}
		}
		c.Dependencies = append(c.Dependencies, d)
	}
	for _, sub := range vendored {
		if !slices.ContainsFunc(c.Dependencies, func(d Dependency) bool { return d.Chart == sub }) {
			c.Dependencies = append(c.Dependencies, Dependency{Chart: sub})
		}
	}
	return c, nil
}

// LocalDependency returns the folder of a file:// dependency, or "".
func LocalDependency(t *tree.Tree, dir string, entry manifest.Document) string {
	if reference, ok := strings.CutPrefix(entry.Text("repository"), "file://"); ok && dir != "" {
		if local, err := t.Resolve(dir, reference); err == nil && t.Has(local, MetadataFile) != "" {
			return local
		}
	}
	return ""
}

// subcharts takes the folders and archives of charts/ out of a chart's files.
func (l *loader) subcharts(c *Chart, depth int) ([]*Chart, error) {
	byFolder := map[string]map[string]file{}
	for key, f := range c.files {
		rest, ok := strings.CutPrefix(key, "charts/")
		if !ok {
			continue
		}
		delete(c.files, key)
		folder, within, nested := strings.Cut(rest, "/")
		if byFolder[folder] == nil {
			byFolder[folder] = map[string]file{}
		}
		if nested {
			byFolder[folder][within] = f
		} else if path.Ext(folder) == ".tgz" {
			// An archive that is only a Git LFS pointer counts as not vendored.
			if err := l.unpack(byFolder[folder], f); err != nil {
				delete(byFolder, folder)
			}
		}
	}
	var charts []*Chart
	for _, folder := range slices.Sorted(maps.Keys(byFolder)) {
		if _, ok := byFolder[folder][MetadataFile]; !ok {
			continue
		}
		dir, _ := l.tree.Resolve(c.Dir, "charts/"+folder)
		if !tree.IsDir(dir) {
			dir = ""
		}
		sub, err := l.assemble(dir, byFolder[folder], depth+1)
		if err != nil {
			return nil, err
		}
		charts = append(charts, sub)
	}
	return charts, nil
}

func (l *loader) unpack(files map[string]file, archive file) error {
	unzipped, err := gzip.NewReader(bytes.NewReader(archive.data))
	if err != nil {
		return err
	}
	for reader := tar.NewReader(io.LimitReader(unzipped, yamledit.MaxSize)); ; {
		header, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		_, key, _ := strings.Cut(path.Clean("/" + header.Name)[1:], "/")
		if header.Typeflag != tar.TypeReg || key == "" {
			continue
		}
		data, err := io.ReadAll(reader)
		if err := cmp.Or(err, l.add(files, key, file{archive.name, data})); err != nil {
			return err
		}
	}
}

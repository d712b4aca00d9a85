package input

import (
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/input/tree"
)

// This file finds what a deployer refers to when the deployer is not read exactly: it is a template, it is not valid
// YAML, or it has fields that are not modelled.

var (
	folderField    = regexp.MustCompile(`(?m)(?:^|[\s{])(?:chart|path): +["']?((?:[\w./-]|\{\{.*?\}\})+)`)
	templateAction = regexp.MustCompile(`(?:\{\{.*?\}\})+`)
)

// foldersNamedIn returns the folders that a file's chart and path fields may mean. A template's action matches any
// name, unless the field has nothing else.
func (l *loader) foldersNamedIn(file string) (folders []string) {
	data, _ := l.tree.Read(file) // An unreadable file names nothing.
	from := lookup{loader: l, from: []string{file}}
	var patterns []string
	for _, match := range folderField.FindAllSubmatch(data, -1) {
		patterns = append(patterns, path.Clean(templateAction.ReplaceAllString(string(match[1]), "*")))
	}
	for _, pattern := range unique(patterns) {
		if strings.Trim(pattern, "./*") != "" && !path.IsAbs(pattern) {
			folders = append(folders, filter(from.Paths("", pattern), tree.IsDir)...)
		}
	}
	return folders
}

// deployerText matches the text of a deployer that may name a folder.
var deployerText = regexp.MustCompile(`(?m)^releases:|^helm:|toolkit\.fluxcd\.io/v|argoproj\.io/v`)

// deploysProviderFolder reports whether a file that cannot be read is a deployer that names a provider's folder.
func (l *loader) deploysProviderFolder(file string) bool {
	data, _ := l.tree.Read(file)
	return deployerText.Match(data) && slices.ContainsFunc(l.foldersNamedIn(file), func(dir string) bool {
		return l.graph.mayDeployProvider(manifest.Source{Dir: dir})
	})
}

// addChart gives a chart's node its hints, and those of the folders that the chart's Applications or releases deploy.
func (g *graph) addChart(n *node, dir string) {
	hints := g.chartHints(dir)
	if n.add(hints); !hints.HasInstaller() || hints.MayContainProvider() {
		return
	}
	for _, folder := range g.foldersNamedInChart(dir) {
		n.use(g.source(manifest.Source{Dir: folder}))
	}
}

// foldersNamedInChart returns the folders that a chart's templates and values may mean.
func (l *loader) foldersNamedInChart(dir string) (folders []string) {
	for _, file := range l.tree.Glob(dir, "{values*.yaml,templates/**/*.{yaml,yml,tpl}}") {
		folders = append(folders, l.foldersNamedIn(file)...)
	}
	return folders
}

// filesNamedBy returns the files that any field of an object names, or whose ConfigMap or Secret it names.
func (l *loader) filesNamedBy(d manifest.Document) (files []string) {
	dirs := []string{filepath.Dir(l.pathOf(d)), l.tree.Root}
	var words []string
	d.Rewrite(func(value string) string {
		if value != "" && !strings.ContainsAny(value, " \n") {
			words = append(words, value)
		}
		return value
	})
	words = unique(words)
	for _, word := range words {
		// A file may be named relative to the chart.
		if dir, err := l.tree.Resolve(l.tree.Root, word); err == nil && l.isChart(dir) {
			dirs = append(dirs, dir)
		}
	}
	for _, word := range words {
		for _, dir := range dirs {
			if file := l.tree.Has(dir, strings.TrimPrefix(word, "/")); file != "" {
				files = append(files, file)
			}
		}
		for _, kind := range []string{"ConfigMap", "Secret"} {
			for _, o := range slices.Concat(l.found.objects.find(kind, "", word), l.unsearched().find(kind, "", word)) {
				files = append(files, l.pathOf(o.Document))
			}
		}
	}
	return files
}

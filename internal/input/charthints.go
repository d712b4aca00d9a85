package input

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"io"
	"path/filepath"
	"strings"

	"github.com/capiflags/capiflags/internal/input/helm"
	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/input/sources"
	"github.com/capiflags/capiflags/internal/input/tree"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// chartHints returns the hints of a chart with its subcharts.
func (l *loader) chartHints(dir string) sources.Hints {
	return l.charts.get(dir, func() sources.Hints {
		s := chartScan{loader: l, seen: map[string]bool{}}
		s.addChart(dir)
		return s.hints
	})
}

// chartScan gathers the hints of one chart.
type chartScan struct {
	*loader

	seen  map[string]bool
	hints sources.Hints
}

func (s *chartScan) list(dir string) []tree.Entry {
	if s.seen[dir] {
		return nil
	}
	s.seen[dir] = true
	entries, _ := s.tree.List(dir) // An unreadable folder gives no hints.
	return filter(entries, func(entry tree.Entry) bool { return entry.Err == nil })
}

func (s *chartScan) addChart(dir string) {
	var read helm.FileNames
	entries := s.list(dir)
	for _, entry := range entries {
		switch {
		case entry.Name == "templates":
			s.addFiles(entry, read.Add)
		case entry.Name == "charts" && entry.IsDir:
			for _, subchart := range s.list(entry.Path) {
				s.addSubchart(subchart)
			}
		case helm.IsMetadata(entry.Name):
			s.addDependencies(dir, entry)
		case helm.IsValues(entry.Name) && !entry.IsDir:
			data, _ := s.tree.Read(entry.Path)
			s.hints |= s.hintsOf(entry.Path, data).InValues()
		}
	}
	for _, entry := range entries {
		if read.Has(entry.Name) || entry.Name == "ci" {
			s.addFiles(entry, func([]byte) {})
		}
	}
}

// addFiles adds the hints of a file, or of all files below a folder, and passes on the content of each.
func (s *chartScan) addFiles(entry tree.Entry, visit func([]byte)) {
	if entry.IsDir {
		for _, child := range s.list(entry.Path) {
			s.addFiles(child, visit)
		}
	} else if helm.MayHoldManifests(entry.Name) {
		data, _ := s.tree.Read(entry.Path)
		s.hints |= s.hintsOf(entry.Path, data)
		visit(data)
	}
}

func (s *chartScan) addDependencies(dir string, file tree.Entry) {
	data, _ := s.tree.Read(file.Path)
	s.hints |= s.hintsOf(file.Path, data) & sources.Provider
	metadata, _ := manifest.Parse(file.Name, data)
	for _, dependency := range metadata.Items("dependencies") {
		if local := helm.LocalDependency(s.tree, dir, dependency); local != "" {
			s.addChart(local)
		} else if sources.IsModelled(dependency.Text("name")) {
			s.hints |= sources.Provider
		}
	}
}

func (s *chartScan) addSubchart(entry tree.Entry) {
	if entry.IsDir {
		s.addChart(entry.Path)
	} else if filepath.Ext(entry.Name) == ".tgz" {
		data, _ := s.tree.Read(entry.Path)
		budget := int64(yamledit.MaxSize)
		s.hints |= s.archiveHints(data, &budget)
		// An archive that cannot be unpacked, such as a Git LFS pointer, has no content to decide by.
		if !bytes.HasPrefix(data, []byte("\x1f\x8b")) && providerFile.MatchString(entry.Name) {
			s.hints |= sources.Provider
		}
	}
}

// archiveHints returns the hints in a packaged chart and its subcharts. It unpacks at most budget bytes.
func (l *loader) archiveHints(data []byte, budget *int64) (hints sources.Hints) {
	unzipped, err := gzip.NewReader(bytes.NewReader(data))
	if err != nil {
		return 0
	}
	for archive := tar.NewReader(unzipped); ; {
		header, err := archive.Next()
		if err != nil {
			return hints
		}
		// Past the budget nothing is known, so the chart is loaded and the limit is reported there.
		if *budget -= header.Size + 512; *budget < 0 {
			return sources.Provider
		}
		content, _ := io.ReadAll(archive) // The next header fails too.
		switch name := filepath.Base(header.Name); {
		case filepath.Ext(name) == ".tgz":
			hints |= l.archiveHints(content, budget)
		case helm.IsValues(name):
			hints |= l.scanner.Of(content).InValues()
		case helm.MayHoldManifests(name) && !helm.IsMetadata(name) && !strings.Contains(header.Name, "/crds/"):
			hints |= l.scanner.Of(content)
		}
	}
}

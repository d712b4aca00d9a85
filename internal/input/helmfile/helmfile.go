// Package helmfile reads the releases of a helmfile that is plain YAML.
package helmfile

import (
	"path/filepath"

	"github.com/capiflags/capiflags/internal/input/manifest"
)

// Sources returns the releases of a helmfile in a folder. Other files have none.
func Sources(file manifest.Document, dir string, repository manifest.Repository) []manifest.Source {
	var sources []manifest.Source
	for _, release := range file.Items("releases") {
		chart := release.Text("chart")
		if chart == "" || release.Text("installed") == "false" {
			continue
		}
		s := manifest.Source{
			At: release, Chart: manifest.ChartName(chart), Version: release.Text("version"),
			Name: release.Text("name"), Namespace: release.Text("namespace"),
		}
		for _, metadata := range repository.Paths(dir, chart+"/Chart.yaml") {
			s.Dir = filepath.Dir(metadata)
		}
		for _, values := range release.Items("values") {
			switch name := values.Text(); {
			case name == "":
				s.Values = append(s.Values, values)
			case filepath.Ext(name) == ".gotmpl":
				s.Findings = append(s.Findings, manifest.Missing(values, "this template is not rendered, so its settings are not checked"))
			default:
				s.RequireValuesFile(repository, dir, name, values)
			}
		}
		for _, entry := range release.Items("set") {
			s.SetValue(entry.Text("name"), entry.Get("value"))
		}
		sources = append(sources, s)
	}
	return sources
}

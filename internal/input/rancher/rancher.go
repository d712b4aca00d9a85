// Package rancher reads the HelmChart of RKE2 and K3s, and Fleet's fleet.yaml.
package rancher

import (
	"cmp"
	"path/filepath"

	"github.com/capiflags/capiflags/internal/input/manifest"
)

// Kinds are the kinds that deploy something.
var Kinds = []string{"HelmChart"}

// Sources returns what an object deploys. Other objects than a HelmChart have nothing.
func Sources(o manifest.Object) []manifest.Source {
	if !o.Is("helm.cattle.io", "HelmChart") {
		return nil
	}
	spec := o.Get("spec")
	s := manifest.Source{
		At: spec.Get("chart"), Chart: manifest.ChartName(spec.Text("chart")), Version: spec.Text("version"),
		Name: o.Name(), Namespace: cmp.Or(spec.Text("targetNamespace"), o.Namespace()),
	}
	s.AddValuesText(spec.Get("valuesContent"))
	s.Values = append(s.Values, spec.Get("values"))
	for path, value := range spec.Entries("set") {
		s.SetValue(path, value)
	}
	return []manifest.Source{s}
}

// FleetSources returns the chart that a fleet.yaml in a folder deploys, if it names one.
func FleetSources(file manifest.Document, dir string, repository manifest.Repository) []manifest.Source {
	helm := file.Get("helm")
	chart := cmp.Or(helm.Text("chart"), helm.Text("repo"))
	if chart == "" {
		return nil
	}
	s := manifest.Source{
		At: helm, Chart: manifest.ChartName(chart), Version: helm.Text("version"), Name: helm.Text("releaseName"),
		Namespace: cmp.Or(file.Text("namespace"), file.Text("defaultNamespace")), Values: []manifest.Document{helm.Get("values")},
	}
	for _, metadata := range repository.Paths(dir, chart+"/Chart.yaml") {
		s.Dir = filepath.Dir(metadata)
	}
	for _, entry := range helm.Items("valuesFiles") {
		s.RequireValuesFile(repository, dir, entry.Text(), entry)
	}
	return []manifest.Source{s}
}

// Package flux reads what Flux's HelmRelease and Kustomization ask to have deployed.
package flux

import (
	"cmp"
	"path"
	"path/filepath"
	"slices"

	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/text"
)

// Kinds are the kinds that deploy something, and Referenced those that they refer to.
var (
	Kinds      = []string{"HelmRelease", "Kustomization"}
	Referenced = []string{"GitRepository", "OCIRepository", "HelmChart", "ConfigMap", "Secret"}
)

// Sources returns what an object deploys. Other objects than Flux's have nothing.
func Sources(o manifest.Object, repository manifest.Repository) []manifest.Source {
	switch {
	case o.Is("helm.toolkit.fluxcd.io", "HelmRelease"):
		return []manifest.Source{helmRelease(o, repository)}
	case o.Is("kustomize.toolkit.fluxcd.io", "Kustomization"):
		return []manifest.Source{kustomization(o, repository)}
	default:
		return nil
	}
}

// find follows a reference, which stays in the object's namespace unless it names another.
func find(o manifest.Object, reference manifest.Document, repository manifest.Repository) (manifest.Object, bool) {
	return repository.Find(reference.Text("kind"), cmp.Or(reference.Text("namespace"), o.Namespace()), reference.Text("name"))
}

// revision returns the version that a GitRepository or an OCIRepository pins.
func revision(source manifest.Object) string {
	return cmp.Or(source.Text("spec", "ref", "semver"), source.Text("spec", "ref", "tag"))
}

func helmRelease(o manifest.Object, repository manifest.Repository) manifest.Source {
	s := manifest.Source{
		At: o.Get("spec", "chart"), Name: cmp.Or(o.Text("spec", "releaseName"), o.Name()),
		Namespace: cmp.Or(o.Text("spec", "targetNamespace"), o.Namespace()),
	}
	chart := o.Get("spec", "chart", "spec")
	if reference := o.Get("spec", "chartRef"); reference.Exists() {
		// Without the source in sight, its name is the best guess at the chart's.
		source, found := find(o, reference, repository)
		s.ChartIsGuess = !found
		s.At, s.Chart, s.Version = reference, cmp.Or(manifest.ChartName(source.Text("spec", "url")), reference.Text("name")), revision(source)
		chart = source.Get("spec")
	}
	if name := chart.Text("chart"); name != "" {
		s.Chart, s.Version = manifest.ChartName(name), chart.Text("version")
		if kind := chart.Text("sourceRef", "kind"); kind != "HelmRepository" {
			source, _ := find(o, chart.Get("sourceRef"), repository)
			s.Version = revision(source)
			for _, metadata := range repository.Paths("", path.Join(name, "Chart.yaml")) {
				s.Dir = filepath.Dir(metadata)
			}
		}
	}
	for _, file := range chart.Items("valuesFiles") {
		if s.Dir != "" {
			s.RequireValuesFile(repository, "", file.Text(), file)
		}
	}
	addValues(&s, o, repository)
	for _, renderer := range o.Items("spec", "postRenderers") {
		s.Overlay = manifest.Merge(s.Overlay, renderer.Get("kustomize"))
	}
	return s
}

// addValues adds valuesFrom in order, then values, and then the entries with a targetPath.
func addValues(s *manifest.Source, o manifest.Object, repository manifest.Repository) {
	var targeted manifest.Source
	for _, reference := range o.Items("spec", "valuesFrom") {
		holder, found := find(o, reference, repository)
		data, _ := holder.Data()
		value, ok := data[cmp.Or(reference.Text("valuesKey"), "values.yaml")]
		switch target := reference.Text("targetPath"); {
		case !ok && (found || !reference.Bool("optional")):
			s.Findings = append(s.Findings, manifest.Missing(reference, "the values of the %s %s are encrypted or not in the repository, so they are not checked",
				text.Name(reference.Text("kind")), text.Name(reference.Text("name"))))
		case !ok:
		case target != "":
			targeted.SetValue(target, value)
		default:
			s.AddValuesText(value)
			value = s.Values[len(s.Values)-1]
		}
		if holder.Kind == "Secret" {
			s.Secrets = append(s.Secrets, value)
		}
	}
	s.Values = slices.Concat(s.Values, []manifest.Document{o.Get("spec", "values")}, targeted.Values)
}

func kustomization(o manifest.Object, repository manifest.Repository) manifest.Source {
	spec := o.Get("spec")
	s := manifest.Source{At: spec, Recurse: true, Variables: map[string]string{}}
	if spec.Get("path").Exists() {
		s.At = spec.Get("path")
	}
	s.Overlay = spec.Pick("patches", "patchesStrategicMerge", "patchesJson6902", "images", "components", "namePrefix", "nameSuffix").
		With(spec.Get("targetNamespace"), "namespace")

	folder := path.Clean("./" + spec.Text("path"))
	if source, ok := find(o, spec.Get("sourceRef"), repository); ok && revision(source) != "" {
		s.Remote = source.Text("spec", "url") + "//" + folder + "?ref=" + revision(source)
	}
	// Every source has a top, so that says nothing of whether it is this repository.
	if folder != "." || spec.Text("sourceRef", "name") == "flux-system" {
		for _, dir := range repository.Paths("", folder) {
			s.Dir = dir
		}
	}

	for _, reference := range spec.Items("postBuild", "substituteFrom") {
		holder, _ := find(o, reference, repository)
		data, _ := holder.Data()
		for name, value := range data {
			s.Variables[name] = value.Text()
		}
	}
	for name, value := range spec.Entries("postBuild", "substitute") {
		s.Variables[name] = value.Text()
	}
	return s
}

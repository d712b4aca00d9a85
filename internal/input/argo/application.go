// Package argo reads what Argo CD's Application and ApplicationSet ask to have deployed.
package argo

import (
	"cmp"
	"path"
	"strings"

	"github.com/capiflags/capiflags/internal/imageref"
	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/yamledit"
)

const group = "argoproj.io"

// Kinds are the kinds that deploy something.
var Kinds = []string{"Application", "ApplicationSet"}

// Sources returns what an object deploys. Other objects than Argo CD's have nothing.
func Sources(o manifest.Object, repository manifest.Repository) []manifest.Source {
	switch {
	case o.Is(group, "Application"):
		return application(o.Document, repository)
	case o.Is(group, "ApplicationSet"):
		return applicationSet(o, repository)
	default:
		return nil
	}
}

// entries returns an Application's sources. The list wins over the single one.
func entries(app manifest.Document) []manifest.Document {
	if list := app.Items("spec", "sources"); len(list) > 0 || !app.Get("spec", "source").Exists() {
		return list
	}
	return []manifest.Document{app.Get("spec", "source")}
}

func application(app manifest.Document, repository manifest.Repository) []manifest.Source {
	var sources []manifest.Source
	for _, entry := range entries(app) {
		s := manifest.Source{
			At: entry, Chart: manifest.ChartName(entry.Text("chart")), Version: entry.Text("targetRevision"),
			Name:      cmp.Or(entry.Text("helm", "releaseName"), app.Text("metadata", "name")),
			Namespace: app.Text("spec", "destination", "namespace"), Recurse: entry.Bool("directory", "recurse"),
			Overlay: overlay(entry.Get("kustomize")),
		}
		if strings.Contains(s.Namespace, "{{") {
			s.Namespace = ""
		}
		switch url, folder := entry.Text("repoURL"), entry.Text("path"); {
		case s.Chart != "":
		case strings.HasPrefix(url, "oci://"):
			s.Chart = manifest.ChartName(url)
		case folder != "":
			s.Chart, s.Remote = path.Base(folder), url+"//"+path.Clean(folder)+"?ref="+s.Version
			for _, dir := range repository.Paths("", folder) {
				s.Dir = dir
			}
		default: // It only lends its files to the others.
			continue
		}
		addValues(&s, entry.Get("helm"), repository)
		sources = append(sources, s)
	}
	return sources
}

// fromTop returns the rest of a path that starts at the top of a repository.
func fromTop(file string) (string, bool) {
	if strings.HasPrefix(file, "$") || strings.HasPrefix(file, "/") {
		_, rest, _ := strings.Cut(file, "/")
		return rest, true
	}
	return file, false
}

// addValues adds valueFiles in order, then the inline values, and then parameters.
func addValues(s *manifest.Source, helm manifest.Document, repository manifest.Repository) {
	for _, file := range helm.Items("valueFiles") {
		name, atTop := fromTop(file.Text())
		dir := s.Dir
		if atTop {
			dir = ""
		} else if dir == "" { // It is one of the remote chart's own files.
			continue
		}
		if !s.AddValuesFile(repository, dir, name, file) && (!helm.Bool("ignoreMissingValueFiles") || strings.Contains(name, "{{")) {
			s.Findings = append(s.Findings, manifest.Missing(file, "the values file %s is not in the repository, so its settings are not checked", text.Quote(name)))
		}
	}
	switch values := helm.Get("values"); {
	case helm.Get("valuesObject").Exists():
		s.Values = append(s.Values, helm.Get("valuesObject"))
	case strings.Contains(values.Text(), "{{"):
		// A line that the generators could not fill in would spoil the others.
		s.Findings = append(s.Findings, manifest.Missing(values, "the lines with {{ }} depend on what is not in the repository, so they are not checked"))
		s.AddValuesText(values.Rewrite(withoutTemplates))
	default:
		s.AddValuesText(values)
	}
	for _, parameter := range helm.Items("parameters") {
		s.SetValue(parameter.Text("name"), parameter.Get("value"))
	}
	for i, values := range s.Values {
		s.Values[i] = values.Rewrite(func(value string) string { return placeholder.ReplaceAllLiteralString(value, manifest.Hidden) })
	}
}

func withoutTemplates(values string) string {
	lines := strings.Split(values, "\n")
	for i, line := range lines {
		if lines[i] = placeholder.ReplaceAllLiteralString(line, manifest.Hidden); strings.HasPrefix(strings.TrimSpace(line), "{{") {
			lines[i] = ""
		}
	}
	return strings.Join(lines, "\n")
}

// overlay returns a source's kustomize settings in the form of a kustomization.
func overlay(settings manifest.Document) manifest.Document {
	k := settings.Pick("namespace", "namePrefix", "nameSuffix", "commonLabels", "patches", "components")
	images := yamledit.Append(nil)
	for _, image := range settings.Items("images") {
		// It is written as for `kustomize edit set image`: [OLD=]NEW[:TAG].
		old, replacement, renamed := strings.Cut(image.Text(), "=")
		if !renamed {
			replacement = old
		}
		name, tag := imageref.Split(replacement)
		old, _ = imageref.Split(old)
		images = yamledit.Append(images, manifest.Document{}.WithText(old, "name").WithText(name, "newName").WithText(tag, "newTag").Node)
	}
	if len(images.Content) > 0 {
		k = k.With(manifest.Assemble(images, settings.Get("images")), "images")
	}
	return k
}

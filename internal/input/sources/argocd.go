package sources

import (
	"bytes"
	"cmp"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/gobwas/glob"

	"github.com/capiflags/capiflags/internal/imageref"
	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// entries returns an Application's sources. A hydrator overrides spec.sources, which overrides spec.source.
func entries(app manifest.Document) []manifest.Document {
	if dry := app.Get("spec", "sourceHydrator", "drySource"); dry.Exists() {
		return []manifest.Document{dry}
	}
	if list := app.Items("spec", "sources"); len(list) > 0 || !app.Get("spec", "source").Exists() {
		return list
	}
	return []manifest.Document{app.Get("spec", "source")}
}

// application reads an Argo CD Application.
func application(app manifest.Object, env Env) (request Request) {
	spec := app.Get("spec")
	unmodelled := slices.Concat(
		manifest.Unmodelled(spec, "source", "sources", "sourceHydrator", "destination", "project", "syncPolicy",
			"ignoreDifferences", "info", "revisionHistoryLimit"),
		manifest.Unmodelled(spec.Get("destination"), "name", "server", "namespace"),
		manifest.Unmodelled(spec.Get("sourceHydrator"), "drySource", "syncSource", "hydrateTo"))
	for _, entry := range entries(app.Document) {
		s := argoSource(entry, env)
		if s.Chart == "" { // A source with only a ref has nothing to build.
			continue
		}
		entry = withOverrides(&s, entry, app.Name(), env)
		s.Replaces = len(request.Sources) > 0
		s.Name = known(cmp.Or(entry.Text("helm", "releaseName"), app.Name()))
		s.Namespace = known(cmp.Or(entry.Text("helm", "namespace"), spec.Text("destination", "namespace")))
		s.Findings = slices.Concat(s.Findings, unmodelled, unknownIn(entry), manifest.Unmodelled(entry,
			"repoURL", "path", "chart", "targetRevision", "ref", "name", "helm", "kustomize", "directory"))
		addHelm(&s, entry.Get("helm"), env)
		addKustomize(&s, entry.Get("kustomize").RewriteWithKeys(hide))
		addDirectory(&s, entry.Get("directory"), env)
		request.Sources = append(request.Sources, s)
	}
	return request
}

// argoSource returns the chart or the folder that one of an Application's sources names.
func argoSource(entry manifest.Document, env Env) manifest.Source {
	s := manifest.Source{At: entry, Version: known(entry.Text("targetRevision"))}
	switch url, folder, chart := entry.Text("repoURL"), entry.Text("path"), entry.Text("chart"); {
	case chart != "":
		s.Version = manifest.ChartVersion(known(chart), s.Version)
		if s.Chart = manifest.ChartName(hide(chart)); strings.Contains(chart, "/") {
			s.Dir = env.chartDir("", chart)
		}
	case strings.HasPrefix(url, "oci://"):
		s.Chart, s.Version = manifest.ChartName(hide(url)), manifest.ChartVersion(known(url), s.Version)
	case folder != "":
		s.Chart, s.Remote = path.Base(hide(folder)), hide(url+"//"+path.Clean(folder)+"?ref="+s.Version)
		// A provider's own repository has folders, such as config/default, that this repository may have too.
		if !gitURL.MatchString(s.Remote) || len(inRepository(env.Registry, repositoryName(url))) == 0 {
			s.Dir = cmp.Or(env.Paths("", folder)...)
		}
	}
	return s
}

// withOverrides applies the files with which a folder overrides the settings of the Applications that deploy it.
func withOverrides(s *manifest.Source, entry manifest.Document, app string, env Env) manifest.Document {
	if s.Dir == "" {
		return entry
	}
	own := ".argocd-source-" + unknown.ReplaceAllString(app, "*") + ".yaml"
	for _, name := range []string{".argocd-source.yaml", own} {
		for _, file := range env.Paths(s.Dir, name) {
			override, err := env.Document(file)
			switch {
			case err != nil:
				s.Findings = append(s.Findings, manifest.Broken(entry, "an override file is left out: %v", err))
			case strings.Contains(name, "*"):
				s.Findings = append(s.Findings, notRendered(override))
			default:
				s.Files, entry = append(s.Files, file), manifest.Merge(entry, override)
			}
		}
	}
	return entry
}

// buildVariable matches the variables that Argo CD substitutes in a Helm parameter.
var buildVariable = regexp.MustCompile(`\$\{?(?:ARGOCD|KUBE)_`)

// addHelm adds valueFiles in order, then the inline values, and then parameters.
func addHelm(s *manifest.Source, helm manifest.Document, env Env) {
	s.Findings = append(s.Findings, manifest.Unmodelled(helm,
		"valueFiles", "ignoreMissingValueFiles", "values", "valuesObject", "parameters", "releaseName", "namespace",
		"apiVersions", "version", "passCredentials", "skipCrds", "skipTests", "skipSchemaValidation")...)
	s.AddAPIVersions(helm)
	for _, file := range helm.Items("valueFiles") {
		addValueFile(s, file, helm.Bool("ignoreMissingValueFiles"), env)
	}
	if object := helm.Get("valuesObject"); object.Exists() {
		s.Values = append(s.Values, object)
	} else {
		s.AddValuesText(helm.Get("values").Rewrite(withoutLogic))
	}
	for i, values := range s.Values {
		s.Values[i] = values.RewriteWithKeys(hide)
	}
	for _, parameter := range helm.Get("parameters").Rewrite(hide).Items() {
		// Argo CD's decoder ignores case, and its own tools write forcestring.
		s.Findings = append(s.Findings,
			manifest.Unmodelled(parameter, "name", "value", "forceString", "forcestring")...)
		set, value := s.SetValue, parameter.Get("value")
		if parameter.Bool("forceString") || parameter.Bool("forcestring") {
			set = s.SetString
		}
		if buildVariable.MatchString(value.Text()) {
			s.Findings = append(s.Findings, notRendered(value))
		}
		set(parameter.Text("name"), value)
	}
}

// fromTop returns the rest of a path that starts at the top of a repository.
func fromTop(file string) (string, bool) {
	if strings.HasPrefix(file, "$") && !buildVariable.MatchString(file) || strings.HasPrefix(file, "/") {
		_, rest, _ := strings.Cut(file, "/")
		return rest, true
	}
	return file, false
}

func addValueFile(s *manifest.Source, file manifest.Document, optional bool, env Env) {
	name, atTop := fromTop(file.Text())
	switch {
	case atTop && s.AddValuesFile(env, "", name, file),
		!atTop && s.Dir != "" && s.AddValuesFile(env, s.Dir, name, file):
		return
	case !atTop && s.Dir == "" && path.Clean(name) == "values.yaml": // These are the defaults of a remote chart.
		return
	}
	// A file is known to be absent only if this repository is where Argo CD would look for it.
	isAbsent := known(path.Base(name)) != "" || path.Ext(name) != "" && known(path.Ext(name)) != ""
	isAbsent = isAbsent && !strings.Contains(name, "://") && !buildVariable.MatchString(name) &&
		(atTop && !env.isElsewhere(name) || !atTop && (s.Dir != "" || s.Remote == ""))
	if !optional || !isAbsent {
		s.Findings = append(s.Findings, manifest.MissingValuesFile(file, unknown.ReplaceAllString(name, "*")))
	}
}

// isElsewhere reports whether a path starts with a folder that this repository lacks, and so belongs to another.
func (e Env) isElsewhere(name string) bool {
	top, _, isNested := strings.Cut(path.Clean(strings.TrimPrefix(name, "/")), "/")
	return isNested && len(e.Paths("", unknown.ReplaceAllString(top, "*"))) == 0
}

// addKustomize adds a source's kustomize settings, in the form of a kustomization.
func addKustomize(s *manifest.Source, settings manifest.Document) {
	applied := []string{
		"namespace", "namePrefix", "nameSuffix", "commonLabels", "commonAnnotations", "patches", "components",
	}
	s.Overlay = settings.Pick(applied...)
	s.Findings = append(s.Findings, manifest.Unmodelled(settings, append(applied,
		"images", "replicas", "version", "forceCommonLabels", "forceCommonAnnotations", "commonAnnotationsEnvsubst",
		"labelWithoutSelector", "labelIncludeTemplates", "ignoreMissingComponents")...)...)
	images := yamledit.Append(nil)
	for _, image := range settings.Items("images") {
		// An entry is written as for `kustomize edit set image`: [OLD=]NEW[:TAG].
		parts := strings.SplitN(image.Text(), "=", 2)
		old, _ := imageref.Split(parts[0])
		name, tag := imageref.Split(parts[len(parts)-1])
		entry := manifest.Document{}.WithText(old, "name").WithText(name, "newName").WithText(tag, "newTag")
		images = yamledit.Append(images, entry.Node)
	}
	if len(images.Content) > 0 {
		s.Overlay = s.Overlay.With(manifest.Assemble(images, settings.Get("images")), "images")
	}
}

// skipMarker makes Argo CD leave out a file of a plain folder, wherever in the file the marker is.
const skipMarker = "+argocd:skip-file-rendering"

// addDirectory selects the files of a plain folder. In Argo CD's globs a * also matches a slash, and a malformed
// glob matches nothing.
func addDirectory(s *manifest.Source, settings manifest.Document, env Env) {
	s.Findings = append(s.Findings, manifest.Unmodelled(settings, "recurse", "include", "exclude", "jsonnet")...)
	s.Findings = append(s.Findings, manifest.Unmodelled(settings.Get("jsonnet"))...)
	s.Recurse = settings.Bool("recurse")
	dir, include, exclude := s.Dir, known(settings.Text("include")), known(settings.Text("exclude"))
	included, excluded := matcher(cmp.Or(include, "*")), matcher(exclude)
	s.LeavesOut = func(file string) bool {
		name, _ := filepath.Rel(dir, file) // Both are absolute.
		content, _ := env.Read(file)       // A file that cannot be read is reported elsewhere.
		return excluded(filepath.ToSlash(name)) || !included(filepath.ToSlash(name)) ||
			bytes.Contains(content, []byte(skipMarker))
	}
}

func matcher(pattern string) func(string) bool {
	compiled, err := glob.Compile(pattern)
	return func(name string) bool { return err == nil && compiled.Match(name) }
}

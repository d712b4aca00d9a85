package sources

import (
	"cmp"
	"crypto/sha256"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/capiflags/capiflags/internal/cmdline"
	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// The allowlists hold the fields that are applied, and then those that cannot change a provider.
var (
	fluxReleaseFields = slices.Concat(fluxCommonFields, []string{
		"chart", "chartRef", "releaseName", "values", "valuesFrom", "postRenderers", "postRenderStrategy",
		"driftDetection", "install", "maxHistory", "persistentClient", "rollback", "storageNamespace", "test",
		"uninstall", "upgrade", "waitStrategy",
	})
	fluxChartFields = []string{
		"chart", "version", "sourceRef", "valuesFile", "valuesFiles", "ignoreMissingValuesFiles",
		"accessFrom", "interval", "reconcileStrategy", "suspend", "verify",
	}
)

func fluxHelmRelease(o manifest.Object, env Env) Request {
	o.Document = o.WithoutRepeatedKeys()
	spec := o.Get("spec")
	s := manifest.Source{
		At: spec.Get("chart"), Name: fluxReleaseName(o), Namespace: cmp.Or(spec.Text("targetNamespace"), o.Namespace()),
		Findings: append(manifest.Unmodelled(spec, fluxReleaseFields...), unmodelledMetadata(spec)...),
	}
	// With preserveValues, the values of earlier releases stay in force.
	if spec.Bool("upgrade", "preserveValues") {
		s.Findings = append(s.Findings, manifest.Unmodelled(spec.Get("upgrade").Pick("preserveValues"))...)
	}
	chart, owner := spec.Get("chart", "spec"), o
	if reference := spec.Get("chartRef"); reference.Exists() {
		// If the source is not in the repository, its name is the best guess at the chart's name.
		source, found := env.follow(o, reference)
		s.At, s.Version, s.ChartIsGuess = reference, revision(source), !found
		s.Chart = cmp.Or(manifest.ChartName(source.Text("spec", "url")), reference.Text("name"))
		kind, name := reference.Text("kind"), reference.Text("name")
		if fluxVariable.MatchString(s.Version) ||
			!found && env.Declares(kind, cmp.Or(reference.Text("namespace"), o.Namespace()), name) {
			s.Findings = append(s.Findings, manifest.Missing(reference, "the chart's version is not known, as the "+
				"%s %s has an unset variable, is ambiguous or is not in the checked folders; "+
				"deploy it with the release", text.Name(kind), text.Name(name)))
		}
		if chart, owner = source.Get("spec"), source; source.Kind == "OCIRepository" {
			s.Findings = append(s.Findings, manifest.Unmodelled(chart, fluxSourceFields...)...)
		}
	}
	if name := chart.Text("chart"); name != "" {
		s.Chart, s.Version = manifest.ChartName(name), chart.Text("version")
		s.Findings = append(s.Findings, manifest.Unmodelled(chart, fluxChartFields...)...)
		reference, folder := chart.Get("sourceRef"), path.Clean(name)
		if reference.Text("kind") != "HelmRepository" && locate(&s, owner, reference, folder, env) != otherSource {
			s.Dir = env.chartDir("", folder)
		}
		addFluxValuesFiles(&s, chart, env)
	}
	addFluxValues(&s, o, env)
	for _, renderer := range spec.Items("postRenderers") {
		settings := renderer.Get("kustomize")
		s.PostRenderers = append(s.PostRenderers, settings.Pick(fluxOverlayFields...))
		s.Findings = slices.Concat(s.Findings,
			manifest.Unmodelled(renderer, "kustomize"), manifest.Unmodelled(settings, fluxOverlayFields...))
	}
	// The operator's chart renders its providers as hooks.
	if spec.Text("postRenderStrategy") == "nohooks" && len(s.PostRenderers) > 0 {
		s.Findings = append(s.Findings, manifest.Unmodelled(spec.Pick("postRenderStrategy"))...)
	}
	return Request{Sources: []manifest.Source{s}}
}

// fluxReleaseName returns the name of the Helm release, which Flux shortens to Helm's limit with a hash.
func fluxReleaseName(o manifest.Object) string {
	const limit, hashLength = 53, 12
	name := o.Name()
	if namespace := o.Text("spec", "targetNamespace"); namespace != "" {
		name = namespace + "-" + name
	}
	if name = cmp.Or(o.Text("spec", "releaseName"), name); len(name) > limit {
		return fmt.Sprintf("%s-%x", name[:limit-hashLength-1], sha256.Sum256([]byte(name)))[:limit]
	}
	return name
}

// addFluxValuesFiles adds the files that replace the chart's values.yaml.
func addFluxValuesFiles(s *manifest.Source, chart manifest.Document, env Env) {
	files := chart.Items("valuesFiles")
	if file := chart.Get("valuesFile"); file.Exists() {
		files = slices.Insert(files, 0, file)
	}
	for _, file := range files {
		switch {
		case s.Dir == "" && path.Base(file.Text()) == "values.yaml":
		case s.Dir == "":
			s.Findings = append(s.Findings, manifest.Missing(file, "the values file %s is part of a chart that is "+
				"not in the repository, so its settings are not checked; move them to values", text.Quote(file.Text())))
		case chart.Bool("ignoreMissingValuesFiles"):
			s.AddValuesFile(env, "", file.Text(), file)
		default:
			s.RequireValuesFile(env, "", file.Text(), file)
		}
	}
	s.WithoutDefaults = len(s.Files) > 0
}

// addFluxValues adds valuesFrom in order, and then values.
func addFluxValues(s *manifest.Source, o manifest.Object, env Env) {
	var from manifest.Source
	inline := o.Get("spec", "values")
	for _, reference := range o.Items("spec", "valuesFrom") {
		s.Findings = append(s.Findings,
			manifest.Unmodelled(reference, "kind", "name", "valuesKey", "targetPath", "literal", "optional")...)
		holder, found := env.follow(o, reference)
		data, hidden := holder.Data()
		key := cmp.Or(reference.Text("valuesKey"), "values.yaml")
		value, ok := data[key]
		isHidden := slices.Contains(hidden, key) || slices.Contains(hidden, manifest.UnknownKeys)
		switch target := reference.Text("targetPath"); {
		case ok && target == "":
			// Unlike Helm, Flux reads only the first document.
			values, err := value.Embedded()
			if from.Values = append(from.Values, values); err != nil {
				from.AddValuesText(value) // It reports the error.
			}
		case ok:
			overrides := overridesInline(target, manifest.Merge(from.Values...), inline)
			from.Values = append(from.Values, inline)
			setTarget(&from, reference, value)
			if overrides {
				edited := manifest.Source{Values: []manifest.Document{inline}}
				setTarget(&edited, reference, value)
				inline = manifest.Merge(edited.Values...)
			}
		case found && !isHidden && reference.Bool("optional"), !found && env.isAbsent(o, reference):
		default:
			s.Findings = append(s.Findings, manifest.Missing(reference, "the values of the %s %s are encrypted, "+
				"ambiguous or not in the checked folders, so they are not checked; commit them beside the release",
				text.Name(reference.Text("kind")), text.Name(reference.Text("name"))))
		}
		cmdline.ReplacePlaceholders(value.Text(), func(p cmdline.Placeholder) string {
			s.Unfilled = append(s.Unfilled, p.Name)
			return ""
		})
		s.FromSecret = s.FromSecret || ok && holder.HoldsSecret()
	}
	s.Values = slices.Concat(s.Values, from.Values, []manifest.Document{inline})
	s.Findings = append(s.Findings, from.Findings...)
}

// overridesInline reports whether a targetPath wins over the inline values. Flux merges those values last, but its
// earlier merge shares each mapping that only they have, and a targetPath within such a mapping changes them too.
func overridesInline(target string, earlier, inline manifest.Document) bool {
	keys := strings.Split(strings.ReplaceAll(target, "[", ".["), ".")
	for _, key := range keys[:len(keys)-1] {
		if earlier, inline = earlier.Get(key), inline.Get(key); inline.Exists() && !earlier.Exists() {
			return true
		}
	}
	return false
}

// setTarget sets the value of a reference's targetPath. A value in quotes is a string without those quotes.
func setTarget(s *manifest.Source, reference, value manifest.Document) {
	target, written := reference.Text("targetPath"), value.Text()
	isIn := func(quote string) bool { return strings.HasPrefix(written, quote) && strings.HasSuffix(written, quote) }
	switch {
	case reference.Bool("literal"):
		s.SetString(target, value)
	case isIn(`"`) || isIn("'"):
		s.SetString(target, manifest.Assemble(yamledit.String(strings.Trim(written, `"'`)), value))
	default:
		s.SetValue(target, value)
	}
}

package sources

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"text/template"

	"gopkg.in/yaml.v3"

	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// maxGenerated bounds the sets of parameters that the generators of one ApplicationSet yield together.
const maxGenerated = 20_000

// generation is the state of reading one ApplicationSet.
type generation struct {
	renderer

	env   Env
	spent int
	// findings apply to every Application.
	findings []manifest.Finding
	// checked holds the parts of the generators that allow has seen, and files holds the matches of each pattern.
	checked map[*yaml.Node]bool
	files   map[string][]string
}

// spend counts sets of parameters, and reports whether they are within the limit.
func (g *generation) spend(count int) bool {
	g.spent += count
	return g.spent <= maxGenerated
}

// allow applies an allowlist. A matrix visits its second generator many times, but each field is reported once.
func (g *generation) allow(mapping manifest.Document, fields ...string) {
	if !g.checked[mapping.Node] {
		g.checked[mapping.Node] = true
		g.findings = append(g.findings, manifest.Unmodelled(mapping, fields...)...)
	}
}

func (g *generation) render(d manifest.Document, p parameters) manifest.Document {
	return d.RewriteWithKeys(func(text string) string { return g.fill(text, p) })
}

// applicationSet reads an Argo CD ApplicationSet. Each distinct Application that it generates is read once.
func applicationSet(o manifest.Object, env Env) (request Request) {
	spec := o.Get("spec")
	g := &generation{env: env, checked: map[*yaml.Node]bool{}, files: map[string][]string{}}
	g.renderer = renderer{isGo: spec.Bool("goTemplate"), parsed: map[string]*template.Template{}}
	for _, option := range spec.Items("goTemplateOptions") {
		g.isStrict = option.Text() == "missingkey=error"
	}
	g.allow(spec, "generators", "template", "templatePatch", "goTemplate", "goTemplateOptions", "syncPolicy",
		"strategy", "preservedFields", "applyNestedSelectors", "ignoreApplicationDifferences")
	g.allow(spec.Get("template"), "metadata", "spec")

	seen := map[string]bool{}
	for _, generator := range spec.Items("generators") {
		app := spec.Get("template")
		for _, settings := range generator.Entries() {
			if own := settings.Get("template"); own.Exists() {
				app = manifest.Merge(app, withoutBlanks(own))
			}
		}
		app = app.Pick("spec").With(app.Get("metadata", "name"), "metadata", "name")
		for _, p := range g.generate(generator, parameters{}) {
			request.Sources = append(request.Sources, g.read(app, spec.Get("templatePatch"), p, seen)...)
		}
	}
	if !g.spend(0) {
		return Request{Refusal: &yamledit.Error{Position: spec.Get("generators").Position(), Message: fmt.Sprintf(
			"the generators yield more than the limit of %d sets of parameters; "+
				"split the ApplicationSet, or exclude this file", maxGenerated)}}
	}
	for i := range request.Sources {
		request.Sources[i].Findings = append(request.Sources[i].Findings, g.findings...)
	}
	return request
}

// withoutBlanks drops the empty strings that the CRD makes a generator's template repeat. They override nothing.
func withoutBlanks(d manifest.Document) manifest.Document {
	var kept manifest.Document
	for key, value := range d.Entries() {
		if value.Node.ShortTag() == "!!map" {
			value = withoutBlanks(value)
		}
		if value.Exists() && (value.Text() != "" || len(value.Node.Content) > 0) {
			kept = kept.With(value, key)
		}
	}
	return kept
}

// read returns the sources of the Applications that one set of parameters gives, unless they have been seen.
func (g *generation) read(app, patch manifest.Document, p parameters, seen map[string]bool) (all []manifest.Source) {
	if !g.spend(0) {
		return nil
	}
	app = g.render(app, p)
	var findings []manifest.Finding
	if patch.Exists() {
		mayAddChart := strings.Contains(patch.Text(), manifest.OperatorName)
		patch = g.render(patch, p)
		changes, err := patch.Rewrite(withoutLogic).Embedded()
		if err != nil || unknownLogic.MatchString(patch.Text()) {
			findings = append(findings, notRendered(patch))
			// No other source would carry the warning if only the lost part of the patch names the chart.
			if mayAddChart && !seen[manifest.OperatorName] {
				seen[manifest.OperatorName] = true
				all = append(all, manifest.Source{At: patch, ConcernsProvider: true, Findings: findings})
			}
		}
		app = manifest.Merge(app, changes)
	}
	for _, c := range g.guess(app) {
		chosen := manifest.NewObject(app.RewriteWithKeys(c.apply))
		sources := application(chosen, g.env).Sources
		// The name matters only where it selects an override file.
		identity := string(yamledit.JSON(chosen.Pick("spec").Node)) + strconv.Itoa(len(findings))
		for _, s := range sources {
			identity += fmt.Sprint(s.Files)
		}
		if seen[identity] {
			continue
		}
		seen[identity] = true
		for _, s := range sources {
			if s.Variant = known(chosen.Name()); s.Variant == "" {
				s.Variant = "#" + strconv.Itoa(len(seen))
			}
			s.Findings = slices.Concat(s.Findings, findings)
			all = append(all, s)
		}
	}
	return all
}

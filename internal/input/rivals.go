package input

import (
	"bytes"
	"context"
	"fmt"
	"slices"

	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/input/sources"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/workload"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// Several builds may deploy an object in different forms. A reference means the form of the nearest build. If the files
// leave a choice, the first form is checked, and each rival form is reported if it would change a provider.

// maxRivals bounds the rivals that are built for one source. Any more are reported without a build.
const maxRivals = 20

// unchecked returns the warning that a provider depends on this form, which the object at a position refers to.
func (l *loader) unchecked(f form, at yamledit.Position) manifest.Finding {
	const format = "a provider depends on the %s %s, which is not checked as %s builds it; %s"
	builder, fix := f.path, "deploy both objects with one kustomization for each cluster"
	inputs := manifest.Inputs{Settings: []string{f.content}}
	if f.Unapplied != nil {
		builder, fix = l.tree.Path(f.Unapplied.File), manifest.CheckRendered
		inputs.Paths = []string{builder, l.pathOf(f.Document)}
	}
	finding := manifest.Incomplete(translate.CodeNotModelled, at, format,
		f.Kind, text.Name(f.Name()), text.Name(l.tree.Name(builder)), fix)
	finding.Inputs = inputs
	return finding
}

// request returns what an object asks to have installed, with the rivals of each source.
func (l lookup) request(o manifest.Object) sources.Request {
	var rivals []form
	l.rivals = &rivals
	request := l.read(o)
	l.rivals = nil
	for _, rival := range rivals {
		with, index := l, objectIndex{}
		index.add(rival.Object)
		with.built = append(slices.Clip(l.built), index)
		other, finding := with.read(o), l.unchecked(rival, o.Position())
		for i, s := range other.Sources[:min(len(other.Sources), len(request.Sources))] {
			request.Sources[i].Rivals = append(request.Sources[i].Rivals, manifest.Rival{Source: s, Finding: finding})
		}
		if !slices.EqualFunc(request.Charts, other.Charts, func(a, b manifest.Source) bool { return a.Dir == b.Dir }) {
			request.Findings = append(request.Findings, finding)
		}
	}
	return request
}

// rivalFindings builds the rivals of a source, and reports those whose providers differ from the checked build's.
func (at buildContext) rivalFindings(
	ctx context.Context, o manifest.Object, s manifest.Source, checked *unit,
) (findings []manifest.Finding) {
	if at.isTrial || len(s.Rivals) == 0 {
		return nil
	}
	isNew := func(f manifest.Finding) bool {
		return !slices.ContainsFunc(checked.findings, func(g manifest.Finding) bool { return f.Finding == g.Finding })
	}
	own := at.settingsDigest(checked)
	for _, rival := range s.Rivals[:min(len(s.Rivals), maxRivals)] {
		trial := unit{named: checked.named, builds: checked.builds + 1}
		at.isTrial, at.followed = true, nil
		at.addSource(ctx, &trial, o, rival.Source)
		checked.builds = trial.builds
		settings := at.settingsDigest(&trial)
		if settings != own || slices.ContainsFunc(trial.findings, isNew) {
			rival.Finding.Inputs.Settings = []string{settings}
			findings = append(findings, rival.Finding)
		}
	}
	if len(s.Rivals) > maxRivals {
		rest := s.Rivals[maxRivals].Finding
		rest.Inputs.Settings = nil
		for _, rival := range s.Rivals[maxRivals:] {
			rest.Inputs.Settings = append(rest.Inputs.Settings, rival.Finding.Inputs.Settings...)
		}
		findings = append(findings, rest)
	}
	return findings
}

// settingsDigest returns a digest of what decides the releases and the arguments of a build's providers.
func (l *loader) settingsDigest(u *unit) string {
	var settings []byte
	add := func(d manifest.Document) {
		if d.Exists() {
			settings = append(settings, yamledit.JSON(d.Node)...)
		}
	}
	for _, o := range u.objects {
		switch {
		case !l.concernsProvider(o.Object):
		case isDeployment(o.APIVersion, o.Kind):
			for _, container := range o.Items(workload.ContainersPath()...) {
				add(imageName(container.Get("image")))
				add(container.Pick("command", "args"))
			}
		default:
			add(o.Document)
		}
	}
	for _, o := range u.objects {
		if o.Kind == "Secret" && bytes.Contains(settings, fmt.Appendf(nil, "%q", o.Name())) {
			add(o.Document)
		}
	}
	return digest(settings)
}

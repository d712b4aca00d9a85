package input

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"path"
	"slices"

	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/input/sources"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/workload"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// unknownVariable says why a variable's value is out of reach.
type unknownVariable struct {
	cause, fix string
	// asker is the object that names the sources of the value.
	asker manifest.Document
}

func (at *buildContext) addUnknown(names []string, cause, fix string) {
	for _, name := range names {
		if at.unknown == nil {
			at.unknown = map[string]unknownVariable{}
		}
		if _, known := at.unknown[name]; !known {
			at.unknown[name] = unknownVariable{cause, fix, at.asker}
		}
	}
}

// doubts builds a source again with its [manifest.Variables.Doubted] variables hidden, and returns the findings, which
// say what depends on those variables. The ordinary build still checks the values that are visible.
func (at buildContext) doubts(ctx context.Context, o manifest.Object, s manifest.Source) []manifest.Finding {
	if s.Variables == nil || len(s.Variables.Doubted) == 0 || at.isTrial {
		return nil
	}
	var trial unit
	s.Variables, at.isTrial, at.followed = s.Variables.WithoutDoubted(), true, nil
	at.addSource(ctx, &trial, o, s)
	return trial.findings
}

// substitute fills Flux's variables into the objects of a build, and reports those that leave a provider unchecked.
// It records the variables that are out of reach, since a HelmRelease may pass them on to its chart.
func (at *buildContext) substitute(u *unit, built []manifest.Object) []manifest.Object {
	objects := make([]manifest.Object, len(built))
	at.unknown = maps.Clone(at.unknown)
	at.addUnknown(at.source.Unfilled, "is filled in by a Kustomization that does not deploy the release, or by none",
		"deploy the values and the release together")
	for i, o := range built {
		s := at.source.Variables.Substitute(o.InNamespace(at.source.Namespace))
		objects[i] = s.Object
		at.addUnknown(s.Unknown, "may get its value from a source that is encrypted or not in the repository",
			"set it in postBuild.substitute")
		var findings []manifest.Finding
		if len(s.Findings) > 0 && (at.concernsProvider(s.Object) || at.mentionsProvider(s.Document)) {
			findings = append(findings, s.Findings[0])
		}
		if len(at.unknown) > 0 && (at.concernsProvider(s.Object) || at.pinsInstaller(s.Object)) {
			findings = append(findings, at.unknownVariables(s.Object)...)
		}
		for _, f := range findings {
			// The object has its patches and variables, whichever files they come from.
			f.Inputs.Settings = []string{digest(yamledit.JSON(s.Node))}
			u.findings = append(u.findings, f)
		}
	}
	return objects
}

// indexFiles lets the files of a plain folder, which are added one by one, find each other after substitution.
func (at *buildContext) indexFiles(paths []string) {
	var written []manifest.Object
	for _, path := range paths {
		if !at.IsDir(path) {
			written = append(written, at.file(path).objects...)
		}
	}
	index := objectIndex{}
	index.add(at.substitute(&unit{}, written)...) // Adding each file reports its findings.
	at.built = append(slices.Clip(at.built), index)
}

// pinsInstaller reports whether an object of Flux holds the version of a chart that installs providers.
func (l *loader) pinsInstaller(o manifest.Object) bool {
	chart := cmp.Or(o.Text("spec", "chart", "spec", "chart"), o.Text("spec", "url"))
	return sources.IsModelled(manifest.ChartName(chart))
}

// unknownVariables returns a warning for each variable that is out of reach and decides a release or an argument.
func (at *buildContext) unknownVariables(o manifest.Object) (findings []manifest.Finding) {
	spec := o.Get("spec")
	// As with a configSecret that is out of reach, an argument's default is assumed.
	var fields, arguments []manifest.Document
	switch {
	case at.pinsInstaller(o):
		fields = append(fields, spec.Get("chart", "spec", "version"), spec.Get("ref"))
	case isOurs(o.APIVersion, o.Kind):
		fields = append(fields, spec)
	case isDeployment(o.APIVersion, o.Kind):
		for _, container := range o.Items(workload.ContainersPath()...) {
			fields = append(fields, imageName(container.Get("image")))
			arguments = slices.Concat(arguments, container.Items("command"), container.Items("args"))
		}
	default:
		fields = append(fields, o.Get("metadata", "name"), spec.Get("name"), spec.Get("version"), spec.Get("features"))
		managers := []manifest.Document{spec}
		for _, additional := range spec.Entries("additionalDeployments") {
			managers = append(managers, additional)
		}
		for _, manager := range managers {
			fields = append(fields, manager.Get("manager"))
			for _, container := range manager.Items("deployment", "containers") {
				fields = append(fields, imageName(container.Get("imageUrl")), container.Get("args"))
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(at.unknown)) {
		uses := func(field manifest.Document, endings string) bool {
			if !field.Exists() {
				return false
			}
			written := yamledit.JSON(field.Node)
			return slices.ContainsFunc([]byte(endings), func(ending byte) bool {
				return bytes.Contains(written, append([]byte("${"+name), ending))
			})
		}
		using := slices.Concat(filter(fields, func(d manifest.Document) bool { return uses(d, "}:=^,#%/") }),
			filter(arguments, func(d manifest.Document) bool { return uses(d, "}^,#%/") }))
		if len(using) > 0 {
			v := at.unknown[name]
			f := manifest.Missing(using[0],
				"the variable %s %s, so this is not checked; %s", text.Name(name), v.cause, v.fix)
			f.Inputs.Askers = []manifest.Document{v.asker}
			findings = append(findings, f)
		}
	}
	return findings
}

// imageName returns an image without its registry, which does not decide the release.
func imageName(image manifest.Document) manifest.Document { return image.Rewrite(path.Base) }

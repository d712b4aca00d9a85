package script

import (
	"maps"
	"regexp"
	"slices"

	"github.com/capiflags/capiflags/internal/imageref"
	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// Provider is a provider that a command or a marker names. A marked operator has no type.
type Provider struct {
	providerType

	name, version string
	// versionAt is the first character of the version as it is written, which may be without the v.
	at, versionAt yamledit.Position
	command       manifest.Command
	// isUnresolved says that the command gives a version that is not known, and lacksConfig that a missing
	// configuration file may give one.
	isUnresolved, lacksConfig bool
	// variable is the name by which other files refer to a marked version.
	variable string
}

func (p *Provider) label() string {
	if p.kind == "" {
		return p.name
	}
	return p.prefix() + p.name
}

func (p *Provider) pin(s source, version traced) {
	if version.text[0] == 'v' && version.offsets[0]+1 != version.offsets[1] { // As in v$VERSION.
		version = version.from(1)
	}
	p.version, p.versionAt = imageref.WithV(version.text), s.position(version)
}

// conflictsWith reports whether two providers cannot be in one cluster.
func (p *Provider) conflictsWith(other *Provider) bool {
	return p.label() == other.label() && (p.versionAt != other.versionAt || p.isUnresolved != other.isUnresolved ||
		!maps.Equal(p.gateVariables(), other.gateVariables()))
}

// gateVariables returns the variables that may switch a gate.
func (p *Provider) gateVariables() map[string]string {
	gates := maps.Clone(p.command.Variables)
	maps.DeleteFunc(gates, func(_, value string) bool { return value != "true" && value != "false" })
	return gates
}

// object returns the provider as the operator's resource that would install the same.
func (p *Provider) object() manifest.Object {
	if p.kind == "" {
		return manifest.Installs(p.name, p.version, manifest.At(nil, p.versionAt))
	}
	d := manifest.Document{}.WithText(operator.Group+"/"+operator.APIVersion, "apiVersion").
		WithText(p.kind, "kind").WithText(p.name, "metadata", "name")
	root, parts := d.Node, []manifest.Document{manifest.At(d.Node, p.at)}
	if p.version != "" {
		spec := yamledit.Set(nil, yamledit.String(p.version), "version")
		root, parts = yamledit.Set(root, spec, "spec"), append(parts, manifest.At(spec, p.versionAt))
	}
	o := manifest.NewObject(manifest.Assemble(root, parts...))
	p.command.HidesVersion = p.version == "" && (p.isUnresolved || p.lacksConfig)
	o.Command = &p.command
	return o
}

// conflicts reports whether some providers cannot join the file's last cluster, or there is no such cluster.
func (f *File) conflicts(providers []*Provider) bool {
	return len(f.installations) == 0 || slices.ContainsFunc(providers, func(p *Provider) bool {
		return slices.ContainsFunc(f.installations[len(f.installations)-1], p.conflictsWith)
	})
}

// lacks reports whether a provider is missing from the file's last cluster.
func (f *File) lacks(p *Provider) bool {
	isSame := func(other *Provider) bool { return other.label() == p.label() }
	return !slices.ContainsFunc(f.installations[len(f.installations)-1], isSame)
}

// add adds a provider to the file's last cluster, unless that cluster has the provider.
func (f *File) add(p *Provider) {
	if last := len(f.installations) - 1; f.lacks(p) {
		f.installations[last] = append(f.installations[last], p)
	}
}

// Installation is the providers that one file installs in one cluster.
type Installation struct {
	File string
	// Index counts the installations of the file from 0.
	Index   int
	Objects []manifest.Object
}

// Resolve returns what some files install, and what could not be read. A marker gives its version to the commands
// that lack one. isRead reports whether a manifest already gives a provider the version at a position.
func Resolve(files []*File, isRead func(provider string, at yamledit.Position) bool) (
	installations []Installation, findings []manifest.Finding,
) {
	var marked []*Provider
	byName := map[string]*File{}
	for _, f := range files {
		marked, byName[f.fileName] = append(marked, f.marked...), f
	}
	taken := map[*Provider]bool{}
	for _, f := range files {
		findings = slices.Concat(findings, f.findings, f.takeVersions(marked, taken))
		findings = append(findings, f.hiddenVariables()...)
	}
	for _, f := range files {
		findings = append(findings, f.compareSourced(byName)...)
		own := slices.DeleteFunc(slices.Clone(f.marked), func(p *Provider) bool {
			return isRead(p.label(), p.versionAt)
		})
		isOnlyMarked := len(own) > 0 && (len(f.installations) == 0 || len(f.unread) > 0)
		for _, p := range slices.DeleteFunc(own, func(p *Provider) bool { return taken[p] }) {
			if f.conflicts([]*Provider{p}) {
				f.installations = append(f.installations, nil)
			}
			f.add(p)
		}
		switch {
		case isOnlyMarked:
			findings = append(findings, onlyVersions(f.marked))
		case !slices.ContainsFunc(marked, f.refersTo):
			findings = append(findings, f.unread...)
		}
		for i, providers := range f.installations {
			installation := Installation{File: f.fileName, Index: i}
			for _, p := range providers {
				installation.Objects = append(installation.Objects, p.object())
			}
			installations = append(installations, installation)
		}
	}
	return installations, findings
}

// refersTo reports whether a file that is not read uses a marked variable, as main.tf uses those of variables.tf.
func (f *File) refersTo(marked *Provider) bool {
	return len(f.unread) > 0 && marked.variable != "" &&
		regexp.MustCompile(`\b`+regexp.QuoteMeta(marked.variable)+`\b`).MatchString(f.content)
}

// takeVersions gives marked versions to the file's providers, and returns a warning for those that stay unresolved.
func (f *File) takeVersions(marked []*Provider, taken map[*Provider]bool) (findings []manifest.Finding) {
	for i, providers := range f.installations {
		var missing []*Provider
		f.installations[i] = slices.DeleteFunc(providers, func(p *Provider) bool {
			isOpen := p.isUnresolved || p.lacksConfig
			isOther := func(m *Provider) bool {
				return m.label() != p.label() || p.version != "" && m.versionAt != p.versionAt
			}
			markers := slices.DeleteFunc(slices.Clone(f.marked), isOther)
			if len(markers) == 0 && (isOpen || p.version != "") {
				markers = slices.DeleteFunc(slices.Clone(marked), isOther)
			}
			switch {
			case len(markers) == 1:
				p.version, p.versionAt, taken[markers[0]] = markers[0].version, markers[0].versionAt, true
			case len(markers) == 0 && isOpen:
				missing = append(missing, p)
			}
			return len(markers) > 1 // Each of those markers stands for the provider by itself.
		})
		if len(missing) > 0 {
			findings = append(findings, unresolved(missing))
		}
	}
	return findings
}

// unresolved returns the warning for the providers of one command whose versions are not known.
func unresolved(providers []*Provider) manifest.Finding {
	labels := make([]string, len(providers))
	for i, p := range providers {
		labels[i] = text.Name(p.label())
	}
	cause := "this file does not say which version of %s is installed"
	if providers[0].lacksConfig {
		cause = "the file of --config may set the version of %s, and is missing or not valid YAML"
	}
	return manifest.Incomplete(translate.CodeUnreadForm, providers[0].at,
		cause+"; mark the version where it is written with `# capiflags: %s`", text.List(labels), labels[0])
}

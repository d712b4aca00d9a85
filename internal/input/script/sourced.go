package script

import (
	"slices"

	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// sourcedCommand is a clusterctl command of another file, as this file runs it. The command is checked when its own
// file is read, and so without what this file gives it.
type sourcedCommand struct {
	file      string
	providers []*Provider
	// hasUnknown says that some of the providers are not known.
	hasUnknown bool
	// at is the statement that leads to the command, and setAt holds the places of the variables that this file sets.
	at    yamledit.Position
	setAt map[string]yamledit.Position
}

// addSourced records a command of the file that is being sourced.
func (r *reader) addSourced(providers []*Provider, environment variables) {
	c := sourcedCommand{
		file: r.file(r.sourced).name, providers: providers, at: r.position(r.statement),
		setAt: map[string]yamledit.Position{},
	}
	for name, v := range environment {
		if v.exported && v.isKnown() && v.text != "" && !v.isForeign() {
			c.setAt[name] = r.position(v.traced)
		}
	}
	r.sourcedCommands = append(r.sourcedCommands, c)
}

// compareSourced reports the commands of other files that this file runs differently from how they were checked.
func (f *File) compareSourced(byName map[string]*File) (findings []manifest.Finding) {
	for _, c := range f.sourcedCommands {
		own := byName[c.file]
		if own == nil {
			own = &File{}
		}
		isChecked := !c.hasUnknown
		for _, p := range c.providers {
			checked := slices.DeleteFunc(slices.Clone(own.providers), func(q *Provider) bool {
				return q.label() != p.label()
			})
			isChecked = isChecked && slices.ContainsFunc(checked, func(q *Provider) bool {
				return p.isUnresolved && q.isUnresolved || !p.isUnresolved && p.version == q.version
			})
			names := p.argumentVariables(f.registry)
			isSame := func(q *Provider) bool { return p.firstDifference(q, names) == "" }
			if len(findings) == 0 && len(checked) > 0 && !slices.ContainsFunc(checked, isSame) {
				name := p.firstDifference(checked[0], names)
				at, isSetHere := c.setAt[name]
				if !isSetHere {
					at = c.at
				}
				findings = append(findings, manifest.Incomplete(translate.CodeUnreadForm, at,
					"%s is set for clusterctl in %s, so its value is not checked; set the variable in that file",
					name, text.Name(c.file)))
			}
		}
		// A file whose own providers are not all known has the warning already.
		if !isChecked && len(own.unread) == 0 && len(f.unread) == 0 {
			f.unread = append(f.unread, unreadForm(f.fileName, c.at,
				"this runs clusterctl in %s with providers or versions that are not checked", text.Name(c.file)))
		}
	}
	return findings
}

// firstDifference returns the first of some variables that two providers' commands set differently, or "".
func (p *Provider) firstDifference(q *Provider, names []string) string {
	for _, name := range names {
		if p.command.Variables[name] != q.command.Variables[name] ||
			slices.Contains(p.command.Hidden, name) != slices.Contains(q.command.Hidden, name) {
			return name
		}
	}
	return ""
}

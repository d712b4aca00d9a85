package script

import (
	"cmp"
	"slices"
	"strings"

	"github.com/capiflags/capiflags/internal/cmdline"
	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/translate"
)

// argumentVariables returns the variables that clusterctl fills into the arguments of the provider's manager.
func (p *Provider) argumentVariables(registry *translate.Registry) (names []string) {
	resource := operator.Resource{Provider: p.label(), Spec: operator.Spec{Version: p.version}}
	d := resource.Placeholders(registry)[0]
	cmdline.ReplacePlaceholders(strings.Join(d.Workload.Containers[d.Manager].Args, " "),
		func(placeholder cmdline.Placeholder) string {
			names = append(names, placeholder.Name)
			return ""
		})
	return names
}

// changesArguments reports whether the file's last cluster has the provider, and this command sets a variable of the
// provider's arguments differently.
func (r *reader) changesArguments(p *Provider) bool {
	cluster := r.installations[len(r.installations)-1]
	i := slices.IndexFunc(cluster, func(earlier *Provider) bool { return earlier.label() == p.label() })
	return i >= 0 && slices.ContainsFunc(p.argumentVariables(r.Registry), func(name string) bool {
		value, isSet := p.command.Variables[name]
		return isSet && value != cluster[i].command.Variables[name] ||
			slices.Contains(p.command.Hidden, name) && !slices.Contains(cluster[i].command.Hidden, name)
	})
}

// hiddenVariables returns a warning for each cluster in which a variable of unknown value fills an argument. A value
// such as "yes" for a gate stops the provider, and so do some combinations of gates.
func (f *File) hiddenVariables() (findings []manifest.Finding) {
	for _, providers := range f.installations {
		var first *Provider
		var names []string
		for _, p := range providers {
			if len(p.command.Hidden) == 0 {
				continue
			}
			for _, name := range p.argumentVariables(f.registry) {
				if slices.Contains(p.command.Hidden, name) && !slices.Contains(names, name) {
					first, names = cmp.Or(first, p), append(names, name)
				}
			}
		}
		if first != nil {
			findings = append(findings, manifest.Incomplete(translate.CodeUnreadForm, first.at,
				"the value of %s is not known, and a wrong value would stop %s; "+
					"set a literal value, or a default such as ${%s:-VALUE}",
				text.List(names), first.label(), names[0]))
		}
	}
	return findings
}

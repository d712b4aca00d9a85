package providerflags

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/cmdline"
)

// program is the manager that a request is about: its release, and the
// installer's arguments as that release reads them.
type program struct {
	*Request
	resolution

	registry *Registry
	provider string
	entry    *entry
	line     *cmdline.Line
	// field caches containerField.
	field string
}

func (r *Registry) newProgram(req *Request, found resolution) *program {
	provider := r.canonical(req.Manager.Provider)
	return &program{Request: req, resolution: found, registry: r, provider: provider, entry: r.catalog.entry(provider)}
}

func (p *program) parse(c Container) {
	p.line = cmdline.Parse(c.Command, c.Args, syntax{p.release}, p.variables())
}

// syntax shows a release to the parser.
type syntax struct{ release *Release }

func (s syntax) Parser() v1alpha1.Parser         { return s.release.parser }
func (s syntax) Flag(name string) *v1alpha1.Flag { return s.release.lookup(name).public() }
func (s syntax) IsSwitch(name string) bool       { return isGenericSwitch(name) }
func (s syntax) Shorthand(letter string) *v1alpha1.Flag {
	return s.release.shorthands[letter].public()
}

// definition returns a flag's definition, or an empty one if the release lacks it.
func (p *program) definition(name string) *flag {
	if f := p.release.flags[name]; f != nil {
		return f
	}
	return &flag{Flag: v1alpha1.Flag{Name: name}}
}

// unknownNameSeverity is the severity of a name that the release is not known to have.
func (p *program) unknownNameSeverity() Severity {
	if p.confidence == Verified {
		return Error
	}
	return Warning
}

// inCatalog reports whether the catalog knows this very release.
func (p *program) inCatalog() bool {
	return p.confidence == Verified && p.release.Evidence != EvidenceFlagSet
}

func (p *program) containerField() string {
	if p.field == "" {
		p.field = Field("spec.template.spec.containers", p.container().Name)
	}
	return p.field
}

// subjectOf says whether the installer's resource asks for an argument, or only the Deployment has it.
func (p *program) subjectOf(a *cmdline.Argument) Subject {
	if _, ok := p.Origins.Args[p.line.Tokens[a.Index]]; ok {
		return SubjectResource
	}
	return SubjectDeployment
}

func (p *program) originOf(a *cmdline.Argument) origin { return p.originAt(a.Index).ofFlag(a.Name) }

// originAt traces a token to the installer's resource, or else to its place in the Deployment.
func (p *program) originAt(index int) origin {
	if field, ok := p.Origins.Args[p.line.Tokens[index]]; ok {
		return origin{subject: SubjectResource, field: field}
	}
	list := ".command["
	if index >= p.line.InCommand {
		list, index = ".args[", index-p.line.InCommand
	}
	return origin{subject: SubjectDeployment, field: p.containerField() + list + strconv.Itoa(index) + "]"}
}

// isShipped reports whether an argument is as the release's manifest has it. A
// worker count must be on record; for other flags, the default counts too.
func (p *program) isShipped(a *cmdline.Argument) bool {
	f := p.definition(a.Name)
	value, known := p.variables().AtDefaults(a.Value)
	if shipped, ok := p.release.shipped[a.Name]; ok {
		return known && f.same(value, shipped)
	}
	if a.Flag == nil || f.Role == v1alpha1.RoleReconciler {
		return false
	}
	return a.Form == cmdline.Bare || known && (value != a.Value || f.same(value, f.Default))
}

// gatesFlag returns the flag that sets gates, or nil.
func (p *program) gatesFlag() *flag {
	if flags := p.release.roles[v1alpha1.RoleFeatureGates]; len(flags) > 0 {
		return flags[0]
	}
	return nil
}

func (p *program) setsGates(a *cmdline.Argument) bool {
	return a.Flag != nil && a.Flag == p.gatesFlag().public()
}

// gatesAreStrict reports whether a bad gate stops the program. One that takes
// its gates as a plain string has a parser of its own, which only logs it.
func (p *program) gatesAreStrict() bool {
	return p.gatesFlag().Type != v1alpha1.TypeString || len(p.release.gates) > 0 && p.release.Evidence == EvidenceFlagSet
}

// wantsToStart returns "" when the program starts with a flag's value, and
// otherwise what it wants. A fork or a later release may have gained choices,
// so only the catalog's own releases are held to them.
func (p *program) wantsToStart(f *flag, value string) string {
	if p.inCatalog() && !f.allows(value) {
		return f.choices()
	}
	return cmdline.Wants(f.Type, value)
}

// wants returns "" for a value that the program starts with and that makes
// sense, or that is an unknown variable. Otherwise it says what the flag wants.
func (p *program) wants(f *flag, value string) string {
	value, known := p.variables().AtDefaults(value)
	if !known {
		return ""
	}
	return cmp.Or(p.wantsToStart(f, value), f.wantsForRole(value))
}

// parseError says why the parser refuses a use of a flag that it knows, if it does.
func (p *program) parseError(a *cmdline.Argument) string {
	switch {
	case a.OneDash:
		return fmt.Sprintf("%s reads one dash as a run of letters; write --%s", p.release, a.Name)
	case a.Form == cmdline.Valueless:
		return fmt.Sprintf("--%s needs a value; write --%[1]s=VALUE", a.Name)
	}
	if value, known := p.variables().AtDefaults(a.Value); known {
		if wanted := p.wantsToStart(p.definition(a.Name), value); wanted != "" {
			return badValue(a.Name, a.Value, wanted, p.subjectOf(a))
		}
	}
	return ""
}

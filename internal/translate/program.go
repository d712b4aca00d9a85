package translate

import (
	"cmp"
	"strconv"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/catalog"
	"github.com/capiflags/capiflags/internal/cmdline"
)

// program is the read-only input of every step: a request, and the release that its manager runs.
type program struct {
	*Request
	resolution

	registry *Registry
	provider string
	entry    *entry
	// containerField is the path of the manager's container in the Deployment.
	containerField string
	// terse skips the search for suggestions, for a trial run whose messages are not shown.
	terse bool
}

func (r *Registry) newProgram(req *Request, found resolution) program {
	provider := r.canonical(req.Manager.Provider)
	return program{
		Request: req, resolution: found, registry: r, provider: provider, entry: r.catalog.entry(provider),
		containerField: Field("spec.template.spec.containers", req.container().Name),
	}
}

// definition returns a flag's definition, or an empty definition if the release lacks the flag.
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

// inCatalog reports whether the catalog has this exact release.
func (p *program) inCatalog() bool {
	return p.confidence == Verified && p.release.Evidence != catalog.EvidenceFlagSet
}

// isShipped reports whether an argument has the value that the release's manifest gives it. For a flag that the
// manifest is not known to set, the default also counts, unless the flag is a worker count.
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

func (p *program) setsGates(a *cmdline.Argument) bool {
	return a.Flag != nil && a.Flag == p.release.gatesFlag().public()
}

// validateSyntax returns "" if the program starts with a flag's value, and otherwise describes a valid value. A fork
// or a later release may accept more choices, so they are enforced only for the catalog's own releases.
func (p *program) validateSyntax(f *flag, value string) string {
	if p.inCatalog() && !f.allows(value) {
		return f.choices()
	}
	return p.withExample(f, cmdline.Wants(f.Type, value))
}

// validateValue is validateSyntax, but also requires a value that makes sense for the flag's role. It accepts a
// variable that has no default.
func (p *program) validateValue(f *flag, value string) string {
	value, known := p.variables().AtDefaults(value)
	if !known {
		return ""
	}
	return cmp.Or(p.validateSyntax(f, value), p.withExample(f, f.validateForRole(value)))
}

// parseBool parses a boolean, with variables at their defaults.
func (p *program) parseBool(value string) (on, known bool) {
	value, _ = p.variables().AtDefaults(value)
	on, err := strconv.ParseBool(value)
	return on, err == nil
}

// compare orders two values of a flag. It returns 0 unless both are known numbers or durations.
func (p *program) compare(f *flag, value, limit string) int {
	value, _ = p.variables().AtDefaults(value)
	x, xOK := cmdline.Number(f.Type, value)
	y, yOK := cmdline.Number(f.Type, limit)
	if !xOK || !yOK {
		return 0
	}
	return cmp.Compare(x, y)
}

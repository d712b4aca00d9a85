package providerflags

import (
	"maps"
	"slices"
	"strconv"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/cmdline"
)

// Equivalent reports whether another command and args mean to the release what
// those of the request's manager do, whatever their order and spelling.
func (r *Registry) Equivalent(req Request, other Container) bool {
	mine := req.container()
	if slices.Equal(mine.Command, other.Command) && slices.Equal(mine.Args, other.Args) {
		return true
	}
	for _, c := range []Container{mine, other} {
		if cmdline.IsShell(c.Command, c.Args) || isOversized(c) {
			return false
		}
	}
	p := r.asWritten(&req)
	meaning := p.meaning()
	p.parse(other)
	return maps.EqualFunc(meaning, p.meaning(), slices.Equal)
}

// asWritten returns a request's program with its arguments parsed and not
// translated. To an unknown release, every flag is unknown.
func (r *Registry) asWritten(req *Request) *program {
	p := r.newProgram(req, r.resolve(req))
	if p.release == nil {
		p.release = &Release{}
	}
	p.parse(req.container())
	return p
}

// meaning reduces the command line to what the parser makes of it, by flag. No
// flag's name holds =, so the keys that do cannot clash with one.
func (p *program) meaning() map[string][]string {
	meaning := map[string][]string{}
	for _, i := range p.line.Words {
		if i >= p.line.Start && p.variables().In(p.line.Tokens[i]) {
			// The variable may become any flag, so the place of every other counts.
			return map[string][]string{"=tokens": p.line.Tokens}
		}
		meaning["=words"] = append(meaning["=words"], p.line.Tokens[i])
	}
	for i := range p.line.Arguments {
		switch a := &p.line.Arguments[i]; {
		case !a.Typed():
			meaning[a.Name] = append(meaning[a.Name], a.Value)
		case p.parseError(a) != "":
			meaning["=errors"] = append(meaning["=errors"], p.line.Tokens[a.Index], a.Value)
		case p.setsGates(a) && cmdline.Accumulates(a.Flag.Type):
			for _, gate := range cmdline.SplitGates(a.Value) {
				meaning["=gate "+gate.Name] = []string{cmdline.Canonical(v1alpha1.TypeBool, gate.Value)}
			}
		case cmdline.Accumulates(a.Flag.Type):
			meaning[a.Name] = append(meaning[a.Name], a.Value)
		case a.Flag.Role == v1alpha1.RoleHealthAddress:
			// Two flags may write one variable, so their order counts.
			meaning["=health"] = append(meaning["=health"], a.Name, a.Value)
		default:
			meaning[a.Name] = []string{cmdline.Canonical(a.Flag.Type, a.Value)}
		}
	}
	return meaning
}

// Values returns the value of each flag that has an effect, as the request's
// arguments run without translation. Source is empty for a default. A value may
// be one that only the Deployment sets, so take care in showing it.
func (r *Registry) Values(req Request) []Setting {
	c := newConfig(r.asWritten(&req))
	var settings []Setting
	for _, name := range c.release.names {
		if f := c.release.flags[name]; !f.Ineffective {
			v := c.flagValue(name)
			settings = append(settings, Setting{Flag: name, Value: v.value, Default: f.Default, Role: f.Role, Subject: v.subject, Source: v.field})
		}
	}
	return settings
}

// GateValues is [Registry.Values] for the release's feature gates.
func (r *Registry) GateValues(req Request) []Setting {
	c := newConfig(r.asWritten(&req))
	if c.gatesFlag() == nil {
		return nil
	}
	var settings []Setting
	for _, name := range sortedKeys(c.release.gates) {
		v := c.gateValue(name)
		settings = append(settings, Setting{
			Flag: c.gatesFlag().Name, Gate: name, Value: v.value, Default: strconv.FormatBool(c.release.gates[name].Default),
			Role: v1alpha1.RoleFeatureGates, Subject: v.subject, Source: v.field,
		})
	}
	return settings
}

// Effective returns the worker counts and the sync period among [Registry.Values].
func (r *Registry) Effective(req Request) []Setting {
	return slices.DeleteFunc(r.Values(req), func(s Setting) bool {
		return s.Role != v1alpha1.RoleReconciler && s.Role != v1alpha1.RoleClusterCache && s.Role != v1alpha1.RoleSyncPeriod
	})
}

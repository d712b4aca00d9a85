package providerflags

import (
	"maps"
	"slices"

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

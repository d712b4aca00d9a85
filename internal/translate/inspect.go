package translate

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"golang.org/x/mod/semver"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/cmdline"
)

// Values returns the value of each effective flag when the request's arguments run untranslated. Source is empty for a
// default. A value may come from the Deployment, and so may be confidential.
func (r *Registry) Values(req Request) []Setting {
	c := r.asWritten(&req)
	var settings []Setting
	for _, name := range c.release.names {
		if !c.release.flags[name].Ineffective {
			v := c.flagValue(name)
			settings = append(settings, c.flagSetting(name, v.value, v.origin))
		}
	}
	return settings
}

// GateValues is [Registry.Values] for the release's feature gates.
func (r *Registry) GateValues(req Request) []Setting {
	c := r.asWritten(&req)
	if c.release.gatesFlag() == nil {
		return nil
	}
	var settings []Setting
	for _, name := range sortedKeys(c.release.gates) {
		v := c.gateValue(name)
		settings = append(settings, c.gateSetting(name, v.value, v.origin))
	}
	return settings
}

// Equivalent reports whether the release parses another container's command and args to the same result as those of the
// request's manager, regardless of order and spelling.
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
	written := r.asWritten(&req)
	return maps.EqualFunc(written.meaning(), newConfig(*written.program, other).meaning(), slices.Equal)
}

// asWritten parses a request's arguments without translating them. If the release is unknown, so is every flag.
func (r *Registry) asWritten(req *Request) *config {
	found := r.resolve(req)
	found.release = cmp.Or(found.release, &Release{})
	return newConfig(r.newProgram(req, found), req.container())
}

// meaning returns the parser's result, by flag name. Other entries have keys that start with =, which no flag name can.
func (c *config) meaning() map[string][]string {
	meaning := map[string][]string{}
	for _, i := range c.line.Words {
		if i >= c.line.Start && c.variables().In(c.line.Tokens[i]) {
			// The variable may become any flag, so the position of every other token matters.
			return map[string][]string{"=tokens": c.line.Tokens}
		}
		meaning["=words"] = append(meaning["=words"], c.line.Tokens[i])
	}
	for _, a := range c.line.Arguments {
		switch {
		case !a.Typed():
			meaning[a.Name] = append(meaning[a.Name], a.Value)
		case c.parseError(a) != "":
			meaning["=errors"] = append(meaning["=errors"], c.line.Tokens[a.Index], a.Value)
		case c.setsGates(a) && cmdline.Accumulates(a.Flag.Type):
			for _, gate := range cmdline.SplitGates(a.Value) {
				meaning["=gate "+gate.Name] = []string{cmdline.Canonical(v1alpha1.TypeBool, gate.Value)}
			}
		case cmdline.Accumulates(a.Flag.Type):
			meaning[a.Name] = append(meaning[a.Name], a.Value)
		case a.Flag.Role == v1alpha1.RoleHealthAddress:
			// Two flags may set the same variable in the program, so their order matters.
			meaning["=health"] = append(meaning["=health"], a.Name, a.Value)
		default:
			meaning[a.Name] = []string{cmdline.Canonical(a.Flag.Type, a.Value)}
		}
	}
	return meaning
}

// SharedGate is a manager's value for a gate on which providers must agree.
type SharedGate struct {
	Name string
	// Reference is the provider whose value the others must have.
	Reference string
	On        bool
	// Omitted says that the release's manifest does not list the gate, so no variable can set it there.
	Omitted bool
	// Changed says that the value differs from the shipped value. Subject and Field then say where it is set.
	Changed bool
	Subject Subject
	Field   string
}

// GatePeers returns the providers that must agree with a provider on some gate, sorted.
func (r *Registry) GatePeers(provider string) []string {
	var peers []string
	provider = r.canonical(provider)
	for _, fact := range r.catalog.Common.Gates {
		if i := slices.Index(fact.Agree, provider); i == 0 {
			peers = append(peers, fact.Agree[1:]...)
		} else if i > 0 {
			peers = append(peers, fact.Agree[0])
		}
	}
	slices.Sort(peers)
	return slices.Compact(peers)
}

// SharedGates returns the planned values of the gates on which a manager must agree with its [Registry.GatePeers]. It
// omits gates that the release never reads, and gates that an unknown variable sets.
func (r *Registry) SharedGates(req Request, plan Plan) []SharedGate {
	found := r.resolve(&req)
	if found.release == nil {
		// A request with no version is planned for the newest release.
		found.release = r.exact(plan.Provider, plan.Release, true)
	}
	if found.release == nil || plan.Confidence == Unknown {
		return nil
	}
	c := newConfig(r.newProgram(&req, found), req.container())
	for _, s := range plan.Settings {
		if at := (origin{subject: s.Subject, field: s.Source}); s.Gate != "" {
			c.setGate(s.Gate, s.Value, at)
		} else if s.Removed {
			c.removeFlag(s.Flag, at)
		}
	}
	var gates []SharedGate
	for _, fact := range r.catalog.Common.Gates {
		value, exists := c.GateValue(fact.Name)
		on, err := strconv.ParseBool(value.Text)
		if !exists || err != nil || !slices.Contains(fact.Agree, c.provider) || c.release.IgnoresGate(fact.Name) {
			continue
		}
		given := c.gateValue(fact.Name)
		_, shipped := c.release.ShippedGate(fact.Name)
		gates = append(gates, SharedGate{
			Name: fact.Name, Reference: fact.Agree[0], On: on, Omitted: !shipped && c.release.manifest != nil,
			Changed: !c.isStockGate(fact.Name, given), Subject: given.subject, Field: given.field,
		})
	}
	return gates
}

// isStockGate reports whether a gate has the value that it has in the release's own manifest.
func (p *program) isStockGate(name string, given namedValue) bool {
	cannotTell := p.variables().In(given.value) || p.release.manifest == nil
	if given.subject == "" || given.subject == SubjectDeployment && cannotTell {
		return true
	}
	stock, shipped := p.release.ShippedGate(name)
	if !shipped {
		stock = p.release.gates[name].Default
	}
	on, err := strconv.ParseBool(given.value)
	return err != nil || on == stock
}

// RateLimited reports whether the release's client has a rate limit even if no flag sets one. A release that the
// catalog lacks is judged by the nearest older release.
func (r *Release) RateLimited() bool {
	for _, release := range slices.Backward(r.entry.history) {
		if semver.Compare(release.Version, r.basis) <= 0 {
			return release.RateLimited
		}
	}
	return false
}

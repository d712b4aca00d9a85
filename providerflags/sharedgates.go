package providerflags

import (
	"slices"
	"strconv"
)

// SharedGate is a manager's value for a gate on which providers must agree.
type SharedGate struct {
	Name string
	// Reference is the provider whose value the others must have.
	Reference string
	On        bool
	// Changed says that the value is not the one that the release ships.
	// Subject and Field then say where it is set.
	Changed bool
	Subject Subject
	Field   string
}

// GatePeers returns the providers with which one must agree on some gate, sorted.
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

// SharedGates returns the gates on which a manager must agree with its
// [Registry.GatePeers], as the plan for its request leaves them. It leaves out
// those that the release never reads, and those that an unknown variable sets.
func (r *Registry) SharedGates(req Request, plan Plan) []SharedGate {
	found := r.resolve(&req)
	if found.release == nil {
		// A request with no version is planned for the newest release.
		found.release = r.exact(plan.Provider, plan.Release, true)
	}
	if found.release == nil || plan.Confidence == Unknown {
		return nil
	}
	c := newConfig(r.newProgram(&req, found))
	c.parse(req.container())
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
		gates = append(gates, SharedGate{
			Name: fact.Name, Reference: fact.Agree[0], On: on,
			Changed: !c.isStockGate(fact.Name, given), Subject: given.subject, Field: given.field,
		})
	}
	return gates
}

// isStockGate reports whether a gate has the value that it has in the release's own manifest.
func (p *program) isStockGate(name string, given namedValue) bool {
	if given.subject == "" || given.subject == SubjectDeployment && (p.variables().In(given.value) || p.release.catalogManifest() == nil) {
		return true
	}
	stock, shipped := p.release.ShippedGate(name)
	if !shipped {
		stock = p.release.gates[name].Default
	}
	on, err := strconv.ParseBool(given.value)
	return err != nil || on == stock
}

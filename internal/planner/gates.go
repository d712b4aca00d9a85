package planner

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/capiflags/capiflags/providerflags"
)

// gateState is one manager's value for a gate on which providers must agree.
type gateState struct {
	providerflags.SharedGate

	target *Target
}

// checkGateAgreement warns where a person's setting leaves two providers with
// different values for a gate that they must agree on. Stock manifests differ
// too, but nobody asked for the feature then.
func (p *planner) checkGateAgreement() {
	references, others := map[string][]gateState{}, []gateState(nil)
	for _, t := range p.gatePeers() {
		for _, gate := range t.Registry.SharedGates(t.Request, t.Plan) {
			if gate.Reference == t.Plan.Provider {
				references[gate.Name] = append(references[gate.Name], gateState{gate, t})
			} else {
				others = append(others, gateState{gate, t})
			}
		}
	}
	for _, other := range others {
		// With two installations of the reference, it is unclear which one this goes with.
		if len(references[other.Name]) != 1 {
			continue
		}
		switch reference := references[other.Name][0]; {
		case reference.On == other.On:
		case other.Changed:
			p.reportMismatch(other, reference)
		case reference.Changed:
			p.reportMismatch(reference, other)
		}
	}
}

// gatePeers returns, for each installation that has a peer in the input, the
// target that knows most about how it will run.
func (p *planner) gatePeers() []*Target {
	present := map[string]bool{}
	for i := range p.result.Targets {
		present[p.result.Targets[i].Plan.Provider] = true
	}
	hasPeer := map[string]bool{}
	for provider := range present {
		hasPeer[provider] = slices.ContainsFunc(p.in.Registry.GatePeers(provider), func(peer string) bool { return present[peer] })
	}
	// A resource that is judged alone has its Deployment and its tuning as context.
	rank := map[providerflags.Subject]int{providerflags.SubjectResource: 2, providerflags.SubjectDeployment: 1}
	best := map[installation]*Target{}
	for i := range p.result.Targets {
		t := &p.result.Targets[i]
		at := installation{t.Object.Namespace, t.Plan.Provider}
		if hasPeer[at.provider] && (best[at] == nil || rank[t.Object.Subject] > rank[best[at].Object.Subject]) {
			best[at] = t
		}
	}
	// An object without a namespace belongs to the installation that it was paired with.
	for at := range best {
		if at.namespace != "" {
			delete(best, installation{provider: at.provider})
		}
	}
	return slices.SortedFunc(maps.Values(best), func(a, b *Target) int {
		return cmp.Or(cmp.Compare(a.Plan.Provider, b.Plan.Provider), cmp.Compare(a.Object.Namespace, b.Object.Namespace))
	})
}

// reportMismatch puts the warning on the setting that moved a gate.
func (p *planner) reportMismatch(changed, peer gateState) {
	t, state := changed.target, map[bool]string{true: "on", false: "off"}
	object, field := t.Object, changed.Field
	switch {
	case changed.Subject == providerflags.SubjectTuning && t.Tuning >= 0:
		object = p.tunings.all[t.Tuning].ref
	case changed.Subject == providerflags.SubjectResource && t.Resource >= 0:
		object = p.resources.all[t.Resource].ref
	case changed.Subject == providerflags.SubjectDefaults && t.Defaults != nil:
		object = t.Defaults.Sources[field]
	case changed.Subject != object.Subject:
		field = ""
	}
	f := finding(providerflags.Warning, providerflags.CodeGateMismatch, field, fmt.Sprintf(
		"%s is %s in %s but %s in %s, and the feature needs both; give both the same value",
		changed.Name, state[changed.On], t.Plan.Provider, state[peer.On], peer.target.Plan.Provider))
	f.Gate = changed.Name
	p.report(object, t.Plan, f)
}

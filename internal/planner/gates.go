package planner

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/capiflags/capiflags/internal/translate"
)

// gateState is one manager's value for a gate on which providers must agree.
type gateState struct {
	translate.SharedGate

	target *Target
}

// checkGateAgreement warns when a user's setting leaves two providers with different values for a gate on which they
// must agree. Stock manifests may differ too, but then nobody has asked for the feature.
func (p *planner) checkGateAgreement() {
	references, others := map[string][]gateState{}, []gateState(nil)
	for _, t := range p.installationTargets() {
		for _, gate := range t.Registry.SharedGates(t.Request, t.Plan) {
			if gate.Reference == t.Plan.Provider {
				references[gate.Name] = append(references[gate.Name], gateState{gate, t})
			} else {
				others = append(others, gateState{gate, t})
			}
		}
	}
	for _, other := range others {
		// With two installations of the reference provider, the peer is ambiguous.
		if len(references[other.Name]) != 1 {
			continue
		}
		switch reference := references[other.Name][0]; {
		case reference.On == other.On:
		case other.Changed:
			p.reportMismatch(other, reference)
		case other.Omitted: // Upstream's own way to turn the feature on leaves this provider as it is.
		case reference.Changed && reference.On: // Switching a feature off in the reference is enough not to use it.
			p.reportMismatch(reference, other)
		}
	}
}

// installationTargets returns, for each installation, the target that best describes how it will run.
func (p *planner) installationTargets() []*Target {
	// A resource's target ranks first, because it includes the Deployment and the tuning as context.
	rank := map[translate.Subject]int{translate.SubjectResource: 2, translate.SubjectDeployment: 1}
	best := map[installation]*Target{}
	for i := range p.result.Targets {
		t := &p.result.Targets[i]
		at := installation{t.Object.Namespace, t.Plan.Provider}
		if best[at] == nil || rank[t.Object.Subject] > rank[best[at].Object.Subject] {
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
		return cmp.Or(cmp.Compare(a.Plan.Provider, b.Plan.Provider),
			cmp.Compare(a.Object.Namespace, b.Object.Namespace))
	})
}

// reportMismatch puts the warning on the setting that changed a gate.
func (p *planner) reportMismatch(changed, peer gateState) {
	t, state := changed.target, map[bool]string{true: "on", false: "off"}
	object, field := t.Object, changed.Field
	switch {
	case changed.Subject == translate.SubjectTuning && t.Tuning >= 0:
		object = p.tunings.all[t.Tuning].ref
	case changed.Subject == translate.SubjectResource && t.Resource >= 0:
		object = p.resources.all[t.Resource].ref
	case changed.Subject == translate.SubjectDefaults && t.Defaults != nil:
		object = t.Defaults.Sources[field]
	case changed.Subject != object.Subject:
		field = ""
	}
	f := finding(translate.Warning, translate.CodeGateMismatch, field, fmt.Sprintf(
		"%s is %s in %s but %s in %s, and the feature needs both; give both the same value",
		changed.Name, state[changed.On], t.Plan.Provider, state[peer.On], peer.target.Plan.Provider))
	f.Gate = changed.Name
	p.report(object, t.Plan, f)
}

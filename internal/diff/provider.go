package diff

import (
	"cmp"
	"slices"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/translate"
)

// Provider is what changes for one provider.
type Provider struct {
	Cluster   string `json:"cluster,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	Provider  string `json:"provider"`
	// From and To are nil in a state that lacks the provider.
	From *Release `json:"from"`
	To   *Release `json:"to"`
	// Restarts means that the running pods are replaced, and Reason says why.
	Restarts bool    `json:"restarts"`
	Reason   string  `json:"reason,omitempty"`
	Values   []Value `json:"values"`
}

// Release is what a provider runs in one state.
type Release struct {
	// Version is empty if no version is pinned. Release is the catalog's release that is used for it.
	Version    string               `json:"version,omitempty"`
	Release    string               `json:"release,omitempty"`
	Confidence translate.Confidence `json:"confidence"`
}

// Value is a flag or gate whose effective value changes.
type Value struct {
	Flag string        `json:"flag"`
	Gate string        `json:"gate,omitempty"`
	Role v1alpha1.Role `json:"role,omitempty"`
	// From and To are nil in a state whose release lacks the flag or gate, or ignores the flag.
	From *State `json:"from"`
	To   *State `json:"to"`
	// Ignored says that the release on the nil side accepts the flag, but that the flag has no effect there.
	Ignored bool `json:"ignored,omitempty"`
}

// State is the effective value of a flag or gate.
type State struct {
	Value string `json:"value"`
	// Default means that no argument sets the value.
	Default bool `json:"default"`
}

// compare describes an installation in two states, either of which may lack it.
func compare(before, after *installation) (p Provider, changed bool) {
	current := cmp.Or(after, before)
	p = Provider{Namespace: current.Object.Namespace, Provider: current.provider(), Values: []Value{}}
	p.From, p.To = before.release(), after.release()
	if before == nil || after == nil {
		return p, true
	}
	p.Reason = whyRestart(before, after)
	p.Restarts = p.Reason != ""
	// The defaults of an unknown release cannot be compared.
	known := p.From.Confidence != translate.Unknown && p.To.Confidence != translate.Unknown
	name := func(s *translate.Setting) string { return s.Flag + " " + s.Gate }
	oldValues, old := before.values()
	nextValues, next := after.values()
	for _, values := range pair(oldValues, nextValues, name) {
		s := cmp.Or(values.after, values.before)
		v := Value{Flag: s.Flag, Gate: s.Gate, Role: s.Role, From: state(values.before), To: state(values.after)}
		if v.From != nil && v.To != nil && v.From.Value == v.To.Value || !known && !v.Explicit() {
			continue
		}
		if old != nil && next != nil {
			if isNoise(v, old, next) {
				continue
			}
			v.Ignored = v.Gate == "" && (old.IgnoresFlag(v.Flag) || next.IgnoresFlag(v.Flag))
		}
		p.Values = append(p.Values, v)
	}
	slices.SortFunc(p.Values, func(a, b Value) int {
		return cmp.Or(cmp.Compare(a.Gate, b.Gate), cmp.Compare(a.Flag, b.Flag))
	})
	return p, p.Restarts || len(p.Values) > 0 || *p.From != *p.To
}

// isNoise reports whether a difference between two releases changes nothing for the user: a gate that neither release
// reads, a flag that no argument sets and that one release ignores, or a new default with the same effect.
func isNoise(v Value, old, next *translate.Release) bool {
	switch {
	case v.Gate != "":
		return (v.From == nil || old.IgnoresGate(v.Gate)) && (v.To == nil || next.IgnoresGate(v.Gate))
	case v.From == nil || v.To == nil:
		return !v.Explicit() && (old.IgnoresFlag(v.Flag) || next.IgnoresFlag(v.Flag))
	}
	return !v.Explicit() && next.KeepsDefault(v.Flag, v.From.Value)
}

// Explicit reports whether an argument sets the value in either state.
func (v Value) Explicit() bool {
	return v.From != nil && !v.From.Default || v.To != nil && !v.To.Default
}

func state(s *translate.Setting) *State {
	if s == nil {
		return nil
	}
	return &State{Value: s.Value, Default: s.Source == ""}
}

func (i *installation) release() *Release {
	if i == nil {
		return nil
	}
	return &Release{i.Plan.Version, i.Plan.Release, i.Plan.Confidence}
}

// whyRestart returns the first reason for which the pods are replaced, if there is one.
func whyRestart(before, after *installation) string {
	old, next := before.container(), after.container()
	sameArgs := slices.Equal(slices.Sorted(slices.Values(old.Args)), slices.Sorted(slices.Values(next.Args)))
	switch {
	case before.Plan.Version != after.Plan.Version && after.Plan.Version != "":
		return "the version changes"
	case !sameArgs || !slices.Equal(old.Command, next.Command):
		return "the arguments change"
	case before.HasDeployment() && after.HasDeployment() && before.Resource < 0 && !slices.Equal(old.Args, next.Args):
		return "the order of the arguments changes"
	case before.identity() != after.identity():
		return "the Deployment moves"
	case before.HasDeployment() == after.HasDeployment() && before.pod != after.pod:
		return "the pod template changes"
	}
	return ""
}

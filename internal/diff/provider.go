package diff

import (
	"cmp"
	"slices"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/providerflags"
)

// Provider is what changes for one provider.
type Provider struct {
	Cluster   string `json:"cluster,omitempty"`
	Namespace string `json:"namespace,omitempty"`
	Provider  string `json:"provider"`
	// From and To are nil in a state that lacks the provider.
	From *Release `json:"from"`
	To   *Release `json:"to"`
	// Restarts says that its running pods are replaced, and Reason why.
	Restarts bool    `json:"restarts"`
	Reason   string  `json:"reason,omitempty"`
	Values   []Value `json:"values"`
}

// Release is what a provider runs in one state.
type Release struct {
	// Version is empty when nothing pins one. Release is the catalog's entry that stands for it.
	Version    string                   `json:"version,omitempty"`
	Release    string                   `json:"release,omitempty"`
	Confidence providerflags.Confidence `json:"confidence"`
}

// Value is a flag or gate whose effective value moves.
type Value struct {
	Flag string        `json:"flag"`
	Gate string        `json:"gate,omitempty"`
	Role v1alpha1.Role `json:"role,omitempty"`
	// From and To are nil in a state whose release lacks the flag or gate.
	From *State `json:"from"`
	To   *State `json:"to"`
}

// State is the effective value of a flag or gate.
type State struct {
	Value string `json:"value"`
	// Default says that no argument gives it.
	Default bool `json:"default"`
}

// compare describes an installation in two states, either of which may lack it.
func compare(before, after *installation) (p Provider, changed bool) {
	current := cmp.Or(after, before)
	p = Provider{Namespace: current.Object.Namespace, Provider: current.provider(), From: before.release(), To: after.release(), Values: []Value{}}
	if before == nil || after == nil {
		return p, true
	}
	p.Reason = whyRestart(before, after)
	p.Restarts = p.Reason != ""
	// Nothing can be said of the defaults of an unknown release.
	known := p.From.Confidence != providerflags.Unknown && p.To.Confidence != providerflags.Unknown
	for _, values := range pair(before.values(), after.values(), func(s *providerflags.Setting) string { return s.Flag + " " + s.Gate }) {
		s := cmp.Or(values.after, values.before)
		v := Value{Flag: s.Flag, Gate: s.Gate, Role: s.Role, From: state(values.before), To: state(values.after)}
		if v.From != nil && v.To != nil && v.From.Value == v.To.Value || !known && !v.Given() {
			continue
		}
		p.Values = append(p.Values, v)
	}
	slices.SortFunc(p.Values, func(a, b Value) int { return cmp.Or(cmp.Compare(a.Gate, b.Gate), cmp.Compare(a.Flag, b.Flag)) })
	return p, p.Restarts || len(p.Values) > 0 || *p.From != *p.To
}

// Given reports whether an argument gives the value in either state.
func (v Value) Given() bool { return v.From != nil && !v.From.Default || v.To != nil && !v.To.Default }

func state(s *providerflags.Setting) *State {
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
	switch {
	case before.Plan.Version != after.Plan.Version && after.Plan.Version != "":
		return "the version changes"
	case !slices.Equal(slices.Sorted(slices.Values(old.Args)), slices.Sorted(slices.Values(next.Args))) || !slices.Equal(old.Command, next.Command):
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

package translate

import (
	"slices"

	"golang.org/x/mod/semver"

	"github.com/capiflags/capiflags/api/v1alpha1"
)

// Successor returns the flag of a later release that gives a value of this release's flag the same meaning. It is empty
// if the later release still reads the flag, or if no single flag takes its place.
func (r *Release) Successor(name string, later *Release) string {
	old, kept := r.flags[name], later.flags[name]
	if old == nil || old.Ineffective || kept != nil && !kept.Ineffective {
		return ""
	}
	successors := slices.DeleteFunc(later.replacements(name), func(f *flag) bool {
		// A reconciler that both releases have does not take over the work of a removed reconciler.
		isOtherReconciler := f.Role == v1alpha1.RoleReconciler && r.flags[f.Name] != nil
		isOtherRole := f.Role != old.Role && (!f.countsWorkers() || !old.countsWorkers())
		return f.Type != old.Type || isOtherReconciler || isOtherRole
	})
	if len(successors) != 1 {
		return ""
	}
	return successors[0].Name
}

// PermanentGate reports whether a later release locks, ignores or lacks a gate that can be set in this release. The
// value is the gate's default in the last release that has the gate.
func (r *Release) PermanentGate(name string, later *Release) (value, isPermanent bool) {
	old, had := r.gates[name]
	if gate, has := later.gates[name]; has || !had {
		isFixed := gate.Locked && !old.Locked || later.IgnoresGate(name) && !r.IgnoresGate(name)
		return gate.Default, had && isFixed
	}
	value = old.Default
	for _, release := range later.entry.history {
		if gate, has := release.Gates[name]; has && semver.Compare(release.Version, later.basis) < 0 {
			value = gate.Default
		}
	}
	return value, true
}

// KeepsDefault reports whether a flag's default has the same effect as its default in another release.
func (r *Release) KeepsDefault(name, old string) bool {
	return r.flags[name] != nil && r.flags[name].keepsDefault(old)
}

// IgnoresFlag reports whether the release accepts a flag that has no effect.
func (r *Release) IgnoresFlag(name string) bool {
	return r.flags[name] != nil && r.flags[name].Ineffective
}

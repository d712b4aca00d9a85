package providerflags

import (
	"slices"

	"github.com/capiflags/capiflags/api/v1alpha1"
)

// WorkerFlag returns the flag that sets the workers of a controller, which goes
// by its label in metrics. It returns "" if no flag is known to.
func (r *Release) WorkerFlag(controller string) string {
	workers := slices.Concat(r.serving(v1alpha1.RoleReconciler), r.serving(v1alpha1.RoleClusterCache))
	traced := timelineAt(r.entry.workers, r.basis)
	named := func(name string) bool { return sameWord(name, controller) }
	// Names count only for a flag that was not traced in the source, as is one that a fork adds.
	for _, drives := range []func(*flag) bool{
		func(f *flag) bool { return traced[f.Name] == nil && named(stem(f.Name)) },
		func(f *flag) bool { return slices.Contains(traced[f.Name], controller) },
		// Unless it is given a name, a controller has that of its Kind.
		func(f *flag) bool { return traced[f.Name] == nil && slices.ContainsFunc(f.Kinds, named) },
	} {
		switch found := slices.DeleteFunc(slices.Clone(workers), func(f *flag) bool { return !drives(f) }); len(found) {
		case 0:
		case 1:
			return found[0].Name
		default:
			return "" // Two controllers share the label, so its metrics may be either's.
		}
	}
	return ""
}

package providerflags

import (
	"slices"

	"github.com/capiflags/capiflags/api/v1alpha1"
)

// WorkerFlag returns the flag that sets the workers of a controller, which goes
// by its label in metrics. It returns "" if no flag is known to.
func (r *Release) WorkerFlag(controller string) string {
	workers := slices.Concat(r.serving(v1alpha1.RoleReconciler), r.serving(v1alpha1.RoleClusterCache))
	named := func(name string) bool { return sameWord(name, controller) }
	for _, drives := range []func(*flag) bool{
		func(f *flag) bool { return named(stem(f.Name)) },
		// Unless it is given a name, a controller has that of its Kind.
		func(f *flag) bool { return slices.ContainsFunc(f.Kinds, named) },
	} {
		if i := slices.IndexFunc(workers, drives); i >= 0 {
			return workers[i].Name
		}
	}
	return ""
}

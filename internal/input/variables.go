package input

import (
	"slices"
	"strings"

	"github.com/capiflags/capiflags/internal/input/discover"
	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/operator"
)

// clusterctl returns a function that gives a cluster's objects. A manager that
// no operator installs has the variables of the nearest clusterctl.yaml filled in.
func (in inventory) clusterctl(members []int) func(index int) manifest.Object {
	var configs []discover.Object
	hasResource := map[string]bool{}
	for _, i := range members {
		if in.objects[i].Kind == discover.ClusterctlKind {
			configs = append(configs, in.objects[i])
		} else if !in.roles[i].IsDeployment {
			hasResource[in.roles[i].Provider] = true
		}
	}
	return func(i int) manifest.Object {
		o, r := in.objects[i], in.roles[i]
		nearest := o.Nearest(configs)
		if !r.IsDeployment || hasResource[r.Provider] || len(nearest) != 1 {
			return o.Object
		}
		variables := map[string]string{}
		for name, value := range nearest[0].Entries() {
			// clusterctl reads its keys in any letter case.
			variables[name], variables[strings.ToUpper(name)] = value.Text(), value.Text()
		}
		return o.Fill(variables)
	}
}

// addSecrets gives each resource the variables of its configSecret, if that is one of some Secrets.
func (s *Set) addSecrets(secrets []manifest.Object) {
	for _, r := range s.Resources {
		name := r.SecretName()
		fits := slices.DeleteFunc(slices.Clone(secrets), func(o manifest.Object) bool { return !o.IsNamed(name.Namespace, name.Name) })
		if fits = slices.CompactFunc(fits, func(a, b manifest.Object) bool { return a.Node == b.Node }); len(fits) != 1 {
			continue
		}
		if data, hidden := fits[0].Data(); !slices.Contains(hidden, manifest.UnknownKeys) {
			r.Secret = &operator.Secret{Values: map[string]string{}, Encrypted: hidden}
			for key, value := range data {
				r.Secret.Values[key] = value.Text()
			}
		}
	}
}

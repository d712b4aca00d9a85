package input

import (
	"slices"

	"github.com/capiflags/capiflags/internal/input/discover"
	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/operator"
)

// withClusterctl returns an object. If it is a manager that no operator
// installs, the variables of the nearest clusterctl.yaml are filled in.
func (in inventory) withClusterctl(i int, members []int) manifest.Object {
	o, r := in.objects[i], in.roles[i]
	if !r.IsDeployment || slices.ContainsFunc(members, func(j int) bool { return in.roles[j].Provider == r.Provider && !in.roles[j].IsDeployment }) {
		return o.Object
	}
	var configs []discover.Object
	for _, j := range members {
		if in.objects[j].Kind == discover.ClusterctlKind {
			configs = append(configs, in.objects[j])
		}
	}
	if configs = o.Nearest(configs); len(configs) != 1 {
		return o.Object
	}
	variables := map[string]string{}
	for name, value := range configs[0].Entries() {
		variables[name] = value.Text()
	}
	return o.Fill(variables)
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

package input

import (
	"maps"
	"slices"

	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// withoutOverlaid leaves out each configSecret that was read as a plain file although a deployer changes it, so that
// it is looked up as an object from another build.
func (l *loader) withoutOverlaid(objects []*deployed) []*deployed {
	wanted := map[string]bool{}
	for _, resource := range filter(objects, (*deployed).isResource) {
		wanted[operator.Read(resource.Kind, resource.Node).SecretName().Name] = true
	}
	isBuild := func(step Step) bool { return step.IsBuild }
	return slices.DeleteFunc(objects, func(o *deployed) bool {
		return o.Kind == "Secret" && wanted[o.Name()] && !o.named && !slices.ContainsFunc(o.scope, isBuild) &&
			l.forms(o.Object, o.Namespace()) != nil
	})
}

func secretsAmong(objects []*deployed) objectIndex {
	index := objectIndex{}
	for _, o := range objects {
		if o.Kind == "Secret" {
			index.add(o.Object)
		}
	}
	return index
}

// configSecrets returns a cluster's Secrets, with those that a separate build deploys for its resources, and reports
// each configSecret that may lack a change. built holds the Secrets of all clusters.
func (l *loader) configSecrets(r *Repository, members []*deployed, built objectIndex) objectIndex {
	own, all, added := secretsAmong(members), secretsAmong(members), map[Ref]bool{}
	for _, resource := range filter(members, (*deployed).isResource) {
		name := operator.Read(resource.Kind, resource.Node).SecretName()
		ref := Ref{"Secret", name.Namespace, name.Name}
		var forms []form
		for _, secret := range own.find(ref.Kind, ref.Namespace, ref.Name) {
			forms = append(forms, form{Object: *secret})
		}
		if len(forms) == 0 && !resource.named && !added[ref] {
			near := lookup{loader: l, from: []string{l.pathOf(resource.Document)}}
			forms = near.find(ref.Kind, ref.Namespace, ref.Name)
			// A Secret that was built but is not among the members belongs to another cluster.
			isFound := func(o *manifest.Object) bool { return o.Position() == forms[0].Position() }
			if len(forms) == 0 || slices.ContainsFunc(built.find(ref.Kind, ref.Namespace, ref.Name), isFound) {
				continue
			}
			all.add(withoutDisputed(forms[0].Object, forms[1:]).InNamespace(ref.Namespace))
			added[ref] = true
		}
		for _, f := range forms {
			if f.Unapplied != nil {
				r.addFinding(l.unchecked(f, resource.Get("spec", "configSecret").Position()))
			}
		}
	}
	return all
}

// withoutDisputed hides the values of a Secret that its rival forms do not share.
func withoutDisputed(secret manifest.Object, rivals []form) manifest.Object {
	own, _ := secret.Data()
	for _, rival := range rivals {
		other, hidden := rival.Data()
		for _, key := range slices.Concat(hidden, slices.Sorted(maps.Keys(own)), slices.Sorted(maps.Keys(other))) {
			if own[key].Text() != other[key].Text() || slices.Contains(hidden, key) {
				secret.Document = manifest.Assemble(yamledit.Delete(secret.Node, "data", key), secret.Document).
					WithText(manifest.Hidden, "stringData", key)
			}
		}
	}
	return secret
}

// addSecrets gives each resource the variables of its configSecret, if exactly one of the Secrets has that name.
func (s *Set) addSecrets(secrets objectIndex) {
	isSame := func(a, b *manifest.Object) bool { return a.Node == b.Node }
	for _, r := range s.Resources {
		name := r.SecretName()
		found := secrets.find("Secret", name.Namespace, name.Name)
		if found = slices.CompactFunc(slices.Clone(found), isSame); len(found) != 1 {
			continue
		}
		if data, hidden := found[0].Data(); !slices.Contains(hidden, manifest.UnknownKeys) {
			r.Secret = &operator.Secret{Values: map[string]string{}, Encrypted: hidden}
			for key, value := range data {
				r.Secret.Values[key] = value.Text()
			}
		}
	}
}

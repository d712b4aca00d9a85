package input

import (
	"cmp"
	"compress/gzip"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/input/sources"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// The operator takes a ConfigMap's version from this label, or else from its name.
const (
	versionLabel         = "provider.cluster.x-k8s.io/version"
	compressedAnnotation = "provider.cluster.x-k8s.io/compressed"
)

// components returns the Deployments in the ConfigMaps that resources select with fetchConfig.selector.
// It reports the ConfigMaps that may lack a change.
func (l *loader) components(objects []*deployed) (found []*deployed, findings []manifest.Finding) {
	byVersion := map[string][]*deployed{}
	for _, o := range objects {
		if o.Kind == "ConfigMap" {
			version := cmp.Or(o.Text("metadata", "labels", versionLabel), o.Name())
			byVersion[version] = append(byVersion[version], o)
		}
	}
	for _, resource := range filter(objects, (*deployed).isResource) {
		labels := resource.Get("spec", "fetchConfig", "selector", "matchLabels")
		selected := byVersion[resource.Text("spec", "version")]
		for key, value := range labels.Entries() {
			selected = filter(selected, func(o *deployed) bool {
				mayGetLabel := o.Unapplied != nil
				return mayGetLabel || o.Text("metadata", "labels", key) == value.Text()
			})
		}
		if !labels.Exists() || len(selected) == 0 {
			continue
		}
		configMap := resource.nearest(selected)[0].Object
		if configMap.Unapplied != nil {
			findings = append(findings, l.unchecked(form{Object: configMap}, labels.Position()))
			continue
		}
		for _, o := range deploymentsIn(configMap) {
			// The operator moves the components into the resource's namespace.
			o.Document = manifest.Assemble(yamledit.Delete(o.Node, "metadata", "namespace"), o.Document)
			o = o.InNamespace(resource.Namespace())
			found = append(found, &deployed{Object: o, scope: resource.scope, named: resource.named})
		}
	}
	return found, findings
}

// deploymentsIn returns nothing for components that cannot be read, so the resource is checked without them.
func deploymentsIn(configMap manifest.Object) []manifest.Object {
	data, _ := configMap.Data()
	components := data["components"]
	if configMap.Bool("metadata", "annotations", compressedAnnotation) {
		var plain []byte
		if reader, err := gzip.NewReader(strings.NewReader(components.Text())); err == nil {
			plain, _ = io.ReadAll(io.LimitReader(reader, yamledit.MaxSize))
		}
		components = manifest.Assemble(yamledit.SingleQuoted(string(plain)), components)
	}
	return components.EmbeddedObjects(func(_, kind string) bool { return kind == "Deployment" })
}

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
			isOtherClusters := func(o *manifest.Object) bool { return o.Position() == forms[0].Position() }
			if len(forms) == 0 || slices.ContainsFunc(built.find(ref.Kind, ref.Namespace, ref.Name), isOtherClusters) {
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

// clusterctlFiller returns a function that fills the variables of the nearest clusterctl.yaml
// into a cluster's managers. It leaves other objects unchanged, and also the managers that the operator installs.
func clusterctlFiller(members []*deployed) func(*deployed) manifest.Object {
	configs := filter(members, func(o *deployed) bool { return o.Kind == sources.ClusterctlKind })
	hasResource := map[string]bool{}
	for _, o := range members {
		hasResource[o.provider] = hasResource[o.provider] || !o.isDeployment
	}
	return func(o *deployed) manifest.Object {
		variables := map[string]string{}
		if nearest := o.nearest(configs); !hasResource[o.provider] && len(nearest) == 1 {
			for name, value := range nearest[0].Entries() {
				// clusterctl reads its keys in any letter case.
				variables[name], variables[strings.ToUpper(name)] = value.Text(), value.Text()
			}
		}
		return o.Fill(variables)
	}
}

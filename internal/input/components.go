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
func components(objects []*deployed) (found []*deployed) {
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
			hasLabel := func(o *deployed) bool { return o.Text("metadata", "labels", key) == value.Text() }
			selected = filter(selected, hasLabel)
		}
		if !labels.Exists() || len(selected) == 0 {
			continue
		}
		for _, o := range deploymentsIn(resource.nearest(selected)[0].Object) {
			// The operator moves the components into the resource's namespace.
			o.Document = manifest.Assemble(yamledit.Delete(o.Node, "metadata", "namespace"), o.Document)
			o = o.InNamespace(resource.Namespace())
			found = append(found, &deployed{Object: o, scope: resource.scope, named: resource.named})
		}
	}
	return found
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

// secrets returns the configSecrets that resources refer to but that no build produced, as when
// a separate kustomization deploys them.
func (l *loader) secrets(objects []*deployed) (found []*deployed) {
	built := objectIndex{}
	for _, o := range objects {
		built.add(o.Object)
	}
	for _, resource := range filter(objects, (*deployed).isResource) {
		name := operator.Read(resource.Kind, resource.Node).SecretName()
		if resource.named || len(built.find("Secret", name.Namespace, name.Name)) > 0 {
			continue
		}
		var rivals []form
		near := lookup{loader: l, from: []string{l.pathOf(resource.Document)}, rivals: &rivals}
		if secret, ok := near.Find("Secret", name.Namespace, name.Name); ok {
			found = append(found, &deployed{Object: withoutDisputed(secret, rivals), scope: resource.scope})
		}
	}
	return found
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

package discover

import (
	"bytes"
	"cmp"
	"compress/gzip"
	"io"
	"slices"

	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// The operator takes a ConfigMap's version from this label, or else from its name.
const (
	versionLabel         = "provider.cluster.x-k8s.io/version"
	compressedAnnotation = "provider.cluster.x-k8s.io/compressed"
)

// components returns the Deployments in the ConfigMaps that resources select with fetchConfig.selector.
func (d *discovery) components(objects []Object) []Object {
	var found []Object
	for _, resource := range objects {
		labels := resource.Get("spec", "fetchConfig", "selector", "matchLabels")
		if !operator.Handles(resource.APIVersion, resource.Kind) || !labels.Exists() {
			continue
		}
		selected := slices.DeleteFunc(slices.Clone(objects), func(o Object) bool {
			for key, value := range labels.Entries() {
				if o.Text("metadata", "labels", key) != value.Text() {
					return true
				}
			}
			return o.Kind != "ConfigMap" || cmp.Or(o.Text("metadata", "labels", versionLabel), o.Name()) != resource.Text("spec", "version")
		})
		if selected = resource.Nearest(selected); len(selected) == 0 {
			continue
		}
		for _, o := range deploymentsIn(selected[0].Object) {
			// The operator moves the components into the resource's namespace.
			o.Document = manifest.Assemble(yamledit.Delete(o.Node, "metadata", "namespace"), o.Document)
			found = append(found, Object{o.InNamespace(resource.Namespace()), resource.Scope, resource.Named})
		}
	}
	return found
}

// secrets returns the configSecrets of resources that no build has given, as
// when a kustomization of their own deploys them.
func (d *discovery) secrets(objects []Object) []Object {
	var found []Object
	built := slices.DeleteFunc(slices.Clone(objects), func(o Object) bool { return o.Kind != "Secret" })
	for _, resource := range objects {
		if resource.Named || !operator.Handles(resource.APIVersion, resource.Kind) {
			continue
		}
		name := operator.Read(resource.Kind, resource.Node).SecretName()
		if slices.ContainsFunc(built, func(o Object) bool { return o.IsNamed(name.Namespace, name.Name) }) {
			continue
		}
		if secret, ok := (lookup{discovery: d, from: []string{d.Tree.Path(resource.Position().File)}}).Find("Secret", name.Namespace, name.Name); ok {
			found = append(found, Object{secret, resource.Scope, resource.Named})
		}
	}
	return found
}

// deploymentsIn returns nothing for components that cannot be read, and the resource is then judged alone.
func deploymentsIn(configMap manifest.Object) []manifest.Object {
	data, _ := configMap.Data()
	components := data["components"]
	if configMap.Bool("metadata", "annotations", compressedAnnotation) {
		var plain []byte
		if reader, err := gzip.NewReader(bytes.NewReader([]byte(components.Text()))); err == nil {
			plain, _ = io.ReadAll(io.LimitReader(reader, yamledit.MaxSize))
		}
		components = manifest.Assemble(yamledit.SingleQuoted(string(plain)), components)
	}
	return components.EmbeddedObjects(func(_, kind string) bool { return kind == "Deployment" })
}

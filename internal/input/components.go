package input

import (
	"cmp"
	"compress/gzip"
	"io"
	"strings"

	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/input/sources"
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

// Package operatorchart gives the objects of the Cluster API operator's chart
// when only its values are in the repository.
package operatorchart

import (
	"maps"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/yamledit"
	"github.com/capiflags/capiflags/providerflags"
)

// Render returns the operator and the providers that the values name. Those
// that the chart only implies have no settings, and are left out.
func Render(source manifest.Source) manifest.Output {
	values := manifest.Merge(source.Values...)
	version, _ := operator.ParseVersion(source.Version) // An open range is the newest.
	chart := operator.ReadChart(values.Node, version)
	out := manifest.Output{Objects: []manifest.Object{manifest.Installs(manifest.OperatorName, string(chart.Operator), source.At)}}
	for _, problem := range chart.Problems {
		out.Findings = append(out.Findings, manifest.Finding{Finding: problem, Position: values.PositionOf(yamledit.Locate(values.Node, problem.Field))})
	}
	for _, p := range chart.Providers {
		if p.Implied {
			continue
		}
		entry := values
		entry.Node = yamledit.Locate(values.Node, p.Field)
		object := manifest.NewObject(manifest.Assemble(p.Node, entry, values))
		object.Values = &manifest.Values{Document: values, Key: p.Field, Field: p.ValuesField}
		out.Objects = append(out.Objects, object)
	}
	return out
}

// Dropped returns the warnings for the keys that a copy of the chart leaves
// out. People edit their copies, so a key counts only if it is missing from
// what the templates rendered.
func Dropped(source manifest.Source, rendered []manifest.Object) []manifest.Finding {
	values := manifest.Merge(source.Values...)
	passed := map[string]bool{}
	for _, o := range rendered {
		if operator.Handles(o.APIVersion, o.Kind) {
			maps.Copy(passed, leafKeys(o.Get("spec").Node))
		}
	}
	return slices.DeleteFunc(Render(source).Findings, func(f manifest.Finding) bool {
		for key := range leafKeys(values.Field(f.Field)) {
			if passed[key] {
				return true
			}
		}
		return f.Code != providerflags.CodeIgnoredField
	})
}

// leafKeys returns the keys of the scalars within a tree.
func leafKeys(node *yaml.Node) map[string]bool {
	keys := map[string]bool{}
	if node == nil {
		return keys
	}
	for key, value := range yamledit.Entries(node) {
		if value.Kind == yaml.ScalarNode {
			keys[key.Value] = true
		}
	}
	for _, child := range node.Content {
		maps.Copy(keys, leafKeys(child))
	}
	return keys
}

// LooksLikeValues reports whether a file that nothing refers to has the shape
// of the chart's values. Many other files have a key such as controlPlane, so
// without a hint that takes more than the name of one provider.
func LooksLikeValues(registry *providerflags.Registry, values manifest.Document, hinted bool) bool {
	known := 0
	for _, p := range operator.ReadChart(values.Node, "").Providers {
		section, _, _ := strings.Cut(p.Field, "[")
		entry, pinned := values.Get(section, p.Name), strings.HasPrefix(p.Spec.Version, "v")
		tuned := entry.Get("manager", "featureGates").Exists() || entry.Get("fetchConfig").Exists()
		switch {
		case p.Implied:
		case len(registry.Images(p.Provider)) == 0:
			if tuned || hinted && pinned {
				return true
			}
		case pinned || tuned || entry.Pick("manager", "deployment", "configSecret").Exists():
			return true
		case entry.Node == nil || len(entry.Node.Content) == 0 || entry.Get("version").Exists() && hinted:
			known++
		}
	}
	return known > 1 || known == 1 && hinted
}

// Package operatorchart gives the objects of the Cluster API operator's chart
// when only its values are in the repository.
package operatorchart

import (
	"strings"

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

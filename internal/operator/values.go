package operator

import (
	"slices"
	"strings"
	"unicode"

	"gopkg.in/yaml.v3"

	"github.com/capiflags/capiflags/internal/yamledit"
	"github.com/capiflags/capiflags/providerflags"
)

// chartSection is a key of the operator chart's values, and what the chart
// passes on from each provider under it.
type chartSection struct {
	kind     string
	features []string
}

var chartSections = map[string]chartSection{
	"core":           {"CoreProvider", []string{"featureGates"}},
	"bootstrap":      {"BootstrapProvider", []string{"featureGates"}},
	"controlPlane":   {"ControlPlaneProvider", []string{"featureGates"}},
	"infrastructure": {"InfrastructureProvider", []string{"featureGates", "patches"}},
	"ipam":           {"IPAMProvider", []string{"featureGates"}},
	"addon":          {"AddonProvider", nil},
}

// ChartProvider is a provider in the values of the operator's Helm chart.
type ChartProvider struct {
	*Resource
	Namespace string
	// Field is where it stands in the values; that takes the place of "spec".
	Field string
}

// ValuesField turns the path of a field of the rendered resource into its
// path in the values.
func (c ChartProvider) ValuesField(field string) string {
	if rest, ok := strings.CutPrefix(field, "spec"); ok {
		return c.Field + rest
	}
	return field
}

// ReadValues returns the providers that the operator's chart would render from
// a values file. Keys that it drops are among each one's Problems.
func ReadValues(values *yaml.Node) []ChartProvider {
	var providers []ChartProvider
	for key, entries := range yamledit.Entries(values) {
		section, ok := chartSections[key.Value]
		if !ok {
			continue
		}
		for name, entry := range yamledit.Entries(entries) {
			if entry.Kind != yaml.MappingNode {
				continue
			}
			spec, dropped := section.render(entry)
			object := yamledit.Set(yamledit.Set(nil, spec, "spec"), name, "metadata", "name")
			resource := Read(section.kind, object)
			resource.Problems = append(resource.Problems, dropped...)
			providers = append(providers, ChartProvider{resource, yamledit.Text(entry, "namespace"), providerflags.Field(key.Value, name.Value)})
		}
	}
	return providers
}

// render returns the spec that the chart makes of one provider's values, and
// the tuning keys that it leaves out.
func (s chartSection) render(entry *yaml.Node) (spec *yaml.Node, dropped providerflags.Findings) {
	spec = entry
	drop := func(path ...string) {
		field := "spec"
		for _, key := range path {
			field += fieldStep(key)
		}
		dropped = append(dropped, finding(providerflags.Warning, providerflags.CodeIgnoredField, field,
			"the operator's chart silently drops this key; use a ProviderTuning, or put the provider's own flags in deployment.containers[].args"))
		spec = yamledit.Delete(spec, path...)
	}
	for key := range yamledit.Entries(entry) {
		if key.Value == "additionalDeployments" || key.Value == "patches" && !slices.Contains(s.features, "patches") || slices.Contains(managerKeys, key.Value) {
			drop(key.Value)
		}
	}
	for key, value := range yamledit.Entries(yamledit.Get(entry, "manager")) {
		if key.Value != "metrics" {
			if key.Value != "featureGates" || !slices.Contains(s.features, key.Value) {
				drop("manager", key.Value)
			}
			continue
		}
		for metric := range yamledit.Entries(value) {
			if metric.Value != "diagnosticsAddress" && metric.Value != "insecureDiagnostics" {
				drop("manager", "metrics", metric.Value)
			}
		}
	}
	return spec, dropped
}

// fieldStep spells one key of a path, in brackets unless it is a plain word.
func fieldStep(key string) string {
	if strings.ContainsFunc(key, func(c rune) bool { return !unicode.IsLetter(c) }) {
		return providerflags.Field("", key)
	}
	return "." + key
}

// Chart is what the operator's Helm chart makes of some values.
type Chart struct {
	// Operator is the version that the chart installs. It is zero when neither
	// the chart's version nor the values tell.
	Operator  Version
	Providers []ChartProvider
	// Problems concern no single provider. Their fields are paths in the values.
	Problems providerflags.Findings
}

// ReadChart returns what a version of the chart makes of its values. With the
// zero version, it is the newest that takes values of this form.
func ReadChart(values *yaml.Node, version Version) Chart {
	return Chart{Operator: version, Providers: ReadValues(values)}
}

// Package turtles models the two charts of Rancher Turtles, for when they are
// not in the repository.
package turtles

import (
	"slices"
	"strings"

	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/operator"
)

// The names of the charts.
const (
	Chart          = "rancher-turtles"
	ProvidersChart = "rancher-turtles-providers"
)

// Render returns what the chart of Turtles itself installs: the operator, and the core provider.
func Render(source manifest.Source) manifest.Output {
	version, _ := operator.TurtlesVersion(source.Version)
	out := manifest.Output{Objects: []manifest.Object{manifest.Installs(manifest.OperatorName, string(version), source.At)}}
	values := manifest.Merge(source.Values...).Get(manifest.OperatorName)
	if values = values.Get(operator.CoreName); values.Text("enabled") != "false" {
		core := values.Get("core")
		spec := core.Pick("version", "enableAutomaticUpdate", "fetchConfig").With(values.Get("configSecret").Pick("name"), "configSecret")
		out.Objects = append(out.Objects, provider(core, source.At, spec, "core", operator.CoreName))
	}
	return out
}

// types are the words with which the keys of providers start, and their spec.type.
var types = [][2]string{{"addon", "addon"}, {"bootstrap", "bootstrap"}, {"controlplane", "controlPlane"}, {"infrastructure", "infrastructure"}, {"ipam", "ipam"}}

// enabledByDefault are the keys that the providers chart turns on by itself.
var enabledByDefault = []string{"bootstrapRKE2", "controlplaneRKE2"}

// RenderProviders returns the CAPIProviders of the providers chart.
func RenderProviders(source manifest.Source) manifest.Output {
	var out manifest.Output
	providers := manifest.Merge(source.Values...).Get("providers")
	keys := slices.Clone(enabledByDefault)
	for key := range providers.Entries() {
		keys = append(keys, key)
	}
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		entry := providers.Get(key)
		enabled := entry.Bool("enabled") || !entry.Get("enabled").Exists() && slices.Contains(enabledByDefault, key)
		if providerType, name := split(key); enabled && name != "" {
			spec := entry.Pick("version", "enableAutomaticUpdate", "manager", "variables", "features", "fetchConfig", "configSecret")
			out.Objects = append(out.Objects, provider(entry, source.At, spec, providerType, name))
		}
	}
	return out
}

// split takes a key such as infrastructureVSphere apart.
func split(key string) (providerType, name string) {
	for _, t := range types {
		if name, ok := strings.CutPrefix(key, t[0]); ok && name != strings.ToLower(name) {
			return t[1], strings.ToLower(name)
		}
	}
	return "", ""
}

// LooksLikeProviders reports whether values have the shape of the providers chart's.
func LooksLikeProviders(values manifest.Document) bool {
	for key, entry := range values.Entries("providers") {
		if _, name := split(key); name != "" && entry.Pick("enabled", "version", "manager").Exists() {
			return true
		}
	}
	return false
}

func provider(entry, chart, spec manifest.Document, providerType, name string) manifest.Object {
	if !entry.Exists() {
		entry = chart
	}
	return manifest.NewObject(manifest.Assemble(nil, entry).With(spec, "spec").
		WithText(operator.TurtlesGroup+"/v1alpha1", "apiVersion").WithText(operator.TurtlesKind, "kind").
		WithText(name+"-"+strings.ToLower(providerType), "metadata", "name").With(entry.Get("namespace"), "metadata", "namespace").
		WithText(name, "spec", "name").WithText(providerType, "spec", "type"))
}

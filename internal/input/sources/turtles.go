package sources

import (
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/capiflags/capiflags/internal/catalog"
	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// The names of the charts.
const (
	turtlesChart          = "rancher-turtles"
	turtlesProvidersChart = "rancher-turtles-providers"
)

// turtlesField holds the release of Turtles in an object of [manifest.InstallationKind].
const turtlesField = "turtles"

// coreStopsUpdating is the first chart of Turtles that does not turn on enableAutomaticUpdate for the core provider.
const coreStopsUpdating operator.Version = "v0.25.0"

func turtlesRelease(source manifest.Source) operator.Version {
	return operator.TurtlesRelease(newestIn(source.Version, operator.TurtlesReleases()))
}

// TurtlesRelease returns the release of Turtles that an object of a modelled chart stands for, or zero. isOwn is false
// for the providers chart, which is released together with Turtles but may be installed at another version.
func TurtlesRelease(o manifest.Object) (release operator.Version, isOwn bool) {
	if o.Kind != manifest.InstallationKind {
		return "", false
	}
	return operator.Version(o.Text(turtlesField)), o.Text("program") == manifest.OperatorName
}

// updatingByDefault turns on enableAutomaticUpdate in a spec that does not set it.
func updatingByDefault(spec manifest.Document) manifest.Document {
	if spec.Get("enableAutomaticUpdate").Exists() {
		return spec
	}
	on := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!bool", Value: "true"}
	return manifest.Assemble(yamledit.Set(spec.Node, on, "enableAutomaticUpdate"), spec)
}

// renderTurtles returns what the chart of Turtles itself installs: the operator, and the core provider.
func renderTurtles(source manifest.Source) manifest.Output {
	release := turtlesRelease(source)
	version, _ := operator.TurtlesVersion(string(release))
	out := installs(manifest.OperatorName, version, source.At)
	out.Objects[0].Document = out.Objects[0].WithText(string(release), turtlesField)
	values := manifest.Merge(source.Values...).Get(manifest.OperatorName, catalog.CoreProvider)
	if values.Text("enabled") != "false" {
		core := values.Get("core")
		spec := core.Pick("version", "enableAutomaticUpdate", "fetchConfig").
			With(values.Get("configSecret").Pick("name"), "configSecret")
		if release != "" && !release.AtLeast(coreStopsUpdating) {
			spec = updatingByDefault(spec)
		}
		provider := capiProvider(core, source.At, spec, "core", catalog.CoreProvider)
		provider.IsDefault = !core.Pick("version", "fetchConfig").Exists()
		out.Objects = append(out.Objects, provider)
	}
	return out
}

// turtlesTypes are the values of spec.type. The key of a provider starts with its type in lower case.
var turtlesTypes = []string{"addon", "bootstrap", "controlPlane", "infrastructure", "ipam"}

// enabledByDefault are the keys that the providers chart turns on by itself.
var enabledByDefault = []string{"bootstrapRKE2", "controlplaneRKE2"}

// renderTurtlesProviders returns the CAPIProviders of the providers chart.
func renderTurtlesProviders(source manifest.Source) manifest.Output {
	out := installs(turtlesProvidersChart, "", source.At)
	out.Objects[0].Document = out.Objects[0].WithText(string(turtlesRelease(source)), turtlesField)
	providers := manifest.Merge(source.Values...).Get("providers")
	keys := slices.Clone(enabledByDefault)
	for key := range providers.Entries() {
		keys = append(keys, key)
	}
	slices.Sort(keys)
	for _, key := range slices.Compact(keys) {
		entry := providers.Get(key)
		enabled := entry.Bool("enabled") || !entry.Get("enabled").Exists() && slices.Contains(enabledByDefault, key)
		if providerType, name := splitProviderKey(key); enabled && name != "" {
			spec := entry.Pick("version", "enableAutomaticUpdate", "manager", "variables",
				"features", "fetchConfig", "configSecret")
			spec = updatingByDefault(spec)
			out.Objects = append(out.Objects, capiProvider(entry, source.At, spec, providerType, name))
		}
	}
	return out
}

// splitProviderKey takes a key such as infrastructureVSphere apart.
func splitProviderKey(key string) (providerType, name string) {
	for _, t := range turtlesTypes {
		if name, ok := strings.CutPrefix(key, strings.ToLower(t)); ok && name != strings.ToLower(name) {
			return t, strings.ToLower(name)
		}
	}
	return "", ""
}

// isTurtlesProvidersValues reports whether values have the shape of the providers chart's.
func isTurtlesProvidersValues(values manifest.Document) bool {
	for key, entry := range values.Entries("providers") {
		if _, name := splitProviderKey(key); name != "" && entry.Pick("enabled", "version", "manager").Exists() {
			return true
		}
	}
	return false
}

func capiProvider(entry, chart, spec manifest.Document, providerType, name string) manifest.Object {
	if !entry.Exists() {
		entry = chart
	}
	return manifest.NewObject(manifest.Assemble(nil, entry).With(spec, "spec").
		WithText(operator.TurtlesGroup+"/"+operator.TurtlesAPIVersion, "apiVersion").
		WithText(operator.TurtlesKind, "kind").
		WithText(name+"-"+strings.ToLower(providerType), "metadata", "name").
		With(entry.Get("namespace"), "metadata", "namespace").
		WithText(name, "spec", "name").WithText(providerType, "spec", "type"))
}

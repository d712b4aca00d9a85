package sources

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/mod/semver"

	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// valuesFile reads a file that nothing refers to, but that has the shape of a modelled chart's values.
func valuesFile(o manifest.Object, env Env) Request {
	return Request{Sources: []manifest.Source{guessChart(env.Registry, o.Document, true)}}
}

// chartArchive matches the name that `helm package` gives a chart, with any query of its URL.
var chartArchive = regexp.MustCompile(`^(.+?)(?:-(v?\d+\.\d+\.\d+[^?]*))?\.(?:tgz|tar\.gz)(?:\?.*)?$`)

// identifyChart names the modelled chart that a source which is not in the repository stands for, if there is one.
func identifyChart(env Env, s *manifest.Source) {
	if match := chartArchive.FindStringSubmatch(s.Chart); match != nil {
		s.Chart, s.Version = match[1], match[2]
	}
	if IsModelled(s.Chart) {
		return
	}
	// The shape of the values identifies the chart when its name is unreliable, or when it is an umbrella chart.
	values := manifest.Merge(s.Values...)
	if subchart := values.Get(manifest.OperatorName); IsOperatorValues(env.Registry, subchart, true) {
		// The umbrella chart may be published from this repository, and then says which operator it holds.
		charts := env.Charts()
		for _, key := range slices.Sorted(maps.Keys(charts)) {
			if strings.HasPrefix(key, manifest.ChartName(s.Chart)+"@") {
				s.Dir = cmp.Or(charts[s.Chart+"@"+s.Version], charts[key])
				return
			}
		}
		s.Chart, s.Version, s.Values = manifest.OperatorName, "", manifest.ValuesUnder(manifest.OperatorName, s.Values)
	} else if s.ChartIsGuess || strings.ContainsAny(s.Chart, "{$") {
		if guess := guessChart(env.Registry, values, false); guess.Chart != "" {
			s.Chart, s.Values = guess.Chart, guess.Values
		}
	}
}

// guessChart returns a source for some values. Its Chart is empty unless the values fit a modelled chart.
func guessChart(registry *translate.Registry, values manifest.Document, expected bool) manifest.Source {
	s := manifest.Source{At: values, Values: []manifest.Document{values}}
	switch subchart := values.Get(manifest.OperatorName); {
	case IsOperatorValues(registry, values, expected):
		s.Chart = manifest.OperatorName
	case IsOperatorValues(registry, subchart, true):
		s.Chart, s.Values[0] = manifest.OperatorName, subchart
	case isTurtlesProvidersValues(values):
		s.Chart = turtlesProvidersChart
	}
	return s
}

// operatorKeys are top-level keys that are characteristic of the operator's chart.
var operatorKeys = []string{
	"additionalDeployments", "cert-manager", "configSecret", "enableHelmHook", "fetchConfig", "watchConfigSecret",
}

// hasOperatorKeys reports whether values have a key that is characteristic of the operator's chart, or have nothing
// but lists of providers.
func hasOperatorKeys(values manifest.Document) bool {
	if values.Pick(operatorKeys...).Exists() || values.Get("manager", "featureGates").Exists() {
		return true
	}
	for key := range values.Entries() {
		if !slices.ContainsFunc(chartSections, func(s chartSection) bool { return s.key == key }) {
			return false
		}
	}
	return true
}

// IsOperatorValues reports whether a file that nothing refers to has the shape
// of the chart's values. Many other files have a key such as controlPlane, so
// the name of one provider is enough only if such values are expected.
func IsOperatorValues(registry *translate.Registry, values manifest.Document, expected bool) bool {
	known := 0
	for _, p := range readChart(values.Node, "").providers {
		section, _, _ := strings.Cut(p.field, "[")
		r := operator.Read(yamledit.Text(p.node, "kind"), p.node)
		entry, pinned := values.Get(section, p.name), strings.HasPrefix(r.Spec.Version, "v")
		tuned := entry.Get("manager", "featureGates").Exists() || entry.Get("fetchConfig").Exists()
		switch {
		case len(registry.Images(r.Provider)) == 0:
			if tuned || expected && pinned {
				return true
			}
		case pinned || tuned || entry.Pick("manager", "deployment", "configSecret").Exists():
			return true
		case entry.Node == nil || len(entry.Node.Content) == 0 || entry.Get("createNamespace").Exists(),
			entry.Pick("version", "namespace").Exists() && expected:
			known++
		}
	}
	return known > 1 || known == 1 && expected
}

// sectionKey matches a text that may hold the values of a modelled chart.
var sectionKey = regexp.MustCompile(`\b(?:core|bootstrap|controlPlane|infrastructure|ipam|addon|providers)"?:`)

// HoldsProviderValues reports whether a document has, at any depth or in a string, values with which a modelled chart
// would configure a provider. It needs more evidence than [IsOperatorValues], because a chart for workload clusters
// also lists providers by name, with the version of Kubernetes or of an operating system.
func HoldsProviderValues(registry *translate.Registry, d manifest.Document) bool {
	if configuresProvider(registry, d) {
		return true
	}
	children := d.Items()
	if sectionKey.MatchString(d.Text()) {
		if embedded, err := d.Embedded(); err == nil && embedded.Text() == "" {
			children = append(children, embedded)
		}
	}
	for _, value := range d.Entries() {
		children = append(children, value)
	}
	return slices.ContainsFunc(children, func(d manifest.Document) bool { return HoldsProviderValues(registry, d) })
}

func configuresProvider(registry *translate.Registry, values manifest.Document) bool {
	for key, entry := range values.Entries("providers") {
		_, name := splitProviderKey(key)
		isNamed := func(provider string) bool { return strings.HasSuffix(provider, "-"+name) }
		if name != "" && (hasManagerSettings(entry) ||
			entry.Bool("enabled") && slices.ContainsFunc(registry.Providers(), isNamed)) {
			return true
		}
	}
	if !slices.ContainsFunc(chartSections, func(s chartSection) bool { return values.Get(s.key).Exists() }) {
		return false
	}
	return slices.ContainsFunc(readChart(values.Node, "").providers, func(p *chartProvider) bool {
		section, _, _ := strings.Cut(p.field, "[")
		r, entry := operator.Read(yamledit.Text(p.node, "kind"), p.node), values.Get(section, p.name)
		versions := registry.Versions(r.Provider)
		isOfSeries := func(known string) bool { return semver.MajorMinor(known) == semver.MajorMinor(r.Spec.Version) }
		return hasManagerSettings(entry) || slices.ContainsFunc(versions, isOfSeries) || len(versions) > 0 &&
			(values.Get("manager", "featureGates").Exists() || entry.Get("deployment", "containers").Exists() ||
				entry.Pick("fetchConfig", "manifestPatches").Exists())
	})
}

func hasManagerSettings(entry manifest.Document) bool {
	return entry.Get("manager").Pick(operator.ManagerKeys...).Exists()
}

// providerEntry matches a section of the operator chart's values, its first provider, and a version or gates nearby.
var providerEntry = regexp.MustCompile(`(?m)^[ \t]*(core|bootstrap|controlPlane|infrastructure|ipam|addon):` +
	`(?:\s|#.*)*["']?([\w-]+):(?:v\d|(?:.*\n){0,4}.*(?:version:\s*["']?v\d|featureGates:))`)

// ResemblesOperatorValues reports whether a text that is not valid YAML lists a known provider as the chart does.
func ResemblesOperatorValues(registry *translate.Registry, text []byte) bool {
	matches := providerEntry.FindAllStringSubmatch(strings.ReplaceAll(string(text), "\u00a0", " "), -1)
	return slices.ContainsFunc(matches, func(match []string) bool {
		return IsOperatorValues(registry, manifest.Document{}.WithText("v1.0.0", match[1], match[2], "version"), false)
	})
}

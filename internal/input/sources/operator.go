package sources

import (
	"fmt"
	"slices"

	"gopkg.in/yaml.v3"

	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// RenderOperator returns the operator and the providers that the values of its chart name.
func RenderOperator(source manifest.Source) manifest.Output {
	values := manifest.Merge(source.Values...)
	version, _ := operator.ParseVersion(newestIn(source.Version, operator.Releases())) // An open range is the newest.
	chart := readChart(values.Node, version)
	if isOpenRange(source.Version) && guessChartVersion(values.Node, "") == lastChartWithStrings {
		chart.report(translate.Warning, translate.CodeInvalidField, chart.values.child(chart.firstSection()),
			fmt.Sprintf("the range %s takes the operator's newest chart, which fails on a string here; "+
				"write a map, or pin the chart to %s", text.Quote(source.Version), lastChartWithStrings))
	}
	out := installs(manifest.OperatorName, chart.installs, source.At)
	for _, problem := range chart.problems {
		position := values.PositionOf(yamledit.Locate(values.Node, problem.Field))
		out.Findings = append(out.Findings, manifest.Finding{Finding: problem, Position: position})
	}
	isReported := slices.ContainsFunc(source.Findings, func(f manifest.Finding) bool { return f.Incomplete })
	if source.ChartIsGuess && chart.installs == "" && chart.hasSettings() && !isReported {
		out.Findings = append(out.Findings, manifest.Missing(source.At, "the chart's version is not in the repository "+
			"and decides which settings apply, so the newest is only assumed; "+
			"commit the chart's source, or set operatorVersion in .capiflags.yaml"))
	}
	for _, p := range chart.providers {
		entry := values
		entry.Node = yamledit.Locate(values.Node, p.field)
		object := manifest.NewObject(manifest.Assemble(p.node, entry, values))
		object.Values = &manifest.Values{Document: values, Key: p.field, Field: p.valuesField}
		out.Objects = append(out.Objects, withEntries(object, source.Values, chart.version))
	}
	return out
}

// ListsAsMaps returns values that hold a map in place of each string in which some values list providers. It leaves
// out a string that no map can replace, because it is malformed or names a provider twice.
func ListsAsMaps(values *yaml.Node) (converted *yaml.Node) {
	for _, section := range chartSections {
		list := yamledit.Get(values, section.key)
		if yamledit.IsNull(list) || list.Kind != yaml.ScalarNode {
			continue
		}
		chart := readChart(yamledit.Set(nil, list, section.key), lastChartWithStrings)
		providers := &yaml.Node{Kind: yaml.MappingNode, Tag: "!!map"}
		for _, p := range chart.providers {
			entry := &yaml.Node{Kind: yaml.MappingNode, Tag: "!!map"}
			if namespace := yamledit.Text(p.node, "metadata", "namespace"); namespace != section.namespaceOf(p.name) {
				entry = yamledit.Set(entry, yamledit.String(namespace), "namespace")
			}
			if version := yamledit.Text(p.node, "spec", "version"); version != "" {
				entry = yamledit.Set(entry, yamledit.String(version), "version")
			}
			providers = yamledit.Set(providers, entry, p.name)
		}
		if !chart.problems.Rejected() && len(providers.Content) == 2*len(chart.providers) {
			converted = yamledit.Set(converted, providers, section.key)
		}
	}
	return converted
}

// hasSettings reports whether the values do more than choose the providers' releases and Secrets.
func (c *chartReader) hasSettings() bool {
	isDropped := func(f translate.Finding) bool { return f.Code == translate.CodeIgnoredField }
	return slices.ContainsFunc(c.problems, isDropped) || slices.ContainsFunc(c.providers, func(p *chartProvider) bool {
		for key := range yamledit.Entries(yamledit.Get(p.node, "spec")) {
			if key.Value != "version" && key.Value != "configSecret" {
				return true
			}
		}
		return false
	})
}

// firstSection returns the first key of the values that lists providers.
func (c *chartReader) firstSection() string {
	i := slices.IndexFunc(chartSections, func(s chartSection) bool { return c.values.has(s.key) })
	return chartSections[max(i, 0)].key
}

// Dropped returns the warnings for the keys that a copy of the chart leaves
// out. People edit their copies, so a key counts only if it is missing from
// what the templates rendered.
func Dropped(source manifest.Source, rendered []manifest.Object) []manifest.Finding {
	values := manifest.Merge(source.Values...)
	var passed []string
	for _, o := range rendered {
		if operator.Handles(o.APIVersion, o.Kind) {
			passed = append(passed, leafKeys(o.Get("spec").Node)...)
		}
	}
	isPassed := func(key string) bool { return slices.Contains(passed, key) }
	return slices.DeleteFunc(RenderOperator(source).Findings, func(f manifest.Finding) bool {
		return f.Code != translate.CodeIgnoredField || slices.ContainsFunc(leafKeys(values.Field(f.Field)), isPassed)
	})
}

// leafKeys returns the keys of the scalars within a tree.
func leafKeys(node *yaml.Node) (keys []string) {
	for key, value := range yamledit.Entries(node) {
		if keys = append(keys, leafKeys(value)...); value.Kind == yaml.ScalarNode {
			keys = append(keys, key.Value)
		}
	}
	for _, item := range yamledit.Items(node) {
		keys = append(keys, leafKeys(item)...)
	}
	return keys
}

// reportDropped warns of the settings under a provider that the chart does not pass on.
// parent is the path from the provider to at.
func (c *chartReader) reportDropped(at valuesEntry, parent []string, keys []chartKey) {
	for key, value := range yamledit.Entries(at.node) {
		from, path := at.child(key.Value), append(slices.Clone(parent), key.Value)
		i := slices.IndexFunc(keys, func(k chartKey) bool {
			return len(k.path) >= len(path) && slices.Equal(k.path[:len(path)], path)
		})
		switch {
		case len(parent) == 0 && key.Value == "enabled" && isEmpty(value):
			c.drop(from, "remove the provider to leave it out")
		case isEmpty(value):
		case slices.Equal(path, []string{"manager", "metrics"}) && c.has(chartReadsOwnManager) &&
			!c.has(chartPassesMetrics) && (from.has("insecureDiagnostics") || from.has("diagnosticsAddress")):
			c.report(translate.Error, translate.CodeInvalidField, from, fmt.Sprintf(
				"the operator's chart %s renders this as a string, which the CRD refuses; upgrade it to %s",
				c.version, chartPassesMetrics))
		case i >= 0 && len(keys[i].path) > len(path):
			c.reportDropped(from, path, keys)
		case i >= 0 && c.has(keys[i].since):
		case i >= 0 && keys[i].since != "":
			c.drop(from, "upgrade it to "+string(keys[i].since))
		case i >= 0 || len(parent) > 0 || key.Value == "additionalDeployments" ||
			slices.Contains(operator.ManagerKeys, key.Value):
			c.drop(from, c.fixForFlags())
		default:
			if nearest := text.Nearest(key.Value, providerKeys); nearest != "" && nearest != key.Value {
				c.drop(from, fmt.Sprintf("did you mean %q?", nearest))
			}
		}
	}
}

func (c *chartReader) fixForFlags() string {
	if c.has(chartPassesDeployment) {
		return "use a ProviderTuning, or deployment.containers[].args"
	}
	return "use a ProviderTuning"
}

// reportUnusedTopLevel warns of top-level settings that reach no provider.
func (c *chartReader) reportUnusedTopLevel() {
	unused := func(at valuesEntry, fix string) {
		if !isEmpty(at.node) && !c.used[at.node] {
			c.drop(at, fix)
		}
	}
	gatesFix := "it must be the name of a listed infrastructure, control plane or IPAM provider, or core"
	if c.has(chartReadsOwnManager) {
		gatesFix = "move it to the provider's own manager.featureGates"
	}
	for key, value := range yamledit.Entries(c.values.child("manager").node) {
		switch at := c.values.child("manager", key.Value); {
		case key.Value != "featureGates":
			unused(at, c.fixForFlags())
		case !c.used[value]:
			for name := range yamledit.Entries(value) {
				unused(at.entry(name.Value), gatesFix)
			}
		}
	}
	// The chart's own values.yaml long had this key, which no template reads.
	unused(c.values.child("manager.featureGates"), "write featureGates as a key under manager")
	unused(c.values.child("additionalDeployments"), "it reaches only infrastructure and IPAM providers")
	fetch := c.values.child("fetchConfig")
	for name := range yamledit.Entries(fetch.node) {
		unused(fetch.entry(name.Value), "it must be the name of a listed infrastructure or IPAM provider")
	}
}

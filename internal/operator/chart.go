package operator

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/yamledit"
	"github.com/capiflags/capiflags/providerflags"
)

// Chart is what the operator's Helm chart makes of some values.
type Chart struct {
	// Operator is the version that the chart installs. It is zero when neither
	// the chart's version nor the values tell.
	Operator  Version
	Providers []ChartProvider
	// Problems are the keys that the chart drops or refuses. Their fields are paths in the values.
	Problems providerflags.Findings
}

// ChartProvider is a resource that the chart renders.
type ChartProvider struct {
	*Resource

	Kind, Namespace, Name string
	// Node is the rendered object. It shares its settings' nodes with the values.
	Node *yaml.Node
	// Implied says that the chart adds the provider because of another.
	Implied bool
	// Field is its path in the values, or that of the key that implies it.
	Field string

	// sources maps each field of the spec that was passed on to its path in the values.
	sources map[string]string
}

// ValuesField turns the path of a field of the rendered resource into its path in the values.
func (p ChartProvider) ValuesField(field string) string {
	for end := len(field); end > 0; end = strings.LastIndexAny(field[:end], ".[") {
		if source, ok := p.sources[field[:end]]; ok {
			return source + field[end:]
		}
	}
	return p.Field
}

// ReadChart returns what a version of the chart makes of its values. The zero
// version stands for the newest that takes values of this form.
func ReadChart(values *yaml.Node, version Version) Chart {
	c := chartReader{values: values, version: version, isGuess: version == "", used: map[*yaml.Node]bool{}}
	tag, _ := ParseVersion(yamledit.Text(values, "image", "manager", "tag"))
	if c.isGuess {
		c.version = guessChartVersion(values, tag)
	}
	c.Operator = cmp.Or(tag, c.version)
	for _, section := range chartSections {
		c.readSection(section)
	}
	c.addImplied()
	c.reportUnusedTopLevel()
	return c.Chart
}

func guessChartVersion(values *yaml.Node, tag Version) Version {
	var hasStrings, hasMaps bool
	for _, section := range chartSections {
		if node := yamledit.Get(values, section.key); !isEmpty(node) {
			hasStrings, hasMaps = hasStrings || node.Kind == yaml.ScalarNode, hasMaps || node.Kind == yaml.MappingNode
		}
	}
	switch tagTakesMaps := tag.atLeast(chartTakesMaps); {
	case hasMaps && !tagTakesMaps:
		return ""
	case !hasMaps && hasStrings && tagTakesMaps:
		return lastChartWithStrings
	default:
		return tag
	}
}

// chartReader renders one set of values.
type chartReader struct {
	Chart

	values  *yaml.Node
	version Version
	isGuess bool
	// used holds the nodes of the values that reach some resource.
	used map[*yaml.Node]bool
}

// valuesEntry is a node of the values, with its path.
type valuesEntry struct {
	node  *yaml.Node
	field string
}

func (e valuesEntry) child(keys ...string) valuesEntry {
	return valuesEntry{yamledit.Get(e.node, keys...), strings.TrimPrefix(e.field+"."+strings.Join(keys, "."), ".")}
}

func (e valuesEntry) entry(key string) valuesEntry {
	return valuesEntry{yamledit.Get(e.node, key), providerflags.Field(e.field, key)}
}

// isEmpty reports whether a template takes a value for false.
func isEmpty(node *yaml.Node) bool {
	if yamledit.IsNull(node) || node.Kind != yaml.ScalarNode {
		return node == nil || len(node.Content) == 0
	}
	on, isBool := yamledit.Bool(node.Value)
	return node.Value == "" || isBool && !on && node.Style == 0
}

func (c *chartReader) top(keys ...string) valuesEntry {
	return valuesEntry{node: c.values}.child(keys...)
}

// has reports whether the chart has something that came with a version. Zero means never.
func (c *chartReader) has(since Version) bool { return since != "" && c.version.atLeast(since) }

func (c *chartReader) readSection(section chartSection) {
	switch at := c.top(section.key); {
	case isEmpty(at.node):
	case !c.has(section.since):
		c.drop(at, "upgrade it to "+string(section.since))
	case c.has(chartTakesMaps) && at.node.Kind == yaml.MappingNode:
		for name := range yamledit.Entries(at.node) {
			c.readMapEntry(section, name.Value, at.entry(name.Value))
		}
	case c.has(chartTakesMaps):
		c.refuse(at, "a map, such as {"+section.example+": {version: v1.0.0}}")
	case at.node.Kind == yaml.ScalarNode:
		c.readList(section, at)
	default:
		c.refuse(at, `a string, such as "`+section.example+`:v1.0.0"`)
	}
}

// refuse reports a value with which the chart does not render.
func (c *chartReader) refuse(at valuesEntry, wanted string) {
	severity := providerflags.Error
	if c.isGuess {
		severity = providerflags.Warning
	}
	c.Problems = append(c.Problems, finding(severity, providerflags.CodeInvalidField, at.field,
		fmt.Sprintf("the operator's chart %s fails on this; write %s", c.version, wanted)))
}

func (c *chartReader) drop(at valuesEntry, fix string) {
	c.Problems = append(c.Problems, ignoredField(at.field, fmt.Sprintf("the operator's chart silently drops this key in %s; %s", c.version, fix)))
}

// readList reads providers in the form NAME, NAME:VERSION or NAMESPACE:NAME:VERSION.
func (c *chartReader) readList(section chartSection, at valuesEntry) {
	entries := []string{at.node.Value}
	if section.key != coreSection {
		entries = strings.Split(at.node.Value, ";")
	}
	version := ""
	for _, entry := range entries {
		parts, namespace := strings.Split(strings.TrimSpace(entry), ":"), ""
		if len(parts) == 3 {
			namespace, parts = parts[0], parts[1:]
		}
		switch {
		case len(parts) > 2 || parts[0] == "":
			c.refuse(at, "NAME, NAME:VERSION or NAMESPACE:NAME:VERSION in place of "+text.Quote(entry))
			continue
		case len(parts) == 2:
			version = strings.TrimSpace(parts[1])
		case version != "":
			c.Problems = append(c.Problems, finding(providerflags.Warning, providerflags.CodeCaution, at.field, fmt.Sprintf(
				"the chart gives %s the version of the entry before it, %s; write its own", text.Quote(parts[0]), text.Quote(version))))
		}
		p := c.newProvider(section, namespace, parts[0], at.field)
		// The copy keeps the list's line.
		pinned := *at.node
		pinned.Value = version
		c.pass(&p, valuesEntry{&pinned, at.field}, "version")
		c.passTopLevel(&p, section)
		c.add(p)
	}
}

func (c *chartReader) readMapEntry(section chartSection, name string, at valuesEntry) {
	if at.node.Kind != yaml.MappingNode {
		c.refuse(at, "{} or the provider's settings")
		return
	}
	p := c.newProvider(section, yamledit.Text(at.node, "namespace"), name, at.field)
	keys := section.keys()
	var unreached []valuesEntry
	// Without one of these the chart prints no "spec:" line, and the keys that follow land in metadata.
	hasSpec := false
	for _, key := range keys {
		hasSpec = hasSpec || key.opensSpec && c.has(key.since) && !isEmpty(yamledit.Get(at.node, key.path[0]))
	}
	hasSpec = hasSpec || c.opensSpecAtTopLevel(section)
	for _, key := range keys {
		switch from := at.child(key.path...); {
		case !c.has(key.since):
		case hasSpec:
			c.pass(&p, from, key.path...)
		case !isEmpty(from.node):
			unreached = append(unreached, from)
		}
	}
	if hasSpec {
		c.passTopLevel(&p, section)
	}
	for _, from := range unreached {
		c.drop(from, "set the provider's version too")
	}
	c.reportDropped(at, nil, keys)
	c.add(p)
}

func (c *chartReader) opensSpecAtTopLevel(section chartSection) bool {
	return c.has(section.topLevelSecret) && !isEmpty(c.top("configSecret", "name").node) ||
		c.has(section.topLevelDeployments) && !isEmpty(c.top("additionalDeployments").node) ||
		c.readsTopLevelGates(section) && !isEmpty(c.top("manager").node)
}

func (c *chartReader) readsTopLevelGates(section chartSection) bool {
	return c.has(section.topLevelGates) && !c.has(chartReadsOwnManager)
}

// reportDropped warns of the settings under a provider that the chart does not pass on.
// parent is the path from the provider to at.
func (c *chartReader) reportDropped(at valuesEntry, parent []string, keys []chartKey) {
	for key, value := range yamledit.Entries(at.node) {
		from, path := at.child(key.Value), append(slices.Clone(parent), key.Value)
		i := slices.IndexFunc(keys, func(k chartKey) bool { return slices.Equal(k.path[:min(len(path), len(k.path))], path) })
		switch {
		case len(parent) == 0 && key.Value == "enabled" && isEmpty(value):
			c.drop(from, "remove the provider to leave it out")
		case isEmpty(value):
		case slices.Equal(path, []string{"manager", "metrics"}) && c.has(chartReadsOwnManager) && !c.has(chartPassesMetrics) &&
			(!isEmpty(yamledit.Get(value, "insecureDiagnostics")) || !isEmpty(yamledit.Get(value, "diagnosticsAddress"))):
			c.Problems = append(c.Problems, finding(providerflags.Error, providerflags.CodeInvalidField, from.field, fmt.Sprintf(
				"the operator's chart %s renders this as a string, which the CRD refuses; upgrade it to %s", c.version, chartPassesMetrics)))
		case i >= 0 && len(keys[i].path) > len(path):
			c.reportDropped(from, path, keys)
		case i >= 0 && c.has(keys[i].since):
		case i >= 0 && keys[i].since != "":
			c.drop(from, "upgrade it to "+string(keys[i].since))
		case i >= 0 || len(parent) > 0 || key.Value == "additionalDeployments" || slices.Contains(managerKeys, key.Value):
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

// passTopLevel gives a provider the settings that the values hold outside its own entry.
func (c *chartReader) passTopLevel(p *ChartProvider, section chartSection) {
	if gates := c.top("manager", "featureGates"); c.readsTopLevelGates(section) {
		switch {
		case section.key == coreSection:
			gates = gates.entry(coreSection)
		case c.has(chartKeysGatesByName):
			gates = gates.entry(p.Name)
		}
		if gates.node != nil && gates.node.Kind == yaml.MappingNode {
			c.pass(p, gates, "manager", "featureGates")
		}
	}
	if fetch := c.top("fetchConfig").entry(p.Name); c.has(section.topLevelFetchConfig) && yamledit.Get(p.Node, "spec", "fetchConfig") == nil {
		c.pass(p, fetch, "fetchConfig")
	}
	if c.has(section.topLevelDeployments) {
		c.pass(p, c.top("additionalDeployments"), "additionalDeployments")
	}
	if c.has(section.topLevelSecret) {
		c.passTopLevelSecret(p)
	}
}

// passTopLevelSecret lets the shared Secret beat a provider's own, as the chart does.
func (c *chartReader) passTopLevelSecret(p *ChartProvider) {
	c.pass(p, c.top("configSecret", "name"), "configSecret", "name")
	if yamledit.Get(p.Node, "spec", "configSecret") != nil {
		c.pass(p, c.top("configSecret", "namespace"), "configSecret", "namespace")
	}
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
	for key, value := range yamledit.Entries(c.top("manager").node) {
		switch at := c.top("manager", key.Value); {
		case key.Value != "featureGates":
			unused(at, c.fixForFlags())
		case !c.used[value]:
			for name := range yamledit.Entries(value) {
				unused(at.entry(name.Value), gatesFix)
			}
		}
	}
	// The chart's own values.yaml long had this key, which no template reads.
	unused(c.top("manager.featureGates"), "write featureGates as a key under manager")
	unused(c.top("additionalDeployments"), "it reaches only infrastructure and IPAM providers")
	for name := range yamledit.Entries(c.top("fetchConfig").node) {
		unused(c.top("fetchConfig").entry(name.Value), "it must be the name of a listed infrastructure or IPAM provider")
	}
}

// addImplied adds the providers that the chart installs because others need them.
func (c *chartReader) addImplied() {
	listed := slices.Clone(c.Providers)
	for _, section := range chartSections {
		i := slices.IndexFunc(listed, func(p ChartProvider) bool { return section.key == coreSection || p.Kind == infrastructureKind })
		if section.implied == (ObjectName{}) || i < 0 || !isEmpty(c.top(section.key).node) {
			continue
		}
		p := c.newProvider(section, section.implied.Namespace, section.implied.Name, listed[i].Field)
		if p.Implied = true; c.has(section.topLevelSecret) {
			c.passTopLevelSecret(&p)
		}
		c.add(p)
	}
}

func (c *chartReader) newProvider(section chartSection, namespace, name, field string) ChartProvider {
	namespace = cmp.Or(namespace, strings.Replace(section.namespace, "NAME", name, 1))
	node := yamledit.Set(nil, yamledit.String(Group+"/"+APIVersion), "apiVersion")
	node = yamledit.Set(node, yamledit.String(section.kind), "kind")
	node = yamledit.Set(node, yamledit.String(name), "metadata", "name")
	node = yamledit.Set(node, yamledit.String(namespace), "metadata", "namespace")
	return ChartProvider{Kind: section.kind, Namespace: namespace, Name: name, Node: node, Field: field, sources: map[string]string{}}
}

// pass copies a value, unless it is empty, to a path of the provider's spec.
func (c *chartReader) pass(p *ChartProvider, from valuesEntry, path ...string) {
	if !isEmpty(from.node) {
		to := specPath.child(path...)
		p.Node, p.sources[to.field], c.used[from.node] = yamledit.Set(p.Node, from.node, to.keys...), from.field, true
	}
}

func (c *chartReader) add(p ChartProvider) {
	p.Resource = Read(p.Kind, p.Node)
	c.Providers = append(c.Providers, p)
}

package sources

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// chartReader works out what the operator's Helm chart makes of some values. It leaves out
// the providers that the chart adds by itself, since those have no settings to check.
type chartReader struct {
	// installs is the operator's version. It is zero when neither the chart's version nor the values tell.
	installs  operator.Version
	providers []*chartProvider
	// problems are the keys that the chart drops or refuses. Their fields are paths in the values.
	problems translate.Findings

	values  valuesEntry
	version operator.Version
	isGuess bool
	// used holds the nodes of the values that reach some resource.
	used map[*yaml.Node]bool
}

// chartProvider is a resource that the chart renders.
type chartProvider struct {
	// node is the rendered object. It shares its settings' nodes with the values.
	node *yaml.Node
	// field is the provider's path in the values.
	name, field string
	// sources maps each field of the spec that was passed on to its path in the values.
	sources map[string]string
}

// valuesField turns the path of a field of the rendered resource into its path in the values.
func (p *chartProvider) valuesField(field string) string {
	for end := len(field); end > 0; end = strings.LastIndexAny(field[:end], ".[") {
		if source, ok := p.sources[field[:end]]; ok {
			return source + field[end:]
		}
	}
	return p.field
}

// readChart returns what a version of the chart makes of its values. The zero
// version stands for the newest that takes values of this form.
func readChart(values *yaml.Node, version operator.Version) *chartReader {
	c := &chartReader{values: valuesEntry{node: values}, version: version, used: map[*yaml.Node]bool{}}
	tag, _ := operator.ParseVersion(yamledit.Text(values, "image", "manager", "tag"))
	if c.isGuess = version == ""; c.isGuess {
		c.version = guessChartVersion(values, tag)
	}
	c.installs = cmp.Or(tag, c.version)
	for _, section := range chartSections {
		c.readSection(section)
	}
	c.reportUnusedTopLevel()
	return c
}

func guessChartVersion(values *yaml.Node, tag operator.Version) operator.Version {
	var hasStrings, hasMaps bool
	for _, section := range chartSections {
		if node := yamledit.Get(values, section.key); !isEmpty(node) {
			hasStrings, hasMaps = hasStrings || node.Kind == yaml.ScalarNode, hasMaps || node.Kind == yaml.MappingNode
		}
	}
	switch tagTakesMaps := tag.AtLeast(ChartTakesMaps); {
	case hasMaps && !tagTakesMaps:
		return ""
	case !hasMaps && hasStrings && tagTakesMaps:
		return lastChartWithStrings
	default:
		return tag
	}
}

// valuesEntry is a node of the values, with its path.
type valuesEntry struct {
	node  *yaml.Node
	field string
}

func (e valuesEntry) child(keys ...string) valuesEntry {
	return valuesEntry{yamledit.Get(e.node, keys...), strings.TrimPrefix(e.field+"."+strings.Join(keys, "."), ".")}
}

func (e valuesEntry) has(keys ...string) bool { return !isEmpty(yamledit.Get(e.node, keys...)) }

func (e valuesEntry) entry(key string) valuesEntry {
	return valuesEntry{yamledit.Get(e.node, key), translate.Field(e.field, key)}
}

// isEmpty reports whether a template takes a value for false.
func isEmpty(node *yaml.Node) bool {
	if yamledit.IsNull(node) || node.Kind != yaml.ScalarNode {
		return node == nil || len(node.Content) == 0
	}
	on, isBool := yamledit.Bool(node.Value)
	return node.Value == "" || isBool && !on && node.Style == 0
}

// has reports whether the chart has something that came with a version. Zero means never.
func (c *chartReader) has(since operator.Version) bool {
	return since != "" && c.version.AtLeast(since)
}

func (c *chartReader) readSection(section chartSection) {
	switch at := c.values.child(section.key); {
	case isEmpty(at.node):
		// An empty string was the default of the older charts, and stays in copies of their values.
		if !c.isGuess && c.has(ChartTakesMaps) && !yamledit.IsNull(at.node) && at.node.Kind == yaml.ScalarNode {
			c.refuse(at, "{}")
		}
	case !c.has(section.since):
		c.drop(at, "upgrade it to "+string(section.since))
	case c.has(ChartTakesMaps) && at.node.Kind == yaml.MappingNode:
		for name := range yamledit.Entries(at.node) {
			c.readMapEntry(section, name.Value, at.entry(name.Value))
		}
	case c.has(ChartTakesMaps):
		c.refuse(at, "a map, such as {"+section.example+": {version: v1.0.0}}")
	case at.node.Kind == yaml.ScalarNode:
		c.readList(section, at)
	default:
		c.refuse(at, `a string, such as "`+section.example+`:v1.0.0"`)
	}
}

func (c *chartReader) report(severity translate.Severity, code translate.Code, at valuesEntry, message string) {
	c.problems = append(c.problems, translate.Finding{
		Severity: severity, Code: code, Subject: translate.SubjectResource, Field: at.field, Message: message,
	})
}

// refuse reports a value with which the chart does not render.
func (c *chartReader) refuse(at valuesEntry, wanted string) {
	severity := translate.Error
	if c.isGuess {
		severity = translate.Warning
	}
	c.report(severity, translate.CodeInvalidField, at,
		fmt.Sprintf("the operator's chart %s fails on this; write %s", c.version, wanted))
}

func (c *chartReader) drop(at valuesEntry, fix string) {
	c.report(translate.Warning, translate.CodeIgnoredField, at,
		fmt.Sprintf("the operator's chart silently drops this key in %s; %s", c.version, fix))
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
			c.report(translate.Warning, translate.CodeCaution, at, fmt.Sprintf(
				"the chart gives %s the version of the entry before it, %s; write its own",
				text.Quote(parts[0]), text.Quote(version)))
		}
		p := c.addProvider(section, namespace, parts[0], at.field)
		// The copy keeps the list's line.
		pinned := *at.node
		pinned.Value = version
		c.pass(p, valuesEntry{&pinned, at.field}, "version")
		c.passTopLevel(p, section)
	}
}

func (c *chartReader) readMapEntry(section chartSection, name string, at valuesEntry) {
	if at.node.Kind != yaml.MappingNode {
		c.refuse(at, "{} or the provider's settings")
		return
	}
	p := c.addProvider(section, yamledit.Text(at.node, "namespace"), name, at.field)
	keys := section.keys()
	// Without such a key the chart prints no "spec:" line, and the keys that follow land in metadata.
	hasSpec := c.opensSpecAtTopLevel(section) || slices.ContainsFunc(keys, func(key chartKey) bool {
		return key.opensSpec && c.has(key.since) && at.has(key.path[0])
	})
	for _, key := range keys {
		switch from := at.child(key.path...); {
		case !c.has(key.since) || isEmpty(from.node):
		case hasSpec:
			c.pass(p, from, key.path...)
		default:
			c.drop(from, "set the provider's version too")
		}
	}
	if hasSpec {
		c.passTopLevel(p, section)
	}
	c.reportDropped(at, nil, keys)
}

func (c *chartReader) opensSpecAtTopLevel(section chartSection) bool {
	return c.has(section.topLevelSecret) && c.values.has("configSecret", "name") ||
		c.has(section.topLevelDeployments) && c.values.has("additionalDeployments") ||
		c.readsTopLevelGates(section) && c.values.has("manager")
}

func (c *chartReader) readsTopLevelGates(section chartSection) bool {
	return c.has(section.topLevelGates) && !c.has(chartReadsOwnManager)
}

// passTopLevel gives a provider the settings that the values hold outside its own entry.
func (c *chartReader) passTopLevel(p *chartProvider, section chartSection) {
	if gates := c.values.child("manager", "featureGates"); c.readsTopLevelGates(section) {
		switch {
		case section.key == coreSection:
			gates = gates.entry(coreSection)
		case c.has(chartKeysGatesByName):
			gates = gates.entry(p.name)
		}
		if gates.node != nil && gates.node.Kind == yaml.MappingNode {
			c.pass(p, gates, "manager", "featureGates")
		}
	}
	if c.has(section.topLevelFetchConfig) && yamledit.Get(p.node, "spec", "fetchConfig") == nil {
		c.pass(p, c.values.child("fetchConfig").entry(p.name), "fetchConfig")
	}
	if c.has(section.topLevelDeployments) {
		c.pass(p, c.values.child("additionalDeployments"), "additionalDeployments")
	}
	// The shared Secret wins over a provider's own Secret.
	if c.has(section.topLevelSecret) {
		c.pass(p, c.values.child("configSecret", "name"), "configSecret", "name")
		if yamledit.Get(p.node, "spec", "configSecret") != nil {
			c.pass(p, c.values.child("configSecret", "namespace"), "configSecret", "namespace")
		}
	}
}

func (c *chartReader) addProvider(section chartSection, namespace, name, field string) *chartProvider {
	namespace = cmp.Or(namespace, section.namespaceOf(name))
	node := yamledit.Set(nil, yamledit.String(operator.Group+"/"+operator.APIVersion), "apiVersion")
	node = yamledit.Set(node, yamledit.String(section.kind), "kind")
	node = yamledit.Set(node, yamledit.String(name), "metadata", "name")
	node = yamledit.Set(node, yamledit.String(namespace), "metadata", "namespace")
	p := &chartProvider{node: node, name: name, field: field, sources: map[string]string{}}
	c.providers = append(c.providers, p)
	return p
}

// pass copies a value, unless it is empty, to a path of the provider's spec.
func (c *chartReader) pass(p *chartProvider, from valuesEntry, path ...string) {
	if !isEmpty(from.node) {
		to := append([]string{"spec"}, path...)
		p.node = yamledit.Set(p.node, from.node, to...)
		p.sources[strings.Join(to, ".")], c.used[from.node] = from.field, true
	}
}

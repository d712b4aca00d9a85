package script

import (
	"cmp"
	"path"
	"regexp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/input/sources"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// sign is text that shows that a provider is installed.
type sign struct {
	what string
	// The sign is on the first line that matches line. The whole text must also match beside, if that is set.
	line, beside *regexp.Regexp
}

const (
	chartNames = `(?:cluster-api-operator|rancher-turtles(?:-providers)?)`
	components = `(?:core|cluster-api|bootstrap|control-?plane|infrastructure|ipam|addon|extensions?)-components`
	applies    = `(?i:kubectl\S*|oc|kapp) .*\b(?:apply|create|deploy) .*-[fk]\b`
	// providerSource is a release's components, or the kustomization that builds them.
	providerSource = `(?:/releases/.*` + components + `|/cluster-api[\w.-]*/+(?:\S*/)?config/default\b)`
)

var (
	// clusterctlCommand allows for a variable as the program, flags before the subcommand, and a list of arguments.
	clusterctlCommand = regexp.MustCompile(`(?:^|[^\x60\w])\w*(?i:clusterctl)[\w.-]*[\s"',})]+` +
		`(?:-\S+\s+(?:\{\{.*?\}\}\S*\s+|[^\s-]\S*\s+)?)*(?:init|upgrade[\s"',]+apply)(?:$|[\s"';&|)])`)

	commandSign  = sign{what: "runs clusterctl", line: clusterctlCommand}
	resourceSign = sign{
		"holds a provider's resource",
		regexp.MustCompile(`(?:operator\.cluster\.x-k8s\.io|turtles-capi\.cattle\.io|capiflags\.io)/v\d`),
		regexp.MustCompile(`(?i)\bkind["']?\s*[:=]|\b(?:Core|Bootstrap|ControlPlane|Infrastructure)Provider["']`),
	}
	deploymentSign = sign{
		"holds a provider's Deployment",
		regexp.MustCompile(regexp.QuoteMeta(translate.ProviderLabel) + `["']?(?::| +=)`),
		regexp.MustCompile(`\bkind["']?\s*[:=]\s*["']?Deployment\b|kubernetes_deployment|\bDeployment\(`),
	}
	chartSign = sign{
		what: "installs the operator's chart",
		line: regexp.MustCompile(`(?i:chart)\w*["']?\s*[:=(].*\b` + chartNames + `(?:$|[^\w-])|` +
			`(?:oci://\S+|github\.io)/` + chartNames + `(?:$|[^\w-])`),
	}
	componentsSign = sign{what: "installs a provider's components", line: regexp.MustCompile(providerSource)}

	applySign = sign{
		what: componentsSign.what,
		line: regexp.MustCompile(applies + `.*` + providerSource + `|` +
			`(?:` + providerSource + `|(?i:clusterctl)\S* generate provider).*\|.*` + applies),
	}
	setSign = sign{
		what: "sets providers in the operator's chart",
		line: regexp.MustCompile(`\b(?:install|upgrade) .*--set\S*[ =]["']?(?:\S*[,.])?` +
			`(?:core|bootstrap|controlPlane|infrastructure|ipam|addon|providers)[.=]`),
		beside: regexp.MustCompile(chartNames),
	}
	// listedChartSign is an entry in a list of charts, and joinedURLSign a kustomization's URL that is put together.
	listedChartSign = sign{
		chartSign.what,
		regexp.MustCompile(`\bname["']?\s*[:=]\s*["']?` + chartNames + `["',;\s]*$`),
		regexp.MustCompile(chartNames + `["',;\s]+version\b`),
	}
	joinedURLSign = sign{
		componentsSign.what,
		regexp.MustCompile(`["'](?:\w+/)*config/default["']`),
		regexp.MustCompile(`github\.com/[\w.-]+/cluster-api[\w.-]*/+["']`),
	}

	// A script often only downloads components, or installs the operator for resources that are read elsewhere.
	shellSigns = []sign{resourceSign, deploymentSign, applySign, setSign}
	// commandSigns are those of shell code that is not parsed.
	commandSigns = append([]sign{commandSign}, shellSigns...)
	allSigns     = slices.Concat(commandSigns, []sign{chartSign, listedChartSign, componentsSign, joinedURLSign})

	// comment matches the comments of most languages, and Python's documentation strings.
	comment = regexp.MustCompile(`(?m)(?:^|[ \t])(?:#(?:[ \t#].*|$)|//.*)|^[ \t]*(?:#|-- ).*|` +
		`(?s:(?:^|[\s{])/\*[\s*].*?\*/|\{#.*?#\}|<!--.*?-->|^[ \t]*""".*?""")`)
	// proseKey matches the keys whose values are written for people.
	proseKey = regexp.MustCompile(`(?i)^(?:desc|description|summary|title|help|msg|message|notes?|prompt|` +
		`placeholder|reason|name|displayName|body|(?:\w+_)?(?:msg|message))$`)
	// proseLine matches a line that describes or prints something, and pipes it nowhere.
	proseLine = regexp.MustCompile(`(?i)^[\s@-]*["']?(?:desc|description|summary|help|msg|error_message|echo|` +
		`print\w*|console\.\w+|log[\w.]*|raise|throw)\b[^|&;>]*$`)
)

// search reports the first of the signs that some text has outside its comments and messages.
func (r *reader) search(t traced, signs ...sign) {
	if !hasNeedle(t.text) {
		return
	}
	for _, s := range signs {
		// Finding the comments is slow, so it waits until there is a sign.
		if _, ok := s.find(t); !ok {
			continue
		}
		blank := func(found string) string { return strings.Repeat(" ", len(found)) }
		code := traced{comment.ReplaceAllStringFunc(t.text, blank), t.offsets}
		if line, ok := s.find(code); ok && (s.beside == nil || s.beside.MatchString(code.text)) {
			r.reportUnread(r.position(line.trim()), s.what)
			return
		}
	}
}

// find returns the first line with the sign. A backslash continues a line.
func (s sign) find(t traced) (traced, bool) {
	t.text = strings.ReplaceAll(t.text, "\\\n", "  ")
	for more := true; more; {
		var line traced
		line, t, more = t.cut("\n")
		if hasNeedle(line.text) && s.line.MatchString(line.text) && !proseLine.MatchString(line.text) {
			return line, true
		}
	}
	return traced{}, false
}

func (r *reader) reportUnread(at yamledit.Position, what string) {
	if !docsFolder.MatchString(r.Path) {
		r.report(at, "this %s, in a form that is not read", what)
	}
}

var (
	docsFolder = regexp.MustCompile(`(?:^|/)(?:docs?|documentation|website)/`)
	// ansibleFile matches the YAML files in which a URL is installed. In other files, a URL is most often only data.
	ansibleFile = regexp.MustCompile(`(?:^|/)(?:roles|playbooks?|ansible|tasks|defaults|\w*vars|Pulumi)[/.]`)
	chartValue  = regexp.MustCompile(`(?:^|/)` + chartNames + `$`)
	// collectionRole matches the full name of a role that is named after Cluster API.
	collectionRole = regexp.MustCompile(`^\w+\.\w+\.(cluster_?api\w*)$`)
)

// searchDocument looks for providers in those fields of a YAML document that no other reader interprets.
func (r *reader) searchDocument(root *yaml.Node) {
	o := manifest.NewObject(manifest.Document{Node: root})
	isList := root.Kind == yaml.SequenceNode
	signs := commandSigns
	switch {
	case o.Kind == "List":
		for _, item := range o.Items("items") {
			r.searchDocument(item.Node)
		}
		return
	case o.Kind == "CustomResourceDefinition" || operator.Handles(o.APIVersion, o.Kind) || isList && r.IsRead,
		// A resource's fetchConfig selects such a ConfigMap.
		o.Kind == "ConfigMap" && o.Get("data", "components").Exists():
		return
	case o.Kind == "" && !r.IsRead && (isList || ansibleFile.MatchString(r.Path)):
		signs = allSigns
	}
	isDeployer := sources.DeployerOf(o) != nil || o.Is("source.toolkit.fluxcd.io", "HelmChart") ||
		o.Is("k0rdent.mirantis.com", "ProviderTemplate") || o.Kind == "" && r.IsRead ||
		strings.HasPrefix(strings.ToLower(path.Base(r.Path)), "kustomization")
	var visit func(key string, node *yaml.Node)
	visit = func(key string, node *yaml.Node) {
		inner := manifest.NewObject(manifest.Document{Node: node})
		at := yamledit.Position{File: r.name, Line: node.Line, Column: node.Column}
		switch lower := strings.ToLower(key); {
		case key == "metadata" || key == "status" || strings.Contains(lower, "patch") || proseKey.MatchString(key):
		case r.code[node]:
			r.search(r.scalar(node), shellSigns...)
		case node != root && r.isProvider(inner):
			if !r.IsDeployed(inner) {
				r.reportUnread(at, "holds a provider within another object")
			}
		case !isDeployer && strings.Contains(lower, "chart") &&
			(chartValue.MatchString(node.Value) || chartValue.MatchString(inner.Text("name"))):
			r.reportUnread(at, chartSign.what)
		case strings.Contains(lower, "role") && o.Kind == "" && r.isForeignRole(cmp.Or(node.Value, inner.Text("name"))):
			r.reportUnread(at, "uses another collection's role for Cluster API")
		case node.Kind == yaml.ScalarNode && hasNeedle(node.Value):
			r.searchScalar(node, signs)
		case node.Kind == yaml.SequenceNode:
			// Tracing an item costs as much as its line is long, so only a list that may be a command is traced.
			isCommand := slices.ContainsFunc(node.Content, func(item *yaml.Node) bool { return hasNeedle(item.Value) })
			var words []traced
			for _, item := range node.Content {
				if visit(key, item); isCommand && item.Kind == yaml.ScalarNode && !r.code[item] {
					words = append(words, r.scalar(item))
				}
			}
			r.search(join(" ", words...), commandSign)
		case node.Kind == yaml.MappingNode:
			for i := 0; i+1 < len(node.Content); i += 2 {
				visit(node.Content[i].Value, node.Content[i+1])
			}
		}
	}
	visit("", root)
}

// isForeignRole reports whether a name is that of an Ansible role for Cluster API that the repository lacks.
func (r *reader) isForeignRole(name string) bool {
	match := collectionRole.FindStringSubmatch(name)
	if match == nil {
		return false
	}
	tasks, _ := r.Open("roles/" + match[1] + "/tasks/main.yml")
	return tasks == ""
}

// searchScalar searches a string, unless it holds objects that a chart is known to deploy.
func (r *reader) searchScalar(node *yaml.Node, signs []sign) {
	if strings.Contains(node.Value, "apiVersion") {
		objects := manifest.Document{Node: node}.EmbeddedObjects(nil)
		isMissed := func(o manifest.Object) bool { return r.isProvider(o) && !r.IsDeployed(o) }
		if slices.ContainsFunc(objects, r.isProvider) && !slices.ContainsFunc(objects, isMissed) {
			return
		}
	}
	r.search(r.scalar(node), signs...)
}

// isProvider reports whether a mapping is a whole object that concerns a provider, and not only a reference to one.
func (r *reader) isProvider(o manifest.Object) bool {
	return o.Kind != "" && o.Get("metadata").Exists() && r.Concerns(o)
}

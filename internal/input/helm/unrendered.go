package helm

import (
	"bytes"
	"cmp"
	"maps"
	"math"
	"path"
	"regexp"
	"slices"
	"strings"
	"text/template/parse"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// apiVersions returns what a chart sees in .Capabilities.APIVersions, besides Kubernetes' own APIs.
func apiVersions(source manifest.Source) []string {
	all := slices.Clone(source.APIVersions)
	add := func(groupVersion string, kinds ...string) {
		all = append(all, groupVersion)
		for _, kind := range kinds {
			all = append(all, groupVersion+"/"+kind)
		}
	}
	add(operator.Group+"/"+operator.APIVersion, operator.Kinds()...)
	add(operator.TurtlesGroup+"/"+operator.TurtlesAPIVersion, operator.TurtlesKind, operator.TurtlesConfigKind)
	add(v1alpha1.GroupVersion.String(),
		v1alpha1.ProviderTuningKind, v1alpha1.ProviderFlagSetKind, v1alpha1.DefaultTuningKind)
	return all
}

// Declared returns the templates and dependencies of a chart that hold a provider, whether or not they are switched on.
// A modelled chart holds only the providers that its values name.
func (r Renderer) Declared(c *Chart) (places []yamledit.Position) {
	if r.IsModelled(c.Metadata.Text("name")) {
		return nil
	}
	for _, key := range c.templates() {
		if f := c.files[key]; r.Declares(f.data) {
			places = append(places, yamledit.Position{File: f.name, Line: 1, Column: 1})
		}
	}
	for _, d := range c.Dependencies {
		name := d.Entry.Text("name")
		if d.Chart != nil {
			places = append(places, r.Declared(d.Chart)...)
		}
		if r.IsModelled(name) {
			model := r.Remote(manifest.Source{At: d.Entry, Chart: name, Version: d.Entry.Text("version"),
				Values: []manifest.Document{c.Values.Get(d.Key())}})
			if slices.ContainsFunc(model.Objects, isResource) {
				places = append(places, d.Entry.Position())
			}
		}
	}
	return places
}

func isResource(o manifest.Object) bool { return operator.Handles(o.APIVersion, o.Kind) }

// behindCluster returns a warning for each template whose provider or its settings depend on an answer that only
// a cluster has. printed holds the output of each template, and prefix is how Helm names this chart's folder there.
func (r Renderer) behindCluster(
	c *Chart, given manifest.Document, prefix string, served []string, printed map[string][]byte,
) (findings []manifest.Finding) {
	questions, templates := clusterQuestions{served: served}, c.templates()
	for _, key := range templates {
		if f := c.files[key]; path.Base(key)[0] == '_' && questions.asks(string(f.data)) {
			for name, tree := range parseTemplate(f.data) {
				if questions.asks(tree.Root.String()) {
					questions.addAnswer(regexp.QuoteMeta(`"` + name + `"`))
				}
			}
		}
	}
	values := manifest.Merge(c.Values, given)
	for _, key := range templates {
		f := c.files[key]
		if path.Base(key)[0] == '_' || !questions.asks(string(f.data)) {
			continue
		}
		// guard records the variables of one template, so each template gets a copy of the questions.
		own, tree := questions, parseTemplate(f.data)[""]
		if tree == nil {
			continue
		}
		// The template of a manager names no provider when the image is in the values.
		lacksManager := !slices.ContainsFunc(slices.Collect(maps.Values(printed)), r.Declares) && r.HasImage(values)
		rendered := r.countDeclared(printed[prefix+key])
		lacksSome := rendered < r.countDeclared(f.data)
		guard := own.guard(tree.Root, func(node parse.Node) bool {
			code := []byte(node.String())
			if kindLine.Match(code) {
				return lacksSome && r.Declares(code) || lacksManager && deploymentLine.Match(code)
			}
			before := f.data[:node.Position()]
			before = before[max(0, bytes.LastIndex(before, []byte("\n---"))):]
			return rendered > 0 && (r.Declares(before) || deploymentLine.Match(before)) && isSetting(before, code)
		})
		if guard != nil {
			line := 1 + bytes.Count(f.data[:guard.Position()], []byte("\n"))
			findings = append(findings, manifest.Incomplete(translate.CodeNotModelled,
				yamledit.Position{File: f.name, Line: line, Column: 1},
				"this provider is not checked, as the chart asks the cluster whether or how to render it; "+
					"pipe `helm template --dry-run=server` into `capiflags check -`"))
		}
	}
	for _, d := range c.Dependencies {
		if d.Chart != nil && d.enabled(values) {
			folder := prefix + "charts/" + d.Key() + "/"
			findings = append(findings, r.behindCluster(d.Chart, values.Get(d.Key()), folder, served, printed)...)
		}
	}
	return findings
}

// countDeclared returns how many documents of a text write out a provider or a tuning.
func (r Renderer) countDeclared(text []byte) (n int) {
	for document := range bytes.SplitSeq(text, []byte("\n---")) {
		if r.Declares(document) {
			n++
		}
	}
	return n
}

var (
	kindLine       = regexp.MustCompile(`(?m)^kind:`)
	deploymentLine = regexp.MustCompile(`(?m)^kind: *"?Deployment\b`)
	settingKey     = regexp.MustCompile(
		`(?m)(?:^|[\s{])(?:version|manager|features|args|command|image|imageUrl|patches):|- ["']?--\w`)
)

// isSetting reports whether some template code writes a version or an argument, by its own keys and by the keys that
// it is indented under. before is the document up to the code.
func isSetting(before, code []byte) bool {
	start := bytes.LastIndexByte(before, '\n') + 1
	text, depth := string(before[start:])+string(code), math.MaxInt
	indentOf := func(line string) int {
		if content := strings.TrimSpace(line); content == "" || strings.HasPrefix(content, "{{") {
			return math.MaxInt
		}
		return len(line) - len(strings.TrimLeft(line, " "))
	}
	for line := range strings.Lines(text) {
		depth = min(depth, indentOf(line))
	}
	for _, line := range slices.Backward(strings.Split(string(before[:start]), "\n")) {
		if indent := indentOf(line); indent < depth {
			text, depth = text+"\n"+line, indent
		}
	}
	return settingKey.MatchString(text)
}

// parseTemplate returns the templates that a file defines, and its own under the empty name.
func parseTemplate(text []byte) map[string]*parse.Tree {
	tree, trees := parse.New(""), map[string]*parse.Tree{}
	tree.Mode = parse.SkipFuncCheck
	_, _ = tree.Parse(string(text), "", "", trees) // Helm reports a template that does not parse.
	return trees
}

// clusterQuestions finds the parts of templates that depend on a cluster.
type clusterQuestions struct {
	served []string
	// answers are patterns for the variables and named templates that hold a cluster's answer.
	answers []*regexp.Regexp
}

func (q *clusterQuestions) addAnswer(pattern string) {
	q.answers = append(slices.Clip(q.answers), regexp.MustCompile(pattern))
}

var clusterQuestion = regexp.MustCompile(
	`lookup\s+["$.(]|Release\.IsUpgrade|APIVersions\.Has\s+"([^"]*\.[^"]*)"`)

// asks reports whether template code calls lookup, asks about an upgrade or an API that is not served, or uses such
// an answer.
func (q *clusterQuestions) asks(code string) bool {
	has := func(word string) bool { return strings.Contains(code, word) }
	if has("lookup") || has("APIVersions") || has("IsUpgrade") {
		for _, match := range clusterQuestion.FindAllStringSubmatch(code, -1) {
			if !slices.Contains(q.served, match[1]) {
				return true
			}
		}
	}
	return slices.ContainsFunc(q.answers, func(answer *regexp.Regexp) bool { return answer.MatchString(code) })
}

// guard returns the first action, condition or loop that depends on a cluster and matters, or nil.
func (q *clusterQuestions) guard(list *parse.ListNode, matters func(parse.Node) bool) parse.Node {
	if list == nil {
		return nil
	}
	for _, node := range list.Nodes {
		var branch *parse.BranchNode
		switch node := node.(type) {
		case *parse.ActionNode:
			if len(node.Pipe.Decl) > 0 && q.asks(node.Pipe.String()) {
				q.addAnswer(regexp.QuoteMeta(node.Pipe.Decl[0].String()) + `\b`)
			} else if q.asks(node.Pipe.String()) && matters(node) {
				return node
			}
			continue
		case *parse.IfNode:
			branch = &node.BranchNode
		case *parse.WithNode:
			branch = &node.BranchNode
		case *parse.RangeNode:
			branch = &node.BranchNode
		default:
			continue
		}
		if q.asks(branch.Pipe.String()) && matters(node) {
			return node
		}
		if found := cmp.Or(q.guard(branch.List, matters), q.guard(branch.ElseList, matters)); found != nil {
			return found
		}
	}
	return nil
}

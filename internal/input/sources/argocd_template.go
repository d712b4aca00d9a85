package sources

import (
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"text/template"
	syntax "text/template/parse"

	"github.com/Masterminds/sprig/v3"
	"sigs.k8s.io/yaml"
)

// parameters are what the generators give for one Application.
type parameters struct {
	// values are a tree for Go templates, and otherwise strings by dotted name.
	values map[string]any
	// remote names the top-level parameters that only a cluster or a service knows. A * stands for every name.
	remote []string
	chosen choice
}

// with returns the parameters with others laid over them.
func (p parameters) with(over parameters) parameters {
	return parameters{
		mergeTrees(p.values, over.values), slices.Concat(p.remote, over.remote), slices.Concat(p.chosen, over.chosen),
	}
}

func mergeTrees(below, above map[string]any) map[string]any {
	merged := make(map[string]any, len(below)+len(above))
	maps.Copy(merged, below)
	for key, value := range above {
		if tree, ok := value.(map[string]any); ok {
			old, _ := merged[key].(map[string]any)
			value = mergeTrees(old, tree)
		}
		merged[key] = value
	}
	return merged
}

// flatten adds the scalars of a tree by dotted name.
func flatten(into map[string]any, name string, value any) map[string]any {
	switch value := value.(type) {
	case map[string]any:
		for key, child := range value {
			flatten(into, strings.TrimPrefix(name+"."+key, "."), child)
		}
	case []any:
		for i, child := range value {
			flatten(into, name+"."+strconv.Itoa(i), child)
		}
	default:
		into[name] = fmt.Sprint(value)
	}
	return into
}

// get returns a parameter by dotted name, as text. The text has a marker if the value is not fully known.
func (p parameters) get(name string) (text string, ok bool) {
	value, ok := p.values[name]
	for steps, tree := strings.Split(name, "."), p.values; !ok && len(steps) > 1; steps = steps[1:] {
		tree, _ = tree[steps[0]].(map[string]any)
		value, ok = tree[strings.Join(steps[1:], ".")]
	}
	root, _, _ := strings.Cut(name, ".")
	_, isTree := value.(map[string]any)
	if (!ok || isTree) && slices.Contains(p.remote, root) || !ok && slices.Contains(p.remote, "*") {
		return marker(name), true
	}
	return fmt.Sprint(value), ok
}

var (
	placeholder = regexp.MustCompile(`\{\{.*?\}\}`)
	// reference matches an action that starts by looking a parameter up.
	reference = regexp.MustCompile(`^\{\{(?:index )?\$?\.([\w.]*)((?: "[^"]*")*)(?: \|.*)?\}\}$`)
	// fieldUse matches a field, or the whole of the parameters after the keys that a function looks up in them.
	fieldUse = regexp.MustCompile(`(?:[\s({]\$?\.(\w[\w.]*))|index [.$] "([^"]+)"|dig "([^"]+)"`)
	notInDNS = regexp.MustCompile(`[^-a-z0-9.]`)
)

func normalize(name string) string {
	name = notInDNS.ReplaceAllString(strings.ToLower(name), "-")
	return strings.Trim(name[:min(len(name), 253)], "-.")
}

// functions are those of Argo CD's templates, without any that is random, slow or unbounded, or that reads the
// environment or the network. A template that calls a missing function is reported.
var functions = sync.OnceValue(func() template.FuncMap {
	all := sprig.HermeticTxtFuncMap()
	unfit := regexp.MustCompile(`^(?:gen[A-Z]|rand|until|seq|repeat|shuffle|ago|bcrypt|htpasswd|derive|encrypt)`)
	maps.DeleteFunc(all, func(name string, _ any) bool { return unfit.MatchString(name) })
	all["normalize"] = normalize
	all["toYaml"] = func(value any) (string, error) {
		data, err := yaml.Marshal(value)
		return strings.TrimSuffix(string(data), "\n"), err
	}
	all["fromYaml"] = fromYAML[map[string]any]
	all["fromYamlArray"] = fromYAML[[]any]
	return all
})

func fromYAML[T any](text string) (value T, err error) {
	err = yaml.Unmarshal([]byte(text), &value)
	return value, err
}

// renderer fills in the templates of one ApplicationSet.
type renderer struct {
	isGo, isStrict bool
	// parsed is nil for a template that does not parse.
	parsed map[string]*template.Template
}

// fill renders a text. Whatever cannot be rendered becomes a marker.
func (r renderer) fill(text string, p parameters) string {
	switch {
	case !strings.Contains(text, "{{"):
		return text
	case r.isGo:
		return p.chosen.apply(r.execute(text, p))
	}
	return p.chosen.apply(placeholder.ReplaceAllStringFunc(text, func(use string) string {
		if value, ok := p.get(strings.TrimSpace(use[2 : len(use)-2])); ok {
			return value
		}
		return use
	}))
}

func (r renderer) execute(text string, p parameters) string {
	t, isParsed := r.parsed[text]
	if !isParsed {
		if t, _ = template.New("").Funcs(functions()).Parse(text); t != nil && r.isStrict {
			t.Option("missingkey=error")
		}
		r.parsed[text] = t
	}
	if t == nil {
		return marker("?")
	}
	// The parts that depend on unknown parameters are replaced for this run only.
	written := t.Root.Nodes
	defer func() { t.Root.Nodes = written }()
	t.Root.Nodes = slices.Clone(written)
	for i, node := range written {
		if node.Type() == syntax.NodeText {
			continue
		}
		if marked := p.markerFor(strings.ReplaceAll(node.String(), "`", `"`)); marked != "" {
			t.Root.Nodes[i] = &syntax.TextNode{NodeType: syntax.NodeText, Text: []byte(marked)}
		}
	}
	var out boundedText
	if err := t.Execute(&out, p.values); err != nil {
		return marker("?")
	}
	return out.String()
}

// markerFor returns what stands for an action that uses an unknown parameter, or "" for any other action.
func (p parameters) markerFor(action string) string {
	if match := reference.FindStringSubmatch(action); match != nil {
		name := strings.Trim(match[1]+strings.NewReplacer(` "`, ".", `"`, "").Replace(match[2]), ".")
		if value, _ := p.get(name); unknown.MatchString(value) {
			if strings.Contains(action, "|") && value != marker(name) {
				return marker("?" + action)
			}
			return value
		}
		action = strings.TrimPrefix(action, "{{index ."+match[1])
	}
	for _, use := range fieldUse.FindAllStringSubmatch(action, -1) {
		if value, _ := p.get(use[1] + use[2] + use[3]); unknown.MatchString(value) {
			return marker("?" + action)
		}
	}
	return ""
}

// boundedText stops a template whose output would not fit in a Kubernetes object.
type boundedText struct{ strings.Builder }

func (b *boundedText) Write(data []byte) (int, error) {
	if b.Len()+len(data) > 1<<20 {
		return 0, errors.New("the output is too long")
	}
	return b.Builder.Write(data)
}

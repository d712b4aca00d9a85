package cmdline

import (
	"slices"
	"strings"

	"github.com/drone/envsubst/v2/parse"
)

// Variables says which variables are not filled in yet. The kubelet's $(VAR) never is.
type Variables struct {
	// Placeholders adds clusterctl's ${VAR}, which is literal text in a live object.
	Placeholders bool
	// IgnoreDefaults treats ${VAR:=default} as if it had no default.
	IgnoreDefaults bool
}

// In reports whether s contains a variable.
func (v Variables) In(s string) bool {
	return strings.Contains(s, "$(") || v.Placeholders && HasPlaceholder(s)
}

// HasPlaceholder reports whether s contains a ${VAR}.
func HasPlaceholder[T ~string](s T) bool { return strings.Contains(string(s), "${") }

// AtDefaults replaces each ${VAR:=default} in s with its default. It reports false if a variable remains.
func (v Variables) AtDefaults(s string) (string, bool) {
	if v.Placeholders && !v.IgnoreDefaults {
		s = ReplacePlaceholders(s, func(p Placeholder) string {
			if p.HasDefault {
				return p.Default
			}
			return p.Text
		})
	}
	if v.In(s) {
		return "", false
	}
	return s, true
}

// Placeholder is one use of a variable that clusterctl or Flux fills in.
type Placeholder struct {
	// Text is the whole expression, such as ${NAME:=default}.
	Text          string
	Name, Default string
	HasDefault    bool
}

// ReplacePlaceholders replaces each placeholder in s with the result of fill, starting with those inside a default.
// It keeps malformed expressions, and those that transform a value, such as ${NAME^^}.
func ReplacePlaceholders(s string, fill func(Placeholder) string) string {
	var filled strings.Builder
	for s != "" {
		var literal, expression string
		literal, expression, s = cutExpression(s)
		if p, ok := parsePlaceholder(expression); ok {
			head := strings.TrimSuffix(p.Text, p.Default+"}")
			p.Default = ReplacePlaceholders(p.Default, fill)
			p.Text = head + p.Default + "}"
			expression = fill(p)
		}
		filled.WriteString(literal)
		filled.WriteString(expression)
	}
	return filled.String()
}

// maxNesting bounds the recursion of the parser.
const maxNesting = 16

// parsePlaceholder reads one expression with the parser that clusterctl uses.
func parsePlaceholder(expression string) (Placeholder, bool) {
	if expression == "" || strings.Count(expression, "${") > maxNesting {
		return Placeholder{}, false
	}
	source := expression
	if !strings.ContainsAny(source, "=-") {
		source = strings.ReplaceAll(source, " ", "") // clusterctl also accepts ${ NAME }.
	}
	tree, err := parse.Parse(source)
	if err != nil {
		return Placeholder{}, false
	}
	node, ok := tree.Root.(*parse.FuncNode)
	if !ok || !slices.Contains([]string{"", "=", ":=", ":-"}, node.Name) {
		return Placeholder{}, false
	}
	p := Placeholder{Text: expression, Name: node.Param, HasDefault: node.Name != ""}
	if p.HasDefault {
		p.Default = strings.TrimSuffix(strings.TrimPrefix(expression, "${"+node.Param+node.Name), "}")
	}
	return p, true
}

// cutExpression cuts s around its first ${...}, which is empty if there is none. The parser cannot do this: it
// reports no positions, and arguments must keep their exact text.
func cutExpression(s string) (before, expression, after string) {
	start, depth := len(s), 0
	for i := 0; i < len(s); i++ {
		switch {
		case depth == 0 && strings.HasPrefix(s[i:], "$$"):
			i++
		case strings.HasPrefix(s[i:], "${"):
			start, depth = min(start, i), depth+1
		case depth > 0 && s[i] == '}':
			if depth--; depth == 0 {
				return s[:start], s[start : i+1], s[i+1:]
			}
		}
	}
	return s[:start], s[start:], ""
}

// Key returns the text before the first = of a token, ignoring the = in ${VAR:=x}.
func Key(token string) string {
	key, _, _ := cutOutsideVariables(token, '=')
	return key
}

func cutOutsideVariables(s string, separator byte) (before, after string, found bool) {
	for i := 0; i < len(s); i++ {
		switch {
		case s[i] == separator:
			return s[:i], s[i+1:], true
		case strings.HasPrefix(s[i:], "${"):
			_, expression, _ := cutExpression(s[i:])
			i += len(expression) - 1
		}
	}
	return s, "", false
}

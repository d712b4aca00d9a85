package script

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// makeAssignment matches [TARGET:] [export] NAME = VALUE, without its comment.
var makeAssignment = regexp.MustCompile(
	`^\s*(?:([^:=#]+):\s*)??((?:(?:export|override)\s+)*)([\w.-]+)\s*(:{0,3}=|[?+!]=)\s*([^#]*)`)

// makefile holds the variables and recipes of a Makefile.
type makefile struct {
	*reader

	// variables are kept as they are written, by the targets that they are limited to. The key "" has the others.
	variables map[string]variables
	recipes   []recipe
	// exportAll is set by a bare export, and oneShell by .ONESHELL.
	exportAll, oneShell bool
}

type recipe struct {
	target string
	lines  []traced
	// file is the number of the included file that has the recipe, or 0 for this file.
	file int
	// includedAt is the line of this file that includes the other file.
	includedAt traced
}

// runMakefile reads the recipes of a Makefile as shell code.
func (r *reader) runMakefile() {
	m := &makefile{reader: r, variables: map[string]variables{"": {}}, recipes: []recipe{{}}}
	m.parse(r.traced)
	for _, recipe := range m.recipes {
		r.isApart, r.sourced, r.statement = true, recipe.file, recipe.includedAt
		scope := maps.Clone(m.variables[""])
		maps.Copy(scope, m.variables[recipe.target])
		var lines []traced
		for _, line := range recipe.lines {
			for _, line := range m.expand(line, scope).split("\n") {
				lines = append(lines, line.from(len(line.text)-len(strings.TrimLeft(line.text, "@-+ \t"))))
			}
		}
		if m.oneShell {
			lines = []traced{join("\n", lines...)}
		}
		for _, line := range lines {
			if mentionsClusterctl(line.text) || otherScript.MatchString(line.text) {
				r.runShell(line, m.environment(scope))
			}
		}
	}
	r.sourced = 0
}

func (m *makefile) parse(text traced) {
	lines, conditions := traced{strings.ReplaceAll(text.text, "\\\n", "  "), text.offsets}.split("\n"), 0
	for i := 0; i < len(lines); i++ {
		line, words := lines[i], strings.Fields(lines[i].text)
		current := &m.recipes[len(m.recipes)-1]
		switch match := makeAssignment.FindStringSubmatchIndex(line.text); {
		case len(words) == 0 || words[0][0] == '#':
		case line.text[0] == '\t' && current.target != "":
			current.lines = append(current.lines, line)
		case slices.Contains([]string{"ifeq", "ifneq", "ifdef", "ifndef"}, words[0]):
			conditions++
		case words[0] == "endif":
			conditions--
		case words[0] == "define" && len(words) > 1:
			start := i + 1
			for i < len(lines) && lines[i].trim().text != "endef" {
				i++
			}
			m.variables[""][words[1]] = variable{traced: join("\n", lines[start:i]...)}
		case match != nil:
			m.assign(line, match, conditions > 0)
			m.recipes = append(m.recipes, recipe{})
		case strings.TrimLeft(words[0], "-s") == "include":
			if !line.isForeign() {
				m.statement = line
			}
			for _, file := range strings.Fields(m.expand(line, m.variables[""]).text)[1:] {
				m.recipes = append(m.recipes, recipe{})
				m.include(untraced(file), m.variables[""], m.parse)
			}
			m.recipes = append(m.recipes, recipe{})
		case words[0] == "export":
			// A computed list is most often that of all the names in an included file.
			m.exportAll = m.exportAll || len(words) == 1 || words[1] == "$(shell"
			for _, name := range words[1:] {
				m.variables[""][name] = variable{m.variables[""][name].traced, true}
			}
		case strings.Contains(line.text, ":"):
			target, rest, _ := line.cut(":")
			rest, _, _ = rest.cut("#")
			_, inline, _ := rest.cut(";")
			m.recipes = append(m.recipes, recipe{target.trim().text, []traced{inline}, line.file(), m.statement})
			m.exportAll = m.exportAll || target.text == ".EXPORT_ALL_VARIABLES"
			m.oneShell = m.oneShell || target.text == ".ONESHELL"
		}
	}
}

func (m *makefile) assign(line traced, match []int, isConditional bool) {
	target, name, value := line.group(match, 1).trim().text, line.group(match, 3).text, line.group(match, 5).trim()
	old := m.variables[""][name]
	switch operator := line.group(match, 4).text; {
	case operator == "?=" && old.text != "" && !isConditional:
		value = old.traced
	case operator == "+=":
		value = join(" ", old.traced, value)
	case operator == "!=":
		value = unknown(name)
	case operator[0] == ':':
		value = m.expand(value, m.variables[""])
	}
	if isConditional {
		value = either(old.traced, value)
	}
	if m.variables[target] == nil {
		m.variables[target] = variables{}
	}
	m.variables[target][name] = variable{value, old.exported || strings.Contains(line.group(match, 2).text, "export")}
}

// environment returns the variables that make gives a recipe's shell.
func (m *makefile) environment(scope variables) variables {
	exported := variables{}
	for name, v := range scope {
		if v.exported || m.exportAll {
			exported[name] = variable{m.expand(v.traced, scope), true}
		}
	}
	return exported
}

// expand replaces make's references in some text.
func (m *makefile) expand(rest traced, scope variables) traced {
	var parts []traced
	for {
		before, after, found := rest.cut("$")
		if parts = append(parts, before); !found || after.text == "" {
			return join("", parts...)
		}
		switch end := closingBracket(after.text); {
		case after.text[0] == '$':
			parts, rest = append(parts, after.slice(0, 1)), after.from(1)
		case end > 0:
			parts, rest = append(parts, m.reference(after.slice(1, end), scope)), after.from(end+1)
		default:
			parts, rest = append(parts, m.reference(after.slice(0, 1), scope)), after.from(1)
		}
	}
}

// reference returns the value of a variable or a call. The result of any other function is unknown.
func (m *makefile) reference(inner traced, scope variables) traced {
	if !m.enter() {
		return unknown("")
	}
	defer m.leave()
	switch function, arguments, isFunction := inner.cut(" "); {
	case function.text == "call":
		scope = maps.Clone(scope)
		for i, argument := range m.expand(arguments, scope).split(",") {
			scope[strconv.Itoa(i)] = variable{traced: argument}
		}
		inner = scope["0"].trim()
	case function.text == "strip" || function.text == "wildcard" && !strings.ContainsAny(arguments.text, "?["):
		return m.expand(arguments, scope).trim()
	case isFunction && !printer.MatchString(function.text):
		m.search(arguments, commandSign)
	}
	name := m.expand(inner, scope).text
	v, ok := scope[name]
	if !ok {
		return unknown(name)
	}
	scope[name] = variable{traced: unknown(name)} // A variable may refer to itself.
	defer func() { scope[name] = v }()
	return keepProgram(name, m.expand(v.traced, scope))
}

// closingBracket returns the index of the bracket that closes the one with which text starts, or 0.
func closingBracket(text string) int {
	closing, depth := map[byte]byte{'(': ')', '{': '}'}[text[0]], 0
	for i := 0; closing != 0 && i < len(text); i++ {
		switch text[i] {
		case text[0]:
			depth++
		case closing:
			if depth--; depth == 0 {
				return i
			}
		}
	}
	return 0
}

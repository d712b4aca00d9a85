package script

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"gopkg.in/yaml.v3"

	"github.com/capiflags/capiflags/internal/yamledit"
)

// Taskfiles and the CI systems agree on the shape of a job, and differ in these keys.
var (
	codeKeys = []string{
		"run", "script", "before_script", "after_script", "cmd", "cmds", "command", "commands", "bash",
	}
	environmentKeys = []string{"env", "environment", "variables"}
)

// scalar returns the traced value of a node of the file.
func (s source) scalar(node *yaml.Node) traced {
	start := len(s.text)
	if node.Style&(yaml.LiteralStyle|yaml.FoldedStyle) != 0 {
		start = s.lines[min(node.Line, len(s.lines)-1)]
	} else if node.Line > 0 && node.Line <= len(s.lines) {
		start = s.lines[node.Line-1]
		for range node.Column - 1 {
			_, size := utf8.DecodeRuneInString(s.text[start:])
			start += size
		}
	}
	if anchor := "&" + node.Anchor; node.Anchor != "" && strings.HasPrefix(s.text[start:], anchor) {
		start += len(anchor)
	}
	return s.from(start).find(node.Value)
}

// runWorkflow reads the shell code below a node of a Taskfile or a CI workflow. The node is the value of a key.
func (r *reader) runWorkflow(key string, node *yaml.Node, scope variables) {
	switch node.Kind {
	case yaml.ScalarNode:
		if slices.Contains(codeKeys, key) {
			r.code[node] = true
			r.runShell(r.interpolate(r.scalar(node), scope), scope)
		}
	case yaml.SequenceNode:
		r.isApart = true
		for _, item := range node.Content {
			r.runWorkflow(key, item, scope)
		}
		if key == "steps" {
			clear(r.jobVariables)
		}
	case yaml.MappingNode:
		scope = maps.Clone(scope)
		maps.Copy(scope, r.jobVariables)
		r.declare(node, scope)
		for i := 0; i+1 < len(node.Content); i += 2 {
			inner := node.Content[i].Value
			if key == "tasks" { // A task may be only its commands.
				inner = "cmds"
			}
			r.runWorkflow(inner, node.Content[i+1], scope)
		}
	default: // An alias is read where its anchor is.
	}
}

// declare adds the variables of a workflow, a job or a step to a scope. The keys of those that only an expression can
// use start with a dot.
func (r *reader) declare(mapping *yaml.Node, scope variables) {
	add := func(prefix string, path ...string) {
		for name, value := range yamledit.Entries(yamledit.Get(mapping, path...)) {
			v := variable{unknown(name.Value), prefix == ""}
			if items := yamledit.Items(value); len(items) == 1 { // A matrix with one choice.
				value = items[0]
			}
			for _, node := range []*yaml.Node{value, yamledit.Get(value, "default"), yamledit.Get(value, "value")} {
				if node != nil && node.Kind == yaml.ScalarNode {
					v.traced = r.interpolate(r.scalar(node), scope)
				}
			}
			if strings.Contains(v.text, "$") { // GitLab expands variables within variables.
				v.traced = replace(v.traced, shellReference, func(match []int) traced {
					return scope.first(v.group(match, 1).text)
				})
			}
			scope[prefix+name.Value] = v
		}
	}
	add(".inputs.", "inputs")
	add(".inputs.", "on", "workflow_call", "inputs")
	add(".inputs.", "on", "workflow_dispatch", "inputs")
	add(".matrix.", "strategy", "matrix")
	add(".", "vars")
	for _, file := range slices.Backward(yamledit.Items(yamledit.Get(mapping, "dotenv"))) { // The first file wins.
		r.exportFile(r.interpolate(r.scalar(file), scope), scope, true)
	}
	for _, key := range environmentKeys {
		add("", key)
	}
}

var (
	shellReference = regexp.MustCompile(`\$\{?(\w+)\}?`)
	expression     = regexp.MustCompile(`\$?\{\{-?\s*(.*?)\s*-?\}\}`)
	// reference matches env.NAME || 'DEFAULT' of GitHub and .NAME | default "DEFAULT" of Task. The default is optional.
	reference = regexp.MustCompile(
		`^(?:env|github\.event)?\.?([\w.-]+)(?:\s*(?:\|\||\|\s*default)\s*["'\x60]([^"'\x60]*)["'\x60])?$`)
	// defaultFirst matches default "DEFAULT" .NAME of Task.
	defaultFirst = regexp.MustCompile(`^default\s+"([^"]*)"\s+\.(\w+)$`)
)

// interpolate replaces the expressions of GitHub and Task. Any but a variable with an optional default is unknown.
func (r *reader) interpolate(t traced, scope variables) traced {
	return replace(t, expression, func(match []int) traced {
		var name, fallback traced
		inner := t.group(match, 1)
		if m := reference.FindStringSubmatchIndex(inner.text); m != nil {
			name, fallback = inner.group(m, 1), inner.group(m, 2)
		} else if m := defaultFirst.FindStringSubmatchIndex(inner.text); m != nil {
			name, fallback = inner.group(m, 2), inner.group(m, 1)
		} else {
			r.search(inner, commandSign)
			return unknown(inner.text)
		}
		value := scope.first("."+name.text, name.text)
		switch {
		case name.text == "CLI_ARGS": // Task leaves this empty unless the caller adds arguments.
			return fallback
		case fallback.text != "" && (value.text == "" || value.text == unknown("."+name.text).text):
			return fallback
		default:
			return value
		}
	})
}

func replace(t traced, pattern *regexp.Regexp, with func(match []int) traced) traced {
	var parts []traced
	end := 0
	for _, match := range pattern.FindAllStringSubmatchIndex(t.text, -1) {
		parts, end = append(parts, t.slice(end, match[0]), with(match)), match[1]
	}
	if end == 0 {
		return t
	}
	return join("", append(parts, t.from(end))...)
}

package script

import (
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

var (
	// possibleName matches each name to which a line of any syntax may give a value.
	possibleName = regexp.MustCompile(`(?:^|[\s"'])(\w+)["']?[ \t]*[=:]`)
	// plainLine matches a line of a file such as .env that every tool splits in the same way.
	plainLine = regexp.MustCompile(`^(?:export\s+)?(\w+)=([^\s"'\\()\x60]*|"[^"\\]*"|'[^']*')(?:\s+#.*)?$`)
	// harmlessArgument matches the arguments with which a command drops only comments and blank lines.
	harmlessArgument = regexp.MustCompile(`^(?:-[vEeh]+|-r|(?:[#^$*|() ]|\\[s|]|\[\[:space:\]\])+)$`)
	// splitsLines matches the arguments with which xargs only splits its input in another way, and keeps quotes.
	splitsLines = regexp.MustCompile(`^(?:-0|-d\\n)?$`)
)

// hide exports each variable that a text may assign, with a value that is not known.
func (v variables) hide(text string) {
	for line := range strings.Lines(text) {
		if !strings.HasPrefix(strings.TrimSpace(line), "#") {
			for _, match := range possibleName.FindAllStringSubmatch(line, -1) {
				v[match[1]] = variable{undecided(match[1]), true}
			}
		}
	}
}

// exportFile exports the variables of a file such as .env. unquotes says that the file's reader removes quotes.
func (r *reader) exportFile(file traced, to variables, unquotes bool) {
	r.include(file, to, func(content traced) {
		for _, line := range content.split("\n") {
			if line = line.trim(); line.text == "" || line.text[0] == '#' {
				continue
			}
			match := plainLine.FindStringSubmatchIndex(line.text)
			if match == nil {
				to.hide(content.text)
				return
			}
			name, value := line.group(match, 1).text, line.group(match, 2)
			if unquotes && strings.ContainsAny(value.text, `"'`) {
				value = value.slice(1, len(value.text)-1)
			}
			if strings.ContainsAny(value.text, `$"'`) {
				value = undecided(name)
			}
			to[name] = variable{value, true}
		}
	})
}

// output is what some commands print, as in $(xargs <.env).
type output struct {
	// files holds each argument and input that may be a file.
	files []traced
	// isChanged says that a command may change or drop a value, and isUnquoted that a command removes quotes.
	isChanged, isUnquoted bool
}

// outputOf returns the output of the commands at or below a node.
func (s *shell) outputOf(root syntax.Node) (o output) {
	s.isListing = true
	defer func() { s.isListing = false }()
	syntax.Walk(root, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Redirect:
			if node.Op == syntax.RdrIn {
				o.files = append(o.files, s.fields(node.Word)...)
			}
			return false
		case *syntax.CallExpr:
			if args := s.fields(node.Args...); len(args) > 0 {
				o.add(args[0].text, args[1:])
			}
			return false
		}
		return true
	})
	// The output of a nested command may be passed on.
	for _, file := range o.files {
		o.files = append(o.files, s.outputs[file.text].files...)
		o.isChanged = o.isChanged || len(s.outputs[file.text].files) > 0
	}
	o.files = slices.DeleteFunc(o.files, func(file traced) bool { return len(s.outputs[file.text].files) > 0 })
	o.files = o.files[:min(len(o.files), maxDepth)]
	return o
}

func (o *output) add(command string, args []traced) {
	others := slices.DeleteFunc(slices.Clone(args), func(arg traced) bool {
		return harmlessArgument.MatchString(arg.text)
	})
	o.files = append(o.files, others...)
	switch command {
	case "cat":
	case "xargs":
		o.isUnquoted = o.isUnquoted || len(others) == 0
		o.isChanged = o.isChanged || !splitsLines.MatchString(join("", others...).text)
	case "grep", "egrep":
		isInverted := func(arg traced) bool { return arg.text[0] == '-' && strings.Contains(arg.text, "v") }
		isPattern := func(arg traced) bool { return arg.text[0] != '-' && harmlessArgument.MatchString(arg.text) }
		o.isChanged = o.isChanged || len(others) > 1 ||
			!slices.ContainsFunc(args, isInverted) || !slices.ContainsFunc(args, isPattern)
	default:
		o.isChanged = true
	}
}

// exportOutput exports the variables that some commands print, as for export $(xargs <.env).
func (r *reader) exportOutput(o output, to variables) {
	for _, file := range o.files {
		if o.isChanged {
			r.include(file, to, func(content traced) { to.hide(content.text) })
		} else {
			r.exportFile(file, to, o.isUnquoted)
		}
	}
}

// runOutput reads what some commands print as shell code, as for eval "$(cat .env)".
func (s *shell) runOutput(o output) {
	if o.isChanged {
		s.exportOutput(o, s.variables)
		return
	}
	for _, file := range o.files {
		s.sourceFile(file, nil)
	}
}

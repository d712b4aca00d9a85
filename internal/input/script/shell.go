package script

import (
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// shell follows the assignments of a script, and passes its clusterctl commands to the reader. It runs nothing.
type shell struct {
	*reader

	code      traced
	variables variables
	// functions holds the declared functions, and pending the names of those that have not been called.
	functions map[string]*function
	pending   []string
	// shadowed holds the variables that the local variables of the current function hide.
	shadowed variables
	// exportAll is set by set -a, and isPiped while the left side of a pipe is read.
	exportAll, isPiped bool
}

// runShell reads some shell code, and changes the variables as the code would.
func (r *reader) runShell(code traced, known variables) {
	file, err := syntax.NewParser().Parse(strings.NewReader(code.text), "")
	if err != nil || !r.enter() {
		r.search(code, commandSign)
		return
	}
	defer r.leave()
	s := &shell{reader: r, code: code, variables: known, functions: map[string]*function{}}
	s.run(file)
	// Another file may call the other functions, or a dispatcher such as "$@".
	for len(s.pending) > 0 {
		s.callFunction(s.pending[0], nil, s.variables)
	}
}

func (s *shell) run(root syntax.Node) {
	syntax.Walk(root, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.FuncDecl:
			s.declareFunction(node)
		case *syntax.IfClause:
			s.runAll(node.Cond)
			branches := [][]*syntax.Stmt{node.Then}
			if node.Else != nil {
				branches = append(branches, []*syntax.Stmt{{Cmd: node.Else}})
			}
			s.branch(branches)
		case *syntax.CaseClause:
			var branches [][]*syntax.Stmt
			for _, item := range node.Items {
				branches = append(branches, item.Stmts)
			}
			s.branch(branches)
		case *syntax.BinaryCmd:
			s.isPiped = node.Op == syntax.Pipe
			s.run(node.X)
			s.isPiped = false
			s.branch([][]*syntax.Stmt{{node.Y}})
		case *syntax.ForClause:
			s.loop(node)
		case *syntax.DeclClause:
			s.declareVariables(node)
		case *syntax.Stmt:
			s.steps++ // A call or a loop costs as much as its body is long.
			if _, isLoop := node.Cmd.(*syntax.WhileClause); isLoop && strings.Contains(s.written(node), "export ") {
				for _, redirect := range node.Redirs { // The loop may export each line of its input.
					s.hideVariables(s.expand(redirect.Word, true), s.variables)
				}
			}
			call, isCall := node.Cmd.(*syntax.CallExpr)
			if isCall {
				s.call(call, node.Redirs)
			}
			return !isCall
		default:
			return true
		}
		return false
	})
}

func (s *shell) runAll(statements []*syntax.Stmt) {
	for _, statement := range statements {
		s.run(statement)
	}
}

// branch reads each alternative, since the condition is not known.
func (s *shell) branch(alternatives [][]*syntax.Stmt) {
	outer, before := s.variables, maps.Clone(s.variables)
	for i, statements := range alternatives {
		s.variables, s.isApart = maps.Clone(before), s.isApart || i > 0
		s.runAll(statements)
		for name, v := range s.variables {
			if old, ok := before[name]; !ok || old.text != v.text || old.exported != v.exported {
				outer[name] = variable{either(outer[name].traced, v.traced), v.exported}
			}
		}
	}
	s.variables = outer
}

func (s *shell) loop(loop *syntax.ForClause) {
	words, ok := loop.Loop.(*syntax.WordIter)
	if !ok {
		s.runAll(loop.Do)
		return
	}
	items := s.fields(words.Items...)
	if len(items) == 0 {
		items = []traced{unknown("")}
	}
	for _, item := range items {
		if s.enter() {
			s.variables[words.Name.Value] = variable{traced: item}
			s.runAll(loop.Do)
			s.leave()
		}
	}
}

// declareVariables follows export, local, declare and the like.
func (s *shell) declareVariables(clause *syntax.DeclClause) {
	exports := clause.Variant.Value == "export"
	for _, a := range clause.Args {
		switch {
		case a.Name != nil:
			if clause.Variant.Value == "local" {
				s.shadow(a.Name.Value)
			}
			s.assign(s.variables, a, exports)
		case a.Value.Lit() == "-x":
			exports = true
		case exports:
			s.exportOutput(a.Value, s.variables)
			for _, field := range s.fields(a.Value) {
				if name, value, ok := field.cut("="); ok {
					s.variables[name.text] = variable{value, true}
				}
			}
		}
	}
}

func (s *shell) assign(to variables, a *syntax.Assign, export bool) {
	old, isSet := to[a.Name.Value]
	value, separator := s.expand(a.Value, true), ""
	switch {
	case a.Naked && isSet:
		value = old.traced
	case a.Naked && export || a.Index != nil:
		value = unknown(a.Name.Value)
	case a.Array != nil:
		var items []traced
		for _, item := range a.Array.Elems {
			items = append(items, s.fields(item.Value)...)
		}
		value, separator = join(fieldMark, items...), fieldMark
	}
	if a.Append {
		value = join(separator, old.traced, value)
	}
	to[a.Name.Value] = variable{value, export || old.exported || s.exportAll}
}

var (
	// printer matches the commands whose arguments are only text.
	printer = regexp.MustCompile(`(?i)^(?:echo|printf?|e?grep|sed|(?:\w+[_:]+)?(?:log|info|warn|error|die|fail)\w*)$`)
	// interpreters run an argument or their input as shell code.
	interpreters = []string{"sh", "bash", "zsh", "eval", "ssh", "su"}
)

func (s *shell) call(call *syntax.CallExpr, redirects []*syntax.Redirect) {
	args, environment := s.fields(call.Args...), s.variables
	if len(args) > 0 && len(call.Assigns) > 0 {
		environment = maps.Clone(environment)
	}
	for _, assignment := range call.Assigns {
		s.assign(environment, assignment, len(args) > 0)
	}
	if len(args) == 0 {
		return
	}
	name := args[0].text
	if name == "env" {
		environment = maps.Clone(environment)
	}
	if slices.Contains([]string{"env", "eval", "source", "."}, name) {
		for _, word := range call.Args[1:] {
			s.exportOutput(word, environment)
		}
	}
	switch f := s.functions[name]; {
	case f != nil && f.sourced == s.sourced && !isClusterctl(args[0]):
		s.callFunction(name, args[1:], environment)
	case name == "set":
		s.setOptions(args[1:])
	case (name == "source" || name == ".") && len(args) > 1:
		s.sourceFile(args[1])
	case name == "unset":
		for _, arg := range args[1:] {
			delete(s.variables, arg.text)
		}
	case name == "read":
		for _, arg := range args[1:] {
			s.variables[arg.text] = variable{unknown(arg.text), s.variables[arg.text].exported || s.exportAll}
		}
	case name == "shift":
		if all, ok := s.variables["@"]; ok {
			s.setArguments(all.split(fieldMark)[1:])
		}
	case printer.MatchString(name):
		toJob := func(r *syntax.Redirect) bool { return s.expand(r.Word, true).text == unknown("GITHUB_ENV").text }
		if key, value, ok := args[len(args)-1].cut("="); ok && slices.ContainsFunc(redirects, toJob) {
			s.jobVariables[key.text] = variable{value, true}
		}
	case !s.readCommand(args, environment):
		s.runNested(args, redirects, environment)
		s.callFunction(name, args[1:], environment)
	}
}

// setOptions follows the option that exports every variable, as in set -eua or set +o allexport.
func (s *shell) setOptions(args []traced) {
	for i, arg := range args {
		if arg.text == "--" {
			return
		}
		isNamed := strings.HasSuffix(arg.text, "o") && i+1 < len(args) && args[i+1].text == "allexport"
		if prefix := arg.text[0]; (prefix == '-' || prefix == '+') && (isNamed || strings.Contains(arg.text, "a")) {
			s.exportAll = prefix == '-'
		}
	}
}

// runNested reads the code that a command such as bash -c or ssh is given.
func (s *shell) runNested(args []traced, redirects []*syntax.Redirect, environment variables) {
	interprets := false
	for _, arg := range args {
		isCommand := strings.HasPrefix(arg.text, "clusterctl ") && strings.Contains(arg.text, " -")
		if (interprets || isCommand) && clusterctlCommand.MatchString(arg.text) {
			s.runShell(arg, maps.Clone(environment))
		}
		interprets = interprets || slices.Contains(interpreters, path.Base(arg.text))
	}
	// A here-document that is only printed is help. One that is saved may be run later.
	isSaved := args[0].text == "tee" || slices.ContainsFunc(redirects, func(r *syntax.Redirect) bool {
		return r.Op == syntax.RdrOut || r.Op == syntax.AppOut
	})
	for _, redirect := range redirects {
		if code := s.expand(redirect.Hdoc, true); interprets && clusterctlCommand.MatchString(code.text) {
			s.runShell(code, maps.Clone(environment))
		} else if isSaved || s.isPiped {
			s.search(code, commandSign)
		}
	}
}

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
	// isPiped is set while the left side of a pipe is read, and isListing by [shell.outputOf].
	isPiped, isListing bool
}

func (r *reader) newShell(code traced, known variables) *shell {
	return &shell{reader: r, code: code, variables: known, functions: map[string]*function{}}
}

// runShell reads some shell code, and changes the variables as the code would.
func (r *reader) runShell(code traced, known variables) {
	s := r.newShell(code, known)
	if line, _, _ := code.cut("\n"); shebang.MatchString(line.text) {
		s.setOptions(slices.DeleteFunc(line.split(" "), func(word traced) bool { return word.text == "" }))
	}
	s.evaluate(code)
	// Another file may call the other functions, or a dispatcher such as "$@".
	for len(s.pending) > 0 {
		s.callFunction(s.pending[0], nil, maps.Clone(s.variables))
	}
}

// evaluate reads some code in this shell.
func (s *shell) evaluate(code traced) {
	file, err := syntax.NewParser().Parse(strings.NewReader(code.text), "")
	if err != nil || !s.enter() {
		s.search(code, commandSign)
		return
	}
	defer s.leave()
	outer := s.code
	s.code = code
	s.run(file)
	s.code = outer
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
		case *syntax.Subshell:
			s.subshell(node.Stmts)
		case *syntax.ForClause:
			s.loop(node)
		case *syntax.DeclClause:
			s.declareVariables(node)
		case *syntax.Stmt:
			s.steps++ // A call or a loop costs as much as its body is long.
			if start := s.code.from(min(int(node.Pos().Offset()), len(s.code.text))); s.sourced == 0 {
				s.statement = start
			}
			s.exportLines(node)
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

// exportLines follows a statement that exports each line of a file: a loop, or a copy to $GITHUB_ENV.
func (s *shell) exportLines(statement *syntax.Stmt) {
	code := written(s.code, statement)
	if _, isLoop := statement.Cmd.(*syntax.WhileClause); isLoop && strings.Contains(code, "export ") {
		for _, redirect := range statement.Redirs {
			s.expand(redirect.Word, true) // The input may be a command's output.
			s.exportOutput(output{files: s.outputOf(redirect).files, isChanged: true}, s.variables)
		}
	} else if copyToJob.MatchString(code) {
		s.exportOutput(s.outputOf(statement), s.jobVariables)
	}
}

var copyToJob = regexp.MustCompile(`^(?:cat|e?grep|sed|awk) .*>>\s*"?\$\{?GITHUB_ENV\}?"?$`)

// subshell reads some statements whose assignments do not last.
func (s *shell) subshell(statements []*syntax.Stmt) {
	outer := s.variables
	s.variables = maps.Clone(outer)
	s.runAll(statements)
	s.variables = outer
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
		for name, old := range before {
			if _, isSet := s.variables[name]; !isSet && old.exported {
				outer[name] = variable{undecided(name), true}
			}
		}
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
	exports, removes := clause.Variant.Value == "export", false
	for _, a := range clause.Args {
		switch {
		case a.Name != nil && removes:
			s.assign(s.variables, a, false)
			s.variables[a.Name.Value] = variable{traced: s.variables[a.Name.Value].traced}
		case a.Name != nil:
			if clause.Variant.Value == "local" {
				s.shadow(a.Name.Value)
			}
			s.assign(s.variables, a, exports)
		case strings.HasPrefix(a.Value.Lit(), "-"):
			removes = exports && a.Value.Lit() == "-n"
			exports = exports || strings.Contains(a.Value.Lit(), "x")
		case exports:
			s.exportArguments(s.fields(a.Value), s.variables)
		}
	}
}

// exportArguments follows the arguments of export or env, which are assignments or commands that print assignments.
func (r *reader) exportArguments(args []traced, to variables) {
	for i, arg := range args {
		switch name, value, isAssignment := arg.cut("="); {
		case isAssignment:
			to[name.text] = variable{value, true}
		case arg.text == "-i" && i == 1 && path.Base(args[0].text) == "env":
			clear(to)
		case arg.text == "-u" && i+1 < len(args):
			delete(to, args[i+1].text)
		}
		r.exportOutput(r.outputs[arg.text], to)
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
	to[a.Name.Value] = variable{value, export || old.exported || to.exportsAll()}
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
	if f := s.functions[name]; f != nil {
		before := s.commands
		s.callFunction(name, args[1:], environment)
		// A library's function or a wrapper of the program may run its arguments in a way that is not followed.
		if s.commands > before || f.sourced == s.sourced && !isClusterctl(args[0]) {
			return
		}
	}
	switch o, isOutput := s.outputs[args[len(args)-1].text]; {
	case name == "set":
		s.setOptions(args[1:])
	case len(args) == 2 && isOutput && (name == "source" || name == "." || name == "eval"):
		s.runOutput(o)
	case (name == "source" || name == ".") && len(args) > 1:
		maps.Copy(s.variables, environment) // An assignment before a special builtin lasts, as POSIX has it.
		s.sourceFile(args[1], args[2:])
	case name == "eval" && len(call.Assigns) == 0:
		s.evaluate(join(" ", args[1:]...))
	case name == "cd" || name == "pushd":
		s.changeFolder(args[len(args)-1])
	case name == unknown("@").text || name == unknown("1").text:
		s.dispatch(environment)
	case name == "unset":
		for _, arg := range args[1:] {
			delete(s.variables, arg.text)
		}
	case name == "read":
		for _, arg := range args[1:] {
			exported := s.variables[arg.text].exported || s.variables.exportsAll()
			s.variables[arg.text] = variable{unknown(arg.text), exported}
		}
	case name == "shift":
		if all := s.arguments(); all != nil {
			s.setArguments(all[1:])
		}
	case printer.MatchString(name):
		toJob := func(r *syntax.Redirect) bool { return s.expand(r.Word, true).text == unknown("GITHUB_ENV").text }
		if key, value, ok := args[len(args)-1].cut("="); ok && slices.ContainsFunc(redirects, toJob) {
			s.jobVariables[key.text] = variable{value, true}
		}
	case !s.readCommand(args, environment):
		s.runNested(args, redirects, environment)
		s.runScript(args, environment)
	}
}

// changeFolder follows cd. Like the path of a file, that of a folder counts from its last unknown part.
func (s *shell) changeFolder(to traced) {
	folder, isInUnknownFolder := afterUnknown(to.text)
	if !isInUnknownFolder {
		folder = path.Join(s.variables[workingFolder].text, folder)
	}
	s.variables[workingFolder] = variable{traced: untraced(folder)}
}

// setOptions follows the option that exports every variable, as in set -eua or set +o allexport.
func (s *shell) setOptions(args []traced) {
	for i, arg := range args {
		if arg.text == "--" {
			return
		}
		isNamed := strings.HasSuffix(arg.text, "o") && i+1 < len(args) && args[i+1].text == "allexport"
		if prefix := arg.text[0]; (prefix == '-' || prefix == '+') && (isNamed || strings.Contains(arg.text, "a")) {
			s.variables[allExport] = variable{traced: arg.slice(0, 1)}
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

package script

import (
	"bytes"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// otherFile is a file that a script refers to. A missing file has no name.
type otherFile struct {
	// path is the path by which the file was found, and name is the repository's name for the file.
	path, name string
	data       []byte
	// mentionsClusterctl saves a search of the data each time that the file is opened.
	mentionsClusterctl bool
}

// open returns the file that a script refers to. A missing file is taken to be kept out of the repository.
func (r *reader) open(file traced, scope variables) otherFile {
	relative, isInUnknownFolder := afterUnknown(file.text)
	var candidates []string
	if !isInUnknownFolder {
		candidates = []string{path.Join(scope[workingFolder].text, relative), relative}
	}
	// A sourced file most often means its own folder or a parent. Open itself tries the parents of the main script.
	for folder := path.Dir(r.file(r.sourced).path); folder != path.Dir(folder); folder = path.Dir(folder) {
		candidates = append(candidates, path.Join(folder, relative))
	}
	for _, candidate := range append(candidates, relative) {
		found, isTried := r.opened[candidate]
		if !isTried {
			found.path = candidate
			found.name, found.data = r.Open(candidate)
			found.mentionsClusterctl = mentionsClusterctl(string(found.data))
			r.opened[candidate] = found
		}
		if found.name != "" {
			r.foundClusterctl = r.foundClusterctl || found.mentionsClusterctl
			return found
		}
	}
	return otherFile{}
}

// afterUnknown returns the part of a path that follows its last unknown folder, and whether there is such a folder.
func afterUnknown(file string) (string, bool) {
	i := strings.LastIndex(file, unknownMark)
	if i >= 0 {
		_, file, _ = strings.Cut(file[i:], "/")
	}
	return file, i >= 0
}

// file returns the other file that has a number. The number 0 stands for this file.
func (r *reader) file(number int) otherFile {
	if number == 0 {
		return otherFile{}
	}
	return r.numbered[number-1]
}

// ambiguousPath matches a path that may stand for several files: a pattern, or a path that has an unknown part other
// than its first folder.
var ambiguousPath = regexp.MustCompile(`^[\w./-]*\*[\w./*-]*$|/.*\x1a|\x1a[^/]*$|\x1a.*\*`)

// include passes the text of another file to read, unless that file is missing or is already being read. If it is not
// known which file is meant, the scope keeps that fact for the commands that follow.
func (r *reader) include(file traced, scope variables, read func(content traced)) {
	if ambiguousPath.MatchString(file.text) {
		scope[unknownFile] = variable{untraced("yes"), true}
		return
	}
	found := r.open(file, scope)
	if len(found.data) == 0 || r.including[found.name] || r.isProbe && r.foundClusterctl || !r.enter() {
		return
	}
	defer r.leave()
	r.steps += bytes.Count(found.data, []byte("\n"))
	number := slices.IndexFunc(r.numbered, func(other otherFile) bool { return other.name == found.name }) + 1
	if number == 0 {
		r.numbered = append(r.numbered, found)
		number = len(r.numbered)
	}
	r.including[found.name] = true
	read(foreign(found.data, number))
	r.including[found.name] = r.isProbe // A probe needs to read each file only once.
}

// reportUnknownFile reports a command that may get variables from a file whose name is not known.
func (r *reader) reportUnknownFile(at yamledit.Position) {
	if r.sourced != 0 {
		at = r.position(r.statement)
	}
	if !r.hasUnknownFile {
		r.hasUnknownFile = true
		r.findings = append(r.findings, manifest.Incomplete(translate.CodeUnreadForm, at,
			"clusterctl may get variables from a file whose name is not known, so they are not checked; "+
				"write the file's path, or a default such as ${FILE:-.env}"))
	}
}

// opensClusterctl reports whether a reading opens a file that mentions clusterctl. It changes nothing in the reader.
func (r *reader) opensClusterctl(read func(probe *reader)) bool {
	probe := newReader(r.source, r.Env)
	probe.isProbe, probe.opened, probe.numbered, probe.sourced = true, r.opened, slices.Clone(r.numbered), r.sourced
	read(probe)
	return probe.foundClusterctl
}

// sourceFile reads another script as a part of this one.
func (s *shell) sourceFile(file traced, args []traced) {
	s.include(file, s.variables, func(code traced) {
		parsed, err := syntax.NewParser().Parse(strings.NewReader(code.text), "")
		if err != nil {
			s.variables.hide(code.text)
			return
		}
		ownCode, ownFile, ownArgs := s.code, s.sourced, s.arguments()
		s.code, s.sourced = code, code.file()
		defer func() { s.code, s.sourced = ownCode, ownFile }()
		// A library that returns early and without an error most often guards against being sourced twice.
		if len(args) == 0 && slices.ContainsFunc(parsed.Stmts, mayReturn) {
			key := guardPrefix + s.file(s.sourced).name
			if s.variables[key].text != "" {
				return
			}
			s.variables[key] = variable{traced: untraced("yes")}
		}
		if len(args) > 0 {
			s.setArguments(args)
			defer s.setArguments(ownArgs)
		}
		s.run(parsed)
	})
}

// mayReturn reports whether a statement has a successful return outside any function.
func mayReturn(statement *syntax.Stmt) (found bool) {
	syntax.Walk(statement, func(node syntax.Node) bool {
		if call, ok := node.(*syntax.CallExpr); ok && len(call.Args) > 0 && call.Args[0].Lit() == "return" {
			found = found || len(call.Args) == 1 || call.Args[1].Lit() == "0"
		}
		_, isFunction := node.(*syntax.FuncDecl)
		return !isFunction
	})
	return found
}

// runScript reads the script of the repository that a command runs, if that script leads to clusterctl.
func (s *shell) runScript(args []traced, environment variables) {
	isScript := func(arg traced) bool { return shellFile.MatchString(arg.text) }
	i := slices.IndexFunc(args, isScript)
	if i < 0 || i > 0 && !slices.Contains(launchers, path.Base(args[0].text)) {
		return
	}
	inherited := maps.Clone(environment)
	maps.DeleteFunc(inherited, func(name string, v variable) bool { return !v.exported && name != workingFolder })
	s.exportArguments(args[:i], inherited)
	run := func(r *reader) { r.newShell(traced{}, maps.Clone(inherited)).sourceFile(args[i], args[i+1:]) }
	name := s.open(args[i], environment).name
	if _, isKnown := s.leadsToClusterctl[name]; !isKnown && name != "" {
		s.leadsToClusterctl[name] = s.isProbe || s.opensClusterctl(run)
	}
	if s.leadsToClusterctl[name] {
		run(s.reader)
	}
}

// launchers are the commands that run a script that they are given.
var launchers = []string{"sh", "bash", "zsh", "env", "exec", "nohup", "sudo", "timeout"}

package script

import (
	"bytes"
	"cmp"
	"regexp"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/translate"
)

// open returns the name and the text of a file that a script refers to, or "" if there is no such file.
func (r *reader) open(file traced) (name string, data []byte) {
	// An unknown folder is most often the script's own, or the repository's root.
	relative := file.text
	if i := strings.LastIndex(relative, unknownMark); i >= 0 {
		_, relative, _ = strings.Cut(relative[i:], "/")
	}
	return r.Open(relative)
}

// include passes the text of another file to read, unless that file is missing or is already being read.
func (r *reader) include(file traced, read func(content traced)) {
	name, data := r.open(file)
	if len(data) == 0 || r.including[name] || !r.enter() {
		return
	}
	defer r.leave()
	r.steps += bytes.Count(data, []byte("\n"))
	r.including[name], r.numbers[name] = true, cmp.Or(r.numbers[name], len(r.numbers)+1)
	read(foreign(data, r.numbers[name]))
	delete(r.including, name)
}

// sourcesClusterctl reports whether the script sources a file that mentions clusterctl, directly or not.
func (r *reader) sourcesClusterctl() (found bool) {
	probe := newReader(r.source, r.Env)
	probe.isProbe, probe.Open = true, func(path string) (string, []byte) {
		name, data := r.Open(path)
		found = found || mentionsClusterctl(string(data))
		return name, data
	}
	probe.runShell(r.traced, variables{})
	return found
}

// sourceFile takes the variables and the functions of another script.
func (s *shell) sourceFile(file traced) {
	s.include(file, func(code traced) {
		parsed, err := syntax.NewParser().Parse(strings.NewReader(code.text), "")
		if err != nil {
			s.variables.hide(code.text)
			return
		}
		ownCode, ownFile := s.code, s.sourced
		s.code, s.sourced = code, -code.offsets[0]
		s.run(parsed)
		s.code, s.sourced = ownCode, ownFile
	})
}

// exportFile exports the variables of a file such as .env.
func (r *reader) exportFile(file traced, to variables) {
	s := &shell{reader: r, variables: to, functions: map[string]*function{}, exportAll: true}
	s.sourceFile(file)
}

// hideVariables exports the variables of a file such as .env, with unknown values.
func (r *reader) hideVariables(file traced, to variables) {
	r.include(file, func(content traced) { to.hide(content.text) })
}

// exportedName matches the name in a line of a file such as .env.
var exportedName = regexp.MustCompile(`(?m)^[ \t]*(?:export[ \t]+)?(\w+)=`)

// hide exports each variable that a text assigns, with an unknown value.
func (v variables) hide(assignments string) {
	for _, match := range exportedName.FindAllStringSubmatch(assignments, -1) {
		v[match[1]] = variable{unknown(match[1]), true}
	}
}

// passers are the commands that pass on the values in a file.
var passers = []string{"cat", "echo", "egrep", "grep", "xargs"}

// exportOutput exports the variables of the files that the commands in a word read, as for export $(xargs <.env).
// The values are unknown if a command may change them.
func (s *shell) exportOutput(word *syntax.Word, to variables) {
	var files []*syntax.Word
	export := s.exportFile
	syntax.Walk(word, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Redirect:
			files = append(files, node.Word)
			return false
		case *syntax.CallExpr:
			if len(node.Args) > 0 && !slices.Contains(passers, node.Args[0].Lit()) {
				export = s.hideVariables
			}
			files = append(files, node.Args...)
			return false
		}
		return true
	})
	for _, file := range s.fields(files...) {
		export(file, to)
	}
}

// reportSourced reports what this file gives to a command of a sourced file. That command is checked when its own file
// is read, and so without those settings.
func (r *reader) reportSourced(providers []*Provider, environment variables) {
	number := r.sourced
	r.sourced = 0
	defer func() { r.sourced = number }()
	for _, p := range providers {
		if p.version != "" {
			r.report(p.versionAt, "this version of %s goes to clusterctl in a sourced file", text.Name(p.label()))
		}
		for _, name := range p.argumentVariables(r.Registry) {
			v := environment[name]
			if v.exported && v.text != "" && v.offsets[0] != -number && !r.passesVariables {
				r.passesVariables = true
				r.findings = append(r.findings, manifest.Incomplete(translate.CodeUnreadForm, r.position(v.traced),
					"%s is set for clusterctl in a sourced file, so its value is not checked; "+
						"set the variable in the file that runs clusterctl", name))
			}
		}
	}
}

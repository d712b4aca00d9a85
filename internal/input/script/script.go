// Package script finds the providers that are not written as manifests. It reads clusterctl's commands in shell
// scripts, Makefiles, Taskfiles and CI workflows, and the versions that a comment marks in any text file. It reports
// a provider in any other form as not read. Nothing is run.
package script

import (
	"errors"
	"io"
	"path"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/input/tree"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// Env is what the repository knows of a file.
type Env struct {
	Registry *translate.Registry
	// Path leads from the repository's root to the file, with slashes.
	Path string
	// IsRead says that another reader interprets the file, as values or a patch for example.
	// InChart says that Helm may render the file.
	IsRead, InChart bool
	// Open returns the name and the text of a file that a command refers to, or "" if there is no such file.
	Open func(path string) (name string, data []byte)
	// Concerns reports whether an object concerns a provider, and IsDeployed whether a build made that object
	// from this file.
	Concerns, IsDeployed func(manifest.Object) bool
}

// File is what one file says about providers. [Resolve] turns files into objects and findings.
type File struct {
	registry          *translate.Registry
	fileName, content string
	installations     [][]*Provider
	marked            []*Provider
	// providers holds the providers of every command of the file, with those that an earlier command installed.
	providers       []*Provider
	sourcedCommands []sourcedCommand
	// unread holds the warnings that a marker answers, and findings those that it does not.
	unread, findings []manifest.Finding
}

// reader holds the state of one [Read].
type reader struct {
	Env
	source
	File

	// code holds the YAML strings that were read as shell code.
	code map[*yaml.Node]bool
	// jobVariables are those that a step of a workflow hands to the later steps.
	jobVariables variables
	// opened holds the other files by their paths, and including the names of those that are being read.
	opened    map[string]otherFile
	including map[string]bool
	// leadsToClusterctl says of each script that this file runs whether it is worth reading.
	leadsToClusterctl map[string]bool
	// numbered holds the files that were included. The first has the number 1.
	numbered []otherFile
	// sourced is the number of the file whose shell code is being read, or 0 for this file.
	sourced int
	// statement is the text from the start of the last statement of this file that was read.
	statement traced
	// outputs holds what the unknown value of each command substitution stands for.
	outputs map[string]output
	// isProbe marks a reading that only looks for another file that mentions clusterctl, and sets foundClusterctl.
	isProbe, foundClusterctl bool
	// hasUnknownFile says that a file whose name is not known has been reported.
	hasUnknownFile bool
	// commands counts the clusterctl commands that were read.
	commands int
	// isApart says that the next command may run without the previous one, as in another target, job or branch.
	isApart      bool
	depth, steps int
}

// The limits on the statements, calls, loops and references that are followed in one file.
const (
	maxDepth = 50
	maxSteps = 100_000
)

// enter reports whether there is room for one more level of calls or references. If so, the caller must call leave.
func (r *reader) enter() bool {
	if r.steps++; r.steps > maxSteps || r.depth >= maxDepth {
		if len(r.unread) == 0 {
			r.unread = append(r.unread, unreadForm(r.Path, r.position(traced{}),
				"this script has too many calls, loops or references to follow"))
		}
		return false
	}
	r.depth++
	return true
}

func (r *reader) leave() { r.depth-- }

// report adds the warning that something is not checked, with the marker as the fix.
func (r *reader) report(at yamledit.Position, cause string, values ...any) {
	switch {
	case r.sourced != 0:
		r.sourcedCommands = append(r.sourcedCommands,
			sourcedCommand{file: r.file(r.sourced).name, hasUnknown: true, at: r.position(r.statement)})
	case len(r.unread) == 0: // One warning is enough for a file, since the fix is the same.
		r.unread = append(r.unread, unreadForm(r.Path, at, cause, values...))
	}
}

func unreadForm(file string, at yamledit.Position, cause string, values ...any) manifest.Finding {
	opener := "#"
	if slashFile.MatchString(file) {
		opener = "//"
	}
	return manifest.Incomplete(translate.CodeUnreadForm, at,
		cause+"; mark each version with a comment such as `"+opener+" capiflags: cluster-api`", values...)
}

func newReader(s source, env Env) *reader {
	return &reader{
		Env: env, source: s, code: map[*yaml.Node]bool{}, jobVariables: variables{},
		opened: map[string]otherFile{}, including: map[string]bool{}, outputs: map[string]output{},
		leadsToClusterctl: map[string]bool{},
	}
}

// Read returns what a file says about providers. The text must be UTF-8.
func Read(name string, text []byte, env Env) *File {
	r := newReader(newSource(name, text), env)
	isProse, isTemplate := proseFile.MatchString(env.Path), templateFile.MatchString(env.Path)
	if strings.Contains(r.text, "capiflags:") {
		r.readMarkers(isProse)
	}
	switch {
	case isProse || inertFile.MatchString(env.Path):
	case compiledFile.MatchString(env.Path) && !deployingLib.MatchString(r.text):
	case env.InChart:
		r.search(r.traced, commandSign)
	case makeFile.MatchString(env.Path) && !isTemplate:
		r.runIfRelevant((*reader).runMakefile)
		r.search(r.traced, shellSigns...)
	case shellFile.MatchString(env.Path) || shebang.MatchString(r.text) && !isTemplate:
		r.runIfRelevant(func(r *reader) { r.runShell(r.traced, variables{}) })
		r.search(r.traced, shellSigns...)
	case recipeFile.MatchString(env.Path) || shebang.MatchString(r.text):
		r.search(r.traced, commandSigns...)
	case workflowFile.MatchString(env.Path) && !hasNeedle(r.text):
		r.runIfRelevant(func(r *reader) { r.readYAML() })
	case !tree.IsManifest(path.Base(env.Path)) || !r.readYAML():
		r.search(r.traced, allSigns...)
	}
	r.registry, r.fileName, r.content = env.Registry, name, r.text
	return &r.File
}

// runIfRelevant reads the file's code, if this file or one that it opens mentions clusterctl.
func (r *reader) runIfRelevant(read func(*reader)) {
	if mentionsClusterctl(r.text) || r.opensClusterctl(read) {
		read(r)
	}
}

// readYAML reports whether the file is valid YAML.
func (r *reader) readYAML() bool {
	// Most of a provider's components are CRDs, which are slow to parse. Blank lines keep the positions of the rest.
	documents := strings.SplitAfter(r.text, "\n---\n")
	for i, document := range documents {
		if strings.Contains(document, "\nkind: CustomResourceDefinition\n") && strings.Count(document, "\n---") < 2 {
			documents[i] = strings.Repeat("\n", strings.Count(document, "\n"))
		}
	}
	for decoder := yaml.NewDecoder(strings.NewReader(strings.Join(documents, ""))); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); err != nil {
			return errors.Is(err, io.EOF)
		}
		root := document.Content[0]
		if root.Kind == yaml.MappingNode && yamledit.Text(root, "apiVersion") == "" && !r.IsRead {
			r.runWorkflow("", root, variables{})
		}
		r.searchDocument(root)
	}
}

package script

import (
	"strings"

	"github.com/capiflags/capiflags/internal/input/manifest"
)

// variable is a variable of the shell, of make or of a workflow. Only an exported variable reaches clusterctl.
type variable struct {
	traced

	exported bool
}

type variables map[string]variable

// These keys keep the shell's state among its variables, so that the state has their scope.
const (
	// allExport is "-" after set -a, and "+" after set +a.
	allExport     = "set -a"
	workingFolder = "cd ."
	// unknownFile is set after a file is read whose name is not known.
	unknownFile = "source ?"
	// guardPrefix and a file's name make a key that is set after that file is sourced.
	guardPrefix = "source /"
)

func (v variables) exportsAll() bool { return v[allExport].text == "-" }

// first returns the value of the first of the names that is set.
func (v variables) first(names ...string) traced {
	for _, name := range names {
		if found, ok := v[name]; ok {
			return found.traced
		}
	}
	return unknown(names[0])
}

// exportTo gives a command the exported variables, which override those of clusterctl's configuration file.
func (v variables) exportTo(command *manifest.Command) {
	for name, value := range v {
		if value.exported && value.isKnown() {
			command.Variables[name] = value.text
		} else if value.exported {
			command.Hidden = append(command.Hidden, name)
			delete(command.Variables, name)
		}
	}
}

// either returns the value of a variable that one of two branches sets. A known value beside an unknown one is a
// default that the caller may override.
func either(a, b traced) traced {
	isFromCaller := func(t traced) bool {
		return strings.HasPrefix(t.text, unknownMark) && !strings.HasPrefix(t.text, undecided("").text)
	}
	switch {
	case b.text == "" || a.text == b.text || a.text != "" && isFromCaller(b):
		return a
	case a.text == "" || isFromCaller(a):
		return b
	default:
		return undecided(a.text)
	}
}

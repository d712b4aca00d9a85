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
	switch {
	case b.text == "" || a.text == b.text || a.text != "" && strings.HasPrefix(b.text, unknownMark):
		return a
	case a.text == "" || strings.HasPrefix(a.text, unknownMark):
		return b
	default:
		return unknown(a.text)
	}
}

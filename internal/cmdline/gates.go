package cmdline

import (
	"maps"
	"slices"
	"strings"

	"github.com/capiflags/capiflags/api/v1alpha1"
)

const (
	// GatesFlag is the flag with which component-base sets feature gates.
	GatesFlag = "feature-gates"
	// GatesPrefix starts an argument that holds a list of gates.
	GatesPrefix = "--" + GatesFlag + "="
)

// Gate is one entry in a list of feature gates.
type Gate struct {
	// Entry is the text as it is written, and may be empty.
	Entry       string
	Name, Value string
}

// SplitGates reads a list such as "A=true,B=${B:=false}".
func SplitGates(list string) []Gate {
	gates := make([]Gate, 0, strings.Count(list, ",")+1)
	for more := list != ""; more; {
		var entry string
		entry, list, more = cutOutsideVariables(list, ',')
		name, value, _ := cutOutsideVariables(entry, '=')
		gates = append(gates, Gate{entry, strings.TrimSpace(name), strings.TrimSpace(value)})
	}
	return gates
}

// MergeGates sets gates in a list. Other entries keep their place and
// spelling, and new ones follow, sorted.
func MergeGates(list string, gates map[string]string) string {
	var entries []string
	missing := maps.Clone(gates)
	for _, old := range SplitGates(list) {
		if value, ok := gates[old.Name]; ok && !Same(v1alpha1.TypeBool, old.Value, value) {
			old.Entry = old.Name + "=" + value
		}
		entries = append(entries, old.Entry)
		delete(missing, old.Name)
	}
	if len(missing) > 0 {
		entries = slices.DeleteFunc(entries, Variables{}.IsBlank)
	}
	for _, name := range slices.Sorted(maps.Keys(missing)) {
		entries = append(entries, name+"="+missing[name])
	}
	return strings.Join(entries, ",")
}

// IsBlank reports whether an entry, with variables at their defaults, has only spaces and quotes.
func (v Variables) IsBlank(entry string) bool {
	value, known := v.AtDefaults(entry)
	return known && strings.Trim(value, `" `) == ""
}

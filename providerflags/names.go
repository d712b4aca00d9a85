package providerflags

import (
	"slices"
	"strings"

	"github.com/capiflags/capiflags/internal/text"
)

// The limits on names and values. Those that a CRD states are the same there.
const (
	maxLabelLength   = 63
	maxVersionLength = 128
	maxNameLength    = 253
	maxImageLength   = 1024
	maxValueLength   = 4096
	maxKinds         = 64
	maxSettings      = 256
	maxDefinitions   = 1024
	maxArguments     = 4096
	maxArgumentBytes = 2 << 20
)

// validName reports whether s can name a flag or a gate.
func validName(s string) bool {
	for i, c := range []byte(s) {
		alphanumeric := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
		if !alphanumeric && (i == 0 || c != '-' && c != '_' && c != '.') {
			return false
		}
	}
	return s != "" && len(s) <= maxNameLength
}

// providerProblem says why the CRDs refuse a resource's spec.provider, if they do.
func providerProblem(provider string) string {
	const fix = "use the " + ProviderLabel + " label, such as infrastructure-vsphere"
	switch {
	case provider == "":
		return "is required; " + fix
	case len(provider) > maxLabelLength || !validName(provider) || provider != strings.TrimRight(plainName(provider), "-."):
		return text.Quote(provider) + " is no provider's name; " + fix
	}
	return ""
}

// dashed shows a flag's name. It cuts what follows a space, which is most likely a value.
func dashed(name string) string {
	if before, _, found := strings.Cut(name, " "); found {
		name = before + " ..."
	}
	return text.Name("--" + name)
}

// Field returns the path of a map's entry, such as spec.flags[sync-period], as
// findings spell it.
func Field(parent, key string) string { return parent + "[" + text.Name(key) + "]" }

func flagNames(flags []*flag) []string {
	names := make([]string, len(flags))
	for i, f := range flags {
		names[i] = "--" + f.Name
	}
	return names
}

// sortedKeys is slices.Sorted(maps.Keys(m)) in one allocation.
func sortedKeys[V any](m map[string]V) []string {
	keys := make([]string, 0, len(m))
	for key := range m {
		keys = append(keys, key)
	}
	slices.Sort(keys)
	return keys
}

package providerflags

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
)

// The limits on names and values.
const (
	maxLabelLength   = 63
	maxNameLength    = 253
	maxValueLength   = 4096
	maxSettings      = 256
	maxArguments     = 4096
	maxArgumentBytes = 2 << 20
	maxQuoted        = 100
)

// validName reports whether text can name a flag or a gate.
func validName(text string) bool {
	for i, c := range []byte(text) {
		alphanumeric := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9'
		if !alphanumeric && (i == 0 || c != '-' && c != '_' && c != '.') {
			return false
		}
	}
	return text != "" && len(text) <= maxNameLength
}

// providerProblem says what is wrong with a resource's spec.provider, if anything.
func providerProblem(provider string) string {
	const fix = "use the value of the cluster.x-k8s.io/provider label, such as infrastructure-vsphere"
	switch {
	case provider == "":
		return "is required; " + fix
	case len(provider) > maxLabelLength || !validName(provider) || provider != plainName(provider):
		return quote(provider) + " is no provider's name; " + fix
	}
	return ""
}

// quote makes someone's text safe to show: short, and on one line.
func quote(text string) string {
	if len(text) > maxQuoted {
		return strconv.Quote(strings.ToValidUTF8(text[:maxQuoted], "")) + "..."
	}
	return strconv.Quote(text)
}

// plain is like quote, but leaves harmless text bare.
func plain(text string) string {
	if text == "" || len(text) > maxNameLength || strings.ContainsFunc(text, func(c rune) bool { return !unicode.IsPrint(c) }) {
		return quote(text)
	}
	return text
}

// dashed shows a flag's name. What follows a space is cut, since it is most
// likely a value.
func dashed(name string) string {
	if before, _, found := strings.Cut(name, " "); found {
		name = before + " ..."
	}
	return plain("--" + name)
}

// Field returns the path of a map's entry, such as spec.flags[sync-period], as
// findings spell it.
func Field(parent, key string) string { return parent + "[" + plain(key) + "]" }

// listFlags names flags for a message.
func listFlags(flags []*flag) string {
	names := make([]string, len(flags))
	for i, f := range flags {
		names[i] = "--" + f.Name
	}
	return list(names)
}

func list(items []string) string {
	if len(items) < 2 {
		return strings.Join(items, "")
	}
	return strings.Join(items[:len(items)-1], ", ") + " and " + items[len(items)-1]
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

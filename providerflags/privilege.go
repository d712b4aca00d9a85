package providerflags

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/capiflags/capiflags/api/v1alpha1"
)

// protection says what a flag governs if it is protected, by the catalog or by
// any of the provider's flag sets.
func (t *translation) protection(name string) string {
	// Unless the catalog vouches for the release, any release may be the real one.
	has := func(other string) bool {
		if t.release != nil && t.release.flags[other] != nil {
			return true
		}
		return !t.vouched() && (t.release == nil || t.entry.everHad(other) || mentions(t.container(), other))
	}
	if t.release == nil || !t.definition(name).neverProtected {
		if governs := t.entry.protection(name, has); governs != "" {
			return governs
		}
	}
	protects := func(f v1alpha1.Flag) bool { return f.Protected && plainName(f.Name) == plainName(name) }
	for _, l := range t.registry.taught[t.provider] {
		if slices.ContainsFunc(l.set.Spec.Flags, protects) {
			return "something that the ProviderFlagSet " + plain(l.set.Name) + " guards"
		}
	}
	return ""
}

func mentions(c Container, name string) bool {
	return slices.ContainsFunc(slices.Concat(c.Command, c.Args), func(token string) bool { return writtenName(token) == name })
}

// writtenName returns the name in a token that looks like a flag, or "".
func writtenName(token string) string {
	if !strings.HasPrefix(token, "-") {
		return ""
	}
	name, _, _ := strings.Cut(strings.TrimLeft(token, "-"), "=")
	return name
}

// mayTouch reports whether a tuning may set or remove a flag.
func (t *translation) mayTouch(name string, at origin) bool {
	if t.AllowProtected {
		return true
	}
	governs := t.protection(name)
	if governs != "" {
		t.report(Error, CodeProtectedFlag, at, fmt.Sprintf("%s governs %s, so a tuning may not set or remove it; "+
			"set it at the installer, or run capiflags with --allow-protected-flags", dashed(name), governs))
	}
	return governs == ""
}

// mayChange is mayTouch for a flag and for what its uses hold: a flag set that
// passes a switch off as a string makes the next argument its value.
func (t *translation) mayChange(name string, at origin) bool {
	for _, a := range t.line.uses(name) {
		if swallowed := writtenName(a.value); a.form == split && swallowed != "" && !t.mayTouch(swallowed, at) {
			return false
		}
	}
	return t.mayTouch(name, at)
}

// isSafe reports whether a tuning's value can do no more than be that value.
func (t *translation) isSafe(value string, at origin) bool {
	switch {
	case strings.Contains(value, "$("):
		t.report(Error, CodeUnsafeValue, at, "holds $(, with which it could read the pod's environment into the provider's log; write the value itself")
	case strings.ContainsFunc(value, func(c rune) bool { return unicode.In(c, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control) }):
		t.report(Error, CodeUnsafeValue, at, "holds a control character; remove it, and mind the line break that ends a YAML block")
	default:
		return true
	}
	return false
}

package providerflags

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/capiflags/capiflags/internal/cmdline"
	"github.com/capiflags/capiflags/internal/text"
)

// privilege keeps a tuning away from credentials, endpoints, commands,
// authentication and scope. Its methods report whatever they do not allow.
type privilege struct {
	*program
	*findingList
}

func (t translation) privilege() privilege { return privilege{t.program, t.findingList} }

// protection says what a flag governs if it is protected, by the catalog or by
// any of the provider's flag sets.
func (p privilege) protection(name string) string {
	// Unless the catalog knows this very release, any release may be the real one.
	has := func(other string) bool {
		if p.release != nil && p.release.flags[other] != nil {
			return true
		}
		return !p.inCatalog() && (p.release == nil || p.entry.everHad(other) || mentions(p.container(), other))
	}
	if p.release == nil || !p.definition(name).neverProtected {
		if governs := p.entry.protection(name, has); governs != "" {
			return governs
		}
	}
	if set := p.registry.flagSets.protecting(p.provider, name); set != nil {
		return "what the ProviderFlagSet " + text.Name(set.Name) + " protects"
	}
	return ""
}

func mentions(c Container, name string) bool {
	isFlag := func(token string) bool { return cmdline.FlagName(token) == name }
	return slices.ContainsFunc(c.Command, isFlag) || slices.ContainsFunc(c.Args, isFlag)
}

// allowsName reports whether a tuning may set or remove the flag of this name.
func (p privilege) allowsName(name string, at origin) bool {
	if p.AllowProtected {
		return true
	}
	governs := p.protection(name)
	if governs != "" {
		p.report(Error, CodeProtectedFlag, at.ofFlag(name), fmt.Sprintf(
			"%s governs %s, so no tuning may change it; set it at the installer, or use --allow-protected-flags", dashed(name), governs))
	}
	return governs == ""
}

// allowsChange also looks at the flag's current value. A flag set that calls a
// switch a string makes the next argument its value, and that may be protected.
func (p privilege) allowsChange(name string, at origin) bool {
	for _, a := range p.line.Uses(name) {
		if next := cmdline.FlagName(a.Value); a.Form == cmdline.Separate && next != "" && !p.allowsName(next, at) {
			return false
		}
	}
	return p.allowsName(name, at)
}

// allowsValue reports whether a tuning's value can do no more than be that value.
func (p privilege) allowsValue(value string, at origin) bool {
	switch {
	case strings.Contains(value, "$("):
		p.report(Error, CodeUnsafeValue, at, "holds $(, with which it could read the pod's environment into the provider's log; write the value itself")
	case strings.ContainsFunc(value, func(c rune) bool { return unicode.In(c, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control) }):
		p.report(Error, CodeUnsafeValue, at, "holds a control character; remove it, and mind the line break that ends a YAML block")
	default:
		return true
	}
	return false
}

package translate

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/cmdline"
	"github.com/capiflags/capiflags/internal/text"
)

// The privilege rules keep a tuning away from credentials, endpoints, commands, authentication and scope. Each
// permits function adds an error to the report when it returns false.

// protection returns what a flag controls if the catalog or one of the provider's flag sets protects it, or "".
func (p *program) protection(name string) string {
	// Unless the catalog has this exact release, any release may be the one that runs.
	has := func(other string) bool {
		if p.release != nil && p.release.flags[other] != nil {
			return true
		}
		return !p.inCatalog() && (p.release == nil || p.entry.everHad(other) || mentions(p.container(), other))
	}
	if controls := p.entry.protection(name, has); controls != "" {
		return controls
	}
	isProtected := func(f v1alpha1.Flag) bool { return f.Protected && plainName(f.Name) == plainName(name) }
	protects := func(s *flagSet) bool { return slices.ContainsFunc(s.Spec.Flags, isProtected) }
	if set := p.registry.firstFlagSet(p.provider, protects); set != nil {
		return "what the ProviderFlagSet " + text.Name(set.Name) + " protects"
	}
	return ""
}

func mentions(c Container, name string) bool {
	return slices.ContainsFunc(c.tokens(), func(token string) bool { return cmdline.FlagName(token) == name })
}

// permitsName reports whether a tuning may set or remove the named flag.
func permitsName(p *program, name string, at origin, out *report) bool {
	if p.AllowProtected {
		return true
	}
	controls := p.protection(name)
	if controls != "" {
		out.add(Error, CodeProtectedFlag, at.ofFlag(name), fmt.Sprintf(
			"%s governs %s, so no tuning may change it; set it at the installer, or use --allow-protected-flags",
			dashed(name), controls))
	}
	return controls == ""
}

// permitsChange is permitsName, but also checks the flag's current value. If a flag set declares a boolean flag as
// a string, the next argument is parsed as its value, and that argument may be a protected flag.
func permitsChange(c *config, name string, at origin, out *report) bool {
	for _, a := range c.line.Uses(name) {
		next := cmdline.FlagName(a.Value)
		if a.Form == cmdline.Separate && next != "" && !permitsName(c.program, next, at, out) {
			return false
		}
	}
	return permitsName(c.program, name, at, out)
}

// permitsValue reports whether a tuning's value is plain text, which cannot expand variables or forge log lines.
func permitsValue(value string, at origin, out *report) bool {
	isControl := func(c rune) bool { return unicode.In(c, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control) }
	switch {
	case strings.Contains(value, "$("):
		out.add(Error, CodeUnsafeValue, at,
			"holds $(, with which it could read the pod's environment into the provider's log; write the value itself")
	case strings.ContainsFunc(value, isControl):
		out.add(Error, CodeUnsafeValue, at,
			"holds a control character; remove it, and check for the line break that ends a YAML block")
	default:
		return true
	}
	return false
}

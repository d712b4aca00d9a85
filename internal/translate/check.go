package translate

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/cmdline"
	"github.com/capiflags/capiflags/internal/text"
)

// check is the third step. It reports what would stop the manager from starting: a broken rule, or an invalid
// argument of the installer. It returns the configuration without the tuning's settings that break a rule.
func check(overridden *config) (c *config, out report) {
	c = checkRules(overridden, &out)
	for _, a := range c.line.Arguments {
		if !c.line.Removed(a) && c.flags[a.Name] == nil && !slices.Contains(c.rejected, a.Name) {
			checkArgument(c, a, &out)
		}
	}
	for _, gate := range c.installerGates() {
		if c.gates[gate.name] == nil {
			checkGate(c.program, gate, &out)
		}
	}
	if c.release.parser != v1alpha1.ParserNone {
		checkWords(c, &out)
	}
	return c, out
}

func checkArgument(c *config, a *cmdline.Argument, out *report) {
	at, f := c.originOf(a), c.definition(a.Name)
	fromResource := at.subject == SubjectResource
	if c.release.parser == v1alpha1.ParserNone {
		severity := Warning
		if fromResource {
			severity = c.unknownNameSeverity()
		}
		out.addHint(severity, CodeNoEquivalent, at, c.unknownFlag(a.Name))
		return
	}
	if a.Flag == nil {
		out.addHint(c.unknownNameSeverity(), CodeUnknownFlag, at, c.unknownFlag(a.Name))
		return
	}
	if problem := c.parseError(a); problem != "" {
		code := CodeInvalidValue
		if a.OneDash {
			code = CodeInvalidName
		}
		out.add(Error, code, at, problem)
		return
	}
	if c.setsGates(a) || c.line.Last(a.Name) != a {
		return
	}
	// A bad value that the program survives is an error only in a resource, where admission can deny it.
	breaksRule := func(found Finding) bool { return found.Code == CodeBrokenRule && found.Flag == a.Name }
	if expected := c.validateValue(f, a.Value); expected != "" && !slices.ContainsFunc(out.list, breaksRule) {
		severity := Warning
		if fromResource || exitsOnBadValue(c, f) {
			severity = Error
		}
		out.add(severity, CodeInvalidValue, at, badValue(a.Name, a.Value, expected, at.subject))
	}
	if f.Ineffective && genericRoles[a.Name] != "" && !c.isShipped(a) && !fromResource {
		out.add(Warning, CodeNoEffect, at, c.instead(f, c.ineffective(f)))
	}
}

// exitsOnBadValue reports whether the program exits on a value that parses but fails [flag.validateForRole]. Most
// such values are survivable: controller-runtime treats zero workers as one, and a zero sync period as no resync.
// Lease timings matter only with leader election, so the catalog's rules check them.
func exitsOnBadValue(c *config, f *flag) bool {
	switch {
	case f.Ineffective:
		return false
	case f.listens():
		return !f.bestEffort && slices.Contains(c.addressFlags(), f)
	case f.Role == v1alpha1.RoleKubeAPIBurst:
		// With a negative burst, client-go's rate limiter refuses every request. A negative rate disables the limiter.
		return !slices.ContainsFunc(c.release.withRole(v1alpha1.RoleKubeAPIQPS), func(qps *flag) bool {
			value, _ := c.FlagValue(qps.Name)
			rate, known := cmdline.Number(qps.Type, value.Text)
			return !known || rate < 0
		})
	default:
		return f.Name == webhookPortFlag
	}
}

// checkGate reports what is wrong with a gate's setting. It returns false if the setting would stop the program.
func checkGate(p *program, s namedValue, out *report) bool {
	gate, known := p.release.gates[s.name]
	if !known && !isStageGate(s.name) {
		severity := p.unknownNameSeverity()
		if !p.release.gatesAreStrict() {
			if len(p.release.gates) == 0 {
				return true
			}
			severity = Warning
		}
		out.addHint(severity, CodeUnknownGate, s.origin, p.unknownGate(s.name))
		if severity == Error {
			return false
		}
	}
	value, isKnown := p.variables().AtDefaults(s.value)
	on, err := strconv.ParseBool(value)
	switch {
	case !isKnown:
	case err != nil:
		out.add(Error, CodeInvalidValue, s.origin,
			fmt.Sprintf("the gate %s needs a value of true or false; write %[1]s=true", text.Name(s.name)))
		return false
	case gate.Locked && on != gate.Default:
		out.add(Error, CodeLockedGate, s.origin,
			fmt.Sprintf("%s locks the gate %s to %t; remove the setting", p.release, s.name, gate.Default))
		return false
	case gate.Stage == v1alpha1.StageDeprecated && s.subject != SubjectDeployment:
		out.add(Warning, CodeDeprecated, s.origin,
			fmt.Sprintf("the gate %s is deprecated in %s; remove it before an upgrade does", s.name, p.release))
	}
	return true
}

// checkWords reports positional arguments that were most likely meant as flags or as their values.
func checkWords(c *config, out *report) {
	for _, i := range c.line.Words {
		token := c.line.Tokens[i]
		name := cmdline.Key(token)
		endsFlags := i == c.line.End && i+1 < len(c.line.Tokens)
		var cause, fix string
		switch {
		case i < c.line.Start || i > c.line.End || token == "--" || c.variables().In(name):
			continue
		case c.release.lookup(name) != nil:
			cause, fix = "has no dashes, so it is not a flag", "write --"+name
		case token == "true" || token == "false":
			cause, fix = "is a bare word, since a switch takes its value only after =", "write --name="+token
		case endsFlags:
			cause, fix = "is a bare word", "remove it"
		default:
			continue
		}
		if endsFlags {
			cause += ", and no flag after it is read"
		}
		out.add(Warning, CodeStrayArgument, c.originAt(i), cause+"; "+fix)
	}
}

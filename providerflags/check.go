package providerflags

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/cmdline"
	"github.com/capiflags/capiflags/internal/text"
)

// checker is the third step. It finds what would stop the manager from
// starting: a broken rule, or an installer's argument that no override replaces.
type checker struct{ translation }

func (c checker) check() {
	c.checkRules()
	for i := range c.line.Arguments {
		if a := &c.line.Arguments[i]; !c.line.Removed(a) && c.flags[a.Name] == nil && !slices.Contains(c.reported, a.Name) {
			c.checkArgument(a)
		}
	}
	for _, gate := range c.installerGates() {
		if c.gates[gate.name] == nil {
			c.checkGate(gate)
		}
	}
	if c.release.parser != v1alpha1.ParserNone {
		c.checkWords()
	}
}

func (c checker) checkArgument(a *cmdline.Argument) {
	fromResource := c.subjectOf(a) == SubjectResource
	if c.release.parser == v1alpha1.ParserNone {
		severity, why := Warning, c.hints.unknownFlag(a.Name)
		if fromResource {
			severity = c.unknownNameSeverity()
		}
		c.explain(severity, CodeNoEquivalent, c.originOf(a), why)
		return
	}
	if a.Flag == nil {
		c.explain(c.unknownNameSeverity(), CodeUnknownFlag, c.originOf(a), c.hints.unknownFlag(a.Name))
		return
	}
	if problem := c.parseError(a); problem != "" {
		code := CodeInvalidValue
		if a.OneDash {
			code = CodeInvalidName
		}
		c.report(Error, code, c.originOf(a), problem)
		return
	}
	if c.setsGates(a) || c.line.Last(a.Name) != a {
		return
	}
	// The parser takes the value, so it is an error only in a resource, which is ours to deny.
	f := c.definition(a.Name)
	breaksRule := func(found Finding) bool { return found.Code == CodeBrokenRule && found.Flag == a.Name }
	if wanted := c.wants(f, a.Value); wanted != "" && !slices.ContainsFunc(c.list, breaksRule) {
		severity := Warning
		if fromResource {
			severity = Error
		}
		c.report(severity, CodeInvalidValue, c.originOf(a), badValue(a.Name, a.Value, wanted, c.subjectOf(a)))
	}
	if f.Ineffective && genericRoles[a.Name] != "" && !c.isShipped(a) && !fromResource {
		c.report(Warning, CodeNoEffect, c.originOf(a), c.hints.ineffective(f)+c.hints.instead(f))
	}
}

// checkGate reports whether the program starts with a gate, as far as is known.
func (c checker) checkGate(s namedValue) bool {
	gate, known := c.release.gates[s.name]
	if !known && !isStageGate(s.name) {
		severity := c.unknownNameSeverity()
		if !c.gatesAreStrict() {
			if len(c.release.gates) == 0 {
				return true
			}
			severity = Warning
		}
		c.explain(severity, CodeUnknownGate, s.origin, c.hints.unknownGate(s.name))
		if severity == Error {
			return false
		}
	}
	value, isKnown := c.variables().AtDefaults(s.value)
	on, err := strconv.ParseBool(value)
	switch {
	case !isKnown:
	case err != nil:
		c.report(Error, CodeInvalidValue, s.origin, fmt.Sprintf("the gate %s needs a value of true or false; write %[1]s=true", text.Name(s.name)))
		return false
	case gate.Locked && on != gate.Default:
		c.report(Error, CodeLockedGate, s.origin, fmt.Sprintf("%s locks the gate %s to %t; remove the setting", c.release, s.name, gate.Default))
		return false
	case gate.Stage == v1alpha1.StageDeprecated && s.subject != SubjectDeployment:
		c.report(Warning, CodeDeprecated, s.origin, fmt.Sprintf("the gate %s is deprecated in %s; remove it before an upgrade does", s.name, c.release))
	}
	return true
}

// checkWords reports tokens that look meant for the parser and never reach it.
func (c checker) checkWords() {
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
		c.report(Warning, CodeStrayArgument, c.originAt(i), cause+"; "+fix)
	}
}

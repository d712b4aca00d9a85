package providerflags

import (
	"fmt"
	"strings"

	"github.com/capiflags/capiflags/api/v1alpha1"
)

// checkInstallerArguments judges the arguments that translation leaves as they are.
func (t *translation) checkInstallerArguments() {
	for i := range t.line.flags {
		if a := &t.line.flags[i]; !a.reported && !t.line.removed[a.index] && t.flags[a.name] == nil {
			t.checkArgument(a)
		}
	}
	for _, gate := range t.installerGates() {
		if t.gates[gate.name] == nil {
			t.checkGate(gate)
		}
	}
	t.checkWords()
}

func (t *translation) checkArgument(a *argument) {
	if t.release.parser == v1alpha1.ParserNone {
		at, severity := t.originOf(a), Warning
		if at.subject == SubjectResource {
			severity = t.unknownName()
		}
		t.report(severity, CodeNoEquivalent, at, fmt.Sprintf("%s would be ignored: %s", dashed(a.name), t.whyUnknownFlag(a.name)))
		return
	}
	if a.flag == nil {
		t.report(t.unknownName(), CodeUnknownFlag, t.originOf(a), t.whyUnknownFlag(a.name))
		return
	}
	if fault := t.fault(a); fault != "" {
		code := CodeInvalidValue
		if a.oneDash {
			code = CodeInvalidName
		}
		t.report(Error, code, t.originOf(a), fault)
		return
	}
	if t.setsGates(a) || t.line.last(a.name) != a {
		return
	}
	// The program parses what follows, so only a resource that asks for it is rejected.
	if expected := t.expectation(a.flag, a.value); expected != "" {
		at, severity := t.originOf(a), Warning
		if at.subject == SubjectResource {
			severity = Error
		}
		t.report(severity, CodeInvalidValue, at, badValue(a.name, a.value, expected, at))
	}
	if a.flag.Ineffective && genericRoles[a.name] != "" && !t.isShipped(a) && t.originOf(a).subject == SubjectDeployment {
		t.report(Warning, CodeNoEffect, t.originOf(a), t.whyIneffective(a.flag)+t.instead(a.flag))
	}
}

// fault says why the parser refuses a use of a flag that it knows, if it does.
func (t *translation) fault(a *argument) string {
	switch {
	case a.oneDash:
		return fmt.Sprintf("%s reads one dash as a run of letters; write --%s", t.release, a.name)
	case a.form == valueless:
		return fmt.Sprintf("--%s needs a value; write --%[1]s=VALUE", a.name)
	}
	if value, known := t.presumed(a.value); known {
		if expected := t.needs(a.flag, value); expected != "" {
			return badValue(a.name, a.value, expected, t.originOf(a))
		}
	}
	return ""
}

// checkWords reports tokens that look meant for the parser and never reach it.
func (t *translation) checkWords() {
	if t.release.parser == v1alpha1.ParserNone {
		return
	}
	for _, i := range t.line.words {
		token := t.line.tokens[i]
		name, _, _ := cutOutside(token, '=')
		var message string
		switch {
		case i < t.line.start || i > t.line.end || token == "--" || t.isVariable(name):
			continue
		case t.release.lookup(name) != nil:
			message = fmt.Sprintf("has no dashes, so it is a bare word and not a flag; write --%s", name)
		case token == "true" || token == "false":
			message = "is a bare word, since a switch takes its value only after =; write --name=" + token
		case i == t.line.end && i+1 < len(t.line.tokens):
			message = "is a bare word; remove it"
		default:
			continue
		}
		if i == t.line.end && i+1 < len(t.line.tokens) {
			message = strings.Replace(message, ";", ", and "+t.release.String()+" reads no flags after it;", 1)
		}
		t.report(Warning, CodeStrayArgument, t.originAt(i), message)
	}
}

// badValue words a refused value, and shows it only if a resource gave it.
func badValue(name, value, expected string, at origin) string {
	if at.subject == SubjectDeployment {
		return fmt.Sprintf("the value does not suit %s; use %s", dashed(name), expected)
	}
	return fmt.Sprintf("%s does not suit %s; use %s", quote(value), dashed(name), expected)
}

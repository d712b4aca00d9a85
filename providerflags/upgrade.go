package providerflags

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Upgrade judges a request as if its provider ran another release. Beyond what
// [Registry.Translate] finds, it warns of defaults that move under the current
// settings. Arguments that came with the current release's manifest are not
// held against the new one, whose manifest replaces them.
func (r *Registry) Upgrade(req Request, to string) Plan {
	before := r.reading(&req)
	after := r.newTranslation(&req, r.resolveVersion(before.provider, spellVersion(to), true))
	plan := after.run()
	if i := slices.IndexFunc(plan.Findings, func(f Finding) bool { return f.Code == CodeUnknownRelease }); i >= 0 {
		plan.Findings[i].Severity = Error // A check that checks nothing must not pass.
	}
	if after.release == nil || before.confidence == Unknown {
		return plan
	}
	before.line = parseCommandLine(before.container(), before.release, before.Options)
	for i := range plan.Findings {
		switch f := &plan.Findings[i]; {
		case f.Subject != SubjectDeployment || f.Severity == Note:
		case before.cameWithManifest(*f):
			f.Severity = Note
			f.Message += " (this came with the current manifest, which the upgrade replaces)"
		case before.concernsGate(*f, before.mayBeShipped):
			f.Severity = Warning
			f.Message += " (it is at its default, so it may have come with the current manifest, which the upgrade replaces)"
		}
	}

	at := origin{subject: SubjectDeployment, field: after.containerField() + ".image"}
	switch {
	case req.Tuning != nil:
		at = inTuning("spec")
	case req.Alone:
		at = origin{subject: SubjectResource, field: "spec.version"}
	}
	for _, d := range Diff(before.release, after.release) {
		if d.Change == DefaultChanged && after.leavesAtDefault(d, plan) {
			plan.Findings = append(plan.Findings, Finding{Severity: Warning, Code: CodeDefaultMoves, Subject: at.subject, Field: at.field, Message: fmt.Sprintf(
				"the default of %s moves from %s to %s in %s; set it if you rely on the old one", d.subject(), plain(d.From), plain(d.To), d.In)})
		}
	}
	return plan
}

// cameWithManifest reports whether a finding is about an argument as shipped,
// or about a gate that a manifest variable sets.
func (t *translation) cameWithManifest(f Finding) bool {
	if f.Code == CodeUnknownGate || f.Code == CodeLockedGate {
		return t.concernsGate(f, func(gate namedSetting) bool { return t.isVariable(gate.value) })
	}
	for i := range t.line.flags {
		a := &t.line.flags[i]
		if _, onRecord := t.release.shipped[a.name]; t.originOf(a).field == f.Field {
			return (onRecord || t.isVariable(a.value)) && t.isShipped(a)
		}
	}
	return false
}

// concernsGate reports whether a finding is about one of the installer's gates that pass a test.
func (t *translation) concernsGate(f Finding, test func(namedSetting) bool) bool {
	return slices.ContainsFunc(t.installerGates(), func(gate namedSetting) bool {
		return gate.field == f.Field && strings.Contains(f.Message, " gate "+gate.name+" ") && test(gate)
	})
}

// mayBeShipped is for a manifest whose variables are filled in, where a shipped
// gate looks like any other.
func (t *translation) mayBeShipped(gate namedSetting) bool {
	_, shipsGates := t.release.shipped[t.gatesFlag().Name]
	definition, known := t.release.gates[gate.name]
	return shipsGates && known && boolFlag.same(gate.value, strconv.FormatBool(definition.Default))
}

func (t *translation) leavesAtDefault(d Difference, plan Plan) bool {
	if d.Gate {
		return t.gateValue(d.Name).subject == ""
	}
	_, shipped := t.release.shipped[d.Name]
	set := slices.ContainsFunc(plan.Settings, func(s Setting) bool { return s.Flag == d.Name && !s.Removed })
	return !set && !shipped && t.line.last(d.Name) == nil
}

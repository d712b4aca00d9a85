package providerflags

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/capiflags/capiflags/api/v1alpha1"
)

// stageGates are built into component-base, and move every gate of a stage.
var stageGates = map[string]v1alpha1.Stage{"AllAlpha": v1alpha1.StageAlpha, "AllBeta": v1alpha1.StageBeta}

// gatesFlag returns the flag that sets gates, or nil.
func (t *translation) gatesFlag() *flag {
	if flags := t.release.roles[v1alpha1.RoleFeatureGates]; len(flags) > 0 {
		return flags[0]
	}
	return nil
}

func (t *translation) setsGates(a *argument) bool { return a.flag != nil && a.flag == t.gatesFlag() }

// gatesAreStrict reports whether a bad gate stops the program. One that takes
// its gates as a plain string has a parser of its own.
func (t *translation) gatesAreStrict() bool {
	return t.gatesFlag().Type != v1alpha1.TypeString || len(t.release.gates) > 0 && t.release.Evidence == EvidenceFlagSet
}

// splitGates cuts a list of gates into its entries, as they are spelt.
func splitGates(list string) []string {
	var entries []string
	for more := list != ""; more; {
		var entry string
		entry, list, more = cutOutside(list, ',')
		entries = append(entries, entry)
	}
	return entries
}

func cutGate(entry string) (name, value string) {
	name, value, _ = cutOutside(entry, '=')
	return strings.TrimSpace(name), strings.TrimSpace(value)
}

// isBlank reports whether an entry is, or will by default become, empty or a
// pair of quotes.
func (o Options) isBlank(entry string) bool {
	value, known := o.presumed(entry)
	return known && strings.Trim(value, `" `) == ""
}

// MergeGates sets gates in a list such as "A=true,B=${B:=false}". Other entries
// keep their place and spelling, and new ones follow in order.
func MergeGates(list string, gates map[string]string) string {
	entries := splitGates(list)
	missing := maps.Clone(gates)
	for i, entry := range entries {
		name, old := cutGate(entry)
		if value, ok := gates[name]; ok {
			if !boolFlag.same(old, value) {
				entries[i] = name + "=" + value
			}
			delete(missing, name)
		}
	}
	if len(missing) > 0 {
		entries = slices.DeleteFunc(entries, Options{}.isBlank)
	}
	for _, name := range sortedKeys(missing) {
		entries = append(entries, name+"="+missing[name])
	}
	return strings.Join(entries, ",")
}

var boolFlag = &flag{Flag: v1alpha1.Flag{Type: v1alpha1.TypeBool}}

// gateArguments returns the installer's uses of the gates flag that count.
func (t *translation) gateArguments() []*argument {
	f := t.gatesFlag()
	if f == nil || t.flags[f.Name] != nil && t.flags[f.Name].remove {
		return nil
	}
	uses := t.line.uses(f.Name)
	if f.Type == v1alpha1.TypeString && len(uses) > 1 {
		return uses[len(uses)-1:]
	}
	return uses
}

// installerGates returns the gates in the installer's arguments, in order.
func (t *translation) installerGates() []namedSetting {
	var gates []namedSetting
	for _, a := range t.gateArguments() {
		argumentOrigin := t.originOf(a)
		for _, entry := range splitGates(a.value) {
			name, value := cutGate(entry)
			if entry == "" || t.isVariable(name) || !t.gatesAreStrict() && t.isBlank(entry) {
				continue
			}
			at := argumentOrigin
			if field, ok := t.Origins.Gates[name]; ok {
				at = origin{subject: SubjectResource, field: field}
			}
			gates = append(gates, namedSetting{name, value, at})
		}
	}
	return gates
}

// layGateList takes gates that a tuning gives as a flag, and merges them like any others.
func (t *translation) layGateList(s namedSetting) {
	for _, entry := range splitGates(s.value) {
		if name, value := cutGate(entry); entry != "" {
			t.layGate(namedSetting{name, value, s.origin})
		}
	}
}

func (t *translation) layGate(s namedSetting) {
	if t.gatesFlag() == nil {
		t.report(t.unknownName(), CodeNoEquivalent, s.origin, t.whyNoEquivalent(v1alpha1.RoleFeatureGates))
		return
	}
	if !validName(s.name) {
		t.report(Error, CodeInvalidName, s.origin, quote(s.name)+" is no gate's name; write the name alone")
		return
	}
	if t.mayChange(t.gatesFlag().Name, s.origin) && t.checkGate(s) {
		t.gates[s.name] = &wish{value: s.value, origin: s.origin, below: t.gates[s.name]}
	}
}

// checkGate reports whether the program starts with a gate, as far as is known.
func (t *translation) checkGate(s namedSetting) bool {
	gate, known := t.release.gates[s.name]
	if !known && stageGates[s.name] == "" {
		severity := t.unknownName()
		if !t.gatesAreStrict() {
			if len(t.release.gates) == 0 {
				return true
			}
			severity = Warning
		}
		t.report(severity, CodeUnknownGate, s.origin, t.whyUnknownGate(s.name))
		if severity == Error {
			return false
		}
	}
	value, isKnown := t.presumed(s.value)
	on, err := strconv.ParseBool(value)
	switch {
	case !isKnown:
	case err != nil:
		t.report(Error, CodeInvalidValue, s.origin, fmt.Sprintf("the gate %s needs a value of true or false; write %[1]s=true", plain(s.name)))
		return false
	case gate.Locked && on != gate.Default:
		t.report(Error, CodeLockedGate, s.origin, fmt.Sprintf("%s locks the gate %s to %t; remove the setting", t.release, s.name, gate.Default))
		return false
	case gate.Stage == v1alpha1.StageDeprecated && s.subject != SubjectDeployment:
		t.report(Warning, CodeDeprecated, s.origin, fmt.Sprintf("the gate %s is deprecated in %s; remove it before an upgrade does", s.name, t.release))
	}
	return true
}

// applyGates changes each gate where it stands, and adds new ones to the last list.
func (t *translation) applyGates() {
	if len(t.gates) == 0 {
		return
	}
	uses := t.gateArguments()
	missing := make(map[string]string, len(t.gates))
	for name, w := range t.gates {
		missing[name] = w.value
	}
	if len(uses) == 0 {
		t.line.add(t.gatesFlag().Name, MergeGates("", missing))
		return
	}
	for i, a := range uses {
		here := map[string]string{}
		for _, entry := range splitGates(a.value) {
			if name, _ := cutGate(entry); t.gates[name] != nil {
				here[name] = t.gates[name].value
				delete(missing, name)
			}
		}
		list := a.value
		if i == len(uses)-1 {
			maps.Copy(here, missing)
			if len(missing) > 0 && !t.gatesAreStrict() && t.isBlank(list) {
				list = ""
			}
		}
		if merged := MergeGates(list, here); merged != a.value {
			t.line.replace(a, merged)
		}
	}
}

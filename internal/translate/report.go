package translate

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/capiflags/capiflags/internal/text"
)

// origin is the field that requested a value.
type origin struct {
	subject Subject
	field   string
	// flag or gate names what the field sets, if that is known.
	flag, gate string
	// generic is the generic flag that the value was translated from, if any.
	generic string
	// inArgs and argIndex are as in [Finding].
	inArgs   bool
	argIndex int
}

func inTuning(field string) origin { return origin{subject: SubjectTuning, field: field} }

func (o origin) ofFlag(name string) origin {
	o.flag, o.gate = name, ""
	return o
}

func (o origin) ofGate(name string) origin {
	o.flag, o.gate = "", name
	return o
}

// source returns the origin in the form of [Setting.Source].
func (o origin) source() string {
	if o.subject == SubjectDeployment && o.generic != "" {
		return "--" + o.generic
	}
	return o.field
}

func (o origin) finding(severity Severity, code Code, h hint) Finding {
	f := Finding{
		Severity: severity, Code: code, Subject: o.subject, Field: o.field, InArgs: o.inArgs, ArgIndex: o.argIndex,
		Message: h.message, Detail: h.detail, Typo: h.typo,
	}
	// An invalid name may contain a value, and findings must not show values.
	if ValidName(o.flag) {
		f.Flag = o.flag
	}
	if ValidName(o.gate) {
		f.Gate = o.gate
	}
	return f
}

// report collects the findings of one step, and merges those that differ only in a name.
type report struct {
	list   Findings
	groups []findingGroup
}

// findingGroup builds the message of list[index], which is before, then the names, then after.
type findingGroup struct {
	index         int
	before, after string
	names         []string
}

func (r *report) add(severity Severity, code Code, at origin, message string) {
	r.addHint(severity, code, at, hint{message: message})
}

func (r *report) addHint(severity Severity, code Code, at origin, h hint) {
	r.list = append(r.list, at.finding(severity, code, h))
}

// addSchemaError adds an error for a value that the resource's CRD also refuses.
func (r *report) addSchemaError(code Code, at origin, message string) {
	r.add(Error, code, at, message)
	r.list[len(r.list)-1].Schema = true
}

// addGrouped adds a finding whose message is before, name and after. If an earlier finding differs only in the name,
// addGrouped adds the name to that finding instead.
func (r *report) addGrouped(severity Severity, code Code, at origin, before, name, after string) {
	for i := range r.groups {
		g := &r.groups[i]
		f := &r.list[g.index]
		samePlace := f.Subject == at.subject && f.Field == at.field
		if samePlace && f.Severity == severity && g.before == before && g.after == after {
			if !slices.Contains(g.names, name) {
				g.names, f.Flag, f.Gate = append(g.names, name), "", ""
			}
			return
		}
	}
	r.groups = append(r.groups, findingGroup{len(r.list), before, after, []string{name}})
	r.add(severity, code, at, "")
}

// merge appends the reports of later steps.
func (r *report) merge(others ...report) {
	for _, other := range others {
		r.list = append(r.list, other.findings()...)
	}
}

func (r *report) findings() Findings {
	for _, g := range r.groups {
		h := listing(g.before, g.names, g.after)
		r.list[g.index].Message, r.list[g.index].Detail = h.message, h.detail
	}
	return r.list
}

// hint holds the Message, Detail and Typo of a finding.
type hint struct {
	message, detail string
	typo            bool
}

// listing puts names into a message. If they make the line too long, the
// message keeps the first few and the detail has them all.
func listing(before string, names []string, after string) hint {
	const lineLength = 120
	all := text.List(names)
	room := lineLength - len(before) - len(after)
	if len(names) <= 2 || len(all) <= room {
		return hint{message: before + all + after}
	}
	shown := 1
	for room -= len(names[0]) + len(" and 10 more"); shown < len(names)-2 && room >= len(names[shown])+2; shown++ {
		room -= len(names[shown]) + 2
	}
	some := append(slices.Clone(names[:shown]), strconv.Itoa(len(names)-shown)+" more")
	return hint{message: before + text.List(some) + after, detail: all}
}

// dashed formats a flag's name for a message. It omits the text after a space, which is most likely a value.
func dashed(name string) string {
	if before, _, found := strings.Cut(name, " "); found {
		name = before + " ..."
	}
	return text.Name("--" + name)
}

// Field returns the path of a map entry as findings spell it, such as spec.flags[sync-period].
func Field(parent, key string) string { return parent + "[" + text.Name(key) + "]" }

func flagNames(flags []*flag) []string {
	names := make([]string, len(flags))
	for i, f := range flags {
		names[i] = "--" + f.Name
	}
	return names
}

func sortedKeys[V any](m map[string]V) []string { return slices.Sorted(maps.Keys(m)) }

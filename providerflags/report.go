package providerflags

import (
	"slices"
	"strconv"

	"github.com/capiflags/capiflags/internal/text"
)

// origin is the place where a value was asked for.
type origin struct {
	subject Subject
	field   string
	// flag or gate is what was asked for there, if that is known.
	flag, gate string
	// generic is the generic flag that asked, if one did.
	generic string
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

// source returns the origin as a [Setting] gives it.
func (o origin) source() string {
	if o.subject == SubjectDeployment && o.generic != "" {
		return "--" + o.generic
	}
	return o.field
}

func (o origin) finding(severity Severity, code Code, h hint) Finding {
	f := Finding{Severity: severity, Code: code, Subject: o.subject, Field: o.field, Message: h.message, Detail: h.detail, Typo: h.typo}
	// Text that is no name may hold a value, which findings do not show.
	if validName(o.flag) {
		f.Flag = o.flag
	}
	if validName(o.gate) {
		f.Gate = o.gate
	}
	return f
}

// findingList collects findings, and merges those that differ only in a name.
type findingList struct {
	list   Findings
	groups []findingGroup
}

// findingGroup is the finding list[index], whose message is before, the names and after.
type findingGroup struct {
	index         int
	before, after string
	names         []string
}

func (l *findingList) report(severity Severity, code Code, at origin, message string) {
	l.explain(severity, code, at, hint{message: message})
}

func (l *findingList) explain(severity Severity, code Code, at origin, h hint) {
	l.list = append(l.list, at.finding(severity, code, h))
}

// reportInvalid reports an error, and whether the resource's CRD refuses it too.
func (l *findingList) reportInvalid(bySchema bool, code Code, at origin, message string) {
	l.report(Error, code, at, message)
	l.list[len(l.list)-1].Schema = bySchema
}

// reportGrouped reports a finding whose message is before, name and after. If
// the same was said of another name at the same place, it adds the name to that.
func (l *findingList) reportGrouped(severity Severity, code Code, at origin, before, name, after string) {
	for i := range l.groups {
		g := &l.groups[i]
		if f := &l.list[g.index]; g.before == before && g.after == after && f.Severity == severity && f.Subject == at.subject && f.Field == at.field {
			if !slices.Contains(g.names, name) {
				g.names, f.Flag, f.Gate = append(g.names, name), "", ""
			}
			return
		}
	}
	l.groups = append(l.groups, findingGroup{len(l.list), before, after, []string{name}})
	l.report(severity, code, at, "")
}

func (l *findingList) findings() Findings {
	for _, g := range l.groups {
		h := listing(g.before, g.names, g.after)
		l.list[g.index].Message, l.list[g.index].Detail = h.message, h.detail
	}
	return l.list
}

// hint is a finding's message, with its Detail and Typo.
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

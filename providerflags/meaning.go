package providerflags

import (
	"maps"
	"slices"

	"github.com/capiflags/capiflags/api/v1alpha1"
)

// Equivalent reports whether another command and args mean to the release what
// those of the request's manager do, whatever their order and spelling.
func (r *Registry) Equivalent(req Request, other Container) bool {
	t := r.reading(&req)
	mine, theirs := t.container(), other
	if isShell(mine) || isShell(theirs) || isOversized(mine) || isOversized(theirs) {
		return slices.Equal(mine.Command, theirs.Command) && slices.Equal(mine.Args, theirs.Args)
	}
	return maps.EqualFunc(t.meaning(mine), t.meaning(theirs), slices.Equal)
}

// reading returns a translation that is only asked what arguments mean. For an
// unknown release, every flag is unknown.
func (r *Registry) reading(req *Request) *translation {
	t := r.newTranslation(req, r.resolve(req))
	if t.release == nil {
		t.release = &Release{}
	}
	return t
}

// meaning reduces a command line to what its parser makes of it. No flag's
// name holds =, so keys that do cannot clash with one.
func (t *translation) meaning(c Container) map[string][]string {
	t.line = parseCommandLine(c, t.release, t.Options)
	meaning := map[string][]string{}
	for _, i := range t.line.words {
		if i >= t.line.start && t.isVariable(t.line.tokens[i]) {
			// It may become any flag, so the place of every other counts.
			return map[string][]string{"=tokens": t.line.tokens}
		}
		meaning["=words"] = append(meaning["=words"], t.line.tokens[i])
	}
	for i := range t.line.flags {
		switch a := &t.line.flags[i]; {
		case a.flag == nil || a.flag.Type == v1alpha1.TypeUnknown || a.flag.Type == "":
			meaning[a.name] = append(meaning[a.name], a.value)
		case t.fault(a) != "":
			meaning["=faults"] = append(meaning["=faults"], t.line.tokens[a.index], a.value)
		case t.setsGates(a) && a.flag.accumulates():
			for _, entry := range splitGates(a.value) {
				name, value := cutGate(entry)
				meaning["=gate "+name] = []string{boolFlag.canonical(value)}
			}
		case a.flag.accumulates():
			meaning[a.name] = append(meaning[a.name], a.value)
		case a.flag.Role == v1alpha1.RoleHealthAddress:
			// Two names may write one variable, so that their order counts.
			meaning["=health"] = append(meaning["=health"], a.name, a.value)
		default:
			meaning[a.name] = []string{a.flag.canonical(a.value)}
		}
	}
	return meaning
}

// Effective returns the worker counts and the sync period with which the
// request's arguments run as they are, defaults included. Source is empty for
// a default.
func (r *Registry) Effective(req Request) []Setting {
	t := r.reading(&req)
	t.line = parseCommandLine(t.container(), t.release, t.Options)
	var settings []Setting
	for _, name := range t.release.names {
		if f := t.release.flags[name]; !f.Ineffective && (countsWorkers(f) || f.Role == v1alpha1.RoleSyncPeriod) {
			o := t.flagValue(name)
			settings = append(settings, Setting{Flag: name, Value: o.value, Default: f.Default, Role: f.Role, Subject: o.subject, Source: o.field})
		}
	}
	return settings
}

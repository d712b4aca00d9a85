package upgrade

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/capiflags/capiflags/internal/cmdline"
	"github.com/capiflags/capiflags/internal/input"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/translate"
)

// setting names a flag, a gate or a field of one object. With a code, it names one error.
type setting struct {
	subject           translate.Subject
	index             int
	flag, gate, field string
	code              translate.Code
}

func settingOf(object planner.Ref, flag, gate string) setting {
	if gate != "" {
		flag = ""
	}
	return setting{subject: object.Subject, index: object.Index, flag: flag, gate: gate}
}

func fieldOf(object planner.Ref, field string) setting {
	return setting{subject: object.Subject, index: object.Index, field: field}
}

// objectsOf returns the objects in which a user writes a target's settings.
func objectsOf(t *planner.Target) (objects []planner.Ref) {
	if t.HasDeployment() {
		objects = append(objects, t.Object)
	}
	if t.Resource >= 0 {
		objects = append(objects, planner.Ref{Subject: translate.SubjectResource, Index: t.Resource})
	}
	if t.Tuning >= 0 {
		objects = append(objects, planner.Ref{Subject: translate.SubjectTuning, Index: t.Tuning})
	}
	return objects
}

// carry decides how to keep the meaning of a target's settings through a change. What it cannot carry over is left as
// it is, so the plan for the new release reports it.
func (c *cluster) carry(step *Step, change Change, t *planner.Target) {
	from, _ := t.Registry.Resolve(t.Request)
	to, err := t.Registry.Release(change.Provider, change.To)
	if from == nil || err != nil {
		return
	}
	if t.Resource >= 0 && isExpanded(c.stored.Resources[t.Resource]) {
		c.expandAgain(step, change, t.Resource)
	}
	settings := slices.Concat(t.Plan.Settings, t.Registry.Values(t.Request), t.Registry.GateValues(t.Request))
	settings = slices.DeleteFunc(settings, func(s translate.Setting) bool { return s.Source == "" })
	for _, object := range objectsOf(t) {
		for _, s := range settings {
			k := carrier{c, step, change, object, s}
			isReplaced := change.Of.isVendored && s.Subject == translate.SubjectDeployment
			if s.Subject != object.Subject || isReplaced || c.handled[settingOf(object, s.Flag, s.Gate)] {
				continue
			}
			if s.Gate != "" {
				k.removeGate(from, to)
				continue
			}
			successor := from.Successor(s.Flag, to)
			isTaken := func(o translate.Setting) bool { return o.Flag == successor && o.Subject == s.Subject }
			if successor != "" && !slices.ContainsFunc(settings, isTaken) {
				k.rename(successor)
			}
		}
	}
}

// carrier carries one setting over.
type carrier struct {
	*cluster

	step    *Step
	change  Change
	object  planner.Ref
	setting translate.Setting
}

// find returns the spot of a name in the setting's field, if the field has the name and its file may be edited.
func (k carrier) find(token *regexp.Regexp) (spot, bool) {
	spots := k.files.find(placeOf(k.set, k.object, k.setting.Source).Position, token)
	if len(spots) == 0 || isLocked(spots[0]) {
		return spot{}, false
	}
	return spots[0], true
}

func (k carrier) report(severity translate.Severity, code translate.Code, format string, values ...any) {
	f := translate.Finding{
		Severity: severity, Code: code, Subject: k.object.Subject, Field: k.setting.Source,
		Message: fmt.Sprintf(format, values...), Gate: k.setting.Gate,
	}
	if f.Gate == "" {
		f.Flag = k.setting.Flag
	}
	k.step.add(Finding{k.set.Locate(planner.Finding{Finding: f, Object: k.object}), k.change.Provider})
	k.handled[settingOf(k.object, f.Flag, f.Gate)] = true
}

func (k carrier) addEdit(e edit) {
	if !k.change.ByHand {
		k.step.edits = append(k.step.edits, e)
	}
}

func (k carrier) rename(successor string) {
	name, replacement := k.setting.Flag, successor
	at, found := k.find(nameToken(name))
	if stem, isWorkers := strings.CutSuffix(name, "-concurrency"); !found && isWorkers {
		// A map of worker counts has Kinds for its keys.
		replacement = strings.TrimSuffix(successor, "-concurrency")
		at, found = k.find(regexp.MustCompile("(?i)" + nameToken(stem).String()))
	}
	if found {
		k.addEdit(edit{spot: at, text: replacement})
		k.report(translate.Note, translate.CodeCarriedOver, "--%s is renamed to --%s", name, successor)
		k.handled[settingOf(k.object, successor, "")] = true
		k.handled[fieldOf(k.object, k.setting.Source)] = true
	}
}

func (k carrier) removeGate(from, to *translate.Release) {
	name := k.setting.Gate
	value, isPermanent := from.PermanentGate(name, to)
	written, _ := cmdline.Variables{Placeholders: true}.AtDefaults(k.setting.Value)
	on, err := strconv.ParseBool(written)
	if !isPermanent || err != nil {
		return
	}
	at, found := k.find(nameToken(name))
	switch {
	case on == value && found:
		k.addEdit(gateRemoval(at))
		k.report(translate.Note, translate.CodeCarriedOver,
			"the gate %s is removed, as it is always %t in %s", name, on, to)
	case on != value && k.object.Subject == translate.SubjectResource && !from.IgnoresGate(name):
		// The new release would not notice a gate that a variable sets, as its manifest no longer has the variable.
		k.report(translate.Error, translate.CodeLockedGate,
			"the gate %s is %t here, but cannot be set in %s; remove the setting if you can do without it, "+
				"or stop earlier, with --to %s=%s", name, on, to, k.change.Provider, k.change.From)
	}
}

func isExpanded(r planner.Resource) bool { return r.Expanded != nil || len(r.ExpandedDefaults) > 0 }

// needsExpanding reports whether expand resolves a finding: a generic field that the new release has no flag for, or a
// mismatch between the release and what expand wrote earlier.
func needsExpanding(set *input.Set, f planner.Finding) bool {
	if f.Object.Subject != translate.SubjectResource {
		return false
	}
	r := set.Resources[f.Object.Index]
	_, isDefault := r.ExpandedDefaults[f.SettingName()]
	isStale := r.Expanded != nil && f.Field == "spec.version" && f.Code == translate.CodeCaution
	return f.Code == translate.CodeTranslated && f.Severity == translate.Error && !f.Forced || isDefault || isStale
}

// expandAgain has a resource expanded for its new version.
func (c *cluster) expandAgain(step *Step, change Change, resource int) {
	r := c.stored.Resources[resource]
	ref := planner.Ref{Subject: translate.SubjectResource, Index: resource}
	if !change.ByHand {
		step.expands = append(step.expands, resource)
	}
	step.add(change.Of.finding(translate.Note, translate.CodeCarriedOver,
		"the generic settings of %s are expanded for %s", change.Provider, change.To))
	if r.Expanded != nil {
		for _, flag := range r.Expanded.Flags {
			c.handled[settingOf(ref, flag, "")] = true
		}
	}
}

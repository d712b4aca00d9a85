package upgrade

import (
	"fmt"
	"maps"
	"slices"

	"github.com/capiflags/capiflags/internal/input"
	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// judge adds the warnings and errors that a step brings, and the old errors of the providers that it moves.
func (c *cluster) judge(step *Step, set *input.Set, after planner.Result) {
	introduced := planner.Stepped(set.Registry, c.plan, after)
	for _, f := range slices.Concat(introduced, after.Findings) {
		i := slices.IndexFunc(step.Changes, func(change Change) bool { return change.Of.owns(f.Provider, f.Object) })
		isNew, moves := slices.Contains(introduced, f), i >= 0
		key := settingOf(f.Object, f.Flag, f.Gate)
		if f.Flag+f.Gate == "" {
			key = fieldOf(f.Object, f.Field)
		}
		switch {
		case c.handled[key]:
			continue
		case isNew && moves && needsExpanding(set, f):
			c.expandAgain(step, step.Changes[i], f.Object.Index)
			c.handled[key] = f.Flag != ""
			continue
		case f.Severity == translate.Note || !isNew && (f.Severity != translate.Error || !moves):
			continue
		}
		if f.Severity == translate.Error {
			// An error is listed in the first step that has it.
			if key.field, key.code = f.Field, f.Code; c.handled[key] {
				continue
			}
			if c.handled[key] = true; isNew && moves && step.Number > 1 {
				f.Message += fmt.Sprintf("; or stop earlier, with --to %s=%s", f.Provider, step.Changes[i].From)
			}
		}
		if placed := c.files.repository.Mark(set.Locate(f)); !placed.Accepted {
			step.add(Finding{placed, f.Provider})
		}
	}
}

// addMovedDefaults adds the defaults and the gates that a change moves while no setting overrides them.
func (c *cluster) addMovedDefaults(step *Step, change Change) {
	targets := targetsOf(c.plan, change.Of)
	if len(targets) == 0 {
		return
	}
	t := targets[0]
	for _, f := range planner.Upgrade(t.Registry, t.Request, change.To).Findings {
		isSet := func(t *planner.Target) bool {
			return slices.ContainsFunc(objectsOf(t), func(object planner.Ref) bool {
				return c.handled[settingOf(object, f.Flag, f.Gate)]
			})
		}
		if f.Code == translate.CodeDefaultMoves && !slices.ContainsFunc(targets, isSet) {
			f.Field, f.Subject = "", change.Of.subject
			step.add(Finding{input.Finding{Finding: f, Place: change.Of.place}, change.Provider})
		}
	}
}

// addRestoredGates warns of the gates that change when a step removes the last entry of a resource's featureGates. An
// older operator replaces the shipped gates with that map, so without the map they apply again.
func (c *cluster) addRestoredGates(step *Step, set *input.Set, after planner.Result) {
	for _, change := range step.Changes {
		for _, t := range targetsOf(after, change.Of) {
			if t.Resource < 0 || set.Policy.Operator.MergesGates() || !c.emptiesGates(step, change, t.Resource) {
				continue
			}
			bare := set.With(func(subject translate.Subject, index int, o manifest.Object) manifest.Object {
				if subject == translate.SubjectResource && index == t.Resource {
					node := yamledit.Delete(o.Node, "spec", "manager", "featureGates")
					o.Document = manifest.Assemble(node, o.Document)
				}
				return o
			})
			if kept := gatesToKeep(t, targetsOf(planner.Plan(bare.Input), change.Of)); len(kept) > 0 {
				step.add(change.Of.finding(translate.Warning, translate.CodeCaution,
					"once manager.featureGates is empty, the operator %s applies the shipped gates again; "+
						"to keep the present values, set %s there", set.Policy.Operator, text.List(kept)))
			}
		}
	}
}

// emptiesGates reports whether a step removes a resource's last gate.
func (c *cluster) emptiesGates(step *Step, change Change, resource int) bool {
	manager := c.stored.Resources[resource].Spec.Manager
	if manager == nil {
		return false
	}
	gates := slices.Collect(maps.Keys(manager.FeatureGates))
	object := planner.Ref{Subject: translate.SubjectResource, Index: resource}
	remains := func(gate string) bool { return !c.handled[settingOf(object, "", gate)] }
	return !slices.ContainsFunc(gates, remains) && slices.ContainsFunc(step.Findings, func(f Finding) bool {
		return f.Code == translate.CodeCarriedOver && f.Provider == change.Provider && slices.Contains(gates, f.Gate)
	})
}

// gatesToKeep returns the values of a target's gates that differ in its counterpart among some other targets.
func gatesToKeep(t *planner.Target, others []*planner.Target) (kept []string) {
	i := slices.IndexFunc(others, func(other *planner.Target) bool { return other.Object == t.Object })
	release, _ := t.Registry.Resolve(t.Request)
	if i < 0 || release == nil {
		return nil
	}
	restored := others[i].Registry.GateValues(others[i].Request)
	for _, gate := range t.Registry.GateValues(t.Request) {
		differs := func(s translate.Setting) bool { return s.Gate == gate.Gate && s.Value != gate.Value }
		if !release.IgnoresGate(gate.Gate) && slices.ContainsFunc(restored, differs) {
			kept = append(kept, gate.Gate+"="+gate.Value)
		}
	}
	return kept
}

package translate

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/cmdline"
	"github.com/capiflags/capiflags/internal/text"
)

// override is the second step. It maps three sources onto the release's own flags: the generic flags in the
// installer's arguments, then the tuning, then the defaults. It reports and omits what the release cannot accept.
func override(p program, t tuning) (c *config, out report) {
	c = newConfig(p, p.container())
	mapGenericFlags(c, t, &out)
	applyTuning(c, t, &out)
	applyDefaults(c, &out)
	return c, out
}

// applyTuning applies a tuning's fields from the lowest precedence to the highest.
func applyTuning(c *config, t tuning, out *report) {
	for _, s := range t.generic {
		applyGenericField(c, s, out)
	}
	applyConcurrency(c, t.concurrency, out)
	for _, s := range t.gates {
		applyGate(c, s, out)
	}
	byName := map[string]namedValue{}
	for _, s := range t.flags {
		if first, ok := byName[s.name]; ok && !c.definition(s.name).same(first.value, s.value) {
			out.add(Error, CodeContradiction, s.origin,
				fmt.Sprintf("%s gives --%s another value; keep one of them", first.field, s.name))
			continue
		}
		byName[s.name] = s
		applyFlag(c, s, out)
	}
	for _, s := range t.removals {
		if set, ok := byName[s.name]; ok {
			out.add(Error, CodeContradiction, s.origin,
				fmt.Sprintf("removes --%s, which %s sets; keep one of them", s.name, set.field))
			continue
		}
		applyRemoval(c, s, out)
	}
}

func applyGenericField(c *config, s genericSetting, out *report) {
	targets := c.release.withRole(s.role)
	if len(targets) == 0 {
		out.add(c.unknownNameSeverity(), CodeNoEquivalent, s.origin, c.noEquivalent(s.role))
	}
	for _, f := range targets {
		value, _ := f.convert(s.value)
		if permitsChange(c, f.Name, s.origin, out) && acceptsValue(c, f, value, s.origin, out) {
			c.setFlag(f.Name, value, s.origin)
		}
	}
}

func applyConcurrency(c *config, byKind []namedValue, out *report) {
	var workers []namedValue
	for _, s := range byKind {
		switch f := c.release.workersFor(s.name); {
		case f == nil:
			out.addHint(c.unknownNameSeverity(), CodeUnknownKind, s.origin, c.unknownKind(s.name))
		case f.Ineffective:
			message := c.ineffective(f) + "; remove the setting"
			out.add(c.unknownNameSeverity(), CodeNoEquivalent, s.ofFlag(f.Name), message)
		case permitsChange(c, f.Name, s.origin, out) && acceptsValue(c, f, s.value, s.origin, out):
			workers = append(workers, namedValue{s.origin, f.Name, s.value})
		}
	}
	setWorkers(c, workers, out)
}

// setWorkers sets worker counts that were requested by Kind. If Kinds share a flag, the highest count wins, so that
// their order does not matter.
func setWorkers(c *config, counts []namedValue, out *report) {
	slices.SortStableFunc(counts, func(a, b namedValue) int {
		x, _ := cmdline.Number(c.definition(a.name).Type, a.value)
		y, _ := cmdline.Number(c.definition(b.name).Type, b.value)
		return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(y, x), cmp.Compare(a.source(), b.source()))
	})
	var winner namedValue
	for _, count := range counts {
		switch {
		case count.name != winner.name:
			winner = count
			c.setFlag(count.name, count.value, count.origin)
		case !c.definition(count.name).same(count.value, winner.value):
			out.add(Warning, CodeOverridden, count.ofFlag(count.name), fmt.Sprintf(
				"shares --%s with %s, whose higher count wins; give both the same", count.name, winner.source()))
		}
	}
}

func applyGate(c *config, s namedValue, out *report) {
	switch f := c.release.gatesFlag(); {
	case f == nil:
		out.add(c.unknownNameSeverity(), CodeNoEquivalent, s.origin, c.noEquivalent(v1alpha1.RoleFeatureGates))
	case !ValidName(s.name):
		out.add(Error, CodeInvalidName, s.origin, text.Quote(s.name)+" is not a gate name; write only the name")
	case permitsChange(c, f.Name, s.origin, out) && checkGate(c.program, s, out):
		c.setGate(s.name, s.value, s.origin)
	}
}

func applyFlag(c *config, s namedValue, out *report) {
	switch f := c.release.flags[s.name]; {
	case s.name == "help" || s.name == "h":
		out.add(Error, CodeUnknownFlag, s.origin, "--help makes the provider print its usage and exit; remove it")
		return
	case f == nil:
		h, passedOn := c.unknownFlag(s.name), c.mayHaveGained(s.name)
		if passedOn {
			h.message += " (passed on)"
		} else if c.confidence != Verified {
			h.message += " (left out)"
		}
		out.addHint(c.unknownNameSeverity(), CodeUnknownFlag, s.origin, h)
		if !passedOn {
			return
		}
	case f == c.release.gatesFlag():
		for _, gate := range cmdline.SplitGates(s.value) {
			if gate.Entry != "" {
				applyGate(c, namedValue{s.ofGate(gate.Name), gate.Name, gate.Value}, out)
			}
		}
		return
	case !acceptsValue(c, f, s.value, s.origin, out):
		return
	}
	if permitsChange(c, s.name, s.origin, out) {
		c.setFlag(s.name, s.value, s.origin)
	}
}

func applyRemoval(c *config, s namedValue, out *report) {
	if c.release.flags[s.name] == nil && c.line.Last(s.name) == nil {
		severity := c.unknownNameSeverity()
		if genericRoles[s.name] != "" || c.entry.everHad(s.name) {
			severity = Warning // The name is not a typo, and there is nothing to remove.
		}
		out.addHint(severity, CodeUnknownFlag, s.origin, c.unknownFlag(s.name))
	} else if permitsChange(c, s.name, s.origin, out) {
		c.removeFlag(s.name, s.origin)
	}
}

// acceptsValue reports whether a tuning's value is valid for a flag, and adds an error if it is not.
func acceptsValue(c *config, f *flag, value string, at origin, out *report) bool {
	expected := c.validateValue(f, value)
	if expected != "" {
		out.addGrouped(Error, CodeInvalidValue, at.ofFlag(f.Name),
			text.Quote(value)+" is not valid for ", dashed(f.Name), "; use "+expected)
	}
	return expected == ""
}

package providerflags

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/cmdline"
	"github.com/capiflags/capiflags/internal/text"
)

// tuningMapper is the second half of the override step. It maps a tuning onto
// the release's flags, and leaves out what they cannot take.
type tuningMapper struct{ translation }

// override goes from the tuning's lowest precedence to its highest.
func (m tuningMapper) override(t tuning) {
	for _, s := range t.generic {
		m.mapGeneric(s)
	}
	var workers []namedValue
	for _, s := range t.concurrency {
		switch f := m.release.workersFor(s.name); {
		case f == nil:
			m.explain(m.unknownNameSeverity(), CodeUnknownKind, s.origin, m.hints.unknownKind(s.name))
		case f.Ineffective:
			m.report(m.unknownNameSeverity(), CodeNoEquivalent, s.ofFlag(f.Name), m.hints.ineffective(f)+"; remove the setting")
		case m.privilege().allowsChange(f.Name, s.origin) && m.accepts(f, s.value, s.origin):
			workers = append(workers, namedValue{s.origin, f.Name, s.value})
		}
	}
	m.setWorkersByKind(workers)
	for _, s := range t.gates {
		m.mapGate(s)
	}
	byName := map[string]namedValue{}
	for _, s := range t.flags {
		if first, ok := byName[s.name]; ok && !m.definition(s.name).same(first.value, s.value) {
			m.report(Error, CodeContradiction, s.origin, fmt.Sprintf("%s gives --%s another value; keep one of them", first.field, s.name))
			continue
		}
		byName[s.name] = s
		m.mapFlag(s)
	}
	for _, s := range t.removals {
		if set, ok := byName[s.name]; ok {
			m.report(Error, CodeContradiction, s.origin, fmt.Sprintf("removes --%s, which %s sets; keep one of them", s.name, set.field))
			continue
		}
		m.mapRemoval(s)
	}
}

func (m tuningMapper) mapGeneric(s genericSetting) {
	targets := m.release.serving(s.role)
	if len(targets) == 0 {
		m.report(m.unknownNameSeverity(), CodeNoEquivalent, s.origin, m.hints.noEquivalent(s.role))
	}
	for _, f := range targets {
		value := s.value
		if s.role == v1alpha1.RoleVerbosity {
			value, _ = f.verbosity(value)
		}
		if m.privilege().allowsChange(f.Name, s.origin) && m.accepts(f, value, s.origin) {
			m.setFlag(f.Name, value, s.origin)
		}
	}
}

func (m tuningMapper) mapGate(s namedValue) {
	switch {
	case m.gatesFlag() == nil:
		m.report(m.unknownNameSeverity(), CodeNoEquivalent, s.origin, m.hints.noEquivalent(v1alpha1.RoleFeatureGates))
	case !validName(s.name):
		m.report(Error, CodeInvalidName, s.origin, text.Quote(s.name)+" is no gate's name; write the name alone")
	case m.privilege().allowsChange(m.gatesFlag().Name, s.origin) && checker(m).checkGate(s):
		m.setGate(s.name, s.value, s.origin)
	}
}

func (m tuningMapper) mapFlag(s namedValue) {
	f := m.release.flags[s.name]
	switch {
	case s.name == "help" || s.name == "h":
		m.report(Error, CodeUnknownFlag, s.origin, "--help makes the provider print its usage and exit; remove it")
		return
	case f != nil && f == m.gatesFlag():
		for _, gate := range cmdline.SplitGates(s.value) {
			if gate.Entry != "" {
				m.mapGate(namedValue{s.ofGate(gate.Name), gate.Name, gate.Value})
			}
		}
		return
	case f != nil && !m.accepts(f, s.value, s.origin):
		return
	case f == nil:
		h, passedOn := m.hints.unknownFlag(s.name), m.mayHaveGained(s.name)
		if passedOn {
			h.message += " (passed on)"
		} else if m.confidence != Verified {
			h.message += " (left out)"
		}
		m.explain(m.unknownNameSeverity(), CodeUnknownFlag, s.origin, h)
		if !passedOn {
			return
		}
	}
	if m.privilege().allowsChange(s.name, s.origin) {
		m.setFlag(s.name, s.value, s.origin)
	}
}

func (m tuningMapper) mapRemoval(s namedValue) {
	if m.release.flags[s.name] == nil && m.line.Last(s.name) == nil {
		severity := m.unknownNameSeverity()
		if genericRoles[s.name] != "" || m.entry.recentlyHad(s.name, m.release.basis) {
			severity = Warning // It is no typing mistake, and there is nothing to remove.
		}
		m.explain(severity, CodeUnknownFlag, s.origin, m.hints.unknownFlag(s.name))
	} else if m.privilege().allowsChange(s.name, s.origin) {
		m.removeFlag(s.name, s.origin)
	}
}

// accepts reports whether a flag takes a value of the tuning's, and says why if not.
func (m tuningMapper) accepts(f *flag, value string, at origin) bool {
	wanted := m.wants(f, value)
	if wanted != "" {
		m.reportGrouped(Error, CodeInvalidValue, at.ofFlag(f.Name), text.Quote(value)+" does not suit ", dashed(f.Name), "; use "+wanted)
	}
	return wanted == ""
}

// setWorkersByKind sets worker counts that were asked for by Kind. Where Kinds
// share a flag the highest count wins, so that their order does not matter.
func (t translation) setWorkersByKind(counts []namedValue) {
	slices.SortStableFunc(counts, func(a, b namedValue) int {
		x, _ := cmdline.Number(t.definition(a.name).Type, a.value)
		y, _ := cmdline.Number(t.definition(b.name).Type, b.value)
		return cmp.Or(cmp.Compare(a.name, b.name), cmp.Compare(y, x), cmp.Compare(a.source(), b.source()))
	})
	var winner namedValue
	for _, count := range counts {
		switch {
		case count.name != winner.name:
			winner = count
			t.setFlag(count.name, count.value, count.origin)
		case !t.definition(count.name).same(count.value, winner.value):
			t.report(Warning, CodeOverridden, count.ofFlag(count.name), fmt.Sprintf(
				"shares --%s with %s, whose higher count wins; give both the same", count.name, winner.source()))
		}
	}
}

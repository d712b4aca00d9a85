package providerflags

import (
	"maps"
	"slices"
	"strconv"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/cmdline"
)

// defaultsMapper ends the override step. It fills in the request's defaults
// where nobody has set a value, and skips each that does not suit the release.
type defaultsMapper struct{ translation }

// candidate is one flag or gate that a default would set. Its origin names which.
type candidate struct {
	origin

	value string
	// problem is what it would bring about, when it was last tried.
	problem Finding
}

func (c *candidate) name() string {
	if c.gate != "" {
		return c.gate
	}
	return dashed(c.flag)
}

func (m defaultsMapper) override() {
	if m.Defaults == nil {
		return
	}
	waiting := slices.Concat(m.gateCandidates(), m.flagCandidates())
	// One default can make room for another, as a longer lease does for a
	// longer renew deadline, so those that fail are tried until none succeeds.
	for count := -1; count != len(waiting); {
		count = len(waiting)
		known := m.problems(nil)
		waiting = slices.DeleteFunc(waiting, func(c *candidate) bool {
			for _, f := range m.problems(c) {
				if !slices.Contains(known, f) {
					c.problem = f
					return false
				}
			}
			m.set(c)
			return true
		})
	}
	for _, c := range waiting {
		switch c.problem.Code {
		case CodeBrokenRule: // A rule names the release.
			m.reportGrouped(Note, CodeSkippedDefault, c.origin, "skips ", c.name(), ": "+c.problem.Message)
		case CodeCaution: // A caution names the flag.
			m.report(Note, CodeSkippedDefault, c.origin, "skips "+m.release.String()+": "+c.problem.Message)
		default:
			m.skip(c, c.problem.Message)
		}
	}
}

// problems returns what the later steps would object to if a tuning set the
// candidate, which may be nil. So a default is held to every rule and caution
// that a person is.
func (m defaultsMapper) problems(c *candidate) Findings {
	trial := *m.config
	trial.flags, trial.gates = maps.Clone(m.flags), maps.Clone(m.gates)
	t := translation{&trial, &findingList{}, hints{release: m.release, terse: true}}
	switch {
	case c == nil:
	case c.gate != "":
		tuningMapper{t}.mapGate(namedValue{inTuning(c.field).ofGate(c.gate), c.gate, c.value})
	default:
		tuningMapper{t}.mapFlag(namedValue{inTuning(c.field).ofFlag(c.flag), c.flag, c.value})
	}
	checker{t}.check()
	adviser{t}.advise(t.settings())
	return t.findings()
}

func (m defaultsMapper) set(c *candidate) {
	if c.gate != "" {
		m.setGate(c.gate, c.value, c.origin)
	} else {
		m.setFlag(c.flag, c.value, c.origin)
	}
}

func (m defaultsMapper) skip(c *candidate, why string) {
	m.reportGrouped(Note, CodeSkippedDefault, c.origin, "skips ", c.name(), " for "+m.release.String()+": "+why)
}

// The reasons that flags and gates share.
const (
	setByPerson = "another setting has it"
	// Writing such a value would restart the pod for nothing.
	setAlready = "it has this value already"
)

func (m defaultsMapper) flagCandidates() (candidates []*candidate) {
	// CheckDefaults reports the values that are left out here.
	for _, s := range readDefaults(*m.Defaults, &findingList{}) {
		at, flags := origin{subject: SubjectDefaults, field: s.field}, m.release.serving(s.role)
		if len(flags) == 0 {
			m.report(Note, CodeSkippedDefault, at, "skips "+m.release.String()+", which has no working flag for "+purposes[s.role])
		}
		for _, f := range flags {
			c := &candidate{origin: at.ofFlag(f.Name), value: s.value}
			if s.role == v1alpha1.RoleVerbosity {
				c.value, _ = f.verbosity(s.value)
			}
			if why := m.whyKeepFlag(f, c.value); why != "" {
				m.skip(c, why)
			} else {
				candidates = append(candidates, c)
			}
		}
	}
	return candidates
}

// whyKeepFlag says why a default leaves a flag as it is, or returns "".
func (m defaultsMapper) whyKeepFlag(f *flag, value string) string {
	current, _ := m.variables().AtDefaults(m.flagValue(f.Name).value)
	shipped, ships := m.release.shipped[f.Name]
	given := m.line.Last(f.Name)
	limit, _ := cmdline.Number(f.Type, current)
	switch compare := adviser(m).compare; {
	case m.flags[f.Name] != nil || slices.Contains(m.Explicit, f.Name),
		given != nil && (m.subjectOf(given) == SubjectResource || !ships || !f.same(current, shipped)):
		return setByPerson
	case f.same(current, value):
		return setAlready
	// client-go takes a negative rate for no limit at all.
	case f.limitsThroughput() && (compare(f, value, f.Default) < 0 || compare(f, value, current) < 0 || limit < 0):
		return "its own default is higher"
	case isLeaseTiming(f.Role) && !slices.ContainsFunc(m.release.serving(v1alpha1.RoleLeaderElection), func(f *flag) bool { return m.isOn(f.Name) }):
		return "leader election is off"
	}
	return ""
}

func (m defaultsMapper) gateCandidates() (candidates []*candidate) {
	for _, name := range sortedKeys(m.Defaults.FeatureGates) {
		on := m.Defaults.FeatureGates[name]
		c := &candidate{origin: origin{subject: SubjectDefaults, field: Field("spec.featureGates", name)}.ofGate(name), value: strconv.FormatBool(on)}
		if _, ok := m.release.gates[name]; !ok || m.gatesFlag() == nil {
			m.report(Note, CodeSkippedDefault, c.origin, "skips "+m.release.String()+", which has no such gate")
		} else if why := m.whyKeepGate(name, on); why != "" {
			m.skip(c, why)
		} else {
			candidates = append(candidates, c)
		}
	}
	return candidates
}

// whyKeepGate says why a default leaves a gate as it is, or returns "".
func (m defaultsMapper) whyKeepGate(name string, on bool) string {
	given := m.gateValue(name)
	value, _ := m.variables().AtDefaults(given.value)
	current, err := strconv.ParseBool(value)
	shipped, ships := m.release.ShippedGate(name)
	asShipped := given.subject == SubjectDeployment && given.name == name && (ships && current == shipped || value != given.value)
	switch {
	case m.release.IgnoresGate(name):
		return "it never reads the gate"
	case err != nil || given.subject != "" && !asShipped || !m.hasGatesFlag() || slices.Contains(m.Explicit, name):
		return setByPerson
	case current == on:
		return setAlready
	}
	return ""
}

package translate

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/cmdline"
)

// candidate is a flag or gate that a default would set. Its origin has the name.
type candidate struct {
	origin

	value string
	// problem is the finding that the candidate caused when it was last tried.
	problem Finding
}

func (d *candidate) name() string { return cmp.Or(d.gate, dashed(d.flag)) }

// applyDefaults applies the request's defaults where the user has set no value. It skips each default that would
// cause a new finding.
func applyDefaults(c *config, out *report) {
	if c.Defaults == nil {
		return
	}
	waiting := slices.Concat(gateCandidates(c, out), flagCandidates(c, out))
	// One default can make another valid, as a longer lease does for a longer renew deadline. So retry the
	// candidates that fail until a round applies none.
	for count := -1; count != len(waiting); {
		count = len(waiting)
		known := tryCandidate(c, nil)
		waiting = slices.DeleteFunc(waiting, func(d *candidate) bool {
			for _, f := range tryCandidate(c, d) {
				if !slices.Contains(known, f) {
					d.problem = f
					return false
				}
			}
			if d.gate != "" {
				c.setGate(d.gate, d.value, d.origin)
			} else {
				c.setFlag(d.flag, d.value, d.origin)
			}
			return true
		})
	}
	for _, d := range waiting {
		switch d.problem.Code {
		case CodeBrokenRule: // The message already names the release.
			out.addGrouped(Note, CodeSkippedDefault, d.origin, "skips ", d.name(), ": "+d.problem.Message)
		case CodeCaution: // The message already names the flag.
			out.add(Note, CodeSkippedDefault, d.origin, "skips "+c.release.String()+": "+d.problem.Message)
		default:
			d.skip(c.release, d.problem.Message, out)
		}
	}
}

// tryCandidate returns the findings that would result if a tuning set the candidate, which may be nil. A default
// must therefore pass every rule and caution that applies to a user's setting.
func tryCandidate(c *config, d *candidate) Findings {
	trial := c.clone()
	trial.program = new(*c.program)
	trial.terse = true
	var out report
	switch {
	case d == nil:
	case d.gate != "":
		applyGate(trial, namedValue{inTuning(d.field).ofGate(d.gate), d.gate, d.value}, &out)
	default:
		applyFlag(trial, namedValue{inTuning(d.field).ofFlag(d.flag), d.flag, d.value}, &out)
	}
	trial, problems := check(trial)
	out.merge(problems, advise(trial, trial.settings()))
	return out.findings()
}

func (d *candidate) skip(release *Release, why string, out *report) {
	out.addGrouped(Note, CodeSkippedDefault, d.origin, "skips ", d.name(), " for "+release.String()+": "+why)
}

// These reasons to skip a default apply to both flags and gates.
const (
	setByUser = "another setting has it"
	// Writing the same value would restart the pod for nothing.
	setAlready = "it has this value already"
)

// readDefaults returns the valid settings other than gates, and reports the invalid ones.
func readDefaults(d v1alpha1.DefaultSettings, out *report) []genericSetting {
	return readGenericFields(&v1alpha1.ProviderTuningSpec{
		MaxConcurrentReconciles: d.MaxConcurrentReconciles, SyncPeriod: d.SyncPeriod, KubeAPI: d.KubeAPI,
		Verbosity: d.Verbosity, LeaderElection: d.LeaderElection,
	}, out)
}

func flagCandidates(c *config, out *report) (candidates []*candidate) {
	// CheckDefaults reports invalid values, so that report is discarded here.
	for _, s := range readDefaults(*c.Defaults, &report{}) {
		at, flags := origin{subject: SubjectDefaults, field: s.field}, c.release.withRole(s.role)
		if len(flags) == 0 {
			out.add(Note, CodeSkippedDefault, at,
				fmt.Sprintf("skips %s, which has no working flag for %s", c.release, purposes[s.role]))
		}
		for _, f := range flags {
			d := &candidate{origin: at.ofFlag(f.Name)}
			d.value, _ = f.convert(s.value)
			if why := whyKeepFlag(c, f, d.value); why != "" {
				d.skip(c.release, why, out)
			} else {
				candidates = append(candidates, d)
			}
		}
	}
	return candidates
}

// whyKeepFlag returns the reason why a default must not change a flag, or "".
func whyKeepFlag(c *config, f *flag, value string) string {
	current, _ := c.variables().AtDefaults(c.flagValue(f.Name).value)
	shipped, ships := c.release.shipped[f.Name]
	given := c.line.Last(f.Name)
	limit, _ := cmdline.Number(f.Type, current)
	isOn := func(f *flag) bool { return c.isOn(f.Name) }
	switch {
	case c.flags[f.Name] != nil || slices.Contains(c.Explicit, f.Name),
		given != nil && (c.subjectOf(given) == SubjectResource || !ships || !f.same(current, shipped)):
		return setByUser
	case f.same(current, value):
		return setAlready
	// For client-go, a negative rate means no limit.
	case f.limitsThroughput() && (c.compare(f, value, f.Default) < 0 || c.compare(f, value, current) < 0 || limit < 0):
		return "its own default is higher"
	case isLeaseTiming(f.Role) && !slices.ContainsFunc(c.release.withRole(v1alpha1.RoleLeaderElection), isOn):
		return "leader election is off"
	}
	return ""
}

func gateCandidates(c *config, out *report) (candidates []*candidate) {
	for _, name := range sortedKeys(c.Defaults.FeatureGates) {
		on := c.Defaults.FeatureGates[name]
		at := origin{subject: SubjectDefaults, field: Field("spec.featureGates", name), gate: name}
		d := &candidate{origin: at, value: strconv.FormatBool(on)}
		if _, ok := c.release.gates[name]; !ok || c.release.gatesFlag() == nil {
			out.add(Note, CodeSkippedDefault, at, "skips "+c.release.String()+", which has no such gate")
		} else if why := whyKeepGate(c, name, on); why != "" {
			d.skip(c.release, why, out)
		} else {
			candidates = append(candidates, d)
		}
	}
	return candidates
}

// whyKeepGate returns the reason why a default must not change a gate, or "".
func whyKeepGate(c *config, name string, on bool) string {
	given := c.gateValue(name)
	current, known := c.parseBool(given.value)
	shipped, ships := c.release.ShippedGate(name)
	asShipped := given.subject == SubjectDeployment && given.name == name &&
		(ships && current == shipped || c.variables().In(given.value))
	switch {
	case c.release.IgnoresGate(name):
		return "it never reads the gate"
	case !known || given.subject != "" && !asShipped || !c.hasGatesFlag() || slices.Contains(c.Explicit, name):
		return setByUser
	case current == on:
		return setAlready
	}
	return ""
}

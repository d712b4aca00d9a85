package planner

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/capiflags/capiflags/internal/translate"
)

// Presence says whether capiflags-manager runs in a cluster. Without the
// manager, nothing translates an operator resource or applies a tuning to it.
type Presence int

const (
	// ManagerPresent holds in the manager itself, and for the commands that do its work offline.
	ManagerPresent Presence = iota
	// ManagerAbsent holds whatever the input shows.
	ManagerAbsent
	// ManagerUnknown assumes no manager, unless the input installs it or a Deployment carries its record.
	ManagerUnknown
)

// hasManager reports whether to count on capiflags-manager. A tuning is no
// evidence, because it can be committed long before the manager is installed.
func (in *Input) hasManager() bool {
	if in.Policy.Manager == ManagerUnknown {
		return in.InstallsManager || slices.ContainsFunc(in.Deployments, func(d Deployment) bool { return d.Recorded })
	}
	return in.Policy.Manager == ManagerPresent
}

// declareManager is the second fix for each finding that a missing manager causes.
const declareManager = ", or set `stockOperator: false` in .capiflags.yaml if capiflags-manager runs"

// setAsideTunings removes the tuning and the defaults from an operator resource's target when no manager would apply
// them, so that they cannot hide a crash. They are still checked, and get a warning if they would change anything.
func (p *planner) setAsideTunings(r *resource, target *Target) {
	if p.hasManager || r.NoOperator || target.Request.Tuning == nil && target.Request.Defaults == nil {
		return
	}
	tuned := *target
	target.Settings, target.Request.Tuning = nil, nil
	target.Defaults, target.Request.Defaults, target.Request.Explicit = nil, nil, nil

	p.translateWithResource(r.Resource.Resource, &tuned)
	p.reportSkips(&tuned)
	if tuned.Tuning >= 0 && !p.in.Tunings[tuned.Tuning].Spec.Paused {
		ref := p.tunings.all[tuned.Tuning].ref
		p.report(ref, tuned.Plan, about(translate.SubjectTuning, tuned.Plan.Findings)...)
		if settings, matters := unappliedTuning(&tuned); matters {
			p.report(ref, tuned.Plan, notApplied(r, "move the settings there", settings))
		}
	}
	if tuned.Defaults != nil {
		unapplied := unappliedDefaults(&tuned, r.ExpandedDefaults)
		for _, i := range p.defaultsByAge {
			if settings, matters := unapplied[p.defaultsRef(i)]; matters {
				p.report(p.defaultsRef(i), tuned.Plan, notApplied(r, "run `capiflags expand`", settings))
			}
		}
	}
}

func notApplied(r *resource, fix string, settings []translate.Setting) translate.Finding {
	f := finding(translate.Warning, translate.CodeNotApplied, "spec",
		fmt.Sprintf("nothing applies this to the %s; %s%s", r.ref, fix, declareManager))
	var changes []string
	for _, s := range settings {
		if s.Removed {
			changes = append(changes, "remove "+settingName(s))
		} else {
			changes = append(changes, "set "+settingName(s)+"="+s.Value)
		}
	}
	if len(changes) > 0 {
		f.Detail = "The manager would " + strings.Join(changes, ", ")
	}
	return f
}

// settingName returns a gate's name, or a flag's name with its dashes.
func settingName(s translate.Setting) string {
	if s.Gate != "" {
		return s.Gate
	}
	return "--" + s.Flag
}

// unappliedTuning returns the settings of a target's tuning, and whether they
// may change the arguments that the resource gives by itself.
func unappliedTuning(target *Target) (settings []translate.Setting, matters bool) {
	req := target.Request
	req.Defaults = nil
	with := target.Registry.Translate(req)
	if with.Version == "" || with.Confidence == translate.Unknown {
		return nil, true
	}
	req.Tuning = nil
	without := target.Registry.Translate(req)

	// Equivalent compares the arguments of the request with those of a container.
	req.Manager.Workload.Containers = slices.Clone(req.Manager.Workload.Containers)
	untuned := &req.Manager.Workload.Containers[req.Manager.Container]
	tuned := *untuned
	untuned.Command, untuned.Args, tuned.Command, tuned.Args = without.Command, without.Args, with.Command, with.Args
	settings = slices.DeleteFunc(with.Settings, func(s translate.Setting) bool {
		return s.Subject != translate.SubjectTuning
	})
	return settings, !target.Registry.Equivalent(req, tuned)
}

// unappliedDefaults returns, by DefaultTuning, the settings that a target's resource lacks.
// written holds the flags and gates that expand put in the resource, which may be out of date.
func unappliedDefaults(target *Target, written map[string]string) map[Ref][]translate.Setting {
	unapplied := map[Ref][]translate.Setting{}
	if target.Plan.Version == "" || target.Plan.Confidence == translate.Unknown {
		for _, source := range target.Defaults.Sources {
			unapplied[source] = nil
		}
		return unapplied
	}

	// What expand wrote looks like a person's choice, which no default replaces, so plan without those flags.
	req := target.Request
	args := slices.Clone(managerArgs(req))
	current := withGateEntries(args)
	req.Explicit = slices.Clone(req.Explicit)
	var settings []translate.Setting
	for _, name := range slices.Sorted(maps.Keys(written)) {
		entry := name + "=" + written[name]
		switch on, isGate := target.Defaults.Settings.FeatureGates[name]; {
		case !slices.Contains(current, entry): // A person has edited it since.
		case isGate:
			field := translate.Field("spec.featureGates", name)
			settings = append(settings, translate.Setting{
				Gate: name, Value: strconv.FormatBool(on), Subject: translate.SubjectDefaults, Source: field,
			})
		case strings.HasPrefix(name, "--"):
			args = slices.DeleteFunc(args, func(arg string) bool { return arg == entry })
			req.Explicit = slices.DeleteFunc(req.Explicit, func(flag string) bool { return "--"+flag == name })
		}
	}
	for _, s := range append(settings, target.Registry.Translate(withArgs(req, args)).Settings...) {
		if s.Subject == translate.SubjectDefaults && !slices.Contains(current, settingName(s)+"="+s.Value) {
			source := target.Defaults.Sources[s.Source]
			unapplied[source] = append(unapplied[source], s)
		}
	}
	return unapplied
}

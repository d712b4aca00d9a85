package translate

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/capiflags/capiflags/internal/cmdline"
)

// Departures returns a plan's settings, and every other flag and gate in its arguments that differs from the release's
// own manifest. If the catalog lacks that manifest, every argument counts as different.
func (r *Registry) Departures(req Request, plan Plan) []Setting {
	req.Version = cmp.Or(req.Version, plan.Release)
	p := *r.asWritten(&req).program
	planned, stock := newConfig(p, Container{Command: plan.Command, Args: plan.Args}), newConfig(p, Container{})
	if manifest := p.release.Manifest(); manifest != nil {
		stock = newConfig(p, manifest.Manager.Workload.Containers[manifest.Manager.Container])
	}
	type name struct{ flag, gate string }
	settings, listed := slices.Clone(plan.Settings), map[name]bool{}
	for _, s := range settings {
		listed[name{s.Flag, s.Gate}] = true
	}
	add := func(s Setting) {
		if key := (name{s.Flag, s.Gate}); !listed[key] {
			s.Subject, s.Source = SubjectDeployment, "args"
			listed[key], settings = true, append(settings, s)
		}
	}
	// effective returns a value with its variables at their defaults, and in one spelling.
	effective := func(flag, value string) string {
		if filled, known := (cmdline.Variables{Placeholders: true}).AtDefaults(value); known {
			value = filled
		}
		return cmdline.Canonical(planned.definition(flag).Type, value)
	}
	for _, a := range slices.Concat(planned.line.Arguments, stock.line.Arguments) {
		switch given, shipped := planned.line.Last(a.Name), stock.line.Last(a.Name); {
		case planned.setsGates(a):
		case given == nil:
			s := planned.flagSetting(a.Name, "", origin{})
			s.Removed = true
			add(s)
		case shipped == nil || effective(a.Name, given.Value) != effective(a.Name, shipped.Value):
			add(planned.flagSetting(a.Name, given.Value, origin{}))
		}
	}
	for _, gate := range slices.Concat(planned.installerGates(), stock.installerGates()) {
		given, shipped := planned.gateValue(gate.name).value, stock.gateValue(gate.name).value
		on, err := strconv.ParseBool(effective("", given))
		if stockOn, stockErr := strconv.ParseBool(effective("", shipped)); given != shipped &&
			(err != nil || stockErr != nil || on != stockOn) {
			add(planned.gateSetting(gate.name, given, origin{}))
		}
	}
	slices.SortStableFunc(settings, compareSettings)
	return settings
}

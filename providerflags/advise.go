package providerflags

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/cmdline"
)

// manyWorkers is where a worker count becomes a risk: each worker is a
// goroutine with requests of its own.
const manyWorkers = "10000"

// adviser is the last step. It warns of settings that work, but perhaps not as meant.
type adviser struct{ translation }

func (a adviser) advise(settings []Setting) {
	var lowered []*flag
	for _, s := range settings {
		f := a.release.flags[s.Flag]
		switch {
		case f == nil || s.Gate != "":
		case s.Removed:
			a.adviseOnRemoval(f)
		case a.flags[s.Flag] == nil && a.wants(f, s.Value) != "":
			// The installer's value is already reported as invalid, so it gets no advice.
		default:
			a.adviseOnFlag(f, a.flagValue(s.Flag))
			if f.limitsThroughput() && a.compare(f, s.Value, f.Default) < 0 {
				lowered = append(lowered, f)
			}
		}
	}
	a.adviseOnLowered(lowered)
	// The settings leave out what a person wrote into the Deployment itself.
	for i := range a.line.Arguments {
		given := &a.line.Arguments[i]
		if f := a.release.flags[given.Name]; f != nil && f.caution != nil && !a.setsGates(given) && a.flags[f.Name] == nil &&
			a.line.Last(f.Name) == given && a.subjectOf(given) == SubjectDeployment && !a.isShipped(given) {
			a.adviseOnCaution(f, a.flagValue(f.Name))
		}
	}
	a.adviseOnGates(settings)
	a.adviseOnProbes()
	a.adviseOnProxy()
	a.adviseOnReplicas()
}

// adviseOnCaution passes on what the catalog says of a flag that a person set.
func (a adviser) adviseOnCaution(f *flag, s namedValue) {
	fact := f.caution
	value, known := a.variables().AtDefaults(s.value)
	applies := !f.same(value, f.Default)
	switch {
	case fact.CautionAbove != "":
		applies = a.compare(f, value, fact.CautionAbove) > 0
	case fact.CautionBelow != "":
		applies = a.compare(f, value, fact.CautionBelow) < 0 && a.wants(f, value) == ""
	case fact.CautionAt != "":
		applies = f.same(value, fact.CautionAt)
	}
	if !known || !applies || slices.Contains(fact.CautionUnless, value) || fact.CautionUnlessOn != "" && a.isOn(fact.CautionUnlessOn) {
		return
	}
	caution := ": " + fact.Caution
	if fact.FixedIn != "" {
		caution += "; fixed in " + fact.FixedIn
	}
	a.reportGrouped(Warning, CodeCaution, s.origin, "", "--"+f.Name, caution)
}

func (a adviser) adviseOnGates(settings []Setting) {
	if i := slices.IndexFunc(settings, func(s Setting) bool { return s.Gate != "" }); i >= 0 && a.gatesFlag().caution != nil {
		a.report(Note, CodeCaution, a.gateValue(settings[i].Gate).origin, "--"+a.gatesFlag().Name+": "+a.gatesFlag().caution.Caution)
	}
	// A later release, or a fork, may read a gate that this one does not.
	if !a.inCatalog() {
		return
	}
	for _, name := range a.release.unreadGates {
		given := a.gateValue(name)
		if given.name != name || given.subject == "" {
			continue
		}
		// One variable sets a gate for every provider that ships it, so that is no mistake.
		_, shipped := a.release.ShippedGate(name)
		if !shipped || given.subject == SubjectTuning || given.subject == SubjectResource && !a.isStockGate(name, given) {
			a.reportGrouped(Warning, CodeNoEffect, given.origin, a.release.String()+" accepts but never reads ", name, "; remove the setting")
		}
	}
}

func (a adviser) adviseOnFlag(f *flag, s namedValue) {
	switch {
	case f.Ineffective:
		a.report(Warning, CodeNoEffect, s.origin, a.hints.ineffective(f)+a.hints.instead(f))
	case f.Deprecated:
		a.report(Warning, CodeDeprecated, s.origin, fmt.Sprintf("--%s is deprecated in %s%s", f.Name, a.release, a.hints.instead(f)))
	}
	if value, known := a.variables().AtDefaults(s.value); known && !f.allows(value) {
		a.report(Warning, CodeInvalidValue, s.origin, badValue(f.Name, s.value, f.choices(), s.subject)+" (passed on, since this release may differ)")
	}
	if f.caution != nil {
		a.adviseOnCaution(f, s)
	}
	if f.Type == v1alpha1.TypeZapLevel && strings.EqualFold(s.value, "panic") {
		a.report(Warning, CodeCaution, s.origin, "--"+f.Name+": controller-runtime before v0.21 exits on the level panic; use error")
	}
	if f.countsWorkers() && a.compare(f, s.value, manyWorkers) > 0 {
		a.reportGrouped(Warning, CodeCaution, s.origin, "more than "+manyWorkers+" workers for ", "--"+f.Name, " can exhaust the pod's memory; use fewer")
	}
}

// adviseOnLowered names the highest defaults first, since those flags lose the most.
func (a adviser) adviseOnLowered(flags []*flag) {
	slices.SortStableFunc(flags, func(f, g *flag) int { return a.compare(f, g.Default, f.Default) })
	for _, f := range flags {
		a.reportGrouped(Warning, CodeBelowDefault, a.flagValue(f.Name).origin,
			"is below the default of ", "--"+f.Name+" ("+f.Default+")", "; raise it, or the provider slows down")
	}
}

// compare orders two values of a flag. It returns 0 unless both are known numbers or durations.
func (a adviser) compare(f *flag, value, limit string) int {
	if limit == "" {
		return 0
	}
	value, _ = a.variables().AtDefaults(value)
	x, xOK := cmdline.Number(f.Type, value)
	y, yOK := cmdline.Number(f.Type, limit)
	if !xOK || !yOK {
		return 0
	}
	return cmp.Compare(x, y)
}

func (a adviser) adviseOnRemoval(f *flag) {
	if f.Type == v1alpha1.TypeBool && f.Default == "true" {
		a.report(Warning, CodeNoEffect, a.flagValue(f.Name).origin, fmt.Sprintf(
			"--%s is on by default in %s; to turn it off, set it to false in spec.flags", f.Name, a.release))
	}
}

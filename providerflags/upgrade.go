package providerflags

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/cmdline"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/providerflags/internal/imageref"
)

// Upgrade judges a request as if its provider ran another release. Beyond what
// [Registry.Translate] finds, it warns of defaults that move under the current
// settings. Arguments that came with the current release's manifest are not
// held against the new one, whose manifest replaces them.
func (r *Registry) Upgrade(req Request, to string) Plan {
	before := newConfig(r.asWritten(&req))
	after := r.newTranslation(&req, r.resolveVersion(before.provider, imageref.WithV(to), true))
	plan := after.run()
	if i := slices.IndexFunc(plan.Findings, func(f Finding) bool { return f.Code == CodeUnknownRelease }); i >= 0 {
		plan.Findings[i].Severity = Error // A check that checks nothing must not pass.
	}
	if after.release == nil || before.confidence == Unknown {
		return plan
	}
	u := upgrade{before, after.config}
	for i := range plan.Findings {
		u.downgradeIfShipped(&plan.Findings[i])
	}
	plan.Findings = append(plan.Findings, u.movedDefaults(plan.Settings)...)
	return plan
}

// upgrade holds the same arguments twice: as the current release reads them,
// and translated for the next.
type upgrade struct{ before, after *config }

// downgradeIfShipped lowers a finding on something that the current manifest
// brought. Its original message becomes its detail.
func (u upgrade) downgradeIfShipped(f *Finding) {
	name := cmp.Or(f.Gate, dashed(f.Flag))
	switch {
	case f.Subject != SubjectDeployment || f.Severity == Note || f.Gate+f.Flag == "":
	case u.cameWithManifest(*f):
		f.Severity, f.Detail = Note, f.Message
		f.Message = fmt.Sprintf("%s does not suit %s, but came with the current manifest, which the upgrade replaces", name, u.after.release.Version)
	case u.isAboutGate(*f, u.mayBeShipped):
		f.Severity, f.Detail = Warning, f.Message
		f.Message = fmt.Sprintf("%s does not suit %s; remove it, unless it came with the manifest that the upgrade replaces", name, u.after.release.Version)
	}
}

// cameWithManifest reports whether a finding is about an argument as shipped,
// or about a gate that a manifest variable sets.
func (u upgrade) cameWithManifest(f Finding) bool {
	c := u.before
	if f.Code == CodeUnknownGate || f.Code == CodeLockedGate {
		return u.isAboutGate(f, func(gate namedValue) bool { return c.variables().In(gate.value) })
	}
	for i := range c.line.Arguments {
		a := &c.line.Arguments[i]
		if _, onRecord := c.release.shipped[a.Name]; c.originOf(a).field == f.Field {
			return (onRecord || c.variables().In(a.Value)) && c.isShipped(a)
		}
	}
	return false
}

// isAboutGate reports whether a finding is about one of the installer's gates that pass a test.
func (u upgrade) isAboutGate(f Finding, test func(namedValue) bool) bool {
	return slices.ContainsFunc(u.before.installerGates(), func(gate namedValue) bool {
		return gate.field == f.Field && gate.name == f.Gate && test(gate)
	})
}

// mayBeShipped is for a manifest whose variables are filled in, where a shipped
// gate looks like any other.
func (u upgrade) mayBeShipped(gate namedValue) bool {
	release := u.before.release
	_, shipsGates := release.shipped[u.before.gatesFlag().Name]
	definition, known := release.gates[gate.name]
	return shipsGates && known && cmdline.Same(v1alpha1.TypeBool, gate.value, strconv.FormatBool(definition.Default))
}

// movedDefaults warns of each default that the upgrade changes and nothing overrides.
func (u upgrade) movedDefaults(settings []Setting) Findings {
	c := u.after
	at := origin{subject: SubjectDeployment, field: c.containerField() + ".image"}
	switch {
	case c.Tuning != nil:
		at = inTuning("spec")
	case c.Alone:
		at = origin{subject: SubjectResource, field: "spec.version"}
	}
	var list findingList
	for _, d := range Diff(u.before.release, c.release) {
		if d.Change != DefaultChanged || !u.leavesAtDefault(d, settings) {
			continue
		}
		move := fmt.Sprintf(" moves from %s to %s in %s; set it to keep the old one", text.Name(d.From), text.Name(d.To), d.In)
		if d.Gate {
			list.report(Warning, CodeDefaultMoves, at.ofGate(d.Name), "the default of the gate "+d.Name+move)
		} else {
			list.reportGrouped(Warning, CodeDefaultMoves, at.ofFlag(d.Name), "the default of ", "--"+d.Name, move)
		}
	}
	return list.findings()
}

func (u upgrade) leavesAtDefault(d Difference, settings []Setting) bool {
	if d.Gate {
		return u.after.gateValue(d.Name).subject == ""
	}
	_, shipped := u.after.release.shipped[d.Name]
	set := slices.ContainsFunc(settings, func(s Setting) bool { return s.Flag == d.Name && !s.Removed })
	return !set && !shipped && u.after.line.Last(d.Name) == nil
}

package providerflags

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/cmdline"
	"github.com/capiflags/capiflags/internal/imageref"
	"github.com/capiflags/capiflags/internal/text"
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
// or about a gate that is as shipped or that a manifest variable sets.
func (u upgrade) cameWithManifest(f Finding) bool {
	c := u.before
	if f.Code == CodeUnknownGate || f.Code == CodeLockedGate {
		return u.isAboutGate(f, u.followsManifest)
	}
	for i := range c.line.Arguments {
		a := &c.line.Arguments[i]
		if _, onRecord := c.release.shipped[a.Name]; c.originOf(a).field == f.Field {
			return slices.Contains(c.release.shippedTokens(), c.line.Tokens[a.Index]) ||
				(onRecord || c.variables().In(a.Value)) && c.isShipped(a)
		}
	}
	return false
}

// followsManifest reports whether one of the installer's gates is left to the
// manifest: it is still a variable, or has the value that the manifest gives it.
func (u upgrade) followsManifest(gate namedValue) bool {
	on, shipped := u.before.release.ShippedGate(gate.name)
	return gate.subject == SubjectDeployment &&
		(u.before.variables().In(gate.value) || shipped && cmdline.Same(v1alpha1.TypeBool, gate.value, strconv.FormatBool(on)))
}

// isAboutGate reports whether a finding is about one of the installer's gates that pass a test.
func (u upgrade) isAboutGate(f Finding, test func(namedValue) bool) bool {
	return slices.ContainsFunc(u.before.installerGates(), func(gate namedValue) bool {
		return gate.field == f.Field && gate.name == f.Gate && test(gate)
	})
}

// mayBeShipped is for a release whose manifest the catalog lacks. Once its
// variables are filled in, a shipped gate looks like any other.
func (u upgrade) mayBeShipped(gate namedValue) bool {
	release := u.before.release
	_, shipsGates := release.shipped[u.before.gatesFlag().Name]
	definition, known := release.gates[gate.name]
	return release.catalogManifest() == nil && shipsGates && known && cmdline.Same(v1alpha1.TypeBool, gate.value, strconv.FormatBool(definition.Default))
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
	const advice = " moves from %s to %s in %s; set it to keep the old one"
	for _, d := range Diff(u.before.release, c.release) {
		if d.Change == DefaultChanged && !d.Gate && u.leavesAtDefault(d.Name, settings) {
			list.reportGrouped(Warning, CodeDefaultMoves, at.ofFlag(d.Name), "the default of ", "--"+d.Name,
				fmt.Sprintf(advice, text.Name(d.From), text.Name(d.To), d.In))
		}
	}
	for _, name := range sortedKeys(c.release.gates) {
		if was, in := u.gateFlip(name); in != "" {
			list.report(Warning, CodeDefaultMoves, at.ofGate(name),
				"the default of the gate "+name+fmt.Sprintf(advice, strconv.FormatBool(was), strconv.FormatBool(!was), in))
		}
	}
	return list.findings()
}

func (u upgrade) leavesAtDefault(name string, settings []Setting) bool {
	_, shipped := u.after.release.shipped[name]
	set := slices.ContainsFunc(settings, func(s Setting) bool { return s.Flag == name && !s.Removed })
	return !set && !shipped && u.after.line.Last(name) == nil
}

// gateFlip returns a gate's value before the upgrade, and the release that turns
// it around. That is empty if the gate keeps its value, is set, or has no effect.
func (u upgrade) gateFlip(name string) (was bool, in string) {
	from, to := u.before.release, u.after.release
	if _, had := from.gates[name]; !had || to.IgnoresGate(name) {
		return false, ""
	}
	current := u.after.gateValue(name)
	if current.subject != "" && (u.after.gates[name] != nil || current.name != name || !u.followsManifest(current)) {
		return false, ""
	}
	// A Deployment that lacks a gate which its release ships has arguments of its
	// own, which no new manifest replaces.
	_, shipped := from.ShippedGate(name)
	ownArguments := shipped && current.subject == "" && !u.after.Alone
	valueIn := func(r *Release) bool {
		if on, ok := r.ShippedGate(name); ok && !ownArguments {
			return on
		}
		return r.gates[name].Default
	}
	was = valueIn(from)
	if current.subject != "" {
		value, known := u.before.variables().AtDefaults(current.value)
		if on, err := strconv.ParseBool(value); known && err == nil {
			was = on
		}
	}
	// The change came with the first of the last releases that all have it.
	for _, r := range slices.Backward(append(releasesBetween(from, to), to)) {
		if valueIn(r) == was {
			break
		}
		in = r.Version
	}
	return was, in
}

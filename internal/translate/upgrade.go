package translate

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/imageref"
	"github.com/capiflags/capiflags/internal/text"
)

// Upgrade translates a request as if its provider ran another release. It also warns of defaults that change under
// the current settings, and marks the findings on arguments that came with the current release's manifest.
func (r *Registry) Upgrade(req Request, to string) Plan {
	before := r.asWritten(&req)
	plan, after := translate(r.newProgram(&req, r.resolveVersion(before.provider, imageref.WithV(to), true)))
	if after == nil || before.confidence == Unknown {
		return plan
	}
	u := upgrade{before, after}
	for i, f := range plan.Findings {
		aboutArgument := f.Subject == SubjectDeployment && f.Severity != Note && f.Gate+f.Flag != ""
		plan.Findings[i].Shipped = aboutArgument && u.cameWithManifest(f)
	}
	plan.Findings = append(plan.Findings, u.movedDefaults(plan.Settings)...)
	return plan
}

// upgrade holds the same arguments twice: parsed by the current release, and translated for the target release.
type upgrade struct{ before, after *config }

// cameWithManifest reports whether a finding is about an argument or a gate that the current manifest sets.
func (u upgrade) cameWithManifest(f Finding) bool {
	c := u.before
	if f.Code == CodeUnknownGate || f.Code == CodeLockedGate {
		return slices.ContainsFunc(c.installerGates(), func(gate namedValue) bool {
			return gate.field == f.Field && gate.name == f.Gate && u.followsManifest(gate)
		})
	}
	for _, a := range c.line.Arguments {
		if _, shipped := c.release.shipped[a.Name]; c.originOf(a).field == f.Field {
			return slices.Contains(c.release.shippedTokens(), c.line.Tokens[a.Index]) ||
				(shipped || c.variables().In(a.Value)) && c.isShipped(a)
		}
	}
	return false
}

// followsManifest reports whether one of the installer's gates is still a variable, or has its shipped value.
func (u upgrade) followsManifest(gate namedValue) bool {
	on, shipped := u.before.release.ShippedGate(gate.name)
	return gate.subject == SubjectDeployment && (u.before.variables().In(gate.value) || shipped && gate.is(on))
}

// movedDefaults warns about each default that the upgrade changes and that nothing overrides.
func (u upgrade) movedDefaults(settings []Setting) Findings {
	c := u.after
	at := origin{subject: SubjectDeployment, field: c.containerField + ".image"}
	switch {
	case c.Tuning != nil:
		at = inTuning("spec")
	case c.Alone:
		at = origin{subject: SubjectResource, field: "spec.version"}
	}
	var out report
	const moves = " moves from %s to %s in %s; %s"
	for _, d := range Diff(u.before.release, c.release) {
		if d.Change != DefaultChanged || d.Gate || !u.leavesAtDefault(d.Name, settings) {
			continue
		}
		f := c.release.flags[d.Name]
		old := f.respell(d.From)
		if !f.Ineffective && !f.keepsDefault(d.From) && (!u.meansUnset(f, old) || !u.meansUnset(f, d.To)) {
			out.addGrouped(Warning, CodeDefaultMoves, at.ofFlag(d.Name), "the default of ", "--"+d.Name,
				fmt.Sprintf(moves, text.Name(old), text.Name(d.To), d.In, u.keepFlag(f, old)))
		}
	}
	for _, name := range sortedKeys(c.release.gates) {
		if was, in := u.gateFlip(name); in != "" {
			out.add(Warning, CodeDefaultMoves, at.ofGate(name), "the default of the gate "+name+
				fmt.Sprintf(moves, strconv.FormatBool(was), strconv.FormatBool(!was), in, u.keepGate(name, was)))
		}
	}
	return out.findings()
}

// respell returns the flag's own spelling of another release's value, such as VersionTLS12 for TLS12 or 1.2. It needs
// exactly one choice that differs only by dots and a prefix, and otherwise returns the value unchanged.
func (f *flag) respell(value string) string {
	spellings := slices.DeleteFunc(slices.Clone(f.values), func(choice string) bool {
		a, b := strings.ReplaceAll(choice, ".", ""), strings.ReplaceAll(value, ".", "")
		return a == "" || b == "" || !strings.HasSuffix(a, b) && !strings.HasSuffix(b, a)
	})
	if f.allows(value) || len(spellings) != 1 {
		return value
	}
	return spellings[0]
}

// meansUnset reports whether a default means that no value is set. A program may print such a default in a form that it
// cannot parse, as klog prints :0 for no trace location.
func (u upgrade) meansUnset(f *flag, value string) bool {
	trial := u.upgraded()
	trial.setFlag(f.Name, value, origin{subject: SubjectResource})
	byItself := func(v violation) bool { return len(v.values) == 1 }
	return value == "" || f.Type == v1alpha1.TypeString && !f.listens() &&
		slices.ContainsFunc(trial.violationsBy(f.Name), byItself)
}

const (
	keepOldValue = "set it to keep the old value"
	cannotKeep   = "the old value would stop the provider, so check the new value"
)

// keepFlag says how to keep a flag's old default, after trying that value on the new release.
func (u upgrade) keepFlag(f *flag, old string) string {
	trial := u.upgraded()
	trial.setFlag(f.Name, old, origin{subject: SubjectResource})
	switch {
	case trial.validateValue(f, old) != "" || trial.breaksRule(f.Name):
		return cannotKeep
	case trial.Tuning != nil && !trial.AllowProtected && trial.protection(f.Name) != "":
		return "set it in the installer's arguments to keep the old value"
	}
	return keepOldValue
}

// keepGate is keepFlag for a gate. If a rule ties the gate to another gate that the upgrade moves or adds, it suggests
// holding that gate back too.
func (u upgrade) keepGate(name string, old bool) string {
	trial := u.upgraded()
	if trial.release.gatesFlag() == nil || trial.release.gates[name].Locked {
		return cannotKeep
	}
	trial.setGate(name, strconv.FormatBool(old), origin{subject: SubjectResource})
	held, others := []string{name}, []string{}
	for _, v := range trial.violationsBy(name) {
		for _, other := range v.values {
			gate, isGate := trial.release.gates[other.name]
			was := u.gateDefault(u.before.release, other.name)
			moves := was != u.gateDefault(trial.release, other.name) && !u.isChosen(other.name)
			if isGate && !gate.Locked && moves && other.name != name && trial.breaksRule(name) {
				trial.setGate(other.name, strconv.FormatBool(was), origin{subject: SubjectResource})
				held, others = append(held, other.name), append(others, other.name+"="+strconv.FormatBool(was))
			}
		}
	}
	switch {
	case slices.ContainsFunc(held, trial.breaksRule):
		return cannotKeep
	case len(others) > 0:
		return keepOldValue + ", together with " + text.List(others)
	}
	return keepOldValue
}

// upgraded returns a copy of the configuration in which the gates that no user set have the new release's values.
func (u upgrade) upgraded() *config {
	trial := u.after.clone()
	for name := range trial.release.gates {
		if !u.isChosen(name) {
			trial.setGate(name, strconv.FormatBool(u.gateDefault(trial.release, name)), origin{})
		}
	}
	return trial
}

// violationsBy returns the broken rules that involve a flag or a gate.
func (c *config) violationsBy(name string) []violation {
	return slices.DeleteFunc(c.violations(), func(v violation) bool {
		return !slices.ContainsFunc(v.values, func(value namedValue) bool { return value.name == name })
	})
}

func (c *config) breaksRule(name string) bool { return len(c.violationsBy(name)) > 0 }

func (u upgrade) leavesAtDefault(name string, settings []Setting) bool {
	_, shipped := u.after.release.shipped[name]
	set := slices.ContainsFunc(settings, func(s Setting) bool { return s.Flag == name && !s.Removed })
	return !set && !shipped && u.after.line.Last(name) == nil
}

// isChosen reports whether a user set a gate, so that the upgrade does not change it.
func (u upgrade) isChosen(name string) bool {
	current := u.after.gateValue(name)
	return current.subject != "" && (u.after.gates[name] != nil || current.name != name || !u.followsManifest(current))
}

// gateDefault returns a gate's value in a release when no user sets it.
func (u upgrade) gateDefault(r *Release, name string) bool {
	// If the Deployment lacks a gate that its release ships, it has custom arguments, which a new manifest does not
	// replace.
	_, shipped := u.before.release.ShippedGate(name)
	ownArguments := shipped && u.after.gateValue(name).subject == "" && !u.after.Alone
	if on, ok := r.ShippedGate(name); ok && !ownArguments {
		return on
	}
	return r.gates[name].Default
}

// gateFlip returns a gate's value before the upgrade, and the release that changes it. The release is empty if the gate
// keeps its value, is set by a user, or has no effect.
func (u upgrade) gateFlip(name string) (was bool, in string) {
	from, to := u.before.release, u.after.release
	if _, had := from.gates[name]; !had || to.IgnoresGate(name) || u.isChosen(name) {
		return false, ""
	}
	was = u.gateDefault(from, name)
	if current := u.after.gateValue(name); current.subject != "" {
		if on, known := u.before.parseBool(current.value); known {
			was = on
		}
	}
	// Walk back to the release that made the change.
	for _, r := range slices.Backward(append(releasesBetween(from, to), to)) {
		if u.gateDefault(r, name) == was {
			break
		}
		in = r.Version
	}
	return was, in
}

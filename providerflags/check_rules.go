package providerflags

import (
	"cmp"
	"slices"
	"strings"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/providerflags/internal/rules"
)

// violation is a broken start-up rule, with the values that take part traced to their origins.
type violation struct {
	hint

	values []namedValue
	// uncertain says that the manager may start all the same, as when a variable is unknown.
	uncertain bool
}

// blame returns the first value that a subject sets.
func (v violation) blame(subject Subject) (origin, bool) {
	i := slices.IndexFunc(v.values, func(value namedValue) bool { return value.subject == subject })
	if i < 0 {
		return origin{}, false
	}
	return v.values[i].origin, true
}

// checkRules reports the rules that the final values break. A tuning's setting
// that takes part is withdrawn, which may break or mend other rules.
func (c checker) checkRules() {
	violations := c.violations()
	for c.withdrawOne(violations) {
		violations = c.violations()
	}
	for _, v := range violations {
		severity := Error
		if v.uncertain {
			severity = Warning
		}
		for _, subject := range []Subject{SubjectTuning, SubjectResource, SubjectDeployment} {
			if at, ok := v.blame(subject); ok {
				c.explain(severity, CodeBrokenRule, at, v.hint)
				break
			}
		}
	}
}

func (c checker) withdrawOne(violations []violation) bool {
	for _, v := range violations {
		if at, ok := v.blame(SubjectTuning); ok && !v.uncertain {
			c.explain(Error, CodeBrokenRule, at, v.hint)
			c.withdraw(at)
			return true
		}
	}
	return false
}

// violations returns what would stop the manager as the configuration stands.
func (c *config) violations() []violation {
	violations := c.portViolations()
	for i := range c.release.rules {
		// A release's defaults keep its rules, and most flags are left at them.
		rule := &c.release.rules[i]
		if rule.Gate == "" && !c.isGiven(rule.Flag) && !c.isGiven(cmp.Or(rule.Above, rule.AtLeast)) {
			continue
		}
		broken := rules.Check(rule, c)
		if broken == nil {
			continue
		}
		v := violation{hint: hint{message: c.release.String() + " " + broken.Effect + " if " + broken.Cause + "; " + broken.Fix}}
		for _, value := range broken.Values {
			v.uncertain = v.uncertain || value.Unknown
			if !value.IsGate {
				v.values = append(v.values, c.flagValue(value.Name))
				continue
			}
			gate := c.gateValue(value.Name)
			v.values = append(v.values, gate)
			if c.variables().In(gate.value) || c.Alone && gate.subject == "" {
				v.detail = "If a variable of the installer's already sets the gate, set the gate explicitly too."
			}
		}
		violations = append(violations, v)
	}
	return violations
}

// FlagValue implements [rules.Config].
func (c *config) FlagValue(name string) (rules.Value, bool) {
	f := c.release.flags[name]
	if f == nil || f.Ineffective {
		return rules.Value{}, false
	}
	value := rules.Value{Name: name, Type: f.Type}
	o, a := c.flags[name], c.line.Last(name)
	switch {
	case o != nil && !o.remove:
		value.Text, value.Private = o.value, o.subject == SubjectDeployment
	case o != nil || a == nil:
		value.Text, value.IsDefault = c.flagValue(name).value, true
	case f.Type == v1alpha1.TypeStringSlice:
		var lists []string
		for _, use := range c.line.Uses(name) {
			if use.Value != "" {
				lists = append(lists, use.Value)
			}
		}
		value.Text, value.Private = strings.Join(lists, ","), true
	default:
		value.Text, value.Private = a.Value, c.subjectOf(a) == SubjectDeployment
	}
	filled, known := c.variables().AtDefaults(value.Text)
	value.Text, value.Unknown = filled, !known
	return value, true
}

// GateValue implements [rules.Config].
func (c *config) GateValue(name string) (rules.Value, bool) {
	if _, ok := c.release.gates[name]; !ok {
		return rules.Value{}, false
	}
	value, known := c.variables().AtDefaults(c.gateValue(name).value)
	return rules.Value{Name: name, IsGate: true, Type: v1alpha1.TypeBool, Text: value, Unknown: !known}, true
}

// Package rules evaluates the catalog's start-up rules: the conditions on its
// flags and gates without which a manager exits.
package rules

import (
	"fmt"
	"strconv"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/catalog"
	"github.com/capiflags/capiflags/internal/cmdline"
	"github.com/capiflags/capiflags/internal/text"
)

// Value is what a flag or a gate ends up with.
type Value struct {
	Name   string
	IsGate bool
	Type   v1alpha1.FlagType
	// Text has its variables at their defaults. Unknown says that one has none.
	Text    string
	Unknown bool
	// Private says that only the Deployment sets the value, so that no message may show it.
	Private bool
}

// Config gives a manager's values. It reports false for a flag or gate that
// the release lacks, which voids every rule that names it.
type Config interface {
	FlagValue(name string) (Value, bool)
	GateValue(name string) (Value, bool)
}

// Violation is a broken rule.
type Violation struct {
	// Cause completes "the manager exits if".
	Cause, Fix string
	// Values are those that take part, the rule's own flag or gate first.
	Values []Value
}

// Check returns how a configuration breaks a rule. It returns nil when the
// rule holds or cannot be judged.
func Check(rule *catalog.Rule, config Config) *Violation {
	var v *Violation
	if rule.Gate != "" {
		v = checkGate(rule.Gate, config)
	} else {
		v = checkBounds(rule, config)
	}
	if v == nil {
		return nil
	}
	if rule.WhenFlag != "" {
		when, ok := config.FlagValue(rule.WhenFlag)
		if !ok || !when.is(true) {
			return nil
		}
		v.Values = append(v.Values, when)
	}
	var gates []string
	for _, name := range []string{rule.WhenGate, rule.AndGate} {
		if name == "" {
			continue
		}
		when, ok := config.GateValue(name)
		if !ok || !when.is(true) && !when.Unknown {
			return nil
		}
		v.Values, gates = append(v.Values, when), append(gates, name)
	}
	if len(gates) > 0 {
		v.Cause += " with " + text.List(gates) + " on"
		v.Fix += ", or turn " + gates[0] + " off"
	}
	return v
}

func (v Value) is(want bool) bool {
	on, err := strconv.ParseBool(v.Text)
	return err == nil && on == want
}

// shown names a flag, with its value where that may be shown.
func (v Value) shown() string {
	if v.Private {
		return "--" + v.Name
	}
	return "--" + v.Name + " (" + text.Name(cmdline.Canonical(v.Type, v.Text)) + ")"
}

func checkGate(name string, config Config) *Violation {
	gate, ok := config.GateValue(name)
	if !ok || !gate.is(false) {
		return nil
	}
	return &Violation{Cause: name + " is off", Fix: "turn it on", Values: []Value{gate}}
}

func checkBounds(rule *catalog.Rule, config Config) *Violation {
	flag, ok := config.FlagValue(rule.Flag)
	n, isNumber := cmdline.Number(flag.Type, flag.Text)
	if !ok || !isNumber {
		return nil
	}
	violation := func(relation, bound, fix string, others ...Value) *Violation {
		return &Violation{Cause: fmt.Sprintf("--%s is %s %s", flag.Name, relation, bound), Fix: fix, Values: append([]Value{flag}, others...)}
	}
	number := func(s string) (float64, bool) {
		if s == "" {
			return 0, false
		}
		return cmdline.Number(flag.Type, s)
	}
	if limit, ok := number(rule.Min); ok && n < limit {
		return violation("below", rule.Min, "raise it")
	}
	if limit, ok := number(rule.Max); ok && n > limit {
		return violation("above", rule.Max, "lower it")
	}
	other, _ := config.FlagValue(rule.AtLeast)
	if limit, ok := number(other.Text); ok && n < limit {
		return violation("below", other.shown(), "change one", other)
	}
	other, _ = config.FlagValue(rule.Above)
	if limit, ok := number(other.Text); ok && n <= limit {
		return violation("not above", other.shown(), "change one", other)
	}
	return nil
}

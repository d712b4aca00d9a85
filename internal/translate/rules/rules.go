// Package rules evaluates the catalog's start-up rules. If its flags and gates break a rule, a manager exits or never
// starts to reconcile.
package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/catalog"
	"github.com/capiflags/capiflags/internal/cmdline"
	"github.com/capiflags/capiflags/internal/text"
)

// Value is the final value of a flag or a gate.
type Value struct {
	Name   string
	IsGate bool
	Type   v1alpha1.FlagType
	// Text has its variables at their defaults. Unknown says that a variable has no default.
	Text    string
	Unknown bool
	// IsDefault says that nothing sets the value. Private says that only the Deployment sets it, so no message may show
	// it.
	IsDefault, Private bool
}

// Config provides a manager's values. It reports false for a flag or gate that the release lacks, which disables every
// rule that needs that name.
type Config interface {
	FlagValue(name string) (Value, bool)
	GateValue(name string) (Value, bool)
}

// Violation is a broken rule.
type Violation struct {
	// Effect, Cause and Fix make the sentence "the manager EFFECT if CAUSE; FIX".
	Effect, Cause, Fix string
	// Values are the values involved, starting with the rule's own flag or gate.
	Values []Value
}

// Check returns how a configuration breaks a rule. It returns nil if the rule holds or cannot be evaluated.
func Check(rule *catalog.Rule, config Config) *Violation {
	var v *Violation
	if rule.Gate != "" {
		v = checkGate(rule.Gate, config)
	} else if flag, ok := config.FlagValue(rule.Flag); ok && !flag.Unknown {
		v = cmp.Or(checkChoice(rule, flag), checkFormat(rule, flag), checkBounds(rule, flag, config))
	}
	if v == nil || !v.addConditions(rule, config) {
		return nil
	}
	v.Effect = cmp.Or(rule.Effect, "exits")
	return v
}

// addConditions reports whether the rule applies, and adds the values that make it apply.
func (v *Violation) addConditions(rule *catalog.Rule, config Config) bool {
	for name, exempt := range rule.Unless {
		if flag, ok := config.FlagValue(name); ok && (flag.Unknown || flag.Text == exempt) {
			return false
		}
	}
	if rule.WhenFlag != "" {
		when, ok := config.FlagValue(rule.WhenFlag)
		if !ok || !when.is(true) {
			return false
		}
		v.Values = append(v.Values, when)
	}
	if len(rule.WhenSet) > 0 {
		i := slices.IndexFunc(rule.WhenSet, func(name string) bool {
			when, ok := config.FlagValue(name)
			return ok && when.isSet()
		})
		if i < 0 {
			return false
		}
		when, _ := config.FlagValue(rule.WhenSet[i])
		v.Values = append(v.Values, when)
		v.Cause, v.Fix = v.Cause+" with --"+when.Name, "change one"
	}
	var gates []string
	for _, name := range []string{rule.WhenGate, rule.AndGate} {
		if name == "" {
			continue
		}
		when, ok := config.GateValue(name)
		if !ok || !when.is(true) && !when.Unknown {
			return false
		}
		v.Values, gates = append(v.Values, when), append(gates, name)
	}
	if len(gates) > 0 {
		v.Cause += " with " + text.List(gates) + " on"
		v.Fix += ", or turn " + gates[0] + " off"
	}
	return true
}

func (v Value) is(want bool) bool {
	on, err := strconv.ParseBool(v.Text)
	return err == nil && on == want
}

// isSet reports whether a switch is on, or any other flag has a value.
func (v Value) isSet() bool {
	if v.Type == v1alpha1.TypeBool {
		return v.is(true)
	}
	return strings.Trim(v.Text, ", ") != ""
}

// shown formats a flag for a message, with its value unless the value is private.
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

func checkChoice(rule *catalog.Rule, flag Value) *Violation {
	switch {
	case rule.Is != "" && !cmdline.Same(flag.Type, flag.Text, rule.Is):
		return &Violation{Cause: "--" + flag.Name + " is not " + rule.Is, Fix: "change it", Values: []Value{flag}}
	case rule.IsNot != "" && cmdline.Same(flag.Type, flag.Text, rule.IsNot):
		return &Violation{Cause: "--" + flag.Name + " is " + rule.IsNot, Fix: "change it", Values: []Value{flag}}
	default:
		return nil
	}
}

func checkBounds(rule *catalog.Rule, flag Value, config Config) *Violation {
	if rule.Min == "" && rule.Max == "" && rule.AtLeast == "" && rule.Above == "" {
		return nil
	}
	number := func(s string) (float64, bool) {
		if s == "" {
			return 0, false
		}
		if rule.Order != nil {
			i := slices.Index(rule.Order, s)
			return float64(i), i >= 0
		}
		return cmdline.Number(flag.Type, s)
	}
	n, ok := number(flag.Text)
	if !ok {
		return nil
	}
	violation := func(relation, fix string, others ...Value) *Violation {
		values := append([]Value{flag}, others...)
		return &Violation{Cause: "--" + flag.Name + " is " + relation, Fix: fix, Values: values}
	}
	if limit, ok := number(rule.Min); ok && n < limit {
		if rule.Min == "1ns" {
			return violation("not above zero", "raise it")
		}
		return violation("below "+rule.Min, "raise it")
	}
	if limit, ok := number(rule.Max); ok && n > limit {
		return violation("above "+rule.Max, "lower it")
	}
	other, _ := config.FlagValue(cmp.Or(rule.AtLeast, rule.Above))
	switch limit, ok := number(other.Text); {
	case ok && rule.AtLeast != "" && n < limit:
		return violation("below "+other.shown(), "change one", other)
	case ok && rule.Above != "" && rule.Factor == 0 && n <= limit:
		return violation("not above "+other.shown(), "change one", other)
	case ok && rule.Factor != 0 && n <= limit*rule.Factor:
		return violation(fmt.Sprintf("not above %g x %s", rule.Factor, other.shown()), "change one", other)
	default:
		return nil
	}
}

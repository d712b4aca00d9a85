package providerflags

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/capiflags/capiflags/internal/catalog"
)

// operand is the value that a flag or a gate ends up with.
type operand struct {
	name   string
	isGate bool
	value  string
	// origin is empty for a default.
	origin
}

// flagValue returns a flag's value once the wishes are applied.
func (t *translation) flagValue(name string) operand {
	w := t.flags[name]
	if w != nil && !w.remove {
		return operand{name: name, value: w.value, origin: w.origin}
	}
	if w != nil {
		return operand{name: name, value: t.definition(name).Default, origin: w.origin}
	}
	if a := t.line.last(name); a != nil {
		return operand{name: name, value: a.value, origin: t.originOf(a)}
	}
	if shipped, ok := t.release.shipped[name]; ok && t.Alone {
		return operand{name: name, value: shipped}
	}
	return operand{name: name, value: t.definition(name).Default}
}

// gateValue returns a gate's state once the wishes are applied.
func (t *translation) gateValue(name string) operand {
	gate := t.release.gates[name]
	deciders := []string{name}
	for stageGate, stage := range stageGates {
		if stage == gate.Stage {
			deciders = append(deciders, stageGate)
		}
	}
	installer := t.installerGates()
	for _, decider := range deciders {
		if w := t.gates[decider]; w != nil {
			return operand{name: decider, isGate: true, value: w.value, origin: w.origin}
		}
		for _, s := range slices.Backward(installer) {
			if s.name == decider {
				return operand{name: decider, isGate: true, value: s.value, origin: s.origin}
			}
		}
	}
	return operand{name: name, isGate: true, value: strconv.FormatBool(gate.Default)}
}

// enforceRules reports the rules that the final values break. A tuning's
// setting that takes part is withdrawn, which may break or mend other rules.
func (t *translation) enforceRules() {
	for t.withdrawOne() {
	}
	for _, rule := range t.release.rules {
		message, operands := t.breach(rule)
		severity := Error
		if !t.certain(operands) {
			severity = Warning
		}
		for _, subject := range []Subject{SubjectTuning, SubjectResource, SubjectDeployment} {
			if i := indexOfSubject(operands, subject); i >= 0 {
				t.report(severity, CodeBrokenRule, operands[i].origin, message)
				break
			}
		}
	}
}

func (t *translation) withdrawOne() bool {
	for _, rule := range t.release.rules {
		message, operands := t.breach(rule)
		i := indexOfSubject(operands, SubjectTuning)
		if i < 0 || !t.certain(operands) {
			continue
		}
		culprit, wishes := operands[i], t.flags
		if culprit.isGate {
			wishes = t.gates
		}
		t.report(Error, CodeBrokenRule, culprit.origin, message)
		if wishes[culprit.name] = wishes[culprit.name].below; wishes[culprit.name] == nil {
			delete(wishes, culprit.name)
		}
		return true
	}
	return false
}

// certain reports whether a breach rests on no variable whose value is unknown.
func (t *translation) certain(operands []operand) bool {
	return !slices.ContainsFunc(operands, func(o operand) bool {
		_, known := t.presumed(o.value)
		return !known
	})
}

func indexOfSubject(operands []operand, subject Subject) int {
	return slices.IndexFunc(operands, func(o operand) bool { return o.subject == subject })
}

// breach describes how a rule is broken, and returns the values that take
// part, its subject first. It returns none when the rule holds or cannot be judged.
func (t *translation) breach(rule catalog.Rule) (string, []operand) {
	if !t.knowsNamesOf(rule) {
		return "", nil
	}
	fault, operands := t.unmet(rule)
	if fault == "" {
		return "", nil
	}
	var conditions []string
	fix, doubt := "change the value", ""
	if rule.Gate != "" {
		fix = "turn " + rule.Gate + " on"
	}
	if rule.WhenFlag != "" {
		if !t.isOn(rule.WhenFlag) {
			return "", nil
		}
		conditions, operands = append(conditions, "--"+rule.WhenFlag+" is on"), append(operands, t.flagValue(rule.WhenFlag))
	}
	for _, gate := range slices.DeleteFunc([]string{rule.WhenGate, rule.AndGate}, func(name string) bool { return name == "" }) {
		when := t.gateValue(gate)
		if on, _ := t.truth(when); !on && t.certain([]operand{when}) {
			return "", nil
		}
		conditions, operands = append(conditions, "the gate "+gate+" is on"), append(operands, when)
		fix += ", or turn " + gate + " off"
	}
	if slices.ContainsFunc(operands, func(o operand) bool { return o.isGate && (t.isVariable(o.value) || t.Alone && o.subject == "") }) {
		doubt = " (if a variable already does, set the gate explicitly too)"
	}
	if len(conditions) > 0 {
		fault += " while " + list(conditions)
	}
	return fmt.Sprintf("%s exits if %s; %s%s", t.release, fault, fix, doubt), operands
}

func (t *translation) knowsNamesOf(rule catalog.Rule) bool {
	for _, name := range []string{rule.Flag, rule.Above, rule.AtLeast, rule.WhenFlag} {
		if f := t.release.flags[name]; name != "" && (f == nil || f.Ineffective) {
			return false
		}
	}
	for _, name := range []string{rule.Gate, rule.WhenGate, rule.AndGate} {
		if _, ok := t.release.gates[name]; name != "" && !ok {
			return false
		}
	}
	return true
}

func (t *translation) truth(o operand) (on, known bool) {
	value, known := t.presumed(o.value)
	on, err := strconv.ParseBool(value)
	return on, known && err == nil
}

// unmet says how a rule's subject fails it, if it does.
func (t *translation) unmet(rule catalog.Rule) (string, []operand) {
	if rule.Gate != "" {
		gate := t.gateValue(rule.Gate)
		if on, known := t.truth(gate); known && !on {
			return "the gate " + rule.Gate + " is off", []operand{gate}
		}
		return "", nil
	}
	f, subject := t.release.flags[rule.Flag], t.flagValue(rule.Flag)
	for _, bound := range []struct {
		limit, other, words string
		fails               []int
	}{
		{limit: rule.Min, words: "below", fails: []int{-1}},
		{limit: rule.Max, words: "above", fails: []int{1}},
		{other: rule.AtLeast, words: "below", fails: []int{-1}},
		{other: rule.Above, words: "not above", fails: []int{-1, 0}},
	} {
		other, shown := operand{value: bound.limit}, bound.limit
		if bound.other != "" {
			other = t.flagValue(bound.other)
		}
		if order, ok := t.compare(f, subject.value, other.value); !ok || !slices.Contains(bound.fails, order) {
			continue
		}
		if bound.other != "" {
			shown = "--" + bound.other
			if other.subject != SubjectDeployment {
				shown += " (" + plain(f.canonical(other.value)) + ")"
			}
		}
		return fmt.Sprintf("--%s is %s %s", rule.Flag, bound.words, shown), []operand{subject, other}
	}
	return "", nil
}

// compare orders two values of a flag, if both are known numbers or durations.
func (t *translation) compare(f *flag, a, b string) (order int, ok bool) {
	if a == "" || b == "" {
		return 0, false
	}
	a, _ = t.presumed(a)
	b, _ = t.presumed(b)
	x, xOK := f.magnitude(a)
	y, yOK := f.magnitude(b)
	return cmp.Compare(x, y), xOK && yOK
}

package source

import (
	"go/constant"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/capiflags/capiflags/api/v1alpha1"
)

const gatesFlag = "feature-gates"

// gateSet is a FeatureGate of component-base.
type gateSet struct {
	gates map[string]v1alpha1.FeatureGate
	// gaps are the reasons why gates may be inaccurate. They are reported only if a flag controls the set.
	gaps []string
}

func newGateSet() *gateSet { return &gateSet{gates: map[string]v1alpha1.FeatureGate{}} }

func (s *gateSet) clone() *gateSet {
	return &gateSet{gates: maps.Clone(s.gates), gaps: slices.Clone(s.gaps)}
}

// flagValue is the value that parsing writes to a flag's variable. Its content is unknown, but it can be traced to
// the code that uses it.
type flagValue struct{ flagState *flagState }

func callFeatureGatePackage(name string, args tuple) (value, bool) {
	switch {
	case name == "Feature" || name == "FeatureGate" || name == "MutableFeatureGate":
		return args.at(0), true
	case strings.HasPrefix(name, "New") && strings.Contains(name, "FeatureGate"):
		return newGateSet(), true
	}
	return nil, false
}

func (in *interpreter) callGateSet(set *gateSet, name string, args tuple) value {
	switch name {
	case "Add", "AddVersioned":
		in.addGates(set, args.at(0))
	case "AddFlag":
		flags, ok := firstOf[*flagSet](args)
		if !ok {
			in.addGap("feature gates are added to a flag set that cannot be followed")
			break
		}
		state := &flagState{typ: v1alpha1.TypeMapStringBool, gates: set}
		in.add(flags, newDefinition(constant.MakeString(gatesFlag), state))
	case "Set", "SetFromMap":
		in.setGates(set, args.at(0))
	case "OverrideDefault":
		in.switchGate(set, args.at(0), args.at(1))
	case "DeepCopy":
		return set.clone()
	default:
		return nil
	}
	return zero{}
}

func (in *interpreter) addGates(set *gateSet, specs value) {
	entries := iterable(specs)
	if entries.incomplete || in.conditionalDepth > 0 || !entries.isMap && len(entries.items) > 0 {
		set.gaps = append(set.gaps, in.describeGap("feature gates are added from a list that cannot be computed"))
	}
	for i, key := range entries.keys {
		name, named := gateName(key)
		gate, complete := in.gateSpec(entries.items[i].value)
		if !named || !complete {
			set.gaps = append(set.gaps, in.describeGap("a feature gate's name or default cannot be computed"))
		}
		if named {
			gate.Name = name
			set.gates[name] = gate
		}
	}
}

// gateName returns the name of the gate that key stands for. The value of a library's constant is unavailable, but
// by convention the constant has the same name as its gate.
func gateName(key value) (string, bool) {
	if name, ok := key.(symbol); ok {
		return name.name, libraries().Packages[name.pkg].Registry != nil
	}
	return asString(key)
}

// gateSpec reads a FeatureSpec, or the last of a gate's versioned specs.
func (in *interpreter) gateSpec(v value) (gate v1alpha1.FeatureGate, complete bool) {
	if versions, ok := v.(*collection); ok && len(versions.items) > 0 && !versions.incomplete {
		v = versions.items[len(versions.items)-1].value
	}
	spec, ok := v.(*object)
	if !ok || spec.typ.literal != nil {
		return gate, false
	}
	gate.Default, complete = asBool(in.member(spec, "Default").value)
	gate.Locked, _ = asBool(in.member(spec, "LockToDefault").value)
	switch stage := in.member(spec, "PreRelease").value.(type) {
	case zero:
		gate.Stage = v1alpha1.StageGA
	case symbol:
		if slices.Contains(v1alpha1.Stages(), v1alpha1.Stage(stage.name)) {
			gate.Stage = v1alpha1.Stage(stage.name)
		}
	}
	return gate, complete
}

// setGates handles Set and SetFromMap. The argument is either hard-coded or the value of a flag.
func (in *interpreter) setGates(set *gateSet, v value) {
	if flag, ok := v.(flagValue); ok {
		flag.flagState.gates = set
	}
	if pairs, ok := v.(*collection); ok {
		for i, key := range pairs.keys {
			in.switchGate(set, key, pairs.items[i].value)
		}
	}
	text, _ := asString(v)
	for pair := range strings.SplitSeq(text, ",") {
		name, state, _ := strings.Cut(pair, "=")
		if on, err := strconv.ParseBool(state); err == nil {
			in.switchGate(set, constant.MakeString(name), constant.MakeBool(on))
		}
	}
}

func (in *interpreter) switchGate(set *gateSet, key, state value) {
	name, _ := gateName(key)
	gate, exists := set.gates[name]
	if on, ok := asBool(state); ok && exists && in.conditionalDepth == 0 && !in.parsed() {
		gate.Default = on
		set.gates[name] = gate
	}
}

// findOwnGates supports a program that takes its gates as a string flag and parses the string itself. If the
// parser's package has exactly one map from names to booleans, the keys of that map are the gates.
func (in *interpreter) findOwnGates(flag *flagState, parser *pkg) {
	if flag.gates != nil || flag.typ != v1alpha1.TypeString {
		return
	}
	var tables []*gateSet
	for _, g := range parser.globals {
		if table, ok := g.cell.value.(*collection); ok && table.isMap && !table.incomplete && len(table.items) > 0 {
			if set, ok := in.gatesFromTable(table); ok {
				tables = append(tables, set)
			}
		}
	}
	if len(tables) == 1 {
		flag.gates = tables[0]
	}
}

// gatesFromTable reads a map from names to booleans, or to structs that hold one boolean.
func (in *interpreter) gatesFromTable(table *collection) (*gateSet, bool) {
	set := newGateSet()
	for i, key := range table.keys {
		state := table.items[i].value
		if holder, ok := state.(*object); ok && len(holder.typ.fields()) == 1 {
			state = in.member(holder, holder.typ.fields()[0].name).value
		}
		name, named := asString(key)
		on, isSwitch := asBool(state)
		if !named || !isSwitch {
			return nil, false
		}
		set.gates[name] = v1alpha1.FeatureGate{Name: name, Default: on}
	}
	return set, true
}

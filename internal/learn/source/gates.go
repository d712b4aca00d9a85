package source

import (
	"go/constant"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/capiflags/capiflags/api/v1alpha1"
)

// gateSet is a FeatureGate of component-base.
type gateSet struct {
	gates map[string]v1alpha1.FeatureGate
	// gaps say why gates may be wrong. They count only if a flag switches the set.
	gaps []string
}

func newGateSet() *gateSet { return &gateSet{gates: map[string]v1alpha1.FeatureGate{}} }

// given is the value of a variable that a flag has written to.
type given struct{ setting *setting }

func callFeatureGatePackage(name string, args arguments) (value, bool) {
	switch {
	case name == "Feature" || name == "FeatureGate" || name == "MutableFeatureGate":
		return args.at(0), true
	case strings.HasPrefix(name, "New") && strings.Contains(name, "FeatureGate"):
		return newGateSet(), true
	}
	return nil, false
}

func (in *interpreter) callGateSet(set *gateSet, name string, args arguments) (value, bool) {
	switch name {
	case "Add", "AddVersioned":
		in.addGates(set, args.at(0))
	case "AddFlag":
		flags, ok := firstOf[*flagSet](args)
		if !ok {
			in.report("feature gates are added to a flag set that cannot be followed")
			break
		}
		in.add(flags, newDefinition(constant.MakeString("feature-gates"), &setting{typ: v1alpha1.TypeMapStringBool, gates: set}))
	case "Set", "SetFromMap":
		in.setGates(set, args.at(0))
	case "OverrideDefault":
		in.switchGate(set, args.at(0), args.at(1))
	case "DeepCopy":
		return &gateSet{gates: maps.Clone(set.gates), gaps: slices.Clone(set.gaps)}, true
	default:
		return nil, true
	}
	return zero{}, true
}

func (in *interpreter) addGates(set *gateSet, specs value) {
	entries := iterable(specs)
	if entries.open || in.doubt > 0 || !entries.isMap && len(entries.items) > 0 {
		set.gaps = append(set.gaps, in.note("feature gates are added from a list that cannot be computed"))
	}
	for i, key := range entries.keys {
		name, named := gateName(key)
		gate, complete := in.gateSpec(entries.items[i].value)
		if !named || !complete {
			set.gaps = append(set.gaps, in.note("a feature gate's name or default cannot be computed"))
		}
		if named {
			gate.Name = name
			set.gates[name] = gate
		}
	}
}

// gateName also knows the constants of a library's gates, which are named as their values.
func gateName(key value) (string, bool) {
	if name, ok := key.(symbol); ok {
		return name.name, libraries().Packages[name.pkg].Registry != nil
	}
	return asString(key)
}

// gateSpec reads a FeatureSpec, or the last of a gate's versioned specs.
func (in *interpreter) gateSpec(v value) (gate v1alpha1.FeatureGate, complete bool) {
	if versions, ok := v.(*collection); ok && len(versions.items) > 0 && !versions.open {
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

// setGates handles both the program's own choices and its passing on of a flag's value.
func (in *interpreter) setGates(set *gateSet, v value) {
	if flag, ok := v.(given); ok {
		flag.setting.gates = set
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
	if on, ok := asBool(state); ok && exists && in.doubt == 0 && !in.parsed() {
		gate.Default = on
		set.gates[name] = gate
	}
}

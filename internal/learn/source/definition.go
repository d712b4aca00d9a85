package source

import (
	"go/constant"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/capiflags/capiflags/api/v1alpha1"
)

// flagDefinition is one flag. The fields that the program may assign to are cells.
type flagDefinition struct {
	name, shorthand, deprecated cell
	*flagState
}

// flagState is the type and value of a flag. Copies of a flag in other flag sets share its flagState.
type flagState struct {
	typ v1alpha1.FlagType
	// initial is the flag's default.
	initial string
	// target is the variable that parsing writes to.
	target *cell
	// gates is set if this is the flag that turns feature gates on and off.
	gates *gateSet
}

func newDefinition(name value, s *flagState) *flagDefinition {
	empty := cell{value: zero{}}
	return &flagDefinition{name: cell{value: name}, shorthand: empty, deprecated: empty, flagState: s}
}

// asPflag converts a flag of the flag package, as pflag does.
func (d *flagDefinition) asPflag() *flagDefinition {
	converted := newDefinition(d.name.value, d.flagState)
	if name, _ := asString(d.name.value); len(name) == 1 {
		converted.shorthand.value = d.name.value
	}
	return converted
}

func (d *flagDefinition) field(name string) *cell {
	switch name {
	case "Name":
		return &d.name
	case "Shorthand":
		return &d.shorthand
	case "Deprecated":
		return &d.deprecated
	case "Value":
		return &cell{value: d}
	}
	return &cell{}
}

// setFlag handles Value.Set. A value set before parsing is the effective default, although help omits it.
func (in *interpreter) setFlag(flag *flagDefinition, v value) value {
	if in.parsed() {
		return nil
	}
	text, ok := asString(v)
	if duration, err := time.ParseDuration(text); err == nil && flag.typ == v1alpha1.TypeDuration {
		text = duration.String()
	}
	if !ok || in.conditionalDepth > 0 {
		text = ""
	}
	flag.initial = text
	return zero{}
}

// valueKinds are the stems of the methods that define a flag, such as Int in IntVarP.
var valueKinds = strings.Fields(`Bool BoolFunc BoolSlice BytesBase64 BytesHex Count Duration DurationSlice
	Float32 Float32Slice Float64 Float64Slice Func IP IPMask IPNet IPNetSlice IPSlice Int Int8 Int16 Int32 Int32Slice
	Int64 Int64Slice IntSlice String StringArray StringSlice StringToInt StringToInt64 StringToString Text Time
	Uint Uint8 Uint16 Uint32 Uint64 UintSlice`)

// define handles Int, IntP, IntVar, IntVarP, Var, VarP, VarPF and similar methods, and ignores all others.
func (in *interpreter) define(set *flagSet, methodName string, args tuple) value {
	kind, hasShorthand := strings.Replace(methodName, "VarPF", "VarP", 1), false
	if !slices.Contains(valueKinds, kind) {
		kind, hasShorthand = strings.CutSuffix(kind, "P")
	}
	kind, hasTarget := strings.CutSuffix(kind, "Var")
	if kind != "" && !slices.Contains(valueKinds, kind) || len(args) < 2 {
		return nil
	}
	var target value = in.newCell(nil)
	if hasTarget {
		target, args = args[0], args[1:]
	}
	flag := newDefinition(args.at(0), nil)
	if hasShorthand {
		flag.shorthand.value, args = args.at(1), args[1:]
	}
	if kind == "" {
		flag.flagState = in.customState(target)
	} else {
		flag.flagState = in.typedState(kind, target, args.at(1))
	}
	in.add(set, flag)
	if kind == "" {
		return flag
	}
	return target
}

func (in *interpreter) typedState(kind string, target, initial value) *flagState {
	typ := v1alpha1.FlagType(strings.ToLower(kind[:1]) + kind[1:])
	if kind == "BoolFunc" {
		typ, initial = v1alpha1.TypeBool, nil
	}
	if !slices.Contains(v1alpha1.FlagTypes(), typ) {
		typ = v1alpha1.TypeUnknown
	}
	s := &flagState{typ: typ, initial: formatDefault(typ, initial)}
	if pointer, ok := target.(*cell); ok {
		s.target = pointer
		in.store(pointer, initial)
	}
	return s
}

// customState reads the first argument of Var.
func (in *interpreter) customState(v value) *flagState {
	s := &flagState{typ: v1alpha1.TypeUnknown}
	s.target, _ = v.(*cell)
	switch custom := deref(v).(type) {
	case *flagDefinition:
		return custom.flagState
	case *gateSet:
		s.typ, s.gates = v1alpha1.TypeMapStringBool, custom
	case *object:
		if custom.typ.external == (symbol{cliFlagPackage, "MapStringBool"}) {
			s.typ = v1alpha1.TypeMapStringBool
			s.target, _ = in.member(custom, "Map").value.(*cell)
		}
	}
	return s
}

// formatDefault formats a value as the flag's type does. It returns "" if the value is unknown.
func formatDefault(typ v1alpha1.FlagType, v value) string {
	number, isWhole := asInt(v)
	switch typ {
	case v1alpha1.TypeString:
		text, _ := asString(v)
		return text
	case v1alpha1.TypeStringSlice, v1alpha1.TypeStringArray:
		items, _ := asStrings(v)
		return strings.Join(items, ",")
	case v1alpha1.TypeBool:
		if truth, ok := asBool(v); ok {
			return strconv.FormatBool(truth)
		}
	case v1alpha1.TypeDuration:
		if isWhole {
			return time.Duration(number).String()
		}
	case v1alpha1.TypeUnknown:
	default:
		if isWhole {
			return strconv.FormatInt(number, 10)
		}
		if c, ok := v.(constant.Value); ok && isNumber(c) {
			fraction, _ := constant.Float64Val(c)
			return strconv.FormatFloat(fraction, 'g', -1, 64)
		}
	}
	return ""
}

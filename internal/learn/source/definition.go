package source

import (
	"go/constant"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/capiflags/capiflags/api/v1alpha1"
)

// definition is one flag. The program may write to the parts that are cells.
type definition struct {
	name, shorthand, deprecated cell
	*setting
}

// setting is a flag's value, which copies of the flag share.
type setting struct {
	typ v1alpha1.FlagType
	// initial is the value when the command line does not give one.
	initial string
	// target is the variable that parsing writes to.
	target *cell
	// gates is set for the flag that switches them.
	gates *gateSet
}

func newDefinition(name value, s *setting) *definition {
	return &definition{name: cell{value: name}, shorthand: cell{value: zero{}}, deprecated: cell{value: zero{}}, setting: s}
}

// asPflag converts a flag of the flag package, as pflag does.
func (d *definition) asPflag() *definition {
	converted := newDefinition(d.name.value, d.setting)
	if name, _ := asString(d.name.value); len(name) == 1 {
		converted.shorthand.value = d.name.value
	}
	return converted
}

func (in *interpreter) definitionMember(flag *definition, name string) *cell {
	switch name {
	case "Name":
		return &flag.name
	case "Shorthand":
		return &flag.shorthand
	case "Deprecated":
		return &flag.deprecated
	case "Value":
		return &cell{value: flag}
	case "Set":
		return &cell{value: method{flag, name}}
	}
	return &cell{}
}

// callFlagValue follows a value that the program sets before parsing, which
// becomes the default in all but the help text.
func (in *interpreter) callFlagValue(flag *definition, name string, args arguments) value {
	if name != "Set" || in.parsed() {
		return nil
	}
	text, ok := asString(args.at(0))
	if duration, err := time.ParseDuration(text); err == nil && flag.typ == v1alpha1.TypeDuration {
		text = duration.String()
	}
	if !ok || in.doubt > 0 {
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

// define handles Int, IntP, IntVar, IntVarP, Var, VarP, VarPF and their like.
// Any other method changes no flag.
func (in *interpreter) define(set *flagSet, methodName string, args arguments) value {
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
		flag.setting = in.customSetting(target)
	} else {
		flag.setting = in.typedSetting(kind, target, args.at(1))
	}
	in.add(set, flag)
	if kind == "" {
		return flag
	}
	return target
}

func (in *interpreter) typedSetting(kind string, target, initial value) *setting {
	typ := v1alpha1.FlagType(strings.ToLower(kind[:1]) + kind[1:])
	if kind == "BoolFunc" {
		typ, initial = v1alpha1.TypeBool, nil
	}
	if !slices.Contains(v1alpha1.FlagTypes(), typ) {
		typ = v1alpha1.TypeUnknown
	}
	s := &setting{typ: typ, initial: spell(typ, initial)}
	if pointer, ok := target.(*cell); ok {
		s.target = pointer
		in.store(pointer, initial)
	}
	return s
}

// customSetting reads the first argument of Var.
func (in *interpreter) customSetting(v value) *setting {
	s := &setting{typ: v1alpha1.TypeUnknown}
	s.target, _ = v.(*cell)
	switch custom := deref(v).(type) {
	case *definition:
		return custom.setting
	case *gateSet:
		s.typ, s.gates = v1alpha1.TypeMapStringBool, custom
	case *object:
		if custom.typ.foreign == (symbol{cliFlagPackage, "MapStringBool"}) {
			s.typ = v1alpha1.TypeMapStringBool
			s.target, _ = in.member(custom, "Map").value.(*cell)
		}
	}
	return s
}

// spell prints a value as the flag's type does, or gives "" when it is not known.
func spell(typ v1alpha1.FlagType, v value) string {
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

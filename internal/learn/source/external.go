package source

import (
	"fmt"
	"go/constant"
	"math"
	"strconv"
	"strings"
	"time"
)

// The packages whose behaviour is modelled in code. The rest is in libraries.yaml.
const (
	goFlagPackage      = "flag"
	pflagPackage       = "github.com/spf13/pflag"
	cobraPackage       = "github.com/spf13/cobra"
	cliFlagPackage     = "k8s.io/component-base/cli/flag"
	featureGatePackage = "k8s.io/component-base/featuregate"
)

var standardConstants = map[symbol]int64{
	{"time", "Nanosecond"}:  int64(time.Nanosecond),
	{"time", "Microsecond"}: int64(time.Microsecond),
	{"time", "Millisecond"}: int64(time.Millisecond),
	{"time", "Second"}:      int64(time.Second),
	{"time", "Minute"}:      int64(time.Minute),
	{"time", "Hour"}:        int64(time.Hour),
	{"math", "MaxInt"}:      math.MaxInt64,
	{"math", "MaxInt32"}:    math.MaxInt32,
	{"math", "MaxInt64"}:    math.MaxInt64,
}

func (in *interpreter) externalValue(name symbol) value {
	if number, ok := standardConstants[name]; ok {
		return constant.MakeInt64(number)
	}
	if set, ok := in.commandLines[name.pkg]; ok && name.name == "CommandLine" {
		return set.value
	}
	if v, ok := in.libraryValue(name); ok {
		return v
	}
	return name
}

func (in *interpreter) callExternal(callee symbol, args arguments) (value, bool) {
	if call, ok := libraries().Packages[callee.pkg].Functions[callee.name]; ok {
		return in.callLibrary(call, nil, args)
	}
	switch callee.pkg {
	case "":
		return in.callBuiltin(callee.name, args), true
	case goFlagPackage, pflagPackage:
		return in.callFlagPackage(callee, args)
	case cliFlagPackage:
		return in.callCLIFlagPackage(callee.name, args)
	case featureGatePackage:
		return callFeatureGatePackage(callee.name, args)
	case controllerPackage:
		return in.callControllerPackage(callee.name, args)
	case "strings":
		return callStrings(callee.name, args), true
	}
	return in.callStandard(callee, args)
}

func isModelledMethod(typ symbol, name string) bool {
	switch typ {
	case cobraCommand:
		return commandMethods[name]
	case namedFlagSets:
		return name == "FlagSet"
	case symbol{"sync", "Once"}:
		return name == "Do"
	}
	_, ok := libraries().Packages[typ.pkg].Functions[typ.name+"."+name]
	return ok
}

func (in *interpreter) callMethod(m method, args arguments) (value, bool) {
	switch receiver := m.receiver.(type) {
	case *flagSet:
		return in.callFlagSet(receiver, m.name, args)
	case *flagDefinition:
		return in.callFlagValue(receiver, m.name, args), true
	case *gateSet:
		return in.callGateSet(receiver, m.name, args)
	case *controller:
		return receiver.call(m.name, args), true
	case *object:
		switch typ := receiver.typ.external; typ {
		case cobraCommand:
			return in.callCommand(receiver, m.name, args), true
		case namedFlagSets:
			return in.namedFlagSet(receiver, args.at(0)), true
		case symbol{"sync", "Once"}:
			return in.apply(args.at(0), nil)
		default:
			return in.callLibrary(libraries().Packages[typ.pkg].Functions[typ.name+"."+m.name], receiver, args)
		}
	}
	return nil, false
}

func (in *interpreter) callStandard(callee symbol, args arguments) (value, bool) {
	switch callee.String() {
	case "os.Exit", "log.Fatal", "log.Fatalf", "log.Fatalln":
		return neverReturns{}, true
	case "errors.New", "fmt.Errorf":
		return nonNilError{}, true
	case "time.Duration", "slices.Clone", "maps.Clone":
		if list, ok := args.at(0).(*collection); ok {
			clone := in.appended(list, nil)
			clone.isMap, clone.keys = list.isMap, append([]value(nil), list.keys...)
			return clone, true
		}
		return args.at(0), true
	case "fmt.Sprintf":
		return sprintf(args), true
	case "strconv.Itoa":
		if number, ok := asInt(args.at(0)); ok {
			return constant.MakeString(strconv.FormatInt(number, 10)), true
		}
	case "time.ParseDuration":
		if text, ok := asString(args.at(0)); ok {
			if duration, err := time.ParseDuration(text); err == nil {
				return tuple{constant.MakeInt64(int64(duration)), zero{}}, true
			}
		}
	}
	return nil, callee.pkg == "fmt" && !strings.Contains(callee.name, "can")
}

// sprintf gives up where a verb does not fit, as for a number whose type has a String method.
func sprintf(args arguments) value {
	format, ok := asString(args.at(0))
	if !ok {
		return nil
	}
	var operands []any
	for _, arg := range args[1:] {
		c, ok := arg.(constant.Value)
		if !ok {
			return nil
		}
		operands = append(operands, constant.Val(c))
	}
	if text := fmt.Sprintf(format, operands...); !strings.Contains(text, "%!") {
		return known(constant.MakeString(text))
	}
	return nil
}

func callStrings(name string, args arguments) value {
	if items, ok := asStrings(args.at(0)); ok && name == "Join" {
		if separator, ok := asString(args.at(1)); ok {
			return known(constant.MakeString(strings.Join(items, separator)))
		}
	}
	if count, ok := asInt(args.at(3)); ok && name == "Replace" && count < 0 {
		name, args = "ReplaceAll", args[:3]
	}
	texts, ok := asStrings(listOf(args...))
	if !ok {
		return nil
	}
	edits := map[string]func(string) string{"ToLower": strings.ToLower, "ToUpper": strings.ToUpper, "TrimSpace": strings.TrimSpace}
	trims := map[string]func(string, string) string{"TrimPrefix": strings.TrimPrefix, "TrimSuffix": strings.TrimSuffix, "Trim": strings.Trim}
	tests := map[string]func(string, string) bool{"Contains": strings.Contains, "HasPrefix": strings.HasPrefix, "HasSuffix": strings.HasSuffix}
	switch {
	case len(texts) == 1 && edits[name] != nil:
		return constant.MakeString(edits[name](texts[0]))
	case len(texts) == 2 && trims[name] != nil:
		return constant.MakeString(trims[name](texts[0], texts[1]))
	case len(texts) == 2 && tests[name] != nil:
		return constant.MakeBool(tests[name](texts[0], texts[1]))
	case len(texts) == 3 && name == "ReplaceAll" && len(texts[0])*len(texts[2]) <= maxStringSize:
		return constant.MakeString(strings.ReplaceAll(texts[0], texts[1], texts[2]))
	case len(texts) == 2 && name == "Split":
		parts := listOf()
		for part := range strings.SplitSeq(texts[0], texts[1]) {
			parts.items = append(parts.items, &cell{value: constant.MakeString(part)})
		}
		return parts
	}
	return nil
}

package source

import (
	"go/constant"
	"strings"
)

// These packages are modeled in Go code. All other known packages are modeled in libraries.yaml.
const (
	goFlagPackage      = "flag"
	pflagPackage       = "github.com/spf13/pflag"
	cobraPackage       = "github.com/spf13/cobra"
	cliFlagPackage     = "k8s.io/component-base/cli/flag"
	featureGatePackage = "k8s.io/component-base/featuregate"
)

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

func (in *interpreter) callExternal(callee symbol, args tuple) (value, bool) {
	if call, ok := libraries().Packages[callee.pkg].Functions[callee.name]; ok {
		return in.callLibrary(call, nil, args), true
	}
	switch callee.pkg {
	case "":
		return in.callBuiltin(callee.name, args), true
	case goFlagPackage, pflagPackage:
		return in.callFlagPackage(callee, args), true
	case cliFlagPackage:
		return in.callCLIFlagPackage(callee.name, args)
	case featureGatePackage:
		return callFeatureGatePackage(callee.name, args)
	case controllerRuntime + "/pkg/controller":
		return in.callControllerPackage(callee.name, args)
	case "strings":
		return callStrings(callee.name, args), true
	}
	return in.callStandard(callee, args)
}

// modeledMethod returns the model of a method of an external type, or nil if there is none.
func (in *interpreter) modeledMethod(receiver value, name string) func(tuple) value {
	switch receiver := receiver.(type) {
	case *flagSet:
		if !strings.HasPrefix(name, "ParseErrors") { // ParseErrors* is a field, which externalMember handles.
			return func(args tuple) value { return in.callFlagSet(receiver, name, args) }
		}
	case *flagDefinition:
		if name == "Set" {
			return func(args tuple) value { return in.setFlag(receiver, args.at(0)) }
		}
	case *gateSet:
		return func(args tuple) value { return in.callGateSet(receiver, name, args) }
	case *controller:
		return func(args tuple) value { return receiver.call(name, args) }
	case *object:
		typ := receiver.typ.external
		switch call, inLibrary := libraries().Packages[typ.pkg].Functions[typ.name+"."+name]; {
		case inLibrary:
			return func(args tuple) value { return in.callLibrary(call, receiver, args) }
		case typ == cobraCommand && commandMethods[name]:
			return func(args tuple) value { return in.callCommand(receiver, name, args) }
		case typ == namedFlagSets && name == "FlagSet":
			return func(args tuple) value { return in.namedFlagSet(receiver, args.at(0)) }
		case typ == symbol{"sync", "Once"} && name == "Do":
			return func(args tuple) value {
				in.apply(args.at(0), nil)
				return nil
			}
		}
	}
	return nil
}

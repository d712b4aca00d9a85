package source

import (
	"go/constant"

	"github.com/capiflags/capiflags/api/v1alpha1"
)

var cobraCommand = symbol{cobraPackage, "Command"}

var commandMethods = map[string]bool{
	"Flags": true, "PersistentFlags": true, "SetGlobalNormalizationFunc": true, "AddCommand": true,
	"Execute": true, "ExecuteC": true, "ExecuteContext": true, "ExecuteContextC": true,
}

func (in *interpreter) callCommand(command *object, name string, args tuple) value {
	switch name {
	case "Flags", "PersistentFlags":
		// The root command parses both sets, and subcommands are not read.
		return commandFlags(command)
	case "SetGlobalNormalizationFunc":
		in.setNormalizer(commandFlags(command), args.at(0))
	case "AddCommand":
	default:
		in.execute(command)
	}
	return nil
}

// commandFlags returns a cobra command's flag set. The set is stored in a field whose name contains a space, so
// that it cannot collide with a real field.
func commandFlags(command *object) *flagSet {
	const field = "flag set"
	if command.fields[field] == nil {
		command.fields[field] = &cell{value: newFlagSet(pflagPackage)}
	}
	set, _ := command.fields[field].value.(*flagSet)
	return set
}

func (in *interpreter) execute(command *object) {
	isSet := func(field string) bool {
		unset, _ := isZero(in.member(command, field).value)
		return command.fields[field].value != nil && !unset
	}
	if !isSet("Run") && !isSet("RunE") {
		in.addGap("the root command only has subcommands, whose flags are not read")
	}
	if !isSet("DisableFlagParsing") {
		set := commandFlags(command)
		in.merge(set, in.commandLine(pflagPackage))
		if version := command.fields["Version"]; version != nil && version.value != (zero{}) {
			state := &flagState{typ: v1alpha1.TypeBool, initial: "false"}
			in.add(set, newDefinition(constant.MakeString("version"), state))
		}
		set.ignoredErrors = append(set.ignoredErrors, in.member(command, "FParseErrWhitelist"))
		in.parse(set)
	}
	for _, hook := range []string{"PersistentPreRun", "PersistentPreRunE", "PreRun", "PreRunE", "Run", "RunE"} {
		in.apply(in.member(command, hook).value, tuple{command, nil})
	}
}

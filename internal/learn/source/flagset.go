package source

import (
	"go/constant"
	"maps"
	"slices"
	"strings"

	"github.com/capiflags/capiflags/api/v1alpha1"
)

// flagSet is a FlagSet of the flag package or of pflag.
type flagSet struct {
	parser      v1alpha1.Parser
	flags       map[string]*flagDefinition
	underscores bool
	// ignoredErrors are pflag's allowlists of parse errors: the set's own, and then that of its cobra command.
	ignoredErrors []*cell
	// gaps are the reasons why flags may be inaccurate. They are reported only if the set is parsed.
	gaps []string
}

func newFlagSet(pkg string) *flagSet {
	ignoredErrors := []*cell{{value: &object{fields: map[string]*cell{}}}}
	set := &flagSet{parser: v1alpha1.ParserFlag, flags: map[string]*flagDefinition{}, ignoredErrors: ignoredErrors}
	if pkg == pflagPackage {
		set.parser = v1alpha1.ParserPflag
	}
	return set
}

func (s *flagSet) normalize(name string) string {
	if s.underscores {
		return strings.ReplaceAll(name, "_", "-")
	}
	return name
}

func (s *flagSet) lookup(name value) *flagDefinition {
	if text, ok := asString(name); ok {
		return s.flags[s.normalize(text)]
	}
	return nil
}

func (s *flagSet) sorted() []*flagDefinition {
	var flags []*flagDefinition
	for _, name := range slices.Sorted(maps.Keys(s.flags)) {
		flags = append(flags, s.flags[name])
	}
	return flags
}

// add adds a flag to a set. If the name is taken, the first flag wins; the real parsers do the same or panic.
func (in *interpreter) add(set *flagSet, flag *flagDefinition) {
	name, ok := asString(flag.name.value)
	if !ok {
		set.gaps = append(set.gaps, in.describeGap("a flag's name cannot be computed"))
		return
	}
	name = set.normalize(name)
	if set.flags[name] != nil {
		return
	}
	const conditional = "the flag %q is added under a condition that cannot be decided"
	if in.conditionalDepth > 0 {
		set.gaps = append(set.gaps, in.describeGap(conditional, name))
	}
	for _, f := range in.frames {
		if f.maySkip() {
			f.gaps[set] = append(f.gaps[set], in.describeGap(conditional, name))
		}
	}
	flag.name.value = constant.MakeString(name)
	set.flags[name] = flag
}

func (in *interpreter) merge(set, from *flagSet) {
	for _, flag := range from.sorted() {
		if from.parser == v1alpha1.ParserFlag {
			flag = flag.asPflag()
		}
		in.add(set, flag)
	}
	if set != from {
		set.gaps = append(set.gaps, from.gaps...)
	}
}

func (in *interpreter) commandLine(pkg string) *flagSet {
	set, ok := deref(in.commandLines[pkg]).(*flagSet)
	if !ok {
		in.addGap("%s.CommandLine is replaced by a flag set that cannot be followed", pkg)
		set = newFlagSet(pkg)
		in.commandLines[pkg].value = set
	}
	return set
}

func (in *interpreter) callFlagPackage(callee symbol, args tuple) value {
	switch callee.name {
	case "NewFlagSet":
		return newFlagSet(callee.pkg)
	case "NormalizedName":
		return args.at(0)
	case "PFlagFromGoFlag":
		if flag, ok := firstOf[*flagDefinition](args); ok {
			return flag.asPflag()
		}
		return nil
	}
	return in.callFlagSet(in.commandLine(callee.pkg), callee.name, args)
}

func (in *interpreter) callFlagSet(set *flagSet, name string, args tuple) value {
	switch name {
	case "Parse", "ParseAll":
		// If the arguments can be computed, they are hard-coded and are not the command line.
		if _, literal := asStrings(args.at(0)); !literal {
			in.parse(set)
		}
	case "AddFlagSet", "AddGoFlagSet", "AddFlag", "AddGoFlag":
		in.addExisting(set, name == "AddGoFlag", args.at(0))
	case "Lookup":
		if flag := set.lookup(args.at(0)); flag != nil {
			return flag
		}
		if _, ok := asString(args.at(0)); !ok || len(set.gaps) > 0 {
			return nil
		}
	case "Set":
		if flag := set.lookup(args.at(0)); flag != nil {
			in.setFlag(flag, args.at(1))
		}
	case "MarkDeprecated":
		if flag := set.lookup(args.at(0)); flag != nil {
			flag.deprecated.value = args.at(1)
		}
	case "SetNormalizeFunc":
		in.setNormalizer(set, args.at(0))
	case "VisitAll":
		in.visitAll(set, args.at(0))
	default:
		return in.define(set, name, args)
	}
	return zero{}
}

func (in *interpreter) addExisting(set *flagSet, fromGo bool, added value) {
	switch added := deref(added).(type) {
	case *flagSet:
		in.merge(set, added)
	case *flagDefinition:
		if fromGo {
			added = added.asPflag()
		}
		in.add(set, added)
	case zero:
	default:
		set.gaps = append(set.gaps, in.describeGap("flags are added from a source that cannot be followed"))
	}
}

func (in *interpreter) visitAll(set *flagSet, visit value) {
	for _, flag := range set.sorted() {
		in.apply(visit, tuple{flag})
	}
	if len(set.gaps) > 0 {
		in.conditionally(func() { in.apply(visit, tuple{nil}) })
	}
}

// setNormalizer handles pflag's SetNormalizeFunc. It runs the function on a sample name to check that the function
// only replaces underscores with hyphens.
func (in *interpreter) setNormalizer(set *flagSet, normalizer value) {
	result, _ := in.apply(normalizer, tuple{set, constant.MakeString("a_B.c")})
	if name, _ := asString(result); name != "a-B.c" {
		set.gaps = append(set.gaps, in.describeGap("flag names are rewritten in a way that cannot be followed"))
		return
	}
	flags := set.sorted()
	set.underscores, set.flags = true, map[string]*flagDefinition{}
	for _, flag := range flags {
		in.add(set, flag)
	}
}

var namedFlagSets = symbol{cliFlagPackage, "NamedFlagSets"}

func (in *interpreter) callCLIFlagPackage(name string, args tuple) (value, bool) {
	switch name {
	case "WordSepNormalizeFunc", "WarnWordSepNormalizeFunc":
		underscore, hyphen := constant.MakeString("_"), constant.MakeString("-")
		return callStrings("ReplaceAll", tuple{args.at(1), underscore, hyphen}), true
	case "InitFlags":
		set := in.commandLine(pflagPackage)
		in.setNormalizer(set, symbol{cliFlagPackage, "WordSepNormalizeFunc"})
		in.merge(set, in.commandLine(goFlagPackage))
		in.parse(set)
		return nil, true
	case "NewMapStringBool":
		pairs := in.newObject(goType{external: symbol{cliFlagPackage, "MapStringBool"}})
		pairs.addField("Map", args.at(0))
		return pairs, true
	}
	return nil, name == "PrintFlags" || name == "PrintSections" || name == "SetUsageAndHelpFunc"
}

func (in *interpreter) namedFlagSet(owner *object, name value) value {
	if owner.fields["FlagSets"] == nil {
		owner.addField("FlagSets", nil)
		owner.addField("Order", nil)
	}
	sets, ok := owner.fields["FlagSets"].value.(*collection)
	if !ok {
		sets = &collection{isMap: true}
		owner.fields["FlagSets"].value = sets
	}
	if entry, _ := sets.find(name); entry != nil {
		return entry.value
	}
	set := newFlagSet(pflagPackage)
	sets.keys, sets.items = append(sets.keys, name), append(sets.items, &cell{value: set})
	owner.fields["Order"].value = listOf(sets.keys...)
	return set
}

package source

import (
	"maps"
	"slices"
	"strings"

	"github.com/capiflags/capiflags/api/v1alpha1"
)

// parse is a flag set as it stood when it was given the command line.
type parse struct {
	set         *flagSet
	position    string
	certain     bool
	underscores bool
	flags       []v1alpha1.Flag
	// states is parallel to flags.
	states []*flagState
	// gates holds the gate sets that were attached by then, as they stood.
	gates map[*flagState]*gateSet
	gaps  []string
}

func (in *interpreter) parse(set *flagSet) {
	if slices.ContainsFunc(in.parses, func(p *parse) bool { return p.set == set && p.certain }) {
		return
	}
	p := &parse{
		set: set, position: in.program.tree.position(in.at), certain: in.conditionalDepth == 0, underscores: set.underscores,
		gates: map[*flagState]*gateSet{}, gaps: slices.Clone(set.gaps),
	}
	for _, name := range slices.Sorted(maps.Keys(set.flags)) {
		flag := set.flags[name]
		shorthand, _ := asString(flag.shorthand.value)
		current, _ := isZero(flag.deprecated.value)
		p.flags = append(p.flags, v1alpha1.Flag{Name: name, Shorthand: shorthand, Type: flag.typ, Default: flag.initial, Deprecated: !current})
		p.states = append(p.states, flag.flagState)
		if flag.gates != nil {
			p.gates[flag.flagState] = &gateSet{gates: maps.Clone(flag.gates.gates), gaps: slices.Clone(flag.gates.gaps)}
		}
		if flag.target != nil {
			flag.target.value = flagValue{flag.flagState}
		}
	}
	for _, errors := range set.ignoredErrors.fields {
		if list, ok := errors.value.(*object); ok {
			if strict, _ := isZero(in.member(list, "UnknownFlags").value); !strict {
				p.gaps = append(p.gaps, in.describeGap("the program passes over flags that it does not know"))
			}
		}
	}
	in.parses = append(in.parses, p)
}

func (in *interpreter) result() Result {
	result := Result{Main: in.program.main.dir, Parser: v1alpha1.ParserNone}
	parses := in.parses
	if in.parsed() {
		// A parse that may not happen belongs to another mode, such as a subcommand.
		parses = slices.DeleteFunc(parses, func(p *parse) bool { return !p.certain })
	}
	if len(parses) == 0 {
		in.checkUnparsed()
	} else {
		parses[0].describe(&result)
		result.Controllers = in.controllersByFlag(parses[0])
		for _, other := range parses[1:] {
			other.intersect(&result)
		}
	}
	result.Unresolved = append(result.Unresolved, in.unresolved...)
	slices.Sort(result.Unresolved)
	result.Unresolved = slices.Compact(result.Unresolved)
	return result
}

func (p *parse) describe(result *Result) {
	result.Parser, result.Underscores, result.Flags, result.Unresolved = p.set.parser, p.underscores, p.flags, p.gaps
	gates := map[string]v1alpha1.FeatureGate{}
	for i, s := range p.states {
		set, named := p.gates[s], p.flags[i].Name == gatesFlag
		if set == nil && (named || s.typ == v1alpha1.TypeMapStringBool) {
			set = s.gates // the program passed the flag's value on after parsing
		}
		if set != nil {
			maps.Copy(gates, set.gates)
			result.Unresolved = append(result.Unresolved, set.gaps...)
		} else if named {
			result.Unresolved = append(result.Unresolved, p.position+": the gates that --"+gatesFlag+" takes cannot be found")
		}
	}
	delete(gates, "AllAlpha")
	delete(gates, "AllBeta")
	result.Gates = slices.SortedFunc(maps.Values(gates), func(a, b v1alpha1.FeatureGate) int { return strings.Compare(a.Name, b.Name) })
}

// intersect applies a further parse of the same command line, which a flag has to pass too.
func (p *parse) intersect(result *Result) {
	result.Unresolved = append(result.Unresolved, p.gaps...)
	if !p.certain {
		result.Unresolved = append(result.Unresolved, p.position+": which of several flag sets is parsed cannot be decided")
		return
	}
	result.Flags = slices.DeleteFunc(result.Flags, func(flag v1alpha1.Flag) bool {
		return !slices.ContainsFunc(p.flags, func(other v1alpha1.Flag) bool { return other.Name == flag.Name })
	})
	result.Underscores = result.Underscores && p.underscores
	if p.set.parser == v1alpha1.ParserPflag {
		result.Parser = v1alpha1.ParserPflag
	}
}

// checkUnparsed looks for signs that a program in which no parse was seen
// reads its arguments all the same.
func (in *interpreter) checkUnparsed() {
	pos, found := in.program.mentions(func(s symbol) bool {
		return s == symbol{"os", "Args"} || s == cobraCommand ||
			s.name == "Parse" && in.commandLines[s.pkg] != nil ||
			slices.ContainsFunc(libraries().OtherParsers, func(module string) bool { return within(s.pkg, module) })
	})
	if found {
		in.at = pos
		in.addGap("the program may read its arguments in a way that cannot be followed")
	} else if _, found := in.program.mentions(func(s symbol) bool { return strings.HasPrefix(s.pkg, "sigs.k8s.io/controller-runtime") }); !found {
		in.at = in.program.main.files[0].syntax.Package
		in.addGap("the manager's code, which may parse flags, lies outside the source tree")
	}
}

func within(importPath, prefix string) bool {
	return importPath == prefix || strings.HasPrefix(importPath, prefix+"/")
}

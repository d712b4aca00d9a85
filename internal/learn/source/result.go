package source

import (
	"maps"
	"slices"
	"strings"

	"github.com/capiflags/capiflags/api/v1alpha1"
)

// parse is a snapshot of a flag set at the time when it parsed the command line.
type parse struct {
	set         *flagSet
	position    string
	certain     bool
	underscores bool
	flags       []v1alpha1.Flag
	// states is parallel to flags.
	states []*flagState
	// gates holds snapshots of the gate sets that were attached to flags at that time.
	gates map[*flagState]*gateSet
	gaps  []string
}

func (in *interpreter) parse(set *flagSet) {
	if slices.ContainsFunc(in.parses, func(p *parse) bool { return p.set == set && p.certain }) {
		return
	}
	p := &parse{
		set: set, position: in.program.tree.position(in.at), certain: in.conditionalDepth == 0,
		underscores: set.underscores, gates: map[*flagState]*gateSet{}, gaps: slices.Clone(set.gaps),
	}
	for _, name := range slices.Sorted(maps.Keys(set.flags)) {
		flag := set.flags[name]
		shorthand, _ := asString(flag.shorthand.value)
		current, _ := isZero(flag.deprecated.value)
		p.flags = append(p.flags, v1alpha1.Flag{
			Name: name, Shorthand: shorthand, Type: flag.typ, Default: flag.initial, Deprecated: !current,
		})
		p.states = append(p.states, flag.flagState)
		if flag.gates != nil {
			p.gates[flag.flagState] = flag.gates.clone()
		}
		if flag.target != nil {
			flag.target.value = flagValue{flag.flagState}
		}
	}
	for _, allowlist := range set.ignoredErrors {
		if list, ok := allowlist.value.(*object); ok {
			if strict, _ := isZero(in.member(list, "UnknownFlags").value); !strict {
				p.gaps = append(p.gaps, in.describeGap("the program ignores unknown flags"))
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
			set = s.gates // The program passed the flag's value to a gate set after parsing.
		}
		if set != nil {
			maps.Copy(gates, set.gates)
			result.Unresolved = append(result.Unresolved, set.gaps...)
		} else if named {
			gap := p.position + ": the gates that --" + gatesFlag + " takes cannot be found"
			result.Unresolved = append(result.Unresolved, gap)
		}
	}
	delete(gates, "AllAlpha")
	delete(gates, "AllBeta")
	result.Gates = slices.SortedFunc(maps.Values(gates), func(a, b v1alpha1.FeatureGate) int {
		return strings.Compare(a.Name, b.Name)
	})
}

// intersect accounts for another parse of the same command line. A flag is valid only if every parse accepts it.
func (p *parse) intersect(result *Result) {
	result.Unresolved = append(result.Unresolved, p.gaps...)
	if !p.certain {
		result.Unresolved = append(result.Unresolved, p.position+": it is unclear which flag set is parsed")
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

// checkUnparsed adds a gap if the program may read its arguments, although the interpreter saw no parse.
func (in *interpreter) checkUnparsed() {
	in.at = in.program.mentions(func(s symbol) bool {
		return s == symbol{"os", "Args"} || s == cobraCommand ||
			s.name == "Parse" && in.commandLines[s.pkg] != nil ||
			slices.ContainsFunc(libraries().OtherParsers, func(module string) bool { return within(s.pkg, module) })
	})
	usesControllerRuntime := func(s symbol) bool { return strings.HasPrefix(s.pkg, controllerRuntime) }
	if in.at.IsValid() {
		in.addGap("the program may read its arguments in a way that cannot be followed")
	} else if !in.program.mentions(usesControllerRuntime).IsValid() {
		in.at = in.program.main.files[0].syntax.Package
		in.addGap("the manager's code, which may parse flags, is outside the source tree")
	}
}

func within(importPath, prefix string) bool {
	return importPath == prefix || strings.HasPrefix(importPath, prefix+"/")
}

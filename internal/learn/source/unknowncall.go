package source

import (
	"go/ast"
	"go/types"
	"regexp"
)

// callUnknown records the possible effects of a call whose source is unavailable.
func (in *interpreter) callUnknown(callee ast.Expr, args tuple) {
	if in.parsed() {
		// A callback may set a variable that decides which controllers are made.
		for _, arg := range args {
			if callback, ok := arg.(*function); ok && callback.scope.parent != nil {
				in.conditionally(func() { in.invoke(callback, nil) })
			}
		}
		return
	}
	// A function whose name suggests that it adds flags may add to a global flag set, even if it receives no set.
	name := typeName(callee)
	if definesFlag.MatchString(name) || addsFlags.MatchString(name) && len(setsIn(listOf(args...), 0)) == 0 {
		in.addGap("%s, which cannot be followed, may add flags", types.ExprString(callee))
	}
	at := in.at
	for _, arg := range args {
		in.at = at
		switch arg := arg.(type) {
		case *function:
			if arg.scope.file.usesFlags {
				in.conditionally(func() { in.invoke(arg, nil) })
			}
		case *cell:
			arg.value = invalidated(arg.value, 0)
		}
		if len(setsIn(arg, 0)) > 0 {
			in.escape(arg, "is passed to "+types.ExprString(callee)+", whose source is unavailable")
		}
	}
}

var (
	definesFlag = regexp.MustCompile(`^(Bool|Duration|Float|Int|String|Uint)\w*VarP?$`)
	addsFlags   = regexp.MustCompile(`^(Add|Bind|Init|Register)\w*Flag(s|Set)?$`)
)

// escape records that code that the interpreter cannot follow may add to the flag sets and gate sets in v.
func (in *interpreter) escape(v value, how string) {
	for _, found := range setsIn(v, 0) {
		switch found := found.(type) {
		case *flagSet:
			found.gaps = append(found.gaps, in.describeGap("a flag set %s", how))
		case *gateSet:
			found.gaps = append(found.gaps, in.describeGap("a set of feature gates %s", how))
		}
	}
}

// setsIn returns the flag sets and gate sets in v, searching up to two levels deep.
func setsIn(v value, depth int) []value {
	var inner []*cell
	switch v := deref(v).(type) {
	case *flagSet, *gateSet:
		return []value{v}
	case method:
		return setsIn(v.receiver, depth)
	case variadicList:
		return setsIn(v.list, depth)
	case *collection:
		inner = v.items
	case *object:
		if v.typ.external == cobraCommand {
			return []value{commandFlags(v)}
		}
		for _, field := range v.fields {
			inner = append(inner, field)
		}
	}
	var found []value
	if depth < 2 {
		for _, c := range inner {
			found = append(found, setsIn(c.value, depth+1)...)
		}
	}
	return found
}

package source

import (
	"go/ast"
	"go/types"
	"regexp"
)

// callUnseen accounts for a call whose code is not at hand.
func (in *interpreter) callUnseen(callee ast.Expr, args arguments) {
	if in.parsed() {
		return
	}
	in.checkUnseenName(callee, args)
	at := in.at
	for _, arg := range args {
		in.at = at
		switch arg := arg.(type) {
		case *function:
			if arg.scope.file.usesFlags {
				in.maybe(func() { in.invoke(arg, nil) })
			}
		case *cell:
			arg.value = forgotten(arg.value, 0)
		}
		if len(reachable(arg, 0)) > 0 {
			in.escape(arg, "is handed to "+types.ExprString(callee)+", whose code is not at hand")
		}
	}
}

var (
	definesFlag = regexp.MustCompile(`^(Bool|Duration|Float|Int|String|Uint)\w*VarP?$`)
	addsFlags   = regexp.MustCompile(`^(Add|Bind|Init|Register)\w*Flag(s|Set)?$`)
)

// checkUnseenName goes by a function's name where its arguments show no flag
// set: it may add to a global one, or be a method of one that was lost track of.
func (in *interpreter) checkUnseenName(callee ast.Expr, args arguments) {
	name := typeName(callee)
	if definesFlag.MatchString(name) || addsFlags.MatchString(name) && len(reachable(listOf(args...), 0)) == 0 {
		in.report("%s, which cannot be followed, may add flags", types.ExprString(callee))
	}
}

// escape notes that unseen code may add to the flag sets and gate sets in v.
func (in *interpreter) escape(v value, how string) {
	for _, found := range reachable(v, 0) {
		switch found := found.(type) {
		case *flagSet:
			found.gaps = append(found.gaps, in.note("a flag set %s", how))
		case *gateSet:
			found.gaps = append(found.gaps, in.note("a set of feature gates %s", how))
		}
	}
}

// reachable finds the flag sets and gate sets that v is or closely holds.
func reachable(v value, depth int) []value {
	var inner []*cell
	switch v := deref(v).(type) {
	case *flagSet, *gateSet:
		return []value{v}
	case method:
		return reachable(v.receiver, depth)
	case spread:
		return reachable(v.list, depth)
	case *collection:
		inner = v.items
	case *object:
		if v.typ.foreign == cobraCommand {
			return []value{commandFlags(v)}
		}
		for _, field := range v.fields {
			inner = append(inner, field)
		}
	}
	var found []value
	if depth < 2 {
		for _, c := range inner {
			found = append(found, reachable(c.value, depth+1)...)
		}
	}
	return found
}

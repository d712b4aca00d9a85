package source

import (
	"go/ast"
	"go/constant"
	"slices"
)

// allocate handles the built-in functions whose first argument is a type.
func (in *interpreter) allocate(name string, args []ast.Expr, s *scope) (value, bool) {
	switch name {
	case "new":
		if v, ok := in.eval(args[0], s).(constant.Value); ok {
			return in.newCell(v), true
		}
		return in.newCell(in.zeroOf(resolveType(args[0], s.file))), true
	case "make":
		made, ok := in.zeroOf(resolveType(args[0], s.file)).(*collection)
		if !ok {
			return nil, true
		}
		if !made.isMap && len(args) > 1 {
			sized := iterable(in.eval(args[1], s))
			made.items, made.incomplete = sized.items, sized.incomplete
		}
		return made, true
	}
	return nil, false
}

func (in *interpreter) callBuiltin(name string, args arguments) value {
	first := args.at(0)
	list, isCollection := first.(*collection)
	switch {
	case name == "panic":
		return neverReturns{}
	case name == "append" && len(args) > 0:
		return in.appended(iterable(first), args[1:])
	case name == "len" && isCollection && !list.incomplete:
		return constant.MakeInt64(int64(len(list.items)))
	case name == "len":
		if text, ok := asString(first); ok {
			return constant.MakeInt64(int64(len(text)))
		}
	case name == "delete" && isCollection:
		in.deleteKey(list, args.at(1))
	case (name == "copy" || name == "clear") && isCollection:
		list.incomplete = true
	case name == "string":
		if _, ok := asString(first); ok {
			return first
		}
		if _, ok := first.(symbol); ok {
			return first
		}
	case name == "any" || name == "bool" || isNumberType(name):
		return first
	}
	return nil
}

func (in *interpreter) deleteKey(from *collection, key value) {
	entry, sure := from.find(key)
	if !sure || in.conditionalDepth > 0 || !from.isMap {
		from.incomplete = true
	} else if i := slices.Index(from.items, entry); i >= 0 {
		from.keys, from.items = slices.Concat(from.keys[:i], from.keys[i+1:]), slices.Concat(from.items[:i], from.items[i+1:])
	}
}

func (in *interpreter) appended(list *collection, args arguments) *collection {
	longer := &collection{typ: list.typ, items: slices.Clone(list.items), incomplete: list.incomplete}
	for _, arg := range args {
		if rest, ok := arg.(variadicList); ok {
			longer.items, longer.incomplete = append(longer.items, iterable(rest.list).items...), true
		} else {
			longer.items = append(longer.items, in.newCell(arg))
		}
	}
	if len(longer.items) > maxIterations {
		longer.items, longer.incomplete = longer.items[:maxIterations], true
	}
	return longer
}

package source

import (
	"go/ast"
	"go/constant"
	"slices"
)

// variadicList is a last argument written with "...".
type variadicList struct{ list *collection }

func (in *interpreter) call(e *ast.CallExpr, s *scope) value {
	if startsBuilder(typeName(e.Fun)) {
		return in.newController()
	}
	callee := in.eval(e.Fun, s)
	if builtin, ok := callee.(symbol); ok && builtin.pkg == "" && len(e.Args) > 0 {
		if made, ok := in.allocate(builtin.name, e.Args, s); ok {
			return made
		}
	}
	args := in.arguments(e, s)
	in.at = e.Pos()
	if result, ok := in.apply(callee, args); ok {
		return result
	}
	in.callUnknown(e.Fun, args)
	return nil
}

func (in *interpreter) arguments(e *ast.CallExpr, s *scope) tuple {
	var args tuple
	for _, arg := range e.Args {
		if _, isCall := arg.(*ast.CallExpr); !isCall || len(e.Args) > 1 {
			args = append(args, in.eval(arg, s))
			continue
		}
		v := in.evalMulti(arg, s)
		results, several := v.(tuple)
		if !several {
			results = tuple{v}
		}
		args = append(args, results...)
	}
	if last := len(args) - 1; e.Ellipsis.IsValid() && last >= 0 {
		list := iterable(args[last])
		if list.incomplete {
			return append(args[:last], variadicList{list})
		}
		args = args[:last]
		for _, item := range list.items {
			args = append(args, item.value)
		}
	}
	return args
}

// apply calls callee. It returns false if the behavior of callee is unknown.
func (in *interpreter) apply(callee value, args tuple) (value, bool) {
	switch callee := callee.(type) {
	case *function:
		return in.invoke(callee, args), true
	case goType:
		return convert(callee, args.at(0)), true
	case method:
		return callee.call(args), true
	case symbol:
		return in.callExternal(callee, args)
	}
	return nil, false
}

func convert(typ goType, v value) value {
	if list, ok := v.(*collection); ok {
		retyped := *list
		retyped.typ = typ
		return &retyped
	}
	if _, toList := typ.literal.(*ast.ArrayType); toList {
		return nil
	}
	return v
}

func (in *interpreter) invoke(fn *function, args tuple) value {
	if fn.body == nil || !in.mayEnter(fn, args) {
		return nil
	}
	if flag, ok := firstOf[flagValue](args); ok {
		in.findOwnGates(flag.flagState, fn.scope.file.pkg)
	}
	s, f := fn.scope.child(), &frame{count: fn.signature.Results.NumFields(), gaps: map[*flagSet][]string{}}
	in.bindReceiver(fn, s)
	in.bindParameters(fn.signature.Params, args, s)
	if fn.signature.Results != nil {
		for _, field := range fn.signature.Results.List {
			for _, name := range field.Names {
				c := in.newCell(in.zeroOf(resolveType(field.Type, s.file)))
				s.define(name.Name, c)
				f.named = append(f.named, c)
			}
		}
	}
	at := in.at
	in.frames = append(in.frames, f)
	in.block(fn.body.List, s, f)
	in.frames = in.frames[:len(in.frames)-1]
	in.at = at
	for set, gaps := range f.gaps {
		set.gaps = append(set.gaps, gaps...)
	}
	return f.result()
}

// mayEnter limits the interpreter's work. After the flags are parsed, one visit to each function is enough to trace
// their values. A function that receives a worker count is the exception, because one helper often builds the
// options of every controller.
func (in *interpreter) mayEnter(fn *function, args tuple) bool {
	in.calls[fn.body]++
	if in.parsed() {
		again := in.calls[fn.body] <= maxCalls &&
			slices.ContainsFunc(args, func(arg value) bool { return holdsCount(arg, 0) })
		return (in.calls[fn.body] == 1 || again) && len(in.frames) < maxCallDepth
	}
	if in.calls[fn.body] <= maxCalls && len(in.frames) < maxCallDepth {
		return true
	}
	if fn.scope.file.usesFlags {
		in.addGap("a function is called too often to follow")
	}
	in.escape(listOf(args...), "is passed to a function that is called too often to follow")
	return false
}

func (in *interpreter) bindReceiver(fn *function, s *scope) {
	if fn.receiverField == nil || len(fn.receiverField.List[0].Names) == 0 {
		return
	}
	field, receiver := fn.receiverField.List[0], fn.receiver
	_, wantsPointer := field.Type.(*ast.StarExpr)
	if _, isPointer := receiver.(*cell); !wantsPointer {
		receiver = deref(receiver)
	} else if !isPointer {
		receiver = &cell{value: receiver, conditionalDepth: in.conditionalDepth}
	}
	s.define(field.Names[0].Name, in.newCell(receiver))
}

func (in *interpreter) bindParameters(params *ast.FieldList, args tuple, s *scope) {
	index := 0
	for _, field := range params.List {
		for _, name := range field.Names {
			v := args.at(index)
			if _, variadic := field.Type.(*ast.Ellipsis); variadic {
				v = in.appended(&collection{}, args[min(index, len(args)):])
			}
			s.define(name.Name, in.newCell(v))
			index++
		}
	}
}

// result merges the return statements that may have been reached, ignoring those that return an error.
func (f *frame) result() value {
	returns := slices.DeleteFunc(slices.Clone(f.returns), returnsError)
	if len(returns) == 0 {
		returns = f.returns
	}
	if len(returns) == 0 || f.count == 0 {
		return nil
	}
	merged := returns[0]
	for _, results := range returns[1:] {
		for i := range merged {
			merged[i] = joinValues(merged[i], results[i])
		}
	}
	if f.count == 1 {
		return merged[0]
	}
	return merged
}

func returnsError(results tuple) bool { return results.at(len(results)-1) == nonNilError{} }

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

func (in *interpreter) callBuiltin(name string, args tuple) value {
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
		_, isString := asString(first)
		if _, isSymbol := first.(symbol); isString || isSymbol {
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
		from.keys = slices.Concat(from.keys[:i], from.keys[i+1:])
		from.items = slices.Concat(from.items[:i], from.items[i+1:])
	}
}

func (in *interpreter) appended(list *collection, args tuple) *collection {
	longer := &collection{typ: list.typ, items: slices.Clone(list.items), incomplete: list.incomplete}
	for _, arg := range args {
		if rest, ok := arg.(variadicList); ok {
			longer.items, longer.incomplete = append(longer.items, rest.list.items...), true
		} else {
			longer.items = append(longer.items, in.newCell(arg))
		}
	}
	if len(longer.items) > maxIterations {
		longer.items, longer.incomplete = longer.items[:maxIterations], true
	}
	return longer
}

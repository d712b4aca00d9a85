package source

import (
	"go/ast"
	"go/constant"
	"go/types"
	"slices"
)

// spread is a last argument written with "...".
type spread struct{ list value }

func (in *interpreter) call(e *ast.CallExpr, s *scope) value {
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
	in.callUnseen(e.Fun, args)
	return nil
}

func (in *interpreter) arguments(e *ast.CallExpr, s *scope) arguments {
	var args arguments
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
		if list.open {
			return append(args[:last], spread{list})
		}
		args = args[:last]
		for _, item := range list.items {
			args = append(args, item.value)
		}
	}
	return args
}

// apply reports false when it does not know what callee does.
func (in *interpreter) apply(callee value, args arguments) (value, bool) {
	switch callee := callee.(type) {
	case *function:
		return in.invoke(callee, args), true
	case conversion:
		return convert(callee.typ, args.at(0)), true
	case method:
		return in.callMethod(callee, args)
	case symbol:
		return in.callForeign(callee, args)
	}
	return nil, false
}

func convert(typ goType, v value) value {
	list, isCollection := v.(*collection)
	if isCollection {
		retyped := *list
		retyped.typ = typ
		return &retyped
	}
	if _, toList := typ.literal.(*ast.ArrayType); toList {
		return nil
	}
	return v
}

// callUnseen accounts for a call whose code is not at hand.
func (in *interpreter) callUnseen(callee ast.Expr, args arguments) {
	if in.parsed() {
		return
	}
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

func (in *interpreter) invoke(fn *function, args arguments) value {
	if fn.body == nil || !in.mayEnter(fn, args) {
		return nil
	}
	s, f := fn.scope.child(), &frame{count: fn.signature.Results.NumFields()}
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
	in.depth++
	in.block(fn.body.List, s, f)
	in.depth--
	in.at = at
	return f.result()
}

// mayEnter bounds the work. Once the flags are parsed, one visit to each
// function is enough to see what becomes of them.
func (in *interpreter) mayEnter(fn *function, args arguments) bool {
	in.calls[fn.body]++
	if in.parsed() {
		return in.calls[fn.body] == 1 && in.depth < maxCallDepth
	}
	if in.calls[fn.body] <= maxCalls && in.depth < maxCallDepth {
		return true
	}
	if fn.scope.file.usesFlags {
		in.report("a function is called too often to follow")
	}
	in.escape(listOf(args...), "is handed to a function that is called too often to follow")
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
		receiver = &cell{value: receiver, doubt: in.doubt}
	}
	s.define(field.Names[0].Name, in.newCell(receiver))
}

func (in *interpreter) bindParameters(params *ast.FieldList, args arguments, s *scope) {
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

// result merges the returns that may have been reached, less those that fail.
func (f *frame) result() value {
	returns := slices.DeleteFunc(slices.Clone(f.returns), func(results []value) bool {
		return arguments(results).at(len(results)-1) == failure{}
	})
	if len(returns) == 0 {
		returns = f.returns
	}
	if len(returns) == 0 || f.count == 0 {
		return nil
	}
	merged := tuple(returns[0])
	for _, results := range returns[1:] {
		for i := range merged {
			merged[i] = either(merged[i], results[i])
		}
	}
	if f.count == 1 {
		return merged[0]
	}
	return merged
}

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
			made.items, made.open = sized.items, sized.open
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
		return exit{}
	case name == "append" && len(args) > 0:
		return in.appended(iterable(first), args[1:])
	case name == "len" && isCollection && !list.open:
		return constant.MakeInt64(int64(len(list.items)))
	case name == "len":
		if text, ok := asString(first); ok {
			return constant.MakeInt64(int64(len(text)))
		}
	case name == "delete" && isCollection:
		in.deleteKey(list, args.at(1))
	case (name == "copy" || name == "clear") && isCollection:
		list.open = true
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
	if !sure || in.doubt > 0 || !from.isMap {
		from.open = true
	} else if i := slices.Index(from.items, entry); i >= 0 {
		from.keys, from.items = slices.Concat(from.keys[:i], from.keys[i+1:]), slices.Concat(from.items[:i], from.items[i+1:])
	}
}

func (in *interpreter) appended(list *collection, args arguments) *collection {
	longer := &collection{typ: list.typ, items: slices.Clone(list.items), open: list.open}
	for _, arg := range args {
		if rest, ok := arg.(spread); ok {
			longer.items, longer.open = append(longer.items, iterable(rest.list).items...), true
		} else {
			longer.items = append(longer.items, in.newCell(arg))
		}
	}
	if len(longer.items) > maxIterations {
		longer.items, longer.open = longer.items[:maxIterations], true
	}
	return longer
}

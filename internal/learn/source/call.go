package source

import (
	"go/ast"
	"slices"
)

// variadicList is a last argument written with "...".
type variadicList struct{ list value }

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
		return in.callExternal(callee, args)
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

func (in *interpreter) invoke(fn *function, args arguments) value {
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

// mayEnter bounds the work. Once the flags are parsed, one visit to each
// function is enough to see what becomes of them, unless it is handed a number
// of workers: one helper often makes the options of every controller.
func (in *interpreter) mayEnter(fn *function, args arguments) bool {
	in.calls[fn.body]++
	if in.parsed() {
		again := in.calls[fn.body] <= maxCalls && slices.ContainsFunc(args, func(arg value) bool { return holdsCount(arg, 0) })
		return (in.calls[fn.body] == 1 || again) && len(in.frames) < maxCallDepth
	}
	if in.calls[fn.body] <= maxCalls && len(in.frames) < maxCallDepth {
		return true
	}
	if fn.scope.file.usesFlags {
		in.addGap("a function is called too often to follow")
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
		receiver = &cell{value: receiver, conditionalDepth: in.conditionalDepth}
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
	returns := slices.DeleteFunc(slices.Clone(f.returns), fails)
	if len(returns) == 0 {
		returns = f.returns
	}
	if len(returns) == 0 || f.count == 0 {
		return nil
	}
	merged := tuple(returns[0])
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

func fails(results []value) bool { return arguments(results).at(len(results)-1) == nonNilError{} }

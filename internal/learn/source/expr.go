package source

import (
	"go/ast"
	"go/constant"
	"go/token"
	"go/types"
	"strings"
)

// eval returns the first value of an expression.
func (in *interpreter) eval(expr ast.Expr, s *scope) value {
	v := in.evalMulti(expr, s)
	if results, ok := v.(tuple); ok {
		return results.at(0)
	}
	return v
}

// evalAll returns exactly count values, either one per expression or all from a single multi-valued expression.
func (in *interpreter) evalAll(exprs []ast.Expr, count int, s *scope) []value {
	values := make([]value, count)
	if len(exprs) == 1 && count > 1 {
		results, _ := in.evalMulti(exprs[0], s).(tuple)
		copy(values, results)
		return values
	}
	for i, expr := range exprs[:min(count, len(exprs))] {
		values[i] = in.eval(expr, s)
	}
	return values
}

func (in *interpreter) evalMulti(expr ast.Expr, s *scope) value {
	switch e := expr.(type) {
	case *ast.BasicLit:
		return known(constant.MakeFromLiteral(e.Value, e.Kind, 0))
	case *ast.Ident:
		return in.identifier(e, s)
	case *ast.SelectorExpr:
		return in.selector(e, s)
	case *ast.CallExpr:
		return in.call(e, s)
	case *ast.CompositeLit:
		return in.composite(e, goType{}, s)
	case *ast.FuncLit:
		return &function{signature: e.Type, body: e.Body, scope: s}
	case *ast.ParenExpr:
		return in.evalMulti(e.X, s)
	case *ast.StarExpr:
		return pointee(in.eval(e.X, s))
	case *ast.UnaryExpr:
		return in.unary(e, s)
	case *ast.BinaryExpr:
		return in.binary(e, s)
	case *ast.IndexExpr:
		return in.index(e, s)
	case *ast.IndexListExpr:
		return in.eval(e.X, s)
	case *ast.SliceExpr:
		in.eval(e.X, s)
	case *ast.TypeAssertExpr:
		return in.assertion(e, s)
	case *ast.ArrayType, *ast.MapType, *ast.FuncType, *ast.InterfaceType:
		return resolveType(e, s.file)
	}
	return nil
}

func known(c constant.Value) value {
	switch {
	case c.Kind() == constant.Unknown || c.Kind() == constant.Complex:
		return nil
	case c.Kind() == constant.Int && constant.BitLen(c) > 128:
		return nil
	case c.Kind() == constant.String && len(constant.StringVal(c)) > maxStringSize:
		return nil
	}
	return c
}

func pointee(v value) value {
	switch v := v.(type) {
	case *cell:
		return v.value
	case *flagSet, *flagDefinition, *gateSet, *object, goType:
		return v
	}
	return nil
}

func (in *interpreter) identifier(e *ast.Ident, s *scope) value {
	if c := in.variable(e.Name, s); c != nil {
		return c.value
	}
	if imported, ok := s.file.imports[e.Name]; ok {
		return imported
	}
	if s.file.pkg.types[e.Name] != nil {
		return resolveType(e, s.file)
	}
	switch e.Name {
	case "true", "false":
		return constant.MakeBool(e.Name == "true")
	case "nil":
		return zero{}
	}
	if types.Universe.Lookup(e.Name) != nil {
		return symbol{name: e.Name}
	}
	for _, imported := range s.file.dotImports {
		if from, ok := imported.(externalPackage); ok && e.IsExported() {
			return in.externalValue(symbol{string(from), e.Name})
		}
	}
	return nil
}

func (in *interpreter) variable(name string, s *scope) *cell {
	if c := s.local(name); c != nil {
		return c
	}
	if c := in.global(s.file.pkg, name); c != nil {
		return c
	}
	for _, imported := range s.file.dotImports {
		if from, ok := imported.(*pkg); ok && from.globals[name] != nil {
			return in.global(from, name)
		}
	}
	return nil
}

func (in *interpreter) selector(e *ast.SelectorExpr, s *scope) value {
	owner := in.eval(e.X, s)
	if from, ok := owner.(externalPackage); ok {
		in.at = e.Pos()
		return in.externalValue(symbol{string(from), e.Sel.Name})
	}
	if from, ok := owner.(*pkg); ok && from.types[e.Sel.Name] != nil {
		return resolveType(e, s.file)
	}
	if found := in.member(owner, e.Sel.Name); found != nil {
		return found.value
	}
	return nil
}

// address returns the cell that an expression refers to, or nil if the cell is unknown.
func (in *interpreter) address(expr ast.Expr, s *scope) *cell {
	switch e := ast.Unparen(expr).(type) {
	case *ast.Ident:
		return in.variable(e.Name, s)
	case *ast.StarExpr:
		pointer, _ := in.eval(e.X, s).(*cell)
		return pointer
	case *ast.CompositeLit:
		return in.newCell(in.eval(e, s))
	case *ast.IndexExpr:
		return in.slot(e, s)
	case *ast.SelectorExpr:
		owner := in.eval(e.X, s)
		if from, ok := owner.(externalPackage); ok && e.Sel.Name == "CommandLine" {
			return in.commandLines[string(from)]
		}
		return in.member(owner, e.Sel.Name)
	}
	return nil
}

// slot returns the item that an index expression assigns to. It adds a missing key to a map.
func (in *interpreter) slot(e *ast.IndexExpr, s *scope) *cell {
	items, ok := deref(in.eval(e.X, s)).(*collection)
	key := in.eval(e.Index, s)
	if !ok {
		return nil
	}
	if index, ok := asInt(key); ok && !items.isMap && index >= 0 && index < int64(len(items.items)) {
		return items.items[index]
	}
	if !items.isMap || key == nil {
		items.incomplete = true
		return nil
	}
	entry, _ := items.find(key)
	if entry == nil {
		entry = in.newCell(in.zeroOf(items.typ.element()))
		items.keys, items.items = append(items.keys, key), append(items.items, entry)
		items.incomplete = items.incomplete || in.conditionalDepth > 0
	}
	return entry
}

func (in *interpreter) index(e *ast.IndexExpr, s *scope) value {
	switch owner := deref(in.eval(e.X, s)).(type) {
	case *function, goType, symbol:
		if owner == (symbol{"os", "Args"}) {
			return nil
		}
		return owner // the index is a type argument
	case *collection:
		key := in.eval(e.Index, s)
		if owner.isMap {
			if entry, sure := owner.find(key); entry != nil {
				return tuple{entry.value, constant.MakeBool(true)}
			} else if sure {
				return tuple{in.zeroOf(owner.typ.element()), constant.MakeBool(false)}
			}
		} else if index, ok := asInt(key); ok && !owner.incomplete && index >= 0 && index < int64(len(owner.items)) {
			return owner.items[index].value
		}
	}
	return nil
}

func (in *interpreter) assertion(e *ast.TypeAssertExpr, s *scope) value {
	v := in.eval(e.X, s)
	if e.Type == nil {
		return v
	}
	return tuple{v, in.hasType(v, resolveType(e.Type, s.file))}
}

// hasType reports whether v implements an interface, comparing only method names. The result is unknown unless the
// source tree declares both the interface and the type of v.
func (in *interpreter) hasType(v value, typ goType) value {
	if _, isGates := v.(*gateSet); isGates && typ.external.pkg == featureGatePackage {
		return constant.MakeBool(true)
	}
	holder, isStruct := deref(v).(*object)
	wanted, isInterface := typ.literal.(*ast.InterfaceType)
	if !isStruct || !isInterface || holder.typ.named == nil {
		return nil
	}
	for _, required := range wanted.Methods.List {
		if len(required.Names) == 0 {
			return nil
		}
		if name := required.Names[0].Name; in.declaredMember(v, name, 0) == nil {
			if in.externalMember(v, name, 0) != nil {
				return nil
			}
			return constant.MakeBool(false)
		}
	}
	return constant.MakeBool(true)
}

func (in *interpreter) unary(e *ast.UnaryExpr, s *scope) value {
	if e.Op == token.AND {
		if c := in.address(e.X, s); c != nil {
			return c
		}
		return nil
	}
	operand := in.eval(e.X, s)
	if truth, ok := asBool(operand); ok && e.Op == token.NOT {
		return constant.MakeBool(!truth)
	}
	if c, ok := operand.(constant.Value); ok && isNumber(c) && (e.Op == token.SUB || e.Op == token.ADD) {
		return constant.UnaryOp(e.Op, c, 0)
	}
	return nil
}

func (in *interpreter) binary(e *ast.BinaryExpr, s *scope) value {
	left := in.eval(e.X, s)
	if e.Op == token.LAND || e.Op == token.LOR {
		return in.logical(e, left, s)
	}
	right := in.eval(e.Y, s)
	if left == nil && right == (zero{}) && strings.HasSuffix(strings.ToLower(typeName(e.X)), "err") {
		// Treat an unknown error as nil, because only a run in which the program starts matters.
		left = zero{}
	}
	return operate(left, e.Op, right)
}

func (in *interpreter) logical(e *ast.BinaryExpr, left value, s *scope) value {
	decisive := e.Op == token.LOR
	if truth, ok := asBool(left); ok && truth == decisive {
		return constant.MakeBool(decisive)
	} else if ok {
		return in.eval(e.Y, s)
	}
	var right value
	in.conditionally(func() { right = in.eval(e.Y, s) })
	if truth, ok := asBool(right); ok && truth == decisive {
		return constant.MakeBool(decisive)
	}
	return nil
}

func operate(left value, op token.Token, right value) value {
	if op == token.EQL || op == token.NEQ {
		if same, ok := equal(left, right); ok {
			return constant.MakeBool(same == (op == token.EQL))
		}
		return nil
	}
	a, okA := left.(constant.Value)
	b, okB := right.(constant.Value)
	if !okA || !okB || !compatible(a, b) || a.Kind() == constant.Bool {
		return nil
	}
	whole := a.Kind() == constant.Int && b.Kind() == constant.Int
	switch {
	case op == token.LSS || op == token.LEQ || op == token.GTR || op == token.GEQ:
		return constant.MakeBool(constant.Compare(a, op, b))
	case op == token.ADD, isNumber(a) && (op == token.SUB || op == token.MUL),
		whole && (op == token.AND || op == token.OR):
		return known(constant.BinaryOp(a, op, b))
	case whole && op == token.SHL:
		if by, ok := constant.Uint64Val(b); ok && by < 64 {
			return known(constant.Shift(a, op, uint(by)))
		}
	case !isNumber(b) || constant.Sign(b) == 0:
	case whole && op == token.QUO:
		return constant.BinaryOp(a, token.QUO_ASSIGN, b) // go/constant's integer division
	case op == token.QUO, whole && op == token.REM:
		return known(constant.BinaryOp(a, op, b))
	}
	return nil
}

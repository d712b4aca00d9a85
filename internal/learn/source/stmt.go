package source

import (
	"go/ast"
	"go/constant"
	"go/token"
	"slices"
)

// flow is how a statement ends.
type flow int

const (
	flowNext flow = iota
	flowContinue
	flowBreak
	flowReturn
)

func (f flow) jumps() bool { return f == flowContinue || f == flowBreak }

// neverReturns is the value of a call that never returns.
type neverReturns struct{}

// frame is one call in progress.
type frame struct {
	named []*cell
	count int
	// returns holds the results of each return that may have been reached.
	returns []tuple
	// jumped is true if a break or continue may have skipped the rest of a loop.
	jumped bool
	// gaps describe flags that an early return, break or continue may have skipped. They take effect when the call
	// ends, because if this call also parses the command line, then skipping a flag skips the parse too.
	gaps map[*flagSet][]string
}

func (f *frame) maySkip() bool {
	return f.jumped || slices.ContainsFunc(f.returns, func(results tuple) bool { return !returnsError(results) })
}

func (in *interpreter) block(stmts []ast.Stmt, s *scope, f *frame) flow {
	for _, stmt := range stmts {
		if end := in.exec(stmt, s, f); end != flowNext {
			return end
		}
	}
	return flowNext
}

func (in *interpreter) exec(stmt ast.Stmt, s *scope, f *frame) flow {
	if in.exhausted() {
		return flowReturn
	}
	switch stmt := stmt.(type) {
	case *ast.ExprStmt:
		if in.eval(stmt.X, s) == (neverReturns{}) {
			return flowReturn
		}
	case *ast.AssignStmt:
		in.assign(stmt, s)
	case *ast.IncDecStmt:
		op := map[token.Token]token.Token{token.INC: token.ADD, token.DEC: token.SUB}[stmt.Tok]
		in.update(stmt.X, op, constant.MakeInt64(1), s)
	case *ast.DeclStmt:
		in.declare(stmt, s)
	case *ast.BlockStmt:
		return in.block(stmt.List, s.child(), f)
	case *ast.LabeledStmt:
		return in.exec(stmt.Stmt, s, f)
	case *ast.IfStmt:
		return in.ifStmt(stmt, s.child(), f)
	case *ast.SwitchStmt:
		return in.switchStmt(stmt, s.child(), f)
	case *ast.TypeSwitchStmt:
		in.typeSwitch(stmt, s.child(), f)
	case *ast.ForStmt:
		return in.forStmt(stmt, s.child(), f)
	case *ast.RangeStmt:
		return in.rangeStmt(stmt, s, f)
	case *ast.ReturnStmt:
		in.returnStmt(stmt, s, f)
		return flowReturn
	case *ast.BranchStmt:
		return map[token.Token]flow{token.BREAK: flowBreak, token.CONTINUE: flowContinue}[stmt.Tok]
	case *ast.GoStmt:
		in.conditionally(func() { in.eval(stmt.Call, s) })
	}
	return flowNext
}

func (in *interpreter) assign(stmt *ast.AssignStmt, s *scope) {
	values := in.evalAll(stmt.Rhs, len(stmt.Lhs), s)
	if stmt.Tok != token.ASSIGN && stmt.Tok != token.DEFINE {
		in.update(stmt.Lhs[0], stmt.Tok-token.ADD_ASSIGN+token.ADD, values[0], s)
		return
	}
	for i, target := range stmt.Lhs {
		in.bind(target, stmt.Tok, values[i], s)
	}
}

func (in *interpreter) bind(target ast.Expr, tok token.Token, v value, s *scope) {
	name, isName := target.(*ast.Ident)
	switch {
	case target == nil || isName && name.Name == "_":
	case isName && tok == token.DEFINE && s.cells[name.Name] == nil:
		s.define(name.Name, in.newCell(v))
	default:
		if c := in.address(target, s); c != nil {
			in.store(c, v)
		} else {
			in.at = target.Pos()
			in.escape(v, "is stored where it cannot be followed")
		}
	}
}

func (in *interpreter) update(target ast.Expr, op token.Token, operand value, s *scope) {
	if c := in.address(target, s); c != nil {
		in.store(c, operate(c.value, op, operand))
	}
}

func (in *interpreter) declare(stmt *ast.DeclStmt, s *scope) {
	for index, spec := range explicitSpecs(stmt.Decl.(*ast.GenDecl)) {
		if spec, ok := spec.(*ast.ValueSpec); ok {
			for i, v := range in.specValues(spec, index, s.child()) {
				s.define(spec.Names[i].Name, in.newCell(v))
			}
		}
	}
}

func (in *interpreter) returnStmt(stmt *ast.ReturnStmt, s *scope, f *frame) {
	results := in.evalAll(stmt.Results, f.count, s)
	if len(stmt.Results) == 0 {
		for i, c := range f.named {
			results[i] = c.value
		}
	}
	f.returns = append(f.returns, results)
}

func (in *interpreter) ifStmt(stmt *ast.IfStmt, s *scope, f *frame) flow {
	in.exec(stmt.Init, s, f)
	truth, ok := asBool(in.eval(stmt.Cond, s))
	if ok && truth {
		return in.exec(stmt.Body, s, f)
	}
	if ok {
		return in.exec(stmt.Else, s, f)
	}
	var then, otherwise flow
	in.conditionally(func() { then, otherwise = in.exec(stmt.Body, s, f), in.exec(stmt.Else, s, f) })
	f.jumped = f.jumped || then.jumps() || otherwise.jumps()
	return min(then, otherwise)
}

func (in *interpreter) switchStmt(stmt *ast.SwitchStmt, s *scope, f *frame) flow {
	in.exec(stmt.Init, s, f)
	var tag value = constant.MakeBool(true)
	if stmt.Tag != nil {
		tag = in.eval(stmt.Tag, s)
	}
	candidates := in.possibleCases(stmt.Body, tag, s)
	if len(candidates) > 1 {
		for _, clause := range candidates {
			in.conditionally(func() { in.block(clause.Body, s.child(), f) })
		}
		return flowNext
	}
	if end := in.block(candidates[0].Body, s.child(), f); end != flowBreak {
		return end
	}
	return flowNext
}

// possibleCases returns the clauses that may run. An empty clause stands for the case that none matches.
func (in *interpreter) possibleCases(body *ast.BlockStmt, tag value, s *scope) []*ast.CaseClause {
	var possible []*ast.CaseClause
	fallback := &ast.CaseClause{}
	for _, stmt := range body.List {
		clause := stmt.(*ast.CaseClause)
		if clause.List == nil {
			fallback = clause
		}
		for _, expr := range clause.List {
			same, sure := equal(tag, in.eval(expr, s))
			if (same || !sure) && !slices.Contains(possible, clause) {
				possible = append(possible, clause)
			}
			if same {
				return possible
			}
		}
	}
	return append(possible, fallback)
}

func (in *interpreter) typeSwitch(stmt *ast.TypeSwitchStmt, s *scope, f *frame) {
	in.exec(stmt.Init, s, f)
	in.exec(stmt.Assign, s, f)
	for _, clause := range stmt.Body.List {
		in.conditionally(func() { in.block(clause.(*ast.CaseClause).Body, s.child(), f) })
	}
}

func (in *interpreter) forStmt(stmt *ast.ForStmt, s *scope, f *frame) flow {
	defer func(jumped bool) { f.jumped = jumped }(f.jumped)
	in.exec(stmt.Init, s, f)
	for range maxIterations {
		more, ok := asBool(in.eval(stmt.Cond, s))
		if !ok {
			break
		}
		if !more {
			return flowNext
		}
		if end, done := leavesLoop(in.exec(stmt.Body, s, f)); done {
			return end
		}
		in.exec(stmt.Post, s, f)
	}
	in.conditionally(func() {
		in.exec(stmt.Post, s, f)
		in.exec(stmt.Body, s, f)
	})
	return flowNext
}

func (in *interpreter) rangeStmt(stmt *ast.RangeStmt, s *scope, f *frame) flow {
	defer func(jumped bool) { f.jumped = jumped }(f.jumped)
	iterate := func(key, item value) flow {
		inner := s.child()
		in.bind(stmt.Key, stmt.Tok, key, inner)
		in.bind(stmt.Value, stmt.Tok, item, inner)
		return in.exec(stmt.Body, inner, f)
	}
	items := iterable(in.eval(stmt.X, s))
	for i, item := range items.items {
		var key value = constant.MakeInt64(int64(i))
		if items.isMap {
			key = items.keys[i]
		}
		if items.incomplete {
			in.conditionally(func() { iterate(key, item.value) })
		} else if end, done := leavesLoop(iterate(key, item.value)); done {
			return end
		}
	}
	if items.incomplete {
		in.conditionally(func() { iterate(nil, nil) })
	}
	return flowNext
}

func iterable(v value) *collection {
	if items, ok := deref(v).(*collection); ok {
		return items
	}
	if count, ok := asInt(v); ok && count <= maxIterations {
		return listOf(make([]value, max(count, 0))...)
	}
	return &collection{incomplete: true}
}

func leavesLoop(end flow) (flow, bool) {
	if end == flowBreak {
		return flowNext, true
	}
	return end, end == flowReturn
}

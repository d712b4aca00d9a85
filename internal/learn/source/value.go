package source

import (
	"go/ast"
	"go/constant"
	"go/token"
	"slices"
)

// value is what an expression stands for. A nil value is unknown. Otherwise it
// is a constant.Value, a *cell (a pointer), one of the types below, or one of
// the modeled objects: *flagSet, *flagDefinition, *gateSet or *controller.
type value any

type (
	// zero is nil, or the zero value of a type that is not known.
	zero struct{}
	// nonNilError is an error that is not nil.
	nonNilError struct{}
	// externalPackage is the import path of a package outside the tree.
	externalPackage string
	// symbol is a name in an external package or, with no package, a predeclared one.
	symbol struct{ pkg, name string }
	// method is a method of a value that the tree does not declare.
	method struct {
		receiver value
		call     func(args tuple) value
	}
)

func (s symbol) String() string { return s.pkg + "." + s.name }

// cell is a variable or a field.
type cell struct {
	value value
	// conditionalDepth is the interpreter's depth when the cell was created. A store at a greater depth may not
	// run, so the cell may keep its old value.
	conditionalDepth int
}

// object is a struct. Its fields are created on first use.
type object struct {
	typ    goType
	fields map[string]*cell
	// incomplete is true if the fields that are not yet created are unknown rather than zero.
	incomplete       bool
	conditionalDepth int
}

// collection is a slice, an array or a map.
type collection struct {
	typ goType
	// keys is parallel to items in a map.
	keys  []value
	items []*cell
	isMap bool
	// incomplete is true if the real collection may have more or fewer items.
	incomplete bool
}

// function is a function, a closure, or a method with its receiver.
type function struct {
	signature     *ast.FuncType
	body          *ast.BlockStmt
	scope         *scope
	receiverField *ast.FieldList
	receiver      value
}

// scope holds the local variables of one block.
type scope struct {
	parent *scope
	file   *file
	cells  map[string]*cell
}

func (s *scope) child() *scope { return &scope{parent: s, file: s.file} }

func (s *scope) define(name string, c *cell) {
	if s.cells == nil {
		s.cells = map[string]*cell{}
	}
	s.cells[name] = c
}

func (s *scope) local(name string) *cell {
	for ; s != nil; s = s.parent {
		if c, ok := s.cells[name]; ok {
			return c
		}
	}
	return nil
}

// deref follows pointers. The loop is bounded because a pointer may point to itself.
func deref(v value) value {
	for range 8 {
		pointer, ok := v.(*cell)
		if !ok {
			return v
		}
		v = pointer.value
	}
	return nil
}

// copied copies a struct as an assignment does, and returns any other value unchanged.
func copied(v value, conditionalDepth int) value {
	original, ok := v.(*object)
	if !ok {
		return v
	}
	clone := *original
	clone.conditionalDepth, clone.fields = conditionalDepth, make(map[string]*cell, len(original.fields))
	for name, field := range original.fields {
		clone.fields[name] = &cell{value: copied(field.value, conditionalDepth), conditionalDepth: conditionalDepth}
	}
	return &clone
}

// joinValues returns the value of a variable that holds either a or b.
func joinValues(a, b value) value {
	if same, known := equal(a, b); same && known {
		return a
	}
	// Keep tracing the flag if the program only replaces a worker count of zero with a default.
	if _, isFlag := a.(flagValue); isFlag && holdsCount(a, 0) {
		return a
	}
	switch b := b.(type) {
	case *collection:
		incomplete := *b
		incomplete.incomplete = true
		return &incomplete
	case *cell, *flagSet, *gateSet, *controller, *function:
		// Assume that a pointer that is nil on one branch is set, because using it would otherwise panic.
		if _, unset := a.(zero); unset {
			return b
		}
	}
	return nil
}

func equal(a, b value) (same, known bool) {
	if a == nil || b == nil {
		return false, false
	}
	if _, ok := a.(zero); ok {
		a, b = b, a
	}
	if _, ok := b.(zero); ok {
		return isZero(a)
	}
	switch a := a.(type) {
	case constant.Value:
		if b, ok := b.(constant.Value); ok && compatible(a, b) {
			return constant.Compare(a, token.EQL, b), true
		}
	case *cell, *flagSet, *gateSet, *flagDefinition, *controller, *collection, *function, symbol:
		return a == b, a == b
	}
	return false, false
}

func isZero(v value) (is, known bool) {
	switch v := v.(type) {
	case zero:
		return true, true
	case constant.Value:
		return isNumber(v) && constant.Sign(v) == 0 || constant.Val(v) == "" || constant.Val(v) == false, true
	case *collection:
		return len(v.items) == 0, !v.incomplete
	case *cell, *flagSet, *gateSet, *flagDefinition, *controller, *function, nonNilError:
		return false, true
	case *object:
		return false, v.typ.named != nil
	}
	return false, false
}

func isNumber(c constant.Value) bool { return c.Kind() == constant.Int || c.Kind() == constant.Float }

func compatible(a, b constant.Value) bool { return a.Kind() == b.Kind() || isNumber(a) && isNumber(b) }

func asString(v value) (string, bool) {
	if c, ok := v.(constant.Value); ok && c.Kind() == constant.String {
		return constant.StringVal(c), true
	}
	return "", v == zero{}
}

func asBool(v value) (truth, known bool) {
	if c, ok := v.(constant.Value); ok && c.Kind() == constant.Bool {
		return constant.BoolVal(c), true
	}
	return false, v == zero{}
}

func asInt(v value) (int64, bool) {
	if c, ok := v.(constant.Value); ok && isNumber(c) {
		return constant.Int64Val(constant.ToInt(c))
	}
	return 0, v == zero{}
}

func asStrings(v value) ([]string, bool) {
	list, ok := v.(*collection)
	if !ok || list.incomplete || list.isMap {
		return nil, v == zero{}
	}
	texts := make([]string, len(list.items))
	for i, item := range list.items {
		if texts[i], ok = asString(item.value); !ok {
			return nil, false
		}
	}
	return texts, true
}

func listOf(items ...value) *collection {
	list := &collection{}
	for _, item := range items {
		list.items = append(list.items, &cell{value: item})
	}
	return list
}

// find returns a map's entry. If there is no entry, known reports whether the key is certainly absent.
func (c *collection) find(key value) (entry *cell, known bool) {
	known = !c.incomplete
	index := slices.IndexFunc(c.keys, func(other value) bool {
		same, sure := equal(key, other)
		known = known && sure
		return same
	})
	if index < 0 {
		return nil, known
	}
	return c.items[index], true
}

// tuple holds the arguments of a call, or the results of a call that returns several values.
type tuple []value

func (a tuple) at(index int) value {
	if index < 0 || index >= len(a) {
		return nil
	}
	return a[index]
}

// firstOf finds the first argument of a type.
func firstOf[T any](args tuple) (T, bool) {
	for _, arg := range args {
		if found, ok := deref(arg).(T); ok {
			return found, true
		}
	}
	var none T
	return none, false
}

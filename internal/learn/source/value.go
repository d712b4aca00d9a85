package source

import (
	"go/ast"
	"go/constant"
	"go/token"
	"slices"
)

// value is what an expression stands for. A nil value is unknown. Otherwise it
// is a constant.Value, a *cell (a pointer), one of the types below, or one of
// the modelled objects: *flagSet, *flagDefinition, *gateSet or *controller.
type value any

type (
	// zero is nil, or the zero value of a type that is not known.
	zero struct{}
	// nonNilError is an error that is not nil.
	nonNilError struct{}
	// tuple is a call's several results.
	tuple []value
	// externalPackage is the import path of a package outside the tree.
	externalPackage string
	// symbol is a name in an external package or, with no package, a predeclared one.
	symbol struct{ pkg, name string }
	// method is a method of a value that the tree does not declare.
	method struct {
		receiver value
		name     string
	}
)

func (s symbol) String() string { return s.pkg + "." + s.name }

// cell is a variable or a field.
type cell struct {
	value value
	// conditionalDepth is the interpreter's when the cell was made. A store at a
	// greater depth may not happen, so the cell may also keep its old value.
	conditionalDepth int
}

// object is a struct. Its fields come into being at first use.
type object struct {
	typ    goType
	fields map[string]*cell
	// incomplete says that the fields not yet used are unknown, and not zero.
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
	// incomplete says that the real collection may have more items than these, or fewer.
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

// deref follows pointers. The bound ends a pointer that points to itself.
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

// copied gives a struct the copy that assignment makes.
func copied(v value, conditionalDepth int) value {
	original, ok := v.(*object)
	if !ok {
		return v
	}
	clone := &object{typ: original.typ, incomplete: original.incomplete, conditionalDepth: conditionalDepth, fields: make(map[string]*cell, len(original.fields))}
	for name, field := range original.fields {
		clone.fields[name] = &cell{value: copied(field.value, conditionalDepth), conditionalDepth: conditionalDepth}
	}
	return clone
}

// joinValues is the value of something that is a or b.
func joinValues(a, b value) value {
	if same, known := equal(a, b); same && known {
		return a
	}
	// A program that replaces a count of zero by its default still follows the flag.
	if _, isFlag := a.(flagValue); isFlag && holdsCount(a, 0) {
		return a
	}
	switch b := b.(type) {
	case *collection:
		incomplete := *b
		incomplete.incomplete = true
		return &incomplete
	case *cell, *flagSet, *gateSet, *controller, *function:
		// A pointer that is nil on one branch is taken to be set, or its use would panic.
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
		return constant.Compare(v, token.EQL, zeroLike(v)), true
	case *collection:
		return len(v.items) == 0, !v.incomplete
	case *cell, *flagSet, *gateSet, *flagDefinition, *controller, *function, nonNilError:
		return false, true
	case *object:
		return false, v.typ.named != nil
	}
	return false, false
}

func zeroLike(c constant.Value) constant.Value {
	switch c.Kind() {
	case constant.String:
		return constant.MakeString("")
	case constant.Bool:
		return constant.MakeBool(false)
	default:
		return constant.MakeInt64(0)
	}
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
		if whole := constant.ToInt(c); whole.Kind() == constant.Int {
			return constant.Int64Val(whole)
		}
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

// find returns a map's entry, and whether its absence is certain.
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

// arguments are a call's values.
type arguments []value

func (a arguments) at(index int) value {
	if index < 0 || index >= len(a) {
		return nil
	}
	return a[index]
}

// firstOf finds the first argument of a type.
func firstOf[T any](args arguments) (T, bool) {
	for _, arg := range args {
		if found, ok := deref(arg).(T); ok {
			return found, true
		}
	}
	var none T
	return none, false
}

package source

import (
	"go/ast"
	"go/constant"
	"go/token"
	"slices"
)

// value is what an expression stands for. A nil value is unknown. Otherwise it
// is a constant.Value, a *cell (a pointer), one of the types below, or one of
// the modelled objects: *flagSet, *definition or *gateSet.
type value any

type (
	// zero is nil, or the zero value of a type that is not known.
	zero struct{}
	// failure is an error that is not nil.
	failure struct{}
	// tuple is a call's several results.
	tuple []value
	// foreignPackage is the import path of a package outside the tree.
	foreignPackage string
	// symbol is a name in a foreign package or, with no package, a predeclared one.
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
	// doubt is the interpreter's doubt when the cell was made.
	doubt int
}

// object is a struct. Its fields come into being at first use.
type object struct {
	typ    goType
	fields map[string]*cell
	// open says that the fields not yet used are unknown, and not zero.
	open  bool
	doubt int
}

// collection is a slice, an array or a map.
type collection struct {
	typ goType
	// keys is parallel to items in a map.
	keys  []value
	items []*cell
	isMap bool
	// open says that the items may be fewer or more.
	open bool
}

type function struct {
	signature     *ast.FuncType
	body          *ast.BlockStmt
	scope         *scope
	receiverField *ast.FieldList
	receiver      value
}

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
func copied(v value, doubt int) value {
	original, ok := v.(*object)
	if !ok {
		return v
	}
	clone := &object{typ: original.typ, open: original.open, doubt: doubt, fields: make(map[string]*cell, len(original.fields))}
	for name, field := range original.fields {
		clone.fields[name] = &cell{value: copied(field.value, doubt), doubt: doubt}
	}
	return clone
}

// either is the value of something that is a or b.
func either(a, b value) value {
	if same, known := equal(a, b); same && known {
		return a
	}
	switch b := b.(type) {
	case *collection:
		open := *b
		open.open = true
		return &open
	case *cell, *flagSet, *gateSet, *function:
		// Code that goes on to use it has made sure that it is set.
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
	case *cell, *flagSet, *gateSet, *definition, *collection, *function, symbol:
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
		return len(v.items) == 0, !v.open
	case *cell, *flagSet, *gateSet, *definition, *function, failure:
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
	if !ok || list.open || list.isMap {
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
	known = !c.open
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

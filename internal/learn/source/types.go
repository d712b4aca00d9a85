package source

import (
	"go/ast"
	"go/constant"
	"strings"
)

// goType holds what is known about a type. As a value, it can be called to convert another value.
type goType struct {
	// named is set for a type that the tree declares.
	named *namedType
	// external is set for a type that is, or is defined as, an external or predeclared one.
	external symbol
	// literal is the syntax of the underlying type. The names in it are resolved in file.
	literal ast.Expr
	file    *file
}

// maxTypeDepth stops the recursion on types that are defined in terms of each other.
const maxTypeDepth = 16

func resolveType(expr ast.Expr, in *file) goType {
	var typ goType
	for range maxTypeDepth {
		var named *namedType
		switch e := expr.(type) {
		case *ast.ParenExpr:
			expr = e.X
			continue
		case *ast.IndexExpr:
			expr = e.X
			continue
		case *ast.IndexListExpr:
			expr = e.X
			continue
		case *ast.Ident:
			if named = in.pkg.types[e.Name]; named == nil {
				typ.external = symbol{name: e.Name}
			}
		case *ast.SelectorExpr:
			switch from := in.imports[typeName(e.X)].(type) {
			case *pkg:
				named = from.types[e.Sel.Name]
			case externalPackage:
				typ.external = symbol{string(from), e.Sel.Name}
			}
		default:
			typ.literal, typ.file = expr, in
		}
		if named == nil || named.spec == nil {
			break
		}
		if typ.named == nil && !named.spec.Assign.IsValid() {
			typ.named = named
		}
		expr, in = named.spec.Type, named.file
	}
	return typ
}

// element is the type of a slice's or a map's items.
func (t goType) element() goType {
	switch literal := t.literal.(type) {
	case *ast.ArrayType:
		return resolveType(literal.Elt, t.file)
	case *ast.MapType:
		return resolveType(literal.Value, t.file)
	}
	return goType{}
}

type structField struct {
	name     string
	typ      ast.Expr
	embedded bool
}

func (t goType) fields() []structField {
	literal, ok := t.literal.(*ast.StructType)
	if !ok {
		return nil
	}
	var fields []structField
	for _, field := range literal.Fields.List {
		if len(field.Names) == 0 {
			fields = append(fields, structField{typeName(field.Type), field.Type, true})
		}
		for _, name := range field.Names {
			fields = append(fields, structField{name.Name, field.Type, false})
		}
	}
	return fields
}

func (in *interpreter) zeroOf(typ goType) value {
	switch typ.literal.(type) {
	case *ast.StructType:
		return in.newObject(typ)
	case *ast.ArrayType:
		return &collection{typ: typ}
	case *ast.MapType:
		return &collection{typ: typ, isMap: true}
	}
	switch name := typ.external.name; {
	case name == "FlagSet" && (typ.external.pkg == goFlagPackage || typ.external.pkg == pflagPackage):
		return newFlagSet(typ.external.pkg)
	case typ.external == symbol{"time", "Duration"}:
		return constant.MakeInt64(0)
	case typ.external.pkg != "":
		return in.newObject(typ)
	case name == "string":
		return constant.MakeString("")
	case name == "bool":
		return constant.MakeBool(false)
	case isNumberType(name):
		return constant.MakeInt64(0)
	}
	return zero{}
}

func isNumberType(name string) bool {
	stem := strings.TrimRight(name, "0123456789")
	return stem == "int" || stem == "uint" || stem == "float"
}

func (in *interpreter) newObject(typ goType) *object {
	return &object{typ: typ, fields: map[string]*cell{}, conditionalDepth: in.conditionalDepth}
}

func (in *interpreter) composite(lit *ast.CompositeLit, typ goType, s *scope) value {
	if lit.Type != nil {
		typ = resolveType(lit.Type, s.file)
	}
	switch literal := typ.literal.(type) {
	case *ast.StarExpr:
		return in.newCell(in.composite(lit, resolveType(literal.X, typ.file), s))
	case *ast.StructType:
		return in.structLiteral(lit, typ, s)
	case *ast.ArrayType, *ast.MapType:
		return in.collectionLiteral(lit, typ, s)
	}
	// The definition of an external type is unavailable, so infer its kind from the literal's elements.
	if len(lit.Elts) == 0 {
		return in.zeroOf(typ)
	}
	if pair, ok := lit.Elts[0].(*ast.KeyValueExpr); ok {
		if _, isName := pair.Key.(*ast.Ident); isName {
			return in.structLiteral(lit, typ, s)
		}
	}
	return in.collectionLiteral(lit, typ, s)
}

func (in *interpreter) structLiteral(lit *ast.CompositeLit, typ goType, s *scope) value {
	made, fields := in.newObject(typ), typ.fields()
	for i, element := range lit.Elts {
		if pair, ok := element.(*ast.KeyValueExpr); ok {
			made.fields[typeName(pair.Key)] = in.newCell(in.element(pair.Value, goType{}, s))
		} else if i < len(fields) {
			made.fields[fields[i].name] = in.newCell(in.eval(element, s))
		}
	}
	return made
}

func (in *interpreter) collectionLiteral(lit *ast.CompositeLit, typ goType, s *scope) value {
	_, isMap := typ.literal.(*ast.MapType)
	_, isList := typ.literal.(*ast.ArrayType)
	made, itemType := &collection{typ: typ, isMap: isMap}, typ.element()
	for _, element := range lit.Elts {
		var key value
		if pair, ok := element.(*ast.KeyValueExpr); ok {
			made.isMap, made.incomplete = !isList, isList
			key, element = in.element(pair.Key, goType{}, s), pair.Value
		}
		made.keys = append(made.keys, key)
		made.items = append(made.items, in.newCell(in.element(element, itemType, s)))
	}
	return made
}

// element evaluates an element of a composite literal. A nested literal that omits its type has the type typ.
func (in *interpreter) element(expr ast.Expr, typ goType, s *scope) value {
	if lit, ok := expr.(*ast.CompositeLit); ok {
		return in.composite(lit, typ, s)
	}
	return in.eval(expr, s)
}

// member finds a field, a method or a package's global. A method is returned in a new cell, bound to its receiver.
func (in *interpreter) member(owner value, name string) *cell {
	if from, ok := owner.(*pkg); ok {
		return in.global(from, name)
	}
	if found := in.declaredMember(owner, name, 0); found != nil {
		return found
	}
	return in.externalMember(owner, name, 0)
}

func (in *interpreter) declaredMember(owner value, name string, depth int) *cell {
	var typ goType
	holder, isStruct := deref(owner).(*object)
	if isStruct {
		typ = holder.typ
	} else if list, ok := deref(owner).(*collection); ok {
		typ = list.typ
	}
	if typ.named != nil && typ.named.methods[name] != nil {
		bound := *typ.named.methods[name]
		bound.receiver = owner
		return &cell{value: &bound}
	}
	if !isStruct || depth > maxTypeDepth {
		return nil
	}
	if field, ok := holder.fields[name]; ok {
		return field
	}
	fields := typ.fields()
	for _, field := range fields {
		if field.name == name {
			return holder.addField(name, in.zeroOf(resolveType(field.typ, typ.file)))
		}
	}
	for _, field := range fields {
		if field.embedded {
			if found := in.declaredMember(in.declaredMember(holder, field.name, 0).value, name, depth+1); found != nil {
				return found
			}
		}
	}
	return nil
}

// externalMember treats a name that the tree does not declare as a member of an external type, which is either the
// type of owner or embedded in it.
func (in *interpreter) externalMember(owner value, name string, depth int) *cell {
	if call := in.modeledMethod(deref(owner), name); call != nil {
		return &cell{value: method{deref(owner), call}}
	}
	switch holder := deref(owner).(type) {
	case *flagSet:
		return holder.ignoredErrors[0]
	case *flagDefinition:
		return holder.field(name)
	case *object:
		if holder.typ.literal == nil {
			return holder.addField(name, zero{})
		}
		for _, field := range holder.typ.fields() {
			if field.embedded && depth < maxTypeDepth {
				embedded := in.declaredMember(holder, field.name, 0).value
				if found := in.externalMember(embedded, name, depth+1); found != nil {
					return found
				}
			}
		}
	}
	return nil
}

func (o *object) addField(name string, initial value) *cell {
	if o.incomplete {
		initial = invalidated(initial, 0)
	}
	o.fields[name] = &cell{value: initial, conditionalDepth: o.conditionalDepth}
	return o.fields[name]
}

// invalidated returns what is still known about a value after external code may have modified it.
func invalidated(v value, depth int) value {
	switch v := v.(type) {
	case constant.Value, zero:
		return nil
	case *collection:
		v.incomplete = true
	case *object:
		v.incomplete = true
		if depth < 4 {
			for _, field := range v.fields {
				field.value = invalidated(field.value, depth+1)
			}
		}
	}
	return v
}

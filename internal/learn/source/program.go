package source

import (
	"go/ast"
	"go/token"
	"path"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/mod/module"
)

// program is a main package and every package that it imports from the same source tree.
type program struct {
	tree    *sourceTree
	modules buildList
	main    *pkg
	// packages are in the order of initialization.
	packages []*pkg
	byDir    map[string]*pkg
	// externalImports maps each package outside the tree to the position of its first import.
	externalImports map[string]token.Pos
	// missing lists the imports of packages that should be in the tree but are not.
	missing []*ast.ImportSpec
}

type pkg struct {
	dir, name string
	files     []*file
	globals   map[string]*global
	types     map[string]*namedType
	// variables and inits are in source order.
	variables []*declaration
	inits     []*function
}

type file struct {
	pkg    *pkg
	syntax *ast.File
	// imports holds a *pkg or an externalPackage by its name in the file.
	imports    map[string]value
	dotImports []value
	// usesFlags is true if the file imports a flag parser.
	usesFlags bool
}

// global is a package-level function, variable or constant. A function has no declaration.
type global struct {
	cell *cell
	*declaration
}

// declaration declares package-level variables or constants, which are evaluated on first use.
type declaration struct {
	spec      *ast.ValueSpec
	file      *file
	iota      int
	cells     []*cell
	evaluated bool
}

type namedType struct {
	spec    *ast.TypeSpec
	file    *file
	methods map[string]*function
}

func loadProgram(tree *sourceTree, dir string) (*program, error) {
	modules, err := readBuildList(tree.fs, dir)
	if err != nil {
		return nil, err
	}
	return loadPackages(tree, modules, dir)
}

func loadPackages(tree *sourceTree, modules buildList, dir string) (p *program, err error) {
	p = &program{tree: tree, modules: modules, byDir: map[string]*pkg{}, externalImports: map[string]token.Pos{}}
	p.main, err = p.load(dir)
	return p, err
}

// load loads the package in dir and its imports. If dir has no Go files, it returns a package without files.
func (p *program) load(dir string) (*pkg, error) {
	if loaded, ok := p.byDir[dir]; ok {
		return loaded, nil
	}
	files, err := p.tree.goFiles(dir)
	if err != nil {
		return nil, err
	}
	if len(files) == 0 {
		return &pkg{dir: dir}, nil
	}
	loaded := &pkg{dir: dir, name: files[0].Name.Name, globals: map[string]*global{}, types: map[string]*namedType{}}
	p.byDir[dir] = loaded
	for _, syntax := range files {
		f := &file{pkg: loaded, syntax: syntax, imports: map[string]value{}}
		for _, spec := range syntax.Imports {
			if err := p.addImport(f, spec); err != nil {
				return nil, err
			}
		}
		f.declare()
		loaded.files = append(loaded.files, f)
	}
	p.packages = append(p.packages, loaded)
	return loaded, nil
}

func (p *program) addImport(f *file, spec *ast.ImportSpec) error {
	importPath, _ := strconv.Unquote(spec.Path.Value)
	var imported value = externalPackage(importPath)
	names := likelyNames(importPath)
	if dir, ok := p.modules.folder(importPath); ok {
		local, err := p.load(dir)
		if err != nil {
			return err
		}
		if len(local.files) == 0 {
			p.missing = append(p.missing, spec)
		} else {
			imported, names = local, []string{local.name}
		}
	} else if _, seen := p.externalImports[importPath]; !seen {
		p.externalImports[importPath] = spec.Pos()
	}
	f.usesFlags = f.usesFlags || importPath == goFlagPackage || importPath == pflagPackage || importPath == cobraPackage

	switch {
	case spec.Name == nil:
		for _, name := range names {
			if _, taken := f.imports[name]; len(names) == 1 || !taken {
				f.imports[name] = imported
			}
		}
	case spec.Name.Name == ".":
		f.dotImports = append(f.dotImports, imported)
	default:
		f.imports[spec.Name.Name] = imported
	}
	return nil
}

// likelyNames guesses the name of an external package from its import path. A last element such as v2 is either the
// name or the module's major version.
func likelyNames(importPath string) []string {
	names := []string{path.Base(importPath)}
	if prefix, major, ok := module.SplitPathVersion(importPath); ok && major != "" {
		names = append(names, path.Base(prefix))
	}
	for i, name := range names {
		names[i] = strings.ReplaceAll(strings.TrimPrefix(name, "go-"), "-", "")
	}
	return names
}

func (f *file) declare() {
	for _, decl := range f.syntax.Decls {
		switch decl := decl.(type) {
		case *ast.FuncDecl:
			fn := &function{signature: decl.Type, body: decl.Body, receiverField: decl.Recv, scope: &scope{file: f}}
			switch {
			case decl.Recv == nil && decl.Name.Name == "init":
				f.pkg.inits = append(f.pkg.inits, fn)
			case decl.Recv == nil:
				f.pkg.globals[decl.Name.Name] = &global{cell: &cell{value: fn}}
			case len(decl.Recv.List) == 1:
				f.pkg.typeNamed(typeName(decl.Recv.List[0].Type)).methods[decl.Name.Name] = fn
			}
		case *ast.GenDecl:
			for index, spec := range explicitSpecs(decl) {
				switch spec := spec.(type) {
				case *ast.TypeSpec:
					named := f.pkg.typeNamed(spec.Name.Name)
					named.spec, named.file = spec, f
				case *ast.ValueSpec:
					d := &declaration{spec: spec, file: f, iota: index}
					for i, name := range spec.Names {
						d.cells = append(d.cells, &cell{})
						f.pkg.globals[name.Name] = &global{d.cells[i], d}
					}
					if decl.Tok == token.VAR {
						f.pkg.variables = append(f.pkg.variables, d)
					}
				}
			}
		}
	}
}

// explicitSpecs returns a declaration's specs, filling in the expressions that constants repeat implicitly.
func explicitSpecs(decl *ast.GenDecl) []ast.Spec {
	if decl.Tok != token.CONST {
		return decl.Specs
	}
	specs := slices.Clone(decl.Specs)
	var last []ast.Expr
	for i, spec := range specs {
		if spec, ok := spec.(*ast.ValueSpec); ok && len(spec.Values) > 0 {
			last = spec.Values
		} else if ok {
			specs[i] = &ast.ValueSpec{Names: spec.Names, Values: last}
		}
	}
	return specs
}

func (p *pkg) typeNamed(name string) *namedType {
	if p.types[name] == nil {
		p.types[name] = &namedType{methods: map[string]*function{}}
	}
	return p.types[name]
}

// typeName returns the unqualified name in an expression, such as T for *pkg.T[int].
func typeName(expr ast.Expr) string {
	switch expr := expr.(type) {
	case *ast.Ident:
		return expr.Name
	case *ast.SelectorExpr:
		return expr.Sel.Name
	case *ast.StarExpr:
		return typeName(expr.X)
	case *ast.IndexExpr:
		return typeName(expr.X)
	case *ast.IndexListExpr:
		return typeName(expr.X)
	}
	return ""
}

// qualifier returns the import that a selector such as pkg.Name refers to, or nil.
func (f *file) qualifier(selector *ast.SelectorExpr) value {
	if name, ok := selector.X.(*ast.Ident); ok {
		return f.imports[name.Name]
	}
	return nil
}

// mentions returns the position of a reference to an external symbol that satisfies match, or token.NoPos.
func (p *program) mentions(match func(symbol) bool) token.Pos {
	for _, loaded := range slices.Backward(p.packages) {
		for _, f := range loaded.files {
			for node := range ast.Preorder(f.syntax) {
				if selector, ok := node.(*ast.SelectorExpr); ok {
					from, external := f.qualifier(selector).(externalPackage)
					if external && match(symbol{string(from), selector.Sel.Name}) {
						return selector.Pos()
					}
				}
			}
		}
	}
	return token.NoPos
}

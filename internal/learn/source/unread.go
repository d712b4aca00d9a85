package source

import (
	"go/ast"
	"go/token"
	"io/fs"
	"maps"
	"slices"
	"strings"
)

// unreadGates returns the gates that the program accepts and never asks for.
//
// It follows references by name from func main, into the dependencies that are
// at hand too, and takes every method of a type that it reaches for called. So
// it may miss that a gate is unread, but does not call a gate unread that is read.
func unreadGates(tree *sourceTree, result Result, dependency func(module, version string) fs.FS) ([]string, error) {
	modules, err := readBuildList(tree.fs, result.Main)
	if err != nil {
		return nil, err
	}
	mounted := withDependencies{FS: tree.fs, modules: map[string]fs.FS{}}
	for name, module := range modules {
		if module.dir != "" || module.fork != "" {
			continue
		}
		if files := dependency(name, module.version); files != nil {
			module.dir = "@" + strings.ReplaceAll(name, "/", "+")
			modules[name], mounted.modules[module.dir] = module, files
		}
	}
	p, err := loadPackages(&sourceTree{fs: mounted, tags: tree.tags, cache: tree.cache}, modules, result.Main)
	if err != nil {
		return nil, err
	}
	if len(p.missing) > 0 || slices.ContainsFunc(slices.Collect(maps.Keys(p.externalImports)), mayReadGates) {
		return nil, nil
	}

	uses := newGateUses(p)
	uses.visitProgram()
	var unread []string
	for _, gate := range result.Gates {
		// A gate with no stage is not component-base's, and is not asked for by Enabled.
		if gate.Stage != "" && uses.declared[gate.Name] && !uses.read[gate.Name] && !uses.unsure {
			unread = append(unread, gate.Name)
		}
	}
	return unread, nil
}

// mayReadGates reports whether a package that is not at hand may share the
// program's gates. Only Cluster API and what builds on it can.
func mayReadGates(importPath string) bool {
	return strings.Contains(importPath, "cluster-api") && !strings.Contains(importPath+"/", "/api/") && !strings.Contains(importPath, "/apis/")
}

// withDependencies is a source tree with other modules in top-level folders of their own.
type withDependencies struct {
	fs.FS

	modules map[string]fs.FS
}

func (w withDependencies) Open(name string) (fs.File, error) {
	folder, rest, found := strings.Cut(name, "/")
	switch module := w.modules[folder]; {
	case module == nil:
		return w.FS.Open(name)
	case found:
		return module.Open(rest)
	default:
		return module.Open(".")
	}
}

// gateUses collects the gates that reachable code asks for.
type gateUses struct {
	// interpreter evaluates constants.
	*interpreter

	// constants are those that name a gate, and declared holds their values.
	constants map[*global]string
	declared  map[string]bool
	// gatePackages are the packages that have such constants.
	gatePackages map[*pkg]bool

	visited map[ast.Node]bool
	read    map[string]bool
	// unsure says that some code asks for a gate whose name cannot be computed.
	unsure bool
}

func newGateUses(p *program) *gateUses {
	u := &gateUses{
		interpreter: newInterpreter(p), constants: map[*global]string{}, declared: map[string]bool{},
		gatePackages: map[*pkg]bool{}, visited: map[ast.Node]bool{}, read: map[string]bool{},
	}
	for _, loaded := range p.packages {
		for name, g := range loaded.globals {
			if g.spec == nil || g.spec.Type == nil || resolveType(g.spec.Type, g.file).external != (symbol{featureGatePackage, "Feature"}) {
				continue
			}
			if gate, ok := asString(u.global(loaded, name).value); ok {
				u.constants[g], u.declared[gate], u.gatePackages[loaded] = gate, true, true
			}
		}
	}
	return u
}

// visitProgram starts at func main and at all that runs before it.
func (u *gateUses) visitProgram() {
	u.visitName(u.program.main, "main", nil)
	for _, loaded := range u.program.packages {
		for _, f := range loaded.files {
			for _, decl := range f.syntax.Decls {
				u.visitInitialiser(decl, f)
			}
		}
	}
}

func (u *gateUses) visitInitialiser(decl ast.Decl, f *file) {
	if fn, ok := decl.(*ast.FuncDecl); ok && fn.Recv == nil && fn.Name.Name == "init" {
		u.visit(fn, f)
	}
	if variables, ok := decl.(*ast.GenDecl); ok && variables.Tok == token.VAR {
		for _, spec := range variables.Specs {
			// The form var _ Interface = &Type{} is only a check for the compiler.
			if spec, ok := spec.(*ast.ValueSpec); ok && (spec.Names[0].Name != "_" || spec.Type == nil) {
				u.visit(spec, f)
			}
		}
	}
}

// visitName visits what a package declares under a name, to which code in the package from refers.
func (u *gateUses) visitName(in *pkg, name string, from *pkg) {
	if g := in.globals[name]; g != nil && g.spec != nil {
		// The gate's own package names it in order to register it.
		if gate, ok := u.constants[g]; ok && from != in {
			u.read[gate] = true
		}
		u.visit(g.spec, g.file)
	} else if g != nil {
		u.visitFunction(g.cell.value)
	}
	if named := in.types[name]; named != nil && named.spec != nil && !u.visited[named.spec] {
		u.visit(named.spec, named.file)
		for _, method := range named.methods {
			u.visitFunction(method)
		}
	}
}

func (u *gateUses) visitFunction(v value) {
	if fn, ok := v.(*function); ok && fn.body != nil {
		u.visit(fn.signature, fn.scope.file)
		u.visit(fn.body, fn.scope.file)
	}
}

func (u *gateUses) visit(code ast.Node, f *file) {
	if u.visited[code] {
		return
	}
	u.visited[code] = true
	var inspect func(ast.Node) bool
	inspect = func(node ast.Node) bool {
		switch node := node.(type) {
		case *ast.CallExpr:
			if method, ok := node.Fun.(*ast.SelectorExpr); ok && method.Sel.Name == "Enabled" {
				u.visited[method] = true
				u.noteQuestion(node.Args, f)
			}
		case *ast.SelectorExpr:
			if node.Sel.Name == "Enabled" && !u.visited[node] && strings.HasSuffix(typeName(node.X), "Gates") {
				u.unsure = true // The method is handed on, to be called with any gate.
			}
			if owner, ok := node.X.(*ast.Ident); ok {
				if imported, ok := f.imports[owner.Name].(*pkg); ok {
					u.visitName(imported, node.Sel.Name, f.pkg)
				}
			}
			ast.Inspect(node.X, inspect)
			return false
		case *ast.Ident:
			u.visitName(f.pkg, node.Name, f.pkg)
			for _, imported := range f.dotImports {
				if imported, ok := imported.(*pkg); ok {
					u.visitName(imported, node.Name, f.pkg)
				}
			}
		}
		return true
	}
	ast.Inspect(code, inspect)
}

// noteQuestion notes a call of Enabled. Loggers have such a method too, so an
// argument that cannot be computed matters only in a file that knows of gates.
func (u *gateUses) noteQuestion(args []ast.Expr, f *file) {
	if len(args) != 1 {
		return
	}
	if gate, _ := gateName(u.eval(args[0], &scope{file: f})); gate != "" {
		u.read[gate] = true
		return
	}
	u.unsure = u.unsure || u.gatePackages[f.pkg]
	for _, imported := range f.imports {
		local, _ := imported.(*pkg)
		u.unsure = u.unsure || u.gatePackages[local] || imported == externalPackage(featureGatePackage)
	}
}

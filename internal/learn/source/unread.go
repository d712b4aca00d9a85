package source

import (
	"go/ast"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
)

// unreadGates returns the gates that the program accepts but never reads.
//
// It follows references by name from func main, including into the available dependencies, and assumes that every
// method of a reachable type is called. It may therefore miss an unread gate, but it never reports a gate that is
// read.
func unreadGates(program *program, result Result, dependency func(module, version string) fs.FS) ([]string, error) {
	tree, modules := program.tree, maps.Clone(program.modules)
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
		// A gate without a stage does not come from component-base, so the program does not read it with Enabled.
		if gate.Stage != "" && uses.unread[gate.Name] && !uses.unsure {
			unread = append(unread, gate.Name)
		}
	}
	return unread, nil
}

// mayReadGates reports whether an unavailable package may read the program's gates. Only Cluster API and the
// projects built on it can do so.
func mayReadGates(importPath string) bool {
	return strings.Contains(importPath, "cluster-api") &&
		!strings.Contains(importPath+"/", "/api/") && !strings.Contains(importPath, "/apis/")
}

// withDependencies is a source tree in which each dependency is mounted as a top-level folder.
type withDependencies struct {
	fs.FS

	modules map[string]fs.FS
}

func (w withDependencies) Open(name string) (fs.File, error) {
	folder, rest, _ := strings.Cut(name, "/")
	if module := w.modules[folder]; module != nil {
		return module.Open(path.Clean(rest))
	}
	return w.FS.Open(name)
}

// gateUses collects the gates that reachable code reads.
type gateUses struct {
	// interpreter evaluates constants.
	*interpreter

	// constants maps each gate constant to its gate's name.
	constants map[*global]string
	// unread holds the declared gates until a read is found.
	unread map[string]bool
	// gatePackages are the packages that declare gate constants.
	gatePackages map[*pkg]bool

	visited map[ast.Node]bool
	// unsure is true if some code reads a gate whose name cannot be computed.
	unsure bool
}

var featureType = symbol{featureGatePackage, "Feature"}

func newGateUses(p *program) *gateUses {
	u := &gateUses{
		interpreter: newInterpreter(p), constants: map[*global]string{}, unread: map[string]bool{},
		gatePackages: map[*pkg]bool{}, visited: map[ast.Node]bool{},
	}
	for _, loaded := range p.packages {
		for name, g := range loaded.globals {
			if g.declaration == nil || resolveType(g.spec.Type, g.file).external != featureType {
				continue
			}
			if gate, ok := asString(u.global(loaded, name).value); ok {
				u.constants[g], u.unread[gate], u.gatePackages[loaded] = gate, true, true
			}
		}
	}
	return u
}

// visitProgram visits func main, the init functions and the initializers of package variables.
func (u *gateUses) visitProgram() {
	u.visitName(u.program.main, "main", nil)
	for _, loaded := range u.program.packages {
		for _, fn := range loaded.inits {
			u.visitFunction(fn)
		}
		for _, d := range loaded.variables {
			// A declaration such as var _ Interface = &Type{} is only a compile-time check.
			if d.spec.Names[0].Name != "_" || d.spec.Type == nil {
				u.visit(d.spec, d.file)
			}
		}
	}
}

// visitName visits the declaration of name in the package in. The package from contains the reference.
func (u *gateUses) visitName(in *pkg, name string, from *pkg) {
	if g := in.globals[name]; g != nil && g.declaration != nil {
		// A reference from the gate's own package only registers the gate.
		if gate, ok := u.constants[g]; ok && from != in {
			delete(u.unread, gate)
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
				u.recordEnabledCall(node.Args, f)
			}
		case *ast.SelectorExpr:
			if node.Sel.Name == "Enabled" && !u.visited[node] && strings.HasSuffix(typeName(node.X), "Gates") {
				u.unsure = true // The method is used as a value, so it may be called with any gate.
			}
			if imported, ok := f.qualifier(node).(*pkg); ok {
				u.visitName(imported, node.Sel.Name, f.pkg)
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

// recordEnabledCall records a call of Enabled. Loggers have a method of that name too, so an argument that cannot
// be computed matters only in a file that declares or imports gates.
func (u *gateUses) recordEnabledCall(args []ast.Expr, f *file) {
	if len(args) != 1 {
		return
	}
	if gate, _ := gateName(u.eval(args[0], &scope{file: f})); gate != "" {
		delete(u.unread, gate)
		return
	}
	u.unsure = u.unsure || u.gatePackages[f.pkg]
	for _, imported := range f.imports {
		local, _ := imported.(*pkg)
		u.unsure = u.unsure || u.gatePackages[local] || imported == externalPackage(featureGatePackage)
	}
}

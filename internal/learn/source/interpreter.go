package source

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"slices"
)

// These limits make sure that the interpreter ends. Reaching one before the command line is
// parsed makes the result partial, where it could matter.
const (
	maxSteps      = 5_000_000
	maxCallDepth  = 100
	maxCalls      = 500 // of one function
	maxIterations = 1000
	maxStringSize = 1 << 16
)

// interpreter is the state of one run of a program.
type interpreter struct {
	program *program
	// conditionalDepth counts the enclosing branches that may or may not run.
	conditionalDepth int
	// at is the position of the call being made, which a gap names.
	at    token.Pos
	steps int
	// frames are the calls in progress, outermost first.
	frames []*frame
	calls  map[*ast.BlockStmt]int

	// commandLines holds the global flag set of each parser's package.
	commandLines map[string]*cell
	// imported holds the external packages known to be linked in.
	imported map[string]bool
	// libraryGates holds the external packages' gate sets.
	libraryGates map[string]*gateSet
	parses       []*parse
	controllers  []*controller
	unresolved   []string
}

func newInterpreter(p *program) *interpreter {
	return &interpreter{
		program: p,
		calls:   map[*ast.BlockStmt]int{},
		commandLines: map[string]*cell{
			goFlagPackage: {value: newFlagSet(goFlagPackage)},
			pflagPackage:  {value: newFlagSet(pflagPackage)},
		},
		imported:     map[string]bool{},
		libraryGates: map[string]*gateSet{},
	}
}

func (in *interpreter) run() {
	for _, spec := range in.program.missing {
		in.at = spec.Pos()
		in.addGap("the package %s is missing from the source tree", spec.Path.Value)
	}
	in.initLibraries()
	for _, p := range in.program.packages {
		in.initPackage(p)
	}
	if main, ok := in.global(in.program.main, "main").value.(*function); ok {
		in.at = main.signature.Pos()
		in.invoke(main, nil)
	}
}

func (in *interpreter) initPackage(p *pkg) {
	var inits []*function
	for _, f := range p.files {
		for _, decl := range f.syntax.Decls {
			switch decl := decl.(type) {
			case *ast.FuncDecl:
				if decl.Recv == nil && decl.Name.Name == "init" {
					inits = append(inits, f.function(decl))
				}
			case *ast.GenDecl:
				in.initVariables(decl, f)
			}
		}
	}
	for _, fn := range inits {
		in.invoke(fn, nil)
	}
}

func (in *interpreter) initVariables(decl *ast.GenDecl, f *file) {
	for _, spec := range decl.Specs {
		spec, ok := spec.(*ast.ValueSpec)
		if !ok || decl.Tok != token.VAR {
			continue
		}
		if named := slices.IndexFunc(spec.Names, func(name *ast.Ident) bool { return name.Name != "_" }); named >= 0 {
			in.global(f.pkg, spec.Names[named].Name)
		} else {
			in.specValues(spec, &scope{file: f})
		}
	}
}

// global returns nil for a name that is no variable, constant or function of p.
func (in *interpreter) global(p *pkg, name string) *cell {
	g := p.globals[name]
	if g == nil {
		return nil
	}
	if g.cell != nil {
		return g.cell
	}
	cells := make([]*cell, len(g.spec.Names))
	for i, name := range g.spec.Names {
		cells[i] = &cell{}
		if sibling := p.globals[name.Name]; sibling.spec == g.spec {
			sibling.cell = cells[i]
		}
	}
	s := &scope{file: g.file}
	s.define("iota", &cell{value: constant.MakeInt64(int64(g.iota))})
	conditionalDepth := in.conditionalDepth
	in.conditionalDepth = 0
	for i, v := range in.specValues(g.spec, s) {
		cells[i].value = copied(v, 0)
	}
	in.conditionalDepth = conditionalDepth
	return g.cell
}

func (in *interpreter) specValues(spec *ast.ValueSpec, s *scope) []value {
	if len(spec.Values) > 0 {
		return in.evalAll(spec.Values, len(spec.Names), s)
	}
	values := make([]value, len(spec.Names))
	for i := range values {
		values[i] = in.zeroOf(resolveType(spec.Type, s.file))
	}
	return values
}

func (in *interpreter) newCell(v value) *cell {
	return &cell{value: copied(v, in.conditionalDepth), conditionalDepth: in.conditionalDepth}
}

func (in *interpreter) store(c *cell, v value) {
	if in.conditionalDepth > c.conditionalDepth {
		v = joinValues(c.value, v)
	}
	c.value = copied(v, c.conditionalDepth)
}

// conditionally runs code that the program may or may not run.
func (in *interpreter) conditionally(run func()) {
	in.conditionalDepth++
	run()
	in.conditionalDepth--
}

// parsed reports whether the command line has certainly been parsed.
func (in *interpreter) parsed() bool {
	return slices.ContainsFunc(in.parses, func(p *parse) bool { return p.certain })
}

// describeGap puts the position of the call being made before a message.
func (in *interpreter) describeGap(format string, args ...any) string {
	return in.program.tree.position(in.at) + ": " + fmt.Sprintf(format, args...)
}

// addGap records a gap that belongs to no particular flag set. After the parse
// nothing can change the flags, so it is then dropped.
func (in *interpreter) addGap(format string, args ...any) {
	if !in.parsed() {
		in.unresolved = append(in.unresolved, in.describeGap(format, args...))
	}
}

// exhausted counts one step and reports whether the reading has to stop.
func (in *interpreter) exhausted() bool {
	if in.steps++; in.steps == maxSteps {
		in.addGap("the program does too much before it parses its flags")
	}
	return in.steps >= maxSteps
}

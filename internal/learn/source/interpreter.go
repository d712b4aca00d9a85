package source

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/token"
	"slices"
)

// These limits guarantee that the interpreter terminates. Reaching a limit before the command line is parsed makes
// the result partial if the skipped code could affect the flags.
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
	// at is the position of the current call, for use in the description of a gap.
	at    token.Pos
	steps int
	// frames are the calls in progress, outermost first.
	frames []*frame
	calls  map[*ast.BlockStmt]int

	// commandLines holds the global flag set of each parser's package.
	commandLines map[string]*cell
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
		for _, d := range p.variables {
			in.evaluate(d)
		}
		for _, fn := range p.inits {
			in.invoke(fn, nil)
		}
	}
	if main, ok := in.global(in.program.main, "main").value.(*function); ok {
		in.at = main.signature.Pos()
		in.invoke(main, nil)
	}
}

// global returns the cell of a package-level variable, constant or function, or nil if p has no such name.
func (in *interpreter) global(p *pkg, name string) *cell {
	g := p.globals[name]
	if g == nil {
		return nil
	}
	in.evaluate(g.declaration)
	return g.cell
}

func (in *interpreter) evaluate(d *declaration) {
	if d == nil || d.evaluated {
		return
	}
	d.evaluated = true
	conditionalDepth := in.conditionalDepth
	in.conditionalDepth = 0
	for i, v := range in.specValues(d.spec, d.iota, &scope{file: d.file}) {
		d.cells[i].value = copied(v, 0)
	}
	in.conditionalDepth = conditionalDepth
}

// specValues returns the initial values of a declaration's variables or constants. It defines iota in s.
func (in *interpreter) specValues(spec *ast.ValueSpec, index int, s *scope) []value {
	s.define("iota", &cell{value: constant.MakeInt64(int64(index))})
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

// describeGap prefixes a message with the position of the current call.
func (in *interpreter) describeGap(format string, args ...any) string {
	return in.program.tree.position(in.at) + ": " + fmt.Sprintf(format, args...)
}

// addGap records a gap that belongs to no particular flag set. Gaps after the parse are ignored, because the flags
// can no longer change.
func (in *interpreter) addGap(format string, args ...any) {
	if !in.parsed() {
		in.unresolved = append(in.unresolved, in.describeGap(format, args...))
	}
}

// exhausted counts one step and reports whether the interpreter must stop.
func (in *interpreter) exhausted() bool {
	if in.steps++; in.steps == maxSteps {
		in.addGap("the program does too much before it parses its flags")
	}
	return in.steps >= maxSteps
}

package script

import (
	"maps"
	"slices"
	"strconv"

	"mvdan.cc/sh/v3/syntax"
)

// function is a shell function, with the code that declares it.
type function struct {
	body *syntax.Stmt
	code traced
	// sourced is the number of the file that declares the function, or 0 for this file.
	sourced int
}

func (s *shell) declareFunction(declaration *syntax.FuncDecl) {
	name := declaration.Name.Value
	switch {
	case s.sourced == 0:
		s.pending = append(s.pending, name)
	case s.isProbe: // Reading the body once is enough to find the files that it names.
		s.run(declaration.Body)
		return
	}
	s.functions[name] = &function{declaration.Body, s.code, s.sourced}
}

// callFunction reads a function's body, if there is such a function. Nil arguments are unknown.
func (s *shell) callFunction(name string, args []traced, environment variables) {
	s.pending = slices.DeleteFunc(s.pending, func(other string) bool { return other == name })
	f := s.functions[name]
	if f == nil || !s.enter() {
		return
	}
	defer s.leave()
	caller, callerFile := *s, s.sourced
	s.code, s.sourced, s.variables, s.shadowed = f.code, f.sourced, environment, variables{}
	outer := s.arguments()
	s.setArguments(args)
	s.functions[name] = nil // A recursive call adds nothing.
	s.run(f.body)
	s.functions[name] = f
	s.setArguments(outer)
	for local, v := range s.shadowed {
		if s.variables[local] = v; v.text == "" {
			delete(s.variables, local)
		}
	}
	s.code, s.sourced, s.variables, s.shadowed = caller.code, callerFile, caller.variables, caller.shadowed
}

// dispatch follows a command such as "$@", which may call any sourced function that runs clusterctl.
func (s *shell) dispatch(environment variables) {
	for _, name := range slices.Sorted(maps.Keys(s.functions)) {
		f := s.functions[name]
		if f != nil && f.sourced != 0 && mentionsClusterctl(written(f.code, f.body)) {
			s.callFunction(name, nil, maps.Clone(environment))
		}
	}
}

// shadow saves a variable's value until the function that declares a local variable of that name returns.
func (s *shell) shadow(name string) {
	if _, isSaved := s.shadowed[name]; !isSaved && s.shadowed != nil {
		s.shadowed[name] = s.variables[name]
	}
}

// arguments returns the arguments of the current function or script, or nil if they are not known.
func (s *shell) arguments() []traced {
	if all, ok := s.variables["@"]; ok {
		return all.split(fieldMark)
	}
	return nil
}

func (s *shell) setArguments(args []traced) {
	for _, name := range "@*123456789" {
		delete(s.variables, string(name))
	}
	for i, arg := range args[:min(9, len(args))] {
		s.variables[strconv.Itoa(i+1)] = variable{traced: arg}
	}
	if args != nil {
		all := variable{traced: join(fieldMark, args...)}
		s.variables["@"], s.variables["*"] = all, all
	}
}

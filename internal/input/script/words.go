package script

import (
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// fields returns the arguments that some words expand to. The parser's own expansion cannot say where text came from.
func (s *shell) fields(words ...*syntax.Word) (fields []traced) {
	for _, word := range words {
		fields = append(fields, s.expand(word, false).split(fieldMark)...)
	}
	return slices.DeleteFunc(fields, func(field traced) bool { return field.text == "" })
}

func (s *shell) expand(word *syntax.Word, quoted bool) traced {
	if word == nil {
		return traced{}
	}
	return s.expandParts(word.Parts, quoted)
}

var fieldSplitter = strings.NewReplacer(" ", fieldMark, "\t", fieldMark, "\n", fieldMark)

func (s *shell) expandParts(parts []syntax.WordPart, quoted bool) traced {
	values := make([]traced, len(parts))
	for i, part := range parts {
		written := s.code.from(min(int(part.Pos().Offset()), len(s.code.text)))
		switch part := part.(type) {
		case *syntax.Lit:
			values[i] = written.find(unescaper.Replace(part.Value))
		case *syntax.SglQuoted:
			values[i] = written.find(part.Value)
		case *syntax.DblQuoted:
			values[i] = s.expandParts(part.Parts, true)
		case *syntax.ParamExp:
			if values[i] = s.parameter(part); !quoted {
				values[i].text = fieldSplitter.Replace(values[i].text)
			}
		case *syntax.CmdSubst:
			values[i] = s.substitute(part, part.Stmts)
		case *syntax.ProcSubst:
			values[i] = s.substitute(part, part.Stmts)
		default:
			values[i] = unknown("")
		}
	}
	return join("", values...)
}

// substitute reads the commands of a substitution, and returns the unknown value that stands for their output.
func (s *shell) substitute(node syntax.Node, statements []*syntax.Stmt) traced {
	value := unknown(written(s.code, node))
	if s.isListing { // The commands have been read, and only their arguments are wanted.
		return value
	}
	s.subshell(statements)
	s.outputs[value.text] = s.outputOf(node)
	return value
}

// written returns the text of a node of some parsed code.
func written(code traced, node syntax.Node) string {
	end := min(int(node.End().Offset()), len(code.text))
	return code.text[min(int(node.Pos().Offset()), end):end]
}

var unescaper = strings.NewReplacer("\\\n", "", `\"`, `"`, `\$`, `$`, `\\`, `\`)

// parameter expands a variable. A variable that the file does not set has its default, or else is unknown.
func (s *shell) parameter(p *syntax.ParamExp) traced {
	name := p.Param.Value
	v, isSet := s.variables[name]
	if !isSet {
		v.traced = unknown(name)
	}
	index, _ := p.Index.(*syntax.Word)
	switch {
	case p.Excl || p.Length || p.Slice != nil || p.Repl != nil,
		p.Index != nil && (index == nil || index.Lit() != "@" && index.Lit() != "*"):
		return unknown(name)
	case p.Exp == nil:
		return keepProgram(name, v.traced)
	}
	operand, isEmpty := s.expand(p.Exp.Word, true), v.text == "" || v.text == unknown(name).text
	switch p.Exp.Op {
	case syntax.DefaultUnset, syntax.DefaultUnsetOrNull:
		if isEmpty {
			return operand
		}
	case syntax.AssignUnset, syntax.AssignUnsetOrNull:
		if isEmpty {
			v.traced = operand
			s.variables[name] = v
		}
	case syntax.AlternateUnset, syntax.AlternateUnsetOrNull:
		if v.text != "" {
			return operand
		}
	case syntax.ErrorUnset, syntax.ErrorUnsetOrNull:
	case syntax.RemSmallPrefix, syntax.RemLargePrefix:
		if strings.ContainsAny(operand.text, "*?["+unknownMark) {
			return unknown(name)
		}
		return v.from(len(v.text) - len(strings.TrimPrefix(v.text, operand.text)))
	default:
		return unknown(name)
	}
	return v.traced
}

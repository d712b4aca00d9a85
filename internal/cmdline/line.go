// Package cmdline is the grammar of a Go program's arguments: flags as pflag
// and the standard library read them, their values, lists of feature gates,
// and the variables that installers and the kubelet fill in.
//
// [Parse] reads a line whose flags are known, and [Split] one whose are not.
package cmdline

import (
	"path"
	"slices"
	"strings"

	"github.com/capiflags/capiflags/api/v1alpha1"
)

// Syntax describes a program's flag parser.
type Syntax struct {
	// Parser is empty when it is not known which library the program uses.
	Parser v1alpha1.Parser
	// Flag and Shorthand return nil for a name that the program lacks.
	Flag, Shorthand func(name string) *v1alpha1.Flag
	// IsSwitch reports whether a flag of unknown type takes no separate value.
	IsSwitch func(name string) bool
}

// Line is a container's command and args as the program parses them. An edit changes as few tokens as possible.
type Line struct {
	// Tokens is the command followed by the args. InCommand is the length of the command.
	Tokens    []string
	InCommand int
	// Arguments are the uses of flags. Words are the indexes of the other tokens, including the program's name.
	Arguments []*Argument
	Words     []int
	// Start is the first token after the program's name, and End the first at
	// which the parser no longer reads flags.
	Start, End int

	removed []bool
	added   []string
}

// Argument is one use of a flag, in one token or two.
type Argument struct {
	// Name is the program's name for the flag, or the written one if Flag is nil.
	Name  string
	Flag  *v1alpha1.Flag
	Value string
	// Index is the index of the argument's first token.
	Index int
	Form  Form
	// OneDash marks a long name with a single dash, which pflag refuses.
	OneDash bool
}

// Form is the way in which an [Argument] gives its value.
type Form int

// The forms.
const (
	Joined    Form = iota // --name=value, -name=value or -v5
	Separate              // --name value
	Bare                  // --name, meaning true
	Valueless             // --name as the last token, though it needs a value
)

// Typed reports whether the type of the argument's flag is known.
func (a *Argument) Typed() bool {
	return a.Flag != nil && a.Flag.Type != "" && a.Flag.Type != v1alpha1.TypeUnknown
}

// IsShell reports whether a container runs a shell script, whose flags cannot be parsed or edited.
func IsShell(command, args []string) bool {
	if len(command)+len(args) < 2 {
		return false
	}
	if len(command) == 0 {
		command = args
	}
	shells := []string{"sh", "bash", "ash", "dash", "zsh"}
	return !strings.HasPrefix(command[0], "-") && slices.Contains(shells, path.Base(command[0]))
}

// Parse reads a container's command and args. It changes neither.
func Parse(command, args []string, variables Variables, syntax Syntax) *Line {
	tokens := slices.Concat(command, args)
	l := &Line{
		Tokens: tokens, InCommand: len(command), Start: afterProgram(command, tokens), End: len(tokens),
		removed: make([]bool, len(tokens)),
	}
	for i := 0; i < len(tokens); i++ {
		token := tokens[i]
		switch isFlag := len(token) > 1 && token[0] == '-'; {
		case i < l.Start || i > l.End || variables.In(Key(token)) && !isShorthand(token, syntax):
			l.Words = append(l.Words, i)
		case token == "--" || !isFlag && syntax.Parser == v1alpha1.ParserFlag:
			l.Words, l.End = append(l.Words, i), i
		case !isFlag:
			l.Words = append(l.Words, i)
		default:
			a := readFlag(tokens, i, syntax)
			l.Arguments = append(l.Arguments, a)
			switch a.Form {
			case Separate:
				i++
			case Valueless:
				l.End = i // A flag appended after this one would be parsed as its value.
			default:
			}
		}
	}
	return l
}

// afterProgram returns the index of the first token after the program's name. It skips a wrapper such as "tini --
// /manager".
func afterProgram(command, tokens []string) int {
	if i := slices.Index(command, "--"); i > 0 && i+1 < len(tokens) && strings.HasPrefix(tokens[i+1], "/") {
		return i + 2
	}
	if len(command) > 0 || len(tokens) > 0 && strings.HasPrefix(tokens[0], "/") {
		return 1
	}
	return 0
}

// isShorthand reports whether token starts with one of pflag's one-letter forms.
func isShorthand(token string, syntax Syntax) bool {
	if len(token) < 2 || token[0] != '-' || token[1] == '-' || syntax.Parser == v1alpha1.ParserFlag {
		return false
	}
	name, _, _ := strings.Cut(token[1:], "=")
	if syntax.Parser == "" && len(name) > 1 && syntax.Flag(name) != nil {
		return false
	}
	// klog's -v5 is recognized even if the program lacks it.
	return syntax.Shorthand(token[1:2]) != nil || token[1] == 'v' && strings.Trim(name[1:], "0123456789") == ""
}

// readFlag reads the flag that starts at tokens[i].
func readFlag(tokens []string, i int, syntax Syntax) *Argument {
	token := tokens[i]
	a := &Argument{Index: i}
	var hasValue bool
	if isShorthand(token, syntax) {
		a.Name, a.Flag = token[1:2], syntax.Shorthand(token[1:2])
		a.Value, hasValue = token[2:], len(token) > 2
		if len(a.Value) > 1 {
			a.Value = strings.TrimPrefix(a.Value, "=")
		}
		if a.Flag == nil {
			a.Flag = syntax.Flag(a.Name)
			a.OneDash = a.Flag != nil
		}
	} else {
		a.Name, a.Value, hasValue = strings.Cut(strings.TrimPrefix(token[1:], "-"), "=")
		a.Flag = syntax.Flag(a.Name)
		a.OneDash = token[1] != '-' && syntax.Parser == v1alpha1.ParserPflag
	}
	if a.Flag != nil {
		a.Name = a.Flag.Name
	}

	switch {
	case hasValue:
	case a.Typed() && a.Flag.Type == v1alpha1.TypeBool,
		!a.Typed() && (!valueFollows(tokens, i) || syntax.IsSwitch(a.Name)):
		a.Form, a.Value = Bare, "true"
	case i+1 < len(tokens):
		a.Form, a.Value = Separate, tokens[i+1]
	default:
		a.Form = Valueless
	}
	return a
}

// Uses returns the uses of a flag that have not been removed, in order.
func (l *Line) Uses(name string) []*Argument {
	var uses []*Argument
	for _, a := range l.Arguments {
		if a.Name == name && !l.Removed(a) {
			uses = append(uses, a)
		}
	}
	return uses
}

// Last returns the last use of a flag that has not been removed, or nil.
func (l *Line) Last(name string) *Argument {
	for _, a := range slices.Backward(l.Arguments) {
		if a.Name == name && !l.Removed(a) {
			return a
		}
	}
	return nil
}

// Replace changes an argument's value. It keeps the argument's spelling if the parser accepts that spelling.
func (l *Line) Replace(a *Argument, value string) {
	token := l.Tokens[a.Index]
	written, _, hasEquals := strings.Cut(token, "=")
	switch {
	case a.Form == Separate && !a.OneDash && a.Typed():
		l.Tokens[a.Index+1] = value
	case a.Form == Separate || a.OneDash || value == "" && token[1] != '-':
		l.Remove(a)
		l.Tokens[a.Index], l.removed[a.Index] = "--"+a.Name+"="+value, false
		a.Form, a.OneDash = Joined, false
	case a.Form != Joined:
		l.Tokens[a.Index], a.Form = token+"="+value, Joined
	case hasEquals && len(written)+1+len(a.Value) == len(token):
		l.Tokens[a.Index] = written + "=" + value
	default:
		l.Tokens[a.Index] = token[:2] + value
	}
	a.Value = value
}

// Remove removes an argument.
func (l *Line) Remove(a *Argument) {
	l.removed[a.Index] = true
	if a.Form == Separate {
		l.removed[a.Index+1] = true
	}
}

// RemoveAll removes every use of a flag.
func (l *Line) RemoveAll(name string) {
	for _, a := range l.Uses(name) {
		l.Remove(a)
	}
}

// Removed reports whether an argument was removed.
func (l *Line) Removed(a *Argument) bool { return l.removed[a.Index] }

// Add appends a flag.
func (l *Line) Add(name, value string) { l.added = append(l.added, "--"+name+"="+value) }

// Result returns the edited command and args. Added flags come last and
// sorted, but before anything that stops the parser.
func (l *Line) Result() (command, args []string) {
	slices.Sort(l.added)
	for i := 0; i <= len(l.Tokens); i++ {
		into := &args
		if i < l.InCommand {
			into = &command
		}
		if i == l.End {
			*into = append(*into, l.added...)
		}
		if i < len(l.Tokens) && !l.removed[i] {
			*into = append(*into, l.Tokens[i])
		}
	}
	return command, args
}

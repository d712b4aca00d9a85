package providerflags

import (
	"path"
	"slices"
	"strings"

	"github.com/capiflags/capiflags/api/v1alpha1"
)

// commandLine is a container's command and args as a release's parser reads
// them. Edits touch only the tokens that they must.
type commandLine struct {
	// tokens is the command followed by the args; the first inCommand are the command's.
	tokens    []string
	inCommand int
	// flags are the arguments that the parser takes for flags, and words are
	// the indexes of the other tokens, the program's name included.
	flags []argument
	words []int
	// start is the first token after the program's name, and end the first at
	// which the parser no longer reads flags.
	start, end int

	removed []bool
	added   []string
}

// argument is one use of a flag, in one token or two.
type argument struct {
	// name is the release's name for the flag, or the written one if flag is nil.
	name  string
	flag  *flag
	value string
	index int
	form  form
	// oneDash marks a long name with a single dash, which pflag refuses.
	oneDash bool
	// reported says that a finding already covers the argument.
	reported bool
}

type form int

const (
	joined    form = iota // --name=value, -name=value or -v5
	split                 // --name value
	bare                  // --name, meaning true
	valueless             // --name as the last token, though it needs a value
)

// isShell reports whether the container runs a script, whose flags are out of reach.
func isShell(c Container) bool {
	tokens := slices.Concat(c.Command, c.Args)
	return len(tokens) > 1 && !strings.HasPrefix(tokens[0], "-") &&
		slices.Contains([]string{"sh", "bash", "ash", "dash", "zsh"}, path.Base(tokens[0]))
}

// isOversized reports whether a container's arguments are past the limits.
func isOversized(c Container) bool {
	count, size := 0, 0
	for _, tokens := range [][]string{c.Command, c.Args} {
		for _, token := range tokens {
			if size += len(token); size > maxArgumentBytes {
				return true
			}
			count += 1 + strings.Count(token, ",")
		}
	}
	return count > maxArguments
}

func parseCommandLine(c Container, release *Release, options Options) *commandLine {
	tokens := slices.Concat(c.Command, c.Args)
	l := &commandLine{
		tokens: tokens, inCommand: len(c.Command), start: programEnd(c), end: len(tokens),
		flags: make([]argument, 0, len(tokens)), removed: make([]bool, len(tokens)),
	}
	for i := 0; i < len(tokens); i++ {
		token := tokens[i]
		name, _, _ := cutOutside(token, '=')
		switch isFlag := len(token) > 1 && token[0] == '-'; {
		case i < l.start || i > l.end || options.isVariable(name) && !isShorthand(token, release):
			l.words = append(l.words, i)
		case token == "--" || !isFlag && release.parser == v1alpha1.ParserFlag:
			l.words, l.end = append(l.words, i), i
		case !isFlag:
			l.words = append(l.words, i)
		default:
			a := readFlag(tokens, i, release)
			l.flags = append(l.flags, a)
			switch a.form {
			case split:
				i++
			case valueless:
				l.end = i // It would swallow whatever came after it.
			default:
			}
		}
	}
	return l
}

// programEnd returns the index of the first token after the program's name,
// passing over a wrapper such as "tini -- /manager".
func programEnd(c Container) int {
	tokens := slices.Concat(c.Command, c.Args)
	if i := slices.Index(c.Command, "--"); i > 0 && i+1 < len(tokens) && strings.HasPrefix(tokens[i+1], "/") {
		return i + 2
	}
	if len(c.Command) > 0 || len(tokens) > 0 && strings.HasPrefix(tokens[0], "/") {
		return 1
	}
	return 0
}

// isShorthand reports whether token starts with one of pflag's one-letter forms.
func isShorthand(token string, release *Release) bool {
	if len(token) < 2 || token[0] != '-' || release.parser == v1alpha1.ParserFlag {
		return false
	}
	name, _, _ := strings.Cut(token[1:], "=")
	if release.parser == "" && len(name) > 1 && release.lookup(name) != nil {
		return false
	}
	// The generic -v5 is recognised even where the release lacks it.
	return release.shorthands[token[1:2]] != nil || token[1] == 'v' && strings.Trim(name[1:], "0123456789") == ""
}

// readFlag reads the flag that starts at tokens[i].
func readFlag(tokens []string, i int, release *Release) argument {
	token := tokens[i]
	a := argument{index: i}
	var hasValue bool
	if isShorthand(token, release) {
		a.name, a.flag = token[1:2], release.shorthands[token[1:2]]
		a.value, hasValue = token[2:], len(token) > 2
		if len(a.value) > 1 {
			a.value = strings.TrimPrefix(a.value, "=")
		}
		a.oneDash = a.flag == nil && release.lookup(a.name) != nil
		if a.oneDash {
			a.flag = release.lookup(a.name)
		}
	} else {
		a.name, a.value, hasValue = strings.Cut(strings.TrimPrefix(token[1:], "-"), "=")
		a.flag = release.lookup(a.name)
		a.oneDash = token[1] != '-' && release.parser == v1alpha1.ParserPflag
	}
	if a.flag != nil {
		a.name = a.flag.Name
	}

	typed := a.flag != nil && a.flag.Type != "" && a.flag.Type != v1alpha1.TypeUnknown
	more := i+1 < len(tokens)
	switch {
	case hasValue:
	case typed && a.flag.Type == v1alpha1.TypeBool, !typed && (!more || strings.HasPrefix(tokens[i+1], "-") || isGenericSwitch(a.name)):
		a.form, a.value = bare, "true"
	case more:
		a.form, a.value = split, tokens[i+1]
	default:
		a.form = valueless
	}
	return a
}

// uses returns the uses of a flag that have not been removed, in order.
func (l *commandLine) uses(name string) []*argument {
	var uses []*argument
	for i := range l.flags {
		if a := &l.flags[i]; a.name == name && !l.removed[a.index] {
			uses = append(uses, a)
		}
	}
	return uses
}

// last returns the use of a flag that counts, or nil.
func (l *commandLine) last(name string) *argument {
	for i := len(l.flags) - 1; i >= 0; i-- {
		if a := &l.flags[i]; a.name == name && !l.removed[a.index] {
			return a
		}
	}
	return nil
}

// replace gives an argument another value, in its own spelling where that works.
func (l *commandLine) replace(a *argument, value string) {
	token := l.tokens[a.index]
	written, _, hasEquals := strings.Cut(token, "=")
	switch {
	case a.form == split && !a.oneDash && a.flag != nil && a.flag.Type != v1alpha1.TypeUnknown && a.flag.Type != "":
		l.tokens[a.index+1] = value
	case a.form == split || a.oneDash || value == "" && token[1] != '-':
		l.remove(a)
		l.tokens[a.index], l.removed[a.index] = "--"+a.name+"="+value, false
		a.form, a.oneDash = joined, false
	case a.form != joined:
		l.tokens[a.index], a.form = token+"="+value, joined
	case hasEquals && len(written)+1+len(a.value) == len(token):
		l.tokens[a.index] = written + "=" + value
	default:
		l.tokens[a.index] = token[:2] + value
	}
	a.value = value
}

func (l *commandLine) remove(a *argument) {
	l.removed[a.index] = true
	if a.form == split {
		l.removed[a.index+1] = true
	}
}

func (l *commandLine) add(name, value string) { l.added = append(l.added, "--"+name+"="+value) }

// result returns the command and the args. Added flags come last, but before
// anything that stops the parser.
func (l *commandLine) result() (command, args []string) {
	slices.Sort(l.added)
	args = make([]string, 0, len(l.tokens)-l.inCommand+len(l.added))
	for i := 0; i <= len(l.tokens); i++ {
		into := &args
		if i < l.inCommand {
			into = &command
		}
		if i == l.end {
			*into = append(*into, l.added...)
		}
		if i < len(l.tokens) && !l.removed[i] {
			*into = append(*into, l.tokens[i])
		}
	}
	if len(args) == 0 {
		args = nil
	}
	return command, args
}

package record

import (
	"slices"

	"github.com/capiflags/capiflags/internal/cmdline"
)

// Applied says which lists of a command line an installer's apply sets.
type Applied struct {
	Command, Args bool
}

// Evidence is what a request reveals about its author.
type Evidence struct {
	Applied
	// ByHand says that a tool for editing the live object sent it.
	ByHand bool
}

// Recover returns the installer's command line for an incoming line. The command and the arguments are separate
// lists with separate owners, so the first rule that matches applies to each list:
//
//  1. If an apply sets the list, the list is the installer's.
//  2. If the list equals a record's output, the result is that record's base.
//  3. If the list contains a record's changes, it is a manual edit, and those changes are undone.
//  4. Otherwise the list is the installer's.
//
// It also returns the record that the line descends from, or nil when the
// installer wrote a new line.
func Recover(incoming Line, evidence Evidence, records ...*Record) (Line, *Record) {
	base := incoming
	var byCommand, byArgs *Record
	if !evidence.Command {
		base.Command, byCommand = recoverList(incoming, evidence, records, func(l Line) []string { return l.Command })
	}
	if !evidence.Args {
		base.Args, byArgs = recoverList(incoming, evidence, records, func(l Line) []string { return l.Args })
	}
	// Most containers have all their flags in one list, so the other list is no evidence of where the line is from.
	isFlag := func(a cmdline.Item) bool { return a.Flag() != "" }
	if slices.ContainsFunc(split(incoming.Command), isFlag) && byCommand == nil {
		return base, nil
	}
	if len(incoming.Args) == 0 && byCommand != nil {
		return base, byCommand
	}
	return base, byArgs
}

func recoverList(line Line, evidence Evidence, records []*Record, list func(Line) []string) ([]string, *Record) {
	incoming := list(line)
	for _, r := range records {
		if slices.Equal(incoming, list(r.Output)) {
			return list(r.Base), r
		}
	}
	for _, r := range records {
		if base, ok := undo(split(incoming), split(list(r.Base)), split(list(r.Output)), evidence.ByHand); ok {
			return cmdline.Join(base), r
		}
	}
	return incoming, nil
}

package record

import (
	"slices"

	"github.com/capiflags/capiflags/internal/cmdline"
)

// Applied says which lists of a command line an installer's apply sets.
type Applied struct {
	Command, Args bool
}

// Evidence is what a request tells of its author.
type Evidence struct {
	Applied
	// ByHand says that a tool for editing the live object sent it.
	ByHand bool
}

// Recover returns the installer's command line behind an incoming one. The
// command and the arguments are separate fields with separate owners, so each
// takes the first of these that fits:
//
//  1. An apply sets it: it is the installer's.
//  2. It equals a record's output: that record's base.
//  3. It holds a record's changes: it is a hand edit, and the changes are undone.
//  4. It is the installer's.
//
// It also returns the record that the line descends from, or nil when the
// installer wrote it afresh.
func Recover(incoming Line, evidence Evidence, records ...*Record) (Line, *Record) {
	base := incoming
	var byCommand, byArgs *Record
	if !evidence.Command {
		base.Command, byCommand = recoverList(incoming.Command, evidence.ByHand, records, func(l Line) []string { return l.Command })
	}
	if !evidence.Args {
		base.Args, byArgs = recoverList(incoming.Args, evidence.ByHand, records, func(l Line) []string { return l.Args })
	}
	// Most containers have all their flags in one list, and the other says nothing.
	if slices.ContainsFunc(split(incoming.Command), func(a cmdline.Item) bool { return a.Flag() != "" }) && byCommand == nil {
		return base, nil
	}
	if len(incoming.Args) == 0 && byCommand != nil {
		return base, byCommand
	}
	return base, byArgs
}

func recoverList(incoming []string, byHand bool, records []*Record, list func(Line) []string) ([]string, *Record) {
	for _, r := range records {
		if slices.Equal(incoming, list(r.Output)) {
			return list(r.Base), r
		}
	}
	for _, r := range records {
		if base, ok := undo(split(incoming), split(list(r.Base)), split(list(r.Output)), byHand); ok {
			return cmdline.Join(base), r
		}
	}
	return incoming, nil
}

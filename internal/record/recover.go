package record

import "slices"

// Applied says which lists of a command line a server-side apply sets.
type Applied struct {
	Command, Args bool
}

// Recover returns the installer's command line behind an incoming one. The
// command and the arguments are separate fields with separate owners, so each
// takes the first of these that fits:
//
//  1. A server-side apply sets it: it is the installer's.
//  2. It equals a record's output: that record's base.
//  3. It holds a record's changes: it is a hand edit, and the changes are undone.
//  4. It is the installer's.
//
// It also returns the record that the line descends from, or nil when the
// installer wrote it afresh.
func Recover(incoming Line, applied Applied, records ...*Record) (Line, *Record) {
	base := incoming
	var byCommand, byArgs *Record
	if !applied.Command {
		base.Command, byCommand = recoverList(incoming.Command, records, func(l Line) []string { return l.Command })
	}
	if !applied.Args {
		base.Args, byArgs = recoverList(incoming.Args, records, func(l Line) []string { return l.Args })
	}
	// Most containers have all their flags in one list, and the other says nothing.
	if slices.ContainsFunc(split(incoming.Command), func(a argument) bool { return a.flag() != "" }) && byCommand == nil {
		return base, nil
	}
	if len(incoming.Args) == 0 && byCommand != nil {
		return base, byCommand
	}
	return base, byArgs
}

func recoverList(incoming []string, records []*Record, list func(Line) []string) ([]string, *Record) {
	for _, r := range records {
		if slices.Equal(incoming, list(r.Output)) {
			return list(r.Base), r
		}
	}
	for _, r := range records {
		if base, ok := undo(split(incoming), split(list(r.Base)), split(list(r.Output))); ok {
			return base.tokens(), r
		}
	}
	return incoming, nil
}

// undo takes the changes from base to output out of edited. It reports false
// unless edited descends from output: it holds all that was added or, with
// nothing back that was taken out, most of it.
func undo(edited, base, output arguments) (arguments, bool) {
	added, removed := output.without(base), base.without(output)
	beyondShared := edited.without(base.without(removed))
	kept := added.without(added.without(beyondShared))
	missing := removed.without(beyondShared)
	all := len(kept) == len(added)
	most := 2*len(kept) > len(added) && len(missing) == len(removed)
	if len(added) == 0 || !all && !most {
		return nil, false
	}
	return reinsert(edited.without(kept), base, missing), true
}

// reinsert puts the missing arguments back, each after the nearest argument
// that came before it in base.
func reinsert(list, base, missing arguments) arguments {
	wanted, present := missing.counts(), list.counts()
	var first arguments
	after := map[argument]arguments{}
	var anchor *argument
	for i, a := range base {
		switch {
		case wanted[a] > 0 && anchor == nil:
			wanted[a]--
			first = append(first, a)
		case wanted[a] > 0:
			wanted[a]--
			after[*anchor] = append(after[*anchor], a)
		case present[a] > 0:
			anchor = &base[i]
		}
	}
	result := first
	for _, a := range list {
		result = append(append(result, a), after[a]...)
		delete(after, a)
	}
	return result
}

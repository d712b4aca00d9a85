package record

import (
	"slices"
	"strings"
)

// undo takes the changes from base to output out of edited. It reports false
// unless edited descends from output: it holds all that was added or, with
// nothing back that was taken out, most of it. Of an edit that is known to be
// by hand, it asks only that it is no rewrite of all that was added.
func undo(edited, base, output arguments, byHand bool) (arguments, bool) {
	base, output = carryListEdits(edited, base, output)
	added, removed := output.without(base), base.without(output)
	beyondShared := edited.without(base.without(removed))
	kept := added.without(added.without(beyondShared))
	missing := removed.without(beyondShared)
	all := len(kept) == len(added)
	most := 2*len(kept) > len(added) && len(missing) == len(removed)
	if descends := len(added) > 0 && (all || most) || byHand && (all || len(kept) > 0); !descends {
		return nil, false
	}
	// A value that the edit gives in place of ours also replaces the installer's.
	replaced, own := added.without(kept), beyondShared.without(kept)
	missing = slices.DeleteFunc(missing, func(a argument) bool { return replaced.lastOf(a.flag()) >= 0 && own.lastOf(a.flag()) >= 0 })
	return reinsert(edited.without(kept), base, missing), true
}

// carryListEdits handles a list such as the feature gates, in which the edit
// changed other entries than we did. It returns base and output as they would
// be had the installer made that edit.
func carryListEdits(edited, base, output arguments) (editedBase, editedOutput arguments) {
	editedBase, editedOutput = slices.Clone(base), slices.Clone(output)
	for o, ours := range output {
		e, b := edited.lastOf(ours.flag()), base.lastOf(ours.flag())
		if e < 0 || o != output.lastOf(ours.flag()) || slices.Contains(edited, ours) || slices.Contains(base, edited[e]) {
			continue
		}
		var original []string
		if b >= 0 {
			original = base[b].entries()
		}
		entries, ok := undoEntries(edited[e].entries(), original, ours.entries())
		if !ok {
			continue
		}
		editedOutput[o] = edited[e]
		if b >= 0 {
			editedBase[b] = edited[e].withEntries(entries)
		} else if len(entries) > 0 {
			editedBase = append(editedBase, edited[e].withEntries(entries))
		}
	}
	return editedBase, editedOutput
}

// undoEntries is undo for the key=value entries of a list. It reports false
// unless edited holds all those that were changed, and there are some.
func undoEntries(edited, base, output []string) (entries []string, ok bool) {
	entries = slices.Clone(edited)
	for _, entry := range output {
		if slices.Contains(base, entry) {
			continue
		}
		key, _, isPair := strings.Cut(entry, "=")
		i := slices.Index(entries, entry)
		if !isPair || i < 0 {
			return nil, false
		}
		if b := slices.IndexFunc(base, func(other string) bool { return strings.HasPrefix(other, key+"=") }); b >= 0 {
			entries[i] = base[b]
		} else {
			entries = slices.Delete(entries, i, i+1)
		}
		ok = true
	}
	return entries, ok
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

package record

import (
	"slices"
	"strings"

	"github.com/capiflags/capiflags/internal/cmdline"
)

// change compares an edited list with a render's base and output.
type change struct {
	// kept are the arguments that the render added and the edit still has, and replaced are those that it lacks.
	kept, replaced arguments
	// removed are the arguments that the render took out, and missing are those that the edit has not put back.
	removed, missing arguments
	// own are the arguments that the edit adds.
	own arguments
}

func compare(edited, base, output arguments) change {
	added, removed := output.without(base), base.without(output)
	beyondShared := edited.without(base.without(removed))
	replaced := added.without(beyondShared)
	kept := added.without(replaced)
	return change{
		kept: kept, replaced: replaced, own: beyondShared.without(kept),
		removed: removed, missing: removed.without(beyondShared),
	}
}

// descends reports whether the edited list was made from the output. It was if it has all the added arguments, or
// most of them and none of the removed arguments. An edit that is known to be manual was made from the output
// unless it drops every added flag.
func (c change) descends(byHand bool) bool {
	if byHand {
		return len(c.replaced) == 0 || len(c.kept) > 0 || slices.ContainsFunc(c.replaced, c.overrides)
	}
	return len(c.kept) > len(c.replaced) && (len(c.replaced) == 0 || len(c.missing) == len(c.removed))
}

// overrides reports whether the edit gives the flag of a another value than the render did.
func (c change) overrides(a cmdline.Item) bool {
	return c.replaced.lastOf(a.Flag()) >= 0 && c.own.lastOf(a.Flag()) >= 0
}

// undo reverts the render's changes in the edited list, if that list descends from the output.
func undo(edited, base, output arguments, byHand bool) (arguments, bool) {
	if !compare(edited, base, output).descends(byHand) {
		return nil, false
	}
	base, output = carryListEdits(edited, base, output)
	c := compare(edited, base, output)
	// A value that replaces the rendered value also replaces the installer's value.
	return reinsert(edited.without(c.kept), base, slices.DeleteFunc(c.missing, c.overrides)), true
}

// carryListEdits handles a flag with a list value, such as the feature gates, in which the edit kept some rendered
// entries. It returns base and output as they would be if the installer had made that edit.
func carryListEdits(edited, base, output arguments) (editedBase, editedOutput arguments) {
	editedBase, editedOutput = slices.Clone(base), slices.Clone(output)
	for o, ours := range output {
		e, b := edited.lastOf(ours.Flag()), base.lastOf(ours.Flag())
		isLast := o == output.lastOf(ours.Flag())
		if e < 0 || !isLast || slices.Contains(edited, ours) || slices.Contains(base, edited[e]) {
			continue
		}
		var original []string
		if b >= 0 {
			original = entriesOf(base[b])
		}
		entries, ok := undoEntries(entriesOf(edited[e]), original, entriesOf(ours))
		if !ok {
			continue
		}
		editedOutput[o] = edited[e]
		if b >= 0 {
			editedBase[b] = edited[e].WithValue(strings.Join(entries, ","))
		} else if len(entries) > 0 {
			editedBase = append(editedBase, edited[e].WithValue(strings.Join(entries, ",")))
		}
	}
	return editedBase, editedOutput
}

func entriesOf(a cmdline.Item) []string { return strings.Split(a.Value(), ",") }

// undoEntries is undo for the key=value entries of a list. It reports false
// unless edited still has an entry that the render changed.
func undoEntries(edited, base, output []string) (entries []string, ok bool) {
	entries = slices.Clone(edited)
	for _, entry := range output {
		key, _, isPair := strings.Cut(entry, "=")
		i := slices.Index(entries, entry)
		if !isPair || i < 0 || slices.Contains(base, entry) {
			continue
		}
		hasKey := func(other string) bool { return strings.HasPrefix(other, key+"=") }
		if b := slices.IndexFunc(base, hasKey); b >= 0 {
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
	after := map[cmdline.Item]arguments{}
	var anchor *cmdline.Item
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

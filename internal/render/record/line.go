package record

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/types"

	"github.com/capiflags/capiflags/internal/cmdline"
)

// Line is a container's command line.
type Line struct {
	Command []string `json:"command,omitempty"`
	Args    []string `json:"args,omitempty"`
}

// Equal reports whether both lines have the same tokens in the same places.
func (l Line) Equal(other Line) bool {
	return slices.Equal(l.Command, other.Command) && slices.Equal(l.Args, other.Args)
}

// Reorders reports whether the line has other's tokens in another order.
func (l Line) Reorders(other Line) bool {
	same := func(a, b []string) bool {
		return len(a) == len(b) && slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
	}
	return !l.Equal(other) && same(l.Command, other.Command) && same(l.Args, other.Args)
}

// OrderedLike sorts the line's flags as in model, with the flags that model lacks at the end. The caller must
// check that the result means the same.
func (l Line) OrderedLike(model Line) Line {
	order := func(tokens, model []string) []string {
		list, places := cmdline.Split(tokens), map[string]int{}
		for i, a := range slices.Backward(cmdline.Split(model)) {
			places[a.Flag()] = i - len(model)
		}
		slices.SortStableFunc(list, func(a, b cmdline.Item) int { return places[a.Flag()] - places[b.Flag()] })
		return cmdline.Join(list)
	}
	return Line{Command: order(l.Command, model.Command), Args: order(l.Args, model.Args)}
}

// Digest identifies the line on one Deployment without showing its values.
func (l Line) Digest(deployment types.UID) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%s%q%q", deployment, l.Command, l.Args))
	return hex.EncodeToString(sum[:12])
}

// ChangedFlags returns the names of the flags in which the lines differ. It
// reports false when they differ in more than flags: in the program, a bare
// word, a "--" or the order of their common flags.
func (l Line) ChangedFlags(other Line) (names []string, onlyFlags bool) {
	for _, pair := range [][2][]string{{l.Command, other.Command}, {l.Args, other.Args}} {
		a, b := split(pair[0]), split(pair[1])
		onlyA, onlyB := a.without(b), b.without(a)
		for _, changed := range slices.Concat(onlyA, onlyB) {
			if changed.Flag() == "" {
				return nil, false
			}
			names = append(names, changed.Flag())
		}
		slices.Sort(names)
		names = slices.Compact(names)
		isChanged := func(a cmdline.Item) bool { _, found := slices.BinarySearch(names, a.Flag()); return found }
		if !slices.Equal(slices.DeleteFunc(a, isChanged), slices.DeleteFunc(b, isChanged)) {
			return nil, false
		}
	}
	return names, true
}

// Expands reports whether the line has a $(VAR) that other lacks.
func (l Line) Expands(other Line) bool {
	mine, others := split(slices.Concat(l.Command, l.Args)), split(slices.Concat(other.Command, other.Args))
	return slices.ContainsFunc(mine.without(others), func(a cmdline.Item) bool {
		return strings.Contains(a.Head, "$(") || strings.Contains(a.Next, "$(")
	})
}

// arguments are read without the release's flag types, the same way on both sides of a comparison.
type arguments []cmdline.Item

// lastOf returns the index of a flag's last use, or -1.
func (list arguments) lastOf(flag string) int {
	for i, a := range slices.Backward(list) {
		if flag != "" && a.Flag() == flag {
			return i
		}
	}
	return -1
}

func split(tokens []string) arguments { return cmdline.Split(tokens) }

func (list arguments) counts() map[cmdline.Item]int {
	counts := make(map[cmdline.Item]int, len(list))
	for _, a := range list {
		counts[a]++
	}
	return counts
}

// without returns the list with one occurrence removed for each argument of other.
func (list arguments) without(other arguments) arguments {
	take := other.counts()
	var rest arguments
	for _, a := range list {
		if take[a] > 0 {
			take[a]--
			continue
		}
		rest = append(rest, a)
	}
	return rest
}

package upgrade

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/capiflags/capiflags/internal/input/sources"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// edit changes a file at a spot.
type edit struct {
	spot

	action action
	text   string
}

type action int

const (
	// replacesText puts the edit's text in place of the spot.
	replacesText action = iota
	// removesEntry removes the entry of a mapping whose key is at the spot, and any mapping that becomes empty.
	removesEntry
	// convertsList turns the operator chart's list of providers, whose key is at the spot, into a map.
	convertsList
)

// applyToEntry returns a tree after an action on the entry at a path.
func (a action) applyToEntry(root *yaml.Node, path []string) *yaml.Node {
	if a == removesEntry {
		return yamledit.Delete(root, path...)
	}
	key, list := path[len(path)-1], yamledit.Get(root, path...)
	converted := yamledit.Get(sources.ListsAsMaps(yamledit.Set(nil, list, key)), key)
	return yamledit.Set(root, cmp.Or(converted, list), path...)
}

// versionEdit writes a version with a v only where the old version has one.
func versionEdit(at spot, version string) edit {
	if !strings.HasPrefix(at.text(), "v") {
		version = strings.TrimPrefix(version, "v")
	}
	return edit{spot: at, text: version}
}

var gateValue = regexp.MustCompile(`^=(?:\$\{[^}]*\}|\w+)`)

// gateRemoval returns the edit that removes a gate from a mapping, or from a list such as A=true,B=false.
func gateRemoval(name spot) edit {
	value := gateValue.FindString(name.after())
	if value == "" {
		return edit{spot: name, action: removesEntry}
	}
	name.end += len(value)
	return edit{spot: name}
}

// apply returns a file's bytes after some edits.
func (f *file) apply(edits []edit) ([]byte, error) {
	// An edit moves only the text after it, so the last edit is made first.
	slices.SortFunc(edits, func(a, b edit) int { return cmp.Or(b.line-a.line, b.start-a.start) })
	edits = slices.Compact(edits)
	lines := slices.Clone(f.lines)
	for _, e := range edits {
		if e.action == replacesText {
			lines[e.line] = splice(lines[e.line][:e.start], e.text, lines[e.line][e.end:])
		}
	}
	text := []byte(strings.Join(lines, ""))
	for _, e := range edits {
		var err error
		if e.action != replacesText {
			if text, err = e.action.editEntry(f.name, text, e.line+1, e.spot.text()); err != nil {
				return nil, fmt.Errorf("%s: editing %s: %w", e.position(), e.spot.text(), err)
			}
		}
	}
	return yamledit.EncodeLike(f.data, text)
}

var nextItem = regexp.MustCompile(`^,(?:\w+=)`)

// splice puts text between two parts of a line. Empty text takes an item out of a list, together with its comma.
func splice(before, text, after string) string {
	switch {
	case text != "":
		return before + text + after
	case strings.HasSuffix(before, ","):
		return strings.TrimSuffix(before, ",") + after
	case nextItem.MatchString(after):
		return before + after[1:]
	case strings.HasSuffix(before, ": "):
		// Removing the whole argument would bring back the gates of the release's manifest.
		return before + `""` + after
	}
	return before + after
}

// editEntry returns some YAML after an action on the entry that has a key on a line.
func (a action) editEntry(name string, text []byte, line int, key string) ([]byte, error) {
	f, err := new(yamledit.Reader).Parse(name, text)
	if err != nil {
		return nil, err
	}
	for _, o := range f.Objects {
		var search func(node *yaml.Node, path []string)
		search = func(node *yaml.Node, path []string) {
			for k, value := range yamledit.Entries(node) {
				if below := append(slices.Clip(path), k.Value); k.Value == key && o.Position(k).Line == line {
					o.Replace(a.applyToEntry(o.Node, below))
				} else {
					search(value, below)
				}
			}
			for i, item := range yamledit.Items(node) {
				search(item, append(slices.Clip(path), strconv.Itoa(i)))
			}
			// A block may hold a patch or a chart's values.
			within := line - o.Position(node).Line
			if node.Style&yaml.LiteralStyle != 0 && within > 0 && within <= strings.Count(node.Value, "\n")+1 {
				if inner, err := a.editEntry(name, []byte(node.Value), within, key); err == nil {
					block := *node
					block.Value = string(inner)
					o.Replace(yamledit.Set(o.Node, &block, path...))
				}
			}
		}
		search(o.Node, nil)
	}
	return f.Bytes()
}

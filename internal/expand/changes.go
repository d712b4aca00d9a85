package expand

import (
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/capiflags/capiflags/internal/yamledit"
)

// change is one field that differs between two forms of a resource. A list is
// one field, because kustomize replaces a custom resource's list as a whole.
type change struct {
	path []string
	// before is nil for a field that is added, and after for a field that is removed.
	before, after *yaml.Node
}

func (c change) field() string { return strings.Join(c.path, ".") }

// leading returns the change to name in a message: preferably the user's own setting, and not a field that expand adds.
func leading(all []change) change {
	inSpec := func(c change) bool { return c.path[0] == "spec" }
	if removed := slices.IndexFunc(all, func(c change) bool { return inSpec(c) && c.after == nil }); removed >= 0 {
		return all[removed]
	}
	return all[max(0, slices.IndexFunc(all, inSpec))]
}

// settingDepth is the length of the path of a setting, such as spec.manager.syncPeriod. A mapping above
// that depth is removed key by key, because a null in its place would also hide fields that a base gains later.
const settingDepth = 3

// changes returns the fields that differ below a path.
func changes(before, after *yaml.Node, path ...string) []change {
	bothMappings := isMapping(after) && (isMapping(before) || isEmpty(before))
	switch {
	case equal(before, after):
		return nil
	case bothMappings, isMapping(before) && isEmpty(after) && len(path) < settingDepth:
		var all []change
		for _, key := range keys(after, before) {
			below := append(slices.Clip(path), key)
			all = append(all, changes(yamledit.Get(before, key), yamledit.Get(after, key), below...)...)
		}
		return all
	default:
		return []change{{path, before, after}}
	}
}

func isMapping(node *yaml.Node) bool  { return node != nil && node.Kind == yaml.MappingNode }
func isSequence(node *yaml.Node) bool { return node != nil && node.Kind == yaml.SequenceNode }

// isEmpty reports whether a value is absent, null, an empty list, or a mapping of empty values.
func isEmpty(node *yaml.Node) bool {
	for _, value := range yamledit.Entries(node) {
		if !isEmpty(value) {
			return false
		}
	}
	return yamledit.IsNull(node) || isMapping(node) || isSequence(node) && len(node.Content) == 0
}

// keys returns the keys of the mappings, without duplicates.
func keys(mappings ...*yaml.Node) []string {
	var all []string
	for _, mapping := range mappings {
		for key := range yamledit.Entries(mapping) {
			if !slices.Contains(all, key.Value) {
				all = append(all, key.Value)
			}
		}
	}
	return all
}

// equal compares two values, ignoring their style and the order of their keys.
func equal(a, b *yaml.Node) bool {
	switch {
	case a == b:
		return true
	case isEmpty(a) || isEmpty(b):
		return isEmpty(a) && isEmpty(b)
	case a.Kind != b.Kind:
		return false
	case isMapping(a):
		differs := func(key string) bool { return !equal(yamledit.Get(a, key), yamledit.Get(b, key)) }
		return !slices.ContainsFunc(keys(a, b), differs)
	case isSequence(a):
		return slices.EqualFunc(a.Content, b.Content, equal)
	default:
		return a.Value == b.Value && a.ShortTag() == b.ShortTag()
	}
}

// rebase applies the difference between two built values, before and after, to the value that is written in a
// file. Anything that the build added, such as a variable's value or another patch's field, stays out of the file.
func rebase(written, before, after *yaml.Node) *yaml.Node {
	switch {
	case equal(before, after):
		return written
	case isSequence(written) && isSequence(before) && isSequence(after):
		return rebaseList(written, before, after)
	case !isMapping(written) || !isMapping(after):
		return detach(after)
	}
	for _, key := range keys(after, before) {
		value := rebase(yamledit.Get(written, key), yamledit.Get(before, key), yamledit.Get(after, key))
		if value != nil {
			written = yamledit.Set(written, value, key)
		} else {
			written = yamledit.Delete(written, key)
		}
	}
	return written
}

func rebaseList(written, before, after *yaml.Node) *yaml.Node {
	list := yamledit.Append(written)
	list.Content = nil
	for _, item := range after.Content {
		i := indexOf(before, item)
		if i < 0 {
			list.Content = append(list.Content, detach(item))
			continue
		}
		j := i
		if len(written.Content) != len(before.Content) { // A JSON patch has added or removed items.
			j = indexOf(written, before.Content[i])
		}
		if j >= 0 {
			list.Content = append(list.Content, rebase(written.Content[j], before.Content[i], item))
		}
	}
	return list
}

// indexOf finds the item of a list that equals an item, or else has the same name.
func indexOf(list, item *yaml.Node) int {
	if i := slices.IndexFunc(list.Content, func(other *yaml.Node) bool { return equal(other, item) }); i >= 0 {
		return i
	}
	name := yamledit.Text(item, "name")
	return slices.IndexFunc(list.Content, func(other *yaml.Node) bool {
		return name != "" && yamledit.Text(other, "name") == name
	})
}

// detach copies a value without its positions and comments, which belong to another document.
func detach(node *yaml.Node) *yaml.Node {
	if node == nil {
		return nil
	}
	copied := &yaml.Node{Kind: node.Kind, Style: node.Style, Tag: node.Tag, Value: node.Value}
	for _, child := range node.Content {
		copied.Content = append(copied.Content, detach(child))
	}
	return copied
}

// anyScalar reports whether the text of any key or value in a tree passes a test.
func anyScalar(node *yaml.Node, test func(string) bool) bool {
	if node == nil {
		return false
	}
	return node.Kind == yaml.ScalarNode && test(node.Value) ||
		slices.ContainsFunc(node.Content, func(child *yaml.Node) bool { return anyScalar(child, test) })
}

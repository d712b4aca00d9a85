package yamledit

import (
	"iter"
	"slices"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/capiflags/capiflags/internal/yamledit/rewrite"
	"github.com/capiflags/capiflags/internal/yamledit/stream"
)

// Entries yields a mapping's keys and values. It yields nothing for any other node.
func Entries(mapping *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] { return stream.Entries(mapping) }

// Items returns the items of the sequence at a path, or nil if there is no sequence there.
func Items(node *yaml.Node, path ...string) []*yaml.Node {
	if list := Get(node, path...); list != nil && list.Kind == yaml.SequenceNode {
		return list.Content
	}
	return nil
}

// JSON returns a tree as JSON on one line.
func JSON(node *yaml.Node) []byte { return rewrite.JSON(node) }

// YAML returns a tree as a document in block style.
func YAML(node *yaml.Node) []byte { return rewrite.YAML(node) }

// IsNull reports whether a value is absent or null.
func IsNull(node *yaml.Node) bool {
	return node == nil || node.Kind == yaml.ScalarNode && node.Tag == "!!null"
}

// childIndex returns the position in node.Content of the value for a key or an index, or -1.
func childIndex(node *yaml.Node, step string) int {
	switch {
	case node == nil:
	case node.Kind == yaml.MappingNode:
		for i := 0; i+1 < len(node.Content); i += 2 {
			if node.Content[i].Value == step {
				return i + 1
			}
		}
	case node.Kind == yaml.SequenceNode:
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(node.Content) {
			return i
		}
	}
	return -1
}

// Get follows keys and indexes, and returns nil if a step does not exist.
func Get(node *yaml.Node, path ...string) *yaml.Node {
	for _, step := range path {
		i := childIndex(node, step)
		if i < 0 {
			return nil
		}
		node = node.Content[i]
	}
	return node
}

// Text returns the scalar at a path, or "".
func Text(node *yaml.Node, path ...string) string {
	if node = Get(node, path...); IsNull(node) {
		return ""
	}
	return node.Value
}

// Locate returns the node that a field path such as spec.flags[v] names, or
// its nearest existing parent. In a sequence, brackets hold an index or a name.
func Locate(node *yaml.Node, field string) *yaml.Node {
	place, rest := node, "."+field
	for rest != "" {
		key, value, after := firstStep(node, rest)
		if value == nil {
			break
		}
		place, node, rest = key, value, after
	}
	return place
}

// firstStep follows the first key or index of a field path.
func firstStep(node *yaml.Node, path string) (key, value *yaml.Node, rest string) {
	if node.Kind == yaml.SequenceNode {
		name, after, _ := strings.Cut(strings.TrimPrefix(path, "["), "]")
		if item := Get(node, name); item != nil {
			return item, item, after
		}
		hasName := func(item *yaml.Node) bool { return Text(item, "name") == name }
		if i := slices.IndexFunc(node.Content, hasName); i >= 0 {
			return node.Content[i], node.Content[i], after
		}
	}
	for key, value := range Entries(node) {
		name := key.Value
		for _, spelling := range []string{"." + name, "[" + name + "]", "[" + strconv.Quote(name) + "]"} {
			after, ok := strings.CutPrefix(path, spelling)
			if ok && (after == "" || after[0] == '.' || after[0] == '[') {
				return key, value, after
			}
		}
	}
	return nil, nil, path
}

// String returns a new string scalar.
func String(value string) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value}
}

// SingleQuoted returns a new string scalar that is written in single quotes.
func SingleQuoted(value string) *yaml.Node {
	node := String(value)
	node.Style = yaml.SingleQuotedStyle
	return node
}

// Int returns a new integer scalar.
func Int(value int) *yaml.Node {
	return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!int", Value: strconv.Itoa(value)}
}

// Append returns a copy of a sequence with more items. Null counts as empty.
func Append(sequence *yaml.Node, more ...*yaml.Node) *yaml.Node {
	if IsNull(sequence) {
		sequence = &yaml.Node{Kind: yaml.SequenceNode, Tag: "!!seq"}
	}
	longer := stream.Copy(sequence)
	longer.Content = append(longer.Content, more...)
	return longer
}

// Set returns a tree with a value at a path, and creates missing mappings. The original tree is not modified, and
// the two trees share their other nodes.
func Set(node, value *yaml.Node, path ...string) *yaml.Node {
	if len(path) == 0 {
		return value
	}
	i := childIndex(node, path[0])
	if i < 0 && (node == nil || node.Kind != yaml.MappingNode) {
		node = &yaml.Node{Kind: yaml.MappingNode, Tag: "!!map"}
	}
	node = stream.Copy(node)
	if i < 0 {
		node.Content = append(node.Content, String(path[0]), Set(nil, value, path[1:]...))
	} else {
		node.Content[i] = Set(node.Content[i], value, path[1:]...)
	}
	return node
}

// Delete returns a tree without the value at a path, and without any collection that becomes empty as a result.
// Like [Set], it does not modify the original tree.
func Delete(node *yaml.Node, path ...string) *yaml.Node {
	i := childIndex(node, path[0])
	if i < 0 || Get(node, path...) == nil {
		return node
	}
	node = stream.Copy(node)
	if len(path) > 1 {
		if node.Content[i] = Delete(node.Content[i], path[1:]...); len(node.Content[i].Content) > 0 {
			return node
		}
	}
	if node.Kind == yaml.MappingNode {
		node.Content = slices.Delete(node.Content, i-1, i+1)
	} else {
		node.Content = slices.Delete(node.Content, i, i+1)
	}
	return node
}

// Strings returns a sequence of strings. To keep comments and quotes, it reuses each item of the old sequence
// that is unchanged or differs only after its "=".
func Strings(old *yaml.Node, values []string) *yaml.Node {
	if IsNull(old) || old.Kind != yaml.SequenceNode {
		old = nil
	}
	sequence := Append(old)
	unused := slices.DeleteFunc(sequence.Content, func(item *yaml.Node) bool { return item.Kind != yaml.ScalarNode })
	sequence.Content = make([]*yaml.Node, len(values))
	lastUse := make(map[string]int, len(values))
	for i, value := range values {
		lastUse[value] = i
	}
	for i, value := range values {
		at := slices.IndexFunc(unused, func(item *yaml.Node) bool { return item.Value == value })
		if at != 0 {
			// Do not skip an item that a later value will reuse.
			free := unused
			neededLater := func(item *yaml.Node) bool { return lastUse[item.Value] > i }
			if next := slices.IndexFunc(unused, neededLater); next >= 0 {
				free = unused[:next]
			}
			if at < 0 || at > len(free) {
				name := flagName(value)
				at = slices.IndexFunc(free, func(item *yaml.Node) bool { return flagName(item.Value) == name })
			}
		}
		if at < 0 {
			sequence.Content[i] = String(value)
			continue
		}
		item := unused[at]
		if item.Value != value {
			item = stream.Copy(item)
			item.Tag, item.Value = "!!str", value
		}
		sequence.Content[i], unused = item, unused[at+1:]
	}
	return sequence
}

// flagName returns the part of an argument before its =, or "" if the argument is not a flag.
func flagName(argument string) string {
	if !strings.HasPrefix(argument, "-") {
		return ""
	}
	name, _, _ := strings.Cut(argument, "=")
	return name
}

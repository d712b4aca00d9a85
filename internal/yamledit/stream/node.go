package stream

import (
	"iter"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// Entries yields a mapping's keys and values. It yields nothing for any other node.
func Entries(mapping *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		if mapping == nil || mapping.Kind != yaml.MappingNode {
			return
		}
		for i := 0; i+1 < len(mapping.Content); i += 2 {
			if !yield(mapping.Content[i], mapping.Content[i+1]) {
				return
			}
		}
	}
}

// Lookup returns the first value of a key in a mapping, or nil.
func Lookup(mapping *yaml.Node, name string) *yaml.Node {
	for key, value := range Entries(mapping) {
		if key.Value == name {
			return value
		}
	}
	return nil
}

// Copy returns a shallow copy of a node, with its own list of children.
func Copy(node *yaml.Node) *yaml.Node {
	copied := *node
	copied.Content = slices.Clone(node.Content)
	return &copied
}

// Bool reads a boolean as kubectl does. That follows YAML 1.1, where yes, no,
// on and off are booleans too.
func Bool(text string) (value, ok bool) {
	switch strings.ToLower(text) {
	case "true", "y", "yes", "on":
		return true, true
	case "false", "n", "no", "off":
		return false, true
	}
	return false, false
}

// Equal reports whether two resolved trees hold the same data.
func Equal(a, b *yaml.Node) bool {
	switch {
	case a == b:
		return true
	case a == nil || b == nil || a.Kind != b.Kind || len(a.Content) != len(b.Content):
		return false
	case a.Kind == yaml.ScalarNode:
		return a.Tag == b.Tag && (a.Value == b.Value || a.Tag == "!!null")
	case a.Kind == yaml.SequenceNode:
		return slices.EqualFunc(a.Content, b.Content, Equal)
	}
	for i := 0; i+1 < len(a.Content); i += 2 {
		other := b.Content[i+1]
		if a.Content[i].Value != b.Content[i].Value {
			other = Lookup(b, a.Content[i].Value)
		}
		if !Equal(a.Content[i+1], other) {
			return false
		}
	}
	return true
}

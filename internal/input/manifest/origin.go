package manifest

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/capiflags/capiflags/internal/yamledit"
)

// field is a value within a tree. An item of a sequence is its own key.
type field struct {
	key, value *yaml.Node
	parent     *field
}

func (f *field) name() string {
	if f.key == f.value {
		return ""
	}
	return f.key.Value
}

// fields yields everything below a node, parents first.
func fields(root *yaml.Node) iter.Seq[*field] {
	return func(yield func(*field) bool) {
		var walk func(node *yaml.Node, parent *field) bool
		walk = func(node *yaml.Node, parent *field) bool {
			for i := 0; i < len(node.Content); i++ {
				f := &field{node.Content[i], node.Content[i], parent}
				if node.Kind == yaml.MappingNode {
					i++
					f.value = node.Content[i]
				}
				if !yield(f) || !walk(f.value, f) {
					return false
				}
			}
			return true
		}
		if root != nil {
			walk(root, nil)
		}
	}
}

// fieldOf returns the field whose key or value is a node, or nil.
func fieldOf(root, node *yaml.Node) *field {
	for f := range fields(root) {
		if f.key == node || f.value == node {
			return f
		}
	}
	return nil
}

// Field returns a mapping with just the entry that a finding's path names, or nil.
func (d Document) Field(path string) *yaml.Node {
	if f := fieldOf(d.Node, yamledit.Locate(d.Node, path)); f != nil {
		return yamledit.Set(nil, f.value, f.name())
	}
	return nil
}

// Assemble returns a tree that shares nodes with its parts. Any other node
// stands where the nearest shared one does, or else at the first part.
func Assemble(root *yaml.Node, parts ...Document) Document {
	return Document{root, func(node *yaml.Node) yamledit.Position {
		candidates := []*yaml.Node{node}
		own := fieldOf(root, node)
		if own != nil {
			candidates = append(candidates, own.key, own.value)
			for f := range fields(own.value) {
				candidates = append(candidates, f.key, f.value)
			}
			for f := own.parent; f != nil; f = f.parent {
				candidates = append(candidates, f.key)
			}
		}
		for _, candidate := range candidates {
			for _, part := range parts {
				if candidate != nil && (part.Node == candidate || fieldOf(part.Node, candidate) != nil) {
					return part.PositionOf(candidate)
				}
			}
		}
		if len(parts) == 0 {
			return yamledit.Position{}
		}
		return parts[0].Position()
	}}
}

// Origin is what a tool made an object of. Neither kustomize nor Helm says
// where a field came from, so [Trace] looks for the likeliest place.
type Origin struct {
	// Inputs may have given the object its fields. Of equals, the first wins.
	Inputs []Document
	// Template is the text that was rendered, if any, and Start is where the
	// object begins, in that text or in a manifest.
	Template string
	Start    func() yamledit.Position
}

// Trace returns a tree that a tool printed, with its nodes placed in its origin.
func Trace(root *yaml.Node, origin Origin) Document {
	return Document{root, func(node *yaml.Node) yamledit.Position {
		name := yamledit.Text(root, "metadata", "name")
		for f := fieldOf(root, node); f != nil; f = f.parent {
			if f.value.Kind == yaml.ScalarNode {
				if position, ok := origin.inTemplate(f.name(), f.value.Value); ok {
					return position
				}
			}
			if input, found := origin.likeliest(f, name); found != nil {
				if node == f.value {
					return input.PositionOf(found.value)
				}
				return input.PositionOf(found.key)
			}
			flag, _, _ := strings.Cut(f.value.Value, "=")
			if position, ok := origin.inTemplate(cmp.Or(f.name(), flag)); ok {
				return position
			}
		}
		return origin.Start()
	}}
}

// inTemplate finds the first line of the object's template that has all the words.
func (o Origin) inTemplate(words ...string) (yamledit.Position, bool) {
	word := cmp.Or(words...)
	if o.Template == "" || word == "" {
		return yamledit.Position{}, false
	}
	start := o.Start()
	for i, line := range strings.Split(o.Template, "\n") {
		lacks := func(word string) bool { return !strings.Contains(line, word) }
		if i+1 >= start.Line && !strings.HasPrefix(strings.TrimSpace(line), "#") && !slices.ContainsFunc(words, lacks) {
			return yamledit.Position{File: start.File, Line: i + 1, Column: strings.Index(line, word) + 1}, true
		}
	}
	return yamledit.Position{}, false
}

func (o Origin) likeliest(built *field, objectName string) (input Document, found *field) {
	best := 0
	for _, candidate := range o.Inputs {
		for f := range fields(candidate.Node) {
			if score := resemblance(built, f, objectName); score > best {
				best, input, found = score, candidate, f
			}
		}
	}
	return input, found
}

// resemblance is 0 unless written can be the source of built. It grows with the
// keys that their paths end in, and when written stands under the object's name.
func resemblance(built, written *field, objectName string) int {
	shared := 0
	for a, b := built, written; a != nil && b != nil && a.name() == b.name(); a, b = a.parent, b.parent {
		shared++
	}
	value, part := built.value.Value, written.value.Value
	switch {
	case built.value.Kind != written.value.Kind:
		return 0
	case built.value.Kind != yaml.ScalarNode:
		if shared == 0 || yamledit.Text(built.value, "name") != yamledit.Text(written.value, "name") {
			return 0
		}
	case value == part:
		// A version or an argument is telling under any key, but true or 10 is not.
		if shared == 0 && len(value) <= len("false") {
			return 0
		}
	case built.name() == "image" && part != "" && strings.HasSuffix(value, ":"+part):
	default:
		return 0
	}
	score := 1 + 2*shared
	for f := written; f != nil; f = f.parent {
		if f.name() == objectName {
			return score + 1
		}
	}
	return score
}

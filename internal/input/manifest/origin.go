package manifest

import (
	"cmp"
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

// fields returns everything below a node, parents first.
func fields(root *yaml.Node) []*field { return appendFields(nil, root, nil) }

func appendFields(all []*field, node *yaml.Node, parent *field) []*field {
	for i := 0; node != nil && i < len(node.Content); i++ {
		f := &field{node.Content[i], node.Content[i], parent}
		if node.Kind == yaml.MappingNode {
			i++
			f.value = node.Content[i]
		}
		all = appendFields(append(all, f), f.value, f)
	}
	return all
}

// fieldOf returns the field whose key or value is a node, or nil.
func fieldOf(root, node *yaml.Node) *field {
	for _, f := range fields(root) {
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

// Assemble returns a document for a tree that shares nodes with its parts. A node that is not shared gets the
// position of the nearest shared node, or else the position of the first part.
func Assemble(root *yaml.Node, parts ...Document) Document {
	return Document{root, func(node *yaml.Node) yamledit.Position {
		candidates := []*yaml.Node{node}
		if own := fieldOf(root, node); own != nil {
			candidates = append(candidates, own.key, own.value)
			for _, f := range fields(own.value) {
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

// Origin holds the inputs from which a tool built an object. Neither kustomize nor Helm says where a field came
// from, so [Trace] looks for the most likely position.
type Origin struct {
	// Inputs may have given the object its fields. If several are equally likely, the first wins.
	Inputs []Document
	// Template is the text that was rendered, if any, and Start is where the
	// object begins, in that text or in a manifest.
	Template string
	Start    func() yamledit.Position
}

// Trace returns a tree that a tool printed, with the positions of its nodes traced back to the origin.
func Trace(root *yaml.Node, origin Origin) Document {
	return Document{root, func(node *yaml.Node) yamledit.Position {
		for f := fieldOf(root, node); f != nil; f = f.parent {
			if f.value.Kind == yaml.ScalarNode {
				if position, ok := origin.inTemplate(f.name(), f.value.Value); ok {
					return position
				}
			}
			if input, found := origin.likeliest(f, root); found != nil {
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
		isComment := strings.HasPrefix(strings.TrimSpace(line), "#")
		if i+1 >= start.Line && !isComment && !slices.ContainsFunc(words, lacks) {
			return yamledit.Position{File: start.File, Line: i + 1, Column: strings.Index(line, word) + 1}, true
		}
	}
	return yamledit.Position{}, false
}

func (o Origin) likeliest(built *field, object *yaml.Node) (input Document, found *field) {
	best, name, kind := 0, yamledit.Text(object, "metadata", "name"), yamledit.Text(object, "kind")
	for _, candidate := range o.Inputs {
		for _, f := range fields(candidate.Node) {
			if score := resemblance(built, f, name, kind); score > best {
				best, input, found = score, candidate, f
			}
		}
	}
	return input, found
}

// resemblance scores how likely written is to be the source of built, and returns 0 if it cannot be. The score
// grows with the number of final keys that their paths share, and if written is under the object's name. A key
// that names the kind of provider, such as controlPlane, breaks a tie.
func resemblance(built, written *field, objectName, kind string) int {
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
		// A version or an argument is distinctive under any key, but a short value such as true or 10 is not.
		if shared == 0 && len(value) <= len("false") {
			return 0
		}
	case built.name() == "image" && part != "" && strings.HasSuffix(value, ":"+part):
	case built.name() == "version" && strings.Contains(part, objectName+":"+value):
	default:
		return 0
	}
	underName, underKind := 0, 0
	for f := written; f != nil; f = f.parent {
		if f.name() == objectName {
			underName = 2
		} else if strings.EqualFold(f.name()+"Provider", kind) {
			underKind = 1
		}
	}
	return 1 + 4*shared + underName + underKind
}

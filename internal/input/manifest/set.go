package manifest

import (
	"regexp"
	"strconv"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/yamledit"
)

var (
	// setStep matches a list index or a key of a --set path, and setItem an item of the list {a,b}.
	setStep = regexp.MustCompile(`\[[^\]]*\]?|(?:\\.|[^.\[])+`)
	setItem = regexp.MustCompile(`(?:\\.|[^,])+`)
	escaped = regexp.MustCompile(`\\(.)`)
)

// maxSetIndex bounds the nulls with which one index pads its list.
const maxSetIndex = 1000

// SetValue adds one value as `helm --set PATH=VALUE` does. An index edits the list of the earlier values, and the
// result replaces the chart's own list. A value such as {a,b} is a list, and so is a YAML sequence.
func (s *Source) SetValue(path string, value Document) { s.set(path, value, typedScalar) }

// SetString is [Source.SetValue] for `helm --set-string`, which makes no booleans, numbers or nulls.
func (s *Source) SetString(path string, value Document) { s.set(path, value, yamledit.String) }

func (s *Source) set(path string, value Document, scalar func(string) *yaml.Node) {
	steps := setStep.FindAllString(path, -1)
	if len(steps) == 0 || !value.Exists() {
		return
	}
	node := value.Node
	if written := value.Text(); strings.HasPrefix(written, "{") && strings.HasSuffix(written, "}") &&
		!strings.HasPrefix(written, "{{") { // That is a template that was not filled in.
		node = yamledit.Append(nil)
		for _, item := range setItem.FindAllString(written[1:len(written)-1], -1) {
			node.Content = append(node.Content, scalar(escaped.ReplaceAllString(item, "$1")))
		}
	} else if node.Kind == yaml.ScalarNode {
		node = scalar(written)
	}
	var earlier Document
	if strings.Contains(path, "[") {
		earlier = Merge(s.Values...)
	}
	root := setAt(earlier.Node, node, steps)
	if root == nil || root.Kind != yaml.MappingNode {
		s.Findings = append(s.Findings, Broken(value, "this value is left out, as the path %s has a bad list index; "+
			"write a key and then a number up to %d, as in args[0]", text.Quote(path), maxSetIndex))
		return
	}
	s.Values = append(s.Values, Assemble(root, Assemble(node, value), earlier))
}

// setAt returns a copy of a tree with a value at a path, or nil if an index is not valid.
func setAt(node, value *yaml.Node, steps []string) *yaml.Node {
	if len(steps) == 0 {
		return value
	}
	if !strings.HasPrefix(steps[0], "[") {
		key := escaped.ReplaceAllString(steps[0], "$1")
		if node != nil && node.Kind != yaml.MappingNode {
			node = nil
		}
		if value = setAt(yamledit.Get(node, key), value, steps[1:]); value == nil {
			return nil
		}
		return yamledit.Set(node, value, key)
	}
	index, err := strconv.Atoi(strings.Trim(steps[0], "[]"))
	if err != nil || index < 0 || index > maxSetIndex {
		return nil
	}
	list := yamledit.Append(nil, yamledit.Items(node)...)
	for len(list.Content) <= index {
		list.Content = append(list.Content, typedScalar("null"))
	}
	if list.Content[index] = setAt(list.Content[index], value, steps[1:]); list.Content[index] == nil {
		return nil
	}
	return list
}

// typedScalar gives a value the type that --set gives it. A fraction, or a number with a leading zero, is a string.
func typedScalar(value string) *yaml.Node {
	number, err := strconv.ParseInt(value, 10, 64)
	switch lower := strings.ToLower(value); {
	case lower == "true" || lower == "false":
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!bool", Value: lower}
	case lower == "null":
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!null", Value: lower}
	case err == nil && (value == "0" || value[0] != '0'):
		return &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!int", Value: strconv.FormatInt(number, 10)}
	default:
		return yamledit.String(value)
	}
}

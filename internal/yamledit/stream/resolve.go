package stream

import (
	"fmt"

	"gopkg.in/yaml.v3"
)

// IsMerge reports whether a mapping's key is <<.
func IsMerge(key *yaml.Node) bool { return key.Kind == yaml.ScalarNode && key.Tag == "!!merge" }

// Resolved returns the counterpart under Root of a node under Written.
func (d *Document) Resolved(written *yaml.Node) *yaml.Node {
	if resolved, ok := d.resolved[written]; ok {
		return resolved
	}
	return written
}

// OverridingMerge returns the << that follows a resolved key and brings another
// value for it, or nil. YAML lets the key win, and kubectl the <<.
func OverridingMerge(key *yaml.Node) *yaml.Node { return key.Alias }

// resolver replaces a document's aliases and merges with what they stand for.
// An anchor's nodes are shared, but each use counts against the limits.
type resolver struct {
	*Document
	// sizes holds how many nodes each finished anchor stands for.
	sizes            map[*yaml.Node]int
	written, aliased int
}

func (r *resolver) resolve(node *yaml.Node, depth int) (resolved *yaml.Node, size int, err error) {
	r.written++
	switch {
	case depth > maxDepth:
		err = r.ErrorAt(node.Line, node.Column, fmt.Sprintf("is nested more than %d levels deep; no manifest needs that, so flatten it", maxDepth))
	case node.Kind == yaml.AliasNode:
		resolved, size, err = r.follow(node)
	default:
		resolved, size, err = r.resolveContent(node, depth)
	}
	if err != nil || resolved == node && node.Anchor == "" {
		return resolved, size, err
	}
	if r.resolved == nil {
		r.resolved, r.sizes = map[*yaml.Node]*yaml.Node{}, map[*yaml.Node]int{}
	}
	r.resolved[node], r.sizes[node] = resolved, size
	return resolved, size, nil
}

func (r *resolver) follow(alias *yaml.Node) (*yaml.Node, int, error) {
	size, finished := r.sizes[alias.Alias]
	if !finished {
		return nil, 0, r.ErrorAt(alias.Line, alias.Column, "this alias is inside its own anchor, so it never ends; write the value out")
	}
	if r.aliased += size; r.aliased > maxAliased {
		return nil, 0, r.ErrorAt(alias.Line, alias.Column, fmt.Sprintf("aliases expand to more than %d values; use fewer of them", maxAliased))
	}
	return r.Resolved(alias.Alias), size, nil
}

func (r *resolver) resolveContent(node *yaml.Node, depth int) (resolved *yaml.Node, size int, err error) {
	// A long scalar counts as many, so that repeating it is bounded too.
	resolved, size = node, 1+len(node.Value)/64
	hasMerge := false
	for i, child := range node.Content {
		resolvedChild, childSize, err := r.resolve(child, depth+1)
		if err != nil {
			return nil, 0, err
		}
		size += childSize
		hasMerge = hasMerge || node.Kind == yaml.MappingNode && i%2 == 0 && IsMerge(child)
		if resolvedChild != child {
			if resolved == node {
				resolved = Copy(node)
			}
			resolved.Content[i] = resolvedChild
		}
	}
	if hasMerge {
		resolved, err = r.merge(resolved)
	}
	return resolved, size, err
}

// merge replaces a mapping's << entries by the keys that it lacks.
func (r *resolver) merge(mapping *yaml.Node) (*yaml.Node, error) {
	merged := Copy(mapping)
	merged.Content = nil
	index := map[string]int{}
	for key, value := range Entries(mapping) {
		if !IsMerge(key) {
			index[key.Value], merged.Content = len(merged.Content), append(merged.Content, Copy(key), value)
		}
	}
	own := len(merged.Content)
	for mergeKey, value := range Entries(mapping) {
		if !IsMerge(mergeKey) {
			continue
		}
		sources := []*yaml.Node{value}
		if value.Kind == yaml.SequenceNode {
			sources = value.Content
		}
		for _, source := range sources {
			if source.Kind != yaml.MappingNode {
				return nil, r.ErrorAt(mapping.Line, mapping.Column, "<< can only merge mappings; point it at one, or remove it")
			}
			for key, value := range Entries(source) {
				switch i, has := index[key.Value]; {
				case !has:
					index[key.Value], merged.Content = len(merged.Content), append(merged.Content, key, value)
				case i < own && precedes(merged.Content[i], mergeKey) && !Equal(merged.Content[i+1], value):
					merged.Content[i].Alias = mergeKey // A scalar has no other use for the field.
				}
			}
		}
	}
	return merged, nil
}

func precedes(a, b *yaml.Node) bool {
	return a.Line < b.Line || a.Line == b.Line && a.Column < b.Column
}

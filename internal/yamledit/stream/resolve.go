package stream

import (
	"cmp"
	"fmt"

	"gopkg.in/yaml.v3"
)

// IsMerge reports whether a mapping's key is <<.
func IsMerge(key *yaml.Node) bool { return key.Kind == yaml.ScalarNode && key.Tag == "!!merge" }

// Resolved takes a node under Written and returns its counterpart under Root.
func (d *Document) Resolved(written *yaml.Node) *yaml.Node {
	return cmp.Or(d.resolved[written], written)
}

// OverridingMerge returns the << that follows a resolved key and gives the key a different value, or nil.
// In YAML the key wins, but in kubectl the << wins.
func OverridingMerge(key, value *yaml.Node) *yaml.Node {
	if key.Alias == nil || Equal(key.Alias.Content[0], value) {
		return nil
	}
	return key.Alias
}

// resolver replaces a document's aliases and merges with what they stand for.
// An anchor's nodes are shared, but each use counts against the limits. yaml.v3 resolves them only when it decodes
// into Go values, which have no positions.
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
		message := fmt.Sprintf("is nested more than %d levels deep; no manifest needs that, so flatten it", maxDepth)
		err = r.LimitAt(node.Line, node.Column, message)
	case node.Kind == yaml.AliasNode:
		resolved, size, err = r.follow(node)
	default:
		resolved, size, err = r.resolveContent(node, depth)
	}
	if resolved != node || node.Anchor != "" {
		r.resolved[node], r.sizes[node] = resolved, size
	}
	return resolved, size, err
}

func (r *resolver) follow(alias *yaml.Node) (*yaml.Node, int, error) {
	size, finished := r.sizes[alias.Alias]
	if !finished {
		const message = "this alias is inside its own anchor, so it never ends; write the value out"
		return nil, 0, r.ErrorAt(alias.Line, alias.Column, message)
	}
	if r.aliased += size; r.aliased > maxAliased {
		message := fmt.Sprintf("aliases expand to more than %d values; use fewer of them", maxAliased)
		return nil, 0, r.LimitAt(alias.Line, alias.Column, message)
	}
	return r.Resolved(alias.Alias), size, nil
}

func (r *resolver) resolveContent(node *yaml.Node, depth int) (resolved *yaml.Node, size int, err error) {
	// A long scalar counts as several nodes, so that repeating it is bounded too.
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

// merge replaces a mapping's << entries with the merged keys that the mapping does not set itself.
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
		// Of the mappings that one << lists, the first wins.
		sources, overridden := []*yaml.Node{value}, map[int]bool{}
		if value.Kind == yaml.SequenceNode {
			sources = value.Content
		}
		for _, source := range sources {
			if source.Kind != yaml.MappingNode {
				const message = "<< can only merge mappings; point it at a mapping, or remove it"
				return nil, r.ErrorAt(mapping.Line, mapping.Column, message)
			}
			for key, value := range Entries(source) {
				switch i, has := index[key.Value]; {
				case !has:
					index[key.Value], merged.Content = len(merged.Content), append(merged.Content, key, value)
				case i < own && precedes(merged.Content[i], mergeKey) && !overridden[i]:
					// The value is kept even if it is equal, because an edit may change the key's own value.
					later := Copy(mergeKey)
					later.Content, overridden[i] = []*yaml.Node{value}, true
					merged.Content[i].Alias = later // A scalar has no other use for the field.
				}
			}
		}
	}
	return merged, nil
}

func precedes(a, b *yaml.Node) bool {
	return a.Line < b.Line || a.Line == b.Line && a.Column < b.Column
}

package yamledit

import (
	"fmt"

	"gopkg.in/yaml.v3"
)

// resolver replaces a document's aliases and merges with what they stand for.
// It shares nodes and copies none, but counts each use against the limits.
type resolver struct {
	*document
	// sizes holds the finished anchors, and how many nodes each stands for.
	sizes            map[*yaml.Node]int
	written, aliased int
}

func isMerge(key *yaml.Node) bool { return key.Kind == yaml.ScalarNode && key.Tag == "!!merge" }

// view returns the resolved counterpart of a raw node.
func (d *document) view(raw *yaml.Node) *yaml.Node {
	if resolved, ok := d.resolved[raw]; ok {
		return resolved
	}
	return raw
}

func (r *resolver) resolve(node *yaml.Node, depth int) (resolved *yaml.Node, size int, err error) {
	r.written++
	switch {
	case depth > maxDepth:
		return nil, 0, r.tooDeep(node)
	case node.Kind == yaml.AliasNode:
		resolved, size, err = r.follow(node)
	default:
		resolved, size, err = r.resolveContent(node, depth)
	}
	if err != nil {
		return nil, 0, err
	}
	if resolved != node {
		if r.resolved == nil {
			r.resolved = map[*yaml.Node]*yaml.Node{}
		}
		r.resolved[node] = resolved
	}
	if node.Anchor != "" {
		r.sizes[node] = size
	}
	return resolved, size, nil
}

func (r *resolver) follow(alias *yaml.Node) (*yaml.Node, int, error) {
	size, finished := r.sizes[alias.Alias]
	if !finished {
		return nil, 0, r.errorAt(alias.Line, alias.Column, "this alias is inside its own anchor, so it never ends; write the value out")
	}
	if r.aliased += size; r.aliased > maxAliased {
		return nil, 0, r.errorAt(alias.Line, alias.Column, fmt.Sprintf("aliases expand to more than %d values; use fewer of them", maxAliased))
	}
	return r.view(alias.Alias), size, nil
}

func (r *resolver) resolveContent(node *yaml.Node, depth int) (*yaml.Node, int, error) {
	// A long scalar counts as many, so that repeating it is bounded too.
	resolved, size := node, 1+len(node.Value)/64
	merges := false
	for i, child := range node.Content {
		view, childSize, err := r.resolve(child, depth+1)
		if err != nil {
			return nil, 0, err
		}
		size += childSize
		merges = merges || node.Kind == yaml.MappingNode && i%2 == 0 && isMerge(child)
		if view != child {
			if resolved == node {
				resolved = shallowCopy(node)
			}
			resolved.Content[i] = view
		}
	}
	if merges {
		merged, err := r.merge(resolved)
		return merged, size, err
	}
	return resolved, size, nil
}

// merge replaces a mapping's << entries by the keys that it lacks.
func (r *resolver) merge(mapping *yaml.Node) (*yaml.Node, error) {
	merged := *mapping
	merged.Content = nil
	var sources []*yaml.Node
	has := map[string]bool{}
	for key, value := range Entries(mapping) {
		switch {
		case !isMerge(key):
			merged.Content, has[key.Value] = append(merged.Content, key, value), true
		case value.Kind == yaml.SequenceNode:
			sources = append(sources, value.Content...)
		default:
			sources = append(sources, value)
		}
	}
	for _, source := range sources {
		if source.Kind != yaml.MappingNode {
			return nil, r.errorAt(mapping.Line, mapping.Column, "<< can only merge mappings; point it at one, or remove it")
		}
		for key, value := range Entries(source) {
			if !has[key.Value] {
				merged.Content, has[key.Value] = append(merged.Content, key, value), true
			}
		}
	}
	return &merged, nil
}

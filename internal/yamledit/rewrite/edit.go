package rewrite

import (
	"cmp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/capiflags/capiflags/internal/yamledit/stream"
)

// editor compares the tree as it is written with the wanted tree, and collects
// the edits to the text.
type editor struct {
	*spans
	style
	document *stream.Document
	edits    []edit
	// stale holds the anchors whose value is changed or removed. Their aliases must be expanded.
	stale map[*yaml.Node]bool
}

// slot is a node's place in its parent.
type slot struct {
	inFlow bool
	// key is set for the value of a mapping.
	key *yaml.Node
}

func newEditor(d *stream.Document) *editor {
	s := style{json: d.IsJSON, newline: "\n", indentItems: indentsItems(d.Written)}
	if end, next := stream.LineEnd(d.Text, 0); end < next && d.Text[end] == '\r' {
		s.newline = string(d.Text[end:next])
	}
	// Edits add and remove whole lines, so the last line needs its break too.
	text := d.Text
	if !stream.EndsLine(text) {
		text = append(slices.Clip(text), s.newline...)
	}
	return &editor{document: d, spans: newSpans(text), style: s, stale: map[*yaml.Node]bool{}}
}

// indentsItems reports whether some block sequence is indented below its key.
func indentsItems(node *yaml.Node) bool {
	for key, value := range stream.Entries(node) {
		if value.Kind == yaml.SequenceNode && !isFlow(value) && value.Anchor == "" {
			return value.Column > key.Column
		}
	}
	return slices.ContainsFunc(node.Content, indentsItems)
}

func isFlow(node *yaml.Node) bool { return node.Style&yaml.FlowStyle != 0 }

func (e *editor) edit(start, end int, text string) { e.edits = append(e.edits, edit{start, end, text}) }

// update edits the text of a written node so that it parses as want.
func (e *editor) update(written, want *yaml.Node, at slot) {
	same := stream.Equal(e.document.Resolved(written), want)
	if same && !e.usesStale(written) {
		return
	}
	e.stale[written] = !same && written.Anchor != ""
	switch {
	case written.Kind != want.Kind || len(written.Content) == 0 || len(want.Content) == 0:
		e.replace(written, want, at)
	case written.Kind == yaml.MappingNode:
		e.updateMapping(written, want)
	default:
		e.updateSequence(written, want)
	}
}

func (e *editor) usesStale(written *yaml.Node) bool {
	if e.document.Resolved(written) == written {
		return false // It holds no alias.
	}
	return written.Kind == yaml.AliasNode && e.stale[written.Alias] || slices.ContainsFunc(written.Content, e.usesStale)
}

// markStale marks every anchor under nodes that are being removed.
func (e *editor) markStale(nodes ...*yaml.Node) {
	for _, node := range nodes {
		if node.Anchor != "" {
			e.stale[node] = true
		}
		e.markStale(node.Content...)
	}
}

// replace writes want in the place of a whole node.
func (e *editor) replace(written, want *yaml.Node, at slot) {
	e.markStale(written)
	start, end := e.start(written), e.end(written)
	if at.inFlow || e.json || want.Kind != yaml.ScalarNode && isFlow(e.document.Resolved(written)) {
		e.editFlow(start, end, e.flow(want), written)
		return
	}
	indent := written.Column - 1
	var text string
	switch {
	case at.key == nil && start == end: // An empty item starts right after its dash.
		text, indent = " "+e.block(want, indent+1), indent-1
	case at.key == nil:
		text, indent = e.block(want, indent), max(0, indent-2)
	case written.Kind == yaml.ScalarNode && start < end && want.Kind == yaml.ScalarNode:
		text, indent = e.block(want, at.key.Column+1), at.key.Column-1
	default:
		start = min(e.skip(e.end(at.key), "")+1, len(e.text))
		text, indent, end = e.afterColon(want, at.key.Column-1), at.key.Column-1, max(start, end)
	}
	// A comment after the old value stays on the first line. Other comments follow the new value, at an
	// indentation where they cannot become part of a block scalar.
	firstLine, _, _ := strings.Cut(text, e.newline)
	lineEnd, _ := stream.LineEnd(e.text, end)
	rest, restEnd := text[len(firstLine):], lineEnd
	if rest != "" {
		restEnd = e.indentedEnd(end, indent)
	}
	for _, comment := range slices.Concat(e.comments(start, end, written), e.comments(lineEnd, restEnd)) {
		rest += e.lineAt(indent) + comment
	}
	e.edit(start, end, firstLine)
	e.edit(lineEnd, restEnd, rest)
}

func (e *editor) updateMapping(written, want *yaml.Node) {
	wanted := map[string]*yaml.Node{}
	for key, value := range stream.Entries(want) {
		wanted[key.Value] = cmp.Or(wanted[key.Value], value) // If a key is repeated, its first value counts.
	}
	// A merge can stay unless one of the merged keys is removed.
	resolved, keepMerges := e.document.Resolved(written), true
	for key := range stream.Entries(resolved) {
		keepMerges = keepMerges && wanted[key.Value] != nil
	}

	var members []member
	own := map[string]bool{}
	for key, value := range stream.Entries(written) {
		m := member{start: e.start(key), nodes: []*yaml.Node{key, value}}
		m.end = max(e.end(value), e.end(key))
		if name := e.document.Resolved(key).Value; stream.IsMerge(key) {
			keepMerges = keepMerges && !e.usesStale(value)
			m.kept = keepMerges
		} else if m.kept = wanted[name] != nil; m.kept && !own[name] {
			own[name] = true
			e.update(value, wanted[name], slot{inFlow: isFlow(written), key: key})
		}
		if !m.kept {
			e.markStale(key, value)
		}
		members = append(members, m)
	}
	last := &members[len(members)-1]
	for key, value := range stream.Entries(want) {
		switch {
		case own[key.Value] || keepMerges && stream.Equal(stream.Lookup(resolved, key.Value), value):
		case isFlow(written):
			last.after = append(last.after, e.key(key, true)+" "+e.flow(value))
		default:
			last.after = append(last.after, e.entry(key, value, written.Content[0].Column-1))
		}
	}
	e.editMembers(written, nil, members)
}

func (e *editor) updateSequence(written, want *yaml.Node) {
	members := make([]member, len(written.Content))
	for i, item := range written.Content {
		members[i] = member{start: e.start(item), end: e.end(item), nodes: []*yaml.Node{item}}
		if !isFlow(written) {
			members[i].start = e.dash(written, i)
		}
	}
	var first []string
	next := 0
	for _, item := range want.Content {
		// An item that was kept or changed still has the position of the old item.
		found := slices.IndexFunc(written.Content[next:], func(old *yaml.Node) bool {
			old = e.document.Resolved(old)
			return old.Line == item.Line && old.Column == item.Column
		})
		switch {
		case found >= 0:
			e.markStale(written.Content[next : next+found]...)
			next += found + 1
			members[next-1].kept = true
			e.update(written.Content[next-1], item, slot{inFlow: isFlow(written)})
		case next == 0:
			first = append(first, e.newItem(written, item, members[0].start))
		default:
			members[next-1].after = append(members[next-1].after, e.newItem(written, item, members[0].start))
		}
	}
	e.markStale(written.Content[next:]...)
	e.editMembers(written, first, members)
}

// newItem formats an item for the sequence that starts at an offset. It uses the quotes of the last item.
func (e *editor) newItem(sequence, item *yaml.Node, start int) string {
	if item.Kind == yaml.ScalarNode && item.Line == 0 {
		item = stream.Copy(item)
		item.Style = sequence.Content[len(sequence.Content)-1].Style & quoted
	}
	if isFlow(sequence) {
		return e.flow(item)
	}
	return e.item(item, start-e.lineStart(start))
}

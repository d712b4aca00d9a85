package yamledit

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"
)

// editor works out the least changes to a document's text that make it hold
// another tree.
type editor struct {
	*document
	*spans
	style
	edits []edit
	// stale holds the anchors whose value changes or goes, so that their
	// aliases must be written out.
	stale map[*yaml.Node]bool
}

type edit struct {
	start, end int
	text       string
}

// slot is a node's place in its parent.
type slot struct {
	inFlow bool
	// key is set for the value of a block mapping.
	key *yaml.Node
}

func newEditor(d *document) *editor {
	s := style{json: d.isJSON, newline: "\n", indentItems: indentsItems(d.raw)}
	if end, next := lineEnd(d.text, 0); end < next && d.text[end] == '\r' {
		s.newline = string(d.text[end:next])
	}
	return &editor{document: d, spans: newSpans(d.text), style: s, stale: map[*yaml.Node]bool{}}
}

// indentsItems reports whether some block sequence is indented below its key.
func indentsItems(node *yaml.Node) bool {
	for key, value := range Entries(node) {
		if value.Kind == yaml.SequenceNode && value.Style&yaml.FlowStyle == 0 && value.Anchor == "" {
			return value.Column > key.Column
		}
	}
	return slices.ContainsFunc(node.Content, indentsItems)
}

func (e *editor) result() []byte {
	slices.SortStableFunc(e.edits, func(a, b edit) int { return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.end, b.end)) })
	var out bytes.Buffer
	done := 0
	for _, change := range e.edits {
		out.Write(e.spans.text[done:max(done, change.start)])
		out.WriteString(change.text)
		done = max(done, change.end)
	}
	out.Write(e.spans.text[done:])
	return out.Bytes()
}

// sync makes the text of a raw node hold want.
func (e *editor) sync(raw, want *yaml.Node, at slot) {
	same := equal(e.view(raw), want)
	if same && !e.usesStale(raw) {
		return
	}
	e.stale[raw] = !same && raw.Anchor != ""
	switch {
	case raw.Kind != want.Kind || len(raw.Content) == 0 || len(want.Content) == 0:
		e.replace(raw, want, at)
	case raw.Kind == yaml.MappingNode:
		e.syncMapping(raw, want, at)
	default:
		e.syncSequence(raw, want, at)
	}
}

func (e *editor) usesStale(raw *yaml.Node) bool {
	if _, hasAlias := e.resolved[raw]; !hasAlias {
		return false
	}
	return raw.Kind == yaml.AliasNode && e.stale[raw.Alias] || slices.ContainsFunc(raw.Content, e.usesStale)
}

// forget marks every anchor under a node that leaves the text.
func (e *editor) forget(raw *yaml.Node) {
	if raw.Anchor != "" {
		e.stale[raw] = true
	}
	for _, child := range raw.Content {
		e.forget(child)
	}
}

func (e *editor) replace(raw, want *yaml.Node, at slot) {
	e.forget(raw)
	start, end := e.start(raw), e.end(raw)
	wasFlow := raw.Style&yaml.FlowStyle != 0 || raw.Kind == yaml.AliasNode && raw.Alias.Style&yaml.FlowStyle != 0
	switch {
	case at.inFlow || e.json || wasFlow && want.Kind != yaml.ScalarNode:
		e.edits = append(e.edits, edit{start, end, e.flow(want)})
	case at.key == nil:
		e.edits = append(e.edits, edit{start, end, e.block(want, raw.Column-1)})
	case raw.Kind == yaml.ScalarNode && start < end && want.Kind == yaml.ScalarNode:
		e.edits = append(e.edits, edit{start, end, e.block(want, at.key.Column+1)})
	default:
		// A comment after the old value stays on the key's line.
		colon := min(e.skip(e.end(at.key), "")+1, len(e.spans.text))
		end = max(end, colon)
		text := e.afterColon(want, at.key.Column-1)
		if lineEnd, _ := lineEnd(e.spans.text, end); strings.HasPrefix(text, e.newline) {
			e.edits = append(e.edits, edit{colon, end, ""}, edit{lineEnd, lineEnd, text})
		} else {
			e.edits = append(e.edits, edit{colon, end, text})
		}
	}
}

// member is an entry of a mapping or an item of a sequence, as it is written.
type member struct {
	start, end int
	nodes      []*yaml.Node
	kept       bool
	// after is what is to be added behind it.
	after []string
}

func (e *editor) syncMapping(raw, want *yaml.Node, at slot) {
	inFlow := raw.Style&yaml.FlowStyle != 0
	wanted := map[string]*yaml.Node{}
	for key, value := range Entries(want) {
		wanted[key.Value] = cmp.Or(wanted[key.Value], value) // Of a repeated key, Get and Set take the first.
	}
	// A merge stays while all that it brings is still wanted, if only to be overridden.
	view, keepMerges := e.view(raw), true
	for key := range Entries(view) {
		keepMerges = keepMerges && wanted[key.Value] != nil
	}

	var members []member
	own := map[string]bool{}
	for key, value := range Entries(raw) {
		m := member{start: e.start(key), nodes: []*yaml.Node{key, value}}
		m.end = max(e.end(value), e.end(key))
		if name := e.view(key).Value; isMerge(key) {
			keepMerges = keepMerges && !e.usesStale(value)
			m.kept = keepMerges
		} else if m.kept = wanted[name] != nil; m.kept && !own[name] {
			own[name] = true
			e.sync(value, wanted[name], slot{inFlow: inFlow, key: key})
		}
		if !m.kept {
			e.forget(value)
		}
		members = append(members, m)
	}
	last := &members[len(members)-1]
	for key, value := range Entries(want) {
		switch {
		case own[key.Value] || keepMerges && equal(Get(view, key.Value), value):
		case inFlow:
			last.after = append(last.after, e.key(key, true)+" "+e.flow(value))
		default:
			last.after = append(last.after, e.entry(key, value, raw.Content[0].Column-1))
		}
	}
	e.rearrange(raw, want, at, nil, members)
}

func (e *editor) syncSequence(raw, want *yaml.Node, at slot) {
	inFlow := raw.Style&yaml.FlowStyle != 0
	members := make([]member, len(raw.Content))
	for i, item := range raw.Content {
		members[i] = member{start: e.start(item), end: e.end(item), nodes: []*yaml.Node{item}}
		if !inFlow {
			members[i].start = e.dash(raw, i)
		}
	}
	var first []string
	next := 0
	for _, item := range want.Content {
		// An item that was kept or changed still has the position of the old one.
		found := slices.IndexFunc(raw.Content[next:], func(old *yaml.Node) bool {
			return e.view(old).Line == item.Line && e.view(old).Column == item.Column
		})
		if found >= 0 {
			for _, passed := range raw.Content[next : next+found] {
				e.forget(passed)
			}
			next += found + 1
			members[next-1].kept = true
			e.sync(raw.Content[next-1], item, slot{inFlow: inFlow})
			continue
		}
		if sibling := raw.Content[len(raw.Content)-1]; item.Kind == yaml.ScalarNode && item.Line == 0 {
			item = shallowCopy(item)
			item.Style = sibling.Style & (yaml.DoubleQuotedStyle | yaml.SingleQuotedStyle)
		}
		text := e.flow(item)
		if !inFlow {
			text = e.item(item, members[0].start-e.lineStart(members[0].start))
		}
		if next == 0 {
			first = append(first, text)
		} else {
			members[next-1].after = append(members[next-1].after, text)
		}
	}
	for _, passed := range raw.Content[next:] {
		e.forget(passed)
	}
	e.rearrange(raw, want, at, first, members)
}

// rearrange removes the members that are not kept, and adds the new ones.
func (e *editor) rearrange(raw, want *yaml.Node, at slot, first []string, members []member) {
	switch {
	case raw.Style&yaml.FlowStyle == 0:
		e.rearrangeBlock(first, members)
	case slices.ContainsFunc(members, func(m member) bool { return m.kept }):
		e.rearrangeFlow(first, members)
	default:
		e.replace(raw, want, at)
	}
}

func (e *editor) rearrangeBlock(first []string, members []member) {
	indent := members[0].start - e.lineStart(members[0].start)
	for _, text := range first {
		e.edits = append(e.edits, edit{members[0].start, members[0].start, text + e.lineAt(indent)})
	}
	for i, m := range members {
		end, _ := lineEnd(e.spans.text, m.end)
		if !m.kept {
			e.removeLines(members, i, end, indent)
		}
		for _, text := range m.after {
			e.edits = append(e.edits, edit{end, end, e.lineAt(indent) + text})
		}
	}
}

// removeLines removes a block's member, which ends its line at end, and keeps its comments.
func (e *editor) removeLines(members []member, i, end, indent int) {
	m := members[i]
	var kept strings.Builder
	for _, comment := range e.comments(m.nodes, e.spans.text[m.start:end]) {
		kept.WriteString(e.lineAt(indent) + comment)
	}
	// The break before it goes with it. The first may share its line with a dash, which stays.
	start := m.start
	if lineStart := e.lineStart(start); lineStart > 0 && len(bytes.TrimSpace(e.spans.text[lineStart:start])) == 0 {
		start, _ = lineEnd(e.spans.text, e.lineStart(lineStart-1))
	} else if i+1 < len(members) && members[i+1].kept && kept.Len() == 0 && len(bytes.TrimSpace(e.spans.text[end:members[i+1].start])) == 0 {
		end = members[i+1].start
	}
	e.edits = append(e.edits, edit{start, end, kept.String()})
}

// comments returns the comments under some nodes that stand within text.
func (e *editor) comments(nodes []*yaml.Node, text []byte) []string {
	var found []string
	for _, node := range nodes {
		for line := range strings.Lines(node.HeadComment + "\n" + node.LineComment + "\n" + node.FootComment) {
			if line = strings.TrimSpace(line); line != "" && bytes.Contains(text, []byte(line)) {
				found = append(found, line)
			}
		}
		found = append(found, e.comments(node.Content, text)...)
	}
	return found
}

func (e *editor) rearrangeFlow(first []string, members []member) {
	// New members are set apart as the last one is: by a space, or on lines of their own.
	separator := ", "
	last := members[len(members)-1].start
	if indent := e.spans.text[e.lineStart(last):last]; len(bytes.TrimLeft(indent, " \t")) == 0 {
		separator = "," + e.newline + string(indent)
	}
	lastKept := len(members) - 1
	for !members[lastKept].kept {
		lastKept--
	}
	for _, text := range first {
		e.edits = append(e.edits, edit{members[0].start, members[0].start, text + separator})
	}
	for i, m := range members {
		switch {
		case m.kept:
		case i < lastKept:
			e.edits = append(e.edits, edit{m.start, members[i+1].start, ""})
		default:
			e.edits = append(e.edits, edit{members[i-1].end, m.end, ""})
		}
		for _, text := range m.after {
			e.edits = append(e.edits, edit{m.end, m.end, separator + text})
		}
	}
}

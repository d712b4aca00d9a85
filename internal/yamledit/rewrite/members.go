package rewrite

import (
	"bytes"
	"slices"
	"strings"

	"gopkg.in/yaml.v3"

	"github.com/capiflags/capiflags/internal/yamledit/stream"
)

// member is an entry of a mapping or an item of a sequence, as it is written.
type member struct {
	start, end int
	nodes      []*yaml.Node
	kept       bool
	// after holds the text of the new members that follow it.
	after []string
}

// editMembers removes the members that are not kept, and adds the new members.
// first holds the new members that go at the start.
func (e *editor) editMembers(collection *yaml.Node, first []string, members []member) {
	if isFlow(collection) {
		e.editFlowMembers(collection, first, members)
		return
	}
	indent := members[0].start - e.lineStart(members[0].start)
	asLines := func(texts []string) (lines string) {
		for _, text := range texts {
			lines += strings.Repeat(" ", indent) + text + e.newline
		}
		return lines
	}
	// The first member may share its line with the dash of an outer sequence.
	afterDash := !e.startsLine(members[0].start)
	if added := asLines(first); !afterDash {
		e.edit(members[0].start-indent, members[0].start-indent, added)
	} else if added != "" {
		e.edit(members[0].start, members[0].start, added[indent:]+added[:indent])
	}
	for i, m := range members {
		end := e.indentedEnd(m.end, indent)
		_, next := stream.LineEnd(e.text, end)
		if !m.kept {
			nextIsAdjacent := len(members) > 1 && members[1].kept && members[1].start == next+indent
			switch comments := e.comments(m.start, end, m.nodes...); {
			case i > 0 || !afterDash:
				// Remove the blank lines below too, or they would become part of a |+ scalar above.
				for e.hasKeepScalar && next < len(e.text) {
					lineEnd, after := stream.LineEnd(e.text, next)
					if len(bytes.TrimSpace(e.text[next:lineEnd])) > 0 {
						break
					}
					next = after
				}
				e.edit(e.lineStart(m.start), next, asLines(comments))
			case len(comments) == 0 && nextIsAdjacent && len(m.after) == 0:
				e.edit(m.start, members[1].start, "") // The next member moves up to the dash.
			default:
				e.edit(m.start, end, strings.Join(comments, e.lineAt(indent)))
			}
		}
		e.edit(next, next, asLines(m.after))
	}
}

func (e *editor) editFlowMembers(collection *yaml.Node, first []string, members []member) {
	// New members are separated in the same way as the last member: by a space or by a line break.
	last, space := members[len(members)-1], " "
	if e.startsLine(last.start) {
		space = e.newline + string(e.text[e.lineStart(last.start):last.start])
	}
	lastKept := len(members) - 1
	for lastKept >= 0 && !members[lastKept].kept {
		lastKept--
	}
	if lastKept < 0 {
		added := strings.Join(slices.Concat(first, last.after), ","+space)
		e.editFlow(members[0].start, last.end, added, collection.Content...)
		return
	}
	for _, text := range first {
		e.edit(members[0].start, members[0].start, text+","+space)
	}
	for i, m := range members {
		switch {
		case m.kept:
		case i < lastKept:
			e.editFlow(m.start, members[i+1].start, "", m.nodes...)
		default:
			e.editFlow(members[i-1].end, m.end, "", m.nodes...)
		}
		if len(m.after) == 0 {
			continue
		}
		added := space + strings.Join(m.after, ","+space)
		// Members that share a line have no comment between them, and that line may be the whole file.
		lineEnd := m.end
		if space != " " {
			lineEnd, _ = stream.LineEnd(e.text, m.end)
		}
		behind, hasComma := bytes.CutPrefix(bytes.TrimLeft(e.text[m.end:lineEnd], " "), []byte(","))
		// A comment on the member's line stays on that line.
		switch commented := bytes.HasPrefix(bytes.TrimLeft(behind, " "), []byte("#")); {
		case commented && hasComma && (i < lastKept || i == len(members)-1):
			e.edit(lineEnd, lineEnd, added+",")
		case commented && i == len(members)-1:
			e.edit(m.end, m.end, ",")
			e.edit(lineEnd, lineEnd, added)
		default:
			e.edit(m.end, m.end, ","+added)
		}
	}
}

// editFlow replaces a range within brackets, and keeps the comments in it.
// The caller passes the nodes that are in the range.
func (e *editor) editFlow(start, end int, text string, nodes ...*yaml.Node) {
	var kept string
	for _, comment := range e.comments(start, end, nodes...) {
		kept += comment + e.lineAt(start-e.lineStart(start))
	}
	// A comment needs a space before it, and so does a value that replaces an empty value.
	if (kept != "" || start == end) && start > 0 && e.text[start-1] > ' ' {
		kept = " " + kept
	}
	e.edit(start, end, kept+text)
}

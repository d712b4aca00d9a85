package yamledit

import (
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"
	"pgregory.net/rapid"
	k8syaml "sigs.k8s.io/yaml"

	"github.com/capiflags/capiflags/internal/yamledit/stream"
)

// layout writes a random document in the many ways that people format YAML.
type layout struct {
	*rapid.T
	comments, anchors []string
	names             int
}

func (l *layout) pick(choices ...string) string { return rapid.SampledFrom(choices).Draw(l.T, "pick") }
func (l *layout) below(n int) int               { return rapid.IntRange(0, n-1).Draw(l.T, "number") }

func (l *layout) name() string {
	l.names++
	return "k" + strconv.Itoa(l.names)
}

func (l *layout) comment() string {
	l.comments = append(l.comments, "# "+l.name()+";")
	return l.comments[len(l.comments)-1]
}

// endLine ends a line, perhaps with a comment, and with comments and blank lines below it.
func (l *layout) endLine() string {
	text := "\n"
	if l.below(4) == 3 {
		text = " " + l.comment() + "\n"
	}
	for l.below(5) == 4 {
		text += strings.Repeat(" ", l.below(12))
		if l.below(3) > 0 {
			text += l.comment()
		}
		text += "\n"
	}
	return text
}

func (l *layout) flow(indent string, depth int) string {
	kind := l.below(min(3, depth+1))
	if kind == 0 {
		return l.pick("--a=1", `"x # y"`, "'it''s'", "7", "é ü", "null")
	}
	gap := func() string { return "" }
	if l.below(2) == 1 {
		gap = func() string { return l.endLine() + indent + "  " }
	}
	text := gap()
	for i := l.below(4); i > 0; i-- {
		if kind == 2 {
			text += l.name() + ": "
		}
		if text += l.flow(indent+"  ", depth-1); i > 1 || l.below(3) == 2 {
			text += l.pick(",", ", ")
		}
		text += gap()
	}
	return []string{"", "[", "{"}[kind] + text + []string{"", "]", "}"}[kind]
}

// value writes what follows the colon or the dash at this indentation.
func (l *layout) value(indent string, depth int, afterDash bool) string {
	deeper := indent + l.pick("  ", "    ")
	switch kind := l.below(6 + min(depth, 1)*6); {
	case kind == 1:
		return l.endLine()
	case kind == 2:
		header := " " + l.pick("|", "|-", ">", ">-", "|+")
		if l.below(4) == 3 {
			header += " " + l.comment()
		}
		return header + "\n" + deeper + "text # not a comment\n" + l.pick("", deeper+"# nor this\n", "\n")
	case kind == 3:
		return " " + l.pick("two\n"+deeper+"lines", "\"two\n"+deeper+"# lines\"") + l.endLine()
	case kind == 4 && len(l.anchors) > 0:
		return " *" + l.pick(l.anchors...) + l.endLine()
	case kind == 5:
		name := l.name()
		text := " &" + name + l.endLine() + deeper + l.block(deeper, depth-1, l.below(2) == 0)
		l.anchors = append(l.anchors, name)
		return text
	case kind < 6:
		return " " + l.flow(indent, 2) + l.endLine()
	case afterDash && kind < 10:
		return " " + l.block(indent+"  ", depth-1, kind < 9)
	case !afterDash && kind < 8:
		return l.endLine() + indent + l.block(indent, depth-1, false)
	default:
		return l.endLine() + deeper + l.block(deeper, depth-1, kind%2 == 0)
	}
}

func (l *layout) block(indent string, depth int, isMapping bool) string {
	members := make([]string, 1+l.below(3))
	for i := range members {
		if members[i] = "-"; isMapping {
			members[i] = l.name() + ":"
		}
		members[i] += l.value(indent, max(depth, 0), !isMapping)
	}
	return strings.Join(members, indent)
}

func (l *layout) document() string {
	text := l.pick("", "---\n") + l.endLine()
	text = strings.TrimPrefix(text, " ") + l.block("", 3, true) + l.pick("", "", "...\n")
	if l.below(3) == 2 {
		text = strings.TrimSuffix(text, "\n")
	}
	return strings.ReplaceAll(text, "\n", l.pick("\n", "\n", "\r\n"))
}

// change makes one random edit somewhere under a node.
func (l *layout) change(node *yaml.Node) *yaml.Node {
	fresh := []*yaml.Node{
		String("--new=1"), String("a: b"), String("- op: add\n  value: x\n"), Append(nil),
		Strings(nil, []string{"p", "q"}), Set(Set(nil, Int(1), "a", "b"), String("first\nsecond\n"), "patch"),
	}[l.below(6)]
	size := 1
	if node.Kind == yaml.MappingNode {
		size = 2
	}
	count := len(node.Content) / size
	if node.Kind == yaml.ScalarNode {
		fresh.Line, fresh.Column = node.Line, node.Column
		return fresh
	}
	node = stream.Copy(node)
	switch action := l.below(8); {
	case action < 4 && count > 0:
		i := l.below(count)*size + size - 1
		node.Content[i] = l.change(node.Content[i])
	case action < 6 && count > 0:
		i := l.below(count) * size
		node.Content = slices.Delete(node.Content, i, i+size)
	case size == 2:
		return Set(node, fresh, l.name())
	case action == 6:
		node.Content = []*yaml.Node{fresh}
	default:
		node.Content = slices.Insert(node.Content, l.below(count+1), fresh)
	}
	return node
}

// kubectlReads returns a document's data, with the final line break that kubectl adds.
func kubectlReads(text string) (data any, err error) {
	err = k8syaml.Unmarshal([]byte(strings.TrimSuffix(text, "\n")+"\n"), &data)
	return data, err
}

func TestEditsKeepEveryCommentInAnyLayout(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		for range 10 {
			l := layout{T: t}
			before := l.document()
			f, err := new(Reader).Parse("in.yaml", []byte(before))
			if err != nil {
				t.Fatalf("%v in\n%s", err, before)
			}
			want := f.Objects[0].Node
			for range 1 + l.below(4) {
				want = l.change(want)
			}
			f.Objects[0].Replace(want)
			after, err := f.Bytes()
			story := fmt.Sprintf("\nbefore %q\n after %q\n  want %s", before, after, JSON(want))
			if err != nil || len(f.Reformatted) > 0 {
				t.Fatalf("not edited in place (%v)%s", err, story)
			}
			got, err := kubectlReads(string(after))
			if wanted, _ := kubectlReads(string(JSON(want))); err != nil || !reflect.DeepEqual(got, wanted) {
				t.Fatalf("kubectl reads %v (%v)%s", got, err, story)
			}
			for _, comment := range l.comments {
				if strings.Count(string(after), comment) != 1 {
					t.Fatalf("%q is not there once%s", comment, story)
				}
			}
		}
	})
}

func TestReformattingIsReportedAndKeepsComments(t *testing.T) {
	f := mustParse(t, "z: 1\n---\n# head\n? a # why\n: 1\n")
	f.Objects[1].Replace(Set(f.Objects[1].Node, Int(2), "b"))
	got := written(t, f)
	if got != "z: 1\n---\n# head\n# why\na: 1\nb: 2\n" || fmt.Sprint(f.Reformatted) != "[in.yaml:4:1]" {
		t.Errorf("wrote %q and reported %v", got, f.Reformatted)
	}
}

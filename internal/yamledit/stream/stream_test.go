package stream

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"
)

// FuzzSplit compares the results of Split and PeekKind with a parse of the whole stream.
func FuzzSplit(f *testing.F) {
	for _, seed := range []string{
		"a: |\n  x\n  ---\n  y\n---\nb: 1\n", "--- |\nx\n--- >\ny\n", "a: 1\n...\n%YAML 1.1\n---\nb: 2\n",
		"# c\n---\n---\n--- # c\na: '\n ---'\n", "a: 1\r---\rb: 2", "a: 1\u2028---\u2028b: 2", "----: 1\n---x: 2\n",
		"apiVersion: v1\nkind: A # c\n", "apiVersion: v1\na: \"\nkind: A\n\"\n", `{"a": 1}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		documents, _ := Split("in.yaml", []byte(text))
		var joined []byte
		for _, d := range documents {
			if line, _ := advance(joined, 1, 1); d.Start.Line != line {
				t.Fatalf("%q starts at line %d, want %d", d.Text, d.Start.Line, line)
			}
			joined = append(joined, d.Text...)
		}
		if string(joined) != text {
			t.Fatalf("the documents make %q", joined)
		}
		want, ok := parseWhole(text)
		// The two differ by design in encodings, in JSON, and in the input that they refuse.
		if !ok || strings.Contains(text, "\uFEFF") || CheckUTF8("", joined) != nil {
			return
		}
		var got []*yaml.Node
		for _, d := range documents {
			if err := new(Parser).Parse(d); err != nil && !strings.ContainsAny(text, "*%<") && len(text) < maxDepth {
				t.Fatalf("the whole parses, but: %v", err)
			} else if err != nil || d.IsJSON {
				return
			}
			if d.Written != nil && d.Written.Tag != "!!null" {
				got = append(got, d.Written)
			}
			parsed := Lookup(d.Root, "kind")
			if _, kind, ok := d.PeekKind(); ok && parsed != nil && IsWord(parsed.Value) && parsed.Value != kind {
				t.Fatalf("the kind is %q, not %q", parsed.Value, kind)
			}
		}
		if !slices.EqualFunc(got, want, sameSyntax) {
			t.Fatalf("%d documents, want %d", len(got), len(want))
		}
	})
}

func parseWhole(text string) (documents []*yaml.Node, ok bool) {
	if !EndsLine([]byte(text)) {
		text += "\n"
	}
	for decoder := yaml.NewDecoder(strings.NewReader(text)); ; {
		var node yaml.Node
		if err := decoder.Decode(&node); err != nil {
			return documents, errors.Is(err, io.EOF)
		}
		if node.Content[0].Tag != "!!null" {
			documents = append(documents, node.Content[0])
		}
	}
}

func sameSyntax(a, b *yaml.Node) bool {
	return a.Kind == b.Kind && a.Value == b.Value && slices.EqualFunc(a.Content, b.Content, sameSyntax)
}

// describe lists the position, tag and value of every node in a tree.
func describe(node *yaml.Node) string {
	text := fmt.Sprintf("%d:%d%s=%s ", node.Line, node.Column, node.Tag, node.Value)
	for _, child := range node.Content {
		text += describe(child)
	}
	return text
}

func TestJSONNodesHavePositionsAndTags(t *testing.T) {
	for text, want := range map[string]string{
		`{"é": "\ud83d\ude00\/", "n": null}`: "1:1!!map= 1:2!!str=é 1:7!!str=😀/ 1:25!!str=n 1:30!!null=null ",
		"[\r\n\t1.50 ,true,\r\n\t\"1\", []]": "1:1!!seq= 2:2!!float=1.50 2:8!!bool=true 3:2!!str=1 3:7!!seq= ",
		`--- {"<<" : -7}`:                    "1:5!!map= 1:6!!str=<< 1:13!!int=-7 ",
	} {
		d := Document{Text: []byte(text)}
		if err := new(Parser).Parse(&d); err != nil || !d.IsJSON {
			t.Fatalf("%q was not parsed as JSON: %v", text, err)
		}
		if got := describe(d.Root); got != want {
			t.Errorf("%q:\n got %s\nwant %s", text, got, want)
		}
	}
}

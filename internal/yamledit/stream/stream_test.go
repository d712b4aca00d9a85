package stream

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"gopkg.in/yaml.v3"
	"pgregory.net/rapid"
)

// FuzzSplit compares the split documents, and the kind that is peeked, with a
// parse of the whole stream.
func FuzzSplit(f *testing.F) {
	for _, seed := range []string{
		"a: |\n  x\n  ---\n  y\n---\nb: 1\n", "--- |\nx\n--- >\ny\n", "a: 1\n...\n%YAML 1.1\n---\nb: 2\n", "# c\n---\n---\n--- # c\na: '\n ---'\n",
		"a: 1\r---\rb: 2", "a: 1\u2028---\u2028b: 2", "----: 1\n---x: 2\n", "apiVersion: v1\nkind: A # c\n", "apiVersion: v1\na: \"\nkind: A\n\"\n", `{"a": 1}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		documents := slices.Collect(splitYAML("in.yaml", []byte(text)))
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
		// They differ by design in encodings, in JSON, and in what is refused.
		if !ok || strings.Contains(text, byteOrderMark) || CheckText("", joined) != nil {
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

func dump(node *yaml.Node) string {
	text := fmt.Sprintf("(%d:%d %d %d %s %q", node.Line, node.Column, node.Kind, node.Style, node.Tag, node.Value)
	for _, child := range node.Content {
		text += dump(child)
	}
	return text + ")"
}

// compareWithLibrary returns how many documents the simple parser took.
func compareWithLibrary(t rapid.TB, text string) (simple int) {
	for d := range splitYAML("in.yaml", []byte(text)) {
		got := parseSimple(d, nil)
		if got == nil || CheckText("", d.Text) != nil {
			continue
		}
		if err := d.parseWithLibrary(); err != nil || d.Written == nil {
			t.Fatalf("%q was read as %s, but the library says %v", d.Text, dump(got), err)
		}
		if dump(got) != dump(d.Written) {
			t.Fatalf("%q:\n got %s\nwant %s", d.Text, dump(got), dump(d.Written))
		}
		simple++
	}
	return simple
}

const simpleSample = `--- # c
a: 1   # c
"b c": 'it''s'
d:
- - x y
  - -1.5
-
- e:
  f: {g: [1, "2", {}], h: é:i}
# c
j:

    k: --l=${M:=n}#o
    p:
      - true
`

func TestSimpleParserTakesOrdinaryManifests(t *testing.T) {
	for _, text := range []string{simpleSample, strings.ReplaceAll(simpleSample, "\n", "\r\n"), strings.TrimSpace(simpleSample)} {
		if compareWithLibrary(t, text) != 1 {
			t.Errorf("%q was left to the library", text)
		}
	}
}

func TestSimpleParserAgreesOnRealManifests(t *testing.T) {
	corpus := os.Getenv("CAPIFLAGS_CORPUS")
	if corpus == "" {
		t.Skip("CAPIFLAGS_CORPUS is not set")
	}
	names, _ := filepath.Glob(filepath.Join(corpus, "*", "*.yaml"))
	simple := 0
	for _, name := range names {
		text, err := os.ReadFile(name)
		if err != nil {
			t.Fatal(err)
		}
		simple += compareWithLibrary(t, string(text))
	}
	if simple == 0 {
		t.Error("the simple parser took no document")
	}
}

func TestSimpleParserAgreesOnRandomText(t *testing.T) {
	token := rapid.SampledFrom([]string{
		"a", "a", "b: ", "b:", "- ", "-", "\n", "\n", "\n ", "\n  ", "\r\n", " ", ":", ": ", "#", " # c", "'", "'q'", `"`, `"q"`, "[", "]", "{", "}", ",", ", ",
		"[a]", "{a: 1}", "1", "~", "é", "?", "---", "...", "\\", "|", "&", "*", "<<", "=", "%",
	})
	rapid.Check(t, func(t *rapid.T) {
		for _, tokens := range rapid.SliceOfN(rapid.SliceOfN(token, 1, 12), 100, 100).Draw(t, "texts") {
			compareWithLibrary(t, strings.Join(tokens, ""))
		}
	})
}

func FuzzSimpleParser(f *testing.F) {
	f.Add(simpleSample)
	f.Fuzz(func(t *testing.T, text string) { compareWithLibrary(t, text) })
}

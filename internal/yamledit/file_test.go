package yamledit

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
	"gopkg.in/yaml.v3"
)

func TestEncodingsReadAlikeAndAreSavedAsTheyCame(t *testing.T) {
	const text = "kind: A\r\nname: é\r\n"
	for _, encoding := range []encoding.Encoding{
		unicode.UTF8, unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		unicode.UTF16(unicode.BigEndian, unicode.UseBOM), unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM),
	} {
		encoded, _ := encoding.NewEncoder().String(text)
		f := mustParse(t, encoded)
		saved, err := f.Bytes()
		if Text(f.Objects[0].Node, "name") != "é" || written(t, f) != text || string(saved) != encoded || err != nil {
			t.Errorf("%v: wrote %q and saved %q (%v)", encoding, written(t, f), saved, err)
		}
	}
}

func TestBadInputIsPlacedAndRefused(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 9))
	}
	for name, test := range map[string][2]string{
		"a tab":            {"a: 1\n---\nb:\n\tc: 1\n", "in.yaml:4:1: not valid YAML"},
		"a no-break space": {"a:\u00a0b\nc: 1\n", "in.yaml:1:3: not valid YAML"},
		"a fence":          {"```yaml\na: 1\n```\n", "remove the Markdown fence"},
		"Latin-1":          {"a: 1\nb: caf\xe9\n", "in.yaml:2:7: the byte 0xE9"},
		"no separator":     {"kind: A\nkind: B\n", `in.yaml:2:1: "kind" is given twice`},
		"a lost anchor":    {"a: &x 1\n---\nb: 1\nc: *x\n", "in.yaml:4:4: not valid YAML"},
		"an alias cycle":   {"a: &x [*x]\n", "in.yaml:1:8: this alias is inside its own anchor"},
		"an alias bomb":    {bomb, "aliases expand to more than"},
		"deep YAML":        {"a: " + strings.Repeat("[", 300) + strings.Repeat("]", 300), "nested more than 200"},
		"deep JSON":        {strings.Repeat("[", 300) + strings.Repeat("]", 300), "nested more than 200"},
		"deeper still":     {strings.Repeat("[", 100000), "exceeded max depth"},
		"many values":      {"[" + strings.Repeat("0,", maxNodes) + "0]", "values to parse"},
	} {
		_, err := new(Reader).Parse("in.yaml", []byte(test[0]))
		if err == nil || !strings.Contains(err.Error(), test[1]) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestInputPastTheSizeLimitIsNotRead(t *testing.T) {
	path := filepath.Join(t.TempDir(), "big.yaml")
	if err := errors.Join(os.WriteFile(path, nil, 0o600), os.Truncate(path, MaxSize+1)); err != nil {
		t.Fatal(err)
	}
	if _, err := new(Reader).Load([]string{path}, nil); err == nil || !strings.Contains(err.Error(), "larger than 128 MiB") {
		t.Fatal(err)
	}
}

func TestOnlyWantedDocumentsAreParsed(t *testing.T) {
	reader := Reader{Wanted: func(_, kind string) bool { return kind == "A" }}
	f, err := reader.Parse("in.yaml", []byte("apiVersion: v1\nkind: B\n  ]not: [yaml\n---\n\"kind\": A\n---\napiVersion: v1\nkind: AList\nitems:\n- {}\n"))
	if err != nil || len(f.Objects) != 2 {
		t.Fatal(f, err)
	}
	if got := f.Objects[1].Position(nil).String(); got != "in.yaml:10:3" {
		t.Error(got)
	}
}

func TestSaveKeepsModeAndLinksAndTouchesOnlyWhatChanged(t *testing.T) {
	dir := t.TempDir()
	target, link, other := filepath.Join(dir, "target"), filepath.Join(dir, "a.yaml"), filepath.Join(dir, "b.yaml")
	if err := errors.Join(os.WriteFile(target, []byte("a: x\n"), 0o400), os.Symlink(target, link), os.WriteFile(other, []byte("a: z\n"), 0o600)); err != nil {
		t.Fatal(err)
	}
	files, err := new(Reader).Load([]string{dir, link}, nil)
	if err != nil {
		t.Fatal(err)
	}
	for _, f := range files {
		f.Objects[0].Replace(Set(f.Objects[0].Node, String("z"), "a"))
	}
	saved, err := Save(files)
	content, _ := os.ReadFile(target)
	info, _ := os.Stat(target)
	entries, _ := os.ReadDir(dir)
	if err != nil || !slices.Equal(saved, []string{link}) || string(content) != "a: z\n" || info.Mode() != 0o400 || len(entries) != 3 {
		t.Fatal(saved, err, string(content), info.Mode(), entries)
	}
}

// FuzzSplit holds the splitter, and the glance at each document's kind, to a
// parse of the whole stream.
func FuzzSplit(f *testing.F) {
	for _, seed := range []string{
		"a: |\n  x\n  ---\n  y\n---\nb: 1\n", "--- |\nx\n--- >\ny\n", "a: 1\n...\n%YAML 1.1\n---\nb: 2\n", "# c\n---\n---\n--- # c\na: '\n ---'\n",
		"a: 1\r---\rb: 2", "a: 1\u2028---\u2028b: 2", "----: 1\n---x: 2\n", "apiVersion: v1\nkind: A # c\n", "apiVersion: v1\na: \"\nkind: A\n\"\n", `{"a": 1}`,
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var joined []byte
		for piece := range splitYAML([]byte(text)) {
			joined = append(joined, piece...)
		}
		if string(joined) != text {
			t.Fatalf("the pieces make %q", joined)
		}
		want, ok := parseWhole(text)
		file, err := new(Reader).Parse("in.yaml", []byte(text))
		// Where they part by design: encodings, JSON, and refusals that are placed.
		if !ok || strings.ContainsAny(text, "\x00\uFEFF") || !utf8.ValidString(text) {
			return
		}
		if err != nil {
			if !strings.ContainsAny(text, "*%<") && !strings.Contains(err.Error(), "given twice") && !strings.Contains(err.Error(), "nested") {
				t.Fatalf("the whole parses, but: %v", err)
			}
			return
		}
		var got []*yaml.Node
		for _, d := range file.documents {
			if d.isJSON {
				return
			}
			if !IsNull(d.raw) {
				got = append(got, d.raw)
			}
			if _, kind, ok := peek(d.text); ok && d.root != nil && d.root.Kind == yaml.MappingNode {
				if parsed := Text(d.root, "kind"); isWord(parsed) && parsed != kind {
					t.Fatalf("the kind is %q, not %q", parsed, kind)
				}
			}
		}
		if !slices.EqualFunc(got, want, sameSyntax) {
			t.Fatalf("%d documents, want %d", len(got), len(want))
		}
	})
}

func parseWhole(text string) (documents []*yaml.Node, ok bool) {
	for decoder := yaml.NewDecoder(bytes.NewReader([]byte(text))); ; {
		var node yaml.Node
		if err := decoder.Decode(&node); err != nil {
			return documents, errors.Is(err, io.EOF)
		}
		if !IsNull(node.Content[0]) {
			documents = append(documents, node.Content[0])
		}
	}
}

func sameSyntax(a, b *yaml.Node) bool {
	return a.Kind == b.Kind && a.Value == b.Value && slices.EqualFunc(a.Content, b.Content, sameSyntax)
}

package yamledit

import (
	"bytes"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"gopkg.in/yaml.v3"
	k8syaml "sigs.k8s.io/yaml"
)

func mustParse(t testing.TB, text string) *File {
	t.Helper()
	f, err := new(Reader).Parse("in.yaml", []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return f
}

func written(t testing.TB, files ...*File) string {
	t.Helper()
	var out bytes.Buffer
	if err := Write(&out, files...); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestEditsKeepEveryOtherByte(t *testing.T) {
	// Each case sets c.args to these.
	args := []string{"--a=2", "--keep", "--new=x: y"}
	for name, test := range map[string][2]string{
		"block": {
			"c:\n  args:\n  - --a=1   # why\n  # next\n  - --gone\n  - --keep # kept\n\n  z: 1\n",
			"c:\n  args:\n  - --a=2   # why\n  # next\n  - --keep # kept\n  - \"--new=x: y\"\n\n  z: 1\n",
		},
		"a removed item's comment": {
			"c:\n  args:\n    - --gone # why\n    - --a=2\n    - --keep",
			"c:\n  args:\n    # why\n    - --a=2\n    - --keep\n    - \"--new=x: y\"",
		},
		"quotes": {
			"c:\n  args:\n  - \"--a=1\"\n  - '--keep'\n",
			"c:\n  args:\n  - \"--a=2\"\n  - '--keep'\n  - '--new=x: y'\n",
		},
		"CRLF": {
			"c:\r\n  args:\r\n  - --gone\r\n  - --keep\r\n",
			"c:\r\n  args:\r\n  - --a=2\r\n  - --keep\r\n  - \"--new=x: y\"\r\n",
		},
		"flow": {
			"c: {args: [ --a=1,--keep, --gone, ], é: 1} # c\n",
			"c: {args: [ --a=2,--keep, \"--new=x: y\", ], é: 1} # c\n",
		},
		"folded": {
			"c:\n  args:\n  - >-\n    --a=1\n  - --keep\n",
			"c:\n  args:\n  - --a=2\n  - --keep\n  - \"--new=x: y\"\n",
		},
		"missing": {
			"c:\n  name: |\n    m\n    ---\nz: 1\n",
			"c:\n  name: |\n    m\n    ---\n  args:\n  - --a=2\n  - --keep\n  - \"--new=x: y\"\nz: 1\n",
		},
		"null": {
			"c:\n  args: # none\n  z: 1\n",
			"c:\n  args: # none\n  - --a=2\n  - --keep\n  - \"--new=x: y\"\n  z: 1\n",
		},
		"empty": {"c:\n  args: []\n", "c:\n  args: [--a=2, --keep, \"--new=x: y\"]\n"},
		"JSON": {
			"{\n\t\"e\": \"\\ud83d\\ude00\",\n\t\"c\": {\"args\": [\n\t\t\"--a=1\",\n\t\t\"--keep\"\n\t]}\n}",
			"{\n\t\"e\": \"\\ud83d\\ude00\",\n\t\"c\": {\"args\": [\n" +
				"\t\t\"--a=2\",\n\t\t\"--keep\",\n\t\t\"--new=x: y\"\n\t]}\n}",
		},
		"JSON without the key": {`{"c":{"n":1}}`, `{"c":{"n":1, "args": ["--a=2", "--keep", "--new=x: y"]}}`},
		"an alias": {
			"b: &x [--a=1, --keep]\nc:\n  args: *x\n",
			"b: &x [--a=1, --keep]\nc:\n  args: [--a=2, --keep, \"--new=x: y\"]\n",
		},
		"an anchor that another uses": {
			"c:\n  args: &x\n  - --keep\nd:\n  args: *x\n",
			"c:\n  args: &x\n  - --a=2\n  - --keep\n  - \"--new=x: y\"\nd:\n  args:\n  - --keep\n",
		},
		"a merge": {
			"b: &x {args: [--keep], n: 1}\nc:\n  <<: *x\n",
			"b: &x {args: [--keep], n: 1}\nc:\n  <<: *x\n  args:\n  - --a=2\n  - --keep\n  - \"--new=x: y\"\n",
		},
		"a merged anchor": {
			"c: &x\n  args: [--keep]\nd:\n  <<: *x\n  n: 1\n",
			"c: &x\n  args: [--a=2, --keep, \"--new=x: y\"]\nd:\n  n: 1\n  args:\n  - --keep\n",
		},
	} {
		t.Run(name, func(t *testing.T) {
			f := mustParse(t, test[0])
			object := f.Objects[0]
			object.Replace(Set(object.Node, Strings(Get(object.Node, "c", "args"), args), "c", "args"))
			if got := written(t, f); got != test[1] {
				t.Errorf("\n got %q\nwant %q", got, test[1])
			}
		})
	}
}

func TestValuesStayStrings(t *testing.T) {
	for _, value := range []string{
		"20", "true", "no", "null", "~", "1e3", "0x1F", "1:30", "", " a", "a #b", "*a", "- a", "{a}", "é\u2028",
		"a\x7f", "'\"\\", "2026-01-01",
	} {
		for _, text := range []string{"c:\n- a\n", "c: [a]\n", `{"c": ["a"]}`} {
			f := mustParse(t, text)
			object := f.Objects[0]
			object.Replace(Set(object.Node, Strings(Get(object.Node, "c"), []string{"a", value}), "c"))
			var got map[string][]any
			if err := k8syaml.Unmarshal([]byte(written(t, f)), &got); err != nil || got["c"][1] != value {
				t.Errorf("%q in %q came back as %#v (%v)", value, text, got, err)
			}
		}
	}
}

func TestDroppedObjectsLeaveTheRest(t *testing.T) {
	for _, test := range [][2]string{
		{"kind: Drop\n---\n# kept\nkind: A\n---\nkind: Drop\n", "---\n# kept\nkind: A\n"},
		{
			"kind: List\nitems:\n- kind: Drop\n  a: 1\n- kind: A\n- kind: Drop\nz: 1\n",
			"kind: List\nitems:\n- kind: A\nz: 1\n",
		},
		{"kind: List\nitems:\n- kind: Drop\nz: 1\n", "kind: List\nitems: []\nz: 1\n"},
		{
			`{"kind":"List","items":[{"kind":"Drop"},{"kind":"A"},{"kind":"Drop"}]}`,
			`{"kind":"List","items":[{"kind":"A"}]}`,
		},
		{"{\"kind\":\"Drop\"}\n{\"kind\":\"A\"}\n", "{\"kind\":\"A\"}\n"},
		{`[{"kind":"A"}, {"kind":"Drop"}]`, `[{"kind":"A"}]`},
		{
			"kind: List\nitems:\n- kind: Drop\n  m: &m {a: b}\n- kind: A\n  m: *m\n",
			"kind: List\nitems:\n- kind: A\n  m: {a: b}\n",
		},
	} {
		input, want := test[0], test[1]
		f := mustParse(t, input)
		for _, object := range f.Objects {
			if object.Kind == "Drop" {
				object.Drop()
			}
		}
		if got := written(t, f); got != want {
			t.Errorf("%q:\n got %q\nwant %q", input, got, want)
		}
	}
}

func TestFilesAreJoinedAsOneStream(t *testing.T) {
	got := written(t, mustParse(t, `{"a":1}{"a":2}`), mustParse(t, "a: 3"), mustParse(t, "---\na: 4\n"),
		mustParse(t, "%YAML 1.1\n---\na: 5\n"))
	want := "---\n{\"a\":1}\n---\n{\"a\":2}\n---\na: 3\n---\na: 4\n...\n%YAML 1.1\n---\na: 5\n"
	if got != want {
		t.Errorf("\n got %q\nwant %q", got, want)
	}
}

// FuzzEdit changes one list of any document, and reads the result with the YAML library.
func FuzzEdit(f *testing.F) {
	for _, seed := range []string{
		"a:\n- x\n- y # c\nb: 1\n", "a: [x, 'y']", "b: &b [x]\na: *b\n", `{"a": ["x"]}`, "? a\n: - !!str x\n",
		"a: |+\n x\n\nb: >\n y", "--- {a}\n...\n",
	} {
		f.Add(seed, "x z")
	}
	f.Fuzz(func(t *testing.T, text, items string) {
		file, err := new(Reader).Parse("in.yaml", []byte(text))
		if err != nil || len(file.documents) != 1 || len(file.Objects) != 1 {
			return
		}
		if file.Objects[0].Node != file.documents[0].Root || !utf8.ValidString(items) {
			return
		}
		object, want := file.Objects[0], strings.Fields(items)
		object.Replace(Set(object.Node, Strings(Get(object.Node, "a"), want), "a"))
		var out bytes.Buffer
		if err := Write(&out, file); err != nil {
			return // Refusing is safe.
		}
		var got []string
		for _, item := range Get(mustParse(t, out.String()).Objects[0].Node, "a").Content {
			got = append(got, item.Value)
		}
		var node yaml.Node
		err = yaml.Unmarshal(out.Bytes(), &node)
		if !slices.Equal(got, want) || err != nil && !file.documents[0].IsJSON {
			t.Fatalf("%q became %q (%v)", text, out.String(), err)
		}
	})
}

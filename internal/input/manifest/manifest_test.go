package manifest

import (
	"slices"
	"strings"
	"testing"

	"github.com/capiflags/capiflags/internal/yamledit"
)

func parse(t *testing.T, name, text string) Document {
	t.Helper()
	d, err := Parse(name, []byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func TestValuesKeepTheirPositions(t *testing.T) {
	base := parse(t, "base.yaml", "a:\n  kept: 1\n  changed: old\ntext: |\n  x: 1\n  y: inner\n")
	overlay := parse(t, "overlay.yaml", "a: {changed: replaced}\n")
	embedded, err := base.Get("text").Embedded()
	if err != nil {
		t.Fatal(err)
	}
	built := Trace(parse(t, "output", "spec: {other: replaced, added: z}").Node, Origin{
		Inputs: []Document{base, overlay}, Start: base.Position,
	})
	for name, test := range map[string]struct {
		value          Document
		want, position string
	}{
		"kept by a merge":       {Merge(base, overlay).Get("a", "kept"), "1", "base.yaml:2:9"},
		"overridden by a merge": {Merge(base, overlay).Get("a", "changed"), "replaced", "overlay.yaml:1:14"},
		"rewritten":             {base.Rewrite(strings.ToUpper).Get("a", "changed"), "OLD", "base.yaml:3:12"},
		"embedded in a string":  {embedded.Get("y"), "inner", "base.yaml:6:1"},
		"copied by a tool":      {built.Get("spec", "other"), "replaced", "overlay.yaml:1:14"},
		"added by a tool":       {built.Get("spec", "added"), "z", "base.yaml:1:1"},
	} {
		if got := test.value; got.Text() != test.want || got.Position().String() != test.position {
			t.Errorf("%s: got %q at %s, want %q at %s", name, got.Text(), got.Position(), test.want, test.position)
		}
	}
}

func TestSetValue(t *testing.T) {
	for _, test := range []struct{ path, value, want string }{
		{"a.b", "10", `{"a": {"b": 10}}`},
		{"a", "true", `{"a": true}`},
		{"a", "1.10", `{"a": "1.10"}`},
		{`a\.b.c`, "x", `{"a.b": {"c": "x"}}`},
		{"a", "010", `{"a": "010"}`},
		{"a", "{x,1}", `{"a": ["x", 1]}`},
		{"a[1].b[0]", "x", `{"a": [null, {"b": ["x"]}]}`},
		{"a[-1]", "x", `{}`},
	} {
		source := Source{Values: []Document{parse(t, "values.yaml", "{}")}}
		source.SetValue(test.path, At(yamledit.String(test.value), yamledit.Position{}))
		if got := string(yamledit.JSON(Merge(source.Values...).Node)); got != test.want {
			t.Errorf("%s=%s: got %s, want %s", test.path, test.value, got, test.want)
		}
	}
}

func TestAnIndexEditsTheListOfTheEarlierValues(t *testing.T) {
	source := Source{Values: []Document{parse(t, "values.yaml", "a: [{b: 1}, z]")}}
	source.SetString("a[0].c", At(yamledit.String("2"), yamledit.Position{File: "app.yaml"}))
	values := Merge(source.Values...)
	if got := string(yamledit.JSON(values.Node)); got != `{"a": [{"b": 1, "c": "2"}, "z"]}` {
		t.Error(got)
	}
	if b, c := values.Get("a", "0", "b"), values.Get("a", "0", "c"); b.Position().File != "values.yaml" ||
		c.Position().File != "app.yaml" {
		t.Error(b.Position(), c.Position())
	}
}

func TestDataIsDecodedOrHidden(t *testing.T) {
	for _, test := range []struct {
		object, want string
		hidden       bool
	}{
		{"{kind: ConfigMap, data: {k: eA==}}", "eA==", false},
		{"{kind: ConfigMap, binaryData: {k: eA==}}", "x", false},
		{"{kind: Secret, data: {k: eA==}}", "x", false},
		{"{kind: Secret, data: {k: not base64}}", "", true},
		{"{kind: Secret, stringData: {k: 'ENC[AES256_GCM,data:x]'}}", "", true},
	} {
		data, hidden := NewObject(parse(t, "in.yaml", test.object)).Data()
		if data["k"].Text() != test.want || slices.Contains(hidden, "k") != test.hidden {
			t.Errorf("%s: got %q, with hidden keys %q", test.object, data["k"].Text(), hidden)
		}
	}
}

func TestShowsSecret(t *testing.T) {
	for input, want := range map[string]bool{
		"kind: Secret":                        true,
		`{"kind": "SealedSecret"}`:            true,
		"stringData: {{ .Values.x }}":         true,
		"url: https://user:pw@example.com/a":  true,
		"kind: ConfigMap\nsecretName: Secret": false,
	} {
		if got := ShowsSecret([]byte(input)); got != want {
			t.Errorf("%q: got %t", input, got)
		}
	}
}

func TestWithoutValuesKeepsOnlySuggestions(t *testing.T) {
	got := parse(t, "in.yaml", "a: hunter2").WithoutValues(`"hunter" or "two words"; did you mean "verbose"?`)
	if want := `"***" or "***"; did you mean "verbose"?`; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

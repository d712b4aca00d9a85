package rewrite

import (
	"testing"

	"github.com/capiflags/capiflags/internal/yamledit/stream"
)

func parse(t *testing.T, text string) *stream.Document {
	t.Helper()
	d := &stream.Document{Text: []byte(text)}
	if err := new(stream.Parser).Parse(d); err != nil {
		t.Fatal(err)
	}
	return d
}

func TestDocument(t *testing.T) {
	for name, test := range map[string]struct {
		text, data, want string
		reformatted      bool
	}{
		"equal data":          {text: "a:   'x' # c\nb: ~", data: "{b: null, a: x}", want: "a:   'x' # c\nb: ~"},
		"changed scalar":      {text: "a: 1  # c\nb: 2\n", data: "{a: 3, b: 2}", want: "a: 3  # c\nb: 2\n"},
		"removed key":         {text: "a: 1 # c\nb: 2\n", data: "{b: 2}", want: "# c\nb: 2\n"},
		"new key with CRLF":   {text: "a: 1\r\n", data: "{a: 1, b: {c: 2}}", want: "a: 1\r\nb:\r\n  c: 2\r\n"},
		"no final line break": {text: "a: 1", data: "{a: 1, b: 2}", want: "a: 1\nb: 2"},
		"flow style stays":    {text: "{a: 1,  b: 2}\n", data: "{a: 1, b: [x]}", want: "{a: 1,  b: [x]}\n"},
		"JSON stays JSON":     {text: `{"a": 1}`, data: "{a: x, b: 16}", want: `{"a": "x", "b": 16}`},
		"multi-line string":   {text: "a: x\n", data: `a: "p\nq\n"`, want: "a: |\n  p\n  q\n"},
		"changed anchor":      {text: "a: &x 1\nb: *x\n", data: "{a: 2, b: 1}", want: "a: 2\nb: 1\n"},
		"failed read-back": {
			text: "? a # c\n: 1\n", data: "{a: 1, b: 2}", want: "# c\na: 1\nb: 2\n", reformatted: true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			got, reformatted, err := Document(parse(t, test.text), parse(t, test.data).Root)
			if err != nil || string(got) != test.want || reformatted != test.reformatted {
				t.Errorf("got %q (reformatted: %t, error: %v), want %q", got, reformatted, err, test.want)
			}
		})
	}
}

func TestDocumentRefusesDataThatItCannotWrite(t *testing.T) {
	if got, _, err := Document(parse(t, "a: 1\n"), parse(t, "a: !custom x\n").Root); err == nil {
		t.Errorf("the tag was lost without an error: %q", got)
	}
}

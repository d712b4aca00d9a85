package yamledit

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"

	"github.com/capiflags/capiflags/internal/yamledit/stream"
)

func TestFileIsSavedInItsOriginalEncoding(t *testing.T) {
	const text = "kind: A\r\nname: é\r\n"
	for _, encoding := range []encoding.Encoding{
		unicode.UTF8, unicode.UTF8BOM, unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		encoded, _ := encoding.NewEncoder().String(text)
		f := mustParse(t, encoded)
		saved, err := f.Bytes()
		if Text(f.Objects[0].Node, "name") != "é" || written(t, f) != text || string(saved) != encoded || err != nil {
			t.Errorf("%v: wrote %q and saved %q (%v)", encoding, written(t, f), saved, err)
		}
	}
}

func TestBadInputIsRefusedWithItsPosition(t *testing.T) {
	bomb := "a0: &a0 [x, x, x, x, x, x, x, x, x]\n"
	for i := 1; i < 12; i++ {
		bomb += fmt.Sprintf("a%d: &a%[1]d [%s]\n", i, strings.Repeat(fmt.Sprintf("*a%d, ", i-1), 9))
	}
	for name, test := range map[string][2]string{
		"a tab":            {"a: 1\n---\nb:\n\tc: 1\n", "in.yaml:4:1: not valid YAML"},
		"unmarked UTF-16":  {"a\x00:\x00 \x00\xe9\x00", "UTF-16 without a byte-order mark"},
		"many documents":   {strings.Repeat("---\n", stream.MaxDocuments+1), "more than 100000 documents"},
		"a no-break space": {"a:\u00a0b\nc: 1\n", "in.yaml:1:3: not valid YAML"},
		"a fence":          {"```yaml\na: 1\n```\n", "in.yaml:1:1: not valid YAML"},
		"Latin-1":          {"a: 1\nb: caf\xe9\n", "in.yaml:2:7: the byte 0xE9"},
		"no separator":     {"kind: A\nkind: B\n", `in.yaml:2:1: "kind" is given twice`},
		"a lost anchor":    {"a: &x 1\n---\nb: 1\nc: *x\n", "in.yaml:4:4: not valid YAML"},
		"an alias cycle":   {"a: &x [*x]\n", "in.yaml:1:8: this alias is inside its own anchor"},
		"an alias bomb":    {bomb, "aliases expand to more than"},
		"deep YAML":        {"a: " + strings.Repeat("[", 300) + strings.Repeat("]", 300), "nested more than 200"},
		"deep JSON":        {strings.Repeat("[", 300) + strings.Repeat("]", 300), "nested more than 200"},
		"deeper still":     {strings.Repeat("[", 100000), "exceeded max depth"},
		"many values":      {"[" + strings.Repeat("0,", stream.MaxNodes) + "0]", "values to parse"},
	} {
		_, err := new(Reader).Parse("in.yaml", []byte(test[0]))
		if err == nil || !strings.Contains(err.Error(), test[1]) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestInputPastTheSizeLimitIsRefused(t *testing.T) {
	path := filepath.Join(t.TempDir(), "big.yaml")
	if err := errors.Join(os.WriteFile(path, nil, 0o600), os.Truncate(path, MaxSize+1)); err != nil {
		t.Fatal(err)
	}
	_, err := new(Reader).Read(path, path, nil)
	if err == nil || !strings.Contains(err.Error(), "larger than 128 MiB") {
		t.Fatal(err)
	}
}

func TestOnlyWantedDocumentsAreParsed(t *testing.T) {
	reader := Reader{Wanted: func(_, kind string) bool { return kind == "A" }}
	f, err := reader.Parse("in.yaml", []byte("apiVersion: v1\nkind: B\n  ]not: [yaml\n---\n\"kind\": A\n"+
		"---\napiVersion: v1\nkind: AList\nitems:\n- {}\n"))
	if err != nil || len(f.Objects) != 2 {
		t.Fatal(f, err)
	}
	if got := f.Objects[1].Position(nil).String(); got != "in.yaml:10:3" {
		t.Error(got)
	}
}

package input_test

import (
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"golang.org/x/text/encoding/unicode"

	"github.com/capiflags/capiflags/internal/input"
	"github.com/capiflags/capiflags/internal/translate"
)

func TestUTF16WithoutAMarkIsReportedInAFolder(t *testing.T) {
	const metadata = "{apiVersion: v2, name: a, version: 1.0.0}"
	encoded, _ := unicode.UTF16(unicode.LittleEndian, unicode.IgnoreBOM).NewEncoder().Bytes([]byte("a: b\n"))
	for name, others := range map[string]map[string]string{
		"tuning.yaml":            {},
		"kustomization.yaml":     {},
		"base/resource.yaml":     {"base/kustomization.yaml": "resources: [resource.yaml]"},
		"chart/Chart.yaml":       {},
		"chart/templates/a.yaml": {"chart/Chart.yaml": metadata},
		"chart/values.yaml":      {"chart/Chart.yaml": metadata},
	} {
		t.Run(name, func(t *testing.T) {
			dir, files := t.TempDir(), fstest.MapFS{name: {Data: encoded}}
			for other, text := range others {
				files[other] = &fstest.MapFile{Data: []byte(text)}
			}
			if err := os.CopyFS(dir, files); err != nil {
				t.Fatal(err)
			}
			r, err := input.Load(t.Context(), []string{"."}, input.Options{Registry: translate.Builtin(), Dir: dir})
			if err != nil {
				t.Fatal(err)
			}
			if len(r.Findings) != 1 || !strings.Contains(r.Findings[0].Message, "UTF-16 without a byte-order mark") {
				t.Errorf("got the findings %v, and skipped %v", r.Findings, r.Skipped)
			}
		})
	}
}

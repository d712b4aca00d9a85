package script_test

import (
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/input/script"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// FuzzPositions checks that any text can be read in every form, and that each version's position is within the text.
func FuzzPositions(f *testing.F) {
	f.Add("f() { set -a; a=(${1:-x} \"$@\"); shift; }\nfor v in 1.2.3; do f; clusterctl init -iaws:v${v#v}; done")
	f.Add("V ?= v1.2.3\ndefine d\n\t$(1)\nendef\nexport V\na: ; $(call d,clusterctl init -i aws:$(V))")
	f.Add("env: {V: &v 'v1.2.3'}\nrun: |\n  clusterctl init -i aws:${{ env.V }} --config c\n# capiflags: aws\n1.2.3")
	never := func(manifest.Object) bool { return false }
	f.Fuzz(func(t *testing.T, text string) {
		lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text), "\n")
		for _, name := range []string{"a.sh", "Makefile", "a.yaml", "a.tf"} {
			file := script.Read(name, []byte(text), script.Env{
				Registry: translate.Builtin(), Path: name, Concerns: never, IsDeployed: never,
				Open: func(string) (string, []byte) { return name, []byte(text) },
			})
			found, _ := script.Resolve([]*script.File{file}, func(string, yamledit.Position) bool { return false })
			for _, installation := range found {
				for _, o := range installation.Objects {
					at := o.Get("spec", "version").Position()
					if at.Line < 1 || at.Line > len(lines) || at.Column > utf8.RuneCountInString(lines[at.Line-1])+1 {
						t.Errorf("the version of %s is at %s, which is outside the text", o.Name(), at)
					}
				}
			}
		}
	})
}

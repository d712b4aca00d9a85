package cli

import (
	"bytes"
	"errors"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
	"pgregory.net/rapid"
)

// TestAFatalSettingIsNeverGreen hides a setting behind a random chain of deployers; see green_chain_test.go.
// For a longer search, give -rapid.checks and -rapid.seed.
func TestAFatalSettingIsNeverGreen(t *testing.T) {
	_, noHelm := exec.LookPath("helm")
	t.Chdir(t.TempDir())
	rapid.Check(t, func(rt *rapid.T) {
		c := drawChain(rt, noHelm == nil && !testing.Short())
		rt.Log(c.text(c.fatal))
		for dir, value := range map[string]string{"sound": c.sound, "fatal": c.fatal} {
			archive := txtar.Parse([]byte(c.text(value) + "-- .capiflags.yaml --\n"))
			if err := errors.Join(os.RemoveAll(dir), txtar.Write(archive, dir)); err != nil {
				rt.Fatal(err)
			}
		}
		for _, command := range []string{"check fatal", "diff sound fatal"} {
			// What is modelled must be rejected, and the rest must at least be reported.
			printed, err := execute(t, command)
			if !errors.Is(err, errRejected) && (c.isModelled || !errors.Is(err, errIncomplete)) ||
				strings.Contains(printed, "No provider changes") {
				rt.Fatalf("%s ends with %v:\n%s", command, err, printed)
			}
		}
		if c.isModelled {
			if printed, err := execute(t, "check sound"); err != nil {
				rt.Fatalf("check sound ends with %v:\n%s", err, printed)
			}
		}
	})
}

func execute(t *testing.T, command string) (string, error) {
	t.Helper()
	var printed bytes.Buffer
	root := newRoot()
	root.SetArgs(strings.Fields(command))
	root.SetOut(&printed)
	root.SetErr(&printed)
	err := root.ExecuteContext(t.Context())
	return printed.String(), err
}

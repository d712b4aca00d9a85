//go:build unix

package yamledit_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/capiflags/capiflags/internal/yamledit"
)

// editedFile writes a file, and returns it with the value of "a" set to z.
func editedFile(t *testing.T, path, content string, mode os.FileMode) *yamledit.File {
	t.Helper()
	f, err := new(yamledit.Reader).Parse(path, []byte(content))
	if err := errors.Join(err, os.WriteFile(path, []byte(content), mode)); err != nil {
		t.Fatal(err)
	}
	f.Objects[0].Replace(yamledit.Set(f.Objects[0].Node, yamledit.String("z"), "a"))
	return f
}

func TestSaveKeepsOwnerModeAndLinksAndTouchesOnlyWhatChanged(t *testing.T) {
	dir := t.TempDir()
	target, link := filepath.Join(dir, "target"), filepath.Join(dir, "a.yaml")
	if err := os.Symlink(target, link); err != nil {
		t.Fatal(err)
	}
	files := []*yamledit.File{
		editedFile(t, link, "a: x\n", 0o640), editedFile(t, filepath.Join(dir, "b.yaml"), "a: z\n", 0o400),
	}
	owner := os.Getuid()
	if os.Chown(target, 1234, 1234) == nil { // Only root can.
		owner = 1234
	}
	saved, err := yamledit.Save(t.Context(), files)
	content, _ := os.ReadFile(target)
	info, _ := os.Stat(target)
	entries, _ := os.ReadDir(dir)
	if err != nil || !slices.Equal(saved, []string{link}) || string(content) != "a: z\n" ||
		info.Mode() != 0o640 || len(entries) != 3 {
		t.Fatal(saved, err, string(content), info.Mode(), entries)
	}
	if got := int(info.Sys().(*syscall.Stat_t).Uid); got != owner {
		t.Errorf("the owner is %d, want %d", got, owner)
	}
}

func TestFailedSaveChangesNothingAndLeavesNoDraft(t *testing.T) {
	interrupted, cancel := context.WithCancel(t.Context())
	cancel()
	for want, ctx := range map[string]context.Context{"read-only": t.Context(), "interrupted": interrupted} {
		dir := t.TempDir()
		first := filepath.Join(dir, "a.yaml")
		_, err := yamledit.Save(ctx, []*yamledit.File{
			editedFile(t, first, "a: x\n", 0o600), editedFile(t, filepath.Join(dir, "b.yaml"), "a: x\n", 0o400),
		})
		content, _ := os.ReadFile(first)
		entries, _ := os.ReadDir(dir)
		if err == nil || !strings.Contains(err.Error(), want) || string(content) != "a: x\n" || len(entries) != 2 {
			t.Errorf("%s: got %v, %q and %v", want, err, content, entries)
		}
	}
}

package diff

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// CheckOut writes a revision of the Git repository around folder into the empty
// directory scratch, and returns the counterpart of folder there. The
// repository, its index and its work tree are left as they are.
func CheckOut(ctx context.Context, folder, revision, scratch string) (string, error) {
	git := func(dir string, args ...string) (string, error) {
		var stderr bytes.Buffer
		cmd := exec.CommandContext(ctx, "git", args...)
		cmd.Dir, cmd.Stderr = dir, &stderr
		cmd.Env = append(os.Environ(), "GIT_INDEX_FILE="+filepath.Join(scratch, "index"), "GIT_LFS_SKIP_SMUDGE=1")
		out, err := cmd.Output()
		if err != nil {
			cause, _, _ := strings.Cut(strings.TrimSpace(stderr.String()), "\n")
			return "", fmt.Errorf("git %s: %s", args[0], cmp.Or(cause, err.Error()))
		}
		return strings.TrimSuffix(string(out), "\n"), nil
	}
	where, err := git(folder, "rev-parse", "--show-toplevel", "--show-prefix")
	if err != nil {
		return "", fmt.Errorf("%w; run this in a Git repository, or name two folders", err)
	}
	top, prefix, _ := strings.Cut(where, "\n")
	tree, err := git(top, "rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{tree}")
	if err != nil {
		return "", fmt.Errorf("the repository has no revision %q; check its name, and fetch it if the clone is shallow", revision)
	}
	// git archive would leave out the files that are marked export-ignore.
	root := filepath.Join(scratch, "tree")
	if _, err := git(top, "read-tree", tree); err != nil {
		return "", err
	}
	if _, err := git(top, "checkout-index", "--all", "--prefix="+filepath.ToSlash(root)+"/"); err != nil {
		return "", err
	}
	// A folder named .git marks the root, as in the work tree.
	for _, name := range []string{".git", prefix} {
		if err := os.MkdirAll(filepath.Join(root, name), 0o700); err != nil {
			return "", err
		}
	}
	return filepath.Join(root, prefix), nil
}

package diff

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
)

// repositoryVariables tie Git to a repository, regardless of the working directory. Git sets some of them for hooks.
// With GIT_DIR set, Git treats the current folder as the root of the work tree.
var repositoryVariables = []string{
	"GIT_DIR", "GIT_COMMON_DIR", "GIT_WORK_TREE", "GIT_IMPLICIT_WORK_TREE", "GIT_PREFIX", "GIT_INDEX_FILE",
	"GIT_OBJECT_DIRECTORY", "GIT_ALTERNATE_OBJECT_DIRECTORIES",
}

// Checkout is the Git repository around a folder. Reading it changes neither its index nor its work tree, and runs
// none of its hooks.
type Checkout struct {
	// top is the root of the work tree, and prefix is the folder's path from there.
	top, prefix string
}

// Open returns the repository that contains a folder.
func Open(ctx context.Context, folder string) (Checkout, error) {
	where, err := Checkout{top: folder}.git(ctx, nil, "", "rev-parse", "--show-toplevel", "--show-prefix")
	if err != nil {
		return Checkout{}, fmt.Errorf("%w; run this in a Git repository, or name two folders", err)
	}
	top, prefix, _ := strings.Cut(where, "\n")
	return Checkout{top, filepath.Clean(prefix)}, nil
}

// git runs a command with further environment variables and an input, and returns its output.
func (c Checkout) git(ctx context.Context, env []string, stdin string, args ...string) (string, error) {
	settings := []string{"-c", "core.hooksPath=" + os.DevNull, "-c", "core.fsmonitor=", "-c", "core.splitIndex=false"}
	cmd := exec.CommandContext(ctx, "git", append(settings, args...)...)
	cmd.Env = slices.DeleteFunc(os.Environ(), func(variable string) bool {
		name, _, _ := strings.Cut(variable, "=")
		return slices.Contains(repositoryVariables, name)
	})
	cmd.Env = slices.Concat(cmd.Env, env, []string{"GIT_LFS_SKIP_SMUDGE=1"})
	var stderr bytes.Buffer
	cmd.Dir, cmd.Stdin, cmd.Stderr = c.top, strings.NewReader(stdin), &stderr
	out, err := cmd.Output()
	if err != nil {
		cause, _, _ := strings.Cut(strings.TrimSpace(stderr.String()), "\n")
		return "", fmt.Errorf("git %s: %s", args[0], cmp.Or(cause, err.Error()))
	}
	return strings.TrimSuffix(string(out), "\n"), nil
}

// WriteRevision writes a revision into an empty directory, and returns the counterpart of the folder there.
func (c Checkout) WriteRevision(ctx context.Context, revision, scratch string) (string, error) {
	tree, err := c.git(ctx, nil, "", "rev-parse", "--verify", "--quiet", "--end-of-options", revision+"^{tree}")
	if err != nil {
		return "", fmt.Errorf(
			"the repository has no revision %q; check its name, and fetch it if the clone is shallow", revision)
	}
	// git archive would leave out the files that are marked export-ignore.
	root, env := rootIn(scratch), []string{"GIT_INDEX_FILE=" + filepath.Join(scratch, "index")}
	if _, err := c.git(ctx, env, "", "read-tree", "--no-sparse-checkout", tree); err != nil {
		return "", err
	}
	if _, err := c.git(ctx, env, "", "checkout-index", "--all", "--prefix="+filepath.ToSlash(root)+"/"); err != nil {
		return "", err
	}
	folder := c.prefix
	if !exists(root, folder) {
		files, err := c.git(ctx, nil, "", "ls-tree", "-r", "-z", "--name-only", tree)
		if err != nil {
			return "", err
		}
		folder = cmp.Or(c.formerName(strings.Split(files, "\x00")), folder)
	}
	return filepath.Join(root, folder), errors.Join(markRoot(root), os.MkdirAll(filepath.Join(root, folder), 0o700))
}

// formerName returns the name that the folder had before it was renamed, or "". That is the folder of a revision
// which is now gone and shares the most file names with it. A tie proves nothing.
func (c Checkout) formerName(files []string) (name string) {
	shared := map[string]int{}
	for _, file := range files {
		for dir := path.Dir(file); dir != "." && !exists(c.top, dir); dir = path.Dir(dir) {
			if exists(c.top, c.prefix, file[len(dir):]) {
				shared[dir]++
			}
		}
	}
	most := 0
	for dir, count := range shared {
		if count > most {
			name, most = dir, count
		} else if count == most {
			name = ""
		}
	}
	return name
}

// WriteWorkTree writes what a commit of all changes would hold into an empty directory, and returns the counterpart
// of the folder there. Ignored files are left out, and the files that a sparse checkout lacks are put in.
func (c Checkout) WriteWorkTree(ctx context.Context, scratch string) (string, error) {
	listing, err := c.git(ctx, nil, "", "ls-files", "-z", "-t", "--cached", "--others", "--exclude-standard")
	if err != nil {
		return "", err
	}
	root := rootIn(scratch)
	var sparse strings.Builder
	// A file with a merge conflict is listed once for each side.
	for _, entry := range slices.Compact(strings.Split(listing, "\x00")) {
		switch tag, file, _ := strings.Cut(entry, " "); {
		case file != "" && exists(c.top, file):
			if err := cmp.Or(ctx.Err(), copyEntry(filepath.Join(c.top, file), filepath.Join(root, file))); err != nil {
				return "", err
			}
		case tag == "S":
			sparse.WriteString(file + "\x00")
		}
	}
	if sparse.Len() > 0 {
		_, err = c.git(ctx, nil, sparse.String(), "checkout-index", "--ignore-skip-worktree-bits", "-z", "--stdin",
			"--prefix="+filepath.ToSlash(root)+"/")
	}
	return filepath.Join(root, c.prefix), errors.Join(err, markRoot(root))
}

// rootIn returns the root of a copy of the repository.
func rootIn(scratch string) string { return filepath.Join(scratch, "tree") }

// markRoot adds a folder named .git, which marks the root as in the work tree.
func markRoot(root string) error { return os.MkdirAll(filepath.Join(root, ".git"), 0o700) }

func exists(elements ...string) bool {
	_, err := os.Lstat(filepath.Join(elements...))
	return err == nil
}

// copyEntry copies a file, a link, or a submodule without its Git data.
func copyEntry(from, to string) error {
	return filepath.WalkDir(from, func(source string, entry fs.DirEntry, err error) error {
		target := filepath.Join(to, strings.TrimPrefix(source, from))
		if err = cmp.Or(err, os.MkdirAll(filepath.Dir(target), 0o700)); err != nil {
			return err
		}
		switch {
		case entry.Name() == ".git" && entry.IsDir():
			return fs.SkipDir
		case entry.Name() == ".git" || exists(target):
		case entry.Type() == fs.ModeSymlink:
			link, err := os.Readlink(source)
			return cmp.Or(err, os.Symlink(link, target)) //nolint:gosec // The target is in a private temporary folder.
		case entry.Type().IsRegular():
			return copyFile(source, target)
		}
		return nil
	})
}

func copyFile(from, to string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	target, err := os.Create(to)
	if err != nil {
		return errors.Join(err, source.Close())
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, source.Close(), target.Close())
}

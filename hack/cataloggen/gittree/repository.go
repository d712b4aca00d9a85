// Package gittree reads the files of any commit straight from a git repository,
// with no checkout.
package gittree

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os/exec"
	"strings"
)

// Repository is an open clone, bare or not. It is not safe for concurrent use.
type Repository struct {
	dir      string
	catFile  *exec.Cmd
	requests io.WriteCloser
	replies  *bufio.Reader
	// folders holds the listings read so far, by tree id.
	folders map[string][]entry
}

// Open starts the git process that serves the repository until [Repository.Close].
func Open(ctx context.Context, dir string) (*Repository, error) {
	cmd := git(ctx, dir, "cat-file", "--batch")
	requests, err := cmd.StdinPipe()
	if err != nil {
		return nil, fmt.Errorf("starting git: %w", err)
	}
	replies, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return nil, fmt.Errorf("starting git: %w", err)
	}
	return &Repository{dir: dir, catFile: cmd, requests: requests, replies: bufio.NewReader(replies), folders: map[string][]entry{}}, nil
}

func git(ctx context.Context, dir string, args ...string) *exec.Cmd {
	return exec.CommandContext(ctx, "git", append([]string{"-C", dir}, args...)...)
}

// Close ends the git process.
func (r *Repository) Close() error {
	return errors.Join(r.requests.Close(), r.catFile.Wait())
}

// Tags lists the names of the repository's tags.
func (r *Repository) Tags(ctx context.Context) ([]string, error) {
	var problems bytes.Buffer
	cmd := git(ctx, r.dir, "for-each-ref", "--format=%(refname:lstrip=2)", "refs/tags")
	cmd.Stderr = &problems
	names, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("listing the tags of %s: %w: %s", r.dir, err, bytes.TrimSpace(problems.Bytes()))
	}
	return strings.Fields(string(names)), nil
}

// At returns the files at a tag, and the id of its commit. The entries of its
// folders have a method ContentID() string.
func (r *Repository) At(tag string) (files fs.FS, commit string, err error) {
	commit, _, err = r.object("refs/tags/" + tag + "^{commit}")
	if err != nil {
		return nil, "", err
	}
	root, _, err := r.object(commit + "^{tree}")
	if err != nil {
		return nil, "", err
	}
	return tree{entry{repository: r, name: ".", id: root, mode: fs.ModeDir}}, commit, nil
}

func (r *Repository) object(name string) (id string, content []byte, err error) {
	var header, kind string
	if _, err = fmt.Fprintln(r.requests, name); err == nil {
		header, err = r.replies.ReadString('\n')
	}
	if err != nil {
		return "", nil, fmt.Errorf("asking git for %s in %s: %w", name, r.dir, err)
	}
	var size int
	if _, err := fmt.Sscan(header, &id, &kind, &size); err != nil {
		return "", nil, fmt.Errorf("the clone %s lacks %s; fetch it in full, with its tags", r.dir, name)
	}
	content = make([]byte, size+len("\n"))
	if _, err := io.ReadFull(r.replies, content); err != nil {
		return "", nil, fmt.Errorf("reading %s in %s: %w", name, r.dir, err)
	}
	return id, content[:size], nil
}

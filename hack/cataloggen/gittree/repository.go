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
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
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

// Commit is one commit of a repository.
type Commit struct {
	ID   string
	Time time.Time
	// Files is its tree. The entries of its folders have a method ContentID() string.
	Files fs.FS
}

// Tag returns the commit at a tag.
func (r *Repository) Tag(name string) (Commit, error) { return r.Commit("refs/tags/" + name) }

var commitHeader = regexp.MustCompile(`(?s)^tree (\w+)\n.*?committer [^\n]*> (\d+) `)

// Commit returns the commit that git knows by a name, such as a short id.
func (r *Repository) Commit(name string) (Commit, error) {
	id, content, err := r.object(name + "^{commit}")
	if err != nil {
		return Commit{}, err
	}
	header := commitHeader.FindSubmatch(content)
	if header == nil {
		return Commit{}, fmt.Errorf("the commit %s in %s has no tree or no time", id, r.dir)
	}
	seconds, err := strconv.ParseInt(string(header[2]), 10, 64)
	root := entry{repository: r, name: ".", id: string(header[1]), mode: fs.ModeDir}
	return Commit{ID: id, Time: time.Unix(seconds, 0).UTC(), Files: tree{root}}, err
}

// Fetch brings the tags of the repository at url into dir, which it makes a
// bare repository if it is none. A tag that was moved is followed.
func Fetch(ctx context.Context, url, dir string) error {
	run := func(cmd *exec.Cmd) error {
		// A repository that is gone would otherwise ask for a password.
		cmd.Env = append(os.Environ(), "GIT_TERMINAL_PROMPT=0")
		if output, err := cmd.CombinedOutput(); err != nil {
			return fmt.Errorf("fetching %s: %w: %s", url, err, bytes.TrimSpace(output))
		}
		return nil
	}
	if !IsRepository(dir) {
		if err := run(git(ctx, ".", "init", "--quiet", "--bare", "--", dir)); err != nil {
			return err
		}
	}
	return run(git(ctx, dir, "fetch", "--quiet", "--", url, "+refs/tags/*:refs/tags/*"))
}

// IsRepository reports whether dir is a clone, bare or not.
func IsRepository(dir string) bool {
	return slices.ContainsFunc([]string{".git", "HEAD"}, func(marker string) bool {
		_, err := os.Stat(filepath.Join(dir, marker))
		return err == nil
	})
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

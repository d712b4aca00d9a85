// Package gittree reads the files of any commit straight from a git repository, with no checkout.
package gittree

import (
	"bufio"
	"bytes"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing/fstest"
	"time"
)

// Repository is an open clone, bare or not. It is not safe for concurrent use.
type Repository struct {
	// Tags are the names of the tags.
	Tags []string

	dir      string
	catFile  *exec.Cmd
	requests io.WriteCloser
	replies  *bufio.Reader
	// folders caches the folder listings by tree ID.
	folders map[string]fstest.MapFS
}

// Open starts the git process that serves the repository until [Repository.Close].
func Open(ctx context.Context, dir string) (*Repository, error) {
	tags, err := run(ctx, dir, "for-each-ref", "--format=%(refname:lstrip=2)", "refs/tags")
	if err != nil {
		return nil, fmt.Errorf("listing the tags of %s: %w", dir, err)
	}
	cmd := git(ctx, dir, "cat-file", "--batch")
	requests, stdinErr := cmd.StdinPipe()
	replies, stdoutErr := cmd.StdoutPipe()
	if err := errors.Join(stdinErr, stdoutErr, cmd.Start()); err != nil {
		return nil, fmt.Errorf("starting git: %w", err)
	}
	return &Repository{
		dir: dir, catFile: cmd, requests: requests, replies: bufio.NewReader(replies),
		Tags: strings.Fields(string(tags)), folders: map[string]fstest.MapFS{},
	}, nil
}

func git(ctx context.Context, dir string, args ...string) *exec.Cmd {
	return exec.CommandContext(ctx, "git", append([]string{"-C", dir}, args...)...)
}

// run runs git to completion and returns its standard output.
func run(ctx context.Context, dir string, args ...string) ([]byte, error) {
	cmd := git(ctx, dir, args...)
	// Otherwise git asks for a password if a remote repository was deleted.
	cmd.Env = append(os.Environ(), "GIT_TERMINAL_PROMPT=0")
	output, err := cmd.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		err = fmt.Errorf("%w: %s", err, bytes.TrimSpace(exit.Stderr))
	}
	return output, err
}

// Close ends the git process.
func (r *Repository) Close() error {
	return errors.Join(r.requests.Close(), r.catFile.Wait())
}

// Commit is one commit of a repository.
type Commit struct {
	ID   string
	Time time.Time
	// Files is the commit's tree. The Sys method of a directory entry's info returns the entry's object ID.
	Files fs.FS
}

// Tag returns the commit at a tag.
func (r *Repository) Tag(name string) (Commit, error) { return r.Commit("refs/tags/" + name) }

var commitHeader = regexp.MustCompile(`(?s)^tree (\w+)\n.*?committer [^\n]*> (\d+) `)

// Commit returns the commit for a git revision, such as a short ID.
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
	return Commit{ID: id, Time: time.Unix(seconds, 0).UTC(), Files: tree{r, string(header[1])}}, err
}

// Fetch fetches the tags at url into dir, including tags that have moved. It creates a bare repository if needed.
func Fetch(ctx context.Context, url, dir string) error {
	if !IsRepository(dir) {
		if _, err := run(ctx, ".", "init", "--quiet", "--bare", "--", dir); err != nil {
			return fmt.Errorf("creating %s: %w", dir, err)
		}
	}
	if _, err := run(ctx, dir, "fetch", "--quiet", "--", url, "+refs/tags/*:refs/tags/*"); err != nil {
		return fmt.Errorf("fetching %s: %w", url, err)
	}
	return nil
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

// tree is a folder of a commit. It leaves out submodules and symbolic links.
type tree struct {
	repository *Repository
	id         string
}

// Open implements [fs.FS]. It fetches one object from git, and lets [fstest.MapFS] present the object as a file.
func (t tree) Open(name string) (fs.File, error) {
	entries, err := t.entries()
	if err != nil {
		return nil, err
	}
	first, rest, nested := strings.Cut(name, "/")
	entry := entries[first]
	if entry == nil || !fs.ValidPath(name) || nested && !entry.Mode.IsDir() {
		return entries.Open(name) // The name is "." or does not exist.
	}
	id, _ := entry.Sys.(string)
	if entry.Mode.IsDir() {
		return tree{t.repository, id}.Open(path.Clean(rest))
	}
	_, content, err := t.repository.object(id)
	if err != nil {
		return nil, err
	}
	return fstest.MapFS{name: {Data: content}}.Open(name)
}

// entries parses a tree object, in which each entry is a mode, a space, a name, a zero byte and a binary ID.
func (t tree) entries() (fstest.MapFS, error) {
	if entries, ok := t.repository.folders[t.id]; ok {
		return entries, nil
	}
	_, content, err := t.repository.object(t.id)
	if err != nil {
		return nil, err
	}
	entries := fstest.MapFS{}
	for idSize := hex.DecodedLen(len(t.id)); len(content) > 0; {
		header, rest, _ := bytes.Cut(content, []byte{0})
		if len(rest) < idSize {
			return nil, fmt.Errorf("git's tree %s is truncated", t.id)
		}
		mode, name, _ := strings.Cut(string(header), " ")
		switch id := hex.EncodeToString(rest[:idSize]); {
		case mode == "40000":
			entries[name] = &fstest.MapFile{Sys: id, Mode: fs.ModeDir}
		case strings.HasPrefix(mode, "100"):
			entries[name] = &fstest.MapFile{Sys: id}
		}
		content = rest[idSize:]
	}
	t.repository.folders[t.id] = entries
	return entries, nil
}

package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/capiflags/capiflags/internal/diff"
	"github.com/capiflags/capiflags/internal/input"
	"github.com/capiflags/capiflags/internal/report"
)

type diffCommand struct {
	inputFlags
	base   string
	output *format
}

func newDiff() *cobra.Command {
	var c diffCommand
	cmd := &cobra.Command{
		Use:   "diff {OLD NEW | --base REF [PATH]}",
		Short: "Show what a change does to each provider",
		Long: `Diff compares two folders, or a Git revision with the work tree. For each provider
that changes, it shows the versions, every flag and gate whose effective value
changes, whether the pods restart, and any new findings.

It exits with 1 only for an error that the old state did not have, and with 3
if a source changed that cannot be checked and is not accepted.`,
		Example: `  capiflags diff --base origin/main
  capiflags diff --base HEAD -o markdown clusters/management
  capiflags diff old/ new/`,
		RunE: c.run,
	}
	c.addRepositoryFlags(cmd)
	c.output = addFormat(cmd, formatText, formatMarkdown, formatJSON)
	cmd.Flags().StringVar(&c.base, "base", "", "compare the work tree with this Git `REF`")
	return cmd
}

func (c *diffCommand) run(cmd *cobra.Command, paths []string) error {
	if c.base == "" && len(paths) != 2 || c.base != "" && len(paths) > 1 {
		return errors.New("name two folders, OLD and NEW, or give --base REF and at most one folder")
	}
	if len(paths) == 0 {
		paths = []string{"."}
	}
	result, err := c.compare(cmd, paths[0], paths[len(paths)-1])
	if err != nil {
		return err
	}
	lines := report.DiffText(result, paletteFor(cmd.OutOrStdout()))
	if c.output.name == formatMarkdown {
		lines = report.DiffMarkdown(result)
	}
	return cmp.Or(c.output.print(cmd, result, lines), verdict(result.Rejected(), result.Incomplete()))
}

// state is a file or a folder. Each state is read from its own directory, so that a cluster gets the same name in both.
type state struct{ dir, name string }

func stateOf(path string) (state, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return state{}, fmt.Errorf("%s: %w; name a readable folder or file", path, errors.Unwrap(err))
	case info.IsDir():
		return state{path, "."}, nil
	default:
		return state{filepath.Dir(path), filepath.Base(path)}, nil
	}
}

func (s state) exists() bool {
	_, err := os.Stat(filepath.Join(s.dir, s.name))
	return !errors.Is(err, fs.ErrNotExist)
}

// compare reads and compares the two states. It leaves no temporary file.
func (c *diffCommand) compare(cmd *cobra.Command, oldPath, newPath string) (_ *diff.Report, err error) {
	old, oldErr := stateOf(oldPath)
	next, nextErr := stateOf(newPath)
	if err := cmp.Or(oldErr, nextErr); err != nil {
		return nil, err
	}
	shownDir := next.dir
	if c.base != "" {
		ctx, stop := catchSignals(cmd.Context())
		defer stop()
		defer func() { err = cmp.Or(ctx.Err(), err) }() // A signal also makes Git fail.
		cmd.SetContext(ctx)
		scratch, err := os.MkdirTemp("", "capiflags-")
		if err != nil {
			return nil, err
		}
		defer func() { _ = os.RemoveAll(scratch) }()
		if old, next, err = c.checkOut(ctx, next, scratch); err != nil {
			return nil, fmt.Errorf("--base: %w", err)
		}
	}
	after, err := c.loadRepository(cmd, next.dir, []string{next.name})
	if err != nil {
		return nil, err
	}
	c.Successor = after
	before := &input.Repository{}
	if old.exists() {
		if before, err = c.loadRepository(cmd, old.dir, []string{old.name}); err != nil {
			return nil, fmt.Errorf("at %s: %w", cmp.Or(c.base, oldPath), err)
		}
	}
	result := diff.Compare(before, after)
	for _, findings := range [][]input.Finding{result.Findings, result.Unchecked} {
		for i := range findings {
			findings[i].File = filepath.Join(shownDir, findings[i].File)
		}
	}
	return result, nil
}

// checkOut writes the base revision and the work tree below scratch, and returns the counterparts of a state there.
func (c *diffCommand) checkOut(ctx context.Context, named state, scratch string) (old, next state, err error) {
	checkout, err := diff.Open(ctx, named.dir)
	if err != nil {
		return old, next, err
	}
	old, next = named, named
	if old.dir, err = checkout.WriteRevision(ctx, c.base, scratch); err != nil {
		return old, next, err
	}
	if next.dir, err = checkout.WriteWorkTree(ctx, filepath.Join(scratch, "new")); err == nil && !next.exists() {
		next = named // Git ignores the path, but the user asked for it.
	}
	return old, next, err
}

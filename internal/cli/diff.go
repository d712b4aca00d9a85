package cli

import (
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
	repositoryFlags
	base   string
	output *format
}

func newDiff() *cobra.Command {
	var c diffCommand
	cmd := &cobra.Command{
		Use:   "diff {OLD NEW | --base REF [PATH]}",
		Short: "Show what a change does to each provider",
		Long: `Diff compares two folders, or a Git revision with the work tree. For each provider
that changes it shows the versions, every flag and gate whose effective value
moves, whether the pods restart, and the findings that are new.

It exits with 1 only for an error that the old state did not have.`,
		Example: `  capiflags diff --base origin/main
  capiflags diff --base HEAD -o markdown clusters/management
  capiflags diff old/ new/`,
		RunE: c.run,
	}
	c.addFlags(cmd)
	c.output = addFormat(cmd, formatText, formatMarkdown, formatJSON)
	cmd.Flags().StringVar(&c.base, "base", "", "compare the work tree with this Git `REF`")
	return cmd
}

// state is a file or a folder to compare. Each is read from its own directory,
// so that the clusters of both get the same names.
type state struct{ dir, name string }

func stateAt(path string) (state, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return state{}, fmt.Errorf("%s: %w; name a readable folder or file", path, errors.Unwrap(err))
	case info.IsDir():
		return state{path, "."}, nil
	}
	return state{filepath.Dir(path), filepath.Base(path)}, nil
}

func (c *diffCommand) run(cmd *cobra.Command, paths []string) error {
	if c.base == "" && len(paths) != 2 || c.base != "" && len(paths) > 1 {
		return errors.New("name two folders, OLD and NEW, or give --base REF and at most one")
	}
	paths = append([]string{"."}, paths...)
	next, err := stateAt(paths[len(paths)-1])
	if err != nil {
		return err
	}
	var before *input.Repository
	if c.base != "" {
		before, err = c.loadBase(cmd, next)
	} else {
		before, err = c.loadPath(cmd, paths[1])
	}
	if err != nil {
		return err
	}
	after, err := c.loadRepository(cmd, next.dir, []string{next.name})
	if err != nil {
		return err
	}
	result := diff.Compare(before, after)
	for i := range result.Findings {
		result.Findings[i].File = filepath.Join(next.dir, result.Findings[i].File)
	}
	if err := c.write(cmd, result); err != nil {
		return err
	}
	if result.Rejected() {
		return errRejected
	}
	return nil
}

func (c *diffCommand) loadPath(cmd *cobra.Command, path string) (*input.Repository, error) {
	old, err := stateAt(path)
	if err != nil {
		return nil, err
	}
	return c.loadRepository(cmd, old.dir, []string{old.name})
}

func (c *diffCommand) loadBase(cmd *cobra.Command, next state) (*input.Repository, error) {
	scratch, err := os.MkdirTemp("", "capiflags-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()

	dir, err := diff.CheckOut(cmd.Context(), next.dir, c.base, scratch)
	if err != nil {
		return nil, fmt.Errorf("--base: %w", err)
	}
	if _, err := os.Stat(filepath.Join(dir, next.name)); errors.Is(err, fs.ErrNotExist) {
		return &input.Repository{}, nil // The file is new.
	}
	repository, err := c.loadRepository(cmd, dir, []string{next.name})
	if err != nil {
		return nil, fmt.Errorf("at %s: %w", c.base, err)
	}
	return repository, nil
}

func (c *diffCommand) write(cmd *cobra.Command, result *diff.Report) error {
	switch out := cmd.OutOrStdout(); c.output.name {
	case formatJSON:
		return report.WriteJSON(out, result)
	case formatMarkdown:
		return report.DiffMarkdown(out, result)
	default:
		return report.DiffText(out, result, paletteFor(out))
	}
}

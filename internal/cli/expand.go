package cli

import (
	"context"
	"slices"

	"github.com/spf13/cobra"

	"github.com/capiflags/capiflags/internal/expand"
	"github.com/capiflags/capiflags/internal/input"
	"github.com/capiflags/capiflags/internal/yamledit"
)

type expandCommand struct {
	inputFlags

	expandOptions expand.Options
}

func newExpand() *cobra.Command {
	var c expandCommand
	cmd := &cobra.Command{
		Use:   "expand PATH...",
		Short: "Rewrite operator resources so that they work with a stock operator",
		Long: `Expand finds the generic fields of operator resources that would crash the provider,
and replaces them with the release's own flags under deployment.containers[].args.
It does the same for the providers in the values of the operator's chart.
Comments and all other documents are kept. Each resource must pin spec.version.
Run expand again when you upgrade.

Expand reads a folder as check does, and builds the result before it writes. If the
edit would change anything else in any cluster, no file is changed.`,
		Example: `  capiflags expand providers.yaml
  capiflags expand --write --ordered .`,
		Args: needsPaths,
		RunE: c.run,
	}
	cmd.Flags().BoolVarP(&c.expandOptions.Write, "write", "w", false, "edit the files in place, all of them or none")
	cmd.Flags().BoolVar(&c.expandOptions.Ordered, "ordered", false,
		"write the flags as a patch, which the operator does not reorder (needs operator v0.25 or later)")
	c.addExclude(cmd)
	addOperatorVersion(cmd, &c.Policy.Operator)
	return cmd
}

func (c *expandCommand) run(cmd *cobra.Command, paths []string) error {
	if c.expandOptions.Write && slices.Contains(paths, yamledit.StandardInput) {
		return errWriteStandardInput
	}
	var workspace *input.Workspace
	var result *input.Result
	if err := c.read(cmd, paths, func(ctx context.Context, options input.Options) (err error) {
		if workspace, err = input.OpenWorkspace(paths, options); err == nil {
			result, err = expand.Run(ctx, workspace, c.expandOptions)
		}
		return err
	}); err != nil {
		return err
	}
	if err := conclude(cmd, result); err != nil {
		return err
	}
	if c.expandOptions.Write {
		contents, err := yamledit.ContentsOf(workspace.Edited())
		if err == nil {
			err = save(cmd, contents)
		}
		if err == nil {
			warnOfReformatting(cmd, workspace.Edited())
		}
		return err
	}
	files, err := workspace.Manifests()
	if err != nil {
		return err
	}
	return printFiles(cmd, files)
}

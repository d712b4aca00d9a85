package cli

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/spf13/cobra"

	"github.com/capiflags/capiflags/internal/input"
	"github.com/capiflags/capiflags/internal/report"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/upgrade"
	"github.com/capiflags/capiflags/internal/yamledit"
)

type upgradeCommand struct {
	inputFlags

	output *format
	to     []string
	write  bool
}

func newUpgrade() *cobra.Command {
	var c upgradeCommand
	cmd := &cobra.Command{
		Use:   "upgrade [PATH...]",
		Short: "Plan the steps to newer versions that fit together, and write the first",
		Long: `Upgrade prints the steps from each cluster's versions to the newest versions that
fit together. With --to, other providers move only as far as the targets need, and
the kubeadm providers move with core. Each step lists the settings that change, the
defaults that move, and what to do by hand. No network or cluster is needed.

With --write it makes the edits of the first step. Roll that step out, and run the
command again for the next. If a setting cannot be carried over, or the edited files
would not build as planned, no file is changed.

The default path is the working directory.`,
		Example: `  capiflags upgrade
  capiflags upgrade --to cluster-api=v1.12 --write clusters/management
  capiflags upgrade -o markdown`,
		RunE: c.run,
	}
	c.addRepositoryFlags(cmd)
	c.output = addFormat(cmd, formatText, formatMarkdown, formatJSON)
	cmd.Flags().StringSliceVar(&c.to, "to", nil,
		"a target, given as `PROVIDER=VERSION`, where VERSION may be v1.11.3, v1.11 or latest; may be repeated")
	cmd.Flags().BoolVarP(&c.write, "write", "w", false, "edit the files for the first step, all or none")
	return cmd
}

func (c *upgradeCommand) run(cmd *cobra.Command, paths []string) error {
	switch {
	case len(paths) == 0:
		paths = []string{"."}
	case c.write && slices.Contains(paths, yamledit.StandardInput):
		return errWriteStandardInput
	}
	if c.write && c.substitute {
		return errors.New("--write would save the values of the environment; leave --substitute out")
	}
	var plan *upgrade.Plan
	var edited []yamledit.Content
	if err := c.read(cmd, paths, func(ctx context.Context, options input.Options) (err error) {
		plan, edited, err = c.plan(ctx, paths, options)
		return err
	}); err != nil {
		return err
	}
	if err := save(cmd, edited); err != nil {
		return err
	}
	lines := report.UpgradeText(plan, c.write, paletteFor(cmd.OutOrStdout()))
	if c.output.name == formatMarkdown {
		lines = report.UpgradeMarkdown(plan, c.write)
	}
	return cmp.Or(c.output.print(cmd, plan, lines), rejectIf(plan.Rejected()))
}

// plan returns the plan and, with --write, the files to save.
func (c *upgradeCommand) plan(ctx context.Context, paths []string, options input.Options) (
	*upgrade.Plan, []yamledit.Content, error,
) {
	workspace, err := input.OpenWorkspace(paths, options)
	if err != nil {
		return nil, nil, err
	}
	repository, err := workspace.Load(ctx)
	if err != nil {
		return nil, nil, err
	}
	targets, err := parseUpgrades(repository.FlagSets(), c.to)
	if err != nil {
		return nil, nil, err
	}
	plan, err := upgrade.New(workspace, repository, translate.Builtin().With(repository.FlagSets()...), targets)
	if err != nil || !c.write {
		return plan, nil, err
	}
	edited, err := plan.Edit(ctx)
	return plan, edited, err
}

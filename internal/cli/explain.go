package cli

import (
	"github.com/spf13/cobra"

	"github.com/capiflags/capiflags/internal/report"
)

func newExplain() *cobra.Command {
	var in repositoryFlags
	cmd := &cobra.Command{
		Use:     "explain PATH...",
		Short:   "Show each tuned flag with its value, its default and its source",
		Example: "  capiflags explain .\n  capiflags explain tuning.yaml infrastructure-components.yaml",
		Args:    needsPaths,
	}
	in.addFlags(cmd)
	output := addFormat(cmd, formatText, formatJSON)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		repository, err := in.loadRepository(cmd, "", paths)
		if err != nil {
			return err
		}
		result := repository.Plan()
		write := report.Explain
		if output.name == formatJSON {
			write = report.ExplainJSON
		}
		if err := write(cmd.OutOrStdout(), result); err != nil {
			return err
		}
		if err := printf(cmd.ErrOrStderr(), "%s", in.skipped(result)); err != nil {
			return err
		}
		return conclude(cmd, result)
	}
	return cmd
}

package cli

import (
	"github.com/spf13/cobra"

	"github.com/capiflags/capiflags/internal/input"
	"github.com/capiflags/capiflags/internal/report"
	"github.com/capiflags/capiflags/providerflags"
)

func newExplain() *cobra.Command {
	var in inputFlags
	cmd := &cobra.Command{
		Use:     "explain PATH...",
		Short:   "Show each tuned flag with its value, its default and its source",
		Example: "  capiflags explain tuning.yaml infrastructure-components.yaml",
		Args:    needsPaths,
	}
	in.addFlags(cmd)
	output := addFormat(cmd, formatText, formatJSON)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		files, err := in.load(cmd, paths)
		if err != nil {
			return err
		}
		result := input.Gather(providerflags.Builtin(), files, in.policy()).Plan()
		write := report.Explain
		if output.name == formatJSON {
			write = report.ExplainJSON
		}
		if err := write(cmd.OutOrStdout(), result); err != nil {
			return err
		}
		return conclude(cmd, result)
	}
	return cmd
}

package cli

import (
	"github.com/spf13/cobra"

	"github.com/capiflags/capiflags/internal/operator"
)

// addOperatorVersion adds --operator-version to a command.
func addOperatorVersion(cmd *cobra.Command, version *operator.Version) {
	const usage = "the Cluster API operator's `VERSION`, such as v0.25.0 (default: the one that is found, else the newest)"
	cmd.Flags().Func("operator-version", usage, func(value string) (err error) {
		*version, err = operator.ParseVersion(value)
		return err
	})
}

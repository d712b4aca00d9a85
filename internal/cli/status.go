package cli

import (
	"github.com/spf13/cobra"

	"github.com/capiflags/capiflags/internal/audit"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/report"
	"github.com/capiflags/capiflags/providerflags"
)

type statusCommand struct {
	cluster        clusterFlags
	allowProtected bool
	strict         bool
	output         *format
	to             *[]string
	operator       operator.Version
}

func newStatus() *cobra.Command {
	var c statusCommand
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Audit the providers of a live cluster, read-only",
		Long: `Status shows each provider's release, its workers and sync period, the flags that
would crash it, and a rollout that is stuck. It only reads, needs nothing
installed, and looks in all namespaces unless --namespace names one.

It exits with 1 when a provider would crash, a rollout is stuck, or a tuning
that should be applied is not.`,
		Example: `  capiflags status
  capiflags status --context management -n capv-system -o json
  capiflags status --to infrastructure-vsphere=v1.16.1`,
		Args: cobra.NoArgs,
		RunE: c.run,
	}
	flags := cmd.Flags()
	c.output, c.to = addFormat(cmd, formatText, formatJSON, formatYAML), addUpgrades(cmd)
	addOperatorVersion(cmd, &c.operator)
	flags.BoolVar(&c.strict, "strict", false, "exit with 1 on warnings too")
	flags.BoolVar(&c.allowProtected, "allow-protected-flags", false, "judge tunings as a manager with this flag does")
	c.cluster.addFlags(cmd)
	return cmd
}

func (c *statusCommand) run(cmd *cobra.Command, _ []string) error {
	config, err := c.cluster.connection()
	if err != nil {
		return err
	}
	options := audit.Options{
		Operator:  c.operator,
		Namespace: c.cluster.namespace(),
		Options:   providerflags.Options{AllowProtected: c.allowProtected},
		To:        func(r *providerflags.Registry) (map[string]string, error) { return parseUpgrades(r, *c.to) },
	}
	result, err := audit.Run(cmd.Context(), config, providerflags.Builtin(), options)
	if err != nil {
		return err
	}
	if err := c.write(cmd, result); err != nil {
		return err
	}
	if result.Has(providerflags.Error) || c.strict && result.Has(providerflags.Warning) {
		return errRejected
	}
	return nil
}

func (c *statusCommand) write(cmd *cobra.Command, result *audit.Report) error {
	if err := warnOfGaps(cmd, result.Gaps); err != nil {
		return err
	}
	stdout := cmd.OutOrStdout()
	if c.output.name != formatText {
		return writeData(stdout, c.output, result)
	}
	return printf(stdout, "%s", report.Status(result, paletteFor(stdout)))
}

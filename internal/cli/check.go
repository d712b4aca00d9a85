package cli

import (
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/capiflags/capiflags/internal/input"
	"github.com/capiflags/capiflags/internal/report"
	"github.com/capiflags/capiflags/providerflags"
)

type checkCommand struct {
	inputFlags
	output        *format
	to            *[]string
	strict        bool
	stockOperator bool
}

func newCheck() *cobra.Command {
	var c checkCommand
	cmd := &cobra.Command{
		Use:   "check PATH...",
		Short: "Report settings that cannot work, with file, line and column",
		Long: `Check judges tunings, flag sets, operator resources, provider Deployments and the
values of the operator's Helm chart. A resource with no Deployment in the input
is judged at its spec.version.`,
		Example: `  capiflags check clusters/management/
  capiflags check --to infrastructure-vsphere=v1.16.1 providers.yaml
  capiflags check --stock-operator -o sarif . > capiflags.sarif`,
		Args: needsPaths,
		RunE: c.run,
	}
	c.addFlags(cmd)
	c.output, c.to = addFormat(cmd, formatText, formatJSON, formatSARIF, formatJUnit), addUpgrades(cmd)
	cmd.Flags().BoolVar(&c.strict, "strict", false, "reject warnings too")
	cmd.Flags().BoolVar(&c.stockOperator, "stock-operator", false, "reject settings that work only through translation")
	return cmd
}

func (c *checkCommand) run(cmd *cobra.Command, paths []string) error {
	files, err := c.load(cmd, paths)
	if err != nil {
		return err
	}
	policy := c.policy()
	if c.stockOperator {
		policy.StockOperator = providerflags.Error
	}
	set := input.Gather(providerflags.Builtin(), files, policy)
	if set.To, err = parseUpgrades(set.Registry.With(set.FlagSets...), *c.to); err != nil {
		return err
	}
	result := set.Plan()
	for _, provider := range slices.Sorted(maps.Keys(set.To)) {
		if !slices.ContainsFunc(result.Targets, func(t input.Target) bool { return t.Plan.Provider == provider }) {
			return fmt.Errorf("--to: the input has nothing for %s; pass its Deployment, tuning or operator resource", provider)
		}
	}
	if err := c.write(cmd, result); err != nil {
		return err
	}
	if result.Count(providerflags.Error) > 0 || c.strict && result.Count(providerflags.Warning) > 0 {
		return errRejected
	}
	return nil
}

func (c *checkCommand) write(cmd *cobra.Command, result *input.Result) error {
	switch out := cmd.OutOrStdout(); c.output.name {
	case formatJSON:
		return report.JSON(out, result)
	case formatSARIF:
		return report.SARIF(out, result)
	case formatJUnit:
		return report.JUnit(out, result, c.strict)
	default:
		if err := report.Text(out, result, paletteFor(out)); err != nil {
			return err
		}
		return printf(out, "%s\n", report.Summary(result))
	}
}

package cli

import (
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/input"
	"github.com/capiflags/capiflags/internal/report"
	"github.com/capiflags/capiflags/providerflags"
)

type checkCommand struct {
	repositoryFlags
	output *format
	to     *[]string
	strict bool
}

func newCheck() *cobra.Command {
	var c checkCommand
	cmd := &cobra.Command{
		Use:   "check PATH...",
		Short: "Report settings that cannot work, with file, line and column",
		Long: `Check judges tunings, flag sets, operator resources and provider Deployments. In a
folder it also finds them in kustomizations, Helm charts and their values, and in
what Flux, Argo CD, k0rdent and Turtles deploy, and judges each cluster on its own.
It needs no network. A resource with no Deployment is judged at its spec.version.`,
		Example: `  capiflags check .
  capiflags check --to infrastructure-vsphere=v1.16.1 providers.yaml
  capiflags check --stock-operator -o sarif . > capiflags.sarif`,
		Args: needsPaths,
		RunE: c.run,
	}
	c.addFlags(cmd)
	c.output, c.to = addFormat(cmd, formatText, formatJSON, formatSARIF, formatJUnit), addUpgrades(cmd)
	cmd.Flags().BoolVar(&c.strict, "strict", false, "reject warnings too")
	cmd.Flags().BoolVar(&c.skipUnrelated, "skip-unrelated", false, "pass over named files that are excluded or show no sign of a provider, as a Git hook needs")
	return cmd
}

func (c *checkCommand) run(cmd *cobra.Command, paths []string) error {
	repository, err := c.loadRepository(cmd, "", paths)
	if err != nil {
		return err
	}
	var flagSets []v1alpha1.ProviderFlagSet
	for _, cluster := range repository.Clusters {
		flagSets = append(flagSets, cluster.FlagSets...)
	}
	upgrades, err := parseUpgrades(providerflags.Builtin().With(flagSets...), *c.to)
	if err != nil {
		return err
	}
	for _, cluster := range repository.Clusters {
		cluster.To = upgrades
	}
	result := repository.Plan()
	for _, provider := range slices.Sorted(maps.Keys(upgrades)) {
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
		return printf(out, "%s%s\n", c.skipped(result), report.Summary(result))
	}
}

package cli

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"github.com/capiflags/capiflags/internal/input"
	"github.com/capiflags/capiflags/internal/report"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/yamledit"
)

type checkCommand struct {
	inputFlags
	output *format
	to     *[]string
	strict bool
	accept bool
}

func newCheck() *cobra.Command {
	var c checkCommand
	cmd := &cobra.Command{
		Use:   "check [PATH...]",
		Short: "Report settings that cannot work, with file, line and column",
		Long: `Check validates tunings, flag sets, operator resources and provider Deployments.
In a folder it also finds them in kustomizations, in Helm charts and their values,
and in what Flux, Argo CD, k0rdent and Turtles deploy. Each cluster is checked
separately, and no network is needed. A resource without a Deployment is checked
against the release in its spec.version.

The default path is the working directory. The path - reads standard input.

Check assumes that capiflags-manager does not run, unless a cluster's files install
it or .capiflags.yaml has "stockOperator: false". Without the manager, a setting
that works only through translation is an error.

Check exits with 3 if something that concerns a provider could not be checked.
Fix the cause, or record the warning with --accept.`,
		Example: `  capiflags check
  capiflags check --to infrastructure-vsphere=v1.16.1 providers.yaml
  capiflags check -o sarif > capiflags.sarif`,
		RunE: c.run,
	}
	c.addRepositoryFlags(cmd)
	c.output, c.to = addFormat(cmd, formatText, formatJSON, formatSARIF, formatJUnit), addUpgrades(cmd)
	cmd.Flags().BoolVar(&c.strict, "strict", false, "exit with 1 on warnings too")
	cmd.Flags().BoolVar(&c.accept, "accept", false, "accept the present warnings in "+input.ConfigFile)
	cmd.Flags().BoolVar(&c.SkipUnrelated, "skip-unrelated", false,
		"skip named files that are excluded or do not mention a provider, for use in a Git hook")
	return cmd
}

func (c *checkCommand) run(cmd *cobra.Command, paths []string) error {
	if c.accept && slices.Contains(paths, yamledit.StandardInput) {
		return errors.New("--accept cannot accept findings in standard input; name files or folders")
	}
	if len(paths) == 0 {
		paths = []string{"."}
		// CI jobs and Git hooks inherit pipes that are empty or never close, so only "-" reads standard input.
		if isRedirected(cmd.InOrStdin()) {
			cmd.PrintErrln("Checking the working directory. To check standard input, run `capiflags check -`.")
		}
	}
	repository, err := c.loadRepository(cmd, "", paths)
	if err != nil {
		return err
	}
	upgrades, err := parseUpgrades(repository.FlagSets(), *c.to)
	if err != nil {
		return err
	}
	for _, cluster := range repository.Clusters {
		cluster.To = upgrades
	}
	result := repository.Plan()
	for _, provider := range slices.Sorted(maps.Keys(upgrades)) {
		if !slices.ContainsFunc(result.Targets, func(t input.Target) bool { return t.Plan.Provider == provider }) {
			return fmt.Errorf(
				"--to: the input has nothing for %s; pass its Deployment, tuning or operator resource", provider)
		}
	}
	if c.accept {
		if err := acceptWarnings(cmd, repository, result); err != nil {
			return err
		}
		result = repository.Plan()
	}
	result.Findings = append(result.Findings, repository.UnusedEntries(result)...)
	if !c.verbose {
		// A DefaultTuning is meant to skip what does not suit a provider. explain lists the skips.
		result.Findings = slices.DeleteFunc(result.Findings, func(f input.Finding) bool {
			return f.Code == translate.CodeSkippedDefault && f.Severity == translate.Note
		})
	}
	rejected := result.Count(translate.Error) > 0 || c.strict && result.Count(translate.Warning) > 0
	return cmp.Or(c.write(cmd, result), verdict(rejected, result.Incomplete() > 0))
}

func acceptWarnings(cmd *cobra.Command, repository *input.Repository, result *input.Result) error {
	ctx, stop := catchSignals(cmd.Context())
	defer stop()
	file, added, err := repository.Accept(ctx, result)
	if err == nil && added > 0 {
		cmd.PrintErrf("Wrote %s. Give a reason for each new entry under accept (%d).\n", text.Escape(file), added)
	}
	return err
}

// isRedirected reports whether the input is a pipe or a file, and not a terminal or /dev/null.
func isRedirected(in io.Reader) bool {
	file, ok := in.(*os.File)
	if !ok {
		return false
	}
	info, err := file.Stat()
	return err == nil && info.Mode()&os.ModeCharDevice == 0
}

func (c *checkCommand) write(cmd *cobra.Command, result *input.Result) error {
	out := cmd.OutOrStdout()
	switch c.output.name {
	case formatSARIF:
		return report.SARIF(out, result)
	case formatJUnit:
		return report.JUnit(out, result, c.strict)
	}
	lines := report.Text(result, paletteFor(out))
	if c.verbose {
		lines += report.Accepted(result, paletteFor(out))
	}
	return c.output.print(cmd, report.CheckOf(result), lines+c.skipped(result)+report.Summary(result)+"\n")
}

func newExplain() *cobra.Command {
	var in inputFlags
	cmd := &cobra.Command{
		Use:     "explain PATH...",
		Short:   "Show each flag that differs from the release's manifest, and its source",
		Example: "  capiflags explain .\n  capiflags explain tuning.yaml infrastructure-components.yaml",
		Args:    needsPaths,
	}
	in.addRepositoryFlags(cmd)
	output := addFormat(cmd, formatText, formatJSON)
	cmd.RunE = func(cmd *cobra.Command, paths []string) error {
		repository, err := in.loadRepository(cmd, "", paths)
		if err != nil {
			return err
		}
		result := repository.Plan()
		value := map[string][]report.Explanation{"targets": report.Explanations(result)}
		err = output.print(cmd, value, report.Explain(result))
		cmd.PrintErr(in.skipped(result))
		return cmp.Or(err, conclude(cmd, result))
	}
	return cmd
}

package cli

import (
	"cmp"
	"errors"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/capiflags/capiflags/internal/catalog"
	"github.com/capiflags/capiflags/internal/report"
	"github.com/capiflags/capiflags/internal/translate"
)

func newCatalog() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "catalog [PROVIDER[@VERSION]]",
		Short: "List the known providers, a provider's releases, or a release's flags",
		Long: `Catalog looks up what capiflags knows. A provider may be given by its short name,
such as "vsphere". Each of its releases is listed with what it needs: its contract,
the oldest core that it runs with, and its required variables. With a version,
-o json and -o yaml print a ProviderFlagSet.`,
		Example: `  capiflags catalog
  capiflags catalog vsphere
  capiflags catalog infrastructure-vsphere@v1.16.1 -o yaml`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeRelease,
	}
	output := addFormat(cmd, formatText, formatJSON, formatYAML)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		registry := translate.Builtin()
		if len(args) == 0 {
			return listProviders(cmd, output, registry)
		}
		name, version, hasVersion := strings.Cut(args[0], "@")
		provider, err := registry.Find(name)
		if err != nil {
			return err
		}
		if !hasVersion {
			return listReleases(cmd, output, registry, provider)
		}
		release, err := registry.Release(provider, version)
		if err != nil {
			return err
		}
		return output.print(cmd, report.FlagSet(release.FlagSet(), ""), report.Release(release))
	}
	cmd.AddCommand(newCatalogDiff())
	return cmd
}

type providerSummary struct {
	Provider string   `json:"provider"`
	Versions []string `json:"versions"`
}

func listProviders(cmd *cobra.Command, output *format, registry *translate.Registry) error {
	var providers []providerSummary
	rows := [][]string{{"PROVIDER", "RELEASES", "OLDEST", "NEWEST"}}
	for _, provider := range registry.Providers() {
		if versions := registry.Versions(provider); len(versions) > 0 {
			providers = append(providers, providerSummary{provider, versions})
			rows = append(rows, []string{provider, strconv.Itoa(len(versions)), versions[0], versions[len(versions)-1]})
		}
	}
	return output.print(cmd, providers, report.Table("", rows))
}

type releaseSummary struct {
	Version  string           `json:"version"`
	Evidence catalog.Evidence `json:"evidence"`
	Commit   string           `json:"commit,omitempty"`
	Flags    int              `json:"flags"`
	Gates    int              `json:"featureGates"`
	Contract string           `json:"contract,omitempty"`
	// OldestCore is empty if the release runs with every core of the catalog.
	OldestCore string   `json:"oldestCore,omitempty"`
	Variables  []string `json:"requiredVariables,omitempty"`
}

func listReleases(cmd *cobra.Command, output *format, registry *translate.Registry, provider string) error {
	var releases []releaseSummary
	rows := [][]string{{"VERSION", "FLAGS", "GATES", "EVIDENCE", "COMMIT", "CONTRACT", "CORE", "VARIABLES"}}
	for _, version := range registry.Versions(provider) {
		release, err := registry.Release(provider, version)
		if err != nil {
			return err
		}
		spec, needs := release.FlagSet(), registry.Needs(provider, version)
		r := releaseSummary{
			Version: version, Evidence: release.Evidence, Commit: release.Commit, Flags: len(spec.Flags),
			Gates: len(spec.FeatureGates), Contract: needs.Contract, Variables: needs.Variables,
		}
		core := "-"
		if oldest := registry.OldestCore(needs.API); oldest != "" && provider != catalog.CoreProvider {
			r.OldestCore, core = oldest, oldest+"+"
		}
		releases = append(releases, r)
		rows = append(rows, []string{
			version, strconv.Itoa(r.Flags), strconv.Itoa(r.Gates), string(r.Evidence), r.Commit,
			cmp.Or(r.Contract, "-"), core, cmp.Or(strings.Join(r.Variables, ", "), "-"),
		})
	}
	return output.print(cmd, releases, report.Table("", rows))
}

func newCatalogDiff() *cobra.Command {
	cmd := &cobra.Command{
		Use:               "diff PROVIDER FROM TO",
		Short:             "Show how the flags and gates change between two releases",
		Example:           "  capiflags catalog diff vsphere v1.11.0 v1.16.1",
		ValidArgsFunction: completeDiff,
	}
	output := addFormat(cmd, formatText, formatJSON, formatYAML)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) != 3 {
			return errors.New("diff takes a provider and two versions, " +
				"as in `capiflags catalog diff vsphere v1.11.0 v1.16.1`")
		}
		registry := translate.Builtin()
		provider, err := registry.Find(args[0])
		if err != nil {
			return err
		}
		from, fromErr := registry.Release(provider, args[1])
		to, toErr := registry.Release(provider, args[2])
		if err := errors.Join(fromErr, toErr); err != nil {
			return err
		}
		differences := append([]translate.Difference{}, translate.Diff(from, to)...)
		return output.print(cmd, differences, report.ReleaseDiff(from, to))
	}
	return cmd
}

func completeRelease(_ *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	name, _, hasVersion := strings.Cut(typed, "@")
	switch {
	case len(args) > 0:
		return nil, cobra.ShellCompDirectiveNoFileComp
	case !hasVersion:
		return translate.Builtin().Providers(), cobra.ShellCompDirectiveNoFileComp
	}
	versions := versionsOf(name)
	for i, version := range versions {
		versions[i] = name + "@" + version
	}
	return versions, cobra.ShellCompDirectiveNoFileComp
}

func completeDiff(_ *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(args) == 0 {
		return translate.Builtin().Providers(), cobra.ShellCompDirectiveNoFileComp
	}
	return versionsOf(args[0]), cobra.ShellCompDirectiveNoFileComp
}

func versionsOf(name string) []string {
	provider, _ := translate.Builtin().Find(name) // An unknown provider has no versions.
	return translate.Builtin().Versions(provider)
}

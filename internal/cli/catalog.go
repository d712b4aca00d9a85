package cli

import (
	"errors"
	"io"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/capiflags/capiflags/internal/report"
	"github.com/capiflags/capiflags/providerflags"
)

func newCatalog() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "catalog [PROVIDER[@VERSION]]",
		Short: "List the known providers, a provider's releases, or a release's flags",
		Long: `Catalog looks up what capiflags knows. A provider may be named in short, as in
"vsphere". With a version, -o json and -o yaml print a ProviderFlagSet.`,
		Example: `  capiflags catalog
  capiflags catalog vsphere
  capiflags catalog infrastructure-vsphere@v1.16.1 -o yaml`,
		Args:              cobra.MaximumNArgs(1),
		ValidArgsFunction: completeRelease,
	}
	output := addFormat(cmd, formatText, formatJSON, formatYAML)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		registry, out := providerflags.Builtin(), cmd.OutOrStdout()
		if len(args) == 0 {
			return listProviders(out, output, registry)
		}
		name, version, hasVersion := strings.Cut(args[0], "@")
		provider, err := registry.Find(name)
		if err != nil {
			return err
		}
		if !hasVersion {
			return listReleases(out, output, registry, provider)
		}
		release, err := registry.Release(provider, version)
		if err != nil {
			return err
		}
		if output.name == formatText {
			return report.Release(out, release)
		}
		return writeData(out, output, report.FlagSet(release.FlagSet(), ""))
	}
	cmd.AddCommand(newCatalogDiff())
	return cmd
}

type providerSummary struct {
	Provider string   `json:"provider"`
	Versions []string `json:"versions"`
}

func listProviders(w io.Writer, output *format, registry *providerflags.Registry) error {
	var providers []providerSummary
	rows := [][]string{{"PROVIDER", "RELEASES", "OLDEST", "NEWEST"}}
	for _, provider := range registry.Providers() {
		if versions := registry.Versions(provider); len(versions) > 0 {
			providers = append(providers, providerSummary{provider, versions})
			rows = append(rows, []string{provider, strconv.Itoa(len(versions)), versions[0], versions[len(versions)-1]})
		}
	}
	if output.name != formatText {
		return writeData(w, output, providers)
	}
	return printf(w, "%s", report.Table("", rows))
}

type releaseSummary struct {
	Version  string                 `json:"version"`
	Evidence providerflags.Evidence `json:"evidence"`
	Commit   string                 `json:"commit,omitempty"`
	Flags    int                    `json:"flags"`
	Gates    int                    `json:"featureGates"`
}

func listReleases(w io.Writer, output *format, registry *providerflags.Registry, provider string) error {
	var releases []releaseSummary
	rows := [][]string{{"VERSION", "FLAGS", "GATES", "EVIDENCE", "COMMIT"}}
	for _, version := range registry.Versions(provider) {
		release, err := registry.Release(provider, version)
		if err != nil {
			return err
		}
		spec := release.FlagSet()
		r := releaseSummary{version, release.Evidence, release.Commit, len(spec.Flags), len(spec.FeatureGates)}
		releases = append(releases, r)
		rows = append(rows, []string{version, strconv.Itoa(r.Flags), strconv.Itoa(r.Gates), string(r.Evidence), r.Commit})
	}
	if output.name != formatText {
		return writeData(w, output, releases)
	}
	return printf(w, "%s", report.Table("", rows))
}

func newCatalogDiff() *cobra.Command {
	cmd := &cobra.Command{
		Use:     "diff PROVIDER FROM TO",
		Short:   "Show how the flags and gates change between two releases",
		Example: "  capiflags catalog diff vsphere v1.11.0 v1.16.1",
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) != 3 {
				return errors.New("diff takes a provider and two versions, as in `capiflags catalog diff vsphere v1.11.0 v1.16.1`")
			}
			return nil
		},
		ValidArgsFunction: completeDiff,
	}
	output := addFormat(cmd, formatText, formatJSON, formatYAML)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		registry := providerflags.Builtin()
		provider, err := registry.Find(args[0])
		if err != nil {
			return err
		}
		from, fromErr := registry.Release(provider, args[1])
		to, toErr := registry.Release(provider, args[2])
		if err := errors.Join(fromErr, toErr); err != nil {
			return err
		}
		if output.name != formatText {
			return writeData(cmd.OutOrStdout(), output, append([]providerflags.Difference{}, providerflags.Diff(from, to)...))
		}
		return report.Diff(cmd.OutOrStdout(), from, to)
	}
	return cmd
}

func completeRelease(_ *cobra.Command, args []string, typed string) ([]cobra.Completion, cobra.ShellCompDirective) {
	name, _, hasVersion := strings.Cut(typed, "@")
	switch {
	case len(args) > 0:
		return nil, cobra.ShellCompDirectiveNoFileComp
	case !hasVersion:
		return providerflags.Builtin().Providers(), cobra.ShellCompDirectiveNoFileComp
	}
	versions := versionsOf(name)
	for i, version := range versions {
		versions[i] = name + "@" + version
	}
	return versions, cobra.ShellCompDirectiveNoFileComp
}

func completeDiff(_ *cobra.Command, args []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
	if len(args) == 0 {
		return providerflags.Builtin().Providers(), cobra.ShellCompDirectiveNoFileComp
	}
	return versionsOf(args[0]), cobra.ShellCompDirectiveNoFileComp
}

func versionsOf(name string) []string {
	provider, _ := providerflags.Builtin().Find(name) // An unknown one has no versions.
	return providerflags.Builtin().Versions(provider)
}

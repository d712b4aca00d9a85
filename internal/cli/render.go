package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/capiflags/capiflags/internal/input"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/yamledit"
	"github.com/capiflags/capiflags/providerflags"
)

func newRender() *cobra.Command {
	var in inputFlags
	cmd := &cobra.Command{
		Use:   "render PATH...",
		Short: "Apply tunings and operator resources to the Deployments of the input",
		Long: `Render applies the tunings, flag sets and operator resources of the input to its
Deployments. It consumes tunings and flag sets, and prints everything else with
only the arguments changed. Findings go to standard error, and a rejected
configuration prints no manifests.

A path is a file, a folder, or - for standard input, in YAML or JSON.`,
		Example: `  capiflags render tuning.yaml infrastructure-components.yaml
  clusterctl generate provider --infrastructure vsphere | capiflags render tuning.yaml -`,
		Args: needsPaths,
		RunE: func(cmd *cobra.Command, paths []string) error { return render(cmd, &in, paths) },
	}
	in.addFlags(cmd)
	return cmd
}

func newKRM() *cobra.Command {
	var in inputFlags
	cmd := &cobra.Command{
		Use:   "krm",
		Short: "Render as a kustomize function",
		Long: `Krm reads a ResourceList from standard input, renders its items, and prints the
list. Tunings and flag sets may be among the items, or be the functionConfig.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return render(cmd, &in, []string{yamledit.StandardInput}) },
	}
	in.addFlags(cmd)
	return cmd
}

func render(cmd *cobra.Command, in *inputFlags, paths []string) error {
	files, err := in.load(cmd, paths)
	if err != nil {
		return err
	}
	result := input.Render(providerflags.Builtin(), files, in.policy())
	if err := conclude(cmd, result); err != nil {
		return err
	}
	return printFiles(cmd, files)
}

// printFiles writes the edited files to standard output.
func printFiles(cmd *cobra.Command, files []*yamledit.File) error {
	if err := yamledit.Write(cmd.OutOrStdout(), files...); err != nil {
		return err
	}
	return warnOfReformatting(cmd, files)
}

func warnOfReformatting(cmd *cobra.Command, files []*yamledit.File) (err error) {
	for _, f := range files {
		for _, place := range f.Reformatted {
			err = errors.Join(err, printf(cmd.ErrOrStderr(), "%s: %s: this layout cannot be edited in place, so the document was reformatted, with its comments at the top\n",
				text.Escape(place.String()), paletteFor(cmd.ErrOrStderr()).Severity(providerflags.Warning)))
		}
	}
	return err
}

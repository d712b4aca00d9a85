package cli

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/capiflags/capiflags/internal/input"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/workload"
	"github.com/capiflags/capiflags/internal/yamledit"
)

func newRender() *cobra.Command {
	var in inputFlags
	cmd := &cobra.Command{
		Use:   "render PATH...",
		Short: "Apply tunings and operator resources to the Deployments of the input",
		Long: `Render applies the tunings, flag sets and operator resources of the input to its
Deployments. It leaves tunings and flag sets out of the output, and prints every
other object with only the arguments changed. Findings go to standard error. If
the configuration is rejected, no manifests are printed.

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
		Short: "Run render as a kustomize function",
		Long: `Krm reads a ResourceList from standard input, renders its items, and prints the
list. Tunings and flag sets may be among the items, or be the functionConfig.`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return render(cmd, &in, []string{yamledit.StandardInput})
		},
	}
	in.addFlags(cmd)
	return cmd
}

func render(cmd *cobra.Command, in *inputFlags, paths []string) error {
	repository, result, err := renderPaths(cmd.Context(), paths, in.options(cmd))
	if err != nil {
		return err
	}
	if err := conclude(cmd, result); err != nil {
		return err
	}
	return printFiles(cmd, repository.Files)
}

// renderPaths loads the input and edits it in memory: Deployments get their planned arguments, and objects of our
// own kinds are dropped. The files must not be printed if any finding is an error.
func renderPaths(ctx context.Context, paths []string, options input.Options) (*input.Repository, *input.Result, error) {
	options.Verbatim, options.Policy.RequireDeployments = true, true
	repository, err := input.Load(ctx, paths, options)
	if err != nil {
		return nil, nil, err
	}
	set := repository.Clusters[0]
	plan := planner.Plan(set.Input)
	for i, planned := range plan.Workloads {
		written, wellFormed := set.Written(translate.SubjectDeployment, i)
		if !wellFormed {
			continue
		}
		if node := workload.WithContainers(written.Node, planned.Containers); node != written.Node {
			written.Replace(node)
		}
	}
	drop := func(subject translate.Subject, count int) {
		for i := range count {
			written, _ := set.Written(subject, i)
			written.Drop()
		}
	}
	drop(translate.SubjectTuning, len(set.Tunings))
	drop(translate.SubjectFlagSet, len(set.FlagSets))
	drop(translate.SubjectDefaults, len(set.Defaults))
	return repository, set.Place(plan), nil
}

// printFiles writes the edited files to standard output.
func printFiles(cmd *cobra.Command, files []*yamledit.File) error {
	err := yamledit.Write(cmd.OutOrStdout(), files...)
	if err == nil {
		warnOfReformatting(cmd, files)
	}
	return err
}

func warnOfReformatting(cmd *cobra.Command, files []*yamledit.File) {
	for _, f := range files {
		for _, place := range f.Reformatted {
			warn(cmd, place.String()+": ",
				"this layout cannot be edited in place, so the document was reformatted, with its comments at the top")
		}
	}
}

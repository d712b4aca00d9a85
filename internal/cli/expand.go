package cli

import (
	"errors"
	"os"
	"os/signal"
	"slices"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/capiflags/capiflags/internal/expand"
	"github.com/capiflags/capiflags/internal/input"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/yamledit"
	"github.com/capiflags/capiflags/providerflags"
)

func newExpand() *cobra.Command {
	var in inputFlags
	var write, ordered bool
	cmd := &cobra.Command{
		Use:   "expand PATH...",
		Short: "Rewrite operator resources so that they work with a stock operator",
		Long: `Expand replaces the generic fields of operator resources that would crash the
provider with the release's own flags, under deployment.containers[].args.
Comments and all other documents are kept. It needs a pinned spec.version; run it
again when you upgrade.`,
		Example: `  capiflags expand providers.yaml
  capiflags expand --write --ordered clusters/management/`,
		Args: needsPaths,
		RunE: func(cmd *cobra.Command, paths []string) error {
			if write && slices.Contains(paths, yamledit.StandardInput) {
				return errors.New("--write cannot edit standard input; name files, or leave --write out")
			}
			files, err := in.load(cmd, paths)
			if err != nil {
				return err
			}
			result := expand.Run(providerflags.Builtin(), files, expand.Options{Policy: in.policy(), Ordered: ordered})
			if err := conclude(cmd, result); err != nil {
				return err
			}
			if !write {
				return printFiles(cmd, files)
			}
			// Catching a signal gives Save the time to remove its drafts.
			ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM, syscall.SIGHUP)
			defer stop()
			saved, err := input.Save(ctx, files)
			if len(saved) > 0 {
				err = errors.Join(err, warnOfReformatting(cmd, files))
			}
			for _, name := range saved {
				err = errors.Join(err, printf(cmd.ErrOrStderr(), "Wrote %s\n", text.Escape(name)))
			}
			return err
		},
	}
	cmd.Flags().BoolVarP(&write, "write", "w", false, "edit the files in place, each atomically")
	cmd.Flags().BoolVar(&ordered, "ordered", false, "write the flags as a patch, which the operator does not reorder (v0.25 and later)")
	addOperatorVersion(cmd, &in.operator)
	return cmd
}

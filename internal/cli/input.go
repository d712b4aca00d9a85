package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/capiflags/capiflags/internal/input"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/report"
	"github.com/capiflags/capiflags/internal/yamledit"
	"github.com/capiflags/capiflags/providerflags"
)

// inputFlags holds the flags of the commands that read manifests.
type inputFlags struct {
	substitute     bool
	allowProtected bool
	operator       operator.Version
}

func (in *inputFlags) addFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&in.substitute, "substitute", false, "fill in ${VAR} from the environment, as clusterctl does")
	cmd.Flags().BoolVar(&in.allowProtected, "allow-protected-flags", false,
		"let tunings set and remove flags for credentials, endpoints, commands, authentication and scope")
	addOperatorVersion(cmd, &in.operator)
}

func (in *inputFlags) policy() planner.Policy {
	return planner.Policy{Options: providerflags.Options{AllowProtected: in.allowProtected, Placeholders: !in.substitute}, Operator: in.operator}
}

func needsPaths(_ *cobra.Command, paths []string) error {
	if len(paths) == 0 {
		return errors.New("no input; name files or folders, or - for standard input")
	}
	return nil
}

func (in *inputFlags) options(cmd *cobra.Command) input.Options {
	options := input.Options{Registry: providerflags.Builtin(), Policy: in.policy(), Stdin: cmd.InOrStdin()}
	if in.substitute {
		options.Filter = substitute
	}
	return options
}

// load reads files as they are, in order to edit them.
func (in *inputFlags) load(cmd *cobra.Command, paths []string) ([]*yamledit.File, error) {
	return input.ReadFiles(paths, in.options(cmd))
}

// conclude writes the findings to standard error, and ends the command if one is an error.
func conclude(cmd *cobra.Command, result *input.Result) error {
	if err := report.Text(cmd.ErrOrStderr(), result, paletteFor(cmd.ErrOrStderr())); err != nil {
		return err
	}
	if result.Count(providerflags.Error) > 0 {
		return errRejected
	}
	return nil
}

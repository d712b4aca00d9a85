package cli

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/spf13/cobra"
	"sigs.k8s.io/cluster-api/cmd/clusterctl/client/yamlprocessor"

	"github.com/capiflags/capiflags/internal/imageref"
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

// substitute fills in variables, and places the first one that has no value.
func substitute(name string, text []byte) ([]byte, error) {
	filled, err := yamlprocessor.NewSimpleProcessor().Process(text, func(variable string) (string, error) {
		if value, ok := os.LookupEnv(variable); ok {
			return value, nil
		}
		return "", errors.New("not set")
	})
	if err == nil {
		return filled, nil
	}
	position := yamledit.Position{File: name, Line: 1, Column: 1}
	for _, use := range regexp.MustCompile(`\$\{ *(\w+) *\}`).FindAllSubmatchIndex(text, -1) {
		if _, ok := os.LookupEnv(string(text[use[2]:use[3]])); !ok {
			before := text[:use[0]]
			position.Line, position.Column = 1+bytes.Count(before, []byte("\n")), len(before)-bytes.LastIndexByte(before, '\n')
			break
		}
	}
	cause, _, _ := strings.Cut(err.Error(), ". Please")
	return nil, &yamledit.Error{Position: position, Message: cause + "; export each variable, give it a default as in ${VAR:=x}, or leave --substitute out"}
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

// addUpgrades adds --to to a command.
func addUpgrades(cmd *cobra.Command) *[]string {
	return cmd.Flags().StringSlice("to", nil, "judge a provider at another release, as `PROVIDER=VERSION`; may be repeated")
}

// parseUpgrades reads the values of --to.
func parseUpgrades(registry *providerflags.Registry, values []string) (map[string]string, error) {
	upgrades := map[string]string{}
	for _, value := range values {
		name, tag, _ := strings.Cut(value, "=")
		version, ok := imageref.Version(tag)
		if !ok {
			return nil, fmt.Errorf("--to %s: write PROVIDER=VERSION, such as infrastructure-vsphere=v1.16.1", value)
		}
		provider, err := registry.Find(name)
		if err != nil {
			return nil, fmt.Errorf("--to %s: %w", value, err)
		}
		upgrades[provider] = version
	}
	return upgrades, nil
}

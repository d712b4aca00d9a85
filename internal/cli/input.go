package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"sigs.k8s.io/cluster-api/cmd/clusterctl/client/yamlprocessor"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/input"
	"github.com/capiflags/capiflags/internal/input/manifest"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/yamledit"
)

// inputFlags holds the flags of the commands that read manifests.
type inputFlags struct {
	input.Options

	substitute, verbose bool
}

func (in *inputFlags) addFlags(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&in.substitute, "substitute", false, "fill in ${VAR} from the environment, as clusterctl does")
	cmd.Flags().BoolVar(&in.Policy.AllowProtected, "allow-protected-flags", false,
		"let tunings set and remove flags for credentials, endpoints, commands, authentication and scope")
	addOperatorVersion(cmd, &in.Policy.Operator)
}

func needsPaths(_ *cobra.Command, paths []string) error {
	if len(paths) == 0 {
		return errors.New("no input; name files or folders, or - for standard input")
	}
	return nil
}

func (in *inputFlags) options(cmd *cobra.Command) input.Options {
	options := in.Options
	options.Registry, options.Stdin = translate.Builtin(), cmd.InOrStdin()
	options.Policy.Placeholders = !in.substitute
	if in.substitute {
		options.Filter = substitute
	}
	return options
}

// addRepositoryFlags adds the flags of the commands that read whole repositories.
func (in *inputFlags) addRepositoryFlags(cmd *cobra.Command) {
	in.addFlags(cmd)
	in.addExclude(cmd)
	flags := cmd.Flags()
	flags.BoolVarP(&in.verbose, "verbose", "v", false, "also list skipped files and hidden findings")
	in.Policy.Manager, in.Policy.JudgeVersions = planner.ManagerUnknown, true
	flags.BoolFunc("stock-operator",
		"assume that capiflags-manager does not run; =false assumes that it does "+
			"(default: it runs only where the files install it)",
		func(value string) error {
			stock, err := strconv.ParseBool(value)
			in.Policy.Manager = planner.ManagerPresent
			if stock {
				in.Policy.Manager = planner.ManagerAbsent
			}
			return err
		})
}

func (in *inputFlags) addExclude(cmd *cobra.Command) {
	cmd.Flags().StringArrayVar(&in.Exclude, "exclude", nil,
		"skip paths that match `GLOB`, instead of those excluded in "+input.ConfigFile+"; may be repeated")
}

// loadRepository reads and builds paths, which are relative to dir, or to the working directory if dir is empty.
func (in *inputFlags) loadRepository(cmd *cobra.Command, dir string, paths []string) (*input.Repository, error) {
	var repository *input.Repository
	if err := in.read(cmd, paths, func(ctx context.Context, options input.Options) (err error) {
		options.Dir = dir
		repository, err = input.Load(ctx, paths, options)
		return err
	}); err != nil {
		return nil, err
	}
	return repository, nil
}

// read shows progress while work reads the input. A signal ends it, as [interruptible] describes.
func (in *inputFlags) read(cmd *cobra.Command, paths []string, work func(context.Context, input.Options) error) error {
	options := in.options(cmd)
	// A read of standard input cannot be canceled, so it comes first, while a signal still ends the process.
	if slices.Contains(paths, yamledit.StandardInput) {
		data, err := io.ReadAll(io.LimitReader(options.Stdin, yamledit.MaxSize+1))
		if err != nil {
			return fmt.Errorf("%s: %w", yamledit.StandardInputName, yamledit.Cause(err))
		}
		options.Stdin = bytes.NewReader(data)
	}
	if canRedraw(cmd.ErrOrStderr()) {
		var stopProgress func()
		options.Progress, stopProgress = showProgress(cmd.ErrOrStderr(), progressDelay)
		defer stopProgress()
	}
	ctx, stop := catchSignals(cmd.Context())
	defer stop()
	return interruptible(ctx, func() error { return work(ctx, options) })
}

// skipped lists the skipped files if --verbose is set.
func (in *inputFlags) skipped(result *input.Result) (lines string) {
	if in.verbose {
		for _, file := range result.Skipped {
			lines += text.Escape(file.File+": skipped: "+file.Reason) + "\n"
		}
	}
	return lines
}

// addOperatorVersion adds --operator-version to a command.
func addOperatorVersion(cmd *cobra.Command, version *operator.Version) {
	const usage = "the Cluster API operator's `VERSION`, such as v0.25.0 (default: detected, or else the newest)"
	cmd.Flags().Func("operator-version", usage, func(value string) (err error) {
		*version, err = operator.ParseVersion(value)
		return err
	})
}

// addUpgrades adds --to to a command.
func addUpgrades(cmd *cobra.Command) *[]string {
	return cmd.Flags().StringSlice("to", nil,
		"check a provider against another release, given as `PROVIDER=VERSION`, "+
			"where VERSION may be v1.11.3, v1.11 or latest; may be repeated")
}

// parseUpgrades reads the values of --to, which may name a provider that only a flag set describes.
func parseUpgrades(flagSets []v1alpha1.ProviderFlagSet, values []string) (map[string]string, error) {
	registry, upgrades := translate.Builtin().With(flagSets...), map[string]string{}
	for _, value := range values {
		name, target, hasVersion := strings.Cut(value, "=")
		if !hasVersion {
			return nil, fmt.Errorf("--to %s: write PROVIDER=VERSION, such as infrastructure-vsphere=v1.16.1", value)
		}
		if name == manifest.OperatorName || name == "operator" {
			return nil, fmt.Errorf("--to %s: the operator is not a provider; "+
				"upgrade raises it when a step needs that, and --operator-version checks another version", value)
		}
		provider, err := registry.Find(name)
		if err == nil {
			upgrades[provider], err = registry.Target(provider, target)
		}
		if err != nil {
			return nil, fmt.Errorf("--to %s: %w", value, err)
		}
	}
	return upgrades, nil
}

// substitute fills in variables from the environment, as clusterctl does. Its
// error points at the first variable that has no value.
func substitute(name string, content []byte) ([]byte, error) {
	processor := yamlprocessor.NewSimpleProcessor()
	filled, err := processor.Process(content, func(variable string) (string, error) {
		if value, ok := os.LookupEnv(variable); ok {
			return value, nil
		}
		return "", errors.New("not set")
	})
	if err == nil {
		return filled, nil
	}
	var missing []string
	defaults, _ := processor.GetVariableMap(content) // Process has already returned any error.
	for _, variable := range slices.Sorted(maps.Keys(defaults)) {
		if _, ok := os.LookupEnv(variable); !ok && defaults[variable] == nil {
			missing = append(missing, variable)
		}
	}
	position, cause := yamledit.Position{File: name, Line: 1, Column: 1}, err.Error()
	if len(missing) > 0 {
		cause = "value for variables [" + strings.Join(missing, ", ") + "] is not set"
	}
	for _, use := range regexp.MustCompile(`\$\{ *(\w+) *\}`).FindAllSubmatchIndex(content, -1) {
		if slices.Contains(missing, string(content[use[2]:use[3]])) {
			before := content[:use[0]]
			position.Line = 1 + bytes.Count(before, []byte("\n"))
			position.Column = len(before) - bytes.LastIndexByte(before, '\n')
			break
		}
	}
	const fix = "; export each variable, give it a default as in ${VAR:=x}, or leave --substitute out"
	return nil, &yamledit.Error{Position: position, Message: cause + fix}
}

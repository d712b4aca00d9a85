package cli

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/learn/help"
	"github.com/capiflags/capiflags/internal/learn/image"
	"github.com/capiflags/capiflags/internal/learn/source"
	"github.com/capiflags/capiflags/internal/report"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/yamledit"
	"github.com/capiflags/capiflags/providerflags"
)

type learnCommand struct {
	provider, version, image, namespace string
	source, main                        string
	output                              *format
	program                             runFlags
}

func newLearn() *cobra.Command {
	var l learnCommand
	cmd := &cobra.Command{
		Use:   "learn --provider PROVIDER --version VERSION [FILE | --source DIR | --run -- COMMAND...]",
		Short: "Print a ProviderFlagSet from the program itself, its source, --help text or a crash log",
		Long: `Learn describes a release that the catalog lacks. It reads a file, or standard
input, that holds the manager's --help text or the log of its crash. With --source
it reads the Go source instead, without building it or downloading its modules.

With --run it asks the program, and prints a complete flag set. It runs the command
several times, each with a flag that stops the program in its parser. KUBECONFIG is
emptied, so a program that ignores its arguments finds no cluster.

Help hides deprecated flags and GA gates, so a flag set learnt from it is partial:
unknown names then warn and do not reject.`,
		Example: `  capiflags learn --provider infrastructure-vsphere --version v1.17.0 --run -- docker run --rm --network none example.com/capv:v1.17.0
  kubectl logs --previous capv-controller-manager-0 | capiflags learn --provider infrastructure-vsphere --version v1.17.0
  capiflags learn --provider infrastructure-acme --version v0.3.0 --source ./cluster-api-provider-acme`,
		RunE: l.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&l.provider, "provider", "", "clusterctl's label for the provider, such as infrastructure-vsphere")
	flags.StringVar(&l.version, "version", "", "the release, as its image is tagged")
	flags.StringVar(&l.image, "image", "", "limit the flag set to exactly this image")
	flags.StringVarP(&l.namespace, "namespace", "n", "", "the provider's namespace, for the flag set's metadata")
	flags.StringVar(&l.source, "source", "", "read the Go source in this folder, the repository's root")
	flags.StringVar(&l.main, "main", "", "the main package's folder within --source, when there are several")
	l.program.addFlags(cmd)
	l.output = addFormat(cmd, formatYAML, formatJSON)
	return cmd
}

func (l *learnCommand) run(cmd *cobra.Command, args []string) error {
	registry := providerflags.Builtin()
	if l.provider == "" || l.version == "" {
		return errors.New("learn needs --provider and --version, such as --provider infrastructure-acme --version v0.3.0")
	}
	if wrong := registry.CheckFlagSet(v1alpha1.ProviderFlagSetSpec{Provider: l.provider, Version: l.version, Partial: true}); wrong.Rejected() {
		return fmt.Errorf("--%s: %s", strings.TrimPrefix(wrong[0].Field, "spec."), wrong[0].Message)
	}
	if full, err := registry.Find(l.provider); err == nil && !strings.Contains(l.provider, "-") {
		l.provider = full // A short form such as "vsphere" is no label.
	}
	var spec v1alpha1.ProviderFlagSetSpec
	var err error
	switch {
	case l.source != "" && (len(args) > 0 || l.program.enabled):
		err = errors.New("learn takes a file, --source or --run; give one of them")
	case l.program.enabled:
		spec, err = l.program.learn(cmd, image.Request{Catalog: registry, Provider: l.provider, Version: l.version}, args)
	case len(args) > 1:
		err = errors.New("learn reads one file; to run a command, put --run -- before it")
	case l.source != "":
		spec, err = l.readSource(cmd, registry)
	default:
		spec, err = readHelp(cmd, args)
	}
	if err != nil {
		return err
	}
	if !l.program.enabled {
		spec.Provider, spec.Version = l.provider, l.version
		spec = registry.Describe(spec)
	}
	spec.Image = l.image
	return writeData(cmd.OutOrStdout(), l.output, report.FlagSet(spec, l.namespace))
}

func readHelp(cmd *cobra.Command, args []string) (v1alpha1.ProviderFlagSetSpec, error) {
	file := yamledit.StandardInput
	if len(args) > 0 {
		file = args[0]
	} else if isTerminal(cmd.InOrStdin()) {
		return v1alpha1.ProviderFlagSetSpec{}, errors.New("no input; name a file, pipe the manager's --help in, or give --run or --source")
	}
	name, text, err := yamledit.ReadText(file, cmd.InOrStdin())
	if err != nil {
		return v1alpha1.ProviderFlagSetSpec{}, err
	}
	spec, err := help.Read(text)
	if err != nil {
		return spec, fmt.Errorf("%s: %w", name, err)
	}
	return spec, nil
}

func (l *learnCommand) readSource(cmd *cobra.Command, registry *providerflags.Registry) (v1alpha1.ProviderFlagSetSpec, error) {
	if info, err := os.Stat(l.source); err != nil || !info.IsDir() {
		return v1alpha1.ProviderFlagSetSpec{}, fmt.Errorf("--source %s: no such folder; name the root of the provider's repository", l.source)
	}
	// The catalog knows where a known provider keeps its manager, unless a fork has moved it.
	known, tags := registry.Program(l.provider)
	read := func(main ...string) (source.Result, error) {
		return source.Read(os.DirFS(l.source), source.Options{Main: main, Tags: tags})
	}
	if l.main != "" {
		known = []string{path.Clean(filepath.ToSlash(l.main))}
	}
	result, err := read(known...)
	if errors.Is(err, source.ErrNoProgram) && l.main == "" && len(known) > 0 {
		result, err = read()
	}
	if err != nil {
		if errors.Is(err, source.ErrSeveralPrograms) {
			err = fmt.Errorf("%w with --main", err)
		}
		return v1alpha1.ProviderFlagSetSpec{}, fmt.Errorf("%s: %w", l.source, err)
	}
	for _, gap := range result.Unresolved {
		if err := printf(cmd.ErrOrStderr(), "%s: unresolved, so the flag set is partial: %s\n", paletteFor(cmd.ErrOrStderr()).Severity(providerflags.Warning), text.Escape(gap)); err != nil {
			return v1alpha1.ProviderFlagSetSpec{}, err
		}
	}
	return v1alpha1.ProviderFlagSetSpec{
		Partial: len(result.Unresolved) > 0, Parser: result.Parser, Underscores: result.Underscores,
		Flags: result.Flags, FeatureGates: result.Gates,
	}, nil
}

package cli

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/learn/help"
	"github.com/capiflags/capiflags/internal/learn/image"
	"github.com/capiflags/capiflags/internal/learn/local"
	"github.com/capiflags/capiflags/internal/learn/source"
	"github.com/capiflags/capiflags/internal/report"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/yamledit"
)

type flagSetSpec = v1alpha1.ProviderFlagSetSpec

type learnCommand struct {
	provider, version, image, namespace string
	source, main                        string
	output                              *format

	// execute is --run, and the remaining fields apply only with it.
	execute      bool
	timeout      time.Duration
	flags, gates []string
}

func newLearn() *cobra.Command {
	var l learnCommand
	cmd := &cobra.Command{
		Use:   "learn --provider PROVIDER --version VERSION [FILE | --source DIR | --run -- COMMAND...]",
		Short: "Print a ProviderFlagSet from a provider's binary, source, --help text or crash log",
		Long: `Learn describes a release that is not in the catalog. It reads the manager's --help
text or its crash log from a file or standard input. With --source it reads the Go
source instead, without building it or downloading its modules.

With --run it runs the manager, and prints a complete flag set. The command runs
several times, each time with a flag that makes it exit while parsing its arguments.
KUBECONFIG is emptied, so a program that ignores its arguments finds no cluster.

Help text omits deprecated flags and GA gates, so a flag set learned from it is
partial. With a partial flag set, an unknown name is a warning and not an error.`,
		Example: `  capiflags learn --provider infrastructure-vsphere --version v1.17.0 \
    --run -- docker run --rm --network none example.com/capv:v1.17.0
  kubectl logs --previous capv-controller-manager-0 |
    capiflags learn --provider infrastructure-vsphere --version v1.17.0
  capiflags learn --provider infrastructure-acme --version v0.3.0 --source ./cluster-api-provider-acme`,
		RunE: l.run,
	}
	flags := cmd.Flags()
	flags.StringVar(&l.provider, "provider", "", "clusterctl's label for the provider, such as infrastructure-vsphere")
	flags.StringVar(&l.version, "version", "", "the release, as its image is tagged")
	flags.StringVar(&l.image, "image", "", "limit the flag set to exactly this image")
	flags.StringVarP(&l.namespace, "namespace", "n", "", "the provider's namespace, for the flag set's metadata")
	flags.StringVar(&l.source, "source", "", "read the Go source of the repository whose root is this folder")
	flags.StringVar(&l.main, "main", "", "the main package's folder within --source, when there are several")
	flags.BoolVar(&l.execute, "run", false, "learn from the program itself, by running the command after --")
	flags.DurationVar(&l.timeout, "timeout", 20*time.Second, "with --run, how long each run of the command may take")
	flags.StringSliceVar(&l.flags, "try-flags", nil, "with --run, `names` of additional flags that --help may omit")
	flags.StringSliceVar(&l.gates, "try-gates", nil, "with --run, `names` of additional gates that --help may omit")
	l.output = addFormat(cmd, formatYAML, formatJSON)
	return cmd
}

func (l *learnCommand) run(cmd *cobra.Command, args []string) error {
	registry := translate.Builtin()
	if l.provider == "" || l.version == "" {
		return errors.New("learn needs --provider and --version, " +
			"such as --provider infrastructure-acme --version v0.3.0")
	}
	namesOnly := flagSetSpec{Provider: l.provider, Version: l.version, Partial: true}
	if wrong := registry.CheckFlagSet(namesOnly); wrong.Rejected() {
		return fmt.Errorf("--%s: %s", strings.TrimPrefix(wrong[0].Field, "spec."), wrong[0].Message)
	}
	if full, err := registry.Find(l.provider); err == nil && !strings.Contains(l.provider, "-") {
		l.provider = full // A short name such as "vsphere" is not a valid provider label.
	}
	var spec flagSetSpec
	var err error
	switch {
	case l.source != "" && (len(args) > 0 || l.execute):
		err = errors.New("learn takes a file, --source or --run; give one of them")
	case l.execute:
		spec, err = l.runBinary(cmd, registry, args)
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
	if !l.execute {
		spec.Provider, spec.Version = l.provider, l.version
		spec = registry.Describe(spec)
	}
	spec.Image = l.image
	return l.output.print(cmd, report.FlagSet(spec, l.namespace), "")
}

func readHelp(cmd *cobra.Command, args []string) (spec flagSetSpec, err error) {
	file := yamledit.StandardInput
	if len(args) > 0 {
		file = args[0]
	} else if isTerminal(cmd.InOrStdin()) {
		return spec, errors.New("no input; name a file, pipe the manager's --help in, or give --run or --source")
	}
	name, text, err := yamledit.ReadText(file, cmd.InOrStdin())
	if err != nil {
		return spec, err
	}
	if spec, err = help.Read(text); err != nil {
		return spec, fmt.Errorf("%s: %w", name, err)
	}
	return spec, nil
}

func (l *learnCommand) readSource(cmd *cobra.Command, registry *translate.Registry) (spec flagSetSpec, err error) {
	if info, err := os.Stat(l.source); err != nil || !info.IsDir() {
		return spec, fmt.Errorf("--source %s: no such folder; name the root of the provider's repository", l.source)
	}
	// The catalog has the folder of a known provider's main package, but a fork may have moved it.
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
	if errors.Is(err, source.ErrSeveralPrograms) {
		return spec, fmt.Errorf("%s: %w with --main", l.source, err)
	} else if err != nil {
		return spec, fmt.Errorf("%s: %w", l.source, err)
	}
	for _, gap := range result.Unresolved {
		warn(cmd, "", "unresolved, so the flag set is partial: "+gap)
	}
	return flagSetSpec{
		Partial: len(result.Unresolved) > 0, Parser: result.Parser, Underscores: result.Underscores,
		Flags: result.Flags, FeatureGates: result.Gates,
	}, nil
}

func (l *learnCommand) runBinary(cmd *cobra.Command, known *translate.Registry, command []string) (flagSetSpec, error) {
	if len(command) == 0 || cmd.ArgsLenAtDash() > 0 {
		return flagSetSpec{}, errors.New("--run needs the whole command after --, as in --run -- ./manager")
	}
	req := image.Request{Catalog: known, Provider: l.provider, Version: l.version, Gates: l.gates}
	for _, name := range l.flags {
		req.Flags = append(req.Flags, strings.TrimLeft(name, "-"))
	}
	// The command is in a process group of its own, which the terminal's signals do not reach.
	ctx, stop := catchSignals(cmd.Context())
	defer stop()
	spec, err := image.Learn(ctx, req, local.Runner(command, l.timeout))
	if unexpected, ok := errors.AsType[*image.OutputError](err); ok && unexpected.Output != "" {
		first, _, _ := strings.Cut(strings.TrimSpace(unexpected.Output), "\n")
		err = fmt.Errorf("%w; it printed: %s", err, text.Clip(first, 200))
	}
	if err != nil {
		return spec, fmt.Errorf("%s: %w", command[0], err)
	}
	return spec, nil
}

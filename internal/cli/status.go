package cli

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // The one auth provider that kubectl still has.
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/capiflags/capiflags/internal/audit"
	"github.com/capiflags/capiflags/internal/report"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/version"
	"github.com/capiflags/capiflags/providerflags"
)

type statusCommand struct {
	kubeconfig     string
	overrides      clientcmd.ConfigOverrides
	allNamespaces  bool
	allowProtected bool
	strict         bool
	output         *format
	to             *[]string
}

func newStatus() *cobra.Command {
	var c statusCommand
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Audit the providers of a live cluster, read-only",
		Long: `Status shows each provider's release, its workers and sync period, the flags that
would crash it, and a rollout that is stuck. It only reads, needs nothing
installed, and looks in all namespaces unless --namespace names one.

It exits with 1 when a provider would crash or a rollout is stuck.`,
		Example: `  capiflags status
  capiflags status --context management -n capv-system -o json
  capiflags status --to infrastructure-vsphere=v1.16.1`,
		Args: cobra.NoArgs,
		RunE: c.run,
	}
	flags := cmd.Flags()
	c.output, c.to = addFormat(cmd, formatText, formatJSON, formatYAML), addUpgrades(cmd)
	flags.BoolVar(&c.strict, "strict", false, "exit with 1 on warnings too")
	flags.BoolVar(&c.allowProtected, "allow-protected-flags", false, "with --to, judge tunings as a manager with this flag does")
	flags.BoolVarP(&c.allNamespaces, "all-namespaces", "A", false, "look in all namespaces, even with --namespace")
	flags.StringVar(&c.kubeconfig, clientcmd.RecommendedConfigPathFlag, "", "path of the kubeconfig file")
	names := clientcmd.RecommendedConfigOverrideFlags("")
	names.ClusterOverrideFlags.APIServer.ShortName = "s"
	names.Timeout.Default, names.Timeout.Description = "", "how long to wait for one request; 0 is for ever (default 30s)"
	clientcmd.BindOverrideFlags(&c.overrides, flags, names)
	return cmd
}

func (c *statusCommand) run(cmd *cobra.Command, _ []string) error {
	config, err := c.connection()
	if err != nil {
		return err
	}
	options := audit.Options{
		Options: providerflags.Options{AllowProtected: c.allowProtected},
		To:      func(r *providerflags.Registry) (map[string]string, error) { return parseUpgrades(r, *c.to) },
	}
	if !c.allNamespaces {
		options.Namespace = c.overrides.Context.Namespace
	}
	result, err := audit.Run(cmd.Context(), config, providerflags.Builtin(), options)
	if err != nil {
		return err
	}
	if err := c.write(cmd, result); err != nil {
		return err
	}
	if result.Has(providerflags.Error) || c.strict && result.Has(providerflags.Warning) {
		return errRejected
	}
	return nil
}

func (c *statusCommand) connection() (*rest.Config, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath, rules.MigrationRules = c.kubeconfig, nil
	c.overrides.Timeout = cmp.Or(c.overrides.Timeout, "30s")
	config, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &c.overrides).ClientConfig()
	switch {
	case clientcmd.IsEmptyConfig(err):
		return nil, errors.New("no cluster is configured; give --kubeconfig, or set KUBECONFIG")
	case err != nil:
		return nil, fmt.Errorf("reading the kubeconfig: %w", err)
	}
	config.UserAgent, config.WarningHandler = "capiflags/"+version.String(), rest.NoWarnings{}
	return config, nil
}

func (c *statusCommand) write(cmd *cobra.Command, result *audit.Report) error {
	stdout, stderr := cmd.OutOrStdout(), cmd.ErrOrStderr()
	for _, gap := range result.Gaps {
		if err := printf(stderr, "%s: %s\n", paletteFor(stderr).Severity(providerflags.Warning), text.Escape(gap)); err != nil {
			return err
		}
	}
	if c.output.name != formatText {
		return writeData(stdout, c.output, result)
	}
	return printf(stdout, "%s", report.Status(result, paletteFor(stdout)))
}

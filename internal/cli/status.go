package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/go-logr/logr"
	"github.com/spf13/cobra"
	"k8s.io/client-go/dynamic"
	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // The only auth provider that kubectl still has.
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"

	"github.com/capiflags/capiflags/internal/audit"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/report"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/version"
)

type statusCommand struct {
	cluster clusterFlags
	strict  bool
	output  *format
	to      *[]string
	policy  planner.Policy
}

func newStatus() *cobra.Command {
	var c statusCommand
	cmd := &cobra.Command{
		Use:   "status",
		Short: "Audit the providers of a live cluster, read-only",
		Long: `Status shows each provider's release, its workers and sync period, the flags that
would crash it, and a rollout that is stuck. It only reads, needs nothing
installed, and looks in all namespaces unless --namespace names one.

It exits with 1 when a provider would crash, a rollout or the operator is stuck,
or a tuning that should be applied is not.`,
		Example: `  capiflags status
  capiflags status --context management -n capv-system -o json
  capiflags status --to infrastructure-vsphere=v1.16.1`,
		Args: cobra.NoArgs,
		RunE: c.run,
	}
	flags := cmd.Flags()
	c.output, c.to = addFormat(cmd, formatText, formatJSON, formatYAML), addUpgrades(cmd)
	addOperatorVersion(cmd, &c.policy.Operator)
	flags.BoolVar(&c.strict, "strict", false, "exit with 1 on warnings too")
	flags.BoolVar(&c.policy.AllowProtected, "allow-protected-flags", false,
		"check tunings as a manager with this flag does")
	c.cluster.addFlags(cmd)
	return cmd
}

func (c *statusCommand) run(cmd *cobra.Command, _ []string) error {
	cluster, err := c.cluster.gather(cmd.Context(), c.policy)
	if err != nil {
		return err
	}
	upgrades, err := parseUpgrades(cluster.FlagSets, *c.to)
	if err != nil {
		return err
	}
	result, err := cluster.Audit(cmd.Context(), upgrades)
	if err != nil {
		return err
	}
	warn(cmd, "", result.Gaps...)
	err = c.output.print(cmd, result, report.Status(result, paletteFor(cmd.OutOrStdout())))
	return cmp.Or(err, rejectIf(result.Has(translate.Error) || c.strict && result.Has(translate.Warning)))
}

// clusterFlags holds kubectl's flags, for the commands that read a cluster.
type clusterFlags struct {
	kubeconfig    string
	overrides     clientcmd.ConfigOverrides
	allNamespaces bool
}

func (c *clusterFlags) addFlags(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.BoolVarP(&c.allNamespaces, "all-namespaces", "A", false, "look in all namespaces, even with --namespace")
	flags.StringVar(&c.kubeconfig, clientcmd.RecommendedConfigPathFlag, "", "path of the kubeconfig file")
	names := clientcmd.RecommendedConfigOverrideFlags("")
	names.ClusterOverrideFlags.APIServer.ShortName = "s"
	names.Timeout.Default = ""
	names.Timeout.Description = "how long to wait for one request; 0 means no limit (default 30s)"
	clientcmd.BindOverrideFlags(&c.overrides, flags, names)
}

// namespace returns "" for all namespaces. The kubeconfig context's namespace is ignored.
func (c *clusterFlags) namespace() string {
	if c.allNamespaces {
		return ""
	}
	return c.overrides.Context.Namespace
}

func (c *clusterFlags) connection() (*rest.Config, error) {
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
	// The commands send few requests, so client-side rate limiting would only slow them down.
	config.QPS = -1
	// client-go logs a failed port-forward, which the command already reports in one line.
	klog.SetLogger(logr.Discard())
	return config, nil
}

func (c *clusterFlags) gather(ctx context.Context, policy planner.Policy) (*audit.Cluster, error) {
	config, err := c.connection()
	if err != nil {
		return nil, err
	}
	client, err := dynamic.NewForConfig(config)
	if err != nil {
		return nil, err
	}
	return audit.Gather(ctx, client, c.namespace(), policy)
}

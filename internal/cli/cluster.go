package cli

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	_ "k8s.io/client-go/plugin/pkg/client/auth/oidc" // The one auth provider that kubectl still has.
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"

	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/version"
	"github.com/capiflags/capiflags/providerflags"
)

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
	names.Timeout.Default, names.Timeout.Description = "", "how long to wait for one request; 0 is for ever (default 30s)"
	clientcmd.BindOverrideFlags(&c.overrides, flags, names)
}

// namespace is empty for all of them. The context's own namespace does not count.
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
	return config, nil
}

// warnOfGaps says what the user may not read in the cluster.
func warnOfGaps(cmd *cobra.Command, gaps []string) (err error) {
	stderr := cmd.ErrOrStderr()
	for _, gap := range gaps {
		err = errors.Join(err, printf(stderr, "%s: %s\n", paletteFor(stderr).Severity(providerflags.Warning), text.Escape(gap)))
	}
	return err
}

package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/capiflags/capiflags/internal/imageref"
	"github.com/capiflags/capiflags/internal/operator"
	"github.com/capiflags/capiflags/providerflags"
)

// addOperatorVersion adds --operator-version to a command.
func addOperatorVersion(cmd *cobra.Command, version *operator.Version) {
	const usage = "the Cluster API operator's `VERSION`, such as v0.25.0 (default: the one that is found, else the newest)"
	cmd.Flags().Func("operator-version", usage, func(value string) (err error) {
		*version, err = operator.ParseVersion(value)
		return err
	})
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

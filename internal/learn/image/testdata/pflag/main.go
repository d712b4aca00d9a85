// Command pflag is a small manager that uses pflag and hides some flags and gates from its usage.
package main

import (
	"flag"
	"os"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/component-base/featuregate"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
)

func main() {
	pflag.CommandLine.SetNormalizeFunc(func(_ *pflag.FlagSet, name string) pflag.NormalizedName {
		return pflag.NormalizedName(strings.ReplaceAll(name, "_", "-"))
	})
	pflag.Int("widget-concurrency", 3, "Widgets at once")
	pflag.Duration("sync-period", time.Minute, "Time between syncs")
	pflag.Int("secret-workers", 1, "")
	pflag.String("metrics-bind-addr", "", "")
	check(pflag.CommandLine.MarkHidden("secret-workers"))
	check(pflag.CommandLine.MarkDeprecated("metrics-bind-addr", "it goes soon"))

	gates := featuregate.NewFeatureGate()
	check(gates.Add(map[featuregate.Feature]featuregate.FeatureSpec{
		"Young":            {PreRelease: featuregate.Alpha},
		"NodeAntiAffinity": {Default: true, PreRelease: featuregate.GA, LockToDefault: true},
		"Retired":          {PreRelease: featuregate.Deprecated},
	}))
	gates.AddFlag(pflag.CommandLine)
	new(zap.Options).BindFlags(flag.CommandLine)
	pflag.CommandLine.AddGoFlagSet(flag.CommandLine)
	pflag.Parse()
	check(os.WriteFile(os.Getenv("STARTED"), nil, 0o600))
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

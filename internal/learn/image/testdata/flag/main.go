// Command flag is a small manager that uses Go's flag package and hides some flags and gates from its usage.
package main

import (
	"flag"
	"os"
	"strings"
	"time"

	"k8s.io/component-base/featuregate"
	"sigs.k8s.io/controller-runtime/pkg/log/zap"
)

func main() {
	flag.Int("widget-concurrency", 3, "Widgets at once")
	flag.Duration("sync-period", time.Minute, "Time between syncs")
	gates := featuregate.NewFeatureGate()
	check(gates.Add(map[featuregate.Feature]featuregate.FeatureSpec{
		"Young":            {PreRelease: featuregate.Alpha},
		"NodeAntiAffinity": {Default: true, PreRelease: featuregate.GA, LockToDefault: true},
		"Retired":          {PreRelease: featuregate.Deprecated},
	}))
	flag.Func("feature-gates", "Gates:\n"+strings.Join(gates.KnownFeatures(), "\n"), gates.Set)
	new(zap.Options).BindFlags(flag.CommandLine)

	// The usage lists only the flags so far.
	listed := flag.NewFlagSet("manager", flag.ExitOnError)
	flag.VisitAll(func(f *flag.Flag) { listed.Var(f.Value, f.Name, f.Usage) })
	flag.Usage = listed.PrintDefaults
	flag.Int("secret-workers", 1, "")
	flag.String("metrics-bind-addr", "", "")
	flag.Parse()
	check(os.WriteFile(os.Getenv("STARTED"), nil, 0o600))
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

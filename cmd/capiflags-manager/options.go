package main

import (
	"cmp"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/pflag"
	"k8s.io/client-go/tools/leaderelection"

	"github.com/capiflags/capiflags/controllers"
)

type options struct {
	controllers.Options

	syncPeriod  time.Duration
	validation  string
	catalogDir  string
	showVersion bool

	kubeconfig                                string
	leaderElect                               bool
	leaseDuration, renewDeadline, retryPeriod time.Duration

	webhookHost, webhookCertDir       string
	webhookCertSecret                 string
	webhookPort                       int
	healthAddress, diagnosticsAddress string
	insecureDiagnostics               bool
	tlsMinVersion                     string

	verbosity int
	logFormat string
}

func (o *options) flagSet() *pflag.FlagSet {
	f := pflag.NewFlagSet(name, pflag.ContinueOnError)
	f.SetOutput(io.Discard)
	f.SortFlags = false

	f.DurationVar(&o.syncPeriod, "sync-period", 10*time.Minute,
		"How often every Deployment is synced without an event, give or take a tenth")
	f.IntVar(&o.Workers, "max-concurrent-reconciles", 4, "Number of Deployments that are synced at once")
	f.DurationVar(&o.WriteInterval, "write-interval", 10*time.Second,
		"Minimum time between two rollouts of one Deployment; edits in between are combined")
	f.DurationVar(&o.StatusInterval, "status-update-frequency", 5*time.Second,
		"How often the pods of an unfinished rollout are read")
	f.DurationVar(&o.StallAfter, "stall-after", 3*time.Minute,
		"How long a tuning that cannot become ready waits for the rest of a commit, before it is Stalled")
	f.Float32Var(&o.QPS, "kube-api-qps", 50, "Requests a second that the sync controller may sustain")
	f.IntVar(&o.Burst, "kube-api-burst", 100, "Requests that the sync controller may send at once")
	f.DurationVar(&o.RetryBaseDelay, "retry-base-delay", 250*time.Millisecond,
		"Wait after a first failure; it doubles with each further one")
	f.DurationVar(&o.RetryMaxDelay, "retry-max-delay", 30*time.Second, "Longest wait between retries")

	f.StringVar(&o.validation, "validation", "enforce",
		"What to do with settings that cannot work: enforce rejects them, warn admits them with a warning")
	f.BoolVar(&o.AllowProtected, "allow-protected-flags", false,
		"Let tunings set and remove flags for credentials, endpoints, commands, authentication and scope")
	f.StringVar(&o.catalogDir, "catalog-dir", "", "Folder with a catalog to use in place of the built-in one")
	f.BoolVar(&o.Learn, "learn", true,
		"Learn the flags of a release that the catalog lacks, by running its image in a Pod without credentials")
	f.DurationVar(&o.LearnTimeout, "learn-timeout", time.Minute,
		"How long that Pod may take, and the wait before the first retry; an unused flag set is kept twice as long")

	f.StringVar(&o.kubeconfig, "kubeconfig", "", "Path of a kubeconfig; needed only outside the cluster")
	f.BoolVar(&o.leaderElect, "leader-elect", false, "Run the sync controller on one replica at a time")
	f.DurationVar(&o.leaseDuration, "leader-elect-lease-duration", 15*time.Second,
		"How long a silent leader keeps its lease")
	f.DurationVar(&o.renewDeadline, "leader-elect-renew-deadline", 10*time.Second,
		"How long the leader tries to renew its lease before it exits")
	f.DurationVar(&o.retryPeriod, "leader-elect-retry-period", 2*time.Second,
		"Wait between attempts to take or renew the lease")

	f.StringVar(&o.webhookHost, "webhook-host", "", "Address on which the webhooks listen; empty is all of them")
	f.IntVar(&o.webhookPort, "webhook-port", 9443, "Port of the webhooks")
	f.StringVar(&o.webhookCertDir, "webhook-cert-dir", "/tmp/k8s-webhook-server/serving-certs",
		"Folder with tls.crt and tls.key, which are read again when they change")
	f.StringVar(&o.webhookCertSecret, "webhook-cert-secret", "",
		"Without cert-manager, the Secret for the webhooks' self-signed certificate; mount it at --webhook-cert-dir")
	f.StringVar(&o.healthAddress, "health-addr", ":9440", "Address of /healthz and /readyz")
	f.StringVar(&o.diagnosticsAddress, "diagnostics-address", ":8443",
		"Address of /metrics and /debug/pprof, over HTTPS for callers whom RBAC allows; 0 turns it off")
	f.BoolVar(&o.insecureDiagnostics, "insecure-diagnostics", false,
		"Serve /metrics over HTTP to anyone, and no /debug/pprof")
	f.StringVar(&o.tlsMinVersion, "tls-min-version", "VersionTLS12",
		"Oldest TLS that is served: VersionTLS12 or VersionTLS13")

	f.IntVarP(&o.verbosity, "v", "v", 0, fmt.Sprintf("Log level, from 0 to %d", maxVerbosity))
	f.StringVar(&o.logFormat, "logging-format", "text", "Format of the log: text or json")
	f.BoolVar(&o.showVersion, "version", false, "Print the version and exit")
	return f
}

// parse reports every bad value at once.
func (o *options) parse(flags *pflag.FlagSet, args []string) error {
	if err := flags.Parse(args); err != nil {
		return err
	}
	o.Namespace = cmp.Or(os.Getenv("POD_NAMESPACE"), "capiflags-system")
	o.WarnOnly = o.validation == "warn"

	var errs []error
	require := func(flag string, ok bool, want string) {
		if !ok {
			errs = append(errs, fmt.Errorf("--%s=%s: must be %s", flag, flags.Lookup(flag).Value, want))
		}
	}
	oneOf := func(flag, value string, allowed ...string) {
		require(flag, slices.Contains(allowed, value), strings.Join(allowed, " or "))
	}
	require("sync-period", o.syncPeriod >= time.Second, "at least 1s")
	require("max-concurrent-reconciles", o.Workers > 0, "at least 1")
	require("write-interval", o.WriteInterval >= 0, "0 or more")
	require("status-update-frequency", o.StatusInterval > 0, "above 0")
	require("stall-after", o.StallAfter >= time.Second, "at least 1s")
	require("learn-timeout", o.LearnTimeout >= time.Second, "at least 1s")
	require("kube-api-qps", o.QPS > 0, "above 0")
	require("kube-api-burst", o.Burst > 0, "at least 1")
	require("retry-base-delay", o.RetryBaseDelay > 0, "above 0")
	require("retry-max-delay", o.RetryMaxDelay >= o.RetryBaseDelay, "no less than --retry-base-delay")
	if o.leaderElect {
		require("leader-elect-retry-period", o.retryPeriod > 0, "above 0")
		longestRetry := time.Duration(leaderelection.JitterFactor * float64(o.retryPeriod))
		require("leader-elect-renew-deadline", o.renewDeadline > longestRetry,
			"above 1.2 times --leader-elect-retry-period")
		require("leader-elect-lease-duration", o.leaseDuration > o.renewDeadline, "above --leader-elect-renew-deadline")
	}
	require("webhook-port", o.webhookPort > 0 && o.webhookPort < 1<<16, "from 1 to 65535")
	require("v", o.verbosity >= 0, "0 or more")
	oneOf("validation", o.validation, "enforce", "warn")
	oneOf("tls-min-version", o.tlsMinVersion, "VersionTLS12", "VersionTLS13")
	oneOf("logging-format", o.logFormat, "text", "json")
	if flags.NArg() > 0 {
		errs = append(errs, fmt.Errorf(
			"unexpected argument %q; a flag starts with --, and a boolean's value follows =", flags.Arg(0)))
	}
	return errors.Join(errs...)
}

func (o *options) tlsOptions() []func(*tls.Config) {
	oldest := uint16(tls.VersionTLS12)
	if o.tlsMinVersion == "VersionTLS13" {
		oldest = tls.VersionTLS13
	}
	return []func(*tls.Config){func(c *tls.Config) { c.MinVersion = oldest }}
}

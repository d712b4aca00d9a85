// Command capiflags-manager runs capiflags in a management cluster: the
// webhooks on every replica, and the controllers on the leader.
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"

	"github.com/go-logr/logr"
	"github.com/spf13/pflag"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"k8s.io/klog/v2"
	"k8s.io/klog/v2/textlogger"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/healthz"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/manager/signals"
	"sigs.k8s.io/controller-runtime/pkg/webhook"

	"github.com/capiflags/capiflags/controllers"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/version"
)

const name = "capiflags-manager"

// maxVerbosity caps --v. From level 5, controller-runtime dumps its queues
// without holding their lock. At higher levels client-go logs whole objects,
// which hold providers' arguments.
const maxVerbosity = 4

func main() {
	os.Exit(run(signals.SetupSignalHandler(), os.Args[1:], os.Stdout, os.Stderr))
}

// run returns the exit code: 2 for a bad command line, 1 for any other failure.
func run(ctx context.Context, args []string, stdout, stderr io.Writer) int {
	var o options
	flags := o.flagSet()
	flags.Usage = func() { _, _ = fmt.Fprintf(stdout, "Usage of %s:\n%s", name, flags.FlagUsages()) }
	switch err := o.parse(flags, args); {
	case errors.Is(err, pflag.ErrHelp):
		return 0
	case err != nil:
		_, _ = fmt.Fprintf(stderr, "%v\nSee %s --help.\n", err, name)
		return 2
	case o.showVersion:
		revision := translate.Builtin().Revision()
		_, _ = fmt.Fprintf(stdout, "%s %s, catalog revision %d\n", name, version.String(), revision)
		return 0
	}

	logger := newLogger(o, stderr)
	log.SetLogger(logger)
	klog.SetLogger(logger)
	if err := serve(ctx, o, logger); err != nil {
		// client-go quotes a server or a proxy that it cannot use, with any credentials in the URL.
		logger.Error(errors.New(text.WithoutCredentials(err.Error())), "Exiting")
		return 1
	}
	return 0
}

func newLogger(o options, to io.Writer) logr.Logger {
	verbosity := min(o.verbosity, maxVerbosity)
	if o.logFormat == "json" {
		return logr.FromSlogHandler(slog.NewJSONHandler(to, &slog.HandlerOptions{Level: slog.Level(-verbosity)}))
	}
	return textlogger.NewLogger(textlogger.NewConfig(textlogger.Verbosity(verbosity), textlogger.Output(to)))
}

func serve(ctx context.Context, o options, logger logr.Logger) (err error) {
	if o.catalogDir == "" {
		o.Catalog = translate.Builtin()
	} else if o.Catalog, err = translate.Load(os.DirFS(o.catalogDir)); err != nil {
		return fmt.Errorf("--catalog-dir=%s: %w", o.catalogDir, err)
	}
	mgr, err := newManager(ctx, o)
	if err != nil {
		return err
	}
	err = errors.Join(
		controllers.Setup(ctx, mgr, o.Options),
		mgr.AddHealthzCheck("ping", healthz.Ping),
		mgr.AddReadyzCheck("webhook", mgr.GetWebhookServer().StartedChecker()),
	)
	if err != nil {
		return err
	}
	logger.Info("Starting", "version", version.String(), "catalogRevision", o.Catalog.Revision(),
		"namespace", o.Namespace)
	return start(ctx, mgr)
}

// start runs the manager until ctx ends. If that happens before the caches have
// synced, mgr.Start never returns, so start does not wait for it. That is safe,
// because no lease is held and no controller runs yet.
func start(ctx context.Context, mgr manager.Manager) error {
	synced := make(cachesSynced)
	if err := mgr.Add(synced); err != nil {
		return err
	}
	done := make(chan error, 1)
	go func() { done <- mgr.Start(ctx) }()
	select {
	case err := <-done:
		return err
	case <-synced:
		return <-done
	case <-ctx.Done():
		return nil
	}
}

// cachesSynced is a Runnable that closes its channel. The manager starts it once
// the caches have synced, whether or not this replica leads.
type cachesSynced chan struct{}

func (cachesSynced) NeedLeaderElection() bool { return false }

func (c cachesSynced) Start(context.Context) error {
	close(c)
	return nil
}

func newManager(ctx context.Context, o options) (manager.Manager, error) {
	config, err := restConfig(o.kubeconfig)
	if err != nil {
		return nil, err
	}
	config.UserAgent = name + "/" + version.String()
	config.QPS, config.Burst = o.QPS, o.Burst
	webhookTLS := o.tlsOptions()
	var certificate selfSignedCertificate
	if o.webhookCertSecret != "" {
		webhookTLS = append(webhookTLS, certificate.serve)
	}
	opts := manager.Options{
		Cache:                  cache.Options{SyncPeriod: &o.syncPeriod},
		HealthProbeBindAddress: o.healthAddress,
		Metrics:                diagnosticsOptions(o),
		WebhookServer: webhook.NewServer(webhook.Options{
			Host: o.webhookHost, Port: o.webhookPort, CertDir: o.webhookCertDir, TLSOpts: webhookTLS,
		}),

		LeaderElection:                o.leaderElect,
		LeaderElectionID:              name,
		LeaderElectionNamespace:       o.Namespace,
		LeaderElectionReleaseOnCancel: true,
		LeaseDuration:                 &o.leaseDuration,
		RenewDeadline:                 &o.renewDeadline,
		RetryPeriod:                   &o.retryPeriod,
	}
	if err := controllers.Configure(&opts); err != nil {
		return nil, err
	}
	mgr, err := manager.New(config, opts)
	if err != nil || o.webhookCertSecret == "" {
		return mgr, err
	}
	return mgr, certificate.addTo(ctx, mgr, o)
}

// restConfig never falls back on the user's own kubeconfig, so a manager that
// is started by mistake cannot act on the cluster of their current context.
func restConfig(kubeconfig string) (*rest.Config, error) {
	if kubeconfig != "" {
		config, err := clientcmd.BuildConfigFromFlags("", kubeconfig)
		if err != nil {
			return nil, fmt.Errorf("reading --kubeconfig: %w", err)
		}
		return config, nil
	}
	config, err := rest.InClusterConfig()
	if err != nil {
		return nil, fmt.Errorf("outside a cluster, give --kubeconfig: %w", err)
	}
	return config, nil
}

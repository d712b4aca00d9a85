// Package controllers is capiflags in the cluster: the Deployment webhook, the
// validating webhooks and the sync controller.
//
// The Deployment webhook is the only writer of a provider's arguments, so that
// they stay the installer's field. The sync controller runs the same render on
// its cache; when that differs from what is stored, it sends an empty patch to
// have the webhook called, and it reports the outcome in the tuning's status.
package controllers

import (
	"context"
	"errors"
	"fmt"
	"time"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/flowcontrol"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/capiflags/capiflags/providerflags"
)

// fieldManager is the name under which the controller writes.
const fieldManager = "capiflags"

// Options configure the webhooks and the sync controller.
type Options struct {
	// Catalog holds the known releases, without any flag sets.
	Catalog *providerflags.Registry
	// Namespace is the manager's own, which the Deployment webhook skips.
	Namespace string
	// AllowProtected lets tunings set and remove protected flags.
	AllowProtected bool
	// WarnOnly turns rejections into warnings, but for the privilege rules.
	WarnOnly bool

	// Workers is the number of Deployments that are synced at once.
	Workers int
	// WriteInterval is the least time between two rollouts that the controller
	// starts on one Deployment.
	WriteInterval time.Duration
	// StatusInterval is how often the pods of an open rollout are read.
	StatusInterval time.Duration
	// RetryBaseDelay doubles with each failure, up to RetryMaxDelay.
	RetryBaseDelay, RetryMaxDelay time.Duration
	// QPS and Burst limit the controller's requests. The webhooks' reads are
	// not limited, as an installer waits for them.
	QPS   float32
	Burst int
}

// Setup adds the webhooks and the sync controller to a manager whose options
// went through [Configure].
func Setup(ctx context.Context, mgr manager.Manager, opts Options) error {
	unlimited, err := newClient(mgr, flowcontrol.NewFakeAlwaysRateLimiter())
	if err != nil {
		return err
	}
	limited, err := newClient(mgr, flowcontrol.NewTokenBucketRateLimiter(opts.QPS, opts.Burst))
	if err != nil {
		return err
	}
	dir := newDirectory(opts.Catalog)
	if err := addIndexes(ctx, mgr.GetCache(), dir); err != nil {
		return fmt.Errorf("indexing the cache: %w", err)
	}
	fresh := reader{directory: dir, cache: mgr.GetCache(), api: unlimited, fresh: true}
	cached := reader{directory: dir, cache: mgr.GetCache(), api: limited}
	renderer := renderer{providerflags.Options{AllowProtected: opts.AllowProtected}}

	validator := &validator{reader: fresh, renderer: renderer, warnOnly: opts.WarnOnly, skip: opts.Namespace}
	for path, handler := range map[string]admission.HandlerFunc{
		"/mutate-deployment":        failOpen((&deploymentWebhook{reader: fresh, renderer: renderer, skip: opts.Namespace}).handle),
		"/validate-providertuning":  validator.tuning,
		"/validate-providerflagset": validator.flagSet,
		"/validate-provider":        failOpen(validator.provider),
	} {
		mgr.GetWebhookServer().Register(path, &admission.Webhook{Handler: handler, WithContextFunc: withTimeout})
	}

	reporter := reporter{client: limited, events: mgr.GetEventRecorder(fieldManager)}
	return errors.Join(
		(&syncer{opts: opts, reader: cached, renderer: renderer, reporter: reporter, client: limited}).watch(mgr),
		(&unassigned{opts: opts, reader: cached, renderer: renderer, reporter: reporter}).watch(mgr),
	)
}

// newClient returns a client with no cache.
func newClient(mgr manager.Manager, limiter flowcontrol.RateLimiter) (client.Client, error) {
	config := rest.CopyConfig(mgr.GetConfig())
	config.RateLimiter = limiter
	config.WarningHandlerWithContext = receiptCollector{}
	c, err := client.New(config, client.Options{
		HTTPClient: mgr.GetHTTPClient(), Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper(), FieldOwner: fieldManager,
	})
	if err != nil {
		return nil, fmt.Errorf("creating a client: %w", err)
	}
	return c, nil
}

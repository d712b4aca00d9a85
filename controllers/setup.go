// Package controllers wires capiflags into a controller-runtime manager: the
// Deployment webhook, the validating webhooks and the controllers.
//
// The Deployment webhook is the only writer of a provider's arguments, so that
// they stay the installer's field. The sync controller runs the same render on
// its cache. When that differs from what is stored, it sends an empty patch to
// have the webhook called, and it reports the outcome in the tuning's status.
package controllers

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/util/flowcontrol"
	"k8s.io/client-go/util/workqueue"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/capiflags/capiflags/controllers/internal/defaults"
	"github.com/capiflags/capiflags/controllers/internal/deployment"
	"github.com/capiflags/capiflags/controllers/internal/lookup"
	"github.com/capiflags/capiflags/controllers/internal/probe"
	"github.com/capiflags/capiflags/controllers/internal/tuning"
	"github.com/capiflags/capiflags/controllers/internal/webhooks"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/providerflags"
)

// Options configure the webhooks and the controllers. The zero value works.
type Options struct {
	// Catalog holds the known releases, without any flag sets. It defaults to the built-in one.
	Catalog *providerflags.Registry
	// Namespace is the manager's own, which the Deployment webhook skips. It
	// defaults to $POD_NAMESPACE, or else capiflags-system.
	Namespace string
	// AllowProtected lets tunings set and remove protected flags.
	AllowProtected bool
	// WarnOnly turns rejections into warnings, but for the privilege rules.
	WarnOnly bool
	// Learn has unknown releases learnt from their images, with a probe Pod. It
	// needs the rights in config/rbac/learn.yaml.
	Learn bool
	// LearnTimeout is how long that Pod may take, and the wait before the first
	// retry. An unused flag set is kept twice as long. It defaults to a minute.
	LearnTimeout time.Duration

	// Workers is the number of Deployments that are synced at once. It defaults to 4.
	Workers int
	// WriteInterval is the least time between two rollouts that the controller
	// starts on one Deployment. With zero, every edit goes out at once.
	WriteInterval time.Duration
	// StatusInterval is how often the pods of an open rollout are read. It defaults to 5s.
	StatusInterval time.Duration
	// RetryBaseDelay doubles with each failure, up to RetryMaxDelay. They default to 250ms and 30s.
	RetryBaseDelay, RetryMaxDelay time.Duration
	// QPS and Burst limit the controllers' requests, by default to 50 and 100.
	// The webhooks' reads are not limited, as an installer waits for them.
	QPS   float32
	Burst int
}

func (o *Options) setDefaults() {
	o.Catalog = cmp.Or(o.Catalog, providerflags.Builtin())
	o.Namespace = cmp.Or(o.Namespace, os.Getenv("POD_NAMESPACE"), "capiflags-system")
	o.Workers, o.StatusInterval = cmp.Or(o.Workers, 4), cmp.Or(o.StatusInterval, 5*time.Second)
	o.RetryBaseDelay, o.RetryMaxDelay = cmp.Or(o.RetryBaseDelay, 250*time.Millisecond), cmp.Or(o.RetryMaxDelay, 30*time.Second)
	o.LearnTimeout = cmp.Or(o.LearnTimeout, time.Minute)
	o.QPS, o.Burst = cmp.Or(o.QPS, 50), cmp.Or(o.Burst, 100)
}

// Setup adds the webhooks and the controllers to a manager whose options went
// through [Configure].
func Setup(ctx context.Context, mgr manager.Manager, opts Options) error {
	opts.setDefaults()
	unlimited, err := newClient(mgr, flowcontrol.NewFakeAlwaysRateLimiter())
	if err != nil {
		return err
	}
	limiter := flowcontrol.NewTokenBucketRateLimiter(opts.QPS, opts.Burst)
	limited, err := newClient(mgr, limiter)
	if err != nil {
		return err
	}
	index, err := lookup.NewIndex(ctx, mgr.GetCache(), opts.Catalog)
	if err != nil {
		return fmt.Errorf("indexing the cache: %w", err)
	}
	policy := planner.Policy{
		Options: providerflags.Options{AllowProtected: opts.AllowProtected},
		Purpose: planner.Cluster, WarnOnly: opts.WarnOnly, OwnNamespace: opts.Namespace,
	}
	webhooks.Register(mgr.GetWebhookServer(), lookup.Reader{Index: index, API: unlimited, Policy: policy, Fresh: true})

	reader := lookup.Reader{Index: index, API: limited, Policy: policy}
	writer := tuning.Writer{Client: limited, Events: mgr.GetEventRecorder(lookup.FieldManager)}
	intervals := deployment.Intervals{
		WriteInterval: opts.WriteInterval, StatusInterval: opts.StatusInterval, RetryBaseDelay: opts.RetryBaseDelay, RetryMaxDelay: opts.RetryMaxDelay,
	}
	deployments := &deployment.Reconciler{Reader: reader, Writer: writer, Intervals: intervals}
	defaultTunings := &defaults.Reconciler{Reader: reader, Writer: writer, Intervals: intervals}
	if opts.Learn {
		pods, err := corev1client.NewForConfigAndClient(limitedConfig(mgr, limiter), mgr.GetHTTPClient())
		if err != nil {
			return fmt.Errorf("creating a client: %w", err)
		}
		deployments.Probes = &probe.Reconciler{Reader: reader, Client: limited, Pods: pods, Events: writer.Events, Timeout: opts.LearnTimeout}
		if err := deployments.Probes.SetupWithManager(mgr, opts.controller()); err != nil {
			return err
		}
	}
	tunings := &tuning.Reconciler{Reader: reader, Writer: writer, ConflictDelay: opts.RetryBaseDelay}
	return errors.Join(
		deployments.SetupWithManager(mgr, opts.controller()),
		tunings.SetupWithManager(mgr, opts.controller()),
		defaultTunings.SetupWithManager(mgr, opts.controller()),
	)
}

func (o *Options) controller() controller.Options {
	return controller.Options{
		MaxConcurrentReconciles: o.Workers,
		RateLimiter:             workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](o.RetryBaseDelay, o.RetryMaxDelay),
		// In controller-runtime v0.24 that queue can deadlock when it is shut down
		// with one worker busy and another idle, and the leader then keeps its Lease.
		UsePriorityQueue: new(false),
	}
}

func limitedConfig(mgr manager.Manager, limiter flowcontrol.RateLimiter) *rest.Config {
	config := rest.CopyConfig(mgr.GetConfig())
	config.RateLimiter, config.WarningHandlerWithContext = limiter, lookup.AckCollector{}
	return config
}

// newClient returns a client with no cache.
func newClient(mgr manager.Manager, limiter flowcontrol.RateLimiter) (client.Client, error) {
	c, err := client.New(limitedConfig(mgr, limiter), client.Options{
		HTTPClient: mgr.GetHTTPClient(), Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper(), FieldOwner: lookup.FieldManager,
	})
	if err != nil {
		return nil, fmt.Errorf("creating a client: %w", err)
	}
	return c, nil
}

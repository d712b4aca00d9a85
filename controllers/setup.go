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

	"github.com/capiflags/capiflags/controllers/internal/lookup"
	"github.com/capiflags/capiflags/controllers/internal/probe"
	"github.com/capiflags/capiflags/controllers/internal/syncer"
	"github.com/capiflags/capiflags/controllers/internal/webhooks"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/translate"
)

// Options configure the webhooks and the controllers. The zero value works.
type Options struct {
	// Catalog holds the known releases, without any flag sets. It defaults to the built-in one.
	Catalog *translate.Registry
	// Namespace is the manager's own, which the Deployment webhook skips. It
	// defaults to $POD_NAMESPACE, or else capiflags-system.
	Namespace string
	// AllowProtected lets tunings set and remove protected flags.
	AllowProtected bool
	// WarnOnly turns rejections into warnings, except for the privilege rules.
	WarnOnly bool
	// Learn makes the manager learn an unknown release's flags by running its image in a probe Pod. It
	// needs the permissions in config/rbac/learn.yaml.
	Learn bool
	// LearnTimeout is how long a probe Pod may take, and the wait before the first
	// retry. An unused flag set is kept twice as long. It defaults to a minute.
	LearnTimeout time.Duration

	// Workers is the number of Deployments that are synced at once. It defaults to 4.
	Workers int
	// WriteInterval is the minimum time between two rollouts that the controller
	// starts on one Deployment. With zero, every edit is applied at once.
	WriteInterval time.Duration
	// StatusInterval is how often the pods of an unfinished rollout are read. It defaults to 5s.
	StatusInterval time.Duration
	// StallAfter is how long a tuning that cannot become ready waits for the rest of a commit, before it is Stalled.
	// It defaults to 3m.
	StallAfter time.Duration
	// RetryBaseDelay doubles with each failure, up to RetryMaxDelay. They default to 250ms and 30s.
	RetryBaseDelay, RetryMaxDelay time.Duration
	// QPS and Burst limit the controllers' requests, by default to 50 and 100.
	// The webhooks' reads are not limited, because an installer waits for them.
	QPS   float32
	Burst int
}

func (o *Options) setDefaults() {
	o.Catalog = cmp.Or(o.Catalog, translate.Builtin())
	o.Namespace = cmp.Or(o.Namespace, os.Getenv("POD_NAMESPACE"), "capiflags-system")
	o.Workers, o.StatusInterval = cmp.Or(o.Workers, 4), cmp.Or(o.StatusInterval, 5*time.Second)
	o.RetryBaseDelay = cmp.Or(o.RetryBaseDelay, 250*time.Millisecond)
	o.RetryMaxDelay = cmp.Or(o.RetryMaxDelay, 30*time.Second)
	o.LearnTimeout = cmp.Or(o.LearnTimeout, time.Minute)
	o.StallAfter = cmp.Or(o.StallAfter, 3*time.Minute)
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
		Options: translate.Options{AllowProtected: opts.AllowProtected},
		Live:    true, WarnOnly: opts.WarnOnly, OwnNamespace: opts.Namespace,
	}
	fresh := lookup.Reader{Index: index, API: unlimited, Policy: policy, Fresh: true}
	webhooks.Register(mgr.GetWebhookServer(), fresh, unlimited)

	s := &syncer.Syncer{
		Reader: lookup.Reader{Index: index, API: limited, Policy: policy},
		Client: limited, Events: mgr.GetEventRecorder(lookup.FieldManager),
		WriteInterval: opts.WriteInterval, StatusInterval: opts.StatusInterval, StallAfter: opts.StallAfter,
		RetryBaseDelay: opts.RetryBaseDelay, RetryMaxDelay: opts.RetryMaxDelay,
	}
	if opts.Learn {
		pods, err := corev1client.NewForConfigAndClient(limitedConfig(mgr, limiter), mgr.GetHTTPClient())
		if err != nil {
			return fmt.Errorf("creating a client: %w", err)
		}
		s.Probes = &probe.Reconciler{
			Reader: s.Reader, Client: limited, Pods: pods, Events: s.Events, Timeout: opts.LearnTimeout,
		}
		if err := s.Probes.SetupWithManager(mgr, opts.controller()); err != nil {
			return err
		}
	}
	return s.SetupWithManager(mgr, opts.controller)
}

func (o *Options) controller() controller.Options {
	limiter := workqueue.NewTypedItemExponentialFailureRateLimiter[reconcile.Request](o.RetryBaseDelay, o.RetryMaxDelay)
	return controller.Options{
		MaxConcurrentReconciles: o.Workers,
		RateLimiter:             limiter,
		// In controller-runtime v0.24 the priority queue can deadlock when it is shut down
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
		HTTPClient: mgr.GetHTTPClient(), Scheme: mgr.GetScheme(), Mapper: mgr.GetRESTMapper(),
		FieldOwner: lookup.FieldManager,
	})
	if err != nil {
		return nil, fmt.Errorf("creating a client: %w", err)
	}
	return c, nil
}

// Package webhooks serves the admission webhooks. The Deployment webhook renders a provider's
// arguments and never denies. The validating webhooks deny settings that cannot work.
// The precheck runs before a CRD's schema, so that Flux deletes nothing over a bad value.
package webhooks

import (
	"context"
	"fmt"
	"net/http"
	"runtime/debug"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/capiflags/capiflags/controllers/internal/lookup"
)

var (
	renders = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "capiflags_renders_total",
		Help: "Deployment writes that the webhook rendered, by result: changed, unchanged or held.",
	}, []string{"result"})
	renderSeconds = promauto.With(metrics.Registry).NewHistogram(prometheus.HistogramOpts{
		Name:    "capiflags_render_duration_seconds",
		Help:    "Time in the Deployment webhook's handler, apart from gathering its inputs from the API server.",
		Buckets: []float64{.0001, .00025, .0005, .00075, .001, .0025, .005, .01, .1, 1},
	})
	rejections = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "capiflags_rejections_total",
		Help: "Requests that a validating webhook denied, by kind of resource.",
	}, []string{"kind"})
	uncheckedRequests = promauto.With(metrics.Registry).NewCounter(prometheus.CounterOpts{
		Name: "capiflags_unchecked_requests_total",
		Help: "Requests that a webhook admitted because it could not check them.",
	})
)

// Register serves every webhook. The reader must be Fresh. The writer is used only for dry runs.
func Register(server webhook.Server, reader lookup.Reader, dryRuns client.Writer) {
	v := &validator{reader: reader}
	for path, handler := range map[string]admission.HandlerFunc{
		"/mutate-deployment":        failOpen((&deploymentWebhook{reader}).handle),
		"/precheck":                 failOpen((&precheck{dryRuns}).handle),
		"/validate-providertuning":  failClosed(v.review(v.tuningEdit)),
		"/validate-providerflagset": failClosed(v.review(v.flagSetEdit)),
		"/validate-defaulttuning":   failClosed(v.review(v.defaultsEdit)),
		"/validate-provider":        failOpen(v.review(v.providerEdit)),
	} {
		server.Register(path, &admission.Webhook{Handler: handler, WithContextFunc: withTimeout})
	}
}

// handler answers a request, or says why it cannot.
type handler func(context.Context, admission.Request) (admission.Response, error)

// failOpen admits a request that handle cannot answer, even if it panics. The
// server's own recovery would deny the request, whatever the failure policy.
func failOpen(handle handler) admission.HandlerFunc {
	return func(ctx context.Context, req admission.Request) (response admission.Response) {
		var err error
		defer func() {
			if cause := recover(); cause != nil {
				err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
			}
			if err != nil {
				response = admission.Allowed("").WithWarnings(reportUnchecked(ctx, err))
			}
		}()
		response, err = handle(ctx, req)
		return response
	}
}

// reportUnchecked logs and counts a request that is admitted unchecked, and returns the warning for its sender.
func reportUnchecked(ctx context.Context, err error) string {
	log.FromContext(ctx).Error(err, "Admitting the request unchecked")
	uncheckedRequests.Inc()
	return "capiflags could not check this request; see the log of capiflags-manager"
}

func failClosed(handle handler) admission.HandlerFunc {
	return func(ctx context.Context, req admission.Request) admission.Response {
		response, err := handle(ctx, req)
		if err != nil {
			err = fmt.Errorf("capiflags cannot validate the resource: %w", err)
			return admission.Errored(http.StatusInternalServerError, err)
		}
		return response
	}
}

type timeoutKey struct{}

// withTimeout notes how long the API server says that it will wait.
func withTimeout(ctx context.Context, r *http.Request) context.Context {
	if timeout, err := time.ParseDuration(r.URL.Query().Get("timeout")); err == nil && timeout > 0 {
		return context.WithValue(ctx, timeoutKey{}, timeout)
	}
	return ctx
}

// readBudget is how long a webhook may read, so that it still answers in time.
func readBudget(ctx context.Context) time.Duration {
	timeout, ok := ctx.Value(timeoutKey{}).(time.Duration)
	if !ok {
		timeout = 5 * time.Second
	}
	return timeout * 3 / 5
}

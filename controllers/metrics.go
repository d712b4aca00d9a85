package controllers

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

// No label takes a user's text, so the number of series is fixed.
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
		Help: "Requests that a webhook admitted because it could not look at them.",
	})
	deploymentWrites = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "capiflags_deployment_writes_total",
		Help: "Empty patches that the controller sent, by result: rendered, ineffective, conflict or failed.",
	}, []string{"result"})
	skippedWrites = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "capiflags_skipped_writes_total",
		Help: "Writes that the controller did not send, by reason: deployment_unchanged, status_unchanged or delayed.",
	}, []string{"reason"})
	unverifiedReleases = promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
		Name: "capiflags_unverified_releases",
		Help: "Provider Deployments whose release is Assumed or Unknown, as the leader sees them.",
	}, []string{"confidence"})
)

package deployment

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/capiflags/capiflags/providerflags"
)

var (
	deploymentWrites = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "capiflags_deployment_writes_total",
		Help: "Empty patches that the controller sent, by result: rendered, ineffective, conflict or failed.",
	}, []string{"result"})
	rolloutFailed = promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
		Name: "capiflags_rollout_failed",
		Help: "1 for each Deployment that capiflags tunes or translates and whose new pods fail, as the leader sees them.",
	}, []string{"provider_namespace", "deployment"})
	unverifiedReleases = promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
		Name: "capiflags_unverified_releases",
		Help: "Provider Deployments whose release is Assumed or Unknown, as the leader sees them.",
	}, []string{"confidence"})
)

// countConfidence moves the Deployment within the gauge of unverified releases.
// The empty confidence takes it out.
func (s *state) countConfidence(confidence providerflags.Confidence) {
	add := func(c providerflags.Confidence, n float64) {
		if c == providerflags.Assumed || c == providerflags.Unknown {
			unverifiedReleases.WithLabelValues(string(c)).Add(n)
		}
	}
	if confidence != s.confidence {
		add(s.confidence, -1)
		add(confidence, 1)
		s.confidence = confidence
	}
}

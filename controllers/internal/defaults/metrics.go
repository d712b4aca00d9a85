package defaults

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"sigs.k8s.io/controller-runtime/pkg/metrics"
)

var notReadyTunings = promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
	Name: "capiflags_defaults_not_ready",
	Help: "1 for each DefaultTuning that is not Ready, with the reason, as the leader sees them.",
}, []string{"tuning", "reason"})

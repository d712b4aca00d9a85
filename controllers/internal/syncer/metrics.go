package syncer

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/controllers/internal/lookup"
	"github.com/capiflags/capiflags/internal/translate"
)

// The labels say provider_namespace, because Prometheus adds a namespace label of its own.
var (
	deploymentWrites = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "capiflags_deployment_writes_total",
		Help: "Empty patches that the controller sent, by result: rendered, ineffective, conflict or failed.",
	}, []string{"result"})
	skippedWrites = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
		Name: "capiflags_skipped_writes_total",
		Help: "Writes that the controller did not send, by reason: deployment_unchanged, status_unchanged or delayed.",
	}, []string{"reason"})
	rolloutFailed = promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
		Name: "capiflags_rollout_failed",
		Help: "1 for each tuned or translated Deployment whose new pods fail. Reported by the leader.",
	}, []string{"provider_namespace", "deployment"})
	unverifiedReleases = promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
		Name: "capiflags_unverified_releases",
		Help: "Provider Deployments whose release is Assumed or Unknown. Reported by the leader.",
	}, []string{"confidence"})
	defaultsNotReady = promauto.With(metrics.Registry).NewGaugeVec(prometheus.GaugeOpts{
		Name: "capiflags_defaults_not_ready",
		Help: "1 for each DefaultTuning that is not Ready, with the reason. Reported by the leader.",
	}, []string{"tuning", "reason"})
	unappliedTuning = prometheus.NewDesc("capiflags_tuning_unapplied",
		"1 for each ProviderTuning that is not paused and has settings that its Deployment lacks.",
		[]string{"provider_namespace", "tuning", "reason"}, nil)
)

// setGauges updates a Deployment's part of the gauges. Empty values remove the Deployment from them.
func (s *deploymentState) setGauges(key client.ObjectKey, next translate.Confidence, rollout v1alpha1.RolloutState) {
	count := func(c translate.Confidence, n float64) {
		if c == translate.Assumed || c == translate.Unknown {
			unverifiedReleases.WithLabelValues(string(c)).Add(n)
		}
	}
	if next != s.confidence {
		count(s.confidence, -1)
		count(next, 1)
		s.confidence = next
	}
	if rollout == v1alpha1.RolloutFailed {
		rolloutFailed.WithLabelValues(key.Namespace, key.Name).Set(1)
	} else {
		rolloutFailed.DeleteLabelValues(key.Namespace, key.Name)
	}
}

// unappliedCollector reads the cached tunings at each scrape, so that every replica reports them, even with no leader.
type unappliedCollector struct{ index *lookup.Index }

func registerCollector(index *lookup.Index) error {
	// The registry is global, so a second manager in one process replaces the collector of the first.
	metrics.Registry.Unregister(unappliedCollector{})
	return metrics.Registry.Register(unappliedCollector{index})
}

func (unappliedCollector) Describe(descriptions chan<- *prometheus.Desc) {
	descriptions <- unappliedTuning
}

func (c unappliedCollector) Collect(series chan<- prometheus.Metric) {
	var list v1alpha1.ProviderTuningList
	if !c.index.Synced() || c.index.Cache.List(context.Background(), &list) != nil {
		return
	}
	for _, t := range list.Items {
		if reason := whyUnapplied(&t); reason != "" {
			series <- prometheus.MustNewConstMetric(
				unappliedTuning, prometheus.GaugeValue, 1, t.Namespace, t.Name, reason)
		}
	}
}

func whyUnapplied(t *v1alpha1.ProviderTuning) string {
	applied := meta.FindStatusCondition(t.Status.Conditions, v1alpha1.ConditionApplied)
	switch {
	case t.Spec.Paused:
		return ""
	case applied == nil || applied.ObservedGeneration != t.Generation:
		return "NotObserved"
	case applied.Status != metav1.ConditionTrue:
		return applied.Reason
	case meta.IsStatusConditionFalse(t.Status.Conditions, v1alpha1.ConditionValid):
		return v1alpha1.ReasonInvalidSettings
	}
	return ""
}

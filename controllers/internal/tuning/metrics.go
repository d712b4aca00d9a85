package tuning

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/metrics"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/controllers/internal/lookup"
)

// SkippedWrites counts the writes that the controllers save.
var SkippedWrites = promauto.With(metrics.Registry).NewCounterVec(prometheus.CounterOpts{
	Name: "capiflags_skipped_writes_total",
	Help: "Writes that the controller did not send, by reason: deployment_unchanged, status_unchanged or delayed.",
}, []string{"reason"})

// Prometheus would rename a label called namespace, since it adds its own.
var unappliedTuning = prometheus.NewDesc("capiflags_tuning_unapplied",
	"1 for each ProviderTuning that is not paused, and has settings that its Deployment lacks.", []string{"provider_namespace", "tuning", "reason"}, nil)

// unappliedCollector reads the cached tunings at each scrape, so that every
// replica reports them, also while none leads.
type unappliedCollector struct{ index *lookup.Index }

func (unappliedCollector) Describe(descriptions chan<- *prometheus.Desc) {
	descriptions <- unappliedTuning
}

func (c unappliedCollector) Collect(series chan<- prometheus.Metric) {
	var list v1alpha1.ProviderTuningList
	if !c.index.Synced() || c.index.Cache().List(context.Background(), &list) != nil {
		return
	}
	for i := range list.Items {
		if t := &list.Items[i]; whyUnapplied(t) != "" {
			series <- prometheus.MustNewConstMetric(unappliedTuning, prometheus.GaugeValue, 1, t.Namespace, t.Name, whyUnapplied(t))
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

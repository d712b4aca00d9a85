package bench

import (
	"context"
	"fmt"
	"math"
	"slices"
	"testing"
	"time"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook/admission"

	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/test/framework"
)

const noOpLabel = "bench.capiflags.io/no-op"

// BenchmarkClusterAdmission times the operator's apply of vSphere's Deployment,
// as a dry run, with no webhook, with one that does nothing, and with ours, and
// then an apply that changes an argument. The cases alternate, so that load affects them equally.
func BenchmarkClusterAdmission(b *testing.B) {
	const rounds = 1000
	f := newFleet(b, 1, vSphere)
	m := f.start(b)
	f.converge(b)
	installNoOpWebhook(b, f)

	apply := func(name string, labels map[string]string, arg string, opts ...client.ApplyOption) time.Duration {
		d := framework.VSphere(fleetNamespace(0), "v1.16.1", arg)
		d.Name, d.Labels = name, labels
		start := time.Now()
		succeed(b, f.Apply(b.Context(), d, framework.OperatorFieldManager, append(opts, client.ForceOwnership)...))
		took := time.Since(start)
		translated := !slices.Contains(d.Spec.Template.Spec.Containers[0].Args, arg)
		if translated != (labels[translate.ProviderLabel] != "") {
			b.Fatalf("%s: translated is %t", name, translated)
		}
		return took
	}
	const stored, changed = "--max-concurrent-reconciles=5", "--max-concurrent-reconciles=6"
	routes := []struct {
		unit, name string
		labels     map[string]string
		arg        string
		samples    []time.Duration
	}{
		{unit: "none", name: "plain", arg: stored},
		{unit: "no-op", name: "no-op", labels: map[string]string{noOpLabel: ""}, arg: stored},
		{unit: "capiflags", name: framework.VSphereDeployment, labels: vSphere(0).Labels, arg: stored},
		{unit: "no-op-change", name: "no-op", labels: map[string]string{noOpLabel: ""}, arg: changed},
		{unit: "capiflags-change", name: framework.VSphereDeployment, labels: vSphere(0).Labels, arg: changed},
	}
	for _, route := range routes {
		apply(route.name, route.labels, stored)
	}
	for range rounds {
		for i, route := range routes {
			routes[i].samples = append(routes[i].samples, apply(route.name, route.labels, route.arg, client.DryRunAll))
		}
	}
	figures := handlerFigures(b, m)
	for _, route := range routes {
		figures[route.unit+"-p50-ms"] = percentileMs(route.samples, 50)
		figures[route.unit+"-p99-ms"] = percentileMs(route.samples, 99)
	}
	reportFigures(b, figures)
}

// handlerFigures reads the manager's own histogram, so a percentile is known
// only as the bound of its bucket.
func handlerFigures(b *testing.B, m *framework.Manager) map[string]float64 {
	const histogram = "capiflags_render_duration_seconds"
	count := managerMetric(b, m, histogram+"_count")
	figures := map[string]float64{
		"handler-mean-ms":      1000 * managerMetric(b, m, histogram+"_sum") / count,
		"handler-p50-under-ms": math.Inf(1),
		"handler-p99-under-ms": math.Inf(1),
	}
	for _, bound := range []float64{.1, .01, .005, .0025, .001, .00075, .0005, .00025} {
		within, err := m.Metric(b.Context(), histogram+"_bucket", fmt.Sprintf(`le="%g"`, bound))
		succeed(b, err)
		for _, percent := range []int{50, 99} {
			if within*100 >= count*float64(percent) {
				figures[fmt.Sprintf("handler-p%d-under-ms", percent)] = bound * 1000
			}
		}
	}
	return figures
}

func installNoOpWebhook(b *testing.B, f *fleet) {
	called := make(chan struct{}, 1)
	clientConfig, err := f.ServeWebhook(&admission.Webhook{
		Handler: admission.HandlerFunc(func(context.Context, admission.Request) admission.Response {
			select {
			case called <- struct{}{}:
			default:
			}
			return admission.Allowed("")
		}),
	})
	succeed(b, err)
	succeed(b, f.Client.Create(b.Context(), &admissionregistrationv1.MutatingWebhookConfiguration{
		ObjectMeta: metav1.ObjectMeta{Name: "no-op"},
		Webhooks: []admissionregistrationv1.MutatingWebhook{{
			Name:                    "no-op.bench.capiflags.io",
			AdmissionReviewVersions: []string{"v1"},
			ClientConfig:            clientConfig,
			SideEffects:             new(admissionregistrationv1.SideEffectClassNone),
			ObjectSelector:          &metav1.LabelSelector{MatchLabels: map[string]string{noOpLabel: ""}},
			Rules: []admissionregistrationv1.RuleWithOperations{{
				Operations: []admissionregistrationv1.OperationType{admissionregistrationv1.OperationAll},
				Rule: admissionregistrationv1.Rule{
					APIGroups: []string{"apps"}, APIVersions: []string{"v1"}, Resources: []string{"deployments"},
				},
			}},
		}},
	}))
	framework.Eventually(b, func() error {
		probe := vSphere(0)
		probe.Name, probe.Labels = "probe", map[string]string{noOpLabel: ""}
		succeed(b, f.Client.Create(b.Context(), probe, client.DryRunAll))
		if len(called) == 0 {
			return fmt.Errorf("the API server has not called %s", *clientConfig.URL)
		}
		return nil
	})
}

package scrape

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/model"

	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/providermetrics"
	"github.com/capiflags/capiflags/internal/translate"
)

func coreProvider() *providermetrics.Provider {
	manager := translate.Container{Name: "manager", Image: "example.com/manager:v1.14.0"}
	in := planner.Input{Registry: translate.Builtin(), Deployments: []planner.Deployment{{
		Namespace: "capi-system",
		Workload:  translate.Workload{Name: "capi", Label: "cluster-api", Containers: []translate.Container{manager}},
	}}}
	result := planner.Plan(in)
	return &providermetrics.Provider{Input: in, Target: result.Manager(0)}
}

func TestLabelsAreQuotedInPromQL(t *testing.T) {
	got := selector(model.LabelSet{"pod": "a\"} or {b=~\".*\n\\", "odd.name": "x"}, "one", "two")
	if want := `{__name__=~"one|two","odd.name"="x",pod="a\"} or {b=~\".*\n\\"}`; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestOnlyTheProvidersOwnSeriesAreRead(t *testing.T) {
	const pod, otherPod = "capi-5d8f9c7b6-x2x4z", "capi-kubeadm-5d8f9c7b6-x2x4z"
	for name, test := range map[string]struct {
		series model.Metric
		given  model.LabelSet
		want   bool
	}{
		"its pod": {series: model.Metric{"namespace": "capi-system", "pod": pod}, want: true},
		"the older label names": {
			series: model.Metric{"kubernetes_namespace": "capi-system", "kubernetes_pod_name": pod}, want: true,
		},
		"another namespace": {series: model.Metric{"namespace": "other", "pod": pod}},
		"a longer name": {
			series: model.Metric{"namespace": "capi-system", "pod": otherPod, "controller": "cluster"},
		},
		"no pod, its controller":      {series: model.Metric{"instance": "a:1", "controller": "machine"}, want: true},
		"no pod, a shared controller": {series: model.Metric{"instance": "a:1", "controller": "clustercache"}},
		"a pod that the user gave": {
			series: model.Metric{"pod": "mine"}, given: model.LabelSet{"pod": "mine"}, want: true,
		},
	} {
		if got := (&Prometheus{labels: test.given}).belongsTo(coreProvider(), test.series); got != test.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

// leaders answers every instant query with whole samples of the instances that
// it selects, and every range query with one scrape.
func leaders(instances ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		const (
			answer = `{"status": "success", "data": {"resultType": %q, "result": [%s]}}`
			sample = `{"metric": {"__name__": %q, "instance": %q, "controller": "cluster"}, "value": [1, "%d"]}`
		)
		query := r.FormValue("query")
		if strings.HasSuffix(query, "]") {
			_, _ = fmt.Fprintf(w, answer, "matrix", `{"metric": {}, "values": [[1, "1"]]}`)
			return
		}
		var series []string
		for i, instance := range instances {
			selected := !strings.Contains(query, "instance=") || strings.Contains(query, `"`+instance+`"`)
			for _, name := range providermetrics.Metrics {
				if selected && strings.Contains(query, name) {
					series = append(series, fmt.Sprintf(sample, name, instance, i+1))
				}
			}
		}
		_, _ = fmt.Fprintf(w, answer, "vector", strings.Join(series, ","))
	}
}

func TestPrometheusFailuresGetTheCauseAndTheFix(t *testing.T) {
	body := func(text string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, text) }
	}
	for want, handler := range map[string]http.HandlerFunc{
		"check that it scrapes them":                         leaders(),
		"fewer than two scrapes":                             leaders("a"),
		`two leaders, {instance="a"} and {instance="b"}`:     leaders("a", "b"),
		"401, it refuses the query; give --prometheus-token": status(http.StatusUnauthorized),
		"403":                          status(http.StatusForbidden),
		"the root of a Prometheus API": body("<html>"),
		"larger than 16 MiB":           body(strings.Repeat(" ", maxSize+1)),
	} {
		server := httptest.NewServer(handler)
		address := strings.Replace(server.URL, "//", "//hunter2:hunter2@", 1) + "?token=hunter2"
		prometheus, err := NewPrometheus(address, "", nil, time.Hour)
		if err == nil {
			_, err = prometheus.Window(t.Context(), coreProvider())
		}
		server.Close()
		if wantError(t, err, want); strings.Contains(fmt.Sprint(err), "hunter2") {
			t.Errorf("the password is shown: %v", err)
		}
	}
}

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
	"github.com/capiflags/capiflags/providerflags"
)

func coreProvider() *providermetrics.Provider {
	in := planner.Input{Registry: providerflags.Builtin(), Deployments: []planner.Deployment{{Namespace: "capi-system", Workload: providerflags.Workload{
		Name: "capi", Label: "cluster-api", Containers: []providerflags.Container{{Name: "manager", Image: "example.com/manager:v1.14.0"}},
	}}}}
	result := planner.Plan(in)
	return &providermetrics.Provider{Input: in, Target: result.Manager(0)}
}

func TestLabelTextStaysTextInPromQL(t *testing.T) {
	got := selector(model.LabelSet{"pod": "a\"} or {b=~\".*\n\\", "odd.name": "x"}, "one", "two")
	if want := `{__name__=~"one|two","odd.name"="x",pod="a\"} or {b=~\".*\n\\"}`; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestOnlyTheProvidersOwnSeriesAreRead(t *testing.T) {
	for name, test := range map[string]struct {
		series model.Metric
		given  model.LabelSet
		want   bool
	}{
		"its pod":                  {series: model.Metric{"namespace": "capi-system", "pod": "capi-5d8f9c7b6-x2x4z"}, want: true},
		"the older label names":    {series: model.Metric{"kubernetes_namespace": "capi-system", "kubernetes_pod_name": "capi-5d8f9c7b6-x2x4z"}, want: true},
		"another namespace":        {series: model.Metric{"namespace": "other", "pod": "capi-5d8f9c7b6-x2x4z"}},
		"a longer name":            {series: model.Metric{"namespace": "capi-system", "pod": "capi-kubeadm-5d8f9c7b6-x2x4z", "controller": "cluster"}},
		"no pod, its controller":   {series: model.Metric{"instance": "a:1", "controller": "machine"}, want: true},
		"no pod, a shared one":     {series: model.Metric{"instance": "a:1", "controller": "clustercache"}},
		"a pod that the user gave": {series: model.Metric{"pod": "mine"}, given: model.LabelSet{"pod": "mine"}, want: true},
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
		query := r.FormValue("query")
		if strings.HasSuffix(query, "]") {
			_, _ = io.WriteString(w, `{"status": "success", "data": {"resultType": "matrix", "result": [{"metric": {}, "values": [[1, "1"]]}]}}`)
			return
		}
		var series []string
		for i, instance := range instances {
			for _, name := range providermetrics.Metrics() {
				if strings.Contains(query, name) && (!strings.Contains(query, "instance=") || strings.Contains(query, `"`+instance+`"`)) {
					series = append(series, fmt.Sprintf(`{"metric": {"__name__": %q, "instance": %q, "controller": "cluster"}, "value": [1, "%d"]}`, name, instance, i+1))
				}
			}
		}
		_, _ = fmt.Fprintf(w, `{"status": "success", "data": {"resultType": "vector", "result": [%s]}}`, strings.Join(series, ","))
	}
}

func TestPrometheusFailuresGetTheCauseAndTheFix(t *testing.T) {
	for want, handler := range map[string]http.HandlerFunc{
		"check that it scrapes them":                         leaders(),
		"fewer than two scrapes":                             leaders("a"),
		`two leaders, {instance="a"} and {instance="b"}`:     leaders("a", "b"),
		"401, it refuses the query; give --prometheus-token": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) },
		"403":                          func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) },
		"the root of a Prometheus API": func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "<html>") },
		"larger than 16 MiB":           func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(make([]byte, MaxSize+1)) },
	} {
		server := httptest.NewServer(handler)
		prometheus, err := NewPrometheus(strings.Replace(server.URL, "//", "//user:hunter2@", 1), "", nil)
		if err == nil {
			_, err = prometheus.Window(t.Context(), coreProvider(), time.Hour)
		}
		server.Close()
		if wantError(t, err, want); strings.Contains(fmt.Sprint(err), "hunter2") {
			t.Errorf("the password is shown: %v", err)
		}
	}
}

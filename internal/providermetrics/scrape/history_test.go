package scrape

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os/exec"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/model"

	"github.com/capiflags/capiflags/internal/providermetrics"
)

// proxy stands before a Prometheus. It may edit each query, and returns a prefix for the fields of the answer.
func proxy(t *testing.T, prometheus string, edit func(form url.Values) (fields string)) string {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_ = r.ParseForm()
		fields := edit(r.Form)
		address := prometheus + r.URL.Path + "?" + r.Form.Encode()
		//nolint:gosec // The address is that of the test's own Prometheus.
		request := must(http.NewRequestWithContext(r.Context(), http.MethodGet, address, http.NoBody))
		answer, err := http.DefaultClient.Do(request) //nolint:gosec // As above.
		if err != nil {
			t.Error(err)
			return
		}
		defer answer.Body.Close()
		_, _ = w.Write(bytes.Replace(must(io.ReadAll(answer.Body)), []byte("{"), []byte("{"+fields), 1))
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestPrometheusGivesTheVerdictOfTheSavedScrapes(t *testing.T) {
	if _, err := exec.LookPath("prometheus"); err != nil || testing.Short() {
		t.Skip("needs prometheus on the PATH, and no -short")
	}
	limited, unlimited := madeUp(t, "v2.8.1", ""), madeUp(t, "v2.11.1", `,priority=""`)
	all, end := append(recordings(t), limited, unlimited), time.Now()
	prometheus := startPrometheus(t, all, end)
	source := func(address, job string, r recording) Source {
		labels := model.LabelSet{"job": model.LabelValue(job), "recording": model.LabelValue(r.dir)}
		return must(NewPrometheus(address, "", labels, time.Hour))
	}
	// VictoriaMetrics moves a recent instant query into the past, but not a query for raw samples.
	late := proxy(t, prometheus, func(form url.Values) string {
		visible := end.Add(-10 * time.Second).Unix()
		at, err := strconv.ParseFloat(form.Get("time"), 64)
		if !strings.HasSuffix(form.Get("query"), "]") && (err != nil || at > float64(visible)) {
			form.Set("time", strconv.FormatInt(visible, 10))
		}
		return ""
	})
	for name, store := range map[string]struct{ address, job string }{
		"classic histograms": {prometheus, "classic"},
		"native histograms":  {prometheus, "native"},
		"a late store":       {late, "classic"},
	} {
		t.Run(name, func(t *testing.T) {
			for _, r := range all {
				got, want := summary(r.advice(t, source(store.address, store.job, r))), summary(r.advice(t, r.saved()))
				if got != want {
					t.Errorf("%s:\ngot  %s\nwant %s", r.dir, got, want)
				}
			}
		})
	}
	t.Run("dropped empty labels", func(t *testing.T) {
		old := limited.advice(t, source(prometheus, "classic", limited)).Verdict
		current := unlimited.advice(t, source(prometheus, "classic", unlimited)).Verdict
		if old != providermetrics.Throttled || current != providermetrics.TooFewWorkers {
			t.Errorf("the old release is %s, and the current release is %s", old, current)
		}
	})
	for says, edit := range map[string]func(url.Values) string{
		"a store is down": func(url.Values) string { return `"warnings": ["a store is down"],` },
		"lack series": func(form url.Values) string {
			if at, _ := strconv.ParseFloat(form.Get("time"), 64); at > float64(end.Unix()) {
				form.Set("query", strings.Replace(form.Get("query"), "|rest_client_requests_total", "", 1))
			}
			return ""
		},
	} {
		t.Run("a partial answer", func(t *testing.T) {
			got := limited.advice(t, source(proxy(t, prometheus, edit), "classic", limited))
			if got.Verdict != providermetrics.CannotTell || !strings.Contains(got.Diagnosis, says) {
				t.Errorf("want cannot-tell with %q, got %+v", says, got)
			}
		})
	}
}

func TestAHistogramInBothFormsCountsOnce(t *testing.T) {
	name := model.LabelValue(providermetrics.Histograms[0])
	got := storedFrom(model.Vector{
		{Metric: model.Metric{model.MetricNameLabel: name + "_sum"}, Value: 7},
		{Metric: model.Metric{model.MetricNameLabel: name}, Histogram: &model.SampleHistogram{Sum: 7, Count: 2}},
	})
	if len(got) != 1 || got[string(name)+"_sum"].Value != 7 {
		t.Errorf("got %v", got)
	}
}

func TestAScrapeThatIsStillArrivingIsNotUsed(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		names, points := providermetrics.Metrics, `[10, "1"], [20, "1"], [30, "1"]`
		// The query for the last scrape ends half a step after it.
		if r.FormValue("time") == "35" {
			names = names[:len(names)-1]
		}
		var series []string
		for _, name := range names {
			series = append(series, fmt.Sprintf(`{"metric": {"__name__": %q}, "values": [%s]}`, name, points))
		}
		_, _ = fmt.Fprintf(w, `{"status": "success", "data": {"resultType": "matrix", "result": [%s]}}`,
			strings.Join(series, ","))
	}))
	defer server.Close()
	w, err := must(NewPrometheus(server.URL, "", nil, time.Hour)).history(t.Context(), model.Metric{"pod": "a"})
	if err != nil || w.Interval != 10*time.Second {
		t.Errorf("got %s and %v, want the 10s up to the last whole scrape", w.Interval, err)
	}
}

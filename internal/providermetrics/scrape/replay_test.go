package scrape

import (
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/capiflags/capiflags/internal/providermetrics"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func write(t *testing.T, path, content string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
}

// replay serves the recordings with timestamps, so that one scrape gives Prometheus their whole
// history up to end. Each recording is a pod of its Deployment, and has its folder as a label.
func replay(t *testing.T, all []recording, end time.Time, native bool) (address string) {
	t.Helper()
	format := expfmt.NewFormat(expfmt.TypeTextPlain)
	if native {
		format = expfmt.NewFormat(expfmt.TypeProtoDelim)
	}
	var body bytes.Buffer
	encoder := expfmt.NewEncoder(&body, format)
	for _, r := range all {
		saved, pod := r.saved(), r.provider(t).Target.Object.Name+"-5d8f9c7b6-x2x4z"
		labels := []*dto.LabelPair{{Name: new("pod"), Value: &pod}, {Name: new("recording"), Value: &r.dir}}
		for i, path := range []string{saved.Before, saved.After} {
			at := []time.Time{end.Add(-saved.Interval), end}[i].UnixMilli()
			parser := expfmt.NewTextParser(model.UTF8Validation)
			for name, family := range must(parser.TextToMetricFamilies(strings.NewReader(must(readFile(path))))) {
				if !slices.Contains(storedNames, name) {
					continue
				}
				for _, metric := range family.GetMetric() {
					metric.Label, metric.TimestampMs = append(metric.Label, labels...), &at
					if h := metric.GetHistogram(); h != nil && native {
						// The parser may give the count as a float, which old servers do not take.
						count := new(max(h.GetSampleCount(), uint64(h.GetSampleCountFloat())))
						metric.Histogram = &dto.Histogram{
							SampleCount: count, SampleSum: h.SampleSum, ZeroCount: count, ZeroThreshold: new(1e3),
						}
					}
				}
				if err := encoder.Encode(family); err != nil {
					t.Fatal(err)
				}
			}
		}
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", string(format))
		_, _ = w.Write(body.Bytes())
	}))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

// startPrometheus runs the real Prometheus on loopback, and returns its URL once it holds the
// recordings twice: in the job "classic", and with native histograms in the job "native".
func startPrometheus(t *testing.T, all []recording, end time.Time) string {
	t.Helper()
	dir := t.TempDir()
	write(t, filepath.Join(dir, "prometheus.yml"), fmt.Sprintf(`
global: {scrape_interval: 3s}
scrape_configs:
- {job_name: classic, static_configs: [{targets: [%q]}]}
- {job_name: native, static_configs: [{targets: [%q]}]}
`, replay(t, all, end, false), replay(t, all, end, true)))
	log := must(os.Create(filepath.Join(dir, "log")))
	defer log.Close()
	// Prometheus chooses the port, as another test could take a port that was chosen for it.
	cmd := exec.CommandContext(t.Context(), "prometheus", "--config.file=prometheus.yml", "--storage.tsdb.path=data",
		"--enable-feature=native-histograms", "--web.listen-address=127.0.0.1:0")
	cmd.Dir, cmd.Env, cmd.Stderr = dir, []string{}, log
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if _ = cmd.Wait(); t.Failed() {
			t.Logf("%s", must(os.ReadFile(log.Name())))
		}
	})
	listening := regexp.MustCompile(`"Listening on".* address=(\S+)\s`)
	for start := time.Now(); time.Since(start) < 2*time.Minute; time.Sleep(250 * time.Millisecond) {
		match := listening.FindSubmatch(must(os.ReadFile(log.Name())))
		if match == nil {
			continue
		}
		address := "http://" + string(match[1])
		client := must(NewPrometheus(address, "", nil, time.Hour))
		if up, _ := query[model.Vector](t.Context(), client, "up == 1", time.Time{}); len(up) == 2 {
			return address
		}
	}
	t.Fatal("Prometheus did not scrape the recordings")
	return ""
}

// madeUp returns a recording of AWS with full workers, and with requests at the
// rate to which controller-runtime before v0.21 limits them.
func madeUp(t *testing.T, version, priority string) recording {
	t.Helper()
	r := recording{Seconds: 20, dir: t.TempDir()}
	write(t, r.dir+"/deployment.yaml", `
metadata: {name: capa, labels: {cluster.x-k8s.io/provider: infrastructure-aws}}
spec: {template: {spec: {containers: [
  {name: manager, image: "example.com/manager:`+version+`", args: [--awsmachine-concurrency=2]}]}}}`)
	for path, reconciles := range map[string]int{r.saved().Before: 1000, r.saved().After: 1040} {
		scrape := regexp.MustCompile("workqueue_depth.*").ReplaceAllString(leaderScrape(reconciles),
			`workqueue_depth{name="cluster"`+priority+"} 50")
		scrape += fmt.Sprintf(`rest_client_requests_total{code="200",host="a",method="PATCH"} %d`+"\n", 10*reconciles)
		write(t, path, strings.ReplaceAll(scrape, `"cluster"`, `"awsmachine"`))
	}
	return r
}

func summary(a providermetrics.Advice) string {
	if a.Verdict == providermetrics.CannotTell {
		return string(a.Verdict)
	}
	return fmt.Sprintf("%s: %s\n%+v\n%q\n%+v\n%+v",
		a.Verdict, a.Diagnosis, a.Changes, a.Notes, a.WorkerCounts, a.Controllers)
}

package scrape

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
)

// leaderScrape is the scrape of a leader that has reconciled the given number of times.
func leaderScrape(reconciles int) string {
	return fmt.Sprintf(`# TYPE controller_runtime_active_workers gauge
controller_runtime_active_workers{controller="cluster"} 1
controller_runtime_max_concurrent_reconciles{controller="cluster"} 2
# TYPE controller_runtime_reconcile_time_seconds histogram
controller_runtime_reconcile_time_seconds_bucket{controller="cluster",le="+Inf"} %[1]d
controller_runtime_reconcile_time_seconds_sum{controller="cluster"} %[1]d
controller_runtime_reconcile_time_seconds_count{controller="cluster"} %[1]d
controller_runtime_reconcile_total{controller="cluster",result="success"} %[1]d
process_cpu_seconds_total 1
process_start_time_seconds 1.7e+09
workqueue_adds_total{name="cluster"} %[1]d
workqueue_depth{name="cluster"} 0
workqueue_unfinished_work_seconds{name="cluster"} 0
# TYPE workqueue_work_duration_seconds histogram
workqueue_work_duration_seconds_bucket{name="cluster",le="+Inf"} %[1]d
workqueue_work_duration_seconds_sum{name="cluster"} %[1]d
workqueue_work_duration_seconds_count{name="cluster"} %[1]d
`, reconciles)
}

func wantError(t *testing.T, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got %v, want %q", err, part)
		}
	}
}

func TestAScrapeThatIsCutAnywhereIsRefused(t *testing.T) {
	whole := leaderScrape(7)
	// Only the last newline may be missing, as a shell's $(...) drops it.
	for size := range len(whole) - 1 {
		if _, err := parse(whole[:size]); err == nil {
			t.Errorf("accepted:\n%s", whole[:size])
		}
	}
	crlf := strings.ReplaceAll(whole, "\n", "\r\n")
	padded := strings.ReplaceAll(whole, "\n", " \t\n")
	for _, saved := range []string{whole, strings.TrimSpace(whole), crlf, padded, "\n" + whole + "\n\n"} {
		if sample, err := parse(saved); err != nil || !sample.Leads() {
			t.Errorf("%v for %q", err, saved)
		}
	}
}

func TestBadScrapesGetTheCauseAndTheFix(t *testing.T) {
	t.Chdir(t.TempDir())
	save := func(name, text string) string {
		if err := os.WriteFile(name, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return name
	}
	good := save("good.txt", leaderScrape(20))
	untyped := strings.ReplaceAll(leaderScrape(30), "# TYPE", "#")
	notANumber := strings.Replace(leaderScrape(30), "seconds_total 1", "seconds_total NaN", 1)
	for want, text := range map[string]string{
		"swap --before and --after":         leaderScrape(10),
		"bad.txt: it is larger than 16 MiB": strings.Repeat("# comment\n", maxSize/10+1),
		`line 1, "Unauthorized"`:            "Unauthorized\n",
		`line 1, "<html>\x1b[31m"`:          "<html>\x1b[31m\n</html>\n",
		"not a provider's":                  "process_cpu_seconds_total 1\nprocess_start_time_seconds 1\n",
		"impossible value NaN":              notANumber,
		"more than one scrape":              leaderScrape(30) + leaderScrape(40),
		"a file of its own":                 untyped + untyped,
		"repeats the process_start_time":    untyped + `process_start_time_seconds{pod="other"} 1`,
		"controllers of infrastructure-aws": strings.ReplaceAll(leaderScrape(30), `"cluster"`, `"awsmachine"`),
	} {
		_, err := Saved{good, save("bad.txt", text), time.Minute}.Window(t.Context(), coreProvider())
		wantError(t, err, want)
	}
	w, err := Saved{good, good, time.Minute}.Window(t.Context(), coreProvider())
	if err != nil || w.Unusable == "" {
		t.Errorf("one file twice gave %+v, %v", w, err)
	}
}

func endpointOf(t *testing.T, server *httptest.Server, token string) endpoint {
	t.Helper()
	t.Cleanup(server.Close)
	address := server.Listener.Addr().String()
	return endpoint{address: address, secure: server.TLS != nil, account: "ns/reader", token: token}
}

func status(code int) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Location", "/elsewhere")
		w.WriteHeader(code)
	}
}

func TestASecureEndpointIsNotRetriedInPlainHTTP(t *testing.T) {
	handler := func(http.ResponseWriter, *http.Request) { t.Error("a request was sent in plain HTTP") }
	e := endpointOf(t, httptest.NewServer(http.HandlerFunc(handler)), "token")
	e.secure = true
	_, _, err := e.read(t.Context())
	wantError(t, err, "serves plain HTTP", "capiflags learn")
}

func TestTheTokenGoesToSecureEndpointsOnly(t *testing.T) {
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if sent := r.Header.Get("Authorization") == "Bearer token"; sent != (r.TLS != nil) {
			t.Errorf("the token was sent: %t; over TLS: %t", sent, r.TLS != nil)
		}
		_, _ = io.WriteString(w, leaderScrape(7))
	})
	for _, server := range []*httptest.Server{httptest.NewTLSServer(handler), httptest.NewServer(handler)} {
		if sample, _, err := endpointOf(t, server, "token").read(t.Context()); err != nil || !sample.Leads() {
			t.Errorf("%s: %v", server.URL, err)
		}
	}
}

func TestAnEndpointsRefusalGetsTheCauseAndTheFix(t *testing.T) {
	abort := func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }
	for name, test := range map[string]struct {
		token   string
		handler http.HandlerFunc
		want    string
	}{
		"no token": {
			"", status(http.StatusUnauthorized), "401, the endpoint wants a token; give --service-account",
		},
		"a bad token": {"token", status(http.StatusUnauthorized), "does not accept the token of ns/reader"},
		"no right": {
			"token", status(http.StatusForbidden), "403, ns/reader may not get the URL /metrics; bind it",
		},
		"no review":     {"token", status(http.StatusInternalServerError), "TokenReviews"},
		"a redirect":    {"token", status(http.StatusFound), "302"},
		"another port":  {"", status(http.StatusNotFound), "serves its metrics on that port"},
		"a lost answer": {"", abort, "no answer"},
		"cut off": {"", func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", "100000")
			_, _ = io.WriteString(w, leaderScrape(7))
		}, "cut off"},
		"endless": {"", func(w http.ResponseWriter, _ *http.Request) {
			for err := error(nil); err == nil; {
				_, err = io.WriteString(w, strings.Repeat("# comment\n", 10000))
			}
		}, "larger than 16 MiB"},
	} {
		t.Run(name, func(t *testing.T) {
			_, _, err := endpointOf(t, httptest.NewTLSServer(test.handler), test.token).read(t.Context())
			wantError(t, err, test.want)
		})
	}
}

func TestTheMetricsPortComesFromTheArgumentsOrElseItsName(t *testing.T) {
	named := []corev1.ContainerPort{{Name: "healthz", ContainerPort: 9440}, {Name: "metrics", ContainerPort: 8443}}
	for address, want := range map[string]int{"localhost:8080": 8080, "[::1]:81": 81, "$(ADDRESS)": 8443, "0": 0} {
		if got, err := metricsPort(address, named); got != want || (err != nil) != (want == 0) {
			t.Errorf("%s gives %d, %v; want %d", address, got, err, want)
		}
	}
	_, err := metricsPort("", named[:1])
	wantError(t, err, "--prometheus")
}

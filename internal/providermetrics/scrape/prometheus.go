package scrape

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/prometheus/client_golang/api"
	promv1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"

	"github.com/capiflags/capiflags/internal/providermetrics"
	"github.com/capiflags/capiflags/internal/text"
)

// The usual names of the labels that identify a pod in Prometheus.
var (
	namespaceLabels = []model.LabelName{"namespace", "kubernetes_namespace"}
	podLabels       = []model.LabelName{"pod", "kubernetes_pod_name"}
)

// Prometheus reads a provider's history from a Prometheus server.
type Prometheus struct {
	api      promv1.API
	address  string
	labels   model.LabelSet
	interval time.Duration
}

// NewPrometheus returns a client that reads only series with the given labels.
// The token may be empty.
func NewPrometheus(address, token string, labels model.LabelSet, interval time.Duration) (*Prometheus, error) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return nil, errors.New("--prometheus wants a URL, such as http://localhost:9090")
	}
	client, err := api.NewClient(api.Config{Address: address, Client: &http.Client{
		Transport: prometheusTransport{token}, Timeout: scrapeTimeout, CheckRedirect: noRedirect,
	}})
	shown := text.WithoutCredentials(parsed.String())
	return &Prometheus{api: promv1.NewAPI(client), address: shown, labels: labels, interval: interval}, err
}

// Window returns the first and the last scrape of the provider's leader within
// the past interval.
func (s *Prometheus) Window(ctx context.Context, p *providermetrics.Provider) (w providermetrics.Window, err error) {
	gauge, err := s.leader(ctx, p)
	w = noLeader
	if gauge != nil {
		w, err = s.history(ctx, gauge)
	}
	if err == nil {
		err = checkOwner(p, w.After, "correct --prometheus-label, or choose with --provider")
	}
	if partial, ok := errors.AsType[partialError](err); ok {
		return providermetrics.Window{Source: "Prometheus", Unusable: partial.Error()}, nil
	} else if err != nil {
		return w, fmt.Errorf("reading Prometheus at %s: %w", s.address, err)
	}
	return w, nil
}

// leader returns the labels of one worker gauge of the provider's leader. It
// returns nil if Prometheus sees only standbys.
func (s *Prometheus) leader(ctx context.Context, p *providermetrics.Provider) (leader model.Metric, err error) {
	gauges := selector(s.labels, providermetrics.WorkersMetric, providermetrics.LeaderMetric)
	series, err := query[model.Vector](ctx, s, gauges, time.Time{})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(series, func(a, b *model.Sample) int {
		return strings.Compare(a.Metric.String(), b.Metric.String())
	})
	var leading providermetrics.Sample
	var standby bool
	tried := map[model.Fingerprint]bool{}
	for _, one := range series {
		target := targetOf(one.Metric)
		if tried[target.Fingerprint()] || !s.belongsTo(p, one.Metric) {
			continue
		}
		if one.Metric[model.MetricNameLabel] == providermetrics.LeaderMetric {
			standby = standby || one.Value == 0
			continue
		}
		tried[target.Fingerprint()] = true
		switch sample, err := s.current(ctx, target); {
		case err != nil:
			return nil, err
		case !sample.Leads():
			standby = true
		case leader == nil:
			leader, leading = one.Metric, sample
		case !sample.SameProcess(leading): // Two jobs may scrape one pod.
			return nil, fmt.Errorf("it has two leaders, %s and %s; choose one with --prometheus-label",
				describe(targetOf(leader)), describe(target))
		}
	}
	if leader == nil && !standby {
		return nil, fmt.Errorf("it has no %s of this Deployment's pods; check that it scrapes them, "+
			"or name the target with --prometheus-label pod=NAME or instance=ADDRESS", providermetrics.WorkersMetric)
	}
	return leader, nil
}

// belongsTo reports whether a series is the provider's. It goes by the pod's name
// or, without a pod label, by the controller's name. The user's labels override both.
func (s *Prometheus) belongsTo(p *providermetrics.Provider, series model.Metric) bool {
	given := func(name model.LabelName) bool { return s.labels[name] != "" }
	if given(model.InstanceLabel) || slices.ContainsFunc(podLabels, given) {
		return true
	}
	object := p.Target.Object
	for _, name := range namespaceLabels {
		value := string(series[name])
		if value != "" && !given(name) && object.Namespace != "" && value != object.Namespace {
			return false
		}
	}
	for _, name := range podLabels {
		if pod := string(series[name]); pod != "" {
			return isPodOf(object.Name, pod)
		}
	}
	return series["controller"] != "" && p.Reconciles(string(series["controller"]))
}

// isPodOf reports whether a pod has a name that the Deployment would give it: the
// Deployment's name and a hash, cut to 58 characters, and then five random characters.
func isPodOf(deployment, pod string) bool {
	const longestBase = 58
	base := deployment + "-"
	suffix, found := strings.CutPrefix(pod, base[:min(len(base), longestBase)])
	return found && podSuffix.MatchString(suffix)
}

var podSuffix = regexp.MustCompile("^([a-z0-9]*-)?[a-z0-9]{5,}$")

// partialError says that the server answered with only a part of its data, and why.
type partialError string

func (e partialError) Error() string {
	return "Prometheus gave a partial answer, " + string(e) + "; measure again when it has all its data"
}

// query evaluates an expression. The zero time means now, by the server's clock.
func query[T model.Vector | model.Matrix](ctx context.Context, s *Prometheus, promQL string, at time.Time) (T, error) {
	const checkURL = "check that the URL is the root of a Prometheus API"
	value, warnings, err := s.api.Query(ctx, promQL, at)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, failure.Err
	} else if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return nil, fmt.Errorf("its answer is larger than %d MiB; "+
			"narrow it with --prometheus-label, or give a shorter --interval", maxSize>>20)
	} else if err != nil {
		return nil, fmt.Errorf("%s; %s", text.Clip(err.Error(), 120), checkURL)
	}
	// A plain selector draws a warning only when a store behind the server has failed.
	if len(warnings) > 0 {
		warning := text.Clip(text.WithoutCredentials(warnings[0]), 200)
		return nil, partialError("with the warning " + strconv.Quote(warning))
	}
	result, ok := value.(T)
	if !ok {
		return nil, errors.New("its answer has the wrong type; " + checkURL)
	}
	return result, nil
}

// targetOf returns the labels that Prometheus added to a gauge.
func targetOf(gauge model.Metric) model.LabelSet {
	target := model.LabelSet(gauge).Clone()
	delete(target, model.MetricNameLabel)
	delete(target, "controller")
	return target
}

// selector returns PromQL for the series with these labels and, if any are
// given, one of these names. PromQL quotes strings as Go does.
func selector(labels model.LabelSet, metrics ...string) string {
	var matchers []string
	if len(metrics) > 0 {
		matchers = append(matchers, model.MetricNameLabel+"=~"+strconv.Quote(strings.Join(metrics, "|")))
	}
	for _, name := range slices.Sorted(maps.Keys(labels)) {
		key := string(name)
		if !model.LegacyValidation.IsValidLabelName(key) {
			key = strconv.Quote(key)
		}
		matchers = append(matchers, key+"="+strconv.Quote(string(labels[name])))
	}
	return "{" + strings.Join(matchers, ",") + "}"
}

func describe(target model.LabelSet) string { return text.Clip(selector(target), 300) }

// prometheusTransport adds the token, limits the size of the answer, and explains a refusal.
type prometheusTransport struct{ token string }

func (t prometheusTransport) RoundTrip(request *http.Request) (*http.Response, error) {
	if t.token != "" {
		request = request.Clone(request.Context())
		request.Header.Set("Authorization", "Bearer "+t.token)
	}
	response, err := api.DefaultRoundTripper.RoundTrip(request)
	if err != nil {
		return nil, fmt.Errorf("%w; check the URL", err)
	}
	if status := response.StatusCode; status == http.StatusUnauthorized || status == http.StatusForbidden {
		_ = response.Body.Close()
		return nil, fmt.Errorf("%d, it refuses the query; "+
			"give --prometheus-token-file, or a user and password in the URL, with read access", status)
	}
	response.Body = http.MaxBytesReader(nil, response.Body, maxSize)
	return response, nil
}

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

// The usual names of the labels by which Prometheus knows a pod.
var (
	namespaceLabels = []model.LabelName{"namespace", "kubernetes_namespace"}
	podLabels       = []model.LabelName{"pod", "kubernetes_pod_name"}
)

// Prometheus reads a provider's history from a Prometheus server.
type Prometheus struct {
	api     promv1.API
	address string
	labels  model.LabelSet
}

// NewPrometheus returns a client that reads only series with the given labels.
// The token may be empty.
func NewPrometheus(address, token string, labels model.LabelSet) (*Prometheus, error) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || parsed.Scheme != "http" && parsed.Scheme != "https" {
		return nil, errors.New("--prometheus wants a URL, such as http://localhost:9090")
	}
	client, err := api.NewClient(api.Config{Address: address, Client: &http.Client{
		Transport: prometheusTransport{token}, Timeout: scrapeTimeout,
		// A redirect leads to a login page, and must not be sent the token.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}})
	return &Prometheus{api: promv1.NewAPI(client), address: parsed.Redacted(), labels: labels}, err
}

// Window returns the first and the last scrape of the provider's leader within
// the past interval.
func (s *Prometheus) Window(ctx context.Context, p *providermetrics.Provider, interval time.Duration) (providermetrics.Window, error) {
	w, err := s.window(ctx, p, interval)
	if err != nil {
		err = fmt.Errorf("reading Prometheus at %s: %w", s.address, err)
	}
	return w, err
}

func (s *Prometheus) window(ctx context.Context, p *providermetrics.Provider, interval time.Duration) (w providermetrics.Window, err error) {
	gauge, err := s.leader(ctx, p)
	if err != nil {
		return w, err
	}
	if gauge == nil {
		return noLeader, nil
	}
	// Only a leader has the worker gauge, and its raw samples carry the times of the scrapes.
	history, err := query[model.Matrix](ctx, s, selector(model.LabelSet(gauge))+"["+model.Duration(interval).String()+"]", time.Time{})
	if err != nil {
		return w, err
	}
	if len(history) == 0 || len(history[0].Values) < 2 {
		return w, fmt.Errorf("it has fewer than two scrapes of the leader from the past %s; wait, or give a longer --interval", text.Duration(interval))
	}
	scrapes, target := history[0].Values, targetOf(gauge)
	first, last := scrapes[0].Timestamp, scrapes[len(scrapes)-1].Timestamp
	w = providermetrics.Window{Source: "Prometheus, " + describe(target), Interval: last.Sub(first)}
	if w.Before, err = s.sample(ctx, target, first.Time()); err != nil {
		return w, err
	}
	w.After, err = s.sample(ctx, target, last.Time())
	return w, err
}

// leader returns the labels of one worker gauge of the provider's leader. It
// returns none if Prometheus sees only standbys.
func (s *Prometheus) leader(ctx context.Context, p *providermetrics.Provider) (leader model.Metric, err error) {
	series, err := query[model.Vector](ctx, s, selector(s.labels, providermetrics.WorkersMetric, providermetrics.LeaderMetric), time.Time{})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(series, func(a, b *model.Sample) int { return strings.Compare(a.Metric.String(), b.Metric.String()) })
	var leading providermetrics.Sample
	var standby bool
	tried := map[model.Fingerprint]bool{}
	for _, one := range series {
		target, isGauge := targetOf(one.Metric), one.Metric[model.MetricNameLabel] == providermetrics.WorkersMetric
		if tried[target.Fingerprint()] || !s.belongsTo(p, one.Metric) {
			continue
		}
		if !isGauge {
			standby = standby || one.Value == 0
			continue
		}
		tried[target.Fingerprint()] = true
		switch sample, err := s.sample(ctx, target, time.Time{}); {
		case err != nil:
			return nil, err
		case !sample.Leads():
			standby = true
		case leader == nil:
			leader, leading = one.Metric, sample
		case !sample.SameProcess(leading): // Two jobs may scrape one pod.
			return nil, fmt.Errorf("it has two leaders, %s and %s; choose one with --prometheus-label", describe(targetOf(leader)), describe(target))
		}
	}
	if leader == nil && !standby {
		return nil, fmt.Errorf("it has no %s of this Deployment's pods; check that it scrapes them, or name the target with --prometheus-label pod=NAME or instance=ADDRESS",
			providermetrics.WorkersMetric)
	}
	return leader, nil
}

// belongsTo reports whether a series is the provider's. Where Prometheus does not
// know the pod, the controller's name has to tell. The user's labels overrule both.
func (s *Prometheus) belongsTo(p *providermetrics.Provider, series model.Metric) bool {
	if slices.ContainsFunc(append(slices.Clone(podLabels), model.InstanceLabel), func(name model.LabelName) bool { return s.labels[name] != "" }) {
		return true
	}
	object := p.Target.Object
	for _, name := range namespaceLabels {
		if value := string(series[name]); value != "" && s.labels[name] == "" && object.Namespace != "" && value != object.Namespace {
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

// isPodOf reports whether a pod is named as a Deployment's are: that name and a
// hash, cut to 58 characters, and five more.
func isPodOf(deployment, pod string) bool {
	const longestBase = 58
	base := deployment + "-"
	matched, _ := regexp.MatchString("^"+regexp.QuoteMeta(base[:min(len(base), longestBase)])+"([a-z0-9]*-)?[a-z0-9]{5,}$", pod)
	return matched
}

func (s *Prometheus) sample(ctx context.Context, target model.LabelSet, at time.Time) (providermetrics.Sample, error) {
	series, err := query[model.Vector](ctx, s, selector(target, providermetrics.Metrics()...), at)
	if err != nil {
		return providermetrics.Sample{}, err
	}
	sample, err := providermetrics.NewSample(series)
	if _, missing := errors.AsType[*providermetrics.MissingError](err); missing {
		err = fmt.Errorf("%w for %s; check that no relabelling drops it", err, describe(target))
	}
	return sample, err
}

// query evaluates an expression. The zero time is the server's present.
func query[T model.Vector | model.Matrix](ctx context.Context, s *Prometheus, expression string, at time.Time) (T, error) {
	value, _, err := s.api.Query(ctx, expression, at)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		return nil, failure.Err
	} else if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return nil, fmt.Errorf("its answer is larger than %d MiB; narrow it with --prometheus-label, or give a shorter --interval", MaxSize>>20)
	} else if err != nil {
		return nil, fmt.Errorf("%s; check that the URL is the root of a Prometheus API", text.Clip(err.Error(), 120))
	}
	result, ok := value.(T)
	if !ok {
		return nil, errors.New("its answer has the wrong type; check that the URL is the root of a Prometheus API")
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
// given, one of these names. PromQL's strings are Go's, so quoting keeps a label text.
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

// prometheusTransport adds the token, bounds the answer, and explains a refusal.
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
		return nil, fmt.Errorf("%d, it refuses the query; give --prometheus-token-file, or a user and password in the URL, that may read it", status)
	}
	response.Body = http.MaxBytesReader(nil, response.Body, MaxSize)
	return response, nil
}

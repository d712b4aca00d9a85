package scrape

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/prometheus/common/model"

	"github.com/capiflags/capiflags/internal/providermetrics"
	"github.com/capiflags/capiflags/internal/text"
)

var storedNames = slices.Concat(providermetrics.Metrics, providermetrics.Histograms)

// history returns the window of the target that has this worker gauge.
func (s *Prometheus) history(ctx context.Context, gauge model.Metric) (w providermetrics.Window, err error) {
	target := targetOf(gauge)
	// Only a leader has the worker gauge. A process that has just become the leader has older scrapes as a standby.
	times, err := s.scrapeTimes(ctx, selector(model.LabelSet(gauge)))
	if err == nil && len(times) < 2 {
		times, err = s.scrapeTimes(ctx, selector(target, providermetrics.StartTimeMetric))
	}
	if err != nil {
		return w, err
	} else if len(times) < 2 {
		return w, fmt.Errorf("it has fewer than two scrapes of the leader from the past %s; "+
			"wait, or give a longer --interval", text.Duration(s.interval))
	}
	first, last := times[0], len(times)-1
	step := times[last].Sub(first) / time.Duration(last)
	before, err := s.scrapeAt(ctx, target, first, step)
	if err != nil {
		return w, err
	}
	// A store that is fed by remote write may have received only a part of the last scrape.
	for _, end := range slices.Backward(times[max(1, last-1):]) {
		after, err := s.scrapeAt(ctx, target, end, step)
		if err != nil {
			return w, err
		}
		if after.continues(before) {
			w = providermetrics.Window{Source: "Prometheus, " + describe(target), Interval: end.Sub(first)}
			var beforeErr, afterErr error
			w.Before, beforeErr = before.sample(target)
			w.After, afterErr = after.sample(target)
			return w, cmp.Or(beforeErr, afterErr)
		}
	}
	return w, partialError("as its last scrapes lack series that the first scrape has")
}

func (s *Prometheus) scrapeTimes(ctx context.Context, series string) (times []model.Time, err error) {
	history, err := query[model.Matrix](ctx, s, over(series, s.interval), time.Time{})
	if len(history) > 0 {
		for _, point := range history[0].Values {
			times = append(times, point.Timestamp)
		}
	}
	return times, err
}

// scrapeAt returns a target's scrape, where step is the time between scrapes. It asks for raw
// samples, because VictoriaMetrics answers an instant query for a recent time with older data.
func (s *Prometheus) scrapeAt(ctx context.Context, target model.LabelSet, at model.Time, step time.Duration) (
	stored, error,
) {
	around := over(selector(target, storedNames...), step)
	matrix, err := query[model.Matrix](ctx, s, around, at.Add(step/2).Time())
	distance := func(a, b *model.Sample) int {
		return cmp.Compare(a.Timestamp.Sub(at).Abs(), b.Timestamp.Sub(at).Abs())
	}
	var nearest model.Vector
	for _, series := range matrix {
		var points model.Vector
		for _, p := range series.Values {
			points = append(points, &model.Sample{Metric: series.Metric, Timestamp: p.Timestamp, Value: p.Value})
		}
		for _, p := range series.Histograms {
			point := model.Sample{Metric: series.Metric, Timestamp: p.Timestamp, Histogram: p.Histogram}
			points = append(points, &point)
		}
		if len(points) > 0 {
			nearest = append(nearest, slices.MinFunc(points, distance))
		}
	}
	return storedFrom(nearest), err
}

// current returns a target's newest sample.
func (s *Prometheus) current(ctx context.Context, target model.LabelSet) (providermetrics.Sample, error) {
	series, err := query[model.Vector](ctx, s, selector(target, storedNames...), time.Time{})
	if err != nil {
		return providermetrics.Sample{}, err
	}
	return storedFrom(series).sample(target)
}

func over(series string, period time.Duration) string {
	return fmt.Sprintf("%s[%s]", series, model.Duration(period))
}

// stored is one scrape as Prometheus has it, by each series' name and labels.
type stored map[string]*model.Sample

// storedFrom turns each native histogram into the sum and the count of a classic histogram.
// A server that keeps both forms thus gives each series once.
func storedFrom(series model.Vector) stored {
	all := stored{}
	for _, one := range series {
		if one.Histogram == nil {
			all[one.Metric.String()] = one
			continue
		}
		parts := map[model.LabelValue]model.FloatString{"_sum": one.Histogram.Sum, "_count": one.Histogram.Count}
		for suffix, value := range parts {
			metric := one.Metric.Clone()
			metric[model.MetricNameLabel] += suffix
			if slices.Contains(providermetrics.Metrics, string(metric[model.MetricNameLabel])) {
				all[metric.String()] = &model.Sample{Metric: metric, Value: model.SampleValue(value)}
			}
		}
	}
	return all
}

// continues reports whether a scrape has every series of an earlier scrape, or is of another process.
// A process never drops one of these series.
func (s stored) continues(earlier stored) bool {
	whole := true
	for key, old := range earlier {
		if s[key] == nil {
			whole = false
		} else if old.Metric[model.MetricNameLabel] == providermetrics.StartTimeMetric && s[key].Value != old.Value {
			return true
		}
	}
	return whole
}

func (s stored) sample(target model.LabelSet) (providermetrics.Sample, error) {
	var series model.Vector
	for _, key := range slices.Sorted(maps.Keys(s)) {
		series = append(series, s[key])
	}
	sample, err := providermetrics.NewSample(series)
	if _, missing := errors.AsType[*providermetrics.MissingError](err); missing {
		err = fmt.Errorf("%w for %s; check that no relabelling drops it", err, describe(target))
	}
	return sample, err
}

package scrape

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/capiflags/capiflags/internal/providermetrics"
	"github.com/capiflags/capiflags/internal/text"
)

// lastFamily ends the scrape of a process that has a queue, since families are sorted by name.
const lastFamily = "workqueue_work_duration_seconds"

// parse reads Prometheus' text format. Its errors name the fix.
func parse(scrape string) (sample providermetrics.Sample, err error) {
	if len(scrape) > maxSize {
		return sample, fmt.Errorf("it is larger than %d MiB, far more than one provider's metrics; "+
			"read only that provider's /metrics", maxSize>>20)
	}
	lines := strings.Split(strings.TrimSpace(scrape), "\n")
	for i := range lines {
		lines[i] = strings.TrimSpace(lines[i])
	}
	if err := checkSingle(lines); err != nil {
		return sample, err
	}
	if sample, err = decode(strings.Join(lines, "\n") + "\n"); err != nil {
		err = fmt.Errorf("%w; get the whole of the provider's /metrics again", err)
	}
	return sample, err
}

// checkSingle refuses joined scrapes, whose counters would add up.
func checkSingle(lines []string) error {
	first := map[string]int{}
	for i, line := range lines {
		name := line[:max(0, strings.IndexAny(line, "{ \t"))]
		if !slices.Contains(providermetrics.Metrics, name) {
			continue
		}
		series := name
		// A process has one start time, whatever labels a collector has added.
		if name != providermetrics.StartTimeMetric {
			series = line[:max(len(name), strings.LastIndexByte(line, '}'))]
		}
		if first[series] > 0 {
			return fmt.Errorf("line %d repeats the %s of line %d, so it holds more than one scrape; "+
				"save each scrape in a file of its own", i+1, name, first[series])
		}
		first[series] = i + 1
	}
	return nil
}

func decode(scrape string) (sample providermetrics.Sample, err error) {
	if scrape == "\n" {
		return sample, errors.New("the scrape is empty")
	}
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(scrape))
	if syntax, ok := errors.AsType[expfmt.ParseError](err); ok {
		if syntax.Line > 1 && syntax.Line >= strings.Count(scrape, "\n") {
			return sample, fmt.Errorf("the scrape is cut off in line %d", syntax.Line)
		}
		line := strings.SplitN(scrape, "\n", syntax.Line+1)[syntax.Line-1]
		return sample, fmt.Errorf("line %d, %s, does not belong in a scrape: %s",
			syntax.Line, text.Quote(line), text.Clip(syntax.Msg, 80))
	} else if err != nil {
		return sample, err
	}
	series, err := expfmt.ExtractSamples(&expfmt.DecodeOptions{}, slices.Collect(maps.Values(families))...)
	if err != nil {
		return sample, err
	}
	sample, err = providermetrics.NewSample(series)
	if _, missing := errors.AsType[*providermetrics.MissingError](err); missing {
		return sample, fmt.Errorf("%w, so the scrape is cut off, filtered or not a provider's", err)
	}
	if err == nil && completeQueues(families) < len(families[providermetrics.QueueAddsMetric].GetMetric()) {
		return sample, fmt.Errorf("the scrape is cut off, as it does not end with %s for every queue", lastFamily)
	}
	return sample, err
}

// completeQueues counts the queues whose last line is in the scrape. The text
// format has no end marker, so nothing else reveals a cut between two lines.
func completeQueues(families map[string]*dto.MetricFamily) int {
	// Without its TYPE line, a histogram's count is a family of its own.
	count := len(families[lastFamily+"_count"].GetMetric())
	for _, metric := range families[lastFamily].GetMetric() {
		if histogram := metric.GetHistogram(); histogram != nil && histogram.SampleCount != nil {
			count++
		}
	}
	return count
}

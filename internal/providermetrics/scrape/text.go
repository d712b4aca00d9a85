// Package scrape gets two samples of a provider's metrics: from saved scrapes,
// from its leader through a port-forward, or from a Prometheus server.
package scrape

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	dto "github.com/prometheus/client_model/go"
	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/capiflags/capiflags/internal/providermetrics"
	"github.com/capiflags/capiflags/internal/text"
)

// MaxSize bounds a scrape, or an answer of Prometheus. A provider's scrape has
// some hundred kibibytes.
const MaxSize = 16 << 20

var errTooLarge = fmt.Errorf("it is larger than %d MiB, far more than one provider's metrics; read that provider's /metrics alone", MaxSize>>20)

// lastFamily ends the scrape of a process that has a queue, since families are sorted by name.
const lastFamily = "workqueue_work_duration_seconds"

// File is a saved scrape.
type File struct{ Name, Text string }

// ReadFile reads a saved scrape in UTF-8 or UTF-16, but no more of it than shows that it is too large.
func ReadFile(path string) (File, error) {
	file, err := os.Open(path)
	if err != nil {
		return File{}, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), MaxSize+1))
	return File{path, string(content)}, err
}

// Saved compares two scrapes that were taken an interval apart.
func Saved(before, after File, interval time.Duration) (w providermetrics.Window, err error) {
	w = providermetrics.Window{Source: before.Name + " and " + after.Name, Interval: interval}
	if w.Before, err = parse(before.Text); err != nil {
		return w, fmt.Errorf("%s: %w", before.Name, err)
	}
	if w.After, err = parse(after.Text); err != nil {
		return w, fmt.Errorf("%s: %w", after.Name, err)
	}
	if w.After.Precedes(w.Before) {
		return w, fmt.Errorf("%s was taken before %s, as its counters are lower; swap --before and --after", after.Name, before.Name)
	}
	if before.Text == after.Text {
		w.Unusable = "both files hold the same scrape; take the second one later"
	}
	return w, nil
}

// parse reads Prometheus' text format.
func parse(scrape string) (providermetrics.Sample, error) {
	const fix = "get the whole of the provider's /metrics again"
	if len(scrape) > MaxSize {
		return providermetrics.Sample{}, errTooLarge
	}
	scrape = strings.TrimSpace(strings.ReplaceAll(scrape, "\r\n", "\n")) + "\n"
	if scrape == "\n" {
		return providermetrics.Sample{}, errors.New("the scrape is empty; " + fix)
	}
	parser := expfmt.NewTextParser(model.UTF8Validation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(scrape))
	if syntax, ok := errors.AsType[expfmt.ParseError](err); ok {
		if syntax.Line > 1 && syntax.Line >= strings.Count(scrape, "\n") {
			return providermetrics.Sample{}, fmt.Errorf("the scrape is cut off in line %d; %s", syntax.Line, fix)
		}
		line := strings.SplitN(scrape, "\n", syntax.Line+1)[syntax.Line-1]
		return providermetrics.Sample{}, fmt.Errorf("line %d, %s, does not belong in a scrape: %s; %s", syntax.Line, text.Quote(line), text.Clip(syntax.Msg, 80), fix)
	} else if err != nil {
		return providermetrics.Sample{}, err
	}
	series, err := expfmt.ExtractSamples(&expfmt.DecodeOptions{}, slices.Collect(maps.Values(families))...)
	if err != nil {
		return providermetrics.Sample{}, err
	}
	sample, err := providermetrics.NewSample(series)
	if _, missing := errors.AsType[*providermetrics.MissingError](err); missing {
		return sample, fmt.Errorf("%w, so the scrape is cut off, filtered or not a provider's; %s", err, fix)
	} else if err != nil {
		return sample, fmt.Errorf("%w; %s", err, fix)
	}
	if counted(families) < len(families[providermetrics.QueueAddsMetric].GetMetric()) {
		return sample, fmt.Errorf("the scrape is cut off, as it does not end with %s for every queue; %s", lastFamily, fix)
	}
	return sample, nil
}

// counted returns for how many queues the last family is there to its last line.
// The text format has no end mark by which to know a cut between two lines.
func counted(families map[string]*dto.MetricFamily) int {
	// Without its TYPE line, a histogram's count is a family of its own.
	count := len(families[lastFamily+"_count"].GetMetric())
	for _, metric := range families[lastFamily].GetMetric() {
		if histogram := metric.GetHistogram(); histogram != nil && histogram.SampleCount != nil {
			count++
		}
	}
	return count
}

package providermetrics

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"time"

	"github.com/prometheus/common/model"
)

// The metrics that a source needs by name.
const (
	WorkersMetric   = "controller_runtime_max_concurrent_reconciles"
	StartTimeMetric = "process_start_time_seconds"
	LeaderMetric    = "leader_election_master_status"
	QueueAddsMetric = "workqueue_adds_total"
)

const (
	cpuMetric           = "process_cpu_seconds_total"
	requestsMetric      = "rest_client_requests_total"
	activeMetric        = "controller_runtime_active_workers"
	reconcilesMetric    = "controller_runtime_reconcile_total"
	reconcileTimeMetric = reconcileHistogram + "_sum"
	depthMetric         = "workqueue_depth"
	unfinishedMetric    = "workqueue_unfinished_work_seconds"
	waitTimeMetric      = waitHistogram + "_sum"
	waitCountMetric     = waitHistogram + "_count"

	reconcileHistogram = "controller_runtime_reconcile_time_seconds"
	waitHistogram      = "workqueue_queue_duration_seconds"
)

// Metrics are the names of all the series that a [Sample] holds.
var Metrics = []string{
	WorkersMetric, StartTimeMetric, QueueAddsMetric, cpuMetric, LeaderMetric, requestsMetric, activeMetric,
	reconcilesMetric, reconcileTimeMetric, depthMetric, unfinishedMetric, waitTimeMetric, waitCountMetric,
}

// Histograms are the names under which some of [Metrics] are stored as native histograms.
var Histograms = []string{reconcileHistogram, waitHistogram}

// Window is what a source has seen of one provider.
type Window struct {
	// Source says where the samples come from, such as a pod's name.
	Source        string
	Before, After Sample
	Interval      time.Duration
	// Unusable, if set, says why the samples prove nothing, and what to do about it.
	Unusable string
}

// Sample is one scrape of a provider's process.
type Sample struct {
	startTime, cpuSeconds float64
	standby               bool
	// priorities says that queue depths have a priority, which they can only from controller-runtime v0.21.
	priorities  bool
	controllers map[string]counters
	requests    map[request]float64
}

// counters hold the total of each metric of one controller and its queue, and the parts that are named below.
type counters map[string]float64

// These parts of a total are named by the metric and by the value of its result or priority label.
const (
	successes  = reconcilesMetric + "/success"
	failures   = reconcilesMetric + "/error"
	noPriority = depthMetric + "/"
	// lowPriority is the priority that controller-runtime gives to its first list and to resyncs.
	lowPriority = depthMetric + "/-100"
)

type request struct{ host, method, code string }

// MissingError says that a sample lacks a metric that every provider exports.
type MissingError struct{ Metric string }

func (e *MissingError) Error() string { return "there is no " + e.Metric }

// NewSample extracts the series that advice needs from a scrape.
func NewSample(series model.Vector) (Sample, error) {
	s := Sample{controllers: map[string]counters{}, requests: map[request]float64{}}
	seen := map[string]bool{}
	for _, one := range series {
		name, value := string(one.Metric[model.MetricNameLabel]), float64(one.Value)
		if !slices.Contains(Metrics, name) {
			continue
		}
		if math.IsNaN(value) || math.Abs(value) > 1e15 || value < 0 && name != depthMetric {
			return Sample{}, fmt.Errorf("%s has the impossible value %v", name, value)
		}
		seen[name] = true
		s.add(name, one.Metric, value)
	}
	// Other libraries' queues are in the same metrics, and have no workers.
	maps.DeleteFunc(s.controllers, func(_ string, c counters) bool { return c[WorkersMetric] == 0 })

	needed := []string{StartTimeMetric, cpuMetric}
	if len(s.controllers) > 0 {
		needed = append(needed, activeMetric, reconcilesMetric, QueueAddsMetric, unfinishedMetric)
	} else if !seen[LeaderMetric] && !seen[requestsMetric] {
		needed = append(needed, WorkersMetric)
	}
	for _, c := range s.controllers {
		// These two appear only with the first reconciles.
		if c[reconcilesMetric] > c[WorkersMetric] {
			needed = append(needed, reconcileTimeMetric, depthMetric)
		}
	}
	for _, name := range needed {
		if !seen[name] {
			return Sample{}, &MissingError{name}
		}
	}
	return s, nil
}

func (s *Sample) add(metric string, labels model.Metric, value float64) {
	switch metric {
	case StartTimeMetric:
		s.startTime = value
	case cpuMetric:
		s.cpuSeconds = value
	case LeaderMetric:
		s.standby = value == 0
	case requestsMetric:
		s.requests[request{string(labels["host"]), string(labels["method"]), string(labels["code"])}] += value
	default:
		// Queues have the controller label only from controller-runtime v0.19.
		name := string(cmp.Or(labels["controller"], labels["name"]))
		if s.controllers[name] == nil {
			s.controllers[name] = counters{}
		}
		if metric == WorkersMetric {
			s.controllers[name][metric] = value // A repeated gauge does not add workers.
			return
		}
		s.controllers[name][metric] += value
		s.controllers[name][metric+"/"+string(cmp.Or(labels["result"], labels["priority"]))] += value
		s.priorities = s.priorities || labels["priority"] != ""
	}
}

// Leads reports whether the process runs its controllers, which a standby does not.
func (s Sample) Leads() bool { return !s.standby && len(s.controllers) > 0 }

// SameProcess reports whether both samples come from one run of the program.
// Counters do not show this, because they may be higher after a restart than before.
func (s Sample) SameProcess(other Sample) bool { return s.startTime == other.startTime }

// Precedes reports whether s is an earlier sample of the same process than other.
func (s Sample) Precedes(other Sample) bool {
	return s.SameProcess(other) && s.work() < other.work()
}

// work sums counters, so it only grows while a process lives.
func (s Sample) work() float64 {
	sum := 0.0
	for _, c := range s.controllers {
		sum += c[reconcilesMetric] + c[QueueAddsMetric]
	}
	for _, count := range s.requests {
		sum += count
	}
	return sum + s.cpuSeconds
}

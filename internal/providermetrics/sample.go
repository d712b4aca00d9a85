package providermetrics

import (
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
	LeaderMetric    = "leader_election_master_status"
	QueueAddsMetric = "workqueue_adds_total"
)

const (
	cpuMetric           = "process_cpu_seconds_total"
	startTimeMetric     = "process_start_time_seconds"
	requestsMetric      = "rest_client_requests_total"
	activeMetric        = "controller_runtime_active_workers"
	reconcilesMetric    = "controller_runtime_reconcile_total"
	reconcileTimeMetric = "controller_runtime_reconcile_time_seconds_sum"
	depthMetric         = "workqueue_depth"
	unfinishedMetric    = "workqueue_unfinished_work_seconds"
	waitTimeMetric      = "workqueue_queue_duration_seconds_sum"
	waitCountMetric     = "workqueue_queue_duration_seconds_count"
)

// Metrics returns the names of all the series that a [Sample] holds.
func Metrics() []string {
	return []string{
		WorkersMetric, startTimeMetric, QueueAddsMetric, cpuMetric, LeaderMetric, requestsMetric, activeMetric,
		reconcilesMetric, reconcileTimeMetric, depthMetric, unfinishedMetric, waitTimeMetric, waitCountMetric,
	}
}

// lowPriority is what controller-runtime gives to its first list and to resyncs.
const lowPriority = "-100"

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
	// priorities says that queue depths have that label, as from controller-runtime v0.21.
	priorities  bool
	controllers map[string]counters
	requests    map[request]float64
}

// counters are the series of one controller and its queue.
type counters struct {
	workers, active                     float64
	reconciles, successes, failures     float64
	reconcileSeconds, unfinishedSeconds float64
	adds, waitSeconds, waits            float64
	// depth is all that waits. Parts of it have the low priority, or none.
	depth, lowPriority, noPriority float64
}

type request struct{ host, method, code string }

// MissingError says that a sample lacks a metric that every provider exports.
type MissingError struct{ Metric string }

func (e *MissingError) Error() string { return "there is no " + e.Metric }

// NewSample picks its series out of a scrape.
func NewSample(series model.Vector) (Sample, error) {
	s := Sample{controllers: map[string]counters{}, requests: map[request]float64{}}
	wanted, seen := Metrics(), map[string]bool{}
	for _, one := range series {
		name, value := string(one.Metric[model.MetricNameLabel]), float64(one.Value)
		if !slices.Contains(wanted, name) {
			continue
		}
		if math.IsNaN(value) || math.Abs(value) > 1e15 || value < 0 && name != depthMetric {
			return Sample{}, fmt.Errorf("%s has the impossible value %v", name, value)
		}
		seen[name] = true
		s.add(name, one.Metric, value)
	}
	// Other libraries' queues are in the same metrics, and have no workers.
	maps.DeleteFunc(s.controllers, func(_ string, c counters) bool { return c.workers == 0 })

	needed := []string{startTimeMetric, cpuMetric}
	if len(s.controllers) > 0 {
		needed = append(needed, activeMetric, reconcilesMetric, QueueAddsMetric, unfinishedMetric)
	} else if !seen[LeaderMetric] && !seen[requestsMetric] {
		needed = append(needed, WorkersMetric)
	}
	for _, c := range s.controllers {
		// These two appear only with the first reconciles.
		if c.reconciles > c.workers {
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
	case startTimeMetric:
		s.startTime = value
	case cpuMetric:
		s.cpuSeconds = value
	case LeaderMetric:
		s.standby = value == 0
	case requestsMetric:
		s.requests[request{string(labels["host"]), string(labels["method"]), string(labels["code"])}] += value
	default:
		// Queues have the controller label only from controller-runtime v0.19.
		name, ok := labels["controller"]
		if !ok {
			name = labels["name"]
		}
		c := s.controllers[string(name)]
		c.add(metric, labels, value)
		s.controllers[string(name)] = c
		if _, ok := labels["priority"]; ok {
			s.priorities = true
		}
	}
}

func (c *counters) add(metric string, labels model.Metric, value float64) {
	switch metric {
	case WorkersMetric:
		c.workers = value
	case activeMetric:
		c.active += value
	case reconcileTimeMetric:
		c.reconcileSeconds += value
	case unfinishedMetric:
		c.unfinishedSeconds += value
	case QueueAddsMetric:
		c.adds += value
	case waitTimeMetric:
		c.waitSeconds += value
	case waitCountMetric:
		c.waits += value
	case reconcilesMetric:
		c.reconciles += value
		switch labels["result"] {
		case "success":
			c.successes += value
		case "error":
			c.failures += value
		}
	case depthMetric:
		c.depth += value
		switch labels["priority"] {
		case lowPriority:
			c.lowPriority += value
		case "":
			c.noPriority += value
		}
	}
}

// Leads reports whether the process runs its controllers, as a standby does not.
func (s Sample) Leads() bool { return !s.standby && len(s.controllers) > 0 }

// SameProcess reports whether both samples come from one run of the program.
// Counters cannot tell: after a restart they may be higher than before.
func (s Sample) SameProcess(other Sample) bool { return s.startTime == other.startTime }

// Precedes reports whether s is an earlier sample of the same process than other.
func (s Sample) Precedes(other Sample) bool {
	return s.SameProcess(other) && s.work() < other.work()
}

// work sums counters, so it only grows while a process lives.
func (s Sample) work() float64 {
	sum := 0.0
	for _, c := range s.controllers {
		sum += c.reconciles + c.adds
	}
	for _, count := range s.requests {
		sum += count
	}
	return sum + s.cpuSeconds
}

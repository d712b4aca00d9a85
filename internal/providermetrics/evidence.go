package providermetrics

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
)

// Controller is what one controller did between two samples. Rates are per second.
type Controller struct {
	Name string `json:"name"`
	// Flag sets the worker count. It is empty if the release has no such flag.
	Flag    string `json:"flag,omitempty"`
	Workers int    `json:"workers"`
	// Busy is the mean number of workers that were in a reconcile.
	Busy float64 `json:"busy"`
	// Backlog is the queue's depth at the end, and BacklogBefore at the start.
	// ResyncBacklog is the part of Backlog that a resync or the first list queued.
	Backlog       int `json:"backlog"`
	BacklogBefore int `json:"backlogBefore"`
	ResyncBacklog int `json:"resyncBacklog"`
	// WaitSeconds is the mean time that an object spent in the queue.
	WaitSeconds   float64 `json:"waitSeconds"`
	AddRate       float64 `json:"addRate"`
	ReconcileRate float64 `json:"reconcileRate"`
	SuccessRate   float64 `json:"successRate"`
	FailureRate   float64 `json:"failureRate"`
	// Full says that all workers are busy while objects wait.
	// Behind says that the controller is full, or that its backlog grew.
	Full   bool `json:"full"`
	Behind bool `json:"behind"`

	// waiting says that objects wait for a worker, and not just for their own running reconcile.
	waiting bool
	// pilingUp says that the number of queued and active objects grew. With many
	// workers, a rate limit blocks the reconciles while the queue stays empty.
	pilingUp bool
	// starting says that the controller was still in its first pass over all objects.
	starting bool
	// unused says that the controller has not reconciled anything since the process started.
	unused bool
}

// Requests is the traffic to the management cluster, per second. It includes
// the renewals of the Lease.
type Requests struct {
	Rate     float64            `json:"rate"`
	ByMethod map[string]float64 `json:"byMethod"`
	ByCode   map[string]float64 `json:"byCode"`
}

const (
	// fullShare is the share of busy workers from which a controller is full.
	fullShare = 0.85
	// growthNoise is how much a backlog may grow while its controller keeps up.
	growthNoise = 10
	// A change aims to clear the backlog within clearSeconds, at targetLoad of capacity.
	clearSeconds = 60
	targetLoad   = 0.8
	// maxGain limits one step, because there is no evidence that throughput scales any further.
	maxGain = 10
)

// controllers returns the evidence on each controller, the fullest first.
func (w *Window) controllers() []Controller {
	seconds := w.Interval.Seconds()
	var all []Controller
	for _, name := range slices.Sorted(maps.Keys(w.After.controllers)) {
		before, after := w.Before.controllers[name], w.After.controllers[name]
		growth := func(metric string) float64 { return after[metric] - before[metric] }
		// By Little's law, the mean number of busy workers is the time spent in
		// reconciles per second, including the reconciles that are still running.
		worked := after[reconcileTimeMetric] + after[unfinishedMetric] -
			before[reconcileTimeMetric] - before[unfinishedMetric]
		c := Controller{
			Name: name, Workers: int(after[WorkersMetric]),
			Busy:    max(0, worked) / seconds,
			Backlog: max(0, int(after[depthMetric])), BacklogBefore: max(0, int(before[depthMetric])),
			ResyncBacklog: max(0, int(after[lowPriority])),
			AddRate:       growth(QueueAddsMetric) / seconds,
			ReconcileRate: growth(reconcilesMetric) / seconds,
			SuccessRate:   growth(successes) / seconds,
			FailureRate:   growth(failures) / seconds,
			waiting:       after[depthMetric] > after[activeMetric],
			unused:        after[reconcilesMetric] == 0,
			pilingUp:      growth(depthMetric)+growth(activeMetric) > growthNoise,
			starting:      before[reconcilesMetric] < before[lowPriority]+before[noPriority],
		}
		if waits := growth(waitCountMetric); waits >= 1 {
			c.WaitSeconds = growth(waitTimeMetric) / waits
		}
		c.Full = c.waiting && c.Busy >= fullShare*after[WorkersMetric]
		c.Behind = c.Full || c.Backlog-c.BacklogBefore > growthNoise
		all = append(all, c)
	}
	slices.SortStableFunc(all, func(a, b Controller) int { return cmp.Compare(b.Load(), a.Load()) })
	return all
}

// Load is the share of workers that were busy. It can reach 2 where two
// controllers share a name.
func (c Controller) Load() float64 { return c.Busy / float64(max(1, c.Workers)) }

// gain is the factor by which the controller's throughput must grow. A queue holds
// an object only once, so a full queue hides demand and the factor may be too low.
func (c Controller) gain() float64 {
	if c.ReconcileRate <= 0 {
		return maxGain
	}
	return min(maxGain, (c.AddRate+float64(c.Backlog)/clearSeconds)/(targetLoad*c.ReconcileRate))
}

func (w *Window) requests() Requests {
	r := Requests{ByMethod: map[string]float64{}, ByCode: map[string]float64{}}
	host := w.managementHost()
	for _, key := range slices.SortedFunc(maps.Keys(w.After.requests), compareRequests) {
		if rate := w.requestRate(key); key.host == host && rate > 0 {
			r.Rate += rate
			r.ByMethod[key.method] += rate
			r.ByCode[key.code] += rate
		}
	}
	return r
}

func compareRequests(a, b request) int {
	return cmp.Or(cmp.Compare(a.method, b.method), cmp.Compare(a.code, b.code))
}

func (w *Window) requestRate(key request) float64 {
	return (w.After.requests[key] - w.Before.requests[key]) / w.Interval.Seconds()
}

// managementHost returns the management cluster's host, because workload clusters
// have their own rate limits. It picks the host where the Lease is renewed by
// PUT, or else the host that has received the most requests.
func (w *Window) managementHost() string {
	const slowestRenewal = 1.0 / 20
	puts, totals := map[string]float64{}, map[string]float64{}
	for key, count := range w.After.requests {
		totals[key.host] += count
		if rate := w.requestRate(key); key.method == http.MethodPut && rate >= slowestRenewal {
			puts[key.host] += rate
		}
	}
	if len(totals) == 0 {
		return ""
	}
	return slices.MaxFunc(slices.Sorted(maps.Keys(totals)), func(a, b string) int {
		return cmp.Or(cmp.Compare(puts[a], puts[b]), cmp.Compare(totals[a], totals[b]))
	})
}

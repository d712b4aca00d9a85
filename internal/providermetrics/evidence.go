package providermetrics

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strconv"
)

// Controller is what one controller did between two samples. Rates are per second.
type Controller struct {
	Name string `json:"name"`
	// Flag sets its workers. It is empty if the release has no such flag.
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
	// Full says that its workers are all busy while objects wait for them.
	// Behind says that it is full, or that its backlog grew.
	Full   bool `json:"full"`
	Behind bool `json:"behind"`

	// waiting says that the backlog is more than objects behind their own running reconcile.
	waiting bool
	// pilingUp says that ever more objects wait or are in a reconcile. With many
	// workers, a rate limit holds them there and the queue stays empty.
	pilingUp bool
	// starting says that it was still in its first pass over all objects.
	starting bool
	// unused says that it has not reconciled anything since the process started.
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
	// maxGain bounds one step, as nothing says that throughput scales any further.
	maxGain = 10
)

// controllers returns the evidence on each controller, the fullest first.
func (w *Window) controllers() []Controller {
	seconds := w.Interval.Seconds()
	var all []Controller
	for _, name := range slices.Sorted(maps.Keys(w.After.controllers)) {
		before, after := w.Before.controllers[name], w.After.controllers[name]
		c := Controller{
			Name: name, Workers: int(after.workers),
			// By Little's law, the mean of busy workers is the time spent in
			// reconciles per second, those still running included.
			Busy:    max(0, after.reconcileSeconds+after.unfinishedSeconds-before.reconcileSeconds-before.unfinishedSeconds) / seconds,
			Backlog: max(0, int(after.depth)), BacklogBefore: max(0, int(before.depth)), ResyncBacklog: max(0, int(after.lowPriority)),
			AddRate:       (after.adds - before.adds) / seconds,
			ReconcileRate: (after.reconciles - before.reconciles) / seconds,
			SuccessRate:   (after.successes - before.successes) / seconds,
			FailureRate:   (after.failures - before.failures) / seconds,
			waiting:       after.depth > after.active,
			unused:        after.reconciles == 0,
			pilingUp:      after.depth+after.active-before.depth-before.active > growthNoise,
			starting:      before.reconciles < before.lowPriority+before.noPriority,
		}
		if waits := after.waits - before.waits; waits >= 1 {
			c.WaitSeconds = (after.waitSeconds - before.waitSeconds) / waits
		}
		c.Full = c.waiting && c.Busy >= fullShare*after.workers
		c.Behind = c.Full || c.Backlog-c.BacklogBefore > growthNoise
		all = append(all, c)
	}
	slices.SortStableFunc(all, func(a, b Controller) int { return cmp.Compare(b.Load(), a.Load()) })
	return all
}

// Load is the share of its workers that were busy. It can reach 2 where two
// controllers have one name.
func (c Controller) Load() float64 { return c.Busy / float64(max(1, c.Workers)) }

// gain is how many times its throughput the controller needs. A queue holds an
// object only once, so a full one hides demand, and the gain may fall short.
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

// managementHost tells the management cluster from the workload clusters, which
// have rate limits of their own. It is the one where the Lease is renewed, by
// PUT, or else the one that has had the most requests.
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

func (r Requests) writes() float64 { return r.Rate - r.ByMethod[http.MethodGet] }

// refused is the rate of requests that the API server's own limit turned away.
func (r Requests) refused() float64 { return r.ByCode[strconv.Itoa(http.StatusTooManyRequests)] }

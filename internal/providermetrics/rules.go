package providermetrics

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/text"
	"github.com/capiflags/capiflags/providerflags"
)

// The thresholds come from test loads, not from production clusters.
const (
	// nearLimit is the share of a CPU or rate limit from which it counts as reached.
	nearLimit = 0.9
	// failingShare of the reconciles must fail, and at least minFailures, so
	// that a stray conflict is not taken for a loop.
	failingShare = 0.25
	minFailures  = 5
	// Without priorities, a resync shows as more than resyncRate successes a
	// second, with more than reconcilesPerWrite of them for each write.
	resyncRate         = 2
	reconcilesPerWrite = 3
	// refusedShare of the requests answered with 429 blames the API server.
	refusedShare = 0.1
	// impossibleLoad leaves room for two controllers of one name.
	impossibleLoad = 2.5
)

// The rate limits that hold where no flag gives one.
const (
	clientGoQPS             = 5
	oldControllerRuntimeQPS = 20
)

// diagnose applies the first rule that matches. The order matters: a CPU limit,
// failures, resyncs and throttling all keep workers busy, and more workers cure none.
func (a *advisor) diagnose() {
	for _, rule := range []func() bool{
		a.wrongInterval, a.cpuLimit, a.starting, a.failing, a.resyncLoad, a.stuck,
		a.refusedByServer, a.throttled, a.tooFewWorkers, a.perhapsThrottled, a.unexplainedBacklog, a.notWorking,
	} {
		if rule() {
			return
		}
	}
	a.conclude(Healthy, "every controller keeps up, so no flag would make it faster")
	if len(a.where(func(c Controller) bool { return c.ReconcileRate > 0 || c.Busy > 0 })) == 0 {
		a.conclude(Healthy, "it was idle, which says little of its limits; measure while it has work")
	} else if method := a.methodAtLimit(); method != "" {
		a.conclude(Healthy, "every controller keeps up, but %s requests run at the QPS, which leaves no room", text.Name(method))
	}
}

func (a *advisor) conclude(verdict Verdict, format string, values ...any) {
	a.Verdict, a.Diagnosis = verdict, fmt.Sprintf(format, values...)
}

func (a *advisor) note(format string, values ...any) {
	a.Notes = append(a.Notes, fmt.Sprintf(format, values...))
}

// where returns the controllers that match, the fullest first.
func (a *advisor) where(matches func(Controller) bool) []Controller {
	return slices.DeleteFunc(slices.Clone(a.Controllers), func(c Controller) bool { return !matches(c) })
}

func (a *advisor) behind() []Controller { return a.where(func(c Controller) bool { return c.Behind }) }

func (a *advisor) wrongInterval() bool {
	c := a.Controllers[0]
	if c.Load() <= impossibleLoad {
		return false
	}
	a.conclude(CannotTell, "%s did more work than its workers can do in %.0fs; give the real time between the samples", c.label(), a.Seconds)
	return true
}

func (a *advisor) cpuLimit() bool {
	if a.CPU.Limit == 0 || a.CPU.Used < nearLimit*a.CPU.Limit {
		return false
	}
	a.conclude(CPULimit, "the process uses %.0fm of its limit of %.0fm", 1000*a.CPU.Used, 1000*a.CPU.Limit)
	a.note("No flag helps. Raise or remove resources.limits.cpu of the container %s.", text.Quote(a.provider.Target.Container))
	return true
}

func (a *advisor) starting() bool {
	found := a.where(func(c Controller) bool { return c.starting })
	if len(found) == 0 {
		return false
	}
	a.conclude(Starting, "%s was still in its first pass over all objects; measure again, over a time after that", found[0].label())
	return true
}

func (a *advisor) failing() bool {
	// A broken object elsewhere must not hide the cause of a backlog.
	keepingUp := len(a.behind()) == 0
	found := a.where(func(c Controller) bool {
		return c.FailureRate > 0 && c.FailureRate >= failingShare*c.ReconcileRate &&
			(c.Behind || keepingUp && math.Round(c.FailureRate*a.Seconds) >= minFailures)
	})
	if len(found) == 0 {
		return false
	}
	a.conclude(FailingReconciles, "%.0f%% of the reconciles of %s fail and are retried", 100*found[0].FailureRate/found[0].ReconcileRate, found[0].label())
	var codes []string
	for _, code := range slices.Sorted(maps.Keys(a.Requests.ByCode)) {
		if !strings.HasPrefix(code, "2") {
			codes = append(codes, fmt.Sprintf("%s (%.0f%%)", text.Name(code), 100*a.Requests.ByCode[code]/a.Requests.Rate))
		}
	}
	if len(codes) > 0 {
		a.note("The API server answers requests with %s.", text.List(codes))
	}
	a.note("No flag helps. The provider's log has the errors.")
	return true
}

func (a *advisor) resyncLoad() bool {
	flag := a.running.withRole(v1alpha1.RoleSyncPeriod)
	period, err := time.ParseDuration(flag.Value)
	usual, _ := time.ParseDuration(flag.Default)
	found := a.where(func(c Controller) bool {
		return c.mostlyResync() || c.SuccessRate > resyncRate && c.SuccessRate > reconcilesPerWrite*a.Requests.writes()
	})
	if err != nil || period <= 0 || period >= usual || len(found) == 0 {
		return false
	}
	a.conclude(ResyncLoad, "every object is reconciled again each %s, which costs %s %.0f reconciles a second",
		text.Duration(period), found[0].label(), found[0].ReconcileRate)
	a.propose(Change{Flag: flag.Flag, To: text.Duration(usual), Reason: "the default; edits are seen at once either way"})
	return true
}

func (a *advisor) stuck() bool {
	found := a.where(func(c Controller) bool { return c.Full && c.ReconcileRate == 0 })
	if len(found) == 0 {
		return false
	}
	a.conclude(CannotTell, "the workers of %s are busy but finished nothing; read the provider's log, or measure for longer", found[0].label())
	return true
}

func (a *advisor) refusedByServer() bool {
	refused := a.Requests.refused()
	if len(a.behind()) == 0 || refused == 0 || refused < refusedShare*a.Requests.Rate {
		return false
	}
	a.conclude(Throttled, "the API server refuses %.0f%% of the requests with 429, which is its limit and not the client's", 100*refused/a.Requests.Rate)
	a.note("No flag of the provider helps. Look at the API server's priority and fairness settings.")
	return true
}

func (a *advisor) throttled() bool {
	held, method := a.where(func(c Controller) bool { return c.Behind || c.pilingUp }), a.methodAtLimit()
	if len(held) == 0 || method == "" {
		return false
	}
	a.conclude(Throttled, "%s waits for the client's rate limit, with %.1f %s requests a second at a QPS of %v",
		held[0].label(), a.Requests.ByMethod[method], text.Name(method), a.qps())
	a.raiseQPS(greatestGain(held)*a.qps(), clearsBacklog)
	return true
}

// methodAtLimit returns an HTTP method that runs at the QPS, if one does. Each
// kind has a limiter of its own, and no metric tells the kinds apart.
func (a *advisor) methodAtLimit() string {
	qps := a.qps()
	for _, method := range slices.Sorted(maps.Keys(a.Requests.ByMethod)) {
		if qps > 0 && math.Abs(a.Requests.ByMethod[method]-qps) <= (1-nearLimit)*qps {
			return method
		}
	}
	return ""
}

func (a *advisor) tooFewWorkers() bool {
	full := a.where(func(c Controller) bool { return c.Full })
	if len(full) == 0 {
		return false
	}
	first := full[0]
	a.conclude(TooFewWorkers, "every worker of %s is busy, and %d objects wait", first.label(), first.Backlog)
	// Controllers may share a flag, so the one that needs most comes first.
	slices.SortStableFunc(full, func(x, y Controller) int { return cmp.Compare(y.neededWorkers(), x.neededWorkers()) })
	var raised []Controller
	tried := map[string]bool{}
	for _, c := range full {
		switch {
		case c.Flag == "":
			a.note("This release has no flag that is known to set the workers of %s.", c.label())
		case !tried[c.Flag] && a.propose(Change{Flag: c.Flag, To: strconv.Itoa(c.neededWorkers()), Reason: clearsBacklog}):
			raised = append(raised, c)
		}
		tried[c.Flag] = true
	}
	if len(raised) == 0 {
		return true
	}
	if needed := greatestGain(raised) * a.Requests.Rate; a.qps() > 0 && needed > a.qps() {
		a.raiseQPS(needed, "more workers send more requests")
	}
	if first.mostlyResync() {
		a.note("Most of the backlog is a resync, which edits overtake.")
	} else if first.gain() <= 1 {
		a.note("This backlog is clearing by itself, so the change pays only if such bursts recur.")
	}
	return true
}

func (a *advisor) perhapsThrottled() bool {
	behind, qps := a.behind(), a.qps()
	if len(behind) == 0 || qps == 0 || a.Requests.Rate < nearLimit*qps {
		return false
	}
	a.conclude(Throttled, "%s falls behind, perhaps for the client's rate limit, with %.1f requests a second at a QPS of %v",
		behind[0].label(), a.Requests.Rate, qps)
	a.raiseQPS(greatestGain(behind)*a.Requests.Rate, clearsBacklog)
	a.note(`The provider's log settles it: look for "client-side throttling".`)
	return true
}

func (a *advisor) unexplainedBacklog() bool {
	behind := a.behind()
	if len(behind) == 0 {
		return false
	}
	a.conclude(CannotTell, "the backlog of %s grew to %d though workers were free for much of the time; measure again while it lasts",
		behind[0].label(), behind[0].Backlog)
	return true
}

// notWorking exists because the worker gauge appears before the caches have
// synced, and so does not prove that workers run.
func (a *advisor) notWorking() bool {
	unserved := a.where(func(c Controller) bool { return c.waiting && c.BacklogBefore > 0 && c.ReconcileRate == 0 })
	switch {
	case len(unserved) > 0:
		a.conclude(CannotTell, "objects wait for %s, which finished nothing; read the provider's log", unserved[0].label())
	case len(a.where(func(c Controller) bool { return !c.unused })) == 0:
		a.conclude(CannotTell, "nothing was ever reconciled, so it has no objects or its caches have not synced; measure while it has work")
	default:
		return false
	}
	return true
}

const clearsBacklog = "to keep up and clear the backlog"

// qps returns the client's rate limit, or zero if it has none or that is not known.
func (a *advisor) qps() float64 {
	flag := a.running.withRole(v1alpha1.RoleKubeAPIQPS)
	qps, err := strconv.ParseFloat(flag.Value, 64)
	switch {
	case flag.Flag == "" && a.oldClient && a.provider.Target.Plan.Confidence != providerflags.Unknown:
		return oldControllerRuntimeQPS
	case err != nil || qps < 0 || math.IsNaN(qps) || math.IsInf(qps, 0):
		return 0
	}
	return cmp.Or(qps, clientGoQPS)
}

func (a *advisor) raiseQPS(needed float64, reason string) {
	qps, burst := a.running.withRole(v1alpha1.RoleKubeAPIQPS), a.planned.withRole(v1alpha1.RoleKubeAPIBurst)
	if qps.Flag == "" {
		a.note("This release has no flag for the rate limit, which controller-runtime before v0.21 fixes at %d a second.", oldControllerRuntimeQPS)
		return
	}
	to := int(max(math.Ceil(needed), math.Floor(a.qps())+1))
	changes := []Change{{Flag: qps.Flag, To: strconv.Itoa(to), Reason: reason}}
	if burst.Flag != "" && !atLeast(burst.Value, strconv.Itoa(2*to)) {
		changes = append(changes, Change{Flag: burst.Flag, To: strconv.Itoa(2 * to), Reason: "twice the QPS"})
	}
	a.propose(changes...)
}

func greatestGain(controllers []Controller) float64 {
	return slices.MaxFunc(controllers, func(a, b Controller) int { return cmp.Compare(a.gain(), b.gain()) }).gain()
}

func (c Controller) neededWorkers() int {
	return max(c.Workers+1, int(math.Ceil(c.gain()*min(c.Busy, float64(c.Workers)))))
}

func (c Controller) mostlyResync() bool { return c.waiting && 2*c.ResyncBacklog >= c.Backlog }

func (c Controller) label() string { return "the " + text.Name(c.Name) + " controller" }

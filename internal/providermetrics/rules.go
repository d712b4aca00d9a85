package providermetrics

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/text"
)

// The thresholds come from test loads, not from production clusters.
const (
	// nearLimit is the share of a CPU or rate limit from which it counts as reached.
	nearLimit = 0.9
	// failingShare of the reconciles must fail, and at least minFailures, so
	// that a stray conflict is not mistaken for a retry loop.
	failingShare = 0.25
	minFailures  = 5
	// Without priorities, a resync shows as more than resyncRate successes a
	// second, with more than reconcilesPerWrite of them for each write.
	resyncRate         = 2
	reconcilesPerWrite = 3
	// refusedShare is the share of 429 responses from which the API server is the cause.
	refusedShare = 0.1
	// impossibleLoad leaves room for two controllers that share a name.
	impossibleLoad = 2.5
)

// The rate limits that apply when no flag sets a limit.
const (
	clientGoQPS             = 5
	oldControllerRuntimeQPS = 20
)

// diagnose tries each rule until there is a verdict. The order matters: a CPU limit,
// failures, resyncs and throttling all keep workers busy, and more workers fix none of them.
func (a *advisor) diagnose() {
	for _, rule := range []func(){
		a.wrongInterval, a.cpuLimit, a.starting, a.failing, a.resyncLoad, a.stuck,
		a.refusedByServer, a.throttled, a.tooFewWorkers, a.perhapsThrottled, a.unexplainedBacklog, a.keepingUp,
	} {
		rule()
		if a.Verdict != "" {
			return
		}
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

// first returns the fullest controller that matches, or nil.
func (a *advisor) first(matches func(Controller) bool) *Controller {
	if i := slices.IndexFunc(a.Controllers, matches); i >= 0 {
		return &a.Controllers[i]
	}
	return nil
}

func isBehind(c Controller) bool { return c.Behind }

func (a *advisor) wrongInterval() {
	if c := a.Controllers[0]; c.Load() > impossibleLoad {
		a.conclude(CannotTell, "%s did more work than its workers can do in %.0fs; "+
			"give the real time between the samples", c.label(), a.Seconds)
	}
}

func (a *advisor) cpuLimit() {
	if a.CPU.Limit != 0 && a.CPU.Used >= nearLimit*a.CPU.Limit {
		a.conclude(CPULimit, "the process uses %.0fm of its limit of %.0fm", 1000*a.CPU.Used, 1000*a.CPU.Limit)
		a.note("No flag helps. Raise or remove resources.limits.cpu of the container %s.",
			text.Quote(a.provider.Target.Container))
	}
}

func (a *advisor) starting() {
	if c := a.first(func(c Controller) bool { return c.starting }); c != nil {
		a.conclude(Starting, "%s was still in its first pass over all objects; measure again after that pass",
			c.label())
	}
}

func (a *advisor) failing() {
	// A broken object elsewhere must not hide the cause of a backlog.
	keepingUp := a.first(isBehind) == nil
	c := a.first(func(c Controller) bool {
		return c.FailureRate > 0 && c.FailureRate >= failingShare*c.ReconcileRate &&
			(c.Behind || keepingUp && math.Round(c.FailureRate*a.Seconds) >= minFailures)
	})
	if c == nil {
		return
	}
	a.conclude(FailingReconciles, "%.0f%% of the reconciles of %s fail and are retried",
		100*c.FailureRate/c.ReconcileRate, c.label())
	var codes []string
	for _, code := range slices.Sorted(maps.Keys(a.Requests.ByCode)) {
		if !strings.HasPrefix(code, "2") {
			percent := 100 * a.Requests.ByCode[code] / a.Requests.Rate
			codes = append(codes, fmt.Sprintf("%s (%.0f%%)", text.Name(code), percent))
		}
	}
	if len(codes) > 0 {
		a.note("The API server answers requests with %s.", text.List(codes))
	}
	a.note("No flag helps. The provider's log has the errors.")
}

func (a *advisor) resyncLoad() {
	flag := a.running.withRole(v1alpha1.RoleSyncPeriod)
	period, err := time.ParseDuration(flag.Value)
	usual, _ := time.ParseDuration(flag.Default)
	writes := a.Requests.Rate - a.Requests.ByMethod[http.MethodGet]
	c := a.first(func(c Controller) bool {
		return c.mostlyResync() || c.SuccessRate > resyncRate && c.SuccessRate > reconcilesPerWrite*writes
	})
	if c != nil && err == nil && period > 0 && period < usual {
		a.conclude(ResyncLoad, "every object is reconciled again each %s, which costs %s %.0f reconciles a second",
			text.Duration(period), c.label(), c.ReconcileRate)
		reason := "the default; edits are seen at once either way"
		a.propose(Change{Flag: flag.Flag, To: text.Duration(usual), Reason: reason})
	}
}

func (a *advisor) stuck() {
	if c := a.first(func(c Controller) bool { return c.Full && c.ReconcileRate == 0 }); c != nil {
		a.conclude(CannotTell, "the workers of %s are busy but finished nothing; "+
			"read the provider's log, or measure for longer", c.label())
	}
}

func (a *advisor) refusedByServer() {
	refused := a.Requests.ByCode["429"]
	if a.first(isBehind) != nil && refused > 0 && refused >= refusedShare*a.Requests.Rate {
		a.conclude(Throttled, "the API server refuses %.0f%% of the requests with 429, "+
			"which is its limit and not the client's", 100*refused/a.Requests.Rate)
		a.note("No flag of the provider helps. Look at the API server's priority and fairness settings.")
	}
}

func (a *advisor) throttled() {
	held, method := a.where(func(c Controller) bool { return c.Behind || c.pilingUp }), a.methodAtLimit()
	if len(held) > 0 && method != "" {
		a.conclude(Throttled, "%s waits for the client's rate limit, with %.1f %s requests a second at a QPS of %v",
			held[0].label(), a.Requests.ByMethod[method], text.Name(method), a.qps())
		a.raiseQPS(greatestGain(held)*a.qps(), clearsBacklog)
	}
}

// methodAtLimit returns an HTTP method that runs at the QPS, or "". Each kind has
// its own limiter, and no metric distinguishes the kinds.
func (a *advisor) methodAtLimit() string {
	qps := a.qps()
	for _, method := range slices.Sorted(maps.Keys(a.Requests.ByMethod)) {
		if qps > 0 && math.Abs(a.Requests.ByMethod[method]-qps) <= (1-nearLimit)*qps {
			return method
		}
	}
	return ""
}

func (a *advisor) tooFewWorkers() {
	full := a.where(func(c Controller) bool { return c.Full })
	if len(full) == 0 {
		return
	}
	first := full[0]
	a.conclude(TooFewWorkers, "every worker of %s is busy, and %d objects wait", first.label(), first.Backlog)
	// Controllers may share a flag, so the controller that needs the most workers comes first.
	slices.SortStableFunc(full, func(x, y Controller) int { return cmp.Compare(y.neededWorkers(), x.neededWorkers()) })
	var raised []Controller
	tried := map[string]bool{}
	for _, c := range full {
		change := Change{Flag: c.Flag, To: strconv.Itoa(c.neededWorkers()), Reason: clearsBacklog}
		switch {
		case c.Flag == "":
			a.note("This release has no flag that is known to set the workers of %s.", c.label())
		case !tried[c.Flag] && a.propose(change):
			raised = append(raised, c)
		}
		tried[c.Flag] = true
	}
	if len(raised) == 0 {
		return
	}
	if needed := greatestGain(raised) * a.Requests.Rate; a.qps() > 0 && needed > a.qps() {
		a.raiseQPS(needed, "more workers send more requests")
	}
	if first.mostlyResync() {
		a.note("Most of the backlog is a resync, which edits overtake.")
	} else if first.gain() <= 1 {
		a.note("This backlog is clearing by itself, so the change helps only if such bursts recur.")
	}
}

func (a *advisor) perhapsThrottled() {
	if behind, qps := a.where(isBehind), a.qps(); len(behind) > 0 && qps > 0 && a.Requests.Rate >= nearLimit*qps {
		a.conclude(Throttled, "%s falls behind, perhaps because of the client's rate limit, "+
			"with %.1f requests a second at a QPS of %v", behind[0].label(), a.Requests.Rate, qps)
		a.raiseQPS(greatestGain(behind)*a.Requests.Rate, clearsBacklog)
		a.note(`The provider's log can confirm this: look for "client-side throttling".`)
	}
}

func (a *advisor) unexplainedBacklog() {
	if c := a.first(isBehind); c != nil {
		a.conclude(CannotTell, "the backlog of %s grew to %d though workers were free for much of the time; "+
			"measure again while it lasts", c.label(), c.Backlog)
	}
}

// keepingUp is the last rule, and always has a verdict. The worker gauge appears before
// the caches have synced, so the first two cases check that workers really run.
func (a *advisor) keepingUp() {
	unserved := a.first(func(c Controller) bool { return c.waiting && c.BacklogBefore > 0 && c.ReconcileRate == 0 })
	switch method := a.methodAtLimit(); {
	case unserved != nil:
		a.conclude(CannotTell, "objects wait for %s, which finished nothing; read the provider's log", unserved.label())
	case a.first(func(c Controller) bool { return !c.unused }) == nil:
		a.conclude(CannotTell, "nothing was ever reconciled, so it has no objects or its caches have not synced; "+
			"measure while it has work")
	case a.first(func(c Controller) bool { return c.ReconcileRate > 0 || c.Busy > 0 }) == nil:
		a.conclude(Healthy, "it was idle, which says little of its limits; measure while it has work")
	case method != "":
		a.conclude(Healthy, "every controller keeps up, but %s requests run at the QPS, which leaves no room",
			text.Name(method))
	default:
		a.conclude(Healthy, "every controller keeps up, so no flag would make it faster")
	}
}

const clearsBacklog = "to keep up and clear the backlog"

// qps returns the client's rate limit, or zero if it has none or that is not known.
func (a *advisor) qps() float64 {
	flag := a.running.withRole(v1alpha1.RoleKubeAPIQPS)
	qps, err := strconv.ParseFloat(flag.Value, 64)
	switch {
	case flag.Flag == "" && a.oldClient:
		return oldControllerRuntimeQPS
	case err != nil || qps < 0 || math.IsNaN(qps) || math.IsInf(qps, 0):
		return 0
	}
	return cmp.Or(qps, clientGoQPS)
}

func (a *advisor) raiseQPS(needed float64, reason string) {
	qps, burst := a.running.withRole(v1alpha1.RoleKubeAPIQPS), a.planned.withRole(v1alpha1.RoleKubeAPIBurst)
	if qps.Flag == "" {
		a.note("This release has no flag for the rate limit, "+
			"which controller-runtime before v0.21 fixes at %d a second.", oldControllerRuntimeQPS)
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

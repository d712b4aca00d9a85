package providermetrics

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/prometheus/common/model"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/planner"
)

// backlogged needs (6 + 120/60) / (0.8 × 4) = 2.5 times its throughput.
func backlogged(name string, workers float64) load {
	return load{name: name, workers: workers, busy: workers, adds: 6, rate: 4, from: 80, to: 120}
}

func with(l load, change func(*load)) load {
	change(&l)
	return l
}

func TestTheFirstRuleThatMatchesGivesTheVerdict(t *testing.T) {
	two, ten := backlogged("cluster", 2), backlogged("cluster", 10)
	const twoWorkers = "--cluster-concurrency=2"
	const lowQPS = "--cluster-concurrency=10 --kube-api-qps=5 --kube-api-burst=10"
	calm := load{name: "cluster", workers: 50, busy: 4, adds: 8, rate: 8, from: 3, to: 4}
	growing := with(calm, func(l *load) { l.adds, l.rate, l.to = 6, 4, 120 })
	for name, test := range map[string]struct {
		release, args string
		cpu, limit    float64
		requests      traffic
		loads         []load
		want          Verdict
		changes, says string
	}{
		"caches that have not synced": {
			loads: []load{{name: "cluster", workers: 50, fresh: true}},
			want:  CannotTell, says: "caches",
		},
		"workers that never started": {
			loads: []load{{name: "cluster", workers: 50, from: 5, to: 5}},
			want:  CannotTell, says: "finished nothing",
		},
		"idle": {loads: []load{{name: "cluster", workers: 50}}, want: Healthy},
		"objects behind their own reconcile": {
			args:  twoWorkers,
			loads: []load{{name: "cluster", workers: 2, busy: 2, adds: 4, rate: 4, from: 2, to: 2}},
			want:  Healthy,
		},
		"at the QPS but keeping up": {
			args: "--kube-api-qps=8", requests: traffic{"PATCH": 8}, loads: []load{calm},
			want: Healthy, says: "no room",
		},
		"too few workers": {
			args: twoWorkers, requests: traffic{"PATCH": 4}, loads: []load{two},
			want: TooFewWorkers, changes: "cluster-concurrency 2>5",
		},
		"reconciles in flight count as busy": {
			args: twoWorkers, loads: []load{with(two, func(l *load) { l.inFlight = true })},
			want: TooFewWorkers, changes: "cluster-concurrency 2>5",
		},
		"two controllers of one name": {
			args: twoWorkers, loads: []load{with(two, func(l *load) { l.busy = 4 })},
			want: TooFewWorkers, changes: "cluster-concurrency 2>5",
		},
		"one step is at most tenfold": {
			args: twoWorkers, loads: []load{with(two, func(l *load) { l.to = 50000 })},
			want: TooFewWorkers, changes: "cluster-concurrency 2>20",
		},
		"a backlog that is clearing": {
			args: twoWorkers, loads: []load{with(two, func(l *load) { l.adds, l.from = 0, 200 })},
			want: TooFewWorkers, changes: "cluster-concurrency 2>3", says: "clearing by itself",
		},
		"each full controller gets its flag": {
			args: twoWorkers + " --machine-concurrency=4", loads: []load{two, backlogged("machine", 4)},
			want: TooFewWorkers, changes: "machine-concurrency 4>10, cluster-concurrency 2>5",
		},
		"a controller with no flag": {
			loads: []load{backlogged("crdmigrator", 1)},
			want:  TooFewWorkers, says: "no flag that is known to set the workers of the crdmigrator",
		},
		"an unknown release": {
			release: "infrastructure-acme@v1.0.0", loads: []load{two},
			want: TooFewWorkers, says: "capiflags learn",
		},
		"a caution holds the workers back": {
			release: "infrastructure-metal3@v1.13.0", args: "--metal3machine-concurrency=1",
			loads: []load{backlogged("metal3machine", 1)},
			want:  TooFewWorkers, says: "not advised",
		},
		"even when the caution is already ignored": {
			release: "infrastructure-metal3@v1.13.0", args: "--metal3machine-concurrency=2",
			loads: []load{backlogged("metal3machine", 2)},
			want:  TooFewWorkers, says: "not advised",
		},
		"a shared flag gets the greater need": {
			args: "--clusterresourceset-concurrency=2",
			loads: []load{
				backlogged("clusterresourceset", 2),
				with(backlogged("clusterresourcesetbinding", 2), func(l *load) { l.adds = 14 }),
			},
			want: TooFewWorkers, changes: "clusterresourceset-concurrency 2>10",
		},
		"more workers need more QPS": {
			args:     twoWorkers + " --kube-api-qps=6 --kube-api-burst=12",
			requests: traffic{"GET": 3.5, "PATCH": 3.5}, loads: []load{two},
			want: TooFewWorkers, changes: "cluster-concurrency 2>5, kube-api-qps 6>19, kube-api-burst 12>38",
		},

		"throttled": {
			args: lowQPS, requests: traffic{"PATCH": 4.9}, loads: []load{ten},
			want: Throttled, changes: "kube-api-qps 5>13, kube-api-burst 10>26",
		},
		"a high burst is left": {
			args: "--cluster-concurrency=10 --kube-api-qps=5", requests: traffic{"PATCH": 5}, loads: []load{ten},
			want: Throttled, changes: "kube-api-qps 5>13",
		},
		"each kind has its own limit": {
			args: lowQPS, requests: traffic{"PATCH": 5, "GET": 4}, loads: []load{ten},
			want: Throttled, changes: "kube-api-qps 5>13, kube-api-burst 10>26",
		},
		"a workload cluster's requests": {
			args: lowQPS, requests: traffic{"GET 200 workload": 5, "PATCH": 1}, loads: []load{ten},
			want: TooFewWorkers, changes: "cluster-concurrency 10>25",
		},
		"no limit": {
			args: twoWorkers + " --kube-api-qps=-1", requests: traffic{"PATCH": 5}, loads: []load{two},
			want: TooFewWorkers, changes: "cluster-concurrency 2>5",
		},
		"many workers empty the queue": {
			args: "--kube-api-qps=5", requests: traffic{"PATCH": 5},
			loads: []load{{name: "cluster", workers: 50, busy: 10, moreActive: 30, adds: 6, rate: 4}},
			want:  Throttled, changes: "kube-api-qps 5>10",
		},
		"perhaps throttled": {
			args: "--kube-api-qps=5", requests: traffic{"PATCH": 3, "GET": 3}, loads: []load{growing},
			want: Throttled, changes: "kube-api-qps 5>16", says: "client-side throttling",
		},
		"a backlog with no cause": {
			requests: traffic{"PATCH": 3}, loads: []load{growing},
			want: CannotTell, says: "grew to 120",
		},
		"the server's limit": {
			args: lowQPS, requests: traffic{"PATCH": 3, "PATCH 429": 2}, loads: []load{ten},
			want: Throttled, says: "429",
		},
		"a fixed limit": {
			release: "infrastructure-aws@v2.8.1", requests: traffic{"PATCH": 20},
			loads: []load{with(backlogged("awsmachine", 10), func(l *load) { l.priority = "none" })},
			want:  Throttled, says: "no flag for the rate limit",
		},
		"no fixed limit in later builds whose empty priority was dropped": {
			release: "infrastructure-aws@v2.11.1", requests: traffic{"PATCH": 20},
			loads: []load{with(backlogged("awsmachine", 10), func(l *load) { l.priority = "none" })},
			want:  TooFewWorkers, changes: "awsmachine-concurrency 10>25",
		},
		"no fixed limit in a rebuild that has priorities": {
			release: "infrastructure-aws@v2.8.1", requests: traffic{"PATCH": 20},
			loads: []load{backlogged("awsmachine", 10)},
			want:  TooFewWorkers, changes: "awsmachine-concurrency 10>25",
		},
		"no fixed limit in later builds": {
			release: "infrastructure-aws@v2.11.1", requests: traffic{"PATCH": 20},
			loads: []load{backlogged("awsmachine", 10)},
			want:  TooFewWorkers, changes: "awsmachine-concurrency 10>25",
		},

		"a resync in the queue": {
			args: twoWorkers + " --sync-period=5s", requests: traffic{"PATCH": 4},
			loads: []load{with(two, func(l *load) { l.priority = "-100" })},
			want:  ResyncLoad, changes: "sync-period 5s>10m",
		},
		"a resync with no backlog": {
			args: "--sync-period=5s", requests: traffic{"PATCH": 1, "GET": 40}, loads: []load{calm},
			want: ResyncLoad, changes: "sync-period 5s>10m",
		},
		"a short period that costs nothing": {
			args: twoWorkers + " --sync-period=5m", requests: traffic{"PATCH": 4},
			loads: []load{two, {name: "clustercache", workers: 100, adds: 12, rate: 12}},
			want:  TooFewWorkers, changes: "cluster-concurrency 2>5",
		},
		"a resync at the default period": {
			args: twoWorkers, loads: []load{with(two, func(l *load) { l.priority = "-100" })},
			want: TooFewWorkers, changes: "cluster-concurrency 2>5", says: "edits overtake",
		},
		"failing": {
			args: twoWorkers, requests: traffic{"PATCH 500": 3.6},
			loads: []load{with(two, func(l *load) { l.failures = 1 })},
			want:  FailingReconciles, says: "500 (90%)",
		},
		"failing with no backlog": {
			loads: []load{with(calm, func(l *load) { l.failures = 8 })},
			want:  FailingReconciles,
		},
		"a stray failure": {
			loads: []load{{name: "cluster", workers: 50, adds: 0.1, rate: 0.1, failures: 0.05}},
			want:  Healthy,
		},
		"failures beside another's backlog": {
			args: twoWorkers, loads: []load{two, {name: "machine", workers: 100, adds: 1, rate: 1, failures: 1}},
			want: TooFewWorkers, changes: "cluster-concurrency 2>5",
		},
		"at the CPU limit": {
			args: twoWorkers, cpu: 0.095, limit: 0.1, loads: []load{two},
			want: CPULimit, says: "95m of its limit of 100m",
		},
		"below the CPU limit": {cpu: 0.08, limit: 0.1, loads: []load{calm}, want: Healthy},
		"the first pass": {
			args: twoWorkers, loads: []load{with(two, func(l *load) { l.fresh, l.priority = true, "-100" })},
			want: Starting,
		},
		"the first pass without priorities": {
			args: twoWorkers, loads: []load{with(two, func(l *load) { l.fresh, l.priority = true, "none" })},
			want: Starting,
		},
		"new objects are not the first pass": {
			args: twoWorkers, loads: []load{with(two, func(l *load) { l.fresh = true })},
			want: TooFewWorkers, changes: "cluster-concurrency 2>5",
		},
		"workers that finish nothing": {
			args: twoWorkers, loads: []load{with(two, func(l *load) { l.rate, l.inFlight = 0, true })},
			want: CannotTell, says: "finished nothing",
		},
		"an interval that is far too short": {
			args: twoWorkers, loads: []load{with(two, func(l *load) { l.busy = 20 })},
			want: CannotTell, says: "real time",
		},
		"the fix is not rolled out yet": {
			args: "--cluster-concurrency=20", loads: []load{two},
			want: TooFewWorkers, says: "already requested",
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := providerOf(t, planner.Input{Deployments: []planner.Deployment{deploymentOf(test.release, test.args)}})
			p.CPULimit = test.limit
			got := Advise(p, windowOf(t, test.cpu, test.requests, test.loads...))
			said := got.Diagnosis + "\n" + strings.Join(got.Notes, "\n")
			if got.Verdict != test.want || changesOf(got) != test.changes || !strings.Contains(said, test.says) {
				t.Errorf("got %s [%s]: %s\nwant %s [%s]: %s",
					got.Verdict, changesOf(got), said, test.want, test.changes, test.says)
			}
			if (got.Tuning != nil) != (test.changes != "") {
				t.Errorf("the tuning is %+v", got.Tuning)
			}
		})
	}
}

func setSeries(series model.Vector, name string, value float64) model.Vector {
	for _, s := range series {
		if s.Metric[model.MetricNameLabel] == model.LabelValue(name) {
			s.Value = model.SampleValue(value)
		}
	}
	return series
}

func TestSamplesThatCannotBeComparedGiveNoAdviceAndNoProof(t *testing.T) {
	leader := func(at float64) model.Vector { return scrape(at, 0, nil, backlogged("cluster", 2)) }
	standby := func(at float64) model.Vector { return setSeries(scrape(at, 0, nil), LeaderMetric, 0) }
	for says, samples := range map[string][2]model.Vector{
		"restarted":      {leader(0), setSeries(leader(seconds), StartTimeMetric, 2e9)},
		"older process":  {leader(0), setSeries(leader(seconds), StartTimeMetric, 1)},
		"is a standby":   {standby(0), standby(seconds)},
		"only one of":    {standby(0), leader(seconds)},
		"in only one of": {leader(0), setSeries(leader(seconds), LeaderMetric, 0)},
	} {
		d := deploymentOf("", "--cluster-concurrency=3")
		p := providerOf(t, planner.Input{Deployments: []planner.Deployment{d}})
		got := Advise(p, Window{Before: sampleOf(t, samples[0]), After: sampleOf(t, samples[1]), Interval: 1e9})
		if got.Verdict != CannotTell || !strings.Contains(got.Diagnosis, says) ||
			len(got.Changes) > 0 || !got.TookEffect() {
			t.Errorf("want cannot-tell with %q, got %+v", says, got)
		}
	}
}

func TestImpossibleValuesAreRefused(t *testing.T) {
	for _, value := range []float64{math.NaN(), math.Inf(1), -1, 1e300} {
		series := setSeries(scrape(0, 0, nil, backlogged("cluster", 2)), QueueAddsMetric, value)
		if _, err := NewSample(series); err == nil {
			t.Errorf("%v was accepted", value)
		}
	}
}

func TestEachWorkerCountIsComparedWithTheRunningCount(t *testing.T) {
	fork := v1alpha1.ProviderFlagSet{Spec: v1alpha1.ProviderFlagSetSpec{
		Provider: "infrastructure-acme", Version: "v1.0.0",
		Flags: []v1alpha1.Flag{{Name: "workers", Type: v1alpha1.TypeInt, Default: "1", Role: v1alpha1.RoleReconciler}},
	}}
	for name, test := range map[string]struct {
		release, args, controller, flag string
		running                         float64
		want                            string
	}{
		"as asked": {"", "--cluster-concurrency=7", "cluster", "cluster-concurrency", 7, "7 7 in-effect"},
		"not as asked": {
			"", "--cluster-concurrency=7", "cluster", "cluster-concurrency", 2, "7 2 not-in-effect",
		},
		"through a generic flag": {
			"", "--max-concurrent-reconciles=7", "cluster", "cluster-concurrency", 50, "7 50 not-in-effect",
		},
		"not the default":    {"", "", "cluster", "cluster-concurrency", 2, "50 2 not-in-effect"},
		"an assumed default": {"cluster-api@v1.99.0", "", "cluster", "cluster-concurrency", 2, "50 2 unproven"},
		"zero runs one":      {"", "--cluster-concurrency=0", "cluster", "cluster-concurrency", 1, "0 1 in-effect"},
		"from the environment": {
			"", "--cluster-concurrency=$(N)", "cluster", "cluster-concurrency", 3, "$(N) 3 unproven",
		},
		"its gate is off": {
			"", "--clusterclass-concurrency=7", "cluster", "clusterclass-concurrency", 50, "7 0 no-controller",
		},
		"an unknown controller": {
			"", "--clusterclass-concurrency=7", "renamed", "clusterclass-concurrency", 7, "7 0 unproven",
		},
		"a fork's only flag": {
			"infrastructure-acme@v1.0.0", "--workers=7", "acmemachine", "workers", 7, "7 7 in-effect",
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := providerOf(t, planner.Input{
				Deployments: []planner.Deployment{deploymentOf(test.release, test.args)},
				FlagSets:    []v1alpha1.ProviderFlagSet{fork},
			})
			got := Advise(p, windowOf(t, 0, nil, load{name: test.controller, workers: test.running}))
			i := slices.IndexFunc(got.WorkerCounts, func(c WorkerCount) bool { return c.Flag == test.flag })
			c := got.WorkerCounts[i]
			proof := fmt.Sprint(c.Asked, " ", c.Running, " ", c.Effect)
			if proof != test.want || got.TookEffect() == (c.Effect == NotInEffect) {
				t.Errorf("got %s, want %s", proof, test.want)
			}
		})
	}
}

func TestTheAdvisedTuningKeepsTheExistingOne(t *testing.T) {
	const head = "metadata: {name: mine, labels: {team: a}}\nspec: {provider: cluster-api, verbosity: 3, "
	for name, test := range map[string]struct{ args, before, after string }{
		"beside a generic count": {
			"", "maxConcurrentReconciles: 2", "maxConcurrentReconciles: 2, concurrency: {cluster: 5}",
		},
		"under the user's key": {
			"", "concurrency: {Cluster.cluster.x-k8s.io: 2, Machine: 9}",
			"concurrency: {Cluster.cluster.x-k8s.io: 5, Machine: 9}",
		},
		"in flags, which win": {"", "flags: {--cluster-concurrency: 2}", `flags: {--cluster-concurrency: "5"}`},
		"while paused": {
			"--cluster-concurrency=2", "paused: true", "paused: true, concurrency: {cluster: 5}",
		},
	} {
		t.Run(name, func(t *testing.T) {
			existing := tuningFrom(t, head+test.before+"}")
			p := providerOf(t, planner.Input{
				Deployments: []planner.Deployment{deploymentOf("", test.args)},
				Tunings:     []v1alpha1.ProviderTuning{*existing.DeepCopy()},
			})
			got, want := Advise(p, windowOf(t, 0, nil, backlogged("cluster", 2))), tuningFrom(t, head+test.after+"}")
			want.APIVersion, want.Kind = "capiflags.io/v1alpha1", "ProviderTuning"
			if diff := cmp.Diff(&want, got.Tuning) + cmp.Diff(existing, p.Input.Tunings[0]); diff != "" {
				t.Errorf("%s%q", diff, got.Notes)
			}
		})
	}
}

func TestANewTuningDisturbsNoOther(t *testing.T) {
	first, twin := deploymentOf("", "--cluster-concurrency=2"), deploymentOf("", "")
	twin.Workload.Name = "twin"
	w := windowOf(t, 0, nil, backlogged("cluster", 2))

	namesake := tuningFrom(t, "metadata: {name: cluster-api}\nspec: {provider: bootstrap-kubeadm}")
	in := planner.Input{Deployments: []planner.Deployment{first}, Tunings: []v1alpha1.ProviderTuning{namesake}}
	got := Advise(providerOf(t, in), w).Tuning
	if got == nil || got.Name != "cluster-api-2" {
		t.Errorf("beside a namesake: %+v", got)
	}
	got = Advise(providerOf(t, planner.Input{Deployments: []planner.Deployment{first, twin}}), w).Tuning
	if got == nil || got.Spec.Target == nil || got.Spec.Target.Deployment != "manager" {
		t.Errorf("beside a twin: %+v", got)
	}
}

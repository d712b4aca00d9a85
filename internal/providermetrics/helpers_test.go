package providermetrics

import (
	"cmp"
	"strings"
	"testing"
	"time"

	"github.com/prometheus/common/model"
	"sigs.k8s.io/yaml"

	"github.com/capiflags/capiflags/api/v1alpha1"
	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/translate"
)

const seconds = 20

// load is what a controller does in a test's window. Rates are per second.
type load struct {
	name                 string
	workers, busy        float64
	adds, rate, failures float64
	// The backlog has this priority, which is "0" when unset. "none" leaves the label out.
	from, to float64
	priority string
	// fresh says that nothing was reconciled before the window, and inFlight
	// that its busy time is all in reconciles that still run.
	fresh, inFlight bool
	// moreActive is how many more workers are active at the end than at the start.
	moreActive float64
}

// traffic maps "METHOD", "METHOD CODE" or "METHOD CODE HOST" to requests a second.
type traffic map[string]float64

// scrape returns the series of a leader, some seconds into the window.
func scrape(at, cpu float64, requests traffic, loads ...load) model.Vector {
	var series model.Vector
	add := func(name string, value float64, labels ...string) {
		metric := model.Metric{model.MetricNameLabel: model.LabelValue(name)}
		for i := 0; i < len(labels); i += 2 {
			metric[model.LabelName(labels[i])] = model.LabelValue(labels[i+1])
		}
		series = append(series, &model.Sample{Metric: metric, Value: model.SampleValue(value)})
	}
	add(StartTimeMetric, 1e9)
	add(cpuMetric, 5+cpu*at)
	add(LeaderMetric, 1)
	add(requestsMetric, 10+0.4*at, "method", "PUT", "code", "200", "host", "management")
	for key, rate := range requests {
		parts := append(strings.Fields(key), "", "")
		code, host := cmp.Or(parts[1], "200"), cmp.Or(parts[2], "management")
		add(requestsMetric, 100+rate*at, "method", parts[0], "code", code, "host", host)
	}
	for _, l := range loads {
		earlier, finished, unfinished := 1000.0, l.busy*at, 0.0
		if l.fresh {
			earlier = 0
		}
		if l.inFlight {
			finished, unfinished = unfinished, finished
		}
		add(WorkersMetric, l.workers, "controller", l.name)
		add(activeMetric, l.busy+l.moreActive*at/seconds, "controller", l.name)
		add(reconcilesMetric, earlier+(l.rate-l.failures)*at, "controller", l.name, "result", "success")
		add(reconcilesMetric, l.failures*at, "controller", l.name, "result", "error")
		add(reconcileTimeMetric, finished, "controller", l.name)
		add(unfinishedMetric, unfinished, "name", l.name)
		add(QueueAddsMetric, l.adds*at, "name", l.name)
		if depth := l.from + (l.to-l.from)*at/seconds; l.priority == "none" {
			add(depthMetric, depth, "name", l.name)
		} else {
			add(depthMetric, depth, "name", l.name, "priority", cmp.Or(l.priority, "0"))
		}
	}
	return series
}

func sampleOf(t *testing.T, series model.Vector) Sample {
	t.Helper()
	s, err := NewSample(series)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

func windowOf(t *testing.T, cpu float64, requests traffic, loads ...load) Window {
	t.Helper()
	return Window{
		Before:   sampleOf(t, scrape(0, cpu, requests, loads...)),
		After:    sampleOf(t, scrape(seconds, cpu, requests, loads...)),
		Interval: seconds * time.Second,
	}
}

// deploymentOf returns the Deployment of PROVIDER@VERSION, or of core v1.14.0 for "".
func deploymentOf(release, args string) planner.Deployment {
	provider, version, _ := strings.Cut(cmp.Or(release, "cluster-api@v1.14.0"), "@")
	manager := translate.Container{Name: "manager", Image: "example.com/manager:" + version, Args: strings.Fields(args)}
	return planner.Deployment{
		Namespace: "ns",
		Workload:  translate.Workload{Name: "manager", Label: provider, Containers: []translate.Container{manager}},
	}
}

func tuningFrom(t *testing.T, manifest string) v1alpha1.ProviderTuning {
	t.Helper()
	var tuning v1alpha1.ProviderTuning
	if err := yaml.UnmarshalStrict([]byte(manifest), &tuning); err != nil {
		t.Fatal(err)
	}
	tuning.Namespace = "ns"
	return tuning
}

// providerOf plans an input, and returns the provider of its first Deployment.
func providerOf(t *testing.T, in planner.Input) Provider {
	t.Helper()
	in.Registry = translate.Builtin()
	result := planner.Plan(in)
	if result.Manager(0) == nil {
		t.Fatalf("no manager: %+v", result.Findings)
	}
	return Provider{Input: in, Target: result.Manager(0)}
}

func changesOf(a Advice) string {
	var changes []string
	for _, c := range a.Changes {
		changes = append(changes, c.Flag+" "+c.From+">"+c.To)
	}
	return strings.Join(changes, ", ")
}

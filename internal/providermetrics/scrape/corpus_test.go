package scrape

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	"sigs.k8s.io/yaml"

	"github.com/capiflags/capiflags/internal/planner"
	"github.com/capiflags/capiflags/internal/providermetrics"
	"github.com/capiflags/capiflags/internal/workload"
	"github.com/capiflags/capiflags/providerflags"
)

func TestRecordingsOfRealProvidersGetTheirMeasuredCure(t *testing.T) {
	corpus := os.Getenv("CAPIFLAGS_CORPUS")
	if corpus == "" {
		t.Skip("CAPIFLAGS_CORPUS is not set")
	}
	lists, _ := filepath.Glob(filepath.Join(corpus, "metrics", "*", "expected.yaml"))
	if len(lists) == 0 {
		t.Fatal("the corpus has no metrics")
	}
	for _, list := range lists {
		var recordings []struct {
			Name     string   `json:"name"`
			Seconds  float64  `json:"seconds"`
			Raise    []string `json:"raise"`
			NotRaise []string `json:"not_raise"`
		}
		decodeFile(t, list, &recordings)
		for _, r := range recordings {
			dir := filepath.Join(filepath.Dir(list), r.Name)
			advice := adviseOn(t, dir, time.Duration(r.Seconds*float64(time.Second)))
			for _, flag := range slices.Concat(r.Raise, r.NotRaise) {
				changed := slices.ContainsFunc(advice.Changes, func(c providermetrics.Change) bool { return "--"+c.Flag == flag })
				if changed != slices.Contains(r.Raise, flag) {
					t.Errorf("%s: %s is changed: %t; %s", dir, flag, changed, advice.Diagnosis)
				}
			}
			// Every recording ran with the arguments of its Deployment.
			for _, count := range advice.WorkerCounts {
				if count.Effect != providermetrics.InEffect && count.Effect != providermetrics.NoController {
					t.Errorf("%s: %+v", dir, count)
				}
			}
		}
	}
}

func adviseOn(t *testing.T, dir string, interval time.Duration) providermetrics.Advice {
	t.Helper()
	w, err := Saved(readFile(t, dir+"/before.txt"), readFile(t, dir+"/after.txt"), interval)
	if err != nil {
		t.Fatal(err)
	}
	var d appsv1.Deployment
	decodeFile(t, dir+"/deployment.yaml", &d)
	in := planner.Input{Registry: providerflags.Builtin(), Deployments: []planner.Deployment{{Namespace: d.Namespace, Workload: workload.Of(&d)}}}
	result := planner.Plan(in)
	limit := d.Spec.Template.Spec.Containers[0].Resources.Limits.Cpu().AsApproximateFloat64()
	return providermetrics.Advise(providermetrics.Provider{Input: in, Target: result.Manager(0), CPULimit: limit}, w)
}

func readFile(t *testing.T, path string) File {
	t.Helper()
	file, err := ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func decodeFile[T any](t *testing.T, path string, into *T) {
	t.Helper()
	if err := yaml.Unmarshal([]byte(readFile(t, path).Text), into); err != nil {
		t.Fatal(err)
	}
}

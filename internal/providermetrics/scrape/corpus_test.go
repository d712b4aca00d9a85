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
	"github.com/capiflags/capiflags/internal/translate"
	"github.com/capiflags/capiflags/internal/workload"
)

// recording is a folder with two scrapes and the Deployment that they are of.
type recording struct {
	Name     string   `json:"name"`
	Seconds  float64  `json:"seconds"`
	Raise    []string `json:"raise"`
	NotRaise []string `json:"not_raise"`

	dir string
}

// recordings returns the recordings of real providers, or none if CAPIFLAGS_CORPUS is not set.
func recordings(t *testing.T) (all []recording) {
	t.Helper()
	corpus := os.Getenv("CAPIFLAGS_CORPUS")
	if corpus == "" {
		return nil
	}
	lists, _ := filepath.Glob(filepath.Join(corpus, "metrics", "*", "expected.yaml"))
	if len(lists) == 0 {
		t.Fatal("the corpus has no metrics")
	}
	for _, list := range lists {
		var listed []recording
		decodeFile(t, list, &listed)
		for _, r := range listed {
			r.dir = filepath.Join(filepath.Dir(list), r.Name)
			all = append(all, r)
		}
	}
	return all
}

func (r recording) saved() Saved {
	return Saved{r.dir + "/before.txt", r.dir + "/after.txt", time.Duration(r.Seconds*1000+0.5) * time.Millisecond}
}

func (r recording) provider(t *testing.T) *providermetrics.Provider {
	t.Helper()
	var d appsv1.Deployment
	decodeFile(t, r.dir+"/deployment.yaml", &d)
	deployments := []planner.Deployment{{Namespace: d.Namespace, Workload: workload.Of(&d)}}
	in := planner.Input{Registry: translate.Builtin(), Deployments: deployments}
	result := planner.Plan(in)
	limit := d.Spec.Template.Spec.Containers[0].Resources.Limits.Cpu().AsApproximateFloat64()
	return &providermetrics.Provider{Input: in, Target: result.Manager(0), CPULimit: limit}
}

func (r recording) advice(t *testing.T, source Source) providermetrics.Advice {
	t.Helper()
	p := r.provider(t)
	w, err := source.Window(t.Context(), p)
	if err != nil {
		t.Fatalf("%s: %v", r.dir, err)
	}
	return providermetrics.Advise(*p, w)
}

func TestRecordingsOfRealProvidersGetTheMeasuredFix(t *testing.T) {
	all := recordings(t)
	if all == nil {
		t.Skip("CAPIFLAGS_CORPUS is not set")
	}
	for _, r := range all {
		advice := r.advice(t, r.saved())
		for _, flag := range slices.Concat(r.Raise, r.NotRaise) {
			changed := slices.ContainsFunc(advice.Changes, func(c providermetrics.Change) bool {
				return "--"+c.Flag == flag
			})
			if changed != slices.Contains(r.Raise, flag) {
				t.Errorf("%s: %s is changed: %t; %s", r.dir, flag, changed, advice.Diagnosis)
			}
		}
		// Every recording ran with the arguments of its Deployment.
		for _, count := range advice.WorkerCounts {
			if count.Effect != providermetrics.InEffect && count.Effect != providermetrics.NoController {
				t.Errorf("%s: %+v", r.dir, count)
			}
		}
	}
	core, vsphere := all[0], all[len(all)-1]
	_, err := core.saved().Window(t.Context(), vsphere.provider(t))
	wantError(t, err, "controllers of cluster-api, but the Deployment runs infrastructure-vsphere")
	_, err = vsphere.saved().Window(t.Context(), core.provider(t))
	wantError(t, err, "controllers of infrastructure-vsphere, but the Deployment runs cluster-api")
}

func decodeFile[T any](t *testing.T, path string, into *T) {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	if err := yaml.Unmarshal(data, into); err != nil {
		t.Fatal(err)
	}
}
